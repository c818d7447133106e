// Entry point of the review page: the queue, the current item, and keyboard commands. review_page.py builds the data.

const QUEUE_PAGE_SIZE = 100;
const MAX_SEARCH_RESULTS = 20;
const PENDING_STATES = ["undecided", "needs-review", "conflict"];
/** Items in these states sort first, and each state has a filter button. */
const FLAGGED_STATES = ["conflict", "needs-review"];
const COMPARATORS = {
  confidenceAscending: (a, b) => a.confidence - b.confidence,
  confidenceDescending: (a, b) => b.confidence - a.confidence,
  source: () => 0,
};
const KEY_BINDINGS = {
  a: "accept", e: "acceptExact", b: "acceptBroad", n: "acceptNarrow", r: "reject", x: "markNoMatch", f: "findTerm", u: "undo", c: "clear",
  j: "nextItem", k: "previousItem", arrowdown: "nextItem", arrowup: "previousItem", "/": "focusSearch",
};

const session = new ReviewSession();
/** This page's actions since the last export, each with the queue `item` and `pair` that it applied to, if any. */
const undoStack = [];
/** An item is a `Subject` if candidates are ranked or it has none, or else a `CandidatePair`. */
let queue = [];
/** It equals `queue.length` after the last item. */
let queueIndex = 0;
let currentPair;
let lastTimestamp = 0;

const getSubject = (item) => item.subject ?? item;
const getCurator = () => getElement("curator").value.trim();
const getAllItems = () =>
  (data.isRanked ? [...session.subjects.values()].filter((subject) => subject.pairsByObject.size) : session.pairs.filter(hasPredictionOrVerdict));
const hasPredictionOrVerdict = (pair) => pair.prediction || pair.verdicts.length;
const getPageStart = () => Math.max(0, Math.min(queueIndex, queue.length - 1) - (Math.min(queueIndex, queue.length - 1) % QUEUE_PAGE_SIZE));

const commands = {
  accept: () => recordDecision(currentPair, { relation: currentPair.defaultRelation }),
  acceptExact: () => recordDecision(currentPair, { relation: "exact" }),
  acceptBroad: () => recordDecision(currentPair, { relation: "broad" }),
  acceptNarrow: () => recordDecision(currentPair, { relation: "narrow" }),
  reject: () => recordDecision(currentPair, { relation: currentPair.predictedRelation, isNegated: true }),
  markNoMatch: () => recordDecision(getSubject(queue[queueIndex]).getOrCreatePair(NULL_TERM), { relation: "exact" }),
  clear: () => (commitRows(buildWithdrawalRows(currentPair.verdicts, getCurator(), createUniqueIsoTime())), updateView()),
  findTerm: () => (getElement("term-dialog").showModal(), getElement("term-query").select(), updateTermResults()),
  undo: undoLastAction,
  nextItem: () => selectItem(queueIndex + 1),
  previousItem: () => selectItem(queueIndex - 1),
  nextPage: () => selectItem(getPageStart() + QUEUE_PAGE_SIZE),
  previousPage: () => selectItem(getPageStart() - QUEUE_PAGE_SIZE),
  focusSearch: () => getElement("search").focus(),
};

function isCommandEnabled(command) {
  const hasItem = queueIndex < queue.length, hasSubject = hasItem && getSubject(queue[queueIndex]).term.key !== null;
  return {
    accept: hasSubject && Boolean(currentPair),
    markNoMatch: hasSubject,
    findTerm: hasSubject,
    nextItem: hasItem,
    previousItem: queueIndex > 0,
    focusSearch: true,
    undo: undoStack.length > 0,
    clear: currentPair?.verdicts.length > 0,
    previousPage: getPageStart() > 0,
    nextPage: getPageStart() + QUEUE_PAGE_SIZE < queue.length,
  }[command] ?? (hasSubject && Boolean(currentPair?.object.key));
}

/** Returns the current time, strictly increasing from call to call, because it is part of a verdict's identity. */
function createUniqueIsoTime() {
  return new Date((lastTimestamp = Math.max(Date.now(), lastTimestamp + 1))).toISOString();
}

