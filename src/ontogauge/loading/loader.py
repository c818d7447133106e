"""The entry point for loading an ontology: parse, resolve imports, build and classify."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ontogauge.formats.io.source import open_source
from ontogauge.formats.readers.dispatch import read_triples
from ontogauge.runtime.output import PathLike, compute_file_checksum

if TYPE_CHECKING:
    from ontogauge.ontology.model import Ontology


def load(
    path: PathLike,
    *,
    root: str | Iterable[str] | None = None,
    language: str | None = None,
    imports: bool = True,
    asserted: bool = False,
    text_properties: Mapping[str, Iterable[str] | str] | None = None,
    notices: bool = True,
) -> "Ontology":
    """Load an ontology from a file, an http(s) URL or `-` (standard input). Syntax and compression are detected.

    Args:
        path: a file, an http(s) URL, or `-`.
        root: the ids or names of concepts. Keep only these concepts and their descendants, including inferred ones.
        language: the language of the labels and texts to use. The default is English or untagged.
        imports: whether to load the imports that are listed in a catalog or found in the file's directory.
        asserted: whether to use the asserted hierarchy, without reasoning.
        text_properties: additional annotation properties (ids or IRIs) for the roles `label`, `synonym`, `definition`
            and so on, for example `{"definition": ["ex:meaning"]}`.
        notices: whether to emit warnings for `Ontology.problems`.
    """
    ontology = _read_ontology(
        path,
        language=language,
        should_read_imports=imports,
        should_classify=not asserted,
        text_properties=text_properties or {},
        is_legacy_mode=False,
    )
    from ontogauge.loading.diagnostics import emit_parse_warnings
    from ontogauge.ontology.lookup import extract_branch

    if notices:
        emit_parse_warnings(ontology.problems)
    return extract_branch(ontology, root)


def load_in_legacy_mode(path: PathLike, root_iris: Iterable[str], language: str | None) -> "Ontology":
    """Load the concepts, texts and edges that the first release loaded from `path`, without reasoning.

    Version 1 models identify their ontology by a fingerprint of these tables, so the result must never change.
    """
    from ontogauge.ontology.lookup import extract_branch

    ontology = _read_ontology(
        path,
        language=language,
        should_read_imports=True,
        should_classify=False,
        text_properties={},
        is_legacy_mode=True,
    )
    return extract_branch(ontology, root_iris)


def _read_ontology(
    path: PathLike,
    *,
    language: str | None,
    should_read_imports: bool,
    should_classify: bool,
    text_properties: Mapping[str, Iterable[str] | str],
    is_legacy_mode: bool,
) -> "Ontology":
    with _disable_garbage_collection():
        with open_source(path, is_ontology=True) as source:
            if is_legacy_mode:
                source.enable_legacy_mode()
            main_table = read_triples(source)
        # Imported late, so that parsing can overlap with the import of polars.
        from ontogauge.loading.builder.assembly import build_ontology
        from ontogauge.loading.imports import read_imports
        from ontogauge.reasoning.classification import classify_ontology

        imported_tables = read_imports(main_table, source) if should_read_imports else []
        ontology = build_ontology(
            [main_table, *imported_tables],
            source=source.name,
            language=language,
            text_properties=text_properties,
            is_legacy_mode=is_legacy_mode,
        )
        ontology = replace(ontology, checksums=tuple(map(compute_file_checksum, ontology.files)))
        return classify_ontology(ontology) if should_classify else ontology


@contextmanager
def _disable_garbage_collection() -> Iterator[None]:
    """Suspend the cyclic garbage collector. Loading creates almost no cycles, and collection costs 10% of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
