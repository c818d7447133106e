"""Rules on reasoning results: inconsistency, unsatisfiable classes and inferred equivalences, with justifications."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from ontogauge.checks.registry import build_findings, get_ontology_subject
from ontogauge.checks.scope import LocalScope
from ontogauge.ontology.arrays import BoolArray, IntArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import Ontology
from ontogauge.reasoning.justifications import JustificationFinder
from ontogauge.reasoning.manchester import render_manchester
from ontogauge.reasoning.normalization import normalize_axioms
from ontogauge.reasoning.normalized_ontology import NormalizedOntology
from ontogauge.runtime.formatting import format_overflow

_MAX_LISTED_AXIOMS = 20  # Per justification.
_NO_JUSTIFICATION_TEXT = "not explained, for lack of time: correct the others first"
_VALUE = pl.col("value")


def check_logic(ontology: Ontology, scope: LocalScope) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of the reasoner, or nothing if `ontology` was loaded with `asserted=True`.

    A root unsatisfiable class is reported even if it is outside `scope`.
    """
    inference = ontology.inference
    if inference is None or inference.is_a_edges is None:
        return
    renderer = _JustificationRenderer(ontology)
    if not inference.is_consistent:
        yield build_findings("inconsistent_ontology", renderer.explain_inconsistency(), "owl:Thing", _VALUE)
    if len(inference.unsatisfiable):
        rows = renderer.explain_unsatisfiable(inference.unsatisfiable)
        yield build_findings("unsatisfiable_class", rows, "rdfs:subClassOf", _VALUE)
    is_local = ontology.concepts.select(scope.is_local(pl.col("iri"))).to_series().to_numpy()
    if len(pairs := _find_unasserted_equivalences(ontology, inference.unsatisfiable, is_local)):
        rows = renderer.explain_equivalences(pairs)
        yield build_findings("inferred_equivalence", rows, "owl:equivalentClass", _VALUE)


def _find_unasserted_equivalences(ontology: Ontology, unsatisfiable: IntArray, is_local: BoolArray) -> IntArray:
    """Return (k, 2) index pairs: the first local member of an equivalence set, and a member not asserted equivalent.

    Asserted cycles are left to `subclass_cycle`. Sets without a local member are skipped.
    """
    concepts, inferred_groups = np.arange(len(ontology)), ontology.hierarchy.scc_representatives
    asserted_pairs = np.hstack(
        [np.stack([concepts, ontology.asserted_hierarchy.scc_representatives]), ontology.equivalences.to_numpy().T]
    )
    asserted_groups = Hierarchy(len(ontology), *np.hstack([asserted_pairs, asserted_pairs[::-1]])).scc_representatives
    members = np.setdiff1d(np.flatnonzero(np.bincount(inferred_groups)[inferred_groups] > 1), unsatisfiable)
    members = members[np.argsort(~is_local[members], kind="stable")]
    first_member_by_group = {int(inferred_groups[member]): member for member in members[::-1].tolist()}
    representatives = members[np.unique(asserted_groups[members], return_index=True)[1]].tolist()
    pairs = [(first_member_by_group[inferred_groups[member]], member) for member in representatives]
    return np.array([pair for pair in pairs if pair[0] != pair[1] and is_local[pair[0]]], np.int64)


class _JustificationRenderer:
    """Finds and renders justifications. The `explain_*` methods return `iri` and `value`, and share one work budget."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology

    def explain_inconsistency(self) -> pl.DataFrame:
        """Return one row that justifies the first unsatisfiable individual."""
        normalized = self._normalized_ontology
        individuals = normalized.unsatisfiable[normalized.is_individual[normalized.unsatisfiable]]
        (text,) = self._render_justifications(
            [self._justification_finder.explain_unsatisfiability(int(individuals[0]))]
        )
        return pl.DataFrame({"iri": [get_ontology_subject(self._ontology)], "value": [text]})

    def explain_unsatisfiable(self, concepts: IntArray) -> pl.DataFrame:
        """Return one row per root cause of `concepts`. A root may be deprecated, or outside the loaded branch."""
        normalized, concept_count = self._normalized_ontology, len(self._ontology)
        unsatisfiable = normalized.classify_rows(normalized.extract_module(concepts)).unsatisfiable
        causes = list(
            self._justification_finder.find_root_causes(unsatisfiable[~normalized.is_individual[unsatisfiable]])
        )
        dependent_counts = [int((cause.dependents < concept_count).sum()) for cause in causes]
        texts = self._render_justifications([cause.justification for cause in causes])
        values = [
            text
            + f" (and {count:,} {'class that depends' if count == 1 else 'classes that depend'} on it)" * (count > 0)
            for text, count in zip(texts, dependent_counts, strict=True)
        ]
        return pl.DataFrame({"iri": normalized.get_iris(np.array([cause.symbol for cause in causes])), "value": values})

    def explain_equivalences(self, pairs: IntArray) -> pl.DataFrame:
        """Return one row per pair of concept indices in `pairs`, with the first concept as the subject."""
        texts = self._render_justifications(
            [self._justification_finder.explain_equivalence(first, second) for first, second in pairs.tolist()]
        )
        values = self._ontology.ids.gather(pairs[:, 1]) + ": " + pl.Series(texts)
        return pl.DataFrame({"iri": self._ontology.iris.gather(pairs[:, 0]), "value": values})

    def _render_justifications(self, justifications: list[list[int] | None]) -> list[str]:
        """Render each list of axiom indices in Manchester syntax. None means that the work budget was exhausted."""
        truncated_justifications = [(axioms or [])[:_MAX_LISTED_AXIOMS] for axioms in justifications]
        axiom_texts = self._ontology.asserted_axioms.axiom_texts.gather(
            [axiom for axioms in truncated_justifications for axiom in axioms]
        )
        rendered_axioms = iter(render_manchester(self._ontology, axiom_texts))
        return [
            "; ".join(next(rendered_axioms) for _ in listed_axioms)
            + f"; {format_overflow(len(axioms) - len(listed_axioms))} axioms" * (axioms != listed_axioms)
            if axioms
            else _NO_JUSTIFICATION_TEXT
            for axioms, listed_axioms in zip(justifications, truncated_justifications, strict=True)
        ]

    @cached_property
    def _normalized_ontology(self) -> NormalizedOntology:
        return NormalizedOntology(normalize_axioms(self._ontology.asserted_axioms.axiom_texts), self._ontology.iris)

    @cached_property
    def _justification_finder(self) -> JustificationFinder:
        return JustificationFinder(self._normalized_ontology)
