"""The commands `stats`, `check`, `reason`, `assess` and `diff`."""

import sys
from typing import Annotated

import typer

from ontogauge.cli import options
from ontogauge.cli.options import Level
from ontogauge.cli.output import emit_json, emit_table, emit_text, print_diagnostic
from ontogauge.runtime.output import validate_output_paths, write_atomically

_DEFAULT_CHECK_EXAMPLES = 5
_DEFAULT_DIFF_ENTRIES = 20


def run_stats(
    loading: options.LoadingOptions,
    files: options.OntologyFiles,
    output: options.Output = None,
    as_json: options.Json = False,
) -> None:
    """Count classes, properties and edges, and describe the hierarchy."""
    validate_output_paths([output], files)
    from ontogauge.assessment.metrics import STATS_METRICS, build_comparison_table, build_metrics_frame
    from ontogauge.assessment.stats import stats

    records = [stats(path, root=loading.root, **loading.keywords).to_dict() for path in files]
    if as_json:
        emit_json(records, output)
    elif output is None and sys.stdout.isatty():
        from ontogauge.cli.terminal import TerminalPrinter

        TerminalPrinter().print_table(build_comparison_table(records, STATS_METRICS))
    else:
        emit_table(build_metrics_frame(records, STATS_METRICS), output)


def run_check(
    loading: options.LoadingOptions,
    files: options.OntologyFiles,
    output: options.Output = None,
    as_json: options.Json = False,
    summary: options.Summary = False,
    github: options.GitHub = False,
    top: options.Top = _DEFAULT_CHECK_EXAMPLES,
    fail_on: options.FailOn = Level.ERROR,
    profile: options.Profile = None,
    baseline: options.Baseline = None,
    base_prefixes: options.BasePrefixes = None,
) -> None:
    """Find what to fix, without training: ROBOT's rules, the reasoner's findings and more.

    --output writes every finding, as a ROBOT report. --top limits the examples of each rule in the summary.
    """
    validate_output_paths([output], [*files, profile, baseline])
    if as_json and (summary or github):
        raise typer.BadParameter("--json cannot be combined with --summary or --github")

    from ontogauge.checks.baseline import as_baseline
    from ontogauge.checks.checker import build_robot_report, check
    from ontogauge.checks.profile import as_profile

    rule_levels, accepted_findings = as_profile(profile), as_baseline(baseline)
    results = [
        check(
            path,
            root=loading.root,
            base_prefixes=base_prefixes or (),
            profile=rule_levels,
            baseline=accepted_findings,
            **loading.keywords,
        )
        for path in files
    ]
    is_table_piped = str(output) == "-" or not (output or as_json or summary or github or sys.stdout.isatty())
    if output or is_table_piped:
        emit_table(build_robot_report(results), output)
    if as_json:
        emit_json([result.to_dict() | {"rows": result.located(result.findings).to_dicts()} for result in results])
    else:
        from ontogauge.cli.terminal import print_check_results

        print_check_results(results, top, stderr=is_table_piped, github=github)
        if not output and not is_table_piped and any(result.findings.height > top for result in results):
            print_diagnostic("To list every finding, add -o findings.tsv.")
    exit_if_failed([result.ontology.source for result in results if result.fails(fail_on)], fail_on)


def run_reason(loading: options.LoadingOptions, file: options.OntologyFile, output: options.Output = None) -> None:
    """Print the inferred hierarchy: direct parents, equivalent classes and unsatisfiable classes."""
    validate_output_paths([output], [file])
    ontology = loading.load(file)
    from ontogauge.reasoning.taxonomy import reason, summarize_taxonomy

    table = reason(ontology)
    emit_table(table, output)
    print_diagnostic(summarize_taxonomy(ontology, table))


