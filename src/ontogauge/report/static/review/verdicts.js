// The curation history: active rows and withdrawn rows. Both sets only grow, so histories can be merged in any order.
// The rules for a row's identity and for contradictions mirror those of mappings/curation.

// The values of a row's `reviewStatus`.
const UNREVIEWED = 0;
const ACCEPTED_IN_BULK = 1;
const DECIDED = 2;

/**
 * An SSSOM row: its `cells`, and the claim that they make.
 *
 * `endpoints` has the term keys of the subject and object, with null for sssom:NoTermFound. `isInScope` is true if the
 * row is about the page's two ontologies. `reviewReason` says why the row needs another review, if it does.
 */
class MappingRow {
  constructor(cells, attributes) {
    const agreement = Number(cells.reviewer_agreement ?? 1), hasModifier = "predicate_modifier" in cells;
    this.cells = cells;
    this.endpoints = getEndpoints(cells);
    this.relation = agreement === 0 || (agreement < 0 && hasModifier) ? undefined : RELATION_BY_PREDICATE[cells.predicate_id];
    this.isNegated = hasModifier || agreement < 0;
    this.curator = cells.reviewer_id ?? cells.reviewer_label ?? cells.author_id ?? cells.author_label;
    this.date = cells.review_date ?? cells.mapping_date ?? cells.reviewed_at?.slice(0, 10);
    this.reviewReason = cells.review_needed;
    Object.assign(this, attributes);
  }

  /** Creates a row from a file or draft that declares `filePrefixes`, oriented from source to target and checked for changed terms. */
  static fromCells(rawCells, filePrefixes) {
    let cells = { ...rawCells };
    for (const slot of REFERENCE_SLOTS) cells[slot] &&= cells[slot].split("|").map((id) => toPageCurie(id, filePrefixes)).join("|");
    const scoreEndpoints = (orientation) => getEndpoints(cells).map((key, index) =>
      (key === null ? 2 : orientation[index].scoreMembership(key, isLiteral(cells, ENDPOINTS[index]))));
    const [forwardScore, inverseScore] = [ontologies, ontologies.toReversed()].map((orientation) =>
      scoreEndpoints(orientation).reduce((sum, score) => sum + score ** 2, 0));
    const getSourceKey = (values, endpoint) => `${values[`${endpoint}_source`]} ${values[`${endpoint}_source_version`]}`;
    const areSourcesInverted = getSourceKey(cells, "subject") === getSourceKey(data.headerValues, "object") &&
      getSourceKey(cells, "subject") !== getSourceKey(data.headerValues, "subject");
    if (cells.predicate_id in INVERSE_PREDICATES && (inverseScore > forwardScore || (inverseScore === forwardScore && areSourcesInverted))) {
      cells = invertCells(cells);
    }
    const row = new MappingRow(cells, { reviewStatus: getReviewStatus(cells) });
    // sssom:NoTermFound holds only for the ontology that was searched.
    const isNoTermInOtherOntology = (endpoint, index) =>
      row.endpoints[index] === null && !ontologies[index].sourceIds.has(cells[`${endpoint}_source`]);
    row.isInScope = scoreEndpoints(ontologies).every(Boolean) && !ENDPOINTS.some(isNoTermInOtherOntology);
    if (row.isInScope) {
      const changes = ENDPOINTS.map((endpoint, index) => row.endpoints[index] &&
        ontologies[index].describeTermChange(row.endpoints[index], cells[`${endpoint}_label`], cells[`${endpoint}_fingerprint`]));
      row.reviewReason ??= changes.flatMap((change, index) => (change ? `${ENDPOINTS[index]} ${change}` : [])).join("; ") || undefined;
    }
    return row;
  }

  /** A key that is equal for all copies of one verdict. */
  get identity() {
    const { predicate_id, mapping_justification, reviewed_at } = this.cells;
    const signature = reviewed_at ?? [this.curator, this.date];
    return JSON.stringify([this.endpoints, this.isInScope, predicate_id, this.isNegated, mapping_justification, signature]);
  }

  get isVerdict() {
    return this.reviewStatus > UNREVIEWED && this.relation !== undefined;
  }

  /** Whether this verdict and `otherRow`, a verdict on the same subject, cannot both be true. */
  contradicts(otherRow) {
    const [left, right] = [this, otherRow].map(({ endpoints, relation, isNegated }) => ({ object: endpoints[1], relation, isNegated }));
    const isExactClaim = ({ relation, isNegated }) => relation === "exact" && !isNegated;
    if (left.object !== right.object) return (left.object === null || right.object === null) && isExactClaim(left) && isExactClaim(right);
    if (left.relation === right.relation) return left.isNegated !== right.isNegated;
    // "broad" and "narrow" both imply "different".
    const relations = [left.relation, right.relation], areCompatible = relations.includes("different") && !relations.includes("exact");
    return !left.isNegated && !right.isNegated && !areCompatible && left.object !== null;
  }
}

class CurationHistory {
  /** The values are lists of rows, because a file may contain one verdict twice, with different comments. */
  #activeRowsByIdentity = new Map();
  #withdrawnRowByIdentity = new Map();
  #activeRowsBySubject = new Map();

  /** `initialRows` are the rows that are embedded in the page. */
  constructor(initialRows) {
    for (const row of initialRows) this.#insertRow(row);
  }

