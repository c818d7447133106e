"""Syntax detection, and equivalence of the same ontology in nine syntaxes."""

import random
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.errors import FormatError, MissingExtraError

VESSELS_DIRECTORY = Path(__file__).parents[1] / "vessels"
SYNTAXES_BY_SUFFIX = {
    "ttl": "turtle",
    "owl": "rdfxml",
    "nt": "ntriples",
    "jsonld": "jsonld",
    "ofn": "functional",
    "owx": "owlxml",
    "omn": "manchester",
    "obo": "obo",
    "json": "obographs",
}
OBO = "http://purl.obolibrary.org/obo/"


def get_contents(ontology):
    return {name: (table.schema, table.rows()) for name, table in ontology.tables.items()} | {"header": ontology.header}


def shorten_iri(iri):
    return iri.removeprefix(OBO).removeprefix("KIT_").rpartition("#")[2]


@pytest.fixture(scope="module")
def vessels():
    return og.load(VESSELS_DIRECTORY / "vessels.ttl")


def test_load_turtle_reference_has_expected_tables(vessels):
    names = [shorten_iri(iri) for iri in vessels.iris]
    assert " ".join(names) == "101 102 103 104 105 201 202 301 302 303 304 305 OTHER_1"
    edges = {
        f"{names[source]} {kind} {shorten_iri(relation)} {names[target]}"
        for source, target, kind, relation in vessels.edges.rows()
    }
    assert edges == {
        "101 is_a subClassOf OTHER_1",
        "101 domain_range BFO_0000051 103",
        "102 is_a subClassOf 101",
        "102 restriction BFO_0000051 103",
        "104 definition intersectionOf 101",
        "104 definition BFO_0000051 103",
        "105 definition equivalentClass 103",
        "201 restriction BFO_0000051 105",
        "202 definition unionOf 102",
        "202 definition unionOf 201",
        "301 restriction inverseOf 201",
        "302 definition intersectionOf 301",
        "302 restriction 191 103",
        "303 definition 191 103",
        "303 definition 191 201",
        "304 related related 301",
        "305 is_a subClassOf 301",
        "305 is_a subClassOf 304",
    }
    assert vessels.texts.filter(concept=1).select("role", "text").rows() == [
        ("label", "kettle"),
        ("exact", "théière 壺"),
        ("related", "boiler"),
        ("narrow", "whistling kettle"),
        ("broad", "water heater"),
        ("comment", "First line.\nSecond line, with a \\ in it."),
        ("xref", "WIKI:Kettle"),
    ]
    assert vessels.texts.filter(concept=7).drop("concept").rows() == [
        ("label", "Pfanne", "de"),
        ("label", "pan", "en-gb"),
        ("exact", "skillet", "en-gb"),
    ]
    assert vessels.labels.to_list()[7:] == ["pan", "KIT_302", "KIT_303", "wok", "KIT_305", "OTHER_1"]
    assert vessels.definitions[0] == 'A hollow thing that holds "liquids" <hot & cold>.'
    assert vessels.concepts["declared"].to_list() == [True] * 12 + [False]
    assert vessels.equivalences.rows() == [(2, 4)]
    assert vessels.disjoint_sets.rows() == [(0, 1), (0, 5), (1, 2), (1, 5), (1, 7), (2, 8), (2, 9)]
    assert vessels.instances.rows() == [(1, "the blue kettle")]
    assert vessels.alternative_ids.rows() == [(OBO + "KIT_199", 1)]
    assert vessels.deprecated.select("label", "replaced_by", "consider").rows() == [
        ("obsolete cauldron", [OBO + "KIT_102"], [OBO + "KIT_104"])
    ]
    assert vessels.deprecated_edges.select("source", "target").rows() == [(OBO + "KIT_106", OBO + "KIT_101")]
    assert vessels.properties["kind"].to_list() == ["object", "object", "object", "annotation", "data"]
    iri_lists = vessels.properties.select("parents", "domains", "ranges", "inverses").row(0)
    assert [shorten_iri(iri) for (iri,) in iri_lists] == ["191", "101", "103", "192"]
    assert (vessels.header.title, vessels.header.version) == ("Kitchen vessels", "2")
    counts = vessels.counts
    assert (counts.classes, counts.deprecated, counts.is_a_edges, counts.individuals) == (13, 1, 5, 1)


