"""Tests of the statement-level edits and entailment changes that a diff reports."""

import json
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.changes.text_report import iterate_sections

CASES_DIRECTORY = Path(__file__).parent / "cases"
TURTLE_HEADER = """@prefix : <http://example.org/o#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix o: <http://example.org/o#> . :a a owl:Class . """


def diff_cases(old_name, new_name, **options):
    old, new = (og.load(CASES_DIRECTORY / f"{name}.obo") for name in (old_name, new_name))
    return og.diff(old, new, quick=True, **options)


def get_section_details(result):
    """Return the detail lines of each entry, by section title, excluding the findings sections."""
    return {
        section.title: {entry.line: entry.details for entry in section.entries}
        for section in iterate_sections(result, 20)
        if "findings" not in section.title
    }


@pytest.fixture
def diff_turtle(write_file):
    """A function that diffs two Turtle fragments, each appended to `TURTLE_HEADER`."""

    def diff_turtle(old, new):
        ontologies = (
            og.load(write_file(name, TURTLE_HEADER + text)) for name, text in (("old.ttl", old), ("new.ttl", new))
        )
        return og.diff(*ontologies, quick=True)

    return diff_turtle


def test_sections_list_edits_and_inferences_under_their_term():
    in_kidney, in_liver = (f"'part of' (BFO:0000050) some {organ}" for organ in ("kidney (TOY:4)", "liver (TOY:3)"))
    assert get_section_details(diff_cases("pr-old", "pr-new-logic")) == {
        "Changed": {
            "TOY:5 hepatocyte": [
                'synonym removed: "liver cell" [exact]',
                'xref removed: "FMA:14515"',
                "inferred equivalent gained: nephrocyte (TOY:6)",
            ],
            "TOY:6 nephrocyte": [
                f"logical definition changed: cell (TOY:1) and ({in_kidney}) → cell (TOY:1) and ({in_liver})",
                "inferred equivalent gained: hepatocyte (TOY:5)",
            ],
            "TOY:7 podocyte": [
                f"relation changed: {in_kidney} → {in_liver}",
                "inferred parent gained: hepatocyte (TOY:5)",
            ],
        }
    }


def test_fail_on_error_fails_for_newly_unsatisfiable_classes(run_cli):
    process = run_cli(
        "diff",
        CASES_DIRECTORY / "pr-old.obo",
        CASES_DIRECTORY / "pr-new-unsat.obo",
        "--quick",
        "--json",
        "--fail-on",
        "error",
    )
    assert process.returncode == 1
    record = json.loads(process.stdout)
    assert [(row["id"], row["change"]) for row in record["unsatisfiable"]] == [("TOY:5", "new"), ("TOY:6", "new")]
    assert [row["old_value"] for row in record["synonyms"] + record["xrefs"]] == ["liver cell", "FMA:14515"]
    assert diff_cases("pr-new-unsat", "pr-old").changes.unsatisfiable["change"].to_list() == ["resolved", "resolved"]


def test_diff_fails_for_new_subclass_of_unsatisfiable_class(load_obo):
    incoherent_terms = ["1|a||disjoint_from: T:2", "2|b", "3|c|1 2"]
    result = og.diff(load_obo(*incoherent_terms), load_obo(*incoherent_terms, "4|d|3"), quick=True)
    assert result.fails("error")
    assert "1 class is newly unsatisfiable" in result.headline
    assert not og.diff(load_obo(*incoherent_terms), load_obo(*incoherent_terms, "4|d|2"), quick=True).fails("error")


def test_inferred_parent_is_lost_only_if_no_longer_entailed(load_obo):
    base_terms = ["1|cell", "2|organ", "3|liver|2", "4|organ cell||intersection_of: T:1|intersection_of: R:1 T:2"]
    hepatocyte = "5|hepatocyte|1|relationship: R:1 T:3"
    old = load_obo(*base_terms, hepatocyte)

    def get_inferred_changes(*rows):
        inferred_parents = og.diff(old, load_obo(*base_terms, *rows), quick=True).changes.inferred_parents
        return inferred_parents.filter(id="T:5").select("change", "parent_id").rows()

    assert get_inferred_changes("5|hepatocyte|1") == [("lost", "T:4")]
    assert get_inferred_changes(hepatocyte, "6|liver cell||intersection_of: T:1|intersection_of: R:1 T:3") == [
        ("gained", "T:6")
    ]
    assert get_inferred_changes(hepatocyte + "|is_a: T:4") == []


