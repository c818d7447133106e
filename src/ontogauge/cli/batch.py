"""The command `batch`."""

from typing import Annotated, Literal

import typer

from ontogauge.cli import options
from ontogauge.cli.options import Level
from ontogauge.cli.output import emit_table, print_diagnostic
from ontogauge.cli.quality import exit_if_failed
from ontogauge.errors import OntogaugeError

_PRINTED_COLUMNS = {
    "assess": ["file", "status", "concepts", "errors", "warnings", "redundancy", "eapb"],
    "match": ["source", "target", "status", "mappings", "expected_right"],
}


def run_batch(
    loading: options.LoadingOptions,
    task: Annotated[Literal["assess", "match"], typer.Argument(metavar="assess|match", help="The command to run.")],
    output: options.RequiredOutput,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Ontologies, or directories of them.")
    ] = None,
    file_list: options.FileList = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    no_html: options.NoHtml = False,
    seed: options.Seed = 0,
    fail_on: options.FailOn = Level.NONE,
    profile: options.Profile = None,
    baseline: options.Baseline = None,
    base_prefixes: options.BasePrefixes = None,
    no_text: options.NoText = False,
    pairs: options.Pairs = None,
    top: options.OptionalTop = None,
    background: options.Background = None,
    threshold: options.Threshold = None,
) -> None:
    """Assess or match many ontologies, on local processes or a Dask cluster.

    --output is the directory for the results and the summary. A rerun skips finished jobs whose inputs are unchanged.
    --fail-on, --profile, --baseline, --base-prefix and --no-text are for assess. --pairs, --top, --background and
    --threshold are for match; --pairs has the columns source and target, and defaults to every pair of files.
    """
    if task == "assess" and (pairs or top is not None or background or threshold is not None):
        raise typer.BadParameter("--pairs, --top, --background and --threshold are for batch match")
    if task == "match" and (fail_on != Level.NONE or profile or baseline or base_prefixes or no_text):
        raise typer.BadParameter("--fail-on, --profile, --baseline, --base-prefix and --no-text are for batch assess")

    from ontogauge.batch.runner import batch_assess, batch_match
    from ontogauge.matching.selection import DEFAULT_THRESHOLD

    if task == "assess":
        summary = batch_assess(
            files or (),
            output,
            file_list=file_list,
            workers=workers,
            scheduler=scheduler,
            html=not no_html,
            root=loading.root,
            seed=seed,
            text=not no_text,
            base_prefixes=base_prefixes or (),
            profile=profile,
            baseline=baseline,
            **loading.keywords,
        )
    else:
        summary = batch_match(
            files or (),
            output,
            file_list=file_list,
            workers=workers,
            scheduler=scheduler,
            html=not no_html,
            root=loading.root,
            seed=seed,
            pairs=pairs,
            top=top,
            background=background or (),
            threshold=DEFAULT_THRESHOLD if threshold is None else threshold,
            **loading.keywords,
        )
    emit_table(summary.table.select(_PRINTED_COLUMNS[task]))
    for note in summary.job_messages:
        print_diagnostic(note)
    skipped_note = f" Skipped as unchanged: {summary.skipped:,}." if summary.skipped else ""
    message = f"{summary.headline}{skipped_note} See {output / 'summary.html'}"
    if summary.failed.height:
        raise OntogaugeError(message)
    print_diagnostic(message)
    if task == "assess":
        exit_if_failed(summary.find_failing_files(fail_on), fail_on)
