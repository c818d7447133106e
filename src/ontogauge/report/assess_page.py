"""Render the HTML page of one assessment, or of a comparison of several."""

from typing import Any

import numpy as np
import polars as pl

from ontogauge.assessment.assessor import Assessment
from ontogauge.assessment.comparison import CORRELATION_NOTE, AssessmentComparison
from ontogauge.assessment.metrics import (
    ASSESSMENT_METRICS,
    ENTROPY_METRICS,
    SHAPE_METRICS,
    SIZE_METRICS,
    build_comparison_table,
)
from ontogauge.deduplication.detection import REVIEW_NOTICE
from ontogauge.ontology.lookup import resolve_terms
from ontogauge.report.attention_data import build_attention_data
from ontogauge.report.concept_details import build_concept_details
from ontogauge.report.map_data import MAX_POINTS, build_map_data
from ontogauge.report.rendering import render_template
from ontogauge.report.tables import (
    MAX_ROWS,
    Column,
    build_findings_table,
    build_page_fixes,
    build_truncated_table,
    is_within_rule_limit,
)

_MAX_DUPLICATES = 1000
# With more files than this, the size limits are divided among them, so that a browser can still open the page.
_MAX_FULL_SIZE_FILES = 2
_DEFECT_METRICS = [
    metric for metric in ASSESSMENT_METRICS if metric not in SIZE_METRICS + SHAPE_METRICS + ENTROPY_METRICS
]
_METRIC_GROUPS = {"Faults": _DEFECT_METRICS, "Entropy": ENTROPY_METRICS, "Size": SIZE_METRICS, "Shape": SHAPE_METRICS}

_DUPLICATE_COLUMNS = [
    Column("Score", "score", "bar", digits=2),
    Column("Term", "subject_id", "id"),
    Column("Label", "subject_label"),
    Column("Other term", "object_id", "id"),
    Column("Other label", "object_label"),
    Column("Kind", pl.col("kind").cast(pl.String), is_filter=True),
    Column("Reason", "reason", "sentence"),
]
_RELATION_COLUMNS = [
    Column("Relation", "id", "id"),
    Column("Label", "label"),
    Column("Parents", "parents", "list"),
    Column("Sub-properties", "sub_properties", "bar"),
    Column("Edges", "edges", "bar"),
]


def render_assess_page(comparison: AssessmentComparison) -> str:
    """Return the HTML page of the assessments in `comparison`, which may hold only one."""
    records = comparison.to_list()
    limit_scale = min(1, _MAX_FULL_SIZE_FILES / len(records))
    return render_template(
        "assess",
        ["routing", "concept_map", "search", "explorer", "duplicates", "attention"],
        names=comparison.file_names,
        assessments=comparison.assessments,
        fixes=[build_page_fixes(assessment.findings, assessment.check) for assessment in comparison.assessments],
        records=records,
        metric_tables={title: build_comparison_table(records, metrics) for title, metrics in _METRIC_GROUPS.items()},
        correlations=comparison.build_correlation_table(),
        duplicates_caveat=REVIEW_NOTICE,
        correlation_note=CORRELATION_NOTE,
        data=[_build_assessment_data(assessment, limit_scale) for assessment in comparison.assessments],
    )


def _build_assessment_data(assessment: Assessment, limit_scale: float) -> dict[str, Any]:
    """Return the embedded JSON data of one assessment, with every size limit multiplied by `limit_scale`."""
    max_rows, max_duplicates, max_points = (
        max(1, int(limit_scale * limit)) for limit in (MAX_ROWS, _MAX_DUPLICATES, MAX_POINTS)
    )
    ontology, relations = assessment.ontology, assessment.stats.relation_table
    duplicates, is_within_limit = assessment.duplicates.table, is_within_rule_limit(max_rows)
    pair_ids = pl.concat_list("subject_id", "object_id").explode()
    duplicate_ids = duplicates.head(max_duplicates).select(id=pair_ids)["id"]
    referenced_ids = pl.concat([duplicate_ids, assessment.findings.filter(is_within_limit)["Subject"]])
    concept_map = build_map_data(assessment, referenced_ids, max_points)
    # A concept on the page gets all its findings, including those past the per-rule limit.
    is_included = is_within_limit | pl.col("Subject").is_in(concept_map["ids"])
    duplicate_details = build_concept_details(ontology, np.unique(resolve_terms(ontology, duplicate_ids)))
    return {
        "findings": build_findings_table(
            assessment.findings, assessment.check, is_included, "The option --findings writes them all."
        ),
        "duplicates": build_truncated_table(
            duplicates, _DUPLICATE_COLUMNS, "The command duplicates lists more.", max_duplicates
        ),
        "duplicateDetails": {details["id"]: details for details in duplicate_details.to_dicts()},
        "relations": build_truncated_table(
            relations, _RELATION_COLUMNS, "Python has all, in stats.relation_table.", max_rows
        ),
        "conceptMap": concept_map,
        "attention": build_attention_data(assessment),
    }
