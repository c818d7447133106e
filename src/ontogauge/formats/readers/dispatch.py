"""Detection of a file's syntax from its content, and dispatch to the reader for that syntax."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ontogauge.errors import FormatError
from ontogauge.formats.io.source import CONFLICT_MARKER_PATTERN, Source, decode_utf8

if TYPE_CHECKING:
    from ontogauge.formats.triples import TripleTable

# Matched in this order, at the first line that is neither empty nor a comment.
_SYNTAX_SIGNATURES = {
    "xml": rb"<\?|<!|<[\w.:-]+\s+[\w.:-]+\s*=|<[\w.-]+>\s*(?:<[^:>]*>|[^<\s])|\xff\xfe<|\xfe\xff\x00<|<\x00|\x00<",
    "functional": rb"(?:Prefix|Ontology)\s*\(",
    "manchester": rb"(?:Prefix|Ontology|Class|ObjectProperty):\s",
    "obo": (
        rb"(?:format-version|data-version|ontology):"
        rb"|(?:[\w-]++:.*+\s*+|!.*+\s*+)*+\[(?:Term|Typedef|Instance)\]"
    ),
    "json": rb'\{|\[\s*[{\]]\s*(?:["}]|$)',
    "turtle": (
        rb"@prefix|@base|(?i:prefix|base)\s|\[|<[^>\n]*>\s*(?:[<{]|a\s|[\w.-]*:)"
        rb"|[\w.-]*:\S*\s+(?:a|[\w.-]*:\S+|<\S*>)\s"
    ),
}
# The signatures of files that are often mistaken for ontologies, with the error message for each.
_UNSUPPORTED_SIGNATURES = {
    rb"version https://git-lfs": "is a Git LFS pointer; fetch the content with git lfs pull",
    rb"(?i)<!doctype html|<html": "is an HTML document, not an ontology; download the raw file",
    rb"(?s).{257}ustar": "is a tar archive; extract it and specify one file",
    rb"\xff\xfe(?!<)|\xfe\xff(?!\x00<)": "is UTF-16 text; save it as UTF-8",
}


def read_triples(source: Source) -> "TripleTable":
    """Parse `source` in any supported syntax. If parsing fails, a merge conflict marker is reported as the cause."""
    try:
        table = _dispatch_by_syntax(source)
    except FormatError as error:
        if line_number := _find_conflict_marker(source):
            raise source.make_error(
                "contains a merge conflict marker; resolve the conflict first", line_number
            ) from error
        raise
    table.path = source.path
    return table


def _find_conflict_marker(source: Source) -> int | None:
    """Return the line number of the first merge conflict marker, or None."""
    line_number = 1
    with suppress(FormatError):
        for block in source.iterate_blocks(b"\n"):
            if b"<" * 7 in block and (match := re.search(CONFLICT_MARKER_PATTERN.encode(), block, re.MULTILINE)):
                return line_number + block.count(b"\n", 0, match.start())
            line_number += block.count(b"\n")
    return None


def _dispatch_by_syntax(source: Source) -> "TripleTable":
    content_start = re.sub(rb"^(?:\xef\xbb\xbf)?(?:\s+|[#!][^\r\n]*)*+", b"", source.read_head(), count=1)
    for signature, cause in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, content_start):
            raise source.make_error(cause)
    # Readers are imported lazily, so that a run imports only the libraries that its syntax needs.
    match next(
        (syntax for syntax, signature in _SYNTAX_SIGNATURES.items() if re.match(signature, content_start)), None
    ):
        case "xml":
            from ontogauge.formats.readers.xml_dispatch import read_xml

            return read_xml(source)
        case "obo":
            from ontogauge.formats.readers.obo.reader import read_obo

            return read_obo(source)
        case "turtle":
            from ontogauge.formats.readers.rdf import read_turtle

            return read_turtle(source)
        case "functional":
            from ontogauge.formats.readers.functional import read_functional

            return read_functional(decode_utf8(source.read(), source.name), source)
        case "manchester":
            from ontogauge.formats.readers.manchester import read_manchester

            return read_manchester(source)
        case "json":
            return _read_json(source)
    raise source.make_error(
        "not an ontology in a known syntax (RDF/XML, Turtle, N-Triples, JSON-LD, OBO, OBO Graphs JSON, OWL/XML, "
        "functional or Manchester)"
    )


def _read_json(source: Source) -> "TripleTable":
    """Parse `source` as OBO Graphs or as JSON-LD, depending on its keys."""
    from ontogauge.formats.io.nesting import check_bracket_depth

    data = source.read()
    check_bracket_depth(data, source)
    try:
        document: Any = json.loads(decode_utf8(data, source.name), parse_int=str)
    except json.JSONDecodeError as error:
        is_truncated = error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip())
        cause = f"not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting')}"
        raise source.make_error(cause + "; the file may be truncated" * is_truncated, error.lineno) from error
    if isinstance(document, dict) and ("graphs" in document or {"nodes", "edges"} <= document.keys()):
        from ontogauge.formats.readers.obographs import read_obographs

        return read_obographs(document, source)
    if b'"@' not in data:
        raise source.make_error("is JSON, but neither JSON-LD nor OBO Graphs")
    from ontogauge.formats.readers.rdf import read_jsonld

    del document
    return read_jsonld(data.removeprefix(b"\xef\xbb\xbf"), source)
