"""Rules on deprecated entities: their annotations, and axioms that still reference them."""

from collections.abc import Iterator

import polars as pl

from ontogauge.checks.registry import BLANK_NODE, build_findings, get_ontology_subject
from ontogauge.checks.rules.context import RuleContext, is_in
from ontogauge.ontology import vocabulary
from ontogauge.ontology.axioms import SyntaxNode, get_node_iri, parse

_EQUIVALENT_PROPERTY = vocabulary.OWL + "equivalentProperty"
_SUBPROPERTY_OF = vocabulary.RDFS + "subPropertyOf"
_PREDICATE_BY_CONSTRUCTOR = {
    "SubClassOf": vocabulary.SUBCLASS_OF,
    "EquivalentClasses": vocabulary.EQUIVALENT_CLASS,
    "DisjointClasses": vocabulary.OWL + "disjointWith",
    "DisjointUnion": vocabulary.OWL + "disjointUnionOf",
    "InverseObjectProperties": vocabulary.OWL + "inverseOf",
    "ObjectPropertyChain": vocabulary.OWL + "propertyChainAxiom",
    **dict.fromkeys(["EquivalentObjectProperties", "EquivalentDataProperties"], _EQUIVALENT_PROPERTY),
    **dict.fromkeys(["SubObjectPropertyOf", "SubDataPropertyOf", "SubAnnotationPropertyOf"], _SUBPROPERTY_OF),
    **dict.fromkeys(["ObjectPropertyDomain", "DataPropertyDomain"], vocabulary.RDFS + "domain"),
    "ObjectPropertyRange": vocabulary.RDFS + "range",
}
_DEFINITION_PREDICATES = {"ObjectIntersectionOf": vocabulary.INTERSECTION_OF, "ObjectUnionOf": vocabulary.UNION_OF}
_PROPERTY_ASSERTIONS = ("ObjectPropertyAssertion", "DataPropertyAssertion")
_RESTRICTION_SUFFIXES = ("ValuesFrom", "Cardinality", "HasValue", "HasSelf")
_SYMMETRIC_AXIOM_PREFIXES = ("Equivalent", "DisjointClasses", "Inverse")
# Conventional parents of deprecated entities, which are exempt from these rules.
_OBSOLETE_PARENTS = (
    *(vocabulary.OBO_IN_OWL + name for name in ("ObsoleteClass", "ObsoleteProperty")),
    *(vocabulary.OWL + name for name in ("DeprecatedClass", "Thing")),
)
_REFERENCE_SCHEMA = pl.Schema(dict.fromkeys(["iri", "relation", "target"], pl.String))
_IRI = pl.col("iri")
_TEXT = pl.col("text")
_RELATION = pl.col("relation")
_TARGET = pl.col("target")


