"""Navigation to a term on the assessment page, and the details shown for it."""

import pytest

import ontogauge as og
from ontogauge.report import assess_page

expect = pytest.importorskip("playwright.sync_api").expect

LONG_NAMESPACE = "https://example.org/a/very/long/namespace/that/all/terms/share/"
LONG_DEFINITION = "A disease of the skin" + ", and of more skin" * 30 + " at last."
DISEASES_OBO = """format-version: 1.4
ontology: doid
idspace: EX http://example.org/terms/
""" + "".join(
    "\n[Term]\nid: {}\nname: {}\n{}\n".format(*stanza[:2], "\n".join(stanza[2:]))
    for stanza in [
        ("DOID:4", "disease"),
        ("DOID:40", "pain", "is_a: DOID:4"),
        ("DOID:12", "palsy", "is_a: DOID:4"),
        ("DOID:13", "Bell's facial palsy", "is_a: DOID:12"),
        ("DOID:332", "amyotrophic lateral sclerosis", "is_a: DOID:4", 'synonym: "ALS" EXACT []', "alt_id: DOID:99"),
        ("DOID:3320", "gout", "is_a: DOID:4"),
        ("DOID:8941", "dermatitis", "is_a: DOID:4", *(f'synonym: "{letter} cap" RELATED []' for letter in "abcdefgz")),
        ("DOID:20", "skin rash", "is_a: DOID:8941", f'def: "{LONG_DEFINITION}" []', "xref: OMIM:1", "xref: MESH:2"),
        ("DOID:21", "rash of skin", "is_a: DOID:8941", "is_a: DOID:40", 'def: "A rash." []', "xref: OMIM:1"),
        ("DOID:22", "gout", "is_obsolete: true"),
        ("EX:7", "fever", "is_a: DOID:4"),
        (LONG_NAMESPACE + "Cough", "cough", "is_a: DOID:4"),
    ]
)


@pytest.fixture(scope="module")
def disease_assessment(tmp_path_factory):
    path = tmp_path_factory.mktemp("diseases") / "doid.obo"
    path.write_text(DISEASES_OBO)
    return og.assess(og.load(path), text=False, base_prefixes="all")


def test_concept_search_enter_opens_best_match(open_page, disease_assessment):
    page = open_page(disease_assessment)
    for query, expected_id, matched_name in [
        ("z cap", "DOID:8941", "z cap"),
        ("ALS", "DOID:332", "ALS"),
        ("als", "DOID:332", "ALS"),
        ("doid:4", "DOID:4", None),
        ("DOID_332", "DOID:332", None),
        ("DOID:99", "DOID:332", "DOID:99"),
        (" <http://purl.obolibrary.org/obo/DOID_4> ", "DOID:4", None),
        ("http://example.org/terms/7", "EX:7", None),
        (LONG_NAMESPACE + "Cough", LONG_NAMESPACE + "Cough", None),
        ("bell\N{RIGHT SINGLE QUOTATION MARK}s", "DOID:13", None),
        ("palsy", "DOID:12", None),
    ]:
        page.get_by_label("Find a concept").fill(query)
        page.keyboard.press("Enter")
        expect(page.locator(".concept-panel > .id")).to_have_text(expected_id)
        expect(page.locator(".matched-name mark")).to_have_text([matched_name] if matched_name else [])
    page.get_by_label("Find a concept").fill("a (b")
    expect(page.locator(".concept-panel h3")).to_have_text("0 found")


def test_findings_over_row_limit_stay_in_concept_panel_and_menu_counts(open_page, disease_assessment, monkeypatch):
    monkeypatch.setattr(assess_page, "MAX_ROWS", 1)
    undefined_count = disease_assessment.to_dict()["findings_by_rule"]["missing_definition"]
    page = open_page(disease_assessment)
    page.get_by_label("Find a concept").fill("fever")
    page.keyboard.press("Enter")
    expect(page.locator(".concept-panel")).to_contain_text("missing_definition")

    monkeypatch.setattr(assess_page, "MAX_POINTS", 2)
    page = open_page(disease_assessment)
    expect(page.locator("#findings-0 .note")).to_be_visible()
    expect(page.get_by_label("Rule")).to_contain_text(f"missing_definition ({undefined_count})")


def test_level_tile_replaces_rule_filter(open_page, disease_assessment):
    page = open_page(disease_assessment)
    levels = page.locator('#findings-0 td[data-heading="Level"]')
    page.locator('.fixes a[href$="duplicate_label"]').click()
    expect(levels).to_have_text(["ERROR", "ERROR"])
    for _ in range(2):  # The second time, the URL fragment does not change.
        page.locator(".tile", has_text="Warnings").click()
        expect(levels).to_have_text(["WARN"] * min(10, disease_assessment.to_dict()["findings"]["WARN"]))
        page.get_by_label("Level").select_option("INFO")


