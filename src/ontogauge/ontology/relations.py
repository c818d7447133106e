"""Relation labels, and detection of part-of relations."""

import polars as pl

from ontogauge.ontology.ids import OBO, extract_local_name
from ontogauge.ontology.model import Ontology

_PART_OF = OBO + "BFO_0000050"


def get_relation_labels(ontology: Ontology) -> pl.DataFrame:
    """Return `iri` and `label` of each relation in `ontology.edges`, sorted. The label defaults to the local name."""
    relations = ontology.edges.select(iri=pl.col("relation").unique().cast(pl.String)).sort("iri")
    relations = relations.join(ontology.properties.select("iri", "label"), on="iri", how="left", maintain_order="left")
    # Files often use this relation without importing its label.
    part_of_label = pl.when(pl.col("iri") == _PART_OF).then(pl.lit("part of"))
    return relations.with_columns(label=pl.coalesce(part_of_label, "label", extract_local_name(pl.col("iri"))))


def find_part_of_relations(ontology: Ontology) -> list[str]:
    """Return the IRIs of the relations in `ontology.edges` whose label or local name ends in a form of "part of"."""
    conditions = (
        name.str.contains(r"(?i)part[ _-]?of$") for name in (pl.col("label"), extract_local_name(pl.col("iri")))
    )
    return get_relation_labels(ontology).filter(pl.any_horizontal(conditions))["iri"].to_list()
