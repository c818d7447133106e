"""The classes, properties, individuals, deprecations and header that a file declares."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from ontogauge.loading.builder.graph import EncodedGraph, deduplicate_columns
from ontogauge.loading.builder.predicates import PredicateEncoder
from ontogauge.ontology import vocabulary
from ontogauge.ontology.arrays import BoolArray, IntArray, RaggedArray
from ontogauge.ontology.header import OntologyHeader
from ontogauge.ontology.ids import is_builtin_iri
from ontogauge.ontology.model import PROPERTY_KIND


class DeclarationGraph(EncodedGraph):
    """An encoded graph with its declarations, as masks over the nodes and as node pairs of shape (2, n).

    Args:
        merged_graph: if `statements` is only the main file, the graph that also has its imports, which may define the
            types that the main file uses.
    """

    def __init__(
        self,
        statements: pl.DataFrame,
        encoder: PredicateEncoder,
        is_legacy_mode: bool,
        merged_graph: "DeclarationGraph | None" = None,
    ) -> None:
        super().__init__(statements, encoder.predicate_codes)
        self.properties_by_role = encoder.properties_by_role
        self.is_legacy_mode = is_legacy_mode
        self._merged_graph = merged_graph

    def expand_types(self, *type_iris: str) -> list[str]:
        """Return `type_iris` and their subclasses, such as the metaclasses under `rdfs:Class`."""
        if self._merged_graph is not None:
            return self._merged_graph.expand_types(*type_iris)
        is_subtype = self.mask_iris(*type_iris)
        children, parents = self._subclass_edges
        if self.is_legacy_mode or not is_subtype[parents].any():
            return list(type_iris)
        subclasses, frontier = RaggedArray.from_pairs(parents, children, len(self)), np.flatnonzero(is_subtype)
        while len(frontier):
            frontier = np.unique(subclasses.gather_rows(frontier)[1])
            frontier = frontier[~is_subtype[frontier]]
            is_subtype[frontier] = True
        # Subtypes without instances are omitted, because they would only slow down later lookups.
        return [*type_iris, *self.nodes.filter(is_subtype & self.mask_nodes(self.type_pairs[1]))]

    @cached_property
    def _subclass_edges(self) -> IntArray:
        return self.get_named_pairs(vocabulary.SUBCLASS_OF)

    @cached_property
    def _class_types(self) -> list[str]:
        return self.expand_types(*vocabulary.CLASS_TYPES)

    @cached_property
    def is_class(self) -> BoolArray:
        return self.mask_instances(*self._class_types) & ~self.mask_iris(*vocabulary.TOP_AND_BOTTOM)

    @cached_property
    def is_deprecated(self) -> BoolArray:
        flag_rows = self.get_rows(vocabulary.OWL + "deprecated")
        is_true = np.array([flag.strip().lower() in ("true", "1") for flag in self.object_texts[flag_rows]], bool)
        obsolete_class = self.find_node(vocabulary.OBO_IN_OWL + "ObsoleteClass")
        obsolete_nodes = self.is_a_edges[0, self.is_a_edges[1] == obsolete_class]
        has_deprecated_type = self.mask_instances(
            vocabulary.OWL + "DeprecatedClass", vocabulary.OWL + "DeprecatedProperty"
        )
        return has_deprecated_type | self.mask_nodes(self.subjects[flag_rows][is_true], obsolete_nodes)

    @cached_property
    def broader_edges(self) -> IntArray:
        """The SKOS (narrower, broader) pairs. The transitive properties apply only to concepts with no direct pair."""
        direct_edges, transitive_edges = (
            np.hstack(
                [
                    self.get_named_pairs(f"{vocabulary.SKOS}broader{suffix}"),
                    self.get_named_pairs(f"{vocabulary.SKOS}narrower{suffix}")[::-1],
                ]
            )
            for suffix in ("", "Transitive")
        )
        if self.is_legacy_mode or not transitive_edges.size:
            return direct_edges
        has_direct_edge = self.mask_nodes(direct_edges[0])[transitive_edges[0]]
        is_fallback = ~has_direct_edge & (transitive_edges[0] != transitive_edges[1])
        return np.hstack([direct_edges, transitive_edges[:, is_fallback]])

    @cached_property
    def is_a_edges(self) -> IntArray:
        edges = np.hstack([self._subclass_edges, self.broader_edges])
        return deduplicate_columns(edges[:, ~self.mask_iris(*vocabulary.TOP_AND_BOTTOM)[edges].any(axis=0)])

    @cached_property
    def property_kinds(self) -> IntArray:
        """Each node's code in `PROPERTY_KIND`, or -1 if it is not a property. Of several codes, the lowest applies."""
        kind_codes = np.full(len(self), -1, np.int8)
        for code, kind in reversed(list(enumerate(PROPERTY_KIND.categories))):
            type_iris = self.expand_types(
                *(iri for iri, declared_kind in vocabulary.PROPERTY_TYPES.items() if declared_kind == kind)
            )
            kind_codes[self.mask_instances(*type_iris)] = code
        return kind_codes

    @cached_property
    def is_builtin(self) -> BoolArray:
        return self.nodes.to_frame().select(is_builtin_iri(pl.col("iri"))).to_series().to_numpy()

    @cached_property
    def class_assertions(self) -> IntArray:
        """The (individual, type) pairs. A class or property counts only if it is declared `owl:NamedIndividual`."""
        type_pairs = self.type_pairs[:, ~self.mask_iris(*self._class_types)[self.type_pairs[1]]]
        subjects, types = type_pairs
        is_other_entity = (
            self.is_class
            | (self.property_kinds >= 0)
            | self.mask_instances(*vocabulary.HEADER_TYPES, vocabulary.SWRL + "Variable")
        )
        is_instance = (~self.is_builtin | self.mask_iris(vocabulary.OWL + "Thing"))[types] & ~is_other_entity[subjects]
        # Some files reify each synonym as a typed resource, which is not an individual.
        text_predicates = {predicate for group in self.properties_by_role.values() for predicate in group}
        text_predicates -= {vocabulary.SKOS + "exactMatch"}
        is_text_resource = self.mask_nodes(self.get_named_pairs(*text_predicates)[1])
        is_named_individual = self.mask_instances(vocabulary.OWL + "NamedIndividual")[subjects]
        return type_pairs[:, (is_named_individual | is_instance) & ~is_text_resource[subjects]]

    @cached_property
    def header(self) -> OntologyHeader:
        """The header of the ontology that no other ontology in the file imports, or else of a concept scheme."""
        imports = self.object_texts[self.get_value_rows(vocabulary.OWL + "imports")].to_list()
        subjects, types = self.get_pairs(vocabulary.TYPE)
        candidates = [
            (rank, self.nodes[node] in imports, not self.is_named[node], node)
            for rank, type_iri in enumerate(vocabulary.HEADER_TYPES)
            for node in subjects[types == self.find_node(type_iri)].tolist()
        ]
        header_node = min(candidates)[-1] if candidates else None

        def get_first_value(predicates: Sequence[str]) -> str | None:
            row_groups = (rows[self.subjects[rows] == header_node] for rows in map(self.get_value_rows, predicates))
            return next((min(self.object_texts[rows]) for rows in row_groups if len(rows)), None)

        return OntologyHeader(
            iri=self.nodes[header_node] if header_node is not None and self.is_named[header_node] else None,
            imports=tuple(sorted(set(imports))),
            **{name: get_first_value(predicates) for name, predicates in vocabulary.HEADER_PROPERTIES.items()},
        )
