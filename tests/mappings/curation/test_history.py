"""Merging of curators' files, and updating of a mapping set to a new ontology release."""

from dataclasses import replace

import polars as pl
import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeError, OntogaugeWarning
from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.mappings.curation.mapped_ontology import compute_fingerprints
from ontogauge.mappings.excluded_rows import deserialize_rows
from ontogauge.mappings.formats.writer import write_mappings
from ontogauge.ontology.lookup import extract_branch

pytestmark = pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")

TERMS = ["1|pan", "2|pot", "3|lid", "4|kettle", "5|oven", "6|whisk", "7|ladle"]
CSV_HEADER = "subject_id,predicate_id,object_id,predicate_modifier,author_label,mapping_date\n"
THIRD_PARTY_SSSOM = """#curie_map:
#  A: http://purl.obolibrary.org/obo/A_
#  B: http://purl.obolibrary.org/obo/B_
#  Z: http://example.org/z/
#  orcid: https://orcid.org/
#mapping_set_id: https://example.org/a-b
#mapping_set_version: '1.10'
#mapping_set_description: "Töpfe: two\\nlines"
#creator_id:
#- orcid:0000-0002-1825-0097
#mapping_tool: other
#our_field:
#  deep: [1, 2]
subject_id\tpredicate_id\tobject_id\tmapping_justification\tconfidence\tMy Notes\tline\trelation\tcomment
A:1\tskos:exactMatch\tB:1\tsemapv:ManualMappingCuration\t0.98765\t-1.5\t7\tx\t"two  spaces
and lines"
A:2\tskos:closeMatch\tB:3\tsemapv:MappingChaining\t0.5\t\t\t\t
A:3\tskos:exactMatch\tZ:1\tsemapv:ManualMappingCuration\t1\t\t\t\t
A:4\tskos:exactMatch\tB:4|B:5\tsemapv:ManualMappingCuration\t1\t\t\t\tboth
"""


@pytest.fixture
def ontology_pair(load_obo):
    return load_obo(*TERMS, prefix="A"), load_obo(*TERMS, prefix="B")


@pytest.fixture
def merge_files(ontology_pair, write_file):
    """Return a function that merges CSV `file_contents` into one mapping set, without running the matcher."""

    def merge_files(*file_contents, ontologies=ontology_pair):
        paths = [
            write_file(f"{index}.csv", text if "subject_id" in text else CSV_HEADER + text)
            for index, text in enumerate(file_contents)
        ]
        schema = {"subject_iri": str, "object_iri": str, "confidence": float, "reason": str}
        return CurationHistory.from_mappings(*ontologies, train=paths).merge_predictions(pl.DataFrame(schema=schema))

    return merge_files


@pytest.mark.parametrize("is_trained", [False, True])
def test_round_trip_preserves_all_rows_columns_and_metadata(
    ontology_pair, write_file, tmp_path, validate_sssom, is_trained
):
    original, path = og.read_mappings(write_file("in.tsv", THIRD_PARTY_SSSOM)), tmp_path / "out.tsv"
    write_mappings(og.match(*ontology_pair, train=original).mapping_set if is_trained else original, path)
    reloaded = og.read_mappings(path)
    cells = original.propagate_metadata().table.drop("line")
    assert cells.height == 3
    assert set(cells.rows()) <= set(reloaded.propagate_metadata().table.select(cells.columns).rows())
    assert {"My Notes", "line", "relation"} <= set(reloaded.original_column_names.values())
    for name, value in original.metadata.items():
        assert reloaded.metadata[name] == ("ontogauge" if is_trained and name == "mapping_tool" else value)
    assert deserialize_rows(reloaded.metadata["malformed_mappings"])["comment"].to_list() == ["both"]
    validate_sssom(path, rows=reloaded.table.height)


def test_merge_moves_invalid_slot_values_and_yields_valid_sssom(merge_files, tmp_path, validate_sssom):
    text = "subject_id,object_id,author_id,mapping_date,mapping_justification,reviewer_agreement\n"
    text += "A:1,B:1,Ann Lee,1/2/2025,by a human,1\npot,b:2,https://orcid.org/0000-0002-1825-0097,,,\nwok,B:3,,,,\n"
    write_mappings(merged := merge_files(text), tmp_path / "out.tsv")
    assert merged.table.select(
        "subject_id", "object_id", "author_id", "author_label", "stated_mapping_date"
    ).rows() == [
        ("A:1", "B:1", None, "Ann Lee", "1/2/2025"),
        ("A:2", "B:2", "orcid:0000-0002-1825-0097", None, None),
    ]
    assert "subject_id=wok" in merged.metadata["malformed_mappings"]
    validate_sssom(tmp_path / "out.tsv", rows=2)


