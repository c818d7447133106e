"""Ontology statistics that need no training: counts, hierarchy shape and text coverage."""

from dataclasses import dataclass, field, fields
from typing import Unpack

import numpy as np
import polars as pl

from ontogauge.assessment.metrics import STATS_METRICS, build_comparison_table, build_metrics_frame
from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.ontology.arrays import BoolArray, FloatArray, IntArray
from ontogauge.ontology.components import label_components
from ontogauge.ontology.model import EDGE_KIND, NAME_ROLES, PROPERTY_KIND, Ontology
from ontogauge.runtime.json_types import JsonObject
from ontogauge.runtime.validation import StringList

# Fields whose key in the JSON output differs from their name.
_JSON_KEYS = {"unsupported_axiom_count": "beyond_reasoner"}


@dataclass(frozen=True)
class OntologyStats:
    """The result of `stats`.

    Counts describe the file itself. Shape and coverage metrics describe its concepts in the inferred hierarchy.
    The mean of an empty set is 0.

    Attributes:
        file: The path or URL of the ontology.
        syntax: The detected syntax.
        triples: Number of statements in the file.
        classes: Number of classes declared in the file, deprecated ones included.
        deprecated: Number of classes marked obsolete.
        imported_classes: Number of further classes from imports.
        concepts: Number of active classes, and of undeclared endpoints of their edges.
        is_a_edges: Number of asserted edges to a named parent.
        individuals: Number of instances of classes.
        relations: Number of properties of all kinds.
        properties: Property count by kind (object, data, annotation, plain).
        edges: Edge count of the concept graph, by kind.
        granularity: Mean number of direct sub-properties per object or plain property.
        roots: Number of concepts without a parent.
        leaves: Number of concepts without a child.
        components: Number of connected components of the concept graph.
        isolated: Number of components of size 1.
        max_depth: Number of is-a edges on the longest path from any concept to a root.
        mean_depth: Mean length of each concept's longest path to a root.
        max_branching: Largest number of children of a concept.
        mean_branching: Mean number of children per non-leaf concept.
        multiple_inheritance: Fraction of the concepts that have several parents.
        definition_coverage: Fraction of the concepts that have a definition.
        synonym_coverage: Fraction of the concepts that have a synonym.
        inferred_parents: Number of direct is-a edges that are not asserted; None without reasoning.
        unsatisfiable: Number of unsatisfiable classes; None without reasoning.
        unsupported_axiom_count: Number of axioms that the reasoner ignored wholly or partly; None without reasoning.
        relation_table: One row per object or plain property: `id`, `label`, `parents` (ids), `sub_properties`
            (direct count) and `edges` (uses in the concept graph), sorted by the last two, descending.
    """

    file: str
    syntax: str
    triples: int
    classes: int
    deprecated: int
    imported_classes: int
    concepts: int
    is_a_edges: int
    individuals: int
    relations: int
    properties: dict[str, int]
    edges: dict[str, int]
    granularity: float
    roots: int
    leaves: int
    components: int
    isolated: int
    max_depth: int
    mean_depth: float
    max_branching: int
    mean_branching: float
    multiple_inheritance: float
    definition_coverage: float
    synonym_coverage: float
    inferred_parents: int | None
    unsatisfiable: int | None
    unsupported_axiom_count: int | None
    relation_table: pl.DataFrame = field(repr=False, compare=False)

    @property
    def table(self) -> pl.DataFrame:
        """One row with `file` and a column per metric, as `stats --output` writes it."""
        return build_metrics_frame([self.to_dict()], STATS_METRICS)

    def to_dict(self) -> JsonObject:
        """Return all fields except `relation_table` as JSON-serializable values."""
        field_names = [attribute.name for attribute in fields(self) if attribute.name != "relation_table"]
        return {_JSON_KEYS.get(name, name): getattr(self, name) for name in field_names}

    def _repr_html_(self) -> str:
        return build_comparison_table([self.to_dict()], STATS_METRICS).to_html()