/** Returns the pair that represents `item`: a flagged one, or else the accepted one, or else the best undecided one. */
function getRepresentativePair(item) {
  if (item instanceof CandidatePair) return item;
  const findByState = (state) => item.candidates.find((pair) => pair.state === state);
  const noMatchPair = item.pairsByObject.get(null);
  return findByState("conflict") ?? findByState("needs-review") ?? findByState("accepted") ??
    (noMatchPair?.verdicts.length ? noMatchPair : findByState("undecided")) ?? item.candidates[0];
}

/**
 * Filters and sorts the queue, then selects `preferredItem` with `pair`, or else the first pending item.
 * A decision does not rebuild the queue, so a decided item stays in it and can be inspected or undone.
 */
function rebuildQueue(preferredItem, pair) {
  const query = getElement("search").value.trim(), matchesQuery = createQueryMatcher(query), filterName = getElement("queue-filter").value;
  const getPairs = (item) => item.candidates ?? [item];
  const getItemText = (item) => [getSearchText(getSubject(item).term), ...getPairs(item).map(({ object, prediction }) =>
    getSearchText(object) + (prediction ? (prediction.searchText ??= normalizeText(prediction.cells.comment ?? "")) : ""))].join(" ");
  const matchesFilter = (item) => ({
    "": true,
    unmapped: true,
    undecided: PENDING_STATES.includes(item.state),
    new: getPairs(item).some(({ prediction }) => prediction?.isNew),
    dropped: getPairs(item).some(({ prediction }) => prediction?.isDropped),
  })[filterName] ?? item.state === filterName;
  const getUnmappedSubjects = () => [...ontologies[0].terms.values()].map((term) => session.getOrCreateSubject(term))
    .filter((subject) => !subject.candidates.some(hasPredictionOrVerdict));
  const items = (filterName === "unmapped" ? getUnmappedSubjects() : getAllItems())
    .filter((item) => (!filterName || matchesFilter(item)) && (!query || matchesQuery(getItemText(item))));
  const sortEntries = items.map((item) => ({ item, confidence: item.confidence, isFlagged: FLAGGED_STATES.includes(item.state) }));
  queue = sortEntries.sort((a, b) => b.isFlagged - a.isFlagged || COMPARATORS[getElement("sort-order").value](a, b)).map(({ item }) => item);
  if (queue.includes(preferredItem)) selectItem(queue.indexOf(preferredItem), pair);
  else selectItem(queue.findIndex((item) => PENDING_STATES.includes(item.state)));
}

/** Commits `rows` as one undoable action. If `isOnCurrentItem`, undoing it returns to the current item. */
function commitRows(rows, isOnCurrentItem = true) {
  const action = { rows };
  session.commitAction(action);
  undoStack.push({ action, ...(isOnCurrentItem && { item: queue[queueIndex], pair: currentPair }) });
}

/** Records `verdict` on `pair` and advances the queue, unless a rejection leaves the subject with undecided candidates. */
function recordDecision(pair, verdict) {
  const item = queue[queueIndex];
  commitRows(buildDecisionRows(pair, { ...verdict, curator: getCurator(), comment: getElement("comment").value.trim(), isoTime: createUniqueIsoTime() }));
  const hasUndecidedCandidates = verdict.isNegated && item instanceof Subject && item.state === "undecided";
  selectItem(hasUndecidedCandidates ? queueIndex : queueIndex + 1);
}

/** Undoes the last action and selects its item, resetting the search and the filter if they hide it. */
function undoLastAction() {
  const { action, item, pair } = undoStack.pop();
  session.draftStore.removeAction(action);
  session.rebuildHistory();
  if (item && queue.includes(item)) return selectItem(queue.indexOf(item), pair);
  if (!item) return showStatusMessage("The last import or bulk acceptance is undone."), rebuildQueue(queue[queueIndex], currentPair);
  getElement("search").value = "";
  getElement("queue-filter").value = getAllItems().includes(item) ? "" : "unmapped";
  rebuildQueue(item, pair);
}

