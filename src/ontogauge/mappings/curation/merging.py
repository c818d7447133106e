"""Merging of several curators' files: deduplication, withdrawals and conflict resolution.

`report/static/review/verdicts.js` implements the same rules for verdict identity and conflicts.
"""

import re

import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.mappings.curation.mapped_ontology import ID_STATUS
from ontogauge.mappings.curation.resolution import IS_VERDICT, STANDARD_COLUMNS, USER_COLUMN_PREFIX
from ontogauge.mappings.excluded_rows import format_truncated_list
from ontogauge.mappings.vocabulary import ENDPOINTS, REVIEWED_AT, WITHDRAWAL

IS_ACTIVE = pl.col(WITHDRAWAL).is_null()
IS_RETAINED = IS_ACTIVE & ~pl.col("is_superseded")
_CURATOR = pl.coalesce("reviewer_id", "reviewer_label", "author_id", "author_label")
_REVIEW_DATE = pl.coalesce("review_date", "mapping_date", pl.col(REVIEWED_AT).str.head(len("yyyy-mm-dd")))
# Ignore a timestamp that disagrees with the date: a user who edits the date does not also edit the timestamp.
_REVIEW_TIMESTAMP = pl.when(pl.col(REVIEWED_AT).str.starts_with(_REVIEW_DATE)).then(REVIEWED_AT)
_VERDICT_KEY = [
    *ENDPOINTS,
    "is_in_scope",
    "predicate_id",
    "is_negated",
    "mapping_justification",
    pl.coalesce(REVIEWED_AT, _CURATOR.fill_null("") + " " + _REVIEW_DATE.fill_null("")).alias("signature"),
]
# Each run or release fills in these columns, so duplicates of a row may differ in them.
_DERIVED_COLUMN_PATTERN = (
    r"(subject|object)_(id|label|fingerprint|source_version)|mapping_tool\w*|review_needed|license"
)


def merge_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Deduplicate `rows` and resolve their conflicts. An overruled row gets a `withdrawal`.

    `rows` has the columns of `resolve_mappings`, and `file`, `file_index`, `is_previous` and `is_superseded`.
    """
    rows = rows.with_row_index("row_index").with_columns(verdict_id=pl.col("row_index").min().over(_VERDICT_KEY))
    rows = _merge_duplicates(_apply_withdrawals(rows))
    return _resolve_conflicts(_restore_conflicting_obsolete_ids(rows))


def describe_rows(rows: pl.DataFrame) -> pl.Series:
    """Return each row's file, line and endpoints as a string for messages."""
    endpoints = (pl.coalesce(f"{endpoint}_raw_id", f"{endpoint}_label") for endpoint in ENDPOINTS)
    return rows.select(pl.format("{} line {} ({} to {})", "file", "line", *endpoints)).to_series()


