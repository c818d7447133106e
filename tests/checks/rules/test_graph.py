import tarfile

import pytest

import ontogauge as og


def test_graph_rules_report_expected_findings(load_obo, get_findings_by_rule):
    ontology = load_obo(
        "01|root",
        "02|plant|01|disjoint_from: T:03",
        "03|animal|01",
        "04|coral|02 03",
        "05|red coral|04 01",
        "06|hen|07 01",
        "07|egg|06",
        "08|loop|08 01",
        "11|typo|01 99",
        "12|island|13",
        "13|island top",
        "14|inferred|||intersection_of: T:02|intersection_of: part_of T:03",
    )
    expected = {
        "redundant_subclass": [("T:05", "T:05 -> T:04 -> T:02 -> T:01")],
        "subclass_cycle": [("T:06", "T:06, T:07"), ("T:08", "T:08")],
        "undeclared_reference": [("T:11", "T:99")],
        "detached_component": [("T:13", "2 concepts")],
        "missing_superclass": [("T:01", ""), ("T:13", "")],
        "disjoint_ancestors": None,
        "multiple_asserted_superclasses": None,
    }
    findings = get_findings_by_rule(ontology)
    assert {rule: findings.get(rule) for rule in expected} == expected
    assert [subject for subject, _ in findings["unsatisfiable_class"]] == ["T:04"]

    findings = get_findings_by_rule(
        og.load(ontology.source, asserted=True), profile={"multiple_asserted_superclasses": "info"}
    )
    assert findings["disjoint_ancestors"] == [("T:04", "T:02 and T:03")]
    assert findings["multiple_asserted_superclasses"][:2] == [("T:04", "T:02"), ("T:04", "T:03")]
    assert ("T:14", "") in findings["missing_superclass"]


def test_finding_count_is_linear_in_term_count(load_obo, get_findings_by_rule):
    term_count = 1000
    chain = ["0|same", *(f"{index}|same|{index - 1}" for index in range(1, term_count))]
    findings = get_findings_by_rule(load_obo(*chain, *(f"x{index}|same|{index} 0" for index in range(1, term_count))))
    assert len(findings["duplicate_label"]) == 2 * term_count - 1
    paths = dict(findings["redundant_subclass"])
    assert len(paths) == term_count - 1
    assert paths["T:x999"] == " -> ".join(["T:x999", *(f"T:{index}" for index in range(999, 992, -1)), "...", "T:0"])


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
def test_missing_superclass_accepts_inferred_parents_in_edit_file(data_directory, tmp_path):
    with tarfile.open(data_directory / "working/eco-new.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    result = og.check(og.load(tmp_path / "eco-new/eco-edit.owl"))
    assert result.to_dict()["findings_by_rule"]["missing_superclass"] <= 10
    assert not result.fails("error")
