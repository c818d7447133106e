"""Conversion of single RDF triples to logical axioms in canonical functional syntax."""

from ontogauge.loading.statements.blank_nodes import BlankNodeRenderer, MalformedOwlError, is_blank_node
from ontogauge.ontology import vocabulary
from ontogauge.ontology.axioms import quote_literal
from ontogauge.ontology.vocabulary import OWL, RDFS, SWRL

_PROPERTY_PAIR_KINDS = {
    OWL + "equivalentProperty": "Equivalent{}Properties",
    OWL + "propertyDisjointWith": "Disjoint{}Properties",
    OWL + "inverseOf": "InverseObjectProperties",
}
_INDIVIDUAL_PAIR_KINDS = {OWL + "sameAs": "SameIndividual", OWL + "differentFrom": "DifferentIndividuals"}
_CHARACTERISTICS_BY_TYPE = {f"<{iri}>": name for name, iri in vocabulary.PROPERTY_CHARACTERISTICS.items()}
_ATOMS_BY_TYPE = {
    f"<{type_iri}>": (name, predicates) for name, (type_iri, *predicates) in vocabulary.SWRL_ATOMS.items()
}
AXIOM_PREDICATES = [
    vocabulary.SUBCLASS_OF,
    vocabulary.EQUIVALENT_CLASS,
    vocabulary.DISJOINT_WITH,
    vocabulary.DISJOINT_UNION_OF,
    vocabulary.SUBPROPERTY_OF,
    vocabulary.PROPERTY_CHAIN_AXIOM,
    RDFS + "domain",
    RDFS + "range",
    OWL + "hasKey",
    *_PROPERTY_PAIR_KINDS,
    *_INDIVIDUAL_PAIR_KINDS,
]
# A node of one of these types is itself an axiom, and carries its annotations without reification.
AXIOM_TYPES = [
    *(OWL + name for name in ("AllDisjointClasses", "AllDisjointProperties", "AllDifferent")),
    *(OWL + "NegativePropertyAssertion", SWRL + "Imp"),
]
_MEMBER_PREDICATES = (vocabulary.MEMBERS, OWL + "distinctMembers")
_TARGET_PREDICATES = (OWL + "targetIndividual", OWL + "targetValue")
AXIOM_ARGUMENT_PREDICATES = [
    *_MEMBER_PREDICATES,
    *_TARGET_PREDICATES,
    OWL + "assertionProperty",
    OWL + "sourceIndividual",
    SWRL + "body",
    SWRL + "head",
]
# The axiom type, its arguments, and the argument that is its subject.
ParsedAxiom = tuple[str, list[str], str]


