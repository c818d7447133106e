"""Self-supervised name embeddings: training pairs sampled from synonyms, and the metric learned from them."""

import numpy as np
from scipy.sparse import csr_array, hstack

from ontogauge.learn.metric_learning import learn_vectors
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.names.variants import MIN_RELIABLE_NAME_WEIGHT
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, RaggedArray, merge_unique_pairs
from ontogauge.retrieval.linear_algebra import normalize_rows_l2

_MAX_PAIRS_PER_KIND = 60_000  # The kinds are positive, hard negative and random negative pairs.
_DEEP_OPTIONS = {"layers": (96,), "threshold": 2.0, "batch_size": 2048, "max_steps": 40}


def sample_synonymy_pairs(
    lexicon: Lexicon, entity_groups: IntArray, negative_pairs: IndexPairs, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return pairs of name indices, shape (m, 2), and their labels.

    The label is +1 for names whose entities have the same `entity_groups` value, and -1 for `negative_pairs`. Those are
    all hard negatives, so random pairs are added to them.
    """
    reliable_names = np.flatnonzero(lexicon.weights >= MIN_RELIABLE_NAME_WEIGHT)
    name_groups = entity_groups[lexicon.entity_indices]
    group_names = RaggedArray.from_pairs(name_groups[reliable_names], reliable_names, len(entity_groups))
    sampled_synonyms = [
        group_names.indices[
            group_names.indptr[name_groups[reliable_names]]
            + rng.integers(group_names.row_lengths[name_groups[reliable_names]])
        ]
        for _ in range(3)
    ]
    synonym_pairs = merge_unique_pairs(*((reliable_names, synonyms) for synonyms in sampled_synonyms))
    random_pairs = merge_unique_pairs((np.arange(len(lexicon)), rng.permutation(len(lexicon))))

    def sample_pairs(pairs: IndexPairs, max_count: int, *, is_positive: bool) -> IntArray:
        left, right = pairs
        has_label = (name_groups[left] == name_groups[right]) == is_positive
        is_informative = (lexicon.token_set_hashes[left] != lexicon.token_set_hashes[right]) & has_label
        selected_indices = rng.permutation(np.flatnonzero(is_informative))[: min(max_count, _MAX_PAIRS_PER_KIND)]
        return np.column_stack([left[selected_indices], right[selected_indices]])

    positives = sample_pairs(synonym_pairs, _MAX_PAIRS_PER_KIND, is_positive=True)
    negatives = np.concatenate(
        [sample_pairs(pairs, 2 * len(positives), is_positive=False) for pairs in (negative_pairs, random_pairs)]
    )
    return np.concatenate([positives, negatives]), np.repeat([1, -1], [len(positives), len(negatives)])


def build_name_features(lexicon: Lexicon) -> csr_array:
    """Return one unit row per name: character n-grams, and tokens with a third of the squared norm."""
    return hstack([lexicon.char_ngram_vectors * 0.82, lexicon.token_vectors * 0.57], format="csr")


def train_name_embeddings(
    lexicon: Lexicon, pairs: IntArray, labels: IntArray, seed: int, learner: str = "deep"
) -> FloatArray | None:
    """Fit `learner` on `pairs` and return one unit vector per name, or None unless `labels` has both classes."""
    if len(np.unique(labels)) < 2:
        return None
    options = _DEEP_OPTIONS if learner == "deep" else {}
    return normalize_rows_l2(learn_vectors(learner, build_name_features(lexicon), pairs, labels, seed=seed, **options))
