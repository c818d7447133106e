"""Heuristics that detect an OBO file that was truncated inside its last value.

The format has no end marker, and editors may omit the final line break, so further evidence from the file is required.
"""

import re

import polars as pl

from ontogauge.formats.readers.obo.lines import LineTable
from ontogauge.formats.readers.obo.values import drop_first_token, parse_first_token, parse_unquoted_string

# The number of consistent lines that establishes a convention, and of dangling references that rules out typos.
_MIN_EVIDENCE_COUNT = 3
_ID_TAGS_PATTERN = (
    "id|is_a|alt_id|replaced_by|consider|equivalent_to|disjoint_from|union_of|intersection_of|relationship"
)
_TRAILING_ID_PATTERN = re.compile(rf"(?:{_ID_TAGS_PATTERN}):(?:.*\s)?\s*(?P<id>[^\s!{{}}]+)")
_INCOMPLETE_VALUE_PATTERN = re.compile(
    r'is_\w+: *(?:t|tr|tru|f|fa|fal|fals)|.*\s\{\w+(?:=[^}]*)?|property_value:.*"\s+xsd?:?'
)


def detect_truncation(lines: LineTable) -> str | None:
    """Return a description of the evidence of truncation, or None if there is none or the last line is terminated."""
    if not (last_line := lines.unterminated_line):
        return None
    ids, name_rows = parse_first_token(lines["id"]["value"]).drop_nulls(), lines["unquoted_strings"].filter(tag=0)
    if _INCOMPLETE_VALUE_PATTERN.fullmatch(last_line):
        return "the last value is incomplete"
    earlier_values = lines["quoted_strings"].filter(pl.col("line") < lines.last_line_number)["value"]
    is_xref_list_missing = lines.last_line_number in lines["quoted_strings"]["line"] and "[" not in last_line
    if (
        is_xref_list_missing
        and len(earlier_values) >= _MIN_EVIDENCE_COUNT
        and earlier_values.str.contains("[", literal=True).all()
    ):
        return "only the last quoted string lacks an xref list"
    if match := _TRAILING_ID_PATTERN.fullmatch(last_line.partition(" !")[0]):
        other_ids = ids.head(-1) if last_line.startswith("id:") else ids
        same_prefix_ids = other_ids.filter(other_ids.str.starts_with(match["id"].partition(":")[0]))
        if (
            len(same_prefix_ids) >= _MIN_EVIDENCE_COUNT
            and (same_prefix_ids.str.len_chars() > len(match["id"])).all()
            and _is_fixed_width(same_prefix_ids)
        ):
            return "the last id is shorter than all others"
        raw_names = name_rows.join(lines["id"].filter(pl.col("value") == match["id"]), on="stanza")["value"]
        if " !" in last_line and any(
            _is_proper_prefix(last_line.partition(" !")[2].strip(), name) for name in parse_unquoted_string(raw_names)
        ):
            return "the last comment is a proper prefix of the referenced term's name"
    references = pl.concat([lines["ids"]["value"], drop_first_token(lines["relations"]["value"])])
    if len(ids) and last_line.startswith("name:"):
        comments = references.filter(references.str.starts_with(f"{ids[-1]} ")).str.extract(" ! (.*)").drop_nulls()
        if any(_is_proper_prefix(last_line.removeprefix("name:").strip(), comment) for comment in comments):
            return "the last name is a proper prefix of the term's name in trailing comments"
    if len(ids) and ids.is_sorted():
        referenced_ids = parse_first_token(references).unique()
        has_same_prefix = referenced_ids.str.starts_with(ids[-1].partition(":")[0] + ":")
        dangling_ids = referenced_ids.filter(has_same_prefix & ~referenced_ids.is_in(ids.implode()))
        if len(dangling_ids) >= _MIN_EVIDENCE_COUNT and (dangling_ids > ids[-1]).all():
            return f"{len(dangling_ids):,} undefined ids, such as {dangling_ids.sort()[0]}, sort after the last stanza"
    return None


def _is_fixed_width(ids: pl.Series) -> bool:
    return ids.str.len_chars().n_unique() == 1


def _is_proper_prefix(prefix: str, text: str) -> bool:
    return text != prefix and text.startswith(prefix)
