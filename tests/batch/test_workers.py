"""Real subprocesses and a Dask cluster on loopback. A job that reads a named pipe blocks until the test kills it."""

import glob
import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.batch import cluster
from ontogauge.batch.runner import batch_match

psutil = pytest.importorskip("psutil")
distributed = pytest.importorskip("distributed")

TIMEOUT_SECONDS = 120


@pytest.fixture
def pairs(write_ontology):
    """Three jobs: one that blocks, one with an invalid file, and one that succeeds."""
    os.mkfifo("blocking.obo")
    Path("bad.obo").write_text("")
    source, target = write_ontology("a.obo", "A"), write_ontology("b.obo", "B")
    return [("blocking.obo", target), ("bad.obo", target), (source, target)]


def wait_until(get_value):
    """Poll `get_value` until it returns a truthy value, and return that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@contextmanager
def wait_for_blocked_process():
    """Open the named pipe, and yield the descendant process that is blocked reading it."""
    pipe_path = os.path.realpath("blocking.obo")

    def find_reader():
        for child in psutil.Process().children(recursive=True):
            for descriptor in glob.glob(f"/proc/{child.pid}/fd/*"):  # noqa: PTH207
                with suppress(OSError):  # The descriptor was closed after the listing.
                    if os.readlink(descriptor) == pipe_path:  # noqa: PTH115
                        return child
        return None

    with open(pipe_path, "r+b", buffering=0):  # noqa: PTH123
        yield wait_until(find_reader)


requires_procfs = pytest.mark.skipif(sys.platform != "linux", reason="finds the process to kill through /proc")


@requires_procfs
def test_killed_worker_process_fails_only_its_own_job(pairs):
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(batch_match, [], "out", pairs=pairs, workers=1)
        with wait_for_blocked_process() as process:
            process.kill()
        table = future.result().table
    assert table["status"].to_list() == ["failed", "failed", "done"]
    assert "killed by signal 9" in table["message"][0]
    assert "bad.obo: the file is empty" in table["message"][1]
    assert og.read_mappings("out/a.obo--b.obo.mappings.sssom.tsv").table.height == 3
    assert not [child for child in psutil.Process().children() if "ontogauge.batch.worker" in child.cmdline()]


@requires_procfs
def test_killed_dask_worker_fails_only_its_own_job(pairs):
    import dask

    # With allowed-failures at 0, Dask immediately fails every job that was assigned to the dead worker.
    dask_config = {"distributed.scheduler.allowed-failures": 0, "distributed.scheduler.worker-saturation": "inf"}
    loopback_options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with (
        dask.config.set(dask_config),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, silence_logs=50, **loopback_options
        ) as local_cluster,
        ThreadPoolExecutor(1) as executor,
    ):
        future = executor.submit(batch_match, [], "out", pairs=pairs, scheduler=local_cluster.scheduler_address)
        for _ in ("first round", "isolated retry"):
            with wait_for_blocked_process() as process:
                process.parent().kill()
                # The job's subprocess must not outlive its Dask worker.
                wait_until(lambda: not Path(f"/proc/{process.pid}/fd/0").exists())
        table = future.result().table
    assert table["status"].to_list() == ["failed", "failed", "done"]
    assert "KilledWorker" in table["message"][0]
    expected = og.match(og.load("a.obo"), og.load("b.obo")).to_text()
    assert Path("out/a.obo--b.obo.mappings.sssom.tsv").read_text() == expected
    assert batch_match(["a.obo", "b.obo"], "out").skipped == 1


def test_cluster_without_scheduler_or_extra_raises_error(pairs, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{non_listening_socket.getsockname()[1]}"
        with pytest.raises(og.OntogaugeError, match="cannot connect to a Dask scheduler"):
            batch_match([], "out", pairs=pairs, scheduler=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(og.OntogaugeError, match=r"ontogauge\[cluster\]"):
            batch_match([], "out", pairs=pairs, scheduler=address)
