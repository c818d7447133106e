"""Resolution of `owl:imports` to local files, by XML catalog or by directory search. Nothing is downloaded."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote, urljoin

import polars as pl

from ontogauge.errors import FormatError, MissingExtraError
from ontogauge.formats.io.source import BLOCK_BYTES, ONTOLOGY_SUFFIXES, PLACEHOLDER_BASE_IRI, Source, open_source
from ontogauge.formats.readers.dispatch import read_triples
from ontogauge.formats.triples import TripleTable
from ontogauge.ontology import vocabulary
from ontogauge.ontology.asserted_axioms import DiagnosticKind, ParseDiagnostic
from ontogauge.runtime.output import OverwriteError

CATALOG_FILENAME = "catalog-v001.xml"
_COMPRESSION_SUFFIX_PATTERN = r"\.(?:gz|bz2|xz|zip)$"
_MAX_SCANNED_FILES = 200  # Per directory, when searching file headers for an ontology IRI.
_HEADER_BYTES = 16_384
_ONTOLOGY_IRI_PATTERN = (
    rb"""(?:<owl:Ontology\s[^<>]*?about|ontologyIRI|xml:base)\s*=\s*["']([^"']+)|Ontology(?:\(|:)\s*<([^>]+)>"""
    rb"|<([^<>\s]+)>\s+(?:a|rdf:type|<\S+#type>)\s+(?:owl:Ontology|<\S+/owl#Ontology>)"
)


def read_imports(main_table: TripleTable, source: Source) -> list[TripleTable]:
    """Read the import closure of `main_table`, each file once, in breadth-first order.

    A missing or unreadable import is skipped and recorded in the `diagnostics` of the table that imports it.
    """
    queue = deque((iri, main_table, source.name) for iri in _get_import_iris(main_table))
    visited_iris = _get_ontology_iris(main_table) if queue else set()
    imported_tables = []
    resolver = _ImportResolver(source, main_table.diagnostics)
    while queue:
        iri, importer, importer_name = queue.popleft()
        if _normalize_iri(iri) in visited_iris:
            continue
        visited_iris.add(_normalize_iri(iri))
        try:
            table = resolver.read_import(iri, importer.path)
        except _ImportNotFoundError as error:
            importer.diagnostics.append(_make_diagnostic("missing_import", importer_name, importer, iri, str(error)))
        except (FormatError, MissingExtraError) as error:
            importer.diagnostics.append(
                _make_diagnostic(
                    "broken_import", importer_name, importer, iri, f"skipped an unreadable import ({error})"
                )
            )
        else:
            if table and table.path:
                imported_tables.append(table)
                visited_iris |= _get_ontology_iris(table)
                queue.extend((iri, table, resolver.format_path(table.path)) for iri in _get_import_iris(table))
    return imported_tables


def _make_diagnostic(
    kind: DiagnosticKind, importer_name: str, importer: TripleTable, iri: str, message: str
) -> ParseDiagnostic:
    raw_iri = iri.removeprefix(PLACEHOLDER_BASE_IRI)
    line_number = _find_iri_line_number(raw_iri, importer.path) if importer.path else None
    return ParseDiagnostic(kind, importer_name, line_number, raw_iri, message)


def _find_iri_line_number(iri: str, path: Path) -> int | None:
    """Return the number of the first line of `path` that contains `iri` outside a prefix declaration, or None."""
    iri_pattern = re.compile(rb"""[\s<>"']%b[\s<>"']""" % re.escape(iri.encode()))
    # Turtle may have its ontology header anywhere, so retry with a larger read.
    for byte_count in (_HEADER_BYTES, BLOCK_BYTES):
        head = _read_file_head(path, byte_count)
        for match in iri_pattern.finditer(head):
            preceding_bytes = head[: match.start() + 1]
            if not re.search(rb"(?i)(?:prefix[ (]*\S*|xmlns\S*)[ =]*.$", preceding_bytes[-100:]):
                return preceding_bytes.count(b"\n") + 1
    return None


class _ImportNotFoundError(Exception):
    pass


