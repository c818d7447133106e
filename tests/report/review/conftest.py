"""Fixtures that drive review pages in Chromium and, for the storage tests, also in Firefox."""

import itertools
import json
import re
import shutil
import subprocess
import time

import pytest

import ontogauge as og
from ontogauge.report.html import render_page

DEFAULT_NAMES = ["cooking vessel", "frying pan", "stock pot", "tea kettle"]
TIMEOUT_SECONDS = 30


class ReviewTab:
    """A page object for the review page. `page` needs only Playwright's `evaluate`, `reload` and `keyboard.press`."""

    def __init__(self, page, directory):
        self.page, self.directory = page, directory

    def get_text(self, selector):
        return self.page.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

    def is_visible(self, selector):
        return self.page.evaluate(f"document.querySelector({json.dumps(selector)}).checkVisibility()")

    def wait_for_text(self, selector, text):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while text not in self.get_text(selector) and time.monotonic() < deadline:
            time.sleep(0.02)
        assert text in self.get_text(selector)

    def click_element(self, selector):
        self.page.evaluate(f"window.confirm = () => true, document.querySelector({json.dumps(selector)}).click()")

    def set_value(self, selector, value):
        self.page.evaluate(f"""(() => {{
            const control = document.querySelector({json.dumps(selector)});
            control.value = {json.dumps(value)};
            for (const type of ["input", "change"]) control.dispatchEvent(new Event(type));
        }})()""")

    def search_and_press(self, query, keys):
        self.set_value("#search", query)
        for key in keys:
            self.page.keyboard.press(key)

    def export_file(self, button_selector="#export"):
        """Click an export button and return the path of the exported file, or None if the button is disabled."""
        text = self.page.evaluate(f"""new Promise((resolve) => {{
            URL.createObjectURL = (blob) => (resolve(blob.text()), "");
            HTMLAnchorElement.prototype.click = () => {{}};
            const button = document.querySelector("{button_selector}");
            button.disabled ? resolve(null) : button.click();
        }})""")
        if text is None:
            return None
        path = self.directory / f"export-{len(list(self.directory.glob('export-*')))}.sssom.tsv"
        path.write_text(text, newline="")
        return path

    def export_verdicts(self, *columns):
        """Return the exported rows as tuples of subject id, object id, predicate modifier and `columns`."""
        table = og.read_mappings(self.export_file()).table
        return table.select("subject_id", "object_id", "predicate_modifier", *columns).rows()

    def import_file(self, path):
        """Import the file at `path` and return the status message."""
        self.page.evaluate(f"""(() => {{
            const transfer = new DataTransfer();
            transfer.items.add(new File([{json.dumps(path.read_text())}], {json.dumps(path.name)}));
            document.querySelector("#status-message").replaceChildren();
            document.querySelector("#import-files").files = transfer.files;
            document.querySelector("#import-files").dispatchEvent(new Event("change"));
        }})()""")
        self.wait_for_text("#status-message", path.name)
        return self.get_text("#status-message")


class FirefoxPage:
    """A page in the system's Firefox, driven over WebDriver BiDi because Playwright supports only its own build."""

    def __init__(self, send_command, url):
        self.send_command, self.keyboard = send_command, self
        self.context = send_command("browsingContext.create", type="tab")["context"]
        send_command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        response = self.send_command(
            "script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True
        )
        assert response["type"] == "success", response
        return response["result"].get("value")

    def press(self, key):
        key_actions = [{"type": event_type, "value": key} for event_type in ("keyDown", "keyUp")]
        self.send_command(
            "input.performActions", context=self.context, actions=[{"type": "key", "id": "k", "actions": key_actions}]
        )

    def reload(self):
        self.send_command("browsingContext.reload", context=self.context, wait="complete")


