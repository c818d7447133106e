"""An inverted file (IVF) index for approximate nearest neighbor search over names and definitions."""

from dataclasses import dataclass

import numpy as np

from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.runtime.cache import NamedArrays

_LIST_CAPACITY = 96  # Vectors per inverted list; a larger cluster is split over several lists.
_LOAD_FACTOR = 0.8  # The mean cluster size, as a fraction of `_LIST_CAPACITY`.
_MAX_LISTS_FOR_EXACT_SEARCH = 40
_RESULTS_PER_PROBE = 2  # A search probes one list per this many requested results.
_PADDING_COSINE = -2  # Below any real cosine.
_KMEANS_ITERATIONS = 3
_MAX_CLUSTERS = 1500
_ROW_BATCH_SIZE = 512  # Rows that fit in the CPU cache.


@dataclass(frozen=True, eq=False)
class IVFIndex:
    """Unit vectors in inverted lists. A query probes its nearest lists, independently of the other queries.

    Attributes:
        vectors: one row per text: the names, followed by the definitions.
        concepts: the concept of each text.
        concept_centroids: the normalized mean of each concept's vectors.
        inverted_lists: row indices into `vectors`, padded with -1, with shape (lists, `_LIST_CAPACITY`).
        centroids: the normalized mean of each list's vectors.
    """

    vectors: FloatArray
    concepts: IntArray
    concept_centroids: FloatArray
    inverted_lists: IntArray
    centroids: FloatArray

    @classmethod
    def from_vectors(cls, vectors: FloatArray, concepts: IntArray, concept_count: int) -> "IVFIndex":
        """Build the index. The `vectors` are clustered only if there are too many for an exact search."""
        is_small = len(vectors) <= _LIST_CAPACITY * _MAX_LISTS_FOR_EXACT_SEARCH
        clusters = np.zeros(len(vectors), np.int64) if is_small else _cluster_vectors(vectors)
        order = np.argsort(clusters, kind="stable")
        offsets_in_cluster = np.arange(len(order)) - np.searchsorted(clusters[order], clusters[order])
        assignments = np.cumsum(offsets_in_cluster % _LIST_CAPACITY == 0) - 1
        inverted_lists = np.full((assignments[-1] + 1, _LIST_CAPACITY), -1, np.int32)
        inverted_lists[assignments, offsets_in_cluster % _LIST_CAPACITY] = order
        return cls(
            vectors,
            concepts,
            _compute_centroids(vectors, concepts, concept_count),
            inverted_lists,
            _compute_centroids(vectors[order], assignments, len(inverted_lists)),
        )

    @classmethod
    def from_arrays(cls, arrays: NamedArrays) -> "IVFIndex":
        """Restore an index from `arrays`, which must include its `vars`."""
        return cls(*(arrays[name] for name in cls.__dataclass_fields__))

    def search_top_k(self, queries: FloatArray, top_k: int) -> tuple[IntArray, FloatArray]:
        """Return the indices (or -1) and cosines of the nearest vectors, best first, with shape (queries, top_k)."""
        list_count = len(self.inverted_lists)
        probe_count = top_k // _RESULTS_PER_PROBE + 1 if list_count > _MAX_LISTS_FOR_EXACT_SEARCH else list_count
        probed_lists = _select_rowwise_top_k(queries @ self.centroids.T, probe_count)[0]
        probes_by_list = RaggedArray.from_pairs(probed_lists.ravel(), np.arange(probed_lists.size), list_count)
        cosines = np.empty((probed_lists.size, _LIST_CAPACITY), np.float32)
        for list_index in np.flatnonzero(probes_by_list.row_lengths).tolist():
            members, probes = self.inverted_lists[list_index], probes_by_list[list_index]
            products = queries[probes // probed_lists.shape[1]] @ self.vectors[members].T
            products[:, members < 0] = _PADDING_COSINE
            cosines[probes] = products
        columns, top_cosines = _select_rowwise_top_k(cosines.reshape(len(queries), -1), top_k)
        list_indices = np.take_along_axis(probed_lists, columns // _LIST_CAPACITY, axis=1)
        return self.inverted_lists[list_indices, columns % _LIST_CAPACITY], top_cosines


def compute_dense_rowwise_dot(
    left: FloatArray, left_rows: IntArray, right: FloatArray, right_rows: IntArray
) -> FloatArray:
    """Return the dot product of `left[left_rows[i]]` and `right[right_rows[i]]` for each i."""
    products = np.empty(len(left_rows), np.float32)
    for start in range(0, len(products), _ROW_BATCH_SIZE):
        batch = slice(start, start + _ROW_BATCH_SIZE)
        products[batch] = np.vecdot(left.take(left_rows[batch], axis=0), right.take(right_rows[batch], axis=0))
    return products


def _select_rowwise_top_k(scores: FloatArray, top_k: int) -> tuple[IntArray, FloatArray]:
    """Return the columns of each row's `top_k` scores, highest first, and those scores to about three digits.

    `scores` is overwritten: the low bits of each score are replaced by its column, since `partition` is several times
    faster than `argpartition`.
    """
    width = scores.shape[1]
    top_k, column_mask, bits = min(top_k, width), (1 << width.bit_length()) - 1, scores.view(np.int32)
    bits &= ~column_mask
    bits |= np.arange(width, dtype=np.int32)
    scores.partition(width - top_k, axis=1)
    top_bits = np.sort(scores[:, width - top_k :], axis=1)[:, ::-1].view(np.int32)
    return top_bits & column_mask, (top_bits & ~column_mask).view(np.float32)


def _cluster_vectors(vectors: FloatArray) -> IntArray:
    """Return the cluster of each of `vectors`, by spherical k-means."""
    cluster_count = min(int(len(vectors) / (_LIST_CAPACITY * _LOAD_FACTOR)), _MAX_CLUSTERS)
    centroids = vectors[np.linspace(0, len(vectors) - 1, cluster_count).astype(int)]
    for _ in range(_KMEANS_ITERATIONS):
        clusters = np.concatenate(
            [(batch @ centroids.T).argmax(axis=1) for batch in np.array_split(vectors, cluster_count)]
        )
        centroids = _compute_centroids(vectors, clusters, cluster_count)
    return clusters


def _compute_centroids(vectors: FloatArray, group_indices: IntArray, group_count: int) -> FloatArray:
    """Return the L2-normalized mean of `vectors` per group."""
    membership = RaggedArray.from_pairs(group_indices, np.arange(len(group_indices)), group_count).to_csr_matrix(
        len(group_indices)
    )
    return normalize_rows_l2(np.asarray(membership @ vectors), overwrite=True)
