"""The Wikipedia client, against a mock server on the loopback interface that follows the MediaWiki API docs."""

import json
import threading
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest

import ontogauge as og
from ontogauge.formats import wikipedia
from ontogauge.formats.wikipedia import Wikipedia

pytestmark = pytest.mark.filterwarnings("ignore:querying http")

ARTICLES = {"Influenza": "A viral\ndisease.", "Mercury": "Mercury may refer to:", "Ménière": "An ear disease."}
ARTICLES |= {f"Page {index}": f"Text {index}." for index in range(70)}
REDIRECTS = {"Flu": {"to": "Grippe"}, "Grippe": {"to": "Influenza"}, "Ping": {"to": "Pong"}, "Pong": {"to": "Ping"}}
REDIRECTS["Flu season"] = {"to": "Influenza", "tofragment": "Season"}


def build_response(parameters):
    """Return the API's JSON response to a query: at most 50 titles per request and 20 extracts per response."""
    titles = parameters["titles"].split("|")
    if len(titles) > 50:
        return {"error": {"code": "toomanyvalues", "info": "Too many values"}}
    query, page_titles = {"normalized": [], "redirects": [], "pages": []}, set()
    for title in titles:
        page_title = title[0].upper() + title[1:].replace("_", " ")
        if page_title != title:
            query["normalized"].append({"from": title, "to": page_title})
        while page_title in REDIRECTS and page_title not in [redirect["from"] for redirect in query["redirects"]]:
            query["redirects"].append({"from": page_title} | REDIRECTS[page_title])
            page_title = REDIRECTS[page_title]["to"]
        page_titles.add(page_title)
    existing_titles, offset = sorted(page_titles & set(ARTICLES)), int(parameters.get("excontinue", 0))
    for page_title in sorted(page_titles - set(REDIRECTS)):
        page = {"ns": 0, "title": page_title} | ({} if page_title in ARTICLES else {"missing": True})
        if page_title in existing_titles[offset : offset + 20]:
            page["extract"] = ARTICLES[page_title]
        if page_title == "Mercury" and not offset:
            page["pageprops"] = {"disambiguation": ""}
        query["pages"].append(page)
    continuation = {"continue": {"excontinue": offset + 20, "continue": "||pageprops"}}
    return {"query": query} | (continuation if len(existing_titles) > offset + 20 else {"batchcomplete": True})


