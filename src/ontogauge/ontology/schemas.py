"""The schema of every table of an `Ontology`. `Ontology` and `AssertedAxioms` document the columns."""

from collections.abc import Mapping

import polars as pl

from ontogauge.ontology.model import CONCEPT_KIND, EDGE_KIND, PROPERTY_KIND, TEXT_ROLE

_ROW_INDEX = pl.UInt32()
_STRING = pl.String()
_BOOLEAN = pl.Boolean()
_IRI_LIST = pl.List(pl.String)


def _build_schema(**dtypes: pl.DataType) -> pl.Schema:
    return pl.Schema(dtypes)


def _build_text_schema(key_column: str) -> pl.Schema:
    return _build_schema(**{key_column: _ROW_INDEX}, role=TEXT_ROLE, text=_STRING, language=_STRING)


def _build_edge_schema(endpoint_dtype: pl.DataType) -> pl.Schema:
    return _build_schema(source=endpoint_dtype, target=endpoint_dtype, kind=EDGE_KIND, relation=_STRING)


# The keys are attribute names of `Ontology`: first its fields, then its properties.
TABLE_SCHEMAS: Mapping[str, pl.Schema] = {
    "concepts": _build_schema(
        iri=_STRING, kind=CONCEPT_KIND, declared=_BOOLEAN, imported=_BOOLEAN, label=_STRING, definition=_STRING
    ),
    "texts": _build_text_schema("concept"),
    "edges": _build_edge_schema(_ROW_INDEX),
    "equivalences": _build_schema(first=_ROW_INDEX, second=_ROW_INDEX),
    "disjoint_sets": _build_schema(set=_ROW_INDEX, concept=_ROW_INDEX),
    "instances": _build_schema(concept=_ROW_INDEX, name=_STRING),
    "alternative_ids": _build_schema(iri=_STRING, concept=_ROW_INDEX),
    "deprecated": _build_schema(
        iri=_STRING, replaced_by=_IRI_LIST, consider=_IRI_LIST, merged=_BOOLEAN, imported=_BOOLEAN, label=_STRING
    ),
    "deprecated_edges": _build_edge_schema(_STRING),
    "properties": _build_schema(
        iri=_STRING,
        kind=PROPERTY_KIND,
        deprecated=_BOOLEAN,
        parents=_IRI_LIST,
        domains=_IRI_LIST,
        ranges=_IRI_LIST,
        inverses=_IRI_LIST,
        imported=_BOOLEAN,
        label=_STRING,
        definition=_STRING,
    ),
    "property_texts": _build_text_schema("property"),
    "names": _build_text_schema("concept"),
    "inferred_edges": _build_edge_schema(_ROW_INDEX),
    "axioms": _build_schema(subject=_STRING, kind=_STRING, text=_STRING, annotations=_STRING, imported=_BOOLEAN),
    "annotations": _build_schema(
        subject=_STRING,
        property=_STRING,
        value=_STRING,
        language=_STRING,
        datatype=_STRING,
        annotations=_STRING,
        imported=_BOOLEAN,
    ),
    "declarations": _build_schema(iri=_STRING, kind=_STRING, imported=_BOOLEAN),
    "individuals": _build_schema(iri=_STRING, label=_STRING, types=_IRI_LIST, imported=_BOOLEAN),
    "individual_texts": _build_text_schema("individual"),
    "individual_values": _build_schema(individual=_ROW_INDEX, property=_STRING, value=_STRING, language=_STRING),
}
