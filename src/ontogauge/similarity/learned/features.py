"""Sparse concept features from the ontology alone: tokens, ancestors, relations and instances."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse import csr_array

from ontogauge.ontology.arrays import FloatArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.retrieval.tfidf import build_incidence_matrix, compute_idf, compute_tfidf
from ontogauge.similarity.ancestry import compute_ancestor_weights, normalize_rows_l1
from ontogauge.similarity.classic.information_content import compute_intrinsic_information_content
from ontogauge.text.normalization import STOP_WORDS, normalize_plurals, normalize_texts

_MAX_ANCESTOR_DISTANCE = 8  # Edges.
_MIN_NEIGHBOUR_WEIGHT = 0.002  # Dropping smaller weights bounds the number of entries in a hub's row.
_MAX_STEM_LENGTH = 7  # Letters. Truncation conflates inflections in most languages, and needs no dictionary.
_MAX_CONCEPTS_PER_NAME = 20  # Mentions of a more ambiguous name are ignored.
_MAX_FEATURE_COLUMNS = 1 << 18


class ConceptFeatures:
    """Lazily computed feature matrices with one row per concept."""

    def __init__(self, ontology: Ontology, hierarchy: Hierarchy) -> None:
        hierarchy.validate_ancestor_count()
        self.ontology, self.hierarchy, self.concept_count = ontology, hierarchy, len(ontology)

    @cached_property
    def information_content(self) -> FloatArray:
        return compute_intrinsic_information_content(self.hierarchy, "descendants")

    @cached_property
    def text_vectors(self) -> csr_array:
        """Unit TF-IDF vectors, in which a concept's names have the same weight as its definition and comments."""
        texts = pl.concat([self._names, self._descriptions])
        _, tfidf_vectors = compute_tfidf(texts["text"])
        # One bag of tokens per concept for its names, then one per concept for its descriptions.
        row_offsets = np.repeat([0, self.concept_count], [len(self._names), len(self._descriptions)])
        bag_indices = row_offsets + texts["concept"].to_numpy()
        bags = (
            build_incidence_matrix(bag_indices, np.arange(len(texts)), (2 * self.concept_count, len(texts)))
            @ tfidf_vectors
        )
        bags.data = np.square(compute_idf(tfidf_vectors))[bags.indices]
        bags = normalize_rows_l2(bags)
        return normalize_rows_l2(bags[: self.concept_count] + bags[self.concept_count :])

    @cached_property
    def ancestor_vectors(self) -> csr_array:
        """Unit vectors over each concept and its ancestors, weighted by proximity and information content."""
        weights = compute_ancestor_weights(self.hierarchy, np.arange(self.concept_count), _MAX_ANCESTOR_DISTANCE)
        weights.data *= (self.information_content + 0.1).astype(np.float32)[weights.indices]
        return normalize_rows_l2(weights)

    @cached_property
    def mention_matrix(self) -> csr_array:
        """Concepts × the concepts that their definitions and comments mention, weighted by IDF / name ambiguity."""
        shape = (self.concept_count, self.concept_count)
        padded_text = " " + pl.col("text").str.replace_all(" ", "  ", literal=True) + " "
        if self._descriptions.is_empty():
            return csr_array(shape, dtype=np.float32)
        names = self._names.filter(pl.col("text") != "", ~pl.col("text").is_in(list(STOP_WORDS))).unique()
        names = names.select(text=padded_text, target="concept", sense_count=pl.len().over("text"))
        names = names.filter(pl.col("sense_count") <= _MAX_CONCEPTS_PER_NAME)
        # At each position the first matching pattern wins, so sort by descending length.
        patterns = names.select("text").unique().sort(pl.col("text").str.len_bytes(), descending=True)["text"]
        matches = self._descriptions.with_columns(text=padded_text.str.extract_many(patterns.implode(), leftmost=True))
        mentions = matches.explode("text").join(names, on="text").filter(pl.col("concept") != pl.col("target"))
        mentions = mentions.group_by("concept", "target").agg(pl.col("sense_count").min()).sort("concept", "target")
        sources, targets, sense_counts = (mentions[column].to_numpy().astype(np.int32) for column in mentions.columns)
        idf = np.log1p(self.concept_count / np.bincount(targets)[targets])
        return csr_array(((idf / sense_counts).astype(np.float32), (sources, targets)), shape=shape)

    @cached_property
    def relation_matrix(self) -> csr_array:
        """The symmetric adjacency matrix of all edges except is-a, and of declared equivalences."""
        edges = self.ontology.edges.filter(pl.col("kind") != "is_a", pl.col("source") != pl.col("target"))
        endpoints = np.vstack([edges.select("source", "target").to_numpy(), self.ontology.equivalences.to_numpy()])
        return build_incidence_matrix(
            endpoints.ravel(), endpoints[:, ::-1].ravel(), (self.concept_count, self.concept_count)
        )

    @cached_property
    def transition_matrix(self) -> csr_array:
        """The transition probabilities of a random walk over parents, children, relations and mentions."""
        parents = self.hierarchy.parents.to_csr_matrix()
        adjacencies = (parents.T.tocsr(), self.relation_matrix, self.mention_matrix, self.mention_matrix.T.tocsr())
        return normalize_rows_l1(
            sum((0.5 * normalize_rows_l1(adjacency) for adjacency in adjacencies), normalize_rows_l1(parents))
        )

    @cached_property
    def neighbourhood_vectors(self) -> csr_array:
        """Unit vectors over each concept and its neighbours in `transition_matrix`."""
        weights = self.transition_matrix + sparse.eye_array(self.concept_count, dtype=np.float32, format="csr")
        weights.data[weights.data < _MIN_NEIGHBOUR_WEIGHT] = 0
        weights.eliminate_zeros()
        return normalize_rows_l2(weights.sqrt())

    @cached_property
    def combined_vectors(self) -> csr_array:
        """All features as one unit vector. Feature hashing into `_MAX_FEATURE_COLUMNS` bounds the model size."""
        blocks = [
            self.text_vectors,
            self.ancestor_vectors,
            0.5 * self.neighbourhood_vectors,
            0.5 * self._instance_vectors,
        ]
        features = sparse.hstack(blocks, format="csr")
        column_count = min(features.shape[1], _MAX_FEATURE_COLUMNS)
        hashed_features = csr_array(
            (features.data, features.indices % column_count, features.indptr), shape=(self.concept_count, column_count)
        )
        hashed_features.sum_duplicates()
        return normalize_rows_l2(hashed_features)

    @cached_property
    def _names(self) -> pl.DataFrame:
        """Stemmed names; a concept without any name contributes its label."""
        labels = self.ontology.labels.to_frame("text").with_row_index("concept")
        names = self.ontology.names.select("concept", "text")
        fallback_labels = labels.join(names, on="concept", how="anti", maintain_order="left")
        return _stem_text_column(pl.concat([names, fallback_labels]))

    @cached_property
    def _descriptions(self) -> pl.DataFrame:
        return _stem_text_column(self.ontology.get_preferred_texts(("definition", "comment")).select("concept", "text"))

    @property
    def _instance_vectors(self) -> csr_array:
        """Unit TF-IDF vectors of the names of each concept's individuals."""
        names = _stem_text_column(self.ontology.instances.select("concept", text="name"))
        membership = build_incidence_matrix(
            names["concept"].to_numpy(), np.arange(len(names)), (self.concept_count, len(names))
        )
        return normalize_rows_l2(membership @ compute_tfidf(names["text"])[1])


def stem_texts(texts: pl.Series) -> pl.Series:
    """Normalize `texts`, then singularize each token and truncate it to `_MAX_STEM_LENGTH` letters."""
    stemmed_text = normalize_plurals(pl.col("text")).str.replace_all(rf"(\p{{L}}{{{_MAX_STEM_LENGTH}}})\p{{L}}+", "$1")
    return normalize_texts(texts).to_frame("text").select(stemmed_text).to_series()


def _stem_text_column(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(text=stem_texts(table["text"]))
