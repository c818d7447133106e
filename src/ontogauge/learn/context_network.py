"""The differentiable part of the EAPB embedding. Importing this module imports JAX.

The jitted functions receive only the rows of a batch, never the embedding tables, so their shapes do not depend on
the ontology and each is compiled once for all files. Shapes: B edges, L tokens per text, d dimensions.
"""

import contextlib
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from ontogauge.runtime.cache import get_cache_directory

Weights = dict[str, Any]
LossWeights = tuple[float, float, float]  # The weights of log p(t|t), log p(t|s) and log p(s|t).

_MASKED_LOGIT = -1e9
_ZLIB_HEADER_BYTE = b"x"


class AttentionOutput(NamedTuple):
    """The mutual-attention encoding of the two texts of each edge."""

    vectors: Array  # 2 × B × d
    attention: Array  # 2 × B × L, zero at padding
    correlation: Array  # B × L × L


def enable_compilation_cache() -> None:
    """Persist compiled programs in ontogauge's cache, unless `jax_compilation_cache_dir` is already set."""
    if jax.config.values["jax_compilation_cache_dir"] is None and (cache_directory := get_cache_directory("jax")):
        for entry_path in cache_directory.iterdir():
            _delete_if_truncated(entry_path)
        options = {"jax_compilation_cache_dir": str(cache_directory), "jax_persistent_cache_min_compile_time_secs": 0}
        for name, value in options.items():
            jax.config.update(name, value)  # type: ignore[no-untyped-call]


def _delete_if_truncated(entry_path: Path) -> None:
    """Delete a truncated cache entry. JAX writes in place and never replaces one, so it would stay unreadable."""
    with contextlib.suppress(OSError):
        content = entry_path.read_bytes()
        try:
            if content[:1] in (b"", _ZLIB_HEADER_BYTE):
                zlib.decompress(content)
        except zlib.error:
            entry_path.unlink()


@jax.jit
def encode_pairs(weights: Weights, token_vectors: Array, padding_mask: Array) -> AttentionOutput:
    """Apply a convolution of width 2, then mutual attention.

    `token_vectors` is 2 × B × L × d. `padding_mask` (2 × B × L) is 1 at tokens and 0 at padding.
    """
    next_vectors = jnp.pad(token_vectors[:, :, 1:], ((0, 0), (0, 0), (0, 1), (0, 0)))
    features = jnp.tanh(jnp.concatenate([token_vectors, next_vectors], -1) @ weights["kernel"] + weights["bias"])
    # With a symmetric matrix, one pass serves an edge in both directions.
    attentive_matrix = (weights["attentive"] + weights["attentive"].T) / 2
    correlation = jnp.tanh(jnp.einsum("bmd,bnd->bmn", features[0] @ attentive_matrix, features[1]))
    pooling_weights = padding_mask / padding_mask.sum(-1, keepdims=True)
    row_means = (correlation * pooling_weights[1][:, None, :]).sum(2)
    column_means = (correlation * pooling_weights[0][:, :, None]).sum(1)
    attention = jnp.exp(jnp.stack([row_means, column_means])) * padding_mask
    attention /= attention.sum(-1, keepdims=True)
    return AttentionOutput((attention[..., None] * features).sum(2), attention, correlation)


def compute_structure_loss(structure_vectors: Array, endpoints: Array) -> Array:
    """Return −log p(sᵛ|sᵘ) in both directions, for the `structure_vectors` (2 × B × d) of `endpoints` (2 × B)."""
    return _compute_contrastive_loss(structure_vectors[0], structure_vectors[1], endpoints)


def compute_joint_loss(
    weights: Weights,
    token_vectors: Array,
    structure_vectors: Array,
    padding_mask: Array,
    endpoints: Array,
    loss_weights: LossWeights,
) -> Array:
    """Return the negative of the paper's equation 6, summed over a batch of edges in both directions."""
    text_vectors = encode_pairs(weights, token_vectors, padding_mask).vectors
    text_weight, text_given_structure_weight, structure_given_text_weight = loss_weights
    return (
        compute_structure_loss(structure_vectors, endpoints)
        + text_weight * _compute_contrastive_loss(text_vectors[0], text_vectors[1], endpoints)
        + _compute_contrastive_loss(
            structure_vectors[0], text_vectors[1], endpoints, text_given_structure_weight, structure_given_text_weight
        )
        + _compute_contrastive_loss(
            text_vectors[0], structure_vectors[1], endpoints, structure_given_text_weight, text_given_structure_weight
        )
    )


def _compute_contrastive_loss(
    left: Array, right: Array, endpoints: Array, forward_weight: float = 1.0, backward_weight: float = 1.0
) -> Array:
    """Return −Σ (`forward_weight` · log p(right | left) + `backward_weight` · log p(left | right)).

    Each p is a softmax with in-batch negatives. Edges that share a concept are not negatives of one another.
    """
    has_common_endpoint = (endpoints[:, None, :, None] == endpoints[None, :, None, :]).any((0, 1))
    logits = jnp.where(has_common_endpoint & ~jnp.eye(len(left), dtype=bool), _MASKED_LOGIT, left @ right.T)
    positive_logits = (left * right).sum(1)
    return (
        forward_weight * (jax.nn.logsumexp(logits, 1) - positive_logits)
        + backward_weight * (jax.nn.logsumexp(logits, 0) - positive_logits)
    ).sum()


compute_structure_gradient = jax.jit(jax.grad(compute_structure_loss))


@jax.jit
def initialize_adam_state(weights: Weights) -> Any:
    return optax.scale_by_adam().init(weights)


@jax.jit
def run_training_step(
    weights: Weights,
    adam_state: Any,
    token_vectors: Array,
    structure_vectors: Array,
    padding_mask: Array,
    endpoints: Array,
    loss_weights: LossWeights,
    learning_rate: float,
) -> tuple[Weights, Any, Array, Array]:
    """Apply one Adam step to `weights`.

    Return the new weights, the new Adam state, and the gradients of `token_vectors` and `structure_vectors`.
    """
    weight_gradients, token_gradient, structure_gradient = jax.grad(compute_joint_loss, (0, 1, 2))(
        weights, token_vectors, structure_vectors, padding_mask, endpoints, loss_weights
    )
    updates, optimizer_state = optax.adam(learning_rate).update(weight_gradients, (adam_state, optax.EmptyState()))
    return optax.apply_updates(weights, updates), optimizer_state[0], token_gradient, structure_gradient
