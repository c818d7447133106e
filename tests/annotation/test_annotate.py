"""Tests of the `annotate` function."""

import polars as pl
import pytest

from ontogauge.annotation.annotator import annotate
from ontogauge.errors import OntogaugeError

RESULT_COLUMNS = ["object_id", "object_label", "predicate_id", "confidence", "reason"]
EXACT_MATCH_CASES = {
    "ASTHMA": "asthma",
    "Asthma, unspecified": "asthma",
    "Asthma NOS": "asthma",
    "astma": "asthma",
    "myocardial infraction": "myocardial infarction",
    "heart attacks": "myocardial infarction",
    "β-thalassaemia": "beta thalassemia",
    "factor 8 deficiency": "factor VIII deficiency",
    "Factor 10 deficiency": "factor X deficiency",
    "Diabetes mellitus, type II": "type 2 diabetes mellitus",
    "oesophagus tumours": "tumor of the esophagus",
    "CKD stage III": "stage 3 chronic kidney disease",
    "diabetis melitus": "diabetes mellitus",
    "chronic kidney": "chronic kidney disease",
    "CLI:21": "myocardial infarction",
    "COPD": "chronic obstructive pulmonary disease",
    "chronic kidney disease (CKD)": "chronic kidney disease",
}
BROAD_MATCH_CASES = {
    "severe asthma": "asthma",
    "non-Hodgkin lymphoma": "lymphoma",
    "Other specified lymphomas": "lymphoma",
    "lymphoma, not elsewhere classified": "lymphoma",
    "asthma without fever": "asthma",
}
NEGATED_TEXTS = [
    *("no fever", "No evidence of fever", "denies fever", "fever ruled out", "fever: no", "negative for fever"),
    *("fever absent", "without pyrexia", "not diabetic", "non-diabetic", "no CKD", "no astma", "does not have asthma"),
    *(
        "no history of heart attack",
        "asthma negative",
        "absence of fever",
        "lack of fever",
        "fever (ruled out)",
        "asthma (absent)",
    ),
]


def annotate_by_text(ontology, texts, **options):
    return {row["text"]: row for row in annotate(ontology, list(texts), **options).iter_rows(named=True)}


@pytest.mark.parametrize(
    ("cases", "predicate"), [(EXACT_MATCH_CASES, "skos:exactMatch"), (BROAD_MATCH_CASES, "skos:broadMatch")]
)
def test_annotate_text_variants_returns_expected_term_and_predicate(clinic, cases, predicate):
    rows = annotate_by_text(clinic, cases)
    assert {text: (row["object_label"], row["predicate_id"]) for text, row in rows.items()} == {
        text: (label, predicate) for text, label in cases.items()
    }


def test_annotate_negated_text_never_returns_negated_term(clinic):
    assert annotate(clinic, NEGATED_TEXTS)["object_id"].count() == 0
    candidates = annotate(clinic, NEGATED_TEXTS, top=5)
    negated_labels = ["fever", "diabetes mellitus", "chronic kidney disease", "asthma", "myocardial infarction"]
    assert candidates.filter(pl.col("object_label").is_in(negated_labels))["text", "object_label"].rows() == []


def test_annotate_negated_text_matches_absence_term(clinic):
    assert annotate(clinic, ["no speech"], top=1)["object_label"].to_list() == ["absent speech"]


def test_annotate_rejects_antonyms_and_different_numbers(clinic):
    result = annotate(clinic, ["hypokalemia", "factor IX deficiency"], top=5)
    assert not {"hyperkalemia", "factor VIII deficiency", "factor X deficiency"} & set(result["object_label"])


def test_annotate_reason_describes_query_rewriting_and_rejection(clinic):
    texts = ["pyrexia", "astma", "COPD", "Severe asthma in Babies", "no fever", "bus driver", "?!", None]
    reasons = annotate(clinic, texts, threshold=0.2)["reason"].to_list()
    assert reasons[:5] == [
        "is the synonym 'pyrexia'",
        "same words as the label 'asthma'; 'astma' taken as misspelt",
        "is the label 'chronic obstructive pulmonary disease'; 'COPD' read as 'chronic obstructive pulmonary disease'",
        "contains the label 'asthma'; only the text says 'Severe Babies'",
        "no term: it resembles 'fever', but one of the two is negated",
    ]
    assert reasons[5].startswith("no term: ")
    assert reasons[6:] == ["no term: nothing is like it", "no text"]


def test_annotate_with_top_returns_sorted_confidences_summing_to_at_most_one(clinic):
    result = annotate(clinic, ["thalassemia", ""], top=3)
    assert result.columns == ["text", *RESULT_COLUMNS, "rank"]
    assert result["rank"].to_list() == [1, 2, 3, None]
    assert set(result["object_label"][:2]) == {"alpha thalassemia", "beta thalassemia"}
    assert result["confidence"].drop_nulls().is_sorted(descending=True)
    assert result["confidence"].sum() <= 1
    assert annotate(clinic, ["thalassemia"], threshold=0.9)["object_id"].to_list() == [None]


