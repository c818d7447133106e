"""Networks from token ids to hidden states: ONNX Runtime, or NumPy on the safetensors weights of a BERT-like model.

All texts of a batch have the same token count, so there is no padding to mask.
"""

import re
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import ndtr, softmax

from ontogauge.ontology.arrays import IntArray
from ontogauge.retrieval.encoder.modules import CONFIG_FILE, Vectors, apply_layer_norm, read_config

# In these models, position ids start at `pad_token_id` + 1.
_OFFSET_POSITION_MODELS = ("roberta", "xlm-roberta", "camembert", "mpnet")
ARCHITECTURES = ("bert", "distilbert", *_OFFSET_POSITION_MODELS)
# Substitutions that translate the weight names of the other architectures into BERT's.
_BERT_WEIGHT_NAMES = {
    r"^(?:bert|distilbert|roberta|mpnet)\.": "",
    r"^transformer\.": "encoder.",
    r"attention\.(?:attn\.q|q_lin)\.": "attention.self.query.",
    r"attention\.(?:attn\.k|k_lin)\.": "attention.self.key.",
    r"attention\.(?:attn\.v|v_lin)\.": "attention.self.value.",
    r"attention\.(?:attn\.o|out_lin)\.": "attention.output.dense.",
    r"attention\.LayerNorm|sa_layer_norm": "attention.output.LayerNorm",
    r"ffn\.lin1": "intermediate.dense",
    r"ffn\.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
}
_LAYER_NORM_EPSILON = 1e-12  # BERT's default, and the value for DistilBERT, whose configuration omits it.
_MAX_RELATIVE_DISTANCE = 128  # Tokens; MPNet puts all greater distances in one bucket.


class OnnxNetwork:
    """Any text encoder that was exported to ONNX."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        self._input_names = [argument.name for argument in self._session.get_inputs()]
        if unknown_inputs := set(self._input_names) - {"input_ids", "attention_mask", "token_type_ids"}:
            raise ValueError(f"the network is not a text encoder: it has inputs {', '.join(sorted(unknown_inputs))}")

    def __call__(self, token_ids: IntArray) -> Vectors:
        inputs = {
            "input_ids": token_ids,
            "attention_mask": np.ones_like(token_ids),
            "token_type_ids": np.zeros_like(token_ids),
        }
        return np.asarray(self._session.run(None, {name: inputs[name] for name in self._input_names})[0], np.float32)


class NumpyTransformer:
    """BERT (Devlin et al., 2019), and the encoders that differ from it only in their position encoding."""

    def __init__(self, path: Path) -> None:
        config = read_config(path.with_name(CONFIG_FILE))
        model_type = config.get("model_type")
        uses_gelu = config.get("hidden_act", config.get("activation")) == "gelu"
        has_absolute_positions = config.get("position_embedding_type", "absolute") == "absolute"
        if model_type not in ARCHITECTURES or not uses_gelu or not has_absolute_positions:
            raise ValueError(
                f"safetensors weights require one of {', '.join(ARCHITECTURES)} with GELU and absolute positions, "
                f"got model_type {model_type!r}; use an ONNX export"
            )
        self._head_count = config.get("num_attention_heads") or config["n_heads"]
        self._layer_count = config.get("num_hidden_layers") or config["n_layers"]
        self._epsilon = config.get("layer_norm_eps", _LAYER_NORM_EPSILON)
        self._position_offset = config.get("pad_token_id", 1) + 1 if model_type in _OFFSET_POSITION_MODELS else 0
        self._weights = {}
        for name, weights in load_file(path).items():
            bert_name = name
            for pattern, replacement in _BERT_WEIGHT_NAMES.items():
                bert_name = re.sub(pattern, replacement, bert_name)
            self._weights[bert_name] = weights.astype(np.float32, copy=False)

    def __call__(self, token_ids: IntArray) -> Vectors:
        weights, sequence_length = self._weights, token_ids.shape[1]
        states = weights["embeddings.word_embeddings.weight"][token_ids]
        states += weights["embeddings.position_embeddings.weight"][self._position_offset :][:sequence_length]
        if (type_embeddings := weights.get("embeddings.token_type_embeddings.weight")) is not None:
            states += type_embeddings[0]
        states = self._apply_layer_norm("embeddings", states.reshape(token_ids.size, -1))
        bias = self._compute_relative_position_bias(sequence_length)
        for layer in (f"encoder.layer.{layer_index}" for layer_index in range(self._layer_count)):
            attention_output = self._apply_self_attention(f"{layer}.attention.self", states, sequence_length, bias)
            states = self._apply_residual_output(f"{layer}.attention.output", attention_output, states)
            intermediate = self._apply_linear(f"{layer}.intermediate.dense", states)
            intermediate *= ndtr(intermediate)  # GELU
            states = self._apply_residual_output(f"{layer}.output", intermediate, states)
        return states.reshape(*token_ids.shape, -1)

    def _apply_self_attention(self, layer: str, states: Vectors, sequence_length: int, bias: Vectors) -> Vectors:
        head_size = states.shape[1] // self._head_count
        query, key, value = (
            self._apply_linear(f"{layer}.{projection}", states)
            .reshape(-1, sequence_length, self._head_count, head_size)
            .swapaxes(1, 2)
            for projection in ("query", "key", "value")
        )
        outputs: Vectors = softmax(query @ key.swapaxes(2, 3) / head_size**0.5 + bias, axis=-1) @ value
        return outputs.swapaxes(1, 2).reshape(states.shape)

    def _compute_relative_position_bias(self, sequence_length: int) -> Vectors:
        """Return MPNet's attention bias with shape (heads, tokens, tokens), or zero for other models.

        Each direction has half of the buckets. Half of those hold one distance each, and the rest grow geometrically.
        """
        bucket_biases = self._weights.get("encoder.relative_attention_bias.weight")
        if bucket_biases is None:
            return np.zeros(1, np.float32)
        offsets = np.arange(sequence_length) - np.arange(sequence_length)[:, np.newaxis]
        distances, buckets_per_direction = np.abs(offsets), len(bucket_biases) // 2
        max_exact = buckets_per_direction // 2
        log_buckets = max_exact * (
            1 + np.log2(np.maximum(distances, max_exact) / max_exact) / np.log2(_MAX_RELATIVE_DISTANCE / max_exact)
        )
        buckets = np.where(
            distances < max_exact, distances, np.minimum(log_buckets.astype(int), buckets_per_direction - 1)
        ) + buckets_per_direction * (offsets > 0)
        bias: Vectors = bucket_biases[buckets].transpose(2, 0, 1)
        return bias

    def _apply_residual_output(self, layer: str, inputs: Vectors, residual: Vectors) -> Vectors:
        return self._apply_layer_norm(layer, self._apply_linear(f"{layer}.dense", inputs) + residual)

    def _apply_linear(self, layer: str, inputs: Vectors) -> Vectors:
        outputs: Vectors = inputs @ self._weights[f"{layer}.weight"].T
        outputs += self._weights[f"{layer}.bias"]
        return outputs

    def _apply_layer_norm(self, layer: str, states: Vectors) -> Vectors:
        scale, shift = (self._weights[f"{layer}.LayerNorm.{parameter}"] for parameter in ("weight", "bias"))
        return apply_layer_norm(states, scale, shift, self._epsilon)
