"""Name embeddings from a pretrained text encoder."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import polars as pl

from ontogauge.linkage.blocking import filter_compatible_pairs
from ontogauge.linkage.competition import compute_max_competing_scores
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, merge_unique_pairs
from ontogauge.retrieval.linear_algebra import normalize_rows_l2

_MIN_LANGUAGE_COVERAGE = 0.25  # Fraction of a side's named entities.
_MIN_SHARED_TOKEN_FRACTION = 0.1  # Fraction of the smaller side's token occurrences.
_MIN_TRANSLATION_COSINE = 0.8  # After centering.
_CENTERING_PSEUDOCOUNT = 30  # Names; shrinks the mean of a small side toward 0.


class TextEncoder(Protocol):
    """A model that embeds texts as the rows of a matrix."""

    def encode(self, texts: Sequence[str]) -> FloatArray: ...


def has_shared_language(lexicon: Lexicon) -> bool:
    """Return whether one language covers `_MIN_LANGUAGE_COVERAGE` of both sides.

    If any label has no language tag, the sides must also share `_MIN_SHARED_TOKEN_FRACTION` of their tokens.
    """
    entities = lexicon.entities
    sides = entities.sides[lexicon.entity_indices]
    names = lexicon.table.select("entity", "language", side=pl.Series(sides))
    groups = names.with_columns(total=pl.col("entity").n_unique().over("side")).group_by("language", "side")
    coverage = groups.agg(fraction=pl.col("entity").n_unique() / pl.col("total").first())
    if not coverage.filter(pl.col("fraction") >= _MIN_LANGUAGE_COVERAGE)["language"].is_duplicated().any():
        return False
    if (entities.texts.filter(role="label")["language"] != "").all():
        return True
    tokens_by_side = (lexicon.token_ids.indices[sides[lexicon.token_ids.row_indices] == side] for side in (0, 1))
    smaller_side_tokens, larger_side_tokens = sorted(tokens_by_side, key=len)
    return bool(np.isin(smaller_side_tokens, larger_side_tokens).mean() >= _MIN_SHARED_TOKEN_FRACTION)


def encode_names(lexicon: Lexicon, encoder: TextEncoder, *, center_by_side: bool) -> FloatArray:
    """Return one centered unit vector per name.

    The cosine of unrelated texts depends on the model; centering makes it 0 for all. `center_by_side` also removes
    each side's language component.
    """
    # Only identifiers are split: accents and unspaced scripts must reach the model unchanged.
    texts = lexicon.table["text"]
    embeddings = encoder.encode(lexicon.readable_texts.zip_with(texts.str.contains(r"_|\p{Ll}\p{Lu}"), texts).to_list())
    vectors: FloatArray = embeddings - embeddings.mean(axis=0)
    for side in (0, 1) if center_by_side else ():
        is_on_side = lexicon.entities.sides[lexicon.entity_indices] == side
        vectors[is_on_side] -= vectors[is_on_side].sum(axis=0) / (is_on_side.sum() + _CENTERING_PSEUDOCOUNT)
    return normalize_rows_l2(vectors)


def find_translations(lexicon: Lexicon, name_vectors: FloatArray, name_pairs: IndexPairs) -> IndexPairs:
    """Return the entity pairs of `name_pairs` that are mutual nearest neighbors above `_MIN_TRANSLATION_COSINE`."""
    first, second = lexicon.entity_indices[name_pairs[0]], lexicon.entity_indices[name_pairs[1]]
    cosines = np.einsum("ij,ij->i", name_vectors[name_pairs[0]], name_vectors[name_pairs[1]])
    max_cosines = pl.DataFrame({"first": first, "second": second, "cosine": cosines}).group_by("first", "second").max()
    first, second, cosines = (column.to_numpy() for column in max_cosines)
    competing_cosines = np.maximum(
        compute_max_competing_scores(first, cosines), compute_max_competing_scores(second, cosines)
    )
    is_translation = cosines > np.maximum(competing_cosines, _MIN_TRANSLATION_COSINE)
    return filter_compatible_pairs(
        lexicon.entities, merge_unique_pairs((first[is_translation], second[is_translation]))
    )


def get_label_vectors(lexicon: Lexicon, name_vectors: FloatArray) -> FloatArray:
    """Return, per entity, the vector of its highest-weighted name, or zeros if it has no name."""
    named_entities: IntArray = np.flatnonzero(lexicon.names_by_entity.row_lengths)
    label_vectors = np.zeros((len(lexicon.entities), name_vectors.shape[1]), np.float32)
    label_vectors[named_entities] = name_vectors[lexicon.names_by_entity.indptr[named_entities]]
    return label_vectors