def test_annotate_result_is_independent_of_other_texts_and_batch_size(clinic, monkeypatch):
    texts = [*EXACT_MATCH_CASES, *BROAD_MATCH_CASES, *NEGATED_TEXTS]
    expected = annotate(clinic, texts)
    assert annotate(clinic, texts[::-5]).equals(expected.reverse().gather_every(5))
    monkeypatch.setattr("ontogauge.linkage.search.retriever._CANDIDATE_BATCH_SIZE", 200)
    assert annotate(clinic, texts).equals(expected)


def test_annotate_polars_frame_preserves_input_columns(clinic):
    table = pl.DataFrame({"id": ["P1", "P2", "P3"], "Diagnosis": ["fever ", None, "fever"], "reason": [1.5, -2, None]})
    result = annotate(clinic, table)
    assert result.columns == ["id", "Diagnosis", "given_reason", *RESULT_COLUMNS]
    assert result[:, :3].equals(table.rename({"reason": "given_reason"}))
    assert result["object_id"].to_list() == ["CLI:11", None, "CLI:11"]


def test_annotate_pandas_frame_preserves_index(clinic):
    pandas = pytest.importorskip("pandas")
    result = annotate(clinic, pandas.DataFrame({"text": ["fever", float("nan")], "age": [3, 4]}, index=["a", "b"]))
    assert (result.index.tolist(), result["age"].tolist(), result["object_id"]["a"]) == (["a", "b"], [3, 4], "CLI:11")
    assert result["reason"]["b"] == "no text"


@pytest.mark.parametrize("texts", [[], [None, " "]])
def test_annotate_empty_texts_returns_result_columns(clinic, texts):
    result = annotate(clinic, texts)
    assert (result.columns, result.height) == (["text", *RESULT_COLUMNS], len(texts))


@pytest.mark.parametrize("column", [None, "disease"])
def test_annotate_ambiguous_or_missing_column_raises_with_column_list(clinic, column):
    with pytest.raises(OntogaugeError, match="the columns are 'first', 'second'"):
        annotate(clinic, pl.DataFrame({"first": ["asthma"], "second": ["fever"]}), column=column)


def test_annotate_known_texts_override_predictions_and_generalize(clinic):
    known = pl.DataFrame({"text": ["fever", "sugar sickness", "wheezing"], "object_id": ["CLI:22", "CLI:8", "CLI:3"]})
    texts = ["Fever", "bad sugar sickness", "wheezing"]
    assert annotate(clinic, texts)["object_id"].to_list() == ["CLI:11", None, None]
    result = annotate(clinic, texts, known=known)
    assert result["object_id"].to_list() == ["CLI:22", "CLI:8", "CLI:3"]
    assert result.row(0)[-2:] == (1.0, "known")
    assert annotate(clinic, ["fever"], known=known, root="asthma", top=2).row(0)[1] == "CLI:22"


def test_annotate_with_root_returns_only_descendants(clinic):
    assert annotate(clinic, ["asthma", "fever"], root="CLI:2")["object_id"].to_list() == ["CLI:3", None]


def test_parent_prediction_uses_label_and_definition(clinic):
    new_terms = pl.DataFrame(
        {
            "label": ["viral infection of the liver", "Samter triad", "allergic asthma"],
            "definition": [None, "An asthma that comes with nasal polyps.", None],
        }
    )
    result = annotate(clinic, new_terms, parents=True)
    assert result["object_label"].to_list() == ["viral infection", "asthma", "asthma"]
    assert set(result["predicate_id"]) == {"skos:broadMatch"}
    assert "parent of the similar 'viral infection of the" in result["reason"][0]
    assert "has this name already, as CLI:4" in result["reason"][2]


def test_parent_prediction_learns_ontology_specific_patterns(load_obo):
    """Each term's parent is its organ's disorder, although its label contains only the label of the lesion type."""
    organs = [
        f"{stem}{suffix}" for stem in ("ren", "hep", "col", "pulm", "gastr", "neur") for suffix in ("al", "ovic", "ary")
    ]
    lesions = [
        f"{stem}{suffix}" for stem in ("cyst", "fibr", "scler", "necr") for suffix in ("oma", "osis", "itis", "ula")
    ]
    rows = ["0 | thing", *(f"{lesion} | {lesion} | 0" for lesion in lesions)]
    for organ_index, organ in enumerate(organs):
        rows += [f"{organ} | disorder {organ_index + 100} | 0"]
        rows += [
            f"{organ}-{lesion} | {organ} {lesion} | {organ}"
            for lesion in lesions
            if (organ_index, lesion) != (0, "cystoma")
        ]
    result = annotate(load_obo(*rows), ["renal cystoma"], parents=True)
    assert result["object_id"].to_list() == ["T:renal"]
