"""Mappings composed through background ontologies."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import FloatArray, IndexPairs, merge_unique_pairs

_PAIR_COLUMNS = ["first", "second"]
_MIN_MISMATCH_CONFIDENCE = 0.8  # Of both background mappings, for `background_mismatch`.


@dataclass(frozen=True, eq=False)
class BackgroundMappings:
    """Mappings from the entities of both sides into background ontologies.

    Attributes:
        table: `entity`, `side`, `background` (the ontology's index), `background_id` (the mapped id) and `confidence`.
    """

    table: pl.DataFrame

    @classmethod
    def create_empty(cls) -> "BackgroundMappings":
        schema = {
            "entity": pl.Int32,
            "side": pl.UInt8,
            "background": pl.Int32,
            "background_id": pl.String,
            "confidence": pl.Float64,
        }
        return cls(pl.DataFrame(schema=schema))

    @property
    def composed_mappings(self) -> pl.DataFrame:
        """The best composition per pair `first`, `second`: its `background_id` and `background_confidence`.

        `background_confidence` is the product of the two mappings' confidences.
        """
        source, target = (self.table.filter(pl.col("side") == side) for side in (0, 1))
        compositions = source.join(target, on=["background", "background_id"]).select(
            "background_id",
            first="entity",
            second="entity_right",
            background_confidence=pl.col("confidence") * pl.col("confidence_right"),
        )
        return compositions.sort("background_confidence", "background_id").unique(_PAIR_COLUMNS, keep="last")

    def get_composed_pairs(self, min_confidence: float) -> IndexPairs:
        """Return the pairs whose `background_confidence` exceeds `min_confidence`."""
        mappings = self.composed_mappings.filter(pl.col("background_confidence") > min_confidence)
        return merge_unique_pairs((mappings["first"].to_numpy(), mappings["second"].to_numpy()))

    def compare_pairs(self, pairs: IndexPairs) -> dict[str, FloatArray | pl.Series]:
        """Return `background_confidence`, `background_id` and `background_mismatch` for `pairs`.

        `background_mismatch` is 1 where both endpoints map into one background ontology, but to different entities.
        """
        table = pl.DataFrame(dict(zip(_PAIR_COLUMNS, pairs, strict=True))).join(
            self.composed_mappings, on=_PAIR_COLUMNS, how="left", maintain_order="left"
        )
        is_mismatch = np.zeros(table.height, bool)
        for mappings in self.table.filter(pl.col("confidence") > _MIN_MISMATCH_CONFIDENCE).partition_by("background"):
            is_mismatch |= np.isin(pairs, mappings["entity"].to_numpy()).all(axis=0)
        is_mismatch &= table["background_confidence"].is_null().to_numpy()
        return {
            "background_confidence": table["background_confidence"].fill_null(0),
            "background_id": table["background_id"],
            "background_mismatch": is_mismatch.astype(np.float32),
        }
