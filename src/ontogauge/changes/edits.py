"""Statement-level edits: pairing of removed and added statements into changes, grouped by subject."""

import polars as pl

from ontogauge.changes.name_resolver import NameResolver
from ontogauge.changes.statement_renderer import render_statements
from ontogauge.changes.statements import HEADER_SUBJECT, diff_statements
from ontogauge.ontology.model import Ontology

# The edit kind for each aspect of a class or an individual, in display order.
_KIND_BY_ASPECT = {
    "label": "labels",
    "parent": "parents",
    "logical definition": "axioms",
    "equivalent class": "axioms",
    "relation": "axioms",
    "disjointness": "axioms",
    "axiom": "axioms",
    "general axiom": "axioms",
    "declaration": "axioms",
    "definition": "definitions",
    "synonym": "synonyms",
    "xref": "xrefs",
    "comment": "annotations",
    "annotation": "annotations",
}
EDIT_KINDS = (*dict.fromkeys(_KIND_BY_ASPECT.values()), "properties", "header")
# A removed and an added statement form one change if they are the only two with the same key. Tried in order.
_PAIRING_KEYS = (
    ("subject", "what", "value", "language"),  # The synonym scope or the axiom annotations changed.
    ("subject", "what", "property", "language"),  # The value changed.
    ("subject", "what", "value"),  # The language changed.
)
_PER_RELEASE_COLUMNS = ["display_text", "value", "property", "language", "datatype", "annotations"]
_OLD = pl.col("old")
_NEW = pl.col("new")
_IRI = pl.col("iri")


def compute_edits(resolver: NameResolver) -> pl.DataFrame:
    """Return the rows of `ChangeSet.edits` for the two releases of `resolver`.

    They have `iri` instead of `id` and `label`, and the extra columns `aspect`, `rank` (display order) and `imported`.
    """
    old, new = resolver.old, resolver.new
    removed, added = diff_statements(old, new)
    rows = _pair_statements(render_statements(removed, old, resolver), render_statements(added, new, resolver))
    rows = rows.with_columns(map(resolver.to_curies, rows["old_property", "new_property"]))
    property_iris = pl.concat([_get_property_iris(old), _get_property_iris(new)]).implode()
    kind = (
        pl.when(_IRI == HEADER_SUBJECT)
        .then(pl.lit("header"))
        .when(_IRI.is_in(property_iris))
        .then(pl.lit("properties"))
        .otherwise(pl.col("aspect").replace_strict(_KIND_BY_ASPECT, return_dtype=pl.String))
    )
    change = pl.when(_OLD.is_null()).then(pl.lit("added")).when(_NEW.is_null()).then(pl.lit("removed"))
    display_texts = {release: _disambiguate_display_text(release) for release in ("old", "new")}
    return rows.rename({"subject": "iri", "old_display_text": "old", "new_display_text": "new"}).select(
        "iri",
        "aspect",
        "imported",
        rank=pl.col("aspect").cast(pl.Enum(list(_KIND_BY_ASPECT))).to_physical(),
        kind=kind,
        change=change.otherwise(pl.lit("changed")),
        what="what",
        **display_texts,
        property=pl.coalesce("new_property", "old_property"),
        old_value="old_value",
        new_value="new_value",
    )


def _get_property_iris(ontology: Ontology) -> pl.Series:
    declarations = ontology.declarations.filter(pl.col("kind").str.ends_with("Property"))
    return pl.concat([ontology.properties["iri"], declarations["iri"]])


def _pair_statements(removed: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Return one row per pair or unpaired statement, with `_PER_RELEASE_COLUMNS` prefixed by `old_` and `new_`."""
    removed, added = (
        rows.with_row_index().with_columns(pl.col(_PER_RELEASE_COLUMNS).name.prefix(prefix))
        for rows, prefix in ((removed, "old_"), (added, "new_"))
    )
    pair_tables = []
    for key_columns in _PAIRING_KEYS:
        unique_removed, unique_added = (
            rows.filter(pl.len().over(key_columns) == 1).drop_nulls("subject") for rows in (removed, added)
        )
        pair_tables.append(pairs := unique_removed.join(unique_added, on=key_columns, nulls_equal=True))
        removed = removed.join(pairs, on="index", how="anti")
        added = added.join(pairs, left_on="index", right_on="index_right", how="anti")
    pair_tables = [table.with_columns(pl.col("imported") & pl.col("imported_right")) for table in pair_tables]
    output_columns = pl.col("subject", "aspect", "what", "imported"), pl.col("^(old|new)_.*$")
    return pl.concat([rows.select(*output_columns) for rows in (*pair_tables, removed, added)], how="diagonal")


def _disambiguate_display_text(release: str) -> pl.Expr:
    """Return the display text of `release` ("old" or "new"), plus the differing fields if both texts are equal.

    They are equal, for example, when a label moves to another label property.
    """
    differing_fields = (
        pl.when(pl.col(f"old_{column}").ne_missing(pl.col(f"new_{column}"))).then(f"{release}_{column}")
        for column in _PER_RELEASE_COLUMNS[1:]
    )
    detailed_text = pl.concat_str(pl.col(release), pl.lit("as"), *differing_fields, separator=" ", ignore_nulls=True)
    return pl.when(_OLD == _NEW).then(detailed_text).otherwise(release)
