"""Run the quality-control rules that need no trained model on one ontology."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Unpack

import polars as pl

from ontogauge.checks.baseline import BaselineSource, as_baseline, subtract_baseline
from ontogauge.checks.findings import ROBOT_COLUMNS, build_findings_table, count_by_level, count_failing_findings
from ontogauge.checks.github_actions import format_workflow_commands, select_annotated_findings
from ontogauge.checks.multi_file import concatenate_file_tables
from ontogauge.checks.profile import (
    Conventions,
    ProfileSource,
    as_profile,
    detect_conventions,
    resolve_rule_levels,
)
from ontogauge.checks.registry import PARSE_RULES
from ontogauge.checks.rules.context import RuleContext
from ontogauge.checks.rules.deprecation import check_deprecation
from ontogauge.checks.rules.equivalence import check_equivalence
from ontogauge.checks.rules.graph import check_graph
from ontogauge.checks.rules.logic import check_logic
from ontogauge.checks.rules.metadata import check_metadata
from ontogauge.checks.rules.parsing import build_diagnostics_table, build_parse_findings, check_parsing
from ontogauge.checks.rules.skos import check_skos
from ontogauge.checks.rules.texts import check_texts
from ontogauge.checks.scope import LocalScope, resolve_local_scope
from ontogauge.checks.summary import (
    DEFAULT_EXAMPLE_COUNT,
    RuleSummary,
    build_rule_summaries,
    describe_check_scope,
    format_headline,
    select_first_per_rule,
)
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.json_types import JsonObject
from ontogauge.runtime.validation import StringList, split_list

_CHECK_FUNCTIONS = (
    check_parsing,
    check_graph,
    check_texts,
    check_deprecation,
    check_equivalence,
    check_metadata,
    check_skos,
)
_RULE = pl.col("Rule Name")


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult:
    """The result of `check`.

    Attributes:
        ontology: The ontology that was checked.
        scope: The entities whose findings are reported.
        conventions: OBO, OWL or SKOS; determines the default rule levels.
        rule_levels: The level of each enabled rule.
        baseline: Accepted findings, which `findings` omits.
    """

    ontology: Ontology
    _raw_findings: pl.DataFrame  # For all entities, local or not, in `RAW_FINDING_SCHEMA`.
    scope: LocalScope
    conventions: Conventions
    rule_levels: Mapping[str, str]
    baseline: pl.DataFrame | None = None

    def __repr__(self) -> str:
        return f"<Check of {self.ontology.source}: {self.headline}>"

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(text)}</p>" for text in (self.headline, *self.remarks))

    @cached_property
    def _findings_with_notes(self) -> pl.DataFrame:
        return build_findings_table(self.ontology, self._raw_findings, self.scope, self.rule_levels)

    @property
    def all_findings(self) -> pl.DataFrame:
        """ROBOT's columns (`Level`, `Rule Name`, `Subject`, `Property`, `Value`) and `Label`, in priority order."""
        return self._findings_with_notes.drop("Note")

    @cached_property
    def findings(self) -> pl.DataFrame:
        """The rows of `all_findings` that are not in `baseline`."""
        if self.baseline is None:
            return self.all_findings
        return subtract_baseline(self.all_findings, self.baseline, self.ontology.prefixes)

    @property
    def robot_report(self) -> pl.DataFrame:
        """All findings, accepted ones included, as the ROBOT report that `check --output` writes."""
        return self.all_findings.select(ROBOT_COLUMNS)

    @property
    def github_annotations(self) -> list[str]:
        """The GitHub Actions workflow commands of `check --github`, for up to ten findings per level."""
        return list(format_workflow_commands(self.located(select_annotated_findings(self.findings)), self.ontology))

    @property
    def base_prefixes(self) -> tuple[str, ...]:
        """The IRI prefixes of the checked entities; empty if the scope is not defined by prefixes."""
        return self.scope.prefixes

    @cached_property
    def local_concept_count(self) -> int:
        """The number of declared concepts in `scope`."""
        return self.ontology.concepts.filter("declared", self.scope.is_local(pl.col("iri"))).height

    @property
    def headline(self) -> str:
        """One sentence with the concept, error and warning counts."""
        return format_headline(self.to_dict())

    @property
    def remarks(self) -> tuple[str, ...]:
        """Sentences that state what was and was not checked."""
        return tuple(describe_check_scope(self.to_dict()))

    @cached_property
    def rule_summaries(self) -> tuple[RuleSummary, ...]:
        """The findings grouped by rule, in priority order."""
        return self.summarize_by_rule(DEFAULT_EXAMPLE_COUNT)

    def summarize_by_rule(self, example_count: int) -> tuple[RuleSummary, ...]:
        """Return the findings grouped by rule, in priority order.

        Args:
            example_count: the maximum number of examples per rule.
        """
        return build_rule_summaries(
            self.findings, self.ontology, self.located(select_first_per_rule(self.findings, example_count))
        )

    def fails(self, level: str) -> bool:
        """Return whether any finding is at or above a level, as `--fail-on` does.

        Args:
            level: `error`, `warn`, `info` or `none`, in any case.
        """
        return count_failing_findings(self.findings, level) > 0

    def located(self, findings: pl.DataFrame) -> pl.DataFrame:
        """Return `findings` with the columns `Note`, `File` and `Line` (null if unknown).

        Args:
            findings: this result's `findings`, or a subset of them.
        """
        ontology, key_columns = self.ontology, ROBOT_COLUMNS[1:]
        notes = self._findings_with_notes.drop_nulls("Note").select(*key_columns, "Note")
        rows = findings.join(notes, on=key_columns, how="left", maintain_order="left")
        rows = rows.with_columns(Line=ontology.lines(ontology.prefixes.expand_curies(rows["Subject"])))
        parse_locations = build_parse_findings(ontology).unique(["rule", "property", "value"], keep="first")
        parse_locations = parse_locations.select("rule", "property", "value", File="file", parse_line="line")
        rows = rows.join(
            parse_locations,
            left_on=[_RULE, "Property", "Value"],
            right_on=["rule", "property", "value"],
            how="left",
            maintain_order="left",
        )
        line_number = pl.when(pl.col("File").is_null()).then("Line").otherwise("parse_line")
        return rows.select(*findings.columns, "Note", pl.col("File").fill_null(ontology.source), line_number)

    def with_findings(self, raw_findings: Iterable[pl.DataFrame]) -> "CheckResult":
        """Return a copy with further findings.

        Args:
            raw_findings: the output of additional rules, in `RAW_FINDING_SCHEMA`.
        """
        return replace(self, _raw_findings=pl.concat([self._raw_findings, *raw_findings]))

    def get_new_findings(self, old: "CheckResult") -> pl.DataFrame:
        """Return the findings that an earlier release does not have.

        Parse findings always count as new, because unparsed content can hide any number of new violations.

        Args:
            old: the result for the earlier release.
        """
        return self._subtract_findings(old, old.findings.filter(~_RULE.is_in(list(PARSE_RULES))))

    def get_resolved_findings(self, new: "CheckResult") -> pl.DataFrame:
        """Return the findings that a later release does not have.

        Args:
            new: the result for the later release.
        """
        return self._subtract_findings(new, new.findings)

    def _subtract_findings(self, other: "CheckResult", other_findings: pl.DataFrame) -> pl.DataFrame:
        """Return the findings that are not in `other_findings`, a subset of the findings of `other`.

        Retraining moves some edges across the `unrelated_edge` threshold, so a finding of that rule is returned
        only if its edge is not in `other.ontology`.
        """
        baselines = [other_findings]
        if (unrelated_edges := self.findings.filter(_RULE == "unrelated_edge")).height:
            ids, (sources, targets) = other.ontology.ids, other.ontology.edges["source", "target"]
            other_edges = pl.DataFrame({"Subject": ids.gather(sources), "Value": ids.gather(targets)})
            baselines.append(unrelated_edges.join(other_edges, on=other_edges.columns, how="semi"))
        return subtract_baseline(self.findings, pl.concat(baselines), self.ontology.prefixes, other.ontology.prefixes)

    def to_dict(self) -> JsonObject:
        """Return the counts as JSON-serializable values."""
        return {
            "file": self.ontology.source,
            "concepts": len(self.ontology),
            "findings": count_by_level(self.findings),
            "findings_by_rule": dict(self.findings.group_by(_RULE, maintain_order=True).len().iter_rows()),
            "accepted_findings": self.all_findings.height - self.findings.height,
            "problems": build_diagnostics_table(self.ontology).to_dicts(),
            "beyond_reasoner": None
            if self.ontology.inference is None
            else self.ontology.inference.unsupported_axiom_count,
            "conventions": self.conventions,
            "base_prefixes": list(self.base_prefixes),
            "own_concepts": self.local_concept_count,
        }


