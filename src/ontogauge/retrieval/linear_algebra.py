"""Row normalization and the randomized singular value decomposition."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ontogauge.ontology.arrays import FloatArray

# A dense array or a CSR array. Naming the latter would import SciPy for callers that do not need it.
MatrixT = TypeVar("MatrixT", bound=Any)

_MIN_NORM = 1e-12
# Single-precision products leave noise of about this fraction of the largest squared singular value.
_RANK_TOLERANCE = 1e-6


def normalize_rows_l2(matrix: MatrixT, *, overwrite: bool = False) -> MatrixT:
    """Return a dense or CSR `matrix` as float32 with rows of L2 norm 1; zero rows stay zero.

    With `overwrite`, a float32 `matrix` is modified in place.
    """
    scaled = matrix.astype(np.float32, copy=not overwrite)
    if isinstance(scaled, np.ndarray):
        scaled /= np.maximum(np.sqrt(np.einsum("...j,...j->...", scaled, scaled)), _MIN_NORM)[..., np.newaxis]
    else:
        norms = np.sqrt(sum_row_values(scaled, np.square(scaled.data)))
        scaled.data /= np.repeat(np.maximum(norms, _MIN_NORM), np.diff(scaled.indptr))
    result: MatrixT = scaled
    return result


def sum_row_values(matrix: Any, values: FloatArray) -> FloatArray:
    """Return the sum of `values`, which are parallel to `matrix.data`, for each row of a CSR `matrix`."""
    sums: FloatArray = type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape).sum(axis=1)
    return sums


def compute_randomized_svd(
    multiply_by_gram: Callable[[FloatArray], FloatArray],
    row_count: int,
    component_count: int,
    iteration_count: int,
    rng: np.random.Generator,
) -> FloatArray:
    """Return up to `component_count` left singular vectors of a matrix A, by randomized subspace iteration.

    A has `row_count` rows and is never formed: `multiply_by_gram` multiplies its argument by AAᵀ. The vectors are
    columns, in descending order of singular value.
    """
    basis: FloatArray = rng.standard_normal((row_count, component_count), np.float32)
    for _ in range(iteration_count):
        basis = compute_orthonormal_basis(multiply_by_gram(basis))
    return basis


def compute_orthonormal_basis(columns: FloatArray) -> FloatArray:
    """Return an orthonormal basis of the span of `columns`, in descending order of singular value.

    It uses the eigendecomposition of the Gram matrix, which is faster than QR.
    """
    eigenvalues, eigenvectors = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    significant_indices = np.flatnonzero(eigenvalues >= _RANK_TOLERANCE * eigenvalues[-1])[::-1]
    singular_values = np.sqrt(np.maximum(eigenvalues[significant_indices], 1e-30))
    return np.asarray(columns @ (eigenvectors[:, significant_indices] / singular_values).astype(np.float32))
