"""The result of a batch, and its HTML page."""

from dataclasses import dataclass
from html import escape
from typing import Literal

import polars as pl

from ontogauge.checks.findings import count_failing_findings
from ontogauge.checks.summary import format_count
from ontogauge.report.rendering import render_template
from ontogauge.report.tables import Column, build_table_data

BatchTask = Literal["assess", "match"]
# The summary column that counts the findings of each level, most severe first.
FINDING_COUNT_COLUMNS = {"ERROR": "errors", "WARN": "warnings", "INFO": "notes"}

_TASK_COLUMNS = {
    "assess": [
        Column("File", "file"),
        Column("Concepts", "concepts", "number"),
        Column("Errors", "errors", "number"),
        Column("Warnings", "warnings", "number"),
        Column("Redundant, %", 100 * pl.col("redundancy"), "number", digits=1),
        Column("EAPB", "eapb", "number", digits=2),
        Column("Maximum", "maximum", "number", digits=2),
    ],
    "match": [
        Column("Source", "source"),
        Column("Target", "target"),
        Column("Mappings", "mappings", "bar"),
        Column("Expected right", "expected_right", "number"),
        Column("Dropped", "dropped", "number"),
    ],
}


@dataclass(frozen=True, eq=False, repr=False)
class BatchSummary:
    """The outcome of each job of a batch.

    Attributes:
        task: `assess` or `match`.
        table: one row per job, in input order: its inputs, `status` (done or failed), its metrics, `message`
            (its error or its warnings) and `results` (the names of its output files).
        skipped: the number of done jobs whose results were reused from an earlier run.
    """

    task: BatchTask
    table: pl.DataFrame
    skipped: int = 0

    def __repr__(self) -> str:
        return f"<Summary of a batch: {self.headline}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.headline)}</p>{self.table._repr_html_()}"

    @property
    def failed(self) -> pl.DataFrame:
        """The rows of `table` for the jobs that failed."""
        return self.table.filter(pl.col("status") == "failed")

    @property
    def headline(self) -> str:
        """One sentence with the numbers of completed and failed jobs."""
        job_count, failed_count = self.table.height, self.failed.height
        return f"{format_count(job_count, 'job')}: {job_count - failed_count:,} done, {failed_count:,} failed."

    @property
    def job_messages(self) -> list[str]:
        """One line for each job that failed or emitted warnings."""
        inputs = pl.col("file") if self.task == "assess" else pl.format("{} with {}", "source", "target")
        outcome = pl.when(pl.col("status") == "failed").then(pl.lit("failed")).otherwise(pl.lit("note"))
        return self.table.select(pl.format("{}: {}: {}", outcome, inputs, "message")).to_series().drop_nulls().to_list()

    def find_failing_files(self, level: str) -> list[str]:
        """Return the assessed files that have a finding at or above a level, as `--fail-on` does.

        Args:
            level: `error`, `warn`, `info` or `none`, in any case.
        """
        levels = pl.DataFrame({"Level": list(FINDING_COUNT_COLUMNS)})
        count_columns = list(FINDING_COUNT_COLUMNS.values())[: count_failing_findings(levels, level)]
        return self.table.filter(pl.sum_horizontal(0, *count_columns) > 0)["file"].to_list()


def render_summary_page(summary: BatchSummary) -> str:
    """Return the HTML page of `summary`. Its links are relative, so write it to the jobs' output directory."""
    columns = [
        Column("Status", "status", "level", is_filter=True),
        *_TASK_COLUMNS[summary.task],
        Column("Results", "results", "links"),
        Column("Message", "message", "sentence"),
    ]
    return render_template("summary", summary=summary, data=build_table_data(summary.table, columns))
