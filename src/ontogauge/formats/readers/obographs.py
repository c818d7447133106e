"""Reader for OBO Graphs JSON."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

import polars as pl

from ontogauge.formats.io.source import Source, make_format_error
from ontogauge.formats.readers.axiom_tree import build_header_rows
from ontogauge.formats.triples import (
    BOOLEAN_SUFFIX,
    TRIPLE_SCHEMA,
    TripleRow,
    TripleTable,
    build_list_rows,
    build_reifications,
)
from ontogauge.ontology import vocabulary
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY
from ontogauge.ontology.ids import PrefixMap

Json = Any
_XREF_PREDICATE = vocabulary.TEXT_PROPERTIES["xref"][0]
_AXIOM_ANNOTATION_KEYS = ("xrefs", "meta", "synonymType", "lbl")
_NODE_TYPES = {
    "CLASS": vocabulary.OWL + "Class",
    "INDIVIDUAL": vocabulary.OWL + "NamedIndividual",
    "OBJECT": vocabulary.OWL + "ObjectProperty",
    "ANNOTATION": vocabulary.OWL + "AnnotationProperty",
    "DATA": vocabulary.OWL + "DatatypeProperty",
    "PROPERTY": vocabulary.RDF + "Property",
}
_EDGE_PREDICATES = {
    "is_a": vocabulary.SUBCLASS_OF,
    "subClassOf": vocabulary.SUBCLASS_OF,
    "rdfs:subClassOf": vocabulary.SUBCLASS_OF,
    vocabulary.SUBCLASS_OF: vocabulary.SUBCLASS_OF,
    "subPropertyOf": vocabulary.RDFS + "subPropertyOf",
    "inverseOf": vocabulary.OWL + "inverseOf",
    "type": vocabulary.TYPE,
}


class _UnknownNodeTypeError(Exception):
    pass


def read_obographs(document: Json, source: Source) -> TripleTable:
    """Convert the decoded JSON `document` to triples. Ids may be IRIs or CURIEs."""
    with _translate_schema_errors(source.name):
        converters = [_GraphConverter(graph, index) for index, graph in enumerate(document.get("graphs", [document]))]
        table = TripleTable("obographs")
        table.add_triples(
            _expand_curies(_build_table([row for converter in converters for row in converter.iterate_rows()]))
        )
        if not source.is_legacy_mode:
            table.add_triples(
                _expand_curies(
                    _build_table([row for converter in converters for row in converter.infer_class_declarations()])
                )
            )
    table.add_deferred(partial(_read_axiom_annotations, converters, source.name))
    return table


def _read_axiom_annotations(converters: list["_GraphConverter"], source_name: str) -> list[pl.DataFrame]:
    with _translate_schema_errors(source_name):
        return [_expand_curies(batch) for converter in converters for batch in converter.build_axiom_annotations()]


@contextmanager
def _translate_schema_errors(source_name: str) -> Iterator[None]:
    """Re-raise the errors that JSON of the wrong structure causes as `FormatError`."""
    try:
        yield
    except _UnknownNodeTypeError as error:
        raise make_format_error(source_name, f"not valid OBO Graphs JSON: {error}") from error
    except KeyError as error:
        raise make_format_error(source_name, f"not valid OBO Graphs JSON: missing required key {error}") from error
    except (TypeError, AttributeError, UnicodeError, pl.exceptions.PolarsError) as error:
        raise make_format_error(source_name, "not valid OBO Graphs JSON: a value has the wrong type") from error


def _build_table(rows: list[TripleRow]) -> pl.DataFrame:
    """Return `rows` as a table. Unlike `build_triples_from_rows`, raise `TypeError` for a non-string value."""
    columns = zip(*rows, strict=True) if rows else [()] * len(TRIPLE_SCHEMA)
    return pl.DataFrame(
        [pl.Series(name, column, pl.String) for name, column in zip(TRIPLE_SCHEMA, columns, strict=True)]
    )


def _expand_curies(triples: pl.DataFrame) -> pl.DataFrame:
    """Return `triples` with CURIEs expanded to IRIs. Incomplete triples are dropped."""
    triples = triples.drop_nulls(["subject", "predicate", "object"])
    resources = pl.concat(
        [triples["subject"], triples["predicate"], triples.filter(pl.col("suffix").is_null())["object"]]
    )
    if len(curies := resources.filter(~resources.str.contains("^(?:https?://|_:)")).unique()):
        expansions = {
            name: pl.col(name).replace(curies, PrefixMap().expand_curies(curies))
            for name in ("subject", "predicate", "object")
        }
        expansions["object"] = pl.when(pl.col("suffix").is_null()).then(expansions["object"]).otherwise("object")
        triples = triples.with_columns(**expansions)
    return triples


def _get_items(entry: Json, key: str) -> Json:
    """Return the array `entry[key]`, or an empty tuple if it is missing or null."""
    return entry.get(key) or ()


class _GraphConverter:
    """Converts one graph to triples. `graph_index` makes its blank node labels unique in the document."""

    def __init__(self, graph: Json, graph_index: int) -> None:
        self._graph, self._blank_node_prefix, self._blank_node_count = graph, f"_:{graph_index}.", 0
        self._ontology_iri = graph.get("id") or ANONYMOUS_ONTOLOGY
        self._annotated_rows: list[tuple[TripleRow, Json]] = []

    def iterate_rows(self) -> Iterator[TripleRow]:
        """Yield the triples of the header, the nodes, the edges and the logical axioms."""
        graph, ontology_iri = self._graph, self._ontology_iri
        yield from build_header_rows(ontology_iri, (graph.get("meta") or {}).get("version"))
        yield from map(itemgetter(0), _iterate_metadata(ontology_iri, graph))
        node_types = {}
        for node in _get_items(graph, "nodes"):
            subject = node["id"]
            node_types[subject] = node_type = node.get("propertyType") or node.get("type")
            if node_type and node_type not in _NODE_TYPES:
                raise _UnknownNodeTypeError(
                    f"{subject!r} has the type {node_type!r}; expected one of {', '.join(_NODE_TYPES)}"
                )
            if node_type:
                yield subject, vocabulary.TYPE, _NODE_TYPES[node_type], None
            yield from map(itemgetter(0), _iterate_metadata(subject, node))
        for edge in _get_items(graph, "edges"):
            subject, predicate = edge.get("sub") or edge["subj"], edge["pred"]
            # An edge from a class is an existential restriction; one from an individual is a property assertion.
            if (
                predicate in _EDGE_PREDICATES
                or node_types.get(subject) == "INDIVIDUAL"
                or node_types.get(predicate) == "ANNOTATION"
            ):
                yield self._track_annotations(
                    (subject, _EDGE_PREDICATES.get(predicate, predicate), edge["obj"], None), edge
                )
            else:
                yield from self._build_restriction(subject, vocabulary.SUBCLASS_OF, predicate, edge["obj"], edge)
        yield from self._iterate_logical_axioms()

    def infer_class_declarations(self) -> Iterator[TripleRow]:
        """Yield a class declaration for each node that has no type, has a label, and is in a subclass edge."""
        nodes = _get_items(self._graph, "nodes")
        if untyped_ids := {
            node["id"] for node in nodes if node.get("lbl") and not (node.get("type") or node.get("propertyType"))
        }:
            subclass_edges = (
                edge
                for edge in _get_items(self._graph, "edges")
                if _EDGE_PREDICATES.get(edge["pred"]) == vocabulary.SUBCLASS_OF
            )
            endpoint_ids = {
                node_id for edge in subclass_edges for node_id in (edge.get("sub") or edge["subj"], edge["obj"])
            }
            yield from (
                (node_id, vocabulary.TYPE, _NODE_TYPES["CLASS"], None) for node_id in sorted(untyped_ids & endpoint_ids)
            )

    def build_axiom_annotations(self) -> list[pl.DataFrame]:
        """Return the reifications and annotations of the triples from `iterate_rows`, which must have run first."""
        nodes = [(self._ontology_iri, self._graph), *((node["id"], node) for node in _get_items(self._graph, "nodes"))]
        rows_with_entries = chain(self._annotated_rows, *(_iterate_metadata(*node) for node in nodes))
        reification_nodes, main_rows, annotation_rows = [], [], list[TripleRow]()
        for index, (row, entry) in enumerate(rows_with_entries):
            if row[2] is None or not entry or entry.keys().isdisjoint(_AXIOM_ANNOTATION_KEYS):
                continue
            node = f"{self._blank_node_prefix}about{index}"
            reification_nodes.append(node)
            main_rows.append(row)
            annotation_rows += ((node, _XREF_PREDICATE, xref, "") for xref in _get_items(entry, "xrefs"))
            annotation_rows.append((node, vocabulary.OBO_IN_OWL + "hasSynonymType", entry.get("synonymType"), None))
            annotation_rows += map(itemgetter(0), _iterate_metadata(node, entry))
        reifications = build_reifications(pl.Series(reification_nodes, dtype=pl.String), _build_table(main_rows))
        return [*reifications, _build_table(annotation_rows)]

    def _track_annotations(self, row: TripleRow, entry: Json) -> TripleRow:
        """Return `row`, after saving it for `build_axiom_annotations` if `entry` has metadata."""
        if entry and "meta" in entry:
            self._annotated_rows.append((row, entry))
        return row

    def _iterate_logical_axioms(self) -> Iterator[TripleRow]:
        for node_set in _get_items(self._graph, "equivalentNodesSets"):
            for left_id, right_id in pairwise(_get_items(node_set, "nodeIds")):
                yield self._track_annotations((left_id, vocabulary.EQUIVALENT_CLASS, right_id, None), node_set)
        for axiom in _get_items(self._graph, "logicalDefinitionAxioms"):
            node = self._create_blank_node()
            yield self._track_annotations((axiom["definedClassId"], vocabulary.EQUIVALENT_CLASS, node, None), axiom)
            yield from ((node, vocabulary.INTERSECTION_OF, genus, None) for genus in _get_items(axiom, "genusIds"))
            # A null is an operand that the format cannot express. Omitting it would assert a false equivalence.
            for operand in (operand or {} for operand in _get_items(axiom, "restrictions")):
                yield from self._build_restriction(
                    node, vocabulary.INTERSECTION_OF, operand.get("propertyId"), operand.get("fillerId"), None
                )
        for axiom in _get_items(self._graph, "domainRangeAxioms"):
            for kind in ("domain", "range"):
                yield from (
                    (axiom["predicateId"], vocabulary.RDFS + kind, iri, None)
                    for iri in _get_items(axiom, f"{kind}ClassIds")
                )
            for edge in _get_items(axiom, "allValuesFromEdges"):
                subject = edge.get("sub") or edge["subj"]
                yield from self._build_restriction(
                    subject, vocabulary.SUBCLASS_OF, edge["pred"], edge["obj"], edge, vocabulary.ALL_VALUES_FROM
                )
        for axiom in _get_items(self._graph, "propertyChainAxioms"):
            node = self._create_blank_node()
            yield self._track_annotations((axiom["predicateId"], vocabulary.PROPERTY_CHAIN_AXIOM, node, None), axiom)
            yield from build_list_rows(node, axiom["chainPredicateIds"])

    def _build_restriction(
        self,
        subject: str,
        predicate: str,
        property_id: Json,
        filler: Json,
        entry: Json,
        quantifier: str = vocabulary.SOME_VALUES_FROM,
    ) -> list[TripleRow]:
        """Return the triples of `subject predicate [property_id quantifier filler]`."""
        node = self._create_blank_node()
        main_row = self._track_annotations((subject, predicate, node, None), entry)
        return [main_row, (node, vocabulary.ON_PROPERTY, property_id, None), (node, quantifier, filler, None)]

    def _create_blank_node(self) -> str:
        self._blank_node_count += 1
        return f"{self._blank_node_prefix}{self._blank_node_count}"


def _iterate_metadata(subject: str, node: Json) -> Iterator[tuple[TripleRow, Json]]:
    """Yield each triple from the label and `meta` of `node`, with the JSON entry that may annotate it, or None."""
    yield (subject, vocabulary.LABEL, node.get("lbl"), ""), None
    if not (metadata := node.get("meta")):
        return
    if definition := metadata.get("definition"):
        yield (subject, vocabulary.DEFINITION, definition.get("val"), ""), definition
    if metadata.get("deprecated"):
        yield (subject, vocabulary.OWL + "deprecated", str(metadata["deprecated"]).lower(), BOOLEAN_SUFFIX), None
    for comment in _get_items(metadata, "comments"):
        yield (subject, vocabulary.RDFS + "comment", comment, ""), None
    for subset in _get_items(metadata, "subsets"):
        yield (subject, vocabulary.OBO_IN_OWL + "inSubset", subset, None), None
    for xref in _get_items(metadata, "xrefs"):
        yield (subject, _XREF_PREDICATE, xref.get("val"), ""), xref
    for synonym in _get_items(metadata, "synonyms"):
        scope = synonym.get("pred") or "hasRelatedSynonym"
        yield (subject, scope if ":" in scope else vocabulary.OBO_IN_OWL + scope, synonym.get("val"), ""), synonym
    for property_value in _get_items(metadata, "basicPropertyValues"):
        # The format does not distinguish IRIs from literals.
        predicate, value = property_value["pred"], property_value.get("val")
        is_iri = predicate not in vocabulary.TEXT_PREDICATES and re.fullmatch(r"https?://\S+", value or "")
        yield (subject, predicate, value, None if is_iri else ""), property_value
