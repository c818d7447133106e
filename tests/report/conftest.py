import itertools
import shutil

import pytest

import ontogauge as og

_DISABLED_FEATURES = ["background-networking", "component-update", "sync", "quic"]


@pytest.fixture(scope="session")
def browser():
    if not (executable := shutil.which("chromium")):
        pytest.skip("chromium is not installed; the page tests need it")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        arguments = [*(f"--disable-{name}" for name in _DISABLED_FEATURES), "--no-first-run"]
        browser = playwright.chromium.launch(executable_path=executable, args=arguments)
        sync_api.expect.set_options(timeout=20_000)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser, tmp_path):
    """A function that opens a result's page. The test fails if a page logs a message or requests another URL."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True)
    console_errors, page_numbers = [], itertools.count()

    def open_page(result, init_script=None):
        path = tmp_path / f"page-{next(page_numbers)}.html"
        og.write_html(result, path)
        page = context.new_page()
        page.on("console", lambda message: console_errors.append(message.text))
        page.on("pageerror", console_errors.append)
        page.on(
            "request",
            lambda request: request.url.partition("#")[0] == path.as_uri() or console_errors.append(request.url),
        )
        if init_script:
            page.add_init_script(init_script)
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not console_errors


@pytest.fixture(scope="session")
def assessment(kitchen):
    return og.assess(kitchen)


@pytest.fixture
def injection_label():
    """A label that creates an element with the id `injected` if it is not escaped."""
    return '</script></title><b id="injected">bold</b><!-- <script> &amp;'
