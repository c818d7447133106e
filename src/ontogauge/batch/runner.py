"""Batch assessment and matching, with a summary of all jobs."""

import inspect
import itertools
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Unpack

import polars as pl

from ontogauge.batch.cluster import run_jobs_on_cluster
from ontogauge.batch.inputs import find_ontology_files, generate_job_names, read_pairs, read_path_list, to_absolute_path
from ontogauge.batch.jobs import Job, JobResult
from ontogauge.batch.output_directory import JobRecord, OutputDirectory
from ontogauge.batch.process_pool import run_jobs_locally
from ontogauge.checks.baseline import BaselineSource, as_baseline
from ontogauge.checks.profile import ProfileSource, as_profile
from ontogauge.errors import OntogaugeError
from ontogauge.formats.frames import Frame, PandasData, standardize_columns, to_polars
from ontogauge.formats.tables import format_table
from ontogauge.loading.coercion import LoadOptions
from ontogauge.loading.loader import load
from ontogauge.matching.selection import DEFAULT_THRESHOLD
from ontogauge.report.batch_summary import BatchSummary, BatchTask, render_summary_page
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.progress import track_progress
from ontogauge.runtime.validation import (
    StringList,
    split_list,
    split_sources,
    validate_keywords,
)

PathOrPaths = PathLike | Iterable[PathLike]


@dataclass(frozen=True)
class _OutputSpec:
    """A task's summary columns, and the file name suffixes of a job's results."""

    input_columns: list[str]
    metric_schema: dict[str, Any]
    html_suffix: str
    data_suffixes: list[str]


_COUNT_COLUMNS = ("classes", "deprecated", "concepts", "is_a_edges", "errors", "warnings", "notes")
_FLOAT_COLUMNS = ("redundancy", "eapb", "eapb_no_text", "maximum", "definition_coverage")
_OUTPUT_SPECS = {
    "assess": _OutputSpec(
        ["file"],
        dict.fromkeys(_COUNT_COLUMNS, pl.Int64) | dict.fromkeys(_FLOAT_COLUMNS, pl.Float64),
        "report.html",
        ["assessment.json", "findings.tsv", "duplicates.tsv"],
    ),
    "match": _OutputSpec(
        ["source", "target"],
        {"mappings": pl.Int64, "expected_right": pl.Float64, "dropped": pl.Int64},
        "review.html",
        ["mappings.sssom.tsv"],
    ),
}


def batch_assess(
    files: PathOrPaths,
    folder: PathLike,
    *,
    file_list: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    html: bool = True,
    root: StringList | None = None,
    seed: int = 0,
    text: bool = True,
    base_prefixes: StringList = (),
    profile: ProfileSource | None = None,
    baseline: BaselineSource | None = None,
    **load_options: Unpack[LoadOptions],
) -> BatchSummary:
    """Run `assess` on many ontologies, on local processes or a Dask cluster.

    A failed job is reported in the summary and raises nothing. A completed job with unchanged inputs is skipped.

    Args:
        files: the paths or URLs of ontologies, or directories of them.
        folder: the output directory for each job's results, `summary.tsv` and `summary.html`.
        file_list: a file that lists further ontologies, one per line.
        workers: the number of local processes; by default one per CPU, up to eight.
        scheduler: the address of a Dask scheduler, whose workers must see the inputs at the same paths.
        html: whether to write an HTML page per job.
        seed: the seed of all random choices.
        root: the ids or names of terms. Use only these terms and their descendants.
        text: if false, train on the graph structure only, which is faster.
        base_prefixes: the id spaces or IRI prefixes of the ontology's own terms, or `all`. By default they are
            derived from the ontology's IRI.
        profile: a mapping from rule names to levels (ERROR, WARN, INFO or OFF), or the path of a ROBOT profile.
        baseline: findings to accept: the `findings` of an earlier result, another data frame with ROBOT's columns, or
            the path of a report.
        **load_options: how to load each ontology; see `LoadOptions`.
    """
    output_directory = OutputDirectory(folder)
    output_directory.register_inputs(path for path in (profile, baseline) if isinstance(path, str | os.PathLike))
    baseline = as_baseline(baseline)
    arguments = {
        "seed": seed,
        "text": text,
        "base_prefixes": split_list(base_prefixes),
        "profile": as_profile(profile),
        "baseline": None if baseline is None else baseline.rows(),
    }
    options = {
        "html": html,
        "reading": _normalize_load_options(load_options) | _serialize_root(root),
        "arguments": arguments,
    }
    job_inputs = [(file,) for file in _collect_files(files, file_list, output_directory)]
    if not job_inputs:
        raise OntogaugeError("no ontologies to assess; specify at least one file or directory")
    return _run_batch("assess", job_inputs, [], options, output_directory, workers, scheduler)


