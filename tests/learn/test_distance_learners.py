"""The estimator contract of all four learners, and the mathematics of the three that train on pairs."""

import numpy as np
import pytest
from scipy import sparse

from ontogauge.errors import OntogaugeError
from ontogauge.learn.deep import DeepDistance
from ontogauge.learn.dividing import MultiDividing
from ontogauge.learn.estimator import sample_pairs_from_classes
from ontogauge.learn.kernel import KernelDistance
from ontogauge.learn.mahalanobis import MahalanobisDistance

LEARNER_FACTORIES = {
    "deep": lambda: DeepDistance(layers=(16,), batch_size=128),
    "deep-three-layers": lambda: DeepDistance(layers=(16, 12, 8), batch_size=128),
    "deep-paper": lambda: DeepDistance(layers=(16, 16), start="paper", batch_size=128),
    "mahalanobis": MahalanobisDistance,
    "kernel-linear": lambda: KernelDistance(kernel="linear", max_pairs=200),
    "kernel-rbf": lambda: KernelDistance(max_pairs=300, max_landmarks=100),
    "kernel-polynomial": lambda: KernelDistance(kernel="polynomial", max_pairs=200, max_landmarks=100),
    "dividing": MultiDividing,
}


@pytest.fixture(params=LEARNER_FACTORIES)
def learner(request):
    return LEARNER_FACTORIES[request.param]()


def make_noisy_classes(seed, row_count=240):
    """Return X and y for three classes that differ in the first feature, with four high-variance noise features."""
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % 3
    return np.column_stack([y + rng.normal(0, 0.1, row_count), rng.normal(0, 1.5, (row_count, 4))]), y


def compute_auc(distances, labels):
    return (distances[labels > 0, np.newaxis] < distances[labels < 0]).mean()


def test_learner_outperforms_euclidean_distance_on_held_out_pairs(learner):
    X, y = make_noisy_classes(1)
    pairs, labels = sample_pairs_from_classes(y, np.random.default_rng(0))
    A, B = X[pairs[:, 0]], X[pairs[:, 1]]
    assert compute_auc(np.linalg.norm(A - B, axis=1), labels) < 0.65
    assert compute_auc(learner.fit(*make_noisy_classes(0)).pair_distance(A, B), labels) > 0.9


def test_pair_distance_satisfies_metric_axioms(learner):
    distance = learner.fit(*make_noisy_classes(0)).pair_distance
    a, b, c = np.random.default_rng(2).normal(1, 0.5, (3, 200, 5))
    assert (distance(a, a) == 0).all()
    assert (distance(a, b) > 0).all()
    assert (distance(a, b) == distance(b, a)).all()
    assert (distance(a, c) <= distance(a, b) + distance(b, c) + 1e-5).all()


def test_learner_cloned_into_sklearn_pipeline_gives_same_vectors(learner):
    from sklearn.base import clone
    from sklearn.pipeline import make_pipeline

    X, y = make_noisy_classes(0, 60)
    assert np.array_equal(make_pipeline(clone(learner)).fit(X, y).transform(X), learner.fit(X, y).transform(X))


def test_learner_with_constant_input_gives_finite_vectors(learner):
    X = np.ones((12, 3))
    assert np.isfinite(learner.fit(X, np.arange(12) % 2).transform(X)).all()


def test_learner_rejects_invalid_input(learner):
    X, y = make_noisy_classes(0, 30)
    with pytest.raises(OntogaugeError, match="not fitted"):
        learner.transform(X)
    with pytest.raises(OntogaugeError, match="NaN"):
        learner.fit(np.full_like(X, np.nan), y)
    with pytest.raises(OntogaugeError, match="at least two"):
        learner.fit(X, np.zeros(30))
    with pytest.raises(OntogaugeError, match="no parameter 'colour'"):
        learner.set_params(colour=1)
    with pytest.raises(OntogaugeError, match="has 2 features"):
        learner.fit(X, y).transform(X[:, :2])


@pytest.mark.parametrize(
    ("pairs", "labels", "message"),
    [
        ([[0, 1], [1, 2]], [1, 1], "both similar"),
        ([[0, 1], [1, 2]], [1, 0], r"\+1"),
        ([[0, 1], [1, 9]], [1, -1], "row indices"),
    ],
)
def test_fit_rejects_invalid_pairs(pairs, labels, message):
    with pytest.raises(OntogaugeError, match=message):
        MahalanobisDistance().fit(np.eye(3), labels, pairs=pairs)


def test_sample_pairs_from_classes_labels_pairs_by_class_equality():
    classes = np.array(list("abacbbad"))
    pairs, labels = sample_pairs_from_classes(classes, np.random.default_rng(0))
    assert np.array_equal(classes[pairs[:, 0]] == classes[pairs[:, 1]], labels > 0)
    assert (pairs[:, 0] != pairs[:, 1]).all()


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "linear"])
@pytest.mark.parametrize("layers", [(3,), (5, 4, 3)])
def test_deep_gradients_match_finite_differences_of_paper_objective(activation, layers):
    X, y = make_noisy_classes(0, 12)
    rng = np.random.default_rng(0)
    pairs, labels = sample_pairs_from_classes(y, rng)
    model = DeepDistance(layers=layers, activation=activation, epochs=0, threshold=2, sharpness=1.5).fit(X, y)
    weights = [rng.normal(0, 0.5, matrix.shape) for matrix in model.weights_]
    model.biases_ = [rng.normal(0, 0.5, bias.shape) for bias in model.biases_]
    activation_function = {"tanh": np.tanh, "sigmoid": lambda z: 1 / (1 + np.exp(-z)), "linear": lambda z: z}[
        activation
    ]

    def compute_objective():
        outputs = X
        for matrix, bias in zip(weights, model.biases_, strict=True):
            outputs = activation_function(outputs @ matrix + bias)
        violations = 1 - labels * (2 - np.square(outputs[pairs[:, 0]] - outputs[pairs[:, 1]]).sum(axis=1))
        squared_norm = sum(np.square(parameters).sum() for parameters in weights + model.biases_)
        return np.log1p(np.exp(1.5 * violations)).sum() / 1.5 / 2 + 0.3 / 2 * squared_norm

    for layer, gradients in enumerate(model.compute_gradients(X, pairs, labels, weights, 0.3)[1]):
        for parameters, gradient in zip((weights[layer], model.biases_[layer]), gradients, strict=True):
            for index in np.ndindex(parameters.shape):
                parameters[index] += 1e-6
                forward_objective = compute_objective()
                parameters[index] -= 2e-6
                expected = (forward_objective - compute_objective()) / 2e-6
                assert gradient[index] == pytest.approx(expected, rel=1e-4, abs=1e-5)
                parameters[index] += 1e-6


