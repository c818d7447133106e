"""Checks of bracket nesting depth, run before a recursive parser could overflow its stack."""

import re

import numpy as np

from ontogauge.errors import FormatError
from ontogauge.formats.io import limits
from ontogauge.formats.io.source import Source

_NON_DELIMITER_BYTES = bytes(set(range(256)) - set(b'"[]{}()'))


def check_bracket_depth(data: bytes, source: Source) -> None:
    """Raise `FormatError` if brackets outside double-quoted strings nest deeper than `MAX_BRACKET_DEPTH`."""
    unescaped_data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    delimiters = np.frombuffer(unescaped_data.translate(None, _NON_DELIMITER_BYTES), np.uint8)
    brackets = delimiters[(delimiters != ord('"')) & ~np.logical_xor.accumulate(delimiters == ord('"'))]
    depths = np.cumsum(np.where(np.isin(brackets, list(b"[{(")), 1, -1))
    if depths.max(initial=0) > limits.MAX_BRACKET_DEPTH:
        raise _make_depth_error(source)


def check_triple_term_depth(turtle: bytes, source: Source) -> bytes:
    """Return `turtle` unchanged; raise `FormatError` if RDF 1.2 triple terms nest deeper than `MAX_BRACKET_DEPTH`."""
    # Triple terms nest only in object position, so their closing brackets are adjacent.
    if b")>>" in turtle and re.search(rb"(?:\)>>(?:\s|#.*)*+){%d}" % (limits.MAX_BRACKET_DEPTH + 1), turtle):
        raise _make_depth_error(source)
    return turtle


def _make_depth_error(source: Source) -> FormatError:
    return source.make_error(f"bracket nesting depth exceeds the limit of {limits.MAX_BRACKET_DEPTH}")
