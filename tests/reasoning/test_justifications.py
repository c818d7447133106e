"""Reasoner findings with their justifications, and the `reason` command."""

import ontogauge as og
from ontogauge.reasoning import justifications

REASONER_RULES = ["inconsistent_ontology", "unsatisfiable_class", "inferred_equivalence"]
IRRELEVANT_AXIOMS = "sub(N1 N2) sub(A N1) sub(N2 some(s N3)) eq(N4 and(N2 some(s N3)))"


def get_findings(ontology):
    table = og.check(ontology).findings
    return [(row[1], row[5], row[4]) for row in table.iter_rows() if row[1] in REASONER_RULES]


def test_check_root_cause_reports_justification_and_dependent_count(load_axioms):
    ontology = load_axioms(
        f"disjoint(B C) sub(A B) sub(A D) sub(D C) sub(E A) sub(F some(r E)) {IRRELEVANT_AXIOMS}".replace(
            "N4 and", "N4 or"
        )
    )
    ((rule, subject, value),) = get_findings(ontology)
    assert (rule, subject) == ("unsatisfiable_class", "A")
    assert value == "A SubClassOf B; A SubClassOf D; D SubClassOf C; B DisjointWith C (and 2 classes that depend on it)"


def test_check_cyclic_and_inferred_dependencies_report_one_root_cause(load_axioms):
    contradiction = "disjoint(B C) sub(Z B) sub(Z C)"
    ontology = load_axioms(f"{contradiction} sub(A some(r Z)) sub(Z some(s A)) sub(some(t D) Z) sub(E some(t D))")
    assert get_findings(ontology) == [
        (
            "unsatisfiable_class",
            "Z",
            "Z SubClassOf B; Z SubClassOf C; B DisjointWith C (and 2 classes that depend on it)",
        )
    ]


def test_check_subclass_of_unsatisfiable_definition_is_not_root_cause(load_axioms):
    ((_, subject, value),) = get_findings(load_axioms("disjoint(B C) eq(Z and(B C)) sub(A B) sub(A C)"))
    assert (subject, value[-32:]) == ("Z", "(and 1 class that depends on it)")


def test_check_branch_reports_root_cause_outside_it(load_axioms):
    ((_, _, value),) = get_findings(load_axioms("disjoint(B C) sub(A B) sub(A C) sub(E F) sub(E some(r A))", root="F"))
    assert value.endswith("(and 1 class that depends on it)")


def test_check_inconsistency_reports_justification(load_axioms):
    ((rule, _, value),) = get_findings(
        load_axioms("disjoint(B C) ClassAssertion(B i) ObjectPropertyAssertion(r i j) ObjectPropertyDomain(r C)")
    )
    assert rule == "inconsistent_ontology"
    assert set(value.split("; ")) == {"i Type B", "i r j", "r Domain C", "B DisjointWith C"}


def test_check_reports_only_unasserted_equivalences(load_axioms):
    ((rule, subject, value),) = get_findings(load_axioms("eq(A some(r C)) eq(B some(r D)) eq(C D) sub(E F) sub(F E)"))
    assert (rule, subject) == ("inferred_equivalence", "A")
    assert value.endswith("B: A EquivalentTo r some C; B EquivalentTo r some D; C EquivalentTo D")


def test_check_exhausted_budget_reports_causes_without_justification(load_axioms, monkeypatch):
    monkeypatch.setattr(justifications, "_AXIOMS_PER_SECOND", 30)
    causes = get_findings(
        load_axioms("disjoint(B C) " + " ".join(f"sub(A{index} B) sub(A{index} C)" for index in range(9)))
    )
    assert len(causes) == 9
    assert "DisjointWith" in causes[0][2]
    assert causes[-1][2].startswith("not explained")


def test_reason_command_prints_hierarchy_and_summary(load_axioms, run_cli):
    path = load_axioms("eq(B and(C some(r D))) sub(A C) sub(A some(r D)) sub(E owl:Nothing) sub(D only(r D))").source
    result = run_cli("reason", path)
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    assert header == ["subject_id", "subject_label", "predicate_id", "object_id", "object_label", "asserted"]
    assert [(row[1], row[4], row[5]) for row in rows] == [
        ("A", "B", "false"),
        ("B", "C", "false"),
        ("E", "Nothing", "true"),
    ]
    assert "Unsatisfiable classes: 1. Axioms beyond the reasoner, wholly or in part: 1." in result.stderr
    assert len(run_cli("reason", path, "--asserted").stdout.splitlines()) == 2
