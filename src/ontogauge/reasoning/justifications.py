"""Black-box justifications: minimal axiom sets for an entailment, found by classifying subsets of the ontology."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ontogauge.ontology.arrays import IntArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.reasoning.normalized_ontology import NormalizedOntology
from ontogauge.reasoning.reasoner import Classification

EntailmentTest = Callable[[Classification], bool]
# The budget counts normalized axioms passed to the reasoner, not elapsed time, so that results are deterministic.
_AXIOMS_PER_SECOND = 30_000
_CALL_OVERHEAD_IN_AXIOMS = 20
_DEFAULT_BUDGET_SECONDS = 10


@dataclass(frozen=True)
class RootCause:
    """A root unsatisfiable symbol: one whose unsatisfiability is not merely derived from that of another symbol.

    Attributes:
        justification: axiom indices, as returned by `JustificationFinder.find_justification`.
        dependents: the symbols whose unsatisfiability is derived from `symbol`.
    """

    symbol: int
    justification: list[int] | None
    dependents: IntArray


class JustificationFinder:
    """Finder of justifications in `ontology`. All calls share a work budget of about `budget_seconds`.

    Axiom indices refer to the source axioms, before normalization.
    """

    def __init__(self, ontology: NormalizedOntology, budget_seconds: float = _DEFAULT_BUDGET_SECONDS) -> None:
        self._ontology, self._remaining_budget = ontology, budget_seconds * _AXIOMS_PER_SECOND
        source_indices = ontology.source_axiom_indices
        rows = np.flatnonzero(source_indices >= 0)
        self._rows_by_axiom = RaggedArray.from_pairs(source_indices[rows], rows, int(source_indices.max()) + 1)

    def find_justification(
        self, symbols: IntArray, is_entailed: EntailmentTest, allowed_axioms: list[int] | None = None
    ) -> list[int] | None:
        """Return a minimal set of axioms for which `is_entailed` holds, or None if the budget is exhausted.

        The axioms are ordered by their distance from `symbols`. `allowed_axioms` restricts the search.
        """
        required_axioms: list[int] = []
        candidates = self._extract_module_axioms(symbols, allowed_axioms) if self._remaining_budget > 0 else []
        while self._remaining_budget > 0:
            if is_entailed(self._classify_subset(required_axioms)):
                return self._extract_module_axioms(symbols, required_axioms)
            if not candidates:
                break
            # Binary search for the shortest sufficient prefix of the candidates; its last axiom is required.
            low, high = 0, len(candidates)
            while high - low > 1 and self._remaining_budget > 0:
                middle = (low + high) // 2
                if is_entailed(self._classify_subset(required_axioms + candidates[:middle])):
                    high = middle
                else:
                    low = middle
            required_axioms.append(candidates[high - 1])
            module_axioms = self._extract_module_axioms(symbols, required_axioms + candidates[: high - 1])
            candidates = [axiom for axiom in module_axioms if axiom not in required_axioms]
        return None

    def explain_unsatisfiability(self, symbol: int, allowed_axioms: list[int] | None = None) -> list[int] | None:
        return self.find_justification(
            np.array([symbol]), lambda result: symbol in result.unsatisfiable, allowed_axioms
        )

    def explain_equivalence(self, left: int, right: int) -> list[int] | None:
        return self.find_justification(
            np.array([left, right]), lambda result: result.is_subclass(left, right) and result.is_subclass(right, left)
        )

    def find_root_causes(self, unsatisfiable: IntArray) -> Iterator[RootCause]:
        """Yield the root causes of the symbols in `unsatisfiable`, which must include all that they are derived from.

        A symbol with a structural dependency on another needs no search. Once the budget is exhausted, the remaining
        symbols are reported as root causes.
        """
        ontology = self._ontology
        is_pending, structural_graph = ~ontology.is_expression, ontology.build_dependency_graph(unsatisfiable)
        justifications: dict[int, list[int] | None] = {}
        derived_pairs: list[tuple[int, int]] = []
        for symbol in unsatisfiable[np.argsort(structural_graph.depths[unsatisfiable], kind="stable")].tolist():
            if not is_pending[symbol]:
                continue
            root, justification = self._find_root_symbol(symbol, self.explain_unsatisfiability(symbol))
            derived_pairs.append((symbol, root))
            if is_pending[root]:
                justifications[root] = justification
            is_pending &= ~structural_graph.get_descendant_mask(np.array([symbol, root]))
        derived_edges = np.array(derived_pairs, np.int64).reshape(-1, 2).T
        structural_edges = [structural_graph.parents.row_indices, structural_graph.parents.indices]
        dependency_graph = Hierarchy(structural_graph.node_count, *np.hstack([structural_edges, derived_edges]))
        for root, justification in justifications.items():
            is_dependent = dependency_graph.get_descendant_mask(np.array([root])) & ~ontology.is_expression
            is_dependent[root] = False
            yield RootCause(root, justification, np.flatnonzero(is_dependent))

    def _find_root_symbol(self, symbol: int, justification: list[int] | None) -> tuple[int, list[int] | None]:
        """Return the symbol that the smallest subset of `justification` makes unsatisfiable, and that subset."""
        if justification is None:
            return symbol, None
        candidates = self._classify_subset(justification).unsatisfiable
        justifications = {symbol: justification}
        for candidate in candidates[~self._ontology.is_expression[candidates] & (candidates != symbol)].tolist():
            justifications[candidate] = self.explain_unsatisfiability(candidate, justification) or justification
        return min(justifications.items(), key=lambda item: len(item[1]))

    def _extract_module_axioms(self, symbols: IntArray, allowed_axioms: list[int] | None) -> list[int]:
        """Return the source axioms of the module for `symbols` within `allowed_axioms`, nearest first."""
        is_allowed = None
        if allowed_axioms is not None:
            is_allowed = np.zeros(len(self._ontology), bool)
            is_allowed[self._rows_by_axiom.gather_rows(np.array(allowed_axioms, np.int64))[1]] = True
        axiom_indices = self._ontology.source_axiom_indices[self._ontology.extract_module(symbols, is_allowed)]
        return list(dict.fromkeys(axiom_indices[axiom_indices >= 0].tolist()))

    def _classify_subset(self, axiom_indices: list[int]) -> Classification:
        """Classify the source axioms at `axiom_indices`, and deduct the cost from the budget."""
        rows = self._rows_by_axiom.gather_rows(np.array(axiom_indices, np.int64))[1]
        self._remaining_budget -= len(rows) + _CALL_OVERHEAD_IN_AXIOMS
        return self._ontology.classify_rows(np.append(rows, np.flatnonzero(self._ontology.source_axiom_indices < 0)))
