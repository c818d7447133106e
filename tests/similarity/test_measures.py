"""The invariants of all measures, and the inputs of the learned ones."""

import warnings

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeError, OntogaugeWarning, UnknownTermError
from ontogauge.learn.metric_learning import LEARNERS, learn_vectors
from ontogauge.ontology import lookup
from ontogauge.retrieval.tfidf import compute_tfidf
from ontogauge.similarity.factory import MEASURES
from ontogauge.similarity.learned.features import ConceptFeatures

UNBOUNDED_MEASURES = ("resnik", "phenodigm")
FAST_OPTIONS = {"kernel": {"max_pairs": 100}, "deep": {"epochs": 20}, "blend": {"epochs": 20}}


def build_fast_measure(ontology, name, **arguments):
    return og.measure(ontology, name, options=FAST_OPTIONS.get(name), **arguments)


@pytest.fixture
def irregular_ontology(load_obo):
    """Two roots, a cycle, a diamond, an isolated concept, a duplicate label and a label without tokens."""
    return load_obo(
        "1 | plant", "2 | tree | 1", "3 | shrub | 1", "4 | hazel | 2 3",
        "5 | rock", "6 | stone | 5 8", "7 | pebble | 6", "8 | cobble | 7", "9 | grit | 7",
        "10 | island", "11 | tree | 1", "12 | ?! | 5",
    )  # fmt: skip


@pytest.mark.parametrize("name", MEASURES)
def test_scores_are_in_range_symmetric_and_maximal_on_diagonal(irregular_ontology, name):
    measure = build_fast_measure(irregular_ontology, name)
    matrix = measure.matrix()
    assert matrix.min() >= 0
    assert matrix.max() <= (np.log(len(irregular_ontology)) if name in UNBOUNDED_MEASURES else 1)
    assert matrix.min() < matrix.max()
    assert np.allclose(matrix, matrix.T, atol=1e-6)
    assert (matrix.diagonal() >= matrix.max(axis=1)).all()
    rows, columns = np.indices(matrix.shape).reshape(2, -1)
    assert np.allclose(measure.score(rows, columns), matrix.ravel(), atol=1e-6)
    assert np.allclose(measure.matrix(range(12), [3, 0]), matrix[:, [3, 0]], atol=1e-6)


@pytest.mark.parametrize("name", [name for name in MEASURES if name != "context"])
def test_measure_scores_siblings_above_unrelated_concepts(kitchen, name):
    measure = build_fast_measure(kitchen, name)
    assert measure.score("frying pan", "saucepan") > measure.score("frying pan", "lemon")


@pytest.mark.parametrize("name", ["blend", "deep", "mahalanobis", "kernel", "untrained", "lin"])
@pytest.mark.parametrize("rows", [["1 | alone"], ["1 | red apple", "2 | green apple", "3 | brick"]])
def test_measure_supports_ontology_without_edges(load_obo, name, rows):
    measure = og.measure(load_obo(*rows), name)
    assert measure.score("T:1", "T:1") == 1
    assert measure.nearest("T:1", explain=True)["id"].to_list() == ["T:2", "T:3"][: len(rows) - 1]


def test_nearest_excludes_query_and_explains_components(kitchen):
    table = og.measure(kitchen).nearest("frying pan", 3, explain=True)
    assert set(table["label"][:2]) == {"skillet", "pan"}
    assert table["score"].is_sorted(descending=True)
    weighted_sums = table.select(3 * pl.col("text") + pl.sum_horizontal("lin", "subsumption", "neighbours", "deep"))
    assert np.allclose(weighted_sums.to_series() / 7, table["score"], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "label"),
    [("refridgerater", "refrigerator"), ("sloping sides", "frying pan"), ("pan to heat liquid", "saucepan")],
)
def test_nearest_with_free_text_matches_typos_and_definitions(kitchen, text, label):
    with pytest.warns(OntogaugeWarning, match="is the name of 0 concepts"):
        assert og.measure(kitchen, "lin").nearest(text)["label"][0] == label


