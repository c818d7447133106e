"""Extraction of the mutually exclusive values that names have, for the detection of contradictions."""

import polars as pl

from ontogauge.text import antonyms
from ontogauge.text.canonicalization import GREEK_LETTER_NAMES

CONTRADICTION_KIND = pl.Enum(["negation", "sign", "opposite", "number", "case", "order"])
AFFIRMED = "affirmed"
NEGATED = "negated"
_MIN_STEM_LENGTH = 3
# Common alternative spellings: TNF-a for TNF-alpha, and the numerals that normalization keeps at the start of a name.
_DESIGNATOR_ALIASES = {name: name[0] for name in ("alpha", "beta", "gamma", "delta", "epsilon", "kappa")} | {
    "i": "1",
    "v": "5",
}
# A name of at most two letters (Co, CO), or a unit whose case distinguishes milli from mega, or pico from peta.
_SYMBOL_PATTERN = r"^\p{L}[\p{L}--[lL]]?$|\b[mMpP](?:Wh?|Hz|Pa|J|e?V|Ω|N|Bq|Sv|Gy)\b"
_TOKEN = pl.col("token")
_ROW = pl.col("row")
_IS_DESIGNATOR = _TOKEN.str.contains(r"^(?:\d+|[a-z])$") | _TOKEN.is_in(GREEK_LETTER_NAMES)
_DESIGNATOR = _TOKEN.replace(_DESIGNATOR_ALIASES)


def extract_exclusive_values(texts: pl.Series, tokens: pl.DataFrame) -> pl.DataFrame:
    """Return one row per mutually exclusive value in `texts`, given the table of their normalized `tokens`.

    The columns are `row` (the index of the text), `kind`, `group` (a hash), `value` and `token` (the token that has the
    value). Groups in which only one value occurs are omitted.
    """
    prefixes = antonyms.get_antonym_affixes()[0]["token"]
    # `pre-natal` also counts as `prenatal`.
    rejoined = tokens.select("row", token=_TOKEN + _TOKEN.shift(-1), is_prefix=_TOKEN.is_in(prefixes.implode()))
    rejoined = rejoined.filter("is_prefix", _ROW.shift(-1) == _ROW).drop("is_prefix")
    all_tokens = pl.concat([tokens, rejoined])
    token_values = _drop_single_valued_groups(_extract_token_values(all_tokens.select(_TOKEN.unique())))
    # A letter and a number are mutually exclusive only after the same token: trisomy X, trisomy 10.
    designators = tokens.with_columns(previous=_TOKEN.shift()).filter(_ROW.shift() == _ROW, _IS_DESIGNATOR)
    designators = _assign_values(
        "number", designators.filter(pl.col("previous").str.len_chars() > 1), pl.col("previous"), _DESIGNATOR
    )
    contextual_values = (
        designators,
        _extract_negation_values(_drop_pseudo_negators(texts, tokens)),
        _extract_symbol_values(texts),
    )
    tables = [all_tokens.join(token_values, on="token"), *map(_drop_single_valued_groups, contextual_values)]
    return pl.concat([table.select("row", "kind", "group", "value", "token") for table in tables]).sort(pl.all())


def _extract_token_values(vocabulary: pl.DataFrame) -> pl.DataFrame:
    """Return the values that the tokens of `vocabulary` have in any context."""
    antonym_words = antonyms.get_antonym_words()
    prefixes, suffixes = antonyms.get_antonym_affixes()
    # With any stem, hyper- and hypo- mean `increased` and `decreased`.
    graded = vocabulary.with_columns(
        degree=_TOKEN.str.extract(r"^(hyper|hypo)").replace({"hyper": "increased", "hypo": "decreased"})
    )
    is_number = _DESIGNATOR.str.contains(r"\d")
    group, value = pl.col("group"), pl.col("value")
    return pl.concat(
        [
            _assign_values("opposite", vocabulary.join(antonym_words, on="token"), group, value),
            _assign_values("opposite", graded.join(antonym_words, left_on="degree", right_on="token"), group, value),
            _extract_affix_values(vocabulary, prefixes, is_prefix=True),
            _extract_affix_values(vocabulary, suffixes, is_prefix=False),
            _assign_values("sign", vocabulary.filter(_TOKEN.is_in(["positive", "negative"])), pl.lit(""), _TOKEN),
            _assign_values("number", vocabulary.filter(_IS_DESIGNATOR), is_number.cast(pl.String), _DESIGNATOR),
        ]
    )


