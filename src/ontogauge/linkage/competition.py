"""Features for the competition among candidates that share an entity."""

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray

MIN_LOG_ODDS = -30.0  # A finite substitute for probability 0.
_ITERATION_COUNT = 2


def compute_max_competing_scores(entity_indices: IntArray, scores: FloatArray) -> FloatArray:
    """Return, per candidate, the maximum of `scores` over the other candidates with the same `entity_indices` value.

    A candidate without a competitor gets `MIN_LOG_ODDS`.
    """
    entity_count = int(entity_indices.max(initial=0)) + 1
    max_scores, second_scores = np.full((2, entity_count), MIN_LOG_ODDS, scores.dtype)
    np.maximum.at(max_scores, entity_indices, scores)
    is_max = scores >= max_scores[entity_indices]
    is_unique_max = is_max & (np.bincount(entity_indices[is_max], minlength=entity_count)[entity_indices] == 1)
    np.maximum.at(second_scores, entity_indices[~is_unique_max], scores[~is_unique_max])
    return np.where(is_unique_max, second_scores[entity_indices], max_scores[entity_indices])


def compute_competition_features(pairs: IndexPairs, scores: FloatArray) -> pl.DataFrame:
    """Return the competition features of `pairs`, whose `scores` are log-odds.

    A competitor is discounted if its other endpoint has a better candidate, as in belief propagation on a matching.

    Columns:
        margin: the score minus that of the best competitor for either endpoint.
        uncontested_log_probability: the log of the probability that no competitor is matched to either endpoint.
    """
    first_competing = compute_max_competing_scores(pairs[0], scores)
    second_competing = compute_max_competing_scores(pairs[1], scores)
    for _ in range(_ITERATION_COUNT):
        first_competing, second_competing = (
            compute_max_competing_scores(pairs[0], scores - np.logaddexp(0, second_competing)),
            compute_max_competing_scores(pairs[1], scores - np.logaddexp(0, first_competing)),
        )
    return pl.DataFrame(
        {
            "margin": scores - np.maximum(first_competing, second_competing),
            "uncontested_log_probability": -np.logaddexp(0, first_competing) - np.logaddexp(0, second_competing),
        }
    )
