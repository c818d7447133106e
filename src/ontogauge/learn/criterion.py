"""The multi-dividing criterion and its smooth surrogate loss, computed without enumerating pairs of samples."""

import numpy as np
from numpy.typing import ArrayLike

from ontogauge.learn.estimator import Array, check_condition

_MIN_BIN_WIDTH = 0.1  # In score units.
_MAX_BINS = 8192


class OrderedGroups:
    """Samples in ordered groups, where a lower `y` should score higher. Weights are normalized within each group."""

    def __init__(self, y: ArrayLike, sample_count: int, sample_weight: ArrayLike | None = None) -> None:
        check_condition(np.shape(y) == (sample_count,), f"y must have shape ({sample_count},), got {np.shape(y)}")
        weights = np.ones(sample_count) if sample_weight is None else np.asarray(sample_weight, np.float64)
        is_valid = weights.shape == (sample_count,) and np.isfinite(weights).all() and (weights >= 0).all()
        check_condition(is_valid, f"sample_weight must contain {sample_count} finite, non-negative weights")
        self.labels, self.group_indices = np.unique(np.asarray(y), return_inverse=True)
        group_weights = np.bincount(self.group_indices, weights)
        check_condition(
            len(group_weights) > 1 and group_weights.all(),
            "y must contain at least two groups, each with a positive total sample_weight",
        )
        self.sample_weights = weights / group_weights[self.group_indices]

    def compute_criterion(self, scores: Array) -> float:
        """Return the sum, over groups a < b, of the fraction of pairs in which a's sample scores strictly higher."""
        order = np.argsort(scores)
        sorted_scores, group_indices, weights = scores[order], self.group_indices[order], self.sample_weights[order]
        lower_score_counts = np.searchsorted(sorted_scores, sorted_scores)
        criterion = 0.0
        for group_index in range(len(self.labels) - 1):
            cumulative_later_weights = np.append(0, np.cumsum(weights * (group_indices > group_index)))
            is_member = group_indices == group_index
            criterion += float(weights[is_member] @ cumulative_later_weights[lower_score_counts[is_member]])
        return criterion

    def compute_smooth_loss(self, scores: Array) -> tuple[float, Array, Array]:
        """Return the mean over groups a < b of the mean of σ(f_b − f_a), its gradient, and a bound on its curvature.

        `scores` (f) are binned linearly onto a grid, on which the sum over pairs is a convolution.
        """
        group_count, min_score = len(self.labels), float(scores.min())
        score_range = float(scores.max()) - min_score
        bin_width = max(_MIN_BIN_WIDTH, score_range / _MAX_BINS)
        grid_positions = (scores - min_score) / bin_width
        left_bins = grid_positions.astype(np.intp)
        bin_count = int(left_bins.max()) + 2
        flat_bins = self.group_indices * bin_count + left_bins
        right_weights = self.sample_weights * (grid_positions - left_bins)
        left_weights = self.sample_weights - right_weights
        flat_size = group_count * bin_count
        histograms = np.bincount(flat_bins, left_weights, flat_size) + np.bincount(
            flat_bins + 1, right_weights, flat_size
        )
        histograms = histograms.reshape(group_count, bin_count)
        earlier_histograms = np.cumsum(histograms, axis=0) - histograms
        later_histograms = histograms.sum(axis=0) - histograms - earlier_histograms
        loss_kernel = (1 - np.tanh(np.arange(1 - bin_count, bin_count) * bin_width / 2)) / 2
        group_pair_count = group_count * (group_count - 1) / 2
        loss = float((histograms * _convolve_rows(later_histograms, loss_kernel)).sum()) / group_pair_count
        earlier_derivatives, later_derivatives = (
            _convolve_rows(other_histograms, loss_kernel * (1 - loss_kernel)).ravel()
            for other_histograms in (earlier_histograms, later_histograms)
        )
        bin_gradients = (earlier_derivatives - later_derivatives) / group_pair_count
        bin_curvatures = (earlier_derivatives + later_derivatives) / group_pair_count
        gradient = left_weights * bin_gradients[flat_bins] + right_weights * bin_gradients[flat_bins + 1]
        return loss, gradient, self.sample_weights * np.abs(bin_curvatures)[flat_bins]


def _convolve_rows(rows: Array, kernel: Array) -> Array:
    """Return r[:, i] = Σⱼ rows[:, j] · k(i − j), where `kernel` lists k(1 − n) to k(n − 1) for n columns of `rows`."""
    bin_count = rows.shape[1]
    fft_size = 1 << (2 * bin_count).bit_length()
    convolution = np.fft.irfft(np.fft.rfft(rows, fft_size) * np.fft.rfft(kernel, fft_size), fft_size)
    return convolution[:, bin_count - 1 : 2 * bin_count - 1]
