"""The format-independent representation of a mapping file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from ontogauge.mappings.vocabulary import (
    BUILT_IN_PREFIXES,
    ENDPOINTS,
    EXACT_MATCH,
    LITERAL_TYPE,
    NO_TERM_FOUND,
    PREDICATE_ALIASES,
    PROPAGATED_SLOTS,
    RELATION_BY_PREDICATE,
)
from ontogauge.ontology.ids import PrefixMap
from ontogauge.runtime.json_types import JsonValue

MAPPING_SCHEMA = pl.Schema(
    {
        "subject_id": pl.String,
        "predicate_id": pl.String,
        "object_id": pl.String,
        "predicate_modifier": pl.String,
        "confidence": pl.Float64,
    }
)


@dataclass(frozen=True, eq=False)
class MappingSet:
    """The rows and metadata of a mapping file.

    Attributes:
        table: the columns of `MAPPING_SCHEMA` with unmodified ids, the file's other columns, and each row's `line`.
        prefixes: the SSSOM `curie_map`.
        metadata: the SSSOM metadata, except `curie_map`.
        candidates: for a Bio-ML candidate file, the ranked candidates in `MAPPING_SCHEMA`, with the reference object of
            their query in `reference_id`.
        source: the file name for messages.
        original_column_names: the file's name for each column that is not an SSSOM slot, by normalized name.
    """

    table: pl.DataFrame
    prefixes: Mapping[str, str] = field(default_factory=dict)
    metadata: Mapping[str, JsonValue] = field(default_factory=dict)
    candidates: pl.DataFrame | None = None
    source: str = "mappings"
    original_column_names: Mapping[str, str] = field(default_factory=dict)

    def get_assertions(self, fallback_prefixes: Mapping[str, str] | None = None) -> pl.DataFrame:
        """Return what each row asserts: `subject`, `object`, `confidence`, `relation` and `is_negated`.

        An endpoint is an IRI, the text of a literal, or null for `sssom:NoTermFound`. `relation` is `exact`, `broad`,
        `narrow` or `different`, or null if undetermined.

        Args:
            fallback_prefixes: the namespaces of prefixes that the file does not declare.
        """
        prefixes, table = PrefixMap({**(fallback_prefixes or {}), **self.prefixes}), self.propagate_metadata().table
        endpoints = (
            pl.when(is_literal(table, endpoint))
            .then(get_optional_column(table, f"{endpoint}_label"))
            .otherwise(prefixes.expand_curies(table[f"{endpoint}_id"].replace(NO_TERM_FOUND, None)))
            .alias(endpoint)
            for endpoint in ENDPOINTS
        )
        has_not_modifier = pl.col("predicate_modifier").is_not_null()
        agreement = get_optional_column(table, "reviewer_agreement", pl.Float64)
        # Disagreeing with a negated mapping does not assert any relation.
        is_undetermined = ((agreement == 0) | (agreement < 0) & has_not_modifier).fill_null(False)
        return table.select(
            *endpoints,
            "confidence",
            relation=pl.when(~is_undetermined).then(
                pl.col("predicate_id").replace_strict(RELATION_BY_PREDICATE, default=None)
            ),
            is_negated=has_not_modifier | (agreement < 0).fill_null(False),
        )

    def verdicts(self, fallback_prefixes: Mapping[str, str] | None = None) -> pl.DataFrame:
        """Return `subject`, `object` and `confidence` as in `get_assertions`, and `same`: null if undetermined.

        Args:
            fallback_prefixes: the namespaces of prefixes that the file does not declare.
        """
        relation, is_negated = pl.col("relation"), pl.col("is_negated")
        return self.get_assertions(fallback_prefixes).select(
            *ENDPOINTS,
            "confidence",
            same=pl.when(relation == "exact")
            .then(~is_negated & pl.all_horizontal(pl.col(ENDPOINTS).is_not_null()))
            .when(relation.is_not_null() & ~is_negated)
            .then(False),
        )

    def propagate_metadata(self) -> "MappingSet":
        """Return a copy with a column for each of `PROPAGATED_SLOTS` that is in the metadata and in no row."""
        table = self.table
        columns = (
            pl.lit(join_multivalued(self.metadata[slot]), pl.String).alias(slot)
            for slot in PROPAGATED_SLOTS
            if self.metadata.get(slot) and not (slot in table.columns and table[slot].count())
        )
        return replace(self, table=table.with_columns(columns))


def apply_mapping_schema(table: pl.DataFrame) -> pl.DataFrame:
    """Add the missing columns of `MAPPING_SCHEMA` and normalize the predicates. The default is `skos:exactMatch`."""
    table = table.with_columns(
        get_optional_column(table, name, dtype).alias(name) for name, dtype in MAPPING_SCHEMA.items()
    )
    return table.with_columns(normalize_predicates(table["predicate_id"].fill_null(EXACT_MATCH)))


def normalize_predicates(predicates: pl.Series) -> pl.Series:
    """Map `exactMatch`, `skos:exactmatch`, `=` and the IRI to `skos:exactMatch`, and so on. Keep unknown predicates."""
    prefix_pattern = "|".join(
        pl.escape_regex(start) for prefix, namespace in BUILT_IN_PREFIXES.items() for start in (f"{prefix}:", namespace)
    )
    distinct_predicates = predicates.unique()
    local_names = distinct_predicates.str.replace(f"(?i)^(?:{prefix_pattern})", "")
    aliases = local_names.str.to_lowercase().str.replace_all("[ _]", "")
    canonical_predicates = aliases.replace_strict(PREDICATE_ALIASES, default=None).fill_null(distinct_predicates)
    return predicates.replace(distinct_predicates, canonical_predicates)


def get_optional_column(table: pl.DataFrame, name: str, dtype: pl.DataType | type[pl.DataType] = pl.String) -> pl.Expr:
    """Return an expression for the column `name` as `dtype`, or for nulls if `table` has no such column."""
    return pl.col(name).cast(dtype) if name in table.columns else pl.repeat(None, pl.len(), dtype=dtype)


def is_literal(table: pl.DataFrame, endpoint: str) -> pl.Expr:
    """Return an expression for whether `endpoint` (`subject` or `object`) is a text rather than an entity."""
    return get_optional_column(table, f"{endpoint}_type").eq_missing(LITERAL_TYPE)


def join_multivalued(value: JsonValue) -> str:
    """Return a metadata `value` as a table cell, with a list joined by `|`."""
    return "|".join(map(str, value)) if isinstance(value, list | tuple | dict) else str(value)
