"""The qualifiers of a term association: negation and frequency."""

import polars as pl

from ontogauge.errors import FormatError, emit_warning
from ontogauge.runtime.output import PathLike

_TRUE_VALUES = ["true", "t", "yes", "y", "1", "1.0", "x"]
_FALSE_VALUES = ["false", "f", "no", "n", "0", "0.0"]
_ABSENT_VALUES = ["excluded", "absent", "negated", "not", "not observed"]
_PRESENT_VALUES = ["present", "observed"]
# Column name to (negating values, affirming values). Any other value is an error.
_STRICT_NEGATION_COLUMNS = {
    "excluded": (_TRUE_VALUES + _ABSENT_VALUES, _FALSE_VALUES + _PRESENT_VALUES),
    "negated": (_TRUE_VALUES + _ABSENT_VALUES, _FALSE_VALUES + _PRESENT_VALUES),
}
# Column name to negating values. These names also have other uses, so any other value is ignored.
_LENIENT_NEGATION_COLUMNS = {
    "observed": _FALSE_VALUES + _ABSENT_VALUES,
    "present": _FALSE_VALUES + _ABSENT_VALUES,
    "status": _ABSENT_VALUES,
}
_NOT_QUALIFIER_PATTERN = r"(?i)(?:^|\|)\s*NOT\s*(?:\||$)"
# HPO's frequency terms, each with the midpoint of the range in its definition.
_FREQUENCY_TERMS = {
    ("hp:0040280", "obligate"): 1.0,
    ("hp:0040281", "very frequent"): 0.895,
    ("hp:0040282", "frequent"): 0.545,
    ("hp:0040283", "occasional"): 0.17,
    ("hp:0040284", "very rare"): 0.025,
    ("hp:0040285", "excluded"): 0.0,
}


def normalize_qualifiers(table: pl.DataFrame, source: PathLike) -> pl.DataFrame:
    """Return `table` with a Boolean column `excluded`, and with `frequency`, if it has one, as a fraction or null."""
    is_excluded = pl.lit(False)
    for column in _STRICT_NEGATION_COLUMNS.keys() & table.columns:
        negating_values, affirming_values = _STRICT_NEGATION_COLUMNS[column]
        is_valid = _normalize_column(column).is_in([*negating_values, *affirming_values, ""])
        if (invalid_rows := table.filter(~is_valid)).height:
            raise FormatError(f"{_describe_first_cell(invalid_rows, column, source)}; expected true or false")
        is_excluded |= _normalize_column(column).is_in(negating_values)
    for column in _LENIENT_NEGATION_COLUMNS.keys() & table.columns:
        is_excluded |= _normalize_column(column).is_in(_LENIENT_NEGATION_COLUMNS[column])
    if "qualifier" in table.columns:
        is_excluded |= pl.col("qualifier").cast(pl.String).fill_null("").str.contains(_NOT_QUALIFIER_PATTERN)
    if "frequency" in table.columns:
        table = table.with_columns(frequency=_parse_frequencies(table, source))
        is_excluded |= pl.col("frequency").eq_missing(0)
    return table.with_columns(excluded=is_excluded)


def _parse_frequencies(table: pl.DataFrame, source: PathLike) -> pl.Series:
    """Return the column `frequency` as fractions in [0, 1]. An invalid value becomes null, with a warning."""
    distinct_values = table.select(pl.col("frequency").unique().drop_nulls())
    text = _normalize_column("frequency").str.replace(",", ".", literal=True)
    affected, examined = (text.str.extract(r"^(\d+)\s*(?:/|of)\s*(\d+)$", group).cast(pl.Float64) for group in (1, 2))
    number = text.cast(pl.Float64, strict=False)
    fraction = pl.coalesce(
        # The Jeffreys estimate: 1/1 patients is weaker evidence than 50/50.
        pl.when(affected == 0).then(0.0).when(affected <= examined).then((affected + 0.5) / (examined + 1)),
        text.str.extract(r"^([\d.]+)\s*%$").cast(pl.Float64, strict=False) / 100,
        text.replace_strict({name: value for names, value in _FREQUENCY_TERMS.items() for name in names}, default=None),
        # A column with values above 1 contains counts, in which 1 does not mean 100%.
        pl.when((number.max() <= 1) | (number == 0)).then(number),
    )
    fractions = distinct_values.with_columns(fraction=pl.when(fraction.is_between(0, 1)).then(fraction))
    invalid_values = fractions.filter(pl.col("fraction").is_null() & ~text.is_in(["", "-"]))["frequency"]
    if (invalid_rows := table.filter(pl.col("frequency").is_in(invalid_values.implode()))).height:
        emit_warning(
            f"{_describe_first_cell(invalid_rows, 'frequency', source)}; expected a value such as 3/7, 43%, 0.43 or "
            f"HP:0040282; the frequency of {invalid_rows.height:,} row(s) is treated as missing"
        )
    return table.select("frequency").join(fractions, on="frequency", how="left", maintain_order="left")["fraction"]


def _normalize_column(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()


def _describe_first_cell(rows: pl.DataFrame, column: str, source: PathLike) -> str:
    location = f"line {rows['line'][0]}" if "line" in rows.columns else f"set {rows['set_id'][0]!r}"
    return f"{source}: {location}: {column} is {rows[column][0]!r}"
