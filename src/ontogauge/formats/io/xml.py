"""XML parsing with libxml2: internal entities only, no network access, and limits on expansion and depth."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from lxml import etree

from ontogauge.errors import FormatError
from ontogauge.runtime.output import PathLike

Element = Any
# Do not add `collect_ids=False`: it makes libxml2 read an external DTD.
_PARSER_OPTIONS = {
    "resolve_entities": "internal",
    "no_network": True,
    "load_dtd": False,
    "remove_comments": True,
    "remove_pis": True,
    # Raises the depth limit from 256 to 2,048. Before libxml2 2.11 it also disabled the entity expansion limit.
    "huge_tree": etree.LIBXML_VERSION >= (2, 11),
}
# Positions and API hints, which are removed from libxml2's error messages.
_ERROR_SUFFIX_PATTERN = r",\s*(line \d+, column \d+|see xml\w+\.|(use|try) XML_PARSE_HUGE( option)?)"


class NormalizationRequiredError(Exception):
    """The columnar tokenizer cannot handle this XML until `normalize_xml` has rewritten it."""


def parse_xml(data: bytes, source_name: PathLike) -> Element:
    """Parse a complete document and return its root element. Comments are dropped."""
    with _translate_syntax_errors(source_name):
        return etree.fromstring(data, etree.XMLParser(**_PARSER_OPTIONS))


def check_well_formed(chunks: Iterable[bytes], source_name: PathLike) -> Iterator[bytes]:
    """Yield each of `chunks` after libxml2 has parsed it without error. No tree is built."""
    parser = etree.XMLParser(target=_NullTarget(), **_PARSER_OPTIONS)
    with _translate_syntax_errors(source_name):
        for chunk in chunks:
            _call_parser(parser, parser.feed, chunk)
            yield chunk
        _call_parser(parser, parser.close)


def normalize_xml(chunks: Iterable[bytes], source_name: PathLike) -> Iterator[bytes]:
    """Yield the document as several normalized documents, each with the same root and a run of its children.

    They are UTF-8, have no DTD, comments or CDATA, and contain `<` and `>` only as tag delimiters. The full tree is
    never in memory.
    """
    # Events are needed only to obtain the root; one event per element would be slow.
    parser = etree.XMLPullParser(events=["start"], tag=["{*}RDF", "{*}Ontology"], **_PARSER_OPTIONS)
    root: Element = None
    with _translate_syntax_errors(source_name):
        for chunk in chunks:
            _call_parser(parser, parser.feed, chunk)
            for _, element in parser.read_events():
                if root is None:
                    root = element.getroottree().getroot()
                    empty_root = copy(root)
                    del empty_root[:]
            if root is not None and len(root) > 1:
                batch_root = copy(empty_root)
                batch_root.extend(root[:-1])
                yield etree.tostring(batch_root, encoding="utf-8")
        final_root = _call_parser(parser, parser.close)
        if final_root is None and root is None:
            raise FormatError(f"{source_name}: not valid XML: a namespace name is not a valid IRI")
        yield etree.tostring(root if final_root is None else final_root, encoding="utf-8")


def _call_parser(parser: etree.XMLParser, method: Callable[..., Element], *arguments: bytes) -> Element:
    """Call `method` of `parser` and raise the first logged error.

    Invalid namespace URIs are tolerated, because real files have namespaces with spaces or accents.
    """
    result = None
    try:
        result = method(*arguments)
    except etree.XMLSyntaxError:
        if not parser.feed_error_log.filter_from_errors():
            raise
    for entry in parser.feed_error_log.filter_from_errors():
        if entry.type != etree.ErrorTypes.WAR_NS_URI:
            raise etree.XMLSyntaxError(entry.message, entry.type, entry.line, entry.column)
    return result


class _NullTarget:
    """A parser target without event methods, for which libxml2 builds no tree."""

    def close(self) -> None:
        pass


@contextmanager
def _translate_syntax_errors(source_name: PathLike) -> Iterator[None]:
    """Re-raise `XMLSyntaxError` as a one-line `FormatError`. Baselines store this message for a malformed catalog."""
    try:
        yield
    except etree.XMLSyntaxError as error:
        cause = " ".join(re.sub(_ERROR_SUFFIX_PATTERN, "", error.msg).split())
        if re.match("Premature end|Couldn't find end|AttValue: ' expected|.* not terminated", cause):
            cause += "; the file may be truncated"
        raise FormatError(f"{source_name}: line {max(error.lineno, 1)}: not valid XML: {cause}") from error
