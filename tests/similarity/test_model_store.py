"""Model files and the model cache."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.errors import FormatError, OntogaugeError
from ontogauge.formats import model_files
from ontogauge.similarity import factory

FIXTURE_DIRECTORY = Path(__file__).parent / "stored"
TERM_ROWS = ("1 | tree", "2 | oak | 1", "3 | pine | 1", "4 | cork oak | 2")


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOGAUGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"


@pytest.fixture
def training_calls(monkeypatch):
    """The names of the measures that were trained rather than loaded from the cache."""
    names, train_model = [], factory._train_learned_model
    monkeypatch.setattr(
        factory, "_train_learned_model", lambda name, *args: names.append(name) or train_model(name, *args)
    )
    return names


def compute_score_matrix(ontology, **arguments):
    return og.measure(ontology, "deep", options={"epochs": 2}, **arguments).matrix()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [(None, {}), ("dividing", {}), ("lin", {"relations": ["part_of"], "annotations": {"a": ["wok"], "b": ["lid"]}})],
)
def test_saved_model_round_trips_scores_and_definition(kitchen, tmp_path, name, arguments):
    original = og.measure(kitchen, name, **arguments)
    original.save(tmp_path / "model")
    loaded = og.load_measure(kitchen, tmp_path / "model")
    assert np.array_equal(loaded.matrix(), original.matrix())
    assert loaded.definition == original.definition


def test_load_measure_reads_format_version_1():
    measure = og.load_measure(og.load(FIXTURE_DIRECTORY / "tiny.obo"), FIXTURE_DIRECTORY / "tiny-version-1.model")
    assert measure.score("oak tree", ["pine", "acorn"]).tolist() == pytest.approx([0.13175, 0.64127], abs=1e-4)


@pytest.mark.filterwarnings("ignore:.*uses the 6 concepts")
def test_load_measure_reads_format_version_1_after_parser_changes(tmp_path):
    ontology = og.load(FIXTURE_DIRECTORY / "partly-read.ttl")
    expected = pl.read_csv(FIXTURE_DIRECTORY / "partly-read.scores.tsv", separator="\t")
    loaded = og.load_measure(ontology, FIXTURE_DIRECTORY / "partly-read.model")
    loaded.save(tmp_path / "resaved")
    for measure in (loaded, og.load_measure(ontology, tmp_path / "resaved")):
        assert measure.score(expected["subject_id"], expected["object_id"]) == pytest.approx(
            expected["score"].to_list()
        )
    with pytest.warns(og.OntogaugeWarning, match="uses the hierarchy that it was trained on"):
        inferred = og.load_measure(og.load(FIXTURE_DIRECTORY / "defined.obo"), FIXTURE_DIRECTORY / "defined.model")
    asserted = og.load_measure(
        og.load(FIXTURE_DIRECTORY / "defined.obo", asserted=True), FIXTURE_DIRECTORY / "defined.model"
    )
    assert np.array_equal(inferred.matrix(), asserted.matrix())
    with pytest.raises(OntogaugeError, match="trained on another ontology"):
        og.load_measure(ontology, FIXTURE_DIRECTORY / "defined.model")


def test_load_measure_reads_format_version_2():
    assert model_files.read_model(FIXTURE_DIRECTORY / "defined-version-2.model")[1].load_signature
    measure = og.load_measure(og.load(FIXTURE_DIRECTORY / "defined.obo"), FIXTURE_DIRECTORY / "defined-version-2.model")
    assert measure.score("podocyte", ["nephrocyte", "liver"]).tolist() == pytest.approx([0.67037, 0.04289], abs=1e-4)


@pytest.mark.parametrize("training_slice", [slice(1, None), slice(None)])
def test_load_measure_preserves_scores_when_parsed_concepts_change(load_obo, tmp_path, training_slice):
    """Two subsets of one ontology simulate two releases that parse the same file differently."""
    full_ontology = load_obo(*TERM_ROWS, "5 | acorn | 2")
    training_ontology, current_ontology = (
        replace(full_ontology.select_concepts(np.isin(range(5), range(5)[concept_slice])), excluded_iris=None)
        for concept_slice in (training_slice, slice(4))
    )
    original = og.measure(training_ontology, options={"epochs": 2})
    original.save(tmp_path / "model")
    with pytest.warns(og.OntogaugeWarning, match="its scores are unchanged"):
        loaded = og.load_measure(current_ontology, tmp_path / "model")
    assert loaded.score(training_ontology.ids, "T:5").tolist() == original.score(training_ontology.ids, "T:5").tolist()


def test_load_measure_accepts_reordered_file_but_rejects_other_root_or_import(load_obo, write_file, tmp_path):
    og.measure(load_obo(*TERM_ROWS), "lin").save(tmp_path / "model")
    assert og.load_measure(load_obo(*reversed(TERM_ROWS)), tmp_path / "model").name == "lin"
    with pytest.raises(OntogaugeError, match="trained on another ontology"):
        og.load_measure(og.load(load_obo(*TERM_ROWS).source, root="oak"), tmp_path / "model")
    main_path = write_file("main.obo", "ontology: main\nimport: T.obo\n\n[Term]\nid: M:1\nis_a: T:2\n")
    og.measure(og.load(main_path), "lin").save(tmp_path / "model")
    load_obo(*TERM_ROWS[:3], "4 | cork oak | 3")
    with pytest.raises(OntogaugeError, match="trained on another ontology"):
        og.load_measure(og.load(main_path), tmp_path / "model")


def test_cache_misses_after_editing_definition_in_other_language_than_labels(
    write_file, cache_directory, training_calls
):
    prefixes = "@prefix : <http://example.org/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
    concepts = (
        ':a a skos:Concept; skos:prefLabel "oak"@en; skos:broader :b; skos:definition "{}"@fr . :c skos:broader :b .'
    )
    for definition in ("un arbre", "un bois"):
        compute_score_matrix(og.load(write_file("t.ttl", prefixes + concepts.format(definition))))
    assert len(training_calls) == 2


def test_load_measure_rejects_model_of_other_ontology(load_obo, tmp_path):
    og.measure(load_obo(*TERM_ROWS), "lin").save(tmp_path / "model")
    with pytest.raises(OntogaugeError, match="trained on another ontology"):
        og.load_measure(load_obo(*TERM_ROWS[:3], "4 | cork oak | 3"), tmp_path / "model")


def test_load_measure_rejects_corrupt_non_model_and_newer_files(load_obo, write_file, monkeypatch):
    ontology, path = load_obo(*TERM_ROWS), write_file("model", "")
    og.measure(ontology, "lin").save(path)
    valid_content = path.read_bytes()
    for content in (
        b"",
        b"hello",
        valid_content[:-5],
        valid_content[:-1] + b"\x01",
        valid_content.replace(b"IC by", b"IC be"),
    ):
        with pytest.raises(FormatError, match="not an ontogauge model, or the file is corrupt"):
            og.load_measure(ontology, write_file("model", content))
    with monkeypatch.context() as patch:
        patch.setattr(model_files, "FORMAT_VERSION", 3)
        og.measure(ontology, "lin").save(path)
    with pytest.raises(FormatError, match="format version 3"):
        og.load_measure(ontology, path)


def test_cache_key_covers_content_and_settings(load_obo, cache_directory, training_calls):
    assert np.array_equal(
        compute_score_matrix(load_obo(*TERM_ROWS)), compute_score_matrix(load_obo(*reversed(TERM_ROWS)))
    )
    assert len(training_calls) == 1
    compute_score_matrix(load_obo(*TERM_ROWS), seed=1)
    compute_score_matrix(load_obo(*TERM_ROWS[:3], '4 | cork oak | 2 | def: "Not a pine." []'))
    compute_score_matrix(load_obo(*TERM_ROWS), vectors=np.eye(4))
    compute_score_matrix(load_obo(*TERM_ROWS), vectors=np.eye(4)[::-1])
    assert len(training_calls) == 5


def test_cache_recomputes_corrupt_entry(load_obo, cache_directory, training_calls):
    first_scores = compute_score_matrix(load_obo(*TERM_ROWS))
    (entry_path,) = cache_directory.iterdir()
    valid_content = entry_path.read_bytes()
    entry_path.write_bytes(valid_content[:-8] + b"\xff" * 8)
    assert np.array_equal(compute_score_matrix(load_obo(*TERM_ROWS)), first_scores)
    assert entry_path.read_bytes() == valid_content


def test_training_without_cache_saves_identical_bytes(kitchen, write_file, monkeypatch, training_calls):
    monkeypatch.setenv("ONTOGAUGE_CACHE", str(write_file("not_a_directory", "")))
    paths = [write_file(name, "") for name in "ab"]
    for path in paths:
        og.measure(kitchen, options={"epochs": 2}).save(path)
    assert len(training_calls) == 2
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_cache_supports_concurrent_training(load_obo, cache_directory):
    ontology = load_obo(*TERM_ROWS)
    with ThreadPoolExecutor(4) as pool:
        first_scores, *other_scores = pool.map(lambda _: compute_score_matrix(ontology), range(8))
    assert all(np.array_equal(first_scores, matrix) for matrix in other_scores)
    assert len(list(cache_directory.iterdir())) == 1


def test_cache_evicts_oldest_models_when_full(load_obo, cache_directory, monkeypatch):
    monkeypatch.setattr("ontogauge.runtime.cache._MAX_NAMESPACE_BYTES", 1)
    for seed in range(3):
        compute_score_matrix(load_obo(*TERM_ROWS), seed=seed)
    assert len(list(cache_directory.iterdir())) == 1
