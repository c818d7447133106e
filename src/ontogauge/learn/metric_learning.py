"""Metric learning by name: turn features and labelled pairs into vectors with any of the four learners."""

from typing import Any

import numpy as np

from ontogauge.errors import OntogaugeError
from ontogauge.learn.deep import DeepDistance
from ontogauge.learn.dividing import MultiDividing
from ontogauge.learn.estimator import Matrix, is_sparse, prepare_labelled_pairs
from ontogauge.learn.kernel import KernelDistance
from ontogauge.learn.mahalanobis import MahalanobisDistance
from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.retrieval.linear_algebra import compute_orthonormal_basis, compute_randomized_svd, normalize_rows_l2
from ontogauge.runtime.validation import validate_choice

LEARNERS = ("deep", "mahalanobis", "kernel", "dividing")
MAX_DIMENSIONS = 128
MAX_SVD_SAMPLE_ROWS = 100_000
_MAX_DIVIDING_PAIRS = 50_000
_ROW_BATCH_SIZE = 65_536


def learn_vectors(
    learner: str, features: Matrix, pairs: IntArray, labels: IntArray, *, seed: int = 0, **options: Any
) -> FloatArray:
    """Return a float32 vector per row of `features` (sparse or dense), whose Euclidean distance is the learned one.

    `pairs` (m×2) are row indices of `features`, with `labels` +1 if similar and −1 if not. `options` are passed to the
    learner. All learners but `deep` receive the output of `reduce_dimensions`. `dividing` ranks the similar pairs above
    the others by their squared differences, which yields one weight per dimension.
    """
    validate_choice("learner", learner, LEARNERS)
    if learner == "dividing":
        return _learn_diagonal_metric(reduce_dimensions(features, seed=seed), pairs, labels, seed, options)
    if learner == "deep":
        return DeepDistance(seed=seed).set_params(**options).fit(features, labels, pairs=pairs).transform(features)
    dense_features = reduce_dimensions(features, seed=seed)
    model = (MahalanobisDistance if learner == "mahalanobis" else KernelDistance)(seed=seed).set_params(**options)
    training_rows, renumbered_pairs = np.unique(pairs, return_inverse=True)
    model.fit(dense_features[training_rows], labels, pairs=renumbered_pairs)
    batches = np.array_split(dense_features, len(dense_features) // _ROW_BATCH_SIZE + 1)
    # Components are sorted by descending eigenvalue.
    return np.vstack([model.transform(batch)[:, :MAX_DIMENSIONS].astype(np.float32) for batch in batches])


def reduce_dimensions(features: Matrix, dimensions: int = MAX_DIMENSIONS, *, seed: int = 0) -> FloatArray:
    """Return dense L2-normalized rows of at most `dimensions`, by a randomized SVD of a sample of `features`."""
    if features.shape[1] <= dimensions:
        return normalize_rows_l2(np.asarray(features.toarray() if is_sparse(features) else features))
    rng = np.random.default_rng(seed)
    sample = features[np.sort(rng.permutation(features.shape[0])[:MAX_SVD_SAMPLE_ROWS])]
    left_vectors = compute_randomized_svd(
        lambda block: sample @ (sample.T @ block), sample.shape[0], dimensions, 2, rng
    )
    return normalize_rows_l2(np.asarray(features @ compute_orthonormal_basis(sample.T @ left_vectors)), overwrite=True)


def _learn_diagonal_metric(
    features: FloatArray, pairs: IntArray, labels: IntArray, seed: int, options: dict[str, Any]
) -> FloatArray:
    """Return `features` with each dimension scaled by the square root of its multi-dividing weight."""
    if options.get("basis", "linear") != "linear":
        raise OntogaugeError(f"training dividing on pairs requires basis='linear', got {options['basis']!r}")
    rng = np.random.default_rng(seed)
    pairs, labels = prepare_labelled_pairs(len(features), labels, pairs, rng)
    sample_indices = rng.permutation(len(pairs))[:_MAX_DIVIDING_PAIRS]
    squared_differences = np.square(features[pairs[sample_indices, 0]] - features[pairs[sample_indices, 1]])
    model = MultiDividing(basis="linear", monotone=-1, prior=-1).set_params(**options)
    model.fit(squared_differences, -labels[sample_indices])
    return np.asarray(features * np.sqrt(np.abs(model.slopes_)).astype(np.float32))
