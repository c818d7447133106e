"""The canonical axiom table, which must not depend on the input syntax."""

import json
import random
import re
from pathlib import Path

import pyhornedowl
import pyoxigraph
import pytest

import ontogauge as og
from ontogauge.errors import FormatError
from ontogauge.ontology.axioms import SyntaxNode, get_lexical_form, get_node_iri, parse, parse_sequence
from ontogauge.ontology.ids import OBO, WELL_KNOWN_PREFIXES

CONSTRUCTS = (Path(__file__).parent / "constructs.ofn").read_text()
PREFIXES = WELL_KNOWN_PREFIXES | {"": "http://e/", "obo": OBO}


def expand_curies(text):
    """Replace each CURIE in `text` with its IRI in angle brackets."""
    return re.sub(r"(?<=[ (^])(\w*):([\w#]+)", lambda curie: f"<{PREFIXES[curie[1]]}{curie[2]}>", text)


EXPECTED_AXIOMS = sorted(map(expand_curies, CONSTRUCTS.partition("form.\n")[2].splitlines()[:-1]))


def get_axiom_texts(ontology):
    return sorted(ontology.axioms["text"])


def test_axioms_in_canonical_form_round_trip(load_text):
    ontology = load_text(CONSTRUCTS)
    assert get_axiom_texts(ontology) == sorted(ontology.asserted_axioms.axiom_texts) == EXPECTED_AXIOMS
    assert (ontology.problems, ontology.annotations.height, ontology.declarations.height) == ((), 0, 14)
    general_axioms = ontology.axioms.filter(ontology.axioms["subject"].is_null())
    assert general_axioms["kind"].to_list() == ["DLSafeRule", "SubClassOf"]
    assert ontology.axioms.filter(kind="ClassAssertion")["subject"].to_list() == ["http://e/i", "http://e/j"]


@pytest.mark.parametrize("syntax", ["owx", "rdf", "omn"])
def test_axioms_survive_horned_owl_conversion(load_text, syntax):
    assert (
        get_axiom_texts(load_text(pyhornedowl.open_ontology_from_string(CONSTRUCTS, "ofn").save_to_string(syntax)))
        == EXPECTED_AXIOMS
    )


@pytest.mark.parametrize("rdf_format", ["N_TRIPLES", "TURTLE", "JSON_LD"])
def test_axioms_are_independent_of_triple_order_and_blank_node_labels(load_text, rdf_format):
    xml = pyhornedowl.open_ontology_from_string(CONSTRUCTS, "ofn").save_to_string("rdf")
    triples = list(pyoxigraph.parse(xml, pyoxigraph.RdfFormat.RDF_XML, rename_blank_nodes=True))
    random.Random(0).shuffle(triples)
    assert (
        get_axiom_texts(load_text(pyoxigraph.serialize(triples, format=getattr(pyoxigraph.RdfFormat, rdf_format))))
        == EXPECTED_AXIOMS
    )


@pytest.mark.parametrize(
    ("source_text", "expected_text"),
    [
        (
            "EquivalentClasses(:C :A :B)",
            ["EquivalentClasses(:A :B)", "EquivalentClasses(:A :C)", "EquivalentClasses(:B :C)"],
        ),
        ("DisjointClasses(ObjectUnionOf(:C :B :C) :D :A)", ["DisjointClasses(:A :D ObjectUnionOf(:B :C))"]),
        ("SubClassOf(:A ObjectMinCardinality(01 :p owl:Thing))", ["SubClassOf(:A ObjectMinCardinality(1 :p))"]),
        ('SubClassOf(:A DataHasValue(:d "a"^^xsd:string))', ['SubClassOf(:A DataHasValue(:d "a"))']),
        *(
            (undeclared_axiom, [undeclared_axiom])
            for undeclared_axiom in (
                "ObjectPropertyAssertion(:p :i :j)",
                "SubDataPropertyOf(:d :e)",
                "AnnotationPropertyDomain(:n :A)",
                "SubClassOf(:A DataSomeValuesFrom(:d :T))",
            )
        ),
    ],
)
def test_axioms_in_functional_syntax_are_canonicalized(load_text, source_text, expected_text):
    assert get_axiom_texts(load_text(f"Ontology({expand_curies(source_text)})")) == list(
        map(expand_curies, expected_text)
    )


