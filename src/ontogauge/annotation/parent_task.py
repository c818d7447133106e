"""Predicting the parents of a batch of new terms as a linkage task."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from ontogauge.annotation.parent_features import (
    CANDIDATE_KEYS,
    NEIGHBOR_COUNT,
    ParentFeatureExtractor,
    build_indicator_table,
    build_score_table,
    build_view_texts,
)
from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.linkage.names.variants import ROLE_WEIGHTS
from ontogauge.linkage.pipeline import CandidateGenerator
from ontogauge.linkage.search import feature_sets
from ontogauge.linkage.search.candidates import retrieve_by_name
from ontogauge.linkage.search.features import FULL_COVERAGE
from ontogauge.linkage.search.scoring import SearchModel, cap_later_confidences, rank_by_softmax
from ontogauge.linkage.search.task import RetrievalTask
from ontogauge.ontology.arrays import IndexPairs
from ontogauge.retrieval.ivf import compute_dense_rowwise_dot
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.retrieval.sparse_search import compute_rowwise_dot, find_sparse_neighbors
from ontogauge.text.canonicalization import canonicalize_names, normalize_names

_GENUS_WORD_COUNT = 8  # A definition names its genus within this many leading words.
_DENSE_VIEWS = ("deep_label", "deep_combined")
_SPARSE_VIEWS = ("label_4gram", "label_bigram", "combined_unigram", "definition_bigram")
_VOTE_FEATURES = ("self_votes", "parent_votes", "grandparent_votes", "voter_fraction", "max_child_similarity")
_PARENT_FEATURES = FeatureSet(
    *(f"{view}_{name}" for view in (*_DENSE_VIEWS, *_SPARSE_VIEWS) for name in _VOTE_FEATURES),
    "is_in_genus",
    "analogy_score",
    *(f"{view}_cosine" for view in _SPARSE_VIEWS),
    *(f"{view}_children_cosine" for view in _DENSE_VIEWS),
    "deep_combined_centroid_cosine",
    "genus_centroid_cosine",
    "log_child_count",
    "query_has_definition",
    "subsumption_score",
    *(f"log_edge_count_same_{change}" for change in ("removed", "added", "difference")),
)
CALIBRATION_FEATURES = feature_sets.SOFTMAX_FEATURES | FeatureSet(
    mutual_soft_coverage=pl.col("query_soft_coverage") * pl.col("name_soft_coverage")
)
_IS_DUPLICATE = (pl.col("is_same_spelling") > 0) & (pl.col("name_weight") >= ROLE_WEIGHTS["exact"] * FULL_COVERAGE)


def load_parent_model(*, has_encoder: bool = False) -> SearchModel:
    """Load the stored model. The encoder's features get their weights from fine-tuning alone."""
    encoder_features = feature_sets.ENCODER_SCORE_FEATURES if has_encoder else FeatureSet()
    score_features = feature_sets.SCORE_FEATURES | encoder_features | _PARENT_FEATURES
    return SearchModel.from_weight_set("parents", score_features, CALIBRATION_FEATURES)


