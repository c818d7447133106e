"""The linkage pipeline that `match`, `duplicates`, `annotate` and parent prediction run on.

    generate_candidates → extract_features → score_candidates → calibrate_scores → apply_rules → select_results

From `extract_features` on, the candidates are one table with a row per pair, to which each stage adds columns.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.linkage.rules import ConfidenceRule, apply_rules
from ontogauge.linkage.weights import ScorerT, Weights
from ontogauge.ontology.arrays import IndexPairs, RaggedArray, merge_unique_pairs

CandidateGenerator = Callable[[], IndexPairs]
ResultT = TypeVar("ResultT")
STAGE_COUNT = 3  # The number of times that `LinkageTask.run` reports progress.


class LinkageTask(ABC, Generic[ScorerT, ResultT]):
    """A linkage problem over a `NameIndex`: its candidate generators, declared features, weights and rules.

    Attributes:
        score_features: the inputs of `weights.scorer`, over the columns of `extract_features`.
        calibration_features: the inputs of `weights.calibrator`, over the columns of `add_context`.
        rules: the overrides of the calibrated confidence.
        is_symmetric: whether both endpoints index the same entities, so that (a, b) and (b, a) are one candidate.
    """

    weights: Weights[ScorerT]
    score_features: FeatureSet
    calibration_features: FeatureSet
    rules: Sequence[ConfidenceRule] = ()
    is_symmetric: bool = True

    def run(self, report_progress: Callable[[], object] = lambda: None) -> ResultT:
        """Run all stages, calling `report_progress` `STAGE_COUNT` times."""
        pairs = self.generate_candidates()
        report_progress()
        candidates = self.extract_features(pairs)
        report_progress()
        result = self.predict(candidates)
        report_progress()
        return result

    def predict(self, candidates: pl.DataFrame) -> ResultT:
        """Run the stages that depend on `weights`, on a result of `extract_features`."""
        candidates = self.add_context(self.score_candidates(candidates))
        return self.select_results(apply_rules(self.rules, self.calibrate_scores(candidates)))

    @property
    @abstractmethod
    def generators(self) -> Mapping[str, CandidateGenerator]:
        """The candidate generators, by name. Each uses an index; none enumerates all pairs."""

    def generate_candidates(self) -> IndexPairs:
        """Return the sorted union of the `generators`' pairs, after `filter_candidates`."""
        pair_lists = [generate() for generate in self.generators.values()]
        if self.is_symmetric:
            return self.filter_candidates(merge_unique_pairs(*pair_lists))
        queries, targets = (np.concatenate(endpoints) for endpoints in zip(*pair_lists, strict=True))
        targets_by_query = RaggedArray.from_pairs(queries, targets, int(queries.max(initial=-1)) + 1)
        return self.filter_candidates((targets_by_query.row_indices, targets_by_query.indices))

    @abstractmethod
    def filter_candidates(self, pairs: IndexPairs) -> IndexPairs:
        """Return the sorted pairs that are eligible for scoring."""

    @abstractmethod
    def extract_features(self, pairs: IndexPairs) -> pl.DataFrame:
        """Return the table of candidates: their endpoints and raw features."""

    def score_candidates(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Add `score`, a logit that orders the candidates. A task may adapt the scorer to its input here."""
        return candidates.with_columns(
            score=self.weights.scorer.predict_logits(self.score_features.compute(candidates))
        )

    def add_context(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Add the columns that depend on the scores of competing candidates, and drop implausible candidates."""
        return candidates

    def calibrate_scores(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Add `log_odds`, the calibrated log-odds that the candidate is correct."""
        features = self.calibration_features.compute(candidates)
        return candidates.with_columns(log_odds=self.weights.calibrator.predict_logits(features))

    @abstractmethod
    def select_results(self, candidates: pl.DataFrame) -> ResultT:
        """Return the task's result from the candidates, which now have `confidence` and `cap_reason`."""
