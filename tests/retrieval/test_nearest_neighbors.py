"""Tests of the approximate searches and decompositions against their exact counterparts."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from ontogauge.retrieval import dense_search, sparse_search
from ontogauge.retrieval.linear_algebra import compute_randomized_svd, normalize_rows_l2
from ontogauge.retrieval.tfidf import compute_tfidf


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_exact_dense_search_in_batches_matches_brute_force(rng, monkeypatch):
    monkeypatch.setattr(dense_search, "_DISTANCE_BATCH_SIZE", 1000)
    queries, targets = rng.normal(size=(70, 5)), rng.normal(size=(90, 5))
    expected = np.linalg.norm(queries[:, None] - targets, axis=2).argsort(axis=1)[:, :3]
    assert (np.sort(dense_search.find_exact_neighbors(queries, targets, 3)) == np.sort(expected)).all()


def test_approximate_dense_search_has_high_recall_with_fewer_comparisons(rng, monkeypatch):
    targets = rng.normal(size=(60, 24))[rng.integers(60, size=8000)] + 0.5 * rng.normal(size=(8000, 24))
    queries = targets[:1000] + 0.3 * rng.normal(size=(1000, 24))
    expected = set(zip(*dense_search.find_dense_neighbors(queries, targets, 1), strict=True))
    comparison_counts, original_search = [], dense_search.find_exact_neighbors

    def search_and_count(queries, targets, top_k):
        comparison_counts.append(len(queries) * len(targets))
        return original_search(queries, targets, top_k)

    monkeypatch.setattr(dense_search, "_MAX_EXACT_PAIRS", 0)
    monkeypatch.setattr("ontogauge.retrieval.dense_search.find_exact_neighbors", search_and_count)
    actual = set(zip(*dense_search.find_dense_neighbors(queries, targets, 1), strict=True))
    assert len(expected & actual) >= 0.95 * len(expected)
    assert sum(comparison_counts) < len(queries) * len(targets) / 3


def test_pruned_sparse_search_has_high_recall_and_exact_scores(rng, monkeypatch):
    tokens = ["".join(rng.choice(list("aeioubdklmnrst"), 7)) for _ in range(800)]
    names = [" ".join(rng.choice(tokens, 3)) for _ in range(3000)]
    misspelled_names = [name[:4] + name[5:] for name in names[:500]]
    vectors = compute_tfidf(pl.Series(misspelled_names + names), (3,))[1]
    queries, targets = vectors[:500], vectors[500:]
    products = (queries @ targets.T).toarray()
    monkeypatch.setattr(sparse_search, "_POSTING_BUDGET", 1000)
    query_indices, target_indices, scores = sparse_search.find_sparse_neighbors(queries, targets, 3)
    np.testing.assert_allclose(scores, products[query_indices, target_indices], atol=1e-5)
    assert np.count_nonzero(products.argmax(axis=1)[query_indices] == target_indices) >= 0.95 * 500


def test_randomized_svd_matches_exact_singular_vectors(rng):
    matrix = (rng.normal(size=(200, 30)) * 0.6 ** np.arange(30)).astype(np.float32)
    actual = compute_randomized_svd(lambda block: matrix @ (matrix.T @ block), 200, 8, 3, rng)
    expected = np.linalg.svd(matrix, full_matrices=False)[0]
    np.testing.assert_allclose(np.abs((actual[:, :4] * expected[:, :4]).sum(axis=0)), 1, atol=0.02)


@pytest.mark.parametrize("matrix_type", [np.array, csr_array])
def test_normalize_rows_l2_preserves_zero_rows_and_input(matrix_type):
    matrix = matrix_type(np.array([[3, 4], [0, 0]], np.float32))
    np.testing.assert_allclose(csr_array(normalize_rows_l2(matrix)).toarray(), [[0.6, 0.8], [0, 0]])
    assert matrix[0, 0] == 3
