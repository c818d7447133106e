"""Findings as GitHub Actions workflow commands, which attach messages to the lines of a pull request."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ontogauge.checks.registry import RULES
from ontogauge.checks.summary import describe_findings
from ontogauge.ontology.model import Ontology

_COMMAND_BY_LEVEL = {"ERROR": "error", "WARN": "warning", "INFO": "notice"}
_MAX_COMMANDS_PER_LEVEL = 10  # GitHub's display limit per step.


def select_annotated_findings(findings: pl.DataFrame) -> pl.DataFrame:
    """Return the highest-priority `findings` of each level, selected round-robin by rule."""
    indexed_findings = findings.with_columns(index_in_rule=pl.int_range(pl.len()).over("Rule Name"))
    is_selected = pl.col("index_in_rule").rank("ordinal").over("Level") <= _MAX_COMMANDS_PER_LEVEL
    return indexed_findings.filter(is_selected)


def format_workflow_commands(findings: pl.DataFrame, ontology: Ontology) -> Iterator[str]:
    """Yield one workflow command for each of `findings`, which have the columns of `CheckResult.located`."""
    rows = findings.select("Level", "Rule Name", "File", "Line").iter_rows()
    descriptions = describe_findings(findings.drop("File"), ontology)
    for (level, rule, path, line_number), description in zip(rows, descriptions, strict=True):
        parameters = {"file": _to_workspace_path(path), "line": line_number, "title": f"{RULES[rule].problem} ({rule})"}
        parameter_text = ",".join(
            f"{name}={_escape_command_text(str(value), ':,')}" for name, value in parameters.items() if value
        )
        message = _escape_command_text(f"{description}\n{RULES[rule].remedy}")
        yield f"::{_COMMAND_BY_LEVEL[level]} {parameter_text}::" + message


def _to_workspace_path(path: str) -> str | None:
    """Return `path` relative to the repository root, as GitHub requires, or None if it is not a file."""
    if not Path(path).is_file():
        return None
    return Path(os.path.relpath(path, os.environ.get("GITHUB_WORKSPACE") or ".")).as_posix()


def _escape_command_text(text: str, separators: str = "") -> str:
    """Percent-encode "%", newlines and `separators` in `text`, and replace other control characters with a space."""
    printable_text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]+", " ", text)
    return re.sub(f"[%\n{separators}]", lambda match: f"%{ord(match[0]):02X}", printable_text)
