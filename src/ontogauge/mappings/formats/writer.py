"""Writing of mapping files, with the format specified or inferred from the file extension."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, get_args

import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.formats.frames import PandasData
from ontogauge.formats.tables import format_table
from ontogauge.mappings.conformance import convert_to_valid_sssom
from ontogauge.mappings.formats.alignment import serialize_alignment
from ontogauge.mappings.formats.bioml import serialize_bioml
from ontogauge.mappings.formats.reader import MappingSource, as_mapping_set, resolve_result
from ontogauge.mappings.formats.sssom_metadata import format_metadata_lines
from ontogauge.mappings.mapping_set import MappingSet
from ontogauge.mappings.vocabulary import ENDPOINTS, MALFORMED_MAPPINGS, WITHDRAWN_MAPPINGS
from ontogauge.runtime.output import PathLike, write_atomically
from ontogauge.runtime.validation import validate_choice

MappingFormat = Literal["sssom", "alignment", "bioml"]


def write_mappings(
    mappings: MappingSource,
    path: PathLike,
    format: MappingFormat | None = None,
    *,
    rejections: bool = True,
    prefixes: Mapping[str, str] | None = None,
) -> None:
    """Write a mapping file.

    Args:
        mappings: a result of `match`, `annotate` or `read_mappings`, the path of a file to convert, or a data frame
            with SSSOM columns. A result of `annotate` that was filtered or edited is written like any data frame.
        path: the output file. A table is comma-separated if the name ends in `.csv`, and otherwise tab-separated.
        format: by default `alignment` if `path` ends in `.rdf` or `.xml`, and otherwise `sssom`.
        rejections: whether to write rejected mappings, which a later `match(update=...)` needs.
        prefixes: the namespace of each CURIE prefix that `mappings` does not declare. A data frame declares none, so
            it requires this argument. Any prefix that is left out is an OBO id space: pass `{}` if all are.
    """
    mappings = resolve_result(mappings)
    if isinstance(mappings, pl.DataFrame | PandasData) and prefixes is None:
        raise OntogaugeError(
            "prefixes is required, because a data frame does not declare the namespaces of its ids: pass the result's "
            "mapping_set.prefixes, or {} for OBO ids; only the unmodified data frame that annotate returned needs none"
        )
    mappings = as_mapping_set(mappings)
    mappings = replace(mappings, prefixes={**(prefixes or {}), **mappings.prefixes})
    mappings = mappings if rejections else drop_rejections(mappings)
    normalized_path = str(path).lower().removesuffix(".gz")
    if normalized_path.endswith(".xlsx"):
        raise OntogaugeError(f"{path}: a workbook cannot store SSSOM metadata; specify a .tsv or .csv file")
    format = format or ("alignment" if normalized_path.endswith((".rdf", ".xml")) else "sssom")
    write_atomically(path, serialize_mappings(mappings, format, "," if normalized_path.endswith(".csv") else "\t"))


def serialize_mappings(mappings: MappingSet, format: MappingFormat = "sssom", separator: str = "\t") -> str:
    """Return `mappings` as text in `format`. Rows that `format` cannot represent are omitted, with a warning."""
    if format == "sssom":
        return _serialize_sssom(convert_to_valid_sssom(mappings), separator)
    validate_choice("format", format, get_args(MappingFormat))
    if mappings.table.select(
        pl.any_horizontal(pl.col(f"{endpoint}_id").is_null() for endpoint in ENDPOINTS).any()
    ).item():
        raise OntogaugeError(f"format {format!r} cannot represent mappings of texts; use 'sssom'")
    relations = ["exact"] if format == "bioml" else ["exact", "broad", "narrow"]
    assertions = mappings.get_assertions()
    supported_rows = assertions.drop_nulls(ENDPOINTS).filter(~pl.col("is_negated"), pl.col("relation").is_in(relations))
    if omitted_count := assertions.height - supported_rows.height:
        emit_warning(
            f"omitted {omitted_count:,} row(s), such as rejections, that format {format!r} cannot represent; "
            "'sssom' preserves them"
        )
    supported_rows = supported_rows.unique([*ENDPOINTS, "relation"], keep="first", maintain_order=True)
    if format == "bioml":
        return serialize_bioml(supported_rows, separator)
    return serialize_alignment(supported_rows, mappings).decode()


def drop_rejections(mappings: MappingSet) -> MappingSet:
    """Drop negated, `sssom:NoTermFound` and excluded rows, for tools that would read a rejection as a mapping."""
    is_positive = mappings.get_assertions().select(
        ~pl.col("is_negated") & pl.all_horizontal(pl.col(ENDPOINTS).is_not_null())
    )
    metadata = {
        name: value for name, value in mappings.metadata.items() if name not in (WITHDRAWN_MAPPINGS, MALFORMED_MAPPINGS)
    }
    return replace(mappings, table=mappings.table.filter(is_positive.to_series()), metadata=metadata)


def _serialize_sssom(mappings: MappingSet, separator: str) -> str:
    metadata_lines = format_metadata_lines({"curie_map": dict(sorted(mappings.prefixes.items())), **mappings.metadata})
    table = mappings.table.drop("line", strict=False)
    table = table.drop(
        slot for slot in ("predicate_modifier", "confidence") if table.height and not table[slot].count()
    )
    table = table.rename(lambda name: mappings.original_column_names.get(name, name))
    return "".join(f"#{line}\n" for line in metadata_lines) + format_table(table, separator)
