"""The features that calibrate a match score: competing candidates, and statistics of the task."""

import numpy as np
import polars as pl

from ontogauge.linkage.entities import Entities
from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.matching.anchors import Anchors
from ontogauge.matching.features import DOMAIN_MATCH, HAS_SHARED_NAME
from ontogauge.ontology.arrays import IndexPairs

MAX_MARGIN = 2.0  # Log-odds; the margin is clipped to this magnitude.
MIN_LOG_PROBABILITY = -12.0  # Lower clip of `uncontested_log_probability`.
_OVERLAP_SCALE = 0.025  # `anchor_overlap` counts about linearly below this value and logarithmically above.
# `anchor_coverage` and `entity_count` are clipped to these ranges, outside which tasks do not differ further.
_MIN_ANCHOR_COVERAGE = 0.1
_MAX_ANCHOR_COVERAGE = 0.6
_MIN_ENTITY_COUNT = 100
_MAX_ENTITY_COUNT = 8000
_UNCONTESTED_PSEUDOCOUNT = 10  # Shared names; limits the effect of one contested name in a small task.

_IS_EXACT = HAS_SHARED_NAME.cast(pl.Float64)
_IS_INEXACT = 1 - _IS_EXACT
_MARGIN = pl.col("margin").clip(-MAX_MARGIN, MAX_MARGIN)


# Pairs with a shared name (exact) and without one (inexact) have different failure modes, hence separate features.
CALIBRATION_FEATURES = FeatureSet(
    inexact_score=_IS_INEXACT * pl.col("score"),
    inexact_margin=_IS_INEXACT * _MARGIN,
    # With more overlap, an entity more probably has a counterpart, so its margin is more informative.
    inexact_margin_by_overlap=_IS_INEXACT
    * (_MARGIN + MAX_MARGIN)
    * (pl.col("anchor_overlap") / _OVERLAP_SCALE).log1p(),
    inexact_substitution_mismatch=-_IS_INEXACT * pl.col("substitution_mismatch"),
    inexact_insertion_mismatch=-_IS_INEXACT * pl.col("insertion_mismatch"),
    # More entities give more spurious similarities.
    inexact_entity_count=-_IS_INEXACT * pl.col("entity_count").clip(_MIN_ENTITY_COUNT, _MAX_ENTITY_COUNT).log(),
    is_exact=_IS_EXACT,
    exact_score=_IS_EXACT * pl.col("score"),
    exact_margin=_IS_EXACT * _MARGIN,
    # An ontology may contain a class twice, so the effect of a competitor is sublinear.
    exact_competition=-_IS_EXACT * (-pl.col("uncontested_log_probability").clip(MIN_LOG_PROBABILITY)).log1p(),
    # Property names are few and generic, so domains and ranges discriminate better.
    exact_domain_mismatch=-_IS_EXACT * pl.col("is_property") * (1 - DOMAIN_MATCH),
    exact_range_mismatch=_IS_EXACT * (pl.col("range_cosine") - 1).fill_nan(0),
    # A small ontology may be contained in a large one, so equal labels use the coverage of the smaller side.
    same_label_by_coverage=pl.col("is_same_label")
    * (pl.col("anchor_coverage") / _MIN_ANCHOR_COVERAGE).clip(1, _MAX_ANCHOR_COVERAGE / _MIN_ANCHOR_COVERAGE).log(),
    # Many contested names indicate that the two ontologies differ in granularity.
    exact_contested_fraction=_IS_EXACT * pl.col("contested_fraction") * (MAX_MARGIN - _MARGIN),
    exact_same_label=_IS_EXACT * pl.col("is_same_label"),
    is_property=-pl.col("is_property"),
)
# These predict, for a pair that is not equivalent, whether it is a subsumption in the sense of `direction`.
SUBSUMPTION_FEATURES = FeatureSet(
    direction=pl.col("direction").abs().sqrt(),
    ancestor_cosine=pl.col("ancestor_cosine").fill_nan(0),
)


def add_task_statistics(
    candidates: pl.DataFrame, pairs: IndexPairs, entities: Entities, anchors: Anchors
) -> pl.DataFrame:
    """Return `candidates`, whose endpoints are `pairs`, with the columns below.

    The statistics are computed separately for individuals and for all other entities.

    Columns:
        entity_count: the number of entities on both sides.
        anchor_overlap: the anchor count divided by the geometric mean of the side sizes.
        anchor_coverage: the anchor count divided by the size of the smaller side.
        contested_fraction: the fraction of pairs with a shared name that share an endpoint with another such pair.
        is_adjacent_to_label_match: whether one endpoint has the label of the other's parent or child.
    """
    first = pairs[0]
    task_ids = entities.is_individual.astype(np.int64)
    side_sizes = np.bincount(2 * task_ids + entities.sides, minlength=4).reshape(2, 2).clip(1)
    anchor_counts = np.bincount(task_ids[anchors.first], minlength=2)
    is_exact = candidates.select(HAS_SHARED_NAME).to_series().to_numpy()
    is_contested = np.any([np.bincount(endpoints[is_exact])[endpoints[is_exact]] > 1 for endpoints in pairs], axis=0)
    contested_counts, exact_counts = (
        np.bincount(task_ids[first[is_exact]], weights, 2) for weights in (is_contested, None)
    )
    is_same_label = candidates["is_same_label"].to_numpy() > 0
    label_matches = Anchors.from_unambiguous_pairs(len(entities), (first[is_same_label], pairs[1][is_same_label]))
    is_adjacent = label_matches.is_adjacent_to_counterpart(entities.hierarchy, pairs)
    task_statistics = {
        "entity_count": side_sizes.sum(axis=1),
        "anchor_overlap": anchor_counts / np.sqrt(side_sizes.prod(axis=1)),
        "anchor_coverage": anchor_counts / side_sizes.min(axis=1),
        "contested_fraction": contested_counts / (exact_counts + _UNCONTESTED_PSEUDOCOUNT),
    }
    return candidates.with_columns(
        is_adjacent_to_label_match=is_adjacent & ~is_same_label,
        **{name: values[task_ids[first]] for name, values in task_statistics.items()},
    )
