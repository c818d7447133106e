"""Lookups by id: `get_term`, `get_ancestors`, `get_descendants` and `in`."""

import warnings
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

import ontogauge as og
from ontogauge.errors import OntogaugeWarning, UnknownTermError
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.ids import OBO
from ontogauge.ontology.lookup import resolve_terms
from ontogauge.ontology.term import Term


def test_get_term_returns_all_fields(load_obo):
    ontology = load_obo(
        "1|vessel",
        '2|pot|1|def: "A vessel." []|synonym: "pan" RELATED []|synonym: "stockpot" EXACT []|synonym: "pot" EXACT []'
        '|synonym: "pan" BROAD []|comment: Heavy.|xref: B:1|alt_id: T:9|relationship: BFO:0000051 T:5',
        "4|kettle|2",
        "3|cauldron|2",
        "5|lid",
    )
    assert ontology.get_term("T:2") == Term(
        id="T:2",
        iri=OBO + "T_2",
        label="pot",
        definition="A vessel.",
        synonyms=("stockpot", "pan"),
        exact_synonyms=("stockpot",),
        comments=("Heavy.",),
        xrefs=("B:1",),
        alternative_ids=("T:9",),
        parent_ids=("T:1",),
        child_ids=("T:3", "T:4"),
        relationships=(("BFO:0000051", "T:5"),),
        is_imported=False,
    )
    assert ontology.get_term("T:5") == Term("T:5", OBO + "T_5", "lid", None, *[()] * 8, False)


def test_term_is_immutable_and_hashable(kitchen):
    term = kitchen.get_term("KIT:19")
    assert {term} == {kitchen.get_term("kettle")}
    with pytest.raises(FrozenInstanceError):
        term.label = "pot"


@pytest.mark.parametrize(
    "term", ["KIT:19", OBO + "KIT_19", f"<{OBO}KIT_19>", "kit:19", "KIT_19", " Kettle", "tea kettle"]
)
def test_get_term_accepts_id_variants_and_names(kitchen, term):
    assert term in kitchen
    assert kitchen.get_term(term).id == "KIT:19"


def test_get_term_obsolete_id_warns_and_contains_does_not(kitchen):
    with pytest.warns(OntogaugeWarning, match="KIT:91 is now KIT:19"):
        assert kitchen.get_term("KIT:91").id == "KIT:19"
    with warnings.catch_warnings(action="error"):
        assert "KIT:91" in kitchen


@pytest.mark.parametrize("method_name", ["get_term", "get_ancestors", "get_descendants"])
def test_lookup_unknown_term_raises_with_hint(kitchen, method_name):
    with pytest.raises(UnknownTermError, match=r"unknown term: 'ketle' \(near: KIT:19 'kettle'"):
        getattr(kitchen, method_name)("ketle")


@pytest.mark.parametrize("term", ["T:0", "T:99", "zzz", "bank", "T:3", "", None, 1, ["T:1"]])
def test_contains_unknown_ambiguous_or_unreplaced_term_is_false(load_obo, term):
    assert term not in load_obo("1|bank", "2|bank", "3|old||is_obsolete: true")


def test_contains_agrees_with_resolve_terms(write_file):
    text = """idspace: E http://e/
    [Term]\nid: E:a\nname: ratio:1\nalt_id: T:2\n[Term]\nid: urn:x:B\n[Term]\nid: doi:10.1/c\n[Term]\nid: T:1
    [Term]\nid: T:3\nis_obsolete: true\nreplaced_by: T:2\n[Term]\nid: E:old\nis_obsolete: true\nreplaced_by: T:3\n"""
    ontology = og.load(write_file("a.obo", text))
    known_terms = [
        "E:a",
        "http://e/a",
        "ratio:1",
        "T:2",
        "urn:x:B",
        "doi:10.1/c",
        "T:1",
        "T_1",
        "T:3",
        "E:old",
        OBO + "T_3",
    ]
    terms = [variant for term in known_terms for variant in (term, term.upper(), term.lower(), f"<{term}>", term + "0")]
    with pytest.warns(OntogaugeWarning):
        expected = (resolve_terms(ontology, terms) >= 0).tolist()
    assert [term in ontology for term in terms] == expected
    assert all(expected[::5]) and not any(expected[4::5])


def test_get_term_language_selects_texts(write_file):
    text = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
    <http://e/a> a s:Concept ; s:prefLabel "pot"@en, "Topf"@de ; s:altLabel "pan"@en, "Pott"@de ."""
    term = og.load(write_file("a.ttl", text), language="de").get_term("http://e/a")
    assert (term.id, term.label, term.synonyms) == ("http://e/a", "Topf", ("Pott",))


def test_ancestors_and_descendants_are_sorted_by_distance_then_iri(load_obo):
    ontology = load_obo("1|a", "2|b|1", "3|c|1", "4|d|3 2", "0|e|4")
    assert ontology.get_ancestors("e") == ["T:4", "T:2", "T:3", "T:1"]
    assert ontology.get_descendants("T:1") == ["T:2", "T:3", "T:4", "T:0"]
    assert ontology.get_ancestors("T:1") == ontology.get_descendants("T:0") == []


def test_ancestors_and_descendants_on_long_cycle_include_all_other_members(load_obo):
    cycle_length = 60  # More than `Hierarchy.ancestors` lists.
    ontology = load_obo(*(f"{index}||{(index + 1) % cycle_length}" for index in range(cycle_length)))
    expected = [f"T:{index}" for index in range(1, cycle_length)]
    assert ontology.get_ancestors("T:0") == expected
    assert ontology.get_descendants("T:0") == expected[::-1]


def test_lookups_use_inferred_hierarchy_and_respect_root(load_obo):
    ontology = load_obo(
        "1|vessel",
        "2|lid",
        "3|lidded vessel|1|intersection_of: T:1|intersection_of: has T:2",
        "4|pot|1|relationship: has T:2",
    )
    assert (ontology.get_ancestors("pot"), ontology.get_term("pot").parent_ids) == (["T:3", "T:1"], ("T:3",))
    assert og.load(ontology.files[0], asserted=True).get_ancestors("pot") == ["T:1"]
    branch = og.load(ontology.files[0], root="T:3")
    assert (branch.get_ancestors("pot"), "T:1" in branch) == (["T:3"], False)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=20))
def test_find_ancestors_and_descendants_match_scipy_distances(edges):
    hierarchy = Hierarchy(8, *np.array(edges, np.int64).reshape(-1, 2).T)
    distances = shortest_path(hierarchy.parents.to_csr_matrix(), unweighted=True)
    for find_nodes, matrix in ((hierarchy.find_ancestors, distances), (hierarchy.find_descendants, distances.T)):
        for node, row in enumerate(matrix):
            assert find_nodes(node) == [other for other in np.argsort(row, kind="stable") if 0 < row[other] < np.inf]
