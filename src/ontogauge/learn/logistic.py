"""Logistic regression over named features, with non-negative coefficients by default."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ontogauge.learn.estimator import Array

_COEFFICIENT_DECIMALS = 3
_MAX_NEWTON_STEPS = 50
_LINE_SEARCH_STEP_SIZES = (1, 0.5, 0.1, 0.01)
_RELATIVE_TOLERANCE = 1e-7
_MIN_PENALTY = 1e-3  # Keeps the minimum finite and unique when all labels, or two features, are equal.


@dataclass(frozen=True)
class LogisticModel:
    """The log-odds are `intercept` plus each feature times its coefficient."""

    coefficients: Mapping[str, float]
    intercept: float

    @classmethod
    def from_dict(cls, serialized: Mapping[str, Any]) -> Self:
        """Build a model from the output of `to_dict`."""
        return cls(serialized["coefficients"], serialized["intercept"])

    @property
    def feature_names(self) -> list[str]:
        return list(self.coefficients)

    def to_dict(self) -> dict[str, Any]:
        """Return the parameters as JSON values."""
        return {"coefficients": dict(self.coefficients), "intercept": self.intercept}

    @classmethod
    def fit(
        cls,
        features: pl.DataFrame,
        labels: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        unconstrained_features: Collection[str] = (),
        penalty: float = 1.0,
    ) -> Self:
        """Minimize the weighted log-loss plus `penalty` times half the squared coefficients.

        Coefficients are non-negative, except those of `unconstrained_features`. A feature whose coefficient rounds
        to 0 is omitted.
        """
        from scipy.optimize import lsq_linear

        X = np.column_stack([np.ones(features.height), features.to_numpy()])
        y = np.asarray(labels, np.float64)
        row_weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        penalties = np.append(_MIN_PENALTY, np.full(features.width, max(penalty, _MIN_PENALTY)))
        lower_bounds = [-np.inf, *(-np.inf if name in unconstrained_features else 0 for name in features.columns)]

        def compute_loss(parameters: Array) -> float:
            logits = X @ parameters
            return float(row_weights @ (np.logaddexp(0, logits) - y * logits) + penalties @ parameters**2 / 2)

        # Newton's method, since features are often so collinear that gradient methods stop far from the minimum.
        parameters = np.zeros(len(lower_bounds))
        loss = compute_loss(parameters)
        for _ in range(_MAX_NEWTON_STEPS):
            probabilities = compute_sigmoid(X @ parameters)
            gradient = X.T @ (row_weights * (probabilities - y)) + penalties * parameters
            hessian = (X.T * (row_weights * probabilities * (1 - probabilities))) @ X + np.diag(penalties)
            cholesky_factor = np.linalg.cholesky(hessian)
            target = cholesky_factor.T @ parameters - np.linalg.solve(cholesky_factor, gradient)
            newton_step = lsq_linear(cholesky_factor.T, target, (lower_bounds, np.inf), "bvls").x - parameters
            trial_parameters = (parameters + newton_step * step_size for step_size in _LINE_SEARCH_STEP_SIZES)
            trials = ((compute_loss(trial), trial) for trial in trial_parameters)
            previous_loss = loss
            loss, parameters = next((trial for trial in trials if trial[0] < previous_loss), (loss, parameters))
            if previous_loss - loss <= _RELATIVE_TOLERANCE * loss:
                break
        intercept, *coefficients = parameters.round(_COEFFICIENT_DECIMALS).tolist()
        named_coefficients = zip(features.columns, coefficients, strict=True)
        return cls({name: coefficient for name, coefficient in named_coefficients if coefficient}, intercept)

    def compute_contributions(self, features: pl.DataFrame) -> pl.DataFrame:
        """Return each feature's contribution to each row's log-odds. A missing column raises."""
        return features.select(pl.col(name) * coefficient for name, coefficient in self.coefficients.items())

    def predict_logits(self, features: pl.DataFrame) -> Array:
        logits = np.full(features.height, self.intercept, np.float64)
        for contribution in self.compute_contributions(features):
            logits += contribution.to_numpy()
        return logits

    def predict_probability(self, features: pl.DataFrame) -> Array:
        return compute_sigmoid(self.predict_logits(features))


def compute_sigmoid(log_odds: Array) -> Array:
    """Return 1 / (1 + exp(−`log_odds`)) without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def compute_calibration_error(confidences: ArrayLike, labels: ArrayLike, bin_count: int = 10) -> float:
    """Return the expected calibration error of `confidences` against boolean `labels`, in equal-width bins."""
    probabilities = np.asarray(confidences, np.float64)
    bin_indices = (probabilities * bin_count).astype(int).clip(0, bin_count - 1)
    bin_errors = np.bincount(bin_indices, probabilities - np.asarray(labels, np.float64))
    return float(np.abs(bin_errors).sum() / len(probabilities))
