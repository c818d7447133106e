"""The features and rules of duplicate detection. Names give the score, and the context calibrates it."""

import numpy as np
import polars as pl

from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.linkage.rules import ConfidenceRule
from ontogauge.ontology.arrays import FloatArray

REVIEW_THRESHOLD = 0.3  # The minimum score of a pair that is listed by default.
_MAX_TRAINING_ROWS = 30_000
_MIN_EXAMPLES_PER_CLASS = 30
_SPLINE_SEGMENT_COUNT = 3
_L2_PENALTY = 10.0  # Strong, because real duplicates only partly resemble synthetic ones.
_LOG_COUNT_SCALE = 3  # The log of a count rarely exceeds this, so dividing by it gives a feature in about [0, 1].
_MAX_SIBLING_GROUP_SIZE = 100  # The feature saturates here.
_IMPUTED_DEFINITION_COSINE = 0.3  # Used where a definition is missing.
_MIN_COMPATIBLE_DEFINITION_COSINE = 0.4
_IS_PARENT_CHILD = pl.col("is_parent_child")
_DEFINITION_COSINE = pl.col("definition_cosine")
_SIBLING_GROUP_SIZE = pl.col("sibling_group_size")

# Name features only: synthetic duplicates have no definition or children, which would leak the label.
NAME_FEATURES = FeatureSet(
    deep_cosine=pl.col("deep_cosine"),
    context_token_coverage=pl.col("context_token_coverage"),
    min_token_match=pl.col("min_token_match"),
    max_unmatched_idf=-pl.col("max_unmatched_idf"),
    max_shared_idf=pl.col("max_shared_idf"),
    log_contrast_count=-pl.col("log_contrast_count") / _LOG_COUNT_SCALE,
    is_contradiction_or_number_mismatch=-pl.col("is_contradiction_or_number_mismatch"),
    paraphrase=pl.col("paraphrase"),
    non_synonym_log_count=-pl.col("non_synonym_log_count") / _LOG_COUNT_SCALE,
    edit_similarity=pl.col("edit_similarity"),
    is_token_subset=-pl.col("is_token_subset"),
)
CONTEXT_FEATURES = FeatureSet(
    score=pl.col("score"),
    ngram_cosine=pl.col("ngram_cosine"),
    label_token_coverage=pl.col("label_token_coverage"),
    label_log_contrast_count=-pl.col("label_log_contrast_count") / _LOG_COUNT_SCALE,
    definition_cosine=_DEFINITION_COSINE.fill_nan(_IMPUTED_DEFINITION_COSINE),
    xref_overlap=pl.col("xref_overlap").fill_nan(0),
    is_parent_child=_IS_PARENT_CHILD,
    child_count=-_SIBLING_GROUP_SIZE.clip(1).log() * _IS_PARENT_CHILD,
    child_has_one_parent=pl.col("child_has_one_parent"),
    subtree_fraction=pl.col("subtree_fraction").log(),
    child_has_no_xrefs=pl.col("child_has_no_xrefs"),
    child_has_no_relations=pl.col("child_has_no_relations"),
    parent_child_missing_definition=_IS_PARENT_CHILD & _DEFINITION_COSINE.is_nan(),
    parent_child_added_qualifier=_IS_PARENT_CHILD * pl.col("is_subset_with_same_head"),
    sibling_count=-_SIBLING_GROUP_SIZE.clip(1, _MAX_SIBLING_GROUP_SIZE).log() * ~_IS_PARENT_CHILD,
    ancestor_cosine=pl.col("ancestor_cosine").fill_nan(0) * ~_IS_PARENT_CHILD,
)

