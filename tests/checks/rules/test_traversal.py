import networkx as nx
import numpy as np
import pytest

from ontogauge.checks.rules.traversal import find_disjointness_violations, find_redundant_edge_paths
from ontogauge.ontology.arrays import RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy


@pytest.mark.parametrize("seed", range(5))
def test_traversals_on_random_dag_match_networkx(seed):
    rng = np.random.default_rng(seed)
    permutation = rng.permutation(80)
    children = rng.integers(1, 80, 130)
    edges = permutation[np.array([children, rng.integers(children)])]
    graph = nx.DiGraph(edges.T.tolist())
    graph.add_nodes_from(range(80))
    hierarchy = Hierarchy(80, *edges)

    paths = find_redundant_edge_paths(hierarchy)
    assert {(path[0], path[-1]) for path in paths} == graph.edges - nx.transitive_reduction(graph).edges
    assert all(len(path) > 2 and nx.is_path(graph, path) for path in paths)

    disjoint_sets = [set(rng.choice(80, 3, replace=False).tolist()) for _ in range(8)]
    ancestors = {concept: nx.descendants(graph, concept) | {concept} for concept in graph}
    unsatisfiable = {
        concept for concept in graph if any(len(ancestors[concept] & members) > 1 for members in disjoint_sets)
    }
    memberships = np.array([(concept, index) for index, members in enumerate(disjoint_sets) for concept in members])
    violations = find_disjointness_violations(hierarchy, RaggedArray.from_pairs(*memberships.T, 80))
    topmost = [concept for concept in unsatisfiable if ancestors[concept] & unsatisfiable == {concept}]
    assert sorted(violations[0].tolist()) == sorted(topmost)
    assert all({first, second} <= ancestors[concept] for concept, first, second in violations.T.tolist())
