"""The baseline entropies of the EAPB paper, in bits. Each is None for a graph without edges."""

import numpy as np
import polars as pl

from ontogauge.assessment.entropy.eapb import compute_shannon_entropy
from ontogauge.ontology.components import label_components
from ontogauge.ontology.ids import is_builtin_iri
from ontogauge.ontology.model import Ontology


def compute_degree_entropy(ontology: Ontology) -> float | None:
    """Return the entropy of Calmet and Daemi, in which a concept's probability is proportional to its degree."""
    return compute_shannon_entropy(ontology.adjacency.row_lengths)


def compute_typed_degree_entropy(ontology: Ontology) -> float | None:
    """Return the entropy of Doran et al.: the degree entropy of the OWL, RDFS and SKOS edges plus that of the rest."""
    endpoints = ("source", "target")
    edges = ontology.edges.filter(pl.col("source") != pl.col("target")).select(
        low=pl.min_horizontal(endpoints),
        high=pl.max_horizontal(endpoints),
        is_built_in=is_builtin_iri(pl.col("relation")),
    )
    partitions = edges.unique().partition_by("is_built_in", include_key=False)
    if not partitions:
        return None
    return sum(compute_shannon_entropy(np.bincount(partition.to_numpy().ravel())) or 0.0 for partition in partitions)


def compute_connectivity_entropy(ontology: Ontology) -> float | None:
    """Return equation 9 of the paper: a concept's probability is proportional to the number of others it reaches."""
    component_labels = label_components(ontology.adjacency)
    return compute_shannon_entropy(np.bincount(component_labels)[component_labels] - 1)