class AxiomParser:
    """Parser of triples whose nodes are in the format of `format_nodes`. `variables` are the SWRL variable nodes."""

    def __init__(self, renderer: BlankNodeRenderer, variables: set[str]) -> None:
        self._renderer, self._variables = renderer, variables

    def parse_triple(self, subject: str, predicate: str, value: str) -> tuple[str | None, str, str]:
        """Return the subject IRI, kind and text of the axiom that the triple asserts. Invalid OWL is `Unparsed`."""
        try:
            kind, arguments, axiom_subject = (
                self._parse_type_triple(subject, value)
                if predicate == vocabulary.TYPE
                else self._parse_relation_triple(subject, predicate, value)
            )
        except MalformedOwlError:
            nodes = [
                quote_literal(self._renderer.describe_node(node)) if is_blank_node(node) else node
                for node in (subject, value)
            ]
            kind, arguments, axiom_subject = "Unparsed", [nodes[0], f"<{predicate}>", nodes[1]], subject
        return axiom_subject[1:-1] if axiom_subject[:1] == "<" else None, kind, f"{kind}({' '.join(arguments)})"

    def _parse_relation_triple(self, subject: str, predicate: str, value: str) -> ParsedAxiom:
        renderer = self._renderer
        if predicate in (vocabulary.SUBCLASS_OF, vocabulary.EQUIVALENT_CLASS, vocabulary.DISJOINT_WITH):
            operands = [renderer.render_expression(subject), renderer.render_expression(value)]
            if predicate == vocabulary.SUBCLASS_OF:
                return "SubClassOf", operands, operands[0]
            if predicate == vocabulary.EQUIVALENT_CLASS and renderer.is_data_range(operands[1]):
                return "DatatypeDefinition", operands, operands[0]
            kind = "DisjointClasses" if predicate == vocabulary.DISJOINT_WITH else "EquivalentClasses"
            return _make_symmetric_axiom(kind, operands)
        if predicate == vocabulary.DISJOINT_UNION_OF:
            if len(operands := renderer.render_operands([value], renderer.render_expression)) < 2:
                raise MalformedOwlError
            return "DisjointUnion", [renderer.render_expression(subject), *operands], subject
        if predicate == OWL + "hasKey":
            keys = [
                (renderer.get_property_kind(key) == "Data", renderer.render_property(key))
                for key in renderer.flatten_lists(value)
            ]
            key_groups = (
                " ".join(sorted({key for is_data_key, key in keys if is_data_key == is_data_group}))
                for is_data_group in (False, True)
            )
            return "HasKey", [renderer.render_expression(subject), *(f"({group})" for group in key_groups)], subject
        if predicate in _INDIVIDUAL_PAIR_KINDS:
            if value[0] == '"':
                raise MalformedOwlError
            individuals = [renderer.render_value(subject), renderer.render_value(value)]
            return _make_symmetric_axiom(_INDIVIDUAL_PAIR_KINDS[predicate], individuals)
        return self._parse_property_triple(subject, predicate, value)

    def _parse_property_triple(self, subject: str, predicate: str, value: str) -> ParsedAxiom:
        renderer = self._renderer
        property_text, property_kind = renderer.render_property(subject), renderer.get_property_kind(subject)
        if predicate == vocabulary.SUBPROPERTY_OF:
            property_kind = "Annotation" if renderer.get_property_kind(value) == "Annotation" else property_kind
            return f"Sub{property_kind}PropertyOf", [property_text, renderer.render_property(value)], subject
        if predicate == vocabulary.PROPERTY_CHAIN_AXIOM:
            if len(chain := [renderer.render_property(member) for member in renderer.flatten_lists(value)]) < 2:
                raise MalformedOwlError
            return "SubObjectPropertyOf", [f"ObjectPropertyChain({' '.join(chain)})", property_text], subject
        if predicate in _PROPERTY_PAIR_KINDS:
            property_kinds = {property_kind, renderer.get_property_kind(value)}
            kind = _PROPERTY_PAIR_KINDS[predicate].format("Data" if "Data" in property_kinds else "Object")
            return _make_symmetric_axiom(kind, [property_text, renderer.render_property(value)])
        expression = renderer.render_expression(value)
        if predicate == RDFS + "range" and property_kind != "Annotation" and renderer.is_data_range(expression):
            property_kind = "Data"
        return f"{property_kind}Property{predicate.removeprefix(RDFS).title()}", [property_text, expression], subject

    def _parse_type_triple(self, subject: str, type_node: str) -> ParsedAxiom:
        renderer = self._renderer
        if type_node in _CHARACTERISTICS_BY_TYPE:
            characteristic = _CHARACTERISTICS_BY_TYPE[type_node]
            is_data_property = characteristic == "Functional" and renderer.get_property_kind(subject) == "Data"
            kind = f"{characteristic}{'Data' if is_data_property else 'Object'}Property"
            return kind, [renderer.render_property(subject)], subject
        if type_node[1:-1] not in AXIOM_TYPES:
            return "ClassAssertion", [renderer.render_expression(type_node), renderer.render_value(subject)], subject
        member_lists = [
            node for predicate in _MEMBER_PREDICATES for node in renderer.get_statements(subject).get(predicate, ())
        ]
        match type_node[1:-1].removeprefix(OWL):
            case "AllDisjointClasses":
                classes = [renderer.render_expression(member) for member in renderer.flatten_lists(*member_lists)]
                return _make_symmetric_axiom("DisjointClasses", classes)
            case "AllDifferent":
                individuals = [renderer.render_value(member) for member in renderer.flatten_lists(*member_lists)]
                return _make_symmetric_axiom("DifferentIndividuals", individuals)
            case "AllDisjointProperties":
                members = renderer.flatten_lists(*member_lists)
                kind = f"Disjoint{'Data' if 'Data' in map(renderer.get_property_kind, members) else 'Object'}Properties"
                return _make_symmetric_axiom(kind, [renderer.render_property(member) for member in members])
            case "NegativePropertyAssertion":
                source = renderer.get_single_object(subject, OWL + "sourceIndividual")
                target = renderer.get_single_object(subject, *_TARGET_PREDICATES)
                property_node = renderer.get_single_object(subject, OWL + "assertionProperty")
                arguments = [renderer.render_property(property_node), renderer.render_value(source)]
                kind = "NegativeDataPropertyAssertion" if target[0] == '"' else "NegativeObjectPropertyAssertion"
                return kind, [*arguments, renderer.render_value(target)], source
        atom_lists = (
            renderer.render_operands([renderer.get_single_object(subject, SWRL + name)], self._render_atom)
            for name in ("body", "head")
        )
        return (
            "DLSafeRule",
            [f"{name}({' '.join(atoms)})" for name, atoms in zip(("Body", "Head"), atom_lists, strict=True)],
            "",
        )

    def _render_atom(self, node: str) -> str:
        renderer = self._renderer
        if (type_node := renderer.get_single_object(node, vocabulary.TYPE)) not in _ATOMS_BY_TYPE:
            raise MalformedOwlError
        name, predicates = _ATOMS_BY_TYPE[type_node]
        arguments: list[str] = []
        for predicate in predicates:
            value = renderer.get_single_object(node, predicate)
            if predicate.startswith(SWRL + "argument"):
                arguments += (
                    f"Variable({member})" if member in self._variables else renderer.render_value(member)
                    for member in renderer.flatten_lists(value)
                )
            else:
                arguments.append(
                    renderer.render_property(value)
                    if predicate == SWRL + "propertyPredicate"
                    else renderer.render_expression(value)
                )
        return f"{name}({' '.join(arguments)})"


def _make_symmetric_axiom(kind: str, operands: list[str]) -> ParsedAxiom:
    """Return an axiom whose operand order is irrelevant, with `operands` sorted and the first one as its subject."""
    if len(operands) < 2:
        raise MalformedOwlError
    operands.sort()  # Named entities come first, since `<` sorts before any letter.
    return kind, operands, operands[0]
