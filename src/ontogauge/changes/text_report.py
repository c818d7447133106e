"""A diff as plain-text sections, and as Markdown for a pull request comment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl
from rapidfuzz.distance import Postfix, Prefix

from ontogauge.assessment.metrics import TextTable
from ontogauge.changes.change_lines import CHANGE_GROUP_TITLES
from ontogauge.changes.summary import summarize_by_id_space
from ontogauge.checks.checker import CheckResult
from ontogauge.checks.summary import describe_findings, truncate_middle
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.formatting import ELLIPSIS, format_overflow, truncate_text

_MAX_MARKDOWN_LENGTH = 60_000  # GitHub limits a comment to 65,536 characters.
_MAX_MARKDOWN_ENTRIES = 800  # Per section; more would not fit in `_MAX_MARKDOWN_LENGTH`.
_MAX_QUOTE_LENGTH = 400  # Characters.
_CONTEXT_LENGTH = 40  # Characters kept of the common prefix and suffix of two texts.
_MIN_DETAIL_LIMIT = 10  # Lower bound of the limit on lines per entity, which is otherwise `max_entries`.


@dataclass(frozen=True)
class DiffEntry:
    """A line and its nested detail lines. Both contain unescaped ontology text."""

    line: str
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class DiffSection:
    """A titled list of `total_count` items, of which `entries` are the first."""

    title: str
    total_count: int
    entries: list[DiffEntry]

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.total_count:,})"

    @property
    def overflow_lines(self) -> list[str]:
        """One line with the number of omitted entries, or no line if none are omitted."""
        return _build_overflow_lines(self.total_count - len(self.entries))


class DiffContent(Protocol):
    """The attributes of `OntologyDiff` that a report shows. That class imports this module to render itself."""

    @property
    def headline(self) -> str: ...
    @property
    def file_names(self) -> list[str]: ...
    @property
    def check_results(self) -> list[CheckResult]: ...
    @property
    def new_findings(self) -> pl.DataFrame: ...
    @property
    def resolved_findings(self) -> pl.DataFrame: ...
    @property
    def change_lines(self) -> pl.DataFrame: ...
    @property
    def imported_change_lines(self) -> pl.DataFrame: ...
    def build_metric_table(self) -> TextTable: ...


def iterate_sections(diff: DiffContent, max_entries: int) -> Iterator[DiffSection]:
    """Yield the non-empty sections of `diff`: new findings, each change group, imported terms, resolved findings."""
    old_check, new_check = diff.check_results
    if total_count := diff.new_findings.height:
        findings = strip_directories(new_check.located(diff.new_findings.head(max_entries)))
        yield _build_findings_section("New findings", total_count, findings, new_check.ontology)
    for (group,), lines in diff.change_lines.group_by("group", maintain_order=True):
        yield _build_changes_section(CHANGE_GROUP_TITLES[group], lines, max_entries)
    if summaries := summarize_by_id_space(diff.imported_change_lines):
        yield DiffSection("Imported id spaces", len(summaries), [DiffEntry(line) for line in summaries[:max_entries]])
    if total_count := diff.resolved_findings.height:
        findings = diff.resolved_findings.head(max_entries)
        yield _build_findings_section("Resolved findings", total_count, findings, old_check.ontology)


def render_markdown(diff: DiffContent, max_entries: int | None = None) -> str:
    """Render `diff` with up to `max_entries` entries per section, or fewer if needed to fit in a GitHub comment."""
    max_entries = _MAX_MARKDOWN_ENTRIES if max_entries is None else min(max_entries, _MAX_MARKDOWN_ENTRIES)
    lines = ["## Changes from " + " to ".join(map(_escape_markdown, diff.file_names)), "", diff.headline, ""]
    for file_name, result in zip(diff.file_names, diff.check_results, strict=True):
        if diagnostics := result.ontology.problems:
            cause = f"{diagnostics[0].message}: {truncate_middle(diagnostics[0].text)}"
            lines += [f"**{_escape_markdown(file_name)} was not read whole**: {_escape_markdown(cause)}", ""]
    for section in iterate_sections(diff, max_entries):
        lines += [f"### {section.heading}", ""]
        for entry in section.entries:
            lines += [f"- {_escape_markdown(entry.line)}", *(f"  - {_escape_markdown(line)}" for line in entry.details)]
        lines += [*(f"- {line}" for line in section.overflow_lines), ""]
    if (metric_table := diff.build_metric_table()).rows:
        rows = [metric_table.header, ["---"] + ["---:"] * 3, *metric_table.rows]
        lines += ["### Figures", "", *("| " + " | ".join(row) + " |" for row in rows), ""]
    text = "\n".join(lines)
    if len(text) <= _MAX_MARKDOWN_LENGTH or not max_entries:
        return text
    return render_markdown(diff, min(max_entries * 3 // 4, max_entries * _MAX_MARKDOWN_LENGTH // len(text) + 1))


def strip_directories(findings: pl.DataFrame) -> pl.DataFrame:
    """Reduce the `File` column of `findings` to base names, for output that is read on other machines."""
    return findings.with_columns(pl.col("File").str.extract(r"[^/\\]*$", 0))


def _build_findings_section(title: str, total_count: int, findings: pl.DataFrame, ontology: Ontology) -> DiffSection:
    rows = zip(findings["Level"], findings["Rule Name"], describe_findings(findings, ontology), strict=True)
    entries = [DiffEntry(f"{level} {rule}: {description}") for level, rule, description in rows]
    return DiffSection(title, total_count, entries)


def _build_changes_section(title: str, lines: pl.DataFrame, max_entries: int) -> DiffSection:
    """Return the section of one change group: an entry per entity, or per line for the header and general axioms."""
    if lines["id"][0] is None:
        entries = [DiffEntry(line) for line in _format_change_lines(lines.head(max_entries))]
        return DiffSection(title, lines.height, entries)
    ids, max_details = lines["id"].unique(maintain_order=True), max(max_entries, _MIN_DETAIL_LIMIT)
    selected_lines = lines.filter(pl.col("id").is_in(ids.head(max_entries).implode()))
    entries = []
    for (entity_id, label), rows in selected_lines.group_by("id", "label", maintain_order=True):
        details = rows.filter(pl.col("what") != pl.col("group").cast(pl.String))
        detail_lines = _format_change_lines(details.head(max_details)) + _build_overflow_lines(
            details.height - max_details
        )
        entries.append(DiffEntry(f"{entity_id} {truncate_middle(label)}".rstrip(), detail_lines))
    return DiffSection(title, len(ids), entries)


def _format_change_lines(lines: pl.DataFrame) -> list[str]:
    """Format each row of `lines` as a string such as `label changed: "a" → "b"`."""
    formatted_lines = []
    for description, change, old, new in lines.select("what", "change", "old", "new").iter_rows():
        texts = _trim_common_affixes(old, new) if old and new else filter(None, (old, new))
        values_text = " → ".join(truncate_text(text, _MAX_QUOTE_LENGTH) for text in texts)
        prefix = f"{description} {change}" if change else description
        formatted_lines.append(": ".join(filter(None, [prefix, values_text])))
    return formatted_lines


def _trim_common_affixes(old: str, new: str) -> list[str]:
    """Elide most of a long common prefix and suffix of `old` and `new`, so that truncation keeps the difference."""
    prefix_length = Prefix.similarity(old, new)
    suffix_length = Postfix.similarity(old[prefix_length:], new[prefix_length:])
    left_trim, right_trim = (
        length - _CONTEXT_LENGTH if length > 2 * _CONTEXT_LENGTH else 0 for length in (prefix_length, suffix_length)
    )
    return [
        ELLIPSIS * bool(left_trim) + text[left_trim : len(text) - right_trim] + ELLIPSIS * bool(right_trim)
        for text in (old, new)
    ]


def _build_overflow_lines(omitted_count: int) -> list[str]:
    return [format_overflow(omitted_count)] if omitted_count > 0 else []


def _escape_markdown(text: str) -> str:
    """Return `text` as one line that GitHub renders literally, without markup, links, formulas or mentions."""
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
    text = re.sub(r"[\\`*\[\]|~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+]|(?<=^\d)[.)]", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@&#8203;")
