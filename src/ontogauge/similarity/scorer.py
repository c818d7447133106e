"""The interface that each kind of measure implements. Concepts are row indices, and higher scores mean more similar."""

from abc import ABC, abstractmethod

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import FloatArray, IntArray

_MATRIX_BATCH_SIZE = 8_000_000  # Matrix entries.


class Scorer(ABC):
    """Symmetric, non-negative float32 scores, where no concept scores higher with another than with itself."""

    vectors: FloatArray | None = None

    @abstractmethod
    def score_pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        """Return the score of `left[i]` and `right[i]` for each i."""

    @abstractmethod
    def score_matrix(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Return the score matrix, `rows` × `columns`."""

    @abstractmethod
    def explain_pairs(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        """Return one row per pair, with the quantities from which `score_pairs` computes its score."""


def score_matrix_in_batches(scorer: Scorer, rows: IntArray, columns: IntArray) -> FloatArray:
    """Return `scorer.score_matrix(rows, columns)`, computed in batches of rows to bound temporary memory."""
    if len(rows) > len(columns):
        return score_matrix_in_batches(scorer, columns, rows).T
    scores = np.empty((len(rows), len(columns)), np.float32)
    rows_per_batch = _MATRIX_BATCH_SIZE // max(len(columns), 1) + 1
    for start in range(0, len(rows), rows_per_batch):
        scores[start : start + rows_per_batch] = scorer.score_matrix(rows[start : start + rows_per_batch], columns)
    return scores
