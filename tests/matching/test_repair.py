from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeWarning

REGRESSION_DIRECTORY = Path(__file__).with_name("faults")
PADDING_ROWS = ["90|oven", "91|kettle", "92|ladle", "93|whisk", "94|blender"]


def get_subject_labels(table):
    return set(table["subject_label"])


@pytest.fixture
def disjointness_conflict_ontologies(load_obo):
    source = load_obo(
        "1|animal||disjoint_from: A:2", "2|plant", "3|coral|1", "4|fern|2", "5|moss|2", *PADDING_ROWS, prefix="A"
    )
    return source, load_obo("1|animal", "2|plant", "3|coral|2", "4|fern|2", "5|moss|2", *PADDING_ROWS, prefix="B")


def test_match_without_repair_keeps_and_reports_conflicting_mapping():
    mappings = og.match(og.load(REGRESSION_DIRECTORY / "repair-a.obo"), og.load(REGRESSION_DIRECTORY / "repair-b.obo"))
    assert "but would merge the disjoint" in mappings.table.filter(subject_label="sarcoma")["reason"].item()
    assert not mappings.dropped.height


def test_match_conflict_lowers_confidence(disjointness_conflict_ontologies):
    selected_row, ranked_row = (
        og.match(*disjointness_conflict_ontologies, top=top).table.filter(subject_label="coral") for top in (None, 1)
    )
    assert selected_row["confidence"].item() < ranked_row["confidence"].item() - 0.01


def test_repair_drops_mapping_that_violates_disjointness(disjointness_conflict_ontologies):
    mappings = og.match(*disjointness_conflict_ontologies, repair=True)
    assert get_subject_labels(mappings.dropped) == {"coral"}
    assert "disjoint" in mappings.dropped["reason"].item()
    assert {"animal", "plant", "fern"} <= get_subject_labels(mappings.table)
    assert not mappings.table["reason"].str.contains("disjoint").any()


def test_repair_drops_mapping_that_creates_cycle(load_obo):
    source, target = (
        load_obo("1|vessel", "2|pan|1", *PADDING_ROWS, prefix="A"),
        load_obo("1|vessel|2", "2|pan", *PADDING_ROWS, prefix="B"),
    )
    assert len(get_subject_labels(og.match(source, target, repair=True).table) & {"vessel", "pan"}) == 1


@pytest.fixture
def domain_conflict_ontologies(write_file):
    """In one ontology a Pet is an Animal with an owner; in the other, only a Building can have an owner."""

    def load_functional_syntax(name, axioms):
        declarations = " ".join(
            f"Declaration(Class(:{class_name}))" for class_name in ("Animal", "Building", "Person", "Pet")
        )
        declarations += " Declaration(ObjectProperty(:hasOwner)) SubClassOf(:Pet :Animal)"
        return og.load(
            write_file(f"{name}.ofn", f"Prefix(:=<http://example.org/{name}#>) Ontology({declarations} {axioms})")
        )

    return (
        load_functional_syntax("a", "SubClassOf(:Pet ObjectSomeValuesFrom(:hasOwner :Person))"),
        load_functional_syntax("b", "ObjectPropertyDomain(:hasOwner :Building) DisjointClasses(:Animal :Building)"),
    )


def test_repair_uses_reasoner_for_conflicts_outside_hierarchy(domain_conflict_ontologies):
    assert "hasOwner" in get_subject_labels(og.match(*domain_conflict_ontologies, threshold=0.05).table)
    mappings = og.match(*domain_conflict_ontologies, threshold=0.05, repair=True)
    assert mappings.dropped.select("subject_label", "reason").rows() == [("hasOwner", "would make 'Pet' unsatisfiable")]


def test_repair_warns_about_incoherent_curated_mappings(domain_conflict_ontologies, write_file):
    rows = (f"http://example.org/a#{name},http://example.org/b#{name}\n" for name in ("hasOwner", "Animal", "Pet"))
    training_path = write_file("curated.csv", "subject_id,object_id\n" + "".join(rows))
    with pytest.warns(OntogaugeWarning, match="curated mappings make 'Pet' unsatisfiable"):
        assert len(og.match(*domain_conflict_ontologies, train=training_path, repair=True)) >= 3
