"""Human-readable descriptions and summaries of findings."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import starmap
from typing import Any

import polars as pl

from ontogauge.checks.registry import BLANK_NODE, PARSE_RULES, RULES
from ontogauge.ontology.model import Ontology

DEFAULT_EXAMPLE_COUNT = 2  # Per rule.
# The value of these rules is a justification, which is never truncated.
_JUSTIFIED_RULES = ("inconsistent_ontology", "unsatisfiable_class", "inferred_equivalence", "redundant_subclass")
_MAX_QUOTE_LENGTH = 90  # Characters.


@dataclass(frozen=True)
class RuleSummary:
    """The findings of one rule at one level.

    Attributes:
        level: ERROR, WARN or INFO.
        rule: the rule's name.
        count: the number of findings.
        problem: a description of what the rule detects.
        remedy: how to fix a finding.
        examples: one line for each of the first findings, with unescaped ontology text.
    """

    level: str
    rule: str
    count: int
    problem: str
    remedy: str
    examples: tuple[str, ...]


def build_rule_summaries(
    findings: pl.DataFrame, ontology: Ontology | None = None, examples: pl.DataFrame | None = None
) -> tuple[RuleSummary, ...]:
    """Group `findings` by level and rule, preserving their order.

    `examples` are the rows to quote, by default the first two of each group. `ontology` provides labels for ids.
    """
    example_rows = select_first_per_rule(findings, DEFAULT_EXAMPLE_COUNT) if examples is None else examples

    def summarize_rule(level: str, rule: str, count: int) -> RuleSummary:
        descriptions = tuple(describe_findings(example_rows.filter(pl.col("Rule Name") == rule, Level=level), ontology))
        return RuleSummary(level, rule, count, RULES[rule].problem, RULES[rule].remedy, descriptions)

    group_sizes = findings.group_by("Level", "Rule Name", maintain_order=True).len()
    return tuple(starmap(summarize_rule, group_sizes.iter_rows()))


def select_first_per_rule(findings: pl.DataFrame, max_count: int) -> pl.DataFrame:
    """Return the first `max_count` findings of each combination of level and rule."""
    return findings.filter(pl.int_range(pl.len()).over("Level", "Rule Name") < max_count)


def describe_findings(findings: pl.DataFrame, ontology: Ontology | None = None) -> Iterator[str]:
    """Yield one line per finding: its subject, and its value unless that is empty, the label or a blank node.

    `ontology` provides labels for ids. Rows from `CheckResult.located` also get a location prefix and their note.
    """
    for row in findings.iter_rows(named=True):
        rule, subject, label, value = (row[column] for column in ("Rule Name", "Subject", "Label", "Value"))
        note = row.get("Note")
        note_suffix = f" ({note})" if note else ""
        location = f"{row['File']}:{row['Line']}: " if row.get("File") and row["Line"] else ""
        subject_text = f"{subject} {truncate_middle(label)}" if label and rule != "missing_label" else subject
        if rule in PARSE_RULES:
            # The value starts with the line number, which would repeat `location`.
            text = truncate_middle(re.sub(r"^line \d+: ", "", value) if location else value)
            yield (location or (row["Property"] and f"{row['Property']}: ")) + text + note_suffix
        elif value in ("", label, BLANK_NODE):
            yield location + subject_text + note_suffix
        else:
            yield f"{location}{subject_text}: {_format_finding_value(rule, value, ontology)}" + note_suffix


def _format_finding_value(rule: str, value: str, ontology: Ontology | None) -> str:
    if rule.endswith("whitespace"):
        return f'"{truncate_middle(value)}"'
    if rule in _JUSTIFIED_RULES:
        return value
    return truncate_middle(value) if ontology is None else append_label(ontology, value)


def append_label(ontology: Ontology, text: str) -> str:
    """Return `text` followed by its label if it is a concept id of `ontology`, otherwise `text` truncated."""
    concept_index = ontology.ids.index_of(text)
    if concept_index is None:
        return truncate_middle(text)
    return f"{text} {truncate_middle(ontology.labels[concept_index])}"


def truncate_middle(text: str) -> str:
    """Elide the middle of a long `text`, so that surrounding whitespace and the end of a path remain visible."""
    return text if len(text) <= _MAX_QUOTE_LENGTH else f"{text[: _MAX_QUOTE_LENGTH - 30]} ... {text[-25:]}"


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, pluralized with "s" unless `count` is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_headline(record: Mapping[str, Any]) -> str:
    """Return one sentence with the concept, error and warning counts in `record`, from `CheckResult.to_dict`."""
    error_count, warning_count = record["findings"]["ERROR"], record["findings"]["WARN"]
    qualifier = "new " if record["accepted_findings"] else ""
    concepts_text = format_count(record["concepts"], "concept")
    warnings_text = format_count(warning_count, qualifier + "warning")
    if error_count:
        return f"{concepts_text}, with {format_count(error_count, qualifier + 'error')} to fix and {warnings_text}."
    if warning_count:
        return f"{concepts_text}, with no {qualifier}errors and {warnings_text} to look at."
    return f"{concepts_text}, with no {qualifier}errors or warnings."


def describe_check_scope(record: Mapping[str, Any]) -> Iterator[str]:
    """Yield sentences on what was and was not checked, according to `record`, from `CheckResult.to_dict`."""
    if diagnostic_count := len(record["problems"]):
        diagnostics_text = format_count(diagnostic_count, "problem")
        yield f"The ontology was not read whole ({diagnostics_text}), so all else is of the part that was."
    local_count, external_count = record["own_concepts"], record["concepts"] - record["own_concepts"]
    prefixes_text = f" ({', '.join(record['base_prefixes'])})" if record["base_prefixes"] and external_count else ""
    external_text = f", and not the {external_count:,} that it imports or only refers to" if external_count else ""
    local_text = format_count(local_count, "concept")
    conventions = record["conventions"]
    yield f"Checked the ontology's own {local_text}{prefixes_text} by {conventions} conventions{external_text}."
    if record["beyond_reasoner"] is None:
        yield "Nothing was inferred, so contradictions may have gone unseen."
    elif record["beyond_reasoner"]:
        yield f"The reasoner used {format_count(record['beyond_reasoner'], 'axiom')} only in part, or not at all."
    if record["accepted_findings"]:
        yield f"The baseline accepts {format_count(record['accepted_findings'], 'earlier finding')}, not counted here."
