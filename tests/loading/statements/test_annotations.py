"""Annotations, individuals and the line numbers of entities."""

import json
from pathlib import Path

import polars as pl
import pyhornedowl
import pytest

import ontogauge as og
from ontogauge.ontology.ids import OBO, WELL_KNOWN_PREFIXES

OBO_IN_OWL = WELL_KNOWN_PREFIXES["oboInOwl"]
RDFS = WELL_KNOWN_PREFIXES["rdfs"]
XSD = WELL_KNOWN_PREFIXES["xsd"]
TURTLE_HEADER = "".join(
    f"@prefix {name}: <{iri}> .\n" for name, iri in (WELL_KNOWN_PREFIXES | {"": "http://e/"}).items()
)
OBO_DOCUMENT = """format-version: 1.4
ontology: x
remark: a remark
subsetdef: slim "a subset"
synonymtypedef: short "an abbreviation" EXACT
default-namespace: pots

[Term]
id: X:1
def: "A pot." [B:1, B:2 "page, 2"] {source="me"}
synonym: "p" EXACT short [B:1]
subset: slim
xref: W:1 "the page"
created_by: someone
property_value: X:9 "1" xsd:integer
property_value: X:9 X:2
is_obsolete: true
is_a: X:2 {source="B:1"} ! vessel
"""
FUNCTIONAL_DOCUMENT = (
    "".join(
        f"Prefix({name}:=<{iri}>)\n"
        for name, iri in {"": OBO, "x": OBO + "x#", "o": OBO_IN_OWL, "rdfs": RDFS, "xsd": XSD}.items()
    )
    + f"""Ontology(<{OBO}x.owl> Annotation(rdfs:comment "a remark") Annotation(o:default-namespace "pots")
Declaration(Class(:X_1)) Declaration(AnnotationProperty(x:slim)) Declaration(AnnotationProperty(x:short))
SubAnnotationPropertyOf(x:slim o:SubsetProperty) AnnotationAssertion(rdfs:comment x:slim "a subset")
SubAnnotationPropertyOf(x:short o:SynonymTypeProperty) AnnotationAssertion(rdfs:label x:short "an abbreviation")
AnnotationAssertion(o:hasScope x:short o:hasExactSynonym)
AnnotationAssertion(Annotation(o:source "me") Annotation(Annotation(rdfs:label "page, 2") o:hasDbXref "B:2")
    Annotation(o:hasDbXref "B:1") :IAO_0000115 :X_1 "A pot.")
AnnotationAssertion(Annotation(o:hasSynonymType x:short) Annotation(o:hasDbXref "B:1") o:hasExactSynonym :X_1 "p")
AnnotationAssertion(o:inSubset :X_1 x:slim) AnnotationAssertion(o:hasOBONamespace :X_1 "pots")
AnnotationAssertion(Annotation(rdfs:label "the page") o:hasDbXref :X_1 "W:1") AnnotationAssertion(o:id :X_1 "X:1")
AnnotationAssertion(o:created_by :X_1 "someone"^^xsd:string)
AnnotationAssertion(:X_9 :X_1 "1"^^xsd:integer) AnnotationAssertion(:X_9 :X_1 :X_2)
AnnotationAssertion(<http://www.w3.org/2002/07/owl#deprecated> :X_1 "true"^^xsd:boolean)
SubClassOf(Annotation(o:source "B:1") :X_1 :X_2))"""
)


def get_statement_rows(ontology):
    return [table.rows() for table in (ontology.axioms, ontology.annotations, ontology.declarations)]


def test_statement_tables_for_obo_equal_its_owl_mapping(load_text):
    ontology = load_text(OBO_DOCUMENT)
    assert get_statement_rows(ontology) == get_statement_rows(load_text(FUNCTIONAL_DOCUMENT))
    assert ontology.annotations.filter(value="p")["annotations"].to_list() == [
        f'Annotation(<{OBO_IN_OWL}hasDbXref> "B:1") Annotation(<{OBO_IN_OWL}hasSynonymType> <{OBO}x#short>)'
    ]
    assert ontology.annotations.filter(property=OBO + "X_9")["value", "language", "datatype"].rows() == [
        ("1", "", XSD + "integer"),
        (OBO + "X_2", None, None),
    ]
    assert ontology.axioms.filter(kind="SubClassOf")["annotations"].to_list() == [
        f'Annotation(<{OBO_IN_OWL}source> "B:1")'
    ]


