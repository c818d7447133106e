"""Regex-based lookup of the line that describes each entity, for syntaxes whose parsers report no line numbers."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.io.source import open_source
from ontogauge.ontology.ids import WELL_KNOWN_PREFIXES, extract_local_name

_IDENTIFIER_PATTERN = r"(<[^<>]*>|[^\s()<>\[\]\"';,#]+)"
_TURTLE_PATTERNS = [
    rf"^\s*{_IDENTIFIER_PATTERN}\s+(?:a|rdf:type|<\S*#type>)\s",
    rf"^{_IDENTIFIER_PATTERN}(?:\s|$)",
    rf"\.\s+{_IDENTIFIER_PATTERN}\s+a\s",
    rf"^\s*{_IDENTIFIER_PATTERN}\s",
]
_JSON_PATTERNS = [r'"@?id"\s*:\s*"([^"]*)"\s*,', r'"@?id"\s*:\s*"([^"]*)"']
_RDF_ABOUT_PATTERN = r"""\b(?:about|ID)\s*=\s*["']([^"']*)["']"""
# Per syntax, the patterns that capture the entity at the start of its description, in priority order.
_ENTITY_PATTERNS = {
    "rdfxml": [_RDF_ABOUT_PATTERN + r"[^/<>]*(?:>|$)", _RDF_ABOUT_PATTERN],
    "owlxml": [r'\b(?:IRI|abbreviatedIRI|ontologyIRI)="([^"]*)"'],
    "turtle": _TURTLE_PATTERNS,
    "ntriples": _TURTLE_PATTERNS[:2],
    "functional": [
        rf"^# [A-Za-z ]+: {_IDENTIFIER_PATTERN} \(",  # Protégé and ROBOT write this above an entity's axioms.
        rf"(?:Declaration\(\s*\w+|Ontology)\(\s*{_IDENTIFIER_PATTERN}",
        rf"\(\s*{_IDENTIFIER_PATTERN}",
    ],
    "manchester": [rf"^\s*(?:Class|\w+Property|Individual|Datatype|Ontology):\s*{_IDENTIFIER_PATTERN}"],
    "jsonld": _JSON_PATTERNS,
    "obographs": _JSON_PATTERNS,
}
_TEXT = pl.col("text")
_IDENTIFIER = pl.col("identifier")


def scan_line_numbers(path: Path | None, syntax: str, prefixes: Mapping[str, str]) -> pl.DataFrame:
    """Return `iri` and `line` of each match in the file at `path`, in priority order.

    If an identifier cannot be expanded with `prefixes`, `iri` holds its local name.
    """
    text = ""
    if path:
        with suppress(FormatError), open_source(path) as source:
            text = source.read().decode(errors="replace")
    lines = pl.Series("text", text.split("\n")).to_frame().with_row_index("line", 1)
    # Of several occurrences, the least indented one is the description.
    indent = _TEXT.str.len_bytes() - _TEXT.str.strip_chars_start().str.len_bytes()
    matches = pl.concat(
        lines.filter(_TEXT.str.contains(pattern))
        .select("line", identifier=_TEXT.str.extract_all(pattern), indent=indent)
        .explode("identifier")
        .sort("indent", "line")
        .with_columns(_IDENTIFIER.str.extract(pattern).str.strip_chars("<>"))
        for pattern in _ENTITY_PATTERNS[syntax]
    )
    prefix, local_id = (_IDENTIFIER.str.splitn(":", 2).struct[index] for index in (0, 1))
    expanded_iri = prefix.replace_strict(WELL_KNOWN_PREFIXES | dict(prefixes), default=None) + local_id
    short_name = extract_local_name(_IDENTIFIER.str.replace(r"^&[^;]*;", ""))
    if syntax == "obographs":
        short_name = _IDENTIFIER.str.replace(":", "_", literal=True)
    full_iri = pl.when(_IDENTIFIER.str.contains(r"^(?:\w+://|urn:)")).then(_IDENTIFIER)
    return matches.select("line", iri=pl.coalesce(expanded_iri, full_iri, short_name))


def lookup_line_numbers(iris: pl.Series, line_table: pl.DataFrame) -> pl.Series:
    """Return the first `line` in `line_table` for each of `iris`, or else for its local name, or else null."""
    keys = iris.cast(pl.String).to_frame("iri").with_columns(local_name=extract_local_name(pl.col("iri")))
    line_table = line_table.filter(pl.col("iri").is_in(pl.concat(list(keys)).implode())).unique("iri", keep="first")
    lines = pl.all().replace_strict(line_table["iri"], line_table["line"], default=None, return_dtype=pl.UInt32)
    return keys.select(line=pl.coalesce(lines)).to_series()
