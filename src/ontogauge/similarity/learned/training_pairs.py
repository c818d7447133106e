"""Positive and negative pairs of concepts, sampled from the ontology or thresholded from user ratings."""

import numpy as np
from scipy.sparse import csr_array

from ontogauge.ontology.arrays import IntArray
from ontogauge.similarity.inputs import RatedPairs

_WALKS_PER_CONCEPT = 8
# Each walk yields at most one positive and one negative pair.
_MIN_WALKS = 2000
_MAX_WALKS = 300_000


def sample_random_walk_pairs(transition_matrix: csr_array, rng: np.random.Generator) -> tuple[IntArray, IntArray]:
    """Return pairs (m×2) and labels: +1 for the endpoints of a walk of one or two steps, −1 for random concepts."""
    concept_count = transition_matrix.shape[0]
    connected_concepts = np.flatnonzero(np.diff(transition_matrix.indptr))
    walk_count = min(max(_WALKS_PER_CONCEPT * concept_count, _MIN_WALKS), _MAX_WALKS) if len(connected_concepts) else 0
    sources = np.resize(rng.permutation(connected_concepts), walk_count)
    targets = _sample_neighbours(transition_matrix, sources, rng)
    has_second_step = rng.random(walk_count) < 0.5
    targets[has_second_step] = _sample_neighbours(transition_matrix, targets[has_second_step], rng)
    positive_pairs = np.column_stack([sources, targets])[sources != targets]
    return _add_random_negatives(positive_pairs, concept_count, rng)


def label_rated_pairs(
    rated_pairs: RatedPairs, concept_count: int, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return pairs and labels: +1 above the mean rating, else −1.

    If all ratings are equal and positive, all pairs are positives, and random negatives are added.
    """
    if np.ptp(rated_pairs.ratings) == 0 and rated_pairs.ratings[0] > 0:
        return _add_random_negatives(rated_pairs.endpoints, concept_count, rng)
    return rated_pairs.endpoints, np.where(rated_pairs.ratings > rated_pairs.ratings.mean(), 1, -1)


def _add_random_negatives(
    positive_pairs: IntArray, concept_count: int, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return `positive_pairs` followed by as many random pairs of distinct concepts, and their labels."""
    left = rng.integers(concept_count, size=len(positive_pairs))
    right = (left + 1 + rng.integers(max(concept_count - 1, 1), size=len(left))) % concept_count
    return np.vstack([positive_pairs, np.column_stack([left, right])]), np.repeat([1, -1], len(positive_pairs))


def _sample_neighbours(transition_matrix: csr_array, concepts: IntArray, rng: np.random.Generator) -> IntArray:
    """Return a random neighbour of each of `concepts`. Edges are bidirectional, so every reached concept has one."""
    cumulative = np.append(0, np.cumsum(transition_matrix.data, dtype=np.float64))
    starts, stops = transition_matrix.indptr[concepts], transition_matrix.indptr[concepts + 1]
    draws = cumulative[starts] + rng.random(len(concepts)) * (cumulative[stops] - cumulative[starts])
    return np.asarray(transition_matrix.indices[np.clip(np.searchsorted(cumulative, draws) - 1, starts, stops - 1)])
