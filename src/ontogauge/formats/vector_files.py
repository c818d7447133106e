"""Concept vector files: a table with an `id` column, or the word2vec text format."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.frames import FRAME_SOURCE_NAME, Frame, PandasData, get_pandas_index, to_polars
from ontogauge.formats.tables import parse_table, read_table_text, validate_required_cells, write_table
from ontogauge.ontology.arrays import FloatArray
from ontogauge.runtime.output import PathLike, write_atomically

VectorTable = Frame | Mapping[str, Sequence[float] | FloatArray]


def write_vectors(ids: pl.Series, labels: pl.Series, vectors: FloatArray, path: PathLike) -> None:
    """Write word2vec text if `path` ends in `.vec`, and otherwise a table of `id`, `label`, `v1`, `v2` and so on."""
    components = pl.DataFrame(vectors, [f"v{index + 1}" for index in range(vectors.shape[1])], orient="row")
    if Path(path).suffix.lower() == ".vec":
        rows = components.insert_column(0, ids.alias("id").str.replace_all(" ", "%20", literal=True))
        text = rows.write_csv(separator=" ", include_header=False, quote_style="never")
        write_atomically(path, f"{len(vectors)} {vectors.shape[1]}\n{text}")
    else:
        write_table(pl.DataFrame({"id": ids, "label": labels}).hstack(components), path)


def read_vectors(path: PathLike) -> tuple[pl.Series, FloatArray]:
    """Return the ids and vectors of a table in which every column except `id` and `label` is numeric."""
    text = read_table_text(path, ["id"])
    vector_columns = [name for name in parse_table(text, path, ["id"]).columns if name not in ("line", "id", "label")]
    table = parse_table(text, path, ["id"], numeric_columns=vector_columns)
    if not vector_columns or table.is_empty():
        raise FormatError(f"{path}: contains no vectors; expected a row of numbers for each id")
    validate_required_cells(table, ["id", *vector_columns], path)
    return table["id"], table.select(vector_columns).to_numpy().astype(np.float64)


def extract_vectors(table: VectorTable) -> tuple[pl.Series | None, FloatArray]:
    """Return the ids and vectors of an in-memory `table`. The ids are its keys, `id` column or string index, if any."""
    if isinstance(table, Mapping):
        if len({np.shape(vector) for vector in table.values()}) != 1:
            raise FormatError("vectors must map each id to a vector, all of the same length")
        return pl.Series(list(table)), np.array(list(table.values()))
    columns = to_polars(table)
    ids = columns.get_column("id", default=None)
    if ids is None and isinstance(table, PandasData) and (index := get_pandas_index(table)).dtype == pl.String:
        ids = index
    components = columns.drop("id", "label", strict=False)
    if invalid_columns := [column.name for column in components if not column.dtype.is_numeric()]:
        raise FormatError(f"{FRAME_SOURCE_NAME}: column {invalid_columns[0]!r} of vectors is not numeric")
    return ids, components.to_numpy()
