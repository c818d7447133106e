"""The entry point of the OBO reader."""

import re

import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.io.source import Source
from ontogauge.formats.readers.obo.annotations import AnnotationParser
from ontogauge.formats.readers.obo.clauses import TAG_GROUPS, ClauseParser
from ontogauge.formats.readers.obo.lines import LineTable
from ontogauge.formats.readers.obo.stanzas import StanzaTable
from ontogauge.formats.readers.obo.truncation import detect_truncation
from ontogauge.formats.readers.obo.typos import report_typos, restore_tags
from ontogauge.formats.readers.obo.values import parse_unquoted_string, unescape_values
from ontogauge.formats.triples import TripleTable, build_triples
from ontogauge.ontology import vocabulary

_HEADER_TAGS = ("idspace", "ontology", "data-version", "import")
# Each of these tags is a group of its own in the `LineTable`.
_SINGLETON_TAGS = ("id", "is_metadata_tag", "owl-axioms", *_HEADER_TAGS)


def read_obo(source: Source) -> TripleTable:
    """Parse `source`. Invalid lines and stanzas are skipped and recorded as diagnostics."""
    lines, table = LineTable(source, TAG_GROUPS | {tag: [tag] for tag in _SINGLETON_TAGS}), TripleTable("obo")
    stanzas = StanzaTable(lines)
    clause_parser = ClauseParser(lines, stanzas, source.is_legacy_mode)
    table.add_triples(
        build_triples(stanzas.entities["subject"], vocabulary.TYPE, stanzas.entities["type"]).drop_nulls("subject")
    )
    for tag, predicate in (("data-version", vocabulary.OWL + "versionInfo"), ("import", vocabulary.OWL + "imports")):
        if values := lines.get_header_values(tag):
            subjects, objects = (
                pl.Series([stanzas.ontology_iri] * len(values)),
                parse_unquoted_string(pl.Series(values)),
            )
            table.add_triples(build_triples(subjects, predicate, objects, None if tag == "import" else ""))
    for tag in filter(lines.__contains__, _HEADER_TAGS):
        misplaced_rows = lines[tag].filter(pl.col("stanza") > 0).with_columns(value=f"{tag}: " + pl.col("value"))
        lines.report_rows("skipped_line", misplaced_rows, "header tag inside a stanza; move it above the first stanza")
    for group in filter(lines.__contains__, TAG_GROUPS):
        table.add_triples(_parse_group(group, clause_parser, lines, table))
    report_typos(lines)
    if evidence := detect_truncation(lines):
        last_row = pl.DataFrame({"line": [lines.last_line_number], "value": [lines.unterminated_line]})
        message = f"the file may be truncated: it has no final line break, and {evidence}"
        lines.report_rows("truncated", last_row, message)
    if "owl-axioms" in lines and not source.is_legacy_mode:
        _add_owl_axioms(table, lines, stanzas.ontology_iri, source)
    table.add_deferred(AnnotationParser(lines, stanzas, clause_parser).generate_triples)
    table.prefixes, table.get_entity_lines = dict(stanzas.prefixes.declared), stanzas.get_heading_lines
    table.diagnostics = lines.diagnostics
    return table


def _parse_group(group: str, clause_parser: ClauseParser, lines: LineTable, table: TripleTable) -> pl.DataFrame:
    """Return the main triples of the valid clauses in `group` and report the others. Add expressions to `table`."""
    rows = clause_parser.get_rows(group)
    triples = clause_parser.parse_rows(group, rows, table.add_triples)
    if any(column.has_nulls() for column in triples[:, :3]):
        is_invalid = triples.select(pl.any_horizontal(pl.exclude("suffix").is_null())).to_series()
        lines.report_rows("skipped_line", restore_tags(rows.filter(is_invalid), group), "incomplete value")
        return triples.filter(~is_invalid)
    return triples


def _add_owl_axioms(table: TripleTable, lines: LineTable, ontology_iri: str, source: Source) -> None:
    """Merge each `owl-axioms` value into `table`: a functional syntax document with axioms that OBO cannot express."""
    from ontogauge.formats.readers.functional import read_functional

    for row in lines["owl-axioms"].iter_slices(1):
        abbreviated_row = row.with_columns(value=pl.lit("owl-axioms"))
        try:
            embedded_table = read_functional(unescape_values(row["value"])[0], source, ontology_iri=ontology_iri)
        except FormatError as error:
            cause = re.sub(r"^: (line \d+: )?", "", str(error).removeprefix(source.name))
            lines.report_rows("skipped_line", abbreviated_row, f"invalid owl-axioms value: {cause}")
            continue
        for diagnostic in embedded_table.diagnostics:
            lines.report_rows("skipped_line", row.with_columns(value=pl.lit(diagnostic.text)), diagnostic.message)
        table.merge_embedded(embedded_table, f"owl{row['line'][0]}")
