"""Parsing of SSSOM/TSV, and of tables that have SSSOM column names but no metadata."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.io.delimited import split_lines
from ontogauge.formats.tables import TableHeader, find_header, parse_table
from ontogauge.mappings.excluded_rows import exclude_malformed_rows
from ontogauge.mappings.formats.sssom_metadata import parse_embedded_metadata
from ontogauge.mappings.mapping_set import (
    MappingSet,
    apply_mapping_schema,
    get_optional_column,
    is_literal,
    normalize_predicates,
)
from ontogauge.mappings.vocabulary import BUILT_IN_PREFIXES, ENDPOINTS, LITERAL_TYPE, NUMERIC_SLOTS, SLOTS
from ontogauge.ontology.ids import PrefixMap

# The columns that can identify the subject, in order of preference.
_SUBJECT_COLUMNS = ("subject_id", "subject_label", "text")


def parse_sssom(text: str, source: str, external_metadata: Mapping[str, Any] | None = None) -> MappingSet:
    """Parse SSSOM/TSV or CSV. `external_metadata` is used only if `text` has no embedded metadata."""
    lines = split_lines(text)
    metadata = parse_embedded_metadata(lines.str.join("\n").item(), source) or dict(external_metadata or {})
    prefixes = metadata.pop("curie_map", None) or {}
    if not isinstance(prefixes, dict) or not all(isinstance(namespace, str) for namespace in prefixes.values()):
        raise FormatError(f"{source}: curie_map must map each prefix to a namespace")
    table, original_names = _parse_mapping_table(lines, source)
    if "subject_id" not in table.columns and "subject_type" not in {*table.columns, *metadata}:
        if "text" not in table.columns:
            raise FormatError(f"{source}: no header row has the column subject_id, or text for literal mappings")
        table = table.with_columns(subject_label="text", subject_type=pl.lit(LITERAL_TYPE)).drop("text")
    table = apply_mapping_schema(table)
    # A file may bind its own prefix to the SKOS namespace.
    predicates = normalize_predicates(PrefixMap(prefixes).expand_curies(table["predicate_id"]))
    table = table.with_columns(
        predicate_id=pl.when(~predicates.str.contains("://")).then(predicates).otherwise("predicate_id")
    )
    mappings = MappingSet(table, prefixes, metadata, source=source, original_column_names=original_names)
    mappings = exclude_malformed_rows(mappings, _build_error_conditions(mappings))
    return replace(mappings, table=mappings.table.with_columns(pl.col("predicate_modifier").str.to_titlecase()))


def _parse_mapping_table(lines: pl.Series, source: str) -> tuple[pl.DataFrame, dict[str, str]]:
    """Return the table with all its columns, and the original names of those that are not SSSOM slots."""
    header = _find_mapping_header(lines, source)
    # `parse_table` drops unnamed columns and reserves the name `line`.
    names = [
        {"": f"unnamed_{column_number}", "line": "line_"}.get(name, name)
        for column_number, name in enumerate(header.normalized_names, 1)
    ]
    if names != header.normalized_names:
        quoted_names = ('"{}"'.format(name.replace('"', '""')) for name in names)
        lines = lines.clone().scatter(header.line_number - 1, header.separator.join(quoted_names))
    required_columns = ["object_id", next(name for name in _SUBJECT_COLUMNS if name in names)]
    table = parse_table(lines.str.join("\n").item(), source, required_columns, numeric_columns=NUMERIC_SLOTS)
    raw_names = {name: raw_name.strip() for name, raw_name in zip(names, header.raw_names, strict=True)}
    table = table.drop(name for name, raw_name in raw_names.items() if not raw_name and not table[name].count())
    return table, {name: raw_names[name] for name in table.columns if raw_names.get(name) and name not in SLOTS}


def _find_mapping_header(lines: pl.Series, source: str) -> TableHeader:
    header = find_header(lines, source, ["object_id"], {}) if lines.str.contains("(?i)object.id").any() else None
    if header is None or not set(_SUBJECT_COLUMNS) & set(header.normalized_names):
        return find_header(lines, source, ["subject_id", "object_id"], {})
    return header


def _build_error_conditions(mappings: MappingSet) -> dict[str, pl.Expr]:
    """Return the conditions for a malformed row, keyed by the text that is stored in `malformed_mappings`."""
    table = mappings.propagate_metadata().table
    conditions = {
        "the predicate is unknown and no CURIE": ~pl.col("predicate_id").str.contains(r"^\S+:\S+$"),
        "predicate_modifier may only be Not": pl.col("predicate_modifier").str.to_lowercase() != "not",
        "confidence is outside 0 to 1": ~pl.col("confidence").is_between(0, 1),
        "reviewer_agreement is outside -1 to 1": ~get_optional_column(
            table, "reviewer_agreement", pl.Float64
        ).is_between(-1, 1),
    }
    for endpoint in ENDPOINTS:
        ids = pl.col(f"{endpoint}_id")
        conditions[f"{endpoint}_id holds several ids"] = ids.str.contains("|", literal=True)
        conditions[f"the {endpoint} is a text, but {endpoint}_label is missing"] = (
            is_literal(table, endpoint) & get_optional_column(table, f"{endpoint}_label").is_null()
        )
        if mappings.prefixes:  # A table without a curie_map may rely on the prefixes of the ontologies.
            is_declared = ids.str.extract("^([^:]*):").is_in([*mappings.prefixes, *BUILT_IN_PREFIXES]).fill_null(False)
            is_iri = ids.str.contains("://", literal=True)
            conditions[f"the prefix of {endpoint}_id is not in curie_map"] = ~is_declared & ~is_iri
    return conditions
