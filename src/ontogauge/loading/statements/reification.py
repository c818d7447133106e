"""Joins of statements with the annotations on them. The column `annotation_text` holds one `Annotation(...)`."""

import polars as pl

from ontogauge.ontology import vocabulary

_ANNOTATION_TEXT = pl.col("annotation_text")


def attach_annotations(rows: pl.DataFrame, annotation_rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Add the column `annotations` to `rows`: the sorted texts of the `annotation_rows` that match on `keys`."""
    if not annotation_rows.height:
        return rows.with_columns(annotations=pl.lit(None, pl.String))
    sorted_rows = annotation_rows.unique([*keys, "annotation_text"]).sort("annotation_text")
    aggregated_rows = sorted_rows.group_by(keys).agg(annotations=_ANNOTATION_TEXT.str.join(" "))
    return rows.join(aggregated_rows, on=keys, how="left", nulls_equal=True, maintain_order="left")


def collect_orphan_annotations(annotation_rows: pl.DataFrame, asserted_rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Return, as statements without a subject, the `annotation_rows` that match none of `asserted_rows` on `keys`.

    These annotate a declaration or a statement that is not asserted.
    """
    orphans = annotation_rows
    if annotation_rows.height:
        orphans = annotation_rows.join(asserted_rows, on=keys, how="anti", nulls_equal=True)
    target = pl.concat_str(keys, separator=" ", ignore_nulls=True)
    return orphans.select(
        "imported", property=pl.lit(vocabulary.RDF + "value"), value=pl.format("[{} on {}]", _ANNOTATION_TEXT, target)
    )
