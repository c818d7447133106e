"""The EAPB embedding (Shen et al., 2018): structure vectors and a mutual-attention text encoder, trained jointly.

The token and structure embedding tables stay in NumPy, so a training step updates only the rows of its batch.
Shapes: n concepts, m edges, B edges per batch, L tokens per text, d dimensions.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from ontogauge.learn.adagrad import RowAdagrad
from ontogauge.learn.context_initialization import initialize_structure_vectors, initialize_token_vectors
from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.runtime.progress import track_progress
from ontogauge.runtime.validation import validate_range

_BATCH_SIZE = 256  # Edges.
# The learning rates were tuned on the AUC of held-out edges.
_TOKEN_LEARNING_RATE = 0.3
_STRUCTURE_LEARNING_RATE = 0.1
_NETWORK_LEARNING_RATE = 1e-3
# Training on a small graph continues past `Settings.epochs` until it reaches one of these.
_SMALL_GRAPH_STEPS = 20
_SMALL_GRAPH_EPOCHS = 20
_MAX_SHORT_TEXT_LENGTH = 8  # Tokens. A batch of short texts runs a narrower, faster compiled program.


@dataclass(frozen=True)
class Settings:
    """Hyperparameters of the EAPB embedding.

    Attributes:
        dimensions: size of a structure vector, and of a text vector.
        words: maximum number of tokens per text.
        epochs: passes over the edges. A small graph gets more, until it has had 20 steps or 20 epochs.
        max_edges: training stops after this many edges, so a very large graph is only sampled.
        text_weight, text_given_structure_weight, structure_given_text_weight: weights of log p(tᵛ|tᵘ), log p(tᵛ|sᵘ)
            and log p(sᵛ|tᵘ) in the objective, where log p(sᵛ|sᵘ) has weight 1. The defaults are the authors'.
    """

    dimensions: int = 100
    words: int = 16
    epochs: int = 2
    max_edges: int = 128_000
    text_weight: float = 0.7
    text_given_structure_weight: float = 0.1
    structure_given_text_weight: float = 0.1

    def __post_init__(self) -> None:
        for name in ("dimensions", "words", "epochs", "max_edges"):
            validate_range(name, getattr(self, name), 1)
        for name in ("text_weight", "text_given_structure_weight", "structure_given_text_weight"):
            validate_range(name, getattr(self, name), 0)

    @property
    def loss_weights(self) -> tuple[float, float, float]:
        return self.text_weight, self.text_given_structure_weight, self.structure_given_text_weight

    def count_steps(self, edge_count: int) -> int:
        """Return the number of training batches for a graph of `edge_count` edges."""
        small_graph_sample_count = min(_SMALL_GRAPH_STEPS * _BATCH_SIZE, _SMALL_GRAPH_EPOCHS * edge_count)
        sample_count = max(self.epochs * edge_count, small_graph_sample_count)
        return -(-min(sample_count, self.max_edges) // _BATCH_SIZE)

    def compute_trained_edge_fraction(self, edge_count: int) -> float:
        """Return the fraction of `edge_count` edges that training samples at least once."""
        return min(1.0, self.count_steps(edge_count) * _BATCH_SIZE / edge_count) if edge_count else 1.0


@dataclass(frozen=True, eq=False)
class TokenizedTexts:
    """One text of at least one token for each of n concepts.

    Attributes:
        token_ids: n × L vocabulary indices, right-padded.
        token_weights: n × L factors for the token vectors; positive at tokens and 0 at padding.
        char_ngrams: vocabulary × character n-grams, with L2-normalized rows.
    """

    token_ids: NDArray[np.int32]
    token_weights: FloatArray
    char_ngrams: csr_array

    def compute_token_frequencies(self) -> csr_array:
        """Return concepts × vocabulary: each token's fraction of the total weight of the concept's text."""
        concepts, positions = np.nonzero(self.token_weights)
        fractions = (self.token_weights / self.token_weights.sum(1, keepdims=True))[concepts, positions]
        shape = (len(self.token_ids), self.char_ngrams.shape[0])
        return csr_array((fractions, (concepts, self.token_ids[concepts, positions])), shape)

    def get_batch(self, endpoints: IntArray) -> tuple[IntArray, FloatArray]:
        """Return the token ids and weights of `endpoints` (2 × B), narrowed if that removes only padding."""
        token_weights = self.token_weights[endpoints]
        max_length = None if token_weights[..., _MAX_SHORT_TEXT_LENGTH:].any() else _MAX_SHORT_TEXT_LENGTH
        return self.token_ids[endpoints, :max_length], token_weights[..., :max_length]


@dataclass(frozen=True, eq=False)
class AttentionEncoder:
    """The trained text model: token vectors and the weights of the convolution and attention layers."""

    texts: TokenizedTexts
    token_vectors: FloatArray
    weights: dict[str, FloatArray]

    def encode_pairs(self, endpoints: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Encode the concept pairs in `endpoints` (2 × B).

        Return text vectors (2 × B × d), attention weights (2 × B × L) and token correlations (B × L × L).
        """
        from ontogauge.learn import context_network

        pair_count = endpoints.shape[1]
        padded_endpoints = np.pad(endpoints, ((0, 0), (0, -pair_count % _BATCH_SIZE)), mode="edge")
        token_ids, token_weights = self.texts.get_batch(padded_endpoints)
        inputs = _embed_tokens(self.token_vectors, token_ids, token_weights)
        vectors, attention, correlation = map(np.asarray, context_network.encode_pairs(self.weights, *inputs))
        return vectors[:, :pair_count], attention[:, :pair_count], correlation[:pair_count]