def _apply_withdrawals(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop the active copies of each verdict that some file has withdrawn, and deduplicate the withdrawn rows."""
    is_withdrawn = (~IS_ACTIVE).any().over("verdict_id") & ~pl.col("is_superseded")
    if (stale_rows := rows.filter(IS_ACTIVE, is_withdrawn, IS_VERDICT)).height:
        descriptions = describe_rows(stale_rows).to_list()
        emit_warning(
            f"{stale_rows.height:,} verdict(s) have since been withdrawn: {format_truncated_list(descriptions)}"
        )
    content = pl.struct("verdict_id", IS_ACTIVE, "comment", f"^{USER_COLUMN_PREFIX}.*$")
    rows = rows.with_columns(pl.col("is_previous").any().over("verdict_id"))
    return rows.filter(~IS_ACTIVE | ~is_withdrawn).filter(IS_ACTIVE | content.is_first_distinct())


def _merge_duplicates(rows: pl.DataFrame) -> pl.DataFrame:
    """Coalesce the copies of a row from several files into one. Copies with conflicting cells are all kept."""
    data_columns = [name for name in rows.columns if name in STANDARD_COLUMNS or name.startswith(USER_COLUMN_PREFIX)]
    data_columns = [name for name in data_columns if rows[name].count()]
    rows = rows.with_columns(occurrence=pl.int_range(pl.len()).over("verdict_id", "file_index"))
    is_duplicate = pl.len().over("verdict_id", "occurrence") > 1
    duplicates = rows.filter(is_duplicate)
    if not duplicates.height:
        return rows
    compared_columns = pl.col([name for name in data_columns if not re.fullmatch(_DERIVED_COLUMN_PATTERN, name)])
    is_consistent = pl.all_horizontal((compared_columns.drop_nulls().n_unique() <= 1).over("verdict_id", "occurrence"))
    merged_rows = (
        duplicates.filter(is_consistent)
        .with_columns(pl.col(data_columns).drop_nulls().first().over("verdict_id", "occurrence"))
        .unique(["verdict_id", "occurrence"], keep="first")
    )
    differing_rows = duplicates.filter(~is_consistent).filter(
        pl.struct("verdict_id", compared_columns).is_first_distinct()
    )
    return pl.concat([rows.filter(~is_duplicate), merged_rows, differing_rows]).sort("row_index")


def _find_conflicts(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the pairs of contradictory rows with at least one verdict, in both orders.

    The columns of the second row have the suffix `_right`.
    """
    assertions = rows.filter(IS_RETAINED, "is_in_scope", pl.col("relation").is_not_null()).select(
        "row_index",
        *ENDPOINTS,
        "relation",
        "is_negated",
        "review_status",
        "subject_original_iri",
        "object_original_iri",
        date=_REVIEW_DATE,
        timestamp=_REVIEW_TIMESTAMP,
    )
    left_relation, right_relation = pl.col("relation"), pl.col("relation_right")
    is_left_negated, is_right_negated = pl.col("is_negated"), pl.col("is_negated_right")
    # `broad` and `narrow` imply `different`.
    is_compatible = (left_relation == "different") & (right_relation != "exact")
    is_compatible |= (right_relation == "different") & (left_relation != "exact")
    same_pair_conflicts = assertions.join(assertions, on=ENDPOINTS, nulls_equal=True, coalesce=False).filter(
        pl.when(left_relation == right_relation)
        .then(is_left_negated != is_right_negated)
        .otherwise(
            ~is_left_negated & ~is_right_negated & ~is_compatible & pl.all_horizontal(pl.col(ENDPOINTS).is_not_null())
        )
    )
    exact_matches = assertions.filter(left_relation == "exact", ~is_left_negated)
    conflicts = [same_pair_conflicts]
    for endpoint, opposite_endpoint in (ENDPOINTS, ENDPOINTS[::-1]):
        unmapped_rows = exact_matches.filter(pl.col(opposite_endpoint).is_null())
        mapped_rows = exact_matches.filter(pl.col(opposite_endpoint).is_not_null())
        conflicts += [
            unmapped_rows.join(mapped_rows, on=endpoint, coalesce=False),
            mapped_rows.join(unmapped_rows, on=endpoint, coalesce=False),
        ]
    has_verdict = pl.max_horizontal("review_status", "review_status_right") > 0
    return pl.concat(conflicts).filter(has_verdict).sort("row_index", "row_index_right")


def _restore_conflicting_obsolete_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Restore a row's obsolete id if replacing it causes a conflict: the verdicts were on two distinct entities."""
    conflicts = _find_conflicts(rows)
    for endpoint in ENDPOINTS:
        original_iri, right_original_iri = pl.col(f"{endpoint}_original_iri"), pl.col(f"{endpoint}_original_iri_right")
        merge_conflicts = conflicts.filter(original_iri != right_original_iri, original_iri != pl.col(endpoint))
        should_restore = pl.col("row_index").is_in(merge_conflicts["row_index"].implode())
        status_column, consider_column = f"{endpoint}_status", f"{endpoint}_consider"
        rows = rows.with_columns(
            pl.when(should_restore).then(original_iri).otherwise(endpoint).alias(endpoint),
            pl.when(should_restore).then(pl.lit("obsolete", ID_STATUS)).otherwise(status_column).alias(status_column),
            pl.when(should_restore).then(pl.concat_list(endpoint)).otherwise(consider_column).alias(consider_column),
        )
    return rows


def _resolve_conflicts(rows: pl.DataFrame) -> pl.DataFrame:
    """Withdraw the row with the lower review status in each conflict or, on a tie, the earlier one.

    Raise `OntogaugeError` if the dates do not break a tie.
    """
    conflicts = _find_conflicts(rows)
    if not conflicts.height:
        return rows
    is_earlier = (pl.col("timestamp") < pl.col("timestamp_right")).fill_null(pl.col("date") < pl.col("date_right"))
    status_difference = pl.col("review_status_right") - pl.col("review_status")
    has_lower_priority = pl.when(status_difference == 0).then(is_earlier).otherwise(status_difference > 0)
    winner_by_loser: dict[int, int] = {}
    while (lost_conflicts := conflicts.filter(has_lower_priority)).height:
        # An overruled row overrules no other: the first of three reviews is kept if the third agrees with it.
        decided_conflicts = lost_conflicts.filter(
            ~pl.col("row_index_right").is_in(lost_conflicts["row_index"].implode())
        )
        winner_by_loser |= dict(decided_conflicts.select("row_index", "row_index_right").iter_rows())
        conflicts = conflicts.filter(
            ~pl.any_horizontal(pl.col("row_index", "row_index_right").is_in(list(winner_by_loser)))
        )

    descriptions = dict(zip(rows["row_index"], describe_rows(rows), strict=True))
    if conflicts.height:
        details = [
            f"{descriptions[left]} conflicts with {descriptions[right]}"
            for left, right in conflicts["row_index", "row_index_right"].rows()
            if left < right
        ]
        raise OntogaugeError(
            f"the curation history both accepts and rejects {len(details):,} mapping(s), and the dates do not show "
            f"which review is later: {format_truncated_list(details, '; ')}. Correct a row, set mapping_date on both, "
            "or import the files into a review page"
        )
    details = [
        f"{descriptions[loser]} is overruled by {descriptions[winner]}"
        for loser, winner in sorted(winner_by_loser.items())
    ]
    emit_warning(
        f"{len(details):,} row(s) are overruled by a later review or one with a higher review status: "
        f"{format_truncated_list(details, '; ')}"
    )
    reason = pl.concat_str(
        pl.lit("overruled"), "by " + _CURATOR, "on " + _REVIEW_DATE, separator=" ", ignore_nulls=True
    )
    reason_by_winner = dict(rows.select("row_index", reason).iter_rows())
    reason_by_loser = {loser: reason_by_winner[winner] for loser, winner in winner_by_loser.items()}
    return rows.with_columns(pl.coalesce(WITHDRAWAL, pl.col("row_index").replace_strict(reason_by_loser, default=None)))
