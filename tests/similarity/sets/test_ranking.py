"""Ranking sets of terms."""

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeError, OntogaugeWarning, UnknownTermError
from ontogauge.similarity.sets import scoring

RECIPES = {
    "stir fry": ["wok", "frying", "carrot", "aubergine"],
    "sponge": ["oven", "whisk", "butter", "baking", "baking tin", "lemon"],
    "soup": ["stockpot", "boiling", "potato", "carrot", "ladle"],
    "snack": ["apple"],
}
QUERIES = {"fried": ["skillet", "aubergine"], "baked": ["gas oven", "cake", "mixing"], "fruit": ["apple"]}


@pytest.mark.parametrize("name", [None, "blend", "resnik", "phenodigm"])
def test_rank_returns_best_matching_target_first(kitchen, name):
    measure = og.measure(kitchen, name)
    table = measure.rank(QUERIES, RECIPES, 2)
    assert table["rank"].to_list() == [1, 2] * 3
    assert table["target_id"][::2].to_list() == ["stir fry", "sponge", "snack"]
    assert table["measure"][0].startswith(f"best-match {name}" if name else "likelihood")
    assert "aubergine [KIT:44] (shared)" in table["explanation"][0]
    assert measure.rank(RECIPES, RECIPES, 1)["target_id"].to_list() == list(RECIPES)


def test_explanation_names_best_matching_target_term(kitchen):
    (explanation,) = og.measure(kitchen).rank({"q": ["skillet"]}, RECIPES, 1)["explanation"]
    assert explanation == "skillet [KIT:13] ~ wok [KIT:15]"


@pytest.mark.parametrize("reverse_weight", [None, 0, 0.25])
def test_best_match_average_equals_definition(kitchen, reverse_weight):
    lin, effective_weight = og.measure(kitchen, "lin"), 0.5 if reverse_weight is None else reverse_weight
    term_matrices = [[lin.matrix(query, target) for target in RECIPES.values()] for query in QUERIES.values()]
    expected = [
        [
            (1 - effective_weight) * matrix.max(axis=1).mean() + effective_weight * matrix.max(axis=0).mean()
            for matrix in row
        ]
        for row in term_matrices
    ]
    assert np.allclose(lin.set_matrix(QUERIES, RECIPES, reverse_weight=reverse_weight), expected)


@pytest.mark.parametrize("name", [None, "lin"])
def test_rank_is_independent_of_batch_size(kitchen, monkeypatch, name):
    unbatched = og.measure(kitchen, name).rank(QUERIES, RECIPES)
    monkeypatch.setattr(scoring, "_MAX_BATCH_ENTRIES", 1)
    assert og.measure(kitchen, name).rank(QUERIES, RECIPES).equals(unbatched)


def test_rank_keeps_target_order_in_ties_and_explains_ten_hits(kitchen):
    targets = {f"t{20 - index}": ["wok"] for index in range(12)}
    table = og.measure(kitchen).rank({"q": ["wok"], "r": ["pan"]}, targets, 99)
    assert table["target_id"].to_list() == list(targets) * 2
    assert table["explanation"].is_null().to_list() == ([False] * 10 + [True] * 2) * 2


def test_rank_reports_or_skips_unknown_terms_and_rejects_invalid_arguments(kitchen):
    queries, targets = {"q": ["wok", "X:1"], "all_unknown": ["X:2"]}, RECIPES | {"soup": ["X:3", "pot"]}
    with pytest.raises(UnknownTermError, match=r"3 unknown terms.*--skip-unknown"):
        og.measure(kitchen).rank(queries, targets)
    with pytest.warns(OntogaugeWarning) as caught_warnings:
        table = og.measure(kitchen).rank(queries, targets, 1, skip_unknown=True)
    assert table["query_id", "target_id"].rows() == [("q", "stir fry")]
    assert "'all_unknown'" in str(caught_warnings[-1].message)
    with pytest.raises(OntogaugeError, match="is empty"):
        og.measure(kitchen).rank({"q": []}, RECIPES)
    with pytest.raises(OntogaugeError, match="requires a measure"):
        og.measure(kitchen).rank(QUERIES, RECIPES, reverse_weight=0)


def make_set_table(*rows):
    return pl.DataFrame(rows, ["set_id", "term_id", "frequency", "excluded"], orient="row")


def score_query(kitchen, query, targets, name=None):
    """Return the score of `query` for each of `targets`. A leading "-" marks an excluded term."""
    rows = [("q", term.lstrip("-"), None, term[0] == "-") for term in query]
    return og.measure(kitchen, name).set_matrix(make_set_table(*rows), targets)[0]


