"""Drafts in localStorage, in Chromium and Firefox."""

import json
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.report.html import render_page

# Storage and export of a release 0.1 page: A:0 accepted, A:1 rejected, A:2 withdrawn. Never regenerate these files.
LEGACY_DIRECTORY = Path(__file__).parent / "stored"
UNRELATED_NAMES = ["asthma", "anemia", "gout", "scurvy"]


@pytest.fixture(scope="module")
def html_without_iris(load_release):
    """The pages of two unrelated ontology pairs with the same file names, the same ids and no IRIs."""
    return [
        render_page(og.match(*(load_release(prefix, *names, has_iri=False) for prefix in "AB")))
        for names in ([], [UNRELATED_NAMES])
    ]


@pytest.fixture(scope="module")
def next_release_html(ontology_pair, load_release):
    names = ["cooking vessel", 'skillet\nsynonym: "frying pan" EXACT []', "stock pot\nis_obsolete: true", "tea kettle"]
    return render_page(og.match(ontology_pair[0], load_release("B", names)))


def restore_local_storage(tab, name):
    tab.page.evaluate(
        f"void Object.assign(localStorage, {json.dumps(json.loads((LEGACY_DIRECTORY / name).read_text()))})"
    )
    tab.page.reload()


def test_drafts_of_unrelated_ontology_pairs_are_separate(open_tab, html_without_iris):
    open_tab(html_without_iris[0]).search_and_press("frying", "a")
    unrelated_tab = open_tab(html_without_iris[1])
    unrelated_tab.wait_for_text("#state-counts", "0 accepted, 0 rejected, 4 to go")
    unrelated_tab.search_and_press("gout", "r")
    unrelated_tab.click_element("#discard-draft")
    unrelated_tab.wait_for_text("#state-counts", "0 accepted, 0 rejected, 4 to go")
    assert open_tab(html_without_iris[0]).export_verdicts() == [("A:1", "B:1", None)]


def test_new_release_flags_changed_terms_and_leaves_old_draft_unchanged(open_tab, initial_html, next_release_html):
    old_tab = open_tab(initial_html)
    for query, key in (("frying", "b"), ("stock", "a"), ("kettle", "a")):
        old_tab.search_and_press(query, key)
    new_tab = open_tab(next_release_html)
    new_tab.wait_for_text("#filter-needs-review", "2 to look at again")
    new_tab.search_and_press("stock", "")
    new_tab.wait_for_text("#mapping", "the object is obsolete")
    new_tab.search_and_press("skillet", "")
    new_tab.wait_for_text("#mapping", "the object was renamed from 'frying pan'")
    assert og.read_mappings(new_tab.export_file("#publish")).table["subject_id"].to_list() == ["A:3"]
    new_tab.search_and_press("skillet", "a")
    assert ("A:1", "B:1", None, "skos:broadMatch", "skillet") in new_tab.export_verdicts("predicate_id", "object_label")
    new_tab.search_and_press("skillet", "r")
    assert ("A:1", "B:1", "Not") in new_tab.export_verdicts()
    open_tab(initial_html).wait_for_text("#state-counts", "3 accepted, 0 rejected, 1 to go")


def test_swapped_ontologies_share_inverted_verdicts(open_tab, initial_html, ontology_pair):
    forward_tab = open_tab(initial_html)
    forward_tab.search_and_press("frying", "b")
    forward_tab.search_and_press("stock", "r")
    forward_tab.search_and_press("kettle", "x")
    inverse_tab = open_tab(og.match(*reversed(ontology_pair)))
    assert inverse_tab.export_verdicts("predicate_id") == [
        ("B:1", "A:1", None, "skos:narrowMatch"),
        ("B:2", "A:2", "Not", "skos:exactMatch"),
        ("sssom:NoTermFound", "A:3", None, "skos:exactMatch"),
    ]
    inverse_tab.search_and_press("no matching", "c")
    assert len(inverse_tab.export_verdicts()) == 2


def test_unsaved_verdicts_survive_write_by_other_tab(open_tab, initial_html):
    full_storage_tab = open_tab(initial_html)
    full_storage_tab.page.evaluate("""for (let size = 2 ** 23, key = 0; size >= 1; ) {
        try { localStorage.setItem(`padding ${key++}`, "x".repeat(size)); } catch { size /= 2; }
    }""")
    full_storage_tab.search_and_press("frying", "a")
    assert full_storage_tab.is_visible("#storage-warning")
    full_storage_tab.page.evaluate("localStorage.clear()")
    open_tab(initial_html).search_and_press("stock", "r")
    full_storage_tab.wait_for_text("#state-counts", "1 accepted, 1 rejected")
    assert full_storage_tab.export_verdicts() == [("A:1", "B:1", None), ("A:2", "B:2", "Not")]


def test_legacy_storage_verdicts_are_loaded(open_tab, initial_html):
    tab = open_tab(initial_html)
    restore_local_storage(tab, "storage-with-iris.json")
    assert tab.export_verdicts() == [("A:0", "B:0", None), ("A:1", "B:1", "Not")]
    assert "0 new of 2 rows" in tab.import_file(LEGACY_DIRECTORY / "export.sssom.tsv")
    tab.search_and_press("frying", "a")
    tab.page.reload()
    tab.wait_for_text("#state-counts", "2 accepted, 0 rejected, 2 to go")


def test_legacy_storage_verdicts_are_ignored_for_unrelated_pair(open_tab, html_without_iris):
    unrelated_tab = open_tab(html_without_iris[1])
    restore_local_storage(unrelated_tab, "storage-without-iris.json")
    unrelated_tab.search_and_press("gout", "a")
    assert unrelated_tab.export_verdicts() == [("A:2", "B:2", None)]
    unrelated_tab.click_element("#discard-draft")
    assert open_tab(html_without_iris[0]).export_verdicts() == [("A:0", "B:0", None), ("A:1", "B:1", "Not")]


def test_legacy_export_can_be_imported_and_trained_on(create_profile, initial_html, ontology_pair):
    tab = create_profile()(initial_html)
    tab.import_file(LEGACY_DIRECTORY / "export.sssom.tsv")
    trained_tab = create_profile()(og.match(*ontology_pair, train=LEGACY_DIRECTORY / "export.sssom.tsv"))
    assert tab.export_verdicts() == trained_tab.export_verdicts() == [("A:0", "B:0", None), ("A:1", "B:1", "Not")]
