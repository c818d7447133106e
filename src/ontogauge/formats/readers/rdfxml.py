"""Columnar reader for RDF/XML. It tolerates common errors, such as an `rdf:nodeID` that is not an NCName."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from ontogauge.formats.io.source import Source
from ontogauge.formats.io.xml_elements import ElementTable
from ontogauge.formats.io.xml_tags import XML_NAMESPACE
from ontogauge.formats.triples import (
    TripleTable,
    build_list_triples,
    build_literal_suffixes,
    build_triples,
    make_constant_series,
)
from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.asserted_axioms import ParseDiagnostic
from ontogauge.ontology.ids import BUILTIN_NAMESPACES
from ontogauge.ontology.vocabulary import RDF, TYPE

# The role of an element in the RDF/XML grammar. `_PROPERTY` to `_MARKUP` are the kinds of property element.
_DOCUMENT, _NODE, _PROPERTY, _RESOURCE, _COLLECTION, _MARKUP, _INSIDE_MARKUP = range(7)
# Indexed by the parent's role: the document and properties contain nodes, and nodes contain properties.
_CHILD_ROLES = np.array([_NODE, _PROPERTY, _NODE, _PROPERTY, _NODE, _INSIDE_MARKUP, _INSIDE_MARKUP], np.int8)
_ROLES_BY_PARSE_TYPE = {"Resource": _RESOURCE, "Collection": _COLLECTION, "daml:collection": _COLLECTION}
_BUILT_IN_CLASS_PATTERN = re.compile(f"(?:{'|'.join(map(re.escape, BUILTIN_NAMESPACES))})[A-Z][a-z]")
_MAX_DIAGNOSTIC_TEXT_LENGTH = 80
_SYNTAX_ATTRIBUTES = [RDF + name for name in ("about", "ID", "nodeID", "resource", "datatype", "parseType", "bagID")]


def read_rdfxml(blocks: Iterable[ElementTable], source: Source) -> TripleTable:
    """Convert the `blocks` of one document to triples. Text outside literals becomes diagnostics."""
    table, element_offset = TripleTable("rdfxml"), 0
    for elements in blocks:
        table.prefixes = elements.tags.prefixes
        parser = _BlockParser(elements, element_offset)
        table.add_triples(pl.concat(parser.generate_triples()))
        message = "skipped text that is outside any RDF literal"
        table.diagnostics += (
            ParseDiagnostic("stray_text", source.name, None, text[:_MAX_DIAGNOSTIC_TEXT_LENGTH], message)
            for text in parser.find_ignored_texts()
        )
        element_offset += len(elements)
    return table


class _BlockParser:
    """Converts one block of elements to triples. `element_offset` makes blank node labels unique across blocks."""

    def __init__(self, elements: ElementTable, element_offset: int) -> None:
        self._elements, self._element_offset = elements, element_offset
        self._tags, self._tag_names, self._tag_indices = elements.tags, elements.tags.names, elements.tag_indices
        self._has_children = np.zeros(len(elements), bool)
        self._has_children[elements.parent_indices[1:]] = True
        self._roles = self._assign_roles()
        is_property = (self._roles >= _PROPERTY) & (self._roles <= _MARKUP)
        self._property_elements = np.flatnonzero(is_property)
        self._node_elements = np.flatnonzero(self._roles == _NODE)
        self._property_attributes = self._tags.filter_attributes(
            lambda name: ":" in name and name not in _SYNTAX_ATTRIBUTES and not name.startswith(XML_NAMESPACE)
        )
        self._resources = self._resolve_resources()
        datatypes = self._tags.resolve_references(self._get_rdf_attribute("datatype"))
        self._tag_suffixes = build_literal_suffixes(self._tags.languages, datatypes)

    def generate_triples(self) -> Iterator[pl.DataFrame]:
        """Yield the triples of typed nodes, property elements, collections and property attributes."""
        elements, roles, node_elements = self._elements, self._roles, self._node_elements
        typed_nodes = node_elements[~elements.has_name(RDF + "Description")[node_elements]]
        yield build_triples(self._resources[typed_nodes], TYPE, self._tag_names[self._tag_indices[typed_nodes]])
        has_resource = self._resources.is_not_null().to_numpy()
        resource_properties = self._property_elements[has_resource[self._property_elements]]
        yield self._build_property_triples(resource_properties, self._resources[resource_properties])
        nested_nodes = node_elements[roles[elements.parent_indices[node_elements]] == _PROPERTY]
        yield self._build_property_triples(elements.parent_indices[nested_nodes], self._resources[nested_nodes])
        literal_properties = np.flatnonzero(
            ((roles == _PROPERTY) | (roles == _MARKUP)) & ~has_resource & ~self._has_children
        )
        yield self._build_property_triples(
            literal_properties,
            elements.get_texts(literal_properties),
            self._tag_suffixes[self._tag_indices[literal_properties]],
        )
        if len(markup_properties := np.flatnonzero((roles == _MARKUP) & self._has_children)):
            yield self._build_property_triples(
                markup_properties,
                elements.get_inner_texts(markup_properties),
                self._tag_suffixes[self._tag_indices[markup_properties]],
            )
        if (roles == _COLLECTION).any():
            yield from self._generate_collection_triples()
        if self._property_attributes.height:
            yield self._build_attribute_triples(np.flatnonzero(has_resource))

    def find_ignored_texts(self) -> pl.Series:
        """Return the text nodes that are not part of a literal."""
        is_literal = (self._roles == _PROPERTY) & ~self._has_children & self._resources.is_null().to_numpy()
        return self._elements.get_text_nodes((self._roles < _MARKUP) & ~is_literal)

    def _get_rdf_attribute(self, name: str) -> pl.Series:
        """Return, per tag, the value of `rdf:name`, or of the unqualified `name` that RDF 1999 allowed."""
        return self._tags.get_attribute(RDF + name, name)

    def _assign_roles(self) -> IntArray:
        """Return the role of each element, propagating roles from the root one level at a time."""
        elements = self._elements
        # The role that each element has if it is in property position.
        property_roles = np.full(len(elements), _PROPERTY, np.int8)
        if (parse_types := self._get_rdf_attribute("parseType")).null_count() < len(parse_types):
            tag_roles = parse_types.replace_strict(_ROLES_BY_PARSE_TYPE, default=_MARKUP)
            property_roles = tag_roles.set(parse_types.is_null(), _PROPERTY).to_numpy()[self._tag_indices]
        roles = np.full(len(elements), _DOCUMENT if elements.has_name(RDF + "RDF")[0] else _NODE, np.int8)
        # Mixed content, such as text with <i>, is markup even without a parseType, unless a child is a resource.
        is_resource_tag = self._tags.map_names(lambda name: bool(_BUILT_IN_CLASS_PATTERN.match(name)))
        is_resource_tag |= self._tags.get_attribute(RDF + "about", RDF + "ID", RDF + "nodeID").is_not_null().to_numpy()
        is_markup = np.zeros(len(elements), bool)
        is_markup[elements.text_parent_indices] = True
        is_markup[elements.parent_indices[elements.text_parent_indices]] = True
        if not elements.is_legacy_mode:
            is_markup[elements.parent_indices[is_resource_tag[self._tag_indices]]] = False
        property_roles = np.where(
            is_markup & self._has_children & (property_roles == _PROPERTY), _MARKUP, property_roles
        )
        for level in elements.levels[1:]:
            level_roles = _CHILD_ROLES[roles[elements.parent_indices[level]]]
            roles[level] = np.where(level_roles == _PROPERTY, property_roles[level], level_roles)
        return roles

    def _resolve_resources(self) -> pl.Series:
        """Return, per element, the IRI or blank node that it denotes or references; null if it does neither."""
        elements, roles, tag_indices = self._elements, self._roles, self._tag_indices
        labelled_blank_nodes = "_:id." + self._get_rdf_attribute("nodeID")
        references = self._get_rdf_attribute("about").fill_null(self._get_rdf_attribute("resource"))
        tag_resources = self._tags.resolve_references(references.str.strip_chars()).fill_null(labelled_blank_nodes)
        id_iris = self._tags.resolve_references("#" + self._get_rdf_attribute("ID"))
        # The pool has a section for properties, one for nodes, and a null. On a property, rdf:ID identifies the triple
        # and not its object.
        resource_pool = pl.concat(
            [tag_resources, tag_resources.fill_null(id_iris), make_constant_series(None, 1)], rechunk=True
        )
        is_leaf_property = (roles == _PROPERTY) & ~self._has_children
        pool_indices = np.where(
            roles == _NODE,
            tag_indices + len(references),
            np.where(is_leaf_property, tag_indices, len(resource_pool) - 1),
        )
        has_property_attributes = np.zeros(len(references), bool)
        has_property_attributes[self._property_attributes["tag"].to_numpy()] = True
        attributed_leaves = np.flatnonzero(is_leaf_property & has_property_attributes[tag_indices])
        is_node = (roles == _NODE) | (roles == _RESOURCE)
        # An element with text remains a literal, although RDF does not allow property attributes on it.
        is_node[attributed_leaves] = (elements.get_texts(attributed_leaves).str.strip_chars() == "").to_numpy()
        anonymous_elements = np.flatnonzero(is_node & resource_pool.is_null().to_numpy()[pool_indices])
        return resource_pool[pool_indices].scatter(anonymous_elements, self._make_blank_nodes(anonymous_elements, "_:"))

    def _make_blank_nodes(self, element_indices: IntArray, prefix: str) -> pl.Series:
        """Return a blank node label per element. The root has the same label in every block."""
        return prefix + pl.Series(np.where(element_indices, element_indices + self._element_offset, 0)).cast(pl.String)

    def _build_property_triples(
        self, property_elements: IntArray, objects: pl.Series | str, suffixes: pl.Series | None = None
    ) -> pl.DataFrame:
        """Return one triple per property element: its parent's resource, its name, and its entry in `objects`."""
        subjects = self._resources[self._elements.parent_indices[property_elements]]
        return build_triples(subjects, self._tag_names[self._tag_indices[property_elements]], objects, suffixes)

    def _generate_collection_triples(self) -> Iterator[pl.DataFrame]:
        parent_indices = self._elements.parent_indices
        members = self._node_elements[self._roles[parent_indices[self._node_elements]] == _COLLECTION]
        members = members[np.argsort(parent_indices[members], kind="stable")]
        list_nodes = self._make_blank_nodes(members, "_:cell.")
        is_first = np.diff(parent_indices[members], prepend=-1) != 0
        is_last = np.diff(parent_indices[members], append=-1) != 0
        yield self._build_property_triples(parent_indices[members[is_first]], list_nodes.filter(is_first))
        yield from build_list_triples(list_nodes, np.flatnonzero(is_last), self._resources[members])
        empty_collections = np.flatnonzero((self._roles == _COLLECTION) & ~self._has_children)
        yield self._build_property_triples(empty_collections, RDF + "nil")

    def _build_attribute_triples(self, element_indices: IntArray) -> pl.DataFrame:
        """Return the triples of the property attributes on `element_indices`. All but `rdf:type` are literals."""
        rows = pl.DataFrame({"subject": self._resources[element_indices], "tag": self._tag_indices[element_indices]})
        rows = rows.join(self._property_attributes, on="tag")
        is_literal = rows["name"] != TYPE
        type_iris = self._tags.resolve_references(self._get_rdf_attribute("type"))[rows["tag"]]
        suffixes = self._tag_suffixes[rows["tag"]].set(~is_literal, None)
        return build_triples(rows["subject"], rows["name"], rows["value"].zip_with(is_literal, type_iris), suffixes)
