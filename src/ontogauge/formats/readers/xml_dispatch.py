"""The common entry point for RDF/XML and OWL/XML: tokenization, then dispatch by root element."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import TYPE_CHECKING

from ontogauge.formats.io.source import Source, align_chunks, prefetch_items
from ontogauge.formats.io.xml import NormalizationRequiredError, check_well_formed, normalize_xml
from ontogauge.runtime.formatting import truncate_text

if TYPE_CHECKING:
    from ontogauge.formats.io.xml_elements import ElementTable
    from ontogauge.formats.triples import TripleTable

_WHITESPACE_OR_COMMENTS_PATTERN = rb"(?:\s|<!--(?s:.*?)-->)*+"
# Editors declare entities to abbreviate namespaces. These contain no markup, so string replacement can expand them.
_SIMPLE_ENTITY_PATTERN = rb"""<!ENTITY\s+([\w.-]+)\s+["']([^"'<>&%\s]*)["']\s*>"""
_SIMPLE_PROLOG_PATTERN = (
    rb"(?:\xef\xbb\xbf)?(?:<\?xml\s+version=.1\.\d.(?i:\s+encoding=.utf-?8.)?(?:\s+standalone=.\w+.)?\s*\?>)?"
    rb"%b(?:<!DOCTYPE\s+[\w:]+\s*\[(?P<entities>(?:\s*%b){0,100})\s*\]\s*>%b)?(?=<[^!?\x00])"
) % (_WHITESPACE_OR_COMMENTS_PATTERN, _SIMPLE_ENTITY_PATTERN, _WHITESPACE_OR_COMMENTS_PATTERN)
_PREFETCH_BLOCK_COUNT = 8


def read_xml(source: Source) -> "TripleTable":
    """Parse RDF/XML or OWL/XML. Tokenize the raw bytes if possible; otherwise normalize them with libxml2 first."""
    if prolog := re.match(_SIMPLE_PROLOG_PATTERN, source.read_head()):
        with (
            suppress(NormalizationRequiredError),
            prefetch_items(_iterate_body_blocks(source, prolog), _PREFETCH_BLOCK_COUNT) as body_blocks,
        ):
            # Imported late: libxml2 checks a file of typical size in the background while polars is imported.
            from ontogauge.formats.io.xml_elements import parse_blocks

            with closing(parse_blocks(body_blocks, source)) as blocks:
                return _dispatch_by_root(blocks, source)
    try:
        with prefetch_items(normalize_xml(source.iterate_chunks(), source.name), _PREFETCH_BLOCK_COUNT) as documents:
            from ontogauge.formats.io.xml_elements import parse_document

            return _dispatch_by_root((parse_document(document, source) for document in documents), source)
    except NormalizationRequiredError as error:
        raise source.make_error("not valid XML: the name of an element or an attribute is malformed") from error


def _iterate_body_blocks(source: Source, prolog: re.Match[bytes]) -> Iterator[bytes]:
    """Yield the content after `prolog` in blocks that end with `<`, with LF line endings and entities expanded."""
    entities, bytes_to_skip = re.findall(_SIMPLE_ENTITY_PATTERN, prolog["entities"] or b""), prolog.end()
    for block in align_chunks(b"<", check_well_formed(source.iterate_chunks(), source.name), source):
        block, bytes_to_skip = block[bytes_to_skip:], max(0, bytes_to_skip - len(block))
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        for name, value in entities:
            block = block.replace(b"&%b;" % name, value)
        if len(block) > 1:
            yield block


def _dispatch_by_root(blocks: Iterator["ElementTable"], source: Source) -> "TripleTable":
    from ontogauge.formats.readers.rdfxml import read_rdfxml
    from ontogauge.ontology.vocabulary import OWL, RDF

    first_block = next(blocks)
    root_tag = int(first_block.tag_indices[0])
    root_name = first_block.tags.names[root_tag]
    if root_name == OWL + "Ontology" and first_block.tags.get_attribute(RDF + "about")[root_tag] is None:
        from ontogauge.formats.readers.owlxml import read_owlxml

        return read_owlxml(chain([first_block], blocks), source)
    if root_name != RDF + "RDF" and (RDF not in first_block.tags.prefixes.values() or root_name.endswith("html")):
        raise source.make_error(
            f"is XML, but neither RDF/XML nor OWL/XML: its root element is {truncate_text(root_name, 200)!r}"
        )
    return read_rdfxml(chain([first_block], blocks), source)
