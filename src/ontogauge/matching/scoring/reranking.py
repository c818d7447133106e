"""Refit the context coefficients of the match score on a task's own probable matches."""

import numpy as np
import polars as pl

from ontogauge.learn.dividing import MultiDividing
from ontogauge.learn.logistic import LogisticModel
from ontogauge.matching.anchors import Anchors
from ontogauge.matching.features import CONTEXT_FEATURE_NAMES
from ontogauge.ontology.arrays import BoolArray, IndexPairs, IntArray
from ontogauge.ontology.hierarchy import Hierarchy

# Pseudo-labels for the ranker, in rank order.
_EQUIVALENT = 0
_SUBSUMPTION = 1
_UNRELATED = 2
_UNLABELED = -1
_MIN_EXAMPLES = 3  # Of matches, and of non-matches.
_MAX_EXAMPLES_PER_LABEL = 20_000
_MAX_EFFECTIVE_MATCH_COUNT = 300  # More matches do not further weaken the penalty toward the default coefficients.


def assign_pseudo_labels(
    hierarchy: Hierarchy, pairs: IndexPairs, matches: Anchors, is_equivalent: BoolArray
) -> IntArray:
    """Return one pseudo-label per candidate.

    A candidate that competes with one of `matches` is a subsumption if it has a parent or child of the matched entity,
    and otherwise unrelated.
    """
    has_matched_endpoint = (matches.anchor_ids[np.array(pairs)] >= 0).any(axis=0)
    labels = np.where(has_matched_endpoint, _UNRELATED, _UNLABELED)
    labels[matches.is_adjacent_to_counterpart(hierarchy, pairs)] = _SUBSUMPTION
    labels[is_equivalent] = _EQUIVALENT
    return labels


def fit_context_coefficients(model: LogisticModel, features: pl.DataFrame, labels: IntArray) -> LogisticModel:
    """Return `model` with context coefficients refitted to rank equivalent above subsumption above unrelated."""
    context_features = features.select(CONTEXT_FEATURE_NAMES)
    # Only hard negatives are kept: unrelated pairs with at least the median name score.
    name_scores = model.predict_logits(features.with_columns(pl.col(CONTEXT_FEATURE_NAMES) * 0))
    is_unrelated = labels == _UNRELATED
    if is_unrelated.any():
        labels = np.where(is_unrelated & (name_scores < np.median(name_scores[is_unrelated])), _UNLABELED, labels)
    match_count, non_match_count = (labels == _EQUIVALENT).sum(), (labels > _EQUIVALENT).sum()
    if min(match_count, non_match_count) < _MIN_EXAMPLES:
        return model
    indices_by_label = (np.flatnonzero(labels == label) for label in (_EQUIVALENT, _SUBSUMPTION, _UNRELATED))
    rows = np.concatenate([indices[:: len(indices) // _MAX_EXAMPLES_PER_LABEL + 1] for indices in indices_by_label])
    default_coefficients = [model.coefficients.get(name, 0) for name in context_features.columns]
    ranker = MultiDividing(
        basis="linear", prior=default_coefficients, monotone=1, ridge=1 / min(match_count, _MAX_EFFECTIVE_MATCH_COUNT)
    )
    # The first pass finds only the easy matches, so the fit is averaged with the defaults.
    coefficients = (ranker.fit(context_features[rows].to_numpy(), labels[rows]).slopes_ + default_coefficients) / 2
    context_coefficients = dict(zip(context_features.columns, coefficients.tolist(), strict=True))
    return LogisticModel({**model.coefficients, **context_coefficients}, model.intercept)
