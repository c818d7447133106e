"""Lookup of user-supplied terms in ontologies, and extraction of the branches under them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.errors import UnknownTermError
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.validation import split_list


def resolve_term(ontology: Ontology, term: str) -> int:
    """Return the concept index of the id or name `term`. Raise `UnknownTermError` if it is unknown or ambiguous."""
    return int(resolve_and_validate_terms(ontology, [term])[0])


def resolve_and_validate_terms(
    ontology: Ontology, terms: Iterable[str] | pl.Series, *, skip_unknown: bool = False
) -> NDArray[np.int64]:
    """Return the concept index of each of `terms`; see `TermResolver.resolve_and_validate_terms`."""
    return ontology.term_resolver.resolve_and_validate_terms(terms, skip_unknown=skip_unknown)


def resolve_terms(
    ontology: Ontology, terms: Iterable[str] | pl.Series, *, should_match_names: bool = True
) -> NDArray[np.int64]:
    """Return the concept index of each of `terms`, or -1; see `TermResolver.resolve_terms`."""
    return ontology.term_resolver.resolve_terms(terms, should_match_names=should_match_names)


def split_terms(ontologies: Sequence[Ontology], terms: str | Iterable[str] | None) -> list[str]:
    """Split `terms` at commas, except where a whole string is an id or a name in one of `ontologies`."""

    def is_one_term(text: str) -> bool:
        return "," in text and any(resolve_terms(ontology, [text])[0] >= 0 for ontology in ontologies)

    return split_list(terms, is_one_term)


def extract_branch(ontology: Ontology, roots: str | Iterable[str] | None) -> Ontology:
    """Return `ontology` restricted to the concepts `roots` and their descendants; without roots, unchanged."""
    if not (root_terms := split_terms([ontology], roots)):
        return ontology
    return _select_branches(ontology, resolve_and_validate_terms(ontology, root_terms))


def _select_branches(ontology: Ontology, root_indices: NDArray[np.int64]) -> Ontology:
    branch = ontology.select_concepts(ontology.hierarchy.get_descendant_mask(root_indices))
    is_reproducible = ontology.excluded_iris is None
    return replace(branch, root_iris=tuple(ontology.iris.gather(np.unique(root_indices))) if is_reproducible else ())


def extract_branches(ontologies: Sequence[Ontology], roots: str | Iterable[str] | None) -> list[Ontology]:
    """Restrict each of `ontologies` to the branches under those `roots` that it contains.

    An ontology that contains none of `roots` is returned unchanged. Raise `UnknownTermError` for a root that is in none
    of `ontologies`.
    """
    roots = split_terms(ontologies, roots)
    root_indices = np.array([resolve_terms(ontology, roots) for ontology in ontologies])
    if unknown_roots := [root for root, indices in zip(roots, root_indices.T, strict=True) if (indices < 0).all()]:
        hints = "".join(ontology.term_resolver.format_hint(unknown_roots[0]) for ontology in ontologies)
        raise UnknownTermError(f"none of the ontologies contains the root term {unknown_roots[0]!r}{hints}")
    return [
        _select_branches(ontology, indices[indices >= 0]) if (indices >= 0).any() else ontology
        for ontology, indices in zip(ontologies, root_indices, strict=True)
    ]


def find_concepts_by_name(ontology: Ontology, name: str) -> list[int]:
    """Return the indices of all concepts with the label or synonym `name`, ignoring case. Label matches come first."""
    return ontology.term_resolver.find_concepts_by_name(name)
