"""Candidate generation. Candidates are parallel arrays of query indices and concepts."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, RaggedArray
from ontogauge.retrieval.ivf import IVFIndex
from ontogauge.text.normalization import tokenize_texts

_OVERSAMPLING_FACTOR = 5  # Texts retrieved per requested concept, since a concept has several texts.
_MAX_RANK_FOR_PARENTS = 4
_MAX_PARENTS = 3
_MAX_SPAN_LENGTH = 4  # Tokens.
_MAX_HOMONYMS = 30


def retrieve_by_vector(
    vector_index: IVFIndex, parents: RaggedArray, query_vectors: FloatArray, query_indices: IntArray, top_k: int
) -> IndexPairs:
    """Retrieve for `query_indices` the `top_k` concepts with the nearest texts, and the `parents` of the first few."""
    text_indices, cosines = vector_index.search_top_k(query_vectors[query_indices], _OVERSAMPLING_FACTOR * top_k)
    concepts = vector_index.concepts[text_indices]
    order = np.argsort(concepts, axis=1, kind="stable")
    is_first_hit = np.empty(concepts.shape, bool)
    sorted_concepts = np.take_along_axis(concepts, order, axis=1)
    np.put_along_axis(is_first_hit, order, np.diff(sorted_concepts, prepend=-1) != 0, axis=1)
    ranks = np.where(is_first_hit & (cosines > 0), is_first_hit.cumsum(axis=1), top_k + 1)
    (hit_queries, _), (top_hit_queries, _) = np.nonzero(ranks <= top_k), np.nonzero(ranks <= _MAX_RANK_FOR_PARENTS)
    positions, parent_concepts = parents.gather_rows(concepts[ranks <= _MAX_RANK_FOR_PARENTS], _MAX_PARENTS)
    return (
        query_indices[np.concatenate([hit_queries, top_hit_queries[positions]])],
        np.concatenate([concepts[ranks <= top_k], parent_concepts]),
    )


def retrieve_by_name(names: pl.DataFrame, forms: pl.Series) -> IndexPairs:
    """Retrieve the concepts of the `names` whose `spelling` is that of one of `forms`, or of a token span of it."""
    tokens, row, span = tokenize_texts(forms), pl.col("row"), pl.lit("")
    span_tables = [forms.str.replace_all(" ", "", literal=True).to_frame("spelling").with_row_index("row")]
    for offset in range(_MAX_SPAN_LENGTH):
        span = span + pl.col("token").shift(-offset)
        is_within_text = tokens.select(row == row.shift(-offset)).to_series()
        span_tables.append(tokens.select("row", spelling=span).filter(is_within_text))
    targets = names.filter(pl.col("homonym_count") <= _MAX_HOMONYMS).select("concept", "spelling")
    matches = pl.concat(span_tables).join(targets, on="spelling")
    return matches["row"].to_numpy(), matches["concept"].to_numpy()


def group_pairs(pair_lists: Sequence[IndexPairs], row_count: int) -> RaggedArray:
    """Merge `pair_lists` of (row, value) into a ragged array of `row_count` sorted rows without duplicates."""
    rows, values = (np.concatenate(arrays) for arrays in zip(*pair_lists, strict=True))
    return RaggedArray.from_pairs(rows, values, row_count)
