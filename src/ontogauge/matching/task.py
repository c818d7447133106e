"""Matching two ontologies as a linkage task."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.blocking import filter_compatible_pairs, find_structural_candidates
from ontogauge.linkage.competition import MIN_LOG_ODDS, compute_competition_features
from ontogauge.linkage.encoder_features import get_label_vectors
from ontogauge.linkage.hierarchy_mismatches import compute_hierarchy_mismatches
from ontogauge.linkage.metadata_features import MetadataFeatures
from ontogauge.linkage.name_features import NameFeatures
from ontogauge.linkage.pipeline import CandidateGenerator, LinkageTask
from ontogauge.linkage.structural_features import StructuralFeatures
from ontogauge.linkage.subsumption import DirectionModel
from ontogauge.linkage.weights import Weights, load_weights
from ontogauge.matching.anchors import Anchors, InitialAlignment
from ontogauge.matching.constraints import is_pair_in
from ontogauge.matching.features import CROSS_LINGUAL_FEATURES, FEATURES
from ontogauge.matching.prediction import (
    ScoredCandidates,
    get_pairs,
    predict_exact_matches,
    predict_subsumptions,
    rank_candidates,
)
from ontogauge.matching.scoring.calibration import CALIBRATION_FEATURES, SUBSUMPTION_FEATURES, add_task_statistics
from ontogauge.matching.scoring.reranking import assign_pseudo_labels, fit_context_coefficients
from ontogauge.matching.scoring.rules import RULES
from ontogauge.matching.selection import DEFAULT_THRESHOLD, Cardinality
from ontogauge.ontology.arrays import FloatArray, IndexPairs, merge_unique_pairs
from ontogauge.ontology.ids import is_builtin_iri

_CONTEXT_TOP_K = 3  # Candidates per entity, from each kind of metadata and from structure.


@dataclass(frozen=True)
class MatchSettings:
    """The options of `match` that the pipeline reads. `subject_side` is the side whose entities `top_k` refers to."""

    top_k: int | None = None
    subject_side: int = 0
    cardinality: Cardinality = "auto"
    threshold: float = DEFAULT_THRESHOLD
    should_predict_subsumptions: bool = False
    measure: str | None = None
    branches: Sequence[str] = ()
    seed: int = 0


@dataclass(frozen=True)
class MatchWeights(Weights[LogisticModel]):
    """`subsumption` estimates whether a pair that is not equivalent is a broad or narrow match."""

    subsumption: LogisticModel


class AlignmentTask(LinkageTask[LogisticModel, tuple[ScoredCandidates, pl.DataFrame]]):
    """The stages that do not depend on how candidates are scored. The result includes the table of predictions."""

    def __init__(self, alignment: InitialAlignment, settings: MatchSettings) -> None:
        self.alignment = alignment
        self.settings = settings
        self.entities = alignment.lexicon.entities

    def filter_candidates(self, pairs: IndexPairs) -> IndexPairs:
        """Keep the compatible, allowed pairs without built-in vocabulary (`skos:Concept`), and add the fixed pairs."""
        constraints = self.alignment.constraints
        is_mappable = ~self.entities.table.select(is_builtin_iri(pl.col("iri"))).to_series().to_numpy()
        first, second = filter_compatible_pairs(self.entities, pairs)
        is_usable = is_mappable[first] & is_mappable[second]
        allowed_pairs = constraints.filter_allowed_pairs((first[is_usable], second[is_usable]), keep_competitors=True)
        return merge_unique_pairs(allowed_pairs, constraints.fixed_pairs)

    def compare_names(
        self, pairs: IndexPairs, name_pairs: IndexPairs, embeddings: Mapping[str, FloatArray]
    ) -> pl.DataFrame:
        """Return `first`, `second`, `is_fixed` and the name features of `pairs`; see `NameFeatures`."""
        alignment = self.alignment
        extractor = NameFeatures(alignment.lexicon, alignment.anchors.cluster_ids, name_pairs, embeddings)
        is_fixed = is_pair_in(pairs, alignment.constraints.fixed_pairs)
        return extractor.compare_pairs(pairs).with_columns(first=pairs[0], second=pairs[1], is_fixed=is_fixed)

    def add_context(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Give fixed pairs the maximum score, and add the competition features."""
        scores = np.where(candidates["is_fixed"], -MIN_LOG_ODDS, candidates["score"])
        return candidates.with_columns(compute_competition_features(get_pairs(candidates), scores), score=scores)

    @abstractmethod
    def build_scored_candidates(self, candidates: pl.DataFrame) -> ScoredCandidates:
        """Add the subsumption probabilities, and each feature's contribution to the score."""

    def select_results(self, candidates: pl.DataFrame) -> tuple[ScoredCandidates, pl.DataFrame]:
        scored, constraints, settings = (
            self.build_scored_candidates(candidates),
            self.alignment.constraints,
            self.settings,
        )
        if settings.top_k is not None:
            return scored, rank_candidates(scored, constraints, scored.pairs[settings.subject_side], settings.top_k)
        predictions = predict_exact_matches(scored, constraints, settings.cardinality, settings.threshold)
        if settings.should_predict_subsumptions:
            subsumptions = predict_subsumptions(scored, constraints, predictions, settings.threshold, settings.seed)
            predictions = pl.concat([predictions, subsumptions])
        return scored, predictions