def stats(
    ontology: OntologySource, *, root: StringList | None = None, **load_options: Unpack[LoadOptions]
) -> OntologyStats:
    """Count classes, properties and edges, and describe the hierarchy. Without classes, warn and return zeros.

    Args:
        ontology: an `Ontology`, or the path or URL of one.
        root: the ids or names of terms. Use only these terms and their descendants.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    ontology = as_ontology(ontology, load_options, root)
    try:
        ontology.require_concepts()
    except OntogaugeError as error:
        emit_warning(str(error))
    counts, hierarchy, inference = ontology.counts, ontology.hierarchy, ontology.inference
    # Use the condensation, so that equivalent classes do not count as each other's parents and children.
    parent_counts, child_counts = (
        adjacency.row_lengths[hierarchy.scc_representatives]
        for adjacency in (hierarchy.condensation.parents, hierarchy.condensation.children)
    )
    property_counts = _count_by_kind(ontology.properties.filter(~pl.col("imported"))["kind"], PROPERTY_KIND)
    relation_table = _build_relation_table(ontology)
    component_sizes = np.bincount(label_components(ontology.adjacency))
    synonyms = ontology.texts.filter(pl.col("role").is_in(NAME_ROLES[1:]))
    return OntologyStats(
        file=ontology.source,
        syntax=ontology.syntax,
        triples=counts.triples,
        classes=counts.classes,
        deprecated=counts.deprecated,
        imported_classes=counts.imported_classes,
        concepts=len(ontology),
        is_a_edges=counts.is_a_edges,
        individuals=counts.individuals,
        relations=sum(property_counts.values()),
        properties=property_counts,
        edges=_count_by_kind(ontology.edges["kind"], EDGE_KIND),
        granularity=_compute_mean(relation_table["sub_properties"].to_numpy()),
        roots=len(hierarchy.roots),
        leaves=int((child_counts == 0).sum()),
        components=len(component_sizes),
        isolated=int((component_sizes == 1).sum()),
        max_depth=int(hierarchy.depths.max(initial=0)),
        mean_depth=_compute_mean(hierarchy.depths),
        max_branching=int(child_counts.max(initial=0)),
        mean_branching=_compute_mean(child_counts[child_counts > 0]),
        multiple_inheritance=_compute_mean(parent_counts > 1),
        definition_coverage=_compute_mean(ontology.definitions.is_not_null().to_numpy()),
        synonym_coverage=synonyms["concept"].n_unique() / max(len(ontology), 1),
        inferred_parents=_count_inferred_parents(ontology) if inference else None,
        unsatisfiable=len(inference.unsatisfiable) if inference else None,
        unsupported_axiom_count=inference.unsupported_axiom_count if inference else None,
        relation_table=relation_table,
    )


def _count_inferred_parents(ontology: Ontology) -> int:
    """Count the direct is-a edges that are not asserted, excluding those between equivalent classes."""
    hierarchy, asserted_hierarchy = ontology.hierarchy, ontology.asserted_hierarchy
    if hierarchy is asserted_hierarchy:
        return 0
    children, parents = hierarchy.parents.row_indices, hierarchy.parents.indices
    is_strict = hierarchy.scc_representatives[children] != hierarchy.scc_representatives[parents]
    return int((is_strict & ~asserted_hierarchy.parents.contains_values(children, parents)).sum())


def _compute_mean(values: FloatArray | IntArray | BoolArray) -> float:
    return float(values.mean()) if len(values) else 0.0


def _count_by_kind(kinds: pl.Series, kind_enum: pl.Enum) -> dict[str, int]:
    return {kind: int((kinds == kind).sum()) for kind in kind_enum.categories}


def _build_relation_table(ontology: Ontology) -> pl.DataFrame:
    relations = ontology.properties.filter(pl.col("kind").is_in(["object", "plain"]), ~pl.col("deprecated"))
    compress = ontology.prefixes.compress_iris

    def count_occurrences(iris: pl.Series) -> pl.Series:
        """Return, per row of `relations`, the number of times its IRI occurs in `iris`."""
        counts = iris.drop_nulls().rename("iri").value_counts()
        return relations.join(counts, on="iri", how="left", maintain_order="left")["count"].fill_null(0)

    parent_iris = relations["parents"].explode().drop_nulls()
    curie_by_iri = dict(zip(parent_iris, compress(parent_iris), strict=True))
    table = relations.select(
        id=compress(relations["iri"]),
        label="label",
        parents=pl.col("parents").list.eval(pl.element().replace(curie_by_iri)),
        sub_properties=count_occurrences(parent_iris),
        edges=count_occurrences(ontology.edges["relation"]),
    )
    return table.sort("sub_properties", "edges", descending=True, maintain_order=True)
