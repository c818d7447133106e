"""A MediaWiki API client that fetches article introductions. No request is sent until the client is called."""

import contextlib
import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from time import sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.runtime.cache import get_cache_directory
from ontogauge.runtime.output import write_atomically
from ontogauge.runtime.progress import track_progress
from ontogauge.version import __version__

_TITLE_BATCH_SIZE = 50  # The API's limit. A response has at most 20 extracts; continuation returns the rest.
_QUERY_PARAMETERS = {
    "action": "query",
    "format": "json",
    "formatversion": "2",
    "prop": "extracts|pageprops",
    "ppprop": "disambiguation",
    "exintro": "1",
    "explaintext": "1",
    "exsentences": "5",
    "exlimit": "max",
    "redirects": "1",
    "maxlag": "5",
}
_INVALID_TITLE_PATTERN = re.compile(r"[#<>\[\]|{}\x00-\x1f\x7f]|^\s*$")
_MAX_TITLE_BYTES = 255
_RETRYABLE_HTTP_STATUSES = (429, 500, 502, 503, 504)
_RETRYABLE_API_ERRORS = ("maxlag", "ratelimited")
_MAX_ATTEMPTS = 6
_INITIAL_BACKOFF_SECONDS = 5
_MAX_BACKOFF_SECONDS = 300
_TIMEOUT_SECONDS = 60
_MAX_RESPONSE_BYTES = 10_000_000


