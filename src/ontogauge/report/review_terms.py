"""Build the review page's data on each mapped ontology: its terms, its obsolete ids and its identity."""

import hashlib
import heapq
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from ontogauge.mappings.curation.mapped_ontology import MappedOntology
from ontogauge.mappings.curies import generate_curies
from ontogauge.ontology.model import Ontology
from ontogauge.report.concept_details import collect_synonyms, format_edge_types
from ontogauge.report.tables import truncate_text

# Terms per ontology that are included only for the search, in addition to those of the mappings.
MAX_UNMAPPED_TERMS = 100_000
# Terms per ontology that get `_DETAIL_COLUMNS`, which account for most of a page's size.
MAX_DETAILED_TERMS = 25_000
_MAX_EDGES_PER_TERM = 8
# Gives a Jaccard estimate with an error of about 0.09.
_SKETCH_SIZE = 32
_DETAIL_COLUMNS = ["definition", "parents", "relations"]


def build_ontology_data(
    mapped_ontology: MappedOntology, required_iris: pl.Series, prefixes: Mapping[str, str]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the data of `mapped_ontology` for `ontologies.js`, and `prefixes` extended by those of its ids.

    The terms in `required_iris` come first, in that order.
    """
    ontology, all_terms = mapped_ontology.ontology, mapped_ontology.entities
    required_terms = required_iris.to_frame("iri").join(all_terms, on="iri", maintain_order="left")
    unmapped_terms = all_terms.filter(~pl.col("iri").is_in(required_iris.implode()))
    terms = pl.concat([required_terms, unmapped_terms.head(MAX_UNMAPPED_TERMS)])
    ids, new_prefixes = generate_curies(terms["iri"], ontology.prefixes.declared, prefixes)
    concepts = terms.join(ontology.iris.to_frame().with_row_index("concept"), on="iri", maintain_order="left")
    synonyms = concepts.select("iri", synonyms=collect_synonyms(ontology, concepts["concept"].to_numpy()))
    edge_texts = pl.concat(
        [
            _format_concept_edges(concepts.head(MAX_DETAILED_TERMS), ontology),
            _format_property_and_individual_edges(ontology),
        ]
    )
    table = terms.join(synonyms, on="iri", how="left", maintain_order="left").join(
        edge_texts.unique("iri", keep="first"), on="iri", how="left", maintain_order="left"
    )
    summaries = mapped_ontology.describe_entities(terms["iri"]).select(
        "label", "fingerprint", table["synonyms"], id=ids
    )
    details = table.head(MAX_DETAILED_TERMS).with_columns(truncate_text(pl.col("definition"))).select(_DETAIL_COLUMNS)
    obsolete_ids = mapped_ontology.obsolete_ids.filter(
        pl.col("iri").is_null() | pl.col("iri").is_in(terms["iri"].implode())
    )
    data = {
        "iri": ontology.header.iri,
        "digest": ontology.digest,
        "sketch": [] if ontology.header.iri else _compute_minhash_sketch(all_terms["iri"] + " " + all_terms["label"]),
        "namespaces": mapped_ontology.namespaces.to_list(),
        "terms": summaries.to_dict(as_series=False) | details.to_dict(as_series=False),
        "obsoleteIds": obsolete_ids.select("obsolete_iri", "iri", "deprecation_status").head(MAX_UNMAPPED_TERMS).rows(),
        "omittedTermCount": all_terms.height - terms.height,
    }
    return data, {**prefixes, **new_prefixes}


def build_literals_data(texts: Sequence[str] | pl.Series) -> dict[str, Any]:
    """Return the data that replaces the source ontology's when the subjects are `texts`."""
    distinct_texts = list(dict.fromkeys(text for text in texts if text))
    digest = hashlib.sha256("\n".join(distinct_texts).encode()).hexdigest()
    return {
        "hasLiterals": True,
        "iri": None,
        "digest": digest,
        "sketch": _compute_minhash_sketch(distinct_texts),
        "terms": {"label": distinct_texts},
    }


def _compute_minhash_sketch(texts: Iterable[str]) -> list[int]:
    """Return the bottom-k hashes of `texts`, from which the page estimates the overlap of two files without an IRI."""
    return heapq.nsmallest(_SKETCH_SIZE, {zlib.crc32(text.encode()) for text in texts})


def _format_concept_edges(concepts: pl.DataFrame, ontology: Ontology) -> pl.DataFrame:
    """Return `iri`, and the string lists `parents` and `relations`, for those of `concepts` with outgoing edges."""
    edges = ontology.inferred_edges.filter(pl.col("source").is_in(concepts["concept"].implode()))
    edges = edges.with_columns(
        type=format_edge_types(ontology, edges), target_label=ontology.labels.gather(edges["target"])
    )
    is_parent = pl.col("kind") == "is_a"
    return edges.group_by(iri=pl.lit(ontology.iris).gather(pl.col("source"))).agg(
        parents=pl.col("target_label").filter(is_parent).head(_MAX_EDGES_PER_TERM),
        relations=pl.format("{}: {}", "type", "target_label").filter(~is_parent).head(_MAX_EDGES_PER_TERM),
    )


def _format_property_and_individual_edges(ontology: Ontology) -> pl.DataFrame:
    """Return the columns of `_format_concept_edges` for all properties and individuals."""
    labels = pl.concat([table.select("iri", "label") for table in (ontology.concepts, ontology.properties)])
    labels = labels.drop_nulls().unique("iri", keep="first")

    def format_labels(iri_list_column: str, prefix: str = "") -> pl.Expr:
        return pl.col(iri_list_column).list.eval(prefix + pl.element().replace(labels["iri"], labels["label"]))

    domains_and_ranges = pl.concat_list(format_labels("domains", "domain: "), format_labels("ranges", "range: "))
    tables = [ontology.properties.select("iri", format_labels("parents"), relations=domains_and_ranges)]
    if ontology.counts.individuals:
        tables.append(ontology.individuals.select("iri", relations=format_labels("types", "type: ")))
    return pl.concat(tables, how="diagonal")
