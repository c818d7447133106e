"""Canonical rendering of blank nodes: OWL expressions in functional syntax, other nodes in Turtle-like syntax."""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.io import limits
from ontogauge.loading.statements.property_kinds import PropertyKinds
from ontogauge.ontology import vocabulary
from ontogauge.ontology.axioms import get_lexical_form
from ontogauge.ontology.vocabulary import OWL, RDF

ObjectsByPredicate = dict[str, list[str]]
_RDF_FIRST = RDF + "first"
_RDF_REST = RDF + "rest"
_NIL_NODE = f"<{RDF}nil>"
_OPERATORS = {vocabulary.INTERSECTION_OF: "IntersectionOf", vocabulary.UNION_OF: "UnionOf"}
_QUANTIFIERS = {vocabulary.SOME_VALUES_FROM: "SomeValuesFrom", vocabulary.ALL_VALUES_FROM: "AllValuesFrom"}
_CARDINALITY_KINDS = {
    predicate: kind for kind, predicates in vocabulary.CARDINALITY_PREDICATES.items() for predicate in predicates
}
_TOP_FILLERS = (f"<{OWL}Thing>", f"<{vocabulary.RDFS}Literal>")
_DATA_RANGE_PREFIXES = (
    "DatatypeRestriction(",
    *(f"Data{name}Of(" for name in ("Intersection", "Union", "One", "Complement")),
)
# One triple with a connective is a complete expression, whereas a restriction consists of several triples.
CONNECTIVE_PREDICATES = [*_OPERATORS, OWL + "oneOf", OWL + "complementOf", OWL + "datatypeComplementOf"]
RESTRICTION_PREDICATES = [
    *(vocabulary.ON_PROPERTY, vocabulary.ON_CLASS, *_QUANTIFIERS, *_CARDINALITY_KINDS),
    *(OWL + name for name in ("onDataRange", "hasValue", "hasSelf", "onDatatype", "withRestrictions")),
]


class MalformedOwlError(Exception):
    """The triples do not encode a valid OWL construct."""


def format_nodes(node_column: str = "object", suffix_column: str | None = "suffix") -> pl.Expr:
    """Return the nodes in `node_column` in functional syntax: `<iri>`, a quoted literal, or the blank node label.

    Pass `suffix_column=None` for a column that contains no literals.
    """
    value = pl.col(node_column)
    iri = pl.concat_str(pl.lit("<"), value.str.replace_many(["<", ">"], ["%3C", "%3E"]), pl.lit(">"))
    resource = pl.when(value.str.starts_with("_:")).then(value).otherwise(iri)
    if suffix_column is None:
        return resource
    escaped_value = value.str.replace_many(["\\", '"'], ["\\\\", '\\"'])
    return pl.concat_str(pl.lit('"'), escaped_value, pl.lit('"'), suffix_column).fill_null(resource).alias(node_column)


def is_blank_node(node: str) -> bool:
    return node[0] == "_"


