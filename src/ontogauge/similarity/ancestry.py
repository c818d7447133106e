"""Sparse ancestor weights that decay with distance."""

import numpy as np
from scipy.sparse import csr_array

from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.retrieval.linear_algebra import sum_row_values
from ontogauge.retrieval.tfidf import build_incidence_matrix

_DECAY_PER_EDGE = 0.7  # The weight of a parent relative to its child.


def compute_ancestor_weights(hierarchy: Hierarchy, concepts: IntArray, max_distance: int) -> csr_array:
    """Return `concepts` × all concepts: 0.7^d for each ancestor at shortest distance d ≤ `max_distance`.

    A concept has weight 1 in its own row.
    """
    parent_matrix = hierarchy.parents.to_csr_matrix()
    weights = frontier = build_incidence_matrix(
        np.arange(len(concepts)), concepts, (len(concepts), hierarchy.node_count)
    )
    for distance in range(1, max_distance + 1):
        frontier = frontier @ parent_matrix
        if not frontier.nnz:
            break
        frontier.data[:] = _DECAY_PER_EDGE**distance
        weights = weights.maximum(frontier)
    return weights


def normalize_rows_l1(matrix: csr_array) -> csr_array:
    """Return the non-negative `matrix` with each non-zero row scaled to sum to 1."""
    totals = np.repeat(sum_row_values(matrix, matrix.data), np.diff(matrix.indptr))
    return csr_array((matrix.data / np.maximum(totals, 1e-30), matrix.indices, matrix.indptr), shape=matrix.shape)
