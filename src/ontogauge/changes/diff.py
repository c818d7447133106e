"""Diff of two releases: their statements, entailments, findings and metrics."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Unpack

import polars as pl

from ontogauge.assessment.metrics import MetricRecord, TextTable
from ontogauge.assessment.stats import stats
from ontogauge.changes.change_lines import build_change_lines
from ontogauge.changes.change_set import ChangeSet, compute_change_sets
from ontogauge.changes.metrics import compare_metrics, format_metric_changes
from ontogauge.changes.name_resolver import NameResolver
from ontogauge.changes.summary import format_diff_headline
from ontogauge.checks.checker import CheckResult, check
from ontogauge.checks.findings import ROBOT_COLUMNS, count_failing_findings
from ontogauge.checks.multi_file import shorten_file_names
from ontogauge.checks.profile import ProfileSource, as_profile
from ontogauge.checks.registry import PARSE_RULES
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.ontology.lookup import extract_branch, split_terms
from ontogauge.runtime.json_types import JsonObject
from ontogauge.runtime.validation import StringList, split_list, validate_range

if TYPE_CHECKING:
    from ontogauge.assessment.assessor import Assessment


@dataclass(frozen=True, eq=False, repr=False)
class OntologyDiff:
    """The result of `diff`.

    Attributes:
        old: The `Assessment` of the earlier release, or its `CheckResult` if `quick=True`.
        new: The same for the later release.
        changes: Changes to local terms and properties, general axioms and the header.
        imported: Changes to all other entities.
        new_findings: The findings of only the later release, with the columns of `CheckResult.findings`.
        resolved_findings: The findings of only the earlier release.
    """

    old: "Assessment | CheckResult"
    new: "Assessment | CheckResult"
    changes: ChangeSet
    imported: ChangeSet
    new_findings: pl.DataFrame
    resolved_findings: pl.DataFrame
    _name_resolver: NameResolver

    def __repr__(self) -> str:
        return f"<Diff from {' to '.join(self.file_names)}: {self.headline}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.headline)}</p>{self.build_metric_table().to_html()}"

    @property
    def file_names(self) -> list[str]:
        """The base names of the old and the new file, or the full paths if the base names collide."""
        return shorten_file_names([self.old.ontology.source, self.new.ontology.source])

    @property
    def check_results(self) -> list[CheckResult]:
        """The check results of the old and the new release."""
        return [_get_check_result(result) for result in (self.old, self.new)]

    @cached_property
    def headline(self) -> str:
        """A few sentences with the counts of changes and findings."""
        return format_diff_headline(
            self.changes, self.imported, self.new_findings.height, self.resolved_findings.height
        )

    @property
    def table(self) -> pl.DataFrame:
        """Every changed statement, as `diff --output` writes it: the columns of `ChangeSet.edits`, and `imported`."""
        return pl.concat(
            [self.changes.edits.with_columns(imported=False), self.imported.edits.with_columns(imported=True)]
        )

    @cached_property
    def change_lines(self) -> pl.DataFrame:
        """`changes` as display lines; see `build_change_lines`."""
        return build_change_lines(self.changes, self._name_resolver)

    @cached_property
    def imported_change_lines(self) -> pl.DataFrame:
        """`imported` as display lines; see `build_change_lines`."""
        return build_change_lines(self.imported, self._name_resolver)

    @cached_property
    def metric_changes(self) -> pl.DataFrame:
        """One row per metric: `key`, `name`, `old`, `new`, `change` and `within_noise`.

        `change` is null if either value is. `within_noise` is true if a different seed could explain the change.
        """
        return compare_metrics(*self._metric_records)

    @cached_property
    def _metric_records(self) -> list[MetricRecord]:
        return [
            stats(result.ontology).to_dict() | result.to_dict() if isinstance(result, CheckResult) else result.to_dict()
            for result in (self.old, self.new)
        ]

    def fails(self, level: str) -> bool:
        """Return whether any new finding is at or above a level, as `--fail-on` does.

        Args:
            level: `error`, `warn`, `info` or `none`, in any case.
        """
        return count_failing_findings(self.new_findings, level) > 0

    def build_metric_table(self) -> TextTable:
        """Return the metrics that changed, formatted for display."""
        return format_metric_changes(self.metric_changes)

    def to_markdown(self, top: int | None = None) -> str:
        """Return the report that `diff --markdown` prints.

        Args:
            top: the maximum number of entries per section; by default as many as fit a pull request comment.
        """
        from ontogauge.changes.text_report import render_markdown

        validate_range("top", top, 0)
        return render_markdown(self, top)

    def to_dict(self) -> JsonObject:
        """Return the changes, findings and metrics as JSON-serializable values."""
        metric_changes = self.metric_changes.select("key", "change", "within_noise")
        return {
            **self.changes.to_dict(),
            "imported": self.imported.to_dict(),
            "new_findings": self.new_findings.select(ROBOT_COLUMNS).to_dicts(),
            "resolved_findings": self.resolved_findings.select(ROBOT_COLUMNS).to_dicts(),
            "old": self._metric_records[0],
            "new": self._metric_records[1],
            "change": metric_changes.rows_by_key("key", named=True, unique=True),
        }


def diff(
    old: OntologySource,
    new: OntologySource,
    *,
    quick: bool = False,
    root: StringList | None = None,
    seed: int = 0,
    text: bool = True,
    base_prefixes: StringList = (),
    profile: ProfileSource | None = None,
    **load_options: Unpack[LoadOptions],
) -> OntologyDiff:
    """Compare two releases of an ontology: their statements, entailments, findings and metrics.

    Args:
        old: the earlier release: an `Ontology`, or the path or URL of one.
        new: the later release, in any of these forms.
        quick: run `check` instead of `assess` on each release, which skips training, entropy and redundancy.
        root: the ids or names of terms. Compare only their branches. Pass it here and not to `load`, so that a term
            that left a branch is reported as moved, not as removed.
        seed: the seed of all random choices.
        text: if false, train on the graph structure only, which is faster.
        base_prefixes: the id spaces or IRI prefixes of the ontology's own terms, or `all`. By default they are
            derived from the ontology's IRI.
        profile: a mapping from rule names to levels (ERROR, WARN, INFO or OFF), or the path of a ROBOT profile.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    profile, base_prefixes = as_profile(profile), split_list(base_prefixes)
    old, new = as_ontology(old, load_options), as_ontology(new, load_options)
    root_terms = split_terms([old, new], root)
    releases = [extract_branch(ontology, root_terms) for ontology in (old, new)]
    for release in releases:
        release.require_concepts()
    results: list[Assessment | CheckResult]
    if quick:
        with ThreadPoolExecutor() as executor:
            results = list(
                executor.map(lambda release: check(release, base_prefixes=base_prefixes, profile=profile), releases)
            )
    else:
        from ontogauge.assessment.assessor import assess

        results = [
            assess(release, seed=seed, text=text, base_prefixes=base_prefixes, profile=profile) for release in releases
        ]
    old_check, new_check = map(_get_check_result, results)
    branch_iris = pl.concat([release.iris for release in releases]) if root_terms else None
    local_changes, imported_changes = compute_change_sets(old, new, [old_check.scope, new_check.scope], branch_iris)
    new_findings = _add_existing_root_causes(new_check.get_new_findings(old_check), new_check, local_changes)
    resolved_findings = old_check.get_resolved_findings(new_check)
    if not root_terms and not local_changes and not imported_changes:
        # Some rules depend on the syntax. If the statements are identical, only parse findings are real differences.
        is_parse_finding = pl.col("Rule Name").is_in(list(PARSE_RULES))
        new_findings = new_findings.filter(is_parse_finding)
        resolved_findings = resolved_findings.filter(is_parse_finding)
    return OntologyDiff(
        results[0], results[1], local_changes, imported_changes, new_findings, resolved_findings, NameResolver(old, new)
    )


def _get_check_result(result: "Assessment | CheckResult") -> CheckResult:
    return result if isinstance(result, CheckResult) else result.check


def _add_existing_root_causes(new_findings: pl.DataFrame, new_check: CheckResult, changes: ChangeSet) -> pl.DataFrame:
    """Prepend the existing `unsatisfiable_class` findings if classes became unsatisfiable without a new root cause.

    Only root causes are findings, so such a change would otherwise have no new finding.
    """
    is_root_cause = pl.col("Rule Name") == "unsatisfiable_class"
    if changes.unsatisfiable.filter(change="new").is_empty() or new_findings.filter(is_root_cause).height:
        return new_findings
    return pl.concat([new_check.findings.filter(is_root_cause), new_findings])
