"""Compression, pipes, URLs and imports."""

import bz2
import gzip
import io
import lzma
import os
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import ontogauge as og
from ontogauge.errors import FormatError

OBO_STANZA = b"[Term]\nid: A:1\nname: kettle\n"


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def compress_zip(content):
    """Return a ZIP archive in which `content` is the only data file."""
    return build_zip({"kit/": "", "kit/README.md": "about", "__MACOSX/kit/._kit.obo": "x", "kit/kit.obo": content})


def build_turtle(name, *import_iris, body=""):
    """Return the ontology `http://e/<name>`, with one class, the imports `import_iris`, and `body`."""
    import_clauses = "".join(f"; owl:imports <{iri}>" for iri in import_iris)
    return f"""@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        <http://e/{name}> a owl:Ontology {import_clauses} .
        <http://e/{name}#C> a owl:Class ; rdfs:label "{name}" . {body}"""


@pytest.fixture
def server():
    """An HTTP server on the loopback interface. `requests` lists the requested paths."""

    class RequestHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            bodies = {
                "/kit": gzip.compress(OBO_STANZA),
                "/truncated": OBO_STANZA,
                "/importer": build_turtle("a", f"{server.url}/kit").encode(),
            }
            self.send_response(200 if self.path in bodies else 302 if self.path == "/moved" else 404)
            self.send_header("Location", "/kit")
            self.send_header("Content-Length", str(len(bodies.get(self.path, b"")) + (self.path == "/truncated")))
            self.end_headers()
            self.wfile.write(bodies.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, compress_zip])
def test_load_detects_compression_from_content(write_file, compress):
    assert og.load(write_file("kit.owl", compress(OBO_STANZA))).labels[0] == "kettle"
    with pytest.raises(FormatError, match="truncated: the compressed file is truncated"):
        og.load(write_file("truncated", compress(OBO_STANZA)[:-9]))


@pytest.mark.parametrize(
    ("files", "expected_message"),
    [
        ({"a.obo": OBO_STANZA, "b.obo": OBO_STANZA}, r"2 files \(a.obo, b.obo\)"),
        ({}, "0 files"),
        ({"[Content_Types].xml": ""}, "workbook"),
    ],
)
def test_load_rejects_archive_without_exactly_one_data_file(write_file, files, expected_message):
    with pytest.raises(FormatError, match=expected_message):
        og.load(write_file("a.zip", build_zip(files)))


def test_load_rejects_missing_file_and_directory(tmp_path):
    with pytest.raises(FormatError, match="absent: cannot be read: No such file"):
        og.load(tmp_path / "absent")
    with pytest.raises(FormatError, match="cannot be read: Is a directory"):
        og.load(tmp_path)


def test_load_reads_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(compress_zip(OBO_STANZA))))
    ontology = og.load("-")
    assert (ontology.source, ontology.labels[0]) == ("standard input", "kettle")


def test_load_reads_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[OBO_STANZA], daemon=True).start()
    assert og.load(tmp_path / "pipe").labels[0] == "kettle"


def test_load_follows_redirect_and_downloads_once(server):
    assert og.load(f"{server.url}/moved").labels[0] == "kettle"
    assert server.requests == ["/moved", "/kit"]


@pytest.mark.parametrize(
    ("path", "expected_message"),
    [("absent", "cannot be fetched: HTTP Error 404"), ("truncated", "incomplete download")],
)
def test_load_failed_download_reports_url_and_cause(server, path, expected_message):
    with pytest.raises(FormatError, match=f"{path}: .*{expected_message}"):
        og.load(f"{server.url}/{path}")


