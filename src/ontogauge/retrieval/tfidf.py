"""TF-IDF vectors of normalized texts, over tokens or character n-grams."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ontogauge.ontology.arrays import IntArray, RaggedArray
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.text.normalization import tokenize_texts


def compute_tfidf(texts: pl.Series, ngram_sizes: tuple[int, ...] = ()) -> tuple[pl.Series, csr_array]:
    """Return the sorted vocabulary of `texts` and one unit TF-IDF row per text.

    The features are the character n-grams of `ngram_sizes` within each space-padded token, or the tokens themselves if
    `ngram_sizes` is empty.
    """
    vocabulary, counts = count_features(texts, ngram_sizes)
    return vocabulary, apply_idf(counts)


def compute_idf(matrix: csr_array) -> NDArray[np.float32]:
    """Return log(1 + row count / document frequency) for each column of `matrix`."""
    document_frequencies = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return np.asarray(np.log1p(matrix.shape[0] / np.maximum(document_frequencies, 1)), np.float32)


def apply_idf(matrix: csr_array, idf: NDArray[np.float32] | None = None) -> csr_array:
    """Replace each stored value of `matrix` by its column's `idf` (default: that of `matrix`); normalize the rows."""
    idf = compute_idf(matrix) if idf is None else idf
    return normalize_rows_l2(
        csr_array((idf[matrix.indices], matrix.indices, matrix.indptr), shape=matrix.shape), overwrite=True
    )


def lookup_indices(vocabulary: pl.Series, queries: pl.Series) -> IntArray:
    """Return the index of each of `queries` in the sorted, distinct `vocabulary`, or -1 if it is absent."""
    if vocabulary.is_empty():
        return np.full(len(queries), -1, np.int32)
    indices = vocabulary.search_sorted(queries).clip(0, len(vocabulary) - 1)
    is_present = (vocabulary.gather(indices) == queries).fill_null(False)
    return np.where(is_present.to_numpy(), indices.to_numpy().astype(np.int32), -1)


def build_incidence_matrix(rows: IntArray, columns: IntArray, shape: tuple[int, int]) -> csr_array:
    """Return a float32 matrix with a 1 at each coordinate of `rows` and `columns`; duplicates are not summed."""
    return RaggedArray.from_pairs(rows, columns, shape[0]).to_csr_matrix(shape[1])


def count_features(texts: pl.Series, ngram_sizes: tuple[int, ...] = ()) -> tuple[pl.Series, csr_array]:
    """Return the vocabulary as `compute_tfidf` does, and how many distinct tokens of each text have each feature."""
    tokens = tokenize_texts(texts)
    if not ngram_sizes:
        return _build_binary_matrix(tokens["row"], tokens["token"], len(texts))
    # Tokens repeat far more than texts do, so n-grams are extracted once per distinct token.
    token_vocabulary, text_tokens = _build_binary_matrix(tokens["row"], tokens["token"], len(texts))
    padded_tokens = (" " + token_vocabulary + " ").to_frame("padded").with_row_index("row")
    length = pl.col("padded").str.len_chars().cast(pl.Int32)
    ngrams = pl.concat(
        padded_tokens.with_columns(start=pl.int_ranges((length - size + 1).clip(1), dtype=pl.Int32))
        .explode("start")
        .select("row", ngram=pl.col("padded").str.slice(pl.col("start"), size))
        for size in ngram_sizes
    )
    ngram_vocabulary, token_ngrams = _build_binary_matrix(ngrams["row"], ngrams["ngram"], len(token_vocabulary))
    counts = text_tokens @ token_ngrams
    counts.sort_indices()
    return ngram_vocabulary, counts


def _build_binary_matrix(rows: pl.Series, features: pl.Series, row_count: int) -> tuple[pl.Series, csr_array]:
    """Return the sorted vocabulary of `features` and the matrix that marks their occurrences in `rows`."""
    vocabulary = features.unique().sort()
    entries = pl.DataFrame({"row": rows, "feature": features}).join(
        vocabulary.to_frame("feature").with_row_index("column"), on="feature"
    )
    matrix = build_incidence_matrix(
        entries["row"].to_numpy(), entries["column"].to_numpy(), (row_count, len(vocabulary))
    )
    return vocabulary.alias("feature"), matrix
