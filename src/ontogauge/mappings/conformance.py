"""Lossless conversion of any mapping set to valid SSSOM."""

import re
import uuid
from dataclasses import replace
from typing import Any

import polars as pl

from ontogauge.errors import emit_warning
from ontogauge.mappings.curies import convert_ids_to_curies
from ontogauge.mappings.mapping_set import MappingSet, get_optional_column
from ontogauge.mappings.vocabulary import (
    DATE_SLOTS,
    DEFAULT_PREFIXES,
    EXTENSION_COLUMNS,
    INVALID_VALUE_COLUMN_PREFIX,
    JUSTIFICATIONS,
    MALFORMED_MAPPINGS,
    ORCID_PATTERN,
    TOOL_NAME,
    UNSPECIFIED_LICENSE,
    UNSPECIFIED_MATCHING,
    WITHDRAWN_MAPPINGS,
)

_SSSOM_1_1_SLOTS = ["record_id", "predicate_type", "mapping_tool_id", "review_date", "reviewer_agreement"]
_DATE_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y")


def convert_to_valid_sssom(mappings: MappingSet) -> MappingSet:
    """Return `mappings` with the required metadata, CURIEs for all ids, and definitions of its extension slots."""
    mappings = replace(mappings, table=normalize_slot_values(mappings.table, mappings.source))
    mappings = convert_ids_to_curies(mappings, {})
    table, metadata, prefixes = mappings.table, dict(mappings.metadata), dict(mappings.prefixes)
    required_fields: dict[str, Any] = {"mapping_set_id": None, "license": UNSPECIFIED_LICENSE}
    metadata = required_fields | {
        name: value for name, value in metadata.items() if value or name not in required_fields
    }
    if not metadata["mapping_set_id"]:
        ids = pl.concat([table["subject_id"].fill_null(""), table["object_id"].fill_null("").alias("subject_id")])
        metadata["mapping_set_id"] = uuid.uuid5(uuid.NAMESPACE_URL, " ".join([*sorted(prefixes.values()), *ids])).urn
    if any(slot in table.columns and table[slot].count() for slot in _SSSOM_1_1_SLOTS):
        metadata.setdefault("sssom_version", "1.1")
    extension_slots = [
        slot
        for slot in (*EXTENSION_COLUMNS, WITHDRAWN_MAPPINGS, MALFORMED_MAPPINGS)
        if slot in {*table.columns, *metadata}
    ]
    if extension_slots:
        metadata["extension_definitions"] = add_extension_definitions(
            metadata.get("extension_definitions"), extension_slots
        )
        prefixes.setdefault(TOOL_NAME, DEFAULT_PREFIXES[TOOL_NAME])
    # Move the long fields to the end.
    metadata |= {slot: metadata.pop(slot) for slot in (WITHDRAWN_MAPPINGS, MALFORMED_MAPPINGS) if slot in metadata}
    return replace(mappings, metadata=metadata, prefixes=prefixes)


def add_extension_definitions(definitions: object, slots: list[str]) -> list[Any]:
    """Return `definitions`, the value of `extension_definitions`, with an entry for each of `slots` that has none."""
    entries = definitions if isinstance(definitions, list) else []
    defined_slots = {entry.get("slot_name") for entry in entries if isinstance(entry, dict)}
    new_entries = (
        {"slot_name": slot, "property": f"{TOOL_NAME}:{slot}"} for slot in slots if slot not in defined_slots
    )
    return [*entries, *new_entries]


