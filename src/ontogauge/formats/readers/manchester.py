"""Reader for Manchester syntax, which py-horned-owl converts to functional syntax."""

import re

from ontogauge.errors import MissingExtraError
from ontogauge.formats.io import limits
from ontogauge.formats.io.nesting import check_bracket_depth
from ontogauge.formats.io.source import Source, decode_utf8
from ontogauge.formats.readers.functional import read_functional
from ontogauge.formats.triples import TripleTable
from ontogauge.ontology.ids import WELL_KNOWN_PREFIXES

_STRING_OR_IRI_PATTERN = r'"(?:[^"\\]|\\.)*+"|<[^<>\s]*+>'
_CARDINALITY_PATTERN = r"(?:min|max|exactly)\s+\d+"
# py-horned-owl parses the `and` in `p max 1 and ...` as a class name. Strings and IRIs are matched only to skip them.
_PREPROCESSING_PATTERN = re.compile(
    rf"{_STRING_OR_IRI_PATTERN}|(?P<comment>#.*)|(?P<cardinality>\s{_CARDINALITY_PATTERN})(?=\s+(?:and|or)\s)"
)
# `p some q some ...` nests without brackets.
_RESTRICTION_PATTERN = rf"\s++(?:some|only|{_CARDINALITY_PATTERN})\s++(?:not\s++)?(?:inverse\s*+\(?\s*+)?[^\s,(]++"
_LONG_CHAIN_PATTERN = re.compile(rf"(?<!\s)(?:{_RESTRICTION_PATTERN}){{{limits.MAX_CHAINED_RESTRICTIONS + 1}}}")


def read_manchester(source: Source) -> TripleTable:
    """Parse `source`. Raise `MissingExtraError` if py-horned-owl is not installed."""
    try:
        import pyhornedowl
    except ImportError as error:
        raise MissingExtraError(f"{source.name}: reading Manchester syntax", "manchester") from error
    text = _PREPROCESSING_PATTERN.sub(_rewrite_match, decode_utf8(source.read(), source.name))
    check_bracket_depth(text.encode(), source)
    if _LONG_CHAIN_PATTERN.search(text):
        raise source.make_error(
            f"unparenthesized restriction nesting depth exceeds the limit of {limits.MAX_CHAINED_RESTRICTIONS}"
        )
    # The built-in prefixes need no declaration. They are added to line 1, so that line numbers do not change.
    missing_prefixes = (name for name in ("rdf", "rdfs", "owl", "xsd") if not re.search(rf"Prefix:\s*{name}:", text))
    text = "".join(f"Prefix: {name}: <{WELL_KNOWN_PREFIXES[name]}> " for name in missing_prefixes) + text
    try:
        functional_text = pyhornedowl.open_ontology_from_string(text, "omn").save_to_string("ofn")
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A Rust panic is not a subclass of `Exception`.
        line_match = re.search(r"line_col: \w+\(\((\d+)", str(error))
        reason_match = re.search(r'message: "([^"]{1,200})|ValidityError\("([^"]{1,200})', str(error))
        cause = "not valid Manchester syntax" + (f": {reason_match[1] or reason_match[2]}" if reason_match else "")
        raise source.make_error(cause, int(line_match[1]) if line_match else None) from error
    return read_functional(functional_text, source, "manchester")


def _rewrite_match(match: re.Match[str]) -> str:
    """Remove brackets and quotes from a comment, or add the filler `owl:Thing` to an unqualified cardinality."""
    if match["comment"]:
        # These characters would mislead `check_bracket_depth`. The text stays: py-horned-owl interprets one comment.
        return re.sub(r'["\\(){}\[\]]', "", match[0])
    return f"{match[0]} <http://www.w3.org/2002/07/owl#Thing>" if match["cardinality"] else match[0]