def test_nearest_with_ambiguous_name_lists_homonyms(irregular_ontology):
    with pytest.warns(OntogaugeWarning, match="is the name of 2 concepts"):
        assert set(og.measure(irregular_ontology).nearest("tree", 2)["id"]) == {"T:2", "T:11"}


def test_measure_rejects_unknown_terms_and_resolves_alternative_ids(load_obo):
    measure = og.measure(load_obo("100 | root", "200 | leaf | 100 | alt_id: T:7"), "lin")
    with pytest.raises(UnknownTermError, match="near: T:200"):
        measure.nearest("T:2000")
    with pytest.raises(UnknownTermError, match="no name or definition matches"):
        measure.nearest("ζζζ")
    with pytest.raises(UnknownTermError, match=r"2 unknown terms.*X:1.*X:2"):
        measure.score(["X:1", "T:100", "X:2"], "T:100")
    with pytest.raises(OntogaugeError, match=r"integers in \[0, 1\]"):
        measure.score(-1, 0)
    with pytest.raises(OntogaugeError, match="must have the same length"):
        measure.score(["T:100"], ["T:100", "T:200"])
    with pytest.warns(OntogaugeWarning, match="T:7 is now T:200"):
        assert measure.score("T:7", "leaf") == 1


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("cosine", {}, "unknown measure 'cosine'"),
        ("resnik", {"pairs": "pairs.tsv"}, "does not accept pairs"),
        ("deep", {"information": "leaves"}, "does not accept information"),
        ("lin", {"information": "roots"}, "must be one of descendants"),
        ("lin", {"information": "leaves", "annotations": {"a": ["pan"]}}, "mutually exclusive"),
        ("lin", {"relations": ["eats"]}, "expected one of is_a, part_of, used_in"),
        ("deep", {"vectors": np.ones((3, 2))}, "for each of the"),
        ("deep", {"options": {"kernel": "rbf"}}, "no parameter 'kernel'"),
        ("dividing", {"branches": ["food"]}, "at least two"),
    ],
)
def test_measure_rejects_invalid_arguments(kitchen, name, arguments, message):
    with pytest.raises(OntogaugeError, match=message):
        og.measure(kitchen, name, **arguments).score("pan", "pot")


def test_dividing_ranks_branches_in_specified_order(kitchen):
    branch_roots = ["cooking process", "kitchen equipment", "food"]
    scores = og.measure(kitchen, "dividing", branches=branch_roots).vectors[:, 0]
    highest, middle, lowest = (
        scores[kitchen.ids.is_in(lookup.extract_branch(kitchen, branch_root).ids.implode())]
        for branch_root in branch_roots
    )
    assert highest.min() > middle.max()
    assert middle.min() > lowest.max()


@pytest.mark.parametrize(
    ("name", "column", "high_rating", "low_rating"),
    [
        ("blend", "rating", 9.5, 2.0),
        ("deep", "label", 1, -1),
        ("mahalanobis", "label", 1, 0),
        ("kernel", "score", 3, 1),
    ],
)
def test_training_pairs_override_ontology_structure(kitchen, name, column, high_rating, low_rating):
    positive_pairs = [("knife", "bread"), ("whisk", "cake"), ("wok", "carrot")]
    negative_pairs = [("knife", "spoon"), ("bread", "cake"), ("wok", "saucepan"), ("carrot", "potato")]
    pairs = pl.DataFrame(positive_pairs + negative_pairs, ["subject_id", "object_id"], orient="row")
    pairs = pairs.with_columns(pl.Series(column, [high_rating] * 3 + [low_rating] * 4))
    default_scores, trained_scores = (
        measure.score_table(pairs)["score"]
        for measure in (build_fast_measure(kitchen, name), og.measure(kitchen, name, pairs=pairs))
    )
    assert default_scores[:3].mean() < default_scores[3:].mean()
    assert trained_scores[:3].min() > trained_scores[3:].max()


def test_training_pairs_without_labels_are_positives(kitchen):
    pairs = pl.DataFrame({"subject_id": ["knife"], "object_id": ["bread"]})
    assert og.measure(kitchen, "deep", pairs=pairs).score("knife", "bread") > 0.7