@dataclass(frozen=True, eq=False)
class JointEmbedding:
    """The result of training structure and text together.

    Attributes:
        vectors: n × 2d, float32: each concept's structure vector, then the mean of its text vectors over its edges.
        edge_cosines: per edge, the cosine similarity of its two text vectors.
    """

    vectors: FloatArray
    edge_cosines: FloatArray
    attention_encoder: AttentionEncoder


def train_structure_embedding(graph: RaggedArray, edges: IntArray, settings: Settings, seed: int) -> FloatArray:
    """Return n × d structure vectors trained without text (the ablation). `edges` (2 × m) lists each edge once."""
    from ontogauge.learn import context_network

    context_network.enable_compilation_cache()
    rng = np.random.default_rng(seed)
    optimizer = RowAdagrad(
        initialize_structure_vectors(graph.to_csr_matrix(), None, settings.dimensions, rng), _STRUCTURE_LEARNING_RATE
    )
    for endpoints, learning_rate_scale in _iterate_batches(edges, settings, rng, "Training the structure embedding"):
        gradient = context_network.compute_structure_gradient(optimizer.parameters[endpoints], endpoints)
        optimizer.apply_gradient(
            *_sum_by_row(endpoints, np.ones(endpoints.shape, np.float32), np.asarray(gradient)),
            learning_rate_scale=learning_rate_scale,
        )
    return optimizer.parameters


def train_joint_embedding(
    graph: RaggedArray, edges: IntArray, texts: TokenizedTexts, settings: Settings, seed: int
) -> JointEmbedding:
    """Train structure vectors and the text encoder together. `edges` (2 × m) lists each edge of `graph` once."""
    from ontogauge.learn import context_network

    context_network.enable_compilation_cache()
    rng, dimensions = np.random.default_rng(seed), settings.dimensions
    adjacency, token_frequencies = graph.to_csr_matrix(), texts.compute_token_frequencies()
    token_optimizer = RowAdagrad(
        initialize_token_vectors(token_frequencies, texts.char_ngrams, adjacency, dimensions, rng), _TOKEN_LEARNING_RATE
    )
    structure_optimizer = RowAdagrad(
        initialize_structure_vectors(adjacency, token_frequencies @ token_optimizer.parameters, dimensions, rng),
        _STRUCTURE_LEARNING_RATE,
    )
    # The convolution starts as the identity, which preserves the initial token vectors.
    weights = {
        "kernel": np.eye(2 * dimensions, dimensions, dtype=np.float32),
        "bias": np.zeros(dimensions, np.float32),
        "attentive": np.eye(dimensions, dtype=np.float32) / 10,
    }
    adam_state = context_network.initialize_adam_state(weights)
    for endpoints, learning_rate_scale in _iterate_batches(edges, settings, rng, "Training the joint embedding"):
        token_ids, token_weights = texts.get_batch(endpoints)
        token_vectors, padding_mask = _embed_tokens(token_optimizer.parameters, token_ids, token_weights)
        weights, adam_state, token_gradient, structure_gradient = context_network.run_training_step(
            weights,
            adam_state,
            token_vectors,
            structure_optimizer.parameters[endpoints],
            padding_mask,
            endpoints,
            settings.loss_weights,
            learning_rate_scale * _NETWORK_LEARNING_RATE,
        )
        token_optimizer.apply_gradient(
            *_sum_by_row(token_ids, token_weights, np.asarray(token_gradient)), learning_rate_scale=learning_rate_scale
        )
        structure_optimizer.apply_gradient(
            *_sum_by_row(endpoints, np.ones(endpoints.shape, np.float32), np.asarray(structure_gradient)),
            learning_rate_scale=learning_rate_scale,
        )
    encoder = AttentionEncoder(
        texts, token_optimizer.parameters, {name: np.asarray(value) for name, value in weights.items()}
    )
    vectors = np.pad(structure_optimizer.parameters, ((0, 0), (0, dimensions)))
    del structure_optimizer
    edge_cosines = _encode_edges(encoder, edges, np.flatnonzero(graph.row_lengths == 0), out=vectors[:, dimensions:])
    return JointEmbedding(vectors, edge_cosines, encoder)


