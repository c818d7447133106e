// Entry point of the assessment page. It shows one file's sections at a time, and builds them on first display.
// A section's id ends in the index of its file.

const articles = [...document.querySelectorAll("article")];
const fileViews = [];

function buildFileView(fileIndex) {
  const article = articles[fileIndex], { conceptMap, findings, attention, duplicateDetails } = data[fileIndex];
  const explorer = new ConceptExplorer(article.querySelector(".explorer"), conceptMap, findings, (term) => {
    const fragment = buildFragment(`map-${fileIndex}`, { term });
    if (fragment !== location.hash) history.pushState("visited", "", fragment);
    updateSectionLinks(fileIndex, term);
  });
  const { renderLink } = explorer;
  const options = { renderLink, namespaces: conceptMap.namespaces };
  const tables = buildTables(article, data[fileIndex], options, {
    duplicates: { renderDetail: (ids) => renderDuplicatePair(ids.map((id) => duplicateDetails[id]), renderLink) },
  });
  if (attention.length) buildAttentionView(article.querySelector(".attention"), attention, renderLink);
  return { explorer, tables };
}

/** Makes the navigation links preserve `fileIndex` and the selected `term`. */
function updateSectionLinks(fileIndex, term) {
  for (const link of document.querySelectorAll("[data-section]")) {
    link.href = buildFragment(`${link.dataset.section}-${fileIndex}`, { term });
  }
}

// Switching files stays on the section that is in view.
for (const tab of document.querySelectorAll(".file-tabs button")) {
  tab.addEventListener("click", () => {
    const sections = [...document.querySelectorAll("article:not([hidden]) section")];
    const visibleSection = sections.findLast((section) => section.getBoundingClientRect().top < innerHeight / 3) ?? sections[0];
    location.hash = buildFragment(visibleSection.id.replace(/\d+$/, tab.value), { term: getCurrentRoute().term });
  });
}

startRouter(({ section, term, ...filters }) => {
  const [sectionName, suffix] = section.split("-"), fileIndex = articles[suffix] ? Number(suffix) : 0;
  articles.forEach((article, index) => (article.hidden = index !== fileIndex));
  for (const tab of document.querySelectorAll(".file-tabs button")) tab.ariaPressed = Number(tab.value) === fileIndex;
  updateSectionLinks(fileIndex, term);
  const { explorer, tables } = (fileViews[fileIndex] ??= buildFileView(fileIndex));
  explorer.openConcept(term);
  tables[sectionName]?.setFilters(filters);
  return document.getElementById(section) ?? document.getElementById(sectionName);
});
