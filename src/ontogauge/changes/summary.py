"""Short textual summaries of change sets."""

from collections.abc import Iterator

import polars as pl

from ontogauge.changes.change_set import STATUS_CHANGES, ChangeSet
from ontogauge.checks.summary import format_count

_ID = pl.col("id")


def format_diff_headline(
    local: ChangeSet, imported: ChangeSet, new_finding_count: int, resolved_finding_count: int
) -> str:
    """Return a few sentences with the counts of changed terms, other changes, entailment changes and findings."""
    terms_text = ", ".join(_describe_term_changes(local))
    others_text = ", ".join(_describe_other_changes(local, imported))
    sentences = [
        f"Terms: {terms_text}." if terms_text else "No term changed.",
        others_text and f"Other changes: {others_text}.",
        *_describe_entailment_changes(local),
        f"{format_count(new_finding_count, 'new finding')}, {resolved_finding_count:,} resolved.",
    ]
    return " ".join(filter(None, sentences))


def summarize_by_id_space(lines: pl.DataFrame) -> list[str]:
    """Summarize `lines`, from `build_change_lines`, as one string per id space: `GO: 2 added, 1 removed`.

    The id spaces are sorted by descending number of changed entities.
    """
    id_space = _ID.str.extract(r"^(.*)[:/#]").fill_null("Without an id")
    group_labels = {**{group: group for group in (*STATUS_CHANGES, "unsatisfiable")}, "implied": "changed by inference"}
    entities = lines.filter(_ID.is_null() | _ID.is_first_distinct())
    counts = entities.group_by(
        id_space=id_space,
        group_label=pl.col("group").cast(pl.String).replace_strict(group_labels, default="changed"),
        maintain_order=True,
    ).len()
    sorted_counts = counts.sort(-pl.col("len").cast(pl.Int64).sum().over("id_space"), "id_space", maintain_order=True)
    return [
        f"{prefix}: " + ", ".join(f"{count:,} {group_label}" for _, group_label, count in rows.iter_rows())
        for (prefix,), rows in sorted_counts.group_by("id_space", maintain_order=True)
    ]


def _describe_term_changes(changes: ChangeSet) -> Iterator[str]:
    for kind, table in changes.term_tables.items():
        if table.height:
            yield f"{table['id'].n_unique():,} {kind}"
    listed_ids = pl.concat(table["id"] for table in changes.term_tables.values())
    other_edits = changes.edits.filter(pl.col("kind") != "properties", ~_ID.is_in(listed_ids.implode()))
    edited_ids = other_edits["id"].drop_nulls()
    if len(edited_ids):
        yield f"{edited_ids.n_unique():,} {'otherwise ' * bool(len(listed_ids))}changed"


def _describe_other_changes(local: ChangeSet, imported: ChangeSet) -> Iterator[str]:
    if property_count := local.edits.filter(kind="properties")["id"].n_unique():
        yield f"{property_count:,} {'property' if property_count == 1 else 'properties'}"
    if general_axiom_count := local.edits.filter(_ID.is_null(), pl.col("kind") != "header").height:
        yield format_count(general_axiom_count, "general axiom")
    if local.edits.filter(kind="header").height:
        yield "the header"
    if imported:
        imported_count = pl.concat(table["id"] for table in vars(imported).values()).drop_nulls().n_unique()
        yield format_count(imported_count, "imported term") if imported_count else "imported axioms"


def _describe_entailment_changes(changes: ChangeSet) -> Iterator[str]:
    if reclassified_count := changes.inferred_parents.join(changes.added, on="id", how="anti")["id"].n_unique():
        yield f"The inferred parents of {format_count(reclassified_count, 'term')} changed."
    if unsatisfiable_count := changes.unsatisfiable.filter(change="new").height:
        noun_and_verb = "class is" if unsatisfiable_count == 1 else "classes are"
        yield f"{unsatisfiable_count:,} {noun_and_verb} newly unsatisfiable."