def run_assess(
    loading: options.LoadingOptions,
    files: options.OntologyFiles,
    output: options.Output = None,
    as_json: options.Json = False,
    html: options.Html = None,
    findings: options.Findings = None,
    shares: options.Shares = None,
    fail_on: options.FailOn = Level.NONE,
    profile: options.Profile = None,
    baseline: options.Baseline = None,
    base_prefixes: options.BasePrefixes = None,
    no_text: options.NoText = False,
    wikipedia: options.UseWikipedia = False,
    contact: options.Contact = None,
    exact: options.Exact = False,
    seed: options.Seed = 0,
) -> None:
    """Assess ontologies: what to fix, how redundant they are, and their entropy.

    --output writes a table of the metrics with one row per file, or with --json the JSON.
    """
    validate_output_paths([output, html, findings, shares], [*files, profile, baseline])
    if wikipedia and no_text:
        raise typer.BadParameter("--wikipedia cannot be combined with --no-text, which reads no text")

    from ontogauge.assessment.assessor import assess
    from ontogauge.assessment.comparison import compare
    from ontogauge.checks.baseline import as_baseline
    from ontogauge.checks.profile import as_profile

    rule_levels, accepted_findings = as_profile(profile), as_baseline(baseline)
    # Every file is validated before the first is trained on.
    ontologies = [loading.load(path) for path in files]
    for ontology in ontologies:
        ontology.require_concepts()
    comparison = compare(
        assess(
            ontology,
            seed=seed,
            text=not no_text,
            wikipedia=wikipedia,
            contact=contact,
            base_prefixes=base_prefixes or (),
            profile=rule_levels,
            baseline=accepted_findings,
            exact=exact,
        )
        for ontology in ontologies
    )
    assessments = comparison.assessments
    if findings:
        emit_table(comparison.robot_report, findings)
    if shares:
        emit_table(comparison.shares, shares)
    if html:
        from ontogauge.report.html import write_html

        write_html(comparison if len(files) > 1 else assessments[0], html)
    if as_json:
        emit_json(comparison.to_list(), output)
    elif output:
        emit_table(comparison.table, output)
    if not as_json and str(output) != "-":
        from ontogauge.cli.terminal import print_comparison

        print_comparison(comparison)
        if not findings and any(assessment.findings.height for assessment in assessments):
            print_diagnostic("To list every finding, add --findings findings.tsv.")
    exit_if_failed([assessment.ontology.source for assessment in assessments if assessment.fails(fail_on)], fail_on)


def run_diff(
    loading: options.LoadingOptions,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The earlier release.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The later release.")],
    output: options.Output = None,
    quick: options.Quick = False,
    as_json: options.Json = False,
    as_markdown: options.Markdown = False,
    html: options.Html = None,
    top: options.OptionalTop = None,
    fail_on: options.FailOn = Level.NONE,
    profile: options.Profile = None,
    base_prefixes: options.BasePrefixes = None,
    no_text: options.NoText = False,
    seed: options.Seed = 0,
) -> None:
    """Show what changed between two releases, what that implies, and the new findings.

    --output writes a table of the changed statements, or with --json or --markdown that text. --top defaults to 20,
    and in Markdown to as many entries as fit a pull request comment.
    """
    validate_output_paths([output, html], [old, new, profile])
    if as_json and as_markdown:
        raise typer.BadParameter("--json cannot be combined with --markdown")

    from ontogauge.changes.diff import diff

    result = diff(
        old,
        new,
        quick=quick,
        root=loading.root,
        seed=seed,
        text=not no_text,
        base_prefixes=base_prefixes or (),
        profile=profile,
        **loading.keywords,
    )
    if html:
        from ontogauge.report.diff_page import render_diff_page  # `write_html` would import the training code.

        write_atomically(html, render_diff_page(result))
    if as_json:
        emit_json(result.to_dict(), output)
    elif as_markdown:
        emit_text(result.to_markdown(top), output)
    elif output:
        emit_table(result.table, output)
    if not as_json and not as_markdown and str(output) != "-":
        from ontogauge.cli.terminal import print_diff

        print_diff(result, _DEFAULT_DIFF_ENTRIES if top is None else top)
    exit_if_failed([new] if result.fails(fail_on) else [], fail_on)


def exit_if_failed(failed_paths: list[str], level: Level) -> None:
    """Exit with 1 if any file has findings at `level` or above."""
    if failed_paths:
        print_diagnostic(f"failed: findings at level {level.upper()} or above in {', '.join(failed_paths)}")
        raise typer.Exit(1)
