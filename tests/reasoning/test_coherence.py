import pytest

from ontogauge.reasoning.coherence import MergedOntology

SOURCE_NAMESPACE = "http://example.org/source#"
TARGET_NAMESPACE = "http://example.org/target#"


def format_mapping(source, target, kind="EquivalentClasses"):
    return f"{kind}(<{SOURCE_NAMESPACE}{source}> <{TARGET_NAMESPACE}{target}>)"


@pytest.fixture
def merged_ontology(load_axioms):
    source = load_axioms("disjoint(A B) sub(C A) sub(D C) sub(E A) sub(E B) ObjectPropertyDomain(r A)", "source")
    return MergedOntology(source, load_axioms("sub(X Y) sub(Z Y) sub(W Y) sub(W some(s V))", "target"))


def test_find_incoherences_returns_minimal_mapping_set(merged_ontology):
    mappings = [format_mapping("C", "X"), format_mapping("D", "V", "SubClassOf"), format_mapping("B", "Y")]
    assert merged_ontology.find_unsatisfiable_iris(mappings) == [
        SOURCE_NAMESPACE + "C",
        SOURCE_NAMESPACE + "D",
        TARGET_NAMESPACE + "X",
    ]
    (incoherence,) = merged_ontology.find_incoherences(mappings)
    assert incoherence.mapping_indices == {0, 2}
    assert f"DisjointClasses(<{SOURCE_NAMESPACE}A> <{SOURCE_NAMESPACE}B>)" in incoherence.axioms
    assert merged_ontology.find_incoherences(mappings[:2]) == []


def test_find_incoherences_with_zero_budget_explains_property_mapping(merged_ontology):
    (incoherence,) = merged_ontology.find_incoherences(
        [format_mapping("r", "s", "EquivalentObjectProperties"), format_mapping("B", "Y")], budget_seconds=0
    )
    assert (incoherence.iri, incoherence.mapping_indices) == (TARGET_NAMESPACE + "W", {0, 1})


def test_find_unsatisfiable_iris_ignores_previously_unsatisfiable_class(merged_ontology):
    assert merged_ontology.find_unsatisfiable_iris([format_mapping("E", "X")]) == []


def test_can_be_incoherent_is_false_without_negative_axioms(load_axioms):
    assert not MergedOntology(
        load_axioms("sub(A B)", "source"), load_axioms("eq(X some(r Y))", "target")
    ).can_be_incoherent
