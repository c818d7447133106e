// The review's data model: subjects, their candidate pairs and states, and the rows that a decision adds.

const PREDICATE_BY_RELATION = { exact: "skos:exactMatch", broad: "skos:broadMatch", narrow: "skos:narrowMatch" };
const NULL_TERM = { key: null, id: NO_TERM_FOUND, label: "No matching term", parents: [], relations: [], synonyms: [] };
const STATES_BY_PRIORITY = ["conflict", "needs-review", "accepted", "rejected"];

/**
 * A `Subject` and one object term; either term may be `NULL_TERM`.
 * `prediction` is the unreviewed row that suggests the pair, if any. `isFromSearch` is set if the curator looked up the object.
 */
class CandidatePair {
  constructor(subject, object) {
    Object.assign(this, { subject, object });
  }

  get verdicts() {
    return this.subject.verdicts.filter((row) => row.endpoints[1] === this.object.key);
  }

  get confidence() {
    return Number((this.prediction ?? this.verdicts[0])?.cells.confidence ?? 1);
  }

  get predictedRelation() {
    return this.prediction?.relation in PREDICATE_BY_RELATION ? this.prediction.relation : "exact";
  }

  /** The relation that the Accept button records: a previously accepted one, or else the predicted one. */
  get defaultRelation() {
    return this.verdicts.find((row) => !row.isNegated && row.relation in PREDICATE_BY_RELATION)?.relation ?? this.predictedRelation;
  }

  /** One of `STATES_BY_PRIORITY`; "unselected" if a verdict on another object resolved the subject; or else "undecided". */
  get state() {
    const subjectVerdicts = this.subject.verdicts, pairVerdicts = this.verdicts;
    if (pairVerdicts.some((row) => subjectVerdicts.some((otherRow) => row.contradicts(otherRow) || areCompetingVerdicts(row, otherRow)))) return "conflict";
    if (pairVerdicts.some((row) => row.reviewReason)) return "needs-review";
    if (pairVerdicts.some((row) => !row.isNegated && row.relation !== "different")) return pairVerdicts[0].endpoints.includes(null) ? "rejected" : "accepted";
    if (pairVerdicts.some((row) => ["exact", "different", this.predictedRelation].includes(row.relation))) return "rejected";
    const resolvesSubject = (row) =>
      isExactMatch(row) && (data.isRanked || row.endpoints[1] === null || !this.subject.pairsByObject.get(row.endpoints[1])?.prediction);
    return this.predictedRelation === "exact" && subjectVerdicts.some(resolvesSubject) ? "unselected" : "undecided";
  }

  /** The current id, label and fingerprint cells of the two terms. */
  get termCells() {
    const entries = [this.subject.term, this.object].flatMap(({ key, id, label, fingerprint, isPlaceholder }, index) => [
      [`${ENDPOINTS[index]}_id`, id],
      [`${ENDPOINTS[index]}_label`, key !== null && !(isPlaceholder && label === id) && label],
      [`${ENDPOINTS[index]}_fingerprint`, fingerprint],
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value));
  }
}

/** A source term or text, with its candidate pairs. */
class Subject {
  pairsByObject = new Map();

  constructor(term, session) {
    Object.assign(this, { term, session });
  }

  get verdicts() {
    return this.session.history.getSubjectRows(this.term.key).filter((row) => row.isVerdict);
  }

  get candidates() {
    return [...this.pairsByObject.values()];
  }

  get confidence() {
    return this.candidates[0]?.confidence ?? 0;
  }

  /** The candidates' state of highest priority, except that rejections alone do not decide a subject with undecided candidates. */
  get state() {
    const states = this.candidates.map((pair) => pair.state), topState = STATES_BY_PRIORITY.find((state) => states.includes(state));
    return topState === "rejected" && states.includes("undecided") && !this.pairsByObject.get(null)?.verdicts.length
      ? "undecided"
      : topState ?? "undecided";
  }

