"""Labelling and concatenation of the results of several input files."""

from collections.abc import Sequence
from pathlib import PurePath

import polars as pl


def shorten_file_names(paths: Sequence[str]) -> list[str]:
    """Return the base names of `paths`, or the full paths if two distinct paths have the same base name."""
    base_names = [PurePath(path).name or path for path in paths]
    return base_names if len(set(base_names)) == len(set(paths)) else list(paths)


def concatenate_file_tables(tables: Sequence[pl.DataFrame], paths: Sequence[str], file_column: str) -> pl.DataFrame:
    """Concatenate one table per path, appending `file_column` with the file name if there are several."""
    if len(tables) == 1:
        return tables[0]
    named_tables = zip(tables, shorten_file_names(paths), strict=True)
    return pl.concat(table.with_columns(pl.lit(file_name).alias(file_column)) for table, file_name in named_tables)
