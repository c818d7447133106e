"""Alignment repair: drop mappings until the merged ontology has no new cycle or unsatisfiable class."""

import itertools
from collections.abc import Collection

import numpy as np
import polars as pl

from ontogauge.errors import emit_warning
from ontogauge.linkage.entities import Entities
from ontogauge.matching.conflicts import Conflict, MergedHierarchy
from ontogauge.ontology.arrays import FloatArray
from ontogauge.reasoning.coherence import Incoherence, MergedOntology
from ontogauge.reasoning.manchester import get_entity_labels
from ontogauge.retrieval.tfidf import build_incidence_matrix

_MAX_GLOBAL_ITERATIONS = 8  # Later iterations only add to the dropped set.
_MILP_NODE_LIMIT = 100
_BASE_COST = 1e-3  # Added to each confidence, so that a mapping with confidence 0 is not dropped needlessly.
# The equivalence and subsumption axiom types per entity kind. The first kind that either endpoint has applies, so an
# untyped property takes its counterpart's kind.
_AXIOM_TYPES = {
    "individual": ("SameIndividual", None),
    "data": ("EquivalentDataProperties", "SubDataPropertyOf"),
    "object": ("EquivalentObjectProperties", "SubObjectPropertyOf"),
    "plain": ("EquivalentObjectProperties", "SubObjectPropertyOf"),
    "class": ("EquivalentClasses", "SubClassOf"),
    "skos": ("EquivalentClasses", "SubClassOf"),
}


def find_mappings_to_drop(entities: Entities, predictions: pl.DataFrame) -> dict[int, str]:
    """Return the row indices of `predictions` to drop, with reasons, minimizing their total confidence.

    The merged hierarchy is checked first, which is fast and also finds cycles; the reasoner then verifies the result.
    """
    exact_indices = np.flatnonzero((predictions["relation"] == "exact").to_numpy())
    exact_rows = predictions[exact_indices]
    hierarchy = MergedHierarchy(
        entities, (exact_rows["first"].to_numpy(), exact_rows["second"].to_numpy()), exact_rows["is_fixed"].to_numpy()
    )
    checker, confidence = _CoherenceChecker(entities, predictions), predictions["confidence"].to_numpy()
    all_conflicts: dict[Conflict, str] = {}
    drop_reasons: dict[int, str] = {}
    for iteration in itertools.count():
        conflicts = hierarchy.find_conflicts(set(np.flatnonzero(np.isin(exact_indices, list(drop_reasons))).tolist()))
        conflicts = {
            frozenset(exact_indices[list(conflict)].tolist()): reason for conflict, reason in conflicts.items()
        }
        if not (conflicts := conflicts or checker.find_conflicts(drop_reasons)):
            break
        all_conflicts |= conflicts
        # Each search finds only one conflict per violation, so the hitting set is solved again as more are found.
        if iteration < _MAX_GLOBAL_ITERATIONS:
            drop_reasons = _solve_min_hitting_set(all_conflicts, confidence)
        else:
            drop_reasons |= _solve_min_hitting_set(conflicts, confidence)
    return drop_reasons


class _CoherenceChecker:
    """Runs the reasoner on both ontologies, with `predictions` as axioms."""

    def __init__(self, entities: Entities, predictions: pl.DataFrame) -> None:
        self._ontologies, self._merged_ontology = entities.ontologies, MergedOntology(*entities.ontologies)
        self._fixed_indices = set(predictions["is_fixed"].arg_true())
        endpoints = (entities.table[predictions[column]].select("iri", "kind").rows() for column in ("first", "second"))
        self._axioms = {
            index: _format_axiom(relation, first, second)
            for index, (relation, first, second) in enumerate(zip(predictions["relation"], *endpoints, strict=True))
            if first[0] != second[0]
        }

    def find_conflicts(self, dropped_indices: Collection[int]) -> dict[Conflict, str]:
        """Return conflicts among the mappings not in `dropped_indices`; empty only if they cause no incoherence.

        Fixed mappings that are incoherent on their own cause a warning and are excluded from further checks.
        """
        while True:
            active_indices = [index for index in self._axioms if index not in dropped_indices]
            conflicts = {}
            incoherences = self._merged_ontology.find_incoherences([self._axioms[index] for index in active_indices])
            for incoherence in incoherences:
                members = frozenset(active_indices[position] for position in incoherence.mapping_indices)
                label = self._format_label(incoherence)
                if members <= self._fixed_indices:
                    emit_warning(f"curated mappings make {label} unsatisfiable; repair does not drop curated mappings")
                    self._axioms = {index: axiom for index, axiom in self._axioms.items() if index not in members}
                else:
                    conflicts[members - self._fixed_indices] = f"would make {label} unsatisfiable"
            if conflicts or not any(incoherence.mapping_indices for incoherence in incoherences):
                return conflicts

    def _format_label(self, incoherence: Incoherence) -> str:
        labels = (get_entity_labels(ontology, pl.Series([incoherence.iri])).item() for ontology in self._ontologies)
        return repr(next(filter(None, labels), incoherence.iri))


def _format_axiom(relation: str, first: tuple[str, str], second: tuple[str, str]) -> str:
    """Return the OWL functional syntax of a mapping between two (IRI, kind) endpoints."""
    equivalence_type, subsumption_type = next(
        axiom_types for kind, axiom_types in _AXIOM_TYPES.items() if kind in (first[1], second[1])
    )
    iris = (second[0], first[0]) if relation == "narrow" else (first[0], second[0])
    return "{}(<{}> <{}>)".format(equivalence_type if relation == "exact" else subsumption_type, *iris)


def _solve_min_hitting_set(conflicts: dict[Conflict, str], confidence: FloatArray) -> dict[int, str]:
    """Return a hitting set of `conflicts` with minimum total `confidence`, and for each member its first reason.

    The result may be suboptimal if the solver reaches `_MILP_NODE_LIMIT`.
    """
    from scipy.optimize import LinearConstraint, milp

    rows = np.repeat(np.arange(len(conflicts)), list(map(len, conflicts)))
    mapping_indices, columns = np.unique([index for conflict in conflicts for index in conflict], return_inverse=True)
    constraint = LinearConstraint(build_incidence_matrix(rows, columns, (len(conflicts), len(mapping_indices))), lb=1)
    costs = confidence[mapping_indices] + _BASE_COST
    solution = milp(
        costs, integrality=1, bounds=(0, 1), constraints=constraint, options={"node_limit": _MILP_NODE_LIMIT}
    ).x
    hitting_set = set((mapping_indices if solution is None else mapping_indices[solution > 0.5]).tolist())
    return {
        index: reason for conflict, reason in reversed(conflicts.items()) for index in sorted(conflict & hitting_set)
    }