def _extract_affix_values(vocabulary: pl.DataFrame, affixes: pl.DataFrame, *, is_prefix: bool) -> pl.DataFrame:
    """Return the values of the tokens that have one of `affixes`, with one group per affix group and stem."""
    affix_lengths, length = affixes.select(length=_TOKEN.str.len_chars().cast(pl.Int32).unique()), pl.col("length")
    affix, stem = (
        (_TOKEN.str.head(length), _TOKEN.str.slice(length))
        if is_prefix
        else (_TOKEN.str.tail(length), _TOKEN.str.head(-length))
    )
    splits = vocabulary.join(affix_lengths, how="cross").filter(_TOKEN.str.len_chars() >= length + _MIN_STEM_LENGTH)
    splits = splits.with_columns(affix=affix).join(affixes.rename({"token": "affix"}), on="affix")
    return _assign_values("opposite", splits, pl.col("group") + stem, pl.col("value"))


def _drop_pseudo_negators(texts: pl.Series, tokens: pl.DataFrame) -> pl.DataFrame:
    """Drop the `tokens` that only look like negators.

    `NO` in a mixed-case text is a formula or an acronym, and `anti` in the name of an antibody marks its target.
    """
    negators = [word.upper() for word in (*antonyms.NEGATORS, *antonyms.CLAUSE_NEGATORS) if len(word) <= 3]
    acronyms = texts.str.extract(rf"\b({'|'.join(word for word in negators if word not in ('NON', 'NOT'))})\b")
    acronyms = acronyms.str.to_lowercase().zip_with(texts.str.contains(r"\p{Ll}"), acronyms.clear(len(texts)))
    is_antibody = pl.lit(texts.str.contains("(?i)antibod")).gather(_ROW)
    return tokens.filter(
        _TOKEN.ne_missing(pl.lit(acronyms).gather(_ROW)), ~(is_antibody & _TOKEN.str.starts_with("anti"))
    )


def _extract_negation_values(tokens: pl.DataFrame) -> pl.DataFrame:
    """Return `NEGATED` and `AFFIRMED` values, with one group per token that some text negates.

    The `token` of a `NEGATED` value is the negator, or the token that has the negating affix.
    """
    is_text_start = _ROW.ne_missing(_ROW.shift())
    is_clause_negator = _TOKEN.is_in(antonyms.CLAUSE_NEGATORS)
    scope_marker = (
        pl.when(is_clause_negator)
        .then(_TOKEN)
        .when(is_text_start | _TOKEN.is_in(antonyms.SCOPE_TERMINATORS))
        .then(pl.lit(""))
    )
    tokens = tokens.with_columns(
        negator=pl.when(~is_text_start & _TOKEN.shift().is_in(antonyms.NEGATORS))
        .then(_TOKEN.shift())
        .otherwise(scope_marker.forward_fill())
    )
    tokens = tokens.filter(
        ~is_clause_negator, ~_TOKEN.is_in(antonyms.NEGATORS), ~_TOKEN.is_in(["of", "the", "and", "or"])
    )
    vocabulary = tokens.select(_TOKEN.unique()).filter(~_TOKEN.is_in(antonyms.PRIVATIVE_EXCEPTIONS))
    privative_stems = pl.concat(
        vocabulary.with_columns(stem=pl.coalesce(_TOKEN.str.extract_groups(pattern).struct.unnest()))
        for pattern in antonyms.PRIVATIVE_PATTERNS
    ).drop_nulls()
    is_negated = pl.col("negator") != ""
    negated = pl.concat(
        [
            tokens.filter(is_negated).select("row", stem="token", token="negator"),
            tokens.filter(~is_negated).join(privative_stems, on="token").select("row", "stem", "token"),
        ]
    )
    affirmed = tokens.filter(~is_negated, _TOKEN.is_in(negated["stem"].unique().implode())).select("row", "token")
    return pl.concat(
        [
            _assign_values("negation", negated, pl.col("stem"), pl.lit(NEGATED)),
            _assign_values("negation", affirmed, _TOKEN, pl.lit(AFFIRMED)),
        ]
    )


def _extract_symbol_values(texts: pl.Series) -> pl.DataFrame:
    """Return the case-sensitive symbols of `texts` as values, grouped by their lower-case form."""
    symbols = texts.str.extract(_SYMBOL_PATTERN, 0).to_frame("token").with_row_index("row").drop_nulls()
    return _assign_values("case", symbols, _TOKEN.str.to_lowercase(), _TOKEN)


def _assign_values(kind: str, tokens: pl.DataFrame, group: pl.Expr, value: pl.Expr) -> pl.DataFrame:
    """Return the `token` and, if present, `row` columns of `tokens`, with `kind`, `value` and a hash of `group`."""
    return tokens.with_columns(kind=pl.lit(kind, CONTRADICTION_KIND), group=(kind + group).hash(), value=value).select(
        pl.col("^(row|token)$"), "kind", "group", "value"
    )


def _drop_single_valued_groups(values: pl.DataFrame) -> pl.DataFrame:
    multi_valued_groups = values.select("group", "value").unique().filter(pl.col("group").is_duplicated())["group"]
    return values.filter(pl.col("group").is_in(multi_valued_groups.implode()))
