"""Phenotypic features from GA4GH phenopackets in JSON: one packet, a family, a cohort, or a directory of such files."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ontogauge.errors import FormatError, emit_warning
from ontogauge.formats.io.source import decode_utf8, read_bytes
from ontogauge.runtime.output import PathLike

_SCHEMA = {"set_id": pl.String, "term_id": pl.String, "excluded": pl.String}
_MEMBER_KEYS = ("members", "proband", "relatives")
# The JSON mapping of Protocol Buffers accepts both spellings of a field name.
_FEATURE_KEYS = ("phenotypicFeatures", "phenotypic_features")


@dataclass(frozen=True)
class _Phenopacket:
    id: str
    file_name: str
    features: list[tuple[str, str]]  # (term id, unparsed value of `excluded`)


def parse_phenopackets(text: str, source: PathLike) -> pl.DataFrame:
    """Return `set_id`, `term_id` and `excluded` for one JSON document.

    A phenopacket without features has one row with a null `term_id`.
    """
    return _build_feature_table(_parse_document(text, source, Path(source).name))


def read_phenopacket_directory(directory: Path) -> pl.DataFrame:
    """Parse every JSON file under `directory` as `parse_phenopackets` does. Skip an unreadable file with a warning."""
    packets = []
    for path in sorted(directory.rglob("*")):
        relative_path = path.relative_to(directory)
        # Hidden files include the AppleDouble files that macOS adds to archives.
        is_hidden = any(part[0] == "." for part in relative_path.parts)
        if relative_path.name.lower().endswith((".json", ".json.gz")) and not is_hidden:
            try:
                packets += _parse_document(decode_utf8(read_bytes(path), path), path, relative_path.as_posix())
            except FormatError as error:
                emit_warning(f"{error}; the file is skipped")
    if not packets:
        raise FormatError(f"{directory}: the directory contains no *.json file with a phenopacket")
    return _build_feature_table(packets)


def _parse_document(text: str, source: PathLike, file_name: str) -> list[_Phenopacket]:
    try:
        packets = [_parse_packet(fields, file_name) for fields in _iterate_packets(json.loads(text))]
    except json.JSONDecodeError as error:
        raise FormatError(f"{source}: line {error.lineno}: not valid JSON: {error.msg}") from error
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise FormatError(f"{source}: is not a phenopacket, a family or a cohort") from error
    if not packets:
        raise FormatError(f"{source}: contains no phenopacket")
    return packets


def _iterate_packets(document: Any) -> Iterator[dict[str, Any]]:
    """Yield the phenopackets in `document`, descending into lists, families and cohorts."""
    if isinstance(document, list):
        for member in document:
            yield from _iterate_packets(member)
    elif members := [document[key] for key in _MEMBER_KEYS if document.get(key)]:
        yield from _iterate_packets(members)
    elif document.keys() & {"id", "subject", *_FEATURE_KEYS}:
        yield document


def _parse_packet(fields: dict[str, Any], file_name: str) -> _Phenopacket:
    features = [
        # Schema version 1 uses `negated`.
        (feature["type"]["id"].strip(), str(feature.get("excluded") or feature.get("negated") or ""))
        for key in _FEATURE_KEYS
        for feature in fields.get(key) or ()
        if (feature.get("type") or {}).get("id")
    ]
    packet_id = str(fields.get("id") or (fields.get("subject") or {}).get("id") or file_name)
    return _Phenopacket(packet_id, file_name, features)


def _build_feature_table(packets: list[_Phenopacket]) -> pl.DataFrame:
    """Return one row per feature. Packets with the same id are different individuals, so each gets its own `set_id`."""
    packet_id_counts = Counter(packet.id for packet in packets)
    set_id_counts = Counter[str]()
    rows = list[tuple[str | None, ...]]()
    for packet in packets:
        set_id = packet.id if packet_id_counts[packet.id] == 1 else f"{packet.id} in {packet.file_name}"
        set_id_counts[set_id] += 1
        set_id += f" ({set_id_counts[set_id]})" if set_id_counts[set_id] > 1 else ""
        rows += [(set_id, *feature) for feature in packet.features] or [(set_id, None, None)]
    return pl.DataFrame(rows, _SCHEMA, orient="row")
