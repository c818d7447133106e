import csv

import polars as pl
import pytest

import ontogauge as og

expect = pytest.importorskip("playwright.sync_api").expect

FORMULA = '=HYPERLINK("x")'


@pytest.fixture
def ontologies(load_obo, injection_label):
    names = ["cooking vessel", "frying pan", "stock pot", "tea kettle", FORMULA, injection_label]
    return [
        load_obo(
            *(
                f'{number} | {name} | {"0" * bool(number)} | def: "Item {number} of {prefix}." []'
                for number, name in enumerate(names)
            ),
            prefix=prefix,
        )
        for prefix in "AB"
    ]


def search_and_press(page, query, key):
    page.keyboard.press("/")
    page.locator("#search").fill(query)
    page.keyboard.press("Enter")
    page.keyboard.press(key)


def download_export(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export SSSOM").click()
    download.value.save_as(path)
    return path


def test_keyboard_verdicts_persist_after_reload(open_page, ontologies, injection_label):
    page = open_page(og.match(*ontologies))
    page.get_by_label("Order").select_option("source")
    for key in "ajrr":
        page.keyboard.press(key)
    page.keyboard.press("u")
    for text in ("tea kettle", "Item 3 of A.", "Item 3 of B.", "cooking vessel", "Reason: same name"):
        expect(page.locator("#mapping")).to_contain_text(text)
    page.reload()
    expect(page.locator("#state-counts")).to_have_text("1 accepted, 1 rejected, 4 to go")
    page.get_by_label("Show").select_option("rejected")
    expect(page.locator("#queue .pair span")).to_have_text(["stock pot"] * 2)
    page.keyboard.press("c")
    page.get_by_label("Show").select_option("undecided")
    expect(page.locator("#queue li")).to_have_count(5)

    page.locator("#search").press_sequentially("script bold")
    expect(page.locator("#mapping h2")).to_have_text([injection_label] * 2)
    expect(page.locator("#injected")).to_have_count(0)
    expect(page.locator("#state-counts")).to_have_text("1 accepted, 0 rejected, 5 to go")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget").click()
    page.reload()
    expect(page.locator("#state-counts")).to_have_text("0 accepted, 0 rejected, 6 to go")


@pytest.mark.filterwarnings("error::ontogauge.OntogaugeWarning")
def test_export_trains_matcher_over_multiple_rounds(open_page, ontologies, tmp_path):
    page = open_page(og.match(*ontologies))
    search_and_press(page, "frying", "r")
    search_and_press(page, "hyperlink", "a")
    first_export = download_export(page, tmp_path / "first.tsv")
    rows = csv.DictReader((line for line in first_export.read_text().splitlines() if line[0] != "#"), delimiter="\t")
    assert [row["object_label"] for row in rows] == ["frying pan", "'" + FORMULA]
    assert og.read_mappings(first_export).table["subject_label"].to_list() == ["frying pan", FORMULA]

    trained_mappings = og.match(*ontologies, train=first_export)
    assert ("A:1", "B:1") not in trained_mappings.table.select("subject_id", "object_id").rows()
    curated_rows = trained_mappings.table.filter(pl.col("mapping_justification") == "semapv:ManualMappingCuration")
    assert curated_rows["subject_id"].to_list() == ["A:4"]

    second_page = open_page(trained_mappings)
    search_and_press(second_page, "kettle", "a")
    second_export = og.read_mappings(download_export(second_page, tmp_path / "second.tsv"))
    assert second_export.table.select("subject_id", "predicate_modifier").rows() == [
        ("A:1", "Not"),
        ("A:3", None),
        ("A:4", None),
    ]
    expect(page.locator("#state-counts")).to_have_text("2 accepted, 1 rejected, 3 to go")


def test_review_page_without_storage_warns_and_exports(open_page, ontologies, tmp_path):
    page = open_page(og.match(*ontologies, top=2), "Storage.prototype.setItem = () => { throw new Error('full'); }")
    page.keyboard.press("a")
    expect(page.get_by_role("alert")).to_contain_text("cannot store")
    assert og.read_mappings(download_export(page, tmp_path / "export.tsv")).table["subject_id"].to_list() == ["A:0"]


def test_review_page_without_mappings_shows_empty_message(open_page, ontologies):
    mappings = og.match(*ontologies)
    empty_page = open_page(mappings.above(2))
    empty_page.keyboard.press("a")
    expect(empty_page.locator("#mapping")).to_have_text("No mapping to show.")


def test_term_card_of_property_shows_domain_and_range(open_page, write_file):
    text = """@prefix : <http://example.org/{}#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Cook a owl:Class . :Dish a owl:Class .
        :prepares a owl:ObjectProperty ; rdfs:domain :Cook ; rdfs:range :Dish ."""
    page = open_page(og.match(*(og.load(write_file(f"{name}.ttl", text.format(name))) for name in ("one", "two"))))
    page.locator("#search").fill("prepares")
    expect(page.locator("#mapping")).to_contain_text("domain: Cook")
    expect(page.locator("#mapping")).to_contain_text("range: Dish")


def test_verdict_applies_once_and_only_to_visible_mapping(create_profile, initial_html):
    tab = create_profile()(initial_html)
    page = tab.page
    tab.set_value("#sort-order", "source")
    page.locator("#accept").dblclick()
    page.keyboard.press("Space")
    tab.wait_for_text("#state-counts", "1 accepted, 0 rejected")
    page.get_by_label("Show").focus()
    page.keyboard.press("r")
    tab.wait_for_text("#state-counts", "1 accepted, 0 rejected")

    page.get_by_label("Show").select_option("")
    search_and_press(page, "kettle", "u")
    expect(page.locator("#mapping h2")).to_have_text(["cooking vessel"] * 2)
    tab.wait_for_text("#state-counts", "0 accepted, 0 rejected")
    search_and_press(page, "kettle", "a")
    page.keyboard.press("r")
    tab.wait_for_text("#mapping", "That was the last one")
    assert tab.export_verdicts() == [("A:3", "B:3", None)]


def test_curator_name_entered_late_is_added_to_draft(create_profile, initial_html):
    tab = create_profile()(initial_html)
    tab.search_and_press("kettle", "a")
    tab.set_value("#curator", "Ann")
    tab.page.reload()
    assert tab.export_verdicts("author_label") == [("A:3", "B:3", None, "Ann")]


def test_decision_on_phone_scrolls_next_labels_into_view(open_page, ontologies):
    page = open_page(og.match(*ontologies))
    page.set_viewport_size({"width": 390, "height": 600})
    page.get_by_label("Order").select_option("source")
    page.evaluate("scrollBy(0, document.querySelector('.term-cards').getBoundingClientRect().top + 60)")
    pair_labels, toolbar = page.locator(".pair-labels"), page.locator("#toolbar")

    def are_labels_in_view():
        return toolbar.bounding_box()["y"] + toolbar.bounding_box()["height"] <= pair_labels.bounding_box()["y"] < 560

    assert not are_labels_in_view()
    page.mouse.click(*(page.locator("#accept").bounding_box()[axis] + 20 for axis in "xy"))
    expect(pair_labels).to_have_text("frying pan → frying pan")
    assert are_labels_in_view()
    assert page.get_by_label("Order").bounding_box()["width"] > 200
