"""Predict which of two names is narrower, by logistic regression on their differing tokens."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ontogauge.learn.logistic import compute_sigmoid
from ontogauge.linkage.names.comparison import find_unshared_tokens
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, RaggedArray
from ontogauge.ontology.model import Ontology
from ontogauge.text.canonicalization import canonicalize_names
from ontogauge.text.normalization import tokenize_texts

_HASH_BUCKET_COUNT = 2**17  # Tokens and token pairs are hashed, so the model needs no vocabulary.
_MAX_TRAINING_EDGES = 100_000
_MAX_PAIRED_TOKENS = 3  # Token-pair features are omitted if a name has more unshared tokens.
_ITERATION_COUNT = 30
_LEARNING_RATE = 0.5
_L2_PENALTY = 1.0
# Prior log-odds for containing the other name's tokens, and for each additional token.
_PRIOR_WEIGHTS = (3.0, 0.3)
_HASH_MULTIPLIER = 0x9E3779B1  # Knuth's multiplicative hash.


@dataclass(frozen=True, eq=False)
class _HashedNames:
    """Each name's set of `tokens`, as indices into `token_hashes`."""

    tokens: RaggedArray
    token_hashes: IntArray

    @classmethod
    def from_texts(cls, texts: pl.Series) -> Self:
        tokens = tokenize_texts(canonicalize_names(texts))
        vocabulary = tokens["token"].unique().sort()
        token_ids = (tokens["token"].rank("dense") - 1).to_numpy()
        return cls.from_tokens(RaggedArray.from_pairs(tokens["row"].to_numpy(), token_ids, len(texts)), vocabulary)

    @classmethod
    def from_tokens(cls, tokens: RaggedArray, vocabulary: pl.Series) -> Self:
        # CRC-32, unlike the polars hash, is stable across versions, so weights can be stored.
        return cls(tokens, np.array([zlib.crc32(token.encode()) for token in vocabulary.to_list()], np.int64))

    def vectorize_differences(self, first: IntArray, second: IntArray) -> csr_array:
        """Return one feature row per name pair; swapping `first` and `second` negates it."""
        first_only, second_only = (
            find_unshared_tokens(self.tokens, first, second),
            find_unshared_tokens(self.tokens, second, first),
        )
        is_small_difference = np.maximum(first_only.row_lengths, second_only.row_lengths) <= _MAX_PAIRED_TOKENS
        entries = np.flatnonzero(is_small_difference[first_only.row_indices])
        positions, second_tokens = second_only.gather_rows(first_only.row_indices[entries])
        first_hashes = self.token_hashes[first_only.indices[entries[positions]]]
        second_hashes = self.token_hashes[second_tokens]
        min_hashes, max_hashes = np.minimum(first_hashes, second_hashes), np.maximum(first_hashes, second_hashes)
        pair_buckets = (min_hashes % _HASH_BUCKET_COUNT * _HASH_MULTIPLIER + max_hashes) % _HASH_BUCKET_COUNT
        all_rows, bucket_offset = np.arange(len(first)), len(_PRIOR_WEIGHTS)
        triplets: list[tuple[IntArray, IntArray | int, IntArray | int]] = [
            (all_rows, 0, np.sign(first_only.row_lengths) - np.sign(second_only.row_lengths)),
            (all_rows, 1, first_only.row_lengths - second_only.row_lengths),
            (first_only.row_indices, bucket_offset + self.token_hashes[first_only.indices] % _HASH_BUCKET_COUNT, 1),
            (second_only.row_indices, bucket_offset + self.token_hashes[second_only.indices] % _HASH_BUCKET_COUNT, -1),
            (
                first_only.row_indices[entries[positions]],
                bucket_offset + pair_buckets,
                np.sign(first_hashes - second_hashes),
            ),
        ]
        rows, columns, values = map(
            np.concatenate, zip(*(np.broadcast_arrays(*triplet) for triplet in triplets), strict=True)
        )
        shape = (len(first), bucket_offset + _HASH_BUCKET_COUNT)
        return csr_array((values.astype(np.float32), (rows, columns)), shape=shape)