@pytest.mark.parametrize(
    ("source_text", "expected_text"),
    [
        (":A owl:unionOf (:C :B) .", "EquivalentClasses(:A ObjectUnionOf(:B :C))"),
        (":A owl:onProperty :p ; owl:hasValue :i .", "EquivalentClasses(:A ObjectHasValue(:p :i))"),
        (":n a owl:AllDisjointClasses ; owl:members (:B :C :A) .", "DisjointClasses(:A :B :C)"),
        ("[] a owl:AllDifferent ; owl:members (:j :i) .", "DifferentIndividuals(:i :j)"),
        (":p a rdf:Property ; rdfs:range rdfs:Literal .", "DataPropertyRange(:p rdfs:Literal)"),
        (
            ":A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :B ; owl:maxCardinality 1 ] .",
            "SubClassOf(:A ObjectIntersectionOf(ObjectMaxCardinality(1 :p) ObjectSomeValuesFrom(:p :B)))",
        ),
    ],
)
def test_axioms_in_rdf_only_forms_are_canonicalized(load_turtle, source_text, expected_text):
    assert get_axiom_texts(load_turtle(source_text)) == [expand_curies(expected_text)]


@pytest.mark.parametrize(
    "parent",
    [
        "[ owl:onProperty :p ]",
        '"a text"',
        '[ owl:onProperty :p ; owl:minCardinality "many" ]',
        "_:x . _:x owl:complementOf _:x",
        "[ owl:unionOf _:l ] . _:l rdf:first :B ; rdf:rest _:l",
        "[ owl:complementOf " * 3000 + ":B" + " ]" * 3000,
    ],
    ids=lambda parent: parent[:40],
)
def test_axioms_with_invalid_owl_have_kind_unparsed(load_turtle, parent):
    assert load_turtle(f":A rdfs:subClassOf {parent} .").axioms["subject", "kind"].rows() == [
        ("http://e/A", "Unparsed")
    ]


def test_axioms_with_exponential_blank_node_expansion_raise_format_error(load_turtle, monkeypatch):
    monkeypatch.setattr("ontogauge.formats.io.limits.EXPANSION_ALLOWANCE_BYTES", 0)
    level_template = "_:n{0} owl:unionOf (_:n{1} [ owl:complementOf _:n{1} ]) ."
    body = ":A rdfs:subClassOf _:n0 . _:n40 owl:complementOf :B . " + " ".join(
        level_template.format(depth, depth + 1) for depth in range(40)
    )
    with pytest.raises(FormatError, match="shared blank nodes expand"):
        get_axiom_texts(load_turtle(body))


@pytest.mark.parametrize(
    ("clauses", "expected_text"),
    [
        ("relationship: p X:2", "SubClassOf(X1 ObjectSomeValuesFrom(P X2))"),
        ('relationship: p X:2 {source="a, cardinality=0"}', "SubClassOf(X1 ObjectSomeValuesFrom(P X2))"),
        ("relationship: p X:2 {cardinality=2}", "SubClassOf(X1 ObjectExactCardinality(2 P X2))"),
        ('relationship: p X:2 {maxCardinality="0"}', "SubClassOf(X1 ObjectAllValuesFrom(P ObjectComplementOf(X2)))"),
        ('relationship: p X:2 {all_only="true"} ! note', "SubClassOf(X1 ObjectAllValuesFrom(P X2))"),
        (
            'relationship: p X:2 {minCardinality="1", maxCardinality="2"}',
            "SubClassOf(X1 ObjectIntersectionOf(ObjectMaxCardinality(2 P X2) ObjectMinCardinality(1 P X2)))",
        ),
        (
            'is_a: X:2 {gci_filler="X:3", gci_relation="p"}',
            "SubClassOf(ObjectIntersectionOf(X1 ObjectSomeValuesFrom(P X3)) X2)",
        ),
        (
            'intersection_of: p X:3 {all_only="true"}\nintersection_of: X:2',
            "EquivalentClasses(X1 ObjectIntersectionOf(X2 ObjectAllValuesFrom(P X3)))",
        ),
        ("union_of: X:3\nunion_of: X:2", "EquivalentClasses(X1 ObjectUnionOf(X2 X3))"),
        ("[Typedef]\nid: p\nis_inverse_functional: true\nis_symmetric: false", "InverseFunctionalObjectProperty(P)"),
        ("[Typedef]\nid: p\ntransitive_over: X:2 ! a", "SubObjectPropertyOf(ObjectPropertyChain(P X2) P)"),
        ("[Typedef]\nid: p\nholds_over_chain: X:3 X:2", "SubObjectPropertyOf(ObjectPropertyChain(X3 X2) P)"),
        ("[Typedef]\nid: p\n[Instance]\nid: X:2\nrelationship: p X:3", "ObjectPropertyAssertion(P X2 X3)"),
    ],
)
def test_axioms_from_obo_clauses_follow_owl_mapping(load_text, clauses, expected_text):
    ontology = load_text(f"ontology: x\n[Term]\nid: X:1\n{clauses}\n")
    expected = expand_curies(re.sub(r"\bX(\d)", r"obo:X_\1", re.sub(r"\bP\b", "obo:x#p", expected_text)))
    assert (get_axiom_texts(ontology), ontology.problems) == ([expected], ())


