"""The curation history: all user-supplied mapping rows, and their combination with a new run's predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.mappings.curation.assembly import AssembledMappings, assemble_mapping_set
from ontogauge.mappings.curation.mapped_ontology import MappedOntology
from ontogauge.mappings.curation.merging import IS_ACTIVE, IS_RETAINED, describe_rows, merge_rows
from ontogauge.mappings.curation.provenance import merge_metadata
from ontogauge.mappings.curation.resolution import (
    IS_ACCEPTED,
    IS_RESOLVED,
    IS_VERDICT,
    MAPPING_KEY,
    MappedOntologyPair,
    resolve_mappings,
)
from ontogauge.mappings.curation.updating import update_rows
from ontogauge.mappings.curies import rename_conflicting_prefixes
from ontogauge.mappings.excluded_rows import format_line_numbers, format_truncated_list
from ontogauge.mappings.formats.reader import MappingSource, as_mapping_set
from ontogauge.mappings.mapping_set import MappingSet, apply_mapping_schema
from ontogauge.mappings.vocabulary import ENDPOINTS, EXACT_MATCH, REVIEW_NEEDED, UNSPECIFIED_LICENSE
from ontogauge.ontology.model import Ontology

_MAX_REVIEW_EXAMPLES = 5  # Per warning. The output file flags every such row.
_ASSERTION_COLUMNS = [*ENDPOINTS, "relation", "is_negated"]


@dataclass(frozen=True, eq=False)
class CurationHistory:
    """The rows of all input mapping files, merged and updated to the current ontologies.

    Attributes:
        existing_mappings: the files as one set, with the working columns of `resolve_mappings`; None without files.
            `is_superseded` marks the machine-generated rows that a new run replaces, and `is_previous` the rows of the
            set that is being updated.
        user_metadata: the SSSOM metadata that the user specified.
    """

    ontologies: MappedOntologyPair
    existing_mappings: MappingSet | None = None
    is_update: bool = False
    user_metadata: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_mappings(
        cls,
        source: Ontology | None,
        target: Ontology,
        *,
        train: MappingSource | Sequence[MappingSource] | None = None,
        update: MappingSource | None = None,
        predicates: Sequence[str] = (EXACT_MATCH,),
    ) -> "CurationHistory":
        """Build the history from `update`, the previous version of the set, and the curated mappings `train`.

        If `source` is None, the subjects are texts. `predicates` are those that the new run will predict.
        """
        ontologies = (None if source is None else MappedOntology(source), MappedOntology(target))
        train_inputs = train if isinstance(train, Sequence) and not isinstance(train, str) else [train]
        mapping_sets, prefixes = list[MappingSet](), dict[str, str]()
        for item in (item for item in (update, *train_inputs) if item is not None):
            mappings = as_mapping_set(item)
            mapping_sets.append(rename_conflicting_prefixes(resolve_mappings(mappings, ontologies), prefixes))
            prefixes |= mapping_sets[-1].prefixes
        if not mapping_sets:
            return cls(ontologies)
        metadata = merge_metadata(mapping_sets)
        is_update = update is not None
        tables = [
            _add_file_columns(mappings, index, metadata.get("license"), predicates, is_previous=is_update and not index)
            for index, mappings in enumerate(mapping_sets)
        ]
        rows = merge_rows(pl.concat(tables, how="diagonal_relaxed"))
        retained_rows = update_rows(rows.filter(IS_RETAINED), ontologies, is_update=is_update)
        rows = pl.concat([retained_rows, rows.filter(~IS_RETAINED)], how="diagonal").sort("row_index")
        _warn_about_changed_entities(retained_rows)
        _warn_about_competing_matches(retained_rows)
        original_names = {
            name: original_name
            for mappings in reversed(mapping_sets)
            for name, original_name in mappings.original_column_names.items()
        }
        return cls(ontologies, MappingSet(rows, prefixes, metadata, original_column_names=original_names), is_update)

    @property
    def verdicts(self) -> pl.DataFrame:
        """The curators' assertions on active entities: `subject`, `object`, `relation` and `is_negated`."""
        if self.existing_mappings is None:
            return pl.DataFrame(schema=dict.fromkeys(_ASSERTION_COLUMNS, pl.String) | {"is_negated": pl.Boolean})
        rows = self.existing_mappings.table.filter(IS_ACTIVE, IS_VERDICT, IS_RESOLVED, pl.col("relation").is_not_null())
        return rows.select(_ASSERTION_COLUMNS).unique(maintain_order=True)

    @property
    def retained_mappings(self) -> pl.DataFrame | None:
        """One row per input mapping between active entities that the new run retains, whether reviewed or not."""
        if self.existing_mappings is None:
            return None
        rows = self.existing_mappings.table.filter(IS_RETAINED, IS_RESOLVED, IS_ACCEPTED)
        return rows.sort("review_status", descending=True, maintain_order=True).filter(
            pl.struct(MAPPING_KEY).is_first_distinct()
        )

    def get_allowed_mask(self, predictions: pl.DataFrame) -> pl.Series:
        """Return whether each prediction has mappable endpoints and neither repeats nor contradicts a retained row.

        `predictions` has the columns `subject`, `object` and `predicate_id`.
        """
        is_allowed = pl.all_horizontal(
            ~pl.col(endpoint).is_in(mapped_ontology.unmappable_iris.implode()).fill_null(False)
            for endpoint, mapped_ontology in zip(ENDPOINTS, self.ontologies, strict=True)
            if mapped_ontology
        )
        rows = predictions.select(MAPPING_KEY).with_row_index()
        if self.existing_mappings is not None:
            retained_rows = self.existing_mappings.table.filter(IS_RETAINED, "is_in_scope")
            # A negated broad match does not rule out an exact match.
            decisive_verdicts = self.verdicts.filter(~pl.col("is_negated") | (pl.col("relation") == "exact"))
            for blocking_rows, key in ((retained_rows, MAPPING_KEY), (decisive_verdicts, ENDPOINTS)):
                blocked_indices = rows.join(blocking_rows, on=key, nulls_equal=True)["index"]
                is_allowed &= ~pl.col("index").is_in(blocked_indices.implode())
        return rows.select(is_allowed).to_series()

    def filter_by_confidence(self, min_confidence: float) -> "CurationHistory":
        """Return a copy without the accepted mappings whose confidence is below `min_confidence`."""
        if self.existing_mappings is None:
            return self
        is_below_minimum = IS_RETAINED & IS_ACCEPTED & (pl.col("confidence").fill_null(1) < min_confidence)
        return replace(
            self,
            existing_mappings=replace(
                self.existing_mappings, table=self.existing_mappings.table.filter(~is_below_minimum)
            ),
        )

    def merge_predictions(self, predictions: pl.DataFrame) -> MappingSet:
        """Return the next version of the set: the retained rows, and the `predictions` that they allow.

        `predictions` has the columns `subject_iri` (for texts, `subject_label`), `object_iri` (null for no match),
        `predicate_id`, `confidence`, `reason`, and optionally `mapping_justification`.
        """
        return self.assemble_mappings(predictions).mapping_set

    def assemble_mappings(self, predictions: pl.DataFrame) -> AssembledMappings:
        """Return the result of `merge_predictions` with its working columns, such as `prediction_index`."""
        subject_column = "subject_label" if self.ontologies[0] is None else "subject_iri"
        rows = predictions.with_row_index("prediction_index").with_columns(subject=subject_column, object="object_iri")
        rows = apply_mapping_schema(rows.with_columns(pl.col(ENDPOINTS).cast(pl.String)))
        return assemble_mapping_set(
            rows.filter(self.get_allowed_mask(rows)), self.existing_mappings, self.ontologies, self.user_metadata
        )


