import gzip
import json
import sys

import pytest

from ontogauge.ontology import lookup


def test_stats_output_formats_report_counts(run_cli, kitchen_file, kitchen, monkeypatch):
    first_record, second_record = json.loads(run_cli("stats", kitchen_file, kitchen_file, "--json").stdout)
    assert first_record == second_record
    assert (first_record["concepts"], first_record["classes"]) == (
        len(kitchen),
        len(kitchen) + first_record["deprecated"],
    )
    header, row = (line.split("\t") for line in run_cli("stats", kitchen_file, "--root", "pan").stdout.splitlines())
    assert int(dict(zip(header, row, strict=True))["concepts"]) == len(lookup.extract_branch(kitchen, "pan"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "Multiple inheritance" in run_cli("stats", kitchen_file).stdout


def test_assess_three_files_reports_correlations(run_cli, load_obo, tmp_path):
    files = [
        load_obo("0|t", *(f"{n}|t{n}|{n // 2}" for n in range(1, size)), prefix=f"S{size}").source
        for size in (5, 9, 30)
    ]
    result = run_cli(
        "assess", *files, "--json", "--no-text", "--findings", tmp_path / "f.tsv", "--shares", tmp_path / "s.tsv"
    )
    records = json.loads(result.stdout)
    assert [record["concepts"] for record in records] == [5, 9, 30]
    assert {"eapb", "eapb_no_text", "degree", "typed_degree", "connectivity", "maximum"} <= set(records[0]["entropy"])
    assert records[0]["correlations"]["eapb"]["spearman"] == pytest.approx(-1)
    assert (tmp_path / "f.tsv").read_text().startswith("Level\tRule Name\tSubject\tProperty\tValue\tFile\n")
    assert len((tmp_path / "s.tsv").read_text().splitlines()) == 1 + 5 + 9 + 30
    assert "Spearman" in run_cli("assess", *files, "--no-text").stdout


def test_assess_fail_on_respects_profile_and_baseline(run_cli, kitchen_file, write_file, tmp_path):
    def run_assess(*options, file=kitchen_file):
        return run_cli("assess", file, "--no-text", *options)

    baseline_path = tmp_path / "known.tsv"
    assert run_assess("--fail-on", "ERROR").returncode == 0
    assert run_assess("--fail-on", "warn", "--findings", baseline_path).returncode == 1
    assert baseline_path.read_text().startswith("Level\tRule Name\tSubject\tProperty\tValue\n")
    assert (
        run_assess("--fail-on", "error", "--profile", write_file("p.txt", "ERROR\tredundant_subclass\n")).returncode
        == 1
    )
    baseline_result = run_assess("--fail-on", "info", "--baseline", baseline_path)
    assert baseline_result.returncode == 0
    assert "no new errors" in baseline_result.stdout
    regressed_file = write_file(
        "worse.obo", kitchen_file.read_text() + "\n[Term]\nid: KIT:999\nname: pan\nis_a: KIT:1\n"
    )
    assert run_assess("--fail-on", "error", "--baseline", baseline_path, file=regressed_file).returncode == 1


def test_assess_label_with_control_characters_prints_literally(run_cli, load_obo):
    result = run_cli("assess", load_obo("1|[bold]red[/x] \x1b[31m :smile:").source, "--no-text")
    assert "[bold]red[/x]  [31m :smile:" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (gzip.compress(b"format-version: 1.4\n" * 99)[:-9], "truncated"),
        (b"<http://example.org/a> <http://example.org/b> <http://example.org/c> .\n", "no classes"),
    ],
)
@pytest.mark.parametrize("command", ["assess", "diff"])
def test_command_invalid_file_prints_one_line_and_exits_2(run_cli, kitchen_file, tmp_path, command, content, cause):
    path = tmp_path / "bad.owl"
    if content is not None:
        path.write_bytes(content)
    result = run_cli(command, kitchen_file, path)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert "bad.owl" in line
    assert cause in line


def test_command_conflicting_options_are_rejected(run_cli, kitchen_file, write_file):
    baseline_path = write_file("known.tsv", "Level\tRule Name\tSubject\tProperty\tValue\n")
    assert (
        "also an input"
        in run_cli("assess", kitchen_file, "--baseline", baseline_path, "--findings", baseline_path).stderr
    )
    assert run_cli("diff", kitchen_file, kitchen_file, "--json", "--markdown").returncode == 2


def test_diff_output_formats_report_renamed_term(run_cli, kitchen_file, write_file):
    new_file = write_file("new.obo", kitchen_file.read_text().replace("name: skillet", "name: pan"))
    record = json.loads(run_cli("diff", kitchen_file, new_file, "--no-text", "--json").stdout)
    assert record["renamed"] == [{"id": "KIT:13", "label": "pan", "old_label": "skillet"}]
    assert record["added"] == record["deprecated"] == record["merged"] == record["redefined"] == record["moved"] == []
    assert '"skillet" → "pan"' in run_cli("diff", kitchen_file, new_file, "--quick", "--markdown").stdout
    failed_result = run_cli("diff", kitchen_file, new_file, "--quick", "--fail-on", "error")
    assert failed_result.returncode == 1
    assert "ERROR duplicate_label" in failed_result.stdout
