import functools
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.learn.logistic import LogisticModel
from ontogauge.matching import task
from ontogauge.matching.features import CONTEXT_FEATURE_NAMES
from ontogauge.matching.scoring import reranking

REGRESSION_DIRECTORY = Path(__file__).with_name("faults")
PADDING_ROWS = ["90|oven", "91|kettle", "92|ladle", "93|whisk", "94|blender"]


@functools.cache
def match_regression_case(name, **options):
    source, target = (og.load(REGRESSION_DIRECTORY / f"{name}-{side}.obo") for side in "ab")
    return og.match(source, target, **options).table


def get_inexact_subject_labels(table):
    return set(table.filter(pl.col("subject_label") != pl.col("object_label"))["subject_label"])


@pytest.mark.parametrize("name", ["acronym", "lumped", "negation", "opaque", "signs", "xref"])
def test_match_rejects_antonyms_and_near_misses(name):
    assert get_inexact_subject_labels(match_regression_case(name)) == set()
    assert match_regression_case(name).height >= 4


def test_match_normalizes_roman_numerals_only_when_numeric():
    subject_labels = get_inexact_subject_labels(match_regression_case("roman"))
    assert {label.split()[-1] for label in subject_labels} == {"IIb", "III", "IVA"}


def test_confidence_is_capped_for_homonyms_in_unrelated_branches():
    table = match_regression_case("organism", top=1)
    homonyms = table.filter(pl.col("subject_id") > "AAA:020")
    assert homonyms.height == 4
    assert homonyms["confidence"].max() < 0.6 < table.filter(subject_label="measles")["confidence"].item()
    assert "unrelated branches" in homonyms.filter(subject_label="thrush")["reason"].item()


@pytest.mark.parametrize(
    ("name", "label", "expected_reason"),
    [
        ("negation", "non-Hodgkin lymphoma", "negated"),
        ("negation", "susceptibility to malaria", "only one says 'susceptibility'"),
        ("xref", "heparin resistance", "'resistance'"),
        ("lumped", "acute sialadenitis", "the very label"),
    ],
)
def test_reason_reports_negative_features(name, label, expected_reason):
    reason = match_regression_case(name, top=1).filter(subject_label=label)["reason"].item()
    assert expected_reason in reason.partition("; but ")[2]


@pytest.mark.parametrize("shared_count", [0, 150])
def test_match_rejects_token_substitution_regardless_of_overlap(load_obo, shared_count):
    consonants = "bdfgklmnprstvz"
    shared_rows = [f"{100 + n}|{consonants[n % 14]}a{consonants[n // 14]}ot|1" for n in range(shared_count)]
    source = load_obo("1|thing", "2|cardiac arrest|1", "3|copper wire|1", *shared_rows, prefix="A")
    target = load_obo("1|thing", "2|cardiac arrhythmia|1", "3|copper pipe|1", *shared_rows, prefix="B")
    assert get_inexact_subject_labels(og.match(source, target).table) == set()


def test_match_prefers_equal_label_to_synonym_of_parent(load_obo):
    source = load_obo("1|organ", '2|prostate cancer|1|synonym: "prostate neoplasm" EXACT []', *PADDING_ROWS, prefix="A")
    target = load_obo("1|organ", "2|prostate neoplasm|1", "3|prostate cancer|2", *PADDING_ROWS, prefix="B")
    assert og.match(source, target).table.filter(subject_id="A:2")["object_id"].to_list() == ["B:3"]


def test_reason_reports_competing_candidate(load_obo):
    source = load_obo("1|bank", *PADDING_ROWS, prefix="A")
    target = load_obo("1|bank", "2|Bank", *PADDING_ROWS, prefix="B")
    reasons = og.match(source, target, top=1).table["reason"]
    assert "competes" in reasons[0]
    assert "competes" not in reasons[1]


def test_match_learns_synonymous_tokens_from_synonyms(load_obo):
    disorders = ["cyst", "stone", "tumor", "failure", "abscess", "injury", "pain", "infection"]

    def compute_confidence(adjective):
        rows = [f'{n}|kidney {name}||synonym: "{adjective} {name}" EXACT []' for n, name in enumerate(disorders, 10)]
        rows += [f"{n}|liver {name}" for n, name in enumerate(disorders, 30)]
        source, target = load_obo("1|kidney atrophy", *rows, prefix="A"), load_obo("1|renal atrophy", *rows, prefix="B")
        return og.match(source, target, top=1).table["confidence"][0]

    assert compute_confidence("renal") > 0.5 > compute_confidence("nephric")


def test_ranker_weights_ancestors_by_hierarchy_agreement(load_obo, monkeypatch):
    parts = ["lid", "handle", "base", "spout", "rim", "hinge"]
    utensils = ["oven", "kettle", "ladle", "whisk", "blender"]

    def build_ontology(prefix, is_shuffled):
        rows = [
            f"{parent_index}{part_index}|{utensil} {part}|9{(parent_index + part_index * is_shuffled) % len(utensils)}"
            for parent_index, utensil in enumerate(utensils)
            for part_index, part in enumerate(parts)
        ]
        return load_obo(*rows, *PADDING_ROWS, prefix=prefix)

    def compute_ancestor_contribution(is_shuffled):
        contributions = og.match(build_ontology("A", False), build_ontology("B", is_shuffled)).evidence
        return contributions["ancestor_cosine"][0] + contributions["ancestor_token_cosine"][0]

    consistent_contribution = compute_ancestor_contribution(False)
    shuffled_contribution = compute_ancestor_contribution(True)
    monkeypatch.setattr(task, "fit_context_coefficients", lambda model, *_: model)
    assert shuffled_contribution < compute_ancestor_contribution(False) < consistent_contribution


def test_ranker_orders_equivalent_then_subsumption_then_unrelated():
    labels = np.repeat([0, 1, 2], 50)
    # Only `ancestor_cosine` separates subsumptions from unrelated pairs.
    features = pl.DataFrame(
        dict.fromkeys(CONTEXT_FEATURE_NAMES, np.zeros(150))
        | {"descendant_cosine": labels == 0, "ancestor_cosine": labels < 2, "label_ngram_cosine": np.ones(150)}
    ).cast(pl.Float32)
    model = reranking.fit_context_coefficients(LogisticModel({"label_ngram_cosine": 1}, 0), features, labels)
    scores = model.predict_logits(features)
    assert scores[0] > scores[50] + 0.5 > scores[100] + 1