def _add_file_columns(
    mappings: MappingSet, file_index: int, set_license: str | None, predicates: Sequence[str], *, is_previous: bool
) -> pl.DataFrame:
    """Return the rows with `file`, `file_index`, `is_previous` and `is_superseded`. Warn about non-verdict rows."""
    is_anonymous = pl.all_horizontal(pl.col("author_id", "author_label").is_null())
    is_replaceable = IS_ACTIVE & ~IS_VERDICT & is_anonymous & (pl.col("is_machine_generated") | is_previous)
    file_license = mappings.metadata.get("license", UNSPECIFIED_LICENSE)
    row_license = None if file_license in (UNSPECIFIED_LICENSE, set_license) else file_license
    rows = mappings.table.with_columns(
        pl.col("license").fill_null(pl.lit(row_license, pl.String)),
        file=pl.lit(mappings.source),
        file_index=file_index,
        is_previous=IS_ACTIVE & is_previous,
        is_superseded=is_replaceable & pl.col("is_in_scope") & pl.col("predicate_id").is_in(list(predicates)),
    )
    active_rows = rows.filter(IS_ACTIVE)
    if active_rows.height and not active_rows["is_in_scope"].any():
        raise OntogaugeError(
            f"{mappings.source}: contains no accepted or rejected mapping between these two ontologies"
        )
    conditions = {
        "are machine-generated, not verdicts, and are recomputed": pl.col("is_superseded") & (not is_previous),
        "were not used because they refer to another ontology; they are kept": ~pl.col("is_in_scope"),
        "were not used because an id is unknown or deprecated; they are kept": ~IS_RESOLVED & IS_RETAINED,
        "are machine-generated, with a predicate that was not requested; they are kept": is_replaceable & IS_RETAINED,
        "are unreviewed and not used as verdicts; they are kept unchanged": ~IS_VERDICT & IS_RETAINED,
        "neither assert nor negate equivalence; they are kept": pl.col("relation").is_null() & IS_RETAINED,
    }
    reason = pl.coalesce(pl.when(condition).then(pl.lit(text)) for text, condition in conditions.items())
    unused_rows = active_rows.select("line", reason=reason).drop_nulls()
    for text, line_numbers in unused_rows.group_by("reason", maintain_order=True).agg("line").iter_rows():
        emit_warning(f"{mappings.source}: {len(line_numbers):,} mapping(s) {text}: {format_line_numbers(line_numbers)}")
    return rows


