"""Lenient reading of TSV, CSV and XLSX tables, and writing that is safe from spreadsheet formula injection."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
import polars.selectors as cs

from ontogauge.errors import FormatError, MissingHeaderError
from ontogauge.formats.io.delimited import parse_data_rows, split_cells, split_lines
from ontogauge.formats.io.source import decode_utf8, open_source
from ontogauge.formats.io.workbooks import iterate_sheets_as_tsv, serialize_workbook
from ontogauge.runtime.output import PathLike, write_atomically

SEPARATORS = "\t,;"
# Column names must be unique in a data frame, so a duplicate gets this suffix, as in polars. Writing strips it.
DUPLICATE_COLUMN_SUFFIX = "_duplicated_"
_MAX_PREAMBLE_LINES = 10_000
_FORMULA_PATTERN = r"'*[=+\-@\t\r]"
# These start like a formula but need no escaping: a signed number, and a single dash for a missing value.
_SIGNED_NUMBER_PATTERN = r"^[+-](?:[.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?)?$"
_NO_BREAK_SPACES = "\u00a0\u2007\u202f"
_ZERO_WIDTH_CHARACTERS = "\u200b\u2060\ufeff"


@dataclass(frozen=True)
class TableHeader:
    """A table's header row: its 1-based line number, its separator, and its unmodified cells."""

    line_number: int
    separator: str
    raw_names: list[str]

    @property
    def normalized_names(self) -> list[str]:
        return [normalize_column_name(name) for name in self.raw_names]