class MockApiHandler(BaseHTTPRequestHandler):
    """Sends the server's `queued_responses` first. None, or an empty queue, selects the regular response."""

    def do_POST(self):
        parameters = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.requests.append(parameters | {"user_agent": self.headers["User-Agent"]})
        queued_response = self.server.queued_responses.pop(0) if self.server.queued_responses else None
        status, headers, body = queued_response or (200, {}, json.dumps(build_response(parameters)))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock_api(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), MockApiHandler)
    server.requests, server.queued_responses, server.sleep_durations = [], [], []
    server.url = f"http://127.0.0.1:{server.server_port}/w/api.php"
    monkeypatch.setenv("ONTOGAUGE_WIKIPEDIA", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(wikipedia, "get_cache_directory", lambda _: tmp_path)
    monkeypatch.setattr(wikipedia, "sleep", server.sleep_durations.append)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_client_follows_redirects_and_omits_non_articles(mock_api):
    labels = ["flu", "Influenza", "mercury", "nothing", "ping", "flu_season", "me\u0301nie\u0300re", "a|b", "x#y", " "]
    assert Wikipedia(mock_api.url)(labels) == {
        "flu": "A viral disease.",
        "Influenza": "A viral disease.",
        "me\u0301nie\u0300re": "An ear disease.",
    }
    (request,) = mock_api.requests
    assert len(request["titles"].split("|")) == 7
    assert (request["exsentences"], request["formatversion"], request["maxlag"]) == ("5", "2", "5")
    assert request["user_agent"].startswith("ontogauge/")


def test_client_batches_titles_and_follows_continuation(mock_api):
    expected = {f"page {index}": f"Text {index}." for index in range(70)}
    assert Wikipedia()([*expected, "mercury"]) == expected
    assert [request.get("excontinue") for request in mock_api.requests] == [None, "20", "40", None, "20"]


def test_client_caches_hits_and_misses_and_refetches_corrupt_entry(mock_api, tmp_path):
    expected = Wikipedia()(["flu", "nothing"])
    assert Wikipedia()(["nothing", "flu"]) == expected
    assert len(mock_api.requests) == 1
    (cache_path,) = tmp_path.glob("*.json")
    cache_path.write_text('{"flu": 3')
    assert Wikipedia()(["flu", "nothing"]) == Wikipedia()(["flu"]) == expected
    assert len(mock_api.requests) == 2


def test_client_uses_retry_after_or_exponential_backoff(mock_api):
    maxlag_body = json.dumps({"error": {"code": "maxlag", "info": "Waiting for a replica"}})
    mock_api.queued_responses += [
        (200, {"Retry-After": "7"}, maxlag_body),
        (503, {}, ""),
        (503, {}, ""),
        (429, {"Retry-After": "2"}, ""),
    ]
    assert Wikipedia()(["flu"]) == {"flu": "A viral disease."}
    assert mock_api.sleep_durations == [7, 10, 20, 2]


def test_client_resumes_after_failed_batch(mock_api):
    labels = [f"absent {index:02}" for index in range(60)]
    mock_api.queued_responses += [None, *[(503, {}, "")] * 6]
    with pytest.raises(og.OntogaugeError, match="overloaded"):
        Wikipedia()(labels)
    assert Wikipedia()(labels) == {}
    assert mock_api.requests[-1]["titles"].split("|") == labels[50:]


@pytest.mark.parametrize(
    ("responses", "expected_message"),
    [
        ([(403, {}, "")], "returned HTTP 403"),
        ([(429, {"Retry-After": "86400"}, "")], "overloaded"),
        ([(200, {}, "<html>")], "not a valid MediaWiki API response"),
        ([(200, {}, "[]")], "not a valid MediaWiki API response"),
        ([(200, {"Content-Length": "99"}, "{")], "not a valid MediaWiki API response"),
        ([(200, {}, '{"error": {"code": "readapidenied", "info": "Log in"}}')], "query rejected: Log in"),
        ([(200, {}, '{"query": {}, "continue": {"excontinue": 0}}')] * 9, "continuation did not terminate"),
    ],
)
def test_client_failure_reports_cause(mock_api, responses, expected_message):
    mock_api.queued_responses += responses
    with pytest.raises(og.OntogaugeError, match=expected_message):
        Wikipedia()(["flu"])


def test_client_derives_endpoint_from_language_and_validates_both(monkeypatch):
    monkeypatch.delenv("ONTOGAUGE_WIKIPEDIA", raising=False)
    assert Wikipedia(language="pt-BR").endpoint == "https://pt.wikipedia.org/w/api.php"
    with pytest.raises(og.OntogaugeError, match="no Wikipedia"):
        Wikipedia(language="en/x")
    with pytest.raises(og.OntogaugeError, match="http"):
        Wikipedia("api.php")


def test_assess_queries_wikipedia_only_with_option(mock_api, run_cli, load_obo):
    path = load_obo('1|disease||def: "A disorder." []', "2|flu|1", "3|other|1").source
    assert json.loads(run_cli("assess", path, "--json").stdout)[0]["text_sources"]["wikipedia"] == 0
    assert not mock_api.requests
    assert json.loads(run_cli("assess", path, "--json", "--wikipedia").stdout)[0]["text_sources"]["wikipedia"] == 1
    assert mock_api.requests[0]["titles"] == "flu|other"


def test_client_warns_before_first_request_and_escapes_contact(mock_api, monkeypatch):
    monkeypatch.delenv("ONTOGAUGE_CONTACT", raising=False)
    with warnings.catch_warnings(action="error"), pytest.raises(og.OntogaugeWarning, match="--contact"):
        Wikipedia()(["Flu"])
    assert not mock_api.requests
    monkeypatch.setenv("ONTOGAUGE_CONTACT", "curator@example.org")
    with pytest.warns(og.OntogaugeWarning, match="as your contact"):
        Wikipedia()(["Flu"])
        Wikipedia(contact="https://example.org/é)\r\nX: y")(["Mercury"])
    assert "(curator@example.org;" in mock_api.requests[0]["user_agent"]
    assert "(https://example.org/%C3%A9%29%0D%0AX: y;" in mock_api.requests[-1]["user_agent"]
