"""The EAPB network and its training, compared with the paper's equations."""

import zlib

import jax
import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from ontogauge.errors import OntogaugeError
from ontogauge.learn import context_network
from ontogauge.learn.context import Settings, train_structure_embedding
from ontogauge.ontology.arrays import RaggedArray

DIMENSIONS = 4
TEXT_LENGTHS = np.array([[5, 1, 3], [2, 5, 4]])  # Endpoints × edges.


@pytest.fixture(scope="module")
def batch():
    """Random network weights, token vectors and their padding mask."""
    rng = np.random.default_rng(0)
    shapes = {"kernel": (2 * DIMENSIONS, DIMENSIONS), "bias": (DIMENSIONS,), "attentive": (DIMENSIONS, DIMENSIONS)}
    weights = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    padding_mask = (np.arange(5) < TEXT_LENGTHS[..., None]).astype(np.float32)
    return weights, rng.normal(size=(2, 3, 5, DIMENSIONS)).astype(np.float32) * padding_mask[..., None], padding_mask


def compute_reference_attention(weights, left_tokens, right_tokens):
    """Evaluate the paper's equations 3 to 5 (with its symbols U, V and C) for two unpadded texts."""

    def convolve_tokens(token_vectors):
        windows = zip(token_vectors, [*token_vectors[1:], np.zeros(DIMENSIONS)], strict=True)
        return np.array([np.tanh(np.r_[window] @ weights["kernel"] + weights["bias"]) for window in windows]).T

    u, v = convolve_tokens(left_tokens), convolve_tokens(right_tokens)
    c = np.tanh(u.T @ (weights["attentive"] + weights["attentive"].T) / 2 @ v)
    u_attention, v_attention = softmax(c.mean(1)), softmax(c.mean(0))
    return u @ u_attention, v @ v_attention, u_attention, v_attention, c


def test_encode_pairs_matches_paper_and_ignores_padding(batch):
    weights, token_vectors, padding_mask = batch
    vectors, attention, correlation = map(
        np.asarray, context_network.encode_pairs(weights, token_vectors, padding_mask)
    )
    for edge, (m, n) in enumerate(TEXT_LENGTHS.T):
        expected = compute_reference_attention(weights, token_vectors[0, edge, :m], token_vectors[1, edge, :n])
        actual = *vectors[:, edge], attention[0, edge, :m], attention[1, edge, :n], correlation[edge, :m, :n]
        for actual_array, expected_array in zip(actual, expected, strict=True):
            np.testing.assert_allclose(actual_array, expected_array, atol=1e-5)
    assert not attention[padding_mask == 0].any()


def test_joint_loss_equals_paper_objective_in_both_directions(batch):
    weights, token_vectors, padding_mask = batch
    structure_vectors = np.random.default_rng(1).normal(size=(2, 3, DIMENSIONS)).astype(np.float32)
    text_vectors = np.asarray(context_network.encode_pairs(weights, token_vectors, padding_mask).vectors)

    def compute_log_likelihood(sources, targets):
        return sum(np.trace(log_softmax(sources[u] @ targets[v].T, axis=1)) for u, v in ((0, 1), (1, 0)))

    objective = (
        compute_log_likelihood(structure_vectors, structure_vectors)
        + 0.7 * compute_log_likelihood(text_vectors, text_vectors)
        + 0.2 * compute_log_likelihood(structure_vectors, text_vectors)
        + 0.1 * compute_log_likelihood(text_vectors, structure_vectors)
    )
    loss = jax.jit(context_network.compute_joint_loss)(
        weights, token_vectors, structure_vectors, padding_mask, np.arange(6).reshape(2, 3), (0.7, 0.2, 0.1)
    )
    assert float(loss) == pytest.approx(-objective, rel=1e-5)


def test_structure_gradient_is_zero_for_batch_of_siblings():
    vectors = np.random.default_rng(0).normal(size=(2, 3, DIMENSIONS)).astype(np.float32)
    assert np.abs(context_network.compute_structure_gradient(vectors, np.array([[1, 2, 3], [0, 0, 0]]))).max() < 1e-6
    assert np.abs(context_network.compute_structure_gradient(vectors, np.array([[1, 2, 3], [4, 5, 6]]))).max() > 0.1


@pytest.mark.parametrize("endpoints", [[[0, 1], [1, 2]], [[1, 0], [2, 1]], [[0, 0], [1, 2]]])
def test_structure_loss_excludes_negatives_that_share_either_endpoint(endpoints):
    vectors = np.random.default_rng(0).normal(size=(2, 2, DIMENSIONS)).astype(np.float32)
    assert float(context_network.compute_structure_loss(vectors, np.array(endpoints))) == pytest.approx(0, abs=1e-5)


def test_structure_training_reduces_edge_loss():
    rng = np.random.default_rng(0)
    edges = np.array([np.arange(1, 2000), rng.integers(np.arange(1, 2000))])
    graph = RaggedArray.from_pairs(edges.ravel(), edges[::-1].ravel(), 2001)

    def compute_trained_loss(settings):
        vectors = train_structure_embedding(graph, edges, settings, seed=0)
        assert not vectors[2000].any()
        candidates = [edges[1], *(np.roll(edges[1], shift) for shift in range(500, 600))]
        logits = [(vectors[edges[0]] * vectors[parents]).sum(1) for parents in candidates]
        return -log_softmax(logits, axis=0)[0].mean()

    assert compute_trained_loss(Settings(epochs=8)) < compute_trained_loss(Settings(max_edges=1)) / 2


def test_settings_bound_step_count_and_reject_zero():
    settings = Settings()
    assert settings.count_steps(10**6) == settings.count_steps(10**8)
    assert settings.compute_trained_edge_fraction(10**6) == pytest.approx(0.128)
    assert settings.compute_trained_edge_fraction(10) == settings.compute_trained_edge_fraction(0) == 1
    with pytest.raises(OntogaugeError, match=">= 1"):
        Settings(words=0)


def test_compilation_cache_deletes_truncated_entries(write_file):
    program = zlib.compress(b"program" * 50)
    contents = (("complete", program), ("truncated", program[:-4]), ("empty", b""))
    entry_paths = [write_file(name, content) for name, content in contents]
    for entry_path in entry_paths:
        context_network._delete_if_truncated(entry_path)
    assert [entry_path.exists() for entry_path in entry_paths] == [True, False, False]
