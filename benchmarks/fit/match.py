"""Fit the weights of `match` on OAEI references and generated tasks, and cross-validate them by track."""

from collections import Counter

import numpy as np
import polars as pl

from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.competition import compute_competition_features
from ontogauge.linkage.rules import apply_rules
from ontogauge.matching.prediction import get_pairs
from ontogauge.matching.scoring.calibration import (
    CALIBRATION_FEATURES,
    MAX_MARGIN,
    MIN_LOG_PROBABILITY,
    SUBSUMPTION_FEATURES,
)
from ontogauge.matching.scoring.rules import RULES
from ontogauge.matching.task import MatchWeights

# The total sample weight of each track's positives. Small references are noisy, and partial ones are excluded.
TRACK_WEIGHTS = {"anatomy": 1000, "conference": 1000, "biodiv": 1000, "bioml": 1000, "dh": 700, "commonkg": 200}
TRACK_WEIGHTS |= {"biblio": 150, "multifarm": 30, "archaeology": 20, "languages": 1000}
# Generated tasks show which features matter, but their overlap and agreement are parameters of the generator.
GENERATED_SCORE_WEIGHT = 2000
GENERATED_CALIBRATION_WEIGHT = 1500
GENERATED_PROPERTY_WEIGHT = 6  # Properties are rare in the generated tasks.
# No real track has cross-references, values or a background to fit on. Each weighs about as much as a shared name.
FIXED_COEFFICIENTS = {
    "xref_overlap": 7.0,
    "value_cosine": 6.0,
    "background_confidence": 5.0,
    "background_mismatch": 2.0,
}
# The families that are held out together, so that six fits cover them all.
FOLDS = [
    ("anatomy", "po", "jc3iedm"),
    ("conference", "go", "buildings"),
    ("biodiv", "wordnet", "mse"),
    ("doid", "biblio"),
    ("dh", "hp"),
    ("commonkg",),
]
_EASY_NEGATIVE_SCORE = -4  # Log-odds below which negatives are subsampled.
_NEGATIVE_SAMPLING_STRIDE = 8
_EASY_NEGATIVE_QUANTILE = 0.85
_MIN_NEAR_MISS_PROBABILITY = 0.2
# The cross-lingual tasks have no synonyms, so coefficients for these features would be noise.
_MONOLINGUAL_FEATURES = ("name_pair_count", "is_cross_lingual")


def fit_weights(examples, excluded_features=()):
    """Fit the scorer, then the calibrator on its scores, then the subsumption model on the near misses."""
    examples = [
        example for example in examples if example.task.track in (*TRACK_WEIGHTS, "generated") and example.labels.height
    ]
    if examples[0].linkage_task.alignment.encoder_vectors is not None:
        excluded_features = (*excluded_features, *_MONOLINGUAL_FEATURES)
    relations = pl.concat(example.labels for example in examples)["relation"].to_numpy()
    labels = relations == "exact"
    scorer = _fit_score_model(
        examples, excluded_features, labels, _compute_sample_weights(examples, GENERATED_SCORE_WEIGHT)
    )

    tables = [example.score_with_context(scorer) for example in examples]
    features = pl.concat(map(CALIBRATION_FEATURES.compute, tables))
    # The calibrator is not fitted on candidates that a rule caps below even odds.
    caps = np.concatenate([apply_rules(RULES, table.with_columns(log_odds=np.inf))["confidence"] for table in tables])
    scores = np.concatenate([table["score"] for table in tables])
    sample_weights = _compute_sample_weights(examples, GENERATED_CALIBRATION_WEIGHT) * (caps > 0.5)
    calibrator = _fit_logistic(
        features, labels, _subsample_easy_negatives(sample_weights, scores, labels), ["is_exact"]
    )

    # Only the generated tasks list every broad and narrow pair.
    directions = np.concatenate([table["direction"] for table in tables])
    is_subsumed = relations == np.where(directions > 0, "broad", "narrow")
    is_generated = np.concatenate(
        [np.full(example.labels.height, example.task.track == "generated") for example in examples]
    )
    is_near_miss = is_generated & ~labels & (calibrator.predict_probability(features) > _MIN_NEAR_MISS_PROBABILITY)
    subsumption_features = pl.concat(map(SUBSUMPTION_FEATURES.compute, tables))
    return MatchWeights(scorer, calibrator, _fit_logistic(subsumption_features, is_subsumed, is_near_miss))