def _sum_by_row(row_indices: IntArray, factors: FloatArray, vectors: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the unique `row_indices` and, for each, the sum of its `vectors` weighted by `factors`."""
    unique_rows, inverse = np.unique(row_indices.ravel(), return_inverse=True)
    entry_count = row_indices.size
    summation = csc_array((factors.ravel(), inverse, np.arange(entry_count + 1)), (len(unique_rows), entry_count))
    return unique_rows, summation @ vectors.reshape(entry_count, -1)


def _embed_tokens(
    token_vectors: FloatArray, token_ids: IntArray, token_weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the weighted vectors of `token_ids`, and a mask that is 1 at tokens and 0 at padding."""
    vectors = token_vectors.take(token_ids, axis=0)
    vectors *= token_weights[..., None]
    return vectors, (token_weights > 0).astype(np.float32)


def _iterate_batches(
    edges: IntArray, settings: Settings, rng: np.random.Generator, progress_label: str
) -> Iterator[tuple[IntArray, float]]:
    """Yield shuffled batches of `edges` (2 × B), each with a learning-rate scale that decays linearly from 1 to 0."""
    edge_count = edges.shape[1]
    if step_count := settings.count_steps(edge_count):
        epoch_count = -(-step_count * _BATCH_SIZE // edge_count)
        order = np.concatenate([rng.permutation(edge_count) for _ in range(epoch_count)])
        for step in track_progress(range(step_count), progress_label):
            batch = order[step * _BATCH_SIZE : (step + 1) * _BATCH_SIZE]
            yield edges[:, batch].astype(np.int32), 1 - step / step_count


def _encode_edges(
    encoder: AttentionEncoder, edges: IntArray, isolated_concepts: IntArray, out: FloatArray
) -> FloatArray:
    """Add each concept's mean text vector to `out`, and return the cosine of the two text vectors of each edge.

    Each of `isolated_concepts` is paired with itself.
    """
    pairs = np.hstack([edges, [isolated_concepts, isolated_concepts]])
    inverse_degrees = (1 / np.bincount(pairs.ravel())).astype(np.float32)
    # Batch short texts together, since their batches cost half as much.
    text_lengths = np.count_nonzero(encoder.texts.token_weights, axis=1)
    order = np.argsort(text_lengths[pairs].max(0) > _MAX_SHORT_TEXT_LENGTH, kind="stable")
    cosines = np.empty(len(order), np.float32)
    for start in track_progress(range(0, len(order), _BATCH_SIZE), "Encoding edges"):
        batch = order[start : start + _BATCH_SIZE]
        endpoints = pairs[:, batch]
        text_vectors = encoder.encode_pairs(endpoints)[0]
        concepts, vector_sums = _sum_by_row(endpoints, inverse_degrees[endpoints], text_vectors)
        out[concepts] += vector_sums
        cosines[batch] = normalize_rows_l2(text_vectors).prod(0).sum(1)
    return cosines[: edges.shape[1]]
