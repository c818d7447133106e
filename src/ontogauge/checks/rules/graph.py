"""Rules on the edges of the concept graph."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ontogauge.checks.registry import PATH_SEPARATOR, build_findings
from ontogauge.checks.rules.context import RuleContext, is_in
from ontogauge.checks.rules.skos import get_top_concepts
from ontogauge.checks.rules.traversal import ELIDED_NODES, find_disjointness_violations, find_redundant_edge_paths
from ontogauge.checks.scope import extract_namespace, match_ontology_prefix
from ontogauge.ontology.arrays import BoolArray, IntArray, RaggedArray
from ontogauge.ontology.components import label_components
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.formatting import format_list

if TYPE_CHECKING:
    from ontogauge.similarity.context import Embedding

_SUBCLASS_OF_CURIE = "rdfs:subClassOf"
_MAX_LISTED_CYCLE_MEMBERS = 10
_AGREEMENT_THRESHOLD = 0.25
# Caps the reported edges where texts predict the structure poorly, as in a species taxonomy.
_MAX_UNRELATED_FRACTION = 0.01
_VALUE = pl.col("value")


def check_graph(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of the graph rules.

    A finding about a group of concepts has a local concept as its subject if the group contains one.
    """
    ontology = context.ontology
    is_local = (
        ontology.concepts.select(context.scope.is_local(pl.col("iri")) & pl.col("declared")).to_series().to_numpy()
    )
    is_top_concept = ontology.iris.is_in(get_top_concepts(context).implode()).to_numpy()
    yield _find_undeclared_references(context)
    yield _find_missing_superclasses(context, is_local & ~is_top_concept)
    yield _find_cycles(ontology, is_local)
    yield _find_detached_components(ontology, is_local, is_top_concept)
    if "redundant_subclass" in context.enabled_rules:
        yield _find_redundant_edges(ontology)
    if ontology.inference is None and ontology.disjoint_sets.height:
        yield _find_disjoint_ancestors(ontology)
    if "multiple_asserted_superclasses" in context.enabled_rules:
        multi_parent_edges = ontology.edges.filter(kind="is_a").filter(pl.col("source").is_duplicated())
        yield _build_edge_findings("multiple_asserted_superclasses", ontology, multi_parent_edges)


def check_edge_agreement(embedding: "Embedding") -> Iterator[pl.DataFrame]:
    """Yield `unrelated_edge` findings: edges between labelled concepts with low mutual-attention text agreement."""
    if embedding.joint_embedding is None or not len(agreement := embedding.joint_embedding.edge_cosines):
        return
    ontology = embedding.ontology
    is_outlier = agreement <= min(_AGREEMENT_THRESHOLD, float(np.quantile(agreement, _MAX_UNRELATED_FRACTION)))
    labelled_concepts = ontology.texts.filter(pl.col("role") == "label")["concept"].implode()
    sources, targets = embedding.edges[:, is_outlier].astype(np.uint32)
    outliers = pl.DataFrame({"source": sources, "target": targets})
    outliers = outliers.filter(pl.all_horizontal(pl.all().is_in(labelled_concepts)))
    unrelated_edges = ontology.edges.join(outliers, on=outliers.columns, how="semi")
    yield _build_edge_findings("unrelated_edge", ontology, unrelated_edges)


def _build_edge_findings(rule: str, ontology: Ontology, edges: pl.DataFrame) -> pl.DataFrame:
    source_iris, target_iris = (ontology.iris.gather(endpoints) for endpoints in edges["source", "target"])
    compress = ontology.prefixes.compress_iris
    rows = pl.DataFrame({"iri": source_iris, "relation": compress(edges["relation"]), "value": compress(target_iris)})
    return build_findings(rule, rows, pl.col("relation"), _VALUE)


def _build_concept_findings(rule: str, ontology: Ontology, concepts: IntArray, values: Iterable[str]) -> pl.DataFrame:
    rows = pl.DataFrame({"iri": ontology.iris.gather(concepts), "value": pl.Series(list(values), dtype=pl.String)})
    return build_findings(rule, rows, _SUBCLASS_OF_CURIE, _VALUE)


def _find_undeclared_references(context: RuleContext) -> pl.DataFrame:
    """Report edges to undeclared local terms. Other undeclared terms may belong to an ontology that is not loaded."""
    ontology, scope = context.ontology, context.scope
    iri, concepts = pl.col("iri"), ontology.concepts.with_row_index("target")
    undeclared = concepts.filter(declared=False)
    individual_iris = context.get_axioms_about(undeclared["iri"]).filter(kind="ClassAssertion")["iri"]
    undeclared = undeclared.filter(~is_in(individual_iris))
    if scope.prefixes or not undeclared.height:
        undeclared = undeclared.filter(scope.is_local(iri))
    else:
        main_namespaces = (
            concepts.filter("declared", imported=False).select(extract_namespace(iri).mode().implode()).to_series()
        )
        has_ontology_prefix = match_ontology_prefix(ontology, undeclared["iri"]).is_not_null()
        undeclared = undeclared.filter(extract_namespace(iri).is_in(main_namespaces) | has_ontology_prefix)
    dangling_edges = ontology.edges.join(undeclared, on="target", how="semi")
    return _build_edge_findings("undeclared_reference", ontology, dangling_edges)


