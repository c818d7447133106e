"""Rules that override a calibrated confidence, for cases that an additive model cannot express or cannot learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from ontogauge.linkage.feature_set import validate_columns

_MIN_REPORTED_REDUCTION = 0.1  # A cap that lowers the confidence by less is not reported.


@dataclass(frozen=True, eq=False)
class ConfidenceRule:
    """Changes the confidence of the candidates that satisfy `condition`.

    Attributes:
        description: the case that the rule covers. That of a cap is shown to the user as part of the reason.
        effect: "shift" adds `value` to the log-odds. "cap" scales the confidence from [0, 1] to [0, `value`], so 0
            rejects the candidate. "floor" scales it to [`value`, 1]. Scaling, unlike clipping, preserves the order.
    """

    description: str
    condition: pl.Expr
    effect: Literal["shift", "cap", "floor"]
    value: pl.Expr | float

    @property
    def applied_value(self) -> pl.Expr:
        """`value` where `condition` holds, and null elsewhere."""
        return pl.when(self.condition).then(self.value).cast(pl.Float64)


def apply_rules(rules: Sequence[ConfidenceRule], candidates: pl.DataFrame) -> pl.DataFrame:
    """Convert the `log_odds` of `candidates` to `confidence`: apply all shifts, the lowest cap, then the highest floor.

    `cap_reason` is the description of that cap, or null if it lowers the confidence only slightly.
    """
    for rule in rules:
        validate_columns(f"rule {rule.description!r}", [rule.applied_value], candidates)
    caps = [rule for rule in rules if rule.effect == "cap"]
    log_odds = pl.sum_horizontal("log_odds", *(rule.applied_value for rule in rules if rule.effect == "shift"))
    limits = candidates.select(
        *(rule.applied_value.alias(rule.description) for rule in caps),
        probability=1 / (1 + (-log_odds).exp()),
        floor=pl.max_horizontal(0.0, *(rule.applied_value for rule in rules if rule.effect == "floor")),
    ).with_columns(cap=pl.min_horizontal(1.0, *(rule.description for rule in caps)))
    probability, cap, floor = pl.col("probability"), pl.col("cap"), pl.col("floor")
    cap_reasons = (pl.when(pl.col(rule.description) == cap).then(pl.lit(rule.description)) for rule in caps)
    is_reported = probability * (1 - cap) >= _MIN_REPORTED_REDUCTION
    return candidates.hstack(
        limits.select(
            confidence=floor + (1 - floor) * cap * probability,
            cap_reason=pl.when(is_reported).then(pl.coalesce(*cap_reasons, pl.lit(None, pl.String))),
        )
    )
