"""The types of JSON-serializable values."""

from collections.abc import Mapping, Sequence

JsonValue = str | int | float | bool | Sequence["JsonValue"] | Mapping[str, "JsonValue"] | None
JsonObject = dict[str, JsonValue]