@pytest.mark.parametrize("suffix", [".tsv", ".csv"])
def test_exported_vectors_round_trip(kitchen, tmp_path, suffix):
    deep, path = build_fast_measure(kitchen, "deep"), tmp_path / f"vectors{suffix}"
    deep.export_vectors(path)
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *reversed(rows)]))
    assert np.allclose(og.measure(kitchen, "untrained", vectors=path).matrix(), deep.matrix(), atol=1e-5)
    path.write_text("\n".join([header, *rows[1:]]))
    with pytest.raises(OntogaugeError, match="KIT:1 has 0"):
        og.measure(kitchen, "deep", vectors=path)


def test_export_vectors_writes_word2vec_format(kitchen, tmp_path):
    deep = build_fast_measure(kitchen, "deep")
    deep.export_vectors(tmp_path / "k.vec")
    header, first_line, *_ = (tmp_path / "k.vec").read_text().splitlines()
    assert header == f"{len(kitchen)} 64"
    assert first_line.split()[0] == "KIT:1"
    assert np.array_equal(np.array(first_line.split()[1:], np.float32), deep.vectors[0])


def test_concept_features_include_mentions_and_instances(load_obo, write_file):
    ontology = load_obo("1 | heart", "2 | heart valve", '3 | stenosis | | def: "Narrowing of Heart valves." []')
    assert np.argwhere(ConceptFeatures(ontology, ontology.hierarchy).mention_matrix.toarray()).tolist() == [[2, 1]]
    turtle = "@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> ."
    turtle += ":A a owl:Class . :B a owl:Class . :C a owl:Class . :paris a :A, :B . :oak a :C ."
    measure = og.measure(og.load(write_file("towns.ttl", turtle)), "untrained")
    assert measure.score("A", "B") > measure.score("A", "C") + 0.01


@pytest.mark.parametrize("learner", LEARNERS)
def test_learn_vectors_fits_sparse_features_with_every_learner(learner):
    """Two names are a positive pair if their nouns are equal, regardless of their adjectives."""
    names = pl.Series([f"{adjective} noun{noun}" for noun in range(8) for adjective in ("big", "red", "old", "wet")])
    pairs = np.column_stack(np.triu_indices(len(names), 1))
    labels = np.where(pairs[:, 0] // 4 == pairs[:, 1] // 4, 1, -1)
    vectors = learn_vectors(learner, compute_tfidf(names)[1], pairs, labels)
    distances = np.linalg.norm(vectors[pairs[:, 0]] - vectors[pairs[:, 1]], axis=1)
    assert 2 * distances[labels > 0].max() < distances[labels < 0].min()


@pytest.mark.parametrize("shape", ["hub", "chain"])
def test_blend_handles_hub_or_deep_chain_of_duplicate_labels(load_obo, shape):
    concept_count = 3000 if shape == "hub" else 600
    ontology = load_obo(
        "0 | top", *(f"{index} | duplicate | {0 if shape == 'hub' else index - 1}" for index in range(1, concept_count))
    )
    measure = og.measure(ontology, options={"max_steps": 5})
    assert (measure.nearest("T:5", 3)["score"] > 0.5).all()
    assert measure.score("T:5", "T:5") == 1 > measure.score("T:5", "T:500") > 0
    sets = {"a": ["T:5", "T:7"], "b": ["T:500"]}
    with warnings.catch_warnings(action="error"):
        assert og.measure(ontology).rank(sets, sets, 1)["target_id"].to_list() == ["a", "b"]


def test_blend_outperforms_resnik_on_clinician_ratings(data_directory):
    from benchmarks.similarity import rated_pairs, spearman

    hp = og.load(data_directory / "ontologies/hp-2025.obo.gz")
    ratings = rated_pairs(data_directory / "similarity/ehr-relb-hp.tsv")
    assert spearman(og.measure(hp, "resnik"), ratings)[0] == pytest.approx(0.544, abs=0.001)
    assert spearman(og.measure(hp), ratings)[0] > 0.55
