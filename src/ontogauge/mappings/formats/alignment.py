"""The OAEI Alignment format, in RDF/XML."""

import re
from urllib.parse import urljoin

import polars as pl
from lxml import etree

from ontogauge.errors import FormatError, emit_warning
from ontogauge.formats.io.xml import parse_xml
from ontogauge.mappings.excluded_rows import exclude_malformed_rows, format_line_numbers
from ontogauge.mappings.mapping_set import MappingSet, apply_mapping_schema
from ontogauge.mappings.vocabulary import (
    DEFAULT_PREFIXES,
    ENDPOINTS,
    INVERSE_PREDICATES,
    PREDICATE_BY_SYMBOL,
    RELATION_BY_PREDICATE,
)
from ontogauge.ontology.ids import PrefixMap
from ontogauge.ontology.vocabulary import RDF, XSD

_ALIGNMENT_NAMESPACE = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
_EXTENSION_NAMESPACE = "http://exmo.inrialpes.fr/align/ext/1.0/#"
_ENTITY_TAGS = ("entity1", "entity2")
_SYMBOL_BY_RELATION = {
    RELATION_BY_PREDICATE[predicate]: symbol
    for symbol, predicate in PREDICATE_BY_SYMBOL.items()
    if predicate in RELATION_BY_PREDICATE
}


def parse_alignment(data: bytes, source: str) -> MappingSet:
    """Parse Alignment RDF. Elements are matched by local name, because half of all files misspell the namespace."""
    root = parse_xml(data, source)
    if (alignment := next(root.iter("{*}Alignment"), None)) is None:
        raise FormatError(f"{source}: not a mapping file: the XML has no Alignment element")
    rows = [
        (
            cell.sourceline,
            _get_entity_iri(cell, "entity1"),
            _get_entity_iri(cell, "entity2"),
            # EDOAL may name a relation by its Java class.
            re.sub(r"^.*\.|Relation$", "", cell.findtext("{*}relation", "=").strip()),
            cell.findtext("{*}measure", "1").strip(),
            any(cell.find(f"{{*}}{tag}/*") is not None and not _get_entity_iri(cell, tag) for tag in _ENTITY_TAGS),
        )
        for cell in root.iter("{*}Cell")
    ]
    string_schema = dict.fromkeys(["subject_id", "object_id", "predicate_id", "measure"], pl.String)
    table = apply_mapping_schema(
        pl.DataFrame(rows, {"line": pl.UInt32, **string_schema, "is_complex": pl.Boolean}, orient="row")
    )
    table = table.with_columns(confidence=pl.col("measure").cast(pl.Float64, strict=False))
    if (complex_lines := table.filter("is_complex")["line"]).len():
        emit_warning(
            f"{source}: {format_line_numbers(complex_lines.to_list())}: complex mapping skipped: "
            "entity1 or entity2 is an expression, not a named entity"
        )
    # The keys are stored in `malformed_mappings`.
    error_conditions = {
        f"the relation is none of {' '.join(PREDICATE_BY_SYMBOL)}": ~pl.col("predicate_id").is_in(
            list(INVERSE_PREDICATES)
        ),
        "the measure is not a number": ~pl.col("confidence").is_finite().fill_null(False),
    }
    metadata = {"mapping_tool": tool} if (tool := alignment.findtext("{*}method", "").strip()) else {}
    simple_rows = table.filter(~pl.col("is_complex")).drop("is_complex", "measure")
    return exclude_malformed_rows(MappingSet(simple_rows, metadata=metadata, source=source), error_conditions)


def serialize_alignment(assertions: pl.DataFrame, mappings: MappingSet) -> bytes:
    """Return `assertions`, a subset of `mappings.get_assertions()`, as Alignment RDF."""

    def add_element(parent: etree._Element, tag: str, text: str | None = None, **rdf_attributes: str) -> etree._Element:
        attributes = {f"{{{RDF}}}{name}": value for name, value in rdf_attributes.items()}
        element = etree.SubElement(parent, f"{{{_ALIGNMENT_NAMESPACE}}}{tag}", attributes)
        element.text = text
        return element

    root = etree.Element(f"{{{RDF}}}RDF", nsmap={None: _ALIGNMENT_NAMESPACE, "rdf": RDF})
    alignment = add_element(root, "Alignment")
    add_element(alignment, "xml", "yes")
    add_element(alignment, "level", "0")
    add_element(
        alignment, "type", "??" if all(assertions[endpoint].is_unique().all() for endpoint in ENDPOINTS) else "**"
    )
    if tool := mappings.metadata.get("mapping_tool"):
        method_tag = f"{{{_EXTENSION_NAMESPACE}}}method"
        etree.SubElement(alignment, method_tag, nsmap={"ext": _EXTENSION_NAMESPACE}).text = tool
    prefixes = PrefixMap({**DEFAULT_PREFIXES, **mappings.prefixes})
    for tag, endpoint in zip(("onto1", "onto2"), ENDPOINTS, strict=True):
        if ontology_id := mappings.metadata.get(f"{endpoint}_source"):
            add_element(
                add_element(alignment, tag), "Ontology", about=prefixes.expand_curies(pl.Series([ontology_id]))[0]
            )
    for subject_iri, object_iri, confidence, relation in assertions.select(
        *ENDPOINTS, "confidence", "relation"
    ).iter_rows():
        cell = add_element(add_element(alignment, "map"), "Cell")
        add_element(cell, "entity1", resource=subject_iri)
        add_element(cell, "entity2", resource=object_iri)
        add_element(cell, "relation", _SYMBOL_BY_RELATION[relation])
        add_element(cell, "measure", f"{1 if confidence is None else confidence:.3f}", datatype=XSD + "float")
    return bytes(etree.tostring(root, xml_declaration=True, encoding="utf-8", pretty_print=True))


def _get_entity_iri(cell: etree._Element, tag: str) -> str | None:
    """Return the IRI of a named entity, given directly or as a nested description; None for an EDOAL expression."""
    for element in (cell.find(f"{{*}}{tag}"), cell.find(f"{{*}}{tag}/*")):
        for attribute, iri in element.items() if element is not None else ():
            if attribute.rpartition("}")[2] in ("resource", "about"):
                return str(iri.strip() if ":" in iri else urljoin(element.base or "", iri))
    return None
