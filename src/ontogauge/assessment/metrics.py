"""Definitions of the reported metrics, shared by the terminal, Markdown and HTML renderers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from html import escape
from typing import Any

import polars as pl

from ontogauge.checks.multi_file import shorten_file_names

MetricRecord = Mapping[str, Any]
"""The result of `OntologyStats.to_dict` or `Assessment.to_dict`."""


@dataclass(frozen=True)
class Metric:
    """A reported number. `key` is its dotted path in a `MetricRecord`; `format_spec` is passed to `format`."""

    key: str
    name: str
    description: str
    format_spec: str = ",.0f"

    def get_value(self, record: MetricRecord) -> float | None:
        value: Any = reduce(lambda mapping, key: mapping[key], self.key.split("."), record)
        return value  # type: ignore[no-any-return]

    def format_value(self, value: float | None, sign: str = "") -> str:
        """Format `value` for display. `sign` is the sign option of a format specification, such as "+"."""
        return "none" if value is None else format(value, sign + self.format_spec)


SIZE_METRICS = (
    Metric("triples", "Triples", "statements in the file"),
    Metric("classes", "Classes", "declared in the file, deprecated ones included"),
    Metric("deprecated", "Deprecated", "classes marked obsolete"),
    Metric("imported_classes", "Imported classes", "further classes, from imports"),
    Metric("concepts", "Concepts", "live classes, and undeclared ends of their edges"),
    Metric("is_a_edges", "Is-a edges", "asserted links to a named parent"),
    Metric("individuals", "Individuals", "instances of classes"),
    Metric("properties.object", "Object properties", "relations between individuals"),
    Metric("properties.data", "Data properties", "properties whose values are literals"),
    Metric("properties.annotation", "Annotation properties", "properties that describe terms"),
    Metric("properties.plain", "Other properties", "properties of no stated kind"),
    Metric("granularity", "Granularity", "sub-properties per relation", ".2f"),
)
SHAPE_METRICS = (
    Metric("roots", "Roots", "concepts without a parent"),
    Metric("leaves", "Leaves", "concepts without a child"),
    Metric("components", "Components", "parts that no edge joins"),
    Metric("max_depth", "Greatest depth", "is-a edges on the longest path to a root"),
    Metric("mean_depth", "Mean depth", "the same, averaged over the concepts", ".1f"),
    Metric("max_branching", "Most children", "of any one concept"),
    Metric("mean_branching", "Mean children", "of the concepts that have any", ".1f"),
    Metric("multiple_inheritance", "Multiple inheritance", "concepts with several parents", ".1%"),
    Metric("definition_coverage", "Defined", "concepts with a definition", ".1%"),
    Metric("synonym_coverage", "With synonyms", "concepts with a synonym", ".1%"),
)
ENTROPY_METRICS = (
    Metric("entropy.eapb", "EAPB entropy", "bits: how evenly related concepts are spread", ".3f"),
    Metric("entropy.maximum", "Maximum entropy", "log2 of the number of concepts", ".3f"),
    Metric("entropy.eapb_no_text", "EAPB without text", "from the structure alone", ".3f"),
    Metric("entropy.degree", "Degree entropy", "baseline: edges per concept", ".3f"),
    Metric("entropy.typed_degree", "Typed degree entropy", "baseline: sum over two kinds of edge", ".3f"),
    Metric("entropy.connectivity", "Connectivity entropy", "baseline: concepts within reach", ".3f"),
)
QUALITY_METRICS = (
    Metric("redundancy", "Redundancy", "estimate of the concepts that repeat another", ".1%"),
    Metric("findings.ERROR", "Errors", "findings to fix"),
    Metric("findings.WARN", "Warnings", "findings to look at"),
    Metric("findings.INFO", "Notes", "findings that may well be intended"),
)
REASONING_METRICS = (
    Metric("inferred_parents", "Inferred parents", "direct parents that no axiom states"),
    Metric("unsatisfiable", "Unsatisfiable", "classes that can have no instance"),
    Metric("beyond_reasoner", "Beyond the reasoner", "axioms that it used in part, or not at all"),
)
STATS_METRICS = SIZE_METRICS + SHAPE_METRICS + REASONING_METRICS
ASSESSMENT_METRICS = STATS_METRICS + ENTROPY_METRICS + QUALITY_METRICS


@dataclass(frozen=True)
class TextTable:
    """A small table of formatted strings.

    Attributes:
        header: the column headings.
        rows: the cells. The first column holds row names, and the last may hold descriptions.
    """

    header: list[str]
    rows: list[list[str]]

    def to_html(self) -> str:
        """Return the table as an HTML element, with its text escaped."""

        def render_row(cells: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        return f"<table>{render_row(self.header, 'th')}{''.join(render_row(row, 'td') for row in self.rows)}</table>"


def build_comparison_table(records: Sequence[MetricRecord], metrics: Sequence[Metric]) -> TextTable:
    """Return a table with one row per metric: its name, its value in each record, and its description."""
    rows = [
        [metric.name, *(metric.format_value(metric.get_value(record)) for record in records), metric.description]
        for metric in metrics
    ]
    return TextTable(["", *shorten_file_names([record["file"] for record in records]), ""], rows)


def build_metrics_frame(records: Sequence[MetricRecord], metrics: Sequence[Metric]) -> pl.DataFrame:
    """Return one row per record, with the column `file` and one numeric column per metric key."""
    rows = [
        {"file": record["file"]} | {metric.key: metric.get_value(record) for metric in metrics} for record in records
    ]
    return pl.DataFrame(rows, infer_schema_length=None)
