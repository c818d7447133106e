"""Parse diagnostics: all content that a reader skips is reported in `Ontology.problems`."""

from pathlib import Path
from typing import get_args

import pytest

import ontogauge as og
from ontogauge.errors import FormatError
from ontogauge.ontology.asserted_axioms import DiagnosticKind
from ontogauge.ontology.vocabulary import OWL, RDF, RDFS

FIXTURES_DIRECTORY = Path(__file__).parent / "fixtures"
OBO_STANZAS = "".join(
    f'[Term]\nid: X:00{digit}\nname: pot {digit}{digit}\ndef: "A pot." [B:1]\n\n' for digit in range(1, 5)
)
RDFXML_TEMPLATE = f'<r:RDF xmlns:r="{RDF}" xmlns:s="{RDFS}" xmlns="{OWL}" xml:base="http://e/">{{}}</r:RDF>'


@pytest.mark.parametrize(
    ("line", "expected_kind", "expected_message"),
    [
        ("is_a X:001", "skipped_line", "missing tag"),
        ("is_a:", "skipped_line", "incomplete"),
        ("relationship: part_of", "skipped_line", "incomplete"),
        ('is_a: X:001 {gci_relation="p"}', "skipped_line", "incomplete"),
        ("is_a: X:001 X:002", "skipped_line", "text after the id"),
        ("isa: X:001", "skipped_line", "unknown tag 'isa'; did you mean 'is_a'?"),
        ("is_obsolete: ture", "skipped_line", "expected true or false"),
        ('synonym: "a" EXCAT []', "skipped_line", "did you mean 'EXACT'?"),
        ('def: "a "b" c" []', "skipped_line", "unescaped quotation mark"),
        ("import: other.obo", "skipped_line", "header tag inside a stanza"),
        ("[Terms]", "skipped_stanza", "unknown stanza type"),
        ("<<<<<<< HEAD:a.obo", "conflict_mark", "merge conflict"),
    ],
)
def test_obo_invalid_line_yields_diagnostic(load_text, line, expected_kind, expected_message):
    (diagnostic,) = load_text(f"[Term]\nid: X:9\n{line}\n{OBO_STANZAS}").problems
    assert (diagnostic.kind, diagnostic.line, diagnostic.text.strip()) == (expected_kind, 3, line)
    assert expected_message in diagnostic.message


def test_obo_valid_atypical_lines_yield_no_diagnostic(load_text):
    lines = ["curator: someone", 'synonym: "a" UK_SPELLING []', 'is_a: X:001 {a="b c"} ! d "e"', 'def: "a" [B:1 "b"]']
    assert load_text("\n".join(["[Term]", "id: X:9", *lines, OBO_STANZAS])).problems == ()


@pytest.mark.parametrize("axioms", ["Ontology(SubClassOf(", "Ontology(SubClasOf(<a:a> <a:b>))"])
def test_obo_invalid_owl_axioms_yield_diagnostic(load_text, axioms):
    ontology = load_text(f"ontology: x\nowl-axioms: {axioms}\n{OBO_STANZAS}")
    assert (len(ontology), [(diagnostic.kind, diagnostic.line) for diagnostic in ontology.problems]) == (
        4,
        [("skipped_line", 2)],
    )


@pytest.mark.parametrize(
    ("last_lines", "is_truncated"),
    [
        ("is_a: X:00", True),
        ("is_a: X:001 ! pot 1", True),
        ('synonym: "a" EXA', True),
        ("is_obsolete: tr", True),
        ('xref: B:1 {source="a', True),
        ("is_a: X:006\nis_a: X:007\nis_a: X:008\nname: a po", True),
        ("[Term]\nid: X:0", True),
        ("is_a: X:006 ! a pot\n[Term]\nid: X:006\nname: a p", True),
        ("is_a: X:001 ! pot 11", False),
        ("is_a: X:009", False),
        ("name: a pot", False),
    ],
)
def test_obo_truncation_in_last_value_is_detected_from_context(load_text, last_lines, is_truncated):
    ontology = load_text(f"{OBO_STANZAS}[Term]\nid: X:005\n{last_lines}")
    assert ("truncated" in [diagnostic.kind for diagnostic in ontology.problems]) == is_truncated


