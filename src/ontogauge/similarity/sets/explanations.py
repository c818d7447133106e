"""Explain a target's rank by the query terms that contribute most to its score."""

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import BoolArray, IntArray
from ontogauge.ontology.model import Ontology
from ontogauge.similarity.scorer import score_matrix_in_batches
from ontogauge.similarity.sets.scoring import ScoredBatch, SetScorer

_MAX_SUPPORTING_TERMS = 3
_MAX_EXCLUDED_TERMS = 2
_MIN_REPORTED_FREQUENCY = 0.5  # Of an excluded term in the target.
_PAIR_BATCH_SIZE = 5_000_000


def explain_hits(
    ontology: Ontology, set_scorer: SetScorer, batch: ScoredBatch, query_indices: IntArray, target_indices: IntArray
) -> pl.Series:
    """Return one explanation per hit, a pair of `query_indices` (within `batch`) and `target_indices`.

    It lists the top contributing query terms, each with its best match in the target, then the penalized exclusions.
    """

    def format_concepts(concepts: IntArray) -> pl.Series:
        return ontology.labels.gather(concepts) + " [" + ontology.ids.gather(concepts) + "]"

    hit_indices, term_indices = batch.members.gather_rows(query_indices)
    contributions = batch.contributions[term_indices, target_indices[hit_indices]]
    terms = pl.DataFrame({"hit": hit_indices, "term": term_indices, "contribution": contributions})
    term_limit = pl.when(pl.col("contribution") > 0).then(_MAX_SUPPORTING_TERMS).otherwise(1)
    terms = terms.sort("hit", -pl.col("contribution"), "term").filter(pl.int_range(pl.len()).over("hit") < term_limit)
    hit_indices, term_indices = terms["hit"].to_numpy(), terms["term"].to_numpy()
    best_matches, is_similar = _find_best_matches(set_scorer, batch, term_indices, target_indices[hit_indices])
    query_texts, target_texts = format_concepts(batch.terms[term_indices]), format_concepts(best_matches)
    match_text = (
        pl.when(pl.lit(query_texts) == target_texts)
        .then(query_texts + " (shared)")
        .otherwise(query_texts + " ~ " + target_texts)
    )
    reasons = terms.select("hit", text=pl.when(pl.Series(is_similar)).then(match_text))
    if batch.exclusion_penalties is not None:
        hits = pl.DataFrame({"query": query_indices, "target": target_indices}, {"query": pl.Int32, "target": pl.Int32})
        exclusions = batch.exclusion_penalties.filter(pl.col("frequency") >= _MIN_REPORTED_FREQUENCY)
        exclusions = exclusions.join(hits.with_row_index("hit"), on=["query", "target"], maintain_order="left")
        exclusions = exclusions.filter(pl.int_range(pl.len()).over("hit") < _MAX_EXCLUDED_TERMS)
        percentage = pl.when("has_frequency").then(pl.col("frequency") * 100).round().cast(pl.Int32)
        frequency_text = pl.format(" in about {}% of cases", percentage).fill_null("")
        excluded_texts = format_concepts(exclusions["concept"].to_numpy())
        exclusion_text = "against: " + pl.lit(excluded_texts) + " is excluded, but the target has it"
        exclusion_reasons = exclusions.select("hit", text=exclusion_text + frequency_text)
        reasons = pl.concat([reasons, exclusion_reasons], how="vertical_relaxed")
    return reasons.group_by("hit", maintain_order=True).agg(pl.col("text").str.join("; "))["text"]


def _find_best_matches(
    set_scorer: SetScorer, batch: ScoredBatch, term_indices: IntArray, target_indices: IntArray
) -> tuple[IntArray, BoolArray]:
    """Return, per (term, target) pair, the target's most similar concept, and whether that similarity is positive."""
    target_members, target_terms = set_scorer.target_members, set_scorer.target_terms
    similarities, column_indices = batch.term_similarities, np.arange(len(target_terms))
    if similarities is None:
        required_terms = np.unique(target_members.gather_rows(np.unique(target_indices))[1])
        similarities = score_matrix_in_batches(set_scorer.term_scorer, batch.terms, target_terms[required_terms])
        column_indices[required_terms] = np.arange(len(required_terms))
    best_matches, max_similarities = np.zeros(len(term_indices), np.int64), np.zeros(len(term_indices), np.float32)
    chunk_count = target_members.row_lengths[target_indices].sum() // _PAIR_BATCH_SIZE + 1
    for chunk in np.array_split(np.arange(len(term_indices)), chunk_count):
        pair_indices, member_indices = target_members.gather_rows(target_indices[chunk])
        row_indices, candidates = term_indices[chunk][pair_indices], target_terms[member_indices]
        # The query term itself wins a tie.
        candidate_scores = np.where(
            batch.terms[row_indices] == candidates, np.inf, similarities[row_indices, column_indices[member_indices]]
        )
        max_similarities[chunk] = np.maximum.reduceat(candidate_scores, _find_run_starts(pair_indices))
        is_best = candidate_scores == max_similarities[chunk][pair_indices]
        best_matches[chunk] = candidates[is_best][_find_run_starts(pair_indices[is_best])]
    return best_matches, max_similarities > 0


def _find_run_starts(values: IntArray) -> IntArray:
    """Return the start index of each run of equal, non-negative `values`."""
    return np.flatnonzero(np.diff(values, prepend=-1))
