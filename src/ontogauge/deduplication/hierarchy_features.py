"""Candidates and features from the inferred hierarchy."""

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import BoolArray, FloatArray, IndexPairs, IntArray, RaggedArray, merge_unique_pairs
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.sparse_search import compute_rowwise_dot
from ontogauge.retrieval.tfidf import build_incidence_matrix

_MAX_SIBLING_GROUP_SIZE = 8
_LARGE_ONTOLOGY_SIZE = 200_000  # Entities.


def generate_hierarchy_candidates(children: RaggedArray) -> IndexPairs:
    """Return is-a edges and the sibling pairs of small sibling groups, since duplicates may have dissimilar names.

    A large ontology yields only the edges of small groups and the siblings of groups of two; blocking by name finds
    the other pairs with similar names.
    """
    group_sizes, is_large = children.row_lengths[children.row_indices], len(children) >= _LARGE_ONTOLOGY_SIZE
    entries = np.flatnonzero(group_sizes <= (2 if is_large else _MAX_SIBLING_GROUP_SIZE))
    positions, siblings = children.gather_rows(children.row_indices[entries])
    is_candidate_edge = (group_sizes <= _MAX_SIBLING_GROUP_SIZE) | (not is_large)
    return merge_unique_pairs(
        (children.indices[entries[positions]], siblings),
        (children.row_indices[is_candidate_edge], children.indices[is_candidate_edge]),
    )


def are_disjoint(ontology: Ontology, first: IntArray, second: IntArray) -> BoolArray:
    """Return whether `first` and `second` are subsumed by different members of a set of disjoint classes."""
    members = ontology.disjoint_sets
    if not members.height:
        return np.zeros(len(first), bool)
    hierarchy = ontology.hierarchy
    ancestors, concepts = (
        hierarchy.ancestors.to_csr_matrix(),
        hierarchy.scc_representatives[members["concept"].to_numpy()],
    )
    by_set, by_member = (
        ancestors @ build_incidence_matrix(concepts, columns, (len(ontology), int(columns.max()) + 1))
        for columns in (members["set"].to_numpy(), np.arange(members.height))
    )
    same_set_counts = compute_rowwise_dot(by_set, first, by_set, second)
    is_disjoint: BoolArray = same_set_counts > compute_rowwise_dot(by_member, first, by_member, second)
    return is_disjoint


class HierarchyFeatures:
    """Extracts the features that describe how two concepts are related in the inferred hierarchy."""

    def __init__(self, ontology: Ontology) -> None:
        self._hierarchy = hierarchy = ontology.hierarchy
        self._subtree_sizes = hierarchy.descendant_counts
        xref_concepts = ontology.texts.filter(pl.col("role") == "xref")["concept"].to_numpy()
        self._has_no_xrefs = np.bincount(xref_concepts, minlength=len(ontology)) == 0
        relations = ontology.edges.filter(pl.col("kind") != "is_a")
        related_concepts = np.concatenate([relations["source"].to_numpy(), relations["target"].to_numpy()])
        self._has_no_relations = np.bincount(related_concepts, minlength=len(ontology)) == 0

    def compare_pairs(self, pairs: IndexPairs) -> dict[str, FloatArray | BoolArray]:
        """Return the hierarchy features of `pairs` of concepts.

        Keys:
            is_parent_child: one is a parent of the other.
            is_ancestor_pair: one is an ancestor of the other.
            sibling_group_size: the parent's child count for a parent-child pair; otherwise the minimum child count of
                a common parent, or 0 if there is none.
            subtree_fraction: the child's subtree size divided by the parent's; 1 for other pairs.
            child_has_one_parent, child_has_no_xrefs, child_has_no_relations: false unless `is_parent_child`.
        """
        hierarchy, (first, second) = self._hierarchy, pairs
        parents, child_counts = hierarchy.parents, hierarchy.children.row_lengths
        is_first_child = parents.contains_values(first, second)
        # Equivalent concepts are each other's parents.
        is_parent_child = is_first_child != parents.contains_values(second, first)
        child, parent = np.where(is_first_child, first, second), np.where(is_first_child, second, first)
        has_fewer_parents = parents.row_lengths[first] <= parents.row_lengths[second]
        pair_indices, parent_indices = parents.gather_rows(np.where(has_fewer_parents, first, second))
        is_common_parent = parents.contains_values(
            np.where(has_fewer_parents, second, first)[pair_indices], parent_indices
        )
        group_sizes = np.full(len(first), np.inf, np.float32)
        np.minimum.at(group_sizes, pair_indices[is_common_parent], child_counts[parent_indices[is_common_parent]])
        group_sizes = np.where(is_parent_child, child_counts[parent], group_sizes)
        is_subsumed = hierarchy.is_descendant_of(first, second) | hierarchy.is_descendant_of(second, first)
        subtree_fractions = self._subtree_sizes[child] / self._subtree_sizes[parent]
        return {
            "is_parent_child": is_parent_child,
            "is_ancestor_pair": (first != second) & is_subsumed,
            "sibling_group_size": np.where(np.isfinite(group_sizes), group_sizes, 0).astype(np.float32),
            "child_has_one_parent": is_parent_child & (parents.row_lengths[child] == 1),
            "subtree_fraction": np.where(is_parent_child, subtree_fractions, 1).astype(np.float32),
            "child_has_no_xrefs": is_parent_child & self._has_no_xrefs[child],
            "child_has_no_relations": is_parent_child & self._has_no_relations[child],
        }
