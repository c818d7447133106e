"""Parity with ROBOT. `every-rule.robot.tsv` is the output of its default profile's queries on `every-rule.ttl`."""

import polars as pl
import pytest

import ontogauge as og
from ontogauge.checks.baseline import read_findings
from ontogauge.checks.findings import ROBOT_COLUMNS

# Intended differences: where ROBOT reports the deprecated entity or a blank node, `check` reports the entity to edit.
EXPECTED_BY_ROBOT_ROW = {
    ("blank node", "owl:allValuesFrom", "X:20"): ("X:25", "X:r", "X:20"),
    ("X:20", "rdfs:subClassOf", "X:24"): ("X:24", "rdfs:subClassOf", "X:20"),
    ("X:21", "owl:disjointWith", "X:25"): ("X:25", "owl:disjointWith", "X:21"),
    ("X:25", "X:q", "blank node"): ("X:25", "X:q", "X:01"),
    ("X:q", "rdfs:subPropertyOf", "X:p"): ("X:p", "rdfs:subPropertyOf", "X:q"),
}


def test_findings_match_robot_default_profile_row_for_row(cases_directory):
    ontology = og.load(cases_directory / "every-rule.ttl")
    robot_report = read_findings(cases_directory / "every-rule.robot.tsv").fill_null("")
    robot_report = robot_report.with_columns(
        pl.col("Subject", "Property").str.replace("^obo:x#", "x:"),
        pl.col("Value").str.replace("@(en|de)$", ""),
    )
    rules = robot_report["Rule Name"].unique()
    assert len(rules) == 32
    findings = og.check(ontology).findings.filter(pl.col("Rule Name").is_in(rules.implode()))
    actual_rows = findings.select(ROBOT_COLUMNS).with_columns(pl.col("Value").str.strip_chars()).rows()
    expected_rows = [(*row[:2], *EXPECTED_BY_ROBOT_ROW.get(row[2:], row[2:])) for row in robot_report.rows()]
    assert sorted(actual_rows) == sorted(expected_rows)

    new_findings = og.check(ontology, baseline=read_findings(cases_directory / "every-rule.robot.tsv")).findings
    assert not new_findings["Rule Name"].is_in(rules.implode()).any()


def test_robot_rules_cover_axioms_other_than_edges(cases_directory, get_findings_by_rule):
    findings = get_findings_by_rule(og.load(cases_directory / "robot.ttl"))
    assert findings["deprecated_class_reference"] == [(f"X:{number}", "X:2") for number in (11, 13, 3, 4)]
    assert findings["deprecated_property_reference"] == [("X:12", "X:1"), ("X:p", "X:q")]
    assert findings["multiple_labels"] == [("X:5", "five"), ("X:5", "five b")]
    assert findings["duplicate_untagged_text"] == [("X:1", "root"), ("X:14", "root")]
    assert "missing_ontology_license" in findings
    assert not {"missing_label", "duplicate_label", "duplicate_exact_synonym"} & findings.keys()


def test_robot_rules_apply_to_obo_syntax(load_obo, get_findings_by_rule):
    findings = get_findings_by_rule(
        load_obo(
            "1|root||subset: slm|xref: nothing",
            '2|two|1|synonym: "2" EXACT lay []|synonym: "2" BROAD []|replaced_by: T:1|equivalent_to: T:3',
            '3|obsolete three|1|def: "3." [] {comment="a \\"b\\" "}',
            "4",
        )
    )
    namespace = "http://purl.obolibrary.org/obo/t#"
    expected = {
        "missing_subset_declaration": [(namespace + "slm", "")],
        "missing_synonymtype_declaration": [(namespace + "lay", "")],
        "invalid_xref": [("T:1", "nothing")],
        "duplicate_scoped_synonym": [("T:2", "2"), ("T:2", "2")],
        "misused_replaced_by": [("T:2", "T:1")],
        "equivalent_pair": [("T:2", "T:3")],
        "misused_obsolete_label": [("T:3", "obsolete three")],
        "missing_label": [("T:4", "")],
        "annotation_whitespace": [("T:3", 'a "b" ')],
    }
    assert {rule: findings.get(rule) for rule in expected} == expected


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
def test_finding_counts_match_robot_on_disease_ontology(data_directory):
    ontology = og.load(data_directory / "ontologies/doid-2017.owl.gz")
    counts = og.check(ontology, base_prefixes="all").to_dict()["findings_by_rule"]
    robot_counts = {
        "duplicate_label": 16,
        "duplicate_definition": 10,
        "missing_label": 13,
        "missing_definition": 4372,
        "missing_obsolete_label": 2369,
        "duplicate_exact_synonym": 50,
        "duplicate_label_synonym": 18,
        "duplicate_scoped_synonym": 4,
        "invalid_xref": 8,
    }
    assert {rule: counts[rule] for rule in robot_counts} == robot_counts
    assert "redundant_subclass" not in counts
