"""The RDF/XML reader, compared with pyoxigraph, and features specific to OWL/XML."""

import gzip
from xml.sax.saxutils import escape, quoteattr

import polars as pl
import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ontogauge as og
from ontogauge.errors import FormatError
from ontogauge.formats.io.iris import resolve_iris
from ontogauge.formats.io.source import open_source
from ontogauge.formats.readers.dispatch import read_triples
from ontogauge.formats.triples import TripleTable
from ontogauge.ontology.vocabulary import OWL, RDF, RDFS

NAMESPACE_DECLARATIONS = f'xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}" xmlns:e="http://e/ns#"'


def build_document(body, prolog=""):
    return f'{prolog}<rdf:RDF {NAMESPACE_DECLARATIONS} xml:base="http://e/dir/base">\n{body}\n</rdf:RDF>'


def canonicalize_triples(rows):
    """Return `rows` as sorted strings with canonical blank node labels, so that isomorphic graphs are equal."""

    def make_node(name):
        return pyoxigraph.BlankNode(name[2:].encode().hex()) if name[:2] == "_:" else pyoxigraph.NamedNode(name)

    dataset = pyoxigraph.Dataset(
        pyoxigraph.Quad(
            make_node(subject),
            make_node(predicate),
            make_node(value) if suffix is None else pyoxigraph.Literal(f"{value} {suffix.lower()}"),
        )
        for subject, predicate, value, suffix in rows
    )
    dataset.canonicalize(pyoxigraph.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def assert_matches_pyoxigraph(path, data):
    """Assert that reading `path` yields the triples that pyoxigraph parses from `data`, its decompressed content."""
    actual_rows = []
    with pytest.MonkeyPatch.context() as patch, open_source(path) as source:
        patch.setattr(TripleTable, "add_triples", lambda _, triples: actual_rows.extend(triples.rows()))
        read_triples(source)

    def get_value(node):
        return str(node) if isinstance(node, pyoxigraph.BlankNode) else node.value

    def get_suffix(node):
        return str(node).rpartition('"')[2] if isinstance(node, pyoxigraph.Literal) else None

    expected_rows = [
        (get_value(quad.subject), quad.predicate.value, get_value(quad.object), get_suffix(quad.object))
        for quad in pyoxigraph.parse(data, pyoxigraph.RdfFormat.RDF_XML, base_iri=source.base_iri)
    ]
    assert canonicalize_triples(actual_rows) == canonicalize_triples(expected_rows)


TEXTS = st.text("ab é壺<>&\"'\n", max_size=5).map(lambda text: f"x{text}y")
REFERENCES = st.sampled_from(["http://e/a", "http://e/b?x&y", "#c", "d", "../up", "", "/top", "urn:x:y"]).map(quoteattr)
SCOPE_DECLARATIONS = st.sampled_from(
    ["", "", ' xml:lang="de"', ' xml:lang="en-GB"', ' xmlns:e="http://other/"', ' xml:base="http://b/c/d"']
)
PROPERTY_ATTRIBUTES = st.just("") | TEXTS.map(lambda text: f" e:note={quoteattr(text)}") | st.just(' rdf:type="#T"')


def build_element_strategy(names, attributes, content):
    return st.builds("<{0}{1}{2}>{3}</{0}>".format, st.sampled_from(names), SCOPE_DECLARATIONS, attributes, content)


def build_node_strategy(child_nodes):
    """Return a strategy for node elements whose properties may contain nodes from `child_nodes`."""

    def build_property_strategy(attributes, content):
        return build_element_strategy(["e:p", "rdfs:label"], st.just(attributes), content)

    node_sequences = st.lists(child_nodes, max_size=3).map("\n".join)
    properties = st.one_of(
        build_property_strategy("", TEXTS.map(escape)),
        build_property_strategy(' rdf:datatype="http://e/t"', TEXTS.map(escape)),
        st.builds("<e:p{} rdf:resource={}{}/>".format, SCOPE_DECLARATIONS, REFERENCES, PROPERTY_ATTRIBUTES),
        st.sampled_from(['<e:q rdf:nodeID="n"/>', '<e:q e:note="x"/>', "<e:q/>", "<!-- a comment -->"]),
        build_property_strategy("", child_nodes),
        build_property_strategy(' rdf:parseType="Collection"', node_sequences),
        build_property_strategy(' rdf:parseType="Resource"', build_property_strategy("", child_nodes)),
    )
    subjects = REFERENCES.map(" rdf:about={}".format) | st.sampled_from(["", ' rdf:nodeID="n"'])
    attributes = st.builds(str.__add__, subjects, PROPERTY_ATTRIBUTES)
    return build_element_strategy(
        ["owl:Class", "rdf:Description", "e:T"], attributes, st.lists(properties, max_size=3).map(" ".join)
    )


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.recursive(build_node_strategy(st.just("<e:Leaf/>")), build_node_strategy, max_leaves=3),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(["", "<!DOCTYPE rdf:RDF>"]),
)
def test_rdfxml_random_document_matches_pyoxigraph(tmp_path_factory, children, prolog):
    path = tmp_path_factory.getbasetemp() / "random.rdf"
    path.write_bytes(build_document("\n".join(children), prolog).encode())
    assert_matches_pyoxigraph(path, path.read_bytes())


