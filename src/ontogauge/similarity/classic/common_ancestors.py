"""Common-ancestor queries for many pairs of concepts, compiled with numba.

Most pairs share only very general ancestors. So each concept has two 64-bit signatures: an exact bitset of its
ancestors among the most general concepts, and a hashed sketch of its other ancestors. Ancestor lists are intersected
only for pairs whose sketches overlap.
"""

import math

import numpy as np

from ontogauge.ontology.arrays import IntArray, RaggedArray
from ontogauge.runtime.jit import compile_with_numba, run_in_threads

_MIN_PARALLEL_PAIRS = 20_000
# The bitset must be exactly representable as a float64, so that the exponent gives its highest set bit.
_MAX_GENERAL_RANK = 52


class CommonAncestorIndex:
    """An index over `ancestors`, where `ranks` numbers the concepts from 1, the most general first."""

    def __init__(self, ancestors: RaggedArray, ranks: IntArray) -> None:
        # With unsigned indices, numba omits the check for negative wraparound.
        self._arrays = ancestors.indptr.view(np.uint64), ancestors.indices.view(np.uint32), ranks
        self._signatures = _build_signatures(*self._arrays)

    def query_pairs(self, left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
        """Return, per pair, the maximum rank of its common ancestors (0 if there is none), and their count."""
        max_ranks, counts = np.empty(len(left), np.int32), np.empty(len(left), np.int32)

        def process_batch(start: int, stop: int) -> None:
            batch = slice(start, stop)
            # Convert to one dtype and layout, so that the loop is compiled only once.
            endpoints = left[batch].astype(np.uint32), right[batch].astype(np.uint32)
            _find_common_ancestors(*self._arrays, self._signatures, *endpoints, max_ranks[batch], counts[batch])

        if len(left) < _MIN_PARALLEL_PAIRS:
            process_batch(0, len(left))
        else:
            run_in_threads(process_batch, len(left))
        return max_ranks, counts


@compile_with_numba
def _build_signatures(indptr: IntArray, indices: IntArray, ranks: IntArray) -> IntArray:
    """Return concepts × 2: the bitset of general ancestors, and the sketch of the specific ones."""
    signatures = np.zeros((len(ranks), 2), np.int64)
    # A specific concept is hashed by its most general specific ancestor, so an entire branch sets one bit.
    sketch_bits = np.zeros(len(ranks), np.int64)
    for concept in range(len(ranks)):
        min_specific_rank = ranks[concept]
        for position in range(indptr[concept], indptr[concept + 1]):
            rank = ranks[indices[position]]
            if rank <= _MAX_GENERAL_RANK:
                signatures[concept, 0] |= 1 << (rank - 1)
            else:
                min_specific_rank = min(min_specific_rank, rank)
        sketch_bits[concept] = (ranks[concept] > _MAX_GENERAL_RANK) << (min_specific_rank % 63)
    for concept in range(len(ranks)):
        for position in range(indptr[concept], indptr[concept + 1]):
            signatures[concept, 1] |= sketch_bits[indices[position]]
    return signatures


@compile_with_numba
def _find_common_ancestors(
    indptr: IntArray,
    indices: IntArray,
    ranks: IntArray,
    signatures: IntArray,
    left: IntArray,
    right: IntArray,
    max_ranks: IntArray,
    counts: IntArray,
) -> None:
    """Write the result of `CommonAncestorIndex.query_pairs` into `max_ranks` and `counts`."""
    marks = np.zeros(len(ranks), np.uint32)
    for pair_index in range(len(left)):
        left_concept, right_concept = left[pair_index], right[pair_index]
        max_rank, count = 0, 0
        if signatures[left_concept, 1] & signatures[right_concept, 1]:
            # Marking one list and scanning the other avoids the branch mispredictions of a merge.
            for position in range(indptr[left_concept], indptr[left_concept + 1]):
                marks[indices[position]] = left_concept + 1
            for position in range(indptr[right_concept], indptr[right_concept + 1]):
                is_common = marks[indices[position]] == left_concept + 1
                max_rank = max(max_rank, ranks[indices[position]] * is_common)
                count += is_common
        else:
            common_bits = signatures[left_concept, 0] & signatures[right_concept, 0]
            max_rank = math.frexp(float(common_bits))[1]
            while common_bits:
                common_bits &= common_bits - 1
                count += 1
        max_ranks[pair_index], counts[pair_index] = max_rank, count
