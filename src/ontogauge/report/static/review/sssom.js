// Parses and serializes SSSOM/TSV, consistently with mappings/formats. `cells` is an object of a row's non-empty cells.

const {
  BUILT_IN_PREFIXES, BULK_ACCEPTANCE_RULE, DATE_SLOTS, DEFAULT_PREFIXES, EXTENSION_COLUMNS, INVALID_VALUE_COLUMN_PREFIX,
  INVERSE_PREDICATES, JUSTIFICATIONS, LITERAL_TYPE, MALFORMED_MAPPINGS, MANUAL_CURATION, MANUAL_JUSTIFICATIONS,
  NO_TERM_FOUND, OBO_NAMESPACE, PREDICATE_ALIASES, PROPAGATED_SLOTS, REFERENCE_SLOTS, RELATION_BY_PREDICATE, SLOTS,
  TOOL_JUSTIFICATIONS, TOOL_NAME, UNSPECIFIED_LICENSE, UNSPECIFIED_MATCHING, WITHDRAWN_MAPPINGS,
} = data.constants;
const ENDPOINTS = ["subject", "object"];
const KNOWN_COLUMNS = [...SLOTS, ...EXTENSION_COLUMNS];

/**
 * Returns `header` (each field's YAML lines), `prefixes`, `rows`, their `lineNumbers`, and `withdrawnRows`.
 * Throws if `text` has no object_id column.
 */
