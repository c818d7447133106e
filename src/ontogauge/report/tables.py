"""Convert data frames to the JSON data that `table.js` sorts, filters and paginates."""

from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from ontogauge.changes.text_report import strip_directories
from ontogauge.checks.checker import CheckResult
from ontogauge.checks.summary import RuleSummary, build_rule_summaries

MAX_ROWS = 5000
_MAX_TEXT_LENGTH = 10_000  # In characters.
_VALUE_WITH_NOTE = pl.concat_str("Value", pl.format(" ({})", "Note"), ignore_nulls=True)

CellKind = Literal["text", "sentence", "id", "number", "level", "list", "edits", "links", "bar"]


@dataclass(frozen=True, eq=False)
class Column:
    """The specification of a column of an HTML table.

    Attributes:
        values: the column name or expression that gives the cells.
        kind: how a cell is rendered. `list` and `links` take lists of strings, and `edits` the lines of `edits.js`.
        is_filter: whether the table gets a menu that filters by this column.
        digits: the number of decimals of a `number` or `bar`.
    """

    heading: str
    values: str | pl.Expr
    kind: CellKind = "text"
    is_filter: bool = False
    digits: int = 0


def build_table_data(
    rows: pl.DataFrame, columns: list[Column], note: str = "", all_rows: pl.DataFrame | None = None
) -> dict[str, Any]:
    """Return the `columns` of `rows` as data for `table.js`.

    If `rows` is a subset of `all_rows`, the filter menus count `all_rows`, and `note`, which is shown under the table,
    should say what was omitted.
    """
    cells = rows.select(**{str(index): column.values for index, column in enumerate(columns)})
    cells = cells.with_columns(
        truncate_text(pl.col(pl.String)), pl.col(pl.Float32, pl.Float64).cast(pl.Float64).round(6)
    )
    column_data = [_build_column_data(column, rows if all_rows is None else all_rows) for column in columns]
    return {"columns": column_data, "rows": cells.rows(), "note": note}


def build_truncated_table(
    rows: pl.DataFrame, columns: list[Column], truncation_hint: str, max_rows: int = MAX_ROWS
) -> dict[str, Any]:
    """Return the table data of the first `max_rows` of `rows`. `truncation_hint` says how to get the others."""
    note = (
        f"This page holds the first {max_rows:,} of {rows.height:,} rows. {truncation_hint}"
        if rows.height > max_rows
        else ""
    )
    return build_table_data(rows.head(max_rows), columns, note, rows)


def is_within_rule_limit(max_per_rule: int) -> pl.Expr:
    """Select the first `max_per_rule` findings of each rule, so that a frequent rule cannot displace a rare one."""
    return pl.int_range(pl.len()).over("Rule Name") < max_per_rule


def build_findings_table(
    findings: pl.DataFrame, check: CheckResult, is_included: pl.Expr, truncation_hint: str
) -> dict[str, Any]:
    """Return the table data of those `findings` of `check` that satisfy `is_included`.

    `truncation_hint` says how to get the others.
    """
    rows, ontology = check.located(findings.filter(is_included)), check.ontology
    note = f"This page holds {rows.height:,} of {findings.height:,} findings, some of each rule. {truncation_hint}"
    is_deprecated = pl.col("Subject").is_in(ontology.prefixes.compress_iris(ontology.deprecated["iri"]).implode())
    columns = [
        Column("Level", "Level", "level", is_filter=True),
        Column("Rule", "Rule Name", is_filter=True),
        Column("Subject", "Subject", "id"),
        Column("Label", pl.col("Label") + pl.when(is_deprecated).then(pl.lit(" (deprecated)")).otherwise(pl.lit(""))),
        Column("Property", "Property", "id"),
        Column("Value", _VALUE_WITH_NOTE),
    ]
    return build_table_data(rows, columns, note if rows.height < findings.height else "", findings)


def build_page_fixes(findings: pl.DataFrame, check: CheckResult) -> tuple[RuleSummary, ...]:
    """Return one fix, with one example, for each rule among `findings`, which are a subset of those of `check`."""
    return build_rule_summaries(
        findings, check.ontology, strip_directories(check.located(findings.filter(is_within_rule_limit(1))))
    )


def truncate_text(text: pl.Expr) -> pl.Expr:
    """Cut `text` to `_MAX_TEXT_LENGTH` characters plus an ellipsis if it is longer, keeping the column name."""
    is_too_long = text.str.len_chars() > _MAX_TEXT_LENGTH
    return pl.when(is_too_long).then(text.str.head(_MAX_TEXT_LENGTH) + "…").otherwise(text).name.keep()


def _build_column_data(column: Column, rows: pl.DataFrame) -> dict[str, Any]:
    """Return `column` as JSON data. A filter column also gets `valueCounts`, its (value, row count) pairs in `rows`."""
    data: dict[str, Any] = {"heading": column.heading, "kind": column.kind, "digits": column.digits}
    if column.is_filter:
        data["valueCounts"] = rows.select(value=column.values).group_by("value", maintain_order=True).len().rows()
    return data
