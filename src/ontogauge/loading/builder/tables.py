"""Construction of each `Ontology` table from the encoded graph."""

from collections import defaultdict

import numpy as np
import polars as pl

from ontogauge.loading.builder.declarations import DeclarationGraph
from ontogauge.loading.builder.expressions import ExpressionWalker
from ontogauge.loading.builder.graph import deduplicate_columns
from ontogauge.loading.builder.texts import TextIndex
from ontogauge.loading.normalization import deduplicate_rows
from ontogauge.ontology import vocabulary
from ontogauge.ontology.arrays import BoolArray, IntArray
from ontogauge.ontology.ids import PrefixMap
from ontogauge.ontology.model import CONCEPT_KIND, EDGE_KIND, PROPERTY_KIND

_EDGE_KIND_CODES = {kind: code for code, kind in enumerate(EDGE_KIND.categories)}


class OntologyTableBuilder:
    """Builder of the tables that `Ontology` documents.

    Args:
        merged_graph: the main file and its imports.
        main_graph: the main file alone; the same object as `merged_graph` if there are no imports.
    """

    def __init__(
        self, merged_graph: DeclarationGraph, main_graph: DeclarationGraph, prefixes: PrefixMap, language: str | None
    ) -> None:
        self._graph, self._main_graph, self.prefixes = merged_graph, main_graph, prefixes
        self._walker = ExpressionWalker(merged_graph)
        self._domains, self._ranges = (
            self._walker.extract_flattened_pairs(vocabulary.RDFS + name) for name in ("domain", "range")
        )
        is_local_class = (
            merged_graph.is_class
            if main_graph is merged_graph
            else ~self._is_imported(np.arange(len(merged_graph)), main_graph.is_class)
        )
        self.text_index = TextIndex(merged_graph, is_local_class, language)
        edges = self._collect_edges()
        is_deprecated_edge = merged_graph.is_deprecated[edges[:2]].any(axis=0)
        self._deprecated_edges, self._edges = edges[:, is_deprecated_edge], edges[:, ~is_deprecated_edge]
        self._is_active_class = merged_graph.is_class & ~merged_graph.is_deprecated
        self.is_concept = self._is_active_class | self._mask_neighbours(self._is_active_class)
        if not merged_graph.is_legacy_mode:
            # Every operand of a class axiom is a class, regardless of its distance from a declared class.
            endpoints = self._edges[:2, self._edges[2] != _EDGE_KIND_CODES["domain_range"]]
            self.is_concept |= merged_graph.mask_nodes(*endpoints) & ~merged_graph.is_builtin
        self._concept_indices = np.cumsum(self.is_concept) - 1

    def build_concepts(self) -> pl.DataFrame:
        """Return the table of the non-deprecated classes and the undeclared endpoints of edges."""
        graph, is_active = self._graph, self._is_active_class
        nodes = np.flatnonzero(self.is_concept)
        is_skos = graph.mask_instances(*graph.expand_types(vocabulary.SKOS + "Concept")) & is_active
        is_skos |= (self._mask_neighbours(is_skos) | graph.mask_nodes(*graph.broader_edges)) & ~is_active
        return pl.DataFrame(
            {
                "iri": graph.nodes[nodes],
                "kind": _decode_enum(is_skos[nodes], CONCEPT_KIND),
                "declared": is_active[nodes],
                "imported": is_active[nodes] & self._is_imported(nodes, self._main_graph.is_class),
                "label": self.text_index.get_labels(nodes),
                "definition": self.text_index.get_definitions(nodes),
            }
        )

    def build_edges(self) -> pl.DataFrame:
        edges = self._edges[:, self.is_concept[self._edges[:2]].all(axis=0)]
        return self._build_edge_table(self._to_concept_indices(edges[0]), self._to_concept_indices(edges[1]), edges)

    def build_deprecated_edges(self) -> pl.DataFrame:
        edges, iris = self._deprecated_edges, self._graph.nodes
        return self._build_edge_table(iris[edges[0]], iris[edges[1]], edges)

    def build_equivalences(self) -> pl.DataFrame:
        pairs = self._graph.get_named_pairs(vocabulary.EQUIVALENT_CLASS)
        pairs = pairs[:, self.is_concept[pairs].all(axis=0) & (pairs[0] != pairs[1])]
        first, second = deduplicate_columns(np.sort(pairs, axis=0))
        return pl.DataFrame({"first": self._to_concept_indices(first), "second": self._to_concept_indices(second)})

    def build_disjoint_sets(self) -> pl.DataFrame:
        """Return the table of disjoint sets, numbered in the sort order of their members."""
        node_sets = self._walker.iter_disjoint_sets()
        concept_sets = {tuple(sorted({node for node in nodes if self.is_concept[node]})) for nodes in node_sets}
        sorted_sets = sorted(members for members in concept_sets if len(members) > 1)
        set_indices = np.repeat(np.arange(len(sorted_sets), dtype=np.uint32), list(map(len, sorted_sets)))
        member_nodes = np.array([node for members in sorted_sets for node in members], np.int64)
        return pl.DataFrame({"set": set_indices, "concept": self._to_concept_indices(member_nodes)})

    def build_instances(self) -> pl.DataFrame:
        individuals, types = self._graph.class_assertions[:, self.is_concept[self._graph.class_assertions[1]]]
        return deduplicate_rows(
            pl.DataFrame({"concept": self._to_concept_indices(types), "name": self.text_index.get_labels(individuals)})
        )

    def build_individuals(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the tables `individuals` and `individual_texts`."""
        graph, main_graph = self._graph, self._main_graph
        is_individual = graph.mask_nodes(graph.class_assertions[0]) & ~graph.is_deprecated & ~self.is_concept
        nodes = np.flatnonzero(is_individual)
        individuals, types = graph.class_assertions[:, ~graph.is_builtin[graph.class_assertions[1]]]
        columns = {
            "iri": graph.nodes[nodes],
            "label": self.text_index.get_labels(nodes),
            "types": _collect_object_lists(nodes, individuals, graph.nodes[types]),
            "imported": self._is_imported(nodes, main_graph.mask_nodes(main_graph.class_assertions[0])),
        }
        return pl.DataFrame(columns), self.text_index.select_texts(is_individual, "individual")

    def build_alternative_ids(self) -> pl.DataFrame:
        subjects, iris = self._get_references(self.is_concept, vocabulary.OBO_IN_OWL + "hasAlternativeId")
        return deduplicate_rows(pl.DataFrame({"iri": iris, "concept": self._to_concept_indices(subjects)}))

    def build_deprecated_classes(self) -> pl.DataFrame:
        graph = self._graph
        is_deprecated = graph.is_class & graph.is_deprecated
        nodes = np.flatnonzero(is_deprecated)
        reason_subjects, reasons = self._get_references(is_deprecated, vocabulary.OBSOLESCENCE_REASON)
        replacements = self._get_references(is_deprecated, vocabulary.REPLACED_BY, vocabulary.DCTERMS + "isReplacedBy")
        suggestions = self._get_references(is_deprecated, vocabulary.OBO_IN_OWL + "consider")
        return pl.DataFrame(
            {
                "iri": graph.nodes[nodes],
                "replaced_by": _collect_object_lists(nodes, *replacements),
                "consider": _collect_object_lists(nodes, *suggestions),
                "merged": graph.mask_nodes(reason_subjects[(reasons == vocabulary.TERMS_MERGED).to_numpy()])[nodes],
                "imported": self._is_imported(nodes, self._main_graph.is_class),
                "label": self.text_index.get_labels(nodes),
            }
        )

    def build_properties(self) -> pl.DataFrame:
        graph = self._graph
        nodes = np.flatnonzero(graph.property_kinds >= 0)
        parents = graph.get_named_pairs(vocabulary.RDFS + "subPropertyOf")
        inverses = graph.get_named_pairs(vocabulary.OWL + "inverseOf")
        is_top_property = graph.mask_iris(vocabulary.OWL + "topObjectProperty", vocabulary.OWL + "topDataProperty")
        pairs_by_column = {
            "parents": parents[:, ~is_top_property[parents[1]]],
            "domains": self._domains,
            "ranges": self._ranges,
            "inverses": np.hstack([inverses, inverses[::-1]]),
        }
        return pl.DataFrame(
            {
                "iri": graph.nodes[nodes],
                "kind": _decode_enum(graph.property_kinds[nodes], PROPERTY_KIND),
                "deprecated": graph.is_deprecated[nodes],
                **{
                    column: _collect_object_lists(nodes, pairs[0], graph.nodes[pairs[1]])
                    for column, pairs in pairs_by_column.items()
                },
                "imported": self._is_imported(nodes, self._main_graph.property_kinds >= 0),
                "label": self.text_index.get_labels(nodes),
                "definition": self.text_index.get_definitions(nodes),
            }
        )

    def _collect_edges(self) -> IntArray:
        """Return (source, target, kind code, relation) of all edges, shape (4, n), sorted."""
        graph = self._graph

        def make_edges(links: IntArray, kind: str, relation: str | None = None) -> IntArray:
            edges = np.empty((4, links.shape[1]), np.int64)
            edges[:2], edges[2] = links[:2], _EDGE_KIND_CODES[kind]
            edges[3] = graph.find_node(relation) if relation else links[2]
            return edges

        restrictions, conjuncts = self._walker.extract_superclass_edges()
        other_edges = np.hstack(
            [
                make_edges(restrictions, "restriction"),
                make_edges(np.hstack([conjuncts, self._walker.extract_definition_edges()]), "definition"),
                make_edges(graph.get_named_pairs(vocabulary.SKOS + "related"), "related", vocabulary.SKOS + "related"),
                make_edges(self._join_domains_and_ranges(), "domain_range"),
            ]
        )
        # The filler of a restriction may be a datatype, and the target of an OBO relationship may be an individual.
        is_other_entity = (
            graph.is_builtin
            | graph.mask_instances(vocabulary.RDFS + "Datatype")
            | graph.mask_nodes(graph.class_assertions[0])
        )
        other_edges = other_edges[:, ~(is_other_entity & ~graph.is_class)[other_edges[:2]].any(axis=0)]
        subclass_edges = make_edges(graph.is_a_edges, "is_a", vocabulary.SUBCLASS_OF)
        return deduplicate_columns(np.hstack([subclass_edges, other_edges])) if other_edges.size else subclass_edges

    def _join_domains_and_ranges(self) -> IntArray:
        """Return (domain, range, property), shape (3, n), for the non-deprecated object and plain properties."""
        kinds = PROPERTY_KIND.categories.to_list()
        is_relation = np.isin(self._graph.property_kinds, [kinds.index("object"), kinds.index("plain")])
        is_relation &= ~self._graph.is_deprecated
        ranges_by_property = _group_by_subject(self._ranges)
        edges = [
            (domain, target, relation)
            for relation, domain in self._domains[:, is_relation[self._domains[0]]].T.tolist()
            for target in ranges_by_property[relation]
        ]
        return np.array(edges, np.int64).reshape(-1, 3).T

    def _mask_neighbours(self, is_selected: BoolArray) -> BoolArray:
        sources, targets = self._edges[:2]
        return self._graph.mask_nodes(targets[is_selected[sources]], sources[is_selected[targets]])

    def _to_concept_indices(self, nodes: IntArray) -> pl.Series:
        return pl.Series(self._concept_indices[nodes].astype(np.uint32))

    def _build_edge_table(self, sources: pl.Series, targets: pl.Series, edges: IntArray) -> pl.DataFrame:
        kinds, relations = _decode_enum(edges[2], EDGE_KIND), self._graph.nodes[edges[3]]
        return pl.DataFrame({"source": sources, "target": targets, "kind": kinds, "relation": relations})

    def _is_imported(self, nodes: IntArray, is_declared_locally: BoolArray) -> BoolArray:
        """Return whether each of `nodes` is missing from `is_declared_locally`, a mask over the main graph's nodes."""
        if self._main_graph is self._graph:
            return np.zeros(len(nodes), bool)
        local_iris = self._main_graph.nodes.filter(is_declared_locally).implode()
        return ~self._graph.nodes[nodes].is_in(local_iris).to_numpy()

    def _get_references(self, is_selected: BoolArray, *predicates: str) -> tuple[IntArray, pl.Series]:
        """Return the selected subjects of `predicates` and their object IRIs, expanding CURIEs in string literals."""
        rows = self._graph.get_value_rows(*predicates)
        rows = rows[is_selected[self._graph.subjects[rows]]]
        objects = self._graph.object_texts[rows]
        return self._graph.subjects[rows], self.prefixes.expand_curies(objects.str.strip_chars()) if len(
            rows
        ) else objects


def _decode_enum(codes: IntArray | BoolArray, dtype: pl.Enum) -> pl.Series:
    return pl.Series(dtype.categories, dtype=dtype)[codes.astype(np.uint32)]


def _group_by_subject(pairs: IntArray) -> defaultdict[int, list[int]]:
    objects_by_subject = defaultdict(list)
    for subject, object_node in pairs.T.tolist():
        objects_by_subject[subject].append(object_node)
    return objects_by_subject


def _collect_object_lists(nodes: IntArray, subjects: IntArray, objects: pl.Series) -> pl.Series:
    """Return, for each of `nodes`, the sorted list of the distinct `objects` whose entry in `subjects` is that node."""
    empty_list = pl.Series([[]], dtype=pl.List(pl.String))
    if not len(subjects):
        return empty_list.new_from_index(0, len(nodes))
    pairs = deduplicate_rows(pl.DataFrame({"node": subjects, "object": objects}))
    keys, object_lists = pairs.group_by("node", maintain_order=True).agg("object")
    list_indices = np.searchsorted(keys.to_numpy(), nodes)
    return object_lists.append(empty_list)[np.where(np.isin(nodes, subjects), list_indices, len(keys))]
