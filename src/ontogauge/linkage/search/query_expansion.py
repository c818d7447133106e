"""Query expansion: removal of parentheticals, abbreviation expansion, spelling correction and completion."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from ontogauge.linkage.search.index import SearchIndex
from ontogauge.linkage.search.spelling import suggest_corrections
from ontogauge.ontology.arrays import FloatArray
from ontogauge.retrieval.tfidf import lookup_indices
from ontogauge.text.analysis import analyze_texts, build_exact_key
from ontogauge.text.canonicalization import canonicalize_names, move_head_last
from ontogauge.text.normalization import tokenize_texts

VARIANT_FEATURES = ("is_shortened", "correction_cost", "expansion_ambiguity", "is_completed", "oov_fraction")
_ABBREVIATION_PATTERN = r"\b\p{Lu}[\p{Lu}\d]{1,6}s?\b"
_ABBREVIATION_GLOSS_PATTERN = r"\s\(\p{Lu}[\p{Lu}\d-]{1,7}s?\)"  # As in "chronic kidney disease (CKD)".
_POSSESSIVE_PATTERN = "['’][sS]$"  # A possessive requires a noun, so appending one is not penalized.
_MAX_NOTE_LENGTH = 60
_MIN_INITIALS_LENGTH = 3  # Two letters are the initials of too many names.
_MAX_ABBREVIATIONS_PER_TEXT = 3
_MAX_EXPANSIONS_PER_ABBREVIATION = 3
# A bracketed phrase or a trailing exclusion clause.
_PARENTHETICAL_PATTERN = (
    r"(?i)(\S)\s(?:\([^()]*\)|\[[^\[\]]*\]|(?:without|except|excluding|other than|but not|no|not|ohne)\s.*)"
)


def expand_queries(index: SearchIndex, texts: pl.Series) -> pl.DataFrame:
    """Return one row per query variant, in the order of `texts`, with each original text first.

    A text without tokens has no variant.

    Columns, in addition to those of `analyze_texts`:
        row: the index of the text.
        exact_key: see `build_exact_key`.
        note: a description of the rewriting, or null.
        is_shortened: 1 if a parenthetical other than an abbreviation gloss was removed.
        correction_cost: the cost of the spelling correction; see `suggest_corrections`.
        expansion_ambiguity: the log of the number of long forms, plus 1 if the long form only has matching initials.
        is_completed: 1 if a final token was appended, except after a possessive.
        oov_fraction: the fraction of the characters that are in out-of-vocabulary tokens, before correction.
        is_name: whether some name has the same canonical form.
    """
    originals = texts.to_frame("text").with_row_index("row")
    variants = pl.concat(
        [originals, _remove_parentheticals(originals), _expand_abbreviations(index, originals)], how="diagonal"
    )
    variants = variants.with_columns(
        *analyze_texts(variants["text"], index.numbered_nouns), exact_key=build_exact_key(pl.col("text"))
    ).filter(pl.col("canonical") != "")
    variants = variants.with_columns(oov_fraction=_compute_oov_fractions(index, variants["normalized"]))
    variants = pl.concat([variants, *_correct_spellings(index, variants)], how="diagonal")
    variants = pl.concat([variants, _complete_queries(index, variants)], how="diagonal")
    variants = variants.with_columns(
        pl.col(*VARIANT_FEATURES).cast(pl.Float32).fill_null(0),
        is_name=pl.col("canonical").is_in(index.names["canonical"].implode()),
    )
    return variants.sort("row", maintain_order=True).unique(["row", "canonical"], keep="first", maintain_order=True)


def _compute_oov_fractions(index: SearchIndex, normalized: pl.Series) -> FloatArray:
    tokens = tokenize_texts(normalized)
    rows, lengths = tokens["row"].to_numpy(), tokens["token"].str.len_chars().to_numpy()
    is_oov = lookup_indices(index.token_vectorizer.vocabulary, tokens["token"]) < 0
    return np.bincount(rows, lengths * is_oov, len(normalized)) / np.bincount(rows, lengths, len(normalized))


def _remove_parentheticals(originals: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text")
    removed_text = text.str.extract(_PARENTHETICAL_PATTERN, 0).str.slice(2)
    return originals.filter(text.str.contains(_PARENTHETICAL_PATTERN)).with_columns(
        text.str.replace_all(_PARENTHETICAL_PATTERN, "$1"),
        is_shortened=text.str.replace_all(_ABBREVIATION_GLOSS_PATTERN, "").str.contains(_PARENTHETICAL_PATTERN),
        note=pl.format("'{}' left out", removed_text.str.slice(0, _MAX_NOTE_LENGTH)),
    )


def _correct_spellings(index: SearchIndex, variants: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield the `variants` with the best correction of each typo, then those with a different alternative."""
    tokens, token = tokenize_texts(variants["normalized"]), pl.col("token")
    corrections = suggest_corrections(index, tokens["token"].unique())
    tokens = tokens.join(corrections, on="token", how="left", maintain_order="left")
    for column, is_changed in (
        ("best", pl.col("best").is_not_null()),
        ("alternative", pl.col("alternative") != pl.col("best")),
    ):
        corrected = (
            tokens.filter(is_changed.any().over("row"))
            .with_columns(
                corrected=pl.coalesce(column, token),
                note=pl.when(pl.col(column).is_not_null()).then(pl.format("'{}' taken as misspelt", token)),
            )
            .group_by("row", maintain_order=True)
            .agg(pl.col("corrected").str.join(" "), pl.col("note").str.join(", "), pl.col("cost").max())
        )
        yield variants[corrected["row"]].with_columns(
            pl.col("head").replace(corrections["token"], corrections[column]),
            normalized=corrected["corrected"],
            canonical=move_head_last(corrected["corrected"]),
            note=pl.concat_str("note", corrected["note"], separator=", ", ignore_nulls=True),
            correction_cost=corrected["cost"],
        )


