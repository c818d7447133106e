"""Reading of mapping files, with the format detected from the content."""

import os
import re
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import polars as pl

from ontogauge.errors import MissingHeaderError, OntogaugeError
from ontogauge.formats.frames import FRAME_SOURCE_NAME, Frame, PandasData, get_attached_result, to_polars
from ontogauge.formats.io.source import decode_utf8, read_bytes
from ontogauge.formats.tables import format_table, read_table_text
from ontogauge.mappings.formats.alignment import parse_alignment
from ontogauge.mappings.formats.bioml import parse_bioml
from ontogauge.mappings.formats.sssom import parse_sssom
from ontogauge.mappings.formats.sssom_metadata import parse_metadata
from ontogauge.mappings.mapping_set import MappingSet
from ontogauge.runtime.formatting import format_list
from ontogauge.runtime.output import PathLike

_BIOML_SIGNATURE = r"(?im)^[^#\n]*\bSrcEntity\b"
_SNIFF_LENGTH = 100_000  # Characters.
_KEY_COLUMNS = ("subject_id", "object_id", "text")


@runtime_checkable
class HasMappingSet(Protocol):
    """A result that can be written as mappings: `Mappings` or `Annotations`."""

    @property
    def mapping_set(self) -> MappingSet:
        """The result as an SSSOM mapping set."""


MappingSource = MappingSet | HasMappingSet | Frame | PathLike


def read_mappings(path: PathLike) -> MappingSet:
    """Read a mapping file. A malformed row is skipped, with a warning that gives its line.

    Args:
        path: a file of SSSOM/TSV, Alignment RDF or Bio-ML TSV. The format is detected from the content.
    """
    source = str(path)
    data = read_table_text(path, ["object_id"]).encode() if source.lower().endswith(".xlsx") else read_bytes(path)
    if re.match(rb"(?:\xef\xbb\xbf)?\s*<", data):
        return parse_alignment(data, source)
    return _parse_table_text(decode_utf8(data, source), source, _read_external_metadata(source))


def as_mapping_set(mappings: MappingSource) -> MappingSet:
    """Return `mappings` as a mapping set. A data frame is parsed as the same table in a file would be."""
    if isinstance(mappings, MappingSet):
        return mappings
    if isinstance(mappings, str | os.PathLike):
        return read_mappings(mappings)
    if isinstance(mappings, pl.DataFrame | PandasData):
        table = to_polars(mappings, _KEY_COLUMNS)
        if table.schema.get("line") == pl.UInt32:  # The line numbers of `MappingSet.table` are not data.
            table = table.drop("line")
        try:
            return _parse_table_text(format_table(table), FRAME_SOURCE_NAME, {})
        except MissingHeaderError:
            raise OntogaugeError(
                f"{FRAME_SOURCE_NAME} must have the columns object_id and either subject_id or text, "
                f"got {format_list(table.columns)}"
            ) from None
    if isinstance(mappings, HasMappingSet):
        return mappings.mapping_set
    raise OntogaugeError(
        f"mappings must be a path, a data frame, a MappingSet or a result of match, got {type(mappings).__name__}"
    )


def resolve_result(mappings: MappingSource) -> MappingSource:
    """Return the `Annotations` behind an unmodified data frame from `annotate`, and any other `mappings` unchanged."""
    return result if isinstance(result := get_attached_result(mappings), HasMappingSet) else mappings


def _parse_table_text(text: str, source: str, external_metadata: dict[str, Any]) -> MappingSet:
    if re.search(_BIOML_SIGNATURE, text[:_SNIFF_LENGTH]):
        return parse_bioml(text, source)
    return parse_sssom(text, source, external_metadata)


def _read_external_metadata(source: str) -> dict[str, Any]:
    """Read the sidecar file `x.sssom.yml` of `x.sssom.tsv`. Return an empty dict if there is none."""
    stem = re.sub(r"(?i)(\.sssom)?\.[ct]sv(\.gz)?$", "", source)
    for path in (f"{stem}.sssom.yml", f"{stem}.sssom.yaml"):
        if Path(path).is_file():
            return parse_metadata(decode_utf8(read_bytes(path), path), path)
    return {}
