"""Pairwise scores between all sets of a collection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

import numpy as np
import polars as pl

from ontogauge.formats.frames import FrameT
from ontogauge.ontology.arrays import FloatArray


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(Generic[FrameT]):
    """The scores of all pairs of sets, from `Measure.cohort`.

    Attributes:
        ids: the id of each set, in order of first appearance.
        scores: the symmetric score matrix, with rows and columns in the order of `ids`.
        definition: a description of the score.
    """

    ids: list[str]
    scores: FloatArray
    definition: str
    _convert_table: Callable[[pl.DataFrame], FrameT]

    def __repr__(self) -> str:
        return f"<Cohort of {len(self.ids):,} sets>"

    @property
    def distances(self) -> FloatArray:
        """The mean of two sets' self-scores minus their score, which is 1 − score for a measure with maximum 1.

        The matrix is exactly symmetric with a zero diagonal, as `scipy.spatial.distance.squareform` requires.
        """
        self_scores = self.scores.diagonal()
        return np.asarray(((self_scores[:, np.newaxis] + self_scores) / 2 - self.scores).clip(0))

    def table(self, *, distances: bool = False) -> FrameT:
        """Return `set_id` and one column per set: a pandas data frame if the sets were one, and otherwise polars.

        Args:
            distances: whether the cells are `distances` instead of `scores`.
        """
        matrix = pl.DataFrame(self.distances if distances else self.scores, self.ids, orient="col")
        return self._convert_table(
            matrix.insert_column(0, pl.Series("set_id" + "_" * ("set_id" in self.ids), self.ids))
        )
