"""Measures computed from the most informative common ancestor (MICA) or from the number of common ancestors.

A concept is one of its own ancestors.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import Ontology
from ontogauge.similarity.scorer import Scorer

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from ontogauge.similarity.classic.common_ancestors import CommonAncestorIndex

COMMON_ANCESTOR_FORMULAS = {
    "resnik": "IC(m), where m is the most informative common ancestor",
    "lin": "2 IC(m) / (IC(a) + IC(b)), where m is the most informative common ancestor",
    "jiang": "1 / (1 + IC(a) + IC(b) - 2 IC(m)), where m is the most informative common ancestor",
    "wu-palmer": "2 depth(m) / (depth(a) + depth(b)), where m is the deepest common ancestor, "
    "and depth counts the concepts on the longest path to a root",
    "jaccard": "common ancestors / all ancestors of either",
    "phenodigm": "sqrt(jaccard * resnik)",
}
FORMULAS_WITHOUT_INFORMATION_CONTENT = ("wu-palmer", "jaccard")
# NumPy compares this many ancestor entries in about the time that it takes to load the compiled index.
_COMPILATION_THRESHOLD = 10_000_000


class CommonAncestorScorer(Scorer):
    """A scorer for one of `COMMON_ANCESTOR_FORMULAS`. For Wu-Palmer, `information_content` holds depths."""

    def __init__(self, name: str, ontology: Ontology, hierarchy: Hierarchy, information_content: FloatArray) -> None:
        self.name, self.ontology, self.ancestors = name, ontology, hierarchy.ancestors
        self.information_content = information_content.astype(np.float32)
        self.ancestor_counts = self.ancestors.row_lengths.astype(np.float32)
        # Rank 0 means no common ancestor. Among equally informative ancestors, the deepest ranks highest.
        self.concepts_by_rank = np.lexsort((hierarchy.depths, information_content))
        self.ranks = np.empty(hierarchy.node_count, np.int32)
        self.ranks[self.concepts_by_rank] = np.arange(1, hierarchy.node_count + 1)
        self.information_content_by_rank = np.append(np.float32(0), self.information_content[self.concepts_by_rank])
        self._processed_entry_count = 0

    def score_pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        return self.apply_formula(left, right, *self.find_common_ancestors(left, right))

    def score_matrix(self, rows: IntArray, columns: IntArray) -> FloatArray:
        mica_ranks, common_counts = self.compute_common_ancestor_matrices(rows, columns)
        scores = np.empty(mica_ranks.shape, np.float32)
        for row in range(len(rows)):  # A single row fits in the CPU cache.
            scores[row] = self.apply_formula(rows[row : row + 1], columns, mica_ranks[row], common_counts[row])
        return scores

    def explain_pairs(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        mica_ranks, common_counts = self.find_common_ancestors(left, right)
        micas = pl.Series(self.concepts_by_rank[mica_ranks - 1]).scatter(np.flatnonzero(mica_ranks == 0), None)
        columns = {
            "ancestor_id": self.ontology.ids.gather(micas),
            "ancestor_label": self.ontology.labels.gather(micas),
            "common_ancestors": common_counts,
        }
        information_columns = {
            f"{role}_information_content": values
            for role, values in (
                ("subject", self.information_content[left]),
                ("object", self.information_content[right]),
                ("ancestor", self.information_content_by_rank[mica_ranks]),
            )
        }
        return pl.DataFrame(
            columns | ({} if self.name in FORMULAS_WITHOUT_INFORMATION_CONTENT else information_columns)
        )

    def compute_common_ancestor_matrices(self, rows: IntArray, columns: IntArray) -> tuple[IntArray, IntArray]:
        """Return the result of `find_common_ancestors` for `rows` × `columns`.

        The counts have zero columns unless the formula needs them. Each ancestor of a row writes its rank to the
        columns that descend from it, in ascending rank order. Most ancestors cover few columns, so the cost of a row
        is nearly linear in its length.
        """
        row_ancestors = np.unique(self._ancestor_matrix[rows].indices)
        row_ancestors = row_ancestors[np.argsort(self.ranks[row_ancestors])]
        descendant_matrix = self._ancestor_matrix[columns][:, row_ancestors].tocsc()
        indptr, column_indices = descendant_matrix.indptr.tolist(), descendant_matrix.indices.astype(np.intp)
        ancestor_ranks = self.ranks[row_ancestors]
        needs_counts = self.name in ("jaccard", "phenodigm")
        mica_ranks = np.zeros((len(rows), len(columns)), np.int32)
        common_counts = np.zeros((len(rows), len(columns) * needs_counts), np.int32)
        previous_row, previous_indices = 0, np.empty(0, np.intp)
        for row in np.argsort(self.ranks[rows], kind="stable"):
            ancestor_indices = np.searchsorted(ancestor_ranks, np.sort(self.ranks[self.ancestors[rows[row]]]))
            # In a long chain, the previous row's ancestors are a prefix of this row's, so its result can be reused.
            is_extension = np.array_equal(ancestor_indices[: len(previous_indices)], previous_indices)
            prefix_length = len(previous_indices) if is_extension else 0
            row_ranks, row_counts = mica_ranks[row], common_counts[row]
            if prefix_length:
                row_ranks[:], row_counts[:] = mica_ranks[previous_row], common_counts[previous_row]
            for ancestor_index in ancestor_indices[prefix_length:].tolist():
                start, stop = indptr[ancestor_index], indptr[ancestor_index + 1]
                descendant_columns = slice(None) if stop - start == len(columns) else column_indices[start:stop]
                row_ranks[descendant_columns] = ancestor_ranks[ancestor_index]
                if needs_counts:
                    row_counts[descendant_columns] += 1
            previous_row, previous_indices = row, ancestor_indices
        return mica_ranks, common_counts

    def find_common_ancestors(self, left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
        """Return, per pair, the rank of its MICA (0 if there is none) and its number of common ancestors."""
        concept_count = len(self.ranks)
        self._processed_entry_count += (2 * len(left) * len(self.ancestors.indices)) // concept_count + concept_count
        if self._processed_entry_count > _COMPILATION_THRESHOLD:
            return self._compiled_index.query_pairs(left, right)
        mica_ranks, common_counts = np.zeros(len(left), np.int32), np.zeros(len(left), np.int32)
        for pair_indices, entry_indices, _ in self.ancestors.iter_row_intersections(left, right):
            np.maximum.at(mica_ranks, pair_indices, self.ranks[self.ancestors.indices[entry_indices]])
            np.add.at(common_counts, pair_indices, np.int32(1))
        return mica_ranks, common_counts

    @cached_property
    def _ancestor_matrix(self) -> "csr_array":
        return self.ancestors.to_csr_matrix()

    @cached_property
    def _compiled_index(self) -> "CommonAncestorIndex":
        from ontogauge.similarity.classic.common_ancestors import CommonAncestorIndex

        return CommonAncestorIndex(self.ancestors, self.ranks)

    def apply_formula(
        self, left: IntArray, right: IntArray, mica_ranks: IntArray, common_counts: IntArray
    ) -> FloatArray:
        """Return the scores of the pairs, given the `mica_ranks` and `common_counts` of `find_common_ancestors`."""
        mica_information = self.information_content_by_rank.take(mica_ranks)
        if self.name == "resnik":
            return mica_information
        if self.name in ("jaccard", "phenodigm"):
            intersection_sizes = common_counts.astype(np.float32)
            union_sizes = self.ancestor_counts.take(left) + self.ancestor_counts.take(right) - intersection_sizes
            jaccard: FloatArray = intersection_sizes / union_sizes
            return jaccard if self.name == "jaccard" else np.sqrt(jaccard * mica_information)
        information_sums = self.information_content.take(left) + self.information_content.take(right)
        if self.name == "jiang":
            return np.asarray(1 / (1 + (information_sums - 2 * mica_information)))
        # Where both concepts have zero information content, the score is 1 for identical concepts and 0 otherwise.
        scores = (left == right).astype(np.float32)
        return np.asarray(np.divide(2 * mica_information, information_sums, out=scores, where=information_sums > 0))
