"""The scikit-learn-compatible base class of the four distance learners, input validation, and pair sampling."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped, unused-ignore]

from ontogauge.errors import OntogaugeError

Array = NDArray[Any]
# A 2-D array or, if the learner documents it, a SciPy sparse matrix.
Matrix = Any

_PAIRS_PER_ROW = 4  # Of each label.


@dataclasses.dataclass(eq=False, kw_only=True)
class Learner(ABC):
    """A transformer into a space whose Euclidean distance is the learned distance.

    Dataclass fields are hyperparameters, and fitted attributes end in an underscore, so scikit-learn can clone a
    learner and use it in a pipeline.
    """

    @abstractmethod
    def transform(self, X: Matrix) -> Array:
        """Map the rows of `X` (n×p) into the learned space (n×d)."""

    def pair_distance(self, A: Matrix, B: Matrix) -> Array:
        """Return the learned distance between each row of `A` and the same row of `B`."""
        left, right = self.transform(A), self.transform(B)
        check_condition(
            len(left) == len(right), f"A and B must have equal row counts, got {len(left)} and {len(right)}"
        )
        return np.asarray(np.linalg.norm(left - right, axis=1))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            check_condition(name in self.get_params(), f"{type(self).__name__} has no parameter '{name}'")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is already imported.
        from sklearn.utils import Tags, TargetTags, TransformerTags  # type: ignore[import-untyped, unused-ignore]

        return Tags(estimator_type=None, target_tags=TargetTags(required=True), transformer_tags=TransformerTags())

    def _check_fitted(self, X: Matrix) -> None:
        feature_count = getattr(self, "n_features_in_", None)
        check_condition(feature_count is not None, f"{type(self).__name__} is not fitted yet; call fit first")
        check_condition(
            X.shape[1] == feature_count, f"X has {X.shape[1]} features, but the model was fitted on {feature_count}"
        )


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. On small products more threads gain little, and are far slower on a busy machine."""
    with threadpool_limits(1, "blas"):
        yield


def check_condition(condition: object, message: str) -> None:
    """Raise `OntogaugeError(message)` if `condition` is false."""
    if not condition:
        raise OntogaugeError(message)


def is_sparse(X: Matrix) -> bool:
    """Return whether `X` is a SciPy sparse matrix, without importing SciPy."""
    return hasattr(X, "tocsr")


def validate_matrix(X: Matrix, dtype: type[np.floating], *, allow_sparse: bool = False) -> Matrix:
    """Return `X` as a finite 2-D array of `dtype`, or as CSR if it is sparse and `allow_sparse` is true."""
    check_condition(allow_sparse or not is_sparse(X), "this learner requires a dense X; reduce its dimensions first")
    matrix = X.tocsr().astype(dtype, copy=False) if is_sparse(X) else np.asarray(X, dtype=dtype)
    check_condition(
        matrix.ndim == 2 and matrix.shape[1], f"X must be 2-D with at least one column, got shape {matrix.shape}"
    )
    check_condition(np.isfinite(matrix.data if is_sparse(X) else matrix).all(), "X contains NaN or infinite values")
    return matrix


def prepare_labelled_pairs(
    row_count: int, y: ArrayLike, pairs: ArrayLike | None, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return validated `pairs` (m×2) and their labels `y` (±1). Without `pairs`, sample them from the classes `y`."""
    labels = np.asarray(y)
    if pairs is None:
        check_condition(
            labels.shape == (row_count,), f"y must have one class per row of X ({row_count}), got shape {labels.shape}"
        )
        pairs, labels = sample_pairs_from_classes(labels, rng)
    endpoints = np.asarray(pairs)
    check_condition(
        endpoints.ndim == 2 and endpoints.shape[1] == 2, f"pairs must have shape (m, 2), got {endpoints.shape}"
    )
    check_condition(
        labels.shape == (len(endpoints),),
        f"y must have one label per pair ({len(endpoints)}), got shape {labels.shape}",
    )
    check_condition(np.isin(labels, (-1, 1)).all(), "pair labels in y must be +1 (similar) or -1 (dissimilar)")
    check_condition((labels > 0).any() and (labels < 0).any(), "training requires both similar and dissimilar pairs")
    check_condition(
        endpoints.dtype.kind in "iu" and endpoints.min() >= 0 and endpoints.max() < row_count,
        f"pairs must contain integer row indices of X in [0, {row_count - 1}]",
    )
    return endpoints, labels.astype(np.int8)


def sample_pairs_from_classes(classes: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Pair each row with `_PAIRS_PER_ROW` random rows of its class (label +1) and as many of other classes (−1)."""
    _, class_indices, class_sizes = np.unique(classes, return_inverse=True, return_counts=True)
    check_condition(len(class_sizes) > 1, f"y must contain at least two classes, got {len(class_sizes)}")
    # Anchors, positives and negatives are positions in `rows_by_class`, where each class is contiguous.
    rows_by_class = np.argsort(class_indices, kind="stable")
    anchors = np.tile(np.arange(len(classes)), _PAIRS_PER_ROW)
    sizes = class_sizes[class_indices[rows_by_class[anchors]]]
    starts = (np.cumsum(class_sizes) - class_sizes)[class_indices[rows_by_class[anchors]]]
    positives = starts + (anchors - starts + 1 + rng.integers(np.maximum(sizes - 1, 1))) % sizes
    negatives = (starts + sizes + rng.integers(len(classes) - sizes)) % len(classes)
    positive_pairs = np.column_stack([anchors, positives])[sizes > 1]
    negative_pairs = np.column_stack([anchors, negatives])
    labels = np.repeat([1, -1], [len(positive_pairs), len(negative_pairs)])
    return rows_by_class[np.vstack([positive_pairs, negative_pairs])], labels
