"""Nearest neighbor search between the rows of sparse matrices, using an inverted index."""

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.runtime.cpu import get_cpu_count

_POSTING_BUDGET = 60_000_000  # Inverted index entries that one search may visit.
_MIN_POSTING_BUDGET_PER_QUERY = 200
_ROW_BATCH_SIZE = 100_000


def find_sparse_neighbors(
    queries: csr_array, targets: csr_array, top_k: int, threshold: float = 0.0
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return query indices, target indices and dot products for each query's `top_k` targets above `threshold`.

    The search is exact within `_POSTING_BUDGET`. Beyond it, each query retrieves by its rarest features only, and the
    retrieved targets are rescored exactly.
    """
    if not queries.nnz or not targets.nnz:
        return np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32)
    inverted_index = csr_matrix(targets.T)
    pruned_queries = _prune_frequent_features(queries, np.diff(inverted_index.indptr))
    is_exact = pruned_queries is queries
    hits = sp_matmul_topn(
        csr_matrix(pruned_queries),
        inverted_index,
        top_n=top_k,
        threshold=threshold if is_exact else 0.0,
        n_threads=get_cpu_count(),
    ).tocoo()
    products = hits.data if is_exact else compute_rowwise_dot(queries, hits.row, targets, hits.col)
    is_above_threshold = products > threshold
    return hits.row[is_above_threshold], hits.col[is_above_threshold], products[is_above_threshold]


def compute_rowwise_dot(left: csr_array, left_rows: IntArray, right: csr_array, right_rows: IntArray) -> FloatArray:
    """Return the dot product of `left[left_rows[i]]` and `right[right_rows[i]]` for each i."""
    products = np.empty(len(left_rows), np.float32)
    for start in range(0, len(left_rows), _ROW_BATCH_SIZE):
        batch = slice(start, start + _ROW_BATCH_SIZE)
        products[batch] = left[left_rows[batch]].multiply(right[right_rows[batch]]).sum(axis=1)
    return products


def _prune_frequent_features(queries: csr_array, document_frequencies: IntArray) -> csr_array:
    """Keep each query's rarest features within its part of `_POSTING_BUDGET`; return `queries` itself if all fit."""
    costs = document_frequencies[queries.indices].astype(np.int64)
    if costs.sum() <= _POSTING_BUDGET:
        return queries
    query_budget = max(_POSTING_BUDGET // queries.shape[0], _MIN_POSTING_BUDGET_PER_QUERY)
    feature_counts = np.diff(queries.indptr)
    sort_keys = np.repeat(np.arange(len(feature_counts), dtype=np.int64) << 32, feature_counts) | costs
    order = np.argsort(sort_keys, kind="stable")
    cumulative_costs = np.concatenate([[0], np.cumsum(costs[order])])
    cumulative_query_costs = cumulative_costs[1:] - np.repeat(cumulative_costs[queries.indptr[:-1]], feature_counts)
    pruned_queries = queries.copy()
    pruned_queries.data[order[cumulative_query_costs > query_budget]] = 0
    pruned_queries.eliminate_zeros()
    return pruned_queries