def test_imported_terms_are_summarized_by_id_space():
    result = diff_cases("imported-old", "imported-new", base_prefixes="TT")
    assert get_section_details(result) == {
        "Added": {"TT:003 glial cell": ["parent added: cell (TT:001)"]},
        "Imported id spaces": {"GO: 1 removed, 2 added": []},
    }
    assert result.headline.startswith("Terms: 1 added. Other changes: 3 imported terms.")
    assert [row["id"] for row in result.to_dict()["imported"]["removed"]] == ["GO:0000001"]


def test_main_file_edit_of_imported_term_is_local_change(write_file):
    def load_release(import_text, main_text):
        write_file(
            "base.ttl",
            f"{TURTLE_HEADER} <http://example.org/base> a owl:Ontology . <urn:x:b> a owl:Class {import_text} .",
        )
        header = "<http://example.org/o> a owl:Ontology ; owl:imports <http://example.org/base> ."
        header += " <urn:x:b> a owl:Class ."
        return og.load(write_file("main.ttl", f"{TURTLE_HEADER} {header} {main_text}"))

    result = og.diff(
        load_release("", ""), load_release('; rdfs:comment "theirs"', '<urn:x:b> rdfs:comment "ours" .'), quick=True
    )
    assert result.changes.edits["new_value"].to_list() == ["ours"]
    assert result.imported.edits["new_value"].to_list() == ["theirs"]


def test_diff_detects_merge_into_deprecated_term():
    changes = diff_cases("merged-old", "merged-new").changes
    assert changes.merged["id", "into_id"].rows() == [("A:3", "A:2")]
    assert (changes.deprecated["id"].to_list(), changes.removed.height) == (["A:2"], 0)


def test_sections_list_every_replacement_and_merge_target(load_obo):
    target_terms = [f"{number}|term {number}" for number in range(2, 7)]
    replaced_term = "1|obsolete a||is_obsolete: true|" + "|".join(f"replaced_by: T:{number}" for number in range(2, 6))
    result = og.diff(
        load_obo("1|a", "7|b", *target_terms),
        load_obo(replaced_term, *(f"{row}||alt_id: T:7" for row in target_terms)),
        quick=True,
    )
    assert get_section_details(result)["Deprecated"]["T:1 a"][:4] == [
        f"replaced by: 'term {n}' (T:{n})" for n in range(2, 6)
    ]
    assert get_section_details(result)["Merged"]["T:7 b"][:5] == [f"into: 'term {n}' (T:{n})" for n in range(2, 7)]
    assert "1 merged" in result.headline


@pytest.mark.parametrize(
    ("old", "new", "expected_line"),
    [
        ('rdfs:label "a b"', 'rdfs:label "a  b "', 'label changed: "a b" → "a␣␣b␣"'),
        ('rdfs:label "a b"', r'rdfs:label "a\u00a0b\u200b\n"', 'label changed: "a b" → "a⍽b⍰↵"'),
        ('rdfs:label "x", "a"@fr', 'rdfs:label "x", "b"@fr', 'label changed: "a"@fr → "b"@fr'),
        ('rdfs:label "a"', 'rdfs:label "a"@en', 'label changed: "a" → "a"@en'),
        ('rdfs:label "a"', 'skos:prefLabel "a"', 'label changed: "a" as rdfs:label → "a" as skos:prefLabel'),
        (
            ':p "x"',
            r""":p "x" . [] a owl:Axiom ; owl:annotatedSource :a ; owl:annotatedProperty :p ; owl:annotatedTarget "x" ;
            :by "<me> \"A\""@en, owl:Thing""",
            'o:p changed: "x" → "x" [o:by <me> "A"; o:by owl:Thing]',
        ),
        (":size 1", ":size 1.0", 'o:size changed: "1"^^xsd:integer → "1.0"^^xsd:decimal'),
        (
            f'skos:definition "{"x" * 500} big {"y" * 500}"',
            f'skos:definition "{"x" * 500} small {"y" * 500}"',
            f"definition changed: …{'x' * 39} big {'y' * 39}… → …{'x' * 39} small {'y' * 39}…",
        ),
    ],
    ids=["spaces", "invisible", "translation", "language", "property", "source", "datatype", "long"],
)
def test_sections_make_small_differences_visible(diff_turtle, old, new, expected_line):
    assert list(get_section_details(diff_turtle(f":a {old} .", f":a {new} ."))["Changed"].values()) == [[expected_line]]


