"""Resolution of a mapping file against two ontologies: each row's entities, direction and review status."""

import itertools
import re
from dataclasses import replace

import polars as pl

from ontogauge.formats.tables import normalize_column_name
from ontogauge.mappings.conformance import normalize_slot_values
from ontogauge.mappings.curation.mapped_ontology import ID_STATUS, MappedOntology
from ontogauge.mappings.curies import convert_ids_to_curies
from ontogauge.mappings.excluded_rows import deserialize_rows, exclude_malformed_rows
from ontogauge.mappings.mapping_set import MappingSet, get_optional_column, is_literal
from ontogauge.mappings.vocabulary import (
    BULK_ACCEPTANCE_RULE,
    DEFAULT_PREFIXES,
    ENDPOINTS,
    EXTENSION_COLUMNS,
    INVALID_VALUE_COLUMN_PREFIX,
    INVERSE_PREDICATES,
    MANUAL_JUSTIFICATIONS,
    NO_TERM_FOUND,
    NUMERIC_SLOTS,
    RELATION_BY_PREDICATE,
    REVIEWED_AT,
    SLOTS,
    TOOL_JUSTIFICATIONS,
    TOOL_NAME,
    UNSPECIFIED_MATCHING,
    WITHDRAWAL,
    WITHDRAWN_MAPPINGS,
)
from ontogauge.ontology.ids import PrefixMap

# (source, target). The source is None if the subjects are texts.
MappedOntologyPair = tuple[MappedOntology | None, MappedOntology]
STANDARD_COLUMNS = [*SLOTS, *EXTENSION_COLUMNS]
# Prepended to user-defined columns, so that they cannot collide with working columns.
USER_COLUMN_PREFIX = "extra "
# Review statuses, in order of precedence.
UNREVIEWED = 0
ACCEPTED_IN_BULK = 1
REVIEWED = 2
IS_VERDICT = pl.col("review_status") > UNREVIEWED
IS_ACCEPTED = ~pl.col("is_negated") & pl.all_horizontal(pl.col(ENDPOINTS).is_not_null())
MAPPING_KEY = [*ENDPOINTS, "predicate_id"]
IS_RESOLVED = pl.all_horizontal(pl.col(f"{endpoint}_status") <= "replaced" for endpoint in ENDPOINTS) & pl.col(
    "is_in_scope"
)


def resolve_mappings(mappings: MappingSet, ontologies: MappedOntologyPair) -> MappingSet:
    """Return `mappings` with its withdrawn rows in the table, all `STANDARD_COLUMNS`, and these working columns.

    - `subject`, `object`, `relation`, `is_negated`: as in `MappingSet.get_assertions`, with obsolete ids replaced.
    - Per endpoint: `_raw_id`, the id in the file; `_original_iri`, its IRI; `_status`, its `ID_STATUS`; `_consider`,
      the suggested replacements of an obsolete entity. `_id` is null unless the file's id is one of its own CURIEs.
    - `is_in_scope`: whether the row concerns these two `ontologies`.
    - `review_status`: the review status, `UNREVIEWED`, `ACCEPTED_IN_BULK` or `REVIEWED`.
    - `is_machine_generated`: whether a new run may replace the row.
    """
    ontology_prefixes = collect_prefixes(ontologies)
    if "line" not in mappings.table.columns:
        mappings = replace(mappings, table=mappings.table.with_row_index("line", 1))
    mappings = _build_working_table(_exclude_unknown_names(mappings, ontologies))
    mappings = convert_ids_to_curies(_resolve_endpoints(mappings, ontologies, ontology_prefixes), ontology_prefixes)
    prefixes = PrefixMap({**DEFAULT_PREFIXES, **mappings.prefixes})
    rows = mappings.table
    is_inverted = _detect_inverted_rows(rows, ontologies, prefixes)
    rows = _replace_obsolete_ids(_invert_rows(rows, is_inverted), ontologies, prefixes)
    metadata = mappings.metadata
    if 2 * is_inverted.sum() > rows.height:
        metadata = {_swap_endpoint(name): value for name, value in metadata.items()}
    return replace(mappings, table=_add_review_status(rows), metadata=metadata)


