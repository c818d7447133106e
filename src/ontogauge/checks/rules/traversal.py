"""Vectorized ancestor traversals that find redundant is-a edges and disjointness violations."""

import numpy as np

from ontogauge.ontology.arrays import IntArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy

ELIDED_NODES = -1  # Replaces the omitted part of a long path.
_PADDING = -2
_MAX_PATH_STEPS = 8
_PAIR_BATCH_SIZE = 1 << 21  # Upper bound on (path, parent) pairs per traversal step.


def find_redundant_edge_paths(hierarchy: Hierarchy) -> list[list[int]]:
    """Return, for each is-a edge that a longer path implies, one such path from the child to the parent.

    In a long path, `ELIDED_NODES` replaces the last intermediate nodes. Edges with an endpoint in a cycle are skipped.
    """
    children, parents, scc_labels = (
        hierarchy.parents.row_indices,
        hierarchy.parents.indices,
        hierarchy.scc_representatives,
    )
    is_acyclic = np.bincount(scc_labels)[scc_labels] == 1
    edge_indices = np.flatnonzero(is_acyclic[children] & is_acyclic[parents])
    edge_indices = edge_indices[hierarchy.is_transitive_edge(children[edge_indices], parents[edge_indices])]
    batch_size = max(_PAIR_BATCH_SIZE // int(hierarchy.condensation.parents.row_lengths.max(initial=1) or 1), 1)
    batches = (edge_indices[start : start + batch_size] for start in range(0, len(edge_indices), batch_size))
    padded_paths = (
        path
        for batch in batches
        for path in _find_indirect_paths(hierarchy.condensation, children[batch], parents[batch]).tolist()
    )
    return [[concept for concept in path if concept != _PADDING] for path in padded_paths]


def _find_indirect_paths(hierarchy: Hierarchy, sources: IntArray, targets: IntArray) -> IntArray:
    """Return one padded row per (source, target) pair: a path between them that avoids the direct edge.

    Each step greedily takes the shallowest parent that is subsumed by the target, which keeps paths short.
    """
    paths = np.full((len(sources), _MAX_PATH_STEPS + 2), _PADDING)
    paths[:, 0], paths[:, -1] = sources, targets
    active_rows = np.arange(len(sources))
    for step in range(1, _MAX_PATH_STEPS + 1):
        active_indices, parents = hierarchy.parents.gather_rows(paths[active_rows, step - 1])
        path_rows = active_rows[active_indices]
        is_candidate = hierarchy.is_descendant_of(parents, targets[path_rows]) & (
            (step > 1) | (parents != targets[path_rows])
        )
        path_rows, parents = path_rows[is_candidate], parents[is_candidate]
        order = np.lexsort((hierarchy.depths[parents], path_rows))
        active_rows, first_indices = np.unique(path_rows[order], return_index=True)
        next_nodes = parents[order[first_indices]]
        is_unfinished = next_nodes != targets[active_rows]
        active_rows = active_rows[is_unfinished]
        paths[active_rows, step] = next_nodes[is_unfinished] if step < _MAX_PATH_STEPS else ELIDED_NODES
    return paths


def find_disjointness_violations(hierarchy: Hierarchy, set_memberships: RaggedArray) -> IntArray:
    """Return a (3, k) array: the topmost concepts subsumed by two members of one disjoint set, and those members.

    `set_memberships` has the disjoint sets of each concept. Subsumption is reflexive.
    """
    ancestors = hierarchy.ancestors
    pair_indices, set_indices = set_memberships.gather_rows(ancestors.indices)
    triples = np.array([ancestors.row_indices[pair_indices], set_indices, ancestors.indices[pair_indices]])
    concepts, set_indices, members = triples[:, np.lexsort(triples[::-1])]
    repeat_indices = np.flatnonzero((np.diff(concepts) == 0) & (np.diff(set_indices) == 0))
    unsatisfiable, first_indices = np.unique(concepts[repeat_indices], return_index=True)
    child_indices, parents = hierarchy.condensation.parents.gather_rows(hierarchy.scc_representatives[unsatisfiable])
    is_topmost = np.bincount(child_indices, np.isin(parents, unsatisfiable), len(unsatisfiable)) == 0
    member_indices = repeat_indices[first_indices]
    return np.array([unsatisfiable, members[member_indices], members[member_indices + 1]])[:, is_topmost]
