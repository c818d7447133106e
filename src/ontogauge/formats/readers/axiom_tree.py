"""The syntax tree that OWL/XML and functional syntax share, and its conversion to triples."""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
import polars as pl

from ontogauge.formats.io.source import Source
from ontogauge.formats.readers.triple_templates import (
    EACH_ARGUMENT,
    FACET,
    LATER_ARGUMENT,
    PARENT,
    PROPERTY_USAGE_TEMPLATES,
    SELF,
    TRIPLE_TEMPLATES,
    Slot,
    TripleTemplate,
)
from ontogauge.formats.triples import (
    TripleRow,
    TripleTable,
    build_list_triples,
    build_reifications,
    build_triples,
    make_constant_series,
)
from ontogauge.ontology import vocabulary
from ontogauge.ontology.arrays import BoolArray, FloatArray, IntArray, concatenate_ranges

# The arguments of these constructs are flattened into their parent's. The empty name is a property group of `HasKey`.
_GROUPING_CONSTRUCTS = ["", "ObjectPropertyChain", "FacetRestriction"]
_CONSTRUCTS_WITHOUT_TEMPLATES = [
    "Ontology",
    "Prefix",
    "Declaration",
    "Literal",
    "IRI",
    "AbbreviatedIRI",
    "AnonymousIndividual",
]
LEAF_CODE = 0
UNKNOWN_CODE = 1
_CONSTRUCT_NAMES = [
    "a leaf",
    "an unknown construct",
    *TRIPLE_TEMPLATES,
    *vocabulary.ENTITY_TYPES,
    *_GROUPING_CONSTRUCTS,
    *_CONSTRUCTS_WITHOUT_TEMPLATES,
]
CONSTRUCT_CODES: Mapping[str, int] = {name: code for code, name in enumerate(_CONSTRUCT_NAMES)}
# An n-ary equivalence yields a triple per pair of operands, so that their order is irrelevant. This caps the n² growth.
_MAX_PAIRS_PER_OPERAND = 50
_HEADER_IRI_COUNT = 2  # The ontology IRI and the version IRI.


