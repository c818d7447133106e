import pytest

import ontogauge as og
from ontogauge.checks.findings import count_failing_findings


def test_check_on_valid_ontology_reports_only_root(load_turtle):
    text = """<http://example.org/onto> rdfs:comment "D" ; dcterms:license <http://example.org/l> .
    ex:A a owl:Class ; rdfs:label "a"@en, "a"@de ; skos:definition "one."@en, "Eins."@de .
    ex:B a owl:Class ; rdfs:label "obsolete b"@en, "a"@fr ; skos:definition "Two."@en ; rdfs:subClassOf ex:A .
    ex:C a owl:Class ; rdfs:label "c"@en ; skos:definition "Two."@en ; owl:equivalentClass ex:B .
    ex:Old a owl:Class ; rdfs:label "a"@en ; owl:deprecated true ; rdfs:subClassOf ex:A ."""
    findings = og.check(load_turtle(text)).findings
    assert findings.rows() == [("INFO", "missing_superclass", "ex:A", "rdfs:subClassOf", "", "a")]
    assert [count_failing_findings(findings, level) for level in ("none", "error", "WARN", "info")] == [0, 0, 0, 1]
    with pytest.raises(og.OntogaugeError, match=r"level must be .*, got 'fatal'"):
        count_failing_findings(findings, "fatal")


def test_text_rules_outside_obo_report_expected_findings(load_turtle, get_findings_by_rule):
    text = r"""
    ex:A a owl:Class ; rdfs:label "same" ; skos:definition "Twice." ; skos:altLabel "Alias", "alias", "own", "Own" .
    ex:B a owl:Class ; rdfs:label "same" ; skos:definition "Twice." ; skos:altLabel "ALIAS" .
    ex:C a owl:Class ; rdfs:label "one", "two " ; skos:definition "First.", " Second." .
    ex:D a owl:Class ; rdfs:comment "No definition." .
    ex:E a owl:Class ; rdfs:label "line\nbreak" ; skos:definition "E." .
    ex:Older a owl:Class ; owl:deprecated true ; skos:definition "E." .
    ex:Bare a owl:Class .
    ex:p a owl:ObjectProperty ; rdfs:label "p" ."""
    findings = get_findings_by_rule(load_turtle(text))
    expected = {
        "duplicate_label": [("ex:A", "same"), ("ex:B", "same")],
        "duplicate_definition": [("ex:A", "Twice."), ("ex:B", "Twice.")],
        "duplicate_exact_synonym": [("ex:A", "Alias"), ("ex:A", "alias"), ("ex:B", "ALIAS")],
        "multiple_labels": [("ex:C", "one"), ("ex:C", "two ")],
        "multiple_definitions": [("ex:C", " Second."), ("ex:C", "First.")],
        "missing_label": [("ex:D", "")],
        "missing_definition": [("ex:D", ""), ("ex:p", "")],
        "label_whitespace": [("ex:C", "two ")],
        "annotation_whitespace": [("ex:C", " Second.")],
        "label_formatting": [("ex:E", "line\nbreak")],
        "missing_ontology_title": None,
        "missing_ontology_license": [("http://example.org/onto", "")],
        "missing_ontology_description": [("http://example.org/onto", "")],
    }
    assert {rule: findings.get(rule) for rule in expected} == expected


def test_duplicate_rules_treat_untagged_text_as_english(cases_directory):
    result = og.check(og.load(cases_directory / "label-clash.ttl"))
    duplicates = result.located(result.findings.filter(result.findings["Value"] != ""))
    assert [
        (rule, subject[-1], value, note[-1])
        for rule, subject, value, note in duplicates["Rule Name", "Subject", "Value", "Note"].rows()
    ] == [
        ("duplicate_label", "C", "esker", "D"),
        ("duplicate_label", "D", "esker", "C"),
        ("label_as_exact_synonym", "B", "sinkhole", "A"),
        ("duplicate_exact_synonym", "E", "tableland", "F"),
        ("duplicate_exact_synonym", "F", "tableland", "E"),
    ]


def test_duplicate_label_outside_obo_is_error_only_between_local_concepts(load_turtle):
    ontology = load_turtle("""ex:A a owl:Class ; rdfs:label "a" . ex:a a owl:ObjectProperty ; rdfs:label "a" .
    ex:B a owl:Class ; rdfs:label "b" . other:B a owl:Class ; rdfs:label "b" .
    ex:C a owl:Class ; rdfs:label "c" . ex:D a owl:Class ; rdfs:label "c" .""")

    def get_level_counts(**options):
        summaries = og.check(ontology, **options).rule_summaries
        return [(summary.level, summary.count) for summary in summaries if summary.rule == "duplicate_label"]

    assert get_level_counts() == [("ERROR", 2), ("WARN", 3)]
    assert get_level_counts(profile={"duplicate_label": "ERROR"}) == [("ERROR", 5)]


def test_duplicate_label_across_namespaces_is_warning(load_turtle):
    ontology = load_turtle('ex:A a owl:Class ; rdfs:label "a" . other:A a owl:Class ; rdfs:label "a" .')
    findings = og.check(ontology, base_prefixes=["all"]).findings
    assert findings.filter(findings["Rule Name"] == "duplicate_label")["Level"].to_list() == ["WARN", "WARN"]


def test_duplicate_exact_synonym_ignores_abbreviations(cases_directory, get_findings_by_rule):
    assert "duplicate_exact_synonym" not in get_findings_by_rule(og.load(cases_directory / "abbreviations.obo"))


def test_duplicate_label_note_mentions_deprecation(load_obo):
    result = og.check(load_obo("1|pan", "2|pan||is_obsolete: true"))
    summary = next(summary for summary in result.rule_summaries if summary.rule == "duplicate_label")
    assert summary.examples[0].endswith("T:1 pan (also T:2, which is deprecated)")
    assert summary.examples[1].endswith("T:2 pan (deprecated; also T:1)")
