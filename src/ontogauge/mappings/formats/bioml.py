"""Bio-ML tables: `SrcEntity`, `TgtEntity`, and `Score` or `TgtCandidates`."""

import ast
from dataclasses import replace

import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.tables import format_table, parse_table
from ontogauge.mappings.excluded_rows import exclude_malformed_rows
from ontogauge.mappings.mapping_set import MappingSet, apply_mapping_schema

_COLUMN_ALIASES = {"srcentity": "subject_id", "tgtentity": "object_id", "score": "confidence"}


def parse_bioml(text: str, source: str) -> MappingSet:
    """Parse a Bio-ML table. A `TgtCandidates` column becomes `MappingSet.candidates`."""
    table = parse_table(
        text, source, ["subject_id", "object_id"], numeric_columns=["confidence"], aliases=_COLUMN_ALIASES
    )
    mappings = exclude_malformed_rows(MappingSet(apply_mapping_schema(table), source=source), {})
    if "tgtcandidates" not in table.columns:
        return mappings
    queries = mappings.table.select("line", "subject_id", "object_id", "tgtcandidates")
    rows = [
        (subject_id, reference_id, *candidate)
        for line_number, subject_id, reference_id, cell in queries.iter_rows()
        for candidate in _parse_candidates(cell, f"{source}: line {line_number}")
    ]
    schema = {"subject_id": pl.String, "reference_id": pl.String, "object_id": pl.String, "confidence": pl.Float64}
    candidates = apply_mapping_schema(pl.DataFrame(rows, schema, orient="row"))
    return replace(mappings, table=mappings.table.drop("tgtcandidates"), candidates=candidates)


def serialize_bioml(assertions: pl.DataFrame, separator: str) -> str:
    """Return `assertions`, rows of `MappingSet.get_assertions`, as a Bio-ML table. A null confidence is 1."""
    score = pl.col("confidence").fill_null(1).round(3)
    return format_table(assertions.select(SrcEntity="subject", TgtEntity="object", Score=score), separator)


def _parse_candidates(cell: str | None, location: str) -> list[tuple[str, float | None]]:
    """Parse `cell`, a Python literal that lists IRIs in rank order, or (IRI, score) pairs."""
    try:
        items = ast.literal_eval(cell or "[]")
        if not isinstance(items, list | tuple):
            raise TypeError
        return [(item, None) if isinstance(item, str) else (str(item[0]), float(item[1])) for item in items]
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError) as error:
        raise FormatError(f"{location}: TgtCandidates must be a list of IRIs or of (IRI, score) pairs") from error
