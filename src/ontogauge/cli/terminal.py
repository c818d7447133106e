"""Summaries of results for a terminal. All text is printed literally, never as rich markup."""

import os
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ontogauge.cli.output import emit_text, strip_control_characters

if TYPE_CHECKING:
    from ontogauge.assessment.comparison import AssessmentComparison
    from ontogauge.assessment.metrics import TextTable
    from ontogauge.assessment.summary import AssessmentSummary
    from ontogauge.changes.diff import OntologyDiff
    from ontogauge.checks.checker import CheckResult
    from ontogauge.checks.summary import RuleSummary

_STYLE_BY_LEVEL = {"ERROR": "red", "WARN": "yellow", "INFO": "cyan", None: "green"}
_PIPE_WIDTH = 120
_MIN_WRAP_WIDTH = 20


class TerminalPrinter:
    """Prints wrapped and styled text to standard output or standard error."""

    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(highlight=False, stderr=stderr)
        if not self._console.is_terminal:
            self._console.width = _PIPE_WIDTH

    def print_paragraph(self, text: str = "", style: str = "", indent: int = 0) -> None:
        text = strip_control_characters(text)
        if not self._console.is_terminal:  # Rich takes half a millisecond per line.
            lines = textwrap.wrap(text, _PIPE_WIDTH - indent, break_long_words=False, break_on_hyphens=False)
            self._console.file.write("".join(f"{' ' * indent}{line}\n" for line in lines) or "\n")
            return
        for line in Text(text, style).wrap(self._console, max(self._console.width - indent, _MIN_WRAP_WIDTH)):
            line.rstrip()
            self._console.print(Text(" " * indent) + line)

    def print_heading(self, text: str, style: str = "") -> None:
        self.print_paragraph()
        self.print_paragraph(text, f"bold {style}")

    def print_paragraphs(self, paragraphs: Iterable[str], indent: int = 0, style: str = "") -> None:
        for paragraph in paragraphs:
            self.print_paragraph(paragraph, style, indent)

    def print_unwrapped_lines(self, lines: Iterable[str], indent: int, style: str = "") -> None:
        """Print each of `lines` without wrapping, so that logs and editors can parse its file and line number."""
        for line in lines:
            self._console.print(Text(" " * indent + strip_control_characters(line), style), soft_wrap=True)

    def print_table(self, table: "TextTable") -> None:
        """Print `table`. A last column without a heading holds descriptions, and is omitted if it does not fit."""
        columns = list(zip(table.header, *table.rows, strict=True))
        if not table.header[-1] and sum(max(map(len, column)) + 2 for column in columns) > self._console.width:
            columns.pop()
        rich_table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for column_index, (heading, *_) in enumerate(columns):
            rich_table.add_column(
                Text(strip_control_characters(heading)),
                justify="right" if heading else "left",
                style="dim" if column_index and not heading else "",
                overflow="fold",
            )
        for row in table.rows:
            rich_table.add_row(*map(Text, row[: len(columns)]))
        for segments in self._console.render_lines(rich_table, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            self._console.print(line)


def print_comparison(comparison: "AssessmentComparison") -> None:
    """Print the metrics and then each assessment's summary, so that the summaries stay on the screen."""
    from ontogauge.assessment.comparison import CORRELATION_NOTE

    printer = TerminalPrinter()
    printer.print_table(comparison.build_metric_table())
    if correlations := comparison.build_correlation_table():
        printer.print_heading("Correlations")
        printer.print_paragraph(CORRELATION_NOTE)
        printer.print_table(correlations)
    for name, assessment in zip(comparison.file_names, comparison.assessments, strict=True):
        _print_assessment_summary(printer, name, assessment.verdict, show_examples=len(comparison.assessments) == 1)


def print_check_results(results: Sequence["CheckResult"], max_examples: int, *, stderr: bool, github: bool) -> None:
    """Print the findings and then each result's headline, so that the headline stays on the screen."""
    # The GitHub runner would execute a label that looks like a workflow command, so commands are suspended under a
    # token that no input can predict.
    resume_token = os.urandom(16).hex()
    if github:
        emit_text(f"::stop-commands::{resume_token}\n")
    printer = TerminalPrinter(stderr=stderr)
    for result in results:
        fixes = result.summarize_by_rule(max_examples)
        _print_fixes(printer, fixes, show_examples=True)
        style = _STYLE_BY_LEVEL[fixes[0].level if fixes else None]
        printer.print_heading(f"{result.ontology.source}: {result.headline}", style)
        printer.print_paragraphs(result.remarks)
    if github:
        commands = [command for result in results for command in result.github_annotations]
        emit_text("\n".join([f"::{resume_token}::", *commands, ""]))


def print_diff(result: "OntologyDiff", max_entries: int) -> None:
    from ontogauge.changes.text_report import iterate_sections

    printer = TerminalPrinter()
    printer.print_paragraph(f"From {' to '.join(result.file_names)}", "bold")
    printer.print_paragraph(result.headline)
    for section in iterate_sections(result, max_entries):
        printer.print_heading(section.heading)
        for entry in section.entries:
            printer.print_paragraph(entry.line, indent=2)
            printer.print_paragraphs(entry.details, indent=6)
        printer.print_paragraphs(section.overflow_lines, indent=2, style="dim")
    if (metrics := result.build_metric_table()).rows:
        printer.print_heading("Figures")
        printer.print_table(metrics)


def _print_fixes(printer: TerminalPrinter, fixes: Sequence["RuleSummary"], *, show_examples: bool) -> None:
    if fixes:
        printer.print_heading("What to fix first")
    for fix in fixes:
        printer.print_paragraph(
            f"{fix.level:<5}  {fix.problem}: {fix.count:,} ({fix.rule})", _STYLE_BY_LEVEL[fix.level]
        )
        if show_examples:
            printer.print_paragraph(fix.remedy, indent=7)
            printer.print_unwrapped_lines(fix.examples, indent=9, style="dim")


def _print_assessment_summary(
    printer: TerminalPrinter, name: str, summary: "AssessmentSummary", *, show_examples: bool
) -> None:
    printer.print_heading(f"{name}: {summary.headline}", _STYLE_BY_LEVEL[summary.level])
    printer.print_paragraphs(summary.remarks)
    _print_fixes(printer, summary.rule_summaries, show_examples=show_examples)
    if summary.duplicate_examples and show_examples:
        printer.print_heading("Possible duplicates, for a curator to review ('ontogauge duplicates' lists more)")
        printer.print_paragraphs(summary.duplicate_examples, indent=2)
