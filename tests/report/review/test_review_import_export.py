"""Import and export of verdicts between curators, review pages and `match` runs."""

from dataclasses import replace

import polars as pl
import pytest

import ontogauge as og
from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.mappings.mapping_set import MappingSet, apply_mapping_schema
from ontogauge.report import review_terms
from ontogauge.report.review_page import ReviewInput, render_review_page

ORCID = "0000-0002-1825-0097"


@pytest.mark.filterwarnings("error::ontogauge.OntogaugeWarning")
def test_export_from_second_profile_includes_both_curators(create_profile, initial_html, ontology_pair, validate_sssom):
    ann_tab = create_profile("Ann")(initial_html)
    ann_tab.search_and_press("frying", "r")
    ann_tab.search_and_press("stock", "x")
    bob_tab = create_profile(f"https://orcid.org/{ORCID}")(og.match(*ontology_pair, train=ann_tab.export_file()))
    bob_tab.search_and_press("kettle", "a")
    assert bob_tab.export_verdicts("author_label", "author_id") == [
        ("A:1", "B:1", "Not", "Ann", None),
        ("A:2", "sssom:NoTermFound", None, "Ann", None),
        ("A:3", "B:3", None, None, f"orcid:{ORCID}"),
    ]
    validate_sssom(bob_tab.export_file(), rows=3)


def test_reversal_by_other_curator_overrides_stored_verdict(
    create_profile, initial_html, ontology_pair, validate_sssom
):
    ann_profile = create_profile("Ann")
    ann_tab = ann_profile(initial_html)
    ann_tab.search_and_press("frying", "r")
    ann_tab.search_and_press("stock", "r")
    ann_export = ann_tab.export_file()
    bob_tab = create_profile("Bob")(og.match(*ontology_pair, train=ann_export))
    bob_tab.search_and_press("frying", "a")
    bob_tab.search_and_press("stock", "c")
    validate_sssom(bob_export := bob_tab.export_file(), rows=1)
    with pytest.warns(og.OntogaugeWarning, match="2 verdict.s. have since been withdrawn"):
        merged_mappings = og.match(*ontology_pair, train=[ann_export, bob_export])
    assert "A:2" in merged_mappings.table["subject_id"]
    assert ann_profile(merged_mappings).export_verdicts("author_label") == [("A:1", "B:1", None, "Bob")]


def test_import_merges_verdicts_and_shows_conflicts(create_profile, initial_html, write_file):
    ann_tab, bob_tab = create_profile("Ann")(initial_html), create_profile("Bob")(initial_html)
    for tab, key in ((ann_tab, "a"), (bob_tab, "r")):
        tab.search_and_press("kettle", "a")
        tab.search_and_press("frying", key)
    assert "2 new of 2 rows" in ann_tab.import_file(bob_tab.export_file())
    assert "0 new of 2 rows" in ann_tab.import_file(bob_tab.export_file())
    ann_tab.click_element("#filter-conflict")
    for text in ("These verdicts conflict", "Rejected · Bob · 20", "Accepted · Ann · 20"):
        ann_tab.wait_for_text("#mapping", text)
    published_table = og.read_mappings(ann_tab.export_file("#publish")).table
    assert published_table.select("subject_id", "author_label", "confidence").rows() == [("A:3", "Ann|Bob", 1)]
    ann_tab.page.keyboard.press("r")
    assert not ann_tab.is_visible("#filter-conflict")
    assert ann_tab.export_verdicts("author_label")[:2] == [("A:1", "B:1", "Not", "Bob"), ("A:1", "B:1", "Not", "Ann")]
    assert "none of its rows is about" in ann_tab.import_file(
        write_file("other.csv", "subject_id,object_id\nX:1,Y:1\n")
    )
    assert "no SSSOM table" in ann_tab.import_file(write_file("notes.txt", "milk\neggs\n"))


def test_import_preserves_custom_columns_and_header_fields(create_profile, initial_html, write_file, validate_sssom):
    text = """# curie_map:
#   first: http://purl.obolibrary.org/obo/A_
#   A: "http://purl.obolibrary.org/obo/B_"
#   orcid: https://orcid.org/
# mapping_set_title: Pots and pans
# creator_id:
#   - orcid:0000-0002-1825-0097
# mapping_date: 2024-05-01
Subject ID,predicate_id,object_id,My Notes,comment
A:1,<,first:1,"a, ""b""
c",=1+1
A:2,=,,,
"""
    tab = create_profile()(initial_html)
    assert "Left out, as an end is missing: line 12" in tab.import_file(write_file("imported.csv", text))
    validate_sssom(path := tab.export_file(), rows=1)
    mapping_set = og.read_mappings(path)
    assert mapping_set.table.select(
        "subject_id", "predicate_id", "object_id", "my_notes", "comment", "mapping_date"
    ).rows() == [("A:1", "skos:narrowMatch", "B:1", 'a, "b"\nc', "=1+1", "2024-05-01")]
    assert (mapping_set.metadata["mapping_set_title"], mapping_set.original_column_names["my_notes"]) == (
        "Pots and pans",
        "My Notes",
    )


def test_selecting_ranked_candidate_replaces_previous_selection(create_profile, kitchen, examples_directory):
    tab = create_profile()(og.match(kitchen, og.load(examples_directory / "cookery.ttl"), top=3, threshold=0))
    tab.search_and_press("KIT:10 vessel", "ak2a")
    (selected_verdict,) = tab.export_verdicts()
    assert selected_verdict[1] != "cook:Cookware"
    tab.search_and_press("KIT:10 vessel", "x")
    assert tab.export_verdicts() == [("KIT:10", "sssom:NoTermFound", None)]
    tab.search_and_press("KIT:10 vessel", "f")
    tab.page.keyboard.type("lemon")
    for key in ("Enter", "a"):
        tab.page.keyboard.press(key)
    assert tab.export_verdicts() == [("KIT:10", "cook:Lemon", None)]