def check_deprecation(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of the deprecation rules."""
    yield from _check_deprecation_annotations(context)
    yield from _check_deprecated_references(context)


def _check_deprecation_annotations(context: RuleContext) -> Iterator[pl.DataFrame]:
    is_deprecated, has_obsolete_prefix = is_in(context.deprecated_iris), _TEXT.str.contains("^(?i)obsolete")
    non_boolean_flags = context.get_annotations(vocabulary.OWL + "deprecated").filter(
        pl.col("datatype").ne_missing(vocabulary.XSD + "boolean")
    )
    yield build_findings("deprecated_boolean_datatype", non_boolean_flags, "owl:deprecated", _TEXT)
    labels = context.get_annotations(vocabulary.LABEL).filter(is_deprecated | has_obsolete_prefix)
    labels = labels.filter(~_IRI.is_in(_OBSOLETE_PARENTS))
    unprefixed_labels = labels.filter(is_deprecated, ~has_obsolete_prefix)
    yield build_findings("missing_obsolete_label", unprefixed_labels, "rdfs:label", _TEXT)
    misused_labels = labels.filter(has_obsolete_prefix, ~is_deprecated)
    yield build_findings("misused_obsolete_label", misused_labels, "rdfs:label", _TEXT)
    misused_replacements = context.get_annotations(vocabulary.REPLACED_BY).filter(~is_deprecated)
    yield build_findings("misused_replaced_by", misused_replacements, "IAO:0100001", context.to_curie("text"))


def _check_deprecated_references(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield findings for axioms that reference a deprecated entity; the subject is the entity to edit.

    Only the OBO conventions also forbid axioms whose subject is deprecated.
    """
    ontology = context.ontology
    edges = ontology.deprecated_edges.rename({"source": "iri"})
    # An extracted branch keeps only some deprecated classes but all edges to them, so the edges identify the rest.
    active_targets = ontology.concepts.filter(is_in(edges["target"]))["iri"]
    class_iris = pl.concat([ontology.deprecated["iri"], edges.filter(~is_in(active_targets, "target"))["target"]])
    class_iris = class_iris.filter(~class_iris.is_in(_OBSOLETE_PARENTS))
    property_iris = ontology.properties.filter("deprecated")["iri"]
    if not len(deprecated_iris := pl.concat([class_iris, property_iris])):
        return
    references = pl.concat(
        [
            # SKOS relations are not axioms, so they come from the edge table.
            edges.filter(pl.col("kind").is_in(["is_a", "related"])).select(_REFERENCE_SCHEMA.names()),
            context.get_annotations(*property_iris).select("iri", relation="property", target="text"),
            pl.DataFrame(_extract_references(context, deprecated_iris), _REFERENCE_SCHEMA, orient="row"),
        ]
    ).filter(~_TARGET.is_in(_OBSOLETE_PARENTS))
    is_class_reference = is_in(class_iris, "target")
    if context.is_obo:
        is_class_reference |= is_in(class_iris) & ~is_in(property_iris, "relation")
    else:
        references = references.filter(
            ~is_in(deprecated_iris), ~_RELATION.is_in([vocabulary.EQUIVALENT_CLASS, _EQUIVALENT_PROPERTY])
        )
    relation, target = context.to_curie("relation"), context.to_curie("target")
    yield build_findings("deprecated_class_reference", references.filter(is_class_reference), relation, target)
    property_references = references.filter(is_in(property_iris, "relation") | is_in(property_iris, "target"))
    yield build_findings("deprecated_property_reference", property_references, relation, target)


def _extract_references(context: RuleContext, deprecated_iris: pl.Series) -> list[tuple[str, str, str]]:
    """Return the (subject, relation, target) triples of the axioms that mention one of `deprecated_iris`."""
    bracketed_iris, deprecated_set = "<" + deprecated_iris + ">", set(deprecated_iris)
    axioms = context.ontology.axioms.filter(pl.col("kind").is_in([*_PREDICATE_BY_CONSTRUCTOR, *_PROPERTY_ASSERTIONS]))
    mentions_deprecated = (
        _TEXT.str.extract_all("<[^<>]*>").list.eval(pl.element().is_in(bracketed_iris.implode())).list.any()
    )
    references = []
    for axiom_subject, text in axioms.filter(mentions_deprecated).select("subject", "text").iter_rows():
        axiom, subject = parse(text), axiom_subject or get_ontology_subject(context.ontology)
        if axiom.name in _PROPERTY_ASSERTIONS:
            asserted_property, _, value = axiom.arguments
            if (relation := get_node_iri(asserted_property)) in deprecated_set:
                references.append((subject, str(relation), get_node_iri(value) or BLANK_NODE))
            continue
        if axiom.name.startswith(_SYMMETRIC_AXIOM_PREFIXES):
            subject = next(
                (iri for iri in map(get_node_iri, axiom.arguments) if iri and iri not in deprecated_set), subject
            )
        operands = [operand for operand in axiom.arguments if get_node_iri(operand) != subject]
        for operand in operands:
            constructor = operand.name if isinstance(operand, SyntaxNode) else ""
            relation = _DEFINITION_PREDICATES.get(constructor) if axiom.name == "EquivalentClasses" else None
            references += [
                (subject, *pair)
                for pair in _iterate_targets(operand, relation or _PREDICATE_BY_CONSTRUCTOR[axiom.name])
            ]
    return references


def _iterate_targets(expression: SyntaxNode | str, relation: str) -> Iterator[tuple[str, str]]:
    """Yield (relation, IRI) for each entity in `expression`.

    The relation is the property of the innermost enclosing restriction, or `relation` outside any restriction.
    """
    if not isinstance(expression, SyntaxNode):
        yield relation, get_node_iri(expression) or BLANK_NODE
    elif expression.name.endswith(_RESTRICTION_SUFFIXES):
        on_property, *filler_expressions = (
            argument for argument in expression.arguments if not str(argument).isdigit()
        )
        _, relation = next(_iterate_targets(on_property, relation))
        pairs = [pair for filler in filler_expressions for pair in _iterate_targets(filler, relation)]
        has_direct_target = any(pair_relation == relation for pair_relation, _ in pairs)
        yield from pairs if has_direct_target else [(relation, BLANK_NODE), *pairs]
    else:
        for operand in expression.arguments:
            yield from _iterate_targets(operand, _PREDICATE_BY_CONSTRUCTOR.get(expression.name, relation))
