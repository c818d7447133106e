"""Curated annotations: the terms that a curator has accepted or rejected for texts."""

from dataclasses import dataclass

import polars as pl

from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.ontology.model import Ontology
from ontogauge.text.analysis import build_exact_key

_TEXT = pl.col("text")
_RELATION = pl.col("relation")


@dataclass(frozen=True, eq=False)
class KnownAnnotations:
    """`verdicts` has the columns `text`, `iri` (null for "no term"), `relation` and `is_negated`, in input order."""

    verdicts: pl.DataFrame

    @classmethod
    def from_history(cls, history: CurationHistory) -> "KnownAnnotations":
        return cls(history.verdicts.rename({"subject": "text", "object": "iri"}))

    def build_name_table(self, ontology: Ontology) -> pl.DataFrame:
        """Return `text` and `concept` for the accepted mappings into `ontology`, to be indexed as additional names."""
        accepted = self.verdicts.filter(~pl.col("is_negated"), _RELATION != "different")
        concepts = ontology.iris.to_frame().with_row_index("concept")
        return accepted.join(concepts, on="iri").select("text", "concept").unique().sort(pl.all())

    def lookup_verdicts(self, texts: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the accepted and the rejected verdicts on `texts`, with the index of the text as `row`.

        Case and whitespace are ignored, unless some verdict matches a text verbatim.
        """
        queries = texts.to_frame("query").with_row_index("row").with_columns(key=build_exact_key(pl.col("query")))
        matches = queries.join(
            self.verdicts.with_columns(key=build_exact_key(_TEXT)), on="key", maintain_order="left_right"
        )
        is_verbatim = pl.col("query") == _TEXT
        matches = matches.filter(is_verbatim | ~is_verbatim.any().over("row"))
        is_rejected = pl.col("is_negated") | (_RELATION == "different")
        accepted = matches.filter(~is_rejected).unique(["row", "iri"], keep="first", maintain_order=True)
        accepted = accepted.sort("row", pl.col("iri").is_null(), _RELATION != "exact", maintain_order=True)
        rejected = matches.filter(is_rejected)
        return accepted.select("row", "iri", "relation"), rejected.select("row", "iri")
