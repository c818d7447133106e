"""Build the `reason` text of candidate pairs from their features."""

from collections.abc import Mapping

import polars as pl

from ontogauge.linkage.names.lexicon import Lexicon

_MIN_SYNONYMY = 0.5
_MIN_NAME_SIMILARITY = 0.3
_MAX_QUOTE_LENGTH = 80  # Characters.


def describe_name_similarity(lexicon: Lexicon, raw_features: pl.DataFrame) -> pl.Series:
    """Describe and quote the best name pair of each row of `raw_features`; null where the similarity is low."""
    first_name, second_name = (
        pl.lit(lexicon.table["text"].gather(raw_features[column]).str.slice(0, _MAX_QUOTE_LENGTH))
        for column in ("first_name", "second_name")
    )
    quoted_names = pl.format("'{}' / '{}'", first_name, second_name)
    is_exact = (pl.col("exact_match_weight") > 0) & (pl.col("token_coverage") == 1)
    return raw_features.select(
        pl.when(is_exact & (first_name.str.to_lowercase() == second_name.str.to_lowercase()))
        .then(pl.format("same name '{}'", first_name))
        .when(is_exact)
        .then("same words in " + quoted_names)
        .when((pl.col("min_token_match") > _MIN_SYNONYMY) | (pl.col("paraphrase") > _MIN_SYNONYMY))
        .then("interchangeable wording in " + quoted_names)
        .when(pl.max_horizontal("ngram_cosine", "token_coverage") > _MIN_NAME_SIMILARITY)
        .then("similar names " + quoted_names)
    ).to_series()


def join_reasons(table: pl.DataFrame, first_reason: pl.Series, conditions: Mapping[str, pl.Expr]) -> pl.Series:
    """Join `first_reason` with each key of `conditions` whose expression is true for the row of `table`."""
    phrases = (pl.when(condition).then(pl.lit(phrase)) for phrase, condition in conditions.items())
    reasons = table.select(pl.concat_str([pl.lit(first_reason), *phrases], separator="; ", ignore_nulls=True))
    return reasons.to_series().replace("", "weak evidence only").alias("reason")
