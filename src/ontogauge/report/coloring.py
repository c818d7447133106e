"""Assign concepts to a few named groups, by which the concept map is colored."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ontogauge.checks.registry import LEVELS
from ontogauge.ontology.arrays import BoolArray, IntArray
from ontogauge.ontology.components import label_components
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import Ontology
from ontogauge.similarity.context_texts import find_nearest_marked_ancestors

_PALETTE_SIZE = 12  # The number of --group-N variables in assess.css.
_MAX_BRANCH_FRACTION = 1 / 3  # Of all concepts; a larger branch is split.
_MAX_SPLITS = 100


@dataclass(frozen=True, eq=False)
class Coloring:
    """Named groups of concepts, which may overlap, and their colors.

    Attributes:
        colors: one CSS variable name per group.
        remainder_name: the legend entry of the concepts that no group colors.
        group_indices: per concept, the index in `group_names` of the group that colors it, or -1.
        membership_mask: shape (groups, concepts); all members of each group, whichever group colors them.
    """

    title: str
    group_names: list[str]
    colors: list[str]
    remainder_name: str
    group_indices: IntArray
    membership_mask: BoolArray


def build_branch_coloring(ontology: Ontology) -> Coloring:
    """Color the largest branches. A concept in several takes the color of the nearest branch root."""
    branch_roots = _select_branch_roots(ontology.hierarchy)
    nearest_roots = find_nearest_marked_ancestors(ontology.hierarchy, np.isin(np.arange(len(ontology)), branch_roots))
    membership_mask = np.array([ontology.hierarchy.get_descendant_mask(root) for root in branch_roots[:, np.newaxis]])
    order = np.argsort(-membership_mask.sum(1), kind="stable")
    coloring = _build_coloring("Branch", branch_roots[order], nearest_roots, ontology.labels, "other branches")
    return replace(coloring, membership_mask=membership_mask[order])


def build_component_coloring(ontology: Ontology) -> Coloring:
    """Color the largest connected components, each named after its concept of minimum depth."""
    component_indices = label_components(ontology.adjacency)
    order = np.lexsort((-ontology.hierarchy.children.row_lengths, ontology.hierarchy.depths))
    representatives = order[np.unique(component_indices[order], return_index=True)[1]]
    largest_components = np.argsort(-np.bincount(component_indices), kind="stable")[:_PALETTE_SIZE]
    return _build_coloring(
        "Component",
        representatives[largest_components],
        representatives[component_indices],
        ontology.labels,
        "smaller components",
    )


def build_finding_coloring(ontology: Ontology, findings: pl.DataFrame) -> Coloring:
    """Group concepts by the levels of their `findings`. A concept takes the color of its most severe level."""
    subjects_per_level = (findings.filter(pl.col("Level") == level)["Subject"].implode() for level in LEVELS)
    membership_mask = np.array([ontology.ids.is_in(ids).to_numpy() for ids in subjects_per_level])
    group_indices = np.where(membership_mask.any(0), membership_mask.argmax(0), -1)
    colors = [f"dot-{level.lower()}" for level in LEVELS]
    return Coloring("Finding", list(LEVELS), colors, "no finding", group_indices, membership_mask)


def compute_subtree_sizes(hierarchy: Hierarchy) -> IntArray:
    """Return the size of each concept's subtree, itself included, in the spanning forest of first parents."""
    parents, subtree_sizes = hierarchy.condensation.parents, np.ones(hierarchy.node_count, np.int64)
    for level in reversed(hierarchy.levels[1:]):
        row_indices, first_parents = parents.gather_rows(level, max_per_row=1)
        np.add.at(subtree_sizes, first_parents, subtree_sizes[level[row_indices]])
    return subtree_sizes


def _select_branch_roots(hierarchy: Hierarchy) -> IntArray:
    """Return the roots of the largest branches, after replacing each oversized branch by its children, top down."""
    subtree_sizes, branch_roots = compute_subtree_sizes(hierarchy), hierarchy.roots
    is_visited = np.zeros(hierarchy.node_count, bool)
    for _ in range(_MAX_SPLITS):
        is_oversized = subtree_sizes[branch_roots] > _MAX_BRANCH_FRACTION * hierarchy.node_count
        oversized_roots = branch_roots[~is_visited[branch_roots] & is_oversized]
        if not len(oversized_roots):
            break
        root = oversized_roots[0]
        is_visited[root] = True
        children = hierarchy.condensation.children[root]
        # Do not split a hub: its many small children would get no color.
        if np.sort(subtree_sizes[children] - 1)[-_PALETTE_SIZE:].sum() > subtree_sizes[root] / 2:
            branch_roots = np.union1d(branch_roots[branch_roots != root], children)
    return branch_roots[np.argsort(-subtree_sizes[branch_roots], kind="stable")[:_PALETTE_SIZE]]


def _build_coloring(
    title: str, colored_representatives: IntArray, representatives: IntArray, labels: pl.Series, remainder_name: str
) -> Coloring:
    """Return a coloring with one group for each of `colored_representatives`, named by that concept's label.

    `representatives` holds, per concept, the concept that represents its group, or -1.
    """
    group_by_representative = np.full(len(representatives) + 1, -1)
    group_by_representative[colored_representatives] = np.arange(len(colored_representatives))
    colors = [f"group-{index}" for index in range(len(colored_representatives))]
    membership_mask = representatives == colored_representatives[:, np.newaxis]
    group_names = labels.gather(colored_representatives).to_list()
    return Coloring(
        title, group_names, colors, remainder_name, group_by_representative[representatives], membership_mask
    )