def test_merge_conflict_keeps_later_review_and_withdraws_earlier(merge_files):
    file_contents = (
        "A:1,=,B:1,,Ann,2024-01-01\nA:2,=,B:2,,Ann,2024-01-01",
        "B:1,=,A:1,Not,Bob,2024-02-01\nA:2,=,B:2,,Bob,",
    )
    for ordered_contents in (file_contents, file_contents[::-1]):
        with pytest.warns(OntogaugeWarning, match=r"csv line 2 \(A:1 to B:1\) is overruled by .*csv line 2"):
            merged = merge_files(*ordered_contents)
        assert sorted(merged.table.select("subject_id", "author_label").rows()) == [
            ("A:1", "Bob"),
            ("A:2", "Ann"),
            ("A:2", "Bob"),
        ]
        withdrawn = deserialize_rows(merged.metadata["withdrawn_mappings"])
        assert withdrawn.select("author_label", "withdrawal").rows() == [("Ann", "overruled by Bob on 2024-02-01")]


def test_merge_keeps_first_review_when_last_agrees_with_it(merge_files):
    merged = merge_files("A:1,=,B:1,,Ann,2024-01-01", "A:1,<,B:1,,Bob,2024-02-01", "A:1,=,B:1,,Cy,2024-03-01")
    assert merged.table["author_label"].to_list() == ["Ann", "Cy"]


@pytest.mark.parametrize(
    "conflicting_row", ["=,B:1,Not,Bob,", "=,B:1,Not,Bob,2024-01-01", ">,B:1,,,", "=,sssom:NoTermFound,,,"]
)
def test_merge_conflict_without_distinct_dates_raises(merge_files, conflicting_row):
    with pytest.raises(OntogaugeError, match=r"0.csv line 2 \(A:1 to B:1\) conflicts with .*1.csv line 2"):
        merge_files("A:1,=,B:1,,Ann,2024-01-01", f"A:1,{conflicting_row}")


def test_merge_later_bulk_acceptance_does_not_overrule_review(merge_files):
    bulk_csv = "subject_id,object_id,mapping_justification,reviewer_label,mapping_date,curation_rule_text\n"
    bulk_csv += "A:1,B:1,semapv:CompositeMatching,Bob,2025-01-01,accepted in bulk at 0.9"
    assert merge_files("A:1,=,B:1,Not,Ann,2024-01-01", bulk_csv).table["author_label"].to_list() == ["Ann"]


def test_merge_warns_about_competing_exact_matches(merge_files):
    with pytest.warns(OntogaugeWarning, match="different exact matches.*A:1 to B:1.*A:1 to B:2"):
        assert merge_files("A:1,=,B:1,,Ann,", "A:1,=,B:2,,Bob,").table.height == 2


def test_merge_coalesces_duplicates_and_preserves_prefixes_and_licenses(merge_files):
    metadata_template = (
        "#curie_map:\n#  x: http://purl.obolibrary.org/obo/{}_\n#  y: http://purl.obolibrary.org/obo/{}_\n"
    )
    metadata_template += "#license: https://example.org/{}\n#mapping_set_id: https://example.org/set-{}\n"
    merged = merge_files(
        metadata_template.format("A", "B", "one", 1) + "subject_id,object_id,note\nx:1,y:1,n\n",
        metadata_template.format("B", "A", "two", 2) + "subject_id,object_id,comment\ny:1,x:1,c\ny:2,x:3,\n",
    )
    assert merged.table.select("subject_id", "object_id", "note", "comment", "license").rows()[1:] == [
        ("x:2", "B:3", None, None, "https://example.org/two")
    ]
    assert merged.table.select("subject_id", "note", "comment").row(0) == ("x:1", "n", "c")
    assert merged.metadata["mapping_set_source"] == ["https://example.org/set-2"]


def test_merge_keeps_conflicting_verdicts_on_merged_terms(merge_files, load_obo, ontology_pair):
    merged = merge_files(
        "A:1,=,B:1,,Ann,\nA:1,=,B:2,Not,Ann,", ontologies=(ontology_pair[0], load_obo("1|pan||alt_id: B:2", prefix="B"))
    )
    assert merged.table.select("object_id", "review_needed").rows() == [
        ("B:1", None),
        ("B:2", "object is obsolete, consider B:1"),
    ]


def test_update_reports_changes_and_is_idempotent(load_obo, ontology_pair, write_file, tmp_path, validate_sssom):
    curated_path = write_file(
        "c.csv",
        CSV_HEADER
        + "".join(f"A:{number},=,B:{number},{'Not' * (number == 2)},Ann,2024-01-01\n" for number in range(1, 6)),
    )
    og.match(*ontology_pair, train=curated_path).write(previous_path := tmp_path / "previous.tsv")
    new_terms = ["11|pan||alt_id: B:1", "2|Pot", "3|cover", '4|kettle||def: "A fish." []', "5|oven||is_obsolete: true"]
    source, target = load_obo(*TERMS, "8|sieve", prefix="A"), load_obo(*new_terms, "7|ladle", "8|sieve", prefix="B")
    updated = og.match(source, target, update=previous_path)
    assert updated.changes.select("change", "object_id", "detail").rows()[:4] == [
        ("review", "B:3", "object was renamed from 'lid'"),
        ("review", "B:4", "object gained a definition"),
        ("review", "B:5", "object is obsolete"),
        ("followed", "B:11", "object was B:1"),
    ]
    assert updated.changes.select("change", "object_id").rows()[4:] == [("new", "B:8"), ("gone", "B:6")]
    assert updated.summary.endswith("3 to be reviewed, 1 followed a merged term, 1 new, 1 gone")
    curated_rows = updated.mapping_set.table.filter(author_label="Ann", mapping_date="2024-01-01")
    assert curated_rows["predicate_modifier"].to_list() == [None, "Not", None, None, None]
    updated.write(next_path := tmp_path / "next.tsv")
    validate_sssom(next_path, rows=7)
    assert og.match(source, target, update=next_path).to_text() == next_path.read_text()


