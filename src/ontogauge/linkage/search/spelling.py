"""Spelling correction against the vocabulary of an ontology."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import distance, process

from ontogauge.linkage.search.index import SearchIndex
from ontogauge.retrieval.tfidf import lookup_indices

_MIN_LENGTH_FOR_ONE_EDIT = 5
_MIN_LENGTH_FOR_TWO_EDITS = 10
_CORRECTION_SCHEMA = {"token": pl.String, "best": pl.String, "alternative": pl.String, "cost": pl.Float64}
_TOKEN = pl.col("token")
# Typos seldom change the first letter, and tokens that differ there are mostly different words. A typo may prevent
# lemmatization of a plural, so a token that ends in s is also compared with plurals.
_BLOCKING_KEYS = (_TOKEN.str.head(1).alias("initial"), _TOKEN.str.ends_with("s").alias("is_plural"))


def suggest_corrections(index: SearchIndex, tokens: pl.Series) -> pl.DataFrame:
    """Return corrections for the out-of-vocabulary `tokens` within one edit of the vocabulary, or two if they are long.

    `token` is the misspelled token. `best` is the most frequent token at the minimum edit distance, and `alternative`
    the second most frequent, or else `best` again. `cost` is proportional to the edits per character.
    """
    oov_tokens = tokens.filter(lookup_indices(index.token_vectorizer.vocabulary, tokens) < 0).to_frame("token")
    oov_tokens = oov_tokens.filter(_TOKEN.str.contains(rf"^\p{{L}}{{{_MIN_LENGTH_FOR_ONE_EDIT},}}$"))
    vocabulary = index.token_vectorizer.vocabulary.gather(np.argsort(-index.arrays["token_frequencies"], kind="stable"))
    initials, corrections = vocabulary.str.head(1), [pl.DataFrame(schema=_CORRECTION_SCHEMA)]
    for (initial, is_plural), block in oov_tokens.group_by(_BLOCKING_KEYS):
        if len(targets := vocabulary.filter(initials == initial)):
            typos = block["token"]
            distances = _compute_edit_distances(typos, targets)
            if is_plural:
                np.minimum(distances, _compute_edit_distances(typos, targets + "s"), out=distances)
            rows, best_indices = np.arange(block.height), distances.argmin(axis=1)
            lengths = typos.str.len_chars().to_numpy()
            min_distances = distances[rows, best_indices]
            distances[rows, best_indices] += 1
            has_tie = distances.min(axis=1) == min_distances
            alternative_indices = np.where(has_tie, distances.argmin(axis=1), best_indices)
            columns = [
                typos,
                targets.gather(best_indices),
                targets.gather(alternative_indices),
                _MIN_LENGTH_FOR_ONE_EDIT * min_distances / lengths,
            ]
            candidates = pl.DataFrame(dict(zip(_CORRECTION_SCHEMA, columns, strict=True)))
            corrections.append(candidates.filter(min_distances <= 1 + (lengths >= _MIN_LENGTH_FOR_TWO_EDITS)))
    return pl.concat(corrections)


def _compute_edit_distances(tokens: pl.Series, targets: pl.Series) -> NDArray[np.uint8]:
    """Return the optimal string alignment distances of `tokens` × `targets`, capped at 3."""
    return process.cdist(
        tokens.to_list(), targets.to_list(), scorer=distance.OSA.distance, score_cutoff=2, dtype=np.uint8
    )