def collect_prefixes(ontologies: MappedOntologyPair) -> dict[str, str]:
    """Return the prefixes that `ontologies` declare. On a conflict, the source takes precedence."""
    return {
        prefix: namespace
        for mapped_ontology in reversed(ontologies)
        if mapped_ontology
        for prefix, namespace in mapped_ontology.ontology.prefixes.declared.items()
    }


def _exclude_unknown_names(mappings: MappingSet, ontologies: MappedOntologyPair) -> MappingSet:
    """Exclude the rows whose id is a name that matches no term. A table may use names, but SSSOM requires ids."""
    error_conditions = {}
    for column in mappings.table["subject_id", "object_id"]:
        unknown_names = column.filter(~column.str.contains(":"))
        for mapped_ontology in ontologies:
            if mapped_ontology and unknown_names.len():
                unknown_names = unknown_names.filter(mapped_ontology.resolve_names(unknown_names).is_null())
        is_unknown = pl.col(column.name).is_in(unknown_names.implode())
        error_conditions[f"{column.name} is no id, and names no term"] = is_unknown
    return exclude_malformed_rows(mappings, error_conditions)


def _build_working_table(mappings: MappingSet) -> MappingSet:
    """Move the withdrawn rows from the metadata to the table, and add all missing `STANDARD_COLUMNS`."""

    def normalize_columns(table: pl.DataFrame, internal_column: str) -> pl.DataFrame:
        table = normalize_slot_values(table, mappings.source)
        return table.rename(
            lambda name: name if name in (*STANDARD_COLUMNS, internal_column) else USER_COLUMN_PREFIX + name
        )

    table = mappings.propagate_metadata().table
    is_unjustified = table.select(get_optional_column(table, "mapping_justification").is_null()).to_series()
    rows = normalize_columns(table, "line").with_columns(is_unjustified=is_unjustified)
    metadata = dict(mappings.metadata)
    withdrawn_rows = deserialize_rows(str(metadata.pop(WITHDRAWN_MAPPINGS, ""))).rename(normalize_column_name)
    withdrawn_rows = withdrawn_rows.with_columns(
        get_optional_column(withdrawn_rows, WITHDRAWAL).fill_null("withdrawn").alias(WITHDRAWAL)
    )
    schema = {name: pl.Float64 if name in NUMERIC_SLOTS else pl.String for name in STANDARD_COLUMNS}
    tables = [pl.DataFrame(schema=schema), rows, normalize_columns(withdrawn_rows, WITHDRAWAL)]
    return replace(mappings, table=pl.concat(tables, how="diagonal_relaxed"), metadata=metadata)


def _resolve_endpoints(
    mappings: MappingSet, ontologies: MappedOntologyPair, ontology_prefixes: dict[str, str]
) -> MappingSet:
    """Add the columns of `get_assertions`. An id with an undeclared prefix is looked up in `ontologies`."""
    assertions = replace(mappings, metadata={}).get_assertions(ontology_prefixes)
    raw_ids = mappings.table.select(subject_raw_id="subject_id", object_raw_id="object_id")
    rows = mappings.table.hstack(assertions.drop("confidence")).hstack(raw_ids)
    for endpoint, search_order in zip(ENDPOINTS, (ontologies, ontologies[::-1]), strict=True):
        ids = pl.col(f"{endpoint}_id")
        is_declared = ids.str.extract("^([^:]*):").is_in(list(mappings.prefixes)).fill_null(False)
        is_unresolved = ~is_declared & (ids != NO_TERM_FOUND)
        unresolved_ids = rows.filter(is_unresolved, ~is_literal(rows, endpoint))[f"{endpoint}_id"].unique()
        for resolve, mapped_ontology in itertools.product(
            (MappedOntology.expand_known_ids, MappedOntology.resolve_names), search_order
        ):
            if mapped_ontology and unresolved_ids.len():
                iris = resolve(mapped_ontology, unresolved_ids)
                resolved_iri = ids.replace_strict(unresolved_ids, iris, default=None)
                rows = rows.with_columns(
                    pl.coalesce(resolved_iri, endpoint).alias(endpoint), pl.when(resolved_iri.is_null()).then(ids)
                )
                unresolved_ids = unresolved_ids.filter(iris.is_null())
    return replace(mappings, table=rows)