  get activeRows() {
    return [...this.#activeRowsByIdentity.values()].flat();
  }

  get withdrawnRows() {
    return [...this.#withdrawnRowByIdentity.values()];
  }

  /** Returns the active, in-scope rows whose subject is `subjectKey`. */
  getSubjectRows(subjectKey) {
    return this.#activeRowsBySubject.get(subjectKey) ?? [];
  }

  /** Whether adding `row` would change nothing. It also resolves the obsolete endpoints of `row`, in place. */
  hasRow(row) {
    const identity = this.#resolveObsoleteIds(row).identity;
    if (this.#withdrawnRowByIdentity.has(identity)) return true;
    const isSuperset = (copy) => Object.entries(row.cells).every(([name, value]) => !isCuratedColumn(name) || copy.cells[name] === value);
    return !row.cells.withdrawal && (this.#activeRowsByIdentity.get(identity) ?? []).some(isSuperset);
  }

  /** Adds `row`. A row with a `withdrawal` cell withdraws all rows of its identity, whether added before or after it. */
  addRow(row) {
    if (this.hasRow(row)) return;
    const { identity, endpoints: [subjectKey] } = row, copies = this.#activeRowsByIdentity.get(identity) ?? [];
    // `row` replaces each copy whose curated cells are a subset of its own.
    const isSubset = (copy) => Object.entries(copy.cells).every(([name, value]) => !isCuratedColumn(name) || row.cells[name] === value);
    const removedRows = row.cells.withdrawal ? copies : copies.filter(isSubset);
    this.#activeRowsByIdentity.set(identity, copies.filter((copy) => !removedRows.includes(copy)));
    if (removedRows.length) {
      this.#activeRowsBySubject.set(subjectKey, this.getSubjectRows(subjectKey).filter((activeRow) => !removedRows.includes(activeRow)));
    }
    if (row.cells.withdrawal) this.#withdrawnRowByIdentity.set(identity, row);
    else this.#insertRow(row);
  }

  #insertRow(row) {
    const { identity, endpoints: [subjectKey] } = row;
    this.#activeRowsByIdentity.set(identity, [...(this.#activeRowsByIdentity.get(identity) ?? []), row]);
    if (row.isInScope) this.#activeRowsBySubject.set(subjectKey, [...this.getSubjectRows(subjectKey), row]);
  }

  /**
   * Replaces the obsolete endpoints of `row` in place, and returns it. A row that the history already has with its
   * obsolete ids is left unchanged, because `match` keeps an id whose replacement would cause a contradiction.
   */
  #resolveObsoleteIds(row) {
    const currentKeys = row.endpoints.map((key, index) => ontologies[index].obsoleteIds.get(key)?.replacement ?? key);
    const hasObsoleteId = row.isInScope && currentKeys.some((key, index) => key !== row.endpoints[index]);
    if (hasObsoleteId && !this.#activeRowsByIdentity.has(row.identity)) row.endpoints = currentKeys;
    return row;
  }
}

/** Whether column `name` is written by a curator, as opposed to derived from a run or an ontology release. */
function isCuratedColumn(name) {
  return !/^((subject|object)_(id|label|fingerprint|source\w*)|mapping_tool\w*|review_needed|license|confidence|similarity_\w+)$/.test(name);
}

function isLiteral(cells, endpoint) {
  return cells[`${endpoint}_type`] === LITERAL_TYPE;
}

/** Returns the keys of the subject and object: the text of a literal, null for sssom:NoTermFound, or else the IRI. */
function getEndpoints(cells) {
  return ENDPOINTS.map((endpoint) => (isLiteral(cells, endpoint)
    ? cells[`${endpoint}_label`]
    : cells[`${endpoint}_id`] === NO_TERM_FOUND ? null : expandCurie(cells[`${endpoint}_id`])));
}

/** Returns `cells` with the subject and object swapped, and the inverse predicate. */
function invertCells(cells) {
  const invertColumnName = (name) => name.replace(/^(subject|object)(?=_)/, (endpoint) => ENDPOINTS[1 - ENDPOINTS.indexOf(endpoint)]);
  const swappedCells = Object.fromEntries(Object.entries(cells).map(([name, value]) => [invertColumnName(name), value]));
  return { ...swappedCells, predicate_id: INVERSE_PREDICATES[cells.predicate_id] };
}

function getReviewStatus(cells) {
  const justification = cells.mapping_justification, hasManualJustification = MANUAL_JUSTIFICATIONS.includes(justification);
  const isPresumedCurated = justification === UNSPECIFIED_MATCHING && !(cells.confidence < 1 && (cells.mapping_tool ?? TOOL_NAME) !== TOOL_NAME) &&
    /manual|human|curat|review/i.test(cells.stated_mapping_justification ?? MANUAL_CURATION);
  const isReviewed = ["reviewer_id", "reviewer_label", "reviewed_at", "predicate_modifier"].some((name) => name in cells);
  if (!hasManualJustification && !isPresumedCurated && !isReviewed) return UNREVIEWED;
  return !hasManualJustification && cells.curation_rule_text?.startsWith(BULK_ACCEPTANCE_RULE) ? ACCEPTED_IN_BULK : DECIDED;
}
