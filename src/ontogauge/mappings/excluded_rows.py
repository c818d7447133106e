"""Withdrawn and malformed rows, which are excluded from the table and stored in the SSSOM metadata, one per line.

Each line is a URL query string, because that contains no commas or quotation marks for a spreadsheet to alter.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

import polars as pl

from ontogauge.errors import emit_warning
from ontogauge.mappings.mapping_set import MappingSet, apply_mapping_schema, is_literal
from ontogauge.mappings.vocabulary import ENDPOINTS, MALFORMED_MAPPINGS, NUMERIC_SLOTS

_MAX_LISTED_ITEMS = 20


def serialize_rows(rows: pl.DataFrame) -> str:
    """Return one query string per line for `rows`, omitting null cells."""
    records = ({name: value for name, value in row.items() if value is not None} for row in rows.iter_rows(named=True))
    return "".join(urlencode(record, safe=":/") + "\n" for record in records)


def deserialize_rows(text: str) -> pl.DataFrame:
    """Parse the output of `serialize_rows` into a table that has at least the columns of `MAPPING_SCHEMA`."""
    rows = [dict(parse_qsl(line)) for line in text.split()]
    table = pl.DataFrame(rows, dict.fromkeys((name for row in rows for name in row), pl.String))
    numeric_columns = (pl.col(name).cast(pl.Float64, strict=False) for name in NUMERIC_SLOTS if name in table.columns)
    return apply_mapping_schema(table.with_columns(numeric_columns))


def merge_serialized_rows(texts: Iterable[str]) -> str:
    """Concatenate outputs of `serialize_rows`, dropping duplicate rows."""
    return "".join(f"{line}\n" for line in dict.fromkeys(line for text in texts for line in text.split()))


def exclude_malformed_rows(mappings: MappingSet, error_conditions: Mapping[str, pl.Expr]) -> MappingSet:
    """Move the rows that lack an endpoint or meet one of `error_conditions` to the metadata, with a warning.

    The key of the first condition that a row meets is stored with the row, so those keys are part of the output.
    """
    table = mappings.propagate_metadata().table
    missing_id_conditions = {
        f"{endpoint}_id is missing": pl.col(f"{endpoint}_id").is_null() & ~is_literal(table, endpoint)
        for endpoint in ENDPOINTS
    }
    conditions = {**error_conditions, **missing_id_conditions}
    first_error = pl.coalesce(pl.when(condition).then(pl.lit(error)) for error, condition in conditions.items())
    errors = table.select(error=first_error).to_series()
    if not errors.count():
        return mappings
    malformed_rows = mappings.table.with_columns(malformed=errors).filter(errors.is_not_null())
    for error, line_numbers in malformed_rows.group_by("malformed", maintain_order=True).agg("line").iter_rows():
        emit_warning(f"{mappings.source}: {format_line_numbers(line_numbers)}: malformed mapping skipped: {error}")
    serialized_rows = merge_serialized_rows(
        [str(mappings.metadata.get(MALFORMED_MAPPINGS, "")), serialize_rows(malformed_rows.drop("line"))]
    )
    return replace(
        mappings,
        table=mappings.table.filter(errors.is_null()),
        metadata={**mappings.metadata, MALFORMED_MAPPINGS: serialized_rows},
    )


def format_line_numbers(line_numbers: list[int]) -> str:
    return format_truncated_list([f"line {line_number}" for line_number in line_numbers])


def format_truncated_list(items: list[str], separator: str = ", ", max_items: int = _MAX_LISTED_ITEMS) -> str:
    """Join the first `max_items` of `items`, and append the count of the remainder."""
    suffix = f" and {len(items) - max_items:,} more" if len(items) > max_items else ""
    return separator.join(items[:max_items]) + suffix
