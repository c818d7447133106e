"""Comparison of several assessments, with the correlations of Table 3 in the EAPB paper."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from ontogauge.assessment.assessor import Assessment
from ontogauge.assessment.metrics import (
    ASSESSMENT_METRICS,
    ENTROPY_METRICS,
    TextTable,
    build_comparison_table,
    build_metrics_frame,
)
from ontogauge.checks.checker import build_robot_report
from ontogauge.checks.multi_file import concatenate_file_tables, shorten_file_names
from ontogauge.errors import OntogaugeError
from ontogauge.ontology.arrays import FloatArray
from ontogauge.runtime.json_types import JsonObject

_MIN_CORRELATION_SAMPLES = 3
CORRELATION_NOTE = (
    "Each entropy is correlated with how like the first file each file is in triples, classes and relations. "
    "Size alone scores as the maximum entropy does, and a few files prove little."
)


@dataclass(frozen=True, eq=False, repr=False)
class AssessmentComparison:
    """The result of `compare`. The first assessment is the reference.

    Attributes:
        assessments: The assessments, in the order given.
        size_similarities: Per assessment, the similarity in [0, 1] of its triple, class and relation counts to those
            of the reference.
        correlations: Columns `entropy` (a field of `EntropyMetrics`), and its `pearson` and `spearman` correlation
            with `size_similarities`, null if undefined. None for fewer than three assessments.
    """

    assessments: tuple[Assessment, ...]
    size_similarities: FloatArray
    correlations: pl.DataFrame | None

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.file_names)}>"

    def _repr_html_(self) -> str:
        return "".join(
            table.to_html() for table in (self.build_metric_table(), self.build_correlation_table()) if table
        )

    @property
    def file_names(self) -> list[str]:
        """The base name of each ontology's file, or the full paths if base names collide."""
        return shorten_file_names([assessment.ontology.source for assessment in self.assessments])

    @property
    def table(self) -> pl.DataFrame:
        """One row per assessment, with `file` and a column per metric, as `assess --output` writes it."""
        return build_metrics_frame(self.to_list(), ASSESSMENT_METRICS)

    @property
    def robot_report(self) -> pl.DataFrame:
        """All findings, accepted ones included, in `ROBOT_COLUMNS`, plus `File` for several assessments."""
        return build_robot_report([assessment.check for assessment in self.assessments])

    @property
    def shares(self) -> pl.DataFrame:
        """The concatenated `Assessment.shares` tables, plus `file` for several assessments."""
        return concatenate_file_tables([assessment.shares for assessment in self.assessments], self.file_names, "file")

    def to_list(self) -> list[JsonObject]:
        """Return `to_dict()` of each assessment.

        If there are correlations, every record also has its size similarity under `likeness`, and the first record
        has `correlations`.
        """
        records = [assessment.to_dict() for assessment in self.assessments]
        if self.correlations is not None:
            for record, similarity in zip(records, self.size_similarities.tolist(), strict=True):
                record["likeness"] = similarity
            records[0]["correlations"] = self.correlations.rows_by_key("entropy", named=True, unique=True)
        return records

    def build_metric_table(self) -> TextTable:
        """Return a table with one row per metric and one column per assessment."""
        return build_comparison_table(self.to_list(), ASSESSMENT_METRICS)

    def build_correlation_table(self) -> TextTable | None:
        """Return `correlations` formatted for display, or None if there are none."""
        if self.correlations is None:
            return None
        rows = zip(ENTROPY_METRICS, self.correlations.drop("entropy").iter_rows(), strict=True)
        return TextTable(
            ["", "Pearson", "Spearman"],
            [[metric.name, *map(metric.format_value, coefficients)] for metric, coefficients in rows],
        )


def compare(assessments: Iterable[Assessment]) -> AssessmentComparison:
    """Compare assessments. For three or more, correlate each entropy with the size similarity to the first.

    Args:
        assessments: results of `assess`. The first is the reference.
    """
    results = tuple(assessments)
    if not results:
        raise OntogaugeError("assessments is empty; expected at least one assessment to compare")
    counts = np.array([[result.stats.triples, result.stats.classes, result.stats.relations] for result in results])
    similarities = compute_size_similarities(counts)
    if len(results) < _MIN_CORRELATION_SAMPLES:
        return AssessmentComparison(results, similarities, None)
    entropy_names = [metric.key.removeprefix("entropy.") for metric in ENTROPY_METRICS]
    rows = [
        (name, *compute_correlations([getattr(result.entropy, name) for result in results], similarities))
        for name in entropy_names
    ]
    schema = {"entropy": pl.String, "pearson": pl.Float64, "spearman": pl.Float64}
    return AssessmentComparison(results, similarities, pl.DataFrame(rows, schema, orient="row"))


def compute_size_similarities(counts: FloatArray) -> FloatArray:
    """Return the similarity of each row of `counts`, of shape (ontologies, statistics), to the first row.

    For each statistic, take the softmax over ontologies of the negated absolute difference from the first row; the
    similarity is the geometric mean over statistics. Differences are between logarithms, because a softmax of raw
    counts would be 1 for the first row and 0 for all others.
    """
    log_counts = np.log1p(counts)
    scores = np.exp(-np.abs(log_counts - log_counts[0]))
    geometric_means: FloatArray = np.exp(np.log(scores / scores.sum(0)).mean(1))
    return geometric_means


def compute_correlations(entropies: list[float | None], similarities: FloatArray) -> tuple[float | None, float | None]:
    """Return the Pearson and Spearman coefficients over the non-None `entropies`, or (None, None) if undefined."""
    pairs = pl.DataFrame({"entropy": pl.Series(entropies, dtype=pl.Float64), "score": similarities}).drop_nulls()
    if pairs.height < _MIN_CORRELATION_SAMPLES or any(column.n_unique() == 1 for column in pairs):
        return None, None
    coefficients = pairs.select(
        pearson=pl.corr("entropy", "score"), spearman=pl.corr("entropy", "score", method="spearman")
    )
    pearson, spearman = coefficients.select(pl.all().clip(-1, 1)).row(0)
    return pearson, spearman
