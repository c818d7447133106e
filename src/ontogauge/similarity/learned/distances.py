"""Measures based on the Euclidean distance between concept vectors, and the training of those vectors."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.formats.model_files import StoredModel
from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.similarity.inputs import RatedPairs
from ontogauge.similarity.learned import training_pairs
from ontogauge.similarity.learned.branches import assign_branch_indices, find_top_branches
from ontogauge.similarity.learned.features import ConceptFeatures
from ontogauge.similarity.scorer import Scorer

DISTANCE_DESCRIPTIONS = {
    "deep": "the deep distance",
    "mahalanobis": "the Mahalanobis distance",
    "kernel": "the kernel Mahalanobis distance",
    "dividing": "the gap between multi-dividing scores",
    "context": "the distance between the unit vectors of the EAPB embedding",
    "untrained": "the Euclidean distance",
}
_BATCH_SIZE = 65_536  # Pairs or concepts.
_MAX_DIVIDING_CONCEPTS = 20_000
# A small ontology gets many epochs, and a large one a bounded number of steps.
_DEFAULT_DEEP_OPTIONS = {"batch_size": 1024, "epochs": 100, "max_steps": 1000}


class VectorScorer(Scorer):
    """The score exp(−d² / `mean_squared_distance`), where d is the Euclidean distance between rows of `vectors`."""

    vectors: FloatArray

    def __init__(self, vectors: FloatArray, mean_squared_distance: float) -> None:
        self.vectors, self.mean_squared_distance = vectors, mean_squared_distance

    def score_pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        return np.asarray(np.exp(self._compute_squared_distances(left, right) / -self.mean_squared_distance))

    def score_matrix(self, rows: IntArray, columns: IntArray) -> FloatArray:
        scores = np.empty((len(rows), len(columns)), np.float32)
        # In float32, ‖u‖² − 2u·v + ‖v‖² would lose small distances to cancellation.
        row_vectors = self.vectors[rows].astype(np.float64)
        for start in range(0, len(columns), _BATCH_SIZE):
            column_vectors = self.vectors[columns[start : start + _BATCH_SIZE]].astype(np.float64)
            squared_distances = -2 * row_vectors @ column_vectors.T
            squared_distances += np.einsum("ij,ij->i", row_vectors, row_vectors)[:, np.newaxis]
            squared_distances += np.einsum("ij,ij->i", column_vectors, column_vectors)
            scores[:, start : start + _BATCH_SIZE] = squared_distances
        scores *= -1 / self.mean_squared_distance
        return np.asarray(np.exp(np.minimum(scores, 0, out=scores), out=scores))

    def explain_pairs(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        return pl.DataFrame({"distance": np.sqrt(self._compute_squared_distances(left, right))})

    def _compute_squared_distances(self, left: IntArray, right: IntArray) -> FloatArray:
        squared_distances = np.empty(len(left), np.float32)
        for start in range(0, len(left), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            differences = self.vectors[left[batch]] - self.vectors[right[batch]]
            squared_distances[batch] = np.einsum("ij,ij->i", differences, differences)
        return squared_distances


def estimate_mean_squared_distance(vectors: FloatArray) -> float:
    """Estimate the mean squared distance between two random rows of `vectors`; 1 if all rows are equal."""
    sample = vectors[:: len(vectors) // _BATCH_SIZE + 1]
    mean_squared_distance = 2 * float(sample.var(axis=0, dtype=np.float64).sum())
    return mean_squared_distance if mean_squared_distance > 1e-20 else 1.0


@dataclass(eq=False)
class VectorTrainer:
    """Trains the concept vectors of one learned measure.

    Attributes:
        external_vectors: user or encoder vectors, which replace `features` as the learner's input.
        options: hyperparameters of the learner.
        notes: phrases that describe the training, collected for the model's definition.
    """

    features: ConceptFeatures
    external_vectors: FloatArray | None
    rated_pairs: RatedPairs | None
    branch_roots: IntArray | None
    options: dict[str, Any]
    seed: int
    notes: list[str] = field(default_factory=list)

    def train_vectors(self, name: str) -> FloatArray:
        """Return one vector per concept for the measure `name`, a key of `DISTANCE_DESCRIPTIONS`."""
        from ontogauge.learn.metric_learning import learn_vectors

        if name == "context":
            from ontogauge.similarity.context import embed

            embedding = embed(self.features.ontology, seed=self.seed)
            if embedding.trained_edge_fraction < 1:
                self.notes.append(f"trained on a sample of {embedding.trained_edge_fraction:.0%} of the edges")
            return normalize_rows_l2(embedding.vectors)
        input_vectors = self._build_input_vectors()
        if name == "untrained":
            return input_vectors
        if name == "dividing" and self.rated_pairs is None:
            return self._train_branch_ranking(input_vectors)
        pairs, labels = self._build_training_pairs()
        if not len(pairs):
            self.notes.append("not trained, as no two concepts are linked")
            return input_vectors
        options = (_DEFAULT_DEEP_OPTIONS if name == "deep" else {}) | self.options
        return learn_vectors(name, input_vectors, pairs, labels, seed=self.seed, **options)

    def _build_input_vectors(self) -> FloatArray:
        from ontogauge.learn.metric_learning import MAX_SVD_SAMPLE_ROWS, reduce_dimensions

        if self.external_vectors is not None:
            return self.external_vectors
        self.notes.append("over words, ancestors, relations and instances")
        if self.features.concept_count > MAX_SVD_SAMPLE_ROWS:
            self.notes.append(f"reduced along directions found in a sample of {MAX_SVD_SAMPLE_ROWS:,} concepts")
        return reduce_dimensions(self.features.combined_vectors, seed=self.seed)

    def _build_training_pairs(self) -> tuple[IntArray, IntArray]:
        """Return pairs (m×2) and labels (±1), from `rated_pairs` or else from random walks."""
        rng = np.random.default_rng(self.seed)
        if self.rated_pairs is not None:
            self.notes.append(f"trained on {len(self.rated_pairs.endpoints):,} given pairs")
            return training_pairs.label_rated_pairs(self.rated_pairs, self.features.concept_count, rng)
        pairs, labels = training_pairs.sample_random_walk_pairs(self.features.transition_matrix, rng)
        if len(pairs):
            self.notes.append(f"trained on {len(pairs):,} pairs sampled from the ontology")
        return pairs, labels

    def _train_branch_ranking(self, input_vectors: FloatArray) -> FloatArray:
        """Return each concept's multi-dividing score (n×1), trained to rank the branches in order."""
        from ontogauge.learn.dividing import MultiDividing

        hierarchy = self.features.hierarchy
        branch_roots = find_top_branches(hierarchy) if self.branch_roots is None else self.branch_roots
        branch_indices = assign_branch_indices(hierarchy, branch_roots)
        nonempty_branches = np.unique(branch_indices[branch_indices >= 0])
        if len(nonempty_branches) < 2:
            raise OntogaugeError(
                f"{self.features.ontology.source}: measure 'dividing' requires at least two separate branches, "
                f"got {len(nonempty_branches)}"
            )
        rng = np.random.default_rng(self.seed)
        max_per_branch = _MAX_DIVIDING_CONCEPTS // len(nonempty_branches)
        sample = np.concatenate(
            [rng.permutation(np.flatnonzero(branch_indices == index))[:max_per_branch] for index in nonempty_branches]
        )
        model = MultiDividing(intervals=2).set_params(**self.options).fit(input_vectors[sample], branch_indices[sample])
        branch_ids = self.features.ontology.ids.gather(branch_roots[nonempty_branches]).to_list()
        self.notes.append(f"trained on {len(sample):,} concepts to order the branches {' > '.join(branch_ids)}")
        batches = np.array_split(input_vectors, hierarchy.node_count // _BATCH_SIZE + 1)
        return np.vstack([model.transform(batch) for batch in batches]).astype(np.float32)


def train_distance(name: str, trainer: VectorTrainer) -> StoredModel:
    """Train the model of the measure `name`, a key of `DISTANCE_DESCRIPTIONS`."""
    vectors = trainer.train_vectors(name)
    definition = f"exp(-d² / mean d²), where d is {', '.join([DISTANCE_DESCRIPTIONS[name], *trainer.notes])}"
    return StoredModel(name, definition, {"vectors": vectors}, {"spread": estimate_mean_squared_distance(vectors)})
