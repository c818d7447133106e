"""Render the HTML page on which curators review mappings, whose subjects are ontology terms or texts."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import polars as pl

from ontogauge.mappings import vocabulary
from ontogauge.mappings.conformance import add_extension_definitions
from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.mappings.curation.resolution import MAPPING_KEY, UNREVIEWED, MappedOntologyPair
from ontogauge.mappings.formats.sssom_metadata import format_metadata_lines
from ontogauge.mappings.mapping_set import MappingSet, get_optional_column, join_multivalued
from ontogauge.mappings.vocabulary import ENDPOINTS, EXTENSION_COLUMNS, PROPAGATED_SLOTS, WITHDRAWN_MAPPINGS
from ontogauge.ontology.ids import OBO
from ontogauge.report.rendering import render_template
from ontogauge.report.review_terms import build_literals_data, build_ontology_data

_SCRIPT_NAMES = [
    f"review/{name}"
    for name in ("sssom", "ontologies", "verdicts", "import_export", "draft_store", "model", "panel", "file_controls")
]
# The constants that `review/sssom.js` declares, by their names there.
_SCRIPT_CONSTANTS = {
    "BUILT_IN_PREFIXES": vocabulary.BUILT_IN_PREFIXES,
    "BULK_ACCEPTANCE_RULE": vocabulary.BULK_ACCEPTANCE_RULE,
    "DATE_SLOTS": vocabulary.DATE_SLOTS,
    "DEFAULT_PREFIXES": vocabulary.DEFAULT_PREFIXES,
    "EXTENSION_COLUMNS": EXTENSION_COLUMNS,
    "INVALID_VALUE_COLUMN_PREFIX": vocabulary.INVALID_VALUE_COLUMN_PREFIX,
    "INVERSE_PREDICATES": vocabulary.INVERSE_PREDICATES,
    "JUSTIFICATIONS": vocabulary.JUSTIFICATIONS,
    "LITERAL_TYPE": vocabulary.LITERAL_TYPE,
    "MALFORMED_MAPPINGS": vocabulary.MALFORMED_MAPPINGS,
    "MANUAL_CURATION": vocabulary.MANUAL_CURATION,
    "MANUAL_JUSTIFICATIONS": vocabulary.MANUAL_JUSTIFICATIONS,
    "NO_TERM_FOUND": vocabulary.NO_TERM_FOUND,
    "OBO_NAMESPACE": OBO,
    "PREDICATE_ALIASES": vocabulary.PREDICATE_ALIASES,
    "PROPAGATED_SLOTS": PROPAGATED_SLOTS,
    "REFERENCE_SLOTS": vocabulary.REFERENCE_SLOTS,
    "RELATION_BY_PREDICATE": vocabulary.RELATION_BY_PREDICATE,
    "SLOTS": vocabulary.SLOTS,
    "TOOL_JUSTIFICATIONS": vocabulary.TOOL_JUSTIFICATIONS,
    "TOOL_NAME": vocabulary.TOOL_NAME,
    "UNSPECIFIED_LICENSE": vocabulary.UNSPECIFIED_LICENSE,
    "UNSPECIFIED_MATCHING": vocabulary.UNSPECIFIED_MATCHING,
    "WITHDRAWN_MAPPINGS": WITHDRAWN_MAPPINGS,
}


@dataclass(frozen=True, eq=False)
class ReviewInput:
    """The input of a review page.

    Attributes:
        predicted_mappings: with the columns that `CurationHistory.merge_predictions` takes. Rows with `is_dropped`
            were removed by repair.
        file_names: the names of the source and target files.
        is_ranked: whether a subject's predicted mappings are competing candidates, of which the curator selects one.
        group_contributions: each feature group's contribution to the score, aligned with the first rows of
            `predicted_mappings`.
        texts: if the subjects are texts, all of them, including those without a predicted mapping.
    """

    history: CurationHistory
    predicted_mappings: pl.DataFrame
    file_names: tuple[str, str]
    summary: str
    is_ranked: bool = False
    group_contributions: pl.DataFrame | None = None
    texts: Sequence[str] | pl.Series = ()


def render_review_page(review: ReviewInput) -> str:
    """Return the HTML page of `review`."""
    assembly = review.history.assemble_mappings(review.predicted_mappings)
    mappings, rows = assembly.mapping_set, assembly.working_rows
    prefixes, ontology_records = dict(mappings.prefixes), []
    # Only a limited number of terms get details, so those of the least confident predictions come first.
    rows_by_priority = rows.sort(pl.col("prediction_index").is_null(), "confidence", maintain_order=True)
    for endpoint, mapped_ontology in zip(ENDPOINTS, review.history.ontologies, strict=True):
        required_iris = rows_by_priority[endpoint].drop_nulls().unique(maintain_order=True)
        ontology_data, prefixes = (
            (build_literals_data(review.texts), prefixes)
            if mapped_ontology is None
            else build_ontology_data(mapped_ontology, required_iris, prefixes)
        )
        ontology_records.append(ontology_data)
    table = mappings.table.rename(lambda name: mappings.original_column_names.get(name, name))
    data = {
        "constants": _SCRIPT_CONSTANTS,
        "ontologies": ontology_records,
        "prefixes": dict(sorted(prefixes.items())),
        "declaredPrefixes": sorted(mappings.prefixes),
        **_build_header_data(mappings),
        "columns": table.columns,
        "rows": table.rows(),
        "rowAttributes": _build_row_attributes(review, rows).to_dict(as_series=False),
        "featureGroups": [] if review.group_contributions is None else review.group_contributions.columns,
        "isRanked": review.is_ranked,
        "legacyReviewIds": _compute_legacy_review_ids(review.history.ontologies),
    }
    return render_template("review", _SCRIPT_NAMES, review=review, data=data)


def _build_header_data(mappings: MappingSet) -> dict[str, Any]:
    """Return the SSSOM header of `mappings` in the three forms that the page needs.

    `headerLines` has each field as YAML lines, which an export copies; `headerValues` has the values that rows
    inherit; `withdrawnText` has the serialized withdrawn rows.
    """
    metadata = dict(mappings.metadata)
    withdrawn_text = metadata.pop(WITHDRAWN_MAPPINGS, "")
    definitions = metadata.pop("extension_definitions", None)
    metadata["extension_definitions"] = add_extension_definitions(definitions, [*EXTENSION_COLUMNS, WITHDRAWN_MAPPINGS])
    return {
        "headerLines": {name: format_metadata_lines({name: value}) for name, value in metadata.items()},
        "headerValues": {
            name: join_multivalued(metadata[name]) for name in (*PROPAGATED_SLOTS, "license") if name in metadata
        },
        "withdrawnText": withdrawn_text,
    }


def _build_row_attributes(review: ReviewInput, rows: pl.DataFrame) -> pl.DataFrame:
    """Return, for each of `rows`, the attributes of its `MappingRow` in `verdicts.js` that its cells do not give."""
    history, predictions, prediction_index = review.history, review.predicted_mappings, pl.col("prediction_index")
    is_dropped = predictions.select(get_optional_column(predictions, "is_dropped", pl.Boolean)).to_series()
    contribution_rows = [] if review.group_contributions is None else review.group_contributions.rows()
    padding = [None] * (predictions.height - len(contribution_rows))
    contributions = pl.Series(contribution_rows + padding, dtype=pl.List(pl.Float64))
    is_new = pl.lit(False)
    if history.is_update and history.existing_mappings is not None:
        key = pl.struct(MAPPING_KEY)
        is_new = ~key.is_in(history.existing_mappings.table.filter("is_previous").select(key).to_series().implode())
    return rows.select(
        reviewStatus=get_optional_column(rows, "review_status", pl.Int32).fill_null(UNREVIEWED),
        isInScope=get_optional_column(rows, "is_in_scope", pl.Boolean).fill_null(True),
        isPredicted=prediction_index.is_not_null(),
        isNew=prediction_index.is_not_null() & is_new,
        isDropped=pl.lit(is_dropped).gather(prediction_index).fill_null(False),
        contributions=pl.lit(contributions).gather(prediction_index),
    )


def _compute_legacy_review_ids(mapped_ontologies: MappedOntologyPair) -> list[str]:
    """Return the ids under which pages of release 0.1 stored verdicts on `mapped_ontologies`, in either order."""
    if mapped_ontologies[0] is None:
        return []
    names = [side.ontology.header.iri or PurePath(side.ontology.source).name for side in mapped_ontologies if side]
    return list(dict.fromkeys(uuid.uuid5(uuid.NAMESPACE_URL, " ".join(order)).urn for order in (names, names[::-1])))
