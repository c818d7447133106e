"""Predict mappings from scored candidates.

A predictions table has these columns:
    first, second: entity indices.
    relation: exact; broad, if `second` is broader; or narrow.
    confidence: the probability that the mapping is correct.
    is_fixed: whether the constraints require it.
    candidate_index: its row among the candidates; null unless exact.
    note: text for the reason, or null.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ontogauge.learn.logistic import compute_sigmoid
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.subsumption import rank_broader_entities
from ontogauge.matching.conflicts import compute_conflict_penalties
from ontogauge.matching.constraints import MappingConstraints, is_pair_in
from ontogauge.matching.features import HAS_SHARED_NAME
from ontogauge.matching.selection import DEFAULT_THRESHOLD, Cardinality, select_mappings, select_top_k_per_subject
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray

# Log-odds subtracted at a conflict penalty of 1. Small, because independent hierarchies often disagree.
_CONFLICT_LOG_ODDS = 0.3
_MAX_CONFIDENCE = 1 - 1e-9  # Keeps the log-odds finite.
_MIN_NEAR_MISS_CONFIDENCE = 0.1
# A phrase added by one of these tokens is not a qualifier: "resistance to a drug" is not a drug.
_CONNECTIVE_PATTERN = r"(?i)\b(?:to|for|against|and|or)\b"
_MIN_CHILD_SIMILARITY = 0.5  # Cosine above which the reason mentions a similar child.
_ORDERED_ENDPOINTS = {"first": pl.min_horizontal("narrow", "broad"), "second": pl.max_horizontal("narrow", "broad")}


@dataclass(frozen=True, eq=False)
class ScoredCandidates:
    """The candidates at the end of the pipeline.

    Attributes:
        table: the raw features, `confidence`, `cap_reason`, and `subsumption_probability`, the probability that one
            endpoint is narrower than the other instead of equivalent to it.
        contributions: for each row of `table`, each feature's contribution to the score.
        measure: the learned distance that was used alone, if any.
    """

    lexicon: Lexicon
    table: pl.DataFrame
    contributions: pl.DataFrame
    measure: str | None = None

    @property
    def entities(self) -> Entities:
        return self.lexicon.entities

    @property
    def pairs(self) -> IndexPairs:
        return get_pairs(self.table)

    @property
    def confidence(self) -> FloatArray:
        return self.table["confidence"].to_numpy()

    @property
    def subsumption_probability(self) -> FloatArray:
        return self.table["subsumption_probability"].to_numpy()


def get_pairs(table: pl.DataFrame) -> IndexPairs:
    """Return the columns `first` and `second` of a table of candidates or predictions."""
    return table["first"].to_numpy(), table["second"].to_numpy()


def predict_exact_matches(
    scored: ScoredCandidates,
    constraints: MappingConstraints,
    cardinality: Cardinality = "auto",
    threshold: float = DEFAULT_THRESHOLD,
) -> pl.DataFrame:
    """Return the predicted exact matches.

    Pairs that are more probably subsumptions are excluded, and pairs in a hierarchy conflict are penalized.
    """
    is_fixed = scored.table["is_fixed"].to_numpy()
    # An ontology may contain one class twice, but individuals with one name are homonyms.
    has_shared_name = scored.table.select(HAS_SHARED_NAME).to_series().to_numpy()
    can_share_endpoint = has_shared_name & ~scored.entities.is_individual[scored.pairs[0]]
    confidence = np.where(scored.subsumption_probability > scored.confidence, -1, scored.confidence)
    indices = select_mappings(scored.pairs, confidence, can_share_endpoint, is_fixed, cardinality, threshold)
    predictions = _build_predictions(scored, constraints, indices)
    pairs, probabilities = get_pairs(predictions), confidence[indices]
    penalties, conflict_reasons = compute_conflict_penalties(scored.entities, pairs, probabilities, is_fixed[indices])
    probabilities = probabilities.clip(1 - _MAX_CONFIDENCE, _MAX_CONFIDENCE)
    log_odds = np.log(probabilities / (1 - probabilities))
    penalized_confidence = pl.Series(compute_sigmoid(log_odds - _CONFLICT_LOG_ODDS * penalties.to_numpy()))
    return predictions.with_columns(
        confidence=pl.when(penalties > 0).then(penalized_confidence).otherwise("confidence"), note=conflict_reasons
    ).filter(pl.col("confidence") >= threshold)


def rank_candidates(
    scored: ScoredCandidates, constraints: MappingConstraints, subjects: IntArray, top_k: int
) -> pl.DataFrame:
    """Return the `top_k` fixed or allowed candidates per subject; `subjects` has one entity index per candidate."""
    pairs = scored.pairs
    indices = np.flatnonzero(
        is_pair_in(pairs, constraints.fixed_pairs) | is_pair_in(pairs, constraints.filter_allowed_pairs(pairs))
    )
    top_indices = indices[select_top_k_per_subject(subjects[indices], scored.confidence[indices], top_k)]
    return _build_predictions(scored, constraints, top_indices)


def predict_subsumptions(
    scored: ScoredCandidates,
    constraints: MappingConstraints,
    exact_predictions: pl.DataFrame,
    threshold: float,
    seed: int,
) -> pl.DataFrame:
    """Map each class or property that is not in `exact_predictions` to its most specific broader entities."""
    entities = scored.entities
    matches = get_pairs(exact_predictions)
    narrow_label, broad_label = (pl.lit(entities.table["label"]).gather(column) for column in ("narrow", "broad"))
    ranking = rank_broader_entities(scored.lexicon, scored.pairs, matches, seed)
    exact_confidences = scored.table.select("first", "second", exact_confidence="confidence")
    ranking = ranking.with_columns(**_ORDERED_ENDPOINTS).join(
        exact_confidences, on=list(_ORDERED_ENDPOINTS), how="left", maintain_order="left"
    )
    ranking = ranking.select(
        "narrow",
        "broad",
        confidence=pl.col("confidence") * (1 - pl.col("exact_confidence").fill_null(0)),
        note=_build_subsumption_reason(narrow_label, broad_label),
    )
    near_misses = _find_near_misses(scored).with_columns(note=pl.format("'{}' narrows '{}'", narrow_label, broad_label))
    rows = pl.concat([ranking, near_misses])
    rows = rows.filter(pl.col("confidence") >= threshold).with_columns(**_ORDERED_ENDPOINTS)
    narrow, pairs = rows["narrow"].to_numpy(), get_pairs(rows)
    is_excluded = (
        np.isin(narrow, matches)
        | is_pair_in(pairs, constraints.rejected_pairs)
        | np.isin(pairs, constraints.unmatched_entities).any(axis=0)
    )
    rows = rows.filter(~is_excluded & ~entities.is_individual[narrow])
    # A mapping to an ancestor of another predicted broader entity is redundant.
    combinations = rows.select("narrow", "broad").join(rows.select("narrow", other_broad="broad"), on="narrow")
    other_broad, broad = combinations["other_broad"].to_numpy(), combinations["broad"].to_numpy()
    is_redundant = entities.hierarchy.is_descendant_of(other_broad, broad) & ~entities.hierarchy.is_descendant_of(
        broad, other_broad
    )
    rows = rows.join(combinations.filter(is_redundant), on=["narrow", "broad"], how="anti", maintain_order="left")
    rows = rows.sort("confidence", descending=True, maintain_order=True)
    return (
        rows.unique(["first", "second"], keep="first", maintain_order=True)
        .select(
            "first",
            "second",
            relation=pl.when(pl.col("narrow") == pl.col("first")).then(pl.lit("broad")).otherwise(pl.lit("narrow")),
            confidence="confidence",
            is_fixed=False,
            candidate_index=None,
            note="note",
        )
        .cast(exact_predictions.schema)
    )


def _find_near_misses(scored: ScoredCandidates) -> pl.DataFrame:
    """Return `narrow`, `broad` and the subsumption `confidence` of candidates above `_MIN_NEAR_MISS_CONFIDENCE`."""
    first, second = scored.pairs
    has_connective = scored.entities.table["label"].str.contains(_CONNECTIVE_PATTERN).to_numpy()
    is_near_miss = (scored.confidence > _MIN_NEAR_MISS_CONFIDENCE) & (has_connective[first] == has_connective[second])
    is_first_narrower = scored.table["direction"].to_numpy() > 0
    endpoints = {
        "narrow": np.where(is_first_narrower, first, second),
        "broad": np.where(is_first_narrower, second, first),
    }
    return pl.DataFrame(endpoints | {"confidence": scored.subsumption_probability}).filter(is_near_miss)


def _build_subsumption_reason(narrow_label: pl.Expr, broad_label: pl.Expr) -> pl.Expr:
    """Return an expression for the reason of each row of `rank_broader_entities`."""
    distance, labels = pl.col("ancestor_distance"), (narrow_label, broad_label)
    reason = pl.concat_str(
        pl.when(distance == 1).then(pl.format("a parent of '{}' matches '{}'", *labels)),
        pl.when(distance > 1).then(pl.format("an ancestor of '{}' matches '{}'", *labels)),
        pl.when(pl.col("broad_coverage").round(3) == 1).then(pl.format("'{}' has all the words of '{}'", *labels)),
        pl.when(pl.col("max_child_similarity") > _MIN_CHILD_SIMILARITY).then(
            pl.format("'{}' resembles a child of '{}'", *labels)
        ),
        pl.when(pl.col("direction") > 1).then(pl.lit("such wording is narrower in these files")),
        pl.when(pl.col("direction") < -1).then(pl.lit("but such wording is broader in these files")),
        pl.when("matches_non_ancestor").then(pl.format("but '{}' matches a term elsewhere", broad_label)),
        separator="; ",
        ignore_nulls=True,
    )
    return pl.when(reason == "").then(pl.format("'{}' resembles '{}'", *labels)).otherwise(reason)


def _build_predictions(
    scored: ScoredCandidates, constraints: MappingConstraints, candidate_indices: IntArray
) -> pl.DataFrame:
    """Return the predictions table with one exact match for each of `candidate_indices`."""
    pairs = scored.pairs[0][candidate_indices], scored.pairs[1][candidate_indices]
    return pl.DataFrame({"first": pairs[0], "second": pairs[1]}).with_columns(
        relation=pl.lit("exact"),
        confidence=pl.Series(scored.confidence[candidate_indices], dtype=pl.Float64),
        is_fixed=is_pair_in(pairs, constraints.fixed_pairs),
        candidate_index=pl.Series(candidate_indices, dtype=pl.Int64),
        note=pl.lit(None, pl.String),
    )
