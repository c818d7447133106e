// Imports another curator's SSSOM file, and serializes the two exports: the full history and the published mappings.

const MAX_REPORTED_LINES = 10;
const UNPUBLISHED_COLUMNS = ["reviewed_at", "review_needed", "similarity_score", "similarity_measure"];

/**
 * Returns the draft `action` that adds the new rows of SSSOM `text` to `curationHistory`, and a `report` for the curator.
 * Throws if `text` is not an SSSOM table, or if none of its valid rows is in scope.
 */
function prepareImport(text, curationHistory) {
  const file = parseSssom(text), lineNumbersByError = new Map(), rows = [];
  file.rows.forEach((rawCells, index) => {
    const cells = normalizeCells(rawCells), error = getValidationError(cells);
    if (error) lineNumbersByError.set(error, [...(lineNumbersByError.get(error) ?? []), file.lineNumbers[index]]);
    else rows.push(MappingRow.fromCells(cells, file.prefixes));
  });
  const withdrawnRows = file.withdrawnRows.map(normalizeCells).filter((cells) => cells.object_id)
    .map((cells) => MappingRow.fromCells({ withdrawal: "withdrawn", ...cells }, file.prefixes));
  if (rows.length && !rows.some((row) => row.isInScope)) throw new Error("none of its rows is about these two files");
  const [newRows, newWithdrawals] = [rows, withdrawnRows].map((fileRows) => fileRows.filter((row) => !curationHistory.hasRow(row)));
  const formatLineNumbers = (lineNumbers) => lineNumbers.slice(0, MAX_REPORTED_LINES).join(", ") +
    (lineNumbers.length > MAX_REPORTED_LINES ? ` and ${formatNumber(lineNumbers.length - MAX_REPORTED_LINES)} more` : "");
  const sentences = [
    `${formatNumber(newRows.length)} new of ${formatNumber(rows.length)} rows${newWithdrawals.length ? `, and ${formatNumber(newWithdrawals.length)} withdrawn` : ""}.`,
    ...[...lineNumbersByError].map(([error, lineNumbers]) => `Left out, as ${error}: line ${formatLineNumbers(lineNumbers)}.`),
  ];
  const header = [...file.header].filter(([name]) => !["curie_map", WITHDRAWN_MAPPINGS, ...PROPAGATED_SLOTS].includes(name));
  // Header fields are copied verbatim, so the prefixes that they use must be exported as the file declares them.
  const usedPrefixes = Object.keys(file.prefixes).filter((prefix) => header.some(([, lines]) => lines.join().includes(`${prefix}:`)));
  const headerPrefixes = Object.fromEntries(usedPrefixes.map((prefix) => [prefix, file.prefixes[prefix]]));
  return { action: { rows: [...newWithdrawals, ...newRows].map((row) => row.cells), header, headerPrefixes }, report: sentences.join(" ") };
}

