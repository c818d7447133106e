"""Self-supervised training of the text embedding, on pairs of texts from one concept or from a child and its parent."""

import numpy as np
from scipy.sparse import csr_array

from ontogauge.ontology.arrays import BoolArray, FloatArray, IntArray, RaggedArray

_EMBEDDING_SIZE = 256
_REDUCED_EMBEDDING_SIZE = 96
_MAX_TEXTS_FOR_FULL_EMBEDDING = 400_000
_STEP_COUNT = 80
_MIN_STEP_COUNT = 10
_BATCH_SIZE = 1024
_LEARNING_RATE = 0.4
_MIN_PAIRS_FOR_FULL_LEARNING_RATE = 20_000  # With fewer pairs, the full rate would move their tokens too far per step.
# The pairs of each kind, as a fraction of `_STEP_COUNT` × `_BATCH_SIZE`, limited by `_MAX_SAMPLES_PER_TEXT`.
_SYNONYM_FRACTION = 0.7
_DEFINITION_FRACTION = 0.2
_PARENT_FRACTION = 0.1
_KNOWN_FRACTION = 0.25
_MAX_SAMPLES_PER_TEXT = 10
_PARENT_PAIRS_PER_IDENTITY_PAIR = 2


def train_projection(
    features: csr_array,
    text_concepts: IntArray,
    is_known: BoolArray,
    parents: RaggedArray,
    seed: int,
    should_train: bool = True,
) -> FloatArray:
    """Return the linear projection from `features` to embeddings, with shape (features, embedding size).

    The rows of `features` are the names, followed by the definitions; `text_concepts` has the concept of each.
    `is_known` has one element per name, and marks curated texts. The projection is initialized randomly, which
    preserves the cosines of the features; if `should_train` is false, it is returned untrained.
    """
    from ontogauge.learn.deep import DeepDistance

    pairs = _sample_positive_pairs(text_concepts, is_known, parents, np.random.default_rng(seed))
    model = DeepDistance(
        layers=(_EMBEDDING_SIZE if len(text_concepts) <= _MAX_TEXTS_FOR_FULL_EMBEDDING else _REDUCED_EMBEDDING_SIZE,),
        activation="linear",
        penalty=0,
        learning_rate=_LEARNING_RATE * min(1, (len(pairs) + 1) / _MIN_PAIRS_FOR_FULL_LEARNING_RATE) ** 0.5,
        batch_size=min(_BATCH_SIZE, len(pairs) // _MIN_STEP_COUNT + 2),
        epochs=1,
        max_steps=None if should_train and len(pairs) else 0,
        seed=seed,
    )
    return model.fit_retrieval(features, text_concepts, pairs if len(pairs) else [(0, 0)]).weights_[0]


def _sample_positive_pairs(
    text_concepts: IntArray, is_known: BoolArray, parents: RaggedArray, rng: np.random.Generator
) -> IntArray:
    """Return pairs of text indices that should have similar embeddings, with shape (pairs, 2)."""
    name_count = len(is_known)
    names_by_concept = RaggedArray.from_pairs(text_concepts[:name_count], np.arange(name_count), len(parents))
    name_counts = names_by_concept.row_lengths

    def sample_indices(indices: IntArray, fraction: float, weights: FloatArray | None = None) -> IntArray:
        sample_size = min(int(fraction * _STEP_COUNT * _BATCH_SIZE), _MAX_SAMPLES_PER_TEXT * len(indices))
        if not sample_size:
            return indices
        return rng.choice(indices, sample_size, p=None if weights is None else weights / weights.sum())

    def sample_names(concepts: IntArray) -> IntArray:
        return names_by_concept.indptr[concepts] + rng.integers(name_counts[concepts])

    def sample_synonyms(name_indices: IntArray) -> IntArray:
        starts, counts = names_by_concept.indptr[text_concepts[name_indices]], name_counts[text_concepts[name_indices]]
        return np.asarray(starts + (name_indices - starts + rng.integers(1, counts)) % counts)

    has_synonym = name_counts[text_concepts[:name_count]] > 1
    # The total weight of a concept is the square root of its name count.
    synonym_weights = name_counts[text_concepts[:name_count]][has_synonym] ** -0.5
    synonyms = sample_indices(np.flatnonzero(has_synonym), _SYNONYM_FRACTION, synonym_weights)
    known_names = sample_indices(np.flatnonzero(is_known & has_synonym), _KNOWN_FRACTION)
    definitions = sample_indices(
        name_count + np.flatnonzero(name_counts[text_concepts[name_count:]]), _DEFINITION_FRACTION
    )
    # Where there are few synonyms, child-parent pairs partly replace them.
    unused_fraction = _SYNONYM_FRACTION - len(synonyms) / (_STEP_COUNT * _BATCH_SIZE)
    named_edges = np.flatnonzero(name_counts[parents.row_indices] * name_counts[parents.indices])
    edges = sample_indices(named_edges, _PARENT_FRACTION + unused_fraction / 2)
    child_names = sample_names(parents.row_indices[edges])
    pair_lists = [
        (synonyms, sample_synonyms(synonyms)),
        (known_names, sample_synonyms(known_names)),
        (definitions, sample_names(text_concepts[definitions])),
        (child_names, sample_names(parents.indices[edges])),
        # Identity pairs keep siblings from collapsing onto their common parent.
        (child_names[::_PARENT_PAIRS_PER_IDENTITY_PAIR],) * 2,
    ]
    return np.vstack([np.column_stack(pairs) for pairs in pair_lists])
