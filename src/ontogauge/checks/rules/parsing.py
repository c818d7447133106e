"""Parse diagnostics as findings, so that `--fail-on` does not pass on a partially loaded ontology."""

from collections.abc import Iterator

import polars as pl

from ontogauge.checks.registry import PARSE_RULES, RAW_FINDING_SCHEMA, get_ontology_subject
from ontogauge.checks.rules.context import RuleContext
from ontogauge.ontology.model import Ontology

_RULE_BY_DIAGNOSTIC_KIND = {rule: rule for rule in PARSE_RULES} | {
    "broken_catalog": "broken_import",
    "truncated": "truncated_file",
}
_DIAGNOSTIC_SCHEMA = pl.Schema(
    {"rule": pl.String, "file": pl.String, "line": pl.UInt32, "text": pl.String, "message": pl.String}
)


def build_diagnostics_table(ontology: Ontology) -> pl.DataFrame:
    """Return the parse diagnostics of `ontology` in the columns `rule`, `file`, `line`, `text` and `message`."""
    rows = [
        (
            _RULE_BY_DIAGNOSTIC_KIND.get(diagnostic.kind, "skipped_line"),
            diagnostic.file,
            diagnostic.line,
            diagnostic.text,
            diagnostic.message,
        )
        for diagnostic in ontology.problems
    ]
    return pl.DataFrame(rows, _DIAGNOSTIC_SCHEMA, orient="row")


def build_parse_findings(ontology: Ontology) -> pl.DataFrame:
    """Add the columns of `RAW_FINDING_SCHEMA` to the diagnostics. `property` is the file, or "" for the main file."""
    file, is_import = pl.col("file"), pl.col("rule").str.ends_with("_import")
    return build_diagnostics_table(ontology).with_columns(
        subject=pl.lit(get_ontology_subject(ontology)),
        property=pl.when(file != ontology.source).then(file).otherwise(pl.lit("")),
        value=pl.concat_str(pl.when(~is_import).then(pl.format("line {}: ", "line")), "text", ignore_nulls=True),
        note="message",
        level=pl.lit(None, pl.String),
    )


def check_parsing(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of `PARSE_RULES`."""
    yield build_parse_findings(context.ontology).select(RAW_FINDING_SCHEMA.names())
