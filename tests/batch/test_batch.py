import json
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.batch import worker
from ontogauge.batch.inputs import generate_job_names, read_pairs
from ontogauge.batch.runner import batch_assess, batch_match
from ontogauge.formats.tables import read_table

pytestmark = pytest.mark.usefixtures("in_process_workers")
FAST_OPTIONS = {"text": False, "html": False}


def read_directory(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir() if path.is_file()}


def test_batch_assess_directory_and_list_reports_invalid_file_and_continues(run_cli, write_ontology):
    write_ontology("in/a.obo")
    write_ontology("lists/more/a.obo", labels=["vessel", "pan"])
    Path("in/bad.owl").write_text("<rdf:RDF")
    Path("in/notes.md").write_text("no ontology")
    Path("lists/all.txt").write_text("# Releases\n\nmore/a.obo\n../in/a.obo\n")
    result = run_cli("batch", "assess", "in", "--list", "lists/all.txt", "-o", "out", "--no-text")
    assert result.returncode == 2
    assert "failed: in/bad.owl: " in result.stderr
    summary = read_table("out/summary.tsv", ["file"])
    assert summary.select("file", "status", "concepts").rows() == [
        ("in/a.obo", "done", "3"),
        ("in/bad.owl", "failed", None),
        ("lists/more/a.obo", "done", "2"),
    ]
    assert set(read_directory("out")) == {
        "summary.tsv",
        "summary.html",
        *"|".join(summary["results"].drop_nulls()).split("|"),
    }
    standalone_result = run_cli(
        "assess", Path("in/a.obo").absolute(), "--no-text", "--json", "--findings", "findings.tsv"
    )
    assert json.loads(Path("out/in-a.obo.assessment.json").read_text()) == json.loads(standalone_result.stdout)
    assert Path("out/in-a.obo.findings.tsv").read_text() == Path("findings.tsv").read_text()


def test_batch_assess_fail_on_applies_to_skipped_jobs_and_respects_baseline(run_cli, write_ontology):
    command = ["batch", "assess", write_ontology("a.obo"), "-o", "out", "--no-text", "--no-html"]
    assert run_cli(*command).returncode == 0
    fail_on_result = run_cli(*command, "--fail-on", "error")
    assert fail_on_result.returncode == 1
    assert "Skipped as unchanged: 1" in fail_on_result.stderr
    Path("accepted.tsv").write_bytes(Path("out/a.obo.findings.tsv").read_bytes())
    assert run_cli(*command, "--fail-on", "info", "--baseline", "accepted.tsv").returncode == 0


def test_batch_rerun_runs_only_changed_jobs(write_ontology, monkeypatch):
    files = [write_ontology("a.obo"), write_ontology("b.obo")]
    assert batch_assess(files, "out", **FAST_OPTIONS).skipped == 0
    initial_contents, initial_mtime = read_directory("out"), Path("out/a.obo.findings.tsv").stat().st_mtime_ns
    Path("a.obo").touch()
    assert batch_assess(files, "out", **FAST_OPTIONS).skipped == 2
    assert read_directory("out") == initial_contents
    assert Path("out/a.obo.findings.tsv").stat().st_mtime_ns == initial_mtime

    write_ontology("a.obo", labels=["vessel", "pan"])
    summary = batch_assess(files, "out", **FAST_OPTIONS)
    assert (summary.skipped, summary.table["concepts"].to_list()) == (1, [2, 3])
    Path("out/b.obo.findings.tsv").unlink()
    assert batch_assess(files, "out", **FAST_OPTIONS).skipped == 1
    assert Path("out/b.obo.findings.tsv").exists()
    assert batch_assess("a.obo", "out", seed=1, **FAST_OPTIONS).skipped == 0
    monkeypatch.setattr(worker, "__version__", "99")
    assert batch_assess("a.obo", "out", seed=1, **FAST_OPTIONS).skipped == 0


def test_batch_rerun_detects_new_or_modified_import(write_ontology):
    main_file = write_ontology("main.obo", header="import: http://purl.obolibrary.org/obo/p.owl\n")
    for _ in range(2):
        assert "import not found" in batch_assess(main_file, "out", **FAST_OPTIONS).table["message"][0]
    for labels in (["lid"], ["lid", "knob"]):
        write_ontology("p.obo", "P", labels=labels)
        summary = batch_assess(main_file, "out", **FAST_OPTIONS)
        assert (summary.skipped, summary.table["concepts"][0]) == (0, 3 + len(labels))
    assert batch_assess(main_file, "out", **FAST_OPTIONS).skipped == 1


def test_batch_rerun_reports_failure_of_previously_completed_job(write_ontology):
    batch_assess(write_ontology("a.obo"), "out", **FAST_OPTIONS)
    Path("a.obo").write_text("")
    assert batch_assess("a.obo", "out", **FAST_OPTIONS).table.select("status", "results").rows() == [("failed", None)]


