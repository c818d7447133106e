"""Compound splitting against the vocabulary of the names themselves: `hindlimb` becomes `hind limb`."""

import polars as pl

from ontogauge.text.canonicalization import join_tokens
from ontogauge.text.normalization import tokenize_texts

_MIN_PART_LENGTH = 3
_MAX_FIRST_PART_LENGTH = 20


def split_compounds(forms: pl.Series) -> pl.Series:
    """Split each token of `forms` in two where both parts are also tokens of `forms`.

    A split with a three-letter part also requires that some form has the two parts as a bigram.
    """
    tokens = tokenize_texts(forms)
    vocabulary = tokens.group_by("token").len("frequency")
    token, length = pl.col("token"), pl.col("token").str.len_chars().cast(pl.Int32)
    max_offset = (length - _MIN_PART_LENGTH).clip(upper_bound=_MAX_FIRST_PART_LENGTH)
    candidates = (
        vocabulary.filter(length >= 2 * _MIN_PART_LENGTH, ~token.str.contains(r"\d"))
        .select("token", offset=pl.int_ranges(_MIN_PART_LENGTH, max_offset + 1, dtype=pl.Int32))
        .explode("offset")
        .with_columns(first=token.str.slice(0, pl.col("offset")), second=token.str.slice(pl.col("offset")))
        .join(vocabulary.select(first="token", first_frequency="frequency"), on="first")
        .join(vocabulary.select(second="token", second_frequency="frequency"), on="second")
        .with_columns(split=pl.format("{} {}", "first", "second"))
    )
    bigrams = tokens.select("token", next=pl.when(pl.col("row") == pl.col("row").shift(-1)).then(token.shift(-1)))
    bigrams = bigrams.filter(token.is_in(candidates["first"].implode()))
    is_attested = pl.col("split").is_in(bigrams.select(token + " " + pl.col("next")).to_series().unique().implode())
    splits = (
        candidates.filter(is_attested | (pl.min_horizontal("offset", length - pl.col("offset")) > _MIN_PART_LENGTH))
        .sort(is_attested, pl.min_horizontal("first_frequency", "second_frequency"), "offset")
        .unique("token", keep="last")
    )
    tokens = tokens.join(splits.select("token", "split"), on="token", how="left", maintain_order="left")
    return join_tokens(tokens.select("row", token=pl.coalesce("split", "token")), len(forms))