@pytest.mark.parametrize(
    "name", ["owlapi__koala.owl", "oaei__cmt.owl", "robot__uberon_module.owl", "pronto__aeo.owl.gz"]
)
def test_rdfxml_real_document_matches_pyoxigraph(data_directory, name):
    data = (data_directory / "corpus" / name).read_bytes()
    assert_matches_pyoxigraph(data_directory / "corpus" / name, gzip.decompress(data) if name.endswith(".gz") else data)


@pytest.mark.parametrize(
    ("body", "expected_label"),
    [
        ("<rdfs:label>a > b</rdfs:label>", "a > b"),
        ("<rdfs:label>a></rdfs:label>", "a>"),
        ("<rdfs:label><![CDATA[a <b> & c]]></rdfs:label>", "a <b> & c"),
        ("<rdfs:label>ket<!-- a note -->tle</rdfs:label>", "kettle"),
        ("<!-- <rdfs:label>a</rdfs:label> --><rdfs:label>b</rdfs:label>", "b"),
        ("<?note a?><rdfs:label xml:lang='en'>b</rdfs:label>", "b"),
        ("<rdfs:label>&#233;&#xE9;&#0233;&amp;lt;</rdfs:label>", "ééé&lt;"),
        ('<rdfs:label rdf:parseType="Literal">a <i>b<u>c</u></i> d</rdfs:label> <e:p>e</e:p>', "a bc d"),
        ("<rdfs:label>a <i>b</i></rdfs:label>", "a b"),
        ("<rdfs:label><i>a</i> b</rdfs:label>", "a b"),
        ('<rdfs:label e:source="x">a</rdfs:label>', "a"),
        (f'<label xmlns="{RDFS}">a</label>', "a"),
    ],
)
def test_rdfxml_preserves_literal_in_any_serialization(write_file, body, expected_label):
    ontology = og.load(write_file("a.owl", build_document(f'<owl:Class rdf:ID="a">{body}</owl:Class>')))
    assert ontology.concepts.select("iri", "label").rows() == [("http://e/dir/base#a", expected_label)]


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "windows-1252"])
@pytest.mark.parametrize("block_size", [50, 1 << 20])
def test_rdfxml_decodes_declared_encoding_and_nested_entities(write_file, monkeypatch, encoding, block_size):
    monkeypatch.setattr("ontogauge.formats.io.source.BLOCK_BYTES", block_size)
    prolog = f"<?xml version='1.0' encoding='{encoding}'?><!DOCTYPE r [<!ENTITY e 'http://e/'><!ENTITY f '&e;f#'>]>"
    body = "".join(f'<owl:Class rdf:about="&f;{name}" rdfs:label="thé {name}"/>' for name in "abc")
    ontology = og.load(write_file("a.owl", build_document(body, prolog).encode(encoding)))
    assert ontology.concepts.select("iri", "label").rows() == [(f"http://e/f#{name}", f"thé {name}") for name in "abc"]


@pytest.mark.parametrize("block_size", [7, 1 << 20])
def test_rdfxml_expands_namespace_entities(write_file, monkeypatch, block_size):
    monkeypatch.setattr("ontogauge.formats.io.source.BLOCK_BYTES", block_size)
    prolog = """<!-- <a> -->\r\n<!DOCTYPE rdf:RDF [\n <!ENTITY e 'http://e/' >\n<!ENTITY e "second">]>\n<!-- b -->"""
    ontology = og.load(
        write_file("a.owl", build_document('<owl:Class rdf:about="&e;a" rdfs:label="&e; &amp;e;"/>', prolog))
    )
    assert ontology.concepts.select("iri", "label").rows() == [("http://e/a", "http://e/ &e;")]


