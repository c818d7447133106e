"""A change set as display lines grouped by entity, shared by the terminal, Markdown and HTML renderers."""

import polars as pl

from ontogauge.changes.change_set import STATUS_CHANGES, ChangeSet
from ontogauge.changes.name_resolver import NameResolver, clear_fallback_label, render_entities
from ontogauge.reasoning.taxonomy import EQUIVALENT_CLASS_CURIE, SUBCLASS_OF_CURIE

CHANGE_GROUP_TITLES = {
    "unsatisfiable": "Newly unsatisfiable",
    "removed": "Removed",
    "deprecated": "Deprecated",
    "merged": "Merged",
    "added": "Added",
    "changed": "Changed",
    "properties": "Properties",
    "general": "General axioms",
    "header": "Header",
    "implied": "Changed only by inference",
}
"""The title of each change group, in display order. An entity is listed only in the first group that applies."""

_LINE_SCHEMA = dict.fromkeys(["id", "label", "group", "what", "change", "old", "new"], pl.String)
_DEPRECATION_PROPERTIES = ["owl:deprecated", "IAO:0100001", "dcterms:isReplacedBy", "oboInOwl:consider"]
_WHITESPACE_SYMBOLS = {"\t": "⇥", "\n": "↵", "\r": "␍", "\N{NO-BREAK SPACE}": "⍽"}


def build_change_lines(changes: ChangeSet, resolver: NameResolver) -> pl.DataFrame:
    """Return one row per display line, sorted by group and id, in the columns of `_LINE_SCHEMA`.

    `id`, `change`, `old` and `new` are nullable. Invisible characters in `old` and `new` are replaced with symbols.
    """
    tables = [
        *_build_status_lines(changes, resolver),
        _build_edit_lines(changes),
        _build_inference_lines(changes, resolver),
    ]
    lines = pl.concat([pl.DataFrame(schema=_LINE_SCHEMA), *tables], how="diagonal_relaxed").select(list(_LINE_SCHEMA))
    group = pl.col("group").cast(pl.Enum(list(CHANGE_GROUP_TITLES)))
    lines = lines.with_columns(
        escape_invisible_characters(pl.col("old", "new")),
        label=clear_fallback_label(pl.col("label"), pl.col("id")).first().over("id"),
        group=pl.when(pl.col("id").is_null()).then(group).otherwise(group.min().over("id")),
    )
    return lines.sort("group", "id", maintain_order=True)


def escape_invisible_characters(text: pl.Expr) -> pl.Expr:
    """Replace non-printing characters, and repeated, leading or trailing spaces in `text`, with visible symbols."""
    text = text.str.replace_many(_WHITESPACE_SYMBOLS).str.replace_all(r"[\p{Cc}\p{Cf}\p{Z}--[ ]]", "⍰")
    return (
        text.str.replace_all("  ", "␣␣")
        .str.replace_all(r'(^"|␣) ', "${1}␣")
        .str.replace_all(r' ("($|@|\^| \[))', "␣${1}")
    )


def _build_term_lines(terms: pl.DataFrame, group: str, description: str, **text_columns: pl.Series) -> pl.DataFrame:
    return terms.select("id", "label", group=pl.lit(group), what=pl.lit(description), **text_columns)


def _build_status_lines(changes: ChangeSet, resolver: NameResolver) -> list[pl.DataFrame]:
    """Return the lines for `STATUS_CHANGES`, replacement terms, and changes of satisfiability."""
    lines = [
        _build_term_lines(getattr(changes, status).unique("id", maintain_order=True), status, status)
        for status in STATUS_CHANGES
    ]
    replacements = [
        ("deprecated", "replaced by", changes.deprecated, "replaced_by"),
        ("deprecated", "consider", changes.deprecated, "consider"),
        ("merged", "into", changes.merged.with_columns(pl.concat_list("into_id")), "into_id"),
    ]
    for status, description, table, column in replacements:
        rows = table.explode(column).drop_nulls(column)
        replacement_names = render_entities(resolver.new, resolver.prefixes.expand_curies(rows[column]))
        lines.append(_build_term_lines(rows, status, description, new=replacement_names))
    unsatisfiable = changes.unsatisfiable
    lines.append(_build_term_lines(unsatisfiable.filter(change="new"), "unsatisfiable", "unsatisfiable"))
    return [*lines, _build_term_lines(unsatisfiable.filter(change="resolved"), "implied", "no longer unsatisfiable")]


def _build_edit_lines(changes: ChangeSet) -> pl.DataFrame:
    """Return the lines for `changes.edits`, except deprecation annotations and labels that status lines show."""
    is_added, curie, kind = pl.col("change") == "added", pl.col("id"), pl.col("kind")
    is_deprecation = curie.is_in(changes.deprecated["id"].implode()) & pl.col("property").is_in(_DEPRECATION_PROPERTIES)
    is_initial_label = curie.is_in(changes.added["id"].implode()) & (pl.col("new") == pl.format('"{}"', "label"))
    rows = changes.edits.remove(is_added, is_deprecation | is_initial_label & (kind == "labels"))
    group = (
        pl.when(kind.is_in(["header", "properties"]))
        .then(kind)
        .when(curie.is_null())
        .then(pl.lit("general"))
        .otherwise(pl.lit("changed"))
    )
    return rows.select("id", "label", "what", "change", "old", "new", group=group)


def _build_inference_lines(changes: ChangeSet, resolver: NameResolver) -> pl.DataFrame:
    edges, is_gained = changes.inferred_parents, pl.col("change") == "gained"
    old_names, new_names = (
        render_entities(ontology, resolver.prefixes.expand_curies(edges["parent_id"]))
        for ontology in (resolver.old, resolver.new)
    )
    description = pl.col("predicate").replace(
        {SUBCLASS_OF_CURIE: "inferred parent", EQUIVALENT_CLASS_CURIE: "inferred equivalent"}
    )
    text_columns = {"old": pl.when(~is_gained).then(old_names), "new": pl.when(is_gained).then(new_names)}
    return edges.select("id", "label", "change", group=pl.lit("implied"), what=description, **text_columns)
