"""Multi-source shortest paths in the concept graph. Importing this module imports numba."""

import numpy as np
from numpy.typing import NDArray

from ontogauge.ontology.arrays import IntArray, RaggedArray
from ontogauge.runtime.jit import compile_with_numba

SOURCE_BATCH_SIZE = 64  # One source per bit of a uint64.
# For each power of two, the top six bits of its product with this de Bruijn sequence are unique.
_DE_BRUIJN_SEQUENCE = np.uint64(0x03F79D71B4CB0A89)
_DE_BRUIJN_BIT_INDICES = np.argsort([(int(_DE_BRUIJN_SEQUENCE) << bit) % 2**64 >> 58 for bit in range(64)])


class ShortestPaths:
    """Unweighted shortest-path distances in the undirected `graph`.

    Most nodes of an ontology lie in trees attached to a small 2-core. The search follows tree edges only toward the
    core; the distance of each tree node is then derived from that of its tree parent.
    """

    def __init__(self, graph: RaggedArray) -> None:
        self.node_count = len(graph)
        self._tree_parents, pruned_nodes = np.full(self.node_count, -1, np.int32), np.empty(self.node_count, np.int32)
        self._pruned_nodes = pruned_nodes[
            : _prune_leaves(graph.indptr, graph.indices, self._tree_parents, pruned_nodes)
        ]
        is_searched = self._tree_parents[graph.indices] != graph.row_indices
        self._search_graph = RaggedArray.from_pairs(
            graph.row_indices[is_searched], graph.indices[is_searched], self.node_count
        )

    def compute_distances(self, sources: IntArray) -> NDArray[np.float32]:
        """Return the distances from `sources` to all nodes, shape (node_count, len(sources)); inf if unreachable."""
        distances = np.full((self.node_count, len(sources)), np.inf, np.float32)
        for start in range(0, len(sources), SOURCE_BATCH_SIZE):
            batch = sources[start : start + SOURCE_BATCH_SIZE].astype(np.int64)
            _search_breadth_first(self._search_graph.indptr, self._search_graph.indices, batch, distances, start)
        _propagate_tree_distances(self._pruned_nodes, self._tree_parents, distances)
        return distances


@compile_with_numba
def _prune_leaves(indptr: IntArray, indices: IntArray, tree_parents: IntArray, pruned_nodes: IntArray) -> int:
    """Remove nodes of degree 1 until none is left, and return their number.

    Write the removal order to `pruned_nodes`, and each removed node's last neighbour to `tree_parents`.
    """
    degrees = indptr[1:] - indptr[:-1]
    pruned_count = 0
    for start in range(len(degrees)):
        node = start
        while degrees[node] == 1:
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                if degrees[neighbour]:
                    tree_parents[node] = neighbour
            degrees[node], pruned_nodes[pruned_count] = 0, node
            node, pruned_count = tree_parents[node], pruned_count + 1
            degrees[node] -= 1
    return pruned_count


@compile_with_numba
def _propagate_tree_distances(pruned_nodes: IntArray, tree_parents: IntArray, distances: NDArray[np.float32]) -> None:
    """Relax, in place, the edge from its tree parent to each of `pruned_nodes`, in reverse removal order."""
    for node in pruned_nodes[::-1]:
        node_distances, parent_distances = distances[node], distances[tree_parents[node]]
        for source in range(len(node_distances)):
            node_distances[source] = min(node_distances[source], parent_distances[source] + np.float32(1))


@compile_with_numba
def _search_breadth_first(
    indptr: IntArray, indices: IntArray, sources: IntArray, distances: NDArray[np.float32], first_column: int
) -> None:
    """Run a bit-parallel BFS from up to 64 `sources`, writing to the columns of `distances` from `first_column`.

    Each step visits only the frontier, so the cost does not grow with the depth of the graph.
    """
    node_count, one = len(indptr) - 1, np.uint64(1)
    visited_bits, incoming_bits = np.zeros(node_count, np.uint64), np.zeros(node_count, np.uint64)
    outgoing_bits = np.empty(node_count, np.uint64)
    frontier, next_frontier = np.empty(node_count, np.int32), np.empty(node_count, np.int32)
    next_size = 0
    for bit in range(len(sources)):
        source = sources[bit]
        if not incoming_bits[source]:
            next_frontier[next_size] = source
            next_size += 1
        incoming_bits[source] |= one << np.uint64(bit)
    depth = 0
    while next_size:
        frontier, next_frontier, frontier_size = next_frontier, frontier, next_size
        for index in range(frontier_size):
            node = frontier[index]
            bits = incoming_bits[node]
            outgoing_bits[index] = bits
            visited_bits[node] |= bits
            incoming_bits[node] = 0
            while bits != 0:
                remaining_bits = bits & (bits - one)
                source_index = _DE_BRUIJN_BIT_INDICES[(bits ^ remaining_bits) * _DE_BRUIJN_SEQUENCE >> np.uint64(58)]
                distances[node, first_column + source_index] = depth
                bits = remaining_bits
        next_size, depth = 0, depth + 1
        for index in range(frontier_size):
            node = frontier[index]
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                new_bits = outgoing_bits[index] & ~visited_bits[neighbour]
                if new_bits:
                    if not incoming_bits[neighbour]:
                        next_frontier[next_size] = neighbour
                        next_size += 1
                    incoming_bits[neighbour] |= new_bits
