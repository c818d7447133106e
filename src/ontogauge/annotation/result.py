"""`Annotations`, the result behind the data frame that `annotate` returns."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from ontogauge.annotation.candidates import CandidateRanker
from ontogauge.annotation.input_table import InputTable
from ontogauge.errors import OntogaugeError
from ontogauge.formats.frames import Frame, get_attached_result
from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.mappings.mapping_set import MappingSet
from ontogauge.ontology.model import Ontology

DEFAULT_THRESHOLD = 0.4  # The minimum confidence for assigning a term.
PREDICATES = {relation: f"skos:{relation}Match" for relation in ("exact", "broad", "narrow")}
_REVIEW_CANDIDATE_COUNT = 5
_RESULT_COLUMNS = ["object_id", "object_label", "predicate_id", "confidence", "reason"]
_CONFIDENCE = pl.col("confidence")


@dataclass(frozen=True, eq=False, repr=False)
class Annotations:
    """Texts and the terms that they are mapped to. `from_frame` gets it from the data frame that `annotate` returns.

    `write_mappings` and `write_html` accept either form.

    Attributes:
        ontology: the ontology of the terms.
        history: the curated mappings of `known`.
        top: the maximum number of rows per text; None for one row without a `rank`.
        threshold: the minimum confidence for assigning a term; None for the default of `annotate`.
    """

    ontology: Ontology
    history: CurationHistory
    top: int | None
    threshold: float | None
    _input: InputTable
    _ranker: CandidateRanker
    _candidate_count: int

    def __repr__(self) -> str:
        return f"<Annotations with {self.ontology.source}: {self.summary}>"

    @classmethod
    def from_frame(cls, frame: Frame) -> "Annotations":
        """Return the result behind a data frame from `annotate`.

        Args:
            frame: the data frame that `annotate` returned. One that was filtered, edited or copied is an error.
        """
        if not isinstance(result := get_attached_result(frame), cls):
            raise OntogaugeError(
                "the data frame is not an unmodified result of annotate; "
                "pass the data frame that annotate returned, and select rows with its texts, top and threshold"
            )
        return result

    @property
    def source(self) -> str:
        """The path of the table of texts, or a placeholder for a table in memory."""
        return self._input.source_name

    @property
    def texts(self) -> pl.Series:
        """The distinct non-empty texts, in order of first appearance."""
        return self._input.unique_texts["text"].unique(maintain_order=True)

    @property
    def table(self) -> pl.DataFrame:
        """The input table with the result columns, as `annotate --output` writes it. Always a polars data frame."""
        return self._input.join_results(self.results)

    @cached_property
    def results(self) -> pl.DataFrame:
        """The result columns of the distinct inputs, which `row` numbers in order of first appearance."""
        rows = self._select_candidates(self.top, self.threshold)
        return rows.select("row", *_RESULT_COLUMNS, *["rank"] * bool(self.top))

    @property
    def summary(self) -> str:
        """One line with the numbers of mapped, distinct and known texts."""
        top_candidates = self._select_candidates(None, self.threshold)
        mapped_count, known_count = top_candidates["iri"].count(), top_candidates["is_known"].sum()
        target_noun = "a parent" if self._ranker.should_predict_parents else "a term"
        return f"{mapped_count:,} of {top_candidates.height:,} distinct texts have {target_noun}" + (
            f"; {known_count:,} were known" if known_count else ""
        )

    @cached_property
    def mapping_set(self) -> MappingSet:
        """SSSOM literal mappings, as `annotate --sssom` writes them: the predictions, and all rows of `known`."""
        return self.history.merge_predictions(self._select_predicted_mappings(self.top, self.threshold))

    @property
    def candidates(self) -> pl.DataFrame:
        """All predicted candidates, whatever their confidence, best first for each text.

        The columns are `subject_label` (the text), `object_iri`, `predicate_id`, `confidence` and `reason`.
        """
        return self._select_predicted_mappings(self._candidate_count, 0).drop_nulls("object_iri")

    def with_review_candidates(self) -> "Annotations":
        """Return the result with as many `candidates` per text as the review page shows: `top`, or else five."""
        count = self.top or _REVIEW_CANDIDATE_COUNT
        return self if count == self._candidate_count else replace(self, _candidate_count=count)

    def _select_candidates(self, top_k: int | None, threshold: float | None) -> pl.DataFrame:
        """Return each text's `top_k` candidates that reach `threshold`, or else one row with only a `reason`."""
        if threshold is None:
            threshold = 0 if top_k or self._ranker.should_predict_parents else DEFAULT_THRESHOLD
        candidates, rejections = self._ranking
        selected = candidates.filter(
            pl.col("rank") <= (top_k or 1), threshold <= _CONFIDENCE, pl.col("iri").is_not_null()
        )
        low_confidence_reason = pl.format(
            "the nearest, {} '{}', has confidence {}", "object_id", "object_label", (_CONFIDENCE * 100).floor() / 100
        )
        fallback_reasons = candidates.filter(pl.col("rank") == 1).select(
            "row",
            "is_known",
            fallback_reason=pl.when("is_known").then(pl.lit("known to have none")).otherwise(low_confidence_reason),
        )
        unmapped = (
            self._input.unique_texts.with_row_index("row")
            .join(selected, on="row", how="anti")
            .join(rejections, on="row", how="left")
            .join(fallback_reasons, on="row", how="left")
            .select(
                "row",
                "is_known",
                reason="no term: " + pl.coalesce("reason", "fallback_reason", pl.lit("nothing is like it")),
            )
        )
        return pl.concat([selected, unmapped], how="diagonal").sort("row", maintain_order=True)

    def _select_predicted_mappings(self, top_k: int | None, threshold: float | None) -> pl.DataFrame:
        """Return the selected candidates that are not curated, as predicted mappings for the curation history."""
        rows = self._select_candidates(top_k, threshold).filter(~pl.col("is_known").fill_null(False))
        rows = rows.with_columns(subject_label=self._input.unique_texts["text"].gather(rows["row"]), object_iri="iri")
        mappings = rows.select("subject_label", "object_iri", "predicate_id", "confidence", "reason")
        return mappings.unique(["subject_label", "object_iri"], keep="first", maintain_order=True)

    @cached_property
    def _ranking(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The candidates, with `object_id`, `object_label`, `predicate_id` and a rounded confidence, and rejections."""
        candidates, rejections = self._ranker.rank_candidates(self._input.unique_texts, self._candidate_count)
        terms = pl.DataFrame(
            {"iri": self.ontology.iris, "object_id": self.ontology.ids, "object_label": self.ontology.labels}
        )
        candidates = candidates.join(terms, on="iri", how="left", maintain_order="left").with_columns(
            _CONFIDENCE.round(4), predicate_id=pl.col("relation").replace(PREDICATES)
        )
        return candidates, rejections
