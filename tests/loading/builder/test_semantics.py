"""Interpretation of statements, OBO clauses and language tags."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ontogauge as og
from ontogauge.ontology.vocabulary import OBO_IN_OWL, OWL, RDF, RDFS


@pytest.mark.parametrize(
    ("language", "expected_labels"),
    [
        (None, ["kettle", "pot", "Deckel"]),
        ("de", ["Kessel", "pot", "Deckel"]),
        ("FR-ca", ["bouilloire", "pot", "couvercle"]),
    ],
)
def test_load_language_option_selects_labels(load_turtle, language, expected_labels):
    body = """:a a owl:Class ; rdfs:label "Kessel"@de, "kettle"@en-GB, "bouilloire"@fr .
              :b a owl:Class ; rdfs:label "pot" . :b rdfs:comment "ein Topf"@de .
              :c a owl:Class ; rdfs:label "Deckel"@de, "couvercle"@fr ."""
    ontology = load_turtle(body, language=language)
    assert ontology.labels.to_list() == expected_labels
    assert ontology.texts.height == 7


@pytest.mark.filterwarnings("error")
def test_load_missing_language_warns_and_uses_default(load_turtle):
    body = ':a a owl:Class ; rdfs:label "kettle", "Kessel"@de .'
    assert load_turtle(body, language="en").labels[0] == "kettle"
    with pytest.warns(og.OntogaugeWarning, match="no text has language 'fr'.*untagged, de"):
        assert load_turtle(body, language="fr").labels[0] == "kettle"


def test_load_text_resources_resolves_their_texts(load_turtle):
    ontology = load_turtle(""":a a skos:Concept ; xl:prefLabel [ xl:literalForm "kettle"@en ] ;
        oio:hasDbXref :b, :page ;
        oio:hasRelatedSynonym :s . :s a :Synonym ; rdfs:label "boiler" . :b a skos:Concept ; rdfs:label "pot" .""")
    assert ontology.texts.filter(concept=0)["text"].to_list() == ["kettle", "boiler", "http://e/b", "http://e/page"]
    assert ontology.counts.individuals == 0


def test_load_literal_with_blank_node_prefix_stays_literal(load_turtle):
    ontology = load_turtle(':o a owl:Ontology ; owl:versionInfo "_:1" . :a a owl:Class ; rdfs:label "_:a" .')
    assert (ontology.labels[0], ontology.header.version) == ("_:a", "_:1")


def test_load_cyclic_and_deep_expressions_extracts_edges(load_turtle):
    deep_expression = "[ owl:onProperty :p ; owl:someValuesFrom " * 5000 + ":c" + " ]" * 5000
    ontology = load_turtle(f""":a a owl:Class ; owl:equivalentClass _:x ; rdfs:subClassOf {deep_expression} .
        _:x owl:unionOf _:list . _:list rdf:first _:x, :b ; rdf:rest _:list .""")
    assert ontology.edges.select("target", "kind").rows() == [(1, "definition"), (2, "restriction")]


@pytest.mark.parametrize(
    "marker",
    ['owl:deprecated "True"', "owl:deprecated 1", "a owl:DeprecatedClass", "rdfs:subClassOf oio:ObsoleteClass"],
)
def test_load_deprecation_marker_excludes_class(load_turtle, marker):
    ontology = load_turtle(f":a a owl:Class ; {marker} . :b a owl:Class ; owl:deprecated false ; rdfs:subClassOf :a .")
    assert (ontology.iris.to_list(), ontology.counts.deprecated, ontology.edges.height) == (["http://e/b"], 1, 0)


@pytest.mark.parametrize(
    ("clause", "role", "text"),
    [
        ("name: a {b} c!d", "label", "a {b} c!d"),
        ('name: a {source="x"} ! note', "label", "a"),
        ("name:\ta \\! b: c  ", "label", "a ! b: c"),
        ("  name : a", "label", "a"),
        ('def: "a ! b {c=d}" [X:1 "e"] ! note', "definition", "a ! b {c=d}"),
        ('def: "ends in \\\\" []', "definition", "ends in \\"),
        ("def: no marks", "definition", "no marks"),
        ('synonym: "a \\"b\\"" exact ABBREVIATION []', "exact", 'a "b"'),
        ('synonym: "EXACT" [X:NARROW]', "related", "EXACT"),
        ('broad_synonym: "a" []', "broad", "a"),
        ('xref: X:1 "about" {a="b"}', "xref", "X:1"),
        ('property_value: IAO:0000118 "a" xsd:string', "exact", "a"),
    ],
)
def test_load_obo_clause_extracts_role_and_text(write_file, clause, role, text):
    assert og.load(write_file("a.obo", f"[Term]\nid: A:1\n{clause}\n")).texts.select("role", "text").rows() == [
        (role, text)
    ]


def test_load_obo_expands_ids_and_merges_repeated_stanzas(write_file):
    text = """ontology: kit\nidspace: E http://e/ "example"
        [Term] ! first\nid: E:1\nis_a: plain{a="b"}\nis_a: http://other/x!note
        is_a: A:9 {gci_relation="p", gci_filler="A:8"}
        [Unknown]\nid: A:2\nname: no term
        [Term]\nid: E:1\nname: stated twice\nthis line has no tag\n"""
    with pytest.warns(og.OntogaugeWarning, match="skipped 1 (line.* at line 14|stanza.* at line 8)"):
        ontology = og.load(write_file("a.obo", text))
    assert ontology.ids.to_list() == ["E:1", "http://other/x", "http://purl.obolibrary.org/obo/kit#plain"]
    assert (ontology.labels[0], ontology.counts.classes) == ("stated twice", 1)


def test_load_obo_unclosed_quotation_warns(write_file):
    with pytest.warns(og.OntogaugeWarning, match="unterminated quoted string.* at line 3"):
        assert og.load(write_file("a.obo", '[Term]\nid: A:1\ndef: "a pot\nname: pot\n')).definitions[0] == "a pot"


def _quote_literal(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _serialize_obo(terms):
    return "".join(
        f"[Term]\nid: T:{term}\nsynonym: {_quote_literal(name).replace(chr(10), chr(92) + 'n')} EXACT []\n"
        + "".join(f"is_a: T:{parent}\n" for parent in parents)
        for term, (name, parents) in enumerate(terms)
    )


def _serialize_ntriples(terms):
    return "".join(
        f"{_format_iri(term)} <{RDF}type> <{OWL}Class> .\n"
        f"{_format_iri(term)} <{OBO_IN_OWL}hasExactSynonym> {json.dumps(name)} .\n"
        + "".join(f"{_format_iri(term)} <{RDFS}subClassOf> {_format_iri(parent)} .\n" for parent in parents)
        for term, (name, parents) in enumerate(terms)
    )


def _serialize_functional(terms):
    axioms = (
        f"Declaration(Class({_format_iri(term)})) "
        f"AnnotationAssertion(oboInOwl:hasExactSynonym {_format_iri(term)} {_quote_literal(name)})"
        + "".join(f"SubClassOf({_format_iri(term)} {_format_iri(parent)})" for parent in parents)
        for term, (name, parents) in enumerate(terms)
    )
    return f"Ontology({' '.join(axioms)})"


def _serialize_obographs(terms):
    nodes = [
        {"id": f"T:{term}", "type": "CLASS", "meta": {"synonyms": [{"pred": "hasExactSynonym", "val": name}]}}
        for term, (name, _) in enumerate(terms)
    ]
    edges = [
        {"sub": f"T:{term}", "pred": "is_a", "obj": f"T:{parent}"}
        for term, (_, parents) in enumerate(terms)
        for parent in parents
    ]
    return json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]})


def _format_iri(term):
    return f"<http://purl.obolibrary.org/obo/T_{term}>"


@pytest.mark.parametrize(
    "serialize", [_serialize_obo, _serialize_ntriples, _serialize_functional, _serialize_obographs]
)
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.text("an é壺\"\\\n\t!{}[]()<>#@^:.'", max_size=8).filter(str.strip), st.sets(st.integers(0, 3))),
        min_size=4,
        max_size=6,
    )
)
def test_load_random_terms_round_trips_synonyms_and_edges(tmp_path_factory, serialize, terms):
    path = tmp_path_factory.getbasetemp() / "random-terms"
    path.write_bytes(serialize(terms).encode())
    ontology = og.load(path)
    assert ontology.texts["text"].to_list() == [name for name, _ in terms]
    expected_edges = [(term, parent) for term, (_, parents) in enumerate(terms) for parent in sorted(parents)]
    assert ontology.edges.select("source", "target").rows() == expected_edges