def test_findings_table_marks_deprecated_subject(open_page, disease_assessment):
    page = open_page(disease_assessment)
    page.get_by_label("Rule").select_option("duplicate_label")
    expect(page.locator('#findings-0 td[data-heading="Label"]')).to_have_text(["gout (deprecated)", "gout"])
    page.locator("#findings-0").get_by_role("link", name="DOID:3320").click()
    expect(page.locator(".concept-panel")).to_contain_text("DOID:22, which is deprecated")


def test_url_fragment_preserves_file_section_and_term(open_page, disease_assessment, assessment):
    page = open_page([assessment, disease_assessment])

    def assert_concept_visible(file_index, label):
        expect(page.locator(f"#map-{1 - file_index}")).to_be_hidden()
        expect(page.locator(f"#map-{file_index} .concept-panel h3")).to_have_text(label)
        expect(page.locator(f"#map-{file_index} .concept-panel h3")).to_be_in_viewport()

    page.locator("#findings-0").get_by_role("link", name="KIT:29").click()
    assert_concept_visible(0, "ladle")
    page.get_by_role("button", name="doid.obo").click()
    assert_concept_visible(1, "Start from the top")
    page.locator("#map-1 .concept-panel").get_by_role("button", name="palsy", exact=True).click()
    page.reload()
    assert_concept_visible(1, "palsy")
    page.get_by_role("link", name="Side by side").click()
    page.reload()
    expect(page.locator("#map-1 .concept-panel h3")).to_have_text("palsy")
    for file_index, label in [(1, "palsy"), (1, "Start from the top"), (0, "ladle")]:
        page.go_back()
        assert_concept_visible(file_index, label)


def test_duplicate_row_expands_to_side_by_side_details(open_page, disease_assessment):
    page = open_page(disease_assessment)
    page.locator("#duplicates-0 tr", has_text="skin rash").first.get_by_role("button", name="Compare").click()
    left_card, right_card = page.locator(".pair > div").all()
    expect(left_card.locator("p")).to_have_text(LONG_DEFINITION)
    expect(right_card.locator("dd")).to_have_text(["pain; dermatitis", "OMIM:1"])
    expect(left_card.locator("mark")).to_have_text(["dermatitis", "OMIM:1"])
    assert left_card.bounding_box()["y"] == right_card.bounding_box()["y"]


def test_long_id_on_phone_shows_suffix_and_links_to_term(open_page, disease_assessment):
    page = open_page(disease_assessment)
    page.set_viewport_size({"width": 390, "height": 660})
    page.get_by_label("Search Findings").fill("cough")
    link = page.locator("#findings-0 a.id").first
    link_box, text_box = link.bounding_box(), link.locator("bdi").bounding_box()
    assert text_box["x"] < link_box["x"]
    assert text_box["x"] + text_box["width"] == pytest.approx(link_box["x"] + link_box["width"], abs=1)
    link.click()
    expect(page.locator(".concept-panel h3")).to_have_text("cough")
    expect(page.locator(".concept-panel h3")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_legend_selection_highlights_terms_shared_with_other_branches(open_page, load_obo):
    leaves = [f"{branch}{leaf} | leaf {branch} {leaf} | {branch}" for branch in "1234" for leaf in range(3)]
    ontology = load_obo(*(f"{branch} | branch {branch}" for branch in "1234"), *leaves, "9 | shared | 1 2")
    page = open_page(og.assess(ontology, text=False))
    expect(page.locator(".legend button")).to_have_text(["branch 15", "branch 25", "branch 34", "branch 44"])
    page.locator("canvas").evaluate(
        """(canvas) => {
            const context = canvas.getContext("2d"), { fill, scale } = context;
            context.scale = (...factors) => { window.highlightedCount = 0; scale.apply(context, factors); };
            context.fill = () => { window.highlightedCount += context.globalAlpha > 0.5; fill.apply(context); };
        }"""
    )
    for branch, size in [("branch 1", 5), ("branch 3", 4), ("branch 2", 5)]:
        page.locator(".legend button", has_text=branch).click()
        page.wait_for_function("(size) => window.highlightedCount === size", arg=size)


def test_concept_panel_shows_reasoner_results(open_page, load_obo):
    rows = ["1|cell||disjoint_from: T:2", "2|organ", "3|organ cell||intersection_of: T:1|intersection_of: R:1 T:2"]
    page = open_page(og.assess(load_obo(*rows, "4|hepatocyte|1|relationship: R:1 T:2", "5|chimera|1 2"), text=False))
    expect(page.locator(".fixes .example").first).to_contain_text("cell DisjointWith organ")
    page.locator("#findings-0").get_by_role("link", name="T:5").first.click()
    expect(page.locator(".concept-panel")).to_contain_text("unsatisfiable_class")
    page.get_by_label("Find a concept").fill("hepatocyte")
    page.keyboard.press("Enter")
    expect(page.locator(".neighbourhood li").first).to_have_text("↑ is a (inferred)organ cell")
