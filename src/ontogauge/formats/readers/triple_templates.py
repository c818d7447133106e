"""The triple templates of each OWL construct, following the W3C's OWL 2 mapping to RDF graphs."""

from enum import Enum, auto

from ontogauge.ontology import vocabulary
from ontogauge.ontology.vocabulary import OWL, RDFS, SWRL


class Placeholder(Enum):
    """A slot of a triple template that refers to nodes of the axiom tree."""

    SELF = auto()  # The construct's node.
    PARENT = auto()  # The construct's parent node.
    EACH_ARGUMENT = auto()  # One triple per argument.
    LATER_ARGUMENT = auto()  # As the object: each argument after the subject.
    FACET = auto()  # As the predicate: every second argument. The next argument is its value.


SELF, PARENT, EACH_ARGUMENT, LATER_ARGUMENT, FACET = Placeholder
# An int is an argument index, a slice is an RDF list of those arguments, and a string is an IRI.
Slot = Placeholder | int | slice | str
TripleTemplate = tuple[Slot, Slot, Slot]
_ALL_ARGUMENTS = slice(0, None)
_TAIL_ARGUMENTS = slice(1, None)

# The first template of an axiom produces the main triple, to which the axiom's annotations attach.
TRIPLE_TEMPLATES: dict[str, list[TripleTemplate]] = {
    "Import": [(PARENT, OWL + "imports", 0)],
    "Annotation": [(PARENT, 0, 1)],
    "AnnotationAssertion": [(1, 0, 2)],
    "SubClassOf": [(0, vocabulary.SUBCLASS_OF, 1)],
    "EquivalentClasses": [(EACH_ARGUMENT, vocabulary.EQUIVALENT_CLASS, LATER_ARGUMENT)],
    "DisjointClasses": [(SELF, vocabulary.TYPE, OWL + "AllDisjointClasses"), (SELF, vocabulary.MEMBERS, EACH_ARGUMENT)],
    "DisjointUnion": [(0, vocabulary.DISJOINT_UNION_OF, _TAIL_ARGUMENTS)],
    "DatatypeDefinition": [(0, vocabulary.EQUIVALENT_CLASS, 1)],
    "HasKey": [(0, OWL + "hasKey", _TAIL_ARGUMENTS)],
    "InverseObjectProperties": [(0, OWL + "inverseOf", 1)],
    "SubPropertyChainOf": [(-1, vocabulary.PROPERTY_CHAIN_AXIOM, slice(0, -1))],
    "FunctionalDataProperty": [(0, vocabulary.TYPE, vocabulary.PROPERTY_CHARACTERISTICS["Functional"])],
    "ClassAssertion": [(1, vocabulary.TYPE, 0)],
    "SameIndividual": [(EACH_ARGUMENT, OWL + "sameAs", LATER_ARGUMENT)],
    "DifferentIndividuals": [
        (SELF, vocabulary.TYPE, OWL + "AllDifferent"),
        (SELF, OWL + "distinctMembers", EACH_ARGUMENT),
    ],
    "ObjectInverseOf": [(SELF, OWL + "inverseOf", 0)],
    "ObjectComplementOf": [(SELF, OWL + "complementOf", 0)],
    "ObjectHasSelf": [(SELF, vocabulary.ON_PROPERTY, 0), (SELF, OWL + "hasSelf", 0)],
    "DataComplementOf": [(SELF, OWL + "datatypeComplementOf", 0)],
    "DatatypeRestriction": [(SELF, OWL + "onDatatype", 0), (SELF, FACET, LATER_ARGUMENT)],
    "DLSafeRule": [(SELF, vocabulary.TYPE, SWRL + "Imp")],
    "Body": [(PARENT, SWRL + "body", _ALL_ARGUMENTS)],
    "Head": [(PARENT, SWRL + "head", _ALL_ARGUMENTS)],
    "Variable": [(SELF, vocabulary.TYPE, SWRL + "Variable")],
    **{f"Declaration{name}": [(0, vocabulary.TYPE, iri)] for name, iri in vocabulary.ENTITY_TYPES.items()},
    **{
        f"{name}ObjectProperty": [(0, vocabulary.TYPE, iri)]
        for name, iri in vocabulary.PROPERTY_CHARACTERISTICS.items()
    },
}
for _atom, (_atom_type, *_predicates) in vocabulary.SWRL_ATOMS.items():
    TRIPLE_TEMPLATES[_atom] = [(SELF, vocabulary.TYPE, _atom_type)]
    TRIPLE_TEMPLATES[_atom] += [
        (SELF, predicate, _TAIL_ARGUMENTS if predicate == SWRL + "arguments" else index)
        for index, predicate in enumerate(_predicates)
    ]
