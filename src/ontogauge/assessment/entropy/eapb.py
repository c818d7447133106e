"""The EAPB entropy: the Shannon entropy of the distribution of total gain over the concepts.

The gain of two concepts is the cosine of their embeddings, clipped at zero, divided by their shortest-path distance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.ontology.shortest_paths import SOURCE_BATCH_SIZE, ShortestPaths
from ontogauge.runtime.progress import track_progress

_MAX_EXACT_CONCEPTS = 20_000
_LARGE_GRAPH_CONCEPTS = 250_000  # Above this, the sample size is halved.
_DEFAULT_SAMPLE_SIZE = 2048
_TARGET_BATCH_SIZE = 32_768  # Smaller matrix products are dominated by thread wake-up time on a busy machine.
_SAMPLES_PER_STRATUM = 32
# 97.5% quantile of Student's t with the degrees of freedom of one stratum, which may hold most of the variance.
_T_QUANTILE_975 = 2.04


@dataclass(frozen=True, eq=False)
class EntropyEstimate:
    """The EAPB entropy of one embedding.

    Attributes:
        bits: The entropy; None if all gains are zero.
        shares: Each concept's fraction of the total gain, estimated if sampling was used. Sums to 1 or is all zeros.
        interval: 95% confidence interval for the sampling error; None if exact.
        sample_size: Number of sampled concepts whose gains were summed exactly; None if all were.
    """

    bits: float | None
    shares: FloatArray
    interval: tuple[float, float] | None = None
    sample_size: int | None = None


def compute_shannon_entropy(weights: FloatArray | IntArray) -> float | None:
    """Return the entropy in bits of the distribution proportional to `weights`, or None if all are zero."""
    if not weights.any():
        return None
    probabilities = weights[weights > 0] / weights.sum()
    return float(np.clip((probabilities * np.log2(1 / probabilities)).sum(), 0, np.log2(len(probabilities))))


def get_default_sample_size(concept_count: int) -> int | None:
    """Return the sample size for a graph of `concept_count` concepts, or None for an exact computation."""
    if concept_count <= _MAX_EXACT_CONCEPTS:
        return None
    return _DEFAULT_SAMPLE_SIZE if concept_count <= _LARGE_GRAPH_CONCEPTS else _DEFAULT_SAMPLE_SIZE // 2


def compute_eapb_entropies(
    graph: RaggedArray, embeddings: Sequence[FloatArray], *, sample_size: int | None = None, seed: int = 0
) -> list[EntropyEstimate]:
    """Return the EAPB entropy of each (n, d) array in `embeddings`, computing the shortest paths of `graph` once.

    The result is exact unless `sample_size` is less than n.
    """
    calculator = _GainCalculator(graph, embeddings)
    if sample_size is None or sample_size >= len(graph):
        return [
            EntropyEstimate(compute_shannon_entropy(totals), _normalize_totals(totals))
            for totals in calculator.compute_exact_totals()
        ]
    return _estimate_by_sampling(calculator, sample_size, np.random.default_rng(seed))


class _GainCalculator:
    """Sums gains over batches of source concepts, without materializing the (n, n) gain matrix."""

    def __init__(self, graph: RaggedArray, embeddings: Sequence[FloatArray]) -> None:
        self.shortest_paths, self.embeddings = ShortestPaths(graph), embeddings
        self._inverse_norms = [
            1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12) for vectors in embeddings
        ]

    def compute_exact_totals(self) -> FloatArray:
        """Return each concept's total gain, of shape (embeddings, n). Each symmetric pair is computed once."""
        concept_count = self.shortest_paths.node_count
        totals = np.zeros((len(self.embeddings), concept_count))
        for start in track_progress(range(0, concept_count, 2 * SOURCE_BATCH_SIZE), "Summing gains"):
            stop = min(concept_count, start + 2 * SOURCE_BATCH_SIZE)
            target_totals = np.zeros_like(totals)
            totals[:, start:stop] += self._accumulate_batch(
                np.arange(start, stop), np.ones(stop - start), target_totals, start
            )
            totals[:, stop:] += target_totals[:, stop:]
        return totals

    def compute_sample_totals(
        self, sources: IntArray, weights: FloatArray, progress_label: str
    ) -> tuple[FloatArray, FloatArray]:
        """Return the total gains of `sources`, and each concept's gains with `sources`, summed with `weights`.

        The shapes are (embeddings, sources) and (embeddings, n).
        """
        target_totals = np.zeros((len(self.embeddings), self.shortest_paths.node_count))
        batches = [slice(start, start + SOURCE_BATCH_SIZE) for start in range(0, len(sources), SOURCE_BATCH_SIZE)]
        source_totals = [
            self._accumulate_batch(sources[batch], weights[batch], target_totals, 0)
            for batch in track_progress(batches, progress_label)
        ]
        return np.hstack(source_totals), target_totals

    def _accumulate_batch(
        self, sources: IntArray, weights: FloatArray, target_totals: FloatArray, first_target: int
    ) -> FloatArray:
        """Return the total gains of `sources` with the concepts from index `first_target` on.

        Also adds the weighted gains of those concepts to `target_totals` in place.
        """
        distances = self.shortest_paths.compute_distances(sources)
        distances[sources, np.arange(len(sources))] = np.inf
        source_totals, weights = np.zeros((len(self.embeddings), len(sources))), weights.astype(np.float32)
        for index, (vectors, inverse_norms) in enumerate(zip(self.embeddings, self._inverse_norms, strict=True)):
            unit_sources = np.ascontiguousarray((vectors[sources] * inverse_norms[sources, None]).T)
            for start in range(first_target, len(distances), _TARGET_BATCH_SIZE):
                targets = slice(start, start + _TARGET_BATCH_SIZE)
                gains = vectors[targets] @ unit_sources
                np.divide(np.maximum(gains, 0, out=gains), distances[targets], out=gains)
                source_totals[index] += inverse_norms[targets] @ gains
                target_totals[index, targets] += inverse_norms[targets] * (gains @ weights)
        return source_totals


