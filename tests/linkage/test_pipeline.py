"""The stages that all linkage tasks share: candidate generation, declared features, weights and rules."""

import json
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage import weights
from ontogauge.linkage.feature_set import FeatureSet, MissingFeatureError, is_greater
from ontogauge.linkage.pipeline import LinkageTask
from ontogauge.linkage.rules import ConfidenceRule, apply_rules
from ontogauge.linkage.weights import Weights, load_weights, save_weights

ALWAYS = pl.col("log_odds").is_not_null()


@dataclass
class DistanceTask(LinkageTask):
    """Links integers: the closer two are, the higher their confidence."""

    is_symmetric: bool = True
    score_features = FeatureSet(distance=-(pl.col("first") - pl.col("second")).abs())
    calibration_features = FeatureSet("score")
    weights = Weights(LogisticModel({"distance": 1}, 0), LogisticModel({"score": 2}, 2))

    @property
    def generators(self):
        return {
            "a": lambda: (np.array([2, 0, 9]), np.array([1, 3, 0])),
            "b": lambda: (np.array([1, 0]), np.array([2, 3])),
        }

    def filter_candidates(self, pairs):
        is_eligible = np.maximum(*pairs) < 9
        return pairs[0][is_eligible], pairs[1][is_eligible]

    def extract_features(self, pairs):
        return pl.DataFrame({"first": pairs[0], "second": pairs[1]})

    def select_results(self, candidates):
        return {
            (first, second): confidence
            for first, second, confidence in candidates["first", "second", "confidence"].rows()
        }


def apply_to_even_odds(*rules):
    return apply_rules(rules, pl.DataFrame({"log_odds": [0.0]})).select("confidence", "cap_reason").row(0)


def test_run_merges_generators_then_scores_and_calibrates():
    assert DistanceTask().run() == {(0, 3): pytest.approx(1 / (1 + np.exp(4))), (1, 2): 0.5}


def test_run_asymmetric_task_keeps_both_orientations():
    assert list(DistanceTask(is_symmetric=False).run()) == [(0, 3), (1, 2), (2, 1)]


def test_feature_set_missing_column_raises():
    with pytest.raises(MissingFeatureError, match="feature 'product' requires the column 'b'"):
        FeatureSet(product=pl.col("a") * pl.col("b")).compute(pl.DataFrame({"a": [1]}))


def test_feature_set_and_is_greater_treat_nan_as_absent():
    candidates = pl.DataFrame({"cosine": [np.nan, 0.5]})
    assert FeatureSet("cosine").compute(candidates)["cosine"].to_list() == [0, 0.5]
    assert candidates.select(is_greater("cosine", 0.3))["cosine"].to_list() == [False, True]


def test_apply_rules_missing_column_raises():
    with pytest.raises(MissingFeatureError, match="rule 'homonyms' requires the column 'is_homonym'"):
        apply_to_even_odds(ConfidenceRule("homonyms", pl.col("is_homonym"), "cap", 0.1))


@pytest.mark.parametrize(
    ("effects", "expected_confidence", "expected_reason"),
    [
        ([], 0.5, None),
        ([("shift", np.log(6)), ("shift", -np.log(2))], 0.75, None),
        ([("cap", 0.5), ("cap", 0.2)], 0.1, "cap 0.2"),
        ([("cap", 0.9)], 0.45, None),
        ([("floor", 0.2), ("floor", 0.8)], 0.9, None),
        ([("floor", 1.0), ("cap", 0.0)], 1.0, "cap 0.0"),
    ],
)
def test_apply_rules_combines_effects(effects, expected_confidence, expected_reason):
    rules = [ConfidenceRule(f"{effect} {value}", ALWAYS, effect, value) for effect, value in effects]
    rules += [ConfidenceRule(f"inactive {effect}", ~ALWAYS, effect, 0.01) for effect in ("shift", "cap", "floor")]
    assert apply_to_even_odds(*rules) == (pytest.approx(expected_confidence), expected_reason)


def test_load_weights_round_trips_and_rejects_undeclared_feature(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "WEIGHTS_DIRECTORY", tmp_path)
    save_weights("distance", DistanceTask.weights)
    feature_sets = {"scorer": DistanceTask.score_features, "calibrator": DistanceTask.calibration_features}
    assert load_weights("distance", Weights, **feature_sets) == DistanceTask.weights
    with pytest.raises(MissingFeatureError, match=r"scorer in distance.json .* undeclared feature 'distance'"):
        load_weights("distance", Weights, **feature_sets | {"scorer": FeatureSet("gap")})


def test_stored_weights_have_no_zero_coefficients():
    models = [
        model for path in weights.WEIGHTS_DIRECTORY.glob("*.json") for model in json.loads(path.read_text()).values()
    ]
    assert models
    assert all(np.any(coefficient) for model in models for coefficient in model["coefficients"].values())


@pytest.mark.parametrize(
    "run_task",
    [
        lambda ontology: og.match(ontology, ontology),
        lambda ontology: og.match(ontology, ontology, measure="deep"),
        og.duplicates,
        lambda ontology: og.annotate(ontology, ["frying pans"]),
        lambda ontology: og.annotate(ontology, ["copper frying pan"], parents=True),
    ],
    ids=["match", "single-measure", "duplicates", "annotate", "parents"],
)
def test_task_with_renamed_score_column_raises(kitchen, monkeypatch, run_task):
    calibrate_scores = LinkageTask.calibrate_scores

    def calibrate_renamed_scores(task, candidates):
        return calibrate_scores(
            task, candidates.rename({"score": "renamed", "softmax_probability": "other"}, strict=False)
        )

    monkeypatch.setattr(LinkageTask, "calibrate_scores", calibrate_renamed_scores)
    with pytest.raises(MissingFeatureError):
        run_task(kitchen)
