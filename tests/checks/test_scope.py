import pytest

import ontogauge as og


def test_base_prefixes_select_reported_entities(load_turtle, get_findings_by_rule):
    ontology = load_turtle("""ex:A a owl:Class ; rdfs:label "heart" ; rdfs:subClassOf other:B .
    other:B a owl:Class ; rdfs:label "heart" . other:Bare a owl:Class . ex:Bare a owl:Class .""")

    def get_reported_subjects(base_prefixes):
        findings = get_findings_by_rule(ontology, base_prefixes=base_prefixes)
        return [subject for subject, _ in findings["duplicate_label"]]

    assert get_reported_subjects(()) == ["ex:A"]
    assert get_reported_subjects("other") == get_reported_subjects(["http://example.org/other#"]) == ["other:B"]
    assert get_reported_subjects("all") == get_reported_subjects(["ex", "other:"]) == ["ex:A", "other:B"]
    with pytest.raises(og.OntogaugeError, match="no concept has the base prefix 'typo'"):
        get_reported_subjects("typo")
    assert "own 2 concepts (http://example.org/onto#)" in og.check(ontology).remarks[0]


@pytest.mark.parametrize(
    ("ontology_id", "expected_count"),
    [("ncbitaxon", 1), ("ncbitaxon/subsets/slim", 1), ("ncbitaxon-base", 1), ("ncbi", 2)],
)
def test_scope_is_inferred_from_obo_ontology_id(write_file, ontology_id, expected_count):
    stanzas = "[Term]\nid: NCBITaxon:1\nname: a\n\n[Term]\nid: GO:1\nname: b\n"
    path = write_file("t.obo", f"format-version: 1.4\nontology: {ontology_id}\n\n{stanzas}")
    assert og.check(og.load(path)).local_concept_count == expected_count


@pytest.mark.parametrize(
    "appended_text",
    ["is_a: KIT2", "is_a: KITCHEN:2", "\n[Term]\nid: KITCHEN:5\nname: lid", "\n[Term]\nid: KIT5\n\n[Term]\nid: KIT6"],
)
def test_inferred_scope_is_unaffected_by_mistyped_ids(cases_directory, write_file, get_findings_by_rule, appended_text):
    text = (cases_directory / "errors.obo").read_text()
    findings = get_findings_by_rule(og.load(write_file("typo.obo", f"{text}{appended_text}\n")))
    assert findings["duplicate_label"] == [("KIT:2", "pan"), ("KIT:3", "pan")]
    assert ("undeclared_reference" in findings) == appended_text.startswith("is_a")


def test_inferred_scope_includes_term_with_mistyped_namespace(load_turtle, get_findings_by_rule):
    text = """ex:A a owl:Class ; rdfs:label "pan" ; rdfs:subClassOf other:Top . ex:B a owl:Class ; rdfs:label "pot" .
    other:Top a owl:Class ; rdfs:label "pot" .
    <http://example.org/otno#C> a owl:Class ; rdfs:label "wok " ; rdfs:subClassOf ex:A ."""
    findings = get_findings_by_rule(load_turtle(text))
    assert findings["label_whitespace"] == [("http://example.org/otno#C", "wok ")]
    assert findings["duplicate_label"] == [("ex:B", "pot")]


def test_inferred_scope_ignores_version_in_ontology_iri(write_file):
    text = """@prefix owl: <http://www.w3.org/2002/07/owl#> . <http://example.org/1.4/Onto> a owl:Ontology .
    <http://example.org/Onto#A> a owl:Class . <http://example.org/other#B> a owl:Class ."""
    assert og.check(og.load(write_file("versioned.ttl", text))).base_prefixes == ("http://example.org/Onto#",)
