import ontogauge as og


def get_deprecated_references(ontology):
    findings = og.check(ontology).findings
    return findings.filter(findings["Rule Name"].str.starts_with("deprecated_"))["Subject", "Property", "Value"].rows()


def test_deprecated_references_are_found_in_every_axiom_kind(load_turtle):
    text = """ex:Old a owl:Class ; owl:deprecated true . ex:old a owl:ObjectProperty ; owl:deprecated true .
    ex:A a owl:Class ; owl:equivalentClass [ owl:intersectionOf (ex:Old ex:B) ] .
    ex:B a owl:Class ; rdfs:subClassOf [ owl:onProperty ex:old ; owl:someValuesFrom
        [ owl:onProperty ex:p ; owl:minQualifiedCardinality 2 ; owl:onClass ex:Old ] ] .
    ex:C a skos:Concept ; skos:broader ex:Old .
    ex:p a owl:ObjectProperty ; rdfs:range ex:Old ; owl:propertyChainAxiom (ex:p ex:old) .
    [ owl:onProperty ex:p ; owl:someValuesFrom ex:Old ] rdfs:subClassOf ex:A ."""
    rows = get_deprecated_references(load_turtle(text))
    assert {("ex:B", "ex:p", "ex:Old"), ("ex:C", "skos:broader", "ex:Old"), ("ex:p", "rdfs:range", "ex:Old")} < {*rows}
    assert {("ex:B", "ex:old", "blank node"), ("ex:p", "owl:propertyChainAxiom", "ex:old")} < {*rows}
    assert {("http://example.org/onto", "ex:p", "ex:Old"), ("ex:A", "owl:intersectionOf", "ex:Old")} < {*rows}
    assert len(rows) == 7


def test_axioms_of_deprecated_term_are_reported_only_in_obo(load_turtle, load_obo):
    text = """ex:A a owl:Class . ex:Old a owl:Class ; owl:deprecated true ; rdfs:subClassOf ex:A .
    ex:Older a owl:Class ; owl:deprecated true ; rdfs:subClassOf ex:Old ; owl:equivalentClass ex:A ."""
    assert not get_deprecated_references(load_turtle(text))
    assert get_deprecated_references(load_obo("1|a", "2|obsolete b|1|is_obsolete: true")) == [
        ("T:2", "rdfs:subClassOf", "T:1")
    ]


def test_deprecated_references_are_found_in_extracted_branch(load_obo):
    ontology = load_obo("1|a", "2|b|1|relationship: BFO:0000050 T:9", "3|c|1 9", "9|obsolete d||is_obsolete: true")
    assert get_deprecated_references(og.load(ontology.source, root="T:2")) == [("T:2", "BFO:0000050", "T:9")]
