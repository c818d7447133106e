import pytest

from ontogauge.reasoning.manchester import render_manchester


@pytest.mark.parametrize(
    ("axiom", "expected"),
    [
        ("eq(A and(B some(r or(C D))))", "A EquivalentTo B and (r some (C or D))"),
        ("sub(only(ObjectInverseOf(r) not(B)) A)", "inverse (r) only (not B) SubClassOf A"),
        ("sub(A ObjectMinCardinality(2 r B))", "A SubClassOf r min 2 B"),
        ("disjoint(A B)", "A DisjointWith B"),
        ("disjoint(A B C)", "DisjointClasses(A, B, C)"),
        ("DisjointUnion(A B C)", "A DisjointUnionOf B, C"),
        ("subrole(chain(p q) r)", "p o q SubPropertyOf r"),
        ("TransitiveObjectProperty(r)", "Transitive: r"),
        ("ObjectPropertyRange(r A)", "r Range A"),
        ('sub(A DataHasValue(d "7"^^xsd:integer))', "A SubClassOf d value 7"),
        (
            'sub(A DataSomeValuesFrom(d DatatypeRestriction(xsd:integer xsd:minInclusive "7"^^xsd:integer)))',
            "A SubClassOf d some xsd:integer[>= 7]",
        ),
    ],
)
def test_render_manchester_matches_protege_syntax(load_axioms, axiom, expected):
    ontology = load_axioms(axiom)
    assert render_manchester(ontology, ontology.axioms["text"]) == [expected]


def test_render_manchester_quotes_labels_and_appends_ids(load_obo):
    ontology = load_obo("1 | frying pan | 2 3", "2 | pan")
    assert render_manchester(ontology, ontology.axioms["text"], should_include_ids=True) == [
        "'frying pan' (T:1) SubClassOf pan (T:2)",
        "'frying pan' (T:1) SubClassOf T:3",
    ]