def _get_endpoint_statuses(rows: pl.DataFrame, endpoint: str, mapped_ontology: MappedOntology | None) -> pl.DataFrame:
    """Extend `MappedOntology.get_id_statuses` to literals and to `sssom:NoTermFound`, which is always `live`."""
    is_text = rows.select(is_literal(rows, endpoint)).to_series()
    if mapped_ontology is None:
        statuses = pl.DataFrame({"iri": rows[endpoint]}).with_columns(consider=pl.lit(None, pl.List(pl.String)))
        status = pl.when(is_text).then(pl.lit("live")).otherwise(pl.lit("foreign"))
    else:
        statuses = mapped_ontology.get_id_statuses(rows[endpoint])
        status = pl.when(is_text).then(pl.lit("foreign")).otherwise(pl.col("status").cast(pl.String))
    return statuses.with_columns(
        status=pl.when(rows[endpoint].is_null()).then(pl.lit("live")).otherwise(status).cast(ID_STATUS)
    )


def _detect_inverted_rows(rows: pl.DataFrame, ontologies: MappedOntologyPair, prefixes: PrefixMap) -> pl.Series:
    """Return whether each row maps from target to source. If its ids fit both ways, its `_source` slots decide."""

    def score_direction(ordered_ontologies: tuple[MappedOntology | None, ...]) -> pl.Expr:
        score = pl.lit(0)
        for endpoint, mapped_ontology in zip(ENDPOINTS, ordered_ontologies, strict=True):
            status = pl.lit(_get_endpoint_statuses(rows, endpoint, mapped_ontology)["status"])
            is_source = _match_sources(rows[f"{endpoint}_source"], mapped_ontology, prefixes).fill_null(False)
            # One known id outranks two matching namespaces, and one namespace outranks two matching sources.
            score += 9 * (status <= "obsolete").cast(int) + 3 * (status == "missing").cast(int) + is_source.cast(int)
        return score

    is_invertible = pl.col("predicate_id").is_in(list(INVERSE_PREDICATES))
    return rows.select((score_direction(ontologies[::-1]) > score_direction(ontologies)) & is_invertible).to_series()


def _match_sources(sources: pl.Series, mapped_ontology: MappedOntology | None, prefixes: PrefixMap) -> pl.Series:
    """Return whether each of `sources` identifies `mapped_ontology`; null for a null source."""
    distinct_sources = sources.drop_nulls().unique()
    matches = [
        mapped_ontology is None or mapped_ontology.matches_source(iri)
        for iri in prefixes.expand_curies(distinct_sources)
    ]
    return sources.replace_strict(
        distinct_sources, pl.Series(matches, dtype=pl.Boolean), default=None, return_dtype=pl.Boolean
    )


def _invert_rows(rows: pl.DataFrame, is_inverted: pl.Series) -> pl.DataFrame:
    """Swap the subject and object columns, and invert the predicate, where `is_inverted` is true."""
    if not is_inverted.any():
        return rows
    predicate = pl.col("predicate_id").replace(INVERSE_PREDICATES)
    endpoint_columns = [name for name in rows.columns if _swap_endpoint(name) != name]
    inverted_values = {_swap_endpoint(name): pl.col(name) for name in endpoint_columns}
    inverted_values |= {name: get_optional_column(rows, _swap_endpoint(name)) for name in endpoint_columns} | {
        "predicate_id": predicate,
        "predicate_label": pl.when(predicate == pl.col("predicate_id")).then("predicate_label"),
        "relation": pl.when(pl.col("relation").is_not_null()).then(predicate.replace(RELATION_BY_PREDICATE)),
        "mapping_cardinality": pl.col("mapping_cardinality").str.reverse(),
    }
    return rows.with_columns(
        pl.when(is_inverted).then(value).otherwise(get_optional_column(rows, name)).alias(name)
        for name, value in inverted_values.items()
    )


