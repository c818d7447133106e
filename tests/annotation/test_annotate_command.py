"""Tests of the `annotate` command."""

import polars as pl
import pytest

from ontogauge.formats.tables import write_table

KNOWN_SSSOM = """\
subject_label\tsubject_type\tpredicate_id\tpredicate_modifier\tobject_id\tmapping_justification
fever\trdfs literal\tskos:exactMatch\tNot\tCLI:11\tsemapv:ManualMappingCuration
asthma\trdfs literal\tskos:exactMatch\t\tsssom:NoTermFound\tsemapv:ManualMappingCuration
MI\trdfs literal\tskos:broadMatch\t\tCLI:21\tsemapv:ManualMappingCuration
"""


def parse_output(result):
    """Assert that the command succeeded, and split its standard output into rows of cells."""
    assert result.returncode == 0, result.stderr
    return [line.split("\t") for line in result.stdout.splitlines()]


def test_annotate_csv_preserves_input_cells(run_cli, clinic_path, write_file):
    input_rows = [["", "Diagnosis", "log2FC", "line"], ["007", "Asthma, NOS", "-1.50", "L1"], ["8", "", "1e-12", "L2"]]
    result = run_cli("annotate", clinic_path, write_file("visits.csv", "\n".join(map(";".join, input_rows))))
    assert [row[:4] for row in parse_output(result)] == input_rows
    assert [row[4] for row in parse_output(result)] == ["object_id", "CLI:3", ""]
    assert "1 of 1 distinct texts have a term" in result.stderr


def test_annotate_xlsx_round_trips_cells(run_cli, clinic_path, tmp_path):
    write_table(pl.DataFrame({"a b": ["fever"], "c": ["=some words"], "n": [-1.5]}), tmp_path / "in.xlsx")
    assert "the columns are 'a b', 'c', 'n'" in run_cli("annotate", clinic_path, tmp_path / "in.xlsx").stderr
    run_cli("annotate", clinic_path, tmp_path / "in.xlsx", "--column", "A B", "-o", tmp_path / "out.xlsx")
    assert pl.read_excel(tmp_path / "out.xlsx").row(0)[:4] == ("fever", "=some words", -1.5, "CLI:11")


@pytest.mark.parametrize(
    "content",
    ["fever\nAsthma, allergic\n", "Visits\n\ntext\nfever\nAsthma, allergic\n", "text\nfever\nAsthma, allergic\n"],
)
def test_annotate_txt_list_accepts_optional_header(run_cli, clinic_path, write_file, content):
    assert [row[1] for row in parse_output(run_cli("annotate", clinic_path, write_file("list.txt", content)))[1:]] == [
        "CLI:11",
        "CLI:4",
    ]


def test_annotate_known_respects_rejections_and_no_term_verdicts(run_cli, clinic_path, write_file):
    texts_path, known_path = (
        write_file("texts.tsv", "text\nfever\nasthma\nMI\n"),
        write_file("known.sssom.tsv", KNOWN_SSSOM),
    )
    fever, asthma, infarction = parse_output(run_cli("annotate", clinic_path, texts_path, "--known", known_path))[1:]
    assert fever[1] != "CLI:11"
    assert (asthma[1], asthma[-1]) == ("", "no term: known to have none")
    assert infarction[1:4] == ["CLI:21", "myocardial infarction", "skos:broadMatch"]


def test_annotate_sssom_output_contains_literal_mappings_and_known_rows(run_cli, clinic_path, write_file, tmp_path):
    texts_path, output_path = write_file("texts.tsv", "text\npyrexia\npyrexia\nMI\n"), tmp_path / "out.sssom.tsv"
    html_path = tmp_path / "review.html"
    parse_output(
        run_cli(
            "annotate",
            clinic_path,
            texts_path,
            "--known",
            write_file("known.sssom.tsv", KNOWN_SSSOM),
            "-o",
            output_path,
            "--html",
            html_path,
        )
    )
    rows = pl.read_csv(output_path, separator="\t", comment_prefix="#")
    assert sorted(rows["subject_label"]) == ["MI", "asthma", "fever", "pyrexia"]
    assert rows.filter(subject_label="pyrexia")["object_id"].to_list() == ["CLI:11"]
    assert "rdfs literal" in output_path.read_text()
    assert "is the synonym" in html_path.read_text()


def test_annotate_known_ignores_unreviewed_predictions(run_cli, clinic_path, write_file, tmp_path):
    texts_path, previous_output = (
        write_file("texts.tsv", "text\nsevere asthma\npyrexia\nbus driver\n"),
        tmp_path / "first.sssom.tsv",
    )
    expected = parse_output(run_cli("annotate", clinic_path, texts_path))
    parse_output(run_cli("annotate", clinic_path, texts_path, "-o", previous_output))
    rerun = run_cli("annotate", clinic_path, texts_path, "--known", previous_output)
    assert parse_output(rerun) == expected
    assert "3 mapping(s) are machine-generated" in rerun.stderr


def test_annotate_language_option_selects_names(run_cli, write_file):
    ontology_path = write_file(
        "jobs.ttl",
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .\n"
        ':a a s:Concept; s:prefLabel "baker"@en, "Bäcker"@de .\n'
        ':b a s:Concept; s:prefLabel "tailor"@en, "Schneider"@de .',
    )
    texts_path = write_file("texts.tsv", "text\nBäckerin\n")
    assert (
        parse_output(run_cli("annotate", ontology_path, texts_path, "--language", "de", "--top", 1))[1][2] == "Bäcker"
    )


def test_annotate_output_equal_to_input_fails_without_overwriting(run_cli, clinic_path, write_file):
    texts_path = write_file("texts.tsv", "text\nfever\n")
    assert run_cli("annotate", clinic_path, texts_path, "-o", texts_path).returncode == 2
    assert texts_path.read_text() == "text\nfever\n"
