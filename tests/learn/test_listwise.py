"""The listwise ranker, on synthetic queries of five candidates each."""

import numpy as np
import polars as pl
import pytest

from ontogauge.learn.listwise import ListwiseRanker

QUERY_IDS = np.repeat(np.arange(300), 5)
FEATURES = pl.DataFrame(np.random.default_rng(0).normal(3, 2, (len(QUERY_IDS), 2)), ["a", "b"])


def mark_top_candidates(scores):
    """Return a queries × candidates mask of each query's maximum score."""
    scores_by_query = np.asarray(scores).reshape(-1, 5)
    return scores_by_query == scores_by_query.max(axis=1, keepdims=True)


def compute_accuracy(ranker, labels):
    return (mark_top_candidates(ranker.predict_logits(FEATURES)) & labels).sum() / len(labels)


@pytest.mark.parametrize(("hidden_unit_count", "is_learned"), [(0, False), (6, True)])
def test_ranker_learns_nonmonotonic_target_only_with_hidden_units(hidden_unit_count, is_learned):
    labels = mark_top_candidates(-abs(FEATURES["a"] - 3))
    ranker = ListwiseRanker.fit(FEATURES, QUERY_IDS, labels.ravel(), hidden_units=hidden_unit_count, penalty=0.1)
    assert (compute_accuracy(ranker, labels) > 0.8) == is_learned
    assert np.allclose(
        ListwiseRanker.from_dict(ranker.to_dict()).predict_logits(FEATURES), ranker.predict_logits(FEATURES), atol=0.02
    )


def test_ranker_with_base_shrinks_toward_base():
    base = ListwiseRanker.fit(
        FEATURES.select("b"), QUERY_IDS, mark_top_candidates(FEATURES["b"]).ravel(), hidden_units=2
    )
    labels = mark_top_candidates(FEATURES["a"] - FEATURES["b"])
    high_penalty_ranker, low_penalty_ranker = (
        ListwiseRanker.fit(FEATURES, QUERY_IDS, labels.ravel(), base=base, penalty=penalty) for penalty in (1e6, 0.1)
    )
    assert compute_accuracy(high_penalty_ranker, mark_top_candidates(FEATURES["b"])) > 0.95
    assert compute_accuracy(low_penalty_ranker, labels) > 0.9
