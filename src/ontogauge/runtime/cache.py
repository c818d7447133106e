"""The per-user disk cache. It is optional: without it, values are recomputed."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs
import safetensors.numpy
from numpy.typing import NDArray

from ontogauge.errors import OntogaugeError
from ontogauge.runtime.output import write_atomically
from ontogauge.version import __version__

NamedArrays = dict[str, NDArray[Any]]
_Value = TypeVar("_Value")
_MAX_NAMESPACE_BYTES = 2 << 30  # 2 GiB.


def get_cache_directory(namespace: str) -> Path | None:
    """Return the cache directory of `namespace`, under `ONTOGAUGE_CACHE` if set, or None if it is not writable."""
    directory = Path(os.environ.get("ONTOGAUGE_CACHE") or platformdirs.user_cache_dir("ontogauge")) / namespace
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return None
    return directory


def load_or_compute(
    namespace: str,
    key: object,
    compute: Callable[[], _Value],
    read: Callable[[Path], _Value],
    write: Callable[[_Value, Path], None],
) -> _Value:
    """Return the cached value for `key`; call `compute` and store its result if the entry is missing or corrupt.

    `key` consists of JSON values and arrays. Entries are specific to the package version.
    """
    directory = get_cache_directory(namespace)
    if directory is None:
        return compute()
    serialized_key = json.dumps([__version__, key], sort_keys=True, default=_hash_array)
    path = directory / f"{hashlib.sha256(serialized_key.encode()).hexdigest()}.safetensors"
    with contextlib.suppress(OntogaugeError, OSError, safetensors.SafetensorError):
        return read(path)
    value = compute()
    # A full disk or a concurrent eviction only causes a later cache miss.
    with contextlib.suppress(OntogaugeError, OSError):
        write(value, path)
        _evict_oldest_entries(directory)
    return value


def load_or_compute_arrays(namespace: str, key: object, compute: Callable[[], NamedArrays]) -> NamedArrays:
    """Call `load_or_compute` for a dict of arrays, stored as safetensors."""

    def write_arrays(arrays: NamedArrays, path: Path) -> None:
        write_atomically(
            path, safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
        )

    return load_or_compute(namespace, key, compute, safetensors.numpy.load_file, write_arrays)


def _hash_array(value: object) -> str:
    array = np.ascontiguousarray(value)
    return f"{array.dtype} {array.shape} {hashlib.sha256(array.data).hexdigest()}"


def _evict_oldest_entries(directory: Path) -> None:
    """Delete the oldest entries that exceed the size limit. The newest entry is never deleted."""
    entries = sorted(directory.glob("*.safetensors"), key=lambda entry: -entry.stat().st_mtime)
    cumulative_sizes = np.cumsum([entry.stat().st_size for entry in entries])
    for entry, cumulative_size in zip(entries[1:], cumulative_sizes[1:], strict=True):
        if cumulative_size > _MAX_NAMESPACE_BYTES:
            entry.unlink(missing_ok=True)
