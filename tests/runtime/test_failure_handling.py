"""End-to-end tests of interrupts, full disks, closed pipes and unwritable paths."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ontogauge.errors import OntogaugeError
from ontogauge.runtime.output import validate_output_paths, write_atomically

CLI_COMMAND = [sys.executable, "-m", "ontogauge"]
TIMEOUT_SECONDS = 60


def start_cli(*arguments, **popen_options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*CLI_COMMAND, *map(str, arguments)], text=True, **streams | popen_options)


def wait_for_exit(process):
    stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    return process.returncode, stdout, stderr


@pytest.fixture
def ontology_path(examples_directory):
    return examples_directory / "kitchen.obo"


def test_write_atomically_keeps_old_file_on_interrupt(write_file, tmp_path, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    path = write_file("out.tsv", "old")
    monkeypatch.setattr(Path, "replace", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, "new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_write_atomically_preserves_symlinks_and_permissions(write_file, tmp_path):
    path, link = write_file("out.tsv", "old"), tmp_path / "link"
    path.chmod(0o640)
    link.symlink_to(path)
    write_atomically(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_validate_output_paths_rejects_conflicting_or_unwritable_paths(write_file, tmp_path):
    path = write_file("in.obo", "x")
    os.link(path, tmp_path / "alias")
    for outputs, expected_message in [
        ([tmp_path / "alias"], "is also an input"),
        ([tmp_path / "a", tmp_path / "." / "a"], "two outputs"),
        ([tmp_path], "is a directory"),
        ([tmp_path / "missing" / "a"], "cannot be written"),
    ]:
        with pytest.raises(OntogaugeError, match=expected_message):
            validate_output_paths(outputs, [path, None, "-"])
    validate_output_paths(["-", None, os.devnull, tmp_path / "new"], ["-", path])


@pytest.mark.parametrize(
    "command",
    [
        "assess IN --findings",
        "assess IN --html",
        "diff IN IN --html",
        "duplicates IN -o",
        "similar IN a -o",
        "train IN -o",
        "match IN IN -o",
    ],
)
def test_commands_validate_outputs_before_reading_inputs(run_cli, write_file, tmp_path, command):
    path = write_file("in", "not an ontology: reading this file first would give a different error")
    arguments = [path if token == "IN" else token for token in command.split()]
    for output, expected_message in [(path, "is also an input"), (tmp_path / "missing" / "out", "cannot be written")]:
        result = run_cli(*arguments, output)
        assert result.returncode == 2
        assert expected_message in result.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_exits_without_output(tmp_path, signal_number):
    os.mkfifo(tmp_path / "pipe")
    process = start_cli(
        *("similar", tmp_path / "pipe", "kettle", "-o", tmp_path / "out.tsv"),
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),
    )
    with (tmp_path / "pipe").open("wb"):  # Blocks until the program opens the pipe for reading.
        process.send_signal(signal_number)
        assert wait_for_exit(process) == (128 + signal_number, "", "")
    assert os.listdir(tmp_path) == ["pipe"]  # noqa: PTH208


def test_signal_suppressed_by_library_still_exits():
    code = """
import contextlib, signal, time
from ontogauge.cli import app
def suppress_signal():
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGTERM)
    time.sleep(100)
app.app, app._SHUTDOWN_TIMEOUT_SECONDS = suppress_signal, 0.1
app.main()"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=TIMEOUT_SECONDS)
    assert (result.returncode, result.stderr) == (143, b"")


def test_full_disk_keeps_old_file(ontology_path, write_file, tmp_path):
    path = write_file("out.tsv", "old")
    process = start_cli(
        *("similar", ontology_path, "kettle", "--measure", "lin", "-o", path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    return_code, _, stderr = wait_for_exit(process)
    assert (return_code, stderr.splitlines()[-1]) == (2, f"error: {path}: cannot be written: File too large")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_stdout_reports_error(ontology_path):
    with Path("/dev/full").open("w") as full_device:
        result = wait_for_exit(start_cli("stats", ontology_path, stdout=full_device))
    assert result == (2, None, "error: standard output: No space left on device\n")


def test_closed_pipe_exits_without_output(ontology_path):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = start_cli("stats", ontology_path, stdout=write_fd)
    os.close(write_fd)
    assert wait_for_exit(process) == (141, None, "")


def test_concurrent_runs_agree_with_shared_or_unwritable_cache(ontology_path, write_file, tmp_path):
    def start_similar(**variables):
        environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
        return start_cli("similar", ontology_path, "kettle", "--measure", "mahalanobis", env=environment | variables)

    # Even root cannot create a directory under a regular file.
    uncached_process = start_similar(HOME=str(write_file("file", "") / "home"))
    cached_processes = [start_similar(ONTOGAUGE_CACHE=str(tmp_path / "cache")) for _ in range(2)]
    uncached_result, *cached_results = map(wait_for_exit, [uncached_process, *cached_processes])
    assert (uncached_result[0], uncached_result[1].count("\n") > 1) == (0, True)
    assert cached_results == [uncached_result] * 2
    assert [entry.suffix for entry in (tmp_path / "cache" / "models").iterdir()] == [".safetensors"]
