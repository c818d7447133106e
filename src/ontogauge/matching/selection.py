"""Select mappings from scored candidates under cardinality constraints."""

from typing import Literal

import numpy as np

from ontogauge.ontology.arrays import BoolArray, FloatArray, IndexPairs, IntArray

Cardinality = Literal["auto", "one", "many"]
# For calibrated probabilities, the F1-optimal threshold is half the optimal F1, which is typically 0.7 or more.
DEFAULT_THRESHOLD = 0.35


def select_mappings(
    pairs: IndexPairs,
    confidence: FloatArray,
    can_share_endpoint: BoolArray,
    is_fixed: BoolArray,
    cardinality: Cardinality,
    threshold: float,
) -> IntArray:
    """Select candidates greedily and return their indices: fixed ones first, then by descending `confidence`.

    An entity with a fixed mapping gets no other. With `cardinality="auto"`, an entity gets a further mapping only if
    the candidate is marked `can_share_endpoint` and its other endpoint is still unmapped.
    """
    eligible_indices = np.flatnonzero((confidence >= threshold) | is_fixed)
    order = eligible_indices[np.lexsort((-confidence[eligible_indices], ~is_fixed[eligible_indices]))]
    fixed_entities = np.concatenate([endpoints[is_fixed] for endpoints in pairs])
    # Per candidate, how many of its endpoints may already be mapped.
    max_mapped_counts = np.where(cardinality == "many", 2, can_share_endpoint & (cardinality == "auto"))
    max_mapped_counts = np.where(is_fixed, 2, max_mapped_counts * ~np.isin(pairs, fixed_entities).any(axis=0))
    mapped_entities: set[int] = set()
    selected_indices = []
    columns = (order, pairs[0][order], pairs[1][order], max_mapped_counts[order])
    for index, first, second, max_mapped_count in zip(*(column.tolist() for column in columns), strict=True):
        if (first in mapped_entities) + (second in mapped_entities) <= max_mapped_count:
            mapped_entities.update((first, second))
            selected_indices.append(index)
    return np.array(selected_indices, np.int64)


def select_top_k_per_subject(subjects: IntArray, confidence: FloatArray, top_k: int) -> IntArray:
    """Return the indices of each subject's `top_k` candidates, sorted by subject and descending `confidence`."""
    order = np.lexsort((-confidence, subjects))
    return order[np.arange(len(order)) - np.searchsorted(subjects[order], subjects[order]) < top_k]
