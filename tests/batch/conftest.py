import pytest

from ontogauge.batch import runner
from ontogauge.batch.jobs import Job, JobResult
from ontogauge.batch.worker import run_job


@pytest.fixture
def write_ontology(tmp_path, monkeypatch):
    """Change to `tmp_path`, and return a function that writes a small ontology there and returns its relative path."""
    monkeypatch.chdir(tmp_path)

    def write_ontology(path, prefix="T", header="", labels=("vessel", "pan", "pot")):
        stanzas = [
            f"[Term]\nid: {prefix}:{index}\nname: {label}\n" + f"is_a: {prefix}:0\n" * bool(index)
            for index, label in enumerate(labels)
        ]
        text = "\n".join([f"format-version: 1.4\nontology: {prefix.lower()}\n{header}", *stanzas])
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
        return path

    return write_ontology


@pytest.fixture
def in_process_workers(monkeypatch):
    """Run jobs in this process to avoid the workers' import time. Jobs and results still round-trip through JSON."""

    def run_jobs_in_process(jobs, _):
        for index, job in enumerate(jobs):
            yield index, JobResult.from_json(run_job(Job.from_json(job.to_json())).to_json())

    monkeypatch.setattr(runner, "run_jobs_locally", run_jobs_in_process)