def _warn_about_changed_entities(rows: pl.DataFrame) -> None:
    is_merged = pl.col("is_in_scope") & pl.any_horizontal(
        pl.col(f"{endpoint}_status") == "merged" for endpoint in ENDPOINTS
    )
    if (merged_rows := rows.filter(is_merged)).height:
        details = format_truncated_list(describe_rows(merged_rows).to_list())
        emit_warning(f"{merged_rows.height:,} row(s) were updated to the new id of a merged term: {details}")
    if (flagged_rows := rows.filter(pl.col(REVIEW_NEEDED).is_not_null())).height:
        notes = (describe_rows(flagged_rows) + ": " + flagged_rows[REVIEW_NEEDED]).to_list()
        details = format_truncated_list(notes, ". ", _MAX_REVIEW_EXAMPLES)
        emit_warning(f"{flagged_rows.height:,} row(s) need review, for the reason in {REVIEW_NEEDED}: {details}")


def _warn_about_competing_matches(rows: pl.DataFrame) -> None:
    """Warn if a subject has several exact matches and no file has them all: the curators may be unaware of that."""
    exact_matches = rows.filter(IS_VERDICT, IS_RESOLVED, IS_ACCEPTED, pl.col("relation") == "exact")
    object_count = pl.col("object").n_unique()
    exact_matches = exact_matches.with_columns(file_object_count=object_count.over("subject", "file_index"))
    is_competing = object_count.over("subject") > pl.col("file_object_count").max().over("subject")
    if (competing_rows := exact_matches.filter(is_competing)).height:
        details = format_truncated_list(describe_rows(competing_rows.sort("subject", "row_index")).to_list())
        emit_warning(f"the files have different exact matches for the same subject; all are kept: {details}")
