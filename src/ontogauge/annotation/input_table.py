"""The input of `annotate`: reading the table or list, selecting its text column, and joining the results to it."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.errors import MissingHeaderError, OntogaugeError, emit_warning
from ontogauge.formats.frames import FRAME_SOURCE_NAME, Cell, PandasData, add_pandas_columns, to_polars, to_series
from ontogauge.formats.tables import get_original_column_name, normalize_column_name, normalize_whitespace
from ontogauge.formats.user_tables import UserTable, read_user_table, rename_conflicting_columns
from ontogauge.runtime.formatting import format_list
from ontogauge.runtime.output import PathLike

if TYPE_CHECKING:
    import pandas as pd

TextSource = (
    PathLike | pl.DataFrame | Iterable[str | None] | Mapping[str, Sequence[Cell]] | Sequence[Mapping[str, Cell]]
)
TEXT_COLUMN = "text"
DEFINITION_COLUMN = "definition"
_NEW_TERM_LABEL_COLUMNS = ("label", "name")
_FREE_TEXT_PATTERN = r"^\P{N}*\p{L}{2}\P{N}*$|\p{L}{3} "  # Does not match P17, 2024-03-01, 4.5 or F.
_SAMPLED_CELL_COUNT = 1000
_MAX_LISTED_COLUMNS = 30  # In an error message.
_MAX_TITLE_LINES = 5
_TABLE_PATH_PATTERN = r"(?i)\w\.(tsv|csv|tab|txt|xlsx?)(\.(gz|bz2|xz|zip))?$"


@dataclass(frozen=True, eq=False)
class InputTable:
    """An input table and its unique texts.

    Attributes:
        source_name: the table's path, or a placeholder for a table in memory.
        original: the table's cells, unmodified unless they were converted to polars.
        unique_texts: the columns `text` and `definition`; the latter is null unless `with_definitions` was set.
        text_indices: for each row of `original`, its row in `unique_texts`; null for an empty cell.
    """

    source_name: str
    original: pl.DataFrame
    unique_texts: pl.DataFrame
    text_indices: pl.Series

    @classmethod
    def from_path(cls, path: PathLike, column: str | None = None, *, with_definitions: bool = False) -> "InputTable":
        """Read the table at `path`; see `from_source`."""
        return cls._from_cells(str(path), _read_table(path, column), column, with_definitions)

    @classmethod
    def from_source(
        cls, texts: TextSource | PandasData, column: Hashable | None = None, *, with_definitions: bool = False
    ) -> "InputTable":
        """Read `texts`, and select `column` or infer the text column. `with_definitions` is for labels of new terms."""
        column = None if column is None else str(column)
        if isinstance(texts, os.PathLike) or (isinstance(texts, str) and _is_table_path(texts)):
            return cls.from_path(texts, column, with_definitions=with_definitions)
        cells = _convert_to_table(texts, column)
        is_series = isinstance(texts, PandasData) and not hasattr(texts, "columns")
        return cls._from_cells(FRAME_SOURCE_NAME, cells, cells.columns[0] if is_series else column, with_definitions)

    @classmethod
    def _from_cells(
        cls, source_name: str, original: pl.DataFrame, column: str | None, with_definitions: bool
    ) -> "InputTable":
        table = UserTable(original, pl.Series())
        definition_column = table.find_column(DEFINITION_COLUMN) if with_definitions else None
        text_column = _select_text_column(table, column, definition_column, with_definitions, source_name)
        cells = pl.DataFrame({TEXT_COLUMN: to_series(table.cells[text_column]).cast(pl.String)}).with_columns(
            definition=to_series(table.cells[definition_column]).cast(pl.String)
            if definition_column
            else pl.lit(None, pl.String)
        )
        cells = cells.with_columns(normalize_whitespace(pl.all()))
        unique_cells = cells.drop_nulls(TEXT_COLUMN).unique(maintain_order=True)
        indexed_cells = cells.join(
            unique_cells.with_row_index("row"), on=cells.columns, how="left", nulls_equal=True, maintain_order="left"
        )
        return cls(source_name, original, unique_cells, indexed_cells["row"])

    def join_results(self, results: pl.DataFrame) -> pl.DataFrame:
        """Left-join `results`, whose `row` indexes `unique_texts`, to `original`."""
        row_indices, new_columns = self._align_results(results)
        return rename_conflicting_columns(self.original[row_indices], new_columns.columns).hstack(new_columns)

    def join_pandas_results(self, source: PandasData, results: pl.DataFrame) -> "pd.DataFrame":
        """Left-join `results` to `source`, the pandas data from which this table was built."""
        return add_pandas_columns(source, *self._align_results(results))

    def _align_results(self, results: pl.DataFrame) -> tuple[NDArray[np.uint32], pl.DataFrame]:
        """Return, for each output row, its row index in `original` and its result columns."""
        rows = self.text_indices.to_frame().with_row_index("original_row")
        new_columns = rows.join(results, on="row", how="left", maintain_order="left_right").drop("row")
        row_indices = new_columns.drop_in_place("original_row").to_numpy()
        return row_indices, new_columns.with_columns(pl.col("reason").fill_null("no text"))


def _is_table_path(text: str) -> bool:
    """Return whether `text` is standard input (`-`), names a file or a pipe, or ends in a table's extension."""
    is_file = os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112 (pathlib raises for a long text)
    return text == "-" or is_file or bool(re.search(_TABLE_PATH_PATTERN, text))


