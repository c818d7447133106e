"""Updating of retained rows to the current ontologies, with a review flag if an entity changed since curation."""

import polars as pl

from ontogauge.mappings.curation.mapped_ontology import NO_DEFINITION_FINGERPRINT, MappedOntology
from ontogauge.mappings.curation.resolution import MappedOntologyPair
from ontogauge.mappings.vocabulary import ENDPOINTS, REVIEW_NEEDED


def update_rows(rows: pl.DataFrame, ontologies: MappedOntologyPair, *, is_update: bool) -> pl.DataFrame:
    """Set the current labels and fingerprints, and append each change to `review_needed`, which only a user clears."""
    for endpoint, mapped_ontology in zip(ENDPOINTS, ontologies, strict=True):
        if mapped_ontology:
            rows = _update_endpoint(rows, endpoint, mapped_ontology, is_update)
    return rows


def _update_endpoint(
    rows: pl.DataFrame, endpoint: str, mapped_ontology: MappedOntology, is_update: bool
) -> pl.DataFrame:
    status, label, fingerprint = (pl.col(f"{endpoint}_{suffix}") for suffix in ("status", "label", "fingerprint"))
    current, compress = (
        mapped_ontology.describe_entities(rows[endpoint]),
        mapped_ontology.ontology.prefixes.compress_iris,
    )
    is_active = pl.col("is_in_scope") & current["kind"].is_not_null()
    is_same_entity = is_active & (status == "live")
    original_entity = pl.concat_str(
        compress(rows[f"{endpoint}_original_iri"]), "'" + label + "'", separator=" ", ignore_nulls=True
    )
    suggested_iris = rows[f"{endpoint}_consider"].explode().drop_nulls().unique()
    suggestions = (
        pl.col(f"{endpoint}_consider")
        .list.eval(pl.element().replace(suggested_iris, compress(suggested_iris)))
        .list.join(" or ")
    )
    has_same_definition = mapped_ontology.has_fingerprint(rows[endpoint], rows[f"{endpoint}_fingerprint"])
    is_redefined = is_same_entity & fingerprint.is_not_null() & ~has_same_definition
    is_renamed = is_same_entity & ~mapped_ontology.has_label(rows[endpoint], rows[f"{endpoint}_label"])
    # Outside an update, a missing id may be a typo.
    removed_iris = mapped_ontology.find_removed_iris(rows.filter((status == "missing") & is_update)[endpoint])
    conditional_notes = [
        (status == "replaced", "replaces the obsolete " + original_entity),
        (status == "obsolete", "is obsolete" + (", consider " + suggestions.replace("", None)).fill_null("")),
        (pl.col(endpoint).is_in(removed_iris.implode()), pl.lit("is no longer among the terms")),
        (is_renamed, "was renamed from '" + label + "'"),
        (is_redefined & (fingerprint == NO_DEFINITION_FINGERPRINT), pl.lit("gained a definition")),
        (is_redefined & (fingerprint != NO_DEFINITION_FINGERPRINT), pl.lit("was redefined")),
    ]
    existing_notes = pl.col(REVIEW_NEEDED)
    new_notes = (
        pl.when(
            pl.col("is_in_scope"),
            condition,
            ~existing_notes.fill_null("").str.contains(f"{endpoint} " + note, literal=True),
        ).then(f"{endpoint} " + note)
        for condition, note in conditional_notes
    )
    all_notes = pl.concat_str(existing_notes, *new_notes, separator="; ", ignore_nulls=True)
    return rows.with_columns(
        all_notes.replace("", None).alias(REVIEW_NEEDED),
        pl.when(is_active).then(current["label"]).otherwise(label).alias(f"{endpoint}_label"),
        pl.when(is_active).then(current["fingerprint"]).otherwise(fingerprint).alias(f"{endpoint}_fingerprint"),
        current["kind"].alias(f"{endpoint}_kind"),
        pl.when(pl.col(endpoint).eq_missing(pl.col(f"{endpoint}_original_iri"))).then(f"{endpoint}_id"),
    )