def batch_match(
    files: PathOrPaths,
    folder: PathLike,
    *,
    pairs: PathLike | Frame | Iterable[tuple[PathLike, PathLike]] | None = None,
    file_list: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    html: bool = True,
    root: StringList | None = None,
    seed: int = 0,
    top: int | None = None,
    background: PathOrPaths = (),
    threshold: float = DEFAULT_THRESHOLD,
    **load_options: Unpack[LoadOptions],
) -> BatchSummary:
    """Run `match` on many pairs of ontologies, on local processes or a Dask cluster.

    A failed job is reported in the summary and raises nothing. A completed job with unchanged inputs is skipped.

    Args:
        files: the paths or URLs of ontologies, or directories of them.
        folder: the output directory for each job's results, `summary.tsv` and `summary.html`.
        file_list: a file that lists further ontologies, one per line.
        workers: the number of local processes; by default one per CPU, up to eight.
        scheduler: the address of a Dask scheduler, whose workers must see the inputs at the same paths.
        html: whether to write an HTML page per job.
        seed: the seed of all random choices.
        pairs: (source, target) tuples, or a data frame or file with these columns; by default all pairs of `files`.
        root: the ids or names of terms. An ontology that has any of them is restricted to them and their descendants.
        top: list this many ranked candidates per source term instead of selecting mappings.
        background: the paths or URLs of ontologies through which to compose mappings.
        threshold: the minimum confidence of a mapping.
        **load_options: how to load each ontology; see `LoadOptions`.
    """
    output_directory = OutputDirectory(folder)
    ontology_files = _collect_files(files, file_list, output_directory)
    if pairs is None:
        pairs = itertools.combinations(ontology_files, 2)
    elif isinstance(pairs, str | os.PathLike):
        output_directory.register_inputs([pairs])
        pairs = read_pairs(pairs, ontology_files)
    elif isinstance(pairs, pl.DataFrame | PandasData):
        columns = _OUTPUT_SPECS["match"].input_columns
        pairs = standardize_columns(to_polars(pairs, columns), columns).select(columns).rows()
    path_pairs = [(str(source), str(target)) for source, target in pairs]
    if not (job_inputs := list({tuple(map(to_absolute_path, pair)): pair for pair in path_pairs}.values())):
        raise OntogaugeError("no pairs to match; specify at least two files or a table of pairs")
    arguments = {"seed": seed, "top": top, "threshold": threshold, **_serialize_root(root)}
    options = {"html": html, "reading": _normalize_load_options(load_options), "arguments": arguments}
    background_files = find_ontology_files(background, output_directory.is_generated)
    return _run_batch("match", job_inputs, background_files, options, output_directory, workers, scheduler)


def _collect_files(files: PathOrPaths, file_list: PathLike | None, output_directory: OutputDirectory) -> list[str]:
    paths: list[PathLike] = split_sources(files)
    if file_list is not None:
        output_directory.register_inputs([file_list])
        paths += read_path_list(file_list)
    return find_ontology_files(paths, output_directory.is_generated)


def _serialize_root(root: StringList | None) -> dict[str, list[str]]:
    """Return the keyword `root` for a job, if set. The worker splits it, because a label may contain a comma."""
    root_terms = split_list(root, is_single_item=bool)
    return {"root": root_terms} if root_terms else {}


def _normalize_load_options(load_options: LoadOptions) -> dict[str, object]:
    """Drop default values, so that passing one explicitly keeps a job's digest."""
    validate_keywords(load_options, LoadOptions.__annotations__)
    parameters = inspect.signature(load).parameters
    return {name: value for name, value in load_options.items() if value not in (parameters[name].default, {})}


def _run_batch(
    task: BatchTask,
    job_inputs: Sequence[tuple[str, ...]],
    background_files: list[str],
    options: dict[str, Any],
    output_directory: OutputDirectory,
    worker_count: int | None,
    scheduler: str | None,
) -> BatchSummary:
    """Run one job per item of `job_inputs`, and write the results and the summary to `output_directory`."""
    if worker_count is not None and (worker_count < 1 or scheduler is not None):
        raise OntogaugeError(
            "workers must be at least 1 and cannot be combined with scheduler, "
            f"got workers={worker_count}, scheduler={scheduler!r}"
        )
    spec, job_names = _OUTPUT_SPECS[task], generate_job_names(job_inputs)
    suffixes = spec.data_suffixes + [spec.html_suffix] * options["html"]
    file_names = ["summary.tsv", "summary.html", *(f"{name}.{suffix}" for name in job_names for suffix in suffixes)]
    output_directory.register_inputs(itertools.chain(*job_inputs, background_files))
    output_directory.prepare_outputs(file_names)
    previous_records = [output_directory.load_record(name) for name in job_names]
    jobs = [
        Job(
            task,
            [to_absolute_path(file) for file in (*files, *background_files)],
            options,
            record.input_digests if record else {},
        )
        for files, record in zip(job_inputs, previous_records, strict=True)
    ]
    rows: list[dict[str, Any]] = [dict(zip(spec.input_columns, files, strict=True)) for files in job_inputs]
    skipped_count = 0
    results = run_jobs_locally(jobs, worker_count) if scheduler is None else run_jobs_on_cluster(jobs, scheduler)
    with closing(results):
        for index, result in track_progress(results, f"Batch {task}", len(jobs)):
            skipped_count += result.status == "unchanged"
            rows[index] |= _finalize_job(result, job_names[index], previous_records[index], output_directory)
    string_schema = dict.fromkeys([*spec.input_columns, "status"], pl.String)
    schema: dict[str, Any] = string_schema | spec.metric_schema | {"message": pl.String, "results": pl.List(pl.String)}
    table = pl.DataFrame([[row.get(column) for column in schema] for row in rows], schema, orient="row")
    summary = BatchSummary(task, table, skipped_count)
    output_directory.write_file("summary.tsv", format_table(summary.table))
    output_directory.write_file("summary.html", render_summary_page(summary))
    return summary


def _finalize_job(
    result: JobResult, job_name: str, previous_record: JobRecord | None, output_directory: OutputDirectory
) -> dict[str, Any]:
    """Save `result` if it is new, and return the job's values for the summary table."""
    try:
        record = output_directory.save_result(job_name, result) if result.status == "done" else previous_record
    except OntogaugeError as error:
        result, record = JobResult("failed", str(error)), None
    if result.status == "failed" or record is None:
        return {"status": "failed", "message": result.message}
    return record.metrics | {"status": "done", "message": record.message, "results": list(record.file_digests)}
