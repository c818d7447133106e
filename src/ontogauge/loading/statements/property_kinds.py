"""Classification of properties as object, data or annotation properties, which RDF indicates only by declarations."""

from collections import defaultdict, deque

import polars as pl

from ontogauge.ontology import vocabulary
from ontogauge.ontology.ids import BUILTIN_NAMESPACES

_KINDS_BY_TYPE = {vocabulary.ENTITY_TYPES[f"{kind}Property"]: kind for kind in ("Object", "Data", "Annotation")}
_OBJECT_PROPERTY_TYPES = [iri for name, iri in vocabulary.PROPERTY_CHARACTERISTICS.items() if name != "Functional"]
_BUILTIN_DATATYPES = {
    vocabulary.RDFS + "Literal",
    *(vocabulary.RDF + name for name in ("PlainLiteral", "langString", "XMLLiteral", "HTML", "JSON")),
    *(vocabulary.OWL + name for name in ("real", "rational")),
}
_BUILTIN_KINDS = {
    f"{vocabulary.OWL}{prefix}{kind}Property": kind for prefix in ("top", "bottom") for kind in ("Object", "Data")
} | dict.fromkeys(vocabulary.TEXT_PREDICATES, "Annotation")
_PREDICATE = pl.col("predicate")
_OBJECT = pl.col("object")


class PropertyKinds:
    """The kind of each property in `statements`: `Object`, `Data` or `Annotation`.

    Attributes:
        declared_kinds: the kinds that follow from a declaration or from the syntax in which a property is used.
    """

    def __init__(self, statements: pl.DataFrame) -> None:
        def get_pairs(*predicates: str) -> list[tuple[str, str]]:
            return sorted(statements.filter(_PREDICATE.is_in(predicates))["subject", "object"].rows())

        type_rows = statements.filter(
            _PREDICATE == vocabulary.TYPE,
            _OBJECT.is_in([*_KINDS_BY_TYPE, *_OBJECT_PROPERTY_TYPES, vocabulary.RDFS + "Datatype"]),
        )
        self.datatypes = _BUILTIN_DATATYPES | set(type_rows.filter(_OBJECT == vocabulary.RDFS + "Datatype")["subject"])
        self.declared_kinds: dict[str, str] = {}
        # Later entries override earlier ones: a declaration overrides a use, and Object or Data overrides Annotation.
        for type_pairs in (get_pairs(vocabulary.IMPLIED_PROPERTY_TYPE), type_rows["subject", "object"].rows()):
            for kind in reversed(_KINDS_BY_TYPE.values()):
                type_iris = {
                    iri
                    for iri in (*_KINDS_BY_TYPE, *_OBJECT_PROPERTY_TYPES)
                    if _KINDS_BY_TYPE.get(iri, "Object") == kind
                }
                self.declared_kinds |= {subject: kind for subject, iri in type_pairs if iri in type_iris}
        kinds_from_ranges = {
            subject: "Data" for subject, iri in get_pairs(vocabulary.RDFS + "range") if self.is_datatype(iri)
        }
        self._kinds = _BUILTIN_KINDS | kinds_from_ranges | self.declared_kinds
        self._propagate_kinds(get_pairs(vocabulary.SUBPROPERTY_OF, vocabulary.OWL + "equivalentProperty"))

    def get_kind(self, iri: str) -> str:
        """Return the kind of `iri`. The default is `Annotation` in a built-in namespace, otherwise `Object`."""
        return self._kinds.get(iri) or ("Annotation" if iri.startswith(BUILTIN_NAMESPACES) else "Object")

    def is_datatype(self, iri: str) -> bool:
        return iri in self.datatypes or iri.startswith(vocabulary.XSD)

    def _propagate_kinds(self, edges: list[tuple[str, str]]) -> None:
        """Give each property of unknown kind the kind of the nearest known property along the undirected `edges`."""
        neighbours = defaultdict(list)
        for left, right in edges:
            neighbours[left].append(right)
            neighbours[right].append(left)
        queue = deque(iri for iri in neighbours if iri in self._kinds or iri.startswith(BUILTIN_NAMESPACES))
        while queue:
            iri = queue.popleft()
            for neighbour in neighbours[iri]:
                if neighbour not in self._kinds:
                    self._kinds[neighbour] = self.get_kind(iri)
                    queue.append(neighbour)
