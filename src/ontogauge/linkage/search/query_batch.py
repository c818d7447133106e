"""A batch of query variants, tokenized and vectorized."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ontogauge.linkage.search.index import NGRAM_SIZES, SearchIndex
from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.retrieval.tfidf import count_features, lookup_indices


@dataclass(frozen=True, eq=False)
class QueryBatch:
    """The representations of a batch of queries.

    Attributes:
        variants: one row per query, with the columns of `expand_queries`.
        ngram_vectors, ngram_norms: normalized TF-IDF rows over the index's character n-grams, and their former norms.
        vectors: the learned embeddings.
        vocabulary: the distinct tokens of this batch.
        token_ids, head_token_ids: each query's tokens and its head noun (or -1), as indices into `vocabulary`.
        index_token_ids: for each token of `vocabulary`, its id in the search index, or -1.
    """

    variants: pl.DataFrame
    ngram_vectors: csr_array
    ngram_norms: FloatArray
    vectors: FloatArray
    vocabulary: pl.Series
    token_ids: RaggedArray
    head_token_ids: IntArray
    index_token_ids: IntArray

    @classmethod
    def from_variants(cls, index: SearchIndex, variants: pl.DataFrame) -> "QueryBatch":
        forms = variants["canonical"]
        ngram_vectors, ngram_norms = index.ngram_vectorizer.vectorize_texts(forms, NGRAM_SIZES)
        token_vectors, _ = index.token_vectorizer.vectorize_texts(forms)
        vocabulary, counts = count_features(forms)
        return cls(
            variants,
            ngram_vectors,
            ngram_norms,
            index.project_features(ngram_vectors, token_vectors),
            vocabulary,
            RaggedArray(counts.indptr.astype(np.int64), counts.indices.astype(np.int32)),
            lookup_indices(vocabulary, variants["head"]),
            lookup_indices(index.token_vectorizer.vocabulary, vocabulary),
        )

    def __len__(self) -> int:
        return self.variants.height
