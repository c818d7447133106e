"""JIT compilation with numba. Importing this module takes about 0.5 s, so import it only where it is needed."""

import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba

from ontogauge.runtime.cpu import get_cpu_count

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compile_with_numba(function: _Function) -> _Function:
    """Compile `function` on its first call, release the GIL in it, and cache the machine code on disk if possible."""
    dispatcher = numba.njit(nogil=True)(function)
    with contextlib.suppress(RuntimeError):  # Neither the installation directory nor the home directory is writable.
        dispatcher.enable_caching()
    return cast(_Function, dispatcher)


def run_in_threads(process_slice: Callable[[int, int], None], item_count: int) -> None:
    """Call `process_slice(start, stop)` concurrently on slices of `range(item_count)`, one per CPU."""
    bounds = [item_count * slice_index // get_cpu_count() for slice_index in range(get_cpu_count() + 1)]
    with ThreadPoolExecutor(get_cpu_count()) as executor:
        list(executor.map(process_slice, bounds[:-1], bounds[1:]))
