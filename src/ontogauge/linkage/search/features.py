"""Ranking features of candidates.

`query_indices` (into a `QueryBatch`), `concepts` and `name_indices` (into `SearchIndex.names`) are parallel arrays with
one element per candidate, sorted by query. Each feature is an array of the same length, under its key in weights.json.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.linkage.search.index import SearchIndex
from ontogauge.linkage.search.query_batch import QueryBatch
from ontogauge.ontology.arrays import BoolArray, FloatArray, IntArray, RaggedArray
from ontogauge.retrieval.ivf import IVFIndex, compute_dense_rowwise_dot
from ontogauge.retrieval.sparse_search import compute_rowwise_dot

FULL_COVERAGE = 0.999  # A coverage above this is 1, up to rounding error.
_MAX_NAMES_PER_CONCEPT = 200
# Token similarity rises linearly from 0 to 1 between these two cosines of the token embeddings.
_UNRELATED_TOKEN_COSINE = 0.15
_EQUIVALENT_TOKEN_COSINE = 0.75
_SAME_STEM_SIMILARITY = np.float32(0.9)
_VOTER_COUNT = 6
_INVERSE_TEMPERATURE = 10  # Of the softmax over cosines.


def compute_embedding_features(
    index: SearchIndex, vector_index: IVFIndex, query_vectors: FloatArray, query_indices: IntArray, concepts: IntArray
) -> tuple[IntArray, dict[str, FloatArray]]:
    """Return the index of each candidate's nearest name in `vector_index`, and its cosine features.

    The cosines are with that name, the label, the centroid of the concept's texts, and the definition (0 if none).
    `log_near_name_count` is the log of a soft count of the names that are about as near as the nearest.
    """
    pair_indices, name_indices = index.names_by_concept.gather_rows(concepts, _MAX_NAMES_PER_CONCEPT)
    cosines = compute_dense_rowwise_dot(query_vectors, query_indices[pair_indices], vector_index.vectors, name_indices)
    starts = np.searchsorted(pair_indices, np.arange(len(concepts)))
    max_cosines = np.maximum.reduceat(cosines, starts)
    max_entries = np.flatnonzero(cosines == max_cosines[pair_indices])
    nearest_names = name_indices[max_entries[np.searchsorted(pair_indices[max_entries], np.arange(len(concepts)))]]
    definition_rows = index.definition_rows[concepts]
    name_weights = np.exp(_INVERSE_TEMPERATURE * (cosines - max_cosines[pair_indices]))
    definition_cosines = compute_dense_rowwise_dot(query_vectors, query_indices, vector_index.vectors, definition_rows)
    return nearest_names, {
        "name_cosine": max_cosines,
        "label_cosine": cosines[starts],
        "log_near_name_count": np.log(np.add.reduceat(name_weights, starts)),
        "centroid_cosine": compute_dense_rowwise_dot(
            query_vectors, query_indices, vector_index.concept_centroids, concepts
        ),
        "definition_cosine": definition_cosines * (definition_rows >= 0),
    }


def compute_character_features(
    index: SearchIndex, batch: QueryBatch, query_indices: IntArray, name_indices: IntArray
) -> dict[str, FloatArray]:
    """Return the TF-IDF cosines of character n-grams, the n-gram coverage of each side, and string equality flags."""
    weighted_ngrams = batch.ngram_vectors.multiply(index.ngram_vectorizer.idf).tocsr()
    name_norms = index.arrays["ngram_norms"]
    cosines = (
        compute_rowwise_dot(weighted_ngrams, query_indices, index.name_ngrams, name_indices) / name_norms[name_indices]
    )
    label_indices, label_cosines = index.names_by_concept.indptr[index.name_concepts[name_indices]], cosines.copy()
    synonym_pairs = np.flatnonzero(label_indices != name_indices)
    label_cosines[synonym_pairs] = (
        compute_rowwise_dot(
            weighted_ngrams, query_indices[synonym_pairs], index.name_ngrams, label_indices[synonym_pairs]
        )
        / name_norms[label_indices[synonym_pairs]]
    )
    norm_ratios = name_norms[name_indices] / batch.ngram_norms[query_indices]
    query_spellings = batch.variants["canonical"].str.replace_all(" ", "", literal=True)
    queries = batch.variants["canonical", "exact_key"][query_indices]
    names = index.names["canonical", "spelling", "exact_keys"][name_indices]
    padded_queries, padded_names = (" " + side["canonical"] + " " for side in (queries, names))
    return {
        "ngram_cosine": cosines,
        "label_ngram_cosine": label_cosines,
        "query_ngram_coverage": cosines * norm_ratios,
        "name_ngram_coverage": cosines / norm_ratios,
        "is_same_spelling": (query_spellings.gather(query_indices) == names["spelling"]).to_numpy(),
        "is_exact_match": names["exact_keys"].list.contains(queries["exact_key"]).to_numpy(),
        "contains_name": pl.select(pl.lit(padded_queries).str.contains(pl.lit(padded_names), literal=True))
        .to_series()
        .to_numpy(),
    }


class _PairTokens(NamedTuple):
    """Parallel arrays over the tokens of one side, query or name, of all candidate pairs."""

    pair_indices: IntArray
    stem_ids: IntArray
    idf: FloatArray
    is_head: BoolArray

    def compute_weighted_mean(self, values: FloatArray | BoolArray) -> FloatArray:
        """Return, per pair, the IDF-weighted mean of `values` over its tokens."""
        return np.bincount(self.pair_indices, self.idf * values) / np.bincount(self.pair_indices, self.idf)


def compute_token_features(
    index: SearchIndex, batch: QueryBatch, query_indices: IntArray, name_indices: IntArray
) -> dict[str, FloatArray]:
    """Return the token overlap features of the query and of the name.

    `coverage` is the IDF-weighted fraction of one side's tokens that the other side has; `soft_coverage` also credits
    similar tokens. `max_unmatched_idf` and `log_unmatched_count` measure the remainder. The query's `synonym_coverage`,
    `ancestor_coverage` and `definition_coverage` cumulatively add the stems of the concept's other names, its ancestors
    and its definition. The `differentia` of a name are the tokens that its ancestors lack.
    """
    pair_count, concepts = len(query_indices), index.name_concepts[name_indices]
    idf = np.append(index.token_vectorizer.idf, max_idf := index.token_vectorizer.idf.max())
    pair_indices, query_token_ids = batch.token_ids.gather_rows(query_indices)
    stem_ids = index.lookup_stem_ids(batch.vocabulary)[query_token_ids]
    index_token_ids = batch.index_token_ids[query_token_ids]
    is_query_head = query_token_ids == batch.head_token_ids[query_indices][pair_indices]
    query = _PairTokens(pair_indices, stem_ids, idf[index_token_ids], is_query_head)
    pair_indices, name_token_ids = index.get_ragged_array("name_tokens").gather_rows(name_indices)
    is_name_head = name_token_ids == index.names["head"].to_numpy()[name_indices][pair_indices]
    name = _PairTokens(pair_indices, index.arrays["token_stems"][name_token_ids], idf[name_token_ids], is_name_head)

    # The cross product of the query's and the name's tokens, per pair.
    query_entries, name_entries = _group_positions(name.pair_indices, pair_count).gather_rows(query.pair_indices)
    is_same_token = index_token_ids[query_entries] == name_token_ids[name_entries]
    similarities = _compute_token_similarities(
        index, batch, query_token_ids[query_entries], name_token_ids[name_entries]
    )
    is_same_stem = query.stem_ids[query_entries] == name.stem_ids[name_entries]
    similarities = np.maximum(similarities, _SAME_STEM_SIMILARITY * is_same_stem)
    head_similarities = similarities * query.is_head[query_entries] * name.is_head[name_entries]
    features = {"head_similarity": _compute_group_max(query.pair_indices[query_entries], head_similarities, pair_count)}
    match_scores = {}
    for prefix, side, entries in (("query", query, query_entries), ("name", name, name_entries)):
        token_count = len(side.pair_indices)
        match_scores[prefix] = scores = _compute_group_max(entries, similarities, token_count)
        features |= {
            f"{prefix}_coverage": side.compute_weighted_mean(_compute_group_max(entries, is_same_token, token_count)),
            f"{prefix}_soft_coverage": side.compute_weighted_mean(scores),
            f"{prefix}_max_unmatched_idf": _compute_group_max(
                side.pair_indices, side.idf * (1 - scores) / max_idf, pair_count
            ),
            f"{prefix}_log_unmatched_count": np.log1p(np.bincount(side.pair_indices, 1 - scores)),
            f"{prefix}_head_coverage": _compute_group_max(side.pair_indices, scores * side.is_head, pair_count),
        }
    scores = match_scores["query"]
    for source in ("synonym", "ancestor", "definition"):
        unmatched = np.flatnonzero(scores < 1)
        source_stems = index.get_ragged_array(f"{source}_stems")
        scores[
            unmatched[source_stems.contains_values(concepts[query.pair_indices[unmatched]], query.stem_ids[unmatched])]
        ] = 1
        features[f"query_{source}_coverage"] = query.compute_weighted_mean(scores)
    is_differentia = ~index.get_ragged_array("ancestor_stems").contains_values(
        concepts[name.pair_indices], name.stem_ids
    )
    min_coverage = np.minimum(features["query_coverage"], features["name_coverage"])
    return features | {
        "differentia_unmatched_fraction": name.compute_weighted_mean((1 - match_scores["name"]) * is_differentia),
        "differentia_matched_fraction": name.compute_weighted_mean(match_scores["name"] * is_differentia),
        "squared_joint_coverage": (features["query_ancestor_coverage"] * features["name_soft_coverage"]) ** 2,
        "is_same_token_set": (min_coverage > FULL_COVERAGE).astype(np.float32),
    }


def compute_prior_features(index: SearchIndex, name_indices: IntArray) -> dict[str, FloatArray]:
    """Return the query-independent features of each name and its concept.

    `lacks_synonyms` is 0 for a concept with synonyms, and otherwise the fraction of concepts that have some.
    """
    concepts = index.name_concepts[name_indices]
    names = index.names.select("weight", "role", "homonym_count")[name_indices]
    known_counts, name_counts = np.bincount(index.name_concepts, index.is_known), index.names_by_concept.row_lengths
    return {
        "name_weight": names["weight"].to_numpy(),
        "is_label": (names["role"] == "label").to_numpy(),
        "is_known": (names["role"] == "known").to_numpy(),
        "log_known_count": np.log1p(known_counts[concepts]),
        "log_name_count": np.log(name_counts[concepts] - known_counts[concepts].clip(0, name_counts[concepts] - 1)),
        "log_descendant_count": np.log1p(index.arrays["descendant_counts"][concepts]),
        "lacks_synonyms": (name_counts[concepts] == 1) * np.mean(name_counts > 1),
        "log_homonym_count": np.log(names["homonym_count"].to_numpy()),
        "log_ancestor_count": np.log(index.get_ragged_array("ancestors").row_lengths[concepts]),
        "has_definition": index.get_ragged_array("definition_stems").row_lengths[concepts] > 0,
        "has_children": index.arrays["descendant_counts"][concepts] > 0,
    }


def compute_vote_features(
    index: SearchIndex, query_indices: IntArray, concepts: IntArray, cosines: FloatArray
) -> dict[str, NDArray[Any]]:
    """Return the votes that each candidate gets from its descendants and from its ancestors.

    The voters of a query are its `_VOTER_COUNT` nearest candidates, weighted by a softmax over `cosines`.
    """
    candidates = pl.DataFrame(
        {"query_index": query_indices, "concept": concepts, "vote": np.exp(_INVERSE_TEMPERATURE * cosines)}
    )
    vote = pl.col("vote")
    voters = candidates.filter(vote.rank("ordinal", descending=True).over("query_index") <= _VOTER_COUNT).with_columns(
        vote / vote.sum().over("query_index")
    )
    voters_by_query = _group_positions(voters["query_index"].to_numpy(), query_indices.max() + 1)
    pair_indices, voter_rows = voters_by_query.gather_rows(query_indices)
    candidate_concepts, voter_concepts = concepts[pair_indices], voters["concept"].to_numpy()[voter_rows]
    ancestors = index.get_ragged_array("ancestors")
    votes = voters["vote"].to_numpy()[voter_rows] * (candidate_concepts != voter_concepts)
    return {
        "descendant_votes": np.bincount(
            pair_indices, votes * ancestors.contains_values(voter_concepts, candidate_concepts), len(query_indices)
        ),
        "ancestor_votes": np.bincount(
            pair_indices, votes * ancestors.contains_values(candidate_concepts, voter_concepts), len(query_indices)
        ),
    }


def _compute_token_similarities(
    index: SearchIndex, batch: QueryBatch, query_token_ids: IntArray, name_token_ids: IntArray
) -> FloatArray:
    """Return a similarity in [0, 1] for each pair of tokens, from the cosine of their learned embeddings."""
    vocabulary_size = len(index.token_vectorizer.vocabulary)
    pair_keys, inverse = np.unique(
        query_token_ids.astype(np.int64) * vocabulary_size + name_token_ids, return_inverse=True
    )
    cosines = compute_dense_rowwise_dot(
        index.embed_texts(batch.vocabulary),
        pair_keys // vocabulary_size,
        index.arrays["token_vectors"],
        pair_keys % vocabulary_size,
    )
    similarities = (cosines - _UNRELATED_TOKEN_COSINE) / (_EQUIVALENT_TOKEN_COSINE - _UNRELATED_TOKEN_COSINE)
    return similarities.clip(0, 1)[inverse]


def _compute_group_max(group_indices: IntArray, values: FloatArray | BoolArray, group_count: int) -> FloatArray:
    """Return the maximum of the non-negative `values` per group, or 0 for an empty group."""
    maxima = np.zeros(group_count, np.float32)
    np.maximum.at(maxima, group_indices, values.astype(np.float32, copy=False))
    return maxima


def _group_positions(group_indices: IntArray, group_count: int) -> RaggedArray:
    """Return, per group, its positions in the sorted `group_indices`."""
    indptr = np.searchsorted(group_indices, np.arange(group_count + 1))
    return RaggedArray(indptr, np.arange(len(group_indices), dtype=np.int32))
