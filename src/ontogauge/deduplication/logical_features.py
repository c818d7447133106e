"""Candidates and features from logical definitions (equivalent class axioms)."""

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from ontogauge.ontology.arrays import BoolArray, IndexPairs, IntArray, RaggedArray, merge_unique_pairs
from ontogauge.ontology.model import Ontology
from ontogauge.ontology.vocabulary import EQUIVALENT_CLASS
from ontogauge.retrieval.tfidf import build_incidence_matrix


class LogicalDefinitionFeatures:
    """Compares concepts by their logical definitions and their asserted and inferred equivalences."""

    def __init__(self, ontology: Ontology) -> None:
        self._definition_ids = _index_definitions(ontology)
        self._inferred_groups = ontology.hierarchy.scc_representatives
        self._asserted_groups = _compute_asserted_groups(ontology)

    def generate_candidates(self) -> IndexPairs:
        """Pair consecutive concepts with the same definition, and each inferred equivalent with its representative."""
        order = np.argsort(self._definition_ids.indices, kind="stable")
        concepts = self._definition_ids.row_indices[order]
        has_same_definition = np.diff(self._definition_ids.indices[order]) == 0
        inferred_equivalents = np.flatnonzero(self._asserted_groups[self._inferred_groups] != self._asserted_groups)
        return merge_unique_pairs(
            (concepts[:-1][has_same_definition], concepts[1:][has_same_definition]),
            (self._inferred_groups[inferred_equivalents], inferred_equivalents),
        )

    def compare_pairs(self, pairs: IndexPairs) -> dict[str, BoolArray]:
        """Return two masks over `pairs`.

        Keys:
            is_logically_equivalent: the concepts are equivalent but not asserted to be.
            is_logically_distinct: both have logical definitions, share none, and are not inferred to be equivalent.
        """
        first, second = pairs
        pair_indices, definition_ids = self._definition_ids.gather_rows(first)
        is_shared = self._definition_ids.contains_values(second[pair_indices], definition_ids)
        has_same_definition = np.bincount(pair_indices, is_shared, len(first)) > 0
        is_inferred, is_asserted = (
            groups[first] == groups[second] for groups in (self._inferred_groups, self._asserted_groups)
        )
        is_defined = self._definition_ids.row_lengths > 0
        return {
            "is_logically_equivalent": (has_same_definition | is_inferred) & ~is_asserted,
            "is_logically_distinct": is_defined[first] & is_defined[second] & ~has_same_definition & ~is_inferred,
        }


def _compute_asserted_groups(ontology: Ontology) -> IntArray:
    """Return a group id per concept, equal for concepts that are asserted equivalent or on one asserted cycle."""
    concept_count, equivalences = len(ontology), ontology.equivalences
    first = np.concatenate([np.arange(concept_count), equivalences["first"].to_numpy()])
    second = np.concatenate([ontology.asserted_hierarchy.scc_representatives, equivalences["second"].to_numpy()])
    groups: IntArray = connected_components(
        build_incidence_matrix(first, second, (concept_count, concept_count)), directed=False
    )[1]
    return groups


def _index_definitions(ontology: Ontology) -> RaggedArray:
    """Return, per concept, the ids of the class expressions that it is asserted equivalent to."""
    concepts: IntArray = np.empty(0, np.int32)
    expression_ids = concepts
    if ontology.asserted_axioms.has_any_predicate(EQUIVALENT_CLASS):
        axioms = ontology.axioms.filter(pl.col("kind") == "EquivalentClasses")
        definitions = (
            axioms.select(iri="subject", expression=pl.col("text").str.extract(r"^\w+\(<[^>]*> (\w+\(.*)$"))
            .drop_nulls()
            .join(ontology.concepts.select("iri").with_row_index("concept"), on="iri")
        )
        concepts = definitions["concept"].to_numpy()
        expression_ids = (definitions["expression"].rank("dense") - 1).to_numpy()
    return RaggedArray.from_pairs(concepts, expression_ids, len(ontology))
