from pathlib import Path

import pytest

import ontogauge as og

TURTLE_HEADER = """
@prefix ex: <http://example.org/onto#> . @prefix other: <http://example.org/other#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix dcterms: <http://purl.org/dc/terms/> .
<http://example.org/onto> a owl:Ontology ; dcterms:title "Example" .
"""


@pytest.fixture(scope="session")
def cases_directory():
    return Path(__file__).parents[1] / "checks/cases"


@pytest.fixture
def load_turtle(write_file):
    """A function that loads Turtle statements as the non-OBO ontology `ex:`."""
    return lambda text, **options: og.load(write_file("example.ttl", TURTLE_HEADER + text), **options)


@pytest.fixture(scope="session")
def get_findings_by_rule():
    """A function that checks an ontology and returns the (subject, value) pairs of each rule that has findings."""

    def get_findings_by_rule(ontology, **options):
        findings = og.check(ontology, **options).findings
        return findings.select("Rule Name", "Subject", "Value").rows_by_key("Rule Name")

    return get_findings_by_rule