def test_rdfxml_accepts_unqualified_attributes_and_invalid_ids(write_file):
    body = '<owl:Class about="#a b"><rdfs:subClassOf resource="#1"/></owl:Class><owl:Class rdf:ID="1"/>'
    ontology = og.load(write_file("a.owl", build_document(body)))
    assert ontology.iris.to_list() == ["http://e/dir/base#1", "http://e/dir/base#a b"]
    assert ontology.counts.is_a_edges == 1


@pytest.mark.parametrize("invalid_xml", ["<x:Class/>", "<owl:Class></owl:class>", "<e:p>&nbsp;</e:p>", "<e:p a=b/>"])
def test_xml_syntax_error_reports_line_number(write_file, invalid_xml):
    with pytest.raises(FormatError, match="line 4: not valid XML"):
        og.load(write_file("a.owl", build_document(f"<e:A/>\n\n{invalid_xml}")))


def test_xml_namespaces_define_prefixes_without_overriding_obo_ids(write_file):
    body = '<owl:Class rdf:about="http://e/ns#a"/><owl:Class rdf:about="http://purl.obolibrary.org/obo/GO_1"/>'
    text = build_document(body).replace(" ", ' xmlns:GO="http://old/GO#" xmlns:purl="http://purl.obolibrary.org/" ', 1)
    ontology = og.load(write_file("a.owl", text))
    assert ontology.ids.to_list() == ["e:a", "GO:1"]


def test_owlxml_resolves_abbreviated_and_relative_iris(write_file):
    text = f"""<Ontology xmlns="{OWL}" xml:base="http://e/o" ontologyIRI="http://e/o" versionIRI="http://e/o/2">
        <Prefix name="" IRI="http://e/o#"/><Import>http://e/absent</Import>
        <Declaration><Class IRI="#A"/></Declaration><Declaration><Class abbreviatedIRI=":B"/></Declaration>
        <SubClassOf><Class abbreviatedIRI="B"/><Class IRI="#A"/></SubClassOf>
        <AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI> #A </IRI>
          <Literal xml:lang="de" datatypeIRI="{RDF}PlainLiteral">ah</Literal></AnnotationAssertion>
        <AnnotationAssertion><AnnotationProperty IRI="{RDFS}label"/><AbbreviatedIRI>:B</AbbreviatedIRI>
          <Literal>bee</Literal></AnnotationAssertion></Ontology>"""
    ontology = og.load(write_file("a.owx", text), imports=False)
    assert ontology.texts.select("text", "language").rows() == [("ah", "de"), ("bee", "")]
    assert ontology.edges.select("source", "target").rows() == [(1, 0)]
    assert (ontology.header.version, ontology.header.imports) == ("http://e/o/2", ("http://e/absent",))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["a", "b.c", ".", ".."]), max_size=4).map("/".join),
    st.sampled_from(["", "/"]),
    st.sampled_from(["", "#", "#f", "?q"]),
    st.sampled_from(["http://h", "http://h/x/y", "http://h/x/y/?z#w", "file:///x/y"]),
)
def test_resolve_iris_matches_pyoxigraph(path, prefix, suffix, base_iri):
    reference = prefix + path + suffix
    (quad,) = pyoxigraph.parse(f"<{reference}> a [] .", pyoxigraph.RdfFormat.TURTLE, base_iri=base_iri)
    assert resolve_iris(pl.Series([reference]), base_iri)[0] == quad.subject.value


@pytest.mark.parametrize("prolog", ["", "<!DOCTYPE rdf:RDF>"])
def test_xml_accepts_namespace_with_spaces_and_accents(write_file, monkeypatch, prolog):
    monkeypatch.setattr("ontogauge.formats.io.source.BLOCK_BYTES", 1000)
    body = "".join(f'<owl:Class xmlns:f="a b" rdf:ID="a{index}"/>' for index in range(150))
    text = build_document(body, prolog).replace("http://e/ns#", "http://e/my thé#")
    ontology = og.load(write_file("a.owl", text))
    assert (len(ontology), ontology.prefixes.declared["e"]) == (150, "http://e/my thé#")
    with pytest.raises(FormatError, match="truncated"):
        og.load(write_file("a.owl", text.removesuffix("</rdf:RDF>")))
