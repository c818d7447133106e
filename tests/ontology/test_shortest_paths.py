import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from ontogauge.ontology.arrays import RaggedArray
from ontogauge.ontology.shortest_paths import ShortestPaths


def build_undirected_graph(sources, targets, node_count):
    sources, targets = sources[sources != targets], targets[sources != targets]
    return RaggedArray.from_pairs(np.r_[sources, targets], np.r_[targets, sources], node_count)


@pytest.mark.parametrize("edge_count", [0, 40, 100, 150, 600])
def test_compute_distances_matches_scipy_at_all_densities(edge_count):
    rng = np.random.default_rng(edge_count)
    graph = build_undirected_graph(*rng.integers(150, size=(2, edge_count)), 150)
    sources = rng.integers(150, size=200)
    expected = shortest_path(graph.to_csr_matrix(), unweighted=True)[:, sources]
    np.testing.assert_array_equal(ShortestPaths(graph).compute_distances(sources), expected)


def test_compute_distances_supports_long_chain_and_cycle():
    node_count, nodes = 70_000, np.arange(70_000)
    chain = ShortestPaths(build_undirected_graph(nodes[1:], nodes[:-1], node_count))
    np.testing.assert_array_equal(chain.compute_distances(np.array([0, 500])), np.c_[nodes, abs(nodes - 500)])
    cycle = ShortestPaths(build_undirected_graph(nodes, (nodes + 1) % node_count, node_count))
    np.testing.assert_array_equal(cycle.compute_distances(np.array([0]))[:, 0], np.minimum(nodes, node_count - nodes))
