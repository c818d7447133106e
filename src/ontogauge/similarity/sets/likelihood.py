"""The default set score: the log-likelihood ratio of the query's terms under a target versus under all targets."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse import csr_array

from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.retrieval.sparse_search import find_sparse_neighbors
from ontogauge.runtime.cpu import get_cpu_count
from ontogauge.similarity.ancestry import compute_ancestor_weights, normalize_rows_l1
from ontogauge.similarity.sets.collection import ConceptSets

# Tuned on the published cases of half of the diseases, and validated on the other half.
_NOISE_PROBABILITY = 0.25  # The probability that a query term is unrelated to the true target.
_SIZE_PSEUDOCOUNT = 2  # In mean target sizes. It is added to each target's size, since term lists are incomplete.
_SMOOTHING_WEIGHT = 0.3  # The fraction of a target's ratios that comes from its nearest neighbours.
_SMOOTHING_NEIGHBOUR_COUNT = 60
_INFORMATION_CONTENT_EXPONENT = 4  # A term's ancestors are weighted by this power of their information content.
_MAX_TARGET_FRACTION = 0.05  # A concept in a larger fraction of the targets is ignored in the neighbour search.
_MAX_ANCESTOR_DISTANCE = 30  # Edges.
_TERM_BATCH_SIZE = 32  # The ratios of this many terms in all targets fit in the CPU cache.
_DEFAULT_FREQUENCY = 0.5
_SENSITIVITY = 0.95  # The probability that a present phenotype is observed.
# Clinicians list as excluded what they expected to observe, so only a near-obligate phenotype's absence is informative.
_EXCLUSION_EXPONENT = 6
LIKELIHOOD_DEFINITION = (
    f"the sum over the query's terms of ln({_NOISE_PROBABILITY} + {1 - _NOISE_PROBABILITY} r), "
    "where r is how over-represented the term and "
    "its ancestors are in the target and in the targets most like it, an annotation weighing as its squared frequency; "
    f"an excluded term adds ln(1 - {_SENSITIVITY} f^{_EXCLUSION_EXPONENT}), where f is its frequency in the target"
)


class LikelihoodModel:
    """Likelihood ratios of concepts in targets, estimated from `targets` alone.

    Attributes:
        information_content: per concept, computed over the targets plus one singleton pseudo-target per concept.
        ratios: concepts × targets: the concept's relative frequency in the target, divided by the background one.
        smoothing_matrix: targets × targets: mixes each target with its nearest neighbours.
    """

    def __init__(self, hierarchy: Hierarchy, targets: ConceptSets) -> None:
        self.hierarchy, self.targets = hierarchy, targets
        descendant_counts = hierarchy.descendant_counts
        terms = np.unique(targets.members.indices)
        associations = targets.members.to_csr_matrix(hierarchy.node_count)
        weights = np.square(np.nan_to_num(targets.frequencies, nan=_DEFAULT_FREQUENCY))
        associations.data = weights / weights.mean()
        propagated_counts = associations[:, terms] @ compute_ancestor_weights(hierarchy, terms, _MAX_ANCESTOR_DISTANCE)
        # Sublinear counts: five kinds of seizure are less than five times as informative as one.
        counts = propagated_counts.sqrt()
        target_counts = np.bincount(counts.indices, minlength=hierarchy.node_count)
        self.information_content: FloatArray = np.log(
            (len(targets) + hierarchy.node_count) / (target_counts + descendant_counts)
        )
        target_sizes = associations.sum(axis=1)
        background_frequencies = (counts.sum(axis=0) + descendant_counts) / (target_sizes.sum() + hierarchy.node_count)
        smoothed_sizes = target_sizes + _SIZE_PSEUDOCOUNT * target_sizes.mean()
        self.ratios = (
            _build_diagonal(1 / background_frequencies) @ counts.T @ _build_diagonal(1 / smoothed_sizes)
        ).tocsr()
        concept_weights = self.information_content * (target_counts <= _MAX_TARGET_FRACTION * len(targets))
        self.smoothing_matrix = _build_smoothing_matrix(normalize_rows_l2(counts @ _build_diagonal(concept_weights)))

    def compute_contributions(self, concepts: IntArray) -> FloatArray:
        """Return the log-likelihood ratio that each of `concepts` adds to each target's score (concepts × targets)."""
        weights = compute_ancestor_weights(self.hierarchy, concepts, _MAX_ANCESTOR_DISTANCE)
        ancestor_information = self.information_content[weights.indices].astype(np.float32)
        weights.data *= ancestor_information**_INFORMATION_CONTENT_EXPONENT + 1e-6
        weights = normalize_rows_l1(weights)
        contributions = np.empty((len(concepts), len(self.targets)), np.float32)

        def process_batch(start: int) -> None:
            batch = slice(start, start + _TERM_BATCH_SIZE)
            ratios = self.smoothing_matrix @ (weights[batch] @ self.ratios).toarray().T
            contributions[batch] = np.log(_NOISE_PROBABILITY + (1 - _NOISE_PROBABILITY) * ratios).T

        with ThreadPoolExecutor(get_cpu_count()) as executor:
            list(executor.map(process_batch, range(0, len(concepts), _TERM_BATCH_SIZE)))
        return contributions

    def compute_exclusion_penalties(self, present_terms: RaggedArray, excluded_terms: RaggedArray) -> pl.DataFrame:
        """Return one row per excluded concept and target that has it: `query`, `concept`, `target`, `penalty` (< 0).

        `frequency` is the target's maximum over the concept and its descendants; `has_frequency` is false where it is
        `_DEFAULT_FREQUENCY` because the input gave none.
        """
        exclusions = self._select_informative_exclusions(present_terms, excluded_terms)
        members = self.targets.members
        terms, member_term_indices = np.unique(members.indices, return_inverse=True)
        term_indices, ancestors = self.hierarchy.ancestors.gather_rows(terms)
        excluded_ancestors = pl.DataFrame({"term": term_indices, "concept": ancestors}).join(
            exclusions, on="concept", how="semi"
        )
        frequencies, disease_fractions = self.targets.frequencies, self.targets.disease_fractions
        associations = pl.DataFrame(
            {
                "term": member_term_indices,
                "target": members.row_indices,
                "frequency": np.nan_to_num(frequencies, nan=_DEFAULT_FREQUENCY) * disease_fractions,
                "has_frequency": ~np.isnan(frequencies),
            }
        )
        matches = associations.join(excluded_ancestors, on="term").drop("term").sort("frequency", "has_frequency")
        penalties = matches.unique(["concept", "target"], keep="last").with_columns(
            penalty=(1 - _SENSITIVITY * pl.col("frequency") ** _EXCLUSION_EXPONENT).log()
        )
        return exclusions.join(penalties, on="concept").sort("query", "target", "penalty", "concept")

    def _select_informative_exclusions(self, present_terms: RaggedArray, excluded_terms: RaggedArray) -> pl.DataFrame:
        """Return the `query` and `concept` of each exclusion that no present term contradicts and no other implies."""
        ancestors = self.hierarchy.ancestors
        queries, concepts = excluded_terms.row_indices, excluded_terms.indices
        member_indices, implied_concepts = ancestors.gather_rows(present_terms.indices)
        implied_terms = RaggedArray.from_pairs(
            present_terms.row_indices[member_indices], implied_concepts, len(present_terms)
        )
        is_consistent = ~implied_terms.contains_values(queries, concepts)
        queries, concepts = queries[is_consistent], concepts[is_consistent]
        exclusion_indices, broader_concepts = ancestors.gather_rows(concepts)
        narrower_concepts, representatives = concepts[exclusion_indices], self.hierarchy.scc_representatives
        consistent_exclusions = RaggedArray.from_pairs(queries, concepts, len(excluded_terms))
        is_redundant = consistent_exclusions.contains_values(queries[exclusion_indices], broader_concepts)
        # Within a cycle, keep the exclusion with the lowest index.
        is_strictly_broader = representatives[broader_concepts] != representatives[narrower_concepts]
        is_redundant &= is_strictly_broader | (broader_concepts < narrower_concepts)
        is_informative = np.bincount(exclusion_indices, is_redundant, len(queries)) == 0
        return pl.DataFrame({"query": queries, "concept": concepts}).filter(is_informative)


def _build_smoothing_matrix(target_vectors: csr_array) -> csr_array:
    """Return a matrix that mixes each target with its nearest neighbours, which often list terms that it omits."""
    targets, neighbours, cosines = find_sparse_neighbors(target_vectors, target_vectors, _SMOOTHING_NEIGHBOUR_COUNT + 1)
    is_distinct = targets != neighbours
    target_count = target_vectors.shape[0]
    neighbour_weights = csr_array(
        (cosines[is_distinct] ** 2, (targets[is_distinct], neighbours[is_distinct])), shape=(target_count, target_count)
    )
    self_weights = _build_diagonal(np.full(target_count, 1 - _SMOOTHING_WEIGHT))
    return (self_weights + _SMOOTHING_WEIGHT * normalize_rows_l1(neighbour_weights)).tocsr()


def _build_diagonal(values: FloatArray) -> csr_array:
    return sparse.diags_array(values.astype(np.float32), format="csr")