@pytest.mark.parametrize("syntax", ["owx", "rdf"])
def test_statement_tables_survive_horned_owl_conversion(load_text, syntax):
    text = FUNCTIONAL_DOCUMENT.replace('Annotation(rdfs:label "page, 2") ', "")  # pyhornedowl drops nested annotations.
    assert get_statement_rows(
        load_text(pyhornedowl.open_ontology_from_string(text, "ofn").save_to_string(syntax))
    ) == get_statement_rows(load_text(text))


def test_annotations_for_obographs_equal_those_for_obo(load_text):
    meta = {
        "synonyms": [{"pred": "hasExactSynonym", "val": "p", "xrefs": ["B:1"], "synonymType": OBO + "x#short"}],
        "subsets": [OBO + "x#slim"],
        "xrefs": [{"val": "W:1", "lbl": "the page"}],
        "deprecated": True,
    }
    rows = load_text(json.dumps({"graphs": [{"nodes": [{"id": "X:1", "meta": meta}]}]})).annotations.rows()
    assert len(set(rows) & set(load_text(OBO_DOCUMENT).annotations.rows())) == len(rows) == 4


def test_annotations_render_blank_nodes_by_content(load_text):
    body = """[] a owl:Ontology ; rdfs:label "o"@EN-us . :a :shape [ :path :p ; :in ("b" "a") ] . [] :free 1 .
        :a rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :b ; rdfs:comment "why" ] ."""
    ontology = load_text(TURTLE_HEADER + body)
    unreferenced_row, restriction_row, *rows = ontology.annotations["subject", "value", "language"].rows()
    assert unreferenced_row == (None, f'[<http://e/free> "1"^^<{XSD}integer>]', None)
    assert '"why"' in restriction_row[1]
    assert rows == [
        ("_:ontology", "o", "en-us"),
        ("http://e/a", '[<http://e/in> ("b" "a"); <http://e/path> <http://e/p>]', None),
    ]
    assert ontology.axioms["kind"].to_list() == ["SubClassOf"]


def test_individuals_have_labels_types_and_values(load_text):
    body = """:Pot a owl:Class . :big a :Pot, owl:NamedIndividual ; rdfs:label "big pot" ; skos:altLabel "Topf"@de ;
        :litres 5 ; :beside :small . :small a :Pot . :topic a skos:Concept, owl:NamedIndividual ."""
    ontology = load_text(TURTLE_HEADER + body)
    assert ontology.individuals["label", "types"].rows() == [("big pot", ["http://e/Pot"]), ("small", ["http://e/Pot"])]
    assert ontology.individual_texts.rows() == [(0, "label", "big pot", ""), (0, "exact", "Topf", "de")]
    assert ontology.individual_values.rows() == [
        (0, "http://e/beside", "http://e/small", None),
        (0, "http://e/litres", "5", ""),
    ]


@pytest.mark.parametrize("suffix", ["ttl", "owl", "nt", "jsonld", "ofn", "owx", "omn", "obo", "json"])
def test_lines_locates_term_in_each_syntax(suffix):
    path = Path(__file__).parents[2] / "formats" / "vessels" / f"vessels.{suffix}"
    line_number, missing_line_number = og.load(path, asserted=True).lines(pl.Series([OBO + "KIT_104", OBO + "KIT_999"]))
    assert "104" in path.read_text().splitlines()[line_number - (suffix != "obo")]
    assert missing_line_number is None


def test_lines_prefers_description_to_earlier_reference(load_text):
    ontology = load_text(TURTLE_HEADER + ":a a owl:Class ; rdfs:subClassOf\n    :b ,\n    :c .\n:b a owl:Class .\n")
    assert ontology.lines(pl.Series(["http://e/b"]))[0] == TURTLE_HEADER.count("\n") + 4


@pytest.mark.parametrize("predicate", ["rdfs:subClassOf", "rdfs:seeAlso"])
def test_annotations_retain_orphan_reification_without_asserting_it(load_text, predicate):
    reification = f"owl:annotatedSource :a ; owl:annotatedProperty {predicate} ; owl:annotatedTarget :b"
    ontology = load_text(f'{TURTLE_HEADER}[] a owl:Axiom ; {reification} ; rdfs:comment "left over" .')
    ((subject, value),) = ontology.annotations["subject", "value"].rows()
    assert (ontology.axioms.height, subject, '"left over"' in value, "http://e/b" in value) == (0, None, True, True)
