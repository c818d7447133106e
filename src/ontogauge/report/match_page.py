"""Render the result of `match` as a review page."""

import polars as pl

from ontogauge.checks.multi_file import shorten_file_names
from ontogauge.matching.features import FEATURE_GROUPS
from ontogauge.matching.result import Mappings
from ontogauge.report.review_page import ReviewInput, render_review_page


def render_match_page(mappings: Mappings) -> str:
    """Return the review page of `mappings`, including the mappings that repair dropped."""
    dropped_mappings = mappings.with_iris(mappings.dropped).rename({"subject": "subject_iri", "object": "object_iri"})
    predictions = pl.concat([mappings.table_with_iris, dropped_mappings.with_columns(is_dropped=True)], how="diagonal")
    source_name, target_name = shorten_file_names([mappings.source.source, mappings.target.source])
    return render_review_page(
        ReviewInput(
            mappings.history,
            predictions,
            file_names=(source_name, target_name),
            summary=mappings.summary,
            is_ranked=mappings.top is not None,
            group_contributions=_sum_contributions_by_group(mappings.evidence),
        )
    )


def _sum_contributions_by_group(contributions: pl.DataFrame) -> pl.DataFrame:
    """Return one column per feature group: the sum of its features' `contributions` to the score."""
    group_by_feature = {feature: group for group, features in FEATURE_GROUPS.items() for feature in features}
    features_by_group: dict[str, list[str]] = {}
    for feature in contributions.select(pl.col(pl.Float32, pl.Float64)).columns:
        features_by_group.setdefault(group_by_feature.get(feature, feature.replace("_", " ")), []).append(feature)
    return contributions.select(
        **{
            group: pl.sum_horizontal(features).cast(pl.Float64).round(2)
            for group, features in features_by_group.items()
        }
    )
