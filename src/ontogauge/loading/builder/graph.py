"""A dictionary-encoded RDF graph, so that the builder operates on integer arrays and masks."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from ontogauge.ontology import vocabulary
from ontogauge.ontology.arrays import BoolArray, IntArray

# Edges use these as their relation, so they need a node index even if they are never a subject or an object.
_RELATION_IRIS = [
    vocabulary.SUBCLASS_OF,
    vocabulary.EQUIVALENT_CLASS,
    vocabulary.INTERSECTION_OF,
    vocabulary.UNION_OF,
    vocabulary.OWL + "inverseOf",
    vocabulary.SKOS + "related",
]


class EncodedGraph:
    """Statements as parallel arrays. A node is an index into the sorted `nodes`, so index order is IRI order.

    Attributes:
        predicates: per statement, the value in `predicate_codes` of its predicate.
        subjects, objects: per statement, a node index. The object is -1 for a literal.
        object_texts: per statement, the IRI, blank node label or lexical form of the object.
        literal_suffixes: per statement, the language tag or datatype suffix; null if the object is not a literal.
        is_named: per node, whether it is an IRI rather than a blank node.
    """

    def __init__(self, statements: pl.DataFrame, predicate_codes: Mapping[str, int]) -> None:
        self.object_texts, self.literal_suffixes = statements["object"].rechunk(), statements["suffix"].rechunk()
        self.predicates, self.predicate_codes = statements["predicate"].to_numpy(), predicate_codes
        self._rows_by_predicate = np.argsort(self.predicates, kind="stable")
        self._predicate_offsets = [0, *np.cumsum(np.bincount(self.predicates, minlength=len(predicate_codes))).tolist()]
        is_resource = self.literal_suffixes.is_null()
        self.nodes, node_indices = _encode_nodes(
            pl.concat([pl.Series(_RELATION_IRIS), statements["subject"], self.object_texts.filter(is_resource)])
        )
        self.subjects, resource_objects = np.split(node_indices[len(_RELATION_IRIS) :], [statements.height])
        self.objects = np.full(statements.height, -1)
        self.objects[is_resource.to_numpy()] = resource_objects
        self.is_named = ~self.nodes.str.starts_with("_:").to_numpy()

    def __len__(self) -> int:
        return len(self.nodes)

    def find_node(self, iri: str) -> int:
        """Return the node index of `iri`. If absent, return -2, which equals neither a node nor a literal's -1."""
        index = bisect_left(self.nodes, iri)
        return index if index < len(self) and self.nodes[index] == iri else -2

    def count_nodes_in_namespace(self, namespace: str) -> int:
        return bisect_left(self.nodes, namespace + "\U0010ffff") - bisect_left(self.nodes, namespace)

    def get_rows(self, *predicates: str) -> IntArray:
        """Return the row indices of the statements with one of `predicates`."""
        codes, offsets = (self.predicate_codes[predicate] for predicate in predicates), self._predicate_offsets
        return np.concatenate([self._rows_by_predicate[offsets[code] : offsets[code + 1]] for code in codes])

    def get_pairs(self, *predicates: str) -> IntArray:
        """Return (subject, object), shape (2, n), of the statements with one of `predicates` and no literal."""
        rows = self.get_rows(*predicates)
        rows = rows[self.objects[rows] >= 0]
        return np.stack([self.subjects[rows], self.objects[rows]])

    def get_named_pairs(self, *predicates: str) -> IntArray:
        """Return the result of `get_pairs` without the pairs that contain a blank node."""
        pairs = self.get_pairs(*predicates)
        return pairs[:, self.is_named[pairs].all(axis=0)]

    def get_value_rows(self, *predicates: str) -> IntArray:
        """Return the row indices of the statements with one of `predicates` whose object is a literal or an IRI."""
        rows = self.get_rows(*predicates)
        return np.extract((self.objects[rows] < 0) | self.is_named[self.objects[rows]], rows)

    def mask_nodes(self, *node_groups: IntArray | list[int]) -> BoolArray:
        """Return a mask over all nodes that is true for the indices in `node_groups`."""
        mask = np.zeros(len(self), bool)
        for nodes in node_groups:
            mask[nodes] = True
        return mask

    def mask_iris(self, *iris: str) -> BoolArray:
        return self.mask_nodes([node for node in map(self.find_node, iris) if node >= 0])

    def mask_instances(self, *type_iris: str) -> BoolArray:
        """Return a mask of the named nodes whose `rdf:type` is one of `type_iris`."""
        return self.mask_nodes(self.type_pairs[0, self.mask_iris(*type_iris)[self.type_pairs[1]]])

    @cached_property
    def type_pairs(self) -> IntArray:
        return self.get_named_pairs(vocabulary.TYPE)


def deduplicate_columns(array: IntArray) -> IntArray:
    """Return the distinct columns of `array`, sorted, so that the result is independent of statement order."""
    if not array.shape[1]:
        return array
    primary_keys = array[0] * (array[1].max() + 1) + array[1]
    array = array[:, np.lexsort([*array[:1:-1], primary_keys])]
    return array[:, np.concatenate([[True], (array[:, 1:] != array[:, :-1]).any(axis=0)])]


def _encode_nodes(names: pl.Series) -> tuple[pl.Series, IntArray]:
    """Return the sorted distinct values of `names`, and the index of each name among them."""
    # Sorting dominates the cost and most names equal their predecessor, so runs are collapsed first.
    is_run_start = names.ne_missing(names.shift())
    run_values = names.filter(is_run_start).rechunk()
    run_codes = run_values.rank("dense").to_numpy().astype(np.int64) - 1
    run_by_code = np.empty(run_codes.max() + 1, np.int64)
    run_by_code[run_codes] = np.arange(len(run_codes))
    return run_values[run_by_code].alias("iri"), run_codes[np.cumsum(is_run_start.to_numpy()) - 1]
