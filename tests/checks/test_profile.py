import pytest

import ontogauge as og
from ontogauge.checks.profile import read_profile


def test_profile_overrides_levels_and_disables_rules(load_obo, write_file):
    path = write_file(
        "profile.txt", '# ours\n"ERROR";"Missing_Definition"\n\noff missing_superclass\nWARN\tinvalid_xref\n'
    )
    levels = dict(og.check(load_obo("1|a"), profile=path).findings["Rule Name", "Level"].rows())
    assert levels["missing_definition"] == levels["missing_ontology_title"] == "ERROR"
    assert "missing_superclass" not in levels


def test_profile_enables_obo_rules_outside_obo(load_turtle, get_findings_by_rule):
    ontology = load_turtle('ex:A a owl:Class ; rdfs:label "obsolete tool" ; skos:definition "a tool" .')
    profile = {"misused_obsolete_label": "WARN", "lowercase_definition": "INFO"}
    added_rules = get_findings_by_rule(ontology, profile=profile).keys() - get_findings_by_rule(ontology).keys()
    assert added_rules == profile.keys()


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("FATAL\tmissing_label", "level of missing_label"),
        ("ERROR\tredundant_subclas", "did you mean redundant_subclass"),
        ("ERROR\tmissing_definition, redundant_subclass", "one rule"),
        ("ERROR\tfile:../sparql/own.rq", "SPARQL"),
    ],
)
def test_read_profile_rejects_invalid_line(write_file, line, expected_message):
    with pytest.raises(og.OntogaugeError, match=f"line 2: .*{expected_message}"):
        read_profile(write_file("bad.txt", f"INFO\tmissing_label\n{line}\n"))


def test_check_rejects_unknown_rule_in_profile_dict(kitchen):
    with pytest.raises(og.OntogaugeError, match="unknown rule 'typo'"):
        og.check(kitchen, profile={"typo": "ERROR"})
