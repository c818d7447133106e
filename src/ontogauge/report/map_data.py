"""Build the data of the assessment page's concept map: coordinates, texts, typed edges and colorings."""

from typing import Any

import numpy as np
import polars as pl

from ontogauge.assessment.assessor import Assessment
from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.model import Ontology
from ontogauge.report.coloring import (
    Coloring,
    build_branch_coloring,
    build_component_coloring,
    build_finding_coloring,
    compute_subtree_sizes,
)
from ontogauge.report.concept_details import (
    collect_alternative_ids,
    collect_synonyms,
    format_edge_types,
    list_namespaces,
)
from ontogauge.report.tables import truncate_text
from ontogauge.report.tsne import compute_tsne_layout

MAX_POINTS = 20_000
_MAX_CONCEPTS_PER_POINT = 2.5  # Concepts that are included but not plotted can still be searched.
_MAX_EDGES_PER_POINT = 8
_MAX_NEIGHBOURS_PER_REFERENCED_CONCEPT = 8
_RESOLUTION = 10_000  # Coordinates are integers from 0 to this.


def build_map_data(assessment: Assessment, referenced_ids: pl.Series, max_points: int) -> dict[str, Any]:
    """Return the columns that `concept_map.js` and `explorer.js` read, with one entry per included concept.

    A random sample of `max_points` concepts is plotted; the others have the coordinates -1. If not all concepts can
    be included, those in `referenced_ids` have priority.
    """
    ontology = assessment.ontology
    plotted_indices = np.sort(np.random.default_rng(assessment.seed).permutation(len(ontology))[:max_points])
    subtree_sizes = compute_subtree_sizes(ontology.hierarchy)
    max_concepts = int(_MAX_CONCEPTS_PER_POINT * max_points)
    included_indices = _select_concepts(ontology, plotted_indices, referenced_ids, subtree_sizes, max_concepts)
    coordinates = np.full((len(included_indices), 2), -1)
    unit_coordinates = compute_tsne_layout(assessment.vectors[plotted_indices], assessment.seed)
    coordinates[np.searchsorted(included_indices, plotted_indices)] = np.rint(unit_coordinates * _RESOLUTION)
    texts = ontology.concepts[included_indices].select(truncate_text(pl.col("label", "definition")))
    colorings = [
        build_branch_coloring(ontology),
        build_component_coloring(ontology),
        build_finding_coloring(ontology, assessment.findings),
    ]
    endpoints = ontology.inferred_edges["source", "target"].to_numpy().ravel()
    return {
        "conceptCount": len(ontology),
        "pointCount": len(plotted_indices),
        "resolution": _RESOLUTION,
        "ids": ontology.ids.gather(included_indices).to_list(),
        "labels": texts["label"].to_list(),
        "definitions": texts["definition"].to_list(),
        "synonyms": collect_synonyms(ontology, included_indices).to_list(),
        "alternativeIds": collect_alternative_ids(ontology, included_indices).to_list(),
        "namespaces": list_namespaces(ontology),
        "x": coordinates[:, 0].tolist(),
        "y": coordinates[:, 1].tolist(),
        "subtreeSizes": subtree_sizes[included_indices].tolist(),
        "degrees": np.bincount(endpoints, minlength=len(ontology))[included_indices].tolist(),
        "edges": _build_edge_data(ontology, included_indices, _MAX_EDGES_PER_POINT * max_points),
        "colorings": [_build_coloring_data(coloring, included_indices) for coloring in colorings],
    }


def _select_concepts(
    ontology: Ontology, plotted_indices: IntArray, referenced_ids: pl.Series, subtree_sizes: IntArray, max_concepts: int
) -> IntArray:
    """Return the sorted indices of at most `max_concepts` concepts.

    In order of priority: those plotted, those referenced, the parents of both, the neighbours of those referenced,
    and those with the largest subtrees.
    """
    references = referenced_ids.to_frame().join(
        ontology.ids.to_frame().with_row_index(), on="id", maintain_order="left"
    )
    referenced_indices = references["index"].to_numpy().astype(np.int64)
    indices_by_priority = [
        plotted_indices,
        referenced_indices,
        ontology.hierarchy.parents.gather_rows(np.concatenate([referenced_indices, plotted_indices]))[1],
        ontology.adjacency.gather_rows(referenced_indices, max_per_row=_MAX_NEIGHBOURS_PER_REFERENCED_CONCEPT)[1],
        np.argsort(-subtree_sizes, kind="stable")[:max_concepts],
    ]
    distinct_indices = pl.Series(np.concatenate(indices_by_priority)).unique(maintain_order=True)
    return distinct_indices.head(max_concepts).sort().to_numpy()


def _build_edge_data(ontology: Ontology, included_indices: IntArray, max_edges: int) -> dict[str, Any]:
    """Return at most `max_edges` edges between included concepts, is-a first. `typeIndices` index into `types`."""
    included_set = pl.Series(included_indices, dtype=pl.UInt32).implode()
    edges = ontology.inferred_edges.filter(pl.col("source").is_in(included_set), pl.col("target").is_in(included_set))
    edges = edges.sort("kind", maintain_order=True).head(max_edges)
    edge_types = format_edge_types(ontology, edges)
    distinct_types = edge_types.unique(maintain_order=True)
    endpoints = {
        column: np.searchsorted(included_indices, edges[column].to_numpy()).tolist() for column in ("source", "target")
    }
    type_indices = edge_types.cast(pl.Enum(distinct_types)).to_physical()
    return endpoints | {"typeIndices": type_indices.to_list(), "types": distinct_types.to_list()}


def _build_coloring_data(coloring: Coloring, included_indices: IntArray) -> dict[str, Any]:
    """Return `coloring` for the included concepts, with the remainder as the last group.

    The legend's counts cover the entire ontology. `membershipMasks` has, per concept, one bit for each group.
    """
    names, colors = [*coloring.group_names, coloring.remainder_name], [*coloring.colors, "dot-remainder"]
    group_indices = coloring.group_indices % len(names)
    membership_mask = np.vstack([coloring.membership_mask, coloring.group_indices < 0])
    counts = membership_mask.sum(1).tolist()
    legend = [
        {"name": name, "color": color, "count": count} for name, color, count in zip(names, colors, counts, strict=True)
    ]
    bitmasks = (1 << np.arange(len(names))) @ membership_mask[:, included_indices]
    return {
        "title": coloring.title,
        "legend": legend,
        "groupIndices": group_indices[included_indices].tolist(),
        "membershipMasks": bitmasks.tolist(),
    }
