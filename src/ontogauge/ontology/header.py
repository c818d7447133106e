"""Ontology-level metadata and entity counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OntologyHeader:
    """The metadata of an ontology. A field is None if the file does not have it.

    Attributes:
        iri: the ontology IRI.
        version: the version IRI or version text.
        title: the title annotation.
        description: the description annotation.
        license: the license annotation.
        imports: the IRIs of the direct imports.
    """

    iri: str | None = None
    version: str | None = None
    title: str | None = None
    description: str | None = None
    license: str | None = None
    imports: tuple[str, ...] = ()


@dataclass(frozen=True)
class OntologyCounts:
    """Counts for the main file; only `imported_classes` covers the imports.

    Attributes:
        triples: the statements; for a non-RDF syntax, those that the reader produced.
        classes: the declared classes, deprecated ones included.
        deprecated: the classes that are marked obsolete.
        is_a_edges: the asserted edges to a named parent.
        individuals: the instances of classes.
        imported_classes: the further classes from imports.
    """

    triples: int
    classes: int
    deprecated: int
    is_a_edges: int
    individuals: int
    imported_classes: int
