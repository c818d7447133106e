"""Rendering of axioms in Manchester syntax with labels, as in Protégé."""

import re
from collections.abc import Iterable

import polars as pl

from ontogauge.ontology import vocabulary
from ontogauge.ontology.axioms import SyntaxNode, get_node_iri, parse
from ontogauge.ontology.ids import extract_local_name
from ontogauge.ontology.model import Ontology
from ontogauge.ontology.relations import get_relation_labels

# The keys omit "Object" and "Data", which Manchester syntax does not distinguish.
_INFIX_KEYWORDS = {
    "SubClassOf": "SubClassOf",
    "EquivalentClasses": "EquivalentTo",
    "DisjointClasses": "DisjointWith",
    "SubPropertyOf": "SubPropertyOf",
    "SubAnnotationPropertyOf": "SubPropertyOf",
    "EquivalentProperties": "EquivalentTo",
    "DisjointProperties": "DisjointWith",
    "InverseProperties": "InverseOf",
    "PropertyDomain": "Domain",
    "PropertyRange": "Range",
    "AnnotationPropertyDomain": "Domain",
    "AnnotationPropertyRange": "Range",
    "SameIndividual": "SameAs",
    "DifferentIndividuals": "DifferentFrom",
    "typeDefinition": "EquivalentTo",
    "PropertyChain": "o",
}
_OPERATOR_KEYWORDS = {
    "IntersectionOf": "and",
    "UnionOf": "or",
    "SomeValuesFrom": "some",
    "AllValuesFrom": "only",
    "HasValue": "value",
}
_CARDINALITY_KEYWORDS = {"MinCardinality": "min", "MaxCardinality": "max", "ExactCardinality": "exactly"}
_FACET_SYMBOLS = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}
_UNQUOTED_LITERAL_PATTERN = re.compile(rf'"([^"]*)"\^\^<{re.escape(vocabulary.XSD)}(?:integer|decimal|boolean)>')


def render_manchester(ontology: Ontology, axioms: Iterable[str], *, should_include_ids: bool = False) -> list[str]:
    """Render `axioms`, which are axioms or class expressions in canonical syntax, in Manchester syntax.

    Each entity is shown by its label, or by its id if it has no label.

    Args:
        should_include_ids: append the id in parentheses to each label.
    """
    texts = pl.Series(list(axioms), dtype=pl.String)
    if texts.is_empty():
        return []
    iris = texts.str.extract_all("<[^<>]*>").explode().drop_nulls().unique().str.strip_chars("<>")
    ids = ontology.prefixes.compress_iris(iris)
    labels = get_entity_labels(ontology, iris).fill_null(
        pl.select(pl.when(ids == iris).then(extract_local_name(pl.lit(iris)))).to_series()
    )
    display_names = {
        iri: _format_entity(label, id_, should_include_ids) for iri, label, id_ in zip(iris, labels, ids, strict=True)
    }
    renderer = _ManchesterRenderer(display_names)
    return [renderer.render_node(parse(text) if text.endswith(")") else text) for text in texts]


def get_entity_labels(ontology: Ontology, iris: pl.Series) -> pl.Series:
    """Return the label of each of `iris`, or null. Covers all entity kinds, even outside the selected branch."""
    tables = ontology.concepts, get_relation_labels(ontology), ontology.properties, ontology.deprecated
    label_table = pl.concat([table.select("iri", "label") for table in tables])

    def lookup_labels(table: pl.DataFrame) -> pl.Series:
        return iris.to_frame("iri").join(
            table.filter(pl.col("iri").is_in(iris.implode())).unique("iri", keep="first"),
            on="iri",
            how="left",
            maintain_order="left",
        )["label"]

    labels = lookup_labels(label_table)
    if (labels.is_null() & ~iris.str.starts_with("http://www.w3.org/")).any():
        label_rows = ontology.asserted_axioms.annotations.filter(pl.col("property") == vocabulary.RDFS + "label")
        labels = labels.fill_null(lookup_labels(label_rows.select(iri="subject", label="value")))
    return labels


def _format_entity(label: str | None, id_: str, should_include_id: bool) -> str:
    # The loader gives an unlabelled term its local name as its label.
    if label is None or label == id_.replace(":", "_") or (should_include_id and re.split("[:#/]", id_)[-1] == label):
        return id_
    name = label if re.fullmatch(r"[\w-]+", label) else f"'{' '.join(label.split())}'"
    return f"{name} ({id_})" if should_include_id else name


class _ManchesterRenderer:
    """Renderer of syntax trees that shows each IRI as its entry in `display_names`."""

    def __init__(self, display_names: dict[str, str]) -> None:
        self._display_names = display_names

    def render_node(self, node: SyntaxNode | str) -> str:
        if isinstance(node, str):
            return self._render_leaf(node)
        name = re.sub("Object|Data", "", node.name)
        arguments = [self.render_node(argument) for argument in node.arguments]
        operands = [
            text if _is_atomic(argument) else f"({text})"
            for argument, text in zip(node.arguments, arguments, strict=True)
        ]
        match name, arguments:
            case _ if name in _OPERATOR_KEYWORDS:
                return f" {_OPERATOR_KEYWORDS[name]} ".join(operands)
            case _, [count, role, *_] if name in _CARDINALITY_KEYWORDS:
                return " ".join([role, _CARDINALITY_KEYWORDS[name], count, *operands[2:]])
            case _ if name in _INFIX_KEYWORDS and (len(arguments) == 2 or name == "PropertyChain"):
                return f" {_INFIX_KEYWORDS[name]} ".join(arguments)
            case "ComplementOf", _:
                return f"not {operands[0]}"
            case "InverseOf", [role]:
                return f"inverse ({role})"
            case "HasSelf", [role]:
                return f"{role} Self"
            case "OneOf", _:
                return f"{{{', '.join(arguments)}}}"
            case "typeRestriction", [datatype, *facets]:
                return f"{datatype}[{', '.join(map(' '.join, zip(facets[::2], facets[1::2], strict=False)))}]"
            case "DisjointUnion", [union_class, *members]:
                return f"{union_class} DisjointUnionOf {', '.join(members)}"
            case "ClassAssertion", [class_, individual]:
                return f"{individual} Type {class_}"
            case "PropertyAssertion" | "NegativePropertyAssertion", [role, individual, value]:
                return f"{'not ' * name.startswith('Negative')}{individual} {role} {value}"
            case _, [role] if name.endswith("Property"):
                return f"{name.removesuffix('Property')}: {role}"
            case _:
                return f"{node.name}({', '.join(arguments)})"

    def _render_leaf(self, leaf: str) -> str:
        if (iri := get_node_iri(leaf)) is not None:
            return _FACET_SYMBOLS.get(iri.removeprefix(vocabulary.XSD)) or self._display_names.get(iri, iri)
        if literal_match := _UNQUOTED_LITERAL_PATTERN.fullmatch(leaf):
            return literal_match[1]
        return re.sub(r"(?<=\^\^)<([^<>]*)>$", lambda datatype: self._display_names[datatype[1]], leaf)


def _is_atomic(operand: SyntaxNode | str) -> bool:
    """Return whether `operand` needs no parentheses."""
    return isinstance(operand, str) or operand.name.endswith(("OneOf", "InverseOf", "typeRestriction"))
