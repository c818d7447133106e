"""Conversion between the caller's in-memory tables (pandas, polars, lists and mappings) and polars.

pandas is imported only to return a result to a caller who passed a pandas object. `pl.from_pandas` and
`to_pandas` are not used, because they require pyarrow.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.errors import OntogaugeError
from ontogauge.formats.tables import normalize_column_name
from ontogauge.formats.user_tables import make_names_unique, rename_conflicting_columns
from ontogauge.runtime.formatting import format_list
from ontogauge.runtime.output import PathLike

if TYPE_CHECKING:
    import pandas as pd

FRAME_SOURCE_NAME = "the table"  # Stands for the file name in messages.
_RESULT_ATTRIBUTE = "_ontogauge_result"


@runtime_checkable
class PandasData(Protocol):
    """A pandas `DataFrame` or `Series`. The type is structural, so that it is checked without pandas or its stubs."""

    @property
    def iloc(self) -> object:
        """The positional indexer, which identifies a pandas object."""


Frame = pl.DataFrame | PandasData
FrameT = TypeVar("FrameT", pl.DataFrame, "pd.DataFrame")
Cell = str | int | float | None
# A mapping holds columns by name. A sequence holds rows, each a tuple or a mapping from column names to cells.
_PlainTable = Mapping[str, Sequence[Cell]] | Sequence[Sequence[Cell]] | Sequence[Mapping[str, Cell]]
TableData = Frame | _PlainTable
# All forms but pandas data, which changes the type of a result.
NativeTableSource = PathLike | pl.DataFrame | _PlainTable
TableSource = NativeTableSource | PandasData


def to_polars(table: TableData, columns: Sequence[str] = ()) -> pl.DataFrame:
    """Convert `table` to polars, with one column per input column, in order.

    `columns` names the cells of rows that are tuples, and the levels of a pandas index to append as columns.
    """
    if isinstance(table, pl.DataFrame):
        return table
    items: list[tuple[object, Iterable[object]]]
    if isinstance(table, PandasData):
        frame = _as_pandas_frame(table)
        levels = [name for name in frame.index.names if name in columns and name not in frame.columns]
        items = [*frame.items(), *((name, frame.index.get_level_values(str(name))) for name in levels)]
    else:
        items = list(_collect_columns(table, columns).items())
    names = make_names_unique(str(name) for name, _ in items)
    try:
        return pl.DataFrame({name: to_series(values) for name, (_, values) in zip(names, items, strict=True)})
    except pl.exceptions.ShapeError as error:
        raise OntogaugeError(f"the columns of {FRAME_SOURCE_NAME} must have the same length") from error


def standardize_columns(
    table: pl.DataFrame, required_columns: Collection[str], aliases: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """Rename the columns of `table` as `parse_table` does a file's, and check for `required_columns`."""
    names = ((aliases or {}).get(name, name) for name in map(normalize_column_name, table.columns))
    renamed_table = pl.DataFrame(dict(zip(make_names_unique(names), table, strict=True)))
    if not set(required_columns) <= set(renamed_table.columns):
        raise OntogaugeError(
            f"{FRAME_SOURCE_NAME} must have the columns {' and '.join(required_columns)}, "
            f"got {format_list(table.columns)}"
        )
    return renamed_table


def to_series(values: Iterable[object] | PandasData) -> pl.Series:
    """Convert `values` to a series of numbers if all are numbers, and otherwise of strings. NaN and NA become null."""
    if isinstance(values, PandasData) and hasattr(values, "columns"):
        raise OntogaugeError("expected a list or a Series, got a DataFrame; select one of its columns")
    dtype = getattr(values, "dtype", None)
    if isinstance(values, pl.Series):
        series = values
    elif isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        series = pl.Series(np.asarray(values))
    else:
        cells = _replace_missing_values(values)
        is_numeric = all(cell is None or isinstance(cell, int | float | np.number) for cell in cells)
        if is_numeric and any(cell is not None for cell in cells):
            series = pl.Series(cells, strict=False)
        else:
            series = pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return series.fill_nan(None) if series.dtype.is_float() else series


def get_pandas_index(data: PandasData) -> pl.Series:
    """Return the row labels of `data`."""
    return to_series(_as_pandas_frame(data).index.to_flat_index())


def to_pandas(table: pl.DataFrame) -> "pd.DataFrame":
    """Convert `table` to pandas, with a default index."""
    import pandas as pd

    return pd.DataFrame({column.name: _to_pandas_values(column) for column in table})