def _swap_endpoint(name: str) -> str:
    """Swap a leading `subject` and `object` in the column or slot `name`."""
    return re.sub(
        rf"^({USER_COLUMN_PREFIX})?(subject|object)(?=_|$)",
        lambda match: (match[1] or "") + ENDPOINTS[match[2] == ENDPOINTS[0]],
        name,
    )


def _replace_obsolete_ids(rows: pl.DataFrame, ontologies: MappedOntologyPair, prefixes: PrefixMap) -> pl.DataFrame:
    """Replace merged and replaced ids, and add `is_in_scope`, `_original_iri`, `_status` and `_consider`."""
    statuses_by_endpoint = {
        endpoint: _get_endpoint_statuses(rows, endpoint, mapped_ontology)
        for endpoint, mapped_ontology in zip(ENDPOINTS, ontologies, strict=True)
    }
    is_in_scope = pl.all_horizontal(
        # `sssom:NoTermFound` applies only to the ontology that was searched.
        pl.lit(statuses_by_endpoint[endpoint]["status"] != "foreign")
        & (
            pl.col(endpoint).is_not_null()
            | _match_sources(rows[f"{endpoint}_source"], mapped_ontology, prefixes).fill_null(True)
        )
        for endpoint, mapped_ontology in zip(ENDPOINTS, ontologies, strict=True)
    )
    rows = rows.with_columns(is_in_scope=is_in_scope & pl.any_horizontal(pl.col(ENDPOINTS).is_not_null()))
    for endpoint, statuses in statuses_by_endpoint.items():
        rows = rows.with_columns(
            pl.col(endpoint).alias(f"{endpoint}_original_iri"),
            pl.when("is_in_scope").then(statuses["iri"]).otherwise(endpoint).alias(endpoint),
            statuses["status"].alias(f"{endpoint}_status"),
            statuses["consider"].alias(f"{endpoint}_consider"),
        )
    return rows


def _add_review_status(rows: pl.DataFrame) -> pl.DataFrame:
    """Infer the review status and `is_machine_generated` from each row's justification, tool and confidence."""
    justification, tool = pl.col("mapping_justification"), pl.col("mapping_tool")
    raw_justification = get_optional_column(
        rows, f"{USER_COLUMN_PREFIX}{INVALID_VALUE_COLUMN_PREFIX}mapping_justification"
    )
    is_uncertain = (pl.col("confidence") < 1).fill_null(False)
    is_possible_prediction = pl.col("is_unjustified").fill_null(False) & is_uncertain
    # Alignment RDF written by ontogauge names the tool, but cannot store a justification.
    is_from_ontogauge = tool.eq_missing(TOOL_NAME) & (justification.is_in(TOOL_JUSTIFICATIONS) | is_possible_prediction)
    # A file without provenance counts as curated, unless most of its rows are competing candidates.
    is_competing = is_possible_prediction & (is_possible_prediction.sum().over("subject") > 1)
    is_candidate = is_possible_prediction & (2 * is_competing.sum() > pl.len())
    is_presumed_curated = raw_justification.str.contains("(?i)manual|human|curat|review").fill_null(
        ~is_candidate & ~is_from_ontogauge & ~(is_uncertain & (tool != TOOL_NAME).fill_null(False))
    )
    is_reviewed = (
        justification.is_in(MANUAL_JUSTIFICATIONS)
        | pl.any_horizontal(pl.col("reviewer_id", "reviewer_label", REVIEWED_AT).is_not_null())
        | pl.col("is_negated")
        | (justification == UNSPECIFIED_MATCHING) & is_presumed_curated
    )
    is_bulk = pl.col("curation_rule_text").str.starts_with(BULK_ACCEPTANCE_RULE) & ~justification.is_in(
        MANUAL_JUSTIFICATIONS
    )
    return rows.with_columns(
        review_status=pl.when(~is_reviewed).then(UNREVIEWED).when(is_bulk).then(ACCEPTED_IN_BULK).otherwise(REVIEWED),
        is_machine_generated=is_candidate | is_from_ontogauge,
        mapping_justification=pl.when(is_possible_prediction, is_candidate | is_from_ontogauge, ~is_reviewed)
        .then(pl.lit(TOOL_JUSTIFICATIONS[0]))
        .otherwise(justification),
    )
