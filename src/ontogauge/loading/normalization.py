"""Normalization that makes tables independent of a file's statement order and line endings."""

from collections.abc import Sequence

import polars as pl


def deduplicate_rows(table: pl.DataFrame, keys: Sequence[str] = (), tiebreakers: Sequence[str] = ()) -> pl.DataFrame:
    """Sort `table` by `keys` (default: all columns), and keep the row with the lowest `tiebreakers` for each key."""
    if table.height < 2:
        return table
    keys = keys or table.columns
    return table.sort(*keys, *tiebreakers).filter(pl.any_horizontal(pl.col(keys).ne_missing(pl.col(keys).shift())))


def normalize_line_endings(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """Replace CRLF with LF in `column`. Git on Windows writes CRLF into multiline literals."""
    if not table[column].str.contains("\r", literal=True).any():
        return table
    return table.with_columns(pl.col(column).str.replace_all("\r\n", "\n", literal=True))
