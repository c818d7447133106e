// Entry point of the diff page.

const changedIds = new Set(data.changes.rows.map(([id]) => id));
const tables = buildTables(document, data, { namespaces: data.namespaces, renderLink: renderChangesLink }, {
  changes: { pageSize: 25, renderLink: renderId },
});

/** Renders `id`, as a link to its row in the changes table if it has one. */
function renderChangesLink(id) {
  return renderId(id, changedIds.has(id) && buildFragment("changes", { search: id }));
}

startRouter(({ section, ...filters }) => {
  tables[section]?.setFilters(filters);
  return document.getElementById(section);
});
