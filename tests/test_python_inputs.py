"""The public functions accept paths, pandas, polars and plain values, and agree with the command line."""

import json
import pickle

import numpy as np
import polars as pl
import pytest

import ontogauge as og

pd = pytest.importorskip("pandas")

INDEXES = {
    "repeated": pd.Index(["b", "a", "b"], name="key"),
    "descending": pd.Index([7, 5, 3]),
    "multi": pd.MultiIndex.from_tuples([("x", 1), ("x", 1), ("y", 0)], names=["site", "visit"]),
}
SETS = {"set_id": ["a", "a", "b", "c"], "term_id": ["wok", "carrot", "skillet", "lemon"]}


@pytest.fixture
def kitchen_file(kitchen):
    return kitchen.source


@pytest.fixture
def cookery_file(examples_directory):
    return examples_directory / "cookery.ttl"


@pytest.fixture(scope="module")
def lin(kitchen):
    return og.measure(kitchen, "lin")


@pytest.mark.parametrize(
    "compute_table",
    [
        lambda source, **options: og.stats(source, **options).table,
        lambda source, **options: og.check(source, **options).robot_report,
        lambda source, **options: og.duplicates(source, **options).top(50),
        lambda source, **options: og.measure(source, "lin", **options).nearest("wok", 50),
        lambda source, **options: og.annotate(source, ["wok", "oven"], **options),
        lambda source, **options: og.match(source, source, **options).table,
        lambda source, **options: og.diff(source, source, quick=True, **options).metric_changes,
        og.reason,
    ],
)
def test_function_path_and_ontology_with_roots_agree(kitchen, kitchen_file, compute_table):
    table = compute_table(kitchen_file, root="pan,food", language="en")
    assert table.equals(compute_table(kitchen, root=["pan", "food"], language="en"))
    assert not table.equals(compute_table(kitchen))


@pytest.mark.parametrize("options", [{"language": "de"}, {"asserted": True}, {"text_properties": {"label": "ex:a"}}])
def test_load_option_contradicting_ontology_raises(kitchen, options):
    with pytest.raises(og.OntogaugeError, match=f"{next(iter(options))}=.* contradicts"):
        og.stats(kitchen, **options)


@pytest.mark.filterwarnings("ignore:.*no text has language")
def test_load_options_matching_ontology_are_accepted(kitchen_file):
    options = {"language": "de", "asserted": True, "text_properties": {"synonym": "IAO:0000115"}}
    assert og.stats(og.load(kitchen_file, **options), **options) == og.stats(kitchen_file, **options)


def test_function_unknown_keyword_raises_type_error(kitchen, lin):
    with pytest.raises(TypeError, match="langauge"):
        og.check(kitchen, langauge="de")
    with pytest.raises(TypeError, match="aspects"):
        lin.cohort({"a": ["wok"]}, aspects="P")


def test_results_equal_command_output(run_cli, kitchen_file, write_file):
    new_file = write_file("new.obo", og.load(kitchen_file).files[0].read_text().replace("name: skillet", "name: pan"))
    markdown = og.diff(kitchen_file, new_file, quick=True).to_markdown()
    assert markdown == run_cli("diff", kitchen_file, new_file, "--quick", "--markdown").stdout
    annotations = og.check(new_file).github_annotations
    assert annotations
    assert run_cli("check", new_file, "--github").stdout.endswith("\n".join([*annotations, ""]))


@pytest.mark.parametrize("text", ["frying pan", "pan, for frying", "wok " * 200, "."])
def test_annotate_string_is_one_text(kitchen, text):
    assert og.annotate(kitchen, text)["text"].to_list() == [text]


def test_annotate_file_name_is_path(kitchen, write_file):
    assert og.annotate(kitchen, str(write_file("texts", "text\nwok\n")))["object_label"].to_list() == ["wok"]
    with pytest.raises(og.OntogaugeError, match=r"missing\.csv.*No such file"):
        og.annotate(kitchen, "missing.csv")


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("name", [None, 0, "item"])
def test_annotate_pandas_series_keeps_index(kitchen, index, dtype, name):
    result = og.annotate(kitchen, pd.Series(["wok", None, "oven"], index, dtype, name))
    pd.testing.assert_index_equal(result.index, index)
    assert result["object_label"].fillna("").tolist() == ["wok", "", "oven"]


