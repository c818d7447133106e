import polars as pl
import pytest

import ontogauge as og
from ontogauge.report import assess_page

expect = pytest.importorskip("playwright.sync_api").expect


def capture_canvas(page):
    """Return the visible canvas as a data URL, after any scheduled redraw."""
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    return page.locator("canvas:visible").evaluate("(canvas) => canvas.toDataURL()")


def test_assess_page_summary_links_to_findings(open_page, assessment):
    page = open_page(assessment)
    expect(page.locator(".headline")).to_have_text(assessment.verdict.headline)
    expect(page.locator("#duplicates-0")).to_contain_text("candidates for review")
    expect(page.locator("#duplicates-0 tbody tr").first).to_contain_text(assessment.duplicates.table["object_label"][0])
    expect(page.locator("#relations-0 tbody tr")).to_have_count(assessment.stats.relation_table.height)
    expect(page.locator("#figures")).to_contain_text(f"{assessment.entropy.eapb:.3f}")

    page.get_by_role("link", name="Terms without a definition").click()
    undefined_ids = assessment.findings.filter(pl.col("Rule Name") == "missing_definition")["Subject"].to_list()
    subjects = page.locator('#findings-0 td[data-heading="Subject"]')
    expect(subjects).to_have_text(undefined_ids)
    subjects.first.get_by_role("link").click()
    expect(page.locator(".concept-panel")).to_contain_text("missing_definition")
    expect(page.locator("canvas")).to_be_in_viewport()


def test_findings_table_filters_searches_and_sorts(open_page, assessment):
    table = open_page(assessment).locator("#findings-0")
    labels = table.locator('td[data-heading="Label"]')
    table.get_by_label("Level").select_option("WARN")
    warning_labels = assessment.findings.filter(pl.col("Level") == "WARN")["Label"].to_list()
    expect(labels).to_have_text(warning_labels)
    for descending in (False, True):
        table.get_by_role("button", name="Label").click()
        expect(labels).to_have_text(sorted(warning_labels, reverse=descending))
    table.get_by_role("searchbox").fill("LÁDLE redundant")
    expect(labels).to_have_text(["ladle"])
    table.get_by_role("searchbox").fill("no such thing")
    expect(table.get_by_role("status")).to_have_text("Nothing matches")


def test_concept_search_shows_neighbourhood_with_typed_edges(open_page, assessment):
    page = open_page(assessment)
    page.get_by_label("Find a concept").fill("frypan")
    expect(page.locator(".concept-panel h3")).to_have_text("1 found")
    page.keyboard.press("Enter")
    expect(page.locator(".concept-panel h3")).to_have_text("frying pan")
    expect(page.locator(".neighbourhood li")).to_have_text(["↑ is apan", "↑ used infrying"])
    page.locator(".neighbourhood").get_by_role("button", name="pan", exact=True).click()
    expect(page.locator(".neighbourhood ul").last).to_contain_text("skillet")


def test_concept_map_zooms_pans_recolors_and_selects(open_page, assessment):
    page = open_page(assessment)
    initial_image = capture_canvas(page)
    page.locator("canvas").press("+")
    zoomed_image = capture_canvas(page)
    page.locator("canvas").press("ArrowLeft")
    panned_image = capture_canvas(page)
    page.get_by_label("Show the whole map").click()
    assert capture_canvas(page) == initial_image
    expect(page.locator(".legend")).to_contain_text("cooking process")
    page.get_by_label("Colour by").select_option("Component")
    expect(page.locator(".legend button")).to_have_text([f"kitchen entity{len(assessment.ontology)}"])
    assert len({initial_image, zoomed_image, panned_image, capture_canvas(page)}) == 4

    concept_map = page.evaluate("JSON.parse(document.getElementById('data').textContent)[0].conceptMap")
    top_index = concept_map["y"].index(0)
    box, margin = page.locator("canvas").bounding_box(), 28
    scale_x = min(box["width"] - 2 * margin, 1.7 * (box["height"] - 2 * margin))
    x = box["width"] / 2 + (concept_map["x"][top_index] / concept_map["resolution"] - 0.5) * scale_x
    page.locator("canvas").click(position={"x": x, "y": margin})
    expect(page.locator(".concept-panel h3")).to_have_text(concept_map["labels"][top_index])


def test_attention_view_shows_model_weights(open_page, assessment):
    page = open_page(assessment)
    page.locator(".attention select").select_option(index=3)
    first_id, second_id = page.locator(".attention-output h3 a").all_inner_texts()
    attention = assessment.attention(first_id, second_id)
    expect(page.locator(".tokens").first.locator("span")).to_have_text(attention.first_tokens)
    titles = page.locator(".heatmap td").evaluate_all("(cells) => cells.map((cell) => cell.title)")
    assert [float(title.rpartition(" ")[2]) for title in titles] == pytest.approx(attention.matrix.ravel(), abs=0.01)
    expect(page.locator(".attention-output strong")).to_have_text(
        f"{round(assessment.gain(first_id, second_id), 3):.2f}"
    )


def test_comparison_page_switches_files_and_escapes_markup(open_page, assessment, load_obo, injection_label):
    rows = [
        f"{number} | {injection_label} | {parent} | def: \"<i id='injected'>\" []"
        for number, parent in enumerate(" 00")
    ]
    injected_assessment = og.assess(load_obo(*rows))
    singleton_assessment = og.assess(load_obo("1 | alone", prefix="U"), text=False)
    page = open_page([assessment, injected_assessment, singleton_assessment])
    expect(page.locator("#figures tr", has_text="live classes").locator("td")).to_have_text(["56", "3", "1"])
    expect(page.locator("#figures")).to_contain_text("Spearman")
    page.get_by_role("button", name="T.obo").click()
    expect(page.locator("#map-0")).to_be_hidden()
    page.locator("#findings-1 td a").first.click()
    expect(page.locator("#map-1 .concept-panel h3")).to_have_text(injection_label)
    expect(page.locator("#injected")).to_have_count(0)
    page.reload()
    expect(page.locator("#map-1")).to_be_visible()
    page.get_by_role("button", name="U.obo").click()
    expect(page.locator("#attention-2")).to_contain_text("without text")

    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("T.obo", "kitchen.obo"):
        page.get_by_role("button", name=name).click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_assess_page_over_size_limits_samples_and_shows_notes(open_page, assessment, monkeypatch):
    monkeypatch.setattr(assess_page, "MAX_POINTS", 8)
    monkeypatch.setattr(assess_page, "MAX_ROWS", 1)
    page = open_page(assessment)
    expect(page.locator("#map-0")).to_contain_text("a random sample of 8 of the 56 concepts")
    expect(page.locator("#map-0")).to_contain_text("Search and neighbourhoods cover 20")
    expect(page.locator("#findings-0 .note")).to_contain_text(f"of {assessment.findings.height} findings")
    rules = page.locator('#findings-0 td[data-heading="Rule"]').all_inner_texts()
    assert set(rules) == {fix.rule for fix in assessment.verdict.rule_summaries}
    page.locator("#findings-0").get_by_role("link", name="KIT:29").click()
    expect(page.locator(".concept-panel h3")).to_have_text("ladle")
