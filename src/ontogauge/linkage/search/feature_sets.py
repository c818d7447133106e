"""The declared features of text search. `features` and `query_expansion` describe the columns."""

import polars as pl

from ontogauge.linkage.feature_set import FeatureSet

_MAX_PROBABILITY = 0.99  # Keeps `margin` finite.
_PROBABILITY = pl.col("softmax_probability")
_MARGIN = -(1 - _PROBABILITY.clip(upper_bound=_MAX_PROBABILITY)).log()


def _declare_embedding_features(embedding: str) -> FeatureSet:
    names = ("name_cosine", "label_cosine", "log_near_name_count", "centroid_cosine", "definition_cosine")
    return FeatureSet(*(f"{embedding}_{name}" for name in names))


_CHARACTER_FEATURES = FeatureSet(
    "ngram_cosine",
    "label_ngram_cosine",
    "query_ngram_coverage",
    "name_ngram_coverage",
    "is_same_spelling",
    "is_exact_match",
    "contains_name",
)
_TOKEN_FEATURES = FeatureSet(
    "head_similarity",
    "query_coverage",
    "query_soft_coverage",
    "query_max_unmatched_idf",
    "query_log_unmatched_count",
    "query_head_coverage",
    "name_coverage",
    "name_soft_coverage",
    "name_max_unmatched_idf",
    "name_log_unmatched_count",
    "name_head_coverage",
    "query_synonym_coverage",
    "query_ancestor_coverage",
    "query_definition_coverage",
    "differentia_unmatched_fraction",
    "differentia_matched_fraction",
    "squared_joint_coverage",
    "is_same_token_set",
)
_PRIOR_FEATURES = FeatureSet(
    "name_weight",
    "is_label",
    "is_known",
    "log_known_count",
    "log_name_count",
    "log_descendant_count",
    "lacks_synonyms",
    "log_homonym_count",
    "log_ancestor_count",
    "has_definition",
    "has_children",
)
_QUERY_FEATURES = FeatureSet(
    "is_shortened",
    "correction_cost",
    "expansion_ambiguity",
    "is_completed",
    "oov_fraction",
    "query_log_token_count",
    "query_inverse_length",
)
SCORE_FEATURES = (
    _declare_embedding_features("deep")
    | _CHARACTER_FEATURES
    | _TOKEN_FEATURES
    | _PRIOR_FEATURES
    | FeatureSet("descendant_votes", "ancestor_votes")
    | _QUERY_FEATURES
    | FeatureSet(definition_match=pl.col("query_definition_coverage") ** 2 * pl.col("deep_definition_cosine"))
)
ENCODER_SCORE_FEATURES = _declare_embedding_features("encoder")

SOFTMAX_FEATURES = FeatureSet(log_softmax_probability=_PROBABILITY.log(), margin=_MARGIN)
# The softmax only compares the candidates of one text. The other features measure whether even the best one is correct.
# Coefficients are non-negative, so features that lower the confidence are negated.
CALIBRATION_FEATURES = SOFTMAX_FEATURES | FeatureSet(
    "deep_centroid_cosine",
    "head_similarity",
    "is_same_spelling",
    "name_weight",
    "is_known",
    "name_head_coverage",
    "query_definition_coverage",
    is_shortened=-pl.col("is_shortened"),
    expansion_ambiguity=-pl.col("expansion_ambiguity"),
    is_completed=-pl.col("is_completed"),
    query_inverse_length=-pl.col("query_inverse_length"),
    oov_fraction=-pl.col("oov_fraction"),
    differentia_unmatched_fraction=-pl.col("differentia_unmatched_fraction"),
    log_homonym_count=-pl.col("log_homonym_count"),
    margin_times_name_cosine=_MARGIN * pl.col("deep_name_cosine"),
)
ENCODER_CALIBRATION_FEATURES = FeatureSet("encoder_name_cosine", "encoder_centroid_cosine", "log_descendant_count")
