import dataclasses
import json

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from scipy.stats import pearsonr, spearmanr

import ontogauge as og
from benchmarks.eapb_paper import PAIRS, with_texts_of
from ontogauge.assessment.comparison import compute_correlations, compute_size_similarities
from ontogauge.assessment.entropy import eapb
from ontogauge.checks.rules.graph import check_edge_agreement
from ontogauge.similarity.context import embed


@pytest.fixture(scope="module")
def assessment(kitchen):
    return og.assess(kitchen)


def test_entropy_matches_pairwise_gains(assessment):
    concept_count = len(assessment.ontology)
    indices = range(concept_count)
    totals = np.array([sum(assessment.gain(source, target) for source in indices) for target in indices])
    probabilities = totals / totals.sum()
    np.testing.assert_allclose(assessment.shares["share"], probabilities, atol=1e-6)
    assert assessment.entropy.eapb == pytest.approx(-(probabilities * np.log2(probabilities)).sum(), abs=1e-5)
    assert assessment.entropy.eapb != assessment.entropy.eapb_no_text
    assert assessment.entropy.eapb < assessment.entropy.maximum == np.log2(concept_count)
    assert assessment.gain("skillet", "frying pan") == pytest.approx(
        assessment.embedding.compute_cosine_similarity("KIT:13", "KIT:12") / 2
    )


def test_shuffled_texts_lower_similarity_of_synonyms(assessment):
    ontology = assessment.ontology
    shuffled = embed(with_texts_of(ontology, np.random.default_rng(0).permutation(len(ontology))))
    assert (
        shuffled.compute_cosine_similarity("KIT:13", "KIT:12")
        < assessment.embedding.compute_cosine_similarity("KIT:13", "KIT:12") - 0.1
    )


def test_assess_without_text_trains_only_structure_embedding(assessment):
    no_text_assessment = og.assess(assessment.ontology, text=False)
    assert no_text_assessment.entropy.eapb == no_text_assessment.entropy.eapb_no_text == assessment.entropy.eapb_no_text
    assert no_text_assessment.to_dict()["text_sources"] is None


def test_verdict_lists_rules_in_priority_order(assessment):
    verdict = assessment.verdict
    assert verdict.level == "WARN"
    assert "no errors" in verdict.headline
    assert (verdict.rule_summaries[0].rule, verdict.rule_summaries[0].count) == ("redundant_subclass", 1)
    assert "ladle" in verdict.rule_summaries[0].examples[0]
    assert sum(summary.count for summary in verdict.rule_summaries) == assessment.findings.height


def test_redundancy_and_duplicate_examples_match_duplicate_search(assessment):
    duplicates = og.duplicates(assessment.ontology)
    assert assessment.redundancy == assessment.to_dict()["redundancy"] == duplicates.redundancy > 0
    assert assessment.verdict.duplicate_examples[0].startswith(duplicates.table["subject_id"][0])


def test_verdict_reports_sampled_entropy(assessment, monkeypatch):
    monkeypatch.setattr(eapb, "_MAX_EXACT_CONCEPTS", 10)
    monkeypatch.setattr(eapb, "_DEFAULT_SAMPLE_SIZE", 32)
    sampled = og.assess(assessment.ontology, text=False)
    low, high = sampled.entropy.eapb_interval
    assert low < sampled.entropy.eapb < high
    assert "sample of 32 concepts" in " ".join(sampled.verdict.remarks)
    assert og.assess(assessment.ontology, text=False, exact=True).entropy.sampled is None


@pytest.mark.parametrize(
    ("rows", "has_entropy"),
    [
        (["1|only"], False),
        (["1|a", "2|b", "3|"], False),
        (["1|self|1"], False),
        (["1|hen|2", "2|egg|1"], True),
        (["1|same", "2|same|1", "3|same|1"], True),
        (["1|疾病", '2|传染病|1|def: "由病原体引起的疾病" []', "3|Болезнь|1", "4|مرض|1", "5|🙂|1"], True),
    ],
)
def test_assess_on_degenerate_ontology_gives_no_nan(load_obo, rows, has_entropy):
    result = og.assess(load_obo(*rows))
    json.dumps(result.to_dict(), allow_nan=False)
    assert np.isfinite(result.vectors).all()
    assert (result.entropy.eapb is not None) == has_entropy
    assert result.shares["share"].sum() == pytest.approx(float(has_entropy))
    assert ("no EAPB entropy" in " ".join(result.verdict.remarks)) != has_entropy


def test_size_similarities_and_correlations_match_scipy():
    counts = np.array([[99, 9, 4], [199, 39, 4], [999, 9, 0], [49, 19, 9]])
    ratios = np.array([[1, 1, 1], [2, 4, 1], [10, 1, 5], [2, 2, 2]])
    similarities = compute_size_similarities(counts)
    np.testing.assert_allclose(similarities, softmax(-np.log(ratios), axis=0).prod(1) ** (1 / 3))
    entropies = [3.0, 5.0, 4.0, 3.5]
    assert compute_correlations(entropies, np.arange(4.0) ** 2) == pytest.approx(
        (pearsonr(entropies, np.arange(4) ** 2)[0], spearmanr(entropies, range(4))[0])
    )
    assert (
        compute_correlations([1.0, 1.0, 1.0, 1.0], similarities)
        == compute_correlations([1.0, None, None, 2.0], similarities)
        == (None, None)
    )


def test_repr_html_escapes_file_name(assessment):
    with_markup = dataclasses.replace(assessment, stats=dataclasses.replace(assessment.stats, file="<img src=x>"))
    for result in (with_markup, with_markup.stats, og.compare([with_markup] * 3)):
        assert "&lt;img src=x&gt;" in result._repr_html_()


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
class TestOnRealData:
    def test_gain_order_matches_eapb_paper(self, data_directory):
        idoden = og.load(data_directory / "ontologies/idoden.owl.gz")
        embedding = embed(idoden)
        # Both pairs are joined by an edge, so their gains are their cosines.
        for first, second in PAIRS:
            assert embedding.get_concept_index(second) in idoden.adjacency[embedding.get_concept_index(first)]
        assert embedding.compute_cosine_similarity(*PAIRS[0]) > embedding.compute_cosine_similarity(*PAIRS[1])

    def test_unrelated_edge_detects_randomly_reparented_terms(self, data_directory):
        ontology, rng = og.load(data_directory / "ontologies/po-2026.obo.gz"), np.random.default_rng(1)
        targets = ontology.edges["target"].to_numpy().copy()
        edge_indices = rng.choice(np.flatnonzero(ontology.edges["kind"] == "is_a"), 40, replace=False)
        targets[edge_indices] = rng.choice(targets, 40)
        corrupted = dataclasses.replace(ontology, edges=ontology.edges.with_columns(target=targets))
        reported_iris = pl.concat(check_edge_agreement(embed(corrupted)))["subject"]
        reparented_iris = ontology.iris.gather(ontology.edges["source"].gather(edge_indices))
        true_positive_count = reported_iris.is_in(reparented_iris.implode()).sum()
        assert true_positive_count >= max(5, len(reported_iris) / 2)
