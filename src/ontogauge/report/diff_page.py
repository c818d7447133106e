"""Render the HTML page of the changes between two releases."""

from typing import Any

import polars as pl

from ontogauge.changes.change_lines import CHANGE_GROUP_TITLES, escape_invisible_characters
from ontogauge.changes.diff import OntologyDiff
from ontogauge.changes.summary import summarize_by_id_space
from ontogauge.report.concept_details import list_namespaces
from ontogauge.report.rendering import render_template
from ontogauge.report.tables import (
    MAX_ROWS,
    Column,
    build_findings_table,
    build_page_fixes,
    build_table_data,
    is_within_rule_limit,
    truncate_text,
)

MAX_EDIT_LINES = 200_000
_TRUNCATION_HINT = "The option --json lists them all."
_IMPORTED_GROUP = "Imported"
_FINDINGS_GROUP = "Findings only"
_ID = pl.col("id")
_GROUP = pl.col("group")


def render_diff_page(diff: OntologyDiff) -> str:
    """Return the HTML page of `diff`."""
    term_changes = _group_changes_by_term(diff)
    group_counts = dict(term_changes["group"].value_counts().iter_rows())
    old_check, new_check = diff.check_results
    findings_by_table = {
        "new-findings": (diff.new_findings, new_check),
        "resolved-findings": (diff.resolved_findings, old_check),
    }
    findings_tables = {
        name: build_findings_table(findings, check, is_within_rule_limit(MAX_ROWS), _TRUNCATION_HINT)
        for name, (findings, check) in findings_by_table.items()
    }
    return render_template(
        "diff",
        ["routing", "edits"],
        diff=diff,
        fixes=build_page_fixes(diff.new_findings, new_check),
        tiles={
            group: (title, group_counts[title]) for group, title in CHANGE_GROUP_TITLES.items() if title in group_counts
        },
        imported_summary=summarize_by_id_space(diff.imported_change_lines),
        data={
            "changes": _build_changes_table(term_changes),
            "namespaces": list_namespaces(diff.old.ontology, diff.new.ontology),
            **findings_tables,
        },
    )


def _group_changes_by_term(diff: OntologyDiff) -> pl.DataFrame:
    """Return one row per term, with `id`, `label`, `group` and the `lines` that `edits.js` renders.

    New and resolved findings are among the `lines`, so that one search for a term shows everything about it.
    """
    finding_lines = [
        findings.select(
            id="Subject",
            label="Label",
            group=pl.lit(_FINDINGS_GROUP),
            what=pl.format(f"{state} {{}} {{}}", "Level", "Rule Name"),
            new=escape_invisible_characters(pl.col("Value")).replace("", None),
        )
        for state, findings in (("new", diff.new_findings), ("resolved", diff.resolved_findings))
    ]
    has_detail = pl.col("what") != _GROUP.cast(pl.String)
    local_lines = diff.change_lines.with_columns(
        _GROUP.cast(pl.String).replace(CHANGE_GROUP_TITLES), what=pl.when(has_detail).then("what")
    )
    imported_lines = diff.imported_change_lines.with_columns(group=pl.lit(_IMPORTED_GROUP))
    lines = pl.concat([local_lines, imported_lines, *finding_lines], how="diagonal")
    edit = pl.concat_list("what", "change", truncate_text(pl.col("old")), truncate_text(pl.col("new")))
    # Lines without an id: each general axiom gets its own row, and all header lines share one.
    axiom_index = pl.when(_ID.is_null() & (CHANGE_GROUP_TITLES["header"] != _GROUP)).then(pl.int_range(pl.len()))
    return lines.group_by(_ID, axiom_index=axiom_index, maintain_order=True).agg(
        pl.col("label", "group").first(), lines=edit.filter(pl.col("what").is_not_null())
    )


def _build_changes_table(term_changes: pl.DataFrame) -> dict[str, Any]:
    """Return the table data of `term_changes`, truncated round-robin so that each group keeps its first terms."""
    line_count = pl.col("lines").list.len().clip(1)
    line_offset_in_group = line_count.cum_sum().over("group") - line_count
    interleaved_rows = term_changes.with_row_index().sort(line_offset_in_group, maintain_order=True)
    included_rows = interleaved_rows.filter(line_count.cum_sum() <= MAX_EDIT_LINES).sort("index")
    note = (
        f"This page holds {included_rows.height:,} of {term_changes.height:,} terms. {_TRUNCATION_HINT}"
        if included_rows.height < term_changes.height
        else ""
    )
    columns = [
        Column("Term", "id", "id"),
        Column("Label", "label"),
        Column("Kind", "group", is_filter=True),
        Column("What happened", "lines", "edits"),
    ]
    return build_table_data(included_rows, columns, note, term_changes)