@pytest.fixture(scope="session")
def send_firefox_command(tmp_path_factory):
    """A function that sends a WebDriver BiDi command to a Firefox with a temporary profile."""
    if not (executable := shutil.which("firefox-esr")):
        pytest.skip("firefox-esr is not installed; the Firefox storage tests need it")
    client = pytest.importorskip("websockets.sync.client")
    directory = tmp_path_factory.mktemp("firefox")
    (directory / "user.js").write_text('user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);')
    arguments = [executable, "--headless", "--offline", "--profile", directory]
    with subprocess.Popen([*arguments, "--remote-debugging-port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            websocket_url = next(match[0] for line in process.stderr if (match := re.search(r"ws://\S+", line)))
            with client.connect(f"{websocket_url}/session", proxy=None, open_timeout=TIMEOUT_SECONDS) as socket:

                def send_command(method, **parameters):
                    socket.send(json.dumps({"id": 0, "method": method, "params": parameters}))
                    response = json.loads(socket.recv(4 * TIMEOUT_SECONDS))
                    assert response["type"] == "success", response
                    return response["result"]

                send_command("session.new", capabilities={})
                yield send_command
        finally:
            process.terminate()


@pytest.fixture
def create_profile(browser, tmp_path):
    """A function that creates a Chromium profile, and returns a function that opens a result or HTML in a new tab."""
    contexts, console_errors, page_numbers = [], [], itertools.count()

    def create_profile(curator=""):
        contexts.append(context := browser.new_context(viewport={"width": 1280, "height": 800}, offline=True))

        def open_tab(result):
            path = tmp_path / f"page-{next(page_numbers)}.html"
            path.write_text(result if isinstance(result, str) else render_page(result))
            page = context.new_page()
            page.on("console", lambda message: console_errors.append(message.text))
            page.on("pageerror", console_errors.append)
            page.goto(path.as_uri())
            tab = ReviewTab(page, tmp_path)
            if curator:
                tab.set_value("#curator", curator)
            return tab

        return open_tab

    yield create_profile
    for context in contexts:
        context.close()
    assert not console_errors


@pytest.fixture(params=["chromium", "firefox"])
def open_tab(request, tmp_path):
    """A function that opens tabs in one profile. Firefox may partition storage by file path, so it gets one path."""
    if request.param == "chromium":
        yield request.getfixturevalue("create_profile")()
        return
    send_command, pages, path = request.getfixturevalue("send_firefox_command"), [], tmp_path / "review.html"

    def open_tab(result):
        path.write_text(result if isinstance(result, str) else render_page(result))
        pages.append(FirefoxPage(send_command, path.as_uri()))
        return ReviewTab(pages[-1], tmp_path)

    yield open_tab
    pages[-1].evaluate("localStorage.clear()")
    for page in pages:
        send_command("browsingContext.close", context=page.context)


@pytest.fixture(scope="session")
def load_release(tmp_path_factory):
    """A function that loads `<prefix>.obo` with one term per non-empty name. A name may continue with OBO clauses."""

    def load_release(prefix, names=DEFAULT_NAMES, *, has_iri=True):
        header = "format-version: 1.4\n" + f"ontology: {prefix.lower()}\n" * has_iri
        stanzas = (f"\n[Term]\nid: {prefix}:{number}\nname: {name}\n" for number, name in enumerate(names) if name)
        path = tmp_path_factory.mktemp("release") / f"{prefix}.obo"
        path.write_text(header + "".join(stanzas))
        return og.load(path)

    return load_release


@pytest.fixture(scope="session")
def ontology_pair(load_release):
    return load_release("A"), load_release("B")


@pytest.fixture(scope="session")
def initial_html(ontology_pair):
    return render_page(og.match(*ontology_pair))


@pytest.fixture(scope="module")
def shared_tab(browser, initial_html, tmp_path_factory):
    """A Chromium tab on `initial_html` that a module's tests share, to save a page load per test."""
    directory, console_errors = tmp_path_factory.mktemp("shared-tab"), []
    (path := directory / "review.html").write_text(initial_html)
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", console_errors.append)
        page.goto(path.as_uri())
        yield ReviewTab(page, directory)
    assert not console_errors