@pytest.fixture(scope="module")
def dishes():
    """Three targets with carrot. Wok has frequency 49/50 in "always" and 2/50 in "seldom", and is absent in "never"."""
    carrot_rows = [(name, "carrot", "5/10", False) for name in ("always", "seldom", "never")]
    return make_set_table(*carrot_rows, ("always", "wok", "49/50", False), ("seldom", "wok", "2/50", False))


def test_likelihood_weights_associations_by_frequency(kitchen, dishes):
    frequent_score, rare_score, _ = score_query(kitchen, ["wok"], dishes)
    assert frequent_score > rare_score + 1
    frequent_score, rare_score, _ = score_query(kitchen, ["wok"], dishes.drop("frequency"))
    assert frequent_score == rare_score


@pytest.mark.parametrize("excluded", [["-wok"], ["-pan"], ["-wok", "-pan"]])
def test_exclusion_penalizes_high_frequency_target_once(kitchen, dishes, excluded):
    score_changes = score_query(kitchen, ["carrot", *excluded], dishes) - score_query(kitchen, ["carrot"], dishes)
    assert score_changes == pytest.approx([np.log(1 - 0.95 * (49.5 / 51) ** 6), 0, 0], abs=1e-4)


def test_exclusion_ignores_broader_target_terms_and_contradicting_present_terms(kitchen, dishes):
    broader_targets = dishes.with_columns(pl.col("term_id").replace("wok", "pan"))
    assert (
        score_query(kitchen, ["carrot", "-wok"], broader_targets) == score_query(kitchen, ["carrot"], broader_targets)
    ).all()
    assert (score_query(kitchen, ["wok", "-pan"], dishes) == score_query(kitchen, ["wok"], dishes)).all()


@pytest.mark.parametrize("name", ["lin", "simgic"])
def test_non_likelihood_measures_ignore_exclusions_with_warning(kitchen, dishes, name):
    with pytest.warns(OntogaugeWarning, match="1 excluded term"):
        assert (
            score_query(kitchen, ["carrot", "-wok"], dishes, name) == score_query(kitchen, ["carrot"], dishes, name)
        ).all()


def test_explanation_reports_exclusion_and_never_marks_it_shared(kitchen, dishes, monkeypatch):
    monkeypatch.setattr(scoring, "_MAX_BATCH_ENTRIES", 1)
    queries = make_set_table(("p", "lemon", None, False), ("q", "carrot", None, False), ("q", "wok", None, True))
    hits = og.measure(kitchen).rank(queries, dishes).filter(query_id="q")
    assert hits["target_id"][-1] == "always"
    assert hits["explanation"][-1].endswith(
        "(shared); against: wok [KIT:15] is excluded, but the target has it in about 97% of cases"
    )
    assert not hits["explanation"][:-1].str.contains("wok").any()


def test_exclusion_penalty_is_small_for_gene_with_another_disease(kitchen):
    rows = [("one", "wok", "D:1"), ("one", "carrot", "D:1"), ("two", "wok", "D:2"), ("two", "carrot", "D:3")]
    genes = pl.DataFrame(rows, ["set_id", "term_id", "disease_id"], orient="row").with_columns(frequency=1.0)
    single_disease_change, multi_disease_change = score_query(kitchen, ["carrot", "-wok"], genes) - score_query(
        kitchen, ["carrot"], genes
    )
    assert single_disease_change < -2
    assert -0.1 < multi_disease_change < 0


def test_target_prefix_filters_by_set_id_or_disease_id(kitchen):
    rank = og.measure(kitchen).rank
    targets = {"OMIM:1": ["wok"], "OMIMPS:1": ["wok"], "ORPHA:1": ["X:unknown"]}
    assert rank({"q": ["wok"]}, targets, target_prefix="omim:")["target_id"].to_list() == ["OMIM:1"]
    genes = pl.DataFrame({"set_id": ["G:1", "G:2"], "term_id": "wok", "disease_id": ["ORPHA:1", "OMIM:1"]})
    assert rank({"q": ["wok"]}, genes, target_prefix="OMIM")["target_id"].to_list() == ["G:2"]
    with pytest.raises(OntogaugeError, match="available: 'OMIM', 'OMIMPS', 'ORPHA'"):
        rank({"q": ["wok"]}, targets, target_prefix="MONDO")


def test_likelihood_reaches_expected_mrr_on_published_cases(data_directory):
    from benchmarks.similarity import omim_diseases, reciprocal_ranks

    measure = og.measure(og.load(data_directory / "ontologies/hp-2025.obo.gz"))
    mrr_per_case, mrr_per_disease, *_ = reciprocal_ranks(measure, omim_diseases())
    assert mrr_per_case > 0.26
    assert mrr_per_disease > 0.455
