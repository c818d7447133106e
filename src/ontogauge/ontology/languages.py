"""Language preference for the texts that are displayed and analyzed."""

from collections.abc import Collection

import polars as pl


def select_preferred_texts(texts: pl.DataFrame, roles: Collection[str], preferred_language: str | None) -> pl.DataFrame:
    """Return the rows of `texts` with one of `roles` that are untagged or in their concept's best-ranked language."""
    texts = texts.filter(pl.col("role").is_in(list(roles)))
    if texts["language"].n_unique() <= 1:
        return texts
    rank = rank_languages(texts["language"], preferred_language)
    return texts.filter((rank == rank.min().over("concept")) | (pl.col("language") == ""))


def rank_languages(language_tags: pl.Series, preferred_language: str | None) -> pl.Expr:
    """Return an expression that ranks the column `language`, with 0 as the best rank.

    The order is `preferred_language`, its other regional variants, English, untagged, and then the remaining tags by
    descending frequency in `language_tags`.
    """
    preferred_language = (preferred_language or "en").lower()
    tag_counts = dict(language_tags.value_counts().iter_rows())

    def get_sort_key(tag: str) -> tuple[int, int, str]:
        primary_subtag = tag.partition("-")[0]
        tier_conditions = [
            tag == preferred_language or primary_subtag == preferred_language,
            primary_subtag == preferred_language.partition("-")[0],
            primary_subtag == "en",
            not tag,
            True,
        ]
        tier = tier_conditions.index(True)
        return (tier, -tag_counts[tag], tag) if tier == 4 else (tier, 0, "")

    sorted_keys = sorted({get_sort_key(tag) for tag in tag_counts})
    ranks = {tag: sorted_keys.index(get_sort_key(tag)) for tag in tag_counts}
    return pl.col("language").replace_strict(ranks, default=len(sorted_keys), return_dtype=pl.UInt16)
