"""The scoring model of a text search, and the softmax over each text's candidates."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ontogauge.learn.listwise import ListwiseRanker
from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.linkage.weights import Weights, load_weights
from ontogauge.runtime.cache import NamedArrays, load_or_compute_arrays

_PROBABILITY = pl.col("softmax_probability")
_ROW = pl.col("row")


@dataclass(frozen=True)
class SearchModel:
    """The declared features of a search, and the weights over them."""

    score_features: FeatureSet
    calibration_features: FeatureSet
    weights: Weights[ListwiseRanker]

    @classmethod
    def from_weight_set(cls, name: str, score_features: FeatureSet, calibration_features: FeatureSet) -> Self:
        weights = load_weights(name, Weights, scorer=score_features, calibrator=calibration_features)
        return cls(score_features, calibration_features, weights)

    def fine_tune_scorer(
        self,
        cache_key: object,
        build_examples: Callable[[], pl.DataFrame],
        *,
        penalty: float,
        hidden_units: int = 0,
        seed: int = 0,
    ) -> Self:
        """Return a copy whose scorer is fine-tuned on `build_examples()`, a table of candidates with a `label` column.

        The result is cached under `cache_key`. Without a positive example, the scorer is unchanged. For the other
        parameters, see `ListwiseRanker.fit`.
        """

        def fit_scorer() -> NamedArrays:
            examples, scorer = build_examples(), self.weights.scorer
            if examples.height and examples["label"].any():
                scorer = ListwiseRanker.fit(
                    self.score_features.compute(examples),
                    examples["row"].to_numpy(),
                    examples["label"].to_numpy(),
                    base=scorer,
                    hidden_units=hidden_units,
                    penalty=penalty,
                    seed=seed,
                )
            return {"json": np.frombuffer(json.dumps(scorer.to_dict()).encode(), np.uint8)}

        key = [cache_key, list(self.score_features), self.weights.scorer.to_dict(), penalty, hidden_units, seed]
        serialized = load_or_compute_arrays("searches", key, fit_scorer)["json"].tobytes()
        return replace(self, weights=replace(self.weights, scorer=ListwiseRanker.from_dict(json.loads(serialized))))


def rank_by_softmax(candidates: pl.DataFrame, top_k: int) -> pl.DataFrame:
    """Return the scored `candidates` for each text's `top_k` concepts, best first, with `softmax_probability`.

    A concept's probability is summed over the query variants, and its row is that of the best variant.
    """
    score = pl.col("score")
    selected = (
        candidates.select("row", "concept", (score - score.max().over("row")).cast(pl.Float64).exp())
        .with_row_index("position")
        .with_columns(softmax_probability=score.sum().over("row", "concept") / score.sum().over("row"))
        .sort(_ROW, -_PROBABILITY, "concept", -score, "position")
        .filter((_ROW.ne_missing(_ROW.shift())) | (pl.col("concept") != pl.col("concept").shift()))
        .filter(pl.int_range(pl.len()).over("row") < top_k)
    )
    return candidates[selected["position"]].with_columns(selected["softmax_probability"])


def cap_later_confidences(ranked: pl.DataFrame) -> pl.DataFrame:
    """Make the `confidence` of each text's `ranked` candidates non-increasing, with a sum of at most 1.

    Later candidates are capped by dividing 1 minus the top confidence in proportion to `softmax_probability`.
    """
    top_confidence = pl.col("confidence").first().over("row")
    cap = (1 - top_confidence) * _PROBABILITY / (1 - _PROBABILITY.first().over("row")).clip(np.finfo(float).eps)
    return ranked.with_columns(
        confidence=pl.when(_ROW.is_first_distinct())
        .then(top_confidence)
        .otherwise(pl.min_horizontal("confidence", cap))
    ).with_columns(pl.col("confidence").cum_min().over("row"))


def label_candidates(candidates: pl.DataFrame, expected: pl.DataFrame) -> pl.DataFrame:
    """Add the Boolean column `label` to `candidates`: whether `expected` has the candidate's `row` and `concept`."""
    keys = ["row", "concept"]
    positives = (
        expected.select(pl.col(key).cast(candidates[key].dtype) for key in keys).unique().with_columns(label=True)
    )
    return candidates.join(positives, on=keys, how="left", maintain_order="left").with_columns(
        pl.col("label").fill_null(False)
    )
