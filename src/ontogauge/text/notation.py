"""Expansion of signs, primes and roman numerals, whose meaning is lost once punctuation and case are removed."""

from collections.abc import Collection

import polars as pl

from ontogauge.text.normalization import normalize_texts

_SYMBOL_REPLACEMENTS = (
    dict.fromkeys("−⁻–‐‑", "-")
    | {"⁺": "+", "±": "+/-", "<=": "≤", ">=": "≥", "♯": "#", "♭": " flat ", "&": " and ", "%": " percent "}
    | {"$": " dollar ", "€": " euro ", "£": " pound ", "♂": " male ", "♀": " female "}
)
_NOTATION_RULES = {
    # A suspended hyphen, as in `B- and T-cell`, is not a minus.
    r"-(,? (?:and|or|to) [^ -]+-[^ ])": "$1",
    # A trailing hyphen after a symbol is a minus: CD8-, Rh-, (2-), (-).
    r"(\d)-(\p{Lu}+\d+[+-](?:$| ))": "$1 minus $2",
    r"(\p{Lu}|\d\p{Ll}?|\b\p{Lu}\p{Ll}|(?i:\bgram) ?|[(/])-($|[ )/,;_])": "$1 minus $2",
    r"(^|[ (])-(\d)": "$1 minus $2",
    r"([+-])ve\b": " ${1}ve",
    r" -ve\b": " minus",
    r"\+ve\b": "+",
    r"([≤≥]) ?(\d)": " or $1$2",
    r"[<≤] ?(\d)": " under $1",
    r"[>≥] ?(\d)": " over $1",
    r"(\b[A-G])#": "$1 sharp ",
    r"(\p{L}+)-[Ff]ree\b": "non $1",
    # Remove thousands separators and leading zeros, but not the zeros after a decimal point.
    r"\b,(\d{3})\b": "$1",
    r"(^|[^\d.,])0+(\d)": "$1$2",
    r"(\d)(?:″|''|′′)": "$1 prime prime ",
    r"(\d)['′’]($|[^s])": "$1 prime $2",
    r"((?:^| )\p{Lu})['′]($|[ -])": "$1 prime $2",
    # NAD(P) is NAD or NADP.
    r"(\p{Lu})\((\p{Lu})\)": "$1 or $2",
}

_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ALL_ROMAN_NUMERALS = {"x" * (number // 10) + _ROMAN_UNITS[number % 10]: str(number) for number in range(1, 40)}
# These also denote letters, chromosomes and variables, so they are numbers only in some contexts.
_AMBIGUOUS_NUMERALS = ("i", "v", "x", "xx", "xxx")
ROMAN_NUMERALS = {
    numeral: number for numeral, number in _ALL_ROMAN_NUMERALS.items() if numeral not in _AMBIGUOUS_NUMERALS
}
_NUMERAL_PATTERN = "X{0,2}(?:I[XV]|V?I{1,3}|V|X)"
_DEFAULT_NUMBERED_NOUNS = (
    *("type", "subtype", "class", "category", "group", "series", "grade", "stage", "phase", "level", "layer"),
    *("factor", "complex", "nerve", "part", "chapter", "section", "volume", "title", "article", "annex"),
)


def expand_notation(texts: pl.Series, numbered_nouns: Collection[str] = ()) -> pl.Series:
    """Normalize `texts` after expanding their notation: `CD8- type IIb` gives `cd8 minus type ii b`.

    `X` is ten only after one of `numbered_nouns` or `_DEFAULT_NUMBERED_NOUNS`.
    """
    noun_pattern = "|".join((*_DEFAULT_NUMBERED_NOUNS, *map(pl.escape_regex, numbered_nouns)))
    text = pl.col("text").str.replace_many(_SYMBOL_REPLACEMENTS)
    for pattern, replacement in _NOTATION_RULES.items():
        text = text.str.replace_all(pattern, replacement)
    # A numeral with a letter suffix, as in IVA, differs from an acronym by the preceding noun or the suffix's case.
    with_split_suffixes = (
        text.str.replace_all(r"\bID\b", "id")
        .str.replace_all(rf"((?i:{noun_pattern})s?[ _-]{_NUMERAL_PATTERN})([A-HJ-UWa-hj-uw])(\b|_)", "${1}_${2}_")
        .str.replace_all(r"(\b|_)(I{2,3}|I[VX]|[VX]I{1,3})([a-h])(\b|_)", "${1}${2}_${3}_")
    )
    normalized = normalize_texts(texts.cast(pl.String).to_frame("text").select(with_split_suffixes).to_series())
    normalized = normalized.str.replace_all(
        rf"\b((?:{noun_pattern})s? (?:[vx]?i{{2,3}}|i[vx]?|v|xi?))([abc])\b", "$1 $2"
    )
    for numeral in _AMBIGUOUS_NUMERALS:
        context_pattern = rf"(\b(?:{noun_pattern})s?)" if numeral.startswith("x") else r"(\S)"
        normalized = normalized.str.replace_all(rf"{context_pattern} {numeral}\b", f"$1 {_ALL_ROMAN_NUMERALS[numeral]}")
    return normalized


def find_numbered_nouns(texts: pl.Series) -> list[str]:
    """Return the nouns that precede VIII, IX, XI or XII in `texts`: given `lobule IX`, the X of `lobule X` is ten."""
    return (
        texts.str.extract(r"(\p{L}{3,})[ _](?:VIII|IX|XII?)(?:\b|_)")
        .drop_nulls()
        .str.to_lowercase()
        .unique()
        .sort()
        .to_list()
    )
