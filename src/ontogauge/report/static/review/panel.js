// Renders a queue item: its entry in the queue, and its detail panel with candidates, verdicts, terms and score contributions.

const STATE_ICONS = { undecided: "○", accepted: "✓", rejected: "✕", unselected: "–", "needs-review": "?", conflict: "!" };
const STATE_LABELS = {
  undecided: "undecided", accepted: "accepted", rejected: "rejected", unselected: "not chosen", "needs-review": "look again", conflict: "conflict",
};
const RELATION_LABELS = { exact: "the same", broad: "the target is broader", narrow: "the target is narrower", different: "different" };
const MAX_SYNONYMS = 12;

const getElement = (id) => document.getElementById(id);

function renderStateIcon(state) {
  return createElement("span", { class: `state-icon ${state}`, role: "img", "aria-label": STATE_LABELS[state] }, STATE_ICONS[state]);
}

/** Renders the content of a queue entry. `pair` is the item's representative pair, if it has one. */
function renderQueueEntry(state, subject, pair) {
  return [
    renderStateIcon(state),
    createElement("span", { class: "pair" },
      createElement("span", {}, subject.term.label), createElement("span", {}, pair?.object.label ?? "no candidate")),
    createElement("small", {}, pair?.prediction ? formatNumber(pair.confidence, 2) : ""),
  ];
}

/** Renders `subject` with its selected `pair`, if any. `onSelect` is called with each candidate that the curator clicks. */
function renderDetailPanel(subject, pair, fileNames, onSelect) {
  const { candidates, term } = subject, prediction = pair?.prediction, object = pair?.object.key && pair.object;
  return [
    candidates.length > (data.isRanked ? 0 : 1)
      ? renderCandidateList(subject, pair, onSelect)
      : pair && createElement("p", { class: "pair-labels" }, term.label, createElement("span", { class: "arrow" }, " → "), pair.object.label),
    pair && createElement("p", { class: "pair-status" },
      prediction && createElement("span", {}, renderMeter(pair.confidence), "Confidence ", createElement("strong", {}, formatNumber(pair.confidence, 2))),
      prediction && pair.predictedRelation !== "exact" && createElement("strong", {}, `that ${RELATION_LABELS[pair.predictedRelation]}`),
      prediction && !(prediction.relation in PREDICATE_BY_RELATION) && createElement("code", {}, prediction.cells.predicate_id),
      createElement("span", { class: `badge ${pair.state}` }, STATE_LABELS[pair.state]),
      prediction?.isNew && createElement("span", { class: "badge info" }, "new"),
      prediction?.isDropped && createElement("span", { class: "badge warn" }, "dropped by repair")),
    pair && renderVerdictList(pair),
    prediction?.cells.comment && createElement("p", { class: "reason" }, createElement("strong", {}, "Reason: "), prediction.cells.comment),
    createElement("div", { class: "term-cards" },
      renderTermCard(term, object, fileNames[0], ontologies[0].hasLiterals),
      renderTermCard(object || { ...NULL_TERM, id: undefined, label: pair?.object.label ?? "No candidate" }, object && term, fileNames[1])),
    prediction?.contributions && renderContributionBars(prediction.contributions),
  ];
}

function renderCandidateList(subject, selectedPair, onSelect) {
  return [
    createElement("p", { class: "candidates-heading" }, "Candidates for ", createElement("strong", {}, subject.term.label)),
    createElement("ol", { class: "option-list", "aria-label": "Candidates" }, subject.candidates.map((pair, index) =>
      createElement("li", {}, createButton({ "aria-current": pair === selectedPair, onclick: () => onSelect(pair) },
        renderStateIcon(pair.state),
        createElement("span", {}, pair.object.label, index < 9 && createElement("kbd", {}, index + 1)),
        createElement("small", {}, pair.prediction ? formatNumber(pair.confidence, 2) : ""))))),
  ];
}

