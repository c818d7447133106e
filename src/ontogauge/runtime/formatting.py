"""Shortening long lists and texts for messages and reports."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import polars as pl

_Item = TypeVar("_Item")
ELLIPSIS = "…"


def format_list(
    items: Sequence[_Item], max_items: int = 20, *, separator: str = ", ", format_item: Callable[[_Item], str] = repr
) -> str:
    """Join the first `max_items` of `items`, quoted by default, and count the rest."""
    text = separator.join(map(format_item, items[:max_items]))
    return f"{text} {format_overflow(len(items) - max_items)}" if len(items) > max_items else text


def format_overflow(omitted_count: int) -> str:
    """Return the phrase that ends a list from which `omitted_count` items were left out."""
    return f"and {omitted_count:,} more"


def truncate_text(text: str, max_length: int) -> str:
    """Cut `text` to `max_length` characters plus an ellipsis, if it is longer."""
    return text if len(text) <= max_length else text[:max_length] + ELLIPSIS


def truncate_column(texts: "pl.Expr", max_length: int) -> "pl.Expr":
    """The vectorized form of `truncate_text`. The result keeps the column's name."""
    import polars as pl

    return (
        pl.when(texts.str.len_chars() > max_length)
        .then(texts.str.head(max_length) + ELLIPSIS)
        .otherwise(texts)
        .name.keep()
    )