@dataclass(frozen=True, eq=False)
class DirectionModel:
    """Predicts the log-odds that the first of two related names is narrower rather than broader; 0 is undecided."""

    weights: NDArray[np.float32]

    @classmethod
    def fit(cls, ontologies: Sequence[Ontology], seed: int = 0) -> Self:
        """Fit on the labels and is-a edges of `ontologies`."""
        offsets = np.cumsum([0, *map(len, ontologies)])
        edges = [(ontology.hierarchy.parents, offset) for ontology, offset in zip(ontologies, offsets, strict=False)]
        children = np.concatenate([parents.row_indices + offset for parents, offset in edges])
        parents = np.concatenate([parents.indices + offset for parents, offset in edges])
        names = _HashedNames.from_texts(pl.concat([ontology.labels for ontology in ontologies]))
        return cls._fit_edges(names, (children, parents), seed)

    @classmethod
    def fit_lexicon(cls, lexicon: Lexicon, seed: int = 0, held_out_entities: IntArray | None = None) -> Self:
        """Fit on the tokenized names of `lexicon`, without the edges from `held_out_entities` to their parents."""
        parents = lexicon.entities.hierarchy.parents
        is_training = (
            np.ones(len(parents.indices), bool)
            if held_out_entities is None
            else ~np.isin(parents.row_indices, held_out_entities)
        )
        _, edges = _get_label_pairs(lexicon, (parents.row_indices[is_training], parents.indices[is_training]))
        return cls._fit_edges(_HashedNames.from_tokens(lexicon.token_ids, lexicon.vocabulary), edges, seed)

    def score_text_pairs(self, first: pl.Series, second: pl.Series) -> FloatArray:
        """Return the log-odds that each text of `first` is narrower than that of `second`."""
        texts = pl.concat([first.cast(pl.String), second.cast(pl.String)]).fill_null("")
        unique_texts = texts.unique().sort()
        text_ids = (texts.rank("dense") - 1).to_numpy()
        name_pairs = text_ids[: len(first)], text_ids[len(first) :]
        return self._compute_log_odds(_HashedNames.from_texts(unique_texts), name_pairs)

    def score_entity_pairs(self, lexicon: Lexicon, pairs: IndexPairs) -> FloatArray:
        """Return the log-odds for `pairs` of entities, from their labels; 0 where one has no name."""
        pair_indices, label_pairs = _get_label_pairs(lexicon, pairs)
        log_odds = np.zeros(len(pairs[0]), np.float32)
        names = _HashedNames.from_tokens(lexicon.token_ids, lexicon.vocabulary)
        log_odds[pair_indices] = self._compute_log_odds(names, label_pairs)
        return log_odds

    def _compute_log_odds(self, names: _HashedNames, name_pairs: IndexPairs) -> FloatArray:
        log_odds: FloatArray = names.vectorize_differences(*name_pairs) @ self.weights
        return log_odds

    @classmethod
    def _fit_edges(cls, names: _HashedNames, edges: IndexPairs, seed: int) -> Self:
        """Run full-batch Adagrad on the (child, parent) name pairs `edges`, with an L2 penalty toward the prior.

        The features are antisymmetric, so reversed edges are not needed as negative examples.
        """
        sample = np.sort(np.random.default_rng(seed).permutation(len(edges[0]))[:_MAX_TRAINING_EDGES])
        features = names.vectorize_differences(edges[0][sample], edges[1][sample])
        weights = np.zeros(features.shape[1], np.float32)
        weights[: len(_PRIOR_WEIGHTS)] = _PRIOR_WEIGHTS
        active_columns, columns = np.unique(features.indices, return_inverse=True)
        features = csr_array((features.data, columns, features.indptr), shape=(len(sample), len(active_columns)))
        prior, active_weights = weights[active_columns], weights[active_columns]
        squared_gradient_sum = np.ones(len(active_columns), np.float32)
        for _ in range(_ITERATION_COUNT):
            gradient = _L2_PENALTY * (active_weights - prior) - features.T @ compute_sigmoid(
                -(features @ active_weights)
            )
            squared_gradient_sum += gradient**2
            active_weights -= _LEARNING_RATE * gradient / np.sqrt(squared_gradient_sum)
        weights[active_columns] = active_weights
        return cls(weights)


def _get_label_pairs(lexicon: Lexicon, pairs: IndexPairs) -> tuple[IntArray, IndexPairs]:
    """Return the indices of the `pairs` whose endpoints both have a name, and their highest-weighted names."""
    names = lexicon.names_by_entity
    pair_indices = np.flatnonzero((names.row_lengths[pairs[0]] > 0) & (names.row_lengths[pairs[1]] > 0))
    return pair_indices, (names.indptr[pairs[0][pair_indices]], names.indptr[pairs[1][pair_indices]])
