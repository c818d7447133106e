"""Vectorized text normalization, tokenization and plural folding."""

import polars as pl

STOP_WORDS = frozenset(
    {"a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "into", "is", "it", "its"}
    | {"of", "on", "or", "that", "the", "this", "to", "which", "with"}
)


def normalize_texts(texts: pl.Series) -> pl.Series:
    """Return `texts` as lowercase tokens without accents or punctuation, joined by single spaces.

    Null becomes the empty string. A camel-case identifier such as `hasPCMember` is split, but `mRNA` and texts that
    contain spaces are not. Each Han character is a separate token.
    """
    text = pl.col("text")
    camel_case_split = text.str.replace_all(r"(\p{Ll}{2})(\p{Lu})", "$1 $2").str.replace_all(
        r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2"
    )
    return (
        texts.cast(pl.String)
        .fill_null("")
        .to_frame("text")
        .lazy()
        .select(pl.when(text.str.contains(" ", literal=True)).then(text).otherwise(camel_case_split))
        .select(
            text.str.normalize("NFKD")
            .str.to_lowercase()
            .str.replace_all(r"[\x{300}-\x{36f}]|['’]s\b", "")
            .str.replace_all(r"\p{Han}", " $0 ")
            .str.replace_all("+", " plus ", literal=True)
            # The pattern skips single spaces, because replacing each with itself is slow.
            .str.replace_all(r"[^\p{L}\p{N}\p{M}]{2,}|[^\p{L}\p{N}\p{M} ]", " ")
            .str.strip_chars(" ")
            .alias(texts.name)
        )
        .collect()
        .to_series()
    )


def tokenize_texts(normalized_texts: pl.Series) -> pl.DataFrame:
    """Return one row per token, in order, with the columns `row` (an index into `normalized_texts`) and `token`."""
    tokens = normalized_texts.str.split(" ").to_frame("token").with_row_index("row")
    return tokens.explode("token").filter(pl.col("token") != "")


def normalize_plurals(normalized_text: pl.Expr) -> pl.Expr:
    """Map the regular English singular and plural of each token in `normalized_text` to one form."""
    return (
        normalized_text.str.replace_all(r"(\w{2})(?:ies|ie)\b", "${1}y")
        .str.replace_all(r"(\w(?:ss|sh|ch|x))es?\b", "$1")
        .str.replace_all(r"(\w{2}[^\Wsiu])s\b", "$1")
        # Matches "vertebrae", but not taxonomic families and tribes, which end in -idae and -eae.
        .str.replace_all(r"(\w{2}[^\Wde]a)e\b", "$1")
    )
