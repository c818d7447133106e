"""Resolution of user-supplied terms (CURIEs, IRIs, obsolete ids, labels and synonyms) to concept indices."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.errors import UnknownTermError, emit_warning
from ontogauge.ontology.ids import PrefixMap, extract_local_name
from ontogauge.runtime.formatting import format_list

_MAX_DESCRIBED_TERMS = 10  # Per message. Each suggestion scans all names, so only the first terms get one.
_MAX_REPLACEMENT_CHAIN_LENGTH = 10
# The prefix with its colon, and the local id, of a term that stripping and Unicode normalization leave unchanged.
_ASCII_ID_PATTERN = re.compile(r"([\w.-]+:)([\w.:/#%-]+)", re.ASCII)


class _SortedMap:
    """A map from string `keys` to `values`, queried by binary search. A key with several distinct values is omitted."""

    def __init__(self, keys: pl.Series, values: pl.Series) -> None:
        entries = pl.DataFrame({"key": keys, "value": values})
        if keys.n_unique() < len(keys):
            entries = entries.unique().filter(pl.col("key").is_unique())
        self.keys, self._values = entries.sort("key").rechunk()

    def get_values(self, keys: pl.Series) -> pl.Series:
        """Return the value of each of `keys`, or null if it has none."""
        if self.keys.is_empty():
            return self._values.clear(len(keys))
        indices = pl.Series(np.minimum(self.keys.search_sorted(keys).to_numpy(), len(self.keys) - 1))
        return self._values.gather(indices).set(self.keys.gather(indices).ne_missing(keys), None)


@dataclass(frozen=True, eq=False, repr=False)
class TermResolver:
    """Lazily built indexes over the `Ontology` attributes of the same names. After that, no lookup scans a table.

    It does not refer to the ontology, because a reference cycle would delay the release of the ontology's memory.

    Attributes:
        select_names: computes `Ontology.names`, which a lookup by id does not need.
    """

    source: str
    prefixes: PrefixMap
    concepts: pl.DataFrame
    alternative_ids: pl.DataFrame
    deprecated: pl.DataFrame
    select_names: Callable[[], pl.DataFrame]
    _namespaces_by_prefix: dict[str, str] = field(default_factory=dict, init=False)

    def resolve_terms(
        self, terms: Iterable[str] | pl.Series, *, should_match_names: bool = True, should_warn: bool = True
    ) -> NDArray[np.int64]:
        """Return the concept index of each id or name in `terms`, or -1 if it is unknown or ambiguous.

        An obsolete id resolves to its replacement, with a warning if `should_warn` is true. Names and id variants are
        matched only if `should_match_names` is true.
        """
        term_series = _to_term_series(terms)
        concept_indices = np.full(len(term_series), -1, np.int64)
        stages: list[Callable[[pl.Series], pl.Series]] = [
            self._resolve_ids,
            partial(self._resolve_obsolete_ids, should_warn=should_warn),
            self._resolve_names,
            self._resolve_id_variants,
        ]
        for stage in stages if should_match_names else stages[:2]:
            unresolved_rows = np.flatnonzero(concept_indices < 0)
            if len(unresolved_rows):
                matches = stage(term_series.gather(unresolved_rows))
                concept_indices[unresolved_rows] = matches.cast(pl.Int64).fill_null(-1).to_numpy()
        return concept_indices

    def resolve_and_validate_terms(
        self, terms: Iterable[str] | pl.Series, *, skip_unknown: bool = False
    ) -> NDArray[np.int64]:
        """Return the concept index of each id or name in `terms`.

        Raise one `UnknownTermError` that lists all unknown terms. With `skip_unknown`, warn and return -1 for them.
        """
        term_series = _to_term_series(terms)
        concept_indices = self.resolve_terms(term_series)
        unknown_terms = term_series.filter(concept_indices < 0).unique(maintain_order=True).to_list()
        if unknown_terms:
            descriptions = [f"{term!r}{self.format_hint(term)}" for term in unknown_terms[:_MAX_DESCRIBED_TERMS]]
            term_list = ", ".join([*descriptions, *map(repr, unknown_terms[_MAX_DESCRIBED_TERMS:])])
            summary = "unknown term" if len(unknown_terms) == 1 else f"{len(unknown_terms):,} unknown terms"
            if not skip_unknown:
                raise UnknownTermError(f"{self.source}: {summary}: {term_list}")
            emit_warning(f"{self.source}: skipped {summary}: {term_list}")
        return concept_indices

    def resolve_term(self, term: str) -> int:
        """Return the concept index of `term`, like `resolve_and_validate_terms`, but optimized for use in a loop."""
        concept_index = self._concepts_by_exact_id.get(str(term))
        return int(self.resolve_and_validate_terms([term])[0]) if concept_index is None else concept_index

    def is_resolvable(self, term: str) -> bool:
        """Return whether `resolve_term` would succeed, without a warning."""
        if term in self._concepts_by_exact_id:
            return True
        return not self._is_unknown_id(term) and bool(self.resolve_terms([term], should_warn=False)[0] >= 0)

    def find_concepts_by_name(self, name: str) -> list[int]:
        """Return the indices of all concepts with the label or synonym `name`, ignoring case. Labels come first."""
        matches = self._names.filter(_fold_case(pl.col("text")) == _fold_case(pl.lit(name)))
        return matches.sort("role", "concept")["concept"].unique(maintain_order=True).to_list()

    def format_hint(self, term: str) -> str:
        """Return a message suffix for an unresolved `term`: its homonyms, replacements or fuzzy matches, if any."""
        from rapidfuzz import fuzz, process

        labels = self.concepts["label"]

        def format_concepts(concept_indices: Iterable[int]) -> str:
            return "; ".join(f"{self._ids[concept]} {labels[concept]!r}" for concept in concept_indices)

        if homonyms := self.find_concepts_by_name(term):
            homonym_list = format_concepts(homonyms[:_MAX_DESCRIBED_TERMS])
            return f" (it names {len(homonyms)} concepts; use an id: {homonym_list})"
        deprecation = self.deprecated.filter(pl.col("iri") == self.prefixes.expand_curies(pl.Series([term]))[0])
        if deprecation.height:
            suggested_ids = self.prefixes.compress_iris(
                pl.concat([deprecation["replaced_by"][0], deprecation["consider"][0]])
            )
            if len(suggested_ids):
                return f" (deprecated; consider {', '.join(suggested_ids)})"
            return " (deprecated, with no replacement)"
        choices = self._ids if ":" in term and " " not in term else labels
        fuzzy_matches = process.extract(
            term.lower(), choices.str.to_lowercase().to_list(), scorer=fuzz.ratio, limit=3, score_cutoff=70
        )
        return f" (near: {format_concepts(concept for _, _, concept in fuzzy_matches)})" if fuzzy_matches else ""

    def _is_unknown_id(self, term: str) -> bool:
        """Return whether `term` is an ASCII CURIE or IRI that is in no index. A fast path for `is_resolvable`."""
        if not (match := _ASCII_ID_PATTERN.fullmatch(term)):
            return False
        prefix, local_id = match.groups()
        if prefix not in self._namespaces_by_prefix:
            self._namespaces_by_prefix[prefix] = self.prefixes.expand_curies(pl.Series([prefix]))[0]
        return self._all_keys.isdisjoint([term, term.lower(), self._namespaces_by_prefix[prefix] + local_id])

    def _resolve_ids(self, terms: pl.Series) -> pl.Series:
        return self._concepts_by_iri.get_values(self.prefixes.expand_curies(terms))

    def _resolve_obsolete_ids(self, terms: pl.Series, should_warn: bool) -> pl.Series:
        """Resolve alternative ids and chains of unambiguous `replaced_by` links."""
        iris = self.prefixes.expand_curies(terms)
        concept_indices = self._concepts_by_alternative_iri.get_values(iris)
        for _ in range(_MAX_REPLACEMENT_CHAIN_LENGTH):
            iris = self._replacements_by_iri.get_values(iris)
            if iris.is_null().all():
                break
            concept_indices = concept_indices.fill_null(self._resolve_ids(iris))
            concept_indices = concept_indices.fill_null(self._concepts_by_alternative_iri.get_values(iris))
        if should_warn and concept_indices.count():
            resolved = (
                pl.DataFrame({"term": terms, "concept": concept_indices}).drop_nulls().unique(maintain_order=True)
            )
            replacements = format_list(
                resolved.rows(), _MAX_DESCRIBED_TERMS, format_item=lambda row: f"{row[0]} is now {self._ids[row[1]]}"
            )
            emit_warning(f"{self.source}: resolved obsolete ids: {replacements}")
        return concept_indices

    def _resolve_names(self, terms: pl.Series) -> pl.Series:
        return self._concepts_by_name.get_values(pl.select(_fold_case(pl.lit(terms))).to_series())

    def _resolve_id_variants(self, terms: pl.Series) -> pl.Series:
        """Match ids and the local names of IRIs, ignoring case: `hp:0000118` or `HP_0000118`."""
        return self._concepts_by_id_variant.get_values(terms.str.to_lowercase())

    @cached_property
    def _ids(self) -> pl.Series:
        return self.prefixes.compress_iris(self.concepts["iri"])

    @cached_property
    def _names(self) -> pl.DataFrame:
        return self.select_names()

    @cached_property
    def _all_keys(self) -> set[str]:
        indexes = (
            self._concepts_by_iri,
            self._concepts_by_alternative_iri,
            self._replacements_by_iri,
            self._concepts_by_name,
            self._concepts_by_id_variant,
        )
        return {key for index in indexes for key in index.keys.to_list()}

    @cached_property
    def _concepts_by_exact_id(self) -> dict[str, int]:
        """The results of `_resolve_ids` for all ids and IRIs. For one key, a dict avoids the overhead of polars."""
        keys = pl.concat([self._ids, self.concepts["iri"]])
        return dict(pl.DataFrame({"key": keys, "concept": self._resolve_ids(keys)}).drop_nulls().iter_rows())

    @cached_property
    def _concepts_by_iri(self) -> _SortedMap:
        return _SortedMap(self.concepts["iri"], pl.int_range(self.concepts.height, dtype=pl.UInt32, eager=True))

    @cached_property
    def _concepts_by_alternative_iri(self) -> _SortedMap:
        return _SortedMap(self.alternative_ids["iri"], self.alternative_ids["concept"])

    @cached_property
    def _replacements_by_iri(self) -> _SortedMap:
        replacements = self.deprecated.filter(pl.col("replaced_by").list.len() == 1)
        return _SortedMap(replacements["iri"], replacements["replaced_by"].list.first())

    @cached_property
    def _concepts_by_name(self) -> _SortedMap:
        names = self._names.select("concept", role=pl.col("role").to_physical(), key=_fold_case(pl.col("text")))
        # A label takes precedence over a synonym of another concept.
        names = names.filter(pl.col("role") == pl.col("role").min().over("key"))
        return _SortedMap(names["key"], names["concept"])

    @cached_property
    def _concepts_by_id_variant(self) -> _SortedMap:
        variants = pl.DataFrame({"id": self._ids, "iri": self.concepts["iri"]}).with_row_index("concept")
        variants = pl.concat(
            variants.select("concept", key=_fold_case(key)) for key in (pl.col("id"), extract_local_name(pl.col("iri")))
        )
        return _SortedMap(variants["key"], variants["concept"])


def _to_term_series(terms: Iterable[str] | pl.Series) -> pl.Series:
    """Return `terms` as a string series without surrounding whitespace or angle brackets."""
    series = terms if isinstance(terms, pl.Series) else pl.Series([str(term) for term in terms], dtype=pl.String)
    return series.fill_null("").str.strip_chars().str.strip_prefix("<").str.strip_suffix(">")


def _fold_case(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.normalize("NFC").str.to_lowercase()