def _find_missing_superclasses(context: RuleContext, needs_parent: BoolArray) -> pl.DataFrame:
    """Report classes with neither an inferred nor an asserted superclass. As in ROBOT, `owl:Thing` counts as one."""
    ontology = context.ontology
    is_root = (ontology.hierarchy.depths == 0) & (ontology.asserted_hierarchy.parents.row_lengths == 0)
    # Deprecated classes are candidates too: OBO tools treat one as active unless its flag is an xsd:boolean.
    roots = context.described_entities.filter(
        is_in(pl.concat([ontology.iris.filter(needs_parent & is_root), ontology.deprecated["iri"]]))
    )
    iris_with_superclass = context.get_axioms_about(roots["iri"]).filter(kind="SubClassOf")["iri"]
    return build_findings("missing_superclass", roots.filter(~is_in(iris_with_superclass)), _SUBCLASS_OF_CURIE)


def _select_representatives(group_labels: IntArray, is_local: BoolArray, depths: IntArray) -> IntArray:
    """Return one index per distinct group label, in label order: the shallowest member, preferring local ones."""
    order = np.lexsort((depths, ~is_local, group_labels))
    return order[np.unique(group_labels[order], return_index=True)[1]]


def _find_cycles(ontology: Ontology, is_local: BoolArray) -> pl.DataFrame:
    """Report each self-loop and non-trivial strongly connected component of the asserted hierarchy once."""
    scc_labels = ontology.asserted_hierarchy.scc_representatives
    self_loops = ontology.edges.filter(pl.col("kind") == "is_a", pl.col("source") == pl.col("target"))
    members = np.union1d(np.flatnonzero(np.bincount(scc_labels)[scc_labels] > 1), self_loops["source"].to_numpy())
    subjects = members[_select_representatives(scc_labels[members], is_local[members], members)]
    cycles = RaggedArray.from_pairs(scc_labels[members], members, len(ontology))

    def format_cycle(cycle: IntArray) -> str:
        return format_list(ontology.ids.gather(cycle).to_list(), _MAX_LISTED_CYCLE_MEMBERS, format_item=str)

    values = (format_cycle(cycles[label]) for label in scc_labels[subjects])
    return _build_concept_findings("subclass_cycle", ontology, subjects, values)


def _find_detached_components(ontology: Ontology, is_local: BoolArray, is_top_concept: BoolArray) -> pl.DataFrame:
    """Report connected components other than the main one and those that contain a SKOS top concept."""
    asserted, inferred = ontology.adjacency, ontology.hierarchy.parents
    sources = np.concatenate((asserted.row_indices, inferred.row_indices, inferred.indices))
    targets = np.concatenate((asserted.indices, inferred.indices, inferred.row_indices))
    component_labels = label_components(RaggedArray.from_pairs(sources, targets, len(ontology)))
    representatives = _select_representatives(component_labels, is_local, ontology.hierarchy.depths)
    sizes = np.bincount(component_labels)
    # The main component has the most local concepts, even if an imported component is larger.
    detached_labels = np.lexsort((representatives, -sizes, -np.bincount(component_labels, is_local)))[1:]
    detached_labels = detached_labels[~np.isin(detached_labels, component_labels[is_top_concept])]
    values = (f"{size} concept{'s' * (size > 1)}" for size in sizes[detached_labels].tolist())
    return _build_concept_findings("detached_component", ontology, representatives[detached_labels], values)


def _find_redundant_edges(ontology: Ontology) -> pl.DataFrame:
    paths = find_redundant_edge_paths(ontology.asserted_hierarchy)
    ids = ontology.ids.to_list() if paths else []
    values = (
        PATH_SEPARATOR.join("..." if concept == ELIDED_NODES else ids[concept] for concept in path) for path in paths
    )
    return _build_concept_findings("redundant_subclass", ontology, np.array([path[0] for path in paths], int), values)


def _find_disjoint_ancestors(ontology: Ontology) -> pl.DataFrame:
    members = ontology.disjoint_sets
    set_memberships = RaggedArray.from_pairs(members["concept"].to_numpy(), members["set"].to_numpy(), len(ontology))
    concepts, first_ancestors, second_ancestors = find_disjointness_violations(ontology.hierarchy, set_memberships)
    values = ontology.ids.gather(first_ancestors) + " and " + ontology.ids.gather(second_ancestors)
    return _build_concept_findings("disjoint_ancestors", ontology, concepts, values)