@pytest.mark.parametrize(
    "axiom", ["SubClasOf(<a:a> <a:b>)", "SubClassOf(<a:a>)", "SubClassOf(<a:a> <a:b> <a:c>)", "<a:a>"]
)
def test_functional_invalid_axiom_yields_diagnostic(load_text, axiom):
    (diagnostic,) = load_text(f'Ontology(\nAnnotation(<a:p> "two\nlines")\n{axiom})').problems
    assert (diagnostic.kind, diagnostic.line) == ("skipped_line", 4)


def test_owlxml_unknown_element_yields_diagnostic(load_text):
    ontology = load_text(f'<Ontology xmlns="{OWL}"><SubClasOf><Class IRI="a:a"/></SubClasOf></Ontology>')
    assert ontology.problems[0].text == "SubClasOf"


@pytest.mark.parametrize(
    ("body", "expected_texts"),
    [
        ('<s:subClassOf>&#13;\n<Class r:about="b"/>&#xD;</s:subClassOf>', []),
        ('<s:subClassOf>oops<Class r:about="b"/></s:subClassOf>', ["oops"]),
        ('<s:subClassOf><Class r:about="b">in</Class>after</s:subClassOf>', ["in", "after"]),
        ('<s:subClassOf r:resource="b">inside</s:subClassOf> &gt; <s:label><i>a</i> b</s:label>', ["inside", ">"]),
    ],
)
def test_rdfxml_text_between_elements_yields_diagnostic_and_keeps_triples(load_text, body, expected_texts):
    ontology = load_text(RDFXML_TEMPLATE.format(f'<Class r:about="a">{body}</Class>'))
    assert ontology.edges["source", "target"].rows() == [(0, 1)]
    assert [diagnostic.text for diagnostic in ontology.problems] == expected_texts


@pytest.mark.parametrize("first_line", ["<a:a> <a:b> <a:c> .", "Ontology(", f'<r:RDF xmlns:r="{RDF}">', "[Term]"])
def test_load_reports_merge_conflict_as_cause_of_parse_error(load_text, first_line):
    with pytest.raises(FormatError, match=r"line 2: .*merge conflict"):
        load_text(f"{first_line}\n<<<<<<< HEAD\nid: A:1\n=======\nid: A:2\n>>>>>>> other\n")


def test_import_candidate_with_different_iri_is_reported_missing(monkeypatch):
    monkeypatch.chdir(FIXTURES_DIRECTORY)
    with pytest.warns(og.OntogaugeWarning, match="core.ttl declares another IRI"):
        ontology = og.load("wrong-import/main.ttl")
    assert ontology.labels.to_list() == ["a"]
    assert [
        (diagnostic.kind, diagnostic.file, diagnostic.line, diagnostic.text) for diagnostic in ontology.problems
    ] == [("missing_import", "wrong-import/main.ttl", 1, "http://other.org/v2/core.ttl")]


def test_import_diagnostics_name_their_file(write_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file("a.obo", f"ontology: a\nimport: b.obo\nimport: c.obo\n{OBO_STANZAS}")
    write_file("b.obo", "[Term]\nid: B:1\nno tag\n")
    write_file("c.obo", "<broken")
    diagnostics = og.load("a.obo", root="X:001", notices=False).problems
    assert [(diagnostic.kind, diagnostic.file, diagnostic.line) for diagnostic in diagnostics] == [
        ("broken_import", "a.obo", 3),
        ("skipped_line", "b.obo", 3),
    ]


def test_released_baseline_matches_all_parse_findings(monkeypatch):
    monkeypatch.chdir(FIXTURES_DIRECTORY / "released-baseline")
    ontology = og.load("main.obo", notices=False)
    assert {diagnostic.kind for diagnostic in ontology.problems} == set(get_args(DiagnosticKind))
    assert og.check(ontology).findings.height >= len(ontology.problems)
    assert og.check(ontology, baseline="baseline.tsv").findings.rows() == []
