"""Model files: arrays in the safetensors format, with JSON metadata. Reading one never executes code."""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from ontogauge.errors import FormatError
from ontogauge.runtime.output import PathLike, write_atomically
from ontogauge.version import __version__

FORMAT_VERSION = 2
# All metadata is stored under one key, because safetensors writes several keys in a nondeterministic order.
_METADATA_KEY = "ontogauge"


@dataclass(frozen=True, eq=False)
class StoredModel:
    """The state that a similarity measure needs in addition to its ontology.

    Attributes:
        measure_name: the name of the measure, such as `deep`.
        definition: a prose description of how it scores and what it was trained on.
        settings: the JSON values that scoring needs.
    """

    measure_name: str
    definition: str
    arrays: dict[str, NDArray[Any]]
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelOrigin:
    """The ontology that a model was trained on.

    Attributes:
        fingerprint: a digest of the loaded content.
        load_signature: JSON values that identify its files and load options, independently of the parser. None in
            format version 1.
    """

    fingerprint: str
    concept_count: int
    load_signature: dict[str, Any] | None


def write_model(model: StoredModel, origin: ModelOrigin, path: PathLike) -> None:
    """Write `model` and `origin` to `path`, with a checksum. The metadata keys are a stored format."""
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    metadata = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "measure": model.measure_name,
        "definition": model.definition,
        "settings": model.settings,
        "fingerprint": origin.fingerprint,
        "concepts": origin.concept_count,
        "reading": origin.load_signature,
    }
    metadata_json = json.dumps(metadata | {"checksum": _compute_checksum(metadata, arrays)}, sort_keys=True)
    write_atomically(path, safetensors.numpy.save(arrays, {_METADATA_KEY: metadata_json}))


def read_model(path: PathLike) -> tuple[StoredModel, ModelOrigin]:
    """Read a model file. Raise `FormatError` if it is corrupt, is not a model, or has a newer format version."""
    if not Path(path).is_file():
        raise FormatError(f"{path}: cannot be read: no such file")
    invalid_file_error = FormatError(f"{path}: not an ontogauge model, or the file is corrupt")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = json.loads((file.metadata() or {})[_METADATA_KEY])
            version = metadata["format_version"]
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise invalid_file_error from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise FormatError(f"{path}: format version {version} requires a newer release of ontogauge; upgrade")
    if metadata.pop("checksum", None) != _compute_checksum(metadata, arrays):
        raise invalid_file_error
    model = StoredModel(metadata["measure"], metadata["definition"], arrays, metadata["settings"])
    return model, ModelOrigin(metadata["fingerprint"], metadata["concepts"], metadata.get("reading"))


def _compute_checksum(metadata: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> int:
    checksum = zlib.crc32(json.dumps(metadata, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(array.data, zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum))
    return checksum
