"""Regression tests for mapping files that were misparsed or lost data in a round trip."""

import csv
import gzip
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeWarning

CASES_DIRECTORY = Path(__file__).parent / "regression_cases"
ORCID = "orcid:0000-0000-0000-0000"


def parse_tsv_rows(text):
    return list(csv.DictReader((line for line in text.splitlines() if line[0] != "#"), delimiter="\t"))


def get_triples(mappings):
    return set(mappings.table.select("subject_id", "predicate_id", "object_id").rows())


@pytest.fixture(scope="module")
def cookery(examples_directory):
    return og.load(examples_directory / "cookery.ttl")


@pytest.fixture(scope="module")
def bioml_ontologies():
    return og.load(CASES_DIRECTORY / "bioml_a.ttl"), og.load(CASES_DIRECTORY / "bioml_b.ttl")


@pytest.mark.parametrize("option", ["--train", "--update"])
def test_match_preserves_justification_author_and_license_of_input_rows(run_cli, option):
    result = run_cli(
        "match", CASES_DIRECTORY / "a.obo", CASES_DIRECTORY / "b.obo", option, CASES_DIRECTORY / "previous.sssom.tsv"
    )
    columns = "subject_id", "predicate_id", "object_id", "mapping_justification", "author_id", "confidence"
    rows = parse_tsv_rows(result.stdout)
    assert [[row[name] for name in columns] for row in rows] == [
        ["A:1", "skos:exactMatch", "B:1", "semapv:LexicalMatching", ORCID, "0.41"],
        ["A:2", "skos:broadMatch", "B:1", "semapv:ManualMappingCuration", ORCID, "1.0"],
        ["A:3", "skos:exactMatch", "B:4", "semapv:ManualMappingCuration", ORCID, "1.0"],
    ]
    assert [row["review_needed"] for row in rows] == ["", "", "object replaces the obsolete B:3"]
    for field in (
        "license: https://creativecommons.org/licenses/by/4.0/",
        "mapping_set_id: https://example.org/a-b",
        "subject_source: obo:a.owl",
        "mapping_tool: ontogauge",
    ):
        assert f"#{field}\n" in result.stdout
    assert "2025-01-01" in result.stdout.partition("#object_source_version: ")[2].partition("\n")[0]
    assert "not used as verdicts; they are kept unchanged: line 8" in result.stderr


@pytest.mark.filterwarnings("error::ontogauge.OntogaugeWarning")
@pytest.mark.parametrize("name", ["symbols.csv", "case.csv", "emptypred.csv"])
def test_train_accepts_predicate_aliases(kitchen, cookery, name):
    triples = get_triples(og.match(kitchen, cookery, train=CASES_DIRECTORY / name))
    assert ("KIT:13", "skos:exactMatch", "cook:Frypan") in triples
    assert ("KIT:15", "skos:exactMatch", "cook:Wok") not in triples
    assert (("KIT:15", "skos:broadMatch", "cook:Wok") in triples) == (name != "emptypred.csv")


def test_train_option_is_repeatable(run_cli, examples_directory, write_file):
    first_file = write_file("first.csv", "subject_id,object_id\nKIT:13,cook:Frypan\n")
    second_file = write_file("second.csv", "subject_id,object_id,predicate_modifier\nKIT:15,cook:Wok,Not\n")
    arguments = (
        "match",
        examples_directory / "kitchen.obo",
        examples_directory / "cookery.ttl",
        "--train",
        first_file,
        "--train",
        second_file,
    )
    rows = {(row["subject_id"], row["object_id"]): row for row in parse_tsv_rows(run_cli(*arguments).stdout)}
    assert rows["KIT:13", "cook:Frypan"]["mapping_justification"] == "semapv:UnspecifiedMatching"
    assert rows["KIT:15", "cook:Wok"]["predicate_modifier"] == "Not"
    assert "cook:Wok" not in run_cli(*arguments, "--no-rejections").stdout


