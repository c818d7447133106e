"""Detection of OBO lines that parse but probably contain a typo."""

import polars as pl

from ontogauge.formats.readers.obo.clauses import SYNONYM_PREDICATES, TAG_GROUPS
from ontogauge.formats.readers.obo.lines import OTHER_GROUP, LineTable
from ontogauge.formats.readers.obo.values import QUOTED_STRING_PATTERN

_CORE_TAGS = ["id", *(tag for tags in TAG_GROUPS.values() for tag in tags)]
_OTHER_STANDARD_TAGS_PATTERN = (
    "namespace|subset|created_by|creation_date|builtin|is_anonymous|is_cyclic|is_class_level|is_anti_?symmetric"
    "|disjoint_over|expand_(?:assertion|expression)_to|xref_unknown"
)
# The difflib ratio of a four-letter word to the same word with two letters transposed.
_MIN_SIMILARITY = 0.75
_TOKEN_PATTERN = r"[^ \t!{]+"
# By tag group: the pattern of values that are only partly parsed, and the diagnostic message.
_PARTIAL_VALUE_CHECKS = {
    **dict.fromkeys(
        ["ids", "alternative_ids"], (rf"^{_TOKEN_PATTERN}[ \t]+{_TOKEN_PATTERN}", "ignored trailing text after the id")
    ),
    "relations": (rf"^(?:{_TOKEN_PATTERN}[ \t]+){{2}}{_TOKEN_PATTERN}", "ignored trailing text after the two ids"),
    "quoted_strings": (
        rf'^{QUOTED_STRING_PATTERN}[^\[{{!]*"',
        "unescaped quotation mark; ignored the text after it",
    ),
}
_VALUE = pl.col("value")


def report_typos(lines: LineTable) -> None:
    """Record diagnostics in `lines` for ignored trailing text, invalid booleans, and misspelled tags and scopes."""
    for group, (pattern, message) in _PARTIAL_VALUE_CHECKS.items():
        if group in lines:
            lines.report_rows(
                "skipped_line", restore_tags(lines[group].filter(_VALUE.str.contains(pattern)), group), message
            )
    if "flags" in lines:
        invalid_rows = lines["flags"].remove(_VALUE.str.contains(r"^(?i:true|false|0|1)\b"))
        lines.report_rows(
            "skipped_line", restore_tags(invalid_rows, "flags"), "invalid boolean; expected true or false"
        )
    if OTHER_GROUP in lines:
        is_standard_tag = _VALUE.str.contains(f"^(?:{_OTHER_STANDARD_TAGS_PATTERN}):")
        unknown_rows = lines[OTHER_GROUP].filter(pl.col("stanza") > 0, ~is_standard_tag)
        _report_misspellings(lines, unknown_rows, unknown_rows["value"].str.extract(r"^[\w.-]+", 0), _CORE_TAGS, "tag")
    if "quoted_strings" in lines:
        has_scope = _VALUE.str.contains(rf'"[ \t]*(?i-u:{"|".join(SYNONYM_PREDICATES)})\b')
        unscoped_rows = lines["quoted_strings"].filter(tag=0).remove(has_scope)
        tokens = unscoped_rows["value"].str.extract(rf"^{QUOTED_STRING_PATTERN}[ \t]*(\w+)")
        valid_scopes = list(map(str.upper, SYNONYM_PREDICATES))
        _report_misspellings(lines, restore_tags(unscoped_rows, "quoted_strings"), tokens, valid_scopes, "scope")


def restore_tags(rows: pl.DataFrame, group: str) -> pl.DataFrame:
    """Return `rows` of the tag group `group` with `value` restored to `tag: value`, for diagnostics."""
    return rows.with_columns(value=pl.Series(list(TAG_GROUPS[group]))[rows["tag"]] + ": " + rows["value"])


def _report_misspellings(
    lines: LineTable, rows: pl.DataFrame, tokens: pl.Series, valid_tokens: list[str], token_kind: str
) -> None:
    """Report each of `rows` whose entry in `tokens` is similar to one of `valid_tokens`, ignoring case."""
    spellings = {token.lower(): token for token in valid_tokens}
    for token in tokens.drop_nulls().unique():
        from difflib import get_close_matches

        for suggestion in get_close_matches(token.lower(), spellings, 1, _MIN_SIMILARITY):
            message = f"unknown {token_kind} {token!r}; did you mean {spellings[suggestion]!r}?"
            lines.report_rows("skipped_line", rows.filter(tokens == token), message)
