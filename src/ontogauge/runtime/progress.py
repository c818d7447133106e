"""Progress bars on standard error, shown only if it is a terminal."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

Item = TypeVar("Item")


def track_progress(items: Iterable[Item], description: str, total: int | None = None) -> Generator[Item, None, None]:
    """Yield `items` while showing a transient progress bar. Calls may be nested."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield from items
        return
    import rich.progress
    from rich import get_console, reconfigure
    from rich.markup import escape

    # Nested bars must share one console.
    if not get_console().stderr:
        reconfigure(stderr=True)
    yield from rich.progress.track(items, escape(description), total=total, transient=True)


@contextmanager
def track_stages(description: str, stage_count: int) -> Iterator[Callable[[], object]]:
    """Show a progress bar over `stage_count` stages, and yield a function to call at the end of each stage."""
    with closing(track_progress(range(stage_count), description)) as steps:
        next(steps)
        yield lambda: next(steps, None)
