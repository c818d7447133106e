"""Term-level changes: additions, deprecations, merges, removals, and changed labels, definitions or parents."""

import polars as pl

from ontogauge.ontology.model import Ontology
from ontogauge.ontology.vocabulary import OBO_IN_OWL

_IRI = pl.col("iri")


def diff_terms(old: Ontology, new: Ontology) -> dict[str, pl.DataFrame]:
    """Return `ChangeSet.term_tables` with IRIs instead of ids. Terms are the declared concepts, matched by IRI."""
    old_terms, new_terms = (
        ontology.concepts.filter("declared").select("iri", "label", "definition") for ontology in (old, new)
    )
    inactive = _subtract_terms(old_terms, new_terms).select("iri", "label")
    merged = (
        inactive.join(_find_merges(new), on="iri")
        if inactive.height
        else inactive.with_columns(into_id="iri", into_label="label")
    )
    unmerged = _subtract_terms(inactive, merged)
    deprecated = unmerged.join(new.deprecated.select("iri", "replaced_by", "consider"), on="iri")
    common_terms = new_terms.join(old_terms.rename({"label": "old_label", "definition": "old_definition"}), on="iri")
    redefined = common_terms.filter(pl.col("definition").ne_missing(pl.col("old_definition")))
    return {
        "added": _subtract_terms(new_terms, old_terms).select("iri", "label"),
        "deprecated": deprecated,
        "merged": merged,
        "removed": _subtract_terms(unmerged, deprecated),
        "renamed": common_terms.filter(pl.col("label") != pl.col("old_label")).select("iri", "label", "old_label"),
        "redefined": redefined.select("iri", "label", "old_definition", new_definition="definition"),
        "moved": _find_moved_terms(old, new, common_terms.select("iri", "label"), merged),
    }


def get_alternative_ids(ontology: Ontology) -> pl.DataFrame:
    """Return each alternative id as `iri`, and the IRI of the active or deprecated term that lists it as `into_id`."""
    annotations = ontology.annotations.filter(pl.col("property") == OBO_IN_OWL + "hasAlternativeId")
    return annotations.select(
        iri=ontology.prefixes.expand_curies(annotations["value"].str.strip_chars()), into_id="subject"
    )


def _subtract_terms(terms: pl.DataFrame, excluded_terms: pl.DataFrame) -> pl.DataFrame:
    return terms.join(excluded_terms, on="iri", how="anti")


def _find_merges(ontology: Ontology) -> pl.DataFrame:
    """Return `iri`, `into_id` and `into_label` of each merge.

    OBO records a merge on the target, which may have been deprecated since; OWL records it on the merged term.
    """
    targets = pl.concat(
        table.select(into_id="iri", into_label=pl.col("label").fill_null(""))
        for table in (ontology.concepts, ontology.deprecated)
    )
    owl_merges = ontology.deprecated.filter("merged").select("iri", into_id="replaced_by").explode("into_id")
    return (
        pl.concat([get_alternative_ids(ontology), owl_merges])
        .filter(pl.col("into_id") != _IRI)
        .unique()
        .join(targets, on="into_id")
    )


def _find_moved_terms(old: Ontology, new: Ontology, common_terms: pl.DataFrame, merges: pl.DataFrame) -> pl.DataFrame:
    """Return the `common_terms` whose asserted parents differ after applying `merges` to the old parents."""
    old_edges, new_edges = _get_asserted_parents(old), _get_asserted_parents(new)
    expected_edges = old_edges.join(merges.select("into_id", parent="iri"), on="parent", how="left")
    expected_edges = expected_edges.select("iri", parent=pl.coalesce("into_id", "parent"))
    expected_edges = expected_edges.filter(pl.col("parent") != _IRI)
    changed_edges = pl.concat(
        [
            left.join(right, on=left.columns, how="anti")
            for left, right in ((expected_edges, new_edges), (new_edges, expected_edges))
        ]
    )
    moved = common_terms.join(changed_edges, on="iri", how="semi")
    for column, edges in (("old_parents", old_edges), ("new_parents", new_edges)):
        parents = edges.join(moved, on="iri", how="semi").group_by("iri").agg(pl.col("parent").sort().alias(column))
        moved = moved.join(parents, on="iri", how="left").with_columns(pl.col(column).fill_null([]))
    return moved


def _get_asserted_parents(ontology: Ontology) -> pl.DataFrame:
    """Return `iri` and `parent` of the asserted is-a edges, including edges to deprecated parents."""
    parents = ontology.asserted_hierarchy.parents
    active_edges = pl.DataFrame(
        {"iri": ontology.iris.gather(parents.row_indices), "parent": ontology.iris.gather(parents.indices)}
    )
    deprecated_edges = ontology.deprecated_edges.filter(pl.col("kind") == "is_a").select(iri="source", parent="target")
    return pl.concat([active_edges, deprecated_edges])