# Equal labels with no distinguishing feature. Homonyms differ in their parents and definitions.
IS_EXACT_DUPLICATE = (
    pl.col("label_is_equal")
    & ~(_DEFINITION_COSINE.fill_nan(1) < _MIN_COMPATIBLE_DEFINITION_COSINE)
    & (
        (_SIBLING_GROUP_SIZE > 0)
        | pl.col("ancestor_cosine").is_nan()
        | _DEFINITION_COSINE.is_not_nan()
        | (pl.col("label_homonym_count") <= 2)
    )
)
_IS_HOMONYM_PAIR = pl.col("label_is_equal") & ~IS_EXACT_DUPLICATE & (_SIBLING_GROUP_SIZE == 0)
IS_SIBLING_PAIR = (_SIBLING_GROUP_SIZE > 0) & ~_IS_PARENT_CHILD
IS_NAMING_PATTERN = pl.col("naming_pattern_count") > 0
HAS_EXCLUSIVE_XREF = pl.col("xref_overlap").fill_nan(0) >= 1
_IS_CROSS_BRANCH_PARAPHRASE = (
    pl.col("is_unique_definition_match")
    & (_SIBLING_GROUP_SIZE == 0)
    & ~pl.col("is_ancestor_pair")
    & (pl.col("label_substitution_mismatch") > 0.5)
    & (pl.max_horizontal("substitution_mismatch", "spelling_only_match") < 0.5)
    & (pl.col("token_coverage") > 0.5)
)
# Labels that differ by one substitution, such as collagenous and lymphocytic colitis, share a code that is too coarse.
_IS_LABEL_SUBSTITUTION = (pl.col("label_substitution_mismatch") > 0.5) & (pl.col("label_token_coverage") > 0.3)
_HAS_NO_CONFLICT = ~pl.col("label_is_contradiction") & ~IS_NAMING_PATTERN & ~pl.col("is_logically_distinct")
_IS_SIBLING_PAIR_WITH_EXCLUSIVE_XREF = HAS_EXCLUSIVE_XREF & IS_SIBLING_PAIR & ~_IS_LABEL_SUBSTITUTION
# The merged terms used for fitting include too few of these cases, so their effects are fixed constants.
RULES = (
    ConfidenceRule("exact duplicates", IS_EXACT_DUPLICATE, "shift", 5.0),
    ConfidenceRule("homonyms", _IS_HOMONYM_PAIR, "shift", -3.0),
    ConfidenceRule("a naming pattern", IS_NAMING_PATTERN, "shift", -3.0),
    ConfidenceRule("logical equivalents", pl.col("is_logically_equivalent"), "floor", 0.9),
    ConfidenceRule(
        "siblings with an exclusive cross-reference",
        _IS_SIBLING_PAIR_WITH_EXCLUSIVE_XREF & _HAS_NO_CONFLICT,
        "floor",
        REVIEW_THRESHOLD,
    ),
    ConfidenceRule(
        "a paraphrase in another branch", _IS_CROSS_BRANCH_PARAPHRASE & _HAS_NO_CONFLICT, "floor", REVIEW_THRESHOLD
    ),
)


def has_enough_training_examples(raw_features: pl.DataFrame) -> bool:
    """Return whether there are `_MIN_EXAMPLES_PER_CLASS` synthetic pairs and as many other pairs."""
    positive_count = int(raw_features["is_synthetic_pair"].sum())
    return _MIN_EXAMPLES_PER_CLASS <= positive_count <= raw_features.height - _MIN_EXAMPLES_PER_CLASS


def compute_name_log_odds(raw_features: pl.DataFrame, default_model: LogisticModel) -> FloatArray:
    """Return the log-odds that each pair's names are synonyms, from `default_model` refined on the synthetic pairs.

    The refinement adds a monotone linear spline per feature, and is skipped with too few examples. Its loss is convex,
    so rounding errors cannot lead to a different optimum.
    """
    features = NAME_FEATURES.compute(raw_features)
    default_log_odds = default_model.predict_logits(features)
    if not has_enough_training_examples(raw_features):
        return default_log_odds
    spline_basis = features.select(
        (
            (pl.col(name).abs() - segment / _SPLINE_SEGMENT_COUNT).clip(0, 1 / _SPLINE_SEGMENT_COUNT)
            * pl.col(name).sign()
        ).alias(f"{name} {segment}")
        for name in NAME_FEATURES
        for segment in range(_SPLINE_SEGMENT_COUNT)
    ).with_columns(default_log_odds=default_log_odds)
    is_synthetic, stride = raw_features["is_synthetic_pair"].to_numpy(), raw_features.height // _MAX_TRAINING_ROWS + 1
    rows = np.flatnonzero(is_synthetic | (np.arange(raw_features.height) % stride == 0))
    sample_weights = np.where(is_synthetic[rows], 1, stride)
    model = LogisticModel.fit(spline_basis[rows], is_synthetic[rows], sample_weights, penalty=_L2_PENALTY)
    return model.predict_logits(spline_basis)
