"""The common-ancestor measures, compared with nxontology and with precomputed values."""

import math

import numpy as np
import pytest

import ontogauge as og
from ontogauge.similarity.classic import formulas


@pytest.mark.parametrize(
    ("information", "reference_metric"), [("leaves", "intrinsic_ic_sanchez"), ("descendants", "intrinsic_ic")]
)
@pytest.mark.parametrize("compilation_threshold", [0, 10**9])
def test_classic_measures_match_nxontology_on_random_graph(
    load_obo, information, reference_metric, compilation_threshold, monkeypatch
):
    from nxontology import NXOntology

    monkeypatch.setattr(formulas, "_COMPILATION_THRESHOLD", compilation_threshold)
    rng = np.random.default_rng(0)
    parents = {
        index: set(rng.integers(index // 3, index, rng.choice([1, 1, 2])).tolist()) if index > 1 else set()
        for index in range(200)
    }
    ontology = load_obo(
        *(f"{index} | term {index} | {' '.join(map(str, parent_indices))}" for index, parent_indices in parents.items())
    )
    reference = NXOntology()
    reference.graph.add_edges_from(
        (f"T:{parent}", f"T:{index}") for index, parent_indices in parents.items() for parent in parent_indices
    )
    reference.graph.add_nodes_from(ontology.ids)
    reference.freeze()
    left, right = (ontology.ids.gather(rows).to_list() for rows in rng.integers(200, size=(2, 1500)))
    reference_pairs = [reference.similarity(a, b, ic_metric=reference_metric) for a, b in zip(left, right, strict=True)]
    expected = {
        "resnik": [pair.resnik for pair in reference_pairs],
        "lin": [pair.lin for pair in reference_pairs],
        "jiang": [pair.jiang for pair in reference_pairs],
        "phenodigm": [math.sqrt(pair.batet * pair.resnik) for pair in reference_pairs],
    }
    for name, expected_scores in expected.items():
        measure = og.measure(ontology, name, information=information)
        assert np.allclose(measure.score(left, right), expected_scores, rtol=0, atol=1e-5)
        assert np.allclose(measure.matrix(left[:100], right[:100]).diagonal(), expected_scores[:100], rtol=0, atol=1e-5)
    assert np.allclose(og.measure(ontology, "jaccard").score(left, right), [pair.batet for pair in reference_pairs])


def test_parallel_pair_scores_equal_matrix(data_directory, monkeypatch):
    monkeypatch.setattr(formulas, "_COMPILATION_THRESHOLD", 0)
    ontology = og.load(data_directory / "ontologies/po-2026.obo.gz", imports=False)
    measure = og.measure(ontology, "phenodigm", relations=["part_of"])
    left, right = np.random.default_rng(0).integers(len(ontology), size=(2, 100_000))
    assert np.array_equal(measure.score(left, right), measure.matrix()[left, right])


def test_wu_palmer_uses_deepest_ancestor_by_longest_path(load_obo):
    measure = og.measure(
        load_obo("1 | a", "2 | b | 1", "3 | c | 1 2", "4 | d | 3", "5 | e | 3 1", "6 | f"), "wu-palmer"
    )
    assert measure.score("d", ["e", "b", "f"]).tolist() == pytest.approx([2 * 3 / 8, 2 * 2 / 6, 0])


def test_corpus_information_content_counts_each_set_once(load_obo):
    ontology = load_obo("1 | root", "2 | mid | 1", "3 | left | 2", "4 | right | 2", "5 | other | 1", "6 | unused | 1")
    sets = {"g1": ["left", "right"], "g2": ["left"], "g3": ["other"], "g4": ["other"], "g5": ["root"]}
    resnik = og.measure(ontology, "resnik", annotations=sets)
    assert resnik.matrix().diagonal() == pytest.approx(np.log(5 / np.array([5, 2, 2, 1, 2, 1])))
    assert "5 annotated sets" in resnik.definition
    second_hit = resnik.nearest("left", 2, explain=True).row(1, named=True)
    assert (second_hit["label"], second_hit["ancestor_label"], second_hit["measure"]) == (
        "right",
        "mid",
        "resnik (IC by annotations)",
    )


@pytest.mark.parametrize("relation", ["part_of", "part-of", "part of"])
def test_part_of_counts_as_ancestry_only_when_in_relations(kitchen, relation):
    is_a_only, with_part_of = (
        og.measure(kitchen, "lin", relations=relations) for relations in ([], ["is_a", relation])
    )
    assert with_part_of.score("blade", "knife") > is_a_only.score("blade", "knife") + 0.3
    assert "is-a and " in with_part_of.definition