/** Selects the item at `index`, clamped to [0, queue.length], with `pair` or else its representative pair. */
function selectItem(index, pair) {
  queueIndex = Math.max(0, Math.min(index, queue.length));
  currentPair = pair ?? (queue[queueIndex] && getRepresentativePair(queue[queueIndex]));
  getElement("comment").value = "";
  updateView();
  getElement("mapping").scrollTop = 0;
  // On a phone the panel scrolls under the sticky toolbar, and the new labels must be visible before the next tap.
  const overlapPixels = getElement("toolbar").getBoundingClientRect().bottom - getElement("mapping").getBoundingClientRect().top;
  if (overlapPixels > 1 && !document.activeElement.matches("input, select")) {
    scrollBy(0, getElement("mapping").parentNode.getBoundingClientRect().top - parseFloat(getComputedStyle(getElement("toolbar")).top));
  }
}

function updateView() {
  const item = queue[queueIndex], fileNames = [getElement("mapping").dataset.source, getElement("mapping").dataset.target];
  const emptyMessage = queue.length ? "That was the last one. Go back, or export your verdicts." : "No mapping to show.";
  setChildren(getElement("mapping"), item
    ? renderDetailPanel(getSubject(item), currentPair, fileNames, (pair) => selectItem(queueIndex, pair))
    : createElement("p", { class: "empty" }, emptyMessage));
  for (const control of document.querySelectorAll("[data-command]")) control.disabled = !isCommandEnabled(control.dataset.command);
  updateQueueList();
  updateCountsAndControls();
}

function updateQueueList() {
  const list = getElement("queue"), start = getPageStart(), hadFocus = list.contains(document.activeElement);
  setChildren(list, queue.slice(start, start + QUEUE_PAGE_SIZE).map((item, offset) => {
    const isCurrent = start + offset === queueIndex;
    return createElement("li", {}, createButton({ "aria-current": isCurrent, tabindex: isCurrent ? 0 : -1, onclick: () => selectItem(start + offset) },
      renderQueueEntry(item.state, getSubject(item), getRepresentativePair(item))));
  }));
  getElement("queue-position").textContent = queue.length
    ? `${formatNumber(Math.min(queueIndex + 1, queue.length))} of ${formatNumber(queue.length)}`
    : "Nothing matches";
  const currentButton = list.querySelector('[aria-current="true"]');
  if (!currentButton) return;
  // Scroll only the list: on a phone it is below the detail panel, which must stay in view.
  const minScrollTop = currentButton.offsetTop + 2 * currentButton.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, minScrollTop), currentButton.offsetTop);
  if (hadFocus) currentButton.focus({ preventScroll: true });
}

function updateCountsAndControls() {
  const { draftStore, history: curationHistory } = session, pairStates = session.pairs.filter(hasPredictionOrVerdict).map((pair) => pair.state);
  const countStates = (states, ...countedStates) => states.filter((state) => countedStates.includes(state)).length;
  const pendingCount = countStates(data.isRanked ? getAllItems().map((item) => item.state) : pairStates, ...PENDING_STATES);
  getElement("state-counts").textContent =
    `${formatNumber(countStates(pairStates, "accepted"))} accepted, ${formatNumber(countStates(pairStates, "rejected"))} rejected, ${formatNumber(pendingCount)} to go`;
  for (const state of FLAGGED_STATES) {
    getElement(`filter-${state}`).hidden = !countStates(pairStates, state);
    getElement(`filter-${state}`).firstElementChild.textContent = formatNumber(countStates(pairStates, state));
  }
  getElement("export").disabled = !curationHistory.activeRows.length && !curationHistory.withdrawnRows.length;
  getElement("publish").disabled = !countStates(pairStates, "accepted");
  getElement("discard-draft").disabled = !draftStore.actions.length;
  getElement("draft-notice").hidden = !draftStore.unexportedActions.length;
  getElement("export").classList.toggle("has-unexported", !getElement("draft-notice").hidden);
  getElement("storage-warning").hidden = !draftStore.unsavedActions.length;
  if (getElement("bulk").open) updateBulkButton();
}