class _ImportResolver:
    """Finds and reads the imported files of `source`. Catalog errors are appended to `diagnostics`."""

    def __init__(self, source: Source, diagnostics: list[ParseDiagnostic]) -> None:
        self._source, self._diagnostics = source, diagnostics
        self._loaded_paths = {source.path.resolve()} if source.path else set()
        self._directories: dict[Path, _ImportDirectory] = {}

    def read_import(self, iri: str, importer_path: Path | None) -> TripleTable | None:
        """Read the file that `iri` resolves to. Return None if that file is already loaded."""
        message = f"import not found in the file's directory or in {CATALOG_FILENAME}; skipped"
        # The main file's directory and catalog take precedence over those of the importing file.
        for directory_path in dict.fromkeys(path.parent for path in (self._source.path, importer_path) if path):
            directory = self._directories.setdefault(
                directory_path, _ImportDirectory(directory_path, self._report_catalog_error)
            )
            for path, is_confirmed in directory.iterate_candidates(_normalize_iri(iri), importer_path):
                if not os.path.isfile(path) or (path.resolve() in self._loaded_paths and not is_confirmed):  # noqa: PTH113
                    continue
                if path.resolve() in self._loaded_paths:
                    return None
                with open_source(self.format_path(path), is_ontology=True) as imported_source:
                    imported_source.base_iri = (
                        iri if iri.startswith(PLACEHOLDER_BASE_IRI) else PLACEHOLDER_BASE_IRI + quote(path.name)
                    )
                    if self._source.is_legacy_mode:
                        imported_source.enable_legacy_mode()
                    table = read_triples(imported_source)
                if is_confirmed or self._source.is_legacy_mode or _matches_import_iri(iri, table):
                    self._loaded_paths.add(path.resolve())
                    return table
                message = f"import not found: {path.name} declares another IRI; map the import in {CATALOG_FILENAME}"
        raise _ImportNotFoundError(message)

    def format_path(self, path: Path) -> str:
        """Format `path` for messages: relative to the working directory if the main file's path is relative."""
        return str(path) if os.path.isabs(self._source.name) else os.path.relpath(path)  # noqa: PTH117

    def _report_catalog_error(self, path: Path, error: Exception) -> None:
        cause = str(error).removeprefix(f"{path}: ")
        diagnostic = ParseDiagnostic(
            "broken_catalog", self.format_path(path), None, cause, "skipped an unreadable catalog"
        )
        self._diagnostics.append(diagnostic)


def _matches_import_iri(import_iri: str, table: TripleTable) -> bool:
    """Return whether `table`, found by file name only, declares no ontology IRI or one compatible with `import_iri`.

    `import_iri` may have additional path segments, as a version IRI does, and a different suffix or scheme.
    """

    def split_segments(iri: str) -> list[str]:
        return re.sub("^https?://", "", _get_ontology_stem(iri) or iri).lower().split("/")

    def is_compatible(segments: list[str]) -> bool:
        remaining_segments = iter(import_segments)
        # An OBO header declares only a short name. For other syntaxes, test for a subsequence.
        return segments[-1] == import_segments[-1] and (
            table.syntax == "obo" or all(segment in remaining_segments for segment in segments)
        )

    import_segments = split_segments(_normalize_iri(import_iri))
    declared_segments = [
        split_segments(iri) for iri in _get_ontology_iris(table) if not iri.startswith(("_:", PLACEHOLDER_BASE_IRI))
    ]
    return not declared_segments or any(map(is_compatible, declared_segments))


def _get_import_iris(table: TripleTable) -> list[str]:
    return sorted(set(table.core_triples.filter(pl.col("predicate") == vocabulary.OWL + "imports")["object"]))


def _get_ontology_iris(table: TripleTable) -> set[str]:
    """Return all normalized ontology and version IRIs in `table`: a merged file may import ontologies it contains."""
    triples, predicate = table.core_triples, pl.col("predicate")
    headers = triples.filter(predicate == vocabulary.TYPE, pl.col("object") == vocabulary.OWL + "Ontology")
    version_iris = triples.filter(predicate == vocabulary.OWL + "versionIRI")["object"]
    return set(map(_normalize_iri, [*headers["subject"], *version_iris]))


def _normalize_iri(iri: str) -> str:
    return iri.strip().rstrip("#/")


def _get_ontology_stem(filename: str) -> str | None:
    """Return `filename` without its compression and ontology suffixes, or None if it has no ontology suffix."""
    stem, dot, suffix = re.sub(_COMPRESSION_SUFFIX_PATTERN, "", filename).rpartition(".")
    return stem if (dot + suffix).lower() in ONTOLOGY_SUFFIXES else None