class ParentTask(RetrievalTask):
    """Extends a text search with the candidates and features that are specific to parents.

    `queries` has one row per new term: its first query variant, and its `definition`. The result has the rows of each
    term's `top_k` candidates, with `confidence`, `sibling` (see `add_nearest_siblings`), and `duplicate`, a concept
    that already has the new term's name.
    """

    def __init__(
        self, extractor: ParentFeatureExtractor, model: SearchModel, queries: pl.DataFrame, top_k: int
    ) -> None:
        super().__init__(extractor.target, model, queries, top_k)
        self._extractor, index = extractor, extractor.target.index
        definitions = queries["definition"]
        label_vectors = index.embed_texts(queries["canonical"])
        combined_vectors = normalize_rows_l2(label_vectors + index.embed_texts(canonicalize_names(definitions)))
        self._dense_vectors = dict(zip(_DENSE_VIEWS, (label_vectors, combined_vectors), strict=True))
        self._sparse_vectors = {
            view: extractor.sparse_views[view][0].vectorize_texts(texts, ngram_sizes)[0]
            for view, (texts, ngram_sizes) in build_view_texts(
                queries["normalized"], normalize_names(definitions)
            ).items()
        }
        genus_pattern = rf"^\s*(?:\S+\s*){{1,{_GENUS_WORD_COUNT}}}"
        self._genus = canonicalize_names(definitions.str.extract(genus_pattern, 0).fill_null(""))
        neighbors = {view: extractor.find_dense_neighbors(vectors) for view, vectors in self._dense_vectors.items()}
        neighbors |= {
            view: build_score_table(*find_sparse_neighbors(vectors, extractor.sparse_views[view][1], NEIGHBOR_COUNT))
            for view, vectors in self._sparse_vectors.items()
        }
        # Each table both generates candidates and holds features of them.
        self._candidate_tables = {
            **{f"{view}_votes": extractor.compute_vote_features(view, table) for view, table in neighbors.items()},
            "genus": build_indicator_table("is_in_genus", retrieve_by_name(index.names, self._genus)),
            "analogies": extractor.find_analogies(queries["normalized"]),
        }

    @property
    def generators(self) -> Mapping[str, CandidateGenerator]:
        def get_pairs(table: pl.DataFrame) -> IndexPairs:
            return table["variant_index"].to_numpy(), table["concept"].to_numpy()

        return {
            **super().generators,
            **{name: partial(get_pairs, table) for name, table in self._candidate_tables.items()},
        }

    def extract_features(self, pairs: IndexPairs) -> pl.DataFrame:
        if (candidates := super().extract_features(pairs)).is_empty():
            return candidates
        for table in self._candidate_tables.values():
            cast_table = table.cast({key: candidates[key].dtype for key in CANDIDATE_KEYS})
            candidates = candidates.join(cast_table, on=CANDIDATE_KEYS, how="left", maintain_order="left")
        extractor, index, queries, (query_indices, concepts) = self._extractor, self.target.index, self.variants, pairs
        centroids, labels = index.vector_index.concept_centroids, extractor.analyzed_labels[concepts]
        direction_logits = extractor.subsumption.score_text_pairs(queries["text"].gather(query_indices), labels["text"])
        features = {
            **{
                f"{view}_cosine": compute_rowwise_dot(vectors, query_indices, extractor.sparse_views[view][1], concepts)
                for view, vectors in self._sparse_vectors.items()
            },
            **{
                f"{view}_children_cosine": compute_dense_rowwise_dot(
                    vectors, query_indices, extractor.children_centroids, concepts
                )
                for view, vectors in self._dense_vectors.items()
            },
            "deep_combined_centroid_cosine": compute_dense_rowwise_dot(
                self._dense_vectors["deep_combined"], query_indices, centroids, concepts
            ),
            "genus_centroid_cosine": compute_dense_rowwise_dot(
                index.embed_texts(self._genus), query_indices, centroids, concepts
            ),
            "log_child_count": np.log1p(self.target.ontology.hierarchy.children.row_lengths[concepts]),
            "query_has_definition": (queries["definition"] != "").to_numpy()[query_indices],
            "subsumption_score": np.arcsinh(direction_logits),
            **extractor.count_similar_edges(queries["canonical"].gather(query_indices), labels["canonical"]),
        }
        return candidates.hstack(
            [pl.Series(name, values.astype(np.float32)) for name, values in features.items()]
        ).fill_null(0)

    def add_context(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Keep the `top_k` candidates of each term. A term that is already in the ontology is not its own parent."""
        duplicates = candidates.filter(_IS_DUPLICATE).unique("row", keep="first").select("row", duplicate="concept")
        ranked = rank_by_softmax(candidates.filter(~_IS_DUPLICATE), self.top_k)
        return ranked.join(duplicates, on="row", how="left", maintain_order="left")

    def select_results(self, candidates: pl.DataFrame) -> pl.DataFrame:
        return self._extractor.add_nearest_siblings(cap_later_confidences(candidates), self.variants)
