"""Index pairs and ragged integer arrays, which represent candidate pairs, adjacency lists and ancestor lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

IntArray = NDArray[np.integer[Any]]
FloatArray = NDArray[np.floating[Any]]
BoolArray = NDArray[np.bool_]
IndexPairs = tuple[IntArray, IntArray]

_ENTRY_BATCH_SIZE = 250_000  # Small enough to fit in the CPU cache.


def merge_unique_pairs(*pair_lists: IndexPairs) -> IndexPairs:
    """Return the distinct unordered pairs in `pair_lists`, sorted, with the lower index first and no self-pairs."""
    left, right = (np.concatenate(endpoints).astype(np.int64) for endpoints in zip(*pair_lists, strict=True))
    keys = np.sort((np.minimum(left, right) << 32 | np.maximum(left, right))[left != right])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def concatenate_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Return the concatenation of `range(start, start + length)` over `starts` and `lengths`."""
    offsets = np.cumsum(lengths) - lengths
    indices: IntArray = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return indices


@dataclass(frozen=True, eq=False)
class RaggedArray:
    """A ragged array of integers in CSR layout: row `i` is `indices[indptr[i]:indptr[i + 1]]`."""

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]

    @classmethod
    def from_pairs(cls, row_indices: IntArray, values: IntArray, row_count: int) -> "RaggedArray":
        """Build `row_count` sorted, deduplicated rows, where row `row_indices[i]` contains `values[i]`."""
        keys = np.sort(row_indices.astype(np.int64) << 32 | values.astype(np.int64))
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return cls(np.searchsorted(keys, np.arange(row_count + 1, dtype=np.int64) << 32), keys.astype(np.int32))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def __getitem__(self, row_index: int) -> NDArray[np.int32]:
        return self.indices[self.indptr[row_index] : self.indptr[row_index + 1]]

    @property
    def row_lengths(self) -> NDArray[np.int64]:
        return np.diff(self.indptr)

    @property
    def row_indices(self) -> NDArray[np.int32]:
        """The row index of each entry of `indices`."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.row_lengths)

    def gather_rows(self, row_indices: IntArray, max_per_row: int | None = None) -> tuple[IntArray, NDArray[np.int32]]:
        """Return `(position in row_indices, value)` for the first `max_per_row` entries of each selected row."""
        starts = self.indptr[row_indices]
        lengths = (self.indptr[1:][row_indices] - starts).clip(0, max_per_row)
        return np.repeat(np.arange(len(row_indices)), lengths), self.indices[concatenate_ranges(starts, lengths)]

    def contains_values(self, row_indices: IntArray, values: IntArray) -> BoolArray:
        """Return whether row `row_indices[i]` contains `values[i]`, by vectorized binary search of sorted rows."""
        low, end = self.indptr[row_indices], self.indptr[1:][row_indices]
        if not len(self.indices):
            return np.zeros(len(row_indices), bool)
        high = end - 1
        while (is_active := low < high).any():
            middle = (low + high) >> 1
            is_less = self.indices.take(middle, mode="clip") < values
            low, high = np.where(is_active & is_less, middle + 1, low), np.where(is_less, high, middle)
        is_present: BoolArray = (low < end) & (self.indices.take(low, mode="clip") == values)
        return is_present

    @property
    def packed_keys(self) -> NDArray[np.int64]:
        """`row_index << 32 | value` per entry. Ascending if the rows are sorted, so one search covers all rows."""
        return self.row_indices.astype(np.int64) << 32 | self.indices

    def iter_row_intersections(
        self, left_rows: IntArray, right_rows: IntArray
    ) -> Iterator[tuple[IntArray, IntArray, IntArray]]:
        """Yield, in batches, the intersections of the sorted rows `left_rows[i]` and `right_rows[i]`.

        Each batch has three arrays with one element per common value: the pair index `i`, and the offsets of the value
        in `indices` for the left row and for the right row.
        """
        lengths = self.row_lengths
        batch_size = _ENTRY_BATCH_SIZE * len(self) // (len(self.indices) + 1) + 1
        for start in range(0, len(left_rows), batch_size):
            offsets, keys = [], []
            for rows in (left_rows[start : start + batch_size], right_rows[start : start + batch_size]):
                offsets.append(concatenate_ranges(self.indptr[rows], lengths[rows]))
                keys.append(np.repeat(np.arange(len(rows)) << 32, lengths[rows]) | self.indices[offsets[-1]])
            insertion_points = np.searchsorted(keys[1], keys[0])
            matches = np.flatnonzero(np.append(keys[1], -1)[insertion_points] == keys[0])
            yield start + (keys[0][matches] >> 32), offsets[0][matches], offsets[1][insertion_points[matches]]

    def compute_transpose(self) -> "RaggedArray":
        """Return the transpose of a square array: row `j` lists the rows that contain `j`."""
        return RaggedArray.from_pairs(self.indices, self.row_indices, len(self))

    def to_csr_matrix(self, column_count: int | None = None) -> "csr_array":
        """Return a binary float32 CSR matrix, which is square if `column_count` is None."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.indices), np.float32)
        indptr = self.indptr.astype(np.int32) if len(ones) < 2**31 else self.indptr
        shape = len(self), len(self) if column_count is None else column_count
        return csr_array((ones, self.indices, indptr), shape=shape)
