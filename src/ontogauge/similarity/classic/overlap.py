"""Measures that sum weights over the common ancestors of two concepts or two sets: Wang's measure and simGIC."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray, concatenate_ranges
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.similarity.scorer import Scorer

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The semantic contribution factors of Wang et al. (2007) for is-a and part-of.
_IS_A_FACTOR = 0.8
_RELATION_FACTOR = 0.6
OVERLAP_FORMULAS = {
    "wang": "(S(a, t) + S(b, t), summed over common ancestors t) / (the sums of S over all ancestors of a and of b), "
    f"where S(a, a) = 1, and each step up keeps {_IS_A_FACTOR} of S by is-a and {_RELATION_FACTOR} by another relation",
    "simgic": "the summed IC of common ancestors / the summed IC of all ancestors of either",
}
# Gives a root, whose information content is 0, a self-similarity of 1.
_MIN_INFORMATION_CONTENT = 1e-9


@dataclass(frozen=True, eq=False)
class WeightedAncestors:
    """One row of sorted ancestors per concept or set, with positive `weights` parallel to `rows.indices`."""

    rows: RaggedArray
    weights: FloatArray

    @cached_property
    def weight_sums(self) -> FloatArray:
        return np.add.reduceat(self.weights, self.rows.indptr[:-1])

    def select_rows(self, row_indices: IntArray) -> "WeightedAncestors":
        lengths = self.rows.indptr[1:][row_indices] - self.rows.indptr[row_indices]
        entry_indices = concatenate_ranges(self.rows.indptr[row_indices], lengths)
        selected_rows = RaggedArray(np.append(0, np.cumsum(lengths)), self.rows.indices[entry_indices])
        return WeightedAncestors(selected_rows, self.weights[entry_indices])

    def to_matrices(self, concept_count: int) -> tuple["csr_array", "csr_array"]:
        """Return the indicator matrix and the weight matrix, each with `concept_count` columns."""
        indicator_matrix = self.rows.to_csr_matrix(concept_count).astype(np.float64)
        weight_matrix = indicator_matrix.copy()
        weight_matrix.data = self.weights
        return indicator_matrix, weight_matrix


class OverlapScorer(Scorer):
    """A scorer for one of `OVERLAP_FORMULAS`.

    Wang's measure uses `is_a_hierarchy`, the is-a edges of `hierarchy`. SimGIC uses `information_content`.
    """

    def __init__(
        self, name: str, hierarchy: Hierarchy, is_a_hierarchy: Hierarchy, information_content: FloatArray
    ) -> None:
        self.name, self.hierarchy = name, hierarchy
        self.information_content = information_content.astype(np.float64).clip(_MIN_INFORMATION_CONTENT)
        if name == "wang":
            self.ancestors = _compute_semantic_values(is_a_hierarchy, hierarchy).select_rows(
                hierarchy.scc_representatives
            )
        else:
            self.ancestors = self._weight_by_information_content(hierarchy.ancestors)

    def score_pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        weight_sums = self.ancestors.weight_sums
        return self._apply_formula(self._sum_common_weights(left, right)[0], weight_sums[left] + weight_sums[right])

    def score_matrix(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return self.score_ancestor_sets(self.ancestors.select_rows(rows), self.ancestors.select_rows(columns))

    def explain_pairs(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        common_sums, common_counts = self._sum_common_weights(left, right)
        weight_sums = self.ancestors.weight_sums
        sums = {"subject_sum": weight_sums[left], "object_sum": weight_sums[right], "common_sum": common_sums / 2}
        return pl.DataFrame({"common_ancestors": common_counts} | sums)

    def collect_set_ancestors(self, sets: RaggedArray) -> WeightedAncestors:
        """Return, per set, the union of its terms' ancestors, weighted for simGIC."""
        member_indices, ancestors = self.hierarchy.ancestors.gather_rows(sets.indices)
        return self._weight_by_information_content(
            RaggedArray.from_pairs(sets.row_indices[member_indices], ancestors, len(sets))
        )

    def score_ancestor_sets(self, rows: WeightedAncestors, columns: WeightedAncestors) -> FloatArray:
        """Return the score matrix, `rows` × `columns`."""
        row_indicators, row_weights = rows.to_matrices(self.hierarchy.node_count)
        column_indicators, column_weights = columns.to_matrices(self.hierarchy.node_count)
        common_sums = (row_weights @ column_indicators.T).toarray()
        common_sums += (row_indicators @ column_weights.T).toarray() if self.name == "wang" else common_sums
        return self._apply_formula(common_sums, rows.weight_sums[:, np.newaxis] + columns.weight_sums)

    def _weight_by_information_content(self, ancestors: RaggedArray) -> WeightedAncestors:
        return WeightedAncestors(ancestors, self.information_content[ancestors.indices])

    def _apply_formula(self, common_sums: FloatArray, total_sums: FloatArray) -> FloatArray:
        """Return the scores. Both `common_sums` and `total_sums` count a common ancestor once per side."""
        scores = common_sums / (total_sums if self.name == "wang" else 2 * total_sums - common_sums)
        return np.asarray(scores.astype(np.float32).clip(max=1))

    def _sum_common_weights(self, left: IntArray, right: IntArray) -> tuple[FloatArray, IntArray]:
        """Return, per pair, both sides' weights summed over the common ancestors, and the count of those ancestors."""
        sums, counts = np.zeros(len(left)), np.zeros(len(left), np.int64)
        weights = self.ancestors.weights
        for pair_indices, left_entries, right_entries in self.ancestors.rows.iter_row_intersections(left, right):
            np.add.at(sums, pair_indices, weights[left_entries] + weights[right_entries])
            np.add.at(counts, pair_indices, 1)
        return sums, counts


def _compute_semantic_values(is_a_hierarchy: Hierarchy, hierarchy: Hierarchy) -> WeightedAncestors:
    """Return Wang's S-values: the maximum product of edge factors on a path to each ancestor.

    A strongly connected component counts as one concept.
    """
    condensation, representatives = hierarchy.condensation, hierarchy.scc_representatives
    parents, ancestors = condensation.parents, condensation.ancestors
    is_a_parents = RaggedArray.from_pairs(
        representatives[is_a_hierarchy.parents.row_indices],
        representatives[is_a_hierarchy.parents.indices],
        hierarchy.node_count,
    )
    ancestor_keys = ancestors.packed_keys
    semantic_values = WeightedAncestors(ancestors, (ancestors.row_indices == ancestors.indices).astype(np.float64))
    for level_concepts in condensation.levels[1:]:
        child_positions, edge_parents = parents.gather_rows(level_concepts)
        edge_children, parent_values = level_concepts[child_positions], semantic_values.select_rows(edge_parents)
        edge_factors = np.where(
            is_a_parents.contains_values(edge_children, edge_parents), _IS_A_FACTOR, _RELATION_FACTOR
        )
        edge_indices = parent_values.rows.row_indices
        inherited_keys = edge_children[edge_indices].astype(np.int64) << 32 | parent_values.rows.indices
        entry_indices = np.searchsorted(ancestor_keys, inherited_keys)
        np.maximum.at(semantic_values.weights, entry_indices, edge_factors[edge_indices] * parent_values.weights)
    return semantic_values
