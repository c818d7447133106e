"""Searching an ontology for a batch of texts as a linkage task."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from ontogauge.learn.listwise import ListwiseRanker
from ontogauge.linkage.pipeline import CandidateGenerator, LinkageTask
from ontogauge.linkage.rules import ConfidenceRule
from ontogauge.linkage.search.candidates import retrieve_by_name, retrieve_by_vector
from ontogauge.linkage.search.features import (
    FULL_COVERAGE,
    compute_character_features,
    compute_embedding_features,
    compute_prior_features,
    compute_token_features,
    compute_vote_features,
)
from ontogauge.linkage.search.query_batch import QueryBatch
from ontogauge.linkage.search.query_expansion import VARIANT_FEATURES
from ontogauge.linkage.search.rejection import find_rejection_reasons
from ontogauge.linkage.search.scoring import SearchModel, cap_later_confidences, rank_by_softmax
from ontogauge.linkage.search.target import SearchTarget
from ontogauge.ontology.arrays import IndexPairs

_RESERVE_CANDIDATE_COUNT = 4  # Ranked beyond `top_k`, to replace rejected candidates.
_DEFAULT_RETRIEVAL_K = 16  # Concepts per query variant.
_EXACT_MATCH_RETRIEVAL_K = 5  # The same, for a text that equals a name.
_MIN_SIGNIFICANT_PROBABILITY = 0.05
_MIN_SIGNIFICANT_COSINE = 0.2  # Three standard deviations of the cosine of unrelated vectors, 1 / √256.
_PROBABILITY = pl.col("softmax_probability")
_IS_REJECTED = pl.col("rejection_reason").is_not_null()
_RESULT_FEATURES = (
    *("is_same_spelling", "is_same_token_set", "is_exact_match", "is_shortened"),
    *("deep_name_cosine", "deep_definition_cosine"),
    *("query_soft_coverage", "name_soft_coverage", "query_synonym_coverage"),
    *("query_log_unmatched_count", "name_log_unmatched_count"),
)
_RESULT_SCHEMA = pl.Schema(
    {
        "row": pl.UInt32,
        "concept": pl.Int32,
        "confidence": pl.Float64,
        "rejection_reason": pl.String,
        "name_index": pl.Int32,
        "normalized": pl.String,
        "note": pl.String,
        **dict.fromkeys(_RESULT_FEATURES, pl.Float32),
    }
)


class RetrievalTask(LinkageTask[ListwiseRanker, pl.DataFrame]):
    """Candidate generation and features for the query `variants` of some texts, as `expand_queries` returns them.

    A candidate is a pair of a variant and a concept of `target`. Its row has `row` (the index of the text),
    `variant_index`, `concept`, `name_index` (the concept's nearest name) and the raw features.
    """

    is_symmetric = False
    result_schema = pl.Schema()

    def __init__(self, target: SearchTarget, model: SearchModel, variants: pl.DataFrame, top_k: int) -> None:
        self.target = target
        self.weights = model.weights
        self.score_features = model.score_features
        self.calibration_features = model.calibration_features
        self.top_k = top_k
        self.variants = variants
        self._queries = self.select_queries(variants.with_row_index("variant_index"))
        self._batch = QueryBatch.from_variants(target.index, self._queries)
        self._embeddings = {"deep": (target.index.vector_index, self._batch.vectors)}
        if encoder_index := target.encoder_index:
            self._embeddings["encoder"] = encoder_index.vector_index, encoder_index.embed_texts(self._queries["text"])

    def select_queries(self, variants: pl.DataFrame) -> pl.DataFrame:
        """Return the `variants` to search for, with `retrieval_k`, the number of concepts to retrieve for each."""
        return variants.with_columns(retrieval_k=_DEFAULT_RETRIEVAL_K)

    @property
    def generators(self) -> Mapping[str, CandidateGenerator]:
        parents, retrieval_k = self.target.ontology.hierarchy.parents, self._queries["retrieval_k"].to_numpy()
        generators: dict[str, CandidateGenerator] = {
            "names": partial(retrieve_by_name, self.target.index.names, self._queries["canonical"])
        }
        for embedding, (vector_index, vectors) in self._embeddings.items():
            for k in np.unique(retrieval_k).tolist():
                query_indices, top_k = np.flatnonzero(retrieval_k == k), max(k, self.top_k + _RESERVE_CANDIDATE_COUNT)
                generators[f"{embedding}_top_{k}"] = partial(
                    retrieve_by_vector, vector_index, parents, vectors, query_indices, top_k
                )
        return generators

    def filter_candidates(self, pairs: IndexPairs) -> IndexPairs:
        has_name = self.target.index.names_by_concept.row_lengths[pairs[1]] > 0
        return pairs[0][has_name], pairs[1][has_name]

    def extract_features(self, pairs: IndexPairs) -> pl.DataFrame:
        """Without any candidate, the result has no columns."""
        index, batch, queries, (query_indices, concepts) = self.target.index, self._batch, self._queries, pairs
        if not len(concepts):
            return pl.DataFrame()
        embedding_results = {
            prefix: compute_embedding_features(index, *embedding, query_indices, concepts)
            for prefix, embedding in self._embeddings.items()
        }
        name_indices, deep_features = embedding_results["deep"]
        features = {
            **{
                f"{prefix}_{name}": values
                for prefix, (_, embedding_features) in embedding_results.items()
                for name, values in embedding_features.items()
            },
            **compute_character_features(index, batch, query_indices, name_indices),
            **compute_token_features(index, batch, query_indices, name_indices),
            **compute_prior_features(index, name_indices),
            **compute_vote_features(index, query_indices, concepts, deep_features["name_cosine"]),
            **{name: queries[name].to_numpy()[query_indices] for name in VARIANT_FEATURES},
            "query_log_token_count": np.log(batch.token_ids.row_lengths)[query_indices],
            "query_inverse_length": 1 / queries["canonical"].str.len_chars().to_numpy()[query_indices],
        }
        keys = queries["row", "variant_index"][query_indices].with_columns(concept=concepts, name_index=name_indices)
        return keys.hstack([pl.Series(name, values.astype(np.float32)) for name, values in features.items()])

    def predict(self, candidates: pl.DataFrame) -> pl.DataFrame:
        return super().predict(candidates) if candidates.height else pl.DataFrame(schema=self.result_schema)


class TermSearchTask(RetrievalTask):
    """Finds the concepts that the texts name. For the result's columns, see `ConceptRetriever.search_concepts`."""

    rules = (ConfidenceRule("the text contradicts the name", _IS_REJECTED, "cap", 0.0),)
    result_schema = _RESULT_SCHEMA

    def select_queries(self, variants: pl.DataFrame) -> pl.DataFrame:
        # If the whole text equals a name, as written or spell-corrected, variants that are not names are negligible.
        is_name = pl.col("is_name")
        is_full_text = pl.sum_horizontal("is_shortened", "expansion_ambiguity", "is_completed") == 0
        has_exact_match = (is_name & is_full_text).any().over("row")
        retrieval_k = pl.when(has_exact_match).then(_EXACT_MATCH_RETRIEVAL_K).otherwise(_DEFAULT_RETRIEVAL_K)
        return variants.with_columns(retrieval_k=retrieval_k).filter(is_name | ~has_exact_match)

    def add_context(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Keep the best plausible concepts of each text, and add `softmax_probability` and `rejection_reason`.

        The probability of rejected candidates is redistributed only to those whose name is contained in the text.
        """
        ranked = self._add_rejection_reasons(
            rank_by_softmax(candidates, self.top_k + _RESERVE_CANDIDATE_COUNT).filter(self._is_plausible)
        )
        remaining_mass = 1 - (_PROBABILITY * _IS_REJECTED).sum().over("row")
        return ranked.with_columns(
            softmax_probability=pl.when(~_IS_REJECTED, pl.col("name_coverage") > FULL_COVERAGE, remaining_mass > 0)
            .then((_PROBABILITY / remaining_mass).clip(0, 1))
            .otherwise(_PROBABILITY)
        )

    def select_results(self, candidates: pl.DataFrame) -> pl.DataFrame:
        accepted = cap_later_confidences(
            candidates.filter(~_IS_REJECTED).sort("row", -_PROBABILITY, maintain_order=True)
        )
        results = pl.concat([candidates.filter(_IS_REJECTED), accepted]).sort("row", -_PROBABILITY, maintain_order=True)
        results = results.hstack(self.variants.select("normalized", "note")[results["variant_index"]])
        return results.select(_RESULT_SCHEMA.names()).cast(_RESULT_SCHEMA)

    @property
    def _is_plausible(self) -> pl.Expr:
        """Whether any similarity of a candidate exceeds noise. In a small ontology, even the nearest may not."""
        cosines = [f"{embedding}_{text}_cosine" for embedding in self._embeddings for text in ("name", "definition")]
        is_similar = pl.max_horizontal(*cosines, "descendant_votes") > _MIN_SIGNIFICANT_COSINE
        return is_similar | (
            pl.max_horizontal("ngram_cosine", "query_definition_coverage") > _MIN_SIGNIFICANT_COSINE / 2
        )

    def _add_rejection_reasons(self, ranked: pl.DataFrame) -> pl.DataFrame:
        """Add `rejection_reason`. Improbable candidates beyond `top_k` are kept only for texts with a rejection."""

        def check_candidates(candidates: pl.DataFrame) -> pl.DataFrame:
            reasons = find_rejection_reasons(
                self.target.index,
                self.variants,
                candidates["variant_index"].to_numpy(),
                candidates["name_index"].to_numpy(),
            )
            return candidates.with_columns(rejection_reason=reasons)

        is_primary = (pl.int_range(pl.len()).over("row") < self.top_k) | (_PROBABILITY > _MIN_SIGNIFICANT_PROBABILITY)
        primary = check_candidates(ranked.filter(is_primary))
        reserve = ranked.filter(~is_primary).join(
            primary.drop_nulls("rejection_reason"), on="row", how="semi", maintain_order="left"
        )
        return pl.concat([primary, check_candidates(reserve)]) if reserve.height else primary
