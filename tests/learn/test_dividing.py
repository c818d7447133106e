"""Multi-dividing ranking: its criterion, bases, penalties and generalization."""

from itertools import combinations

import numpy as np
import pytest
from scipy.interpolate import BSpline

from ontogauge.learn.criterion import OrderedGroups
from ontogauge.learn.dividing import MultiDividing
from ontogauge.learn.splines import compute_identity_coefficients, evaluate_basis


def sum_pairwise_means(function, scores, y, weights):
    """Return, by brute force, the sum over groups a < b of the weighted mean of `function`(f_a − f_b)."""
    return sum(
        np.average(
            function(scores[y == a, np.newaxis] - scores[y == b]), weights=np.outer(weights[y == a], weights[y == b])
        )
        for a, b in combinations(np.unique(y), 2)
    )


def make_ordinal_data(row_count, seed=0, feature_count=6):
    """Return X and three ordered groups y, thresholded from x₀ − 2x₁² plus noise. Other features are uninformative."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (row_count, feature_count))
    latent_scores = X[:, 0] - 2 * X[:, 1] ** 2 + rng.normal(0, 0.2, row_count)
    return X, np.digitize(-latent_scores, [0.2, 1.0])


def test_criterion_equals_brute_force_and_counts_ties_as_errors():
    rng = np.random.default_rng(0)
    scores, y, weights = rng.integers(6, size=90).astype(float), rng.integers(4, size=90), rng.random(90)
    expected = sum_pairwise_means(lambda margin: margin > 0, scores, y, weights)
    assert OrderedGroups(y, 90, weights).compute_criterion(scores) == pytest.approx(expected)
    assert OrderedGroups(y, 90).compute_criterion(np.zeros(90)) == 0


def test_smooth_loss_and_gradient_equal_brute_force():
    rng = np.random.default_rng(0)
    scores, y, weights = rng.normal(0, 2, 60), rng.integers(3, size=60), rng.random(60)

    def compute_exact_loss(values):
        return sum_pairwise_means(lambda margin: 1 / (1 + np.exp(margin)), values, y, weights) / 3

    loss, gradient, _ = OrderedGroups(y, 60, weights).compute_smooth_loss(scores)
    assert loss == pytest.approx(compute_exact_loss(scores), abs=1e-4)
    expected_gradient = [
        (compute_exact_loss(scores + 1e-6 * direction) - compute_exact_loss(scores)) / 1e-6 for direction in np.eye(60)
    ]
    assert np.allclose(gradient, expected_gradient, atol=2e-5)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_spline_basis_equals_cumulative_sum_of_b_splines(degree):
    knots, x = np.array([1.0, 2.0, 2.5, 7.0]), np.linspace(1, 7, 50)
    b_splines = BSpline.design_matrix(x, np.pad(knots, degree, "edge"), degree).toarray().T
    expected = np.cumsum(b_splines[::-1], axis=0)[::-1][1:]
    assert np.allclose(evaluate_basis(x, knots, "spline", degree), expected, atol=1e-6)


@pytest.mark.parametrize("basis", ["linear", "polynomial", "spline"])
def test_identity_coefficients_give_unit_slope_in_every_basis(basis):
    knots, x = np.array([1.0, 2.0, 2.5, 7.0]), np.linspace(1, 7, 50)
    coefficients = compute_identity_coefficients(knots, basis, 3)
    assert np.allclose(coefficients @ evaluate_basis(x, knots, basis, 3), x - 1, atol=1e-5)


def test_nonlinear_bases_outperform_linear_basis_on_quadratic_data():
    scores = {
        basis: MultiDividing(basis=basis).fit(*make_ordinal_data(2000)).score(*make_ordinal_data(2000, 1))
        for basis in ("linear", "polynomial", "spline")
    }
    assert scores["linear"] < 2.6
    assert min(scores["polynomial"], scores["spline"]) > 2.85


def test_sparsity_zeroes_uninformative_features():
    X, y = make_ordinal_data(3000)
    model = MultiDividing(sparsity=3e-3).fit(X, y)
    assert np.abs(model.coef_).sum(axis=1).astype(bool).tolist() == [True, True, False, False, False, False]
    assert np.allclose(model.contributions(X).sum(axis=1), model.decision_function(X))


def test_monotone_constraint_holds_when_data_contradicts_it():
    X, y = make_ordinal_data(1000)
    grid = np.tile(np.linspace(-1, 1, 40)[:, np.newaxis], 6)
    increments = np.diff(MultiDividing(monotone=[-1, 1, 0, 0, 0, 0]).fit(X, y).contributions(grid), axis=0)
    assert (increments[:, 0] <= 1e-6).all()
    assert (increments[:, 1] >= -1e-6).all()
    assert increments[:, 1].sum() > 1


def test_large_ridge_preserves_prior():
    X, y = make_ordinal_data(300)
    prior = np.arange(6.0) - 2
    scores = MultiDividing(prior=prior, ridge=1e4).fit(X, y).decision_function(X)
    assert np.allclose(scores, (X - X.min(axis=0)) @ prior, atol=1e-3)


def test_generalization_gap_shrinks_with_sample_size_as_in_theorem_1():
    held_out_data = make_ordinal_data(20_000, seed=99)

    def compute_generalization_gap(row_count, seed):
        training_data = make_ordinal_data(row_count, seed)
        model = MultiDividing().fit(*training_data)
        return abs(model.score(*training_data) - model.score(*held_out_data))

    gap_40, gap_400, gap_4000 = (
        np.mean([compute_generalization_gap(row_count, seed) for seed in range(4)]) for row_count in (40, 400, 4000)
    )
    assert gap_40 > 2 * gap_400 > 4 * gap_4000
