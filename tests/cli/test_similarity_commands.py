"""`similar`, `score`, `rank` and `train`, as a user runs them."""

import polars as pl
import pytest

from ontogauge.formats.tables import write_table


def parse_rows(result):
    assert result.returncode == 0, result.stderr
    header, *lines = (line.split("\t") for line in result.stdout.splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


def test_similar_classic_measure_prints_definition(run_cli, kitchen_file):
    result = run_cli("similar", kitchen_file, "carrot", "--top", 2, "--measure", "lin", "--root", "food")
    assert [(row["label"], row["measure"]) for row in parse_rows(result)] == [
        ("root vegetable", "lin (IC by leaves)"),
        ("potato", "lin (IC by leaves)"),
    ]
    assert "IC = -ln(" in result.stderr


def test_score_pairs_preserves_row_order_and_extra_columns(run_cli, kitchen_file, write_file):
    pairs = write_file("pairs.csv", "Subject ID;object_id;score\nKIT:13;lemon;a\nKIT:999;wok;b\nKIT:12;KIT:12;c\n")
    failed_result = run_cli("score", kitchen_file, "--pairs", pairs)
    assert (failed_result.returncode, failed_result.stdout) == (2, "")
    assert "KIT:999" in failed_result.stderr
    first, second = parse_rows(run_cli("score", kitchen_file, "--pairs", pairs, "--skip-unknown", "--explain"))
    assert (first["subject_label"], first["given_score"], first["ancestor_id"]) == ("skillet", "a", "KIT:1")
    assert float(first["score"]) < 0.2 < float(second["score"]) == 1


def test_score_no_pairs_prints_empty_table(run_cli, kitchen_file, write_file):
    assert (
        parse_rows(run_cli("score", kitchen_file, "--pairs", write_file("pairs.tsv", "subject_id\tobject_id\n"))) == []
    )


def test_rank_without_evidence_filters_targets(run_cli, kitchen_file, write_file):
    queries = write_file("queries.tsv", "set_id\tterm_id\nq\twok\n")
    header = "database_id\tdisease_name\thpo_id\tevidence\n"
    targets = write_file("targets.hpoa", header + "A\tguess\twok\tIEA\nB\tknown\tpan\tPCS\nC\tother\tlemon\tPCS\n")
    command = ("rank", kitchen_file, "--queries", queries, "--targets", targets, "--top", 1)
    assert list(parse_rows(run_cli(*command))[0].values())[:3] == ["q", "A", "1"]
    assert parse_rows(run_cli(*command, "--without-evidence", "IEA"))[0]["target_label"] == "known"


def test_train_stored_model_scores_pairs_and_rejects_other_settings(run_cli, kitchen_file, write_file, tmp_path):
    model, vectors = tmp_path / "model", tmp_path / "vectors.tsv"
    pairs = write_file("pairs.tsv", "subject_id\tobject_id\trating\nknife\tbread\t4,5\nknife\tspoon\t0,5\n")
    options = ("--measure", "deep", "--layer", 32, "--layer", 5, "--export-vectors", vectors)
    assert run_cli("train", kitchen_file, "--pairs", pairs, "-o", model, *options).returncode == 0
    assert vectors.read_text().splitlines()[0] == "id\tlabel\tv1\tv2\tv3\tv4\tv5"
    similar_pair, dissimilar_pair = parse_rows(run_cli("score", kitchen_file, "--pairs", pairs, "--model", model))
    assert float(similar_pair["score"]) > float(dissimilar_pair["score"])
    for invalid_options, message in (
        (("--root", "food"), "another ontology"),
        (("--measure", "lin"), "--measure cannot be combined"),
    ):
        failed_result = run_cli("similar", kitchen_file, "apple", "--model", model, *invalid_options)
        assert failed_result.returncode == 2
        assert message in failed_result.stderr


def test_command_output_equal_to_input_is_rejected(run_cli, kitchen_file, write_file):
    pairs = write_file("pairs.tsv", "subject_id\tobject_id\nwok\tpan\n")
    for command in ("score", "train"):
        assert "also an input" in run_cli(command, kitchen_file, "--pairs", pairs, "-o", pairs).stderr


def test_score_extra_columns_are_written_verbatim(run_cli, kitchen_file, write_file):
    extra_cells = "\tline\tlog2FC\tp-Value\t\tobject_label\n", "\tHeLa\t-1.5\t0.010\tx\tmy pan\n"
    pairs = write_file("pairs.tsv", f"subject_id\tobject_id{extra_cells[0]}KIT:12\tKIT:13{extra_cells[1]}")
    header, row = run_cli("score", kitchen_file, "--pairs", pairs, "--measure", "lin").stdout.splitlines(keepends=True)
    assert header.endswith("measure" + extra_cells[0].replace("object_label", "given_object_label"))
    assert row.endswith(extra_cells[1])


def test_rank_workbook_with_no_break_spaces_merges_set_ids(run_cli, kitchen_file, tmp_path):
    sets = tmp_path / "sets.xlsx"
    write_table(pl.DataFrame({"set_id": ["set 1", "set\u00a01\u00a0"], "term_id": ["wok", "lemon"]}), sets)
    assert [
        row["query_id"] for row in parse_rows(run_cli("rank", kitchen_file, "--queries", sets, "--targets", sets))
    ] == ["set 1"]


def test_similar_name_query_prints_resolved_id(run_cli, kitchen_file):
    assert "'spud' is KIT:43 'potato'" in run_cli("similar", kitchen_file, "spud", "--measure", "lin").stderr
    assert "'potato' is KIT:43" in run_cli("similar", kitchen_file, "potato", "--measure", "lin").stderr


@pytest.mark.parametrize(("text", "label"), [("γ-tubulin", "gamma tubulin"), ("factor 8", "factor VIII")])
def test_similar_greek_letters_and_numerals_find_term(run_cli, load_obo, text, label):
    names = ["alpha tubulin", "gamma tubulin", "tubulin", "factor X", "factor VIII"]
    ontology = load_obo(*(f"{number} | {name}" for number, name in enumerate(names)))
    assert parse_rows(run_cli("similar", ontology.source, text))[0]["label"] == label
