"""Loading and inference of sentence-transformers models."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ontogauge.errors import MissingExtraError, OntogaugeError
from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.encoder import modules
from ontogauge.retrieval.encoder.modules import WEIGHTS_FILE, Pooling, Vectors
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.progress import track_progress

_ONNX_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_CONFIG_FILES = (modules.MODULES_FILE, modules.PROMPTS_FILE, modules.PREPROCESSING_FILE, modules.CONFIG_FILE)
_MAX_SEQUENCE_LENGTH = 128  # Tokens per text.
_TOKEN_BATCH_SIZE = 1024


class Encoder:
    """A sentence encoder whose `directory` holds `tokenizer.json`, and an ONNX network or safetensors weights."""

    def __init__(self, name: str, directory: Path) -> None:
        self.name, self.directory = name, directory
        with self._translate_errors():
            (_, self._network_directory), *self._later_modules = modules.list_modules(directory)
        file_names = (*_ONNX_FILES, WEIGHTS_FILE)
        network_path = next(
            filter(Path.is_file, (self._network_directory / file_name for file_name in file_names)), None
        )
        if network_path is None or not (self._network_directory / _TOKENIZER_FILE).is_file():
            raise OntogaugeError(
                f"{name}: an encoder directory must contain {_TOKENIZER_FILE} and one of {', '.join(file_names)}"
            )
        self._network_path = network_path

    @cached_property
    def digest(self) -> str:
        """A SHA-256 digest of the model's files, for cache keys."""
        paths = [self._network_path, self._network_directory / _TOKENIZER_FILE]
        paths += [
            directory / file_name
            for directory in (self.directory, self._network_directory)
            for file_name in _CONFIG_FILES
        ]
        paths += [
            directory / file_name
            for _, directory in self._later_modules
            for file_name in (modules.CONFIG_FILE, WEIGHTS_FILE)
        ]
        digest = hashlib.sha256()
        for path in filter(Path.is_file, paths):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def encode(self, texts: Sequence[str], prompt_type: Literal["query", "document"] | None = None) -> Vectors:
        """Return one unit vector for each of `texts`, which are truncated to 128 tokens.

        `prompt_type` selects the prefix of models that encode queries and documents differently.
        """
        with self._translate_errors():
            prefix = modules.read_prompt(self.directory, prompt_type)
        unique_texts = sorted(set(texts) or {""})
        prefix_ids, *sequences = self._tokenize_texts([prefix, *(prefix + text for text in unique_texts)])
        prompt_length = len(prefix_ids) - 1 if prefix else 0  # Excludes the end-of-sequence token.
        order = sorted(range(len(unique_texts)), key=lambda text_index: len(sequences[text_index]))
        batches = []
        for length, equal_length_sequences in groupby((sequences[text_index] for text_index in order), len):
            token_ids = np.array(list(equal_length_sequences), np.int64)
            batches += np.array_split(token_ids, min(len(token_ids), len(token_ids) * length // _TOKEN_BATCH_SIZE + 1))
        vectors = np.vstack(
            [self._embed_batch(batch, prompt_length) for batch in track_progress(batches, "Encoding texts")]
        )
        row_by_text = {unique_texts[text_index]: row for row, text_index in enumerate(order)}
        return normalize_rows_l2(vectors)[[row_by_text[text] for text in texts]]

    def _tokenize_texts(self, texts: list[str]) -> list[list[int]]:
        tokenizer, should_lowercase = self._tokenizer
        preprocessed_texts = [text.strip().lower() if should_lowercase else text.strip() for text in texts]
        return [encoding.ids for encoding in tokenizer.encode_batch(preprocessed_texts)]

    def _embed_batch(self, token_ids: IntArray, prompt_length: int) -> Vectors:
        network, pooling, output_modules = self._pipeline
        with self._translate_errors():
            states = network(token_ids)
            if states.ndim == 2:  # The ONNX export includes the pooling and the output modules.
                return states
            vectors = pooling(states, prompt_length)
            for output_module in output_modules:
                vectors = output_module(vectors)
        return vectors

    @cached_property
    def _tokenizer(self) -> tuple[Any, bool]:
        """The tokenizer, and whether texts must be lower-cased for it."""
        from tokenizers import Tokenizer, Truncation

        with self._translate_errors():
            config = modules.read_config(self._network_directory / modules.PREPROCESSING_FILE)
            tokenizer = Tokenizer.from_file(self._network_directory / _TOKENIZER_FILE)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(
                max_length=min(config.get("max_seq_length") or _MAX_SEQUENCE_LENGTH, _MAX_SEQUENCE_LENGTH)
            )
            return tokenizer.compile(), bool(config.get("do_lower_case"))

    @cached_property
    def _pipeline(self) -> tuple[Callable[[IntArray], Vectors], Pooling, list[Callable[[Vectors], Vectors]]]:
        """The network, the pooling and the output modules."""
        from ontogauge.retrieval.encoder.networks import NumpyTransformer, OnnxNetwork

        with self._translate_errors():
            if not self._later_modules or self._later_modules[0][0] != "Pooling":
                raise ValueError(f"{modules.MODULES_FILE} must list a Transformer followed by a Pooling module")
            pooling = Pooling(self._later_modules[0][1])
            output_modules = [modules.load_output_module(*module) for module in self._later_modules[1:]]
            network_class = OnnxNetwork if self._network_path.suffix == ".onnx" else NumpyTransformer
            return network_class(self._network_path), pooling, output_modules

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Raise any exception again as an `OntogaugeError` that names the model."""
        try:
            yield
        except KeyError as error:
            raise OntogaugeError(f"{self.name}: cannot load the encoder: missing key {error}") from error
        except Exception as error:  # The libraries that read these files raise errors that have no narrower base.
            raise OntogaugeError(f"{self.name}: cannot load the encoder: {error}") from error


def load_encoder(name_or_directory: PathLike) -> Encoder:
    """Load the encoder in the local directory `name_or_directory`, or else that model from the Hugging Face Hub."""
    try:
        import huggingface_hub
        import onnxruntime  # noqa: F401
        import tokenizers  # noqa: F401
    except ImportError as error:
        raise MissingExtraError("A pretrained encoder", "encoder") from error
    name = str(name_or_directory)
    if Path(name).is_dir():
        return Encoder(name, Path(name))
    # Module directories have numeric prefixes. The safetensors network is downloaded only if there is no ONNX export.
    file_patterns = [*_ONNX_FILES, _TOKENIZER_FILE, *_CONFIG_FILES, "[0-9]_*/*.json", f"[0-9]_*/{WEIGHTS_FILE}"]
    try:
        directory = Path(huggingface_hub.snapshot_download(name, allow_patterns=file_patterns))
        if not any((directory / file_name).is_file() for file_name in _ONNX_FILES):
            huggingface_hub.snapshot_download(name, allow_patterns=[WEIGHTS_FILE])
    except Exception as error:  # The hub's errors derive from those of whichever HTTP client its version uses.
        cause = str(error).strip().partition("\n")[0]
        raise OntogaugeError(
            f"{name}: not a directory, and downloading a model of that name failed: {cause}"
        ) from error
    return Encoder(name, directory)


def build_concept_texts(ontology: Ontology) -> list[str]:
    """Return the encoder input for each concept of `ontology`: "label: definition", or the label alone."""
    return (ontology.labels + (": " + ontology.definitions).fill_null("")).to_list()
