"""Changes in entailments between two releases: inferred parents and unsatisfiable classes."""

import polars as pl

from ontogauge.changes.name_resolver import is_active
from ontogauge.ontology.model import Ontology
from ontogauge.reasoning.taxonomy import SUBCLASS_OF_CURIE, build_taxonomy_table

_EDGE_SCHEMA = {"iri": pl.String, "predicate": pl.String, "parent_id": pl.String}


def diff_inferred_parents(old: Ontology, new: Ontology) -> pl.DataFrame:
    """Return `iri`, `change` (gained or lost), `predicate` and `parent_id` (an IRI) of the changed inferences.

    An inferred direct parent or equivalent class counts only if the other release does not entail it. So a parent is
    not lost when a new class is inserted below it, and not gained when its assertion is removed.
    """
    gained = _drop_entailed_edges(_get_inferred_edges(new), old).with_columns(change=pl.lit("gained"))
    lost = _drop_entailed_edges(_get_inferred_edges(old), new).with_columns(change=pl.lit("lost"))
    # An inactive term trivially loses its parents, and an unsatisfiable one is reported separately.
    edges = pl.concat([gained, lost])
    edges = edges.filter(is_active(new, edges["iri"]), ~pl.col("iri").is_in(_get_unsatisfiable_iris(new).implode()))
    return edges.select("iri", "change", "predicate", "parent_id")


def diff_unsatisfiable(old: Ontology, new: Ontology) -> pl.DataFrame:
    """Return `iri` and `change`: "new" for a newly unsatisfiable class, "resolved" for a newly satisfiable one."""
    old_classes, new_classes = (_get_unsatisfiable_iris(ontology).to_frame("iri") for ontology in (old, new))
    resolved = old_classes.join(new_classes, on="iri", how="anti")
    return pl.concat(
        [
            new_classes.join(old_classes, on="iri", how="anti").with_columns(change=pl.lit("new")),
            resolved.filter(is_active(new, resolved["iri"])).with_columns(change=pl.lit("resolved")),
        ]
    )


def _get_unsatisfiable_iris(ontology: Ontology) -> pl.Series:
    return ontology.iris.gather([] if ontology.inference is None else ontology.inference.unsatisfiable)


def _get_inferred_edges(ontology: Ontology) -> pl.DataFrame:
    if ontology.inference is None or ontology.inference.is_a_edges is None:
        return pl.DataFrame(schema=_EDGE_SCHEMA)
    edges, iris = build_taxonomy_table(ontology).filter(~pl.col("asserted")).drop_nulls("target"), ontology.iris
    return edges.select(
        iri=iris.gather(edges["source"]),
        predicate=pl.col("predicate").cast(pl.String),
        parent_id=iris.gather(edges["target"]),
    )


def _drop_entailed_edges(edges: pl.DataFrame, ontology: Ontology) -> pl.DataFrame:
    """Return the `edges` that `ontology` does not entail."""
    if edges.is_empty():  # Avoids computing the transitive closure.
        return edges
    concepts = ontology.iris.to_frame().with_row_index()
    indexed_edges = edges.join(concepts.rename({"index": "child"}), on="iri")
    indexed_edges = indexed_edges.join(concepts, left_on="parent_id", right_on="iri")
    children, parents = indexed_edges["child"].to_numpy(), indexed_edges["index"].to_numpy()
    is_subsumed = ontology.hierarchy.is_descendant_of
    is_subclass_edge = (indexed_edges["predicate"] == SUBCLASS_OF_CURIE).to_numpy()
    is_entailed = is_subsumed(children, parents) & (is_subclass_edge | is_subsumed(parents, children))
    return edges.join(indexed_edges.filter(is_entailed), on=edges.columns, how="anti")
