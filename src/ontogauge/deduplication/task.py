"""Duplicate detection within one ontology as a linkage task."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from ontogauge.deduplication.hierarchy_features import HierarchyFeatures, are_disjoint, generate_hierarchy_candidates
from ontogauge.deduplication.logical_features import LogicalDefinitionFeatures
from ontogauge.deduplication.scoring import CONTEXT_FEATURES, NAME_FEATURES, RULES, compute_name_log_odds
from ontogauge.deduplication.synthetic_duplicates import inject_synthetic_duplicates
from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.blocking import find_similar_names, find_structural_candidates
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.metadata_features import MetadataFeatures
from ontogauge.linkage.name_features import NameFeatures, split_into_batches
from ontogauge.linkage.names.embedding import sample_synonymy_pairs, train_name_embeddings
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.pipeline import CandidateGenerator, LinkageTask
from ontogauge.linkage.structural_features import StructuralFeatures
from ontogauge.linkage.weights import Weights, load_weights
from ontogauge.ontology.arrays import IndexPairs

_NAME_TOP_K = 5  # Candidates per name.
_CONTEXT_TOP_K = 2  # Candidates per entity, from each kind of metadata and from structure.
# A token difference between labels is a naming pattern if it reaches both this count and this fraction of the concepts.
_MIN_PATTERN_COUNT = 4
_MIN_PATTERN_FRACTION = 0.002
_MIN_SIMILAR_DEFINITION_COSINE = 0.3
_SCORE_DECIMALS = 4
_PAIR_COLUMNS = ["subject", "object"]
_LABEL_TOKEN_COVERAGE = pl.col("label_token_coverage")
# Members of a series have similar labels that contradict each other, or that differ in a number or in tokens that
# also distinguish other concepts.
_IS_SERIES = ~(pl.col("is_ancestor_pair") | pl.col("is_logically_equivalent")) & (
    (
        pl.col("label_is_contradiction")
        | pl.col("label_is_contradiction_or_number_mismatch") & pl.col("label_has_numbers")
    )
    & (_LABEL_TOKEN_COVERAGE > 0.4)
    | (pl.col("label_log_contrast_count") > 1) & (pl.col("label_min_token_match") < 0.1) & (_LABEL_TOKEN_COVERAGE > 0.3)
)


class DeduplicationTask(LinkageTask[LogisticModel, pl.DataFrame]):
    """Ranks the pairs among `concepts`, the entities of one ontology, after injecting synthetic duplicates to train on.

    The table of candidates has one row per concept pair `subject`, `object`, plus one for each comparison of the pair
    through a synthetic duplicate (`has_synthetic_endpoint`). `is_synthetic_pair` marks a concept paired with its own
    synthetic duplicate.
    """

    score_features = NAME_FEATURES
    calibration_features = CONTEXT_FEATURES
    rules = RULES

    def __init__(self, concepts: Entities, seed: int) -> None:
        (self._ontology,), rng = concepts.ontologies, np.random.default_rng(seed)
        self.weights = load_weights("duplicates", Weights, scorer=NAME_FEATURES, calibrator=CONTEXT_FEATURES)
        entities, synthetic_origins = inject_synthetic_duplicates(concepts, rng)
        self.synthetic_count = len(synthetic_origins)
        self.lexicon = lexicon = Lexicon.from_entities(entities)
        # For each entity, the concept that it is or was copied from.
        self._origins = np.concatenate([np.arange(len(concepts), dtype=np.int32), synthetic_origins])
        self._name_pairs = first, second = find_similar_names(lexicon, _NAME_TOP_K)
        is_negative = self._origins[lexicon.entity_indices[first]] != self._origins[lexicon.entity_indices[second]]
        cluster_ids = np.arange(len(entities))
        training_set = sample_synonymy_pairs(lexicon, cluster_ids, (first[is_negative], second[is_negative]), rng)
        deep_vectors = train_name_embeddings(lexicon, *training_set, seed)
        embeddings = {} if deep_vectors is None else {"deep_cosine": deep_vectors}
        self._name_extractor = NameFeatures(lexicon, cluster_ids, self._name_pairs, embeddings)
        self._metadata_extractor = MetadataFeatures(entities)
        self._logic_extractor = LogicalDefinitionFeatures(self._ontology)
        self._hierarchy_extractor = HierarchyFeatures(self._ontology)
        self._compare_ancestors = StructuralFeatures(concepts, neighborhoods=["ancestor"]).build_comparator(
            np.arange(len(concepts))
        )

    @property
    def generators(self) -> Mapping[str, CandidateGenerator]:
        lexicon, all_indices = self.lexicon, np.arange(len(self._origins))
        return {
            "names": lambda: (lexicon.entity_indices[self._name_pairs[0]], lexicon.entity_indices[self._name_pairs[1]]),
            "metadata": partial(self._metadata_extractor.generate_candidates, _CONTEXT_TOP_K),
            "structure": partial(find_structural_candidates, lexicon, all_indices, all_indices, _CONTEXT_TOP_K),
            "logical_definitions": self._logic_extractor.generate_candidates,
            "hierarchy": partial(generate_hierarchy_candidates, lexicon.entities.hierarchy.children),
        }

    def filter_candidates(self, pairs: IndexPairs) -> IndexPairs:
        """Keep the pairs whose concepts are both named and declared, not both imported, and not disjoint."""
        ontology, lexicon, origins = self._ontology, self.lexicon, self._origins
        first, second = origins[pairs[0]], origins[pairs[1]]
        is_usable = ontology.concepts["declared"].to_numpy()[origins] & (lexicon.names_by_entity.row_lengths > 0)
        is_usable &= is_usable[origins]
        is_imported = ontology.concepts["imported"].to_numpy()
        is_eligible = is_usable[pairs[0]] & is_usable[pairs[1]] & ~(is_imported[first] & is_imported[second])
        is_eligible &= ~are_disjoint(ontology, first, second)
        return pairs[0][is_eligible], pairs[1][is_eligible]

    def extract_features(self, pairs: IndexPairs) -> pl.DataFrame:
        candidates, concept_count = pl.concat(map(self._compare_batch, split_into_batches(pairs))), len(self._ontology)
        return candidates.with_columns(
            naming_pattern_count=_count_naming_patterns(candidates, concept_count),
            is_unique_definition_match=_detect_unique_definition_matches(candidates, concept_count),
        )

    def score_candidates(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Score the names, with the scorer refined on the synthetic duplicates."""
        return candidates.with_columns(score=compute_name_log_odds(candidates, self.weights.scorer))

    def select_results(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Return all rows, best first, with `score` as `name_log_odds` and the confidence as the public `score`."""
        results = candidates.drop("log_odds", "cap_reason").rename({"score": "name_log_odds", "confidence": "score"})
        # The last digits of a score depend on the CPU, so pairs are sorted by the rounded score.
        results = results.with_columns(pl.col("score").round(_SCORE_DECIMALS))
        return results.sort(-pl.col("score"), *_PAIR_COLUMNS, maintain_order=True)

    def _compare_batch(self, pairs: IndexPairs) -> pl.DataFrame:
        """Extract the features of `pairs`, dropping the members of a series before the costly name comparison."""
        concept_pairs = self._origins[pairs[0]], self._origins[pairs[1]]
        label_pairs = concept_pairs[0], np.where(concept_pairs[0] == concept_pairs[1], pairs[1], concept_pairs[1])
        concept_features = self._name_extractor.compare_labels(label_pairs).rename(lambda column: f"label_{column}")
        concept_features = concept_features.with_columns(
            **self._hierarchy_extractor.compare_pairs(concept_pairs),
            **self._logic_extractor.compare_pairs(concept_pairs),
        )
        is_retained = ~concept_features.select(_IS_SERIES).to_series().to_numpy()
        pairs = pairs[0][is_retained], pairs[1][is_retained]
        concept_pairs = concept_pairs[0][is_retained], concept_pairs[1][is_retained]
        return (
            self._name_extractor.compare_pairs(pairs, include_labels=False)
            .hstack(concept_features.filter(is_retained))
            .with_columns(
                subject=np.minimum(*concept_pairs),
                object=np.maximum(*concept_pairs),
                is_synthetic_pair=concept_pairs[0] == concept_pairs[1],
                has_synthetic_endpoint=pairs[1] >= len(self._ontology),
                **self._metadata_extractor.compare_pairs(pairs),
                **self._compare_ancestors(concept_pairs),
            )
        )


def _count_naming_patterns(raw_features: pl.DataFrame, concept_count: int) -> pl.Series:
    """Return, per row, how many sibling or parent-child pairs have its label difference; 0 if that is no pattern.

    The minimum count of a pattern is multiplied by 1 plus the number of entities whose synonyms have the difference.
    """
    adjacent_pairs = raw_features.lazy().filter(
        pl.col("sibling_group_size") > 0, ~pl.col("is_synthetic_pair"), ~pl.col("label_is_equal")
    )
    adjacent_pairs = adjacent_pairs.select(*_PAIR_COLUMNS, "label_difference_hash", "label_synonym_count").unique(
        _PAIR_COLUMNS
    )
    counts = adjacent_pairs.group_by("label_difference_hash").agg(
        pair_count=pl.len(), synonym_count=pl.col("label_synonym_count").first()
    )
    min_count = max(_MIN_PATTERN_COUNT, _MIN_PATTERN_FRACTION * concept_count)
    patterns = counts.filter(
        pl.col("pair_count") >= min_count * (1 + pl.col("synonym_count")), pl.col("label_difference_hash") != 0
    )
    differences = raw_features.select("label_difference_hash")
    differences = differences.join(patterns.collect(), on="label_difference_hash", how="left", maintain_order="left")
    return differences["pair_count"].fill_null(0)


def _detect_unique_definition_matches(raw_features: pl.DataFrame, concept_count: int) -> pl.Series:
    """Return, per row, whether the definitions are similar and neither concept is in another such row."""
    is_similar = raw_features["definition_cosine"].fill_nan(0) > _MIN_SIMILAR_DEFINITION_COSINE
    endpoints = raw_features.select(_PAIR_COLUMNS).filter(is_similar).to_numpy().ravel()
    counts = pl.Series(np.bincount(endpoints, minlength=concept_count))
    return is_similar & (counts.gather(raw_features["subject"]) == 1) & (counts.gather(raw_features["object"]) == 1)
