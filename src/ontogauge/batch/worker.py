"""The worker program: it reads one JSON job per line of stdin and writes one JSON result per line of stdout."""

import hashlib
import json
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from dataclasses import replace
from queue import SimpleQueue

from ontogauge.batch.jobs import Job, JobResult
from ontogauge.errors import OntogaugeError, OntogaugeWarning
from ontogauge.runtime.output import compute_file_checksum
from ontogauge.version import __version__


def run_job(job: Job) -> JobResult:
    """Run `job`. An exception becomes a failed result, and warnings become the result's `message`."""
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", OntogaugeWarning)
        try:
            result = _run_if_changed(job)
        except OntogaugeError as error:
            return JobResult("failed", _join_messages([error], job))
        except Exception as error:
            return JobResult("failed", f"{type(error).__name__}: {error}")
    messages = [warning.message for warning in caught_warnings if issubclass(warning.category, OntogaugeWarning)]
    return replace(result, message=_join_messages(messages, job) or None)


def _join_messages(messages: Sequence[object], job: Job) -> str:
    """Join the distinct `messages`. If `job` has one input, strip its path, which the summary already shows."""
    path_prefix = f"{job.inputs[0]}: " if len(job.inputs) == 1 else ""
    return "; ".join(dict.fromkeys(str(message).removeprefix(path_prefix) for message in messages))


def _run_if_changed(job: Job) -> JobResult:
    """Run `job` unless its input digests equal `job.previous_digests`.

    File checksums decide this without loading, unless an input is a URL or has imports.
    """
    checksums = [_compute_optional_checksum(path) for path in job.inputs]
    input_digests = {"files": _hash_json([__version__, job.task, job.options, job.inputs, checksums])}
    if input_digests == job.previous_digests:
        return JobResult("unchanged")

    from ontogauge.loading.loader import load

    ontologies = [load(path, **job.options["reading"]) for path in job.inputs]
    if None in checksums or any(ontology.header.imports for ontology in ontologies):
        loaded_state = [[ontology.asserted_axioms.digest, repr(ontology.problems)] for ontology in ontologies]
        input_digests["loaded"] = _hash_json(loaded_state)
    if input_digests == job.previous_digests:
        return JobResult("unchanged")

    from ontogauge.batch.tasks import TASK_FUNCTIONS

    metrics, file_contents = TASK_FUNCTIONS[job.task](ontologies, job.options["arguments"], job.options["html"])
    return JobResult("done", metrics=metrics, file_contents=file_contents, input_digests=input_digests)


def _compute_optional_checksum(path: str) -> str | None:
    """Return the file's checksum, or None for a URL or an unreadable file, for which `load` has the better error."""
    return compute_file_checksum(path) if os.path.isfile(path) and os.access(path, os.R_OK) else None  # noqa: PTH113


def _hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def main() -> None:
    job_queue: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_enqueue_jobs, args=[job_queue], daemon=True).start()
    # Redirect stdout to stderr, so that a library's output is not parsed as a result.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as result_stream:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        while True:
            print(run_job(Job.from_json(job_queue.get())).to_json(), file=result_stream, flush=True)


def _enqueue_jobs(job_queue: SimpleQueue[str]) -> None:
    """Copy the lines of stdin to `job_queue`. Exit at EOF: the parent has exited, so no result is awaited."""
    # Bypass sys.stdin: this thread would hold its lock when a crash shuts the interpreter down.
    for line in os.fdopen(os.dup(sys.stdin.fileno())):
        job_queue.put(line)
    os._exit(0)


if __name__ == "__main__":
    main()
