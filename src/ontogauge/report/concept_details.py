"""Collect the texts that pages show about concepts: synonyms, alternative ids, parents and edge types."""

import polars as pl

from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.ids import OBO
from ontogauge.ontology.model import Ontology
from ontogauge.ontology.relations import get_relation_labels
from ontogauge.report.tables import truncate_text


def collect_synonyms(ontology: Ontology, concepts: IntArray) -> pl.Series:
    """Return, for each of `concepts`, the list of its names other than its label."""
    names = ontology.names.filter(pl.col("text") != ontology.labels.gather(ontology.names["concept"]))
    return _group_texts_by_concept(concepts, names["concept"], names["text"])


def collect_alternative_ids(ontology: Ontology, concepts: IntArray) -> pl.Series:
    """Return, for each of `concepts`, the list of the ids that were merged into it."""
    alternative_ids = ontology.alternative_ids
    curies = ontology.prefixes.compress_iris(alternative_ids["iri"])
    return _group_texts_by_concept(concepts, alternative_ids["concept"], curies)


def build_concept_details(ontology: Ontology, concepts: IntArray) -> pl.DataFrame:
    """Return one row per concept: `id`, `label`, `definition`, and the lists `synonyms`, `parents` and `xrefs`."""
    row_indices, parent_indices = ontology.hierarchy.parents.gather_rows(concepts)
    parent_labels = ontology.labels.gather(parent_indices)
    xrefs = ontology.texts.filter(pl.col("role") == "xref")
    return ontology.concepts[concepts].select(
        ontology.ids.gather(concepts),
        truncate_text(pl.col("label", "definition")),
        synonyms=collect_synonyms(ontology, concepts),
        parents=_group_texts_by_concept(concepts, pl.Series(concepts[row_indices]), parent_labels),
        xrefs=_group_texts_by_concept(concepts, xrefs["concept"], xrefs["text"]),
    )


def list_namespaces(*ontologies: Ontology) -> list[tuple[str, str]]:
    """Return the (id prefix, namespace IRI) pairs of `ontologies`, longest namespace first.

    A prefix includes its colon. That of the OBO namespace is empty.
    """
    prefix_by_namespace = {
        namespace: f"{prefix}:"
        for ontology in ontologies
        for prefix, namespace in reversed(ontology.prefixes.namespaces.items())
    }
    pairs = ((prefix, namespace) for namespace, prefix in (prefix_by_namespace | {OBO: ""}).items())
    return sorted(pairs, key=lambda pair: -len(pair[1]))


def format_edge_types(ontology: Ontology, edges: pl.DataFrame) -> pl.Series:
    """Return a label such as "is a" or "part of" for each of `edges`, which are rows of `Ontology.inferred_edges`."""
    names = get_relation_labels(ontology).select(relation="iri", name="label").unique("relation", keep="first")
    kind, relation = pl.col("kind"), pl.col("relation")
    is_genus = (kind == "definition") & relation.str.ends_with("#intersectionOf")
    name = pl.when((kind == "is_a") | is_genus).then(pl.lit("is a")).otherwise(pl.col("name"))
    suffix = kind.replace_strict({"definition": " (by definition)", "domain_range": " (domain to range)"}, default="")
    is_asserted = ontology.asserted_hierarchy.parents.contains_values(
        edges["source"].to_numpy(), edges["target"].to_numpy()
    )
    suffix = pl.when((kind == "is_a") & ~pl.Series(is_asserted)).then(pl.lit(" (inferred)")).otherwise(suffix)
    return edges.join(names, on="relation", how="left", maintain_order="left").select(name + suffix).to_series()


def _group_texts_by_concept(concepts: IntArray, text_concepts: pl.Series, texts: pl.Series) -> pl.Series:
    """Return, for each of `concepts`, its distinct `texts` in order. `text_concepts` has the concept of each text."""
    keys = pl.Series("concept", concepts, pl.UInt32)
    rows = pl.DataFrame({"concept": text_concepts.cast(pl.UInt32), "text": texts})
    rows = rows.filter(pl.col("concept").is_in(keys.implode())).with_columns(truncate_text(pl.col("text")))
    text_lists = rows.group_by("concept").agg(pl.col("text").unique(maintain_order=True))
    return keys.to_frame().join(text_lists, on="concept", how="left", maintain_order="left")["text"].fill_null([])
