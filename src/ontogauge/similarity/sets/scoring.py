"""Score query sets against target sets, in batches of bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.progress import track_progress
from ontogauge.similarity.classic.formulas import CommonAncestorScorer
from ontogauge.similarity.classic.overlap import OverlapScorer
from ontogauge.similarity.scorer import Scorer, score_matrix_in_batches
from ontogauge.similarity.sets.collection import ConceptSets

_MAX_BATCH_ENTRIES = 30_000_000  # In any one matrix of a batch.


@dataclass(frozen=True, eq=False)
class ScoredBatch:
    """The `scores` (queries × targets) of consecutive queries from `query_offset`, with data for their explanations.

    Attributes:
        members: each query's terms, as indices into `terms`.
        terms: the unique concepts of the batch's queries.
        contributions: terms × targets: each term's contribution to each target's score.
        term_similarities: terms × `SetScorer.target_terms`; None for likelihood, which does not compute it.
        exclusion_penalties: see `LikelihoodModel.compute_exclusion_penalties`.
    """

    query_offset: int
    members: RaggedArray
    terms: IntArray
    scores: FloatArray
    contributions: FloatArray
    term_similarities: FloatArray | None = None
    exclusion_penalties: pl.DataFrame | None = None


class SetScorer:
    """Scores query sets against fixed `targets`.

    The score is the likelihood ratio if `term_scorer` is None, groupwise simGIC if it is simGIC, and otherwise the
    best-match average: the mean best match of the query's terms in the target, interpolated by `reverse_weight` with
    that of the target's terms in the query.
    """

    def __init__(
        self,
        ontology: Ontology,
        hierarchy: Hierarchy,
        targets: ConceptSets,
        term_scorer: Scorer | None,
        reverse_weight: float,
    ) -> None:
        self.hierarchy, self.targets, self.reverse_weight = hierarchy, targets, reverse_weight
        self.target_terms, self.target_members = _renumber_members(targets.members)
        self.likelihood_model = None
        if term_scorer is None:
            from ontogauge.similarity.sets.likelihood import LikelihoodModel

            self.likelihood_model = LikelihoodModel(hierarchy, targets)
            # Used only to select the best-matching target term in explanations.
            term_scorer = CommonAncestorScorer("lin", ontology, hierarchy, self.likelihood_model.information_content)
        self.term_scorer = term_scorer

    def score_matrix(self, queries: ConceptSets) -> FloatArray:
        """Return the score matrix, `queries` × targets."""
        return np.vstack([batch.scores for batch in self.iterate_batches(queries)])

    def iterate_batches(self, queries: ConceptSets) -> Iterator[ScoredBatch]:
        """Score `queries`, and yield the results in consecutive batches."""
        max_batch_size = max(_MAX_BATCH_ENTRIES // max(len(self.targets), len(self.target_terms)), 1)
        boundaries = _compute_batch_boundaries(queries.members, max_batch_size)
        for start, stop in track_progress(pairwise(boundaries), "Ranking", len(boundaries) - 1):
            present_terms = _slice_sets(queries.members, start, stop)
            if self.likelihood_model is None:
                yield self._score_batch_by_similarity(start, present_terms)
                continue
            terms, members = _renumber_members(present_terms)
            contributions = self.likelihood_model.compute_contributions(terms)
            scores, exclusion_penalties = members.to_csr_matrix(len(terms)) @ contributions, None
            if len((excluded_terms := _slice_sets(queries.exclusions, start, stop)).indices):
                exclusion_penalties = self.likelihood_model.compute_exclusion_penalties(present_terms, excluded_terms)
                query_indices, target_indices, penalties = (
                    exclusion_penalties[name].to_numpy() for name in ("query", "target", "penalty")
                )
                np.add.at(scores, (query_indices, target_indices), penalties)
            yield ScoredBatch(start, members, terms, scores, contributions, exclusion_penalties=exclusion_penalties)

    def _score_batch_by_similarity(self, query_offset: int, query_sets: RaggedArray) -> ScoredBatch:
        terms, members = _renumber_members(query_sets)
        scorer = self.term_scorer
        similarities = score_matrix_in_batches(scorer, terms, self.target_terms)
        contributions = np.ascontiguousarray(_compute_set_maxima(self.target_members, similarities.T).T)
        if isinstance(scorer, OverlapScorer) and scorer.name == "simgic":
            scores = scorer.score_ancestor_sets(
                scorer.collect_set_ancestors(query_sets), scorer.collect_set_ancestors(self.targets.members)
            )
        else:
            forward_scores = _compute_set_means(members, contributions)
            reverse_scores = _compute_set_means(self.target_members, _compute_set_maxima(members, similarities).T)
            scores = (1 - self.reverse_weight) * forward_scores + self.reverse_weight * reverse_scores.T
        return ScoredBatch(query_offset, members, terms, scores, contributions, similarities)


def _slice_sets(sets: RaggedArray, start: int, stop: int) -> RaggedArray:
    indptr = sets.indptr[start : stop + 1]
    return RaggedArray(indptr - indptr[0], sets.indices[indptr[0] : indptr[-1]])


def _renumber_members(sets: RaggedArray) -> tuple[IntArray, RaggedArray]:
    """Return the unique concepts of `sets`, and `sets` as indices into them."""
    concepts, inverse = np.unique(sets.indices, return_inverse=True)
    return concepts, RaggedArray(sets.indptr, inverse.astype(np.int32))


def _compute_batch_boundaries(sets: RaggedArray, max_batch_size: int) -> list[int]:
    """Split `sets` into batches of at most `max_batch_size` sets and unique terms. A larger set is its own batch."""
    boundaries, batch_terms = [0], set[int]()
    for index in range(len(sets)):
        terms = sets[index].tolist()
        batch_terms.update(terms)
        if index > boundaries[-1] and max(len(batch_terms), index - boundaries[-1]) > max_batch_size:
            boundaries.append(index)
            batch_terms = set(terms)
    return [*boundaries, len(sets)]


def _compute_set_maxima(sets: RaggedArray, values: FloatArray) -> FloatArray:
    """Return, per set, the elementwise maximum of its members' rows of `values`."""
    values = np.ascontiguousarray(values)
    maxima = np.empty((len(sets), values.shape[1]), np.float32)
    for index in range(len(sets)):
        values[sets[index]].max(axis=0, out=maxima[index])
    return maxima


def _compute_set_means(sets: RaggedArray, values: FloatArray) -> FloatArray:
    """Return, per set, the mean of its members' rows of `values`."""
    return np.asarray(sets.to_csr_matrix(len(values)) @ values / sets.row_lengths.astype(np.float32)[:, np.newaxis])