def test_annotate_pandas_frame_keeps_columns_and_repeats_index_for_top(kitchen):
    frame = pd.DataFrame(
        {0: ["wok", np.nan, pd.NA], 1: pd.array([1, None, 3]), "reason": list("xyz")}, INDEXES["multi"]
    )
    original = frame.copy()
    result = og.annotate(kitchen, frame, column=0, top=2)
    expected = frame.iloc[[0, 0, 1, 2]].rename(columns={"reason": "given_reason"})
    pd.testing.assert_frame_equal(result.iloc[:, :3], expected)
    pd.testing.assert_frame_equal(frame, original)


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.DataFrame, lambda columns: dict(zip(*columns.values(), strict=True))]
)
def test_annotate_known_table_overrides_prediction(kitchen, convert):
    result = og.annotate(kitchen, "zzz", known=convert({"text": ["zzz"], "object_id": ["KIT:13"]}))
    assert result.select("object_label", "reason").row(0) == ("skillet", "known")


@pytest.mark.parametrize("top", [None, 2])
def test_annotate_result_writes_same_files_as_command(run_cli, kitchen_file, write_file, tmp_path, top):
    texts = write_file("texts.txt", "frypans\negg whisk\nzzz\n")
    options = ["--top", top] if top else []
    run_cli("annotate", kitchen_file, texts, *options, "--html", tmp_path / "expected.html")
    result = og.annotate(kitchen_file, texts, top=top)
    og.write_html(result, tmp_path / "page.html")
    og.write_mappings(result, tmp_path / "mappings.tsv")
    assert (tmp_path / "page.html").read_text() == (tmp_path / "expected.html").read_text()
    assert (tmp_path / "mappings.tsv").read_text() == run_cli(
        "annotate", kitchen_file, texts, *options, "--sssom"
    ).stdout


