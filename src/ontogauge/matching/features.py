"""The features of the additive match score.

Each is scaled to about unit magnitude and signed so that a higher value favors a match.
"""

import polars as pl

from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.linkage.names.variants import MIN_RELIABLE_NAME_WEIGHT

_DOMAIN_COSINE = pl.col("domain_cosine")
_RANGE_COSINE = pl.col("range_cosine")
_IS_TOKEN_SUBSET = pl.col("is_token_subset")
_MIN_RELATED_DEFINITION_COSINE = 0.1
_MIN_HIGH_ENCODER_COSINE = 0.6
HAS_SHARED_NAME = pl.col("exact_match_weight") > MIN_RELIABLE_NAME_WEIGHT
# The product over both endpoints of the number of candidates in which one name's tokens are a subset of the other's.
_CONTAINMENT_COUNT = _IS_TOKEN_SUBSET.sum().over("first") * _IS_TOKEN_SUBSET.sum().over("second")


def _apply_hinge(cosine: pl.Expr, threshold: float) -> pl.Expr:
    """Map `cosine` linearly from [`threshold`, 1] to [0, 1]; lower values and NaN become 0."""
    return ((cosine - threshold) / (1 - threshold)).fill_nan(0).clip(0)


DOMAIN_MATCH = _apply_hinge(_DOMAIN_COSINE, 0.8)  # Shared neighbors alone give two classes a cosine of at most 0.8.

# The group names are displayed on the review page. NaN marks a missing comparison and contributes 0.
FEATURE_GROUPS = {
    "names": {
        "label_ngram_cosine": pl.col("label_ngram_cosine"),
        "ngram_cosine": pl.col("ngram_cosine"),
        "edit_similarity": pl.col("edit_similarity"),
        "shared_name_fraction": (pl.col("shared_name_count") / pl.col("min_name_count")).clip(0, 1),
        # Without shared tokens, a shared acronym is coincidental.
        "shared_acronym": pl.col("shared_acronym") * pl.col("token_coverage"),
        # More name pairs give more spurious similarities.
        "name_pair_count": -(pl.col("min_name_count") * pl.col("max_name_count")).log(),
        "token_count": pl.col("token_count").log(),
        "max_shared_idf": pl.col("max_shared_idf"),
        "unique_containment": _IS_TOKEN_SUBSET * (_CONTAINMENT_COUNT == 1),
        "is_cross_lingual": pl.col("is_cross_lingual") * ~HAS_SHARED_NAME,
        "language_disagreement": -pl.col("language_disagreement"),
    },
    "contradictions": {
        "is_contradiction": -pl.col("is_contradiction"),
        "label_is_contradiction": -pl.col("label_is_contradiction"),
        "is_contradiction_or_number_mismatch": -pl.col("is_contradiction_or_number_mismatch"),
    },
    "learned words": {
        "context_token_coverage": pl.col("context_token_coverage"),
        "implied_qualifier": pl.col("is_subset_with_same_head") * pl.col("context_token_coverage"),
        "paraphrase": pl.col("paraphrase"),
        "substitution_mismatch": -pl.col("substitution_mismatch"),
        "max_unmatched_idf": -pl.col("max_unmatched_idf"),
        "log_contrast_count": -pl.col("log_contrast_count").sqrt(),
        "non_synonym_log_count": -pl.col("non_synonym_log_count").sqrt(),
    },
    "definitions": {
        "definition_cosine": pl.col("definition_cosine"),
        "definition_mismatch": -(pl.col("definition_cosine") < _MIN_RELATED_DEFINITION_COSINE).cast(int),
    },
    "instances": {"instance_cosine": pl.col("instance_cosine").sqrt()},
    "values": {"value_cosine": pl.col("value_cosine")},
    "neighbourhood": {
        "ancestor_cosine": pl.col("ancestor_cosine"),
        "ancestor_token_cosine": pl.col("ancestor_token_cosine"),
        "relation_token_cosine": pl.col("relation_token_cosine"),
        "ancestor_mismatch": -(pl.col("ancestor_cosine") == 0).cast(int),
        "descendant_cosine": pl.col("descendant_cosine").sqrt(),
        "relation_cosine": pl.col("relation_cosine").sqrt(),
        "leaf_mismatch": -pl.col("leaf_mismatch").cast(int),
        "subtree_size_log_ratio": -pl.col("subtree_size_log_ratio").sqrt(),
        "descendant_mismatch": pl.col("descendant_mismatch"),
    },
    "domain and range": {
        "is_property": -pl.col("is_property"),
        "usage_cosine": pl.col("usage_cosine"),
        "usage_token_cosine": pl.col("usage_token_cosine"),
        "domain_match": DOMAIN_MATCH,
        "domain_mismatch": _DOMAIN_COSINE - 1,
        "range_cosine": _RANGE_COSINE,
        "range_mismatch": _RANGE_COSINE - 1,
        "domain_token_cosine": pl.col("domain_token_cosine"),
        "range_token_cosine": pl.col("range_token_cosine"),
    },
    "encoder": {
        "encoder_cosine": pl.col("encoder_cosine"),
        "high_encoder_cosine": _apply_hinge(pl.col("encoder_cosine"), _MIN_HIGH_ENCODER_COSINE),
        **{
            f"{neighborhood}_encoder_cosine": pl.col(f"{neighborhood}_encoder_cosine")
            for neighborhood in ("ancestor", "descendant", "usage", "domain", "range")
        },
    },
    "cross-references": {"xref_overlap": pl.col("xref_overlap")},
    "background": {
        "background_confidence": pl.col("background_confidence"),
        "background_mismatch": -pl.col("background_mismatch"),
    },
}
CROSS_LINGUAL_FEATURES = FeatureSet(
    **{name: value for group in FEATURE_GROUPS.values() for name, value in group.items()}
)
FEATURES = FeatureSet(
    **{name: value for name, value in CROSS_LINGUAL_FEATURES.items() if name not in FEATURE_GROUPS["encoder"]}
)
# `is_property` is constant among competing candidates, so a ranker cannot fit it.
CONTEXT_FEATURE_NAMES = [
    name
    for group in ("definitions", "instances", "values", "neighbourhood", "domain and range", "cross-references")
    for name in FEATURE_GROUPS[group]
    if name != "is_property"
]
