import polars as pl
import pytest

from ontogauge.report.batch_summary import BatchSummary

expect = pytest.importorskip("playwright.sync_api").expect


def test_summary_page_paginates_sorts_and_links(open_page, injection_label):
    table = pl.DataFrame({"mappings": [None, *range(60)]}).with_columns(
        source=pl.lit("a.obo"),
        target=pl.lit(injection_label),
        status=pl.when(pl.col("mappings").is_null()).then(pl.lit("failed")).otherwise(pl.lit("done")),
        expected_right=1.5,
        dropped=0,
        message=pl.lit(injection_label),
        results=pl.lit(["a#1.review.html", "a#1.mappings.sssom.tsv"]),
    )
    page = open_page(BatchSummary("match", table))
    expect(page.locator(".headline")).to_have_text("61 jobs: 60 done, 1 failed.")
    page.get_by_role("button", name="Mappings").click()
    page.get_by_role("button", name="Next").click()
    expect(page.locator('td[data-heading="Mappings"]')).to_have_text([*map(str, range(9, -1, -1)), ""])
    expect(page.get_by_role("link", name="review").first).to_have_attribute("href", "./a%231.review.html")
    expect(page.locator("#injected")).to_have_count(0)
