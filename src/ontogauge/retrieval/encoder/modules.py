"""The parts of a sentence-transformers model around its network: prompts, pooling and output modules."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ontogauge.retrieval.linear_algebra import normalize_rows_l2

Vectors = NDArray[np.float32]
WEIGHTS_FILE = "model.safetensors"
MODULES_FILE = "modules.json"
PROMPTS_FILE = "config_sentence_transformers.json"
PREPROCESSING_FILE = "sentence_bert_config.json"
CONFIG_FILE = "config.json"
_DEFAULT_MODULES = ({"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"})
_LAYER_NORM_EPSILON = 1e-5  # PyTorch's default.

# Each pooling mode, with the flag that older configurations use. Flagged modes are concatenated in this order.
_POOLING_FLAGS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
_ACTIVATIONS: Mapping[str, Callable[[Vectors], Vectors]] = {
    "Identity": lambda vectors: vectors,
    "Tanh": np.tanh,
    "ReLU": lambda vectors: vectors.clip(0),
}


def read_config(path: Path) -> Any:
    """Parse the JSON file at `path`; return an empty dictionary if it does not exist."""
    return json.loads(path.read_bytes()) if path.is_file() else {}


def list_modules(model_directory: Path) -> list[tuple[str, Path]]:
    """Return the class name and directory of each module of the model, in pipeline order."""
    entries = read_config(model_directory / MODULES_FILE) or _DEFAULT_MODULES
    return [(entry["type"].rpartition(".")[2], model_directory / entry["path"]) for entry in entries]


def read_prompt(model_directory: Path, prompt_type: str | None) -> str:
    """Return the model's prefix for `prompt_type` ("query" or "document"), else its default prompt, else ""."""
    config = read_config(model_directory / PROMPTS_FILE)
    names = {"query": ["query"], "document": ["document", "passage", "corpus"]}.get(prompt_type or "", [])
    prompts = config.get("prompts") or {}
    return next((str(prompts[name]) for name in (*names, config.get("default_prompt_name")) if prompts.get(name)), "")


class Pooling:
    """Reduces hidden states of shape (texts, tokens, dimensions) to one vector per text."""

    def __init__(self, directory: Path) -> None:
        config = read_config(directory / CONFIG_FILE)
        flagged_modes = [mode for mode, flag in _POOLING_FLAGS.items() if config.get(f"pooling_mode_{flag}")]
        modes = config.get("pooling_mode") or flagged_modes or "mean"
        self._modes = [mode.lower() for mode in ([modes] if isinstance(modes, str) else modes)]
        self._includes_prompt = config.get("include_prompt", True)
        if unknown_modes := set(self._modes) - set(_POOLING_FLAGS):
            raise ValueError(f"unsupported pooling_mode {min(unknown_modes)!r}")

    def __call__(self, states: Vectors, prompt_length: int) -> Vectors:
        start = 0 if self._includes_prompt else min(prompt_length, states.shape[1] - 1)
        included_states = states[:, start:]
        poolers: dict[str, Callable[[], Any]] = {
            "cls": lambda: states[:, 0],
            "max": lambda: included_states.max(axis=1),
            "mean": lambda: included_states.mean(axis=1),
            "mean_sqrt_len_tokens": lambda: included_states.sum(axis=1) / included_states.shape[1] ** 0.5,
            "weightedmean": lambda: np.average(included_states, axis=1, weights=np.arange(start, states.shape[1]) + 1),
            "lasttoken": lambda: states[:, -1],
        }
        return np.hstack([poolers[mode]() for mode in self._modes], dtype=np.float32)


def load_output_module(module_type: str, directory: Path) -> Callable[[Vectors], Vectors]:
    """Load a module that follows the pooling. `module_type` must be Normalize, LayerNorm or Dense."""
    if module_type == "Normalize":
        return normalize_rows_l2
    if module_type == "LayerNorm":
        weights = load_file(directory / WEIGHTS_FILE)
        return partial(apply_layer_norm, scale=weights["norm.weight"], shift=weights["norm.bias"])
    if module_type != "Dense":
        raise ValueError(f"unsupported module type {module_type!r}")
    weights = load_file(directory / WEIGHTS_FILE)
    activation = read_config(directory / CONFIG_FILE).get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS:
        raise ValueError(f"unsupported activation_function {activation!r}")
    return lambda vectors: _ACTIVATIONS[activation](
        vectors @ weights["linear.weight"].T + weights.get("linear.bias", 0)
    )


def apply_layer_norm(states: Vectors, scale: Vectors, shift: Vectors, epsilon: float = _LAYER_NORM_EPSILON) -> Vectors:
    """Standardize `states` along the last axis, multiply by `scale` and add `shift`."""
    outputs: Vectors = states - states.mean(axis=-1, keepdims=True)
    outputs /= np.sqrt(np.einsum("...i,...i->...", outputs, outputs) / states.shape[-1] + epsilon)[..., np.newaxis]
    outputs *= scale
    outputs += shift
    return outputs
