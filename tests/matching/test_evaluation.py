import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeError, OntogaugeWarning


@pytest.fixture
def write_csv(write_file):
    """A function that writes a mapping CSV; rows without a predicate are exact matches."""

    def write_rows(name, *rows):
        complete_rows = (row if row.count(",") == 3 else f"{row},skos:exactMatch" for row in rows)
        header = "subject_id,object_id,confidence,predicate_id\n"
        return write_file(name, header + "".join(f"{row}\n" for row in complete_rows))

    return write_rows


def test_evaluate_counts_distinct_pairs_and_applies_partial_and_ignore(write_csv):
    reference = write_csv("r.csv", "A:1,B:1,1", "A:2,B:2,1", "A:3,B:3,1", "A:4,B:4,1,skos:mappingRelation")
    predicted = write_csv(
        "f.csv", "A:1,B:1,1", "A:1,B:1,0.5", "A:2,B:9,1", "A:4,B:4,1", "A:8,B:8,1", "A:3,B:3,1,skos:broadMatch"
    )
    scores = og.evaluate(predicted, reference)
    assert (scores.found, scores.expected, scores.correct, scores.f1) == (3, 3, 1, pytest.approx(1 / 3))
    assert og.evaluate(predicted, reference, partial=True).precision == 0.5
    assert og.evaluate(predicted, reference, ignore=write_csv("t.csv", "A:1,B:1,1")).recall == 0


def test_evaluate_ranked_candidates_reports_ranking_metrics(write_csv):
    reference = write_csv("r.csv", "A:1,B:1,1", "A:2,B:2,1", "A:3,B:3,1")
    scores = og.evaluate(write_csv("f.csv", "A:1,B:7,0.1", "A:1,B:1,0.9", "A:2,B:7,0.9", "A:2,B:2,0.8"), reference)
    assert scores.mrr == pytest.approx((1 + 1 / 2) / 3)
    assert scores.hits_at == pytest.approx({1: 1 / 3, 3: 2 / 3, 5: 2 / 3})
    assert scores.precision_at[3] == pytest.approx(2 / 9)


def test_evaluate_inverted_mappings_swaps_sides_and_warns(write_csv):
    with pytest.warns(OntogaugeWarning, match="opposite direction"):
        assert og.evaluate(write_csv("f.csv", "B:1,A:1,1"), write_csv("r.csv", "A:1,B:1,1")).f1 == 1


def test_evaluate_accepts_empty_mappings_and_rejects_empty_reference(write_csv):
    assert og.evaluate(write_csv("f.csv"), write_csv("r.csv", "A:1,B:1,1")).f1 == 0
    with pytest.raises(OntogaugeError, match="reference contains no exact, broad or narrow matches"):
        og.evaluate(write_csv("f.csv", "A:1,B:1,1"), write_csv("r.csv"))


@pytest.mark.parametrize(("system", "published_f1"), [("LogMap", 0.881), ("Matcha", 0.941)])
def test_evaluate_archived_alignments_reproduces_published_f1(data_directory, system, published_f1):
    directory = data_directory / "matching" / "anatomy"
    scores = og.evaluate(directory / f"2023-{system}.rdf.gz", directory / "reference.rdf")
    assert scores.f1 == pytest.approx(published_f1, abs=0.002)


def test_evaluate_inverted_mappings_scores_each_predicate(write_csv):
    reference = write_csv("r.csv", "A:1,B:1,1", "A:2,B:1,1,<", "A:3,B:1,1,<", "A:4,B:4,1,>")
    predicted = write_csv("f.csv", "B:1,A:1,1", "B:1,A:2,1,>", "B:4,A:4,1")
    with pytest.warns(OntogaugeWarning, match="opposite direction"):
        evaluation = og.evaluate(predicted, reference)
    counts = {
        predicate: (scores.found, scores.expected, scores.correct)
        for predicate, scores in evaluation.by_predicate.items()
    }
    assert counts == {"skos:exactMatch": (2, 1, 1), "skos:broadMatch": (1, 2, 1), "skos:narrowMatch": (0, 1, 0)}
    assert evaluation.table.select("precision", "broad_recall", "narrow_f1").row(0) == (0.5, 0.5, 0)
