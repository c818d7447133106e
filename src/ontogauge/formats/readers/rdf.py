"""Readers for N-Triples, Turtle and JSON-LD."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from operator import attrgetter

import polars as pl
import pyoxigraph

from ontogauge.formats.io.lines import decode_lines
from ontogauge.formats.io.nesting import check_triple_term_depth
from ontogauge.formats.io.source import Source, make_text_too_long_error, prefetch_items
from ontogauge.formats.triples import STRING_DATATYPES, TripleTable
from ontogauge.runtime.formatting import truncate_text

_TRIPLE_BATCH_SIZE = 50_000
_IRI_PATTERN = r"<[A-Za-z][A-Za-z0-9+.-]*:[^<>\\ \x22]*>"
_RESOURCE_PATTERN = rf"(?:{_IRI_PATTERN}|_:[A-Za-z0-9_]+)"
_STRING_PATTERN = r'"(?:[^"\\\x00-\x1f]|\\[tbnrf"\\]|\\u(?:[0-9a-cA-CefEF][0-9a-fA-F]|[dD][0-7])[0-9a-fA-F]{2})*"'
_CANONICAL_LINE_PATTERN = (
    rf"^{_RESOURCE_PATTERN} {_IRI_PATTERN} "
    rf"(?:{_RESOURCE_PATTERN}|{_STRING_PATTERN}(?:@[A-Za-z0-9-]+|\^\^{_IRI_PATTERN})?) \.$"
)
_LINE = pl.col("line")


def read_turtle(source: Source) -> TripleTable:
    """Parse Turtle, TriG or N-Triples. N-Triples in canonical layout takes a fast path without pyoxigraph."""
    if re.match(rb"(?:#.*\n|\s)*(?:<\S+>|_:\S+) <\S+> .* \.\r?(?:\n|$)", source.read_head()) and (
        table := _read_canonical_ntriples(source)
    ):
        return table
    chunks = (check_triple_term_depth(chunk, source) for chunk in source.iterate_chunks())
    first_chunk = next(chunks).removeprefix(b"\xef\xbb\xbf")
    stream = io.BufferedReader(_ChunkStream(chain([first_chunk], chunks)))
    return _parse_with_oxigraph(stream, pyoxigraph.RdfFormat.TRIG, "turtle", source)


def read_jsonld(data: bytes, source: Source) -> TripleTable:
    """Parse JSON-LD. A remote `@context` is an error and is never fetched."""
    return _parse_with_oxigraph(io.BytesIO(data), pyoxigraph.RdfFormat.JSON_LD, "jsonld", source)


def _read_canonical_ntriples(source: Source) -> TripleTable | None:
    """Return the triples of `source`, or None if a line does not match `_CANONICAL_LINE_PATTERN`."""

    def iterate_line_blocks() -> Iterator[tuple[pl.DataFrame, bool]]:
        first_line_number = 1
        for block in source.iterate_blocks(b"\n"):
            lines = decode_lines(block, source, first_line_number).to_frame()
            first_line_number += lines.height
            lines = lines.filter(_LINE != "", ~_LINE.str.starts_with("#"))
            yield lines, lines["line"].str.contains(_CANONICAL_LINE_PATTERN).all()

    table = TripleTable("ntriples")
    with prefetch_items(iterate_line_blocks()) as blocks:
        for lines, is_canonical in blocks:
            if not is_canonical:
                return None
            table.add_triples(_parse_triple_lines(lines.select(_LINE.str.strip_suffix(" ."))))
    return table


def _parse_with_oxigraph(
    stream: io.BufferedIOBase, rdf_format: pyoxigraph.RdfFormat, syntax: str, source: Source
) -> TripleTable:
    table = TripleTable(syntax)
    try:
        quads = pyoxigraph.parse(stream, rdf_format, base_iri=source.base_iri, lenient=True)  # type: ignore[arg-type]
        lines = map(str, map(attrgetter("triple"), quads))
        while batch := list(islice(lines, _TRIPLE_BATCH_SIZE)):
            table.add_triples(_parse_triple_lines(pl.DataFrame({"line": batch})))
    except SyntaxError as error:
        if "remote context" in error.msg:
            raise source.make_error("a remote @context is not supported; embed the context in the file") from error
        cause = re.sub(r"^Parser error (at|between) .*?: ", "", error.msg)
        if re.search("(?i)unexpected end|EOF", cause):
            cause += "; the file may be truncated"
        syntax_name = "JSON-LD" if syntax == "jsonld" else "Turtle or N-Triples"
        raise source.make_error(
            f"not valid {syntax_name}: {truncate_text(' '.join(cause.split()), 300)}", error.lineno
        ) from error
    except pl.exceptions.ComputeError as error:
        raise source.make_error("a language tag or a datatype IRI contains a quotation mark") from error
    except MemoryError as error:
        if "buffer" not in str(error):
            raise
        raise make_text_too_long_error(source.name) from error
    table.prefixes = quads.prefixes
    return table


def _parse_triple_lines(lines: pl.DataFrame) -> pl.DataFrame:
    """Parse the column `line`, canonical N-Triples without the final ` .`, into a table with `TRIPLE_SCHEMA`."""

    def split_column(column: str, separator: str, *names: str) -> pl.Expr:
        return pl.col(column).str.splitn(separator, 2).struct.rename_fields(names).struct.unnest()

    def strip_angle_brackets(column: str) -> pl.Expr:
        return pl.col(column).str.strip_prefix("<").str.strip_suffix(">")

    rows = lines.select(split_column("line", " <", "subject", "rest")).select(
        strip_angle_brackets("subject"), split_column("rest", "> ", "predicate", "object")
    )
    objects = pl.col("object")
    is_literal = objects.str.starts_with('"')
    resource_rows = rows.filter(~is_literal).with_columns(
        strip_angle_brackets("object"), suffix=pl.lit(None, pl.String)
    )
    # A datatype or language tag contains no quotation mark, so the suffix is what follows the last one.
    suffixes = objects.str.extract(r'[^"]*$', 0)
    literal_rows = (
        rows.filter(is_literal)
        .with_columns(suffix=suffixes)
        .with_columns(
            objects.str.strip_suffix(pl.col("suffix")).str.strip_prefix('"').str.strip_suffix('"'),
            pl.col("suffix").replace([f"^^<{datatype}>" for datatype in STRING_DATATYPES], ""),
        )
    )
    has_escapes = objects.str.contains("\\", literal=True)
    unescaped_rows = literal_rows.filter(has_escapes).with_columns(
        object=('"' + objects + '"').str.json_decode(pl.String)
    )
    return pl.concat([resource_rows, literal_rows.filter(~has_escapes), unescaped_rows])


class _ChunkStream(io.RawIOBase):
    """A readable stream over an iterator of byte chunks."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current_chunk = chunks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if byte_count := self._current_chunk.readinto(buffer):
            return byte_count
        self._current_chunk = io.BytesIO(next(self._chunks, b""))
        return self._current_chunk.readinto(buffer)
