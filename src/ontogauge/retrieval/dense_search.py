"""Top-k selection, and nearest neighbor search between the rows of dense matrices."""

import numpy as np

from ontogauge.ontology.arrays import FloatArray, IntArray

_DISTANCE_BATCH_SIZE = 8_000_000  # Distances held in memory at a time.
_MAX_EXACT_PAIRS = 2_000_000_000
_MEAN_LIST_SIZE = 250  # Targets per inverted list.
_PROBED_LIST_COUNT = 4


def select_top_k(scores: FloatArray, top_k: int) -> IntArray:
    """Return the indices of the `top_k` highest `scores`, in descending order of score; ties are in index order."""
    pivot = len(scores) - top_k
    candidates = np.flatnonzero(scores >= (np.partition(scores, pivot)[pivot] if pivot > 0 else -np.inf))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:top_k]]


def find_exact_neighbors(queries: FloatArray, targets: FloatArray, top_k: int) -> IntArray:
    """Return the indices of each query's exact Euclidean nearest `targets`, unordered, with shape (queries, top_k)."""
    top_k, half_squared_norms = min(top_k, len(targets)), np.einsum("ij,ij->i", targets, targets) / 2
    batches = np.array_split(queries, len(queries) * len(targets) // _DISTANCE_BATCH_SIZE + 1)
    return np.vstack(
        [np.argpartition(half_squared_norms - batch @ targets.T, top_k - 1)[:, :top_k].copy() for batch in batches]
    )


def find_dense_neighbors(queries: FloatArray, targets: FloatArray, top_k: int) -> tuple[IntArray, IntArray]:
    """Return parallel arrays of query indices and the indices of their `top_k` nearest `targets`.

    Above `_MAX_EXACT_PAIRS` pairs, the search is approximate: the targets are assigned to inverted lists, and each
    query probes its nearest lists, each of which contributes up to `top_k` targets.
    """
    blocks = [(np.arange(len(queries)), np.arange(len(targets)))]
    if len(queries) * len(targets) > _MAX_EXACT_PAIRS:
        centroids = targets[::_MEAN_LIST_SIZE]
        probed_lists = find_exact_neighbors(queries, centroids, _PROBED_LIST_COUNT)
        assignments = find_exact_neighbors(targets, centroids, 1)[:, 0]
        blocks = [
            (np.flatnonzero((probed_lists == list_index).any(axis=1)), np.flatnonzero(assignments == list_index))
            for list_index in range(len(centroids))
        ]
    query_chunks, target_chunks = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for query_indices, target_indices in blocks:
        if len(query_indices) and len(target_indices):
            neighbors = target_indices[find_exact_neighbors(queries[query_indices], targets[target_indices], top_k)]
            query_chunks.append(np.repeat(query_indices, neighbors.shape[1]))
            target_chunks.append(neighbors.ravel())
    return np.concatenate(query_chunks), np.concatenate(target_chunks)
