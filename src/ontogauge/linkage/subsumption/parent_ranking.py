"""Rank, for each unmatched entity, its most specific broader entities in the other ontology.

Training is self-supervised: for a matched entity whose counterpart is held out, the targets are that counterpart's
parents.
"""

import numpy as np
import polars as pl

from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.subsumption.direction import DirectionModel
from ontogauge.linkage.subsumption.features import FEATURES, UNCONSTRAINED_FEATURES, extract_broader_features
from ontogauge.linkage.weights import Weights, load_weights
from ontogauge.ontology.arrays import IndexPairs

_MIN_TRAINING_ENTITIES = 200
_MAX_TRAINING_ENTITIES = 3000
_TOP_K = 3
_MATCH_PRECISION = 0.9  # Approximate precision of the confident matches.


def rank_broader_entities(
    lexicon: Lexicon, candidate_pairs: IndexPairs, matches: IndexPairs, seed: int = 0
) -> pl.DataFrame:
    """Return up to `_TOP_K` entities `broad`, best first, for each entity `narrow` that is not in `matches`.

    `candidate_pairs` are the candidates for an exact match. The result has the columns of `extract_broader_features`,
    `score` (the probability that `broad` is a most specific broader entity) and `confidence` (that it is broader).
    """
    dataset = build_dataset(lexicon, candidate_pairs, matches, seed)
    training_set = dataset.filter("is_training")
    if training_set["narrow"].n_unique() >= _MIN_TRAINING_ENTITIES:
        weights = fit_weights(training_set)
    else:
        weights = load_weights("subsumption", Weights, scorer=FEATURES, calibrator=FEATURES)
    predictions = dataset.filter(~pl.col("is_training")).drop("is_training", "is_parent", "is_ancestor")
    features = FEATURES.compute(predictions)
    # A descendant of a matched entity is subsumed by its counterpart, regardless of the other ontology's hierarchy.
    min_confidence = _MATCH_PRECISION * (pl.col("ancestor_distance") > 0)
    predictions = predictions.with_columns(
        score=weights.scorer.predict_probability(features),
        confidence=pl.max_horizontal(pl.Series(weights.calibrator.predict_probability(features)), min_confidence),
    )
    ranking = predictions.sort("narrow", -pl.col("score").round(6), "broad")
    return ranking.filter(pl.col("narrow").ne_missing(pl.col("narrow").shift(_TOP_K)))


def build_dataset(lexicon: Lexicon, candidate_pairs: IndexPairs, matches: IndexPairs, seed: int) -> pl.DataFrame:
    """Return `extract_broader_features` for the unmatched entities and for a sample of the matched ones.

    Rows of the sample have `is_training` set, and are labeled by whether `broad` `is_parent` or `is_ancestor` of the
    held-out counterpart.
    """
    hierarchy = lexicon.entities.hierarchy
    counterparts = np.full(len(lexicon.entities), -1)
    counterparts[matches[0]], counterparts[matches[1]] = matches[1], matches[0]
    sample = np.random.default_rng(seed).permutation(len(matches[0]))[: _MAX_TRAINING_ENTITIES // 2]
    training_entities = np.concatenate([matches[0][sample], matches[1][sample]])
    # Holding out their edges prevents label leakage through the direction model.
    direction_model = DirectionModel.fit_lexicon(lexicon, seed, held_out_entities=training_entities)
    has_target = hierarchy.parents.row_lengths[counterparts[training_entities]] > 0
    queries = np.union1d(np.flatnonzero(counterparts < 0), training_entities[has_target])
    raw_features = extract_broader_features(lexicon, direction_model, candidate_pairs, counterparts, queries)
    held_out_counterparts, broad = counterparts[raw_features["narrow"].to_numpy()], raw_features["broad"].to_numpy()
    return raw_features.with_columns(
        is_training=held_out_counterparts >= 0,
        is_parent=hierarchy.parents.contains_values(held_out_counterparts.clip(0), broad),
        is_ancestor=hierarchy.is_descendant_of(held_out_counterparts.clip(0), broad),
    )


def fit_weights(training_set: pl.DataFrame) -> Weights[LogisticModel]:
    """Fit the scorer to `is_parent`, and the calibrator to `is_ancestor`."""
    features = FEATURES.compute(training_set)
    scorer, calibrator = (
        LogisticModel.fit(features, training_set[label], unconstrained_features=UNCONSTRAINED_FEATURES)
        for label in ("is_parent", "is_ancestor")
    )
    return Weights(scorer, calibrator)
