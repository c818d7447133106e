"""KISSME: the Mahalanobis distance that best separates similar from dissimilar pairs with Gaussian differences."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ontogauge.learn.estimator import Array, Learner, Matrix, prepare_labelled_pairs, validate_matrix
from ontogauge.runtime.validation import validate_range

_PAIR_BATCH_SIZE = 16_384


@dataclass(eq=False, kw_only=True)
class MahalanobisDistance(Learner):
    """The distance d² = (u − v)ᵀM(u − v), where M is Ξs⁻¹ − Ξd⁻¹ with its eigenvalues clipped at `min_eigenvalue`.

    Ξs and Ξd are the mean outer products of u − v over the similar and the dissimilar pairs.

    Parameters:
        ridge: added to both diagonals, as a fraction of their mean variance, so that singular matrices are invertible.
        min_eigenvalue: the paper's ε. If positive, distinct points have a positive distance.

    Fitted attributes: `matrix_` (M, p×p) and `components_` (p×p), with M = components_ · components_ᵀ.
    """

    ridge: float = 1e-3
    min_eigenvalue: float = 1e-6
    seed: int = 0

    def fit(self, X: Matrix, y: ArrayLike, *, pairs: ArrayLike | None = None) -> Self:
        """Fit on `pairs` (m×2 row indices of `X`) labelled ±1 by `y`. Without `pairs`, `y` is each row's class."""
        validate_range("ridge", self.ridge, 0)
        validate_range("min_eigenvalue", self.min_eigenvalue, 0)
        X = validate_matrix(X, np.float64)
        endpoints, labels = prepare_labelled_pairs(len(X), y, pairs, np.random.default_rng(self.seed))
        similar_covariance = _compute_pair_covariance(X, endpoints[labels > 0])
        dissimilar_covariance = _compute_pair_covariance(X, endpoints[labels < 0])
        regularizer = (
            self.ridge * np.trace(similar_covariance + dissimilar_covariance) / (2 * X.shape[1]) * np.eye(X.shape[1])
        )
        similar_precision = np.linalg.pinv(similar_covariance + regularizer, hermitian=True)
        dissimilar_precision = np.linalg.pinv(dissimilar_covariance + regularizer, hermitian=True)
        eigenvalues, eigenvectors = np.linalg.eigh(similar_precision - dissimilar_precision)
        self.n_features_in_ = X.shape[1]
        self.components_ = (eigenvectors * np.sqrt(np.maximum(eigenvalues, self.min_eigenvalue)))[:, ::-1]
        return self

    @property
    def matrix_(self) -> Array:
        return np.asarray(self.components_ @ self.components_.T)

    def transform(self, X: Matrix) -> Array:
        X = validate_matrix(X, np.float64)
        self._check_fitted(X)
        return np.asarray(X @ self.components_)


def _compute_pair_covariance(X: Array, pairs: Array) -> Array:
    """Return the mean outer product of the row differences of `pairs`."""
    scatter_matrix = np.zeros((X.shape[1], X.shape[1]))
    for start in range(0, len(pairs), _PAIR_BATCH_SIZE):
        batch = pairs[start : start + _PAIR_BATCH_SIZE]
        differences = X[batch[:, 0]] - X[batch[:, 1]]
        scatter_matrix += differences.T @ differences
    return scatter_matrix / len(pairs)
