"""The result of classifying an ontology."""

from dataclasses import dataclass, replace

import numpy as np

from ontogauge.ontology.arrays import BoolArray, IndexPairs, IntArray


@dataclass(frozen=True, eq=False)
class InferenceResult:
    """The entailments of an ontology's axioms.

    Attributes:
        is_a_edges: `(children, parents)` of the asserted and the inferred direct edges, without asserted edges that
            inference makes transitive. Equivalent classes form a cycle. An unsatisfiable class has the parents that it
            would have without the negative axioms. None if the reasoner did not need to run.
        unsatisfiable: sorted indices of the unsatisfiable concepts.
        is_consistent: whether the ontology has a model.
        unsupported_axiom_count: the number of axioms that the reasoner ignored entirely or in part.
    """

    is_a_edges: IndexPairs | None
    unsatisfiable: IntArray
    is_consistent: bool = True
    unsupported_axiom_count: int = 0

    def select_concepts(self, is_selected: BoolArray) -> "InferenceResult":
        """Return the result restricted to some concepts, reindexed.

        Args:
            is_selected: a mask with one value per concept.
        """
        new_indices = np.cumsum(is_selected) - 1
        edges = self.is_a_edges
        if edges is not None:
            is_internal = is_selected[edges[0]] & is_selected[edges[1]]
            edges = new_indices[edges[0][is_internal]], new_indices[edges[1][is_internal]]
        return replace(
            self, is_a_edges=edges, unsatisfiable=new_indices[self.unsatisfiable[is_selected[self.unsatisfiable]]]
        )
