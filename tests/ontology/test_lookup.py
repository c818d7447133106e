import pytest

from ontogauge.errors import OntogaugeWarning, UnknownTermError
from ontogauge.ontology import lookup
from ontogauge.ontology.lookup import resolve_and_validate_terms, resolve_term


@pytest.mark.parametrize(
    "term", ["KIT:19", "http://purl.obolibrary.org/obo/KIT_19", "kit:19", "KIT_19", " Kettle", "tea kettle"]
)
def test_resolve_term_accepts_id_variants_and_names(kitchen, term):
    assert kitchen.labels[resolve_term(kitchen, term)] == "kettle"


@pytest.mark.parametrize(("obsolete_id", "replacement_id"), [("KIT:91", "KIT:19"), ("KIT:90", "KIT:34")])
def test_resolve_term_obsolete_id_warns_and_returns_replacement(kitchen, obsolete_id, replacement_id):
    with pytest.warns(OntogaugeWarning, match=f"{obsolete_id} is now {replacement_id}"):
        assert kitchen.ids[resolve_term(kitchen, obsolete_id)] == replacement_id


def test_resolve_and_validate_terms_lists_all_unknown_terms_with_suggestions(kitchen):
    with pytest.raises(UnknownTermError, match=r"2 unknown terms: 'ketle' \(near: KIT:19 'kettle'.*'KIT:999'"):
        resolve_and_validate_terms(kitchen, ["ketle", "KIT:1", "KIT:999"])


def test_resolve_term_ambiguous_name_raises(load_obo):
    with pytest.raises(UnknownTermError, match="it names 2 concepts"):
        resolve_term(load_obo("1|bank", "2|bank"), "bank")


def test_extract_branch_retains_only_internal_concepts_and_edges(kitchen):
    branch = lookup.extract_branch(kitchen, "oven")
    assert branch.labels.to_list() == ["oven", "gas oven", "electric oven"]
    assert branch.edges.select("source", "target").rows() == [(1, 0), (2, 0)]
    assert (branch.counts.classes, branch.counts.is_a_edges) == (3, 2)
    assert branch.digest != kitchen.digest