def _normalize_totals(totals: FloatArray) -> FloatArray:
    fractions: FloatArray = totals / (totals.sum() or 1)
    return fractions


def _estimate_by_sampling(
    calculator: _GainCalculator, sample_size: int, rng: np.random.Generator
) -> list[EntropyEstimate]:
    """Estimate each concept's total gain from a pilot sample, then sum a sample stratified by that estimate exactly."""
    concept_count = calculator.shortest_paths.node_count
    pilot = rng.choice(concept_count, max(1, sample_size // 4), replace=False)
    pilot_weights = np.full(len(pilot), concept_count / len(pilot))
    _, pilot_totals = calculator.compute_sample_totals(pilot, pilot_weights, "Summing pilot sample gains")
    strata = _split_into_strata(pilot_totals[0], max(1, sample_size // _SAMPLES_PER_STRATUM))
    samples = [rng.choice(stratum, min(len(stratum), _SAMPLES_PER_STRATUM), replace=False) for stratum in strata]
    stratum_sizes = np.array([len(stratum) for stratum in strata])
    sample_counts = np.array([len(stratum_sample) for stratum_sample in samples])
    sources, weights = np.concatenate(samples), np.repeat(stratum_sizes / sample_counts, sample_counts)
    source_totals, estimated_totals = calculator.compute_sample_totals(sources, weights, "Summing sampled gains")
    estimated_totals = (estimated_totals * len(sources) + pilot_totals * len(pilot)) / (len(sources) + len(pilot))
    estimated_totals[:, sources] = source_totals
    return [
        _estimate_stratified_entropy(sampled_totals, stratum_sizes, sample_counts, _normalize_totals(all_totals))
        for sampled_totals, all_totals in zip(source_totals, estimated_totals, strict=True)
    ]


def _split_into_strata(estimated_totals: FloatArray, stratum_count: int) -> list[IntArray]:
    """Partition the concept indices into at most `stratum_count` strata of similar `estimated_totals`.

    Totals far from the mean influence the entropy most, so their strata are the smallest.
    """
    order = np.argsort(estimated_totals, kind="stable")
    ratios = np.maximum(estimated_totals[order] / (estimated_totals.mean() or 1), 1e-9)
    cumulative_influence = np.cumsum(0.2 + ratios * np.abs(np.log(ratios)))
    boundaries = np.linspace(0, cumulative_influence[-1], stratum_count + 1)[1:-1]
    strata = np.split(order, np.searchsorted(cumulative_influence, boundaries))
    return [stratum for stratum in strata if len(stratum)]


def _estimate_stratified_entropy(
    totals: FloatArray, stratum_sizes: IntArray, sample_counts: IntArray, gain_fractions: FloatArray
) -> EntropyEstimate:
    """Estimate H = log Σw − Σw log w / Σw from `totals`, a stratified sample of the total gains w.

    The variance is that of the linearization of H (the delta method).
    """
    weights = np.repeat(stratum_sizes / sample_counts, sample_counts)
    grand_total = weights @ totals
    if not grand_total:
        return EntropyEstimate(None, gain_fractions, sample_size=len(totals))
    log_totals = np.log2(np.where(totals > 0, totals, 1))
    mean_log = weights @ (totals * log_totals) / grand_total
    influences = np.split(totals / grand_total * (1 / np.log(2) + mean_log - log_totals), np.cumsum(sample_counts)[:-1])
    variance = sum(
        stratum_size * (stratum_size - sample_count) * values.var(ddof=1) / sample_count
        for stratum_size, sample_count, values in zip(stratum_sizes, sample_counts, influences, strict=True)
        if sample_count < stratum_size
    )
    bits, margin = np.log2(grand_total) - mean_log, _T_QUANTILE_975 * np.sqrt(variance)
    max_bits = np.log2(stratum_sizes.sum())
    lower_bound, estimate, upper_bound = np.clip([bits - margin, bits, bits + margin], 0, max_bits).tolist()
    return EntropyEstimate(estimate, gain_fractions, (lower_bound, upper_bound), len(totals))
