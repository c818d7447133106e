import pytest

import ontogauge as og
from ontogauge.report import diff_page

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def diff(load_obo, injection_label):
    old = load_obo(
        "1 | tool",
        "2 | big old pan | 1",
        '3 | pot | 1 | def: "A deep vessel." []',
        "4 | lid | 1",
        "5 | pan | 1",
        "7 | cover | 1",
        '40 | wok | 1 | def: "A round pan." []',
    )
    new = load_obo(
        "1 | tool",
        "2 | big new pan | 1 | alt_id: T:5",
        '3 | pot | 1 | def: "A vessel." []',
        "4 | lid | 3",
        f"6 | {injection_label} | 4",
        "7 | cover || is_obsolete: true | replaced_by: T:3 | replaced_by: T:4",
        '40 | wok | 1 | def: "A round  pan." []',
    )
    return og.diff(old, new, quick=True)


def test_diff_page_search_by_id_lists_all_changes(open_page, diff, injection_label):
    page = open_page(diff)
    first_row = page.locator("#changes tbody tr").first

    def search_edit_lines(query):
        page.get_by_label("Search Changes").fill(query)
        return first_row.locator("li")

    expect(search_edit_lines("t_4")).to_have_text(["parent changed tool (T:1)pot (T:3)"])
    expect(search_edit_lines("T:7").filter(has_text="replaced by")).to_have_text(
        ["replaced by pot (T:3)", "replaced by lid (T:4)"]
    )
    expect(search_edit_lines("http://purl.obolibrary.org/obo/T_5").first).to_have_text("into 'big new pan' (T:2)")
    expect(search_edit_lines("T:2").first.locator("del, ins")).to_have_text(["old", "new"])
    expect(search_edit_lines("T:3").locator("del, ins")).to_have_text(["deep"])
    expect(search_edit_lines("T:40").locator("ins")).to_contain_text("␣␣")
    expect(search_edit_lines("T:6").last).to_have_text("new WARN missing_definition")
    expect(first_row.locator('[data-heading="Label"]')).to_have_text(injection_label)
    expect(page.locator("#injected")).to_have_count(0)

    page.locator(".tile", has_text="Merged").click()
    expect(page.locator("#changes .id")).to_have_text(["T:5"])
    page.locator("#resolved-findings").get_by_role("link", name="T:7").first.click()
    page.reload()
    expect(first_row).to_contain_text("Deprecated")
    expect(page.locator("#figures")).to_contain_text("Greatest depth")
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_diff_page_over_line_limit_keeps_each_group_and_shows_note(open_page, diff, monkeypatch):
    monkeypatch.setattr(diff_page, "MAX_EDIT_LINES", 15)
    page = open_page(diff)
    expect(page.locator("#changes .note")).to_contain_text("of 7 terms")
    expect(page.get_by_label("Kind")).to_contain_text("Changed (4)")
    assert len(set(page.locator('#changes [data-heading="Kind"]').all_inner_texts())) == 4


def test_pages_with_missing_import_show_alert_in_viewport(open_page, write_file, load_obo, tmp_path):
    with pytest.warns(og.OntogaugeWarning):
        partial_ontology = og.load(
            write_file("a.obo", "import: http://example.org/absent.owl\n\n[Term]\nid: T:1\nname: a\n")
        )
    for result in (og.assess(partial_ontology, text=False), og.diff(partial_ontology, load_obo("1|a"), quick=True)):
        page = open_page(result)
        assert str(tmp_path) not in page.content()
        notice = page.get_by_role("alert")
        expect(notice).to_contain_text("http://example.org/absent.owl")
        expect(notice).to_be_in_viewport()
