"""Multi-dividing ranking ("Approximation analysis of ontology learning algorithm in linear combination setting")."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ontogauge.learn.criterion import OrderedGroups
from ontogauge.learn.estimator import Array, Learner, Matrix, check_condition, limit_blas_threads, validate_matrix
from ontogauge.learn.splines import Basis, compute_identity_coefficients, compute_knots, evaluate_basis
from ontogauge.runtime.validation import validate_choice, validate_range

_MIN_HESSIAN_SAMPLES = 2000
_LINE_SEARCH_STEP_SIZES = (1.0, 0.3, 0.1, 0.01)
_ADMM_ITERATIONS = 60


@dataclass(eq=False, kw_only=True)
class MultiDividing(Learner):
    """An additive score f(v) = Σₜ Σ_q β_tq φ_q(vₜ) that ranks earlier groups above later ones.

    It minimizes the mean, over groups a < b, of the mean of σ(−τ(f(vᵃ) − f(vᵇ))), plus the two penalties. The
    distance is |f(u) − f(v)|. Scores order samples; they are not probabilities.

    Parameters:
        basis, degree, intervals: "linear"; "polynomial" of `degree`; or "spline" of `degree` over `intervals` pieces.
        sharpness: τ.
        sparsity: the weight of the L1 penalty Σ|β|, which sets coefficients to exactly 0.
        ridge: the weight of the L2 penalty ½‖β − β₀‖².
        prior: one slope per feature. That linear function is β₀: training starts from it and shrinks toward it.
        monotone: for all features or per feature: +1 if its contribution must be non-decreasing, −1 if it must be
            non-increasing, 0 if it is unconstrained.
        max_steps, tolerance: training stops after `max_steps` Newton steps, or when a step's relative improvement
            is at most `tolerance`.

    Fitted attributes: `coef_` (β, features × basis functions), `knots_`, and `groups_` from highest to lowest.
    """

    basis: Basis = "spline"
    degree: int = 2
    intervals: int = 4
    sharpness: float = 1.0
    sparsity: float = 0.0
    ridge: float = 1e-4
    prior: ArrayLike | None = None
    monotone: ArrayLike = 0
    max_steps: int = 30
    tolerance: float = 1e-3

    @limit_blas_threads()
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on each row's group `y`; the lowest should score highest. `sample_weight` is relative within a group."""
        validate_choice("basis", self.basis, ("linear", "polynomial", "spline"))
        validate_range("degree", self.degree, 1)
        validate_range("intervals", self.intervals, 1)
        validate_range("sparsity", self.sparsity, 0)
        for name in ("sharpness", "ridge"):
            validate_range(name, getattr(self, name), 0, include_minimum=False)
        X = np.asfortranarray(validate_matrix(X, np.float64))
        groups = OrderedGroups(y, len(X), sample_weight)
        self.n_features_in_, self.groups_ = X.shape[1], groups.labels
        self.knots_ = compute_knots(X, self.intervals)
        identity_coef = np.array(
            [compute_identity_coefficients(knots, self.basis, self.degree) for knots in self.knots_]
        )
        design_matrix = np.empty((*identity_coef.shape, len(X)), np.float32)
        for feature_index in range(X.shape[1]):
            design_matrix[feature_index] = self._expand_feature(X, feature_index)
        prior_slopes = self._broadcast_to_features("prior", 0 if self.prior is None else self.prior)
        prior_coef = identity_coef * prior_slopes[:, np.newaxis]
        signs = np.repeat(np.sign(self._broadcast_to_features("monotone", self.monotone)), identity_coef.shape[1])
        coef = self._minimize_objective(design_matrix.reshape(-1, len(X)), groups, prior_coef.ravel(), signs)
        self.coef_ = coef.reshape(identity_coef.shape)
        return self

    @property
    def slopes_(self) -> Array:
        """The change in score per unit of each feature. Defined only for the linear basis."""
        check_condition(self.basis == "linear", f"slopes_ requires basis='linear', got {self.basis!r}")
        return np.asarray(self.coef_[:, 0] / np.ptp(self.knots_, axis=1))

    def contributions(self, X: Matrix) -> Array:
        """Return each feature's contribution to each row's score (n×features); 0 at its minimum training value."""
        X = np.asfortranarray(validate_matrix(X, np.float64))
        self._check_fitted(X)
        # Unlike BLAS, einsum gives equal rows exactly equal scores regardless of their position.
        feature_contributions = [
            np.einsum("q,qn->n", coef, self._expand_feature(X, feature_index))
            for feature_index, coef in enumerate(self.coef_)
        ]
        return np.array(feature_contributions).T

    def decision_function(self, X: Matrix) -> Array:
        """Return the score f of each row of `X`."""
        return np.asarray(self.contributions(X).sum(axis=1))

    def transform(self, X: Matrix) -> Array:
        return self.decision_function(X)[:, np.newaxis]

    def score(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the paper's criterion: from 0 to k(k − 1)/2 for k groups, so the AUC for two. Ties count as errors."""
        scores = self.decision_function(X)
        return OrderedGroups(y, len(scores), sample_weight).compute_criterion(scores)

    def _expand_feature(self, X: Array, feature_index: int) -> Array:
        return evaluate_basis(X[:, feature_index], self.knots_[feature_index], self.basis, self.degree)

    def _broadcast_to_features(self, parameter_name: str, values: ArrayLike) -> Array:
        is_valid = np.shape(values) in ((), (self.n_features_in_,)) and np.isfinite(np.asarray(values)).all()
        check_condition(
            is_valid, f"{parameter_name} must be one finite number, or one for each of {self.n_features_in_} features"
        )
        return np.broadcast_to(np.asarray(values, np.float64), self.n_features_in_)

    def _minimize_objective(
        self, design_matrix: Array, groups: OrderedGroups, prior_coef: Array, signs: Array
    ) -> Array:
        """Return β by proximal Newton steps with a line search. `design_matrix` is coefficients × samples."""

        def compute_scores(coef: Array) -> Array:
            return np.asarray((self.sharpness * coef).astype(np.float32) @ design_matrix)

        def evaluate_objective(coef: Array, scores: Array) -> tuple[float, Array, Array]:
            loss, score_gradient, curvature = groups.compute_smooth_loss(scores)
            penalty = self.ridge / 2 * np.square(coef - prior_coef).sum() + self.sparsity * np.abs(coef).sum()
            return loss + float(penalty), score_gradient, curvature

        coef = np.where(prior_coef * signs < 0, 0, prior_coef)
        scores = compute_scores(coef)
        objective, score_gradient, curvature = evaluate_objective(coef, scores)
        for _ in range(self.max_steps):
            loss_gradient = self.sharpness * (design_matrix @ score_gradient.astype(np.float32))
            gradient = loss_gradient + self.ridge * (coef - prior_coef)
            # Use only half of the curvature bound; the line search corrects a step that is too long.
            loss_hessian = self.sharpness**2 * _estimate_scatter_matrix(design_matrix, curvature) / 2
            hessian = loss_hessian + self.ridge * np.eye(len(coef))
            coef_step = _solve_proximal_step(hessian, gradient, coef, self.sparsity, signs) - coef
            score_step, previous_objective = compute_scores(coef_step), objective
            for step_size in _LINE_SEARCH_STEP_SIZES:
                trial_coef, trial_scores = coef + step_size * coef_step, scores + step_size * score_step
                trial = evaluate_objective(trial_coef, trial_scores)
                if trial[0] < objective:
                    coef, scores, (objective, score_gradient, curvature) = trial_coef, trial_scores, trial
                    break
            if previous_objective - objective <= self.tolerance * objective:
                break
        return coef


def _estimate_scatter_matrix(design_matrix: Array, weights: Array) -> Array:
    """Estimate the weighted scatter matrix from a bounded systematic sample, drawn in proportion to `weights`."""
    cumulative_weights = np.cumsum(weights)
    draw_count = max(_MIN_HESSIAN_SAMPLES, 4 * len(design_matrix))
    thresholds = (np.arange(draw_count) + 0.5) / draw_count * cumulative_weights[-1]
    sample_indices, counts = np.unique(np.searchsorted(cumulative_weights, thresholds), return_counts=True)
    sample_weights = (counts / draw_count).astype(np.float32)
    sample = design_matrix.take(sample_indices, axis=1)
    sample = (sample - (sample @ sample_weights)[:, np.newaxis]) * np.sqrt(sample_weights)
    return np.asarray(cumulative_weights[-1] * (sample @ sample.T).astype(np.float64))


def _solve_proximal_step(hessian: Array, gradient: Array, coef: Array, sparsity: float, signs: Array) -> Array:
    """Minimize the quadratic model around `coef` plus `sparsity` · Σ|β|, subject to β · `signs` ≥ 0, by ADMM."""
    if not sparsity and not signs.any():
        return np.asarray(coef - np.linalg.solve(hessian, gradient))
    # ADMM's penalty parameter: the geometric mean of the Hessian's eigenvalues.
    rho = float(np.exp(np.linalg.slogdet(hessian)[1] / len(coef)))
    inverse = np.linalg.inv(hessian + rho * np.eye(len(coef)))
    primal_offset = inverse @ (hessian @ coef - gradient)
    lower_bounds, upper_bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    solution, dual, threshold = coef, -gradient / rho, sparsity / rho
    for _ in range(_ADMM_ITERATIONS):
        shifted_primal = primal_offset + rho * (inverse @ (solution - dual)) + dual
        soft_thresholded = shifted_primal - np.minimum(np.maximum(shifted_primal, -threshold), threshold)
        solution = np.minimum(np.maximum(soft_thresholded, lower_bounds), upper_bounds)
        dual = shifted_primal - solution
    return solution
