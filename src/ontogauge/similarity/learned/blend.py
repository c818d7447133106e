"""The default measure: a weighted mean of text, graph and learned similarities, each in [0, 1]."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ontogauge.formats.model_files import StoredModel
from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.linear_algebra import normalize_rows_l2, sum_row_values
from ontogauge.similarity.classic.formulas import CommonAncestorScorer
from ontogauge.similarity.inputs import RatedPairs
from ontogauge.similarity.learned.distances import VectorScorer, VectorTrainer, estimate_mean_squared_distance
from ontogauge.similarity.scorer import Scorer

# Tuned on half of the rated pairs of SimLex and EHR-RelB, and validated on the other half.
_DEFAULT_WEIGHTS = {"text": 3.0, "lin": 1.0, "subsumption": 1.0, "neighbours": 1.0, "deep": 1.0}
_EXTERNAL_VECTOR_WEIGHT = 7.0  # Encoder or user vectors get the sum of all other weights.
# The names of the text, ancestor and neighbourhood matrices in model files.
_STORED_MATRIX_NAMES = ("words", "lineage", "neighbourhood")
_BATCH_SIZE = 50_000  # Pairs or concepts.


class BlendScorer(Scorer):
    """A weighted mean of these components:

    - `text`: the cosine of the concepts' TF-IDF vectors, each summed with the weighted vectors of its ancestors;
    - `lin`: Lin similarity, with information content by descendants;
    - `subsumption`: 1 if one concept is an ancestor of the other;
    - `neighbours`: the cosine of their neighbourhoods in the graph of edges and mentions;
    - `deep`: the learned measure of that name;
    - `vectors`: the cosine of the external vectors, clipped at 0, if the model has any.
    """

    def __init__(self, ontology: Ontology, hierarchy: Hierarchy, model: StoredModel) -> None:
        arrays = model.arrays
        self.weights: dict[str, float] = dict(model.settings["weights"])
        self.text_vectors, self.ancestor_weights, self.neighbourhood_vectors = (
            csr_array(
                tuple(arrays[f"{name}.{attribute}"] for attribute in ("data", "indices", "indptr")),
                arrays[f"{name}.shape"],
            )
            for name in _STORED_MATRIX_NAMES
        )
        self.lin_scorer = CommonAncestorScorer("lin", ontology, hierarchy, arrays["information"])
        self.deep_scorer = VectorScorer(arrays["vectors"], model.settings["spread"])
        self.vectors, self.external_vectors = arrays["vectors"], arrays.get("outside")

    def score_pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        return self._combine_components(self.compute_components(left, right), left == right)

    def score_matrix(self, rows: IntArray, columns: IntArray) -> FloatArray:
        mica_ranks = self.lin_scorer.compute_common_ancestor_matrices(rows, columns)[0]
        broadcast_rows = rows[:, np.newaxis]
        components = {
            # This multiplication order never materializes the columns' inherited text vectors, which are large.
            "text": (
                self.ancestor_weights[columns]
                @ (self.text_vectors @ (self.ancestor_weights[rows] @ self.text_vectors).T)
            ).T.toarray(),
            "neighbours": (self.neighbourhood_vectors[columns] @ self.neighbourhood_vectors[rows].T).T.toarray(),
            "deep": self.deep_scorer.score_matrix(rows, columns),
            **self._compute_hierarchy_components(broadcast_rows, columns, mica_ranks),
        }
        if self.external_vectors is not None:
            components["vectors"] = np.maximum(self.external_vectors[rows] @ self.external_vectors[columns].T, 0)
        return self._combine_components(components, broadcast_rows == columns)

    def explain_pairs(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        components = self.compute_components(left, right)
        ancestors = self.lin_scorer.explain_pairs(left, right).select("ancestor_id", "ancestor_label")
        return ancestors.with_columns(pl.Series(name, components[name]) for name in self.weights)

    def compute_components(self, left: IntArray, right: IntArray) -> dict[str, FloatArray]:
        """Return each component's similarity for each pair."""
        from ontogauge.retrieval.sparse_search import compute_rowwise_dot

        text_cosines, external_cosines = np.empty((2, len(left)), np.float32)
        for start in range(0, len(left), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            concepts, endpoints = np.unique([left[batch], right[batch]], return_inverse=True)
            inherited_vectors = self.ancestor_weights[concepts] @ self.text_vectors
            inherited_vectors.sort_indices()
            text_cosines[batch] = compute_rowwise_dot(inherited_vectors, endpoints[0], inherited_vectors, endpoints[1])
            if self.external_vectors is not None:
                external_cosines[batch] = np.einsum(
                    "ij,ij->i", self.external_vectors[left[batch]], self.external_vectors[right[batch]]
                )
        return {
            "text": text_cosines,
            "neighbours": compute_rowwise_dot(self.neighbourhood_vectors, left, self.neighbourhood_vectors, right),
            "deep": self.deep_scorer.score_pairs(left, right),
            **self._compute_hierarchy_components(left, right, self.lin_scorer.find_common_ancestors(left, right)[0]),
        } | ({} if self.external_vectors is None else {"vectors": np.maximum(external_cosines, 0)})

    def _compute_hierarchy_components(
        self, left: IntArray, right: IntArray, mica_ranks: IntArray
    ) -> dict[str, FloatArray]:
        is_subsumption = mica_ranks >= np.minimum(self.lin_scorer.ranks[left], self.lin_scorer.ranks[right])
        return {
            "lin": self.lin_scorer.apply_formula(left, right, mica_ranks, mica_ranks),  # Lin ignores the counts.
            "subsumption": is_subsumption.astype(np.float32),
        }

    def _combine_components(self, components: dict[str, FloatArray], is_identical: NDArray[np.bool_]) -> FloatArray:
        scores = np.zeros(is_identical.shape, np.float32)
        for name, weight in self.weights.items():
            scores += weight * components[name]
        # Self-similarity must be maximal despite rounding, and for a concept without any token.
        scores[is_identical] = 1
        return np.asarray(np.minimum(scores, 1, out=scores))


def train_blend(trainer: VectorTrainer) -> StoredModel:
    """Train `blend`. With `trainer.rated_pairs`, both the deep component and the other weights are fitted to them."""
    features = trainer.features
    vectors = trainer.train_vectors("deep")
    arrays: dict[str, NDArray[Any]] = {"vectors": vectors, "information": features.information_content}
    ancestor_weights = _normalize_ancestor_weights(features.ancestor_vectors, features.text_vectors)
    matrices = (features.text_vectors, ancestor_weights, features.neighbourhood_vectors)
    for name, matrix in zip(_STORED_MATRIX_NAMES, matrices, strict=True):
        arrays |= {
            f"{name}.{attribute}": np.asarray(getattr(matrix, attribute))
            for attribute in ("data", "indices", "indptr", "shape")
        }
    weights = dict(_DEFAULT_WEIGHTS)
    if trainer.external_vectors is not None:
        arrays["outside"], weights["vectors"] = normalize_rows_l2(trainer.external_vectors), _EXTERNAL_VECTOR_WEIGHT
    mean_squared_distance = estimate_mean_squared_distance(vectors)
    if trainer.rated_pairs is not None:
        initial_model = StoredModel("blend", "", arrays, {"weights": weights, "spread": mean_squared_distance})
        weights = _fit_weights(BlendScorer(features.ontology, features.hierarchy, initial_model), trainer.rated_pairs)
    normalized_weights = [(name, weight / sum(weights.values())) for name, weight in weights.items()]
    formula = " + ".join(f"{weight:.2f} {name}" for name, weight in normalized_weights)
    definition = f"{formula}; deep is {', '.join(trainer.notes)}"
    return StoredModel("blend", definition, arrays, {"weights": normalized_weights, "spread": mean_squared_distance})


def _normalize_ancestor_weights(ancestor_weights: csr_array, text_vectors: csr_array) -> csr_array:
    """Scale each row so that `ancestor_weights @ text_vectors`, which is too large to store, has unit rows."""
    batches = (
        ancestor_weights[start : start + _BATCH_SIZE] @ text_vectors
        for start in range(0, ancestor_weights.shape[0], _BATCH_SIZE)
    )
    norms = np.sqrt(np.concatenate([sum_row_values(batch, np.square(batch.data)) for batch in batches]))
    data = ancestor_weights.data / np.repeat(np.maximum(norms, 1e-12), np.diff(ancestor_weights.indptr))
    return csr_array((data, ancestor_weights.indices, ancestor_weights.indptr), shape=ancestor_weights.shape)


def _fit_weights(scorer: BlendScorer, rated_pairs: RatedPairs) -> dict[str, float]:
    """Fit the component weights by multi-dividing ranking of `rated_pairs`, with `scorer.weights` as the prior."""
    from ontogauge.learn.dividing import MultiDividing

    endpoints, ratings = rated_pairs.endpoints, rated_pairs.ratings
    if np.ptp(ratings) == 0:
        return scorer.weights
    # The deep component was trained on these ratings, so fitting its weight to them would overfit.
    prior_weights = {name: weight for name, weight in scorer.weights.items() if name != "deep"}
    components = scorer.compute_components(endpoints[:, 0], endpoints[:, 1])
    bin_edges = np.unique([*np.quantile(ratings, [0.2, 0.4, 0.6, 0.8]), ratings.mean()])
    model = MultiDividing(basis="linear", monotone=1, prior=list(prior_weights.values()), ridge=0.5 / len(endpoints))
    model.fit(
        np.column_stack([components[name] for name in prior_weights]), -np.digitize(ratings, bin_edges, right=True)
    )
    coefficients = model.slopes_
    # If the ratings contradict the ontology, these weights shrink and the deep component dominates.
    scale = min(1.0, sum(prior_weights.values()) / max(float(coefficients.sum()), 1e-9))
    return scorer.weights | {
        name: scale * float(coefficient) for name, coefficient in zip(prior_weights, coefficients, strict=True)
    }