for _kind in ("Object", "Data", "Annotation"):
    TRIPLE_TEMPLATES[f"Sub{_kind}PropertyOf"] = [(0, vocabulary.SUBPROPERTY_OF, 1)]
    TRIPLE_TEMPLATES[f"{_kind}PropertyDomain"] = [(0, RDFS + "domain", 1)]
    TRIPLE_TEMPLATES[f"{_kind}PropertyRange"] = [(0, RDFS + "range", 1)]
for _kind, _filler_predicate, _target_kind in (
    ("Object", vocabulary.ON_CLASS, "Individual"),
    ("Data", OWL + "onDataRange", "Value"),
):
    TRIPLE_TEMPLATES |= {
        f"Equivalent{_kind}Properties": [(EACH_ARGUMENT, OWL + "equivalentProperty", LATER_ARGUMENT)],
        f"Disjoint{_kind}Properties": [
            (SELF, vocabulary.TYPE, OWL + "AllDisjointProperties"),
            (SELF, vocabulary.MEMBERS, EACH_ARGUMENT),
        ],
        f"{_kind}PropertyAssertion": [(1, 0, 2)],
        f"Negative{_kind}PropertyAssertion": [
            (SELF, vocabulary.TYPE, OWL + "NegativePropertyAssertion"),
            (SELF, OWL + "assertionProperty", 0),
            (SELF, OWL + "sourceIndividual", 1),
            (SELF, f"{OWL}target{_target_kind}", 2),
        ],
        f"{_kind}IntersectionOf": [(SELF, vocabulary.INTERSECTION_OF, EACH_ARGUMENT)],
        f"{_kind}UnionOf": [(SELF, vocabulary.UNION_OF, EACH_ARGUMENT)],
        f"{_kind}OneOf": [(SELF, OWL + "oneOf", EACH_ARGUMENT)],
        f"{_kind}SomeValuesFrom": [(SELF, vocabulary.ON_PROPERTY, 0), (SELF, vocabulary.SOME_VALUES_FROM, 1)],
        f"{_kind}AllValuesFrom": [(SELF, vocabulary.ON_PROPERTY, 0), (SELF, vocabulary.ALL_VALUES_FROM, 1)],
        f"{_kind}HasValue": [(SELF, vocabulary.ON_PROPERTY, 0), (SELF, OWL + "hasValue", 1)],
    }
    for _bound, (_qualified_predicate, _) in vocabulary.CARDINALITY_PREDICATES.items():
        TRIPLE_TEMPLATES[f"{_kind}{_bound}Cardinality"] = [
            (SELF, _qualified_predicate, 0),
            (SELF, vocabulary.ON_PROPERTY, 1),
            (SELF, _filler_predicate, 2),
        ]

# Templates that record the property kind implied by a construct, which RDF would lose for an undeclared property.
PROPERTY_USAGE_TEMPLATES: dict[str, list[TripleTemplate]] = {}
for _kind in ("Object", "Data", "Annotation"):
    _property_slots: dict[str, Slot] = {
        **dict.fromkeys(
            [f"Sub{_kind}PropertyOf", f"Equivalent{_kind}Properties", f"Disjoint{_kind}Properties"], EACH_ARGUMENT
        ),
        **{f"{_kind}Property{suffix}": 0 for suffix in ("Domain", "Range", "Assertion")},
    }
    if _kind == "Data":
        _property_slots |= dict.fromkeys(["FunctionalDataProperty", "DataSomeValuesFrom", "DataAllValuesFrom"], 0)
        _property_slots |= {f"Data{bound}Cardinality": 1 for bound in vocabulary.CARDINALITY_PREDICATES}
    PROPERTY_USAGE_TEMPLATES |= {
        name: [(slot, vocabulary.IMPLIED_PROPERTY_TYPE, vocabulary.ENTITY_TYPES[f"{_kind}Property"])]
        for name, slot in _property_slots.items()
    }
