"""Candidates and features for an entity's most specific broader entity in the other ontology."""

import numpy as np
import polars as pl

from ontogauge.linkage.blocking import filter_compatible_pairs
from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.subsumption.direction import DirectionModel
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, RaggedArray
from ontogauge.retrieval.sparse_search import compute_rowwise_dot
from ontogauge.retrieval.tfidf import apply_idf

_MAX_SIMILAR_ENTITIES = 6  # Per query.
_MAX_PARENTS = 4  # Per entity.
_MAX_ANCESTOR_DISTANCE = 3  # Edges.
_MAX_NAMES = 4  # Per entity.
_MAX_DIRECTION_LOG_ODDS = 6.0  # The direction feature saturates here.
_PAIR_COLUMNS = ["narrow", "broad"]
_DIRECTION = pl.col("direction")

FEATURES = FeatureSet(
    similarity=pl.col("similarity"),
    relative_similarity=pl.col("relative_similarity"),
    direction=(_DIRECTION / _MAX_DIRECTION_LOG_ODDS).clip(-1, 1),
    reverse_direction=(2 * _DIRECTION / _MAX_DIRECTION_LOG_ODDS).clip(-1, 0),
    broad_coverage=pl.col("broad_coverage"),
    is_broad_contained=pl.col("broad_coverage").round(3) == 1,
    broad_context_coverage=pl.col("broad_context_coverage"),
    narrow_coverage=pl.col("narrow_coverage"),
    max_child_similarity=pl.col("max_child_similarity"),
    child_similarity_sum=pl.col("child_similarity_sum").log1p(),
    matches_parent=pl.col("ancestor_distance") == 1,
    matches_ancestor=pl.col("ancestor_distance") > 0,
    is_in_matched_subtree=pl.col("is_in_matched_subtree"),
    matches_non_ancestor=-pl.col("matches_non_ancestor").cast(pl.Float32),
    is_contradiction=-pl.col("is_contradiction").cast(pl.Float32),
)
# Features whose coefficients may be negative.
UNCONSTRAINED_FEATURES = ("similarity", "relative_similarity", "narrow_coverage")