def _complete_queries(index: SearchIndex, variants: pl.DataFrame) -> pl.DataFrame:
    """Return the `variants` that equal a name once a frequent final token is appended: Parkinson's (disease)."""
    name_forms, form, final_token = index.names["canonical"], pl.col("canonical"), pl.col("final_token")
    candidates = variants.filter(~form.is_in(name_forms.implode())).join(
        index.read_table("frequent_final_tokens"), how="cross", maintain_order="left_right"
    )
    return (
        candidates.with_columns(
            pl.col("text", "normalized", "canonical") + " " + final_token,
            head=final_token,
            is_completed=~pl.col("text").str.contains(_POSSESSIVE_PATTERN),
        )
        .filter(form.is_in(name_forms.implode()))
        .with_columns(
            note=pl.concat_str("note", pl.format("'{}' added", final_token), separator=", ", ignore_nulls=True)
        )
        .drop("final_token")
    )


def _expand_abbreviations(index: SearchIndex, originals: pl.DataFrame) -> pl.DataFrame:
    """Return variants with one abbreviation replaced by a long form. A gloss of the preceding words is not expanded."""
    text, short_form = pl.col("text"), pl.col("short_form")
    short_forms = (
        text.str.replace_all(_ABBREVIATION_GLOSS_PATTERN, "")
        .str.extract_all(_ABBREVIATION_PATTERN)
        .list.unique(maintain_order=True)
    )
    occurrences = originals.with_columns(short_form=short_forms.list.head(_MAX_ABBREVIATIONS_PER_TEXT))
    occurrences = occurrences.filter(short_form.list.len() > 0)
    occurrences = occurrences.explode("short_form").with_columns(abbreviation=short_form.str.strip_suffix("s"))
    occurrences = occurrences.join(
        _find_long_forms(index, occurrences["abbreviation"].unique()), on="abbreviation", maintain_order="left_right"
    )
    expanded_texts = [
        long_form.join(re.split(rf"\b{abbreviation}\b", original))
        for original, abbreviation, long_form in occurrences["text", "short_form", "long_form"].rows()
    ]
    return occurrences.select(
        "row",
        "expansion_ambiguity",
        text=pl.Series(expanded_texts, dtype=pl.String),
        note=pl.format("'{}' read as '{}'", short_form, "long_form"),
    )


def _find_long_forms(index: SearchIndex, abbreviations: pl.Series) -> pl.DataFrame:
    """Return `abbreviation`, `long_form` and `expansion_ambiguity`.

    The long forms are the labels of the concepts that have the abbreviation as a name. If it is not in the vocabulary,
    they are the names that have it as their initials.
    """
    names, text = index.names.select("concept", "text"), pl.col("text")
    labels = names.unique("concept", keep="first").rename({"text": "long_form"})
    asserted = names.filter(text.is_in(abbreviations.implode())).join(labels, on="concept")
    asserted = asserted.rename({"text": "abbreviation"})
    asserted = asserted.filter(pl.col("long_form") != pl.col("abbreviation")).with_columns(is_inferred=False)
    is_in_vocabulary = lookup_indices(index.token_vectorizer.vocabulary, canonicalize_names(abbreviations)) >= 0
    unresolved = abbreviations.filter(
        ~is_in_vocabulary & (abbreviations.str.len_chars() >= _MIN_INITIALS_LENGTH).to_numpy()
    )
    inferred = index.names.select("concept", abbreviation="initials", long_form="text")
    inferred = inferred.filter(pl.col("abbreviation").is_in(unresolved.implode())).with_columns(is_inferred=True)
    expansions = (
        pl.concat([asserted, inferred])
        .sort("concept", "long_form")
        .unique(["abbreviation", "concept"], keep="first", maintain_order=True)
    )
    # Frequently mentioned concepts get abbreviations, and they tend to have many descendants.
    return (
        expansions.with_columns(
            expansion_ambiguity=(pl.len().over("abbreviation").log() + pl.col("is_inferred")).cast(pl.Float32),
            descendant_count=index.arrays["descendant_counts"][expansions["concept"].to_numpy()],
        )
        .sort("descendant_count", descending=True, maintain_order=True)
        .filter(pl.int_range(pl.len()).over("abbreviation") < _MAX_EXPANSIONS_PER_ABBREVIATION)
    )
