// Event handlers for the curator's name, import, export and the stored draft. They use the state in review.js.

function downloadTsv(text, fileName) {
  createElement("a", { href: URL.createObjectURL(new Blob([text], { type: "text/tab-separated-values" })), download: fileName }).click();
}

async function importFiles(files) {
  const reports = [];
  for (const file of files) {
    try {
      const { action, report } = prepareImport(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()), session.history);
      if (action.rows.length) session.commitAction(action), undoStack.push({ action });
      reports.push(`${file.name}: ${report}`);
    } catch (error) {
      reports.push(`${file.name} was not imported: ${error instanceof TypeError ? "it is not UTF-8 text" : error.message}.`);
    }
  }
  rebuildQueue();
  showStatusMessage(...reports);
}

getElement("curator").addEventListener("input", () => (session.draftStore.curator = getCurator()));
// A name that is entered late is added to the anonymous verdicts made on this page since the last export.
getElement("curator").addEventListener("change", () => {
  const localActions = undoStack.filter(({ action }) => !action.header).map(({ action }) => action);
  for (const action of localActions) {
    const anonymousRows = action.rows.filter((cells) => !cells.withdrawal && !new MappingRow(cells).curator);
    for (const cells of anonymousRows) {
      Object.assign(cells, buildCuratorCells(cells.mapping_justification === MANUAL_CURATION ? "author" : "reviewer", getCurator()));
    }
    if (anonymousRows.length) session.draftStore.addAction(action);
  }
  session.rebuildHistory();
  updateView();
});
getElement("import").addEventListener("click", () => getElement("import-files").click());
getElement("import-files").addEventListener("change", ({ target }) => importFiles([...target.files]).then(() => (target.value = "")));
getElement("export").addEventListener("click", () => {
  downloadTsv(serializeHistory(session.history, session.draftStore.actions), "reviewed.sssom.tsv");
  session.draftStore.markExported();
  // Another curator may now have the exported verdicts, so they must be withdrawn, which is recorded, instead of undone.
  undoStack.length = 0;
  updateView();
});
getElement("publish").addEventListener("click", () => {
  const pairsByState = Map.groupBy(session.pairs, (pair) => pair.state),
    flaggedPairs = FLAGGED_STATES.flatMap((state) => pairsByState.get(state) ?? []);
  downloadTsv(serializePublishedMappings(pairsByState.get("accepted"), session.draftStore.actions), "mappings.sssom.tsv");
  showStatusMessage(`The file has the ${formatNumber(pairsByState.get("accepted").length)} accepted mappings${flaggedPairs.length ? `, and not the ${formatNumber(flaggedPairs.length)} that conflict or need another look` : ""}. It is not the record: export that too.`);
});
getElement("discard-draft").addEventListener("click", () => {
  if (!confirm("Forget this browser's draft on these two files? Export it first if you may need it.")) return;
  session.draftStore.discardDrafts();
  session.rebuildHistory();
  undoStack.length = 0;
  rebuildQueue();
});
// Another tab may be reviewing the same files. The queue is not rebuilt, so that a pending keystroke hits the item in view.
addEventListener("storage", ({ key }) => {
  if (key === CURATOR_KEY) return;
  session.draftStore.loadActions();
  session.rebuildHistory();
  updateView();
});
addEventListener("beforeunload", (event) =>
  session.draftStore.unsavedActions.some((action) => session.draftStore.unexportedActions.includes(action)) && event.preventDefault());
