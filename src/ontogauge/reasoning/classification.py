"""Computation and caching of an ontology's inferred hierarchy."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ontogauge.ontology import vocabulary
from ontogauge.ontology.arrays import IndexPairs, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.inference import InferenceResult
from ontogauge.ontology.model import Ontology

if TYPE_CHECKING:
    from ontogauge.runtime.cache import NamedArrays


def classify_ontology(ontology: Ontology) -> Ontology:
    """Return `ontology` with its `inference` set. Results are cached by content digest."""
    # Universal restrictions and SWRL rules entail nothing here in a taxonomy, but must be counted as unsupported.
    if ontology.asserted_axioms.is_taxonomy and not ontology.asserted_axioms.has_any_predicate(
        vocabulary.ALL_VALUES_FROM, vocabulary.SWRL + "body"
    ):
        return replace(ontology, inference=InferenceResult(None, np.empty(0, np.int64)))
    from ontogauge.runtime.cache import load_or_compute_arrays

    arrays = load_or_compute_arrays(
        "inferences", [ontology.asserted_axioms.digest, ontology.digest], lambda: _run_reasoner(ontology)
    )
    is_consistent, unsupported_count = arrays["summary"].tolist()
    edges = arrays["children"], arrays["parents"]
    return replace(
        ontology, inference=InferenceResult(edges, arrays["unsatisfiable"], bool(is_consistent), unsupported_count)
    )


def _run_reasoner(ontology: Ontology) -> "NamedArrays":
    """Classify `ontology`, and return the fields of `InferenceResult` as arrays for the cache."""
    from ontogauge.reasoning.normalization import normalize_axioms
    from ontogauge.reasoning.normalized_ontology import NormalizedOntology

    normalized_axioms = normalize_axioms(ontology.asserted_axioms.axiom_texts)
    normalized, asserted = NormalizedOntology(normalized_axioms, ontology.iris), ontology.asserted_hierarchy
    edge_lists, unsatisfiable = [normalized.classification.get_edges()], normalized.unsatisfiable
    if len(unsatisfiable):
        edge_lists.append(normalized.infer_positive_edges(unsatisfiable))
    # The superclasses of owl:Thing also subsume the classes outside the classified module.
    roots = asserted.roots[(ontology.concepts["kind"] == "class").to_numpy()[asserted.roots]]
    edge_lists.append((roots, np.full(len(roots), normalized.fresh_individual_symbol)))
    edge_lists.append((asserted.parents.row_indices, asserted.parents.indices))
    symbol_hierarchy = Hierarchy(len(normalized.symbol_names), *_concatenate_edges(edge_lists))
    entailed = _project_to_concepts(symbol_hierarchy, len(ontology))
    children, parents = _select_is_a_edges(entailed, asserted)
    # If owl:Thing is unsatisfiable then so is every class, and listing them would add nothing to `is_consistent`.
    is_thing_satisfiable = normalized.fresh_individual_symbol not in unsatisfiable
    concepts = unsatisfiable[(unsatisfiable < len(ontology)) & is_thing_satisfiable]
    is_consistent = not normalized.is_individual[unsatisfiable].any()
    summary = np.array([is_consistent, normalized_axioms.filter(is_lossless=False)["axiom"].n_unique()])
    return {"children": children, "parents": parents, "unsatisfiable": concepts, "summary": summary}


def _project_to_concepts(symbol_hierarchy: Hierarchy, concept_count: int) -> Hierarchy:
    """Restrict `symbol_hierarchy` to its first `concept_count` symbols, which are the concepts.

    An edge to any other symbol is replaced by edges to the nearest concepts among that symbol's ancestors.
    """
    representatives, parent_lists = (
        symbol_hierarchy.scc_representatives[:concept_count],
        symbol_hierarchy.condensation.parents,
    )
    concepts = np.arange(concept_count)
    edge_lists: list[IndexPairs] = [(concepts, representatives), (representatives, concepts)]
    children, parents = parent_lists.gather_rows(concepts)
    while len(children):
        is_concept = parents < concept_count
        edge_lists.append((children[is_concept], parents[is_concept]))
        positions, grandparents = parent_lists.gather_rows(parents[~is_concept])
        pending_edges = RaggedArray.from_pairs(children[~is_concept][positions], grandparents, concept_count)
        children, parents = pending_edges.row_indices, pending_edges.indices
    return Hierarchy(concept_count, *_concatenate_edges(edge_lists))


def _select_is_a_edges(entailed: Hierarchy, asserted: Hierarchy) -> IndexPairs:
    """Return `InferenceResult.is_a_edges`. An edge that is already transitive in `asserted` is retained."""
    representatives, direct_parents = entailed.scc_representatives, entailed.transitive_reduction
    children, parents = asserted.parents.row_indices, asserted.parents.indices
    is_retained = representatives[children] == representatives[parents]
    is_retained |= direct_parents.contains_values(representatives[children], representatives[parents])
    is_retained[~is_retained] = asserted.is_transitive_edge(children[~is_retained], parents[~is_retained])
    children, parents = children[is_retained], parents[is_retained]
    # One of several equivalent parents suffices, and users expect the asserted one.
    members = entailed.listed_scc_members.indices
    positions, inferred_parents = direct_parents.gather_rows(representatives[members])
    retained_parents = RaggedArray.from_pairs(children, representatives[parents], entailed.node_count)
    is_new = ~retained_parents.contains_values(members[positions], inferred_parents)
    merged_concepts = np.flatnonzero(asserted.scc_representatives != representatives)
    edge_lists = [
        (children, parents),
        (members[positions][is_new], inferred_parents[is_new]),
        (merged_concepts, representatives[merged_concepts]),
        (representatives[merged_concepts], merged_concepts),
    ]
    edges = RaggedArray.from_pairs(*_concatenate_edges(edge_lists), entailed.node_count)
    return edges.row_indices, edges.indices


def _concatenate_edges(edge_lists: list[IndexPairs]) -> IndexPairs:
    children, parents = map(np.concatenate, zip(*edge_lists, strict=True))
    return children, parents
