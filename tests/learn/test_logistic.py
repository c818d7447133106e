"""Logistic regression, compared with scikit-learn, and the calibration error."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from ontogauge.learn.logistic import LogisticModel, compute_calibration_error, compute_sigmoid


@pytest.fixture(scope="module")
def training_data():
    """Features, labels and sample weights."""
    rng = np.random.default_rng(0)
    features = pl.DataFrame(rng.normal(size=(2000, 3)) * [1, 10, 1], ["positive", "high_variance", "negative"])
    return features, rng.random(2000) < compute_sigmoid(features.to_numpy() @ [2, 0.1, -1] - 1), rng.random(2000)


def test_fit_without_constraints_matches_sklearn(training_data):
    features, labels, sample_weight = training_data
    model = LogisticModel.fit(features, labels, sample_weight, unconstrained_features=features.columns)
    reference = LogisticRegression(tol=1e-8).fit(features.to_numpy(), labels, sample_weight)
    assert model.predict_probability(features) == pytest.approx(
        reference.predict_proba(features.to_numpy())[:, 1], abs=0.005
    )


def test_fit_omits_feature_with_negative_effect(training_data):
    assert list(LogisticModel.fit(*training_data).coefficients) == ["positive", "high_variance"]


def test_predict_with_missing_feature_raises():
    with pytest.raises(pl.exceptions.ColumnNotFoundError, match="lables"):
        LogisticModel({"lables": 1.0}, 0.0).predict_probability(pl.DataFrame({"labels": [1.0]}))


def test_calibration_error_does_not_cancel_across_bins():
    assert compute_calibration_error([0.25] * 4 + [0.75] * 4, [1, 1, 0, 0] * 2) == pytest.approx(0.25)


def test_fit_converges_on_uncentered_collinear_features():
    rng = np.random.default_rng(0)
    indicator, score = rng.random(5000) < 0.1, rng.normal(-3, 3, 5000)
    features = pl.DataFrame(
        {"indicator": indicator, "size": ~indicator * rng.normal(-8, 0.3, 5000), "score": score * ~indicator}
    )
    labels = rng.random(5000) < compute_sigmoid(features.to_numpy() @ [-3, 0.4, 0.6] + 3)
    model = LogisticModel.fit(features.cast(pl.Float64), labels, unconstrained_features=features.columns)
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(features.to_numpy(), labels)
    assert list(model.coefficients.values()) == pytest.approx(reference.coef_[0], abs=0.02)