@pytest.mark.parametrize("suffix", SYNTAXES_BY_SUFFIX)
def test_load_any_syntax_matches_reference_regardless_of_filename(vessels, write_file, suffix):
    ontology = og.load(write_file("misleading.txt", (VESSELS_DIRECTORY / f"vessels.{suffix}").read_bytes()))
    assert ontology.syntax == SYNTAXES_BY_SUFFIX[suffix]
    if inexpressible_pattern := {"obo": "KIT_3", "json": "KIT_[23]"}.get(suffix):
        subset = vessels.select_concepts(~vessels.iris.str.contains(inexpressible_pattern).to_numpy())
        # Neither syntax has the data property (the last row). OBO has only the first disjoint set, and JSON none.
        vessels = replace(
            subset,
            properties=vessels.properties.head(-1),
            property_texts=vessels.property_texts,
            deprecated_edges=vessels.deprecated_edges,
            disjoint_sets=vessels.disjoint_sets.head(2 if suffix == "obo" else 0),
        )
    else:
        assert ontology.digest == vessels.digest
    assert get_contents(ontology) == get_contents(vessels)


@pytest.mark.parametrize("suffix", SYNTAXES_BY_SUFFIX)
@pytest.mark.parametrize("transform", [lambda data: data.replace(b"\n", b"\r\n"), lambda data: b"\xef\xbb\xbf" + data])
def test_load_ignores_crlf_and_byte_order_mark(write_file, suffix, transform):
    path = VESSELS_DIRECTORY / f"vessels.{suffix}"
    assert get_contents(og.load(write_file("transformed", transform(path.read_bytes())))) == get_contents(og.load(path))


@pytest.mark.parametrize("suffix", ["ttl", "owl", "nt", "owx", "obo"])
def test_load_is_independent_of_block_size(monkeypatch, suffix):
    expected = og.load(VESSELS_DIRECTORY / f"vessels.{suffix}")
    monkeypatch.setattr("ontogauge.formats.io.source.BLOCK_BYTES", 701)
    actual = og.load(VESSELS_DIRECTORY / f"vessels.{suffix}")
    assert (get_contents(actual), actual.counts) == (get_contents(expected), expected.counts)


def test_load_ignores_triple_order_and_duplicates(vessels, write_file):
    lines = (VESSELS_DIRECTORY / "vessels.nt").read_bytes().splitlines(keepends=True) * 2
    random.Random(0).shuffle(lines)
    ontology = og.load(write_file("shuffled.nt", b"".join(lines)))
    assert (get_contents(ontology), ontology.counts) == (get_contents(vessels), vessels.counts)


@pytest.mark.parametrize("suffix", SYNTAXES_BY_SUFFIX)
def test_load_truncated_file_raises_one_line_error(write_file, suffix):
    data = (VESSELS_DIRECTORY / f"vessels.{suffix}").read_bytes()
    path = write_file("truncated", data[: data.index(b"whistling") + 4])
    with pytest.raises(FormatError, match=rf"^{path}: line \d+: [^\n]+$"):
        og.load(path)


def test_load_manchester_without_extra_raises_missing_extra_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyhornedowl", None)
    with pytest.raises(MissingExtraError, match=r"ontogauge\[manchester\]"):
        og.load(VESSELS_DIRECTORY / "vessels.omn")