class BlankNodeRenderer:
    """Renderer of the blank nodes that are subjects of `statements`. All nodes are in the format of `format_nodes`.

    Args:
        rendered_expressions: the texts of the expressions that are already rendered, by node.
    """

    def __init__(
        self, statements: pl.DataFrame, rendered_expressions: dict[str, str], property_kinds: PropertyKinds, source: str
    ) -> None:
        self._expressions, self._property_kinds, self._source = rendered_expressions, property_kinds, source
        self._descriptions: dict[str, str] = {}
        self._statements: dict[str, ObjectsByPredicate] = {}
        rows = statements.select("subject", "predicate", format_nodes())
        for subject, predicate, value in zip(*(column.to_list() for column in rows), strict=True):
            self._statements.setdefault(subject, {}).setdefault(predicate, []).append(value)
        # A shared node is expanded at every reference, so the output can be exponential in the input size.
        input_size = rows["object"].str.len_bytes().cast(pl.Int64).sum() + sum(map(len, rendered_expressions.values()))
        self._remaining_size = limits.EXPANSION_ALLOWANCE_BYTES + limits.MAX_EXPANSION_RATIO * input_size

    def get_statements(self, node: str) -> ObjectsByPredicate:
        return self._statements.get(node, {})

    def get_single_object(self, node: str, *predicates: str) -> str:
        """Return the object of `node` for any of `predicates`. Raise `MalformedOwlError` unless it has exactly one."""
        values = {value for predicate in predicates for value in self.get_statements(node).get(predicate, ())}
        if len(values) != 1:
            raise MalformedOwlError
        return values.pop()

    def flatten_lists(self, *nodes: str) -> list[str]:
        """Return `nodes`, with each RDF list replaced by its members."""
        members = []
        for node in nodes:
            if node != _NIL_NODE and _RDF_FIRST not in self.get_statements(node):
                members.append(node)
                continue
            list_node, visited = node, set()
            while list_node != _NIL_NODE:
                if list_node in visited:
                    raise MalformedOwlError
                visited.add(list_node)
                members.append(self.get_single_object(list_node, _RDF_FIRST))
                list_node = self.get_single_object(list_node, _RDF_REST)
        return members

    def render_operands(self, nodes: Iterable[str], render_member: Callable[[str], str]) -> list[str]:
        """Return the sorted distinct results of `render_member` for the flattened `nodes`."""
        return sorted(set(map(render_member, self.flatten_lists(*nodes))))

    def render_expression(self, node: str, depth: int = 0) -> str:
        """Return `node` as a class expression or a data range."""
        if node[0] == "<":
            return node
        if node not in self._expressions:
            if depth > limits.MAX_EXPRESSION_DEPTH:  # This also terminates cycles.
                raise MalformedOwlError
            self._expressions[node] = self._track_size(
                self._build_expression(node, lambda operand: self.render_expression(operand, depth + 1))
            )
        return self._expressions[node]

    def render_property(self, node: str) -> str:
        if node[0] == "<":
            return node
        if (inverse := self.get_single_object(node, OWL + "inverseOf"))[0] != "<":
            raise MalformedOwlError
        return f"ObjectInverseOf({inverse})"

    def get_property_kind(self, node: str) -> str:
        return "Object" if is_blank_node(node) else self._property_kinds.get_kind(node[1:-1])

    def render_value(self, node: str) -> str:
        """Return `node` as an individual or a literal. An anonymous individual is named by its content hash."""
        if not is_blank_node(node):
            return node
        return "_:h" + hashlib.sha256(self.describe_node(node).encode()).hexdigest()[:16]

    def is_data_range(self, expression: str) -> bool:
        if expression[0] == "<":
            return self._property_kinds.is_datatype(expression[1:-1])
        return expression.startswith(_DATA_RANGE_PREFIXES)

    def describe_node(self, node: str, depth: int = 0) -> str:
        """Return the statements of a blank `node` in Turtle-like syntax, without labels. Other nodes are unchanged."""
        if not is_blank_node(node):
            return node
        if node not in self._descriptions:
            self._descriptions[node] = "[...]"  # Placeholder for a cyclic reference or excessive depth.
            if depth <= limits.MAX_EXPRESSION_DEPTH:
                self._descriptions[node] = self._track_size(self._build_description(node, depth + 1))
        return self._descriptions[node]

    def _build_description(self, node: str, depth: int) -> str:
        statements = self.get_statements(node)
        if not statements and node in self._expressions:
            return f"[{self._expressions[node]}]"
        with suppress(MalformedOwlError):
            if _RDF_FIRST in statements:
                return f"({' '.join(self.describe_node(member, depth) for member in self.flatten_lists(node))})"
        pairs = {
            f"<{predicate}> {self.describe_node(value, depth)}"
            for predicate, values in sorted(statements.items())
            for value in values
        }
        return f"[{'; '.join(sorted(pairs))}]"

    def _track_size(self, text: str) -> str:
        """Deduct the length of `text` from the expansion budget and return `text`; raise `FormatError` if exhausted."""
        self._remaining_size -= len(text)
        if self._remaining_size < 0:
            raise FormatError(
                f"{self._source}: shared blank nodes expand beyond the limit of {limits.MAX_EXPANSION_RATIO} times "
                "their input size"
            )
        return text

    def _build_expression(self, node: str, render_operand: Callable[[str], str]) -> str:
        statements = self.get_statements(node)
        if vocabulary.ON_PROPERTY in statements:
            return self._build_restriction(node, render_operand)
        for predicate, operator in _OPERATORS.items():
            if predicate in statements:
                operands = self.render_operands(statements[predicate], render_operand)
                if len(operands) < 2:
                    identity = "Nothing" if predicate == vocabulary.UNION_OF else "Thing"
                    return operands[0] if operands else f"<{OWL}{identity}>"
                return f"{'Data' if self.is_data_range(operands[0]) else 'Object'}{operator}({' '.join(operands)})"
        if OWL + "oneOf" in statements:
            if not (values := self.render_operands(statements[OWL + "oneOf"], self.render_value)):
                return f"<{OWL}Nothing>"
            return ("DataOneOf(" if values[0][0] == '"' else "ObjectOneOf(") + " ".join(values) + ")"
        if OWL + "onDatatype" in statements:
            facet_nodes = [node, *self.flatten_lists(*statements.get(OWL + "withRestrictions", ()))]
            facets = {
                f"<{facet}> {self.render_value(value)}"
                for facet_node in facet_nodes
                for facet, values in self.get_statements(facet_node).items()
                for value in values
                if facet.startswith(vocabulary.XSD) or facet == RDF + "langRange"
            }
            datatype = render_operand(self.get_single_object(node, OWL + "onDatatype"))
            return f"DatatypeRestriction({' '.join([datatype, *sorted(facets)])})"
        operand = render_operand(self.get_single_object(node, OWL + "complementOf", OWL + "datatypeComplementOf"))
        return f"{'Data' if self.is_data_range(operand) else 'Object'}ComplementOf({operand})"

    def _build_restriction(self, node: str, render_operand: Callable[[str], str]) -> str:
        """Return the restriction at `node`, or the intersection if the file puts several restrictions on that node."""
        statements, property_node = self.get_statements(node), self.get_single_object(node, vocabulary.ON_PROPERTY)
        property_text, restrictions = self.render_property(property_node), set()

        def get_kind(has_data_filler: bool) -> str:
            return "Data" if has_data_filler or self.get_property_kind(property_node) == "Data" else "Object"

        for predicate, values in statements.items():
            for value in values:
                if predicate in _QUANTIFIERS:
                    filler = render_operand(value)
                    kind = get_kind(self.is_data_range(filler))
                    restrictions.add(f"{kind}{_QUANTIFIERS[predicate]}({property_text} {filler})")
                elif predicate == OWL + "hasValue":
                    kind = "Data" if value[0] == '"' else "Object"
                    restrictions.add(f"{kind}HasValue({property_text} {self.render_value(value)})")
                elif predicate == OWL + "hasSelf" and get_lexical_form(value) not in ("false", "0"):
                    restrictions.add(f"ObjectHasSelf({property_text})")
                elif predicate in _CARDINALITY_KINDS:
                    if not (number_match := re.fullmatch(r"\s*\+?0*([0-9]+)\s*", get_lexical_form(value) or "")):
                        raise MalformedOwlError
                    is_qualified = vocabulary.ON_CLASS in statements or OWL + "onDataRange" in statements
                    filler = (
                        render_operand(self.get_single_object(node, vocabulary.ON_CLASS, OWL + "onDataRange"))
                        if is_qualified
                        else _TOP_FILLERS[0]
                    )
                    arguments = f"{number_match[1]} {property_text}" + f" {filler}" * (filler not in _TOP_FILLERS)
                    kind = get_kind(self.is_data_range(filler))
                    restrictions.add(f"{kind}{_CARDINALITY_KINDS[predicate]}Cardinality({arguments})")
        if not restrictions:
            raise MalformedOwlError
        if len(restrictions) == 1:
            return restrictions.pop()
        return f"ObjectIntersectionOf({' '.join(sorted(restrictions))})"
