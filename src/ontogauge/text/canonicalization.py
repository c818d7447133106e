"""One canonical form for names that differ in case, punctuation, plurals, spelling, numerals or `of` inversion."""

from collections.abc import Collection

import polars as pl

from ontogauge.text.normalization import normalize_plurals, tokenize_texts
from ontogauge.text.notation import ROMAN_NUMERALS, expand_notation, find_numbered_nouns

__all__ = [
    "GREEK_LETTER_NAMES",
    "canonicalize_names",
    "find_numbered_nouns",
    "join_tokens",
    "lemmatize_tokens",
    "move_head_last",
    "normalize_names",
]

_MAX_NAME_LENGTH = 300  # Characters; the rest is ignored.
_CLASS_STOP_WORDS = "of|the|an"
# In a property's name, `of` gives the direction and is not a stop word.
_PROPERTY_STOP_WORDS = "has|have|is|was|a|an|the"
_NUMBER_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
)
# In code point order; Unicode has two lower-case sigmas.
GREEK_LETTER_NAMES = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu"),
    *("xi", "omicron", "pi", "rho", "sigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"),
)
_IRREGULAR_PLURALS = (
    "teeth:tooth feet:foot children:child mice:mouse lice:louse men:man women:woman geese:goose leaves:leaf "
    "halves:half calves:calf knives:knife nuclei:nucleus fungi:fungus stimuli:stimulus radii:radius loci:locus "
    "bacteria:bacterium criteria:criterion phenomena:phenomenon indices:index matrices:matrix vertices:vertex "
    "appendices:appendix analyses:analysis diagnoses:diagnosis hypotheses:hypothesis theses:thesis viruses:virus"
)
_TOKEN_REPLACEMENTS = (
    ROMAN_NUMERALS
    | {word: str(number) for words in _NUMBER_WORDS for number, word in enumerate(words.split(), 1)}
    | dict(pair.split(":") for pair in _IRREGULAR_PLURALS.split())
    | {"plus": "positive", "minus": "negative", "grey": "gray"}
)
_SPELLING_RULES = {
    r"[ao]e(..)": "e$1",
    r"(...)our(ed|ing|al)?$": "${1}or$2",
    r"(...[iy])s(e|ed|er|ing|ation)$": "${1}z$2",
    r"(..[bt])re$": "${1}er",
    "sulph": "sulf",
}


def canonicalize_names(
    texts: pl.Series, is_property: pl.Series | None = None, numbered_nouns: Collection[str] = ()
) -> pl.Series:
    """Return the canonical form of each of `texts`, head noun last: `Bones of the Hindlimb` gives `hindlimb bone`.

    The form of a text does not depend on the other texts. For `numbered_nouns`, see `find_numbered_nouns`.
    """
    return move_head_last(normalize_names(texts, numbered_nouns), is_property)


def normalize_names(texts: pl.Series, numbered_nouns: Collection[str] = ()) -> pl.Series:
    """Return each of `texts` as lemmatized tokens, in their original order and including stop words."""
    greek_replacements = {chr(ord("α") + offset): f" {name} " for offset, name in enumerate(GREEK_LETTER_NAMES)}
    segmented_texts = (
        expand_notation(texts.cast(pl.String).str.slice(0, _MAX_NAME_LENGTH), numbered_nouns)
        .str.replace_many(greek_replacements)
        .str.replace_all(r"\b(\d+)(?:st|nd|rd|th)\b", "$1")
        .str.replace_all(r"(\p{L})(\d)", "$1 $2")
        .str.replace_all(r"(\d)(\p{L})", "$1 $2")
        .str.replace_all(r"\bnon(\p{L}{4})", "non $1")
    )
    tokens = tokenize_texts(segmented_texts)
    lemmas = tokens.select(pl.col("token").unique()).with_columns(lemma=lemmatize_tokens(pl.col("token")))
    return join_tokens(tokens.join(lemmas, on="token", maintain_order="left").select("row", token="lemma"), len(texts))


def move_head_last(normalized: pl.Series, is_property: pl.Series | None = None) -> pl.Series:
    """Remove stop words from `normalized` names and rewrite `x of y` as `y x`, except where `is_property`.

    A name that has only stop words is returned unchanged.
    """
    forms = _remove_stop_words(normalized.str.replace(r"^(.+?) of (.+)$", "$2 $1"), _CLASS_STOP_WORDS)
    if is_property is not None and is_property.any():
        forms = _remove_stop_words(normalized, _PROPERTY_STOP_WORDS).zip_with(is_property, forms)
    return forms.zip_with(forms != "", normalized)


def join_tokens(tokens: pl.DataFrame, text_count: int) -> pl.Series:
    """Join a table of `tokens` into `text_count` strings, inverting tokenization. A text without tokens is empty."""
    texts = tokens.group_by("row").agg(pl.col("token").str.join(" "))
    return pl.repeat("", text_count, dtype=pl.String, eager=True).scatter(texts["row"], texts["token"])


def _remove_stop_words(texts: pl.Series, stop_word_pattern: str) -> pl.Series:
    return (texts + " ").str.replace_all(rf"\b(?:{stop_word_pattern}) ", "").str.strip_chars_end()


def lemmatize_tokens(tokens: pl.Expr) -> pl.Expr:
    """Map the plurals, spelling variants and number words among lower-case `tokens` to one form each."""
    tokens = normalize_plurals(tokens.replace(_TOKEN_REPLACEMENTS))
    for pattern, replacement in _SPELLING_RULES.items():
        tokens = tokens.str.replace_all(pattern, replacement)
    return tokens