  getOrCreatePair(object) {
    if (!this.pairsByObject.has(object.key)) this.pairsByObject.set(object.key, new CandidatePair(this, object));
    return this.pairsByObject.get(object.key);
  }
}

/** The state of the review. Its `history` consists of the page's embedded rows with the draft's actions applied. */
class ReviewSession {
  subjects = new Map();
  draftStore = new DraftStore();
  #initialRows = [];

  constructor() {
    const rows = propagateHeaderValues(data.rows.map((values) => buildCells(data.columns, values)), data.headerValues);
    const cellsWithSources = [
      data.headerValues,
      ...rows.filter((_, rowIndex) => data.rowAttributes.isInScope[rowIndex] && getEndpoints(rows[rowIndex]).includes(null)),
    ];
    for (const cells of cellsWithSources) ENDPOINTS.forEach((endpoint, index) => ontologies[index].sourceIds.add(cells[`${endpoint}_source`]));
    rows.forEach((cells, rowIndex) => {
      const row = new MappingRow(cells, Object.fromEntries(Object.entries(data.rowAttributes).map(([name, values]) => [name, values[rowIndex]])));
      if (!row.isPredicted) this.#initialRows.push(row);
      const pair = this.#registerPair(row);
      if (pair && !row.isVerdict) pair.prediction ??= row;
    });
    this.rebuildHistory();
  }

  rebuildHistory() {
    this.history = new CurationHistory(this.#initialRows);
    for (const action of [{ rows: parseWithdrawnRows(data.withdrawnText) }, ...this.draftStore.actions]) this.#applyAction(action);
  }

  /** Stores `action` in the draft, and adds its rows to the history. */
  commitAction(action) {
    this.draftStore.addAction(action);
    this.#applyAction(action);
  }

  getOrCreateSubject(term) {
    if (!this.subjects.has(term.key)) this.subjects.set(term.key, new Subject(term, this));
    return this.subjects.get(term.key);
  }

  get pairs() {
    return [...this.subjects.values()].flatMap((subject) => subject.candidates);
  }

  #applyAction({ rows, prefixes }) {
    for (const row of rows.map((cells) => MappingRow.fromCells(cells, prefixes))) {
      this.history.addRow(row);
      if (!row.cells.withdrawal) this.#registerPair(row);
    }
  }

  /** Returns the pair of a row, creating it if needed, or undefined if the row is out of scope. */
  #registerPair({ isInScope, endpoints, cells }) {
    if (!isInScope) return undefined;
    const [subjectTerm, objectTerm] = endpoints.map((key, index) => (key === null
      ? NULL_TERM
      : ontologies[index].terms.get(key) ?? createPlaceholderTerm(key, cells[`${ENDPOINTS[index]}_id`], cells[`${ENDPOINTS[index]}_label`])));
    return this.getOrCreateSubject(subjectTerm).getOrCreatePair(objectTerm);
  }
}

function isExactMatch(row) {
  return row.relation === "exact" && !row.isNegated;
}

/**
 * Whether two curators selected different exact matches among ranked candidates, of which only one is to be selected.
 * Two rows that are both embedded in the page do not compete, because `match` has already merged them.
 */
function areCompetingVerdicts(row, otherRow) {
  // Only embedded rows have `isPredicted`.
  const isEitherDraft = row.isPredicted === undefined || otherRow.isPredicted === undefined;
  const areDifferentMatches = row.endpoints[0] !== null && isExactMatch(row) && isExactMatch(otherRow) && row.endpoints[1] !== otherRow.endpoints[1];
  return data.isRanked && isEitherDraft && areDifferentMatches && row.curator !== otherRow.curator;
}

