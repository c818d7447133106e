"""Tests of the concept retriever that `annotate` and `similar` share."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from benchmarks import annotation_sets
from ontogauge.linkage.search import index
from ontogauge.linkage.search.retriever import ConceptRetriever
from ontogauge.retrieval.ivf import IVFIndex
from ontogauge.retrieval.linear_algebra import normalize_rows_l2


def retrieve_top_candidates(retriever, texts):
    candidates = retriever.search_concepts(pl.Series(texts)).filter(pl.col("rejection_reason").is_null())
    return candidates.unique("row", keep="first", maintain_order=True)


def test_retriever_matches_greek_letter_to_spelled_name():
    ontology = og.load(Path(__file__).with_name("greek.obo"))
    assert (
        ontology.labels[retrieve_top_candidates(ConceptRetriever(ontology), ["γ-tubulin"])["concept"][0]]
        == "gamma tubulin"
    )


def test_retriever_learns_synonyms_without_character_overlap(load_obo):
    lesions = ["cyst", "stone", "tumor", "failure", "atrophy", "abscess", "injury", "pain"]
    organs = {"kidney": "renal", "liver": "hepatic", "lung": "pulmonary", "stomach": "gastric"}
    rows = [
        f'{organ}-{lesion} | {organ} {lesion} | | synonym: "{adjective} {lesion}" EXACT []'
        for organ, adjective in organs.items()
        for lesion in lesions
    ]
    ontology = load_obo(*rows, *(f"{organ} | {organ} rupture" for organ in organs))
    candidates = retrieve_top_candidates(
        ConceptRetriever(ontology), [f"{adjective} rupture" for adjective in organs.values()]
    )
    assert ontology.labels.gather(candidates["concept"]).to_list() == [f"{organ} rupture" for organ in organs]


def test_retriever_caches_training_by_ontology_content(load_obo, monkeypatch):
    ConceptRetriever(load_obo("1 | apple", "2 | pear"))
    monkeypatch.setattr(index, "train_projection", lambda *_: pytest.fail("the projection was retrained"))
    ConceptRetriever(load_obo("1 | apple", "2 | pear"))
    with pytest.raises(pytest.fail.Exception):
        ConceptRetriever(load_obo("1 | apple", "2 | plum"))


@pytest.mark.parametrize("rows", [["1 | only"], ["1 | ???", "2 | !!!"], ["1 | only | 2", "2 | only | 1"]])
def test_retriever_handles_degenerate_ontologies(load_obo, rows):
    assert len(retrieve_top_candidates(ConceptRetriever(load_obo(*rows)), ["only", ""])) == ("only" in rows[0])


def test_ivf_index_has_high_recall_and_accurate_cosines():
    rng = np.random.default_rng(0)
    vectors = normalize_rows_l2(rng.normal(size=(100, 32)).repeat(40, axis=0) + rng.normal(0, 0.5, (4000, 32)))
    queries = normalize_rows_l2(vectors[::20] + rng.normal(0, 0.05, (200, 32)))
    neighbors, cosines = IVFIndex.from_vectors(vectors, np.arange(4000), 4000).search_top_k(queries, 14)
    assert (neighbors[:, 0] == (queries @ vectors.T).argmax(axis=1)).mean() > 0.97
    assert np.allclose(cosines, np.einsum("qd,qtd->qt", queries, vectors[neighbors]), atol=1e-3)


@pytest.mark.usefixtures("data_directory")
def test_retriever_maps_in_domain_texts_and_abstains_out_of_domain():
    task = annotation_sets.mapped("craft-cl")
    retriever = ConceptRetriever(task.ontology)
    assert task.is_right(retrieve_top_candidates(retriever, task.texts)).sum() > 0.8 * len(task.texts)
    job_titles = annotation_sets.table("esco-en", "strings.tsv")["text"]
    assert (retrieve_top_candidates(retriever, job_titles)["confidence"] >= 0.4).sum() < 0.1 * len(job_titles)