def test_axioms_include_owl_axioms_header_clause(load_text):
    document = expand_curies('Ontology(\\nAnnotation(rdfs:comment \\"a\\")\\nSubClassOf(ObjectHasSelf(:p) obo:X_1))')
    ontology = load_text(f"ontology: x\nowl-axioms: Prefix(e\\:=<http://e/>)\\n{document}\n[Term]\nid: X:1\n")
    assert get_axiom_texts(ontology) == [expand_curies("SubClassOf(ObjectHasSelf(:p) obo:X_1)")]
    assert ontology.annotations["subject", "value"].rows() == [(OBO + "x.owl", "a")]


def test_axioms_include_obographs_logical_axioms(load_text):
    restriction = {"propertyId": "X:8", "fillerId": "X:3"}
    graph = {
        "logicalDefinitionAxioms": [
            {"definedClassId": "X:1", "genusIds": ["X:2"], "restrictions": [restriction]},
            {"definedClassId": "X:4", "genusIds": ["X:2"], "restrictions": [None]},
        ],
        "propertyChainAxioms": [{"predicateId": "X:8", "chainPredicateIds": ["X:9", "X:8"]}],
        "domainRangeAxioms": [
            {"predicateId": "X:8", "allValuesFromEdges": [{"sub": "X:2", "pred": "X:8", "obj": "X:3"}]}
        ],
    }
    *parsed_axioms, unparsed_axiom = get_axiom_texts(load_text(json.dumps({"graphs": [graph]})))
    assert parsed_axioms == [
        expand_curies("EquivalentClasses(obo:X_1 ObjectIntersectionOf(obo:X_2 ObjectSomeValuesFrom(obo:X_8 obo:X_3)))"),
        expand_curies("SubClassOf(obo:X_2 ObjectAllValuesFrom(obo:X_8 obo:X_3))"),
        expand_curies("SubObjectPropertyOf(ObjectPropertyChain(obo:X_9 obo:X_8) obo:X_8)"),
    ]
    assert unparsed_axiom.startswith(expand_curies("Unparsed(obo:X_4"))


def test_axioms_mark_imports_and_are_restricted_to_branch(write_file):
    write_file("b.ofn", expand_curies("Ontology(:b SubClassOf(:B :C) SubClassOf(:A :B))"))
    path = write_file("a.ofn", expand_curies("Ontology(:a Import(:b) SubClassOf(:A :B))"))
    assert og.load(path).axioms["subject", "imported"].rows() == [("http://e/A", False), ("http://e/B", True)]
    assert og.load(path, root="http://e/A").axioms["subject"].to_list() == ["http://e/A"]


@pytest.mark.parametrize(
    ("axiom", "expected"),
    [
        ("SubClassOf(:A ObjectSomeValuesFrom(:p :B)) TransitiveObjectProperty(:p)", True),
        ("SubClassOf(ObjectSomeValuesFrom(:p :B) :A)", False),
        ("SubClassOf(:A owl:Nothing)", False),
        ("SubClassOf(owl:Thing :A)", False),
        ("SubClassOf(:A ObjectComplementOf(:B))", False),
        ("ObjectPropertyDomain(:p :A)", False),
    ],
)
def test_is_taxonomy_detects_non_taxonomic_axioms(load_text, axiom, expected):
    assert load_text(expand_curies(f"Ontology(SubClassOf(:C :A) {axiom})")).asserted_axioms.is_taxonomy == expected


def test_parse_round_trips_canonical_text():
    assert [str(parse(text)) for text in EXPECTED_AXIOMS] == EXPECTED_AXIOMS
    annotation, has_key = parse_sequence(r'Annotation(<a:p q> "(\"\\"^^<a:t>) HasKey(<a:A> () (<a:d>))')
    assert (get_node_iri(annotation.arguments[0]), get_lexical_form(annotation.arguments[1])) == ("a:p q", '("\\')
    assert has_key.arguments[1:] == (SyntaxNode("", ()), SyntaxNode("", ("<a:d>",)))


def test_axioms_of_real_ontology_are_equal_across_syntaxes(data_directory):
    paths = (data_directory / "corpus" / f"oak__go-nucleus.{suffix}" for suffix in ("owl.gz", "ofn", "obo"))
    reference_axioms, *other_tables = (og.load(path, asserted=True).axioms for path in paths)
    assert reference_axioms.height > 500
    for axioms in other_tables:
        # Only the OBO file declares its subsets.
        assert axioms.remove(kind="SubAnnotationPropertyOf")["text"].equals(
            reference_axioms.remove(kind="SubAnnotationPropertyOf")["text"]
        )