def check(
    ontology: OntologySource,
    *,
    root: StringList | None = None,
    base_prefixes: StringList = (),
    profile: ProfileSource | None = None,
    baseline: BaselineSource | None = None,
    **load_options: Unpack[LoadOptions],
) -> CheckResult:
    """Run every rule that needs no trained model on the ontology's own terms.

    Args:
        ontology: an `Ontology`, or the path or URL of one.
        root: the ids or names of terms. Use only these terms and their descendants.
        base_prefixes: the id spaces or IRI prefixes of the ontology's own terms, or `all`. By default they are
            derived from the ontology's IRI.
        profile: a mapping from rule names to levels (ERROR, WARN, INFO or OFF), or the path of a ROBOT profile.
        baseline: findings to accept: the `findings` of an earlier result, another data frame with ROBOT's columns, or
            the path of a report.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    profile, baseline = as_profile(profile), as_baseline(baseline)
    # Parse problems are findings here, and so are not also warnings.
    ontology = as_ontology(ontology, load_options, root, notices=False)
    ontology.require_concepts()
    scope, conventions = resolve_local_scope(ontology, split_list(base_prefixes)), detect_conventions(ontology)
    rule_levels = resolve_rule_levels(conventions, profile)
    context = RuleContext(ontology, scope, conventions == "OBO", rule_levels)
    tables = [
        *check_logic(ontology, scope),
        *(table for check_function in _CHECK_FUNCTIONS for table in check_function(context)),
    ]
    # A level in `profile` overrides the per-row levels of its rule.
    raw_findings = pl.concat(tables).with_columns(pl.when(~pl.col("rule").is_in(list(profile))).then("level"))
    return CheckResult(ontology, raw_findings, scope, conventions, rule_levels, baseline)


def build_robot_report(results: Sequence[CheckResult]) -> pl.DataFrame:
    """Return all findings of `results`, accepted ones included, in `ROBOT_COLUMNS`, plus `File` for several results."""
    tables = [result.robot_report for result in results]
    return concatenate_file_tables(tables, [result.ontology.source for result in results], "File")
