"""The distance of `MahalanobisDistance`, learned in the feature space of a kernel."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ontogauge.learn.estimator import (
    Array,
    Learner,
    Matrix,
    limit_blas_threads,
    prepare_labelled_pairs,
    validate_matrix,
)
from ontogauge.runtime.validation import validate_choice, validate_range

_ROW_BATCH_SIZE = 4096
_EIGENVALUE_TOLERANCE = 1e-10  # Relative to the largest eigenvalue.


@dataclass(eq=False, kw_only=True)
class KernelDistance(Learner):
    """The distance d² = (kᵤ − kᵥ)ᵀC(kᵤ − kᵥ), where kᵤ holds the kernel values between u and each landmark.

    Parameters:
        kernel: "linear" is u·v, "rbf" is exp(−γ‖u − v‖²), and "polynomial" is (γ u·v + 1)^degree.
        gamma: γ; by default, the reciprocal of the landmarks' mean squared distance.
        iota: ι, the minimum variance assumed in any direction. By default it is a quarter of the mean eigenvalue of
            the dissimilar pairs' covariance.
        max_pairs, max_landmarks: the maximum numbers of pairs per label, and of landmarks, to sample. Fitting time is
            cubic in both, and does not grow with `X`.

    Fitted attributes: `landmarks_`, `gamma_`, `iota_` and `components_`, with C = components_ · components_ᵀ.
    """

    kernel: Literal["linear", "rbf", "polynomial"] = "rbf"
    gamma: float | None = None
    degree: int = 2
    iota: float | None = None
    max_pairs: int = 1000
    max_landmarks: int = 500
    seed: int = 0

    @limit_blas_threads()
    def fit(self, X: Matrix, y: ArrayLike, *, pairs: ArrayLike | None = None) -> Self:
        """Fit on `pairs` (m×2 row indices of `X`) labelled ±1 by `y`. Without `pairs`, `y` is each row's class."""
        validate_choice("kernel", self.kernel, ("linear", "rbf", "polynomial"))
        for name in ("gamma", "iota", "degree", "max_pairs", "max_landmarks"):
            validate_range(name, getattr(self, name), 0, include_minimum=False)
        X = validate_matrix(X, np.float64)
        rng = np.random.default_rng(self.seed)
        endpoints, labels = prepare_labelled_pairs(len(X), y, pairs, rng)
        self.n_features_in_ = X.shape[1]
        self.landmarks_ = X[rng.permutation(np.unique(endpoints))[: self.max_landmarks]]
        self.gamma_ = self.gamma or 1 / (2 * float(self.landmarks_.var(axis=0).sum()) or 1)
        similar_spectrum, dissimilar_spectrum = (
            self._decompose_pair_covariance(X, rng.permutation(endpoints[labels == label])[: self.max_pairs])
            for label in (1, -1)
        )
        self.iota_ = self.iota or float(dissimilar_spectrum[0].mean()) / 4
        precision_difference = self._compute_precision_correction(*dissimilar_spectrum)
        precision_difference -= self._compute_precision_correction(*similar_spectrum)
        # The projection onto the positive semidefinite cone must use an orthonormal basis of the feature space.
        eigenvalues, eigenvectors = _compute_positive_eigenpairs(self._compute_kernel(self.landmarks_, self.landmarks_))
        whitening = eigenvectors / np.sqrt(eigenvalues)
        eigenvalues, eigenvectors = _compute_positive_eigenpairs(whitening.T @ precision_difference @ whitening)
        self.components_ = (
            whitening @ eigenvectors * np.sqrt(eigenvalues) if len(eigenvalues) else np.zeros((len(whitening), 1))
        )
        return self

    def transform(self, X: Matrix) -> Array:
        X = validate_matrix(X, np.float64)
        self._check_fitted(X)
        batches = np.array_split(X, len(X) // _ROW_BATCH_SIZE + 1)
        return np.vstack([self._compute_kernel(batch, self.landmarks_) @ self.components_ for batch in batches])

    def _decompose_pair_covariance(self, X: Array, pairs: Array) -> tuple[Array, Array]:
        """Return the paper's eigenvalues Υ and landmark projections K_{L,Z}·J·X for `pairs` of one label."""
        u, v = X[pairs[:, 0]], X[pairs[:, 1]]
        cross_kernel = self._compute_kernel(u, v)
        difference_gram = self._compute_kernel(u, u) + self._compute_kernel(v, v) - cross_kernel - cross_kernel.T
        eigenvalues, eigenvectors = np.linalg.eigh(difference_gram / len(pairs))
        landmark_differences = self._compute_kernel(self.landmarks_, u) - self._compute_kernel(self.landmarks_, v)
        return eigenvalues, (landmark_differences / np.sqrt(len(pairs))) @ eigenvectors

    def _compute_precision_correction(self, eigenvalues: Array, projections: Array) -> Array:
        """Return the paper's K_{L,Z}·A·K_{Z,L}, the low-rank part of the regularized inverse covariance."""
        is_retained = eigenvalues > max(self.iota_, _EIGENVALUE_TOLERANCE * eigenvalues.max())
        retained_eigenvalues = eigenvalues[is_retained]
        factor = projections[:, is_retained] * np.sqrt((1 - self.iota_ / retained_eigenvalues) / retained_eigenvalues)
        return np.asarray(factor @ factor.T)

    def _compute_kernel(self, A: Array, B: Array) -> Array:
        dot_products: Array = A @ B.T
        if self.kernel == "linear":
            return dot_products
        if self.kernel == "polynomial":
            return np.asarray((self.gamma_ * dot_products + 1) ** self.degree)
        squared_distances = np.square(A).sum(axis=1)[:, np.newaxis] + np.square(B).sum(axis=1) - 2 * dot_products
        return np.asarray(np.exp(-self.gamma_ * np.maximum(squared_distances, 0)))


def _compute_positive_eigenpairs(symmetric_matrix: Array) -> tuple[Array, Array]:
    """Return the eigenvalues that are positive beyond rounding error, in descending order, and their eigenvectors."""
    eigenvalues, eigenvectors = np.linalg.eigh(symmetric_matrix)
    positive_indices = np.flatnonzero(eigenvalues > _EIGENVALUE_TOLERANCE * np.abs(eigenvalues).max(initial=0))[::-1]
    return eigenvalues[positive_indices], eigenvectors[:, positive_indices]
