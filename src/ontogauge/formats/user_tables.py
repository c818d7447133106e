"""User-supplied tables, preserved verbatim so that result columns can be appended to them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl
import polars.selectors as cs

from ontogauge.errors import FormatError
from ontogauge.formats.io.delimited import parse_data_rows, split_cells, split_lines
from ontogauge.formats.tables import (
    DUPLICATE_COLUMN_SUFFIX,
    SEPARATORS,
    TableHeader,
    find_header,
    normalize_column_name,
    normalize_whitespace,
    read_table_text,
    unescape_formula,
    validate_unique_columns,
)
from ontogauge.runtime.output import PathLike

_SNIFF_LINE_COUNT = 200
_CONFLICT_PREFIX = "given_"


@dataclass(frozen=True, eq=False)
class UserTable:
    """A table with all of its columns.

    Attributes:
        cells: every column under its original name, with unmodified cells; null if empty.
        line_numbers: each row's line number in the file.
    """

    cells: pl.DataFrame
    line_numbers: pl.Series

    def find_column(self, column: str) -> str | None:
        """Return `column` if the table has it, else a name that differs only in case, spaces and hyphens, else None."""
        matches = [name for name in self.cells.columns if normalize_column_name(name) == normalize_column_name(column)]
        return column if column in matches else next(iter(matches), None)

    def select_normalized(self, columns: Sequence[str]) -> pl.DataFrame:
        """Return `line` and `columns`, under those names and with whitespace normalized, as `read_table` would."""
        selected_columns = (self.cells[self.find_column(name) or name].cast(pl.String).alias(name) for name in columns)
        return pl.DataFrame([self.line_numbers, *selected_columns]).with_columns(normalize_whitespace(cs.string()))


def read_user_table(path: PathLike, required_columns: Sequence[str] = ()) -> UserTable:
    """Read the table whose header has `required_columns`. Without any, infer the header from the table's shape."""
    required_names = [normalize_column_name(name) for name in required_columns]
    lines = split_lines(read_table_text(path, required_names))
    header = find_header(lines, path, required_names, {}) if required_names else _infer_header(lines, path)
    validate_unique_columns(header.normalized_names, required_names, header, path)
    rows = parse_data_rows(lines, header.separator, header.line_number, len(header.raw_names), path)
    rows = rows.with_columns(unescape_formula(cs.string()))
    has_content = pl.any_horizontal(normalize_whitespace(cs.string()).is_not_null())
    # Spreadsheets pad a table with columns that have neither a name nor a value.
    column_indices = [index for index, name in enumerate(header.raw_names) if name.strip() or rows[str(index)].count()]
    if len(column_indices) > 1:
        is_header = pl.all_horizontal(
            pl.col(str(index)).fill_null("") == header.raw_names[index] for index in column_indices
        )
        rows = rows.filter(has_content, ~is_header)
    else:  # In a single-column table, an empty line before the last value is an empty cell.
        rows = rows.filter(has_content.cum_sum(reverse=True) > 0)
    names = pl.select(unescape_formula(pl.lit(pl.Series(header.raw_names).gather(column_indices)))).to_series()
    cells = pl.DataFrame(
        {name: rows[str(index)] for name, index in zip(make_names_unique(names), column_indices, strict=True)}
    )
    return UserTable(cells, rows["line"])


def rename_conflicting_columns(table: pl.DataFrame, reserved_names: Sequence[str]) -> pl.DataFrame:
    """Prefix each column of `table` that is in `reserved_names` with `given_`, repeatedly until its name is unique."""
    used_names, columns = {*reserved_names, *table.columns}, {}
    for column in table:
        name = column.name
        if name in reserved_names:
            while name in used_names:
                name = _CONFLICT_PREFIX + name
            used_names.add(name)
        columns[name] = column
    return pl.DataFrame(columns)


def make_names_unique(names: Iterable[str]) -> list[str]:
    """Return `names`, with `DUPLICATE_COLUMN_SUFFIX` and a number appended to each repetition."""
    name_counts: Counter[str] = Counter()
    unique_names = []
    for name in names:
        unique_names.append(f"{name}{DUPLICATE_COLUMN_SUFFIX}{name_counts[name] - 1}" if name_counts[name] else name)
        name_counts[name] += 1
    return unique_names


def _infer_header(lines: pl.Series, source: PathLike) -> TableHeader:
    """Return the first line in which more than half of the table's columns are non-empty. Title lines have fewer."""
    sampled_lines = {
        line_number: line
        for line_number, line in enumerate(lines.head(_SNIFF_LINE_COUNT), 1)
        if line.strip(SEPARATORS + ' "') and not re.fullmatch(r'"?sep=."?', line)
    }
    if not sampled_lines:
        raise FormatError(f"{source}: the table is empty")
    separator = _detect_separator(list(sampled_lines.values()))
    rows = {line_number: split_cells(line, separator) for line_number, line in sampled_lines.items()}
    value_counts = {line_number: sum(bool(cell.strip()) for cell in cells) for line_number, cells in rows.items()}
    column_count = max(Counter(value_counts.values()).most_common(), key=lambda item: (item[1], item[0]))[0]
    # pandas and R leave the header cell of a row index empty.
    header_line_number = next(
        line_number
        for line_number, value_count in value_counts.items()
        if 2 * (value_count + (not rows[line_number][0].strip())) > column_count
    )
    return TableHeader(header_line_number, separator, rows[header_line_number])


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most `lines` into the same number of cells; a tab for a single column."""
    first_line = lines[0]

    def count_consistent_lines(separator: str) -> int:
        # In a single column of prose, the first line has no comma, and each later comma is followed by a space.
        is_prose = separator != "\t" and separator not in first_line
        delimited_lines = [line for line in lines if not is_prose or re.search(rf"{separator}(?! )", line)]
        width_counts = Counter(width for line in delimited_lines if (width := len(split_cells(line, separator))) > 1)
        line_count = max(width_counts.values(), default=0)
        return line_count if 2 * line_count > len(lines) or len(split_cells(first_line, separator)) > 1 else 0

    return "\t" if "\t" in first_line else max(SEPARATORS, key=count_consistent_lines)
