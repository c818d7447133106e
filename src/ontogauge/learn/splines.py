"""Basis functions for additive models. Each is 0 at its feature's lowest knot and non-decreasing."""

from typing import Literal

import numpy as np

from ontogauge.learn.estimator import Array

Basis = Literal["linear", "polynomial", "spline"]


def compute_knots(X: Array, intervals: int) -> Array:
    """Return increasing knots, features × (`intervals` + 1), at quantiles of each feature's unique values.

    Many features are zero for most samples, so quantiles of all values would coincide.
    """
    knots = np.empty((X.shape[1], intervals + 1))
    for feature_index, column in enumerate(X.T):
        values = np.unique(column).astype(np.float64)
        if len(values) == 1:
            values = np.append(values, values[0] + max(1, abs(values[0])))
        knots[feature_index] = np.interp(np.linspace(0, len(values) - 1, intervals + 1), np.arange(len(values)), values)
    return knots


def evaluate_basis(column: Array, knots: Array, basis: Basis, degree: int) -> Array:
    """Return one feature's basis functions at each value of `column` (functions × samples).

    The spline basis consists of cumulative sums of B-splines (I-splines). They span the same space, and non-negative
    coefficients give a non-decreasing function. Splines and polynomials are constant beyond the outer `knots`.
    """
    knot_range = knots[-1] - knots[0]
    scaled_values = ((column - float(knots[0])) / float(knot_range)).astype(np.float32, copy=False)[np.newaxis]
    if basis == "linear":
        return np.asarray(scaled_values)
    if basis == "polynomial":
        return np.cumprod(np.repeat(scaled_values.clip(0, 1), degree, axis=0), axis=0)
    scaled_knots = (knots - knots[0]) / knot_range
    splines = _evaluate_ramps(scaled_values, scaled_knots, 1)
    for order in range(2, degree + 1):
        # De Boor's recurrence also holds for the cumulative sums, padded with a constant 1 and a constant 0.
        padded = np.vstack([np.ones_like(scaled_values), splines, np.zeros_like(scaled_values)])
        splines = padded[1:] + _evaluate_ramps(scaled_values, scaled_knots, order) * (padded[:-1] - padded[1:])
    return splines


def compute_identity_coefficients(knots: Array, basis: Basis, degree: int) -> Array:
    """Return the coefficients that give one feature's contribution slope 1 between its outer `knots`."""
    if basis == "spline":
        return _compute_supports(knots, degree)[1] / degree
    return np.asarray((knots[-1] - knots[0]) * np.eye(1 if basis == "linear" else degree)[0])


def _compute_supports(knots: Array, order: int) -> tuple[Array, Array]:
    """Return the start and the width of the interval on which each spline of `order` increases."""
    padded_knots = np.concatenate([[knots[0]] * (order - 1), knots, [knots[-1]] * (order - 1)])
    return padded_knots[:-order], padded_knots[order:] - padded_knots[:-order]


def _evaluate_ramps(values: Array, knots: Array, order: int) -> Array:
    """Return, at `values`, the functions that increase linearly from 0 to 1 across each support of `order`."""
    starts, widths = (array.astype(np.float32)[:, np.newaxis] for array in _compute_supports(knots, order))
    ramps: Array = values - starts
    ramps /= np.maximum(widths, 1e-30)
    return ramps.clip(0, 1, out=ramps)
