"""Declared features: the named inputs of a model, as expressions over a table of candidates."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from ontogauge.errors import OntogaugeError


class MissingFeatureError(OntogaugeError):
    """A feature, rule or stored weight refers to a name that does not exist."""


class FeatureSet(Mapping[str, pl.Expr]):
    """Maps each feature's name to its expression.

    A positional argument declares a feature that is the column of that name, unchanged. NaN marks a comparison that
    could not be made, and evaluates to 0.
    """

    def __init__(self, *column_names: str, **expressions: pl.Expr) -> None:
        self._expressions = {name: pl.col(name) for name in column_names} | expressions

    def __getitem__(self, name: str) -> pl.Expr:
        return self._expressions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._expressions)

    def __len__(self) -> int:
        return len(self._expressions)

    def __or__(self, other: "FeatureSet") -> "FeatureSet":
        return FeatureSet(**self._expressions | other._expressions)

    def compute(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Return one float32 column per feature. Raise `MissingFeatureError` if `candidates` lacks an input."""
        for name, expression in self._expressions.items():
            validate_columns(f"feature {name!r}", [expression], candidates)
        return candidates.select(
            expression.cast(pl.Float32).fill_nan(0).alias(name) for name, expression in self._expressions.items()
        )


def validate_columns(description: str, expressions: Iterable[pl.Expr], candidates: pl.DataFrame) -> None:
    """Raise `MissingFeatureError`, starting with `description`, if `expressions` read a column not in `candidates`."""
    required_columns = {column for expression in expressions for column in expression.meta.root_names()}
    if missing_columns := required_columns.difference(candidates.columns):
        raise MissingFeatureError(
            f"{description} requires the column {min(missing_columns)!r}, which was not extracted"
        )


def is_greater(column: str, threshold: float = 0) -> pl.Expr:
    """Return `column > threshold`, which is false for NaN. Polars itself orders NaN above every number."""
    return pl.col(column).fill_nan(threshold) > threshold
