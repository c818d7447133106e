"""Assembly of existing rows and new predictions into one SSSOM mapping set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from ontogauge.mappings.conformance import convert_to_valid_sssom
from ontogauge.mappings.curation.merging import IS_ACTIVE
from ontogauge.mappings.curation.provenance import apply_user_metadata, build_run_metadata
from ontogauge.mappings.curation.resolution import (
    IS_ACCEPTED,
    IS_VERDICT,
    MAPPING_KEY,
    STANDARD_COLUMNS,
    USER_COLUMN_PREFIX,
    MappedOntologyPair,
    collect_prefixes,
)
from ontogauge.mappings.curies import convert_ids_to_curies, generate_curies
from ontogauge.mappings.excluded_rows import serialize_rows
from ontogauge.mappings.mapping_set import MAPPING_SCHEMA, MappingSet, get_optional_column, is_literal, join_multivalued
from ontogauge.mappings.vocabulary import (
    ENDPOINTS,
    NO_TERM_FOUND,
    PROPAGATED_SLOTS,
    REVIEW_NEEDED,
    TOOL_JUSTIFICATIONS,
    WITHDRAWAL,
    WITHDRAWN_MAPPINGS,
)

# These describe the run that made a prediction, so a repeated prediction does not inherit them.
_RUN_SPECIFIC_COLUMNS = (
    *("subject_id", "object_id", "mapping_date", "mapping_tool_id", "similarity_score", "similarity_measure"),
    *("match_string", "subject_match_field", "object_match_field", "mapping_cardinality", REVIEW_NEEDED),
)
_MANDATORY_COLUMNS = {*MAPPING_SCHEMA, "subject_label", "object_label", "mapping_justification", "comment"}


@dataclass(frozen=True, eq=False)
class AssembledMappings:
    """An assembled mapping set with its working columns.

    Attributes:
        working_rows: one row per row of `mapping_set.table`, including `subject`, `object` and `prediction_index`, the
            index of the prediction or null for an existing row.
    """

    mapping_set: MappingSet
    working_rows: pl.DataFrame


def assemble_mapping_set(
    predictions: pl.DataFrame,
    existing_mappings: MappingSet | None,
    ontologies: MappedOntologyPair,
    user_metadata: Mapping[str, Any],
) -> AssembledMappings:
    """Combine `predictions` and `existing_mappings` into valid SSSOM, with the withdrawn rows in the metadata."""
    metadata, prefixes = (
        (dict(existing_mappings.metadata), dict(existing_mappings.prefixes)) if existing_mappings else ({}, {})
    )
    run_metadata = build_run_metadata(ontologies, metadata, prefixes)
    metadata = apply_user_metadata(metadata | run_metadata, user_metadata)
    metadata = {name: value for name, value in metadata.items() if value is not None}
    rows = _build_prediction_rows(predictions, ontologies, run_metadata)
    if existing_mappings is not None:
        rows = _add_existing_rows(rows, existing_mappings.table, run_metadata, metadata)
    rows, prefixes = _fill_missing_ids(rows, collect_prefixes(ontologies), prefixes)

    # Convert active and withdrawn rows together, so that they use the same prefixes.
    columns = [name for name in STANDARD_COLUMNS if name in rows.columns]
    columns += [name for name in rows.columns if name.startswith(USER_COLUMN_PREFIX)]
    all_mappings = MappingSet(rows.select(columns), prefixes, metadata)
    all_mappings = convert_ids_to_curies(all_mappings, collect_prefixes(ontologies))
    table, metadata = all_mappings.table, dict(all_mappings.metadata)
    withdrawals = rows.select(get_optional_column(rows, WITHDRAWAL).alias(WITHDRAWAL)).to_series()
    if withdrawals.count():
        all_rows = table.rename(lambda name: name.removeprefix(USER_COLUMN_PREFIX)).with_columns(withdrawals)
        metadata[WITHDRAWN_MAPPINGS] = serialize_rows(all_rows.filter(~IS_ACTIVE))
    table = _drop_redundant_columns(table.filter(withdrawals.is_null()), metadata)
    original_names = existing_mappings.original_column_names if existing_mappings else {}
    mappings = MappingSet(table, all_mappings.prefixes, metadata, original_column_names=original_names)
    return AssembledMappings(convert_to_valid_sssom(mappings), rows.filter(withdrawals.is_null()))


def _build_prediction_rows(
    predictions: pl.DataFrame, ontologies: MappedOntologyPair, run_metadata: Mapping[str, str | None]
) -> pl.DataFrame:
    rows = predictions.select(
        "prediction_index",
        *MAPPING_KEY,
        "predicate_modifier",
        pl.lit(False).alias("is_negated"),
        pl.col("confidence").round(3),
        mapping_justification=get_optional_column(predictions, "mapping_justification").fill_null(
            TOOL_JUSTIFICATIONS[0]
        ),
        comment=pl.col("reason").cast(pl.String).str.replace_all(r"\s+", " "),
    ).with_columns(pl.lit(value, pl.String).alias(name) for name, value in run_metadata.items())
    for endpoint, mapped_ontology in zip(ENDPOINTS, ontologies, strict=True):
        if mapped_ontology is None:
            rows = rows.with_columns(pl.col(endpoint).alias(f"{endpoint}_label"))
        else:
            rows = rows.hstack(
                mapped_ontology.describe_entities(rows[endpoint]).select(pl.all().name.prefix(f"{endpoint}_"))
            )
    return rows


def _add_existing_rows(
    new_rows: pl.DataFrame,
    existing_rows: pl.DataFrame,
    run_metadata: Mapping[str, str | None],
    metadata: Mapping[str, Any],
) -> pl.DataFrame:
    """Combine `new_rows` and `existing_rows`.

    A repeated prediction inherits the cells that users added to it. An earlier prediction that has user columns and is
    not repeated is withdrawn, which preserves them.
    """
    superseded_rows = existing_rows.filter("is_superseded")
    user_columns = [name for name in existing_rows.columns if name.startswith(USER_COLUMN_PREFIX)]
    inherited_columns = [
        name for name in (*STANDARD_COLUMNS, *user_columns) if name not in {*new_rows.columns, *_RUN_SPECIFIC_COLUMNS}
    ]
    inherited_cells = superseded_rows.select(*MAPPING_KEY, *inherited_columns).unique(MAPPING_KEY, keep="first")
    new_rows = new_rows.join(inherited_cells, on=MAPPING_KEY, how="left", nulls_equal=True, maintain_order="left")
    new_rows = new_rows.with_columns(
        pl.col(slot).fill_null(join_multivalued(metadata[slot]))
        for slot in PROPAGATED_SLOTS
        if slot in inherited_columns and slot in metadata
    )
    has_user_cells = pl.any_horizontal(pl.lit(False), *(pl.col(name).is_not_null() for name in user_columns))
    withdrawn_rows = (
        superseded_rows.filter(has_user_cells)
        .join(new_rows, on=MAPPING_KEY, how="anti", nulls_equal=True, maintain_order="left")
        .with_columns(pl.lit("no longer proposed").alias(WITHDRAWAL))
    )
    source_fields = {name: value for name, value in run_metadata.items() if name.startswith(ENDPOINTS)}
    retained_rows = existing_rows.filter(~pl.col("is_superseded")).with_columns(
        *(
            pl.coalesce(name, pl.when("is_in_scope").then(pl.lit(value, pl.String)))
            for name, value in source_fields.items()
        ),
        pl.coalesce("confidence", pl.when(IS_VERDICT & IS_ACCEPTED).then(1.0)),
    )
    rows = pl.concat([retained_rows, withdrawn_rows, new_rows], how="diagonal")
    return rows.sort("subject", "confidence", descending=[False, True], nulls_last=True, maintain_order=True)


def _fill_missing_ids(
    rows: pl.DataFrame, known_prefixes: Mapping[str, str], declared_prefixes: Mapping[str, str]
) -> tuple[pl.DataFrame, dict[str, str]]:
    """Return `rows` with a CURIE for each non-literal endpoint that has no id, and the updated prefixes."""
    missing_masks = {
        endpoint: get_optional_column(rows, f"{endpoint}_id").is_null() & ~is_literal(rows, endpoint)
        for endpoint in ENDPOINTS
    }
    iri_columns = [rows.filter(is_missing)[endpoint].alias("iri") for endpoint, is_missing in missing_masks.items()]
    iris = pl.concat(iri_columns).drop_nulls().unique()
    curies, new_prefixes = generate_curies(iris, known_prefixes, declared_prefixes)
    ids = (
        pl.when(is_missing)
        .then(pl.col(endpoint).replace(iris, curies).fill_null(NO_TERM_FOUND))
        .otherwise(get_optional_column(rows, f"{endpoint}_id"))
        .alias(f"{endpoint}_id")
        for endpoint, is_missing in missing_masks.items()
    )
    return rows.with_columns(ids), {**declared_prefixes, **new_prefixes}


def _drop_redundant_columns(table: pl.DataFrame, metadata: dict[str, Any]) -> pl.DataFrame:
    """Drop the columns that are empty or only repeat `metadata`, and strip `USER_COLUMN_PREFIX` from the names."""

    def is_redundant(column: pl.Series) -> bool:
        name = column.name
        if name in PROPAGATED_SLOTS and name in metadata:
            return bool(column.eq_missing(join_multivalued(metadata[name])).all()) or not column.count()
        return not column.count() and name not in _MANDATORY_COLUMNS and not name.startswith(USER_COLUMN_PREFIX)

    table = table.drop(column.name for column in table if is_redundant(column))
    return table.rename(lambda name: name.removeprefix(USER_COLUMN_PREFIX))