@pytest.mark.parametrize("frame_type", [pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("write", [og.write_html, og.write_mappings])
def test_annotate_result_modified_is_not_written(kitchen, tmp_path, frame_type, write):
    result = og.annotate(kitchen, frame_type({"text": ["wok", "oven"]}))
    assert type(result) is frame_type
    assert pickle.loads(pickle.dumps(result)).equals(result)
    assert og.Annotations.from_frame(result).summary == "2 of 2 distinct texts have a term"
    write(result, tmp_path / "unmodified")
    first_row = result.head(1)
    (result if frame_type is pl.DataFrame else result.loc)[0, "object_id"] = "KIT:1"
    for frame in (first_row, result):
        with pytest.raises(og.OntogaugeError, match="data frame that annotate returned"):
            write(frame, tmp_path / "modified")
    assert not (tmp_path / "modified").exists()


def test_annotate_result_filtered_is_written_with_prefixes(kitchen, tmp_path):
    result = og.annotate(kitchen, [{"text": "wok"}, {"text": "skillet"}])
    og.write_mappings(result.tail(1), tmp_path / "mappings.tsv", prefixes={})
    assert og.read_mappings(tmp_path / "mappings.tsv").table["subject_label", "object_id"].rows() == [
        ("skillet", "KIT:13")
    ]


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_score_table_pandas_keeps_index_of_resolved_rows(lin, index):
    columns = {
        "Subject ID": pd.Categorical(["wok", "KIT:999", "lemon"]),
        "object_id": "pan",
        5: [1.5, 2, None],
        "score": 0,
    }
    with pytest.warns(og.OntogaugeWarning, match="KIT:999"):
        result = lin.score_table(pd.DataFrame(columns, index), skip_unknown=True)
    pd.testing.assert_index_equal(result.index, index[[0, 2]])
    assert list(result.columns[4:]) == ["score", "measure", 5, "given_score"]
    assert result["score"].tolist() == lin.score_table([("wok", "pan"), ("lemon", "pan")])["score"].to_list()


def test_score_table_ids_in_pandas_index_are_used(lin):
    pairs = pd.DataFrame({"subject_id": ["wok"], "object_id": ["pan"], "note": "x"}).set_index("subject_id")
    assert lin.score_table(pairs).loc["wok", ["score", "note"]].tolist() == [lin.score("wok", "pan"), "x"]


def test_score_and_matrix_pandas_series_keep_index(lin):
    terms = pd.Series(["wok", "lemon", "pan"], INDEXES["repeated"], "category")
    pd.testing.assert_series_equal(
        lin.score(terms, "pan"), pd.Series(lin.score(list(terms), "pan"), terms.index, name="score")
    )
    expected = pd.DataFrame(lin.matrix(",".join(terms), ["skillet"]), terms.index, ["KIT:13"])
    pd.testing.assert_frame_equal(lin.matrix(terms, ["skillet"]), expected)
    with pytest.raises(og.UnknownTermError):
        lin.score(pd.Series(["wok", None]), "pan")


def test_set_methods_pandas_in_pandas_out(kitchen, lin):
    pandas_sets, polars_sets = pd.DataFrame(SETS).assign(set_index=9, concept="x"), pl.DataFrame(SETS)
    assert lin.rank(pandas_sets, polars_sets).to_dict("records") == lin.rank(polars_sets, polars_sets).to_dicts()
    assert lin.cohort(pandas_sets).table().to_dict("records") == lin.cohort(polars_sets).table().to_dicts()
    expected = pd.DataFrame(lin.set_matrix(polars_sets, polars_sets), list("abc"), list("abc"))
    pd.testing.assert_frame_equal(lin.set_matrix(pandas_sets.set_index("set_id"), pandas_sets), expected)
    scores = [og.measure(kitchen, "resnik", annotations=sets).matrix() for sets in (pandas_sets, polars_sets)]
    np.testing.assert_array_equal(*scores)


def test_association_filters_apply_to_frames(kitchen, lin):
    sets = pd.DataFrame(SETS | {"evidence": ["EXP", "EXP", "IEA", "TAS"]})
    assert lin.cohort(sets, without_evidence="IEA,TAS").ids == ["a"]
    filtered = og.measure(kitchen, "resnik", annotations=sets, evidence="EXP")
    np.testing.assert_array_equal(filtered.matrix(), og.measure(kitchen, "resnik", annotations=sets[:2]).matrix())
    with pytest.raises(og.OntogaugeError, match="require annotations"):
        og.measure(kitchen, "resnik", evidence="EXP")


def test_read_sets_phenopackets_hides_internal_column_and_skips_unknown_terms(lin, write_file):
    features = [{"type": {"id": "KIT:13"}}, {"type": {"id": "KIT:999"}}]
    sets = og.read_sets(write_file("packet.json", json.dumps({"id": "p", "phenotypicFeatures": features})))
    assert "from_packet" not in sets.columns
    with pytest.warns(og.OntogaugeWarning, match="KIT:999"):
        assert lin.cohort(sets).ids == ["p"]


def test_measure_vectors_in_any_form_agree(kitchen):
    array = np.random.default_rng(0).normal(size=(len(kitchen), 3))
    frame = pd.DataFrame(array, kitchen.ids.to_list())[::-1]
    expected = og.measure(kitchen, "untrained", vectors=array).vectors
    for vectors in (
        frame,
        frame.reset_index(names="id"),
        dict(zip(kitchen.ids, array, strict=True)),
        pl.DataFrame(array),
    ):
        np.testing.assert_array_equal(og.measure(kitchen, "untrained", vectors=vectors).vectors, expected)


def test_measure_pairs_in_any_form_agree(kitchen):
    rows = [("knife", "bread", 4.5), ("knife", "spoon", 0.5)]
    frame = pd.DataFrame(rows, columns=["subject_id", "object_id", "rating"])
    vectors = [og.measure(kitchen, "mahalanobis", pairs=pairs).vectors for pairs in (rows, frame, None)]
    np.testing.assert_array_equal(vectors[0], vectors[1])
    assert not np.array_equal(vectors[0], vectors[2])


def test_nearest_text_search_explain_adds_matched_name(lin):
    with pytest.warns(og.OntogaugeWarning, match="text search"):
        assert lin.nearest("spuds", 1, explain=True).select("label", "matched_name").row(0) == ("potato", "spud")


def test_check_pandas_baseline_accepts_findings(kitchen):
    result = og.check(kitchen)
    assert result.fails("info")
    assert not og.check(kitchen, baseline=pd.DataFrame(result.findings.to_dicts())).fails("info")


def test_mapping_arguments_accept_frames(kitchen, cookery_file, tmp_path):
    mappings = og.match(kitchen, cookery_file)
    frame = pd.DataFrame(mappings.table.to_dicts())
    assert og.evaluate(frame, mappings).f1 == 1
    rejection = frame[:1][["subject_id", "object_id"]].assign(predicate_modifier="Not")
    assert (
        len(og.match(kitchen, cookery_file, train=rejection).table.join(mappings.table.head(1), on=list(rejection)[:2]))
        == 0
    )
    with pytest.raises(og.OntogaugeError, match="prefixes is required"):
        og.write_mappings(frame, tmp_path / "mappings.rdf")
    og.write_mappings(frame, tmp_path / "mappings.rdf", prefixes=mappings.mapping_set.prefixes)
    assert og.evaluate(tmp_path / "mappings.rdf", mappings).f1 == 1


def test_batch_match_frame_of_pairs_and_roots(kitchen_file, cookery_file, tmp_path):
    pairs = pd.DataFrame({"source": [kitchen_file], "target": [cookery_file]})
    summary = og.batch_match([], tmp_path, pairs=pairs, root="KIT:43,KIT:13", html=False)
    assert summary.table["mappings"].to_list() == [len(og.match(kitchen_file, cookery_file, root=["KIT:43", "KIT:13"]))]