@pytest.mark.parametrize(
    ("text", "expected_syntax"),
    [
        ("[Term]\nid: A:1\n", "obo"),
        ("! note\nsaved-by: someone\nremark: a b\n\n[Term]\nid: A:1", "obo"),
        ("format-version:1.2\r\r[Term]\rid: A:1\r", "obo"),
        ("# note\nPREFIX o: <http://www.w3.org/2002/07/owl#>\n<a> a o:Class .", "turtle"),
        ("<http://e/a>\t<{rdf}type>\t<{owl}Class>. # note", "turtle"),
        ("<http://e/graph> {{ <http://e/a> a <{owl}Class> }}", "turtle"),
        ("[] <http://e/p> 1 . <http://e/a> a <{owl}Class> .", "turtle"),
        ('<!-- <a> -->\n<r:RDF xmlns:r="{rdf}"><Class xmlns="{owl}" r:about="a"/></r:RDF>', "rdfxml"),
        ('<Class xmlns="{owl}" xmlns:r="{rdf}" r:about="a"/>', "rdfxml"),
        ('[{{"@id": "http://e/a", "@type": "{owl}Class"}}]', "jsonld"),
        ('{{"nodes": [{{"id": "A:1", "type": "CLASS"}}], "edges": []}}', "obographs"),
        ("Ontology(Declaration(Class(<http://e/a>)))", "functional"),
        ("Class: <http://e/a>", "manchester"),
        ("Class: <a:a>\n\n# General axioms\nAnnotationAssertion(<a:p> <a:b> <a:c>)\n", "manchester"),
    ],
)
def test_load_detects_syntax_from_atypical_start(write_file, text, expected_syntax):
    namespaces = {"rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "owl": "http://www.w3.org/2002/07/owl#"}
    ontology = og.load(write_file("file", text.format(**namespaces)))
    assert (ontology.syntax, len(ontology)) == (expected_syntax, 1)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "the file is empty"),
        ("\ufeff \n", "the file is empty"),
        ("# only a comment\n", "not an ontology in a known syntax"),
        ("id,name\n1,kettle\n", "not an ontology in a known syntax"),
        ("<!DOCTYPE html><html><p>Not found", "is an HTML document"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ('<?xml version="1.0"?><notes/>', "neither RDF/XML nor OWL/XML"),
        ("<notes><note/></notes>", "neither RDF/XML nor OWL/XML"),
        ("ex:a a owl:Class .", "line 1: .*prefix ex: has not been declared"),
        ('<a:a> <a:b> "\\n"^^<a:"> .', "datatype IRI contains a quotation mark"),
        ('{"name": "a package"}', "neither JSON-LD nor OBO Graphs"),
        ('{"graphs": [{"nodes": [{"lbl": "a"}]}]}', "missing required key 'id'"),
        ('{"graphs": [{"nodes": [{"id": "A:1", "type": "Class"}]}]}', "has the type 'Class'; expected one of CLASS"),
        ('{"graphs": [{"nodes": 3}]}', "wrong type"),
        ("Ontology(\nSubClassOf(a:b a:c))", "prefix of 'a:b' is not declared"),
        ("Ontology(\nDeclaration(Class(<a>)))\n)", "line 2: .*unexpected content after"),
        ("Ontology(\n\nDeclaration(Class(<a>)\n", "line 3: .*unclosed parenthesis"),
        ("Ontology: <http://e/o>\n\nClass: <a:a>\n  Nonsense: 1", "line 4: not valid Manchester"),
        ("[Term]\nid: A:1\nname: a\nid: A:2\n", r"line 4: .*\[Term\] heading may be missing"),
        ("[Term]\nid: A:1\n\n[Term]\n", "line 4: the stanza has no id"),
        ("[Term]\nid: A:1\nis_", "line 3: .*truncated"),
        (b"[Term]\nid: A:1\nname: th\xe9\n", "line 3 is not UTF-8"),
        ("[Term]\nid: A:1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_load_invalid_input_reports_cause(write_file, text, expected_message):
    path = write_file("file", text)
    with pytest.raises(FormatError, match=f"^{path}: .*{expected_message}"):
        og.load(path)
