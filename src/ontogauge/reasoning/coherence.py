"""Detection of the incoherence that mappings cause in the merge of two ontologies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.model import Ontology
from ontogauge.reasoning.justifications import JustificationFinder
from ontogauge.reasoning.normalization import NAME_PATTERN, normalize_axioms
from ontogauge.reasoning.normalized_ontology import NormalizedOntology

_NO_IRIS = pl.Series(dtype=pl.String)


@dataclass(frozen=True)
class Incoherence:
    """A minimal set of mappings that makes an entity unsatisfiable.

    Attributes:
        iri: the unsatisfiable class, or the individual whose assertions become inconsistent.
        mapping_indices: the indices of those mappings.
        axioms: the ontology axioms in the justification, in canonical syntax.
    """

    iri: str
    mapping_indices: frozenset[int]
    axioms: list[str]


class MergedOntology:
    """The union of two ontologies. Mappings are axioms in canonical syntax, such as `EquivalentClasses(<a> <b>)`.

    Entities that are unsatisfiable without any mapping are ignored, as are the mappings that mention them.
    """

    def __init__(self, source: Ontology, target: Ontology) -> None:
        self._ontologies = source, target

    @cached_property
    def can_be_incoherent(self) -> bool:
        """False if neither ontology has a negative axiom, or if both were loaded with `asserted=True`."""
        is_trivial = all(
            ontology.inference is None or ontology.asserted_axioms.is_taxonomy for ontology in self._ontologies
        )
        return not is_trivial and bool(self._unmapped_ontology.is_negative_axiom.any())

    def find_unsatisfiable_iris(self, mappings: Sequence[str]) -> list[str]:
        """Return the sorted IRIs of the classes and individuals that `mappings` make unsatisfiable."""
        if not self.can_be_incoherent:
            return []
        ontology, symbols = self._apply_mappings(mappings)
        return ontology.get_iris(symbols[~ontology.is_expression[symbols]]).sort().to_list()

    def find_incoherences(self, mappings: Sequence[str], budget_seconds: float = 5) -> list[Incoherence]:
        """Return the root incoherences that `mappings` cause, as far as `budget_seconds` of work justifies them.

        If any entity is unsatisfiable, at least one incoherence is returned, regardless of the budget.
        """
        if not self.can_be_incoherent:
            return []
        ontology, symbols = self._apply_mappings(mappings)
        entity_symbols = symbols[~ontology.is_expression[symbols]]
        if not len(entity_symbols):
            return []
        root_causes = JustificationFinder(ontology, budget_seconds).find_root_causes(symbols)
        causes = [(cause.symbol, cause.justification) for cause in root_causes if cause.justification]
        if not causes:
            first_symbol = int(entity_symbols[0])
            causes = [
                (first_symbol, JustificationFinder(ontology, math.inf).explain_unsatisfiability(first_symbol) or [])
            ]
        axiom_count = len(self._axioms)
        return [
            Incoherence(
                ontology.get_iris(np.array([symbol])).item(),
                frozenset(index - axiom_count for index in justification if index >= axiom_count),
                [self._axioms[index] for index in justification if index < axiom_count],
            )
            for symbol, justification in causes
        ]

    def _apply_mappings(self, mappings: Sequence[str]) -> tuple[NormalizedOntology, IntArray]:
        """Return the merged ontology with `mappings` appended to its axioms, and its newly unsatisfiable symbols."""
        ignored_names = self._unmapped_ontology.symbol_names.gather(self._unmapped_ontology.unsatisfiable).implode()
        mapping_axioms = normalize_axioms(pl.Series(mappings, dtype=pl.String)).with_columns(
            pl.col("axiom") + len(self._axioms)
        )
        mapping_axioms = mapping_axioms.filter(
            ~pl.col("text").str.extract_all(NAME_PATTERN).list.eval(pl.element().is_in(ignored_names)).list.any()
        )
        ontology = NormalizedOntology(pl.concat([self._normalized_axioms, mapping_axioms]), _NO_IRIS)
        symbols = ontology.unsatisfiable
        return ontology, symbols[~ontology.symbol_names.gather(symbols).is_in(ignored_names).to_numpy()]

    @cached_property
    def _axioms(self) -> pl.Series:
        return pl.concat([ontology.asserted_axioms.axiom_texts for ontology in self._ontologies])

    @cached_property
    def _normalized_axioms(self) -> pl.DataFrame:
        return normalize_axioms(self._axioms)

    @cached_property
    def _unmapped_ontology(self) -> NormalizedOntology:
        return NormalizedOntology(self._normalized_axioms, _NO_IRIS)