def test_load_never_requests_urls_in_file_content(server, write_file):
    url = f"{server.url}/kit"
    write_file("catalog-v001.xml", f'<catalog><uri name="http://e/b" uri="{url}"/></catalog>')
    with pytest.warns(og.OntogaugeWarning, match="not found") as caught_warnings:
        og.load(write_file("a.ttl", build_turtle("a", url, "http://e/b")))
    assert len(caught_warnings) == 1
    for text in (
        f'<!DOCTYPE a SYSTEM "{url}"><a>&x;</a>',
        f'<!DOCTYPE a [<!ENTITY x SYSTEM "{url}">]><a>&x;</a>',
        f'{{"@context": "{url}", "@id": "a"}}',
    ):
        with pytest.raises(FormatError):
            og.load(write_file("file", text))
    assert server.requests == []
    with pytest.warns(og.OntogaugeWarning, match="not found"):
        og.load(f"{server.url}/importer")
    assert server.requests == ["/importer"]


def test_load_rejects_remote_jsonld_context(server, write_file):
    path = write_file("file", f'{{"@context": "{server.url}/context", "@id": "a"}}')
    with pytest.raises(FormatError, match=f"^{path}: .*remote @context is not supported"):
        og.load(path)
    assert server.requests == []


@pytest.mark.filterwarnings("error")
def test_imports_resolve_through_catalog_despite_cycle(write_file, tmp_path):
    (tmp_path / "my modules").mkdir()
    write_file(
        "catalog-v001.xml",
        """<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"><group xml:base="">
        <uri name="http://e/b" uri="my%20modules/1"/><uri name="http://e/c" uri="my modules/2"/></group></catalog>""",
    )
    restriction_template = (
        "<http://e/{}#C> rdfs:subClassOf _:r . _:r owl:onProperty <http://e/p> ; owl:someValuesFrom <http://e/{}#C> ."
    )
    write_file("my modules/1", build_turtle("b", "http://e/c", body=restriction_template.format("b", "c")))
    write_file(
        "my modules/2", build_turtle("c", "http://e/a", "http://e/b", body="<http://e/p> a owl:ObjectProperty .")
    )
    path = write_file("main", build_turtle("a", "http://e/b", body=restriction_template.format("a", "b")))
    ontology = og.load(path)
    assert ontology.concepts.select("label", "imported").rows() == [("a", False), ("b", True), ("c", True)]
    assert (ontology.counts.classes, ontology.counts.imported_classes) == (1, 2)
    assert ontology.edges.select("source", "target").rows() == [(0, 1), (1, 2)]
    assert ontology.properties["imported"].to_list() == [True]
    assert ontology.header.iri == "http://e/a"
    assert og.load(path, imports=False).counts.imported_classes == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("iri", "name", "content"),
    [
        ("http://e/x/b.owl", "b.owl", build_turtle("b")),
        ("http://e/x/b.owl", "imports/b.owl.gz", gzip.compress(build_turtle("b").encode())),
        ("http://e/x/b.owl", "b.obo", OBO_STANZA),
        ("http://e/b#", "unrelated-name.ttl", build_turtle("b")),
        ("parts/b", "parts/b", build_turtle("b")),
    ],
)
def test_imports_resolve_to_sibling_files(write_file, tmp_path, iri, name, content):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    write_file(name, content)
    assert og.load(write_file("a.ttl", build_turtle("a", iri))).counts.imported_classes == 1


def test_imports_ignore_files_outside_directory_or_with_different_iri(write_file, tmp_path):
    (tmp_path / "inner").mkdir()
    outside_path = write_file("b.ttl", build_turtle("b"))
    write_file("inner/core.ttl", build_turtle("another"))
    with pytest.warns(og.OntogaugeWarning, match="not found"):
        ontology = og.load(
            write_file("inner/a.ttl", build_turtle("a", "../b.ttl", outside_path.as_uri(), "http://e/core"))
        )
    assert ontology.counts.imported_classes == 0


def test_imports_skip_invalid_file_and_catalog_with_warnings(write_file):
    write_file("b.owl", "<?xml version='1.0'?><broken")
    write_file("catalog-v001.xml", "<catalog")
    with pytest.warns(og.OntogaugeWarning) as caught_warnings:
        assert len(og.load(write_file("a.ttl", build_turtle("a", "http://e/b.owl")))) == 1
    assert ["catalog" in str(caught_warnings[0].message), "b.owl: line 1" in str(caught_warnings[1].message)] == [
        True,
        True,
    ]
