"""Vectorized parsing of the values of OBO clauses."""

from collections.abc import Callable

import polars as pl

QUOTED_STRING_PATTERN = r'"(?:[^"\\]|\\.)*"'
_ESCAPE_SEQUENCES = {f"\\{character}": character for character in ':,"\\()[]{}!'} | {
    "\\n": "\n",
    "\\W": " ",
    "\\t": "\t",
}
_KEY_PATTERN = r"[A-Za-z0-9_:./#-]+"
_QUALIFIER_BLOCK_PATTERN = (
    rf'^(?:[^!"\\]|\\.|{QUOTED_STRING_PATTERN}|\S!|")*?'
    rf'\{{({_KEY_PATTERN} ?=(?:[^"}}]|{QUOTED_STRING_PATTERN})*)\}}[ \t]*(?:!.*)?$'
)


def parse_first_token(values: pl.Series) -> pl.Series:
    """Return the unescaped text before the first whitespace, qualifier block or comment; null if it is empty."""
    tokens = _transform_matching(values, " ", lambda subset: subset.str.splitn(" ", 2).struct[0])
    return _transform_matching(
        tokens, r"[!{\\\t]|^$", lambda subset: unescape_values(subset.str.extract(r"^(?:[^\t!{\\]|\\.)+", 0))
    )


def drop_first_token(values: pl.Series) -> pl.Series:
    """Return each value without its first token and the whitespace after it."""
    return values.str.replace(r"^[^ \t]*[ \t]*", "")


def parse_unquoted_string(values: pl.Series) -> pl.Series:
    """Return each value unescaped, without its qualifier block and comment."""
    trailer_pattern = r"(?:[ \t]+\{" + _KEY_PATTERN + r" ?=.*\})?(?:(?:^|[ \t]+)!.*)?$"
    return unescape_values(_transform_matching(values, "[!{]", lambda subset: subset.str.replace(trailer_pattern, "")))


def parse_xref_id(values: pl.Series) -> pl.Series:
    """Return each xref unescaped, without its description, qualifier block and comment."""
    return unescape_values(_transform_matching(values, " ", lambda subset: subset.str.replace(r'[ \t]+["{!].*$', "")))


def parse_quoted_string(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the unescaped quoted string that starts each value (null if absent or unterminated), and the remainder."""
    escaped_indices = values.str.contains('\\"', literal=True).arg_true()
    _, texts, remainders = values.str.splitn('"', 3).struct.unnest()
    if len(escaped_indices):
        # Splitting at quotation marks is wrong where one is escaped, so those values take the slower regex.
        matches = values[escaped_indices].str.extract_groups(r'^"((?:[^"\\]|\\.)*)"(.*)')
        matched_texts, matched_remainders = matches.struct.unnest()
        texts = texts.scatter(escaped_indices, matched_texts)
        remainders = remainders.scatter(escaped_indices, matched_remainders)
    return unescape_values(texts.set(remainders.is_null() | ~values.str.starts_with('"'), None)), remainders


def parse_qualifiers(values: pl.Series) -> pl.DataFrame:
    """Return `row` (an index into `values`), `key` and `value` for the trailing `{key=value, ...}` blocks."""
    row_indices = values.str.contains("{", literal=True).arg_true()
    blocks = values[row_indices].str.extract(_QUALIFIER_BLOCK_PATTERN)
    pair_lists = blocks.str.extract_all(rf"{_KEY_PATTERN} ?= ?(?:{QUOTED_STRING_PATTERN}|[^,]*)")
    pairs = pl.DataFrame({"row": row_indices, "pair": pair_lists}).explode("pair").drop_nulls()
    keys, raw_values = (field.str.strip_chars() for field in pairs["pair"].str.splitn("=", 2).struct.unnest())
    return pl.DataFrame(
        {"row": pairs["row"], "key": keys, "value": parse_quoted_string(raw_values)[0].fill_null(raw_values)}
    )


def unescape_values(values: pl.Series) -> pl.Series:
    """Replace OBO backslash escapes with the characters that they denote."""
    return _transform_matching(values, r"\\", lambda subset: subset.str.replace_many(_ESCAPE_SEQUENCES))


def _transform_matching(values: pl.Series, pattern: str, transform: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply `transform` only to the `values` that contain `pattern`: searching is many times faster than extracting."""
    indices = values.str.contains(pattern).arg_true()
    return values.clone().scatter(indices, transform(values[indices])) if len(indices) else values
