"""Analysis of names and free-text queries into the forms that retrieval uses."""

from collections.abc import Collection

import polars as pl
import Stemmer

from ontogauge.text.canonicalization import move_head_last, normalize_names
from ontogauge.text.normalization import STOP_WORDS, tokenize_texts

SEARCH_STOP_WORDS = sorted(STOP_WORDS - {"a"})  # The "a" of vitamin A is not an article.
# The markers of residual categories in classifications, such as "NOS", which name no concept. Matches normalized text.
_RESIDUAL_MARKER_PATTERN = (
    r"\b(?:nos|n o s|nec|n e c|not (?:elsewhere|otherwise|further) (?:classified|specified)|(?:other and )?unspecified|"
    r"unspec|(?:all )?other(?: specified)?|misc(?:ellaneous)?|sonstiger?|nicht naher bezeichnet\w*|o n a|n n bez)\b"
)
_POSTMODIFIER_PATTERN = r"\s(?:of|with|without|in|on|at|to|for|from|by|due|during|following|after|associated)\s.*"
_FIRST_PHRASE_PATTERN = r"^[^,;:(/]*\p{L}[^,;:(/]*"
_MAX_FINAL_TOKENS = 4
_MIN_FINAL_TOKEN_FRACTION = 0.015  # Of all names.


def analyze_texts(texts: pl.Series, numbered_nouns: Collection[str]) -> pl.DataFrame:
    """Return `text`, its `normalized` and `canonical` forms without residual markers such as "NOS", and its `head`.

    `head` is the head noun: the last token before a preposition or a comma. For `numbered_nouns`, see
    `find_numbered_nouns`.
    """
    normalized = _remove_residual_markers(normalize_names(texts, numbered_nouns))
    phrases = texts.str.extract(_FIRST_PHRASE_PATTERN, 0).fill_null("")
    multi_phrase_rows = (phrases != texts).arg_true()
    first_phrases = normalized.clone().scatter(
        multi_phrase_rows, _remove_residual_markers(normalize_names(phrases.gather(multi_phrase_rows), numbered_nouns))
    )
    heads = first_phrases.str.replace(_POSTMODIFIER_PATTERN, "").str.extract(r"(\p{L}{2,})(?: \d+| \p{L})*$")
    return pl.DataFrame(
        {"text": texts, "normalized": normalized, "canonical": move_head_last(normalized), "head": heads}
    )


def build_exact_key(texts: pl.Expr) -> pl.Expr:
    """Return a key that is equal for `texts` that differ only in case, whitespace or Unicode normalization."""
    return texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def extract_initials(texts: pl.Expr) -> pl.Expr:
    """Return the upper-case initials of the content words of `texts`."""
    content_words = texts.str.replace_all(r"\b(?:of|the|and|in|with|to)\b|'s\b", "")
    return content_words.str.replace_all(r"(\w)\w*\W*|\W+", "$1").str.to_uppercase()


def find_frequent_final_tokens(forms: pl.Series) -> pl.DataFrame:
    """Return the column `final_token`: the tokens that most often end a multi-token name among `forms`."""
    final_tokens = forms.str.extract(r" (\p{L}{2,})$").drop_nulls().alias("final_token")
    counts = final_tokens.value_counts().sort("count", "final_token")
    is_frequent = pl.col("count") > _MIN_FINAL_TOKEN_FRACTION * len(forms)
    return counts.filter(is_frequent).tail(_MAX_FINAL_TOKENS).select("final_token")


def stem_tokens(tokens: pl.Series, language: str) -> pl.Series:
    """Stem `tokens` with the Snowball stemmer for `language`, or with the English one if there is none."""
    try:
        stemmer = Stemmer.Stemmer(language, maxCacheSize=0)
    except (KeyError, UnicodeError):
        stemmer = Stemmer.Stemmer("en", maxCacheSize=0)
    return pl.Series(stemmer.stemWords(tokens.to_list()), dtype=pl.String)


def subtract_tokens(left: pl.Series, right: pl.Series) -> pl.DataFrame:
    """Return `row` and `token`: the distinct tokens of each `left` text that its `right` text lacks, in order."""
    left_only = tokenize_texts(left).join(tokenize_texts(right), on=["row", "token"], how="anti", maintain_order="left")
    return left_only.unique(maintain_order=True)


def _remove_residual_markers(normalized: pl.Series) -> pl.Series:
    """Remove markers such as "NOS", except from a text that has nothing else."""
    stripped = (
        normalized.str.replace_all("other than", "except")
        .str.replace_all(f" ?{_RESIDUAL_MARKER_PATTERN}", "")
        .str.strip_chars()
    )
    return stripped.zip_with(stripped != "", normalized)