class AxiomTree:
    """A syntax tree of axioms, stored as parallel arrays in document order. Node 0 is the ontology.

    Args:
        construct_codes: per node, a value of `CONSTRUCT_CODES`, `LEAF_CODE` or `UNKNOWN_CODE`.
        parent_indices: the parent of each node.
        values: the IRI or lexical form of each node; null for a construct.
        suffixes: the literal suffix of each node, as in `TripleTable`; null for a node that is not a literal.
        ontology_iri: the ontology's IRI, or a blank node.
        node_offset: added to node indices in blank node labels, to make the labels unique across trees.
    """

    def __init__(
        self,
        construct_codes: IntArray,
        parent_indices: IntArray,
        values: pl.Series,
        suffixes: pl.Series,
        ontology_iri: str,
        node_offset: int = 0,
    ) -> None:
        self._construct_codes, self._suffixes, self._node_offset = construct_codes.copy(), suffixes, node_offset
        chain_nodes = np.flatnonzero(self._is_construct("ObjectPropertyChain"))
        self._construct_codes[parent_indices[chain_nodes]] = CONSTRUCT_CODES["SubPropertyChainOf"]
        for entity_type in vocabulary.ENTITY_TYPES:
            entity_parents = parent_indices[self._is_construct(entity_type)]
            declaration_nodes = entity_parents[construct_codes[entity_parents] == CONSTRUCT_CODES["Declaration"]]
            self._construct_codes[declaration_nodes] = CONSTRUCT_CODES[f"Declaration{entity_type}"]
        # In OWL/XML an entity node has its IRI as its value; in functional syntax the IRI is a child node.
        value_indices = np.arange(len(parent_indices))
        iri_nodes = np.flatnonzero(self._is_construct(*vocabulary.ENTITY_TYPES, "Variable")[parent_indices])
        value_indices[parent_indices[iri_nodes]] = iri_nodes
        self._values = (values[value_indices] if len(iri_nodes) else values.clone()).scatter(0, ontology_iri)
        is_group = self._is_construct(*_GROUPING_CONSTRUCTS)
        parent_indices = np.where(is_group[parent_indices], parent_indices[parent_indices], parent_indices)
        self._parent_indices = parent_indices
        # The arguments of all nodes, in CSR layout. Axiom annotations are not arguments.
        self._argument_nodes = np.flatnonzero(~self._is_construct("Annotation") & ~is_group & (parent_indices > 0))
        self._argument_nodes = self._argument_nodes[np.argsort(parent_indices[self._argument_nodes], kind="stable")]
        self._argument_counts = np.bincount(parent_indices[self._argument_nodes], minlength=len(parent_indices))
        self._argument_offsets = np.cumsum(self._argument_counts) - self._argument_counts
        self._is_axiom_annotation = self._is_construct("Annotation") & (parent_indices > 0)

    def emit_triples(self, table: TripleTable, source: Source) -> None:
        """Add the triples of all axioms to `table`. Axiom annotations are deferred."""
        self._max_pairs_per_operand = 1 if source.is_legacy_mode else _MAX_PAIRS_PER_OPERAND
        if axiom_batches := list(self._generate_triples(TRIPLE_TEMPLATES, ~self._is_axiom_annotation)):
            table.add_triples(pl.concat(axiom_batches))
        if usage_batches := list(self._generate_triples(PROPERTY_USAGE_TEMPLATES, ~self._is_axiom_annotation)):
            table.add_triples(pl.concat(usage_batches).unique(), is_asserted=False)
        if self._is_axiom_annotation.any():
            table.add_deferred(self._generate_annotation_triples)

    def find_invalid_nodes(self) -> IntArray:
        """Return the nodes that are unknown constructs, have the wrong arity, or are leaves outside any axiom."""
        min_arities, max_arities = _compute_arity_bounds()
        is_top_level_leaf = (self._construct_codes == LEAF_CODE) & (self._parent_indices == 0)
        is_top_level_leaf[: 1 + _HEADER_IRI_COUNT] = False
        has_too_few_arguments = self._argument_counts < min_arities[self._construct_codes]
        has_too_many_arguments = self._argument_counts > max_arities[self._construct_codes]
        has_wrong_arity = has_too_few_arguments | has_too_many_arguments
        return np.flatnonzero((self._construct_codes == UNKNOWN_CODE) | is_top_level_leaf | has_wrong_arity)

    def _is_construct(self, *names: str) -> BoolArray:
        is_selected_code = np.zeros(len(_CONSTRUCT_NAMES), bool)
        is_selected_code[[CONSTRUCT_CODES[name] for name in names]] = True
        return is_selected_code[self._construct_codes]

    def _generate_triples(
        self, templates: Mapping[str, list[TripleTemplate]], node_mask: BoolArray
    ) -> Iterator[pl.DataFrame]:
        for name, nodes in self._group_by_construct(node_mask):
            for template in templates.get(name, ()):
                yield from self._apply_template(template, nodes)[1]

    def _group_by_construct(self, node_mask: BoolArray) -> Iterator[tuple[str, IntArray]]:
        for code in np.flatnonzero(np.bincount(self._construct_codes[node_mask])):
            yield _CONSTRUCT_NAMES[code], np.flatnonzero((self._construct_codes == code) & node_mask)

    def _generate_annotation_triples(self) -> Iterator[pl.DataFrame]:
        """Yield the axiom annotations, and the reification of each annotated axiom's main triple."""
        yield from self._generate_triples(TRIPLE_TEMPLATES, self._is_axiom_annotation)
        is_annotated = np.zeros(len(self._parent_indices), bool)
        is_annotated[self._parent_indices[self._is_axiom_annotation]] = True
        for name, nodes in self._group_by_construct(is_annotated):
            if name in TRIPLE_TEMPLATES and TRIPLE_TEMPLATES[name][0][0] is not SELF:
                axiom_nodes, (main_triples, *_) = self._apply_template(TRIPLE_TEMPLATES[name][0], nodes)
                yield from build_reifications(self._get_node_values(axiom_nodes), main_triples)

    def _apply_template(self, template: TripleTemplate, nodes: IntArray) -> tuple[IntArray, list[pl.DataFrame]]:
        """Instantiate `template` for those of `nodes` that have enough arguments.

        Return the node that produced each triple, and a list of tables: those triples, then those of any RDF lists.
        """
        subject_slot, predicate_slot, object_slot = template
        nodes = nodes[self._argument_counts[nodes] >= _count_required_arguments(template)]
        # Both are indices into `_argument_nodes`.
        current_indices: IntArray = self._argument_offsets[nodes]
        later_indices = current_indices
        if EACH_ARGUMENT in template or FACET in template:
            current_indices = concatenate_ranges(current_indices, self._argument_counts[nodes])
            nodes = np.repeat(nodes, self._argument_counts[nodes])
        if object_slot is LATER_ARGUMENT:
            later_counts = self._argument_offsets[nodes] + self._argument_counts[nodes] - current_indices - 1
            pair_counts = later_counts.clip(0, self._max_pairs_per_operand)
            if predicate_slot is FACET:
                pair_counts = pair_counts.clip(0, (current_indices - self._argument_offsets[nodes]) % 2)
            later_indices = concatenate_ranges(current_indices + 1, pair_counts)
            current_indices, nodes = np.repeat(current_indices, pair_counts), np.repeat(nodes, pair_counts)

        def resolve_slot(slot: Slot) -> IntArray:
            if isinstance(slot, int):
                return self._argument_nodes[self._argument_offsets[nodes] + slot % self._argument_counts[nodes]]
            if slot in (SELF, PARENT):
                return nodes if slot is SELF else self._parent_indices.take(nodes)
            return self._argument_nodes[later_indices if slot is LATER_ARGUMENT else current_indices]

        subjects = self._get_node_values(resolve_slot(subject_slot))
        predicates = (
            predicate_slot if isinstance(predicate_slot, str) else self._get_node_values(resolve_slot(predicate_slot))
        )
        if isinstance(object_slot, str):
            return nodes, [build_triples(subjects, predicates, object_slot)]
        if isinstance(object_slot, slice):
            list_heads, list_triples = self._build_lists(nodes, object_slot)
            return nodes, [build_triples(subjects, predicates, list_heads), *list_triples]
        object_nodes = resolve_slot(object_slot)
        objects = self._get_node_values(object_nodes)
        return nodes, [build_triples(subjects, predicates, objects, self._suffixes[object_nodes])]

    def _build_lists(self, nodes: IntArray, argument_slice: slice) -> tuple[pl.Series, list[pl.DataFrame]]:
        """Build an RDF list of the `argument_slice` of each node. Return the list heads and the lists' triples."""
        lengths = (self._argument_counts[nodes] - argument_slice.start + (argument_slice.stop or 0)).clip(0)
        member_nodes = self._argument_nodes[
            concatenate_ranges(self._argument_offsets[nodes] + argument_slice.start, lengths)
        ]
        list_nodes = "_:cell" + pl.Series(member_nodes + self._node_offset).cast(pl.String)
        end_offsets, nonempty_indices = np.cumsum(lengths), np.flatnonzero(lengths)
        first_nodes = list_nodes[(end_offsets - lengths)[nonempty_indices]]
        list_heads = make_constant_series(vocabulary.RDF + "nil", len(nodes)).scatter(nonempty_indices, first_nodes)
        return list_heads, build_list_triples(
            list_nodes,
            end_offsets[nonempty_indices] - 1,
            self._get_node_values(member_nodes),
            self._suffixes[member_nodes],
        )

    def _get_node_values(self, nodes: IntArray) -> pl.Series:
        """Return the IRI or lexical form of each of `nodes`, or a blank node label for a construct."""
        values = self._values[nodes]
        if not values.has_nulls():
            return values
        return values.fill_null("_:n" + pl.Series(nodes + self._node_offset).cast(pl.String))


