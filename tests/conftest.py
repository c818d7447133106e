import os
import subprocess
import sys
from pathlib import Path

import pytest

import ontogauge as og

REPOSITORY = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def _isolate_cache(tmp_path_factory):
    """Point the cache at a temporary directory, so that tests never use the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONTOGAUGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data_directory():
    """The directory of real ontologies and reference data."""
    directory = Path(os.environ.get("ONTOGAUGE_DATA") or REPOSITORY.parent / "shared" / "data")
    if not directory.is_dir():
        pytest.skip("no real data: set ONTOGAUGE_DATA to its directory")
    return directory


@pytest.fixture(scope="session")
def examples_directory():
    return REPOSITORY / "examples"


@pytest.fixture(scope="session")
def kitchen(examples_directory):
    return og.load(examples_directory / "kitchen.obo")


@pytest.fixture
def write_file(tmp_path):
    """A function that writes text or bytes to a file under `tmp_path` and returns its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def load_obo(write_file):
    """A function that loads an ontology from rows of `id | name | parents | OBO clauses...`, with ids in `prefix`."""

    def load_obo(*rows, prefix="T"):
        stanzas = []
        for row in rows:
            identifier, name, parents, *clauses = [cell.strip() for cell in (row + "||").split("|")]
            lines = [f"id: {prefix}:{identifier}", f"name: {name}" if name else "", *clauses]
            lines += [f"is_a: {prefix}:{parent}" for parent in parents.split()]
            stanzas.append("[Term]\n" + "\n".join(filter(None, lines)) + "\n")
        return og.load(
            write_file(f"{prefix}.obo", f"format-version: 1.4\nontology: {prefix.lower()}\n\n" + "\n".join(stanzas))
        )

    return load_obo


@pytest.fixture
def run_cli(monkeypatch, capsys):
    """A function that runs the CLI in this process, to avoid start-up time, and returns a `CompletedProcess`."""
    from ontogauge.cli.app import main

    def run_cli(*arguments):
        monkeypatch.setattr(sys, "argv", ["ontogauge", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main()
        return subprocess.CompletedProcess(sys.argv, exit_info.value.code or 0, *capsys.readouterr())

    return run_cli


@pytest.fixture(scope="session")
def validate_sssom():
    """A function that runs `sssom validate` on a file and checks its row count: the parser drops malformed rows."""
    parsers, validators = (pytest.importorskip(f"sssom.{name}") for name in ("parsers", "validators"))

    def validate_sssom(path, *, rows):
        mappings = parsers.parse_sssom_table(path)
        assert len(mappings.df) == rows
        validators.validate(mappings)

    return validate_sssom
