"""The rules that override the confidence of a mapping, whatever its other features."""

import polars as pl

from ontogauge.linkage.feature_set import is_greater
from ontogauge.linkage.rules import ConfidenceRule

_MAX_CONTRADICTION_ODDS = 0.1
_MAX_UNSUPPORTED_ODDS = 0.5  # A confidence of 1/3: listed by `top`, but just below the default threshold.
_HOMONYM_PRIOR_ODDS = 5.0  # For a shared name with dissimilar definitions, before the hierarchy is considered.
# A few inexact matches may all be near misses, whereas many show that the ontologies use different terminology. Above
# this count the cap rises with the exponent, to a confidence of 0.93 at three times the count.
_MIN_INEXACT_MATCH_COUNT = 25
_INEXACT_MATCH_EXPONENT = 3
_MIN_INEXACT_MATCH_SCORE = -4  # Log-odds.
_MIN_ANCHOR_COVERAGE = 0.25  # Below this, the calibration model already penalizes an inserted token.
_MIN_EXACT_SYNONYM_WEIGHT = 0.85  # Between the weights of a label paired with an exact and with a related synonym.
_DECISION_THRESHOLD = 0.5  # Binarizes a feature in [0, 1].
_MIN_COMPLETE_TOKEN_COVERAGE = 0.95
_MIN_SIMILARITY = 0.3

_HAS_UNMATCHED_TOKEN = (
    is_greater("substitution_mismatch", _DECISION_THRESHOLD)
    | is_greater("insertion_mismatch", _DECISION_THRESHOLD) & is_greater("anchor_coverage", _MIN_ANCHOR_COVERAGE)
) & ~is_greater("context_token_coverage", _MIN_COMPLETE_TOKEN_COVERAGE)
_INEXACT_MATCH_COUNT = (
    (pl.col("margin") > 0) & (pl.col("score") > _MIN_INEXACT_MATCH_SCORE) & ~is_greater("exact_match_weight")
).sum()
# Antonyms share a parent and have similar definitions, cross-references and embeddings, but share no children.
_HAS_INDEPENDENT_SUPPORT = pl.any_horizontal(
    *map(is_greater, ("descendant_cosine", "instance_cosine", "value_cosine", "background_confidence")),
    *map(is_greater, ("is_property", "is_cross_lingual")),
    pl.any_horizontal(is_greater(name, _MIN_SIMILARITY) for name in ("xref_overlap", "definition_cosine"))
    & ~is_greater("token_coverage", _MIN_SIMILARITY),
)
_HAS_METADATA_SUPPORT = pl.any_horizontal(
    is_greater(name, _MIN_SIMILARITY)
    for name in ("xref_overlap", "value_cosine", "background_confidence", "definition_cosine")
)
_ENDPOINT_HAS_LABEL_MATCH = pl.any_horizontal(
    pl.col("is_same_label").max().over(endpoint) > 0 for endpoint in ("first", "second")
)


def _cap_odds(description: str, condition: pl.Expr, max_odds: pl.Expr | float) -> ConfidenceRule:
    return ConfidenceRule(description, condition, "cap", max_odds / (1 + max_odds))


FIXED_PAIR_RULE = ConfidenceRule("a shared IRI or a curated mapping", pl.col("is_fixed"), "floor", 1.0)
RULES = (
    FIXED_PAIR_RULE,
    _cap_odds(
        "no other evidence outweighs a contradiction",
        is_greater("is_contradiction")
        | is_greater("label_is_contradiction") & ~is_greater("exact_match_weight", _DECISION_THRESHOLD),
        _MAX_CONTRADICTION_ODDS,
    ),
    _cap_odds(
        "too few names are reworded to take that for a rewording",
        _HAS_UNMATCHED_TOKEN & ~_HAS_INDEPENDENT_SUPPORT,
        _MAX_UNSUPPORTED_ODDS * (_INEXACT_MATCH_COUNT / _MIN_INEXACT_MATCH_COUNT).clip(1) ** _INEXACT_MATCH_EXPONENT,
    ),
    _cap_odds(
        "a broader or narrower term has the very label",
        is_greater("exact_match_weight", _MIN_EXACT_SYNONYM_WEIGHT)
        & (
            is_greater("label_insertion_mismatch", _DECISION_THRESHOLD) & _ENDPOINT_HAS_LABEL_MATCH
            | pl.col("is_adjacent_to_label_match")
        ),
        _MAX_UNSUPPORTED_ODDS,
    ),
    _cap_odds(
        "they have no names to compare", pl.col("first_name").is_null() & ~_HAS_METADATA_SUPPORT, _MAX_UNSUPPORTED_ODDS
    ),
    # Homonyms always have a branch mismatch; true matches have one at about the anchors' rate.
    _cap_odds(
        "they may be namesakes in unrelated branches",
        (pl.col("branch_mismatch").exp() < 1 / _HOMONYM_PRIOR_ODDS) & (pl.col("definition_cosine") < _MIN_SIMILARITY),
        _HOMONYM_PRIOR_ODDS * pl.col("branch_mismatch").exp(),
    ),
)