function parseSssom(text) {
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  const tableStart = lines.findIndex((line) => !/^\s*("?#|[,;\t]*$)/.test(line));
  const header = parseHeaderFields(lines.slice(0, tableStart));
  const delimiter = ["\t", ",", ";"].find((character) => lines[tableStart]?.includes(character)) ?? "\t";
  const [headingRecord = { values: [] }, ...records] = parseDelimited(lines.slice(tableStart).join("\n"), delimiter, tableStart + 1);
  const columns = headingRecord.values.map((name, index) => normalizeColumnName(name) || `unnamed_${index + 1}`);
  if (!columns.includes("object_id")) throw new Error("it has no column object_id, so it is no SSSOM table");
  const nonEmptyRecords = records.filter(({ values }) => values.some(Boolean));
  const prefixMatches = (header.get("curie_map") ?? []).slice(1).map((line) => line.match(/^\s*("[^"]*"|'[^']*'|[^:]*):(.*)$/)).filter(Boolean);
  const headerEntries = [...PROPAGATED_SLOTS, "license"].filter((name) => header.has(name)).map((name) => [name, parseFieldValue(header.get(name))]);
  return {
    header,
    prefixes: Object.fromEntries(prefixMatches.map(([, prefix, namespace]) => [parseYamlScalar(prefix), parseYamlScalar(namespace)])),
    rows: propagateHeaderValues(nonEmptyRecords.map(({ values }) => buildCells(columns, values)), Object.fromEntries(headerEntries)),
    lineNumbers: nonEmptyRecords.map(({ lineNumber }) => lineNumber),
    withdrawnRows: parseWithdrawnRows((header.get(WITHDRAWN_MAPPINGS) ?? []).slice(1).join("\n")),
  };
}

/** Returns SSSOM/TSV text. A column is omitted if `headerValues` gives its value for all `rows`. */
function serializeSssom({ header, prefixes, headerValues, rows, withdrawnRows = [] }) {
  const isInHeader = (name) =>
    name in headerValues && rows.every((row) => (row[name] ?? (name === "license" && headerValues.license)) === headerValues[name]);
  const usedColumns = new Set(["subject_id", "subject_label", "predicate_id", "object_id", "object_label", "mapping_justification"]);
  for (const row of rows) for (const name in row) usedColumns.add(name);
  const columns = [...new Set([...KNOWN_COLUMNS, ...usedColumns])].filter((name) => usedColumns.has(name) && !(rows.length && isInHeader(name)));
  const headerLines = [
    "curie_map:",
    ...Object.entries(prefixes).sort().map((entry) => `  ${entry.map((text) => JSON.stringify(text)).join(": ")}`),
    // If no row has a mapping_date, the header's would be propagated to rows that never had one.
    ...[...header].flatMap(([name, lines]) => (name === "mapping_date" && !usedColumns.has(name) ? [] : lines)),
    ...(withdrawnRows.length
      ? [`${WITHDRAWN_MAPPINGS}: |`, ...withdrawnRows.map((row) => `  ${new URLSearchParams(row)}`.replace(/%3A|%2F/g, decodeURIComponent))]
      : []),
  ];
  const table = [columns, ...rows.map((row) => columns.map((name) => row[name] ?? ""))];
  return `${[...headerLines.map((line) => `#${line}`), ...table.map((values) => values.map(escapeTsvCell).join("\t"))].join("\n")}\n`;
}

/** Copies into `rows`, in place, each of `headerValues` that no row has a cell for, and a license that differs from the page's. */
function propagateHeaderValues(rows, headerValues) {
  const inheritedEntries = Object.entries(headerValues).filter(([name, value]) =>
    name === "license" ? ![UNSPECIFIED_LICENSE, data.headerValues.license].includes(value) : !rows.some((row) => name in row));
  for (const row of rows) for (const [name, value] of inheritedEntries) row[name] ??= value;
  return rows;
}

/** Parses the header field of withdrawn mappings, in which each row is a URL-encoded query string. */
function parseWithdrawnRows(text) {
  return text.split(/\s+/).filter(Boolean).map((line) => Object.fromEntries(new URLSearchParams(line)));
}

function buildCells(columns, values) {
  const cells = {};
  columns.forEach((name, index) => (values[index] ?? "") !== "" && (cells[name] = String(values[index])));
  return cells;
}

/** Returns the known column that `name` denotes, ignoring case and separators, or else `name` unchanged. */
function normalizeColumnName(name) {
  const key = name.toLowerCase().replace(/[\s_-]+/g, "_");
  return KNOWN_COLUMNS.includes(key) ? key : name;
}

/** Returns a map from each top-level field in the commented header `lines` to its YAML lines. */
function parseHeaderFields(lines) {
  // A spreadsheet pads header lines with delimiters, and quotes those that contain one.
  const yamlLines = lines.map((line) => line.trim().replace(/[,;\t]+$/, "")).filter(Boolean)
    .map((line) => (line.startsWith('"') ? line.slice(1, -1).replaceAll('""', '"') : line).slice(1));
  const indent = yamlLines.find((line) => line.trim())?.match(/^ */)[0].length, fields = new Map();
  let fieldLines = [];
  for (const line of yamlLines.map((indentedLine) => indentedLine.slice(indent))) {
    const name = line.match(/^(\w[\w.-]*)\s*:(\s|$)/)?.[1];
    if (name) fields.set(name, (fieldLines = []));
    if (name || /^(\s|-|$)/.test(line)) fieldLines.push(line);
  }
  return fields;
}

/** Converts the YAML lines of a scalar or list field to a cell value, with list items joined by "|". */
function parseFieldValue([firstLine, ...otherLines]) {
  const items = otherLines.filter((line) => /^\s*-\s/.test(line)).map((line) => line.replace(/^\s*-/, ""));
  return (items.length ? items : [firstLine.slice(firstLine.indexOf(":") + 1)]).map(parseYamlScalar).join("|");
}

function parseYamlScalar(text) {
  const [, doubleQuoted, singleQuoted, unquoted] = text.trim().match(/^(?:"(.*)"|'(.*)'|(.*?))(?:\s+#.*)?$/);
  return doubleQuoted?.replace(/\\(["\\])/g, "$1") ?? singleQuoted?.replaceAll("''", "'") ?? unquoted;
}

/** Parses CSV or TSV `text`, which starts at `lineNumber`, into records of `lineNumber` and `values`. */
function parseDelimited(text, delimiter, lineNumber) {
  const cellPattern = new RegExp(`(?:"((?:[^"]|"")*)"(?=${delimiter}|\n|$)|([^${delimiter}\n]*))(${delimiter}|\n|$)`, "y");
  const records = [{ lineNumber, values: [] }];
  while (cellPattern.lastIndex < text.length) {
    const [matchedText, quoted, unquoted, terminator] = cellPattern.exec(text);
    records.at(-1).values.push((quoted?.replaceAll('""', '"') ?? unquoted).replace(/^'('*[=+\-@\t])/, "$1").trim());
    lineNumber += matchedText.split("\n").length - 1;
    if (terminator === "\n") records.push({ lineNumber, values: [] });
  }
  return records;
}

/** Escapes a cell as the Python table writer does: a spreadsheet formula gets a leading apostrophe, which parsing removes. */
function escapeTsvCell(text) {
  const cell = /^[+-]([.,]?\d[\d.,]*(e[+-]?\d+)?%?)?$/i.test(text) ? text : text.replace(/^'*[=+\-@\t\r]/, "'$&");
  return /["\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}
