import networkx as nx
import numpy as np
import pytest

from ontogauge.errors import OntogaugeError
from ontogauge.ontology.hierarchy import Hierarchy


@pytest.mark.parametrize("seed", range(12))
def test_hierarchy_of_cyclic_graph_matches_networkx(seed):
    node_count = 40
    children, parents = np.random.default_rng(seed).integers(node_count, size=(2, 15 + 5 * seed))
    graph = nx.DiGraph(zip(children.tolist(), parents.tolist(), strict=True))
    graph.add_nodes_from(range(node_count))
    hierarchy = Hierarchy(node_count, children, parents)
    condensation = nx.condensation(graph)
    for node in range(node_count):
        expected = sorted(nx.descendants(graph, node) | {node})
        assert hierarchy.ancestors[node].tolist() == expected
        assert (
            np.flatnonzero(hierarchy.is_descendant_of(np.full(node_count, node), np.arange(node_count))).tolist()
            == expected
        )
        assert set(np.flatnonzero(hierarchy.get_descendant_mask(np.array([node])))) == nx.ancestors(graph, node) | {
            node
        }
        scc = condensation.graph["mapping"][node]
        ancestor_subgraph = condensation.subgraph(nx.descendants(condensation, scc) | {scc})
        assert hierarchy.depths[node] == nx.dag_longest_path_length(ancestor_subgraph)
    assert len(hierarchy.roots) == sum(degree == 0 for _, degree in condensation.out_degree)


def test_hierarchy_supports_chain_deeper_than_recursion_limit():
    hierarchy = Hierarchy(2000, np.arange(1, 2000), np.arange(1999))
    assert hierarchy.depths[-1] == 1999
    assert hierarchy.ancestors[1999].tolist() == list(range(2000))


@pytest.mark.parametrize("seed", range(6))
def test_transitive_reduction_matches_networkx(seed):
    children, parents = np.random.default_rng(seed).integers(40, size=(2, 30 + 10 * seed))
    hierarchy = Hierarchy(
        40, np.append(np.maximum(children, parents), [3, 9]), np.append(np.minimum(children, parents), [9, 3])
    )
    dag_parents, direct_parents = hierarchy.condensation.parents, hierarchy.transitive_reduction
    expected = nx.transitive_reduction(
        nx.DiGraph(zip(dag_parents.row_indices.tolist(), dag_parents.indices.tolist(), strict=True))
    )
    assert set(zip(direct_parents.row_indices.tolist(), direct_parents.indices.tolist(), strict=True)) == set(
        expected.edges
    )


def test_ancestors_list_only_representative_of_large_scc():
    node_count = 5000
    hierarchy = Hierarchy(
        node_count + 1, np.arange(node_count + 1), np.append(np.arange(1, node_count + 1) % node_count, 7)
    )
    assert hierarchy.ancestors[node_count].tolist() == [0, node_count]
    assert hierarchy.descendant_counts[[0, 7, node_count]].tolist() == [node_count + 1, node_count + 1, 1]
    assert hierarchy.is_descendant_of(np.array([node_count, 3, 3]), np.array([4000, 4000, node_count])).tolist() == [
        True,
        True,
        False,
    ]


def test_validate_ancestor_count_rejects_excessive_depth():
    with pytest.raises(OntogaugeError, match="too deep or too dense"):
        Hierarchy(7000, np.arange(1, 7000), np.arange(6999)).validate_ancestor_count()


def test_validate_ancestor_count_accepts_many_paths_to_few_ancestors():
    children, parents = np.tril_indices(100, -1)
    hierarchy = Hierarchy(100, children, parents)
    hierarchy.validate_ancestor_count()
    assert hierarchy.ancestors.row_lengths.max() == 100
