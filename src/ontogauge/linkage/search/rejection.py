"""Rejection of the candidates that a query negates or contradicts."""

import numpy as np
import polars as pl

from ontogauge.linkage.search.index import SearchIndex
from ontogauge.ontology.arrays import BoolArray, IntArray
from ontogauge.retrieval.ivf import compute_dense_rowwise_dot
from ontogauge.text import antonyms
from ontogauge.text.contradictions import ContradictionDetector

_TRAILING_NEGATORS = (
    "ruled out|absent|negative|neg|excluded|denied|not (?:present|found|seen|detected|observed)|no|none|ausgeschlossen"
)
# Free-text records have negations that names do not. These rules rewrite them as "no ...", in normalized text.
_NEGATION_REWRITE_RULES = {
    rf"^(.+?) (?:(?:is|was|were|are|has been) )?(?:{_TRAILING_NEGATORS})$": "no $1",
    r"\b(?:negative for|absence of|free (?:of|from)|ruled out|never had|not have|neither|kein\w{0,2})\b": "no",
    r"^(?:not|never)\b": "no",
}
_NEGATORS = "|".join(word for word in antonyms.NEGATORS if word != "anti")
_CLAUSE_NEGATORS = "|".join(antonyms.CLAUSE_NEGATORS)
# Captures the rest of the clause after a clause negator, or the token after any other negator.
_NEGATED_SPAN_PATTERN = (
    rf"\b(?:(?:{_CLAUSE_NEGATORS}) (.+?)(?: (?:{'|'.join(antonyms.SCOPE_TERMINATORS)}) |$)|(?:{_NEGATORS}) (\S+))"
)
_NEGATION_CUE_PATTERN = rf"\b(?:{_NEGATORS}|{_CLAUSE_NEGATORS}|{'|'.join(antonyms.DEFICIENCY_WORDS)})\b"


def find_rejection_reasons(
    index: SearchIndex, variants: pl.DataFrame, variant_indices: IntArray, name_indices: IntArray
) -> pl.Series:
    """Return, per pair of a query variant and a name, the kind of contradiction between them, or null.

    A name that equals the original text is never rejected.
    """
    is_needed = variants["row"].is_in(variants["row"].gather(variant_indices).implode()).to_numpy()
    variants, variant_indices = variants.filter(is_needed), (np.cumsum(is_needed) - 1)[variant_indices]
    normalized = variants["normalized"]
    for pattern, replacement in _NEGATION_REWRITE_RULES.items():
        normalized = normalized.str.replace(pattern, replacement)
    unique_name_indices, inverse = np.unique(name_indices, return_inverse=True)
    names = index.names.select("text", "normalized")[unique_name_indices]
    detector = ContradictionDetector(
        pl.concat([variants["text"], names["text"]]), pl.concat([normalized, names["normalized"]])
    )
    name_rows = len(normalized) + inverse
    kinds = detector.find_contradictions(variant_indices, name_rows)["kind"].cast(pl.String)
    # A variant may have dropped a negation or turned a token into its antonym, so the original text is also checked.
    text_indices = variants["row"].to_numpy()
    original_indices = np.searchsorted(text_indices, text_indices[variant_indices])
    rewritten_pairs = np.flatnonzero(original_indices != variant_indices)
    original_kinds = detector.find_contradictions(original_indices[rewritten_pairs], name_rows[rewritten_pairs])["kind"]
    kinds = kinds.scatter(rewritten_pairs, kinds.gather(rewritten_pairs).fill_null(original_kinds.cast(pl.String)))
    is_negated = (
        _matches_negated_span(index, normalized, np.append(variant_indices, original_indices), np.tile(name_indices, 2))
        .reshape(2, -1)
        .any(axis=0)
    )
    is_exact_match = (
        index.names["exact_keys"].gather(name_indices).list.contains(variants["exact_key"].gather(original_indices))
    )
    return kinds.scatter(np.flatnonzero(is_negated), "negation").scatter(is_exact_match.arg_true(), None)


def _matches_negated_span(
    index: SearchIndex, normalized: pl.Series, variant_indices: IntArray, name_indices: IntArray
) -> BoolArray:
    """Return whether each name is more similar to the negated span of its query than to the rest of it.

    An example is "diabetes" for "not diabetic". A name that has a negation cue itself never matches.
    """
    capture_groups = normalized.str.extract_groups(_NEGATED_SPAN_PATTERN).struct.unnest()
    negated_spans = capture_groups.select(pl.coalesce(pl.all())).to_series()
    negated_variants = negated_spans.is_not_null().arg_true().to_numpy()
    pair_indices = np.flatnonzero(np.isin(variant_indices, negated_variants))
    is_negated = np.zeros(len(variant_indices), bool)
    if len(pair_indices):
        rows = np.searchsorted(negated_variants, variant_indices[pair_indices])
        affirmed_spans = normalized.gather(negated_variants).str.replace(_NEGATED_SPAN_PATTERN, " ")
        negated_cosines, affirmed_cosines = (
            compute_dense_rowwise_dot(
                index.embed_texts(span_texts), rows, index.vector_index.vectors, name_indices[pair_indices]
            )
            for span_texts in (negated_spans.gather(negated_variants), affirmed_spans)
        )
        has_negation_cue = (
            index.names["normalized"].gather(name_indices[pair_indices]).str.contains(_NEGATION_CUE_PATTERN).to_numpy()
        )
        is_negated[pair_indices] = (negated_cosines > affirmed_cosines) & ~has_negation_cue
    return is_negated
