"""Parsing and validation of arguments, so that every parameter is checked and reported in the same way."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from typing import Any, TypeVar, cast

from ontogauge.errors import OntogaugeError

StringList = str | Iterable[str]
"""A list argument: several strings, or one comma-separated string."""
_Source = TypeVar("_Source")


def validate_range(
    name: str, value: float | None, minimum: float, maximum: float | None = None, *, include_minimum: bool = True
) -> None:
    """Raise `OntogaugeError` unless the parameter `name` has a `value` that is None, or finite and in the interval."""
    if value is None:
        return
    if (value >= minimum if include_minimum else value > minimum) and (
        value < math.inf if maximum is None else value <= maximum
    ):
        return
    if maximum is None:
        constraint = f"{'>=' if include_minimum else '>'} {minimum}"
    else:
        constraint = f"in {'[' if include_minimum else '('}{minimum}, {maximum}]"
    raise OntogaugeError(f"{name} must be {constraint}, got {value}")


def validate_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `OntogaugeError` if the parameter `name` has a `value` that is not in `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise OntogaugeError(f"{name} must be one of {', '.join(choices)}, got {value!r}")


def validate_keywords(keywords: Iterable[str], allowed_keywords: Collection[str]) -> None:
    """Raise `TypeError`, as Python does, for an item of `**keywords` that is not in `allowed_keywords`."""
    for keyword in keywords:
        if keyword not in allowed_keywords:
            raise TypeError(f"got an unexpected keyword argument {keyword!r}")


def split_list(values: StringList | None, is_single_item: Callable[[str], bool] | None = None) -> list[str]:
    """Return the items of a list argument, given as a comma-separated string or as several such strings.

    A string for which `is_single_item` is true is not split: a file name or a label may contain a comma.
    """
    items = []
    for value in [values] if isinstance(values, str) else () if values is None else values:
        if is_single_item is not None and is_single_item(value):
            items.append(value)
        else:
            items += filter(None, map(str.strip, value.split(",")))
    return items


def split_sources(sources: _Source | Iterable[_Source] | None) -> list[_Source]:
    """Return the items of an argument that is one input or several, each a path, a URL or an object.

    A string is split at commas, unless it is a URL or names an existing file.
    """
    is_list = isinstance(sources, Sequence | Set | Iterator) and not isinstance(sources, str)
    items: list[Any] = []
    for source in cast(Iterable[object], sources if is_list else [sources]):
        if isinstance(source, str):
            items += split_list(source, lambda value: "://" in value or os.path.exists(value))  # noqa: PTH110
        elif source is not None:
            items.append(source)
    return items