def test_retrieval_gradients_match_finite_differences_of_softmax_loss():
    X, y = make_noisy_classes(0, 12)
    pairs, classes = np.array([[0, 3], [1, 4], [2, 5], [6, 3], [7, 10]]), y
    model = DeepDistance(layers=(4, 3), epochs=0).fit_retrieval(X, classes, pairs)
    weights = [np.random.default_rng(0).normal(0, 0.5, matrix.shape) for matrix in model.weights_]

    def compute_objective():
        outputs = np.tanh(np.tanh(X @ weights[0]) @ weights[1])
        outputs /= np.linalg.norm(outputs, axis=1, keepdims=True)
        exp_logits = np.exp(2 * outputs[pairs[:, 0]] @ outputs[pairs[:, 1]].T)
        exp_logits *= (classes[pairs[:, :1]] != classes[pairs[:, 1]]) | np.eye(len(pairs), dtype=bool)
        return -np.log(exp_logits.diagonal() ** 2 / exp_logits.sum(axis=0) / exp_logits.sum(axis=1)).sum()

    loss, gradients = model.compute_retrieval_gradients(X, pairs, classes[pairs], 2, weights, 0)
    assert loss == pytest.approx(compute_objective())
    for parameters, (gradient, _) in zip(weights, gradients, strict=True):
        for index in np.ndindex(parameters.shape):
            parameters[index] += 1e-7
            assert gradient[index] == pytest.approx((compute_objective() - loss) / 1e-7, rel=1e-3, abs=1e-4)
            parameters[index] -= 1e-7


def test_deep_fit_gives_same_model_for_sparse_and_dense_input():
    X = sparse.random_array((60, 300), density=0.02, rng=0, format="csr")
    y = np.arange(60) % 4
    sparse_model, dense_model = (
        DeepDistance(layers=(8, 4), penalty=0, epochs=3, batch_size=32).fit(matrix, y) for matrix in (X, X.toarray())
    )
    assert np.allclose(sparse_model.transform(X), dense_model.transform(X.toarray()), atol=1e-3)


def test_deep_fit_stops_at_max_steps_or_tolerance():
    X, y = make_noisy_classes(0, 30)
    assert len(DeepDistance(batch_size=120, max_steps=5, tolerance=0).fit(X, y).losses_) == 3
    assert len(DeepDistance(tolerance=1e9).fit(X, y).losses_) == 2


def test_mahalanobis_matrix_equals_projected_difference_of_inverse_covariances():
    X, y = make_noisy_classes(0)
    pairs, labels = sample_pairs_from_classes(y, np.random.default_rng(0))
    differences = X[pairs[:, 0]] - X[pairs[:, 1]]
    similar_covariance, dissimilar_covariance = (
        np.mean([np.outer(row, row) for row in differences[labels == label]], axis=0) for label in (1, -1)
    )
    eigenvalues, eigenvectors = np.linalg.eigh(np.linalg.inv(similar_covariance) - np.linalg.inv(dissimilar_covariance))
    assert eigenvalues.min() < 0
    model = MahalanobisDistance(ridge=0, min_eigenvalue=1e-3).fit(X, labels, pairs=pairs)
    assert np.allclose(model.matrix_, eigenvectors @ np.diag(np.maximum(eigenvalues, 1e-3)) @ eigenvectors.T)


def test_linear_kernel_equals_iota_times_mahalanobis():
    X, y = make_noisy_classes(0, 60)
    A, B = np.random.default_rng(1).normal(size=(2, 50, 5))
    kernel = KernelDistance(kernel="linear", iota=1e-3).fit(X, y)
    mahalanobis = MahalanobisDistance(ridge=0, min_eigenvalue=0).fit(X, y)
    assert np.allclose(kernel.pair_distance(A, B) ** 2, 1e-3 * mahalanobis.pair_distance(A, B) ** 2, rtol=1e-5)


def test_rbf_kernel_separates_concentric_circles_where_mahalanobis_fails():
    rng = np.random.default_rng(0)
    y, angles = np.arange(200) % 2, rng.uniform(0, 2 * np.pi, 200)
    X = (1 + y)[:, np.newaxis] * np.column_stack([np.cos(angles), np.sin(angles)])
    pairs, labels = sample_pairs_from_classes(y, rng)
    kernel_auc, linear_auc = (
        compute_auc(model.fit(X, y).pair_distance(X[pairs[:, 0]], X[pairs[:, 1]]), labels)
        for model in (KernelDistance(max_pairs=200), MahalanobisDistance())
    )
    assert kernel_auc > 0.95
    assert linear_auc < 0.7