def to_pandas_matrix(matrix: NDArray[Any], rows: object, columns: object) -> "pd.DataFrame":
    """Label the axes of `matrix`: with the index of `rows` or `columns` if it is pandas data, else with its values."""
    import pandas as pd

    row_labels, column_labels = (
        _as_pandas_frame(axis).index if isinstance(axis, PandasData) else list(cast(Iterable[str], axis))
        for axis in (rows, columns)
    )
    return pd.DataFrame(matrix, index=row_labels, columns=column_labels)


def to_pandas_series(values: NDArray[Any], name: str, original: PandasData) -> "pd.Series[float]":
    """Return `values` as a series with the index of `original`."""
    import pandas as pd

    return pd.Series(values, index=_as_pandas_frame(original).index, name=name)


def add_pandas_columns(
    original: PandasData,
    row_indices: NDArray[Any],
    columns: pl.DataFrame,
    dropped_positions: Collection[int] = (),
    *,
    at_start: bool = False,
) -> "pd.DataFrame":
    """Return the rows `row_indices` of `original`, with their index and dtypes, and `columns` last or `at_start`.

    The columns at `dropped_positions` are omitted. A name that is also in `columns` gets the prefix `given_`.
    """
    frame = _as_pandas_frame(original)
    frame = frame.iloc[row_indices, [index for index in range(frame.shape[1]) if index not in dropped_positions]]
    names = list(dict.fromkeys(name for name in frame.columns.get_level_values(0) if isinstance(name, str)))
    new_names = rename_conflicting_columns(pl.DataFrame(schema=names), columns.columns).columns
    frame = frame.rename(columns=dict(zip(names, new_names, strict=True)), level=0)
    offset = 0 if at_start else frame.shape[1]
    for position, column in enumerate(columns, offset):
        frame.insert(position, column.name, _to_pandas_values(column))
    return frame


def attach_result(frame: FrameT, result: object) -> FrameT:
    """Record on `frame` the `result` that it presents, and return `frame`.

    Neither library copies or pickles an unknown instance attribute, so a derived frame has no result.
    """
    snapshot = frame.clone() if isinstance(frame, pl.DataFrame) else frame.copy()
    vars(frame)[_RESULT_ATTRIBUTE] = (result, snapshot)
    return frame


def get_attached_result(frame: object) -> object:
    """Return the result that `attach_result` recorded, or None if there is none or `frame` was modified in place."""
    result, snapshot = getattr(frame, "__dict__", {}).get(_RESULT_ATTRIBUTE, (None, None))
    return result if snapshot is not None and snapshot.equals(frame) else None


def _as_pandas_frame(data: PandasData) -> "pd.DataFrame":
    """Return `data`; a series becomes one column, named `text` if the series has no name."""
    if hasattr(data, "columns"):
        return cast("pd.DataFrame", data)
    series = cast("pd.Series[str]", data)
    return series.to_frame("text" if series.name is None else series.name)


def _to_pandas_values(column: pl.Series) -> NDArray[Any] | list[Any]:
    return column.to_numpy(writable=True) if column.dtype.is_numeric() else column.to_list()


def _replace_missing_values(values: Any) -> list[object]:
    if hasattr(values, "isna"):
        return list(np.where(values.isna(), None, values.to_numpy(object)))
    # NaN and NaT differ from themselves; comparing pandas' NA returns NA.
    return [cell if isinstance(is_equal := cell == cell, bool | np.bool_) and is_equal else None for cell in values]


def _collect_columns(table: Any, columns: Sequence[str]) -> Mapping[str, Iterable[object]]:
    """Return the columns of a mapping of columns, or of a sequence of rows."""
    if isinstance(table, Mapping):
        if all(isinstance(values, Iterable) and not isinstance(values, str) for values in table.values()):
            return table
    elif isinstance(table, Iterable):
        rows = list(table)
        if rows and all(isinstance(row, Mapping) for row in rows):
            names = dict.fromkeys(name for row in rows for name in row)
            return {name: [row.get(name) for row in rows] for name in names}
        widths = {len(row) if isinstance(row, tuple | list | np.ndarray) else 0 for row in rows} or {len(columns)}
        if len(widths) == 1 and 0 < (width := widths.pop()) <= len(columns):
            return {name: [row[index] for row in rows] for index, name in enumerate(columns[:width])}
    raise OntogaugeError(
        f"a table must be a path, a data frame, a mapping of columns, or a list of rows ({', '.join(columns)}), "
        f"got {type(table).__name__}"
    )
