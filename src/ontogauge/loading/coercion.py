"""The ontology arguments of the public functions: a loaded `Ontology`, or a path or URL with loading options."""

import os
from collections.abc import Iterable, Mapping
from typing import TypedDict

import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.loading.loader import load
from ontogauge.ontology.lookup import extract_branch
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import StringList, validate_keywords

OntologySource = Ontology | PathLike


class LoadOptions(TypedDict, total=False):
    """The keywords of `load` that every function with an ontology argument accepts.

    An `Ontology` is never loaded again, so an option that contradicts how it was loaded is an error.

    Attributes:
        language: the language of the labels and texts to use. The default is English or untagged.
        asserted: whether to use the asserted hierarchy, without reasoning.
        text_properties: additional annotation properties for each role, such as `{"definition": ["ex:meaning"]}`.
        imports: whether to load the imports that are listed in a catalog or found in the file's directory.
    """

    language: str | None
    asserted: bool
    text_properties: Mapping[str, Iterable[str] | str] | None
    imports: bool


def as_ontology(
    source: OntologySource, options: LoadOptions, root: StringList | None = None, *, notices: bool = True
) -> Ontology:
    """Return `source`, loaded with `options` if it is a path or URL, and restricted to the branches under `root`."""
    validate_keywords(options, LoadOptions.__annotations__)
    if isinstance(source, str | os.PathLike):
        return load(source, root=root, notices=notices, **options)
    if not isinstance(source, Ontology):
        raise OntogaugeError(f"an ontology must be an Ontology, a path or a URL, got {type(source).__name__}")
    if conflict := _find_conflicting_option(source, options):
        raise OntogaugeError(
            f"{source.source}: {conflict}={dict(options)[conflict]!r} contradicts how the ontology was loaded; "
            f"pass its path instead, or pass {conflict} to load"
        )
    return extract_branch(source, root)


def _find_conflicting_option(ontology: Ontology, options: LoadOptions) -> str | None:
    language, is_asserted = options.get("language"), ontology.inference is None
    if language and language.lower() != (ontology.language or "en").lower():
        return "language"
    if options.get("asserted", is_asserted) != is_asserted:
        return "asserted"
    if not options.get("imports", True) and len(ontology.files) > 1:
        return "imports"
    for role, property_ids in (options.get("text_properties") or {}).items():
        for property_id in [property_ids] if isinstance(property_ids, str) else property_ids:
            if not _has_text_property(ontology, role, property_id):
                return "text_properties"
    return None


def _has_text_property(ontology: Ontology, role: str, property_id: str) -> bool:
    """Return whether `property_id`, an IRI, a CURIE or a local name, was read for `role`."""
    name = property_id.strip().strip("<>")
    expected_iri, local_name = ontology.prefixes.expand_curies(pl.Series([name]))[0], name.removeprefix(":")
    return any(
        iri == expected_iri or iri.endswith((f"#{local_name}", f"/{local_name}"))
        for iri in ontology.text_properties.get("exact" if role == "synonym" else role, ())
    )
