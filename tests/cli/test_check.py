import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HEADER = "Level\tRule Name\tSubject\tProperty\tValue\n"


@pytest.fixture(autouse=True)
def _change_to_case_directory(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "checks/cases", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected_message"),
    [
        ("clean.obo", 0, "own 4 concepts"),
        ("errors.obo", 1, "errors.obo:13: KIT:2 pan (also KIT:3)"),
        ("errors.obo --fail-on none", 0, "3 errors"),
        ("errors-and-typo.obo", 1, "own 4 concepts"),
        ("dangling.obo", 0, "KIT:99"),
        ("dangling.obo --fail-on warn", 1, "undeclared_reference"),
        ("imp/main.obo", 1, "deprecated_class_reference"),
        ("imp-missing/main.obo", 1, "missing_import"),
        ("imp-broken/main.obo", 1, "broken_import"),
        ("conflict.obo", 1, "conflict.obo:28: "),
        ("stanza-typo.obo", 1, "stanza-typo.obo:30: "),
        ("redundant.obo --profile typo.txt", 2, "typo.txt: line 1"),
        ("redundant.obo --profile two.txt", 2, "two.txt: line 1"),
        ("baseline.obo --baseline robot_baseline.tsv", 0, "accepts 6 earlier findings"),
        ("clean.obo -o clean.obo", 2, "also an input"),
        ("clean.obo --json --github", 2, "--json"),
    ],
)
def test_check_case_has_expected_exit_code_and_message(run_cli, arguments, exit_code, expected_message):
    result = run_cli("check", *arguments.split())
    assert result.returncode == exit_code
    assert expected_message in result.stderr


@pytest.mark.parametrize("file", ["carriage-return.obo", "every-rule.ttl", "conflict.obo"])
def test_check_own_findings_as_baseline_passes(run_cli, file):
    assert run_cli("check", file, "-o", "known.tsv").returncode == 1
    assert run_cli("check", file, "--baseline", "known.tsv", "--fail-on", "info").returncode == 0


def test_check_piped_output_is_table_unless_summary(run_cli):
    table = run_cli("check", "errors.obo").stdout
    assert table.startswith(HEADER + "ERROR\tsubclass_cycle\tKIT:1")
    assert "What to fix first" in run_cli("check", "errors.obo", "--summary").stdout
    assert "What to fix first" in run_cli("check", "errors.obo", "-o", "out.tsv").stdout
    assert Path("out.tsv").read_text() == table
    assert run_cli("check", "errors.obo", "clean.obo").stdout.endswith("\tclean.obo\n")


def test_assess_missing_import_reports_same_findings_as_check(run_cli):
    file = "imp-missing/main.obo"
    (check_record,) = json.loads(run_cli("check", file, "--json", "-o", "check.tsv").stdout)
    result = run_cli(
        "assess", file, "--no-text", "--json", "--findings", "all.tsv", "--html", "p.html", "--fail-on", "error"
    )
    assert result.returncode == 1
    assert Path("all.tsv").read_text() == Path("check.tsv").read_text()
    assert json.loads(result.stdout)[0]["problems"] == check_record["problems"]
    assert (
        check_record["problems"][0]["text"]
        == check_record["rows"][0]["Value"]
        == "http://purl.obolibrary.org/obo/base.obo"
    )
    assert "Imports that were not found" in Path("p.html").read_text()


def test_check_github_uses_workspace_paths_and_escapes_labels(run_cli, tmp_path, monkeypatch):
    Path("a,b.obo").write_text(Path("errors.obo").read_text().replace("pan\n", "5%\\n::add-mask::x\n"))
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    stop_command, *lines = run_cli("check", "a,b.obo", "--github").stdout.splitlines()
    commands = lines[lines.index(f"::{stop_command.removeprefix('::stop-commands::')}::") + 1 :]
    assert all(command.startswith(("::error ", "::notice ")) for command in commands)
    command_prefix = f"::error file={tmp_path.name}/a%2Cb.obo,line=13,title=Terms that share a label (duplicate_label)"
    assert any(
        command.startswith(f"{command_prefix}::KIT:2 5%25%0A::add-mask::x (also KIT:3)%0AMerge") for command in commands
    )


@pytest.mark.parametrize("command", ["stats", "check"])
def test_command_without_training_imports_no_training_modules(examples_directory, command):
    arguments = [sys.executable, "-X", "importtime", "-m", "ontogauge", command, examples_directory / "kitchen.obo"]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported_modules = {line.rpartition(" ")[2] for line in log.splitlines()}
    assert "polars" in imported_modules
    assert not {"jax", "numba", "ontogauge.similarity", "ontogauge.learn"} & imported_modules