def test_batch_never_overwrites_inputs_or_user_files(write_ontology):
    write_ontology("in/a.obo")
    Path("in/summary.tsv").write_text("mine")
    with pytest.raises(og.OntogaugeError, match=r"summary\.tsv: was not written by a batch"):
        batch_assess("in", "in", **FAST_OPTIONS)
    assert Path("in/summary.tsv").read_text() == "mine"

    Path("in/summary.tsv").unlink()
    batch_assess("in", "in", **FAST_OPTIONS)
    assert batch_assess("in", "in", **FAST_OPTIONS).table["file"].to_list() == ["in/a.obo"]
    with pytest.raises(og.OntogaugeError, match="is also an input"):
        batch_assess(["in/a.obo", "in/a.obo.assessment.json"], "in", **FAST_OPTIONS)
    with pytest.raises(og.OntogaugeError, match="is also an input"):
        batch_assess("in", "in", baseline="in/a.obo.findings.tsv", **FAST_OPTIONS)
    Path("in/a.obo.duplicates.tsv").write_text("reviewed")
    with pytest.raises(og.OntogaugeError, match="has been edited"):
        batch_assess("in", "in", **FAST_OPTIONS)
    assert Path("in/a.obo.duplicates.tsv").read_text() == "reviewed"


def test_batch_match_runs_all_pairs_or_listed_pairs(run_cli, write_ontology):
    files = [write_ontology(f"in/{prefix}.obo", prefix) for prefix in "ABC"]
    summary = batch_match("in", "out")
    assert summary.table.select("source", "target").rows() == [
        (files[0], files[1]),
        (files[0], files[2]),
        tuple(files[1:]),
    ]
    expected = og.match(og.load(files[0]), og.load(files[2]))
    assert Path("out/A.obo--C.obo.mappings.sssom.tsv").read_text() == expected.to_text()
    assert summary.table["mappings"][1] == len(expected) == 3

    Path("pairs.tsv").write_text("A.obo\tin/C.obo\nin/C.obo\tin/A.obo\n")
    result = run_cli("batch", "match", "in", "--pairs", "pairs.tsv", "-o", "out")
    assert result.returncode == 0
    assert "2 jobs: 2 done, 0 failed. Skipped as unchanged: 1." in result.stderr
    assert Path("out/C.obo--A.obo.review.html").exists()


@pytest.mark.parametrize(
    "text",
    [
        "source\ttarget\na b.obo\tc.obo\n",
        "# Pairs\r\nnote;Target;Source\r\nx;c.obo;a b.obo\r\n",
        "#source,target\na b.obo,c.obo",
        "# source ontologies, first\na b.obo\tc.obo\n\n",
        '"a b.obo", c.obo\n',
    ],
)
def test_read_pairs_accepts_table_with_or_without_header(text, write_file, tmp_path):
    assert read_pairs(write_file("pairs.txt", text)) == [(str(tmp_path / "a b.obo"), str(tmp_path / "c.obo"))]


def test_generate_job_names_are_case_insensitively_unique_and_within_length_limit():
    files = ["x/v/a.obo", "y/v/a.obo", "w/A.obo", "a b.obo", "a_b.obo", "é" * 120 + ".obo", "p--q", "r", "p", "q--r"]
    for jobs in ([(file,) for file in files], [(source, target) for source in files for target in files]):
        names = generate_job_names(jobs)
        assert len({name.lower() for name in names}) == len(jobs)
        assert max(len(name.encode()) for name in names) < 230


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("assess -o out", "no ontologies to assess"),
        ("match a.obo -o out", "no pairs to match"),
        ("assess - -o out", "standard input"),
        ("assess empty -o out", "contains no file"),
        ("assess a.obo -o a.obo", "cannot be used as the output directory"),
        ("assess a.obo -o out --top 3", "for batch match"),
        ("match a.obo -o out --no-text", "for batch assess"),
        ("match -o out --pairs pairs.tsv", "line 2: target is empty"),
    ],
)
def test_batch_invalid_usage_reports_cause_and_writes_nothing(run_cli, write_ontology, arguments, expected_message):
    write_ontology("a.obo")
    Path("empty").mkdir()
    Path("pairs.tsv").write_text("a.obo\ta.obo\na.obo\n")
    result = run_cli("batch", *arguments.split())
    assert result.returncode == 2
    assert expected_message in result.stderr
    assert not Path("out").exists()


def test_batch_assess_runs_reasoner_unless_asserted(run_cli, write_ontology):
    header = "\n[Term]\nid: T:9\nname: lid\nis_a: T:1\nis_a: T:2\n\n[Term]\nid: T:2\ndisjoint_from: T:1\n"
    command = ["batch", "assess", write_ontology("a.obo", header=header), "-o", "out", "--no-text", "--no-html"]
    run_cli(*command)
    assert "unsatisfiable_class" in Path("out/a.obo.findings.tsv").read_text()
    run_cli(*command, "--asserted")
    assert "unsatisfiable_class" not in Path("out/a.obo.findings.tsv").read_text()