def test_bulk_acceptance_records_curation_rule(create_profile, ontology_pair, validate_sssom):
    predictions = pl.DataFrame(
        {
            "subject_iri": ontology_pair[0].iris,
            "object_iri": ontology_pair[1].iris,
            "confidence": [0.99, 0.97, 0.96, 0.5],
            "reason": "",
        }
    )
    tab = create_profile("Ann")(
        render_review_page(ReviewInput(CurationHistory.from_mappings(*ontology_pair), predictions, ("a", "b"), ""))
    )
    tab.search_and_press("stock", "r")
    tab.set_value("#search", "")
    tab.page.get_by_text("Accept in bulk").click()
    tab.page.get_by_role("button", name="Take these 2 unseen").click()
    validate_sssom(tab.export_file("#publish"), rows=2)
    validate_sssom(path := tab.export_file(), rows=3)
    rows = og.match(*ontology_pair, train=path).mapping_set.table.filter(reviewer_label="Ann")
    assert rows.select("mapping_justification", "confidence").rows() == [
        ("semapv:CompositeMatching", 0.99),
        ("semapv:CompositeMatching", 0.97),
    ]
    assert rows["curation_rule_text"].str.contains("0.95 or more, not reviewed one by one").all()


def test_mapping_dropped_by_repair_can_be_accepted(create_profile, load_obo):
    source, target = load_obo("1|vessel", "2|pan|1", prefix="A"), load_obo("1|vessel", "2|pan|1", prefix="B")
    mappings = og.match(source, target)
    repaired_mappings = replace(
        mappings, table=mappings.table[:1], evidence=mappings.evidence[:1], dropped=mappings.table[1:]
    )
    tab = create_profile()(repaired_mappings)
    tab.set_value("#queue-filter", "dropped")
    tab.wait_for_text("#mapping", "dropped by repair")
    tab.page.keyboard.press("a")
    assert tab.export_verdicts() == [("A:2", "B:2", None)]


def test_review_page_over_term_limits_exports_all_verdicts(create_profile, load_release, monkeypatch):
    mapping_count = 15_260
    source, target = (
        load_release(prefix, [f"term {number}" for number in range(mapping_count + 2)]) for prefix in "AB"
    )
    ids = {
        f"{endpoint}_id": [f"{prefix}:{n}" for n in range(mapping_count)]
        for endpoint, prefix in (("subject", "A"), ("object", "B"))
    }
    history = CurationHistory.from_mappings(source, target, train=MappingSet(apply_mapping_schema(pl.DataFrame(ids))))
    monkeypatch.setattr(review_terms, "MAX_UNMAPPED_TERMS", 0)
    monkeypatch.setattr(review_terms, "MAX_DETAILED_TERMS", 10)
    prediction = {"subject_iri": f"http://purl.obolibrary.org/obo/A_{mapping_count}", "object_iri": target.iris[0]}
    predictions = pl.DataFrame([prediction | {"confidence": 0.5, "reason": ""}])
    tab = create_profile()(render_review_page(ReviewInput(history, predictions, ("a", "b"), "")))
    tab.page.keyboard.press("f")
    tab.page.keyboard.insert_text(f"B:{mapping_count}")
    for key in ("Enter", "a"):
        tab.page.keyboard.press(key)
    assert tab.export_verdicts() == [(f"A:{number}", f"B:{number}", None) for number in range(mapping_count + 1)]


@pytest.mark.filterwarnings("error::ontogauge.OntogaugeWarning")
def test_text_subjects_are_exported_as_literals(create_profile, ontology_pair, validate_sssom):
    target, texts = ontology_pair[1], ["Frypan", '=big "pot"', "A:1", "spoon"]
    predictions = pl.DataFrame(
        {"subject_label": texts[:3], "object_iri": [*target.iris[1:3], None], "confidence": 0.8, "reason": "alike"}
    )
    tab = create_profile()(
        render_review_page(
            ReviewInput(CurationHistory.from_mappings(None, target), predictions, ("t", "b"), "", True, texts=texts)
        )
    )
    for query, key in (("frypan", "a"), ("big", "b"), ("A:1", "a")):
        tab.search_and_press(query, key)
    tab.set_value("#queue-filter", "unmapped")
    tab.search_and_press("", "x")
    validate_sssom(path := tab.export_file(), rows=4)
    assert set(
        CurationHistory.from_mappings(None, target, train=path).verdicts.select("subject", "object", "relation").rows()
    ) == {
        ("Frypan", target.iris[1], "exact"),
        ('=big "pot"', target.iris[2], "broad"),
        ("A:1", None, "exact"),
        ("spoon", None, "exact"),
    }


def test_annotate_reads_export_of_its_review_page(
    create_profile, run_cli, examples_directory, kitchen, write_file, tmp_path
):
    texts = ["cast iron skillet", "refrigirator"]
    table, html_path = write_file("items.tsv", "\n".join(["text", *texts])), tmp_path / "review.html"
    assert run_cli("annotate", examples_directory / "kitchen.obo", table, "--html", html_path).returncode == 0
    tab = create_profile()(html_path.read_text())
    tab.search_and_press("cast iron", "a")
    tab.search_and_press("refrigirator", "x")
    annotations = og.annotate(kitchen, texts, known=tab.export_file())
    assert annotations["object_label"].to_list() == ["skillet", None]
    assert annotations["confidence"][0] == 1
