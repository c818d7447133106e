"""The batch tasks. Each computes summary metrics and result files from loaded ontologies."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from ontogauge.assessment.assessor import assess
from ontogauge.checks.findings import ROBOT_COLUMNS
from ontogauge.formats.tables import format_table
from ontogauge.matching.matcher import match
from ontogauge.ontology.model import Ontology
from ontogauge.report.batch_summary import FINDING_COUNT_COLUMNS
from ontogauge.report.html import render_page

TaskOutput = tuple[dict[str, Any], dict[str, str]]
"""The `metrics` and `file_contents` of a `JobResult`."""


def run_assess_task(ontologies: Sequence[Ontology], arguments: dict[str, Any], include_html: bool) -> TaskOutput:
    """Assess `ontologies[0]`. `arguments` are the keywords of `assess`, with `baseline` as a list of rows."""
    if (baseline_rows := arguments["baseline"]) is not None:
        baseline = pl.DataFrame(baseline_rows, dict.fromkeys(ROBOT_COLUMNS, pl.String), orient="row")
        arguments = {**arguments, "baseline": baseline}
    assessment = assess(ontologies[0], **arguments)
    assessment_dict: dict[str, Any] = assessment.to_dict()
    contents = {"report.html": render_page(assessment)} if include_html else {}
    contents["assessment.json"] = json.dumps([assessment_dict], indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    contents["findings.tsv"] = format_table(assessment.robot_report)
    contents["duplicates.tsv"] = format_table(assessment.duplicates.table)
    finding_counts = {column: assessment_dict["findings"][level] for level, column in FINDING_COUNT_COLUMNS.items()}
    values = assessment_dict | assessment_dict["entropy"] | finding_counts
    return {name: value for name, value in values.items() if isinstance(value, int | float)}, contents


def run_match_task(ontologies: Sequence[Ontology], arguments: dict[str, Any], include_html: bool) -> TaskOutput:
    """Match the first two `ontologies`, with the rest as background. `arguments` are the keywords of `match`."""
    source, target, *background = ontologies
    mappings = match(source, target, background=background, **arguments)
    contents = {"review.html": render_page(mappings)} if include_html else {}
    contents["mappings.sssom.tsv"] = mappings.to_text()
    expected_correct = round(float(mappings.table["confidence"].sum()), 1)
    return {"mappings": len(mappings), "expected_right": expected_correct, "dropped": mappings.dropped.height}, contents


TASK_FUNCTIONS = {"assess": run_assess_task, "match": run_match_task}