def normalize_slot_values(table: pl.DataFrame, source: str) -> pl.DataFrame:
    """Normalize justifications, dates and person ids, and fill in a missing justification or reviewer.

    An invalid value is moved with a warning: a person's name to the `_label` slot, anything else to a `stated_` column.
    """
    for slot in (slot for slot in _SLOT_PARSERS if slot in table.columns and table[slot].count()):
        valid_values = _SLOT_PARSERS[slot](table[slot].cast(pl.String))
        invalid_values = table.select(pl.when(valid_values.is_null()).then(slot)).to_series()
        table = table.with_columns(valid_values.alias(slot))
        if invalid_values.count():
            label_slot = re.sub("_id$", "_label", slot)
            can_use_label_slot = (
                label_slot != slot
                and not table.filter(invalid_values.is_not_null())
                .select(get_optional_column(table, label_slot).count())
                .item()
            )
            fallback_column = label_slot if can_use_label_slot else INVALID_VALUE_COLUMN_PREFIX + slot
            table = table.with_columns(
                pl.coalesce(invalid_values, get_optional_column(table, fallback_column)).alias(fallback_column)
            )
            example = invalid_values.drop_nulls()[0]
            emit_warning(
                f"{source}: moved {invalid_values.count():,} invalid or ambiguous {slot} value(s), "
                f"such as {example!r}, to {fallback_column}"
            )
    table = table.with_columns(
        mapping_justification=get_optional_column(table, "mapping_justification").fill_null(UNSPECIFIED_MATCHING)
    )
    # SSSOM requires a reviewer for every review.
    is_reviewed = (
        get_optional_column(table, "review_date").is_not_null()
        | get_optional_column(table, "reviewer_agreement").is_not_null()
    )
    needs_reviewer = (
        is_reviewed
        & get_optional_column(table, "reviewer_id").is_null()
        & get_optional_column(table, "reviewer_label").is_null()
    )
    if table.select(needs_reviewer.any()).item():
        reviewer = (
            pl.when(needs_reviewer).then(pl.lit("unknown")).otherwise(get_optional_column(table, "reviewer_label"))
        )
        table = table.with_columns(reviewer_label=reviewer)
    return table


def _parse_justifications(values: pl.Series) -> pl.Series:
    curie_by_local_name = {curie.partition(":")[2].lower(): curie for curie in JUSTIFICATIONS}
    local_names = values.str.extract(r"([^:/]*)$").str.to_lowercase().str.replace_all(" ", "")
    return local_names.replace_strict(curie_by_local_name, default=None, return_dtype=pl.String)


def _parse_dates(values: pl.Series) -> pl.Series:
    """Return ISO dates. `1/2/2025` is parsed only if another value shows whether the day or the month comes first."""
    date_texts = values.str.extract(r"^(.*\b\d{4}\b.*?)(?:[T ]\d\d?:\d\d.*)?$")
    day_first_dates, month_first_dates, *unambiguous_dates = (
        date_texts.str.to_date(date_format, strict=False) for date_format in _DATE_FORMATS
    )
    day_first, month_first = pl.lit(day_first_dates), pl.lit(month_first_dates)
    is_day_first = (day_first.is_not_null() & month_first.is_null()).any()
    is_month_first = (month_first.is_not_null() & day_first.is_null()).any()
    is_unambiguous = (day_first == month_first).fill_null(True) | (is_day_first != is_month_first)
    slash_dates = pl.when(is_unambiguous).then(
        pl.when(is_day_first).then(pl.coalesce(day_first, month_first)).otherwise(pl.coalesce(month_first, day_first))
    )
    return pl.select(pl.coalesce(*unambiguous_dates, slash_dates).cast(pl.String)).to_series()


def _parse_person_ids(values: pl.Series) -> pl.Series:
    ids = values.str.replace_all(r"\s*\|\s*", "|").str.replace_all(rf"(^|\|)({ORCID_PATTERN})", "${1}orcid:${2}")
    return pl.select(pl.when(ids.str.contains(r"^\S+:\S+$")).then(ids)).to_series()


# Each parser returns its slot's values in SSSOM syntax, and null for an invalid value.
_SLOT_PARSERS = {
    "mapping_justification": _parse_justifications,
    **dict.fromkeys(DATE_SLOTS, _parse_dates),
    **dict.fromkeys(["author_id", "reviewer_id", "creator_id"], _parse_person_ids),
}