def read_table(
    path: PathLike,
    required_columns: Sequence[str],
    *,
    numeric_columns: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """Read a workbook, or a table separated by tabs, commas or semicolons; see `parse_table`."""
    text = read_table_text(path, required_columns)
    return parse_table(text, path, required_columns, numeric_columns=numeric_columns, aliases=aliases)


def read_table_text(path: PathLike, required_columns: Sequence[str] = ()) -> str:
    """Return the text of a table file. For a workbook, return as TSV the first sheet that has `required_columns`."""
    with open_source(path) as source:
        if (workbook := source.read_workbook()) is None:
            source.read_head()
            return decode_utf8(source.read(), path)
    sheets = iterate_sheets_as_tsv(workbook, path)
    first_sheet = next(sheets, "")
    if not first_sheet:
        raise FormatError(f"{path}: the workbook is empty")
    if _has_columns(first_sheet, required_columns):
        return first_sheet
    return next((sheet for sheet in sheets if _has_columns(sheet, required_columns)), first_sheet)


def parse_table(
    text: str,
    source: PathLike,
    required_columns: Sequence[str],
    *,
    numeric_columns: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """Return `line`, each row's line number in `text`, followed by every named column.

    The header is the first line that has all `required_columns`. Its names are converted to `lower_snake_case` and then
    renamed by `aliases`. Cells are whitespace-normalized strings, or floats in `numeric_columns`; empty cells are null.
    """
    lines, aliases = split_lines(text), aliases or {}
    header = find_header(lines, source, required_columns, aliases)
    names = [aliases.get(name, name) for name in header.normalized_names]
    validate_unique_columns(names, names, header, source)
    index_by_name = {name: index for index, name in enumerate(names) if name and name != "line"}
    rows = parse_data_rows(lines, header.separator, header.line_number, len(names), source)
    table = rows.select(
        "line",
        *(
            normalize_whitespace(unescape_formula(pl.col(str(index)))).alias(name)
            for name, index in index_by_name.items()
        ),
    )
    # Concatenated files repeat their header.
    is_header = pl.all_horizontal(
        pl.col(name).eq_missing(header.raw_names[index_by_name[name]].strip()) for name in required_columns
    )
    table = table.filter(pl.any_horizontal(cs.string().is_not_null()), ~is_header)
    return table.with_columns(_parse_numbers(table, name, source) for name in numeric_columns if name in table.columns)


def find_header(
    lines: pl.Series, source: PathLike, required_columns: Sequence[str], aliases: Mapping[str, str]
) -> TableHeader:
    """Return the first of `lines` that has all `required_columns`, after renaming by `aliases`."""
    best_match: set[str] = set()
    for line_number, line in enumerate(lines.head(_MAX_PREAMBLE_LINES), 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            header = TableHeader(line_number, separator, split_cells(line, separator))
            matched_columns = set(required_columns) & {aliases.get(name, name) for name in header.normalized_names}
            if matched_columns == set(required_columns):
                return header
            best_match = max(best_match, matched_columns, key=len)
    missing_columns = [name for name in required_columns if name not in best_match]
    raise MissingHeaderError(
        f"{source}: no header row has the column(s) {', '.join(missing_columns)}; "
        "columns must be separated by tabs, commas or semicolons"
    )


def validate_unique_columns(
    names: Sequence[str], unique_names: Collection[str], header: TableHeader, source: PathLike
) -> None:
    """Raise `FormatError` if one of `unique_names` occurs more than once in `names`."""
    if duplicates := [name for name, count in Counter(names).items() if name and count > 1 and name in unique_names]:
        raise FormatError(f"{source}: line {header.line_number}: the column {duplicates[0]} appears twice")


def normalize_column_name(name: str) -> str:
    """Return the column name in `lower_snake_case`, the form used for lookup."""
    return re.sub(r"[\s_-]+", "_", name.strip().lstrip("#" + _ZERO_WIDTH_CHARACTERS).strip().lower())


def unescape_formula(cells: pl.Expr) -> pl.Expr:
    """Remove the `'` that `format_table` puts before a formula."""
    return cells.str.replace(f"^( *)'({_FORMULA_PATTERN})", "$1$2")


def normalize_whitespace(cells: pl.Expr) -> pl.Expr:
    """Normalize what a spreadsheet does not display: outer, no-break and zero-width spaces. Empty cells become null."""
    replacements = dict.fromkeys(_NO_BREAK_SPACES, " ") | dict.fromkeys(_ZERO_WIDTH_CHARACTERS, "")
    return cells.str.replace_many(replacements).str.strip_chars().replace("", None)


def validate_required_cells(table: pl.DataFrame, columns: Sequence[str], source: PathLike) -> None:
    """Raise `FormatError` if `table`, a result of `read_table`, has a null in one of `columns`."""
    for column in columns:
        if (incomplete_rows := table.filter(pl.col(column).is_null())).height:
            raise FormatError(f"{source}: line {incomplete_rows['line'][0]}: {column} is empty")


def format_table(table: pl.DataFrame, separator: str = "\t") -> str:
    """Return `table` as delimited text with a header row.

    A string that a spreadsheet would evaluate as a formula gets a leading `'`, which reading removes. Floats have seven
    significant digits, and non-finite ones become empty cells. Lists are joined by `|`.
    """
    header, cells = _prepare_for_writing(table)
    frames = (frame.with_columns(_escape_formula(cs.string())) for frame in (header, cells))
    return "".join(frame.write_csv(separator=separator, include_header=False) for frame in frames)


def write_table(table: pl.DataFrame, path: PathLike) -> None:
    """Write CSV if `path` ends in `.csv`, a workbook if it ends in `.xlsx`, and otherwise TSV."""
    lowercase_path = str(path).lower()
    if lowercase_path.endswith(".xlsx"):
        write_atomically(path, serialize_workbook(*_prepare_for_writing(table), path))
    else:
        write_atomically(path, format_table(table, "," if lowercase_path.endswith((".csv", ".csv.gz")) else "\t"))


def get_original_column_name(column: str) -> str:
    """Return `column` without its `DUPLICATE_COLUMN_SUFFIX`."""
    return re.sub(rf"{DUPLICATE_COLUMN_SUFFIX}\d+$", "", column)


def _prepare_for_writing(table: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the header as a one-row frame, and the cells as strings and finite numbers."""
    positional_names = [str(index) for index in range(table.width)]
    names = [get_original_column_name(column) or None for column in table.columns]
    flat_table = pl.DataFrame(dict(zip(positional_names, table, strict=True))).with_columns(
        cs.list().list.eval(pl.element().cast(pl.String)).list.join("|"), (cs.enum() | cs.categorical()).cast(pl.String)
    )
    number = cs.float().cast(pl.Float64)
    cells = flat_table.with_columns(
        cs.string().replace("", None),
        pl.when(number == 0).then(number.abs()).when(number.is_finite()).then(number.round_sig_figs(7)),
    )
    return pl.DataFrame([names], dict.fromkeys(positional_names, pl.String), orient="row"), cells


def _escape_formula(cells: pl.Expr) -> pl.Expr:
    escaped_cells = cells.str.replace(f"^({_FORMULA_PATTERN})", "'$1")
    return pl.when(cells.str.contains(_SIGNED_NUMBER_PATTERN)).then(cells).otherwise(escaped_cells)


def _has_columns(sheet: str, columns: Sequence[str]) -> bool:
    lines = sheet.split("\n", _MAX_PREAMBLE_LINES)[:_MAX_PREAMBLE_LINES]
    return any(set(columns) <= set(map(normalize_column_name, split_cells(line, "\t"))) for line in lines)


def _parse_numbers(table: pl.DataFrame, column: str, source: PathLike) -> pl.Series:
    """Parse `column` as floats, with a decimal point or comma.

    Raise `FormatError` for a value such as `1,234`, unless another cell shows that its separator is the decimal one.
    """
    cells = table[column].str.replace("\u2212", "-", literal=True)
    values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if (invalid_rows := table.filter(cells.is_not_null() & ~values.is_finite().fill_null(False))).height:
        raise FormatError(
            f"{source}: line {invalid_rows['line'][0]}: {column} is {invalid_rows[column][0]!r}, which is not a number"
        )
    has_comma = cells.str.contains(",", literal=True)
    is_possibly_grouped = cells.str.contains(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$")
    has_decimal_commas = (has_comma & ~is_possibly_grouped).any()
    if (ambiguous_rows := table.filter(is_possibly_grouped & (has_comma != has_decimal_commas))).height:
        value = ambiguous_rows[column][0]
        raise FormatError(
            f"{source}: line {ambiguous_rows['line'][0]}: {column} is {value!r}, which is ambiguous between a decimal "
            "and a thousands separator; use decimal points and no thousands separators in this column"
        )
    return values
