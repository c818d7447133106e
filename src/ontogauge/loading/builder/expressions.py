"""Extraction of the named classes inside OWL class expressions and RDF lists."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ontogauge.loading.builder.graph import EncodedGraph
from ontogauge.ontology import vocabulary
from ontogauge.ontology.arrays import IntArray

_OPERATOR_PREDICATES = (vocabulary.INTERSECTION_OF, vocabulary.UNION_OF)
_FILLER_PREDICATES = (vocabulary.SOME_VALUES_FROM, vocabulary.ALL_VALUES_FROM, vocabulary.ON_CLASS)


class ExpressionWalker:
    """Iterative traversal of the blank nodes of `graph`, which may be cyclic or arbitrarily deep."""

    def __init__(self, graph: EncodedGraph) -> None:
        self._graph = graph
        self._nil_node = graph.find_node(vocabulary.RDF + "nil")
        self._operator_nodes = {
            iri: graph.find_node(iri)
            for iri in (*_OPERATOR_PREDICATES, vocabulary.SUBCLASS_OF, vocabulary.EQUIVALENT_CLASS)
        }
        # An anonymous property is an inverse and has no IRI, so its edges get the relation owl:inverseOf.
        self._relations = np.full(len(graph), graph.find_node(vocabulary.OWL + "inverseOf"))
        restrictions, properties = graph.get_pairs(vocabulary.ON_PROPERTY)
        self._relations[restrictions[graph.is_named[properties]]] = properties[graph.is_named[properties]]
        bound_rows = graph.get_rows(*vocabulary.LOWER_BOUND_PREDICATES)
        is_positive = [bool(bound.strip(" \n\t+0")) for bound in graph.object_texts[bound_rows]]
        has_positive_bound = graph.mask_nodes(graph.subjects[bound_rows][np.array(is_positive, bool)])
        # Fast path: nearly all expressions are `p some C` with a named C, and need no traversal.
        restrictions, fillers = graph.get_pairs(vocabulary.SOME_VALUES_FROM)
        is_simple = graph.is_named[fillers] & (np.bincount(restrictions, minlength=len(graph))[restrictions] == 1)
        self._simple_fillers = np.full(len(graph), -1)
        self._simple_fillers[restrictions[is_simple]] = fillers[is_simple]
        self._outgoing_edges: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)
        for predicate in (*_OPERATOR_PREDICATES, *vocabulary.LIST_PREDICATES, *_FILLER_PREDICATES):
            pairs = graph.get_pairs(predicate)
            is_traversed = ~graph.is_named[pairs[0]] & (self._simple_fillers[pairs[0]] < 0)
            if predicate == vocabulary.ON_CLASS:
                is_traversed &= has_positive_bound[pairs[0]]
            for node, object_node in pairs[:, is_traversed].T.tolist():
                self._outgoing_edges[node].append((predicate, object_node))

    def extract_definition_edges(self) -> IntArray:
        """Return (source, target, relation), shape (3, n), for the named classes in equivalence axioms."""
        equivalences = self._graph.get_pairs(vocabulary.EQUIVALENT_CLASS)
        reversed_equivalences = equivalences[::-1, ~self._graph.is_named[equivalences[0]]]
        # OWL 1 defines a class by using the class itself as the subject of the operator.
        owl1_edges = [
            self._extract_edges(self._graph.get_pairs(operator), operator) for operator in _OPERATOR_PREDICATES
        ]
        owl2_edges = self._extract_edges(np.hstack([equivalences, reversed_equivalences]), vocabulary.EQUIVALENT_CLASS)
        return np.hstack([*owl1_edges, owl2_edges])

    def extract_superclass_edges(self) -> tuple[IntArray, IntArray]:
        """Return two arrays of (source, target, relation), shape (3, n), for anonymous superclasses.

        The first has the existential restrictions, and the second has the named operands of intersections.
        """
        pairs = self._graph.get_pairs(vocabulary.SUBCLASS_OF)
        edges = self._extract_edges(
            pairs[:, ~self._graph.is_named[pairs[1]]],
            vocabulary.SUBCLASS_OF,
            skipped_predicates=(vocabulary.ALL_VALUES_FROM, vocabulary.UNION_OF),
        )
        is_conjunct = edges[2] == self._operator_nodes[vocabulary.INTERSECTION_OF]
        return edges[:, ~is_conjunct], edges[:, is_conjunct]

    def extract_flattened_pairs(self, *predicates: str) -> IntArray:
        """Return (subject, named object), shape (2, n), for `predicates`; flatten lists, unions and intersections."""
        pairs = [
            (subject, member)
            for subject, object_node in self._graph.get_pairs(*predicates).T.tolist()
            for member, _ in self._iter_named_classes(object_node, -1, skipped_predicates=_FILLER_PREDICATES)
        ]
        return np.array(pairs, np.int64).reshape(-1, 2).T

    def iter_disjoint_sets(self) -> Iterator[list[int]]:
        """Yield the named operands of each disjointness axiom. Classes nested inside an operand are not disjoint."""
        graph = self._graph
        yield from graph.get_named_pairs(vocabulary.DISJOINT_WITH).T.tolist()
        yield from (self._get_list_members(head) for head in graph.get_pairs(vocabulary.DISJOINT_UNION_OF)[1].tolist())
        subjects, types = graph.get_pairs(vocabulary.TYPE)
        is_non_class_type = graph.mask_iris(vocabulary.OWL + "AllDifferent", vocabulary.OWL + "AllDisjointProperties")
        is_non_class_axiom = graph.mask_nodes(subjects[is_non_class_type[types]])
        members_by_axiom: defaultdict[int, list[int]] = defaultdict(list)
        for subject, member in graph.get_pairs(vocabulary.MEMBERS).T.tolist():
            if not is_non_class_axiom[subject]:
                members_by_axiom[subject] += self._get_list_members(member)
        yield from members_by_axiom.values()

    def _get_list_members(self, head: int) -> list[int]:
        """Return the named members of the RDF list at `head`, or `[head]` if `head` is named."""
        queue, visited = [head], {head}
        for list_node in queue:
            for predicate, object_node in self._outgoing_edges.get(list_node, ()):
                if predicate in vocabulary.LIST_PREDICATES and object_node not in visited:
                    visited.add(object_node)
                    queue.append(object_node)
        return [node for node in queue if self._graph.is_named[node] and node != self._nil_node]

    def _extract_edges(self, pairs: IntArray, operator: str, skipped_predicates: tuple[str, ...] = ()) -> IntArray:
        """Return (source, target, relation), shape (3, n), from each named subject to the classes in its object."""
        pairs = pairs[:, self._graph.is_named[pairs[0]]]
        is_simple = (self._simple_fillers[pairs[1]] >= 0) & ~self._graph.is_named[pairs[1]]
        sources, restrictions = pairs[:, is_simple]
        nested_rows = [
            (source, *target_and_relation)
            for source, expression in pairs[:, ~is_simple].T.tolist()
            for target_and_relation in self._iter_named_classes(
                expression, self._operator_nodes[operator], skipped_predicates
            )
        ]
        nested_edges = np.array(nested_rows, np.int64).reshape(-1, 3).T
        simple_edges = np.stack([sources, self._simple_fillers[restrictions], self._relations[restrictions]])
        return np.hstack([simple_edges, nested_edges])

    def _iter_named_classes(
        self, root: int, operator_node: int, skipped_predicates: tuple[str, ...]
    ) -> Iterator[tuple[int, int]]:
        """Yield each named class under `root` with its innermost enclosing property, or else its enclosing operator."""
        stack, visited = [(root, operator_node, False)], set()
        while stack:
            node, relation, is_in_restriction = state = stack.pop()
            if self._graph.is_named[node]:
                if node != self._nil_node:
                    yield node, relation
            elif self._simple_fillers[node] >= 0:
                if vocabulary.SOME_VALUES_FROM not in skipped_predicates:
                    yield self._simple_fillers[node], self._relations[node]
            elif state not in visited:
                visited.add(state)
                for predicate, object_node in self._outgoing_edges.get(node, ()):
                    if predicate in skipped_predicates:
                        continue
                    if predicate in _FILLER_PREDICATES:
                        stack.append((object_node, self._relations[node], True))
                    elif predicate in _OPERATOR_PREDICATES and not is_in_restriction:
                        stack.append((object_node, self._operator_nodes[predicate], False))
                    else:
                        stack.append((object_node, relation, is_in_restriction))
