"""Regression cases from bug reports against other parsers, and a corpus of real ontologies."""

import csv
import warnings
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.errors import FormatError

CASES_DIRECTORY = Path(__file__).parents[1] / "cases"
pytestmark = pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")


def read_tsv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize(
    "case",
    [case for case in read_tsv(CASES_DIRECTORY / "CASES.tsv") if case["expected_classes"]],
    ids=lambda case: case["file"],
)
def test_regression_case_has_expected_counts_and_label(case):
    ontology = og.load(CASES_DIRECTORY / case["file"])
    assert ontology.counts.classes == int(case["expected_classes"])
    assert ontology.counts.is_a_edges == int(case["expected_is_a_edges"])
    if case["other_expectation"].startswith("label="):
        assert case["other_expectation"].removeprefix("label=").split(";")[0] in ontology.labels


@pytest.mark.parametrize(
    ("filename", "role", "expected_text"),
    [
        ("synonym_source_spaces.obo", "exact", "water boiler"),
        ("synonym_no_source_list.obo", "exact", "boiler"),
        ("synonym_no_source_list.obo", "definition", "A vessel for boiling water."),
        ("url_xref_escaped_colon.obo", "xref", "http://example.org/wiki/Topic:Kettles"),
    ],
)
def test_regression_case_has_expected_text(filename, role, expected_text):
    assert og.load(CASES_DIRECTORY / filename).texts.filter(role=role)["text"].to_list() == [expected_text]


def test_load_dangling_parent_yields_undeclared_concept():
    ontology = og.load(CASES_DIRECTORY / "dangling_parent.obo")
    assert ontology.ids.filter(~ontology.concepts["declared"]).to_list() == ["OTHER:9"]


def test_load_missing_import_warns():
    with pytest.warns(og.OntogaugeWarning, match="missing-module.owl"):
        og.load(CASES_DIRECTORY / "unreachable_import.owl")


def test_load_missing_end_tag_reports_line_number():
    with pytest.raises(FormatError, match=r"line 6: .*truncated"):
        og.load(CASES_DIRECTORY / "missing_closing_tag.owl")


def test_require_concepts_without_classes_reports_triple_count():
    with pytest.raises(og.OntogaugeError, match="2 triples were read, but no classes"):
        og.load(CASES_DIRECTORY / "no_class_declarations.nt").require_concepts()


def test_corpus_counts_match_manifest(data_directory):
    for row in read_tsv(data_directory / "corpus" / "MANIFEST.tsv"):
        path = data_directory / "corpus" / row["file"]
        if row["file"] == "owlapi__primer.turtle.rdf":
            with pytest.raises(FormatError, match="line 84"):
                og.load(path)
            continue
        counts = og.load(path).counts
        expected = {name: int(row[name]) for name in ("classes", "is_a_edges", "deprecated") if row[name]}
        assert {name: getattr(counts, name) for name in expected} == expected, row["file"]


def test_load_reads_all_matching_task_ontologies(data_directory):
    paths = {
        task[side] for task in read_tsv(data_directory / "matching" / "tasks.tsv") for side in ("source", "target")
    }
    assert len(paths) > 30
    for path in sorted(paths | {"anatomy/uberon-names.obo.gz"}):
        assert len(og.load(data_directory / "matching" / path)), path


def test_load_resolves_resource_valued_synonyms(data_directory):
    ontology = og.load(data_directory / "matching" / "anatomy" / "human.owl.gz")
    assert ontology.texts.filter(role="related").height > 5000
    assert ontology.counts.individuals == 0


def test_load_real_ontology_agrees_across_syntaxes(data_directory):
    rdfxml, turtle, functional = (
        og.load(data_directory / "corpus" / f"oak__go-nucleus.{suffix}") for suffix in ("owl.gz", "owl.ttl.gz", "ofn")
    )
    assert turtle.digest == rdfxml.digest
    # The functional file declares one property fewer.
    assert all(table.equals(rdfxml.tables[name]) for name, table in functional.tables.items() if "propert" not in name)
    for suffix in ("obo", "json"):
        ontology = og.load(data_directory / "corpus" / f"oak__go-nucleus.{suffix}")
        assert ontology.iris.equals(rdfxml.iris)
        assert ontology.edges.filter(kind="is_a").equals(rdfxml.edges.filter(kind="is_a"))


def test_obo_reader_matches_obonet(data_directory):
    import obonet

    path = data_directory / "ontologies" / "po-2026.obo.gz"
    with warnings.catch_warnings(action="ignore"):
        graph, ontology = obonet.read_obo(path), og.load(path)
    ids = ontology.ids
    assert dict(zip(ids, ontology.labels, strict=True)).items() >= {
        (term_id, name) for term_id, name in graph.nodes(data="name") if name
    }
    actual_edges = {(ids[child], ids[parent]) for child, parent, *_ in ontology.edges.filter(kind="is_a").rows()}
    assert actual_edges == {(child, parent) for child, parent, kind in graph.edges if kind == "is_a"}