class Wikipedia:
    """A callable that maps labels to the first five sentences of the articles with those titles. Results are cached.

    Args:
        endpoint: the URL of a wiki's `api.php`. Defaults to `ONTOGAUGE_WIKIPEDIA`, then to the Wikipedia in `language`.
        language: a language tag, such as `de`. The default is English.
        contact: your email address or web page, which Wikimedia requires in the User-Agent of every request. Defaults
            to `ONTOGAUGE_CONTACT`.
    """

    def __init__(self, endpoint: str | None = None, *, language: str | None = None, contact: str | None = None) -> None:
        language_code = (language or "en").lower().partition("-")[0]
        if not re.fullmatch("[a-z]{2,3}", language_code):
            raise OntogaugeError(f"no Wikipedia for language={language!r}; expected a code of two or three letters")
        self.endpoint = (
            endpoint or os.environ.get("ONTOGAUGE_WIKIPEDIA") or f"https://{language_code}.wikipedia.org/w/api.php"
        )
        if not self.endpoint.startswith(("https://", "http://")):
            raise OntogaugeError(f"the Wikipedia endpoint must be an http(s) URL, got {self.endpoint!r}")
        self.contact = (contact or os.environ.get("ONTOGAUGE_CONTACT", "")).strip()

    def __call__(self, labels: Sequence[str]) -> dict[str, str]:
        """Return the introductions by label. Labels without an article are omitted."""
        titles = {label: unicodedata.normalize("NFC", label) for label in labels if _is_valid_title(label)}
        endpoint_directory = get_cache_directory("wikipedia/" + _compute_digest(self.endpoint))
        introductions = _read_cache(endpoint_directory)
        uncached_titles = sorted(set(titles.values()) - set(introductions))
        if uncached_titles:
            emit_warning(f"querying {self.endpoint} for {len(uncached_titles):,} labels, {self._describe_contact()}")
        for start in track_progress(range(0, len(uncached_titles), _TITLE_BATCH_SIZE), "Querying Wikipedia"):
            batch_introductions = self._fetch_introductions(uncached_titles[start : start + _TITLE_BATCH_SIZE])
            introductions |= batch_introductions
            # One file per batch: an interrupted run can resume, and concurrent runs do not overwrite each other.
            if endpoint_directory:
                content = json.dumps(batch_introductions)
                with contextlib.suppress(OntogaugeError):
                    write_atomically(endpoint_directory / f"{_compute_digest(content)}.json", content)
        return {label: introductions[title] for label, title in titles.items() if introductions[title]}

    def _describe_contact(self) -> str:
        if self.contact:
            return f"sending {self.contact} as your contact"
        return (
            "without contact details. Wikimedia requires them and may block such requests: "
            "set --contact or ONTOGAUGE_CONTACT to an email address or a web page"
        )

    def _fetch_introductions(self, titles: list[str]) -> dict[str, str]:
        """Return the introductions by title; empty for a missing page, a disambiguation page or a section redirect."""
        pages: dict[str, dict[str, Any]] = {}
        redirects: dict[str, str] = {}
        continuation: dict[str, Any] = {}
        try:
            for _ in range(len(titles) + 1):
                payload = self._send_request(_QUERY_PARAMETERS | {"titles": "|".join(titles)} | continuation)
                query = payload["query"]
                for page in query.get("pages", []):
                    pages.setdefault(page["title"], {}).update(page)
                for redirect in (*query.get("normalized", []), *query.get("redirects", [])):
                    redirects[redirect["from"]] = "" if "tofragment" in redirect else redirect["to"]
                if not (continuation := payload.get("continue", {})):
                    return {
                        title: _get_introduction(pages.get(_resolve_redirects(title, redirects), {}))
                        for title in titles
                    }
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            if isinstance(error, OntogaugeError):
                raise
            raise OntogaugeError(f"{self.endpoint}: the response is not a valid MediaWiki API response") from error
        raise OntogaugeError(f"{self.endpoint}: continuation did not terminate after {len(titles) + 1} requests")

    def _send_request(self, parameters: dict[str, Any]) -> Any:
        """POST `parameters` and return the decoded JSON. Retry after `Retry-After`, or with exponential backoff."""
        # Percent-encoding keeps the contact from closing its parentheses or injecting a header.
        contact = quote(self.contact, safe=" !#$%&'*+,/:;=?@") or "no contact given"
        headers = {"User-Agent": f"ontogauge/{__version__} ({contact}; ontology assessment bot) Python-urllib"}
        # POST, because a batch of long titles would exceed the URL length limit.
        request = Request(self.endpoint, urlencode(parameters).encode(), headers)
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            try:
                with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                    payload = json.loads(response.read(_MAX_RESPONSE_BYTES))
                    retry_after = response.headers.get("Retry-After", "")
                if "error" not in payload:
                    return payload
                if payload["error"]["code"] not in _RETRYABLE_API_ERRORS:
                    raise OntogaugeError(f"{self.endpoint}: query rejected: {payload['error'].get('info')}")
            except HTTPError as error:
                error.close()
                if error.code not in _RETRYABLE_HTTP_STATUSES:
                    raise OntogaugeError(f"{self.endpoint}: returned HTTP {error.code} {error.reason}") from error
                retry_after = error.headers.get("Retry-After", "")
            except (OSError, HTTPException) as error:
                raise OntogaugeError(
                    f"{self.endpoint}: cannot be reached: {getattr(error, 'reason', error)}"
                ) from error
            delay_seconds = (
                int(retry_after) if retry_after.isdecimal() else _INITIAL_BACKOFF_SECONDS * 2 ** (attempt - 1)
            )
            if attempt == _MAX_ATTEMPTS or delay_seconds > _MAX_BACKOFF_SECONDS:
                break
            sleep(delay_seconds)
        raise OntogaugeError(f"{self.endpoint}: the server is overloaded; retry later (completed batches are cached)")


def _is_valid_title(label: str) -> bool:
    return not _INVALID_TITLE_PATTERN.search(label) and len(label.encode()) <= _MAX_TITLE_BYTES


def _resolve_redirects(title: str, redirects: dict[str, str]) -> str:
    """Follow title normalizations and redirects, for at most `len(redirects)` steps because they may form a cycle."""
    for _ in redirects:
        title = redirects.get(title, title)
    return title


def _get_introduction(page: dict[str, Any]) -> str:
    is_article = page.get("ns") == 0 and "disambiguation" not in page.get("pageprops", {})
    return " ".join(page.get("extract", "").split()) if is_article else ""


def _compute_digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:32]


def _read_cache(directory: Path | None) -> dict[str, str]:
    """Return the cached introductions by title. Files are named by their digest, so corrupt ones are skipped."""
    introductions: dict[str, str] = {}
    for path in sorted(directory.glob("*.json")) if directory else ():
        with contextlib.suppress(OSError):
            if _compute_digest(content := path.read_bytes()) == path.stem:
                introductions |= json.loads(content)
    return introductions
