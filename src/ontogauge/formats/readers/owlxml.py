"""Reader for OWL/XML."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from ontogauge.formats.io.iris import expand_prefixed_names, resolve_iris
from ontogauge.formats.io.source import Source
from ontogauge.formats.io.xml_elements import ElementTable
from ontogauge.formats.readers.axiom_tree import CONSTRUCT_CODES, LEAF_CODE, UNKNOWN_CODE, AxiomTree, build_header_rows
from ontogauge.formats.triples import TripleTable, build_literal_suffixes
from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY, ParseDiagnostic
from ontogauge.ontology.vocabulary import CARDINALITY_PREDICATES, OWL

_CARDINALITY_ELEMENT_NAMES = [
    f"{OWL}{kind}{bound}Cardinality" for kind in ("Object", "Data") for bound in CARDINALITY_PREDICATES
]


def read_owlxml(blocks: Iterable[ElementTable], source: Source) -> TripleTable:
    """Convert the `blocks` of one document to triples. Invalid elements become diagnostics."""
    table, node_offset = TripleTable("owlxml"), 0
    for elements in blocks:
        root_tag = int(elements.tag_indices[0])
        ontology_iri = elements.tags.get_attribute("ontologyIRI")[root_tag] or ANONYMOUS_ONTOLOGY
        if not node_offset:
            table.add_rows(build_header_rows(ontology_iri, elements.tags.get_attribute("versionIRI")[root_tag]))
        if len(prefix_tags := elements.tag_indices[elements.has_name(OWL + "Prefix")]):
            names, iris = (elements.tags.get_attribute(name)[prefix_tags].fill_null("") for name in ("name", "IRI"))
            table.prefixes |= dict(zip(names, iris, strict=True))
        prefixes = elements.tags.prefixes | table.prefixes
        tree, element_indices = _build_axiom_tree(elements, prefixes, ontology_iri, node_offset, source)
        tree.emit_triples(table, source)
        for name in elements.tags.names[elements.tag_indices[element_indices[tree.find_invalid_nodes()]]]:
            message = "skipped an OWL/XML element that is unknown or has the wrong number of arguments"
            table.diagnostics.append(
                ParseDiagnostic("skipped_line", source.name, None, name.removeprefix(OWL), message)
            )
        node_offset += 2 * len(elements)  # An element yields at most two nodes.
    return table


def _build_axiom_tree(
    elements: ElementTable, prefixes: dict[str, str], ontology_iri: str, node_offset: int, source: Source
) -> tuple[AxiomTree, IntArray]:
    """Return the axiom tree of `elements`, and the element index of each of its nodes."""
    tags, tag_indices, element_count = elements.tags, elements.tag_indices, len(elements)
    construct_codes = tags.map_names(lambda name: CONSTRUCT_CODES.get(name.removeprefix(OWL), UNKNOWN_CODE))[
        tag_indices
    ]

    def resolve_references(references: pl.Series, base_iris: pl.Series) -> pl.Series:
        """Resolve `references`, also expanding prefixed names: py-horned-owl writes them where full IRIs belong."""
        iris = resolve_iris(references, base_iris)
        is_abbreviated = references.str.contains(f"^(?:{'|'.join(map(pl.escape_regex, prefixes))}):[^/]")
        if not is_abbreviated.any():
            return iris
        abbreviated_iris = references.set(~is_abbreviated.fill_null(False), None)
        return expand_prefixed_names(abbreviated_iris, prefixes, source).fill_null(iris)

    tag_values = resolve_references(tags.get_attribute("IRI"), tags.base_iris)
    tag_values = tag_values.fill_null(expand_prefixed_names(tags.get_attribute("abbreviatedIRI"), prefixes, source))
    tag_values = tag_values.fill_null("_:id." + tags.get_attribute("nodeID"))

    literal_elements, iri_elements, abbreviated_elements, import_elements = (
        np.flatnonzero(elements.has_name(OWL + name)) for name in ("Literal", "IRI", "AbbreviatedIRI", "Import")
    )
    cardinality_elements = np.flatnonzero(elements.has_name(*_CARDINALITY_ELEMENT_NAMES))
    facet_elements = np.flatnonzero(elements.has_name(OWL + "FacetRestriction"))
    reference_elements = np.concatenate([iri_elements, import_elements])
    value_pools = [
        tag_values,
        elements.get_texts(literal_elements),
        expand_prefixed_names(elements.get_texts(abbreviated_elements).str.strip_chars(), prefixes, source),
        resolve_references(
            elements.get_texts(reference_elements).str.strip_chars(), tags.base_iris[tag_indices[reference_elements]]
        ),
        tags.get_attribute("facet")[tag_indices[facet_elements]],
        tags.get_attribute("cardinality")[tag_indices[cardinality_elements]].fill_null("0"),
    ]
    # An import IRI, a facet and a cardinality are arguments in the tree, so each gets an extra leaf after its element.
    leaf_parents = np.concatenate([import_elements, facet_elements, cardinality_elements])
    extra_leaves = element_count + np.arange(len(leaf_parents))
    # The nodes whose values are in `value_pools[1:]`, in that order. All other nodes take the value of their tag.
    valued_nodes = np.concatenate([literal_elements, abbreviated_elements, iri_elements, extra_leaves])
    value_indices = np.concatenate([tag_indices, np.zeros_like(leaf_parents)])
    value_indices[valued_nodes] = len(tag_values) + np.arange(len(valued_nodes))
    parent_indices = np.concatenate([elements.parent_indices, leaf_parents])
    construct_codes = np.append(construct_codes, np.full_like(leaf_parents, LEAF_CODE))
    datatypes = resolve_references(tags.get_attribute("datatypeIRI"), tags.base_iris)
    # One suffix per tag, then one for cardinalities and one for nodes that are not literals.
    suffix_pool = pl.concat([build_literal_suffixes(tags.languages, datatypes), pl.Series(["", None])])
    suffix_indices = np.full(len(parent_indices), len(suffix_pool) - 1)
    suffix_indices[literal_elements] = tag_indices[literal_elements]
    suffix_indices[len(parent_indices) - len(cardinality_elements) :] = len(suffix_pool) - 2
    values, suffixes = pl.concat(value_pools, rechunk=True)[value_indices], suffix_pool[suffix_indices]
    element_indices = np.concatenate([np.arange(element_count), leaf_parents])
    if len(leaf_parents):
        order = np.argsort(element_indices, kind="stable")
        construct_codes, parent_indices = construct_codes[order], np.argsort(order)[parent_indices[order]]
        values, suffixes, element_indices = values[order], suffixes[order], element_indices[order]
    return AxiomTree(construct_codes, parent_indices, values, suffixes, ontology_iri, node_offset), element_indices
