from pathlib import Path

import polars as pl
import pytest

import ontogauge as og
from ontogauge.checks.baseline import read_findings
from ontogauge.checks.findings import ROBOT_COLUMNS
from ontogauge.formats.tables import write_table


def get_new_errors(ontology, *baseline_rows):
    """Return (rule, subject) of the errors about labelled entities that `baseline_rows` do not accept."""
    baseline = pl.DataFrame([("", *row) for row in baseline_rows], ROBOT_COLUMNS, orient="row")
    findings = og.check(ontology, baseline=baseline).findings
    return findings.filter(pl.col("Level") == "ERROR", pl.col("Label") != "")["Rule Name", "Subject"].rows()


def test_baseline_after_file_round_trip_accepts_only_existing_findings(load_obo, tmp_path):
    rows = ["1|=cmd|", "2|=cmd|1", '3|say \\"hi\\"\\tnow|2', "4|d|3 1", "5|e|1", "6|island", "7|f|6"]
    write_table(og.check(load_obo(*rows)).findings.select(ROBOT_COLUMNS), tmp_path / "baseline.tsv")
    baseline = read_findings(tmp_path / "baseline.tsv")
    assert not og.check(load_obo(*rows), baseline=baseline).findings.height
    rows[3] = "4|d|5 1"
    new_findings = og.check(load_obo(*rows, '8|=cmd|6|def: "D." []'), baseline=baseline).findings
    assert new_findings["Rule Name", "Subject"].rows() == [("duplicate_label", "T:8")]


def test_baseline_from_first_release_accepts_all_its_findings():
    stored_directory = Path(__file__).parent / "stored"
    result = og.check(og.load(stored_directory / "findings.obo"), baseline=stored_directory / "findings.tsv")
    assert (result.findings.height, result.all_findings.height) == (0, 10)


def test_baseline_matches_legacy_range_and_disjointness_rows(load_turtle):
    ontology = load_turtle("""ex:A a owl:Class ; owl:disjointWith ex:B . ex:B a owl:Class .
    ex:C a owl:Class ; rdfs:subClassOf ex:A, ex:B . ex:Old a owl:Class ; owl:deprecated true .
    ex:p a owl:ObjectProperty ; rdfs:domain ex:A ; rdfs:range ex:Old .""")
    range_row = ("deprecated_class_reference", "ex:A", "ex:p", "ex:Old")
    disjointness_row = ("disjoint_ancestors", "ex:C", "rdfs:subClassOf", "ex:A and ex:B")
    assert get_new_errors(ontology, range_row) == [("unsatisfiable_class", "ex:C")]
    assert get_new_errors(ontology, disjointness_row) == [("deprecated_class_reference", "ex:p")]


@pytest.mark.parametrize("suffix", ["", "@en-GB", "^^http://www.w3.org/2001/XMLSchema#string"])
def test_baseline_matches_robot_full_iris_and_literal_suffixes(load_turtle, suffix):
    ontology = load_turtle('ex:A a owl:Class ; rdfs:label "a: b "@en-GB . ex:B a owl:Class ; rdfs:label " b" .')
    row = ("label_whitespace", "http://example.org/onto#A", "rdfs:label", f"a: b {suffix}")
    assert get_new_errors(ontology, row) == [("label_whitespace", "ex:B")]


def test_baseline_does_not_accept_second_reference_to_deprecated_term(load_obo):
    ontology = load_obo("1|obsolete a||is_obsolete: true", "2|b|1|relationship: part_of T:1")
    row = ("deprecated_class_reference", "T:2", "rdfs:subClassOf", "T:1")
    assert get_new_errors(ontology, row) == [("deprecated_class_reference", "T:2")]


def test_baseline_blank_node_does_not_accept_named_parent(load_obo):
    ontology = load_obo("1|obsolete a||is_obsolete: true", "2|b||relationship: part_of T:1", "3|c|1")
    row = ("deprecated_class_reference", "blank node", "owl:someValuesFrom", "T:1")
    assert get_new_errors(ontology, row) == [("deprecated_class_reference", "T:3")]


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
def test_get_new_findings_always_includes_parse_findings(cases_directory):
    result = og.check(og.load(cases_directory / "imp-missing/main.obo"))
    assert result.get_new_findings(result)["Rule Name"].to_list() == ["missing_import"]
    assert not result.get_resolved_findings(result).height
