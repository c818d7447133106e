"""The differences between an updated mapping set and its previous version."""

import polars as pl

from ontogauge.mappings.curation.resolution import IS_ACCEPTED, MAPPING_KEY
from ontogauge.mappings.vocabulary import ENDPOINTS, REVIEW_NEEDED, WITHDRAWAL

CHANGE_DESCRIPTIONS = {"review": "to be reviewed", "followed": "followed a merged term", "new": "new", "gone": "gone"}
_MAPPING_COLUMNS = ["subject_id", "subject_label", "predicate_id", "predicate_modifier", "object_id", "object_label"]


def compute_changes(rows: pl.DataFrame, existing_rows: pl.DataFrame) -> pl.DataFrame:
    """Return one row per change: `change` (a key of `CHANGE_DESCRIPTIONS`), ids, labels, `confidence` and `detail`.

    `rows` is `AssembledMappings.working_rows`, and `existing_rows` the table of `CurationHistory.existing_mappings`.
    """
    old_mappings, new_mappings = existing_rows.filter("is_previous", IS_ACCEPTED), rows.filter(IS_ACCEPTED)
    added_rows, removed_rows = (
        left.join(right, on=MAPPING_KEY, how="anti", maintain_order="left").filter(
            pl.struct(MAPPING_KEY).is_first_distinct()
        )
        for left, right in ((new_mappings, old_mappings), (old_mappings, new_mappings))
    )
    merge_detail = pl.concat_str(
        (
            pl.when(pl.col(f"{endpoint}_status") == "merged").then(f"{endpoint} was " + pl.col(f"{endpoint}_raw_id"))
            for endpoint in ENDPOINTS
        ),
        separator="; ",
        ignore_nulls=True,
    )
    removal_reason = pl.coalesce(
        WITHDRAWAL,
        *(
            pl.when(pl.col(f"{endpoint}_status") > "merged").then(pl.lit(f"{endpoint} is no longer among the terms"))
            for endpoint in ENDPOINTS
        ),
        pl.when(pl.struct(ENDPOINTS).is_in(rows.select(pl.struct(ENDPOINTS)).to_series().implode())).then(
            pl.lit("now judged otherwise")
        ),
        pl.lit("no longer proposed"),
    )
    rows_by_change = {
        "review": rows.with_columns(detail=REVIEW_NEEDED).drop_nulls("detail"),
        "followed": rows.filter("is_in_scope").with_columns(detail=merge_detail).filter(pl.col("detail") != ""),
        "new": added_rows.with_columns(detail="comment"),
        "gone": removed_rows.with_columns(
            subject_id="subject_raw_id", object_id="object_raw_id", detail=removal_reason
        ),
    }
    return pl.concat(
        changed_rows.select(pl.lit(change).alias("change"), *_MAPPING_COLUMNS, "confidence", "detail")
        for change, changed_rows in rows_by_change.items()
    )