def _convert_to_table(texts: TextSource | PandasData, column: str | None) -> pl.DataFrame:
    """Return in-memory `texts` as a table. A text or a list becomes one column."""
    if isinstance(texts, pl.DataFrame | PandasData | Mapping):
        return to_polars(texts, [column] if column else [])
    if isinstance(texts, Sequence) and texts and isinstance(texts[0], Mapping):
        return to_polars(texts)
    if not isinstance(texts, Iterable):
        raise OntogaugeError(f"texts must be a text, a list, a data frame or a path, got {type(texts).__name__}")
    cells = to_series([texts] if isinstance(texts, str) else texts).cast(pl.String)
    return cells.to_frame(column or str(getattr(texts, "name", None) or TEXT_COLUMN))


def _read_table(path: PathLike, column: str | None) -> pl.DataFrame:
    """Read the table at `path`, skipping title lines above a header row that has `column`, or else `text`."""
    if column is not None:
        with suppress(MissingHeaderError):  # The caller reports the missing column, with the available ones.
            return read_user_table(path, [column]).cells
    table = read_user_table(path).cells
    if column is None and table.width == 1 and normalize_column_name(first_line := table.columns[0]) != TEXT_COLUMN:
        if TEXT_COLUMN in map(normalize_column_name, table.to_series().head(_MAX_TITLE_LINES).drop_nulls()):
            return read_user_table(path, [TEXT_COLUMN]).cells
        if re.search(r"(?i)\.txt(\.gz)?$", str(path)):  # A plain list has no header.
            return pl.DataFrame({TEXT_COLUMN: pl.concat([pl.Series([first_line]), table.to_series()])})
        emit_warning(
            f"{path}: using the first line, {first_line!r}, as the header; name the file *.txt if it has no header"
        )
    return table


def _select_text_column(
    table: UserTable, requested_column: str | None, definition_column: str | None, has_new_terms: bool, source_name: str
) -> str:
    """Return `requested_column`; if that is None, `text`, the only column, or the only column of free text."""
    default_columns = (TEXT_COLUMN, *_NEW_TERM_LABEL_COLUMNS) if has_new_terms else (TEXT_COLUMN,)
    for name in default_columns if requested_column is None else (requested_column,):
        if (matching_column := table.find_column(name)) is not None:
            return matching_column
    candidates = [column for column in table.cells if column.name != definition_column]
    text_columns = candidates if len(candidates) == 1 else [column for column in candidates if _is_free_text(column)]
    if requested_column is None and len(text_columns) == 1:
        return text_columns[0].name
    column_list = format_list(list(map(get_original_column_name, table.cells.columns)), _MAX_LISTED_COLUMNS)
    message = (
        "cannot infer the text column, so specify --column"
        if requested_column is None
        else f"column {requested_column!r} not found"
    )
    raise OntogaugeError(f"{source_name}: {message}; the columns are {column_list}")


def _is_free_text(column: pl.Series) -> bool:
    """Return whether most of the first non-null cells of `column` hold words, as opposed to codes or numbers."""
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    cells = column.drop_nulls().head(_SAMPLED_CELL_COUNT).cast(pl.String)
    return 2 * cells.str.contains(_FREE_TEXT_PATTERN).sum() > len(cells)
