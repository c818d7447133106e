"""The deep distance of "Ontology geometry distance computation using deep learning technology"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ontogauge.learn.adagrad import RowAdagrad
from ontogauge.learn.estimator import (
    Array,
    Learner,
    Matrix,
    check_condition,
    is_sparse,
    limit_blas_threads,
    prepare_labelled_pairs,
    validate_matrix,
)
from ontogauge.runtime.progress import track_progress
from ontogauge.runtime.validation import validate_choice, validate_range

Gradients = list[tuple[Array, Array]]  # Per layer: the gradients of the weights and of the bias.
# Arguments: the batch's rows of X, its pairs as indices into those rows, the indices of those pairs in the training
# set, the weights, and the batch's fraction of the penalty. Returns the summed loss and the gradients.
_LossFunction = Callable[[Matrix, Array, Array, Sequence[Array], float], tuple[float, Gradients]]
_MIN_OUTPUT_NORM = 1e-6
# Every sample updates the bias, so it takes smaller steps, on the scale of a layer's output.
_BIAS_LEARNING_RATE_DIVISOR = 30


@dataclass(eq=False, kw_only=True)
class DeepDistance(Learner):
    """A network f, trained so that ‖f(u) − f(v)‖² is below τ − 1 for similar pairs and above τ + 1 for the others.

    It minimizes ½ Σ g(1 − l(τ − d²)) + (λ/2) Σ (‖W‖² + ‖b‖²), where g(z) = log(1 + exp(βz)) / β. `X` may be sparse; a
    step then skips the columns that are zero in its batch.

    Parameters:
        layers: the width of each layer; the last is the dimension of the learned space.
        threshold, sharpness, penalty: τ (above 1), β and λ.
        learning_rate: the initial Adagrad step, relative to the standard deviation of the layer's initial weights.
        start: the initialization. "paper" draws weights from ±√(6 / (fan-in + fan-out)). "scaled" then rescales the
            first layer until dissimilar pairs average d² = τ + 1, so that training refines the geometry of the input,
            and columns that occur in no training pair still contribute to the distance.
        epochs, max_steps, tolerance: training stops after `epochs` passes or `max_steps` batches, or when an epoch
            changes the mean loss per pair by less than `tolerance`.

    Fitted attributes: `weights_` (fan-in × fan-out) and `biases_` per layer; `losses_`, the mean pair loss per epoch.
    """

    layers: Sequence[int] = (64,)
    activation: Literal["tanh", "sigmoid", "linear"] = "tanh"
    threshold: float = 3.0
    sharpness: float = 3.0
    penalty: float = 1e-3
    learning_rate: float = 0.3
    start: Literal["scaled", "paper"] = "scaled"
    batch_size: int = 4096
    epochs: int = 50
    max_steps: int | None = None
    tolerance: float = 1e-4
    seed: int = 0

    @limit_blas_threads()
    def fit(self, X: Matrix, y: ArrayLike, *, pairs: ArrayLike | None = None) -> Self:
        """Fit on `pairs` (m×2 row indices of `X`) labelled ±1 by `y`. Without `pairs`, `y` is each row's class."""
        X, rng = self._validate_inputs(X), np.random.default_rng(self.seed)
        endpoints, labels = prepare_labelled_pairs(X.shape[0], y, pairs, rng)
        self._initialize_weights(X, endpoints[labels < 0][: self.batch_size], rng)

        def compute_loss(X_batch: Matrix, batch_pairs: Array, batch: Array, *args: Any) -> tuple[float, Gradients]:
            return self.compute_gradients(X_batch, batch_pairs, labels[batch], *args)

        return self._train_network(X, endpoints, compute_loss, rng, self.learning_rate / _BIAS_LEARNING_RATE_DIVISOR)

    @limit_blas_threads()
    def fit_retrieval(self, X: Matrix, classes: ArrayLike, pairs: ArrayLike, *, scale: float = 10.0) -> Self:
        """Fit on similar `pairs` alone, with in-batch negatives.

        This loss is not the paper's: it is the cross-entropy of a softmax over `scale` times the outputs' cosines, so
        L2-normalize outputs before comparing them. Rows with equal `classes` are never negatives of one another.
        Biases stay at 0, since they would make all rows with few known columns similar.
        """
        X, rng = self._validate_inputs(X), np.random.default_rng(self.seed)
        endpoints, row_classes = np.asarray(pairs), np.asarray(classes)
        check_condition(
            row_classes.shape == X.shape[:1], f"classes must have shape ({X.shape[0]},), got {row_classes.shape}"
        )
        check_condition(
            endpoints.ndim == 2 and endpoints.shape[1] == 2 and len(endpoints),
            f"pairs must have shape (m, 2) with m >= 1, got {endpoints.shape}",
        )
        check_condition(
            endpoints.dtype.kind in "iu" and endpoints.min() >= 0 and endpoints.max() < len(row_classes),
            f"pairs must contain integer row indices of X in [0, {len(row_classes) - 1}]",
        )
        self._initialize_weights(X, endpoints[:0], rng)

        def compute_loss(X_batch: Matrix, batch_pairs: Array, batch: Array, *args: Any) -> tuple[float, Gradients]:
            return self.compute_retrieval_gradients(X_batch, batch_pairs, row_classes[endpoints[batch]], scale, *args)

        return self._train_network(X, endpoints, compute_loss, rng, 0.0)

    def transform(self, X: Matrix) -> Array:
        X = validate_matrix(X, np.float32, allow_sparse=True)
        self._check_fitted(X)
        return self._run_forward_pass(X, self.weights_)[-1]

    def compute_gradients(
        self, X: Matrix, pairs: Array, labels: Array, weights: Sequence[Array], penalty: float
    ) -> tuple[float, Gradients]:
        """Return the summed loss of `pairs` and each layer's gradients (the paper's equations 2 and 3) at `weights`."""
        activations = self._run_forward_pass(X, weights)
        pair_count, dtype = len(pairs), activations[-1].dtype
        signs = np.tile(np.array([1, -1], dtype), pair_count)
        difference_operator = sparse.csr_array(
            (signs, pairs.ravel(), np.arange(0, 2 * pair_count + 1, 2)), shape=(pair_count, X.shape[0])
        )
        differences = difference_operator @ activations[-1]
        squared_distances = np.einsum("ij,ij->i", differences, differences)
        margin_violations = self.sharpness * (1 - labels * (self.threshold - squared_distances))
        differences *= (labels * (1 + np.tanh(margin_violations / 2)) / 2).astype(dtype)[:, np.newaxis]
        loss = float(np.logaddexp(0, margin_violations).sum()) / (2 * self.sharpness)
        return loss, self._run_backward_pass(X, activations, difference_operator.T @ differences, weights, penalty)

    def compute_retrieval_gradients(
        self, X: Matrix, pairs: Array, classes: Array, scale: float, weights: Sequence[Array], penalty: float
    ) -> tuple[float, Gradients]:
        """Return the loss of `fit_retrieval`, summed over both directions, and each layer's gradients at `weights`.

        `classes` (m×2) holds the class of each endpoint of `pairs`.
        """
        activations = self._run_forward_pass(X, weights)
        norms = np.maximum(np.linalg.norm(activations[-1], axis=1, keepdims=True), _MIN_OUTPUT_NORM)
        unit_outputs = activations[-1] / norms
        left, right = unit_outputs[pairs[:, 0]], unit_outputs[pairs[:, 1]]
        exp_logits = (scale * left) @ right.T
        np.exp(exp_logits, out=exp_logits)
        positives = exp_logits.diagonal().copy()
        exp_logits[(classes[:, :1] == classes[:, 1]) | (classes[:, 1:] == classes[:, 1])] = 0
        np.fill_diagonal(exp_logits, positives)
        row_totals, column_totals = exp_logits.sum(axis=1), exp_logits.sum(axis=0)
        logit_gradient = exp_logits  # Reuses the m×m buffer.
        logit_gradient *= 1 / row_totals[:, np.newaxis] + 1 / column_totals
        logit_gradient[np.diag_indices(len(logit_gradient))] -= 2
        endpoints = pairs.T.ravel()
        scales, columns = np.full(len(endpoints), scale, logit_gradient.dtype), np.arange(len(endpoints))
        scatter_operator = sparse.csr_array((scales, (endpoints, columns)), shape=(len(unit_outputs), len(endpoints)))
        output_gradient = scatter_operator @ np.vstack([logit_gradient @ right, logit_gradient.T @ left])
        output_gradient -= unit_outputs * np.einsum("ij,ij->i", output_gradient, unit_outputs)[:, np.newaxis]
        output_gradient /= norms
        loss = float(np.log(row_totals / positives * column_totals / positives).sum())
        return loss, self._run_backward_pass(X, activations, output_gradient, weights, penalty)

    def _validate_inputs(self, X: Matrix) -> Matrix:
        """Validate the hyperparameters, and return `X` as float32."""
        check_condition(
            len(self.layers) and min(self.layers) > 0, f"layers must be one or more positive widths, got {self.layers}"
        )
        validate_choice("activation", self.activation, ("tanh", "sigmoid", "linear"))
        validate_choice("start", self.start, ("scaled", "paper"))
        validate_range("threshold", self.threshold, 1, include_minimum=False)
        for name in ("sharpness", "batch_size", "learning_rate"):
            validate_range(name, getattr(self, name), 0, include_minimum=False)
        return validate_matrix(X, np.float32, allow_sparse=True)

    def _train_network(
        self, X: Matrix, pairs: Array, compute_loss: _LossFunction, rng: np.random.Generator, bias_learning_rate: float
    ) -> Self:
        learning_rates = [self.learning_rate * float(weights.std() or 1) for weights in self.weights_]
        optimizers = [
            (RowAdagrad(weights, learning_rate), RowAdagrad(bias[np.newaxis], bias_learning_rate))
            for weights, bias, learning_rate in zip(self.weights_, self.biases_, learning_rates, strict=True)
        ]
        losses: list[float] = []
        for batches in self._iterate_epochs(len(pairs), rng):
            epoch_loss = sum(self._train_batch(X, pairs, batch, compute_loss, optimizers) for batch in batches)
            losses.append(epoch_loss / sum(map(len, batches)))
            check_condition(
                np.isfinite(epoch_loss),
                f"training diverged at learning_rate={self.learning_rate}; lower it, or scale X down",
            )
            if len(losses) > 1 and abs(losses[-1] - losses[-2]) < self.tolerance:
                break
        self.losses_ = np.array(losses)
        return self

    def _run_backward_pass(
        self, X: Matrix, activations: list[Array], output_gradient: Array, weights: Sequence[Array], penalty: float
    ) -> Gradients:
        """Backpropagate `output_gradient`, the gradient of the loss with respect to the last of `activations`."""
        gradients = []
        for layer in reversed(range(len(weights))):
            output_gradient *= self._compute_activation_derivative(activations[layer])
            weight_gradient = (activations[layer - 1] if layer else X).T @ output_gradient
            if penalty:
                weight_gradient += penalty * weights[layer]
            gradients.append((weight_gradient, output_gradient.sum(axis=0) + penalty * self.biases_[layer]))
            if layer:
                output_gradient = output_gradient @ weights[layer].T
        return gradients[::-1]

    def _initialize_weights(self, X: Matrix, negative_pairs: Array, rng: np.random.Generator) -> None:
        self.n_features_in_ = X.shape[1]
        self.biases_: list[Array] = [np.zeros(width, np.float32) for width in self.layers]
        self.weights_: list[Array] = []
        for shape in pairwise([X.shape[1], *self.layers]):
            weights = rng.random(shape, np.float32)
            weights -= 0.5
            weights *= 2 * (6 / sum(shape)) ** 0.5
            self.weights_.append(weights)
        if self.start == "scaled" and len(negative_pairs):
            differences = X[negative_pairs[:, 0]] - X[negative_pairs[:, 1]]
            for weights in self.weights_:
                differences = differences @ weights
            if mean_squared_distance := float(np.square(differences, dtype=np.float64).sum(axis=1).mean()):
                self.weights_[0] *= ((self.threshold + 1) / mean_squared_distance) ** 0.5

    def _iterate_epochs(self, pair_count: int, rng: np.random.Generator) -> Iterator[list[Array]]:
        """Yield each epoch's shuffled batches of pair indices, up to `max_steps` batches in total."""
        steps_per_epoch = -(-pair_count // self.batch_size)
        step_count = self.epochs * steps_per_epoch
        if self.max_steps is not None:
            step_count = min(self.max_steps, step_count)
        for completed_steps in track_progress(range(0, step_count, steps_per_epoch), "Training the deep distance"):
            yield np.array_split(rng.permutation(pair_count), steps_per_epoch)[: step_count - completed_steps]

    def _train_batch(
        self,
        X: Matrix,
        pairs: Array,
        batch: Array,
        compute_loss: _LossFunction,
        optimizers: list[tuple[RowAdagrad, RowAdagrad]],
    ) -> float:
        """Take one optimizer step on `pairs[batch]`, and return their summed loss."""
        rows, batch_pairs = _renumber_indices(pairs[batch], X.shape[0])
        X_batch = X[rows]
        active_columns: Array | slice = slice(None)
        if is_sparse(X):
            active_columns, column_indices = _renumber_indices(X_batch.indices, X.shape[1])
            X_batch = sparse.csr_array(
                (X_batch.data, column_indices, X_batch.indptr), shape=(len(rows), len(active_columns))
            )
        weights = [self.weights_[0][active_columns], *self.weights_[1:]]
        loss, gradients = compute_loss(X_batch, batch_pairs, batch, weights, self.penalty * len(batch) / len(pairs))
        for layer, (weight_optimizer, bias_optimizer) in enumerate(optimizers):
            weight_rows = slice(None) if layer else active_columns
            weight_optimizer.apply_gradient(weight_rows, gradients[layer][0], weights[layer])
            bias_optimizer.apply_gradient(slice(None), gradients[layer][1][np.newaxis])
        return loss

    def _run_forward_pass(self, X: Matrix, weights: Sequence[Array]) -> list[Array]:
        """Return the activations of each layer."""
        activations: list[Array] = []
        for layer_weights, bias in zip(weights, self.biases_, strict=True):
            layer_output = (activations[-1] if activations else X) @ layer_weights
            layer_output += bias
            if self.activation == "sigmoid":
                layer_output = (1 + np.tanh(layer_output / 2)) / 2
            elif self.activation == "tanh":
                np.tanh(layer_output, out=layer_output)
            activations.append(layer_output)
        return activations

    def _compute_activation_derivative(self, output: Array) -> Array | float:
        """Return the derivative of the activation function, computed from its `output`."""
        if self.activation == "linear":
            return 1.0
        return np.asarray(1 - output * output if self.activation == "tanh" else output * (1 - output))


def _renumber_indices(indices: Array, size: int) -> tuple[Array, Array]:
    """Return `np.unique(indices, return_inverse=True)` without sorting. All `indices` must be below `size`."""
    is_present = np.zeros(size, bool)
    is_present[indices] = True
    unique_indices = np.flatnonzero(is_present)
    new_indices = np.empty(size, np.int32)
    new_indices[unique_indices] = np.arange(len(unique_indices))
    return unique_indices, new_indices.take(indices)
