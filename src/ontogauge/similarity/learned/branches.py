"""An ontology's top-level branches, which are the ordered groups of the multi-dividing paper."""

import numpy as np

from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.hierarchy import Hierarchy

_MAX_BRANCHES = 32


def find_top_branches(hierarchy: Hierarchy) -> IntArray:
    """Return the roots of the largest branches at the first level with several concepts, by descending size."""
    branch_roots = hierarchy.roots
    while len(branch_roots) == 1:
        branch_roots = hierarchy.condensation.children[int(branch_roots[0])]
    sizes = hierarchy.descendant_counts[branch_roots]
    return branch_roots[np.argsort(-sizes, kind="stable")[:_MAX_BRANCHES]]


def assign_branch_indices(hierarchy: Hierarchy, branch_roots: IntArray) -> IntArray:
    """Return, per concept, the index of the first of `branch_roots` that subsumes it; -1 if there is none."""
    branch_indices = np.full(hierarchy.node_count, -1)
    for index in reversed(range(len(branch_roots))):
        branch_indices[hierarchy.get_descendant_mask(branch_roots[index : index + 1])] = index
    return branch_indices