def extract_broader_features(
    lexicon: Lexicon,
    direction_model: DirectionModel,
    candidate_pairs: IndexPairs,
    counterparts: IntArray,
    queries: IntArray,
) -> pl.DataFrame:
    """Return one row per query entity `narrow` and candidate `broad`, excluding the query's own counterpart.

    Candidates are the most similar entities in `candidate_pairs`, their parents, and the counterparts of the nearest
    matched ancestors. `counterparts` holds each entity's exact match, or -1.

    Columns:
        similarity: the mean of the token and n-gram cosines.
        relative_similarity: `similarity` divided by its maximum for the query.
        max_child_similarity, child_similarity_sum: the maximum and sum of `similarity` over the children of `broad`.
        direction: the log-odds from `direction_model`.
        broad_coverage: the fraction of the tokens of a name of `broad` that `narrow` has.
        broad_context_coverage: the same, also counting the tokens of the ancestors of `narrow`.
        narrow_coverage: the fraction of the tokens of a name of `narrow` that `broad` has.
        ancestor_distance: the number of edges from `narrow` up to the counterpart of `broad`; 0 if not reached.
        is_in_matched_subtree: whether `broad` descends from the counterpart of a nearest matched ancestor.
        matches_non_ancestor: whether `broad` has a counterpart that is not an ancestor of `narrow`.
        is_contradiction: whether the labels contradict each other.
    """
    entities, hierarchy = lexicon.entities, lexicon.entities.hierarchy
    has_name = lexicon.names_by_entity.row_lengths > 0
    is_query = np.isin(np.arange(len(entities)), queries) & has_name
    token_vectors = apply_idf(lexicon.entity_token_ids.to_csr_matrix(len(lexicon.vocabulary)), lexicon.idf)

    def compute_similarity(narrow: IntArray, broad: IntArray) -> FloatArray:
        label_indices = lexicon.names_by_entity.indptr
        ngram_cosines = compute_rowwise_dot(
            lexicon.char_ngram_vectors, label_indices[narrow], lexicon.char_ngram_vectors, label_indices[broad]
        )
        return (ngram_cosines + compute_rowwise_dot(token_vectors, narrow, token_vectors, broad)) / 2

    narrow, broad = np.concatenate(candidate_pairs), np.concatenate(candidate_pairs[::-1])
    is_usable = is_query[narrow] & has_name[broad] & (counterparts[narrow] != broad)
    narrow, broad = narrow[is_usable], broad[is_usable]
    similar_pairs = _build_pair_table(narrow, broad).with_columns(similarity=compute_similarity(narrow, broad))
    similar_pairs = similar_pairs.sort("narrow", -pl.col("similarity"), "broad")
    similar_pairs = similar_pairs.filter(pl.col("narrow").ne_missing(pl.col("narrow").shift(_MAX_SIMILAR_ENTITIES)))
    positions, parents = hierarchy.parents.gather_rows(similar_pairs["broad"].to_numpy(), _MAX_PARENTS)
    by_parent = similar_pairs[positions].with_columns(broad=parents).group_by(_PAIR_COLUMNS, maintain_order=True)
    parent_pairs = by_parent.agg(
        max_child_similarity=pl.col("similarity").max(), child_similarity_sum=pl.col("similarity").sum()
    )
    ancestor_pairs = _find_ancestor_counterparts(hierarchy.parents, counterparts, np.flatnonzero(is_query))

    pair_tables = [table.select(_PAIR_COLUMNS) for table in (similar_pairs, parent_pairs, ancestor_pairs)]
    candidates = pl.concat(pair_tables).unique().sort(_PAIR_COLUMNS)
    narrow, broad = filter_compatible_pairs(entities, (candidates["narrow"].to_numpy(), candidates["broad"].to_numpy()))
    is_usable = has_name[broad] & (counterparts[narrow] != broad)
    narrow, broad = narrow[is_usable], broad[is_usable]
    ancestor_counterparts = RaggedArray.from_pairs(
        ancestor_pairs["narrow"].to_numpy(), ancestor_pairs["broad"].to_numpy(), len(entities)
    )
    rows, subtree_roots = ancestor_counterparts.gather_rows(narrow, _MAX_PARENTS)
    label_indices = lexicon.names_by_entity.indptr
    raw_features = _build_pair_table(narrow, broad).with_columns(
        similarity=compute_similarity(narrow, broad),
        direction=direction_model.score_entity_pairs(lexicon, (narrow, broad)),
        broad_coverage=_compute_token_coverage(lexicon, broad, lexicon.entity_token_ids, narrow),
        broad_context_coverage=_compute_token_coverage(lexicon, broad, lexicon.context_token_ids, narrow),
        narrow_coverage=_compute_token_coverage(lexicon, narrow, lexicon.entity_token_ids, broad),
        is_in_matched_subtree=np.bincount(rows, hierarchy.is_descendant_of(broad[rows], subtree_roots), len(narrow))
        > 0,
        matches_non_ancestor=(counterparts[broad] >= 0)
        & ~hierarchy.is_descendant_of(narrow, counterparts[broad].clip(0)),
        is_contradiction=lexicon.contradiction_detector.find_contradictions(
            label_indices[narrow], label_indices[broad]
        )["kind"].is_not_null(),
    )
    for table in (parent_pairs, ancestor_pairs):
        raw_features = raw_features.join(table, on=_PAIR_COLUMNS, how="left", maintain_order="left")
    max_similarity = pl.col("similarity").max().over("narrow")
    relative_similarity = (pl.col("similarity") / max_similarity).fill_nan(0)
    return raw_features.fill_null(0).with_columns(relative_similarity=relative_similarity)


def _build_pair_table(narrow: IntArray, broad: IntArray) -> pl.DataFrame:
    return pl.DataFrame({"narrow": narrow, "broad": broad}).cast(pl.Int32)


def _find_ancestor_counterparts(parents: RaggedArray, counterparts: IntArray, queries: IntArray) -> pl.DataFrame:
    """Return the counterparts `broad` of each query's nearest matched ancestors, with their `ancestor_distance`."""
    tables, frontier = [], queries
    for distance in range(1, _MAX_ANCESTOR_DISTANCE + 1):
        positions, frontier = parents.gather_rows(frontier, _MAX_PARENTS)
        queries, is_matched = queries[positions], counterparts[frontier] >= 0
        pairs = _build_pair_table(queries[is_matched], counterparts[frontier[is_matched]])
        tables.append(pairs.with_columns(ancestor_distance=distance))
        queries, frontier = queries[~is_matched], frontier[~is_matched]
    return pl.concat(tables).unique(_PAIR_COLUMNS, keep="first", maintain_order=True)


def _compute_token_coverage(
    lexicon: Lexicon, covered_entities: IntArray, tokens_by_entity: RaggedArray, covering_entities: IntArray
) -> FloatArray:
    """Return, per pair, the maximum IDF-weighted fraction of a covered entity's name in the covering one's tokens."""
    pair_indices, name_indices = lexicon.names_by_entity.gather_rows(covered_entities, _MAX_NAMES)
    positions, tokens = lexicon.token_ids.gather_rows(name_indices)
    is_covered = tokens_by_entity.contains_values(covering_entities[pair_indices[positions]], tokens)
    covered_idf = np.bincount(positions, lexicon.idf[tokens] * is_covered, len(name_indices))
    coverage = np.zeros(len(covered_entities))
    np.maximum.at(coverage, pair_indices, covered_idf / lexicon.idf_sums[name_indices])
    return coverage