/** Renders the verdicts on `pair`, and those on other candidates that conflict with them, newest first. */
function renderVerdictList(pair) {
  const pairVerdicts = pair.verdicts, getTime = (row) => row.cells.reviewed_at ?? row.date ?? "";
  const conflictingVerdicts = pair.subject.verdicts.filter((row) =>
    !pairVerdicts.includes(row) && pairVerdicts.some((verdict) => verdict.contradicts(row) || areCompetingVerdicts(verdict, row)));
  const rows = [...pairVerdicts, ...conflictingVerdicts].sort((a, b) => getTime(b).localeCompare(getTime(a)));
  return rows.length > 0 && createElement("ul", { class: `verdicts ${pair.state}` },
    pair.state === "conflict" && createElement("li", {}, createElement("strong", {}, "These verdicts conflict. Yours will settle it.")),
    rows.map((row) => createElement("li", {},
      createElement("strong", {}, formatVerdict(row)),
      conflictingVerdicts.includes(row) && row.endpoints[1] !== null && ` (${pair.subject.pairsByObject.get(row.endpoints[1]).object.label})`,
      ` · ${row.curator ?? "unsigned"} · ${row.date ?? "undated"}`,
      row.cells.comment && createElement("q", {}, row.cells.comment),
      row.reviewReason && createElement("em", {}, `Since then, the ${row.reviewReason}.`))));
}

function formatVerdict({ endpoints, relation, isNegated, reviewStatus }) {
  if (endpoints.includes(null)) return "No matching term";
  const outcome = isNegated ? "Rejected" : reviewStatus === ACCEPTED_IN_BULK ? "Accepted in bulk" : "Accepted";
  return relation === "exact" ? outcome : `${outcome}: ${RELATION_LABELS[relation]}`;
}

/** Renders `term`, highlighting the tokens of its label that are not in the label of `otherTerm`. */
function renderTermCard(term, otherTerm, fileName, isLiteralTerm) {
  // The capturing group puts tokens at odd indices, and separators at even ones.
  const splitLabel = (label) => label.split(/([\p{L}\p{N}]+)/u);
  const otherSegments = new Set(splitLabel((otherTerm || term).label).map(normalizeText));
  const withEmptyMarker = (values) => (values.length || !term.hasDetails ? values : [createElement("small", {}, "none")]);
  const overflowSuffix = term.synonyms.length > MAX_SYNONYMS ? `; and ${formatNumber(term.synonyms.length - MAX_SYNONYMS)} more` : "";
  const valuesByTitle = {
    Definition: withEmptyMarker(term.definition ? [term.definition] : []),
    Parents: withEmptyMarker(term.parents),
    Relations: term.relations,
    Synonyms: term.synonyms.length ? [term.synonyms.slice(0, MAX_SYNONYMS).join("; ") + overflowSuffix] : [],
  };
  return createElement("div", {},
    createElement("small", {}, fileName),
    createElement("h2", {}, splitLabel(term.label).map((segment, index) =>
      (index % 2 && !otherSegments.has(normalizeText(segment)) ? createElement("mark", {}, segment) : segment))),
    term.id && createElement("small", { class: "id" }, term.id),
    createElement("dl", {}, Object.entries(valuesByTitle).map(([title, values]) =>
      values.length > 0 && [createElement("dt", {}, title), values.map((value) => createElement("dd", {}, value))])),
    !term.hasDetails && !isLiteralTerm && term.key !== null && createElement("small", {}, "This page has no description of the term."));
}

/** Renders a bar for each feature group whose contribution to the score has a magnitude of at least 0.1. */
function renderContributionBars(contributions) {
  const visibleEntries = contributions.map((value, index) => [data.featureGroups[index], value]).filter(([, value]) => Math.abs(value) >= 0.1);
  const maxMagnitude = Math.max(3, ...contributions.map(Math.abs));
  return visibleEntries.length > 0 && [
    createElement("h3", {}, "What each kind of evidence added to the score"),
    createElement("div", { class: "contributions" }, visibleEntries.sort((a, b) => b[1] - a[1]).map(([featureGroup, value]) => [
      createElement("span", {}, featureGroup),
      createElement("data", { value }, `${value < 0 ? "−" : "+"}${formatNumber(Math.abs(value), 1)}`),
      createElement("i", { class: value < 0 ? "negative" : "", style: `--fraction: ${formatPercent(Math.abs(value) / maxMagnitude)}` }),
    ])),
  ];
}
