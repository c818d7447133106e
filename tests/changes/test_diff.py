import json
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

import ontogauge as og
from ontogauge.changes.text_report import render_markdown

OLD_TERMS = [
    "1|root",
    "2|kept|1",
    "3|old name|1",
    '4|defined|1|def: "Before." []',
    "5|mover|2",
    "6|twin|1",
    "7|child|6",
    "8|retired|1",
    "9|vanished|1",
]
NEW_TERMS = [
    "1|root",
    "2|kept|1|alt_id: T:6",
    "3|new name|1",
    '4|defined|1|def: "After." []',
    "5|mover|3",
    "7|child|2",
    "8|obsolete retired||is_obsolete: true|replaced_by: T:3|consider: T:4",
    "10|kept|1",
]


@pytest.fixture
def diff_result(load_obo):
    return og.diff(load_obo(*OLD_TERMS), load_obo(*NEW_TERMS), text=False)


def test_diff_reports_each_kind_of_term_change(diff_result):
    assert {kind: table.rows() for kind, table in diff_result.changes.term_tables.items()} == {
        "added": [("T:10", "kept")],
        "deprecated": [("T:8", "retired", ["T:3"], ["T:4"])],
        "merged": [("T:6", "twin", "T:2", "kept")],
        "removed": [("T:9", "vanished")],
        "renamed": [("T:3", "new name", "old name")],
        "redefined": [("T:4", "defined", "Before.", "After.")],
        "moved": [("T:5", "mover", ["T:2"], ["T:3"])],
    }


def test_diff_reports_finding_and_metric_changes(diff_result):
    assert diff_result.new_findings.select("Rule Name", "Subject").rows() == [
        ("duplicate_label", "T:10"),
        ("duplicate_label", "T:2"),
        ("missing_definition", "T:10"),
    ]
    assert diff_result.resolved_findings["Subject"].to_list() == ["T:6", "T:8", "T:9"]
    assert diff_result.fails("error")
    record = json.loads(json.dumps(diff_result.to_dict(), allow_nan=False))
    assert (record["old"]["concepts"], record["new"]["concepts"]) == (9, 7)
    assert record["change"]["concepts"] == {"change": -2, "within_noise": False}
    assert ["Concepts", "9", "7", "-2"] in diff_result.build_metric_table().rows


def test_diff_detects_merge_in_owl_syntax(load_obo, write_file):
    text = """@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix obo: <http://purl.obolibrary.org/obo/> .
    obo:T_1 a owl:Class ; <http://www.w3.org/2000/01/rdf-schema#label> "a" .
    obo:T_2 a owl:Class ; owl:deprecated true ; obo:IAO_0100001 obo:T_1 ; obo:IAO_0000231 obo:IAO_0000227 ."""
    changes = og.diff(load_obo("1|a", "2|b|1"), og.load(write_file("new.ttl", text)), quick=True).changes
    assert {kind: table.rows() for kind, table in changes.term_tables.items() if table.height} == {
        "merged": [("T:2", "b", "T:1", "a")]
    }


def test_diff_with_root_reports_term_leaving_branch_as_moved(load_obo):
    result = og.diff(load_obo(*OLD_TERMS), load_obo(*NEW_TERMS), root="T:2", quick=True)
    assert result.changes.moved["id"].to_list() == ["T:5"]
    assert not result.changes.removed.height + result.changes.renamed.height


def test_diff_of_identical_releases_is_empty(kitchen):
    result = og.diff(kitchen, kitchen, text=False)
    assert result.headline == "No term changed. 0 new findings, 0 resolved."
    assert not result.build_metric_table().rows
    assert not result.fails("info")


def test_metric_table_marks_small_entropy_change_as_noise(load_obo):
    tree = ["0|t0", *(f"{index}|t{index}|{index // 3}" for index in range(1, 300))]
    result = og.diff(load_obo(*tree), load_obo(*tree, "300|t300|7"), text=False)
    change_by_metric = {name: change for name, _, _, change in result.build_metric_table().rows}
    assert (change_by_metric["EAPB entropy"], change_by_metric["Maximum entropy"]) == ("within noise", "+0.005")


def test_metric_table_omits_change_when_old_value_is_missing(load_obo):
    result = og.diff(load_obo("1|a"), load_obo("1|a", "2|b|1"), text=False)
    assert ["EAPB entropy", "none", "1.000", ""] in result.build_metric_table().rows


def test_render_markdown_escapes_markup_in_labels(load_obo):
    label = "<img src=x> *a* _b_ [c](d) `e` ~~f~~ &amp; #1 $g$ snake_case"
    text = render_markdown(og.diff(load_obo("1|a"), load_obo("1|a", f"2|{label}|1", "3|@team|1"), quick=True))
    inline_tokens = [token.children for token in MarkdownIt("js-default", {"html": True}).parse(text) if token.children]
    assert {child.type for children in inline_tokens for child in children} == {"text"}
    assert f"T:2 {label}" in [children[0].content for children in inline_tokens]
    assert "@team" not in text


def test_render_markdown_fits_github_comment_limit(load_obo):
    added_terms = [f"{index}|{'long label ' * 7}{index}|1" for index in range(2, 800)]
    text = render_markdown(og.diff(load_obo("1|a"), load_obo("1|a", *added_terms), quick=True), max_entries=1000)
    assert 20_000 < len(text) < 65_536
    assert "### Added (798)" in text
    assert " more\n" in text


def test_diff_finds_all_curated_hpo_merges_and_replacements(data_directory):
    old, new = (og.load(data_directory / f"ontologies/hp-{year}.obo.gz") for year in (2020, 2025))
    changes = og.diff(old, new, quick=True).changes
    pairs = (
        changes.merged["id", "into_id"].rows() + changes.deprecated["id", "replaced_by"].explode("replaced_by").rows()
    )
    actual_pairs = set(map(frozenset, pairs))
    reference_lines = (data_directory / "merges/hp-2020.tsv").read_text().splitlines()[1:]
    expected_pairs = {frozenset(line.split("\t")[:2]) for line in reference_lines}
    assert expected_pairs <= actual_pairs


def test_quick_diff_does_not_import_training_libraries(examples_directory, tmp_path):
    path = examples_directory / "kitchen.obo"
    command = ["-m", "ontogauge", "diff", path, path, "--quick", "--json", "--html", tmp_path / "page.html"]
    process = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True)
    imported_modules = {line.rpartition(" ")[2] for line in process.stderr.splitlines()}
    assert "polars" in imported_modules
    assert not {"jax", "numba"} & imported_modules
    assert set(json.loads(process.stdout)["new"]) & {"entropy", "roots", "findings"} == {"roots", "findings"}
