"""The SSSOM metadata of an assembled mapping set: from its input files, the current run and the user."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.mappings.curation.resolution import MappedOntologyPair
from ontogauge.mappings.excluded_rows import merge_serialized_rows
from ontogauge.mappings.mapping_set import MappingSet, join_multivalued
from ontogauge.mappings.vocabulary import (
    DEFAULT_PREFIXES,
    ENDPOINTS,
    LITERAL_TYPE,
    MALFORMED_MAPPINGS,
    ORCID_PATTERN,
    TOOL_NAME,
    UNSPECIFIED_LICENSE,
)
from ontogauge.ontology.ids import PrefixMap
from ontogauge.version import __version__

_MULTIVALUED_SLOTS = ("creator_id", "creator_label", "mapping_set_source", "see_also", "extension_definitions")
_LICENSE_IRIS = {
    "CC0-1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
    "CC-BY-4.0": "https://creativecommons.org/licenses/by/4.0/",
    "CC-BY-SA-4.0": "https://creativecommons.org/licenses/by-sa/4.0/",
}
_IRI_PATTERN = r"[A-Za-z][\w+.-]*:\S+"
_ORCID_INPUT_PATTERN = rf"(?:https?://orcid\.org/|(?i:orcid):)?({ORCID_PATTERN})"


def merge_metadata(mapping_sets: Sequence[MappingSet]) -> dict[str, Any]:
    """Take each field from the first of `mapping_sets` that has it.

    Multivalued fields are concatenated, and the ids of the other sets are added to `mapping_set_source`.
    """
    metadata: dict[str, Any] = {}
    for mappings in mapping_sets:
        fields = {name: value for name, value in mappings.metadata.items() if value != UNSPECIFIED_LICENSE}
        if (
            metadata.get("mapping_set_id")
            and fields.get("mapping_set_id", metadata["mapping_set_id"]) != metadata["mapping_set_id"]
        ):
            fields["mapping_set_source"] = [*_as_list(fields.get("mapping_set_source", [])), fields["mapping_set_id"]]
        for name, value in fields.items():
            if name == MALFORMED_MAPPINGS:
                metadata[name] = merge_serialized_rows([metadata.get(name, ""), str(value)])
            elif name in _MULTIVALUED_SLOTS and name in metadata:
                existing_items = _as_list(metadata[name])
                metadata[name] = [*existing_items, *(item for item in _as_list(value) if item not in existing_items)]
            else:
                metadata.setdefault(name, value)
    return metadata


def build_run_metadata(
    ontologies: MappedOntologyPair, metadata: Mapping[str, Any], prefixes: Mapping[str, str]
) -> dict[str, str | None]:
    """Return the sources, source versions and tool of this run. A source keeps the id that `metadata` has for it."""
    fields: dict[str, str | None] = {}
    for endpoint, mapped_ontology in zip(ENDPOINTS, ontologies, strict=True):
        if mapped_ontology is None:
            fields[f"{endpoint}_type"] = LITERAL_TYPE
            continue
        source_id = join_multivalued(metadata.get(f"{endpoint}_source", ""))
        is_same_source = source_id and mapped_ontology.matches_source(
            PrefixMap({**DEFAULT_PREFIXES, **prefixes}).expand_curies(pl.Series([source_id]))[0]
        )
        fields[f"{endpoint}_source"] = source_id if is_same_source else mapped_ontology.source_iri
        fields[f"{endpoint}_source_version"] = mapped_ontology.ontology.header.version
    return fields | {"mapping_tool": TOOL_NAME, "mapping_tool_version": __version__, "mapping_tool_id": None}


def build_user_metadata(
    mapping_set_id: str | None, mapping_set_version: str | None, license: str | None, author: str | Sequence[str] | None
) -> dict[str, Any]:
    """Validate the user's options and return them as SSSOM metadata. An `author` is an ORCID, another IRI or a name."""
    license = next((iri for name, iri in _LICENSE_IRIS.items() if name == (license or "").upper()), license)
    if license is not None and not re.fullmatch(_IRI_PATTERN, license):
        raise OntogaugeError(f"license must be an IRI or one of {', '.join(_LICENSE_IRIS)}, got {license!r}")
    if mapping_set_id is not None and not re.fullmatch(_IRI_PATTERN, mapping_set_id):
        raise OntogaugeError(f"mapping_set_id must be an IRI such as https://example.org/a-b, got {mapping_set_id!r}")
    authors = [re.sub(f"^{_ORCID_INPUT_PATTERN}$", r"orcid:\1", name.strip()) for name in _as_list(author or ())]
    fields = {
        "mapping_set_id": mapping_set_id,
        "mapping_set_version": mapping_set_version,
        "license": license,
        "creator_id": [name for name in authors if re.fullmatch(_IRI_PATTERN, name)],
        "creator_label": [name for name in authors if not re.fullmatch(_IRI_PATTERN, name)],
    }
    return {name: value for name, value in fields.items() if value}


def apply_user_metadata(metadata: Mapping[str, Any], user_metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Return `metadata` updated with `user_metadata`. Creators are appended, and all other fields are replaced."""
    extended_lists = {
        name: [*_as_list(metadata.get(name, [])), *user_metadata[name]]
        for name in _MULTIVALUED_SLOTS
        if name in user_metadata
    }
    return {**metadata, **user_metadata, **{name: list(dict.fromkeys(items)) for name, items in extended_lists.items()}}


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | dict) else list(value)
