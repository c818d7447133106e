"""The class expressions that OBO qualifiers denote, according to the OBO to OWL mapping."""

from collections.abc import Iterator, Mapping

from ontogauge.formats.triples import TripleRow
from ontogauge.ontology import vocabulary

_CARDINALITY_KINDS = {"cardinality": "Exact", "minCardinality": "Min", "maxCardinality": "Max"}
RESTRICTION_QUALIFIERS = [*_CARDINALITY_KINDS, "all_only", "all_some"]
GCI_QUALIFIERS = ["gci_relation", "gci_filler"]  # GCI: general concept inclusion.


def build_restriction(node: str, relation: str, filler: str, qualifiers: Mapping[str, str]) -> list[TripleRow]:
    """Return the triples of the class expression for the clause `relation filler {qualifiers}`, rooted at `node`."""
    cardinalities = {_CARDINALITY_KINDS[key]: value for key, value in qualifiers.items() if key in _CARDINALITY_KINDS}
    # Per conjunct, the predicate, object and suffix of each triple other than `owl:onProperty`.
    conjuncts: list[list[tuple[str, str, str | None]]] = []
    if "0" in (cardinalities.get("Exact"), cardinalities.get("Max")):
        complement_node = f"{node}.not"
        return [
            (node, vocabulary.ON_PROPERTY, relation, None),
            (node, vocabulary.ALL_VALUES_FROM, complement_node, None),
            (complement_node, vocabulary.OWL + "complementOf", filler, None),
        ]
    conjuncts += (
        [(vocabulary.CARDINALITY_PREDICATES[kind][0], count, ""), (vocabulary.ON_CLASS, filler, None)]
        for kind, count in cardinalities.items()
    )
    if qualifiers.get("all_only") == "true":
        conjuncts.append([(vocabulary.ALL_VALUES_FROM, filler, None)])
    if not conjuncts or (qualifiers.get("all_some") == "true" and not cardinalities):
        conjuncts.append([(vocabulary.SOME_VALUES_FROM, filler, None)])
    conjunct_nodes = [node] if len(conjuncts) == 1 else [f"{node}.{index}" for index in range(len(conjuncts))]
    rows: list[TripleRow] = [
        (node, vocabulary.INTERSECTION_OF, conjunct_node, None)
        for conjunct_node in conjunct_nodes
        if conjunct_node != node
    ]
    for conjunct_node, conjunct in zip(conjunct_nodes, conjuncts, strict=True):
        rows += [
            (conjunct_node, vocabulary.ON_PROPERTY, relation, None),
            *((conjunct_node, *fields) for fields in conjunct),
        ]
    return rows


def build_gci_subject(node: str, term: str, relation: str, filler: str) -> Iterator[TripleRow]:
    """Yield the triples of the class expression `term and (relation some filler)`, rooted at `node`."""
    yield node, vocabulary.INTERSECTION_OF, term, None
    yield node, vocabulary.INTERSECTION_OF, f"{node}.if", None
    yield from build_restriction(f"{node}.if", relation, filler, {})