def cross_validate(examples):
    """Return the results of each task that is not generated, with weights fitted without its family."""
    results = {}
    for fold in FOLDS:
        if test_examples := [
            example for example in examples if example.task.family in fold and example.task.track != "generated"
        ]:
            weights = fit_weights([example for example in examples if example.task.family not in fold])
            results |= {example.task: example.evaluate_weights(weights) for example in test_examples}
    return results


def _fit_score_model(examples, excluded_features, labels, sample_weights):
    """Fit the coefficients jointly with the competition features, then rescale them to log-odds without these."""
    features = pl.concat(example.features for example in examples).drop(*FIXED_COEFFICIENTS, *excluded_features)
    # Before a model exists, the sum of the features identifies the easy negatives.
    feature_sums = features.sum_horizontal().to_numpy()
    initial_model = _fit_logistic(
        features,
        labels,
        _subsample_easy_negatives(
            sample_weights,
            feature_sums - np.quantile(feature_sums, _EASY_NEGATIVE_QUANTILE) + _EASY_NEGATIVE_SCORE,
            labels,
        ),
    )
    scores = initial_model.predict_logits(features)
    sample_weights = _subsample_easy_negatives(sample_weights, scores, labels)
    scores_by_example = np.split(scores, np.cumsum([example.labels.height for example in examples])[:-1])
    competition_features = pl.concat(
        compute_competition_features(get_pairs(example.candidates), example_scores)
        for example, example_scores in zip(examples, scores_by_example, strict=True)
    )
    competition_features = competition_features.select(
        pl.col("margin").clip(-MAX_MARGIN, MAX_MARGIN),
        pl.col("uncontested_log_probability").clip(MIN_LOG_PROBABILITY),
    )
    joint_model = _fit_logistic(features.hstack(competition_features), labels, sample_weights)
    scaling = _fit_logistic(
        pl.DataFrame({"score": joint_model.predict_logits(features.hstack(competition_features.select(pl.all() * 0)))}),
        labels,
        sample_weights,
    )
    scale = scaling.coefficients["score"]
    coefficients = {
        name: round(coefficient * scale, 2)
        for name, coefficient in joint_model.coefficients.items()
        if name in features.columns
    }
    coefficients = {name: coefficient for name, coefficient in coefficients.items() if coefficient}
    return LogisticModel(coefficients | FIXED_COEFFICIENTS, round(joint_model.intercept * scale + scaling.intercept, 2))


def _compute_sample_weights(examples, generated_weight):
    positive_counts = Counter()
    for example in examples:
        positive_counts[example.task.track] += (example.labels["relation"] == "exact").sum()
    sample_weights = []
    for example in examples:
        example_weight = TRACK_WEIGHTS.get(example.task.track, generated_weight) / positive_counts[example.task.track]
        property_boost = (
            (GENERATED_PROPERTY_WEIGHT - 1) * (example.task.track == "generated") * example.candidates["is_property"]
        )
        sample_weights.append(
            example_weight
            * (1 + property_boost.to_numpy())
            * example.labels["counts"].to_numpy()
            * ~example.candidates["is_fixed"].to_numpy()
        )
    return np.concatenate(sample_weights)


def _subsample_easy_negatives(sample_weights, scores, labels):
    return np.where(
        labels | (scores > _EASY_NEGATIVE_SCORE),
        sample_weights,
        sample_weights * _NEGATIVE_SAMPLING_STRIDE * (np.arange(len(sample_weights)) % _NEGATIVE_SAMPLING_STRIDE == 0),
    )


def _fit_logistic(features, labels, sample_weights, unconstrained_features=()):
    is_sampled = sample_weights > 0
    return LogisticModel.fit(
        features.filter(is_sampled),
        labels[is_sampled],
        sample_weights[is_sampled],
        unconstrained_features=unconstrained_features,
    )
