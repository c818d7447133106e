"""The YAML metadata block of an SSSOM file."""

import re
from collections.abc import Mapping
from typing import Any

from ontogauge.errors import FormatError
from ontogauge.mappings.vocabulary import PROPAGATED_SLOTS

# Without `curie_map` or `mapping_set_id`, one of these keys is needed to tell metadata from comments.
_SECONDARY_METADATA_KEYS = {"license", *PROPAGATED_SLOTS}


def parse_embedded_metadata(text: str, source: str) -> dict[str, Any]:
    """Parse the leading `#` lines of `text` as metadata. Return an empty dict if they are only comments."""
    block = re.match(r'(?:\s*"?#.*)*', text)
    # A spreadsheet pads these lines with separators, and quotes those that contain one.
    lines = [line.strip().rstrip(",;\t") for line in (block[0] if block else "").split("\n")]
    lines = [line[1:-1].replace('""', '"') if line.startswith('"') else line for line in lines if line]
    keys = [match[1] if (match := re.match(r"#\s*(\w+)\s*:", line)) else None for line in lines]
    if not {"curie_map", "mapping_set_id"} & set(keys) and not (all(keys) and _SECONDARY_METADATA_KEYS & set(keys)):
        return {}
    return parse_metadata("\n".join(line[1:] for line in lines), source)


def parse_metadata(text: str, source: str) -> dict[str, Any]:
    """Parse YAML `text` with all scalars as strings. Return an empty dict if it is not a YAML mapping."""
    import yaml

    try:
        # BaseLoader infers no types, so the prefixes NO and ON and the version 1.10 are preserved.
        metadata = yaml.load(text + "\n", yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise FormatError(f"{source}: line {mark.line + 1 if mark else 1}: the metadata is not valid YAML") from error
    return metadata if isinstance(metadata, dict) else {}


def format_metadata_lines(metadata: Mapping[str, Any]) -> list[str]:
    """Return `metadata` as lines of YAML, without the leading `#`."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

    def build_string_node(dumper: Dumper, value: str) -> yaml.Node:
        return dumper.represent_scalar("tag:yaml.org,2002:str", value, "|" if "\n" in value else None)

    Dumper.add_representer(str, build_string_node)
    text = yaml.dump(dict(metadata), Dumper=Dumper, sort_keys=False, width=10**9, allow_unicode=True)
    return text.removesuffix("...\n").removesuffix("\n").split("\n")
