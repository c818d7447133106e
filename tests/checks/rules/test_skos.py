import ontogauge as og


def test_skos_conventions_exempt_top_concepts_and_use_skos_properties(cases_directory):
    result = og.check(og.load(cases_directory / "skos.ttl"))
    assert result.conventions == "SKOS"
    errors = result.findings.filter(Level="ERROR")
    assert errors["Rule Name", "Property"].rows() == [
        ("skos_related_and_broader", "skos:related"),
        ("skos_label_clash", "skos:altLabel"),
    ]
    assert not {"missing_superclass", "missing_ontology_title"} & {*result.findings["Rule Name"]}
    assert result.findings.filter(Level="INFO")["Property"].unique().to_list() == ["skos:definition"]


def test_skos_integrity_violations_are_reported(load_turtle, get_findings_by_rule):
    text = """ex:s a skos:ConceptScheme ; skos:hasTopConcept ex:a .
    ex:a a skos:Concept ; skos:prefLabel "obsolete tools"@en, "a"@de ; skos:altLabel "a"@en ; skos:related ex:c .
    ex:b a skos:Concept ; skos:prefLabel "b"@en, "bee"@en ; rdfs:label "B"@en ; skos:broader ex:a ; skos:related ex:d .
    ex:c a skos:Concept, skos:OrderedCollection ; skos:prefLabel "c" ; skos:broader ex:b .
    ex:d a skos:Concept ; skos:prefLabel "d" ; skos:altLabel "x" ; skos:hiddenLabel "x" ; skos:topConceptOf ex:s ;
        skos:broadMatch other:d, other:e . other:d skos:exactMatch ex:d .
    ex:e a skos:Concept ; skos:prefLabel "e" ; skos:topConceptOf ex:s .
    ex:f a skos:Concept ; skos:prefLabel "f" ."""
    findings = get_findings_by_rule(
        load_turtle(text),
        profile=dict.fromkeys(
            ["missing_definition", "missing_ontology_license", "missing_ontology_description"], "off"
        ),
    )
    assert findings == {
        "skos_related_and_broader": [("ex:c", "ex:a")],
        "skos_label_clash": [("ex:d", "x")],
        "skos_mapping_clash": [("ex:d", "other:d")],
        "skos_type_clash": [("ex:c", "skos:Collection and skos:Concept")],
        "multiple_labels": [("ex:b", "b"), ("ex:b", "bee")],
        "detached_component": [("ex:f", "1 concept")],
        "missing_superclass": [("ex:f", "")],
    }
