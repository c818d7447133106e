"""Tests of the optional pretrained encoder."""

import json
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

import ontogauge as og
from ontogauge.errors import MissingExtraError, OntogaugeError, OntogaugeWarning
from ontogauge.retrieval.encoder import load_encoder
from ontogauge.retrieval.linear_algebra import normalize_rows_l2

ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
SAFETENSORS_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["heart attack", "Sjögren's syndrome, type II", ""]


def load_encoder_or_skip(name):
    try:
        return load_encoder(name)
    except OntogaugeError as error:
        pytest.skip(f"the encoder is unavailable: {error}")


@pytest.fixture(scope="module")
def encoder():
    return load_encoder_or_skip(ONNX_MODEL)


@pytest.fixture
def encoder_factory(encoder, tmp_path_factory):
    """A function that loads the network of `encoder` from a new directory, with the given config and weight files."""

    def load_variant(files):
        directory = tmp_path_factory.mktemp("encoder")
        (directory / "tokenizer.json").symlink_to(encoder.directory / "tokenizer.json")
        if "model.safetensors" not in files:
            (directory / "onnx").symlink_to(encoder.directory / "onnx")
        for name, content in files.items():
            (directory / name).parent.mkdir(exist_ok=True)
            if name.endswith(".json"):
                (directory / name).write_text(json.dumps(content))
            else:
                save_file(content, directory / name)
        return load_encoder(directory)

    return load_variant


def build_module_list(*output_module_types):
    return [
        {
            "type": f"sentence_transformers.models.{module_type}",
            "path": f"{module_index}_{module_type}" if module_index else "",
        }
        for module_index, module_type in enumerate(("Transformer", "Pooling", *output_module_types))
    ]


def test_encoder_safetensors_output_matches_onnx_export(encoder, tmp_path):
    directory = load_encoder_or_skip(SAFETENSORS_MODEL).directory
    if not (directory / "model.safetensors").is_file():
        directory = Path(huggingface_hub.snapshot_download(SAFETENSORS_MODEL, allow_patterns="model.safetensors"))
    for name in ("tokenizer.json", "config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(directory / name)
    assert np.allclose(load_encoder(tmp_path).encode(TEXTS), encoder.encode(TEXTS), atol=1e-4)


def test_encoder_reads_pooling_from_mode_or_flag(encoder, encoder_factory):
    by_mode, by_flag, concatenated = (
        encoder_factory({"1_Pooling/config.json": config}).encode(TEXTS)
        for config in ({"pooling_mode": "cls"}, {"pooling_mode_cls_token": True}, {"pooling_mode": ["cls", "mean"]})
    )
    assert np.array_equal(by_mode, by_flag)
    assert not np.allclose(by_mode, encoder.encode(TEXTS), atol=0.01)
    assert np.allclose(normalize_rows_l2(concatenated[:, 384:]), encoder.encode(TEXTS), atol=1e-5)


def test_encoder_applies_output_modules_in_order(encoder, encoder_factory):
    weights = np.random.default_rng(0).normal(size=(8, 384)).astype(np.float32)
    projected = encoder_factory(
        {
            "modules.json": build_module_list("Normalize", "Dense"),
            "3_Dense/model.safetensors": {"linear.weight": weights},
        }
    )
    assert np.allclose(
        projected.encode(TEXTS), normalize_rows_l2(np.tanh(encoder.encode(TEXTS) @ weights.T)), atol=1e-5
    )
    assert projected.digest != encoder.digest


def test_encoder_prepends_prompt_to_texts(encoder, encoder_factory):
    prompts = {"prompts": {"query": "find: ", "passage": "text: ", "any": "say: "}, "default_prompt_name": "any"}
    prompted = encoder_factory({"config_sentence_transformers.json": prompts})
    vectors = np.vstack([prompted.encode(["gout"], prompt_type) for prompt_type in ("query", "document", None)])
    assert np.allclose(vectors, encoder.encode(["find: gout", "text: gout", "say: gout"]), atol=1e-5)
    prompt_excluding = encoder_factory(
        {"config_sentence_transformers.json": prompts, "1_Pooling/config.json": {"include_prompt": False}}
    )
    assert prompt_excluding.encode(["gout"])[0] @ encoder.encode(["gout"])[0] > vectors[2] @ encoder.encode(["gout"])[0]


@pytest.mark.parametrize(
    ("files", "expected_message"),
    [
        ({"modules.json": build_module_list("LSTM")}, "unsupported module type 'LSTM'"),
        ({"1_Pooling/config.json": {"pooling_mode": "median"}}, "'median'"),
        ({"model.safetensors": {}, "config.json": {"model_type": "gpt2"}}, "got model_type 'gpt2'; use an ONNX export"),
    ],
)
def test_encoder_unsupported_configuration_raises(encoder_factory, files, expected_message):
    with pytest.raises(OntogaugeError, match=expected_message):
        encoder_factory(files).encode(TEXTS)


def test_encoder_returns_semantic_unit_vectors_independent_of_batch(encoder):
    attack, infarction, piano, long_text, empty = vectors = encoder.encode(
        ["heart attack", "myocardial infarction", "grand piano", "word " * 2000, ""]
    )
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm([attack, long_text, empty], axis=1), 1, atol=1e-5)
    assert attack @ infarction > attack @ piano + 0.3
    assert np.allclose(encoder.encode(["heart attack"])[0], attack, atol=1e-5)
    assert encoder.encode([]).shape == (0, 384)


def test_measure_with_encoder_directory_matches_without_token_overlap(kitchen, encoder):
    measure = og.measure(kitchen, encoder=encoder.directory)
    with pytest.warns(OntogaugeWarning):
        assert "lemon" in measure.nearest("citrus", 2)["label"]
    assert "vectors" in measure.nearest("lemon", explain=True).columns


def test_load_encoder_invalid_directory_raises(tmp_path):
    with pytest.raises(OntogaugeError, match="an encoder directory must contain"):
        load_encoder(tmp_path)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(OntogaugeError, match="cannot load the encoder"):
        load_encoder(tmp_path).encode(["text"])
    with pytest.raises(OntogaugeError, match="not a directory"):
        load_encoder(tmp_path / "missing")


def test_load_encoder_without_onnxruntime_names_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingExtraError, match=r"ontogauge\[encoder\]"):
        load_encoder(ONNX_MODEL)