@pytest.mark.parametrize(("name", "format"), [("top.sssom.tsv", None), ("top.rdf", None), ("top.tsv", "bioml")])
def test_train_ignores_unreviewed_candidates(kitchen, cookery, tmp_path, name, format):
    og.match(kitchen, cookery, top=3).write(tmp_path / name, format)
    with pytest.warns(OntogaugeWarning, match="machine-generated, not verdicts"):
        trained_mappings = og.match(kitchen, cookery, train=tmp_path / name)
    assert get_triples(trained_mappings) == get_triples(og.match(kitchen, cookery))
    assert "Manual" not in trained_mappings.to_text()


def test_train_keeps_row_direction_when_ontologies_share_ids(load_obo, write_file):
    small_ontology, large_ontology = load_obo("1|pan", "2|pot"), load_obo("1|pan", "2|pot", "3|lid")
    path = write_file("t.csv", "subject_id,predicate_id,object_id\nT:1,=,T:2\n")
    for source, target in ((small_ontology, large_ontology), (large_ontology, small_ontology)):
        triples = get_triples(og.match(source, target, train=path))
        assert ("T:1", "skos:exactMatch", "T:2") in triples
        assert ("T:2", "skos:exactMatch", "T:1") not in triples


def test_train_treats_reviewer_disagreement_as_rejection(bioml_ontologies, write_file):
    text = (CASES_DIRECTORY / "disagree.sssom.tsv").read_text()
    for object_id in ("b:d", "b:m"):
        mappings = og.match(*bioml_ontologies, train=write_file("t.tsv", text.replace("b:d", object_id)))
        assert mappings.table.filter(subject_label="melanoma")["object_label"].to_list() == ["melanoma"] * (
            object_id == "b:d"
        )
        assert "\t-1.0\t" in mappings.to_text()


def test_no_term_found_applies_only_to_its_object_source(bioml_ontologies, write_file):
    with pytest.warns(OntogaugeWarning, match="another ontology; they are kept: line 6"):
        mappings = og.match(*bioml_ontologies, train=CASES_DIRECTORY / "noterm.sssom.tsv")
    assert "melanoma" in mappings.table["subject_label"]
    assert "z:other" in mappings.mapping_set.table["object_source"]
    same_source_file = write_file("t.tsv", (CASES_DIRECTORY / "noterm.sssom.tsv").read_text().replace("z:other", "b:"))
    assert "melanoma" not in og.match(*bioml_ontologies, train=same_source_file).table["subject_label"]


def test_match_skips_terms_with_use_in_alignment_false(bioml_ontologies):
    assert set(og.match(*bioml_ontologies).table["subject_label"]) == {"melanoma", '+ve "gram" stain', "-itis"}


def test_evaluate_reads_external_metadata_file():
    assert og.evaluate(CASES_DIRECTORY / "ext.sssom.tsv", CASES_DIRECTORY / "ref.tsv").precision == 1


def test_evaluate_warns_about_undeclared_prefix():
    with pytest.warns(OntogaugeWarning, match="ref-prefix.tsv: .*prefix COOK is undeclared.*did you mean cook"):
        og.evaluate(CASES_DIRECTORY / "m.tsv", CASES_DIRECTORY / "ref-prefix.tsv")


def test_evaluate_ranks_bioml_candidates_per_row():
    assert og.evaluate(CASES_DIRECTORY / "cands.tsv", CASES_DIRECTORY / "ref.tsv").mrr == 0.75


def test_evaluate_reads_edoal_and_skips_complex_mappings():
    with pytest.warns(OntogaugeWarning) as caught_warnings:
        assert og.evaluate(CASES_DIRECTORY / "edoal.rdf", CASES_DIRECTORY / "ref.tsv").f1 == 1
    assert [str(warning.message).split(": ")[1:3] for warning in caught_warnings] == [
        ["line 4", "complex mapping skipped"]
    ]


def test_write_infers_format_from_extension(bioml_ontologies, tmp_path, write_file):
    mappings = og.match(*bioml_ontologies)
    for name in ("x.csv", "x.rdf.gz"):
        mappings.write(tmp_path / name)
        assert mappings.evaluate(tmp_path / name).f1 == 1
    assert "\nsubject_id,subject_label," in (tmp_path / "x.csv").read_text()
    assert gzip.decompress((tmp_path / "x.rdf.gz").read_bytes()).startswith(b"<?xml")
    assert mappings.evaluate(write_file("cr.tsv", mappings.to_text().replace("\n", "\r"))).f1 == 1