/** Returns the cell that names `curator` in `role` ("author" or "reviewer"): the id if it is an ORCID, or else the label. */
function buildCuratorCells(role, curator) {
  const orcid = curator.match(/^(?:https?:\/\/orcid\.org\/|orcid:)?(\d{4}(?:-\d{4}){2}-\d{3}[\dX])$/i)?.[1];
  if (orcid) return { [`${role}_id`]: toPageCurie(`${DEFAULT_PREFIXES.orcid}${orcid}`) };
  return curator ? { [`${role}_label`]: curator.replaceAll("|", "/") } : {};
}

/** Returns the cells common to all new verdicts on `pair`: its previous custom columns, provenance, terms, predicate and time. */
function buildVerdictCells(pair, relation, isoTime) {
  const previousEntries = Object.entries((pair.verdicts[0] ?? pair.prediction)?.cells ?? {});
  const provenanceEntries = Object.entries(data.headerValues).filter(([name]) => /^(subject|object)_(source|type)|^mapping_tool/.test(name));
  const customEntries = previousEntries.filter(([name]) => !KNOWN_COLUMNS.includes(name) && !name.startsWith(INVALID_VALUE_COLUMN_PREFIX));
  return {
    ...Object.fromEntries([...customEntries, ...provenanceEntries]),
    ...pair.termCells,
    predicate_id: PREDICATE_BY_RELATION[relation],
    mapping_date: isoTime.slice(0, 10),
    reviewed_at: isoTime,
  };
}

function buildWithdrawalRows(rows, curator, isoTime) {
  const withdrawal = `withdrawn${curator && ` by ${curator}`} on ${isoTime.slice(0, 10)}`;
  return rows.map((row) => ({ ...row.cells, withdrawal }));
}

/** Returns withdrawals of the verdicts that a decision on `pair` replaces, then its own row. Other curators' agreeing verdicts remain. */
function buildDecisionRows(pair, { relation, isNegated = false, curator, comment, isoTime }) {
  const score = pair.prediction?.isPredicted && pair.prediction.relation === relation && pair.prediction.cells.confidence;
  const cells = {
    ...buildVerdictCells(pair, relation, isoTime),
    ...(isNegated ? { predicate_modifier: "Not" } : { confidence: "1" }),
    ...(score && { similarity_score: score, similarity_measure: `${TOOL_NAME} confidence` }),
    ...(comment && { comment }),
    mapping_justification: MANUAL_CURATION,
    ...buildCuratorCells("author", curator),
  };
  // Confirming one of a subject's two accepted mappings does not withdraw the other.
  const verdict = new MappingRow(cells), isConfirmation = pair.state !== "conflict" && pair.verdicts.some(isExactMatch);
  const isExclusive = isExactMatch(verdict) && (data.isRanked || pair.isFromSearch) && !isConfirmation;
  const isReplaced = (row) => {
    const isSamePair = row.endpoints[1] === pair.object.key, isAcceptedMapping = !row.isNegated && row.endpoints[1] !== null;
    if (isSamePair && (row.reviewReason || (row.curator === verdict.curator && row.cells.reviewed_at) || (isNegated && isAcceptedMapping))) return true;
    return row.contradicts(verdict) || (!isSamePair && isExclusive && isExactMatch(row));
  };
  return [...buildWithdrawalRows(pair.subject.verdicts.filter(isReplaced), curator, isoTime), cells];
}

/** Returns the rows that accept `pairs` in bulk. They keep the predicted justification and confidence, as none was reviewed. */
function buildBulkRows(pairs, minConfidence, curator, isoTime) {
  const sharedCells = {
    curation_rule_text: `${BULK_ACCEPTANCE_RULE} at a confidence of ${minConfidence} or more, not reviewed one by one`,
    ...buildCuratorCells("reviewer", curator),
  };
  return pairs.map((pair) => {
    const { mapping_justification, confidence } = pair.prediction.cells;
    return { ...buildVerdictCells(pair, pair.predictedRelation, isoTime), mapping_justification, confidence, ...sharedCells };
  });
}
