"""The ranked candidates of each text: curated terms first, then predicted terms or parents."""

from dataclasses import dataclass

import polars as pl

from ontogauge.annotation.known_annotations import KnownAnnotations
from ontogauge.annotation.term_prediction import describe_rejection, predict_terms, resolve_identifiers
from ontogauge.linkage.search.retriever import ConceptRetriever
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.encoder import Encoder

_PREDICTION_SCHEMA = {
    "row": pl.UInt32,
    "iri": pl.String,
    "relation": pl.String,
    "confidence": pl.Float64,
    "reason": pl.String,
}
_ROW = pl.col("row")
_REJECTION_SCHEMA = {"row": pl.UInt32, "reason": pl.String}


@dataclass(frozen=True, eq=False)
class CandidateRanker:
    """Ranks the terms of `ontology` for texts or, if `should_predict_parents`, the parents of new terms."""

    ontology: Ontology
    known: KnownAnnotations
    should_predict_parents: bool
    encoder: Encoder | None
    seed: int

    def rank_candidates(self, texts: pl.DataFrame, top_k: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return at least the `top_k` candidates of each of `texts` (`text` and `definition`), and the rejections.

        Candidates have `row` (of `texts`), `iri` (null if known to have no term), `relation`, `confidence`, `reason`,
        `is_known` and `rank`. Rejections have `row` and `reason`, for texts that contradict their best candidate.
        """
        accepted, rejected = self.known.lookup_verdicts(texts["text"])
        # A text with an accepted verdict needs no retrieval, unless further candidates are requested.
        resolved = accepted.filter(pl.col("iri").is_null() | (top_k == 1))
        queries = texts.with_row_index("row").join(resolved, on="row", how="anti", maintain_order="left")
        excluded = pl.concat([rejected, accepted.drop("relation")])
        retrieval_k = top_k + excluded["row"].unique_counts().to_numpy().max(initial=0)
        predictions, rejections = self._predict_candidates(queries, retrieval_k)
        predictions = predictions.join(excluded, on=["row", "iri"], how="anti", maintain_order="left")
        curated = accepted.with_columns(confidence=1.0, reason=pl.lit("known"))
        candidates = (
            pl.concat([curated.with_columns(is_known=True), predictions.with_columns(is_known=False)])
            .sort("row", maintain_order=True)
            .with_columns(rank=pl.int_range(1, pl.len() + 1, dtype=pl.UInt32).over("row"))
        )
        return candidates, rejections

    def _predict_candidates(self, queries: pl.DataFrame, top_k: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return predictions and rejections, keyed by the `row` column of `queries`."""
        ontology, encoder, seed = self.ontology, self.encoder, self.seed
        rejections = pl.DataFrame(schema=_REJECTION_SCHEMA)
        if queries.is_empty():
            return pl.DataFrame(schema=_PREDICTION_SCHEMA), rejections
        if self.should_predict_parents:
            from ontogauge.annotation.parent_prediction import predict_parents

            predictions = predict_parents(ontology, queries.drop("row"), top_k, encoder, seed)
        else:
            retriever = ConceptRetriever(
                ontology, known=self.known.build_name_table(ontology), encoder=encoder, seed=seed
            )
            predictions, rejections = _retrieve_terms(retriever, queries["text"], top_k, seed)
        predictions, rejections = (
            table.with_columns(row=queries["row"].gather(table["row"])) for table in (predictions, rejections)
        )
        predictions = predictions.with_columns(iri=ontology.iris.gather(predictions["concept"]))
        return predictions.select(list(_PREDICTION_SCHEMA)), rejections


def _retrieve_terms(
    retriever: ConceptRetriever, texts: pl.Series, top_k: int, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the predicted terms of `texts`, and a `reason` for each text whose best candidate is rejected."""
    candidates, rejection_reason = retriever.search_concepts(texts, top_k), pl.col("rejection_reason")
    accepted = candidates.filter(rejection_reason.is_null()).filter(pl.int_range(pl.len()).over("row") < top_k)
    rejected = candidates.filter(_ROW.is_first_distinct(), rejection_reason.is_not_null())
    rejected_names = retriever.index.names["text"].gather(rejected["name_index"])
    reason = pl.format("it resembles '{}', but {}", rejected_names, describe_rejection(rejection_reason))
    text_matches = predict_terms(retriever, texts, accepted, seed)
    id_matches = resolve_identifiers(retriever.ontology, texts)
    predictions = pl.concat([id_matches, text_matches.join(id_matches, on="row", how="anti", maintain_order="left")])
    return predictions, rejected.select("row", reason=reason)
