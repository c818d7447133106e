// The draft in localStorage: a log of actions, each of which adds rows to the curation history.
//
// Stored format, which later releases must still read:
//   "ontogauge review <digests>"       a draft's metadata: { since, sides: [{ iri, sketch }], exportedAt }
//   "ontogauge review <digests>/<id>"  one action: { header, kept, at, prefixes, shared, columns, rows }

const DRAFT_KEY_PREFIX = "ontogauge review ";
const CURATOR_KEY = "ontogauge curator";

/**
 * Each action has its own storage key, so concurrent tabs cannot overwrite each other's. A draft is keyed by the digests
 * of the two files, in either order. A page also reads the drafts on the same two ontologies that were created before
 * its own, so verdicts carry over to the next release's page, and the older page is unaffected.
 */
class DraftStore {
  actions = [];
  /** The actions that could not be stored, because storage is full or unavailable. They are lost when the page closes. */
  unsavedActions = [];
  #draftKey = DRAFT_KEY_PREFIX + ontologies.map(({ digest }) => digest.slice(0, 16)).sort().join("-");
  #storageKeys = [];
  #metadata;

  constructor() {
    this.loadActions();
  }

  get unexportedActions() {
    return this.actions.filter(({ timestamp }) => timestamp > (this.#metadata?.exportedAt ?? 0));
  }

  get curator() {
    return withStorage((storage) => storage.getItem(CURATOR_KEY)) ?? "";
  }

  set curator(name) {
    withStorage((storage) => storage.setItem(CURATOR_KEY, name));
  }

  loadActions() {
    const keys = withStorage((storage) => Object.keys(storage)) ?? [];
    const readJson = (key) => withStorage((storage) => JSON.parse(storage.getItem(key)));
    this.#metadata = readJson(this.#draftKey) ?? (this.unsavedActions.length ? this.#metadata : undefined);
    const isInherited = (metadata) => metadata?.since < (this.#metadata?.since ?? Infinity) &&
      [metadata.sides, metadata.sides.toReversed()].some((orientation) =>
        ontologies.every((ontology, index) => ontology.isSameOntology(orientation[index])));
    const draftKeys = [this.#draftKey, ...keys.filter((key) => key.startsWith(DRAFT_KEY_PREFIX) && !key.includes("/") && isInherited(readJson(key)))];
    const actionKeys = keys.filter((key) => draftKeys.includes(key.split("/")[0]) && key.includes("/"));
    const legacyKeys = keys.filter((key) => data.legacyReviewIds.some((id) => key.startsWith(`ontogauge ${id} `)));
    const storedActions = [
      ...legacyKeys.map((key) => convertLegacyVerdict(key, readJson(key))),
      ...actionKeys.map((key) => unpackAction(key, readJson(key))),
    ].filter(Boolean);
    this.#storageKeys = [...storedActions.map(({ key }) => key), ...draftKeys];
    this.actions = [...storedActions, ...this.unsavedActions].sort((a, b) => a.timestamp - b.timestamp);
  }

  /** Stores `action`, whose `rows` use `pagePrefixes`. Adding the same action again overwrites it. */
  addAction(action) {
    action.timestamp ??= Math.max(Date.now(), (this.#metadata?.exportedAt ?? 0) + 1);
    action.key ??= `${this.#draftKey}/${action.timestamp}-${Math.random().toString(36).slice(2)}`;
    action.prefixes = getUsedPrefixes(action.rows);
    [this.actions, this.unsavedActions] = [this.actions, this.unsavedActions].map((actions) =>
      [...actions.filter(({ key }) => key !== action.key), action]);
    this.#storageKeys.push(action.key);
    this.#saveMetadata();
    const trySave = (unsavedAction) =>
      withStorage((storage) => (storage.setItem(unsavedAction.key, JSON.stringify(packAction(unsavedAction))), true));
    // Space may have been freed, so retry from the oldest until the first failure. The new action may still fit after that.
    while (this.unsavedActions.length && trySave(this.unsavedActions[0])) this.unsavedActions.shift();
    if (this.unsavedActions.length > 1 && trySave(action)) this.unsavedActions.pop();
  }

  removeAction({ key }) {
    withStorage((storage) => storage.removeItem(key));
    this.unsavedActions = this.unsavedActions.filter((action) => action.key !== key);
    this.loadActions();
  }

  markExported() {
    this.#saveMetadata({ exportedAt: Date.now() });
  }

  /** Deletes this page's draft, and the inherited and legacy ones that it loaded. */
  discardDrafts() {
    withStorage((storage) => this.#storageKeys.forEach((key) => storage.removeItem(key)));
    this.unsavedActions = [];
    this.loadActions();
  }

  #saveMetadata(changes) {
    this.#metadata = { since: Date.now(), sides: ontologies.map(({ iri, sketch }) => ({ iri, sketch })), ...this.#metadata, ...changes };
    withStorage((storage) => storage.setItem(this.#draftKey, JSON.stringify(this.#metadata)));
  }
}

/** Returns `callback(localStorage)`, or undefined if that throws, as it does when storage is disabled or full. */
function withStorage(callback) {
  try {
    return callback(localStorage);
  } catch {
    return undefined;
  }
}

/** Converts an action to its stored form. Cells that all rows share are stored once: the quota is about 5 million characters. */
function packAction({ header, headerPrefixes, timestamp, prefixes, rows }) {
  const names = [...new Set(rows.flatMap(Object.keys))], isVarying = (name) => rows.some((row) => row[name] !== rows[0][name]);
  const columns = names.filter(isVarying), sharedEntries = names.filter((name) => !columns.includes(name)).map((name) => [name, rows[0][name]]);
  return {
    header, kept: headerPrefixes, at: timestamp, prefixes,
    shared: Object.fromEntries(sharedEntries), columns, rows: rows.map((row) => columns.map((name) => row[name] ?? "")),
  };
}

/** The inverse of `packAction`. Returns undefined if `storedAction` could not be read. */
function unpackAction(key, storedAction) {
  if (!storedAction) return undefined;
  const { header, kept: headerPrefixes, at: timestamp, prefixes, shared: sharedCells, columns, rows } = storedAction;
  return { key, header, headerPrefixes, timestamp, prefixes, rows: rows.map((values) => ({ ...sharedCells, ...buildCells(columns, values) })) };
}

/**
 * Converts a verdict that a page of release 0.1 stored to an action, or returns undefined if it does not apply.
 * Those pages identified a file without an IRI only by its name. For such files, a verdict applies only if both its terms
 * are in these ontologies and at least one still has the stored label.
 */
function convertLegacyVerdict(key, record) {
  if (!record?.ends) return undefined;
  const endpoints = record.ends.map(({ namespace, local, label }) => ({ iri: namespace + local, label }));
  const matchesOrientation = (orientation) => endpoints.every(({ iri }, index) => orientation[index].scoreMembership(iri, false) === 2) &&
    endpoints.some(({ iri, label }, index) => orientation[index].terms.get(iri)?.label === label);
  if (!ontologies.every(({ iri }) => iri) && ![ontologies, ontologies.toReversed()].some(matchesOrientation)) return undefined;
  const cells = { predicate_id: "skos:exactMatch", mapping_justification: MANUAL_CURATION };
  record.ends.forEach(({ prefix, namespace, local, label }, index) => Object.assign(cells, {
    [`${ENDPOINTS[index]}_id`]: toPageCurie(`${prefix}:${local}`, { [prefix]: namespace }),
    [`${ENDPOINTS[index]}_label`]: label,
  }));
  const cellsByVerdict = { accepted: {}, rejected: { predicate_modifier: "Not" }, open: { withdrawal: "taken back" } };
  return { key, timestamp: 1, rows: [{ ...cells, ...cellsByVerdict[record.verdict] }], prefixes: {} };
}