/** Returns `rawCells` with defaults for the slots that a non-SSSOM table omits, and with the canonical predicate. */
function normalizeCells(rawCells) {
  const cells = { predicate_id: "=", mapping_justification: UNSPECIFIED_MATCHING, ...rawCells };
  const predicateKey = cells.predicate_id.replace(/^(\w+:(?!\/)|http:.*#)/, "").toLowerCase().replace(/[ _]/g, "");
  if (Object.hasOwn(PREDICATE_ALIASES, predicateKey)) cells.predicate_id = PREDICATE_ALIASES[predicateKey];
  if (cells.predicate_modifier?.toLowerCase() === "not") cells.predicate_modifier = "Not";
  if (cells.text && !cells.subject_id) Object.assign(cells, { subject_label: cells.text, subject_type: LITERAL_TYPE });
  if ((cells.review_date || cells.reviewer_agreement) && !cells.reviewer_id) cells.reviewer_label ??= "unknown";
  // A spreadsheet rewrites dates in a locale format, in which day and month are ambiguous.
  for (const slot of DATE_SLOTS.filter((name) => name in cells && !/^\d{4}-\d\d-\d\d$/.test(cells[name]))) {
    cells[INVALID_VALUE_COLUMN_PREFIX + slot] = cells[slot];
    delete cells[slot];
  }
  return cells;
}

/** Returns the reason why `cells` cannot be imported, or undefined if they can. */
function getValidationError(cells) {
  const hint = " (match --train reads it)";
  if (ENDPOINTS.some((endpoint) => !cells[`${endpoint}_${isLiteral(cells, endpoint) ? "label" : "id"}`])) return "an end is missing";
  const isCurie = (slot) => (slot === "subject_id" || slot === "object_id" ? /^[^|]+:[^|]+$/ : /^\S+:\S*$/).test(cells[slot] ?? "a:b");
  if (!REFERENCE_SLOTS.every(isCurie)) return `an id is no CURIE${hint}`;
  if (![undefined, "Not"].includes(cells.predicate_modifier)) return "predicate_modifier may only be Not";
  if (!JUSTIFICATIONS.includes(cells.mapping_justification)) return `SSSOM has no such justification${hint}`;
  if (!(cells.confidence === undefined || (cells.confidence >= 0 && cells.confidence <= 1))) return "the confidence is no number from 0 to 1";
  const isPredicted = cells.mapping_tool === TOOL_NAME && TOOL_JUSTIFICATIONS.includes(cells.mapping_justification) && !cells.author_id && !cells.author_label;
  return isPredicted && getReviewStatus(cells) === UNREVIEWED ? "no person reviewed it" : undefined;
}

/** Returns SSSOM text with all active rows of `curationHistory`, and its withdrawn rows in the header. */
function serializeHistory(curationHistory, actions) {
  return serializeExport(curationHistory.activeRows.map((row) => row.cells), curationHistory.withdrawnRows.map((row) => row.cells), actions);
}

/** Returns SSSOM text with one row per accepted predicate of each of `pairs`, with all its curators and current ids and labels. */
function serializePublishedMappings(pairs, actions) {
  const rows = pairs.flatMap((pair) => {
    const acceptedRows = pair.verdicts.filter((row) => !row.isNegated).sort((a, b) => b.reviewStatus - a.reviewStatus);
    return [...Map.groupBy(acceptedRows, (row) => row.cells.predicate_id).values()].map((agreeingRows) => {
      const cells = { confidence: "1", ...agreeingRows[0].cells, ...pair.termCells };
      for (const slot of ["author_id", "author_label", "reviewer_id", "reviewer_label"]) {
        const curators = new Set(agreeingRows.flatMap((row) => row.cells[slot]?.split("|") ?? []));
        if (curators.size) cells[slot] = [...curators].join("|");
      }
      return Object.fromEntries(Object.entries(cells).filter(([name]) => !UNPUBLISHED_COLUMNS.includes(name)));
    });
  });
  return serializeExport(rows, [], actions, [MALFORMED_MAPPINGS]);
}

/** Returns `rows` as sorted SSSOM text. The header is the page's, plus the fields that `actions` imported, less `omittedFields`. */
function serializeExport(rows, withdrawnRows, actions, omittedFields = []) {
  const header = new Map(Object.entries(data.headerLines)), headerPrefixes = {};
  for (const action of actions) {
    for (const [name, lines] of action.header ?? []) if (!header.has(name)) header.set(name, lines);
    Object.assign(headerPrefixes, action.headerPrefixes);
  }
  for (const name of omittedFields) header.delete(name);
  const compareKeys = new Intl.Collator("en", { numeric: true }).compare,
    getSortKey = (row) => `${row.subject_id ?? row.subject_label} ${row.object_id}`;
  return serializeSssom({
    header,
    prefixes: { ...headerPrefixes, ...getUsedPrefixes([...rows, ...withdrawnRows], [...data.declaredPrefixes, TOOL_NAME]) },
    headerValues: data.headerValues,
    rows: rows.toSorted((a, b) => compareKeys(getSortKey(a), getSortKey(b))),
    withdrawnRows,
  });
}