/** Returns the undecided predictions in the queue that reach the minimum confidence; of ranked candidates, only the first. */
function getBulkPairs() {
  const minConfidence = getElement("min-confidence").valueAsNumber,
    pairs = queue.filter((item) => item.state === "undecided").map((item) => item.candidates?.[0] ?? item);
  return pairs.filter((pair) => pair.prediction?.relation in PREDICATE_BY_RELATION && pair.object.key && !pair.prediction.isDropped &&
    pair.state === "undecided" && pair.confidence >= minConfidence);
}

function updateBulkButton() {
  const { length: pairCount } = getBulkPairs();
  Object.assign(getElement("bulk-accept"), { textContent: `Take these ${formatNumber(pairCount)} unseen`, disabled: !pairCount });
}

function updateTermResults() {
  const subject = getSubject(queue[queueIndex]), query = getElement("term-query").value;
  const selectTerm = (term) => {
    getElement("term-dialog").close();
    document.activeElement.blur();
    selectItem(queueIndex, Object.assign(subject.getOrCreatePair(term), { isFromSearch: true }));
  };
  const terms = query.trim() ? ontologies[1].searchTerms(query, MAX_SEARCH_RESULTS) : [];
  getElement("term-dialog-subject").textContent = subject.term.label;
  setChildren(getElement("term-results"),
    terms.map((term) => createElement("li", {}, createButton({ onclick: () => selectTerm(term) },
      createElement("span", {}, term.label, " ", createElement("small", { class: "id" }, term.id)),
      createElement("small", {}, term.definition ?? term.parents.join("; "))))),
    query.trim() !== "" && !terms.length && createElement("li", { class: "empty" }, "No term has these words."));
}

function showStatusMessage(...lines) {
  setChildren(getElement("status-message"), lines.map((line) => createElement("span", {}, line))).hidden = false;
}

document.addEventListener("keydown", (event) => {
  const { key, target, repeat } = event, command = KEY_BINDINGS[key.toLowerCase()];
  if (target === getElement("term-query") && key === "Enter") event.preventDefault(), getElement("term-results").querySelector("button")?.click();
  else if (target.matches("input") && ["Enter", "Escape"].includes(key)) target.blur();
  // Auto-repeat may navigate the queue, but must not record verdicts.
  if (repeat && key === "Enter") event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select") || getElement("term-dialog").open) return;
  const candidate = /^[1-9]$/.test(key) && queue[queueIndex] && getSubject(queue[queueIndex]).candidates[key - 1];
  if (candidate) selectItem(queueIndex, candidate);
  if (!command) return;
  event.preventDefault();
  if (isCommandEnabled(command) && (!repeat || ["nextItem", "previousItem"].includes(command))) commands[command]();
});
for (const control of document.querySelectorAll("[data-command]")) {
  control.addEventListener("click", ({ detail: clickCount }) => {
    // Space would activate a focused button again, and the second click of a double click would decide the next item.
    if (clickCount) control.blur();
    if (clickCount < 2 || !control.matches(".verdict-command")) commands[control.dataset.command]();
  });
}
for (const id of ["search", "queue-filter", "sort-order"]) getElement(id).addEventListener("input", () => rebuildQueue());
for (const state of FLAGGED_STATES) {
  getElement(`filter-${state}`).addEventListener("click", () =>
    ((getElement("queue-filter").value = state), (getElement("search").value = ""), rebuildQueue()));
}
getElement("term-query").addEventListener("input", updateTermResults);
getElement("bulk").addEventListener("toggle", updateBulkButton);
getElement("min-confidence").addEventListener("input", updateBulkButton);
getElement("bulk-accept").addEventListener("click", () => {
  const pairs = getBulkPairs();
  commitRows(buildBulkRows(pairs, getElement("min-confidence").valueAsNumber, getCurator(), createUniqueIsoTime()), false);
  getElement("bulk").open = false;
  rebuildQueue(queue[queueIndex], currentPair);
  showStatusMessage(`${formatNumber(pairs.length)} accepted, and recorded as not reviewed one by one. Undo takes them all back.`);
});

getElement("curator").value = session.draftStore.curator;
rebuildQueue();
