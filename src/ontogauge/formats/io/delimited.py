"""Splitting of delimited text (CSV, TSV) into lines and cells."""

import csv
import re

import polars as pl

from ontogauge.errors import FormatError
from ontogauge.runtime.output import PathLike


def split_lines(text: str) -> pl.Series:
    """Split `text` at LF, CRLF and CR."""
    return pl.Series([text.replace("\r\n", "\n").replace("\r", "\n")]).str.split("\n").explode()


def parse_data_rows(
    lines: pl.Series, separator: str, header_line_number: int, column_count: int, source_name: PathLike
) -> pl.DataFrame:
    """Parse the rows after line `header_line_number` (1-based).

    Return the column `line` and `column_count` string columns named `0`, `1`, ..., with null for an empty cell. Raise
    `FormatError` if a row has a non-blank cell after the last column.
    """
    rows, cells = _split_rows(lines, separator, header_line_number, column_count, source_name), pl.col("cells")
    long_rows = rows.filter(cells.list.len() > column_count)
    if (long_rows := long_rows.filter(cells.list.slice(column_count).list.join("").str.strip_chars() != "")).height:
        line_number, row_cells = long_rows.row(0)
        hint = (
            "; put a number with a decimal comma in quotation marks"
            if re.search(r"\d,\d", lines[line_number - 1]) and separator == ","
            else ""
        )
        raise FormatError(
            f"{source_name}: line {line_number}: {len(row_cells)} cells, but the header has {column_count}{hint}"
        )
    columns = (
        cells.list.get(index, null_on_oob=True).replace("", None).alias(str(index)) for index in range(column_count)
    )
    return rows.select("line", *columns)


def split_cells(line: str, separator: str) -> list[str]:
    """Split `line` into cells. A quotation mark that does not enclose an entire cell is literal text."""
    matches = re.findall(rf' *"((?:[^"]|"")*+)" *{separator}|([^{separator}]*){separator}', line + separator)
    return [quoted_cell.replace('""', '"') or unquoted_cell for quoted_cell, unquoted_cell in matches]


def _split_rows(
    lines: pl.Series, separator: str, header_line_number: int, column_count: int, source_name: PathLike
) -> pl.DataFrame:
    """Return the columns `line` and `cells`. Only lines that contain a quotation mark are parsed individually."""
    rows = lines.to_frame("text").with_row_index("line", 1).slice(header_line_number)
    has_quote = rows["text"].str.contains('"', literal=True)
    unquoted_rows = rows.filter(~has_quote).select("line", cells=pl.col("text").str.split(separator))
    if not has_quote.any():
        return unquoted_rows
    line_texts = lines.to_list()
    cell_line_numbers, parsed_cells, continuation_lines = [], [], [0]
    for line_number in rows["line"].filter(has_quote):
        if line_number > continuation_lines[-1]:
            cells, line_count = _parse_quoted_row(line_texts, line_number, separator, column_count, source_name)
            cell_line_numbers += [line_number] * len(cells)
            parsed_cells += cells
            continuation_lines += range(line_number + 1, line_number + line_count)
    quoted_cells = pl.DataFrame(
        {"line": cell_line_numbers, "cells": parsed_cells}, {"line": pl.UInt32, "cells": pl.String}
    )
    quoted_rows = quoted_cells.group_by("line", maintain_order=True).agg("cells")
    return pl.concat([unquoted_rows.filter(~pl.col("line").is_in(continuation_lines)), quoted_rows]).sort("line")


def _parse_quoted_row(
    lines: list[str], line_number: int, separator: str, column_count: int, source_name: PathLike
) -> tuple[list[str], int]:
    """Return the cells of the row that starts at `line_number`, and the number of lines that it spans."""
    remaining_lines = (lines[index] + "\n" for index in range(line_number - 1, len(lines)))
    reader = csv.reader(remaining_lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error as error:
        # Most programs write TSV without quoting, so a TSV cell may start with a literal quotation mark.
        cells = split_cells(lines[line_number - 1], separator)
        if separator == "\t" or (reader.line_num == 1 and len(cells) == column_count and line_number < len(lines)):
            return cells, 1
        raise FormatError(
            f"{source_name}: line {line_number}: a quotation mark is misplaced or never closed"
        ) from error
    row_lines = lines[line_number - 1 : line_number - 1 + reader.line_num]
    if (
        len(row_lines) > 1
        and column_count > 1
        and separator == "\t"
        and all(line.count("\t") == column_count - 1 for line in row_lines)
    ):
        raise FormatError(
            f"{source_name}: line {line_number}: a quoted cell extends to line {line_number + len(row_lines) - 1}, "
            "across lines that look like complete rows; quote the cell and double the quotation marks inside it"
        )
    return cells, len(row_lines)