@cache
def _compute_arity_bounds() -> tuple[IntArray, FloatArray]:
    """Return the minimum and the maximum (possibly infinite) argument count, indexed by construct code."""
    min_arities, max_arities = np.zeros(len(_CONSTRUCT_NAMES), np.int64), np.full(len(_CONSTRUCT_NAMES), np.inf)
    for name, templates in TRIPLE_TEMPLATES.items():
        min_arities[CONSTRUCT_CODES[name]] = _count_required_arguments(templates[0])
        if not any(
            isinstance(slot, slice) or slot in (EACH_ARGUMENT, FACET) for template in templates for slot in template
        ):
            max_arities[CONSTRUCT_CODES[name]] = max(map(_count_required_arguments, templates)) or np.inf
    return min_arities, max_arities


def _count_required_arguments(template: TripleTemplate) -> int:
    return max(slot + 1 if isinstance(slot, int) and slot >= 0 else 2 * (slot == -1) for slot in template)


def build_header_rows(ontology_iri: str, version_iri: str | None) -> list[TripleRow]:
    """Return the triples that declare the ontology and its `version_iri`, if any."""
    rows: list[TripleRow] = [(ontology_iri, vocabulary.TYPE, vocabulary.OWL + "Ontology", None)]
    return [*rows, (ontology_iri, vocabulary.OWL + "versionIRI", version_iri, None)] if version_iri else rows