def test_update_preserves_user_column_of_machine_generated_row(load_obo, ontology_pair):
    predicted = og.match(*ontology_pair).mapping_set
    with_notes = replace(predicted, table=predicted.table.with_columns(note="ask " + pl.col("object_id")))
    updated = og.match(ontology_pair[0], load_obo(*TERMS[1:], prefix="B"), update=with_notes).mapping_set
    assert updated.table["note"].to_list() == [f"ask B:{number}" for number in range(2, 8)]
    assert deserialize_rows(updated.metadata["withdrawn_mappings"])["note"].to_list() == ["ask B:1"]
    updated_again = og.match(*ontology_pair, update=updated).mapping_set
    updated_again = replace(updated_again, table=updated_again.table.with_columns(pl.col("note").fill_null("back")))
    assert og.match(*ontology_pair, update=updated_again).mapping_set.table["note"][0] == "back"


def test_fingerprints_match_stored_values():
    fingerprints = compute_fingerprints(
        pl.Series(["A container that holds food while it is heated.", "a  container", "A container."])
    )
    assert (fingerprints[0], fingerprints[1]) == ("sfesqt", fingerprints[2])


def test_match_options_set_sssom_metadata(run_cli, examples_directory, tmp_path, validate_sssom):
    files, path = (examples_directory / "kitchen.obo", examples_directory / "cookery.ttl"), tmp_path / "m.tsv"
    options = "--mapping-set-id", "https://example.org/m", "--license", "cc0-1.0", "--mapping-set-version", "1.10"
    run_cli("match", *files, *options, "--author", "0000-0002-1825-0097", "--author", "Ann Lee", "-o", path)
    reloaded = og.read_mappings(path)
    assert (
        reloaded.metadata.items()
        >= {
            "mapping_set_id": "https://example.org/m",
            "mapping_set_version": "1.10",
            "license": "https://creativecommons.org/publicdomain/zero/1.0/",
            "creator_id": ["orcid:0000-0002-1825-0097"],
            "creator_label": ["Ann Lee"],
        }.items()
    )
    validate_sssom(path, rows=reloaded.table.height)
    invalid_result = run_cli("match", *files, "--license", "mine")
    assert (invalid_result.returncode, "license must be an IRI" in invalid_result.stderr) == (2, True)


def test_update_keeps_curated_row_with_confidence_as_verdict(merge_files, ontology_pair):
    mappings = merge_files("subject_id,object_id,confidence\nA:1,B:2,0.8")
    assert CurationHistory.from_mappings(*ontology_pair, update=mappings).verdicts.height == 1
    assert mappings.table["confidence"].to_list() == [0.8]


def test_update_flags_removed_term_but_not_term_outside_branch(ontology_pair, write_file):
    previous_path = write_file("p.csv", "subject_id,object_id\nA:1,B:1\nA:2,B:2\nA:9,B:3\n")
    rows = og.match(extract_branch(ontology_pair[0], "A:1"), ontology_pair[1], update=previous_path).mapping_set.table
    assert rows["review_needed"].to_list() == [None, None, "subject is no longer among the terms"]


def test_update_reports_mappings_added_and_rejected_by_review(ontology_pair, write_file):
    review_path = write_file("r.csv", CSV_HEADER + "A:1,=,B:1,Not,Ann,\nA:2,=,B:2,,Ann,\nA:3,<,B:2,,Ann,\n")
    changes = og.match(*ontology_pair, update=og.match(*ontology_pair), train=review_path).changes
    assert changes.select("change", "subject_id", "detail").rows() == [
        ("new", "A:3", None),
        ("gone", "A:1", "now judged otherwise"),
    ]


def test_update_keeps_machine_generated_rows_with_unrequested_predicate(ontology_pair, write_file):
    previous_path = write_file(
        "p.csv", "subject_id,predicate_id,object_id,mapping_justification\nA:1,<,B:7,LexicalMatching\n"
    )
    with pytest.warns(OntogaugeWarning, match="a predicate that was not requested"):
        assert "skos:broadMatch" in og.match(*ontology_pair, update=previous_path).table["predicate_id"]
    recomputed = og.match(*ontology_pair, update=previous_path, predicates="exact,broad")
    assert recomputed.changes.filter(change="gone")["object_id"].to_list() == ["B:7"]