class MatchTask(AlignmentTask):
    """Matches by names, metadata and structure, with the fitted weights."""

    weights: MatchWeights
    calibration_features = CALIBRATION_FEATURES
    rules = RULES

    def __init__(self, alignment: InitialAlignment, settings: MatchSettings) -> None:
        super().__init__(alignment, settings)
        is_cross_lingual = alignment.encoder_vectors is not None
        self.score_features = CROSS_LINGUAL_FEATURES if is_cross_lingual else FEATURES
        self.weights = load_weights(
            "match_cross_lingual" if is_cross_lingual else "match",
            MatchWeights,
            scorer=self.score_features,
            calibrator=CALIBRATION_FEATURES,
            subsumption=SUBSUMPTION_FEATURES,
        )
        self._metadata_extractor = MetadataFeatures(self.entities)
        self._structure_extractor = StructuralFeatures(self.entities)
        self._contributions = pl.DataFrame()

    @property
    def generators(self) -> Mapping[str, CandidateGenerator]:
        lexicon, name_pairs, anchor_ids = (
            self.alignment.lexicon,
            self.alignment.name_pairs,
            self.alignment.anchors.anchor_ids,
        )
        return {
            "names": lambda: (lexicon.entity_indices[name_pairs[0]], lexicon.entity_indices[name_pairs[1]]),
            "metadata": partial(self._metadata_extractor.generate_candidates, _CONTEXT_TOP_K),
            "structure": partial(
                find_structural_candidates, lexicon, anchor_ids, np.flatnonzero(anchor_ids < 0), _CONTEXT_TOP_K
            ),
            "background": partial(self.alignment.background_mappings.get_composed_pairs, 0),
        }

    def extract_features(self, pairs: IndexPairs) -> pl.DataFrame:
        alignment, entities = self.alignment, self.entities
        lexicon, anchors, encoder_vectors = alignment.lexicon, alignment.anchors, alignment.encoder_vectors
        is_leaf = entities.hierarchy.children.row_lengths == 0
        log_subtree_sizes = np.log(entities.hierarchy.descendant_counts, dtype=np.float32)
        embeddings = {} if encoder_vectors is None else {"encoder_cosine": encoder_vectors}
        candidates = self.compare_names(pairs, alignment.name_pairs, embeddings).with_columns(
            is_property=entities.is_property[pairs[0]].astype(np.float32),
            leaf_mismatch=is_leaf[pairs[0]] != is_leaf[pairs[1]],
            token_count=pl.lit(pl.Series(lexicon.token_ids.row_lengths)).gather("first_name").fill_null(1),
            direction=DirectionModel.fit_lexicon(lexicon, self.settings.seed).score_entity_pairs(lexicon, pairs),
            subtree_size_log_ratio=np.abs(log_subtree_sizes[pairs[0]] - log_subtree_sizes[pairs[1]]),
            **self._metadata_extractor.compare_pairs(pairs),
            **compute_hierarchy_mismatches(entities, (anchors.first, anchors.second), pairs),
            **self._structure_extractor.compare_neighbor_tokens(lexicon, pairs),
            **alignment.background_mappings.compare_pairs(pairs),
        )
        if encoder_vectors is None:
            candidates = candidates.with_columns(encoder_cosine=pl.lit(np.nan, pl.Float32))
        else:
            label_vectors = get_label_vectors(lexicon, encoder_vectors)
            # Equal spellings may be false friends across languages, so they are scored as inexact matches.
            candidates = candidates.with_columns(
                is_cross_lingual=1.0,
                exact_match_weight=0.0,
                is_same_label=0.0,
                **self._structure_extractor.compare_neighbor_embeddings(label_vectors, pairs),
            )
        return self._add_structural_features(candidates, anchors)

    def score_candidates(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Score in two passes.

        The probable matches of the first pass update the structural features. They also refit the context
        coefficients, without bias because most of them were found by name.
        """
        pairs, is_fixed = get_pairs(candidates), candidates["is_fixed"].to_numpy()
        first_pass = AlignmentTask.add_context(self, super().score_candidates(candidates))
        is_probable = ((first_pass["score"] > 0) & (first_pass["margin"] > 0)).to_numpy()
        matches = Anchors(len(self.entities), pairs[0][is_probable], pairs[1][is_probable])
        candidates = self._add_structural_features(candidates, matches)
        features = self.score_features.compute(candidates)
        pseudo_labels = assign_pseudo_labels(self.entities.hierarchy, pairs, matches, is_probable | is_fixed)
        scorer = fit_context_coefficients(self.weights.scorer, features, pseudo_labels)
        self._contributions = scorer.compute_contributions(features)
        return candidates.with_columns(score=scorer.predict_logits(features))

    def add_context(self, candidates: pl.DataFrame) -> pl.DataFrame:
        candidates = super().add_context(candidates)
        return add_task_statistics(candidates, get_pairs(candidates), self.entities, self.alignment.anchors)

    def build_scored_candidates(self, candidates: pl.DataFrame) -> ScoredCandidates:
        conditional_probability = self.weights.subsumption.predict_probability(SUBSUMPTION_FEATURES.compute(candidates))
        is_compatible = pl.col("is_contradiction_or_number_mismatch") == 0
        table = candidates.with_columns(
            subsumption_probability=(1 - pl.col("confidence")) * pl.Series(conditional_probability) * is_compatible
        )
        return ScoredCandidates(self.alignment.lexicon, table, self._contributions)

    def _add_structural_features(self, candidates: pl.DataFrame, anchors: Anchors) -> pl.DataFrame:
        compare_neighborhoods = self._structure_extractor.build_comparator(anchors.anchor_ids)
        return candidates.with_columns(**compare_neighborhoods(get_pairs(candidates)))
