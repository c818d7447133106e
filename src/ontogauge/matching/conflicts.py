"""Detect sets of mappings that cause cycles or disjointness violations in the merged hierarchy."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from ontogauge.linkage.entities import Entities
from ontogauge.ontology.arrays import BoolArray, FloatArray, IndexPairs, IntArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.retrieval.tfidf import build_incidence_matrix

# The indices of mappings that cannot all be correct.
Conflict = frozenset[int]
_MIN_PENALTY = 0.1  # Smaller penalties are neither applied nor reported.
_MAX_CONFIDENCE = 0.999  # Keeps the odds finite and nonzero.


def compute_conflict_penalties(
    entities: Entities, pairs: IndexPairs, confidence: FloatArray, is_fixed: BoolArray
) -> pl.DataFrame:
    """Return, per mapping, a `penalty` in [0, 1] and the `conflict` description that contributes most to it, or null.

    Assuming that one member of a conflict is wrong, each is that member in proportion to its odds of being wrong.
    """
    error_odds = 1 / np.clip(confidence, 1 - _MAX_CONFIDENCE, _MAX_CONFIDENCE) - 1
    survival_probabilities, max_error_probabilities = np.ones(len(error_odds)), np.zeros(len(error_odds))
    reasons = np.full(len(error_odds), None)
    for conflict, reason in MergedHierarchy(entities, pairs, is_fixed).find_conflicts().items():
        members = np.array(sorted(conflict))
        error_probabilities = error_odds[members] / error_odds[members].sum()
        survival_probabilities[members] *= 1 - error_probabilities
        reasons[members[error_probabilities > max_error_probabilities[members]]] = reason
        max_error_probabilities[members] = np.maximum(max_error_probabilities[members], error_probabilities)
    table = pl.DataFrame(
        {"penalty": 1 - survival_probabilities, "conflict": pl.Series(reasons.tolist(), dtype=pl.String)}
    )
    return table.select(pl.when(pl.col("penalty") >= _MIN_PENALTY).then(pl.all())).fill_null(0.0)


class MergedHierarchy:
    """The hierarchies of both sides, merged through the equivalence mappings `pairs`.

    Violations that involve no mapping, or only mappings marked `is_fixed`, are ignored.
    """

    def __init__(self, entities: Entities, pairs: IndexPairs, is_fixed: BoolArray) -> None:
        self._entities, self._pairs, self._parents = entities, pairs, entities.hierarchy.parents
        self._is_fixed = is_fixed
        self._counterparts: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for mapping_index, (first, second) in enumerate(zip(pairs[0].tolist(), pairs[1].tolist(), strict=True)):
            self._counterparts[first].append((second, mapping_index))
            self._counterparts[second].append((first, mapping_index))
        self._dropped_indices: Collection[int] = ()

    def find_conflicts(self, dropped_indices: Collection[int] = ()) -> dict[Conflict, str]:
        """Return one conflict, with its description, per violation that remains without `dropped_indices`."""
        if self._is_fixed.all():
            return {}
        self._dropped_indices = dropped_indices
        first, second = (np.delete(endpoints, list(dropped_indices)) for endpoints in self._pairs)
        edges = (
            np.concatenate([self._parents.row_indices, first, second]),
            np.concatenate([self._parents.indices, second, first]),
        )
        merged_hierarchy = Hierarchy(len(self._entities), *edges)
        cycles = dict(self._find_cycles(merged_hierarchy.scc_representatives))
        return cycles | dict(self._find_disjointness_violations(merged_hierarchy))

    def _find_cycles(self, merged_components: IntArray) -> Iterator[tuple[Conflict, str]]:
        """Yield a conflict for each is-a edge whose parent becomes a descendant of its child."""
        children, parents = self._parents.row_indices, self._parents.indices
        original_components = self._entities.hierarchy.scc_representatives
        is_in_new_cycle = (merged_components[children] == merged_components[parents]) & (
            original_components[children] != original_components[parents]
        )
        for child, parent in zip(children[is_in_new_cycle].tolist(), parents[is_in_new_cycle].tolist(), strict=True):
            if path := next(path for entity, path in self._traverse_ancestors(parent) if entity == child):
                yield path, f"would put {self._format_label(parent)} under its own child {self._format_label(child)}"

    def _find_disjointness_violations(self, merged_hierarchy: Hierarchy) -> Iterator[tuple[Conflict, str]]:
        """Yield a conflict for each class that becomes a descendant of two disjoint classes."""
        set_ids_by_entity: defaultdict[int, list[int]] = defaultdict(list)
        for side, ontology in enumerate(self._entities.ontologies):
            for set_index, concept in ontology.disjoint_sets.iter_rows():
                set_ids_by_entity[concept + self._entities.offsets[side]].append(2 * set_index + side)
        if not set_ids_by_entity:
            return
        # A violation first appears at a class with several parents, a mapping or a disjointness axiom.
        join_nodes = np.union1d(
            np.flatnonzero(self._parents.row_lengths > 1), np.concatenate([*self._pairs, list(set_ids_by_entity)])
        )
        members, set_ids = np.array([(entity, set_id) for entity, ids in set_ids_by_entity.items() for set_id in ids]).T
        memberships = build_incidence_matrix(members, set_ids, (merged_hierarchy.node_count, int(set_ids.max()) + 1))
        is_unsatisfiable = (merged_hierarchy.ancestors.to_csr_matrix()[join_nodes] @ memberships).max(
            axis=1
        ).toarray() > 1
        for start in join_nodes[is_unsatisfiable].tolist():
            first_visits: dict[int, tuple[int, Conflict]] = {}
            violations = (
                (entity, path, *first_visits[set_id])
                for entity, path in self._traverse_ancestors(start)
                for set_id in set_ids_by_entity.get(entity, ())
                if first_visits.setdefault(set_id, (entity, path))[0] != entity
            )
            if violation := next((violation for violation in violations if violation[1]), None):
                entity, path, first_entity, first_path = violation
                yield (
                    path | first_path,
                    f"would merge the disjoint {self._format_label(first_entity)} and {self._format_label(entity)}",
                )

    def _traverse_ancestors(self, start: int) -> Iterator[tuple[int, Conflict]]:
        """Yield `start` and its ancestors and equivalents, each with the non-fixed mappings on a path to it.

        A 0-1 breadth-first search minimizes the number of these mappings and yields in ascending order of it.
        """
        queue: deque[tuple[int, Conflict]] = deque([(start, frozenset())])
        visited = set()
        while queue:
            entity, path = queue.popleft()
            if entity in visited:
                continue
            visited.add(entity)
            yield entity, path
            queue.extendleft((parent, path) for parent in self._parents[entity].tolist())
            for counterpart, mapping_index in self._counterparts.get(entity, ()):
                if self._is_fixed[mapping_index]:
                    queue.appendleft((counterpart, path))
                elif mapping_index not in self._dropped_indices and counterpart not in visited:
                    queue.append((counterpart, path | {mapping_index}))

    def _format_label(self, entity: int) -> str:
        return repr(self._entities.table["label"][entity])
