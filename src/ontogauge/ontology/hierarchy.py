"""Parents, ancestors and depths in a directed graph.

Cycles are allowed: the members of a strongly connected component (SCC) are ancestors of one another.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ontogauge.errors import OntogaugeError
from ontogauge.ontology.arrays import BoolArray, IntArray, RaggedArray, concatenate_ranges

# Real ontologies, including the NCBI Taxonomy, average fewer than 30 ancestors per concept.
MAX_MEAN_ANCESTOR_COUNT = 500
MAX_TOTAL_ANCESTOR_COUNT = 20_000_000
_MAX_LISTED_SCC_SIZE = 50  # The number of equivalent pairs is quadratic in the SCC size.
_PAIR_BATCH_SIZE = 1 << 21


class Hierarchy:
    """A directed graph on `node_count` nodes with edges `children[i] -> parents[i]`.

    Self-loops and duplicate edges are dropped.
    """

    def __init__(self, node_count: int, children: IntArray, parents: IntArray) -> None:
        is_proper_edge = children != parents
        self.node_count = node_count
        self.parents = RaggedArray.from_pairs(children[is_proper_edge], parents[is_proper_edge], node_count)

    @cached_property
    def children(self) -> RaggedArray:
        return self.parents.compute_transpose()

    @cached_property
    def scc_representatives(self) -> NDArray[np.int32]:
        """The lowest index in each node's SCC. A node that is on no cycle represents itself."""
        representatives = np.arange(self.node_count, dtype=np.int32)
        if self._is_acyclic:
            return representatives
        # Fast path without importing SciPy: equivalent classes have edges to and from their representative.
        children, parents = self.parents.row_indices, self.parents.indices
        is_bidirectional = self.parents.contains_values(parents, children)
        np.minimum.at(representatives, children[is_bidirectional], parents[is_bidirectional])
        is_idempotent = (representatives[representatives] == representatives).all()
        if (
            is_idempotent
            and Hierarchy(self.node_count, representatives[children], representatives[parents])._is_acyclic
        ):
            return representatives
        from scipy.sparse.csgraph import connected_components

        _, scc_labels = connected_components(self.parents.to_csr_matrix(), connection="strong")
        first_members: NDArray[np.int32] = np.unique(scc_labels, return_index=True)[1].astype(np.int32)[scc_labels]
        return first_members

    @cached_property
    def condensation(self) -> "Hierarchy":
        """The DAG on the same nodes in which each SCC's edges belong to its representative; other members have none."""
        if self._is_acyclic:
            return self
        return Hierarchy(
            self.node_count,
            self.scc_representatives[self.parents.row_indices],
            self.scc_representatives[self.parents.indices],
        )

    @cached_property
    def levels(self) -> list[IntArray]:
        """The nodes grouped by depth. Each node follows all its ancestors outside its own SCC."""
        order = np.argsort(self.depths, kind="stable")
        return list(np.split(order, np.cumsum(np.bincount(self.depths))[:-1]))

    @cached_property
    def depths(self) -> NDArray[np.int32]:
        """The number of edges on each node's longest path to a root. An SCC counts as one node."""
        return self.condensation._topological_depths[self.scc_representatives]

    @property
    def roots(self) -> IntArray:
        """The nodes without parents, and the representatives of the SCCs without parents."""
        return np.flatnonzero((self.depths == 0) & (self.scc_representatives == np.arange(self.node_count)))

    @cached_property
    def ancestors(self) -> RaggedArray:
        """The reflexive transitive closure, with sorted rows. An SCC contributes only its `listed_scc_members`."""
        parents, representatives = self.condensation.parents, self.scc_representatives
        self._validate_closure_size(int(self.depths.sum(dtype=np.int64)))
        starts, lengths = np.zeros(self.node_count, np.int64), np.zeros(self.node_count, np.int64)
        buffer, entry_count = np.empty(4 * self.node_count, np.int32), 0
        for level in self.levels:
            child_positions, level_parents = parents.gather_rows(level)
            inherited_ancestors = buffer[concatenate_ranges(starts[level_parents], lengths[level_parents])]
            scc_positions, scc_members = self.listed_scc_members.gather_rows(level)
            level_ancestors = RaggedArray.from_pairs(
                np.concatenate([np.repeat(child_positions, lengths[level_parents]), scc_positions]),
                np.concatenate([inherited_ancestors, scc_members]),
                len(level),
            )
            added_count = len(level_ancestors.indices)
            self._validate_closure_size(entry_count + added_count)
            if entry_count + added_count > len(buffer):
                buffer = np.concatenate([buffer[:entry_count], np.empty(entry_count // 2 + added_count, np.int32)])
            buffer[entry_count : entry_count + added_count] = level_ancestors.indices
            starts[level], lengths[level] = entry_count + level_ancestors.indptr[:-1], level_ancestors.row_lengths
            entry_count += added_count
        starts, lengths = starts[representatives], lengths[representatives]
        indptr = np.concatenate([[0], np.cumsum(lengths)])
        indices = np.empty(indptr[-1], np.int32)
        for level in self.levels:  # Copying per level keeps the temporary int64 index arrays small.
            indices[concatenate_ranges(indptr[level], lengths[level])] = buffer[
                concatenate_ranges(starts[level], lengths[level])
            ]
        return RaggedArray(indptr, indices)

    @cached_property
    def descendant_counts(self) -> NDArray[np.int64]:
        """The number of descendants of each node, including the node itself."""
        counts, ancestors = np.zeros(self.node_count, np.int64), self.ancestors.indices
        for start in range(0, len(ancestors), _PAIR_BATCH_SIZE):  # np.bincount copies its input to int64.
            counts += np.bincount(ancestors[start : start + _PAIR_BATCH_SIZE], minlength=self.node_count)
        return counts[self.scc_representatives]

    @cached_property
    def listed_scc_members(self) -> RaggedArray:
        """Per representative, the members of its SCC; only itself if the SCC exceeds `_MAX_LISTED_SCC_SIZE`."""
        nodes = np.arange(self.node_count, dtype=np.int32)
        if self._is_acyclic:
            return RaggedArray(np.arange(self.node_count + 1), nodes)
        is_listed = (np.bincount(self.scc_representatives)[self.scc_representatives] <= _MAX_LISTED_SCC_SIZE) | (
            self.scc_representatives == nodes
        )
        return RaggedArray.from_pairs(self.scc_representatives[is_listed], nodes[is_listed], self.node_count)

    @cached_property
    def transitive_reduction(self) -> RaggedArray:
        """Each node's parents in `condensation`, without those that a longer path also reaches."""
        parents = self.condensation.parents
        is_direct = ~self.is_transitive_edge(parents.row_indices, parents.indices)
        return RaggedArray.from_pairs(parents.row_indices[is_direct], parents.indices[is_direct], self.node_count)

    def is_transitive_edge(self, children: IntArray, parents: IntArray) -> BoolArray:
        """Return whether another parent of `children[i]` is a descendant of `parents[i]`. An SCC counts as one node."""
        dag, depths = self.condensation, self.depths
        children, parents = self.scc_representatives[children], self.scc_representatives[parents]
        is_transitive = np.zeros(len(children), bool)
        # An edge between adjacent depths is direct. That covers all edges of a tree and most edges of other DAGs.
        candidate_edges = np.flatnonzero(depths[children] > depths[parents] + 1)
        batch_ids = np.cumsum(dag.parents.row_lengths[children[candidate_edges]]) // _PAIR_BATCH_SIZE
        for batch in np.split(candidate_edges, np.flatnonzero(np.diff(batch_ids)) + 1) if len(candidate_edges) else ():
            positions, other_parents = dag.parents.gather_rows(children[batch])
            is_deeper = depths[other_parents] > depths[parents[batch]][positions]
            edge_indices = batch[positions[is_deeper]]
            is_transitive[edge_indices[dag.is_descendant_of(other_parents[is_deeper], parents[edge_indices])]] = True
        return is_transitive

    def get_descendant_mask(self, nodes: IntArray) -> BoolArray:
        """Return a mask over all nodes that is true for `nodes` and their descendants."""
        is_visited = np.zeros(self.node_count, bool)
        frontier = nodes
        while len(frontier):
            is_visited[frontier] = True
            children = self.children.gather_rows(frontier)[1]
            frontier = np.unique(children[~is_visited[children]])
        return is_visited

    def find_ancestors(self, node: int) -> list[int]:
        """Return the ancestors of `node` other than itself, sorted by shortest distance and then by index."""
        return _traverse_breadth_first(self.parents, node)

    def find_descendants(self, node: int) -> list[int]:
        """Return the descendants of `node` other than itself, sorted by shortest distance and then by index."""
        return _traverse_breadth_first(self.children, node)

    def is_descendant_of(self, nodes: IntArray, candidate_ancestors: IntArray) -> BoolArray:
        """Return whether `nodes[i]` is `candidate_ancestors[i]` or one of its descendants."""
        return self.ancestors.contains_values(nodes, self.scc_representatives[candidate_ancestors])

    def validate_ancestor_count(self) -> None:
        """Raise `OntogaugeError` if `ancestors` would exceed its size limit.

        The number of upward paths is a cheap upper bound, so the closure is built only if that bound exceeds the limit.
        """
        path_counts = np.ones(self.node_count)
        for level in self.levels[1:]:
            child_positions, level_parents = self.condensation.parents.gather_rows(level)
            inherited_counts = np.bincount(child_positions, path_counts[level_parents], len(level))
            path_counts[level] += inherited_counts.clip(max=self.node_count)
        if path_counts[self.scc_representatives].sum() > self._max_closure_size:
            _ = self.ancestors

    @property
    def _max_closure_size(self) -> int:
        return max(MAX_TOTAL_ANCESTOR_COUNT, MAX_MEAN_ANCESTOR_COUNT * self.node_count)

    def _validate_closure_size(self, closure_size: int) -> None:
        if closure_size > self._max_closure_size:
            raise OntogaugeError(
                f"the hierarchy is too deep or too dense: the ancestor count exceeds {MAX_MEAN_ANCESTOR_COUNT} per "
                f"concept and {MAX_TOTAL_ANCESTOR_COUNT:,} in total; select one branch with --asserted and --root"
            )

    @cached_property
    def _is_acyclic(self) -> bool:
        return bool((self._topological_depths >= 0).all())

    @cached_property
    def _topological_depths(self) -> NDArray[np.int32]:
        """Depths by Kahn's algorithm; -1 for the nodes on a cycle and for their descendants."""
        depths = np.full(self.node_count, -1, np.int32)
        unvisited_parent_counts = self.parents.row_lengths
        frontier, depth = np.flatnonzero(unvisited_parent_counts == 0), 0
        while len(frontier):
            depths[frontier] = depth
            children, counts = np.unique(self.children.gather_rows(frontier)[1], return_counts=True)
            unvisited_parent_counts[children] -= counts
            frontier, depth = children[unvisited_parent_counts[children] == 0], depth + 1
        return depths


def _traverse_breadth_first(adjacency: RaggedArray, start_node: int) -> list[int]:
    """Return the other nodes that are reachable from `start_node`, in time independent of the rest of the graph."""
    visited_nodes, frontier, reached_nodes = {start_node}, [start_node], []
    while frontier := sorted(
        {neighbour for node in frontier for neighbour in adjacency[node].tolist()} - visited_nodes
    ):
        visited_nodes.update(frontier)
        reached_nodes += frontier
    return reached_nodes
