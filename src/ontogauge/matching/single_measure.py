"""Match by a single learned distance, as in the papers that define the measures."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError, UnknownTermError
from ontogauge.learn.dividing import MultiDividing
from ontogauge.learn.logistic import LogisticModel
from ontogauge.learn.metric_learning import LEARNERS, reduce_dimensions
from ontogauge.linkage.blocking import block_by_dense_neighbors
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.feature_set import FeatureSet
from ontogauge.linkage.names.embedding import build_name_features, sample_synonymy_pairs, train_name_embeddings
from ontogauge.linkage.pipeline import CandidateGenerator
from ontogauge.linkage.weights import Weights
from ontogauge.matching.anchors import InitialAlignment
from ontogauge.matching.prediction import ScoredCandidates
from ontogauge.matching.scoring.rules import FIXED_PAIR_RULE
from ontogauge.matching.task import AlignmentTask, MatchSettings
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray
from ontogauge.ontology.lookup import resolve_terms
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.similarity.learned.branches import assign_branch_indices, find_top_branches

MEASURES = LEARNERS
_MIN_TOP_K = 5  # Candidates per name.
_MAX_DIVIDING_TRAINING_NAMES = 20_000
# A learned distance has an arbitrary scale, which these two constants fix.
_LOG_ODDS_AT_ZERO_DISTANCE = 3.0
_EVEN_ODDS_QUANTILE = 0.05  # The quantile of the non-matches' distances at which the log-odds are 0.


class SingleMeasureTask(AlignmentTask):
    """Matches by `settings.measure` alone. The distance of two entities is the minimum over their names."""

    score_features = FeatureSet("distance_log_odds")
    calibration_features = FeatureSet("score", "uncontested_log_probability")
    rules = (FIXED_PAIR_RULE,)
    # Not fitted: the score is the distance's log-odds, less half the penalty for competing candidates.
    weights = Weights(
        LogisticModel({"distance_log_odds": 1}, 0), LogisticModel({"score": 1, "uncontested_log_probability": 0.5}, 0)
    )

    def __init__(self, alignment: InitialAlignment, settings: MatchSettings) -> None:
        super().__init__(alignment, settings)
        lexicon = alignment.lexicon
        self._vectors = _train_name_vectors(alignment, settings)
        top_k = max(2 * (settings.top_k or 1), _MIN_TOP_K)
        self._name_pairs = block_by_dense_neighbors(self._vectors, self.entities.sides[lexicon.entity_indices], top_k)
        self._entity_pairs = lexicon.entity_indices[self._name_pairs[0]], lexicon.entity_indices[self._name_pairs[1]]

    @property
    def generators(self) -> Mapping[str, CandidateGenerator]:
        return {"nearest_names": lambda: self._entity_pairs}

    def extract_features(self, pairs: IndexPairs) -> pl.DataFrame:
        differences = self._vectors[self._name_pairs[0]] - self._vectors[self._name_pairs[1]]
        distances = pl.DataFrame(
            {
                "first": self._entity_pairs[0],
                "second": self._entity_pairs[1],
                "distance": np.linalg.norm(differences, axis=1),
            }
        )
        candidates = (
            self.compare_names(pairs, self._name_pairs, {})
            .with_columns(background_id=pl.lit(None, pl.String), direction=0.0)
            .join(
                distances.group_by("first", "second").min(), on=["first", "second"], how="left", maintain_order="left"
            )
        )
        pair_distances = candidates["distance"].fill_null(0).to_numpy().astype(np.float64)
        return candidates.with_columns(distance_log_odds=_convert_to_log_odds(pair_distances, pairs, self.alignment))

    def build_scored_candidates(self, candidates: pl.DataFrame) -> ScoredCandidates:
        contributions = candidates.select(measure=pl.col("distance_log_odds").clip(0))
        table = candidates.with_columns(subsumption_probability=0.0)
        return ScoredCandidates(self.alignment.lexicon, table, contributions, self.settings.measure)


def _train_name_vectors(alignment: InitialAlignment, settings: MatchSettings) -> FloatArray:
    """Return one vector per name. Synonyms and anchors are positives, and similar names of other anchors negatives."""
    if settings.measure == "dividing":
        return _embed_by_dividing(alignment, settings.branches, settings.seed)
    lexicon, anchors, (first, second) = alignment.lexicon, alignment.anchors, alignment.name_pairs
    is_anchored = (anchors.anchor_ids >= 0)[lexicon.entity_indices]
    are_both_anchored = is_anchored[first] & is_anchored[second]
    negative_candidates = first[are_both_anchored], second[are_both_anchored]
    rng = np.random.default_rng(settings.seed)
    training_set = sample_synonymy_pairs(lexicon, anchors.cluster_ids, negative_candidates, rng)
    vectors = train_name_embeddings(lexicon, *training_set, settings.seed, str(settings.measure))
    if vectors is None:
        raise OntogaugeError(
            f"measure={settings.measure!r} needs synonyms to train on, but there are none; omit measure"
        )
    return vectors


def _convert_to_log_odds(distances: FloatArray, pairs: IndexPairs, alignment: InitialAlignment) -> FloatArray:
    """Map `distances` to log-odds: quadratically down to 0, then logarithmically with a continuous derivative."""
    anchor_ids = alignment.anchors.anchor_ids
    negative_distances = distances[(anchor_ids[pairs[0]] != anchor_ids[pairs[1]]) & (distances > 0)]
    negative_distances = negative_distances if len(negative_distances) else distances[distances > 0]
    ratios = distances / (np.quantile(negative_distances, _EVEN_ODDS_QUANTILE) if len(negative_distances) else 1)
    log_odds: FloatArray = (
        np.where(ratios < 1, 1 - ratios**2, -2 * np.log(np.maximum(ratios, 1))) * _LOG_ODDS_AT_ZERO_DISTANCE
    )
    return log_odds


def _embed_by_dividing(alignment: InitialAlignment, roots: Sequence[str], seed: int) -> FloatArray:
    """Return one score per name, from a ranker trained on half of the concepts to order the branches.

    Each branch of the other side takes the rank of the reference side's branch with which it shares the most anchors;
    name similarity breaks ties.
    """
    lexicon, entities = alignment.lexicon, alignment.lexicon.entities
    features = reduce_dimensions(build_name_features(lexicon), seed=seed)
    entity_branches = np.full(len(entities), -1)
    reference_side, roots_by_side = _resolve_branch_roots(entities, roots)
    for offset, ontology, root_indices in zip(entities.offsets, entities.ontologies, roots_by_side, strict=False):
        entity_branches[offset : offset + len(ontology)] = assign_branch_indices(ontology.hierarchy, root_indices)
    name_branches = entity_branches[lexicon.entity_indices]
    sides = entities.sides[lexicon.entity_indices] ^ reference_side  # 0 for the reference side.
    anchors = alignment.anchors.first, alignment.anchors.second
    branch_count = int(entity_branches.max()) + 1
    if len(np.unique(name_branches[(name_branches >= 0) & (sides == 0)])) < 2:
        raise OntogaugeError("measure='dividing' requires ontologies with at least two top branches; omit measure")
    centroids = np.zeros((2, branch_count + 1, features.shape[1]))
    np.add.at(centroids, (sides, name_branches), features)
    centroids = normalize_rows_l2(centroids)
    affinity = centroids[1] @ centroids[0].T
    np.add.at(affinity, (entity_branches[anchors[1 - reference_side]], entity_branches[anchors[reference_side]]), 1)
    ranks = np.where(sides == 1, affinity[:, :branch_count].argmax(axis=1)[name_branches], name_branches)
    rng = np.random.default_rng(seed)
    sample = _sample_training_names(np.where(name_branches >= 0, ranks, -1), lexicon.entity_indices, rng)
    return MultiDividing(basis="linear").fit(features[sample], ranks[sample]).transform(features)


def _resolve_branch_roots(entities: Entities, roots: Sequence[str]) -> tuple[int, list[IntArray]]:
    """Return the side that has the most `roots`, and per side their indices, or its top branches if it has none."""
    root_indices = np.array([resolve_terms(ontology, roots) for ontology in entities.ontologies])
    if unknown_roots := [root for root, indices in zip(roots, root_indices.T, strict=True) if (indices < 0).all()]:
        raise UnknownTermError(f"branches: term {unknown_roots[0]!r} not found in either ontology")
    roots_by_side = [
        indices[indices >= 0] if (indices >= 0).any() else find_top_branches(ontology.hierarchy)
        for ontology, indices in zip(entities.ontologies, root_indices, strict=True)
    ]
    return int((root_indices >= 0).sum(axis=1).argmax()), roots_by_side


def _sample_training_names(name_ranks: IntArray, name_entities: IntArray, rng: np.random.Generator) -> IntArray:
    """Return the name indices of a random half of the concepts of each rank; rank -1 is excluded."""
    samples = []
    for rank in np.unique(name_ranks[name_ranks >= 0]):
        concepts = rng.permutation(np.unique(name_entities[name_ranks == rank]))
        samples.append(concepts[: (len(concepts) + 1) // 2])
    name_indices = np.flatnonzero(np.isin(name_entities, np.concatenate(samples)))
    return rng.permutation(name_indices)[:_MAX_DIVIDING_TRAINING_NAMES]