def test_skos_changes_are_listed_under_their_concept(diff_turtle):
    def build_release(link, text):
        return f"""@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . {link} .
        :b a skos:Concept ; skos:prefLabel "pan" ; xl:altLabel :l . :l xl:literalForm "{text}"@en ."""

    result = diff_turtle(build_release(":b skos:broader :a", "wok"), build_release(":a skos:narrower :b", "skillet"))
    ((parent, synonym),) = get_section_details(result)["Changed"].values()
    assert parent.endswith("[as skos:narrower]")
    assert synonym == 'synonym changed: "wok"@en [exact] → "skillet"@en [exact]'
    assert (set(result.changes.edits["id"]), result.changes.moved.height) == ({"o:b"}, 0)


def test_diff_reports_changed_entity_type(diff_turtle):
    edits = diff_turtle(":b a owl:Class .", ":b a owl:ObjectProperty .").changes.edits
    assert edits["old", "new"].rows() == [("Class", "ObjectProperty")]


def test_diff_covers_individuals_deprecated_terms_blank_nodes_and_header(diff_turtle):
    def build_release(version):
        return f"""<http://example.org/o{version}> a owl:Ontology ; rdfs:comment "the same" .
        :i a owl:NamedIndividual ; :weighs {version} . :old a owl:Class ; owl:deprecated true ; rdfs:label "{version}" .
        :a :shape [ :least {version} ] ."""

    edits = diff_turtle(build_release(1), build_release(2)).changes.edits
    assert edits["id", "change"].rows() == [(curie, "changed") for curie in (None, "o:a", "o:i", "o:old")]


def test_diff_ignores_obo_to_owl_conversion_artifacts(load_obo, write_file):
    owl_text = """@prefix obo: <http://purl.obolibrary.org/obo/> .
    @prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
    obo:t.owl a owl:Ontology . obo:T_1 a owl:Class ; rdfs:label "a" ; oio:hasAlternativeId "T:2" ; oio:id "T:1" .
    obo:T_2 a owl:Class ; owl:deprecated true ; obo:IAO_0100001 obo:T_1 ; obo:IAO_0000231 obo:IAO_0000227 .
    oio:hasAlternativeId a owl:AnnotationProperty ; rdfs:label "has_alternative_id" . """
    source, prefixes = load_obo("1|a||alt_id: T:2"), TURTLE_HEADER.removesuffix(":a a owl:Class . ")
    converted = og.load(write_file("t.ttl", prefixes + owl_text))
    assert not og.diff(source, converted, quick=True).changes
    assert not og.diff(converted, source, quick=True).changes
    extended = og.load(write_file("t.ttl", prefixes + owl_text + "obo:T_3 a owl:AnnotationProperty ."))
    assert og.diff(source, extended, quick=True).changes.edits["id", "kind"].rows() == [("T:3", "properties")]


def test_fail_on_error_fails_and_reports_partially_loaded_file(run_cli, write_file):
    path = write_file("a.obo", "ontology: t\nimport: http://example.org/absent.owl\n\n[Term]\nid: T:1\nname: a\n")
    process = run_cli("diff", path, path, "--quick", "--markdown", "--fail-on", "error")
    assert process.returncode == 1
    assert "a.obo was not read whole" in process.stdout
