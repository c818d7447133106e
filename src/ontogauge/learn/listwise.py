"""A learning-to-rank model, trained with a listwise softmax loss over each query's candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from ontogauge.learn.estimator import Array, limit_blas_threads

_SERIALIZED_DECIMALS = 4
_BIAS_PENALTY = 0.1
_MIN_STANDARD_DEVIATION = 1e-3


@dataclass(frozen=True, eq=False)
class ListwiseRanker:
    """A candidate's score is linear in its features, plus an optional hidden layer of tanh units. Higher is better.

    Attributes:
        coefficients: features × (1 + hidden units): the linear coefficients, then each hidden unit's input weights.
        hidden_biases, output_weights: one value per hidden unit.
    """

    feature_names: list[str]
    coefficients: Array
    hidden_biases: Array
    output_weights: Array

    @classmethod
    def from_dict(cls, serialized: Mapping[str, Any]) -> Self:
        """Build a ranker from the output of `to_dict`."""
        arrays = (list(serialized["coefficients"].values()), serialized["hidden_biases"], serialized["output_weights"])
        return cls(list(serialized["coefficients"]), *(np.array(values, np.float32) for values in arrays))

    def to_dict(self) -> dict[str, Any]:
        """Return the rounded parameters as JSON values."""
        arrays = (self.coefficients, self.hidden_biases, self.output_weights)
        coefficients, hidden_biases, output_weights = (
            values.astype(np.float64).round(_SERIALIZED_DECIMALS).tolist() for values in arrays
        )
        return {
            "coefficients": dict(zip(self.feature_names, coefficients, strict=True)),
            "hidden_biases": hidden_biases,
            "output_weights": output_weights,
        }

    @classmethod
    @limit_blas_threads()
    def fit(
        cls,
        features: pl.DataFrame,
        query_ids: Array,
        labels: Array,
        sample_weight: Array | None = None,
        *,
        base: "ListwiseRanker | None" = None,
        hidden_units: int = 0,
        penalty: float = 30.0,
        max_iterations: int = 60,
        seed: int = 0,
    ) -> Self:
        """Maximize the probability that a softmax over each query's candidates assigns to the relevant ones.

        Args:
            features: one row per candidate, sorted by `query_ids`.
            labels: true for relevant candidates. A query without one is ignored.
            sample_weight: per row, constant within a query.
            base: a ranker over a subset of `features`. The result is `base` plus a fitted residual, and only the
                residual is penalized.
            penalty: the weight of half the squared coefficients, for features scaled to unit variance.
        """
        from scipy.optimize import minimize

        is_training_row = np.isin(query_ids, query_ids[labels])
        X, y = features.to_numpy()[is_training_row].astype(np.float32), labels[is_training_row]
        _, query_starts, query_indices = np.unique(query_ids[is_training_row], return_index=True, return_inverse=True)
        row_weights = np.ones(len(y)) if sample_weight is None else sample_weight[is_training_row]
        base_scores = base.predict_logits(features)[is_training_row] if base else 0
        means, standard_deviations = X.mean(axis=0), np.maximum(X.std(axis=0), _MIN_STANDARD_DEVIATION)
        X = (X - means) / standard_deviations
        split_indices = np.cumsum([features.width * (1 + hidden_units), hidden_units])
        penalties = np.repeat([penalty, _BIAS_PENALTY, penalty], [split_indices[0], hidden_units, hidden_units])

        def build_ranker(parameters: Array) -> "ListwiseRanker":
            coefficients, hidden_biases, output_weights = np.split(parameters.astype(np.float32), split_indices)
            return cls(features.columns, coefficients.reshape(features.width, -1), hidden_biases, output_weights)

        def compute_loss_and_gradient(parameters: Array) -> tuple[float, Array]:
            ranker = build_ranker(parameters)
            scores, activations = ranker._run_forward_pass(X)
            scores += base_scores
            exp_scores = np.exp(scores - np.maximum.reduceat(scores, query_starts)[query_indices], dtype=np.float64)
            totals = np.add.reduceat(exp_scores, query_starts)
            relevant_totals = np.add.reduceat(exp_scores * y, query_starts)
            score_gradient = (
                row_weights * exp_scores * (1 / totals[query_indices] - y / relevant_totals[query_indices])
            ).astype(np.float32)
            hidden_gradient = score_gradient[:, np.newaxis] * ranker.output_weights * (1 - activations * activations)
            gradients = [
                (X.T @ np.column_stack([score_gradient, hidden_gradient])).ravel(),
                hidden_gradient.sum(axis=0),
                score_gradient @ activations,
            ]
            loss = row_weights[query_starts] @ np.log(totals / relevant_totals) + penalties @ parameters**2 / 2
            return loss, np.concatenate(gradients) + penalties * parameters

        initial_parameters = np.random.default_rng(seed).normal(0, features.width**-0.5, len(penalties))
        result = minimize(
            compute_loss_and_gradient,
            initial_parameters,
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": max_iterations},
        )
        standardized_ranker = build_ranker(result.x)
        coefficients = standardized_ranker.coefficients / standard_deviations[:, np.newaxis]
        hidden_biases = standardized_ranker.hidden_biases - means @ coefficients[:, 1:]
        fitted_ranker = cls(features.columns, coefficients, hidden_biases, standardized_ranker.output_weights)
        return fitted_ranker._add_ranker(base) if base else fitted_ranker

    def predict_logits(self, features: pl.DataFrame) -> Array:
        """Return one score per row of `features`, which must have a column for each of `feature_names`."""
        return self._run_forward_pass(features.select(self.feature_names).to_numpy().astype(np.float32, copy=False))[0]

    def _add_ranker(self, base: "ListwiseRanker") -> Self:
        """Return the ranker whose scores are this one's plus those of `base`, whose features must be a subset."""
        base_coefficients = np.zeros((len(self.feature_names), base.coefficients.shape[1]), np.float32)
        base_coefficients[[self.feature_names.index(name) for name in base.feature_names]] = base.coefficients
        coefficients = np.column_stack(
            [self.coefficients[:, 0] + base_coefficients[:, 0], self.coefficients[:, 1:], base_coefficients[:, 1:]]
        )
        return type(self)(
            self.feature_names,
            coefficients,
            np.append(self.hidden_biases, base.hidden_biases),
            np.append(self.output_weights, base.output_weights),
        )

    def _run_forward_pass(self, X: Array) -> tuple[Array, Array]:
        """Return the scores and the hidden activations."""
        linear_outputs = X @ self.coefficients
        activations = np.tanh(linear_outputs[:, 1:] + self.hidden_biases)
        return linear_outputs[:, 0] + activations @ self.output_weights, activations