class _ImportDirectory:
    """A directory that is searched for imports. Only its catalog may point outside it; an import IRI may not."""

    def __init__(self, directory: Path, on_catalog_error: Callable[[Path, Exception], None]) -> None:
        self._directory, self._on_catalog_error = directory, on_catalog_error

    def iterate_candidates(self, iri: str, importer_path: Path | None) -> Iterator[tuple[Path, bool]]:
        """Yield `(path, is_confirmed)` for `iri`, best first. A match by file name only is not confirmed."""
        if iri in self._catalog:
            yield _convert_iri_to_path(self._catalog[iri]), True
        if is_file_reference := iri.startswith(("file:", PLACEHOLDER_BASE_IRI)) or ":" not in iri:
            referenced_path = _convert_iri_to_path(iri.removeprefix(PLACEHOLDER_BASE_IRI))
            path = Path(os.path.normpath(self._directory / referenced_path))
            if path.is_relative_to(os.path.normpath(self._directory)):
                yield path, True
        filename = unquote(re.split(r"[/\\]", iri)[-1])
        sibling_paths = [path for path in self._file_paths if path != importer_path]
        yield from (
            (path, is_file_reference)
            for path in sibling_paths
            if re.sub(_COMPRESSION_SUFFIX_PATTERN, "", path.name) == filename
        )
        if iri in self._paths_by_declared_iri:
            yield self._paths_by_declared_iri[iri], True
        # A file with the same stem may be the same ontology in another syntax, unless it declares a different IRI.
        same_stem_paths = (
            path
            for path in sibling_paths
            if _get_ontology_stem(path.name) == (_get_ontology_stem(filename) or filename)
        )
        yield from ((path, is_file_reference) for path in same_stem_paths if not _scan_declared_iris(path))

    @cached_property
    def _file_paths(self) -> list[Path]:
        paths: list[Path] = []
        for directory in (self._directory, self._directory / "imports"):
            with suppress(OSError):
                paths += (
                    path for path in sorted(directory.iterdir()) if path.is_file() and path.name != CATALOG_FILENAME
                )
        return paths

    @cached_property
    def _paths_by_declared_iri(self) -> dict[str, Path]:
        ontology_paths = [path for path in self._file_paths if _get_ontology_stem(path.name)][:_MAX_SCANNED_FILES]
        return {iri: path for path in reversed(ontology_paths) for iri in _scan_declared_iris(path)}

    @cached_property
    def _catalog(self) -> dict[str, str]:
        """The catalog's `file:` targets, by normalized import IRI."""
        path = self._directory / CATALOG_FILENAME
        if not os.path.isfile(path):  # noqa: PTH113
            return {}
        from ontogauge.formats.io.xml import parse_xml

        try:
            with open_source(path, is_ontology=True) as source:
                entries = parse_xml(source.read(), path).iter("{*}uri")
            targets = {
                _normalize_iri(entry.get("name", "")): urljoin(
                    urljoin(path.as_uri(), entry.base or ""), entry.get("uri", "")
                )
                for entry in entries
            }
        except OverwriteError:
            raise
        except ValueError as error:
            self._on_catalog_error(path, error)
            return {}
        return {iri: target for iri, target in targets.items() if target.startswith("file:")}


def _convert_iri_to_path(iri: str) -> Path:
    from urllib.request import url2pathname

    return Path(url2pathname(re.sub(r"^file:(?://(?:localhost)?)?", "", iri)))


def _scan_declared_iris(path: Path) -> list[str]:
    """Return the normalized ontology IRIs that the first `_HEADER_BYTES` of `path` declare."""
    matches = re.findall(_ONTOLOGY_IRI_PATTERN, _read_file_head(path))
    return [_normalize_iri(b"".join(groups).decode(errors="replace")) for groups in matches]


def _read_file_head(path: Path, byte_count: int = _HEADER_BYTES) -> bytes:
    """Return the first `byte_count` decompressed bytes (none on error), without registering `path` as an input."""
    try:
        with path.open("rb") as file:
            return next(Source(file, path.name).iterate_chunks(byte_count), b"")
    except (FormatError, OSError):
        return b""
