import networkx as nx
import numpy as np
import pytest

from ontogauge.assessment.entropy import eapb
from ontogauge.assessment.entropy.baselines import (
    compute_connectivity_entropy,
    compute_degree_entropy,
    compute_typed_degree_entropy,
)
from ontogauge.assessment.entropy.eapb import compute_eapb_entropies
from ontogauge.ontology.arrays import RaggedArray


def to_adjacency(graph):
    sources, targets = np.array(graph.edges, int).reshape(-1, 2).T
    return RaggedArray.from_pairs(np.r_[sources, targets], np.r_[targets, sources], len(graph))


def compute_entropy_bits(*weights):
    probabilities = np.array(weights) / sum(weights)
    return -(probabilities * np.log2(probabilities)).sum()


def compute_brute_force_totals(graph, vectors):
    unit_vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    cosines = unit_vectors.astype(float) @ unit_vectors.T
    return np.array(
        [
            sum(
                max(0, cosines[target, source]) / distance
                for target, distance in nx.shortest_path_length(graph, source).items()
                if target != source
            )
            for source in range(len(graph))
        ]
    )


@pytest.mark.parametrize(("node_count", "edge_count"), [(9, 6), (64, 50), (129, 130), (300, 280), (200, 900)])
def test_exact_entropy_matches_brute_force(node_count, edge_count, monkeypatch):
    monkeypatch.setattr(eapb, "_TARGET_BATCH_SIZE", 100)
    graph = nx.gnm_random_graph(node_count, edge_count, seed=node_count)
    graph.add_nodes_from([node_count, node_count + 1])
    nx.add_cycle(graph, range(node_count + 2, node_count + 6))
    rng = np.random.default_rng(node_count)
    embeddings = [rng.normal(size=(len(graph), dimension)).astype(np.float32) for dimension in (5, 12)]
    embeddings[0][3] = 0
    for vectors, estimate in zip(embeddings, compute_eapb_entropies(to_adjacency(graph), embeddings), strict=True):
        totals = compute_brute_force_totals(graph, vectors)
        np.testing.assert_allclose(estimate.shares, totals / totals.sum(), atol=1e-7)
        assert estimate.bits == pytest.approx(compute_entropy_bits(*totals[totals > 0]), abs=1e-6)
        assert estimate.interval is None


@pytest.mark.parametrize("sample_size", [None, 40])
def test_entropy_without_gain_is_none(sample_size):
    disjoint_edges = nx.Graph([(left, left + 1) for left in range(0, 100, 2)])
    opposite_vectors = np.tile(np.float32([[1], [-1]]), (50, 1))
    for graph in (disjoint_edges, nx.empty_graph(100)):
        (estimate,) = compute_eapb_entropies(to_adjacency(graph), [opposite_vectors], sample_size=sample_size)
        assert estimate.bits is None
        assert not estimate.shares.any()


def test_sampled_interval_covers_exact_value_with_hubs_and_isolated_concepts():
    graph = nx.barabasi_albert_graph(2500, 1, seed=0)
    graph.add_nodes_from(range(2500, 3000))
    graph = to_adjacency(graph)
    noise = np.random.default_rng(0).normal(size=(3000, 8)).astype(np.float32)
    vectors = noise + graph.to_csr_matrix() @ noise
    (exact,) = compute_eapb_entropies(graph, [vectors])
    estimates = [compute_eapb_entropies(graph, [vectors], sample_size=512, seed=seed)[0] for seed in range(40)]
    assert sum(low <= exact.bits <= high for low, high in (estimate.interval for estimate in estimates)) >= 35
    assert max(estimate.interval[1] - estimate.interval[0] for estimate in estimates) < 0.1
    assert len({estimate.bits for estimate in estimates}) == 40
    assert np.corrcoef(estimates[0].shares, exact.shares)[0, 1] > 0.9
    assert estimates[0].shares.sum() == pytest.approx(1)


def test_baseline_entropies_match_manual_calculation(load_obo):
    ontology = load_obo("1|a", "2|b|1", "3|c|1|relationship: part_of T:2", "4|d|1", "5|e", "6|f|5", "7|alone")
    assert compute_degree_entropy(ontology) == pytest.approx(compute_entropy_bits(3, 2, 2, 1, 1, 1))
    assert compute_typed_degree_entropy(ontology) == pytest.approx(
        compute_entropy_bits(3, 1, 1, 1, 1, 1) + compute_entropy_bits(1, 1)
    )
    assert compute_connectivity_entropy(ontology) == pytest.approx(compute_entropy_bits(3, 3, 3, 3, 1, 1))
