"""The change sets of two releases: one for local entities and one for imported entities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from ontogauge.changes.edits import EDIT_KINDS, compute_edits
from ontogauge.changes.entailments import diff_inferred_parents, diff_unsatisfiable
from ontogauge.changes.name_resolver import NameResolver
from ontogauge.changes.statements import HEADER_SUBJECT
from ontogauge.changes.terms import diff_terms
from ontogauge.checks.scope import LocalScope
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.json_types import JsonObject

STATUS_CHANGES = ("added", "deprecated", "merged", "removed")
_IRI = pl.col("iri")


@dataclass(frozen=True, eq=False)
class ChangeSet:
    """One sorted table per kind of change. Each starts with `id` and `label`, the last label while active.

    Attributes:
        added: Terms that are active only in the new release.
        deprecated: Newly deprecated terms, with lists of ids in `replaced_by` and `consider`.
        merged: One row per merged term and merge target, with `into_id` and `into_label`.
        removed: Terms deleted without deprecation or merge, which breaks references to them.
        renamed: Terms with a new label, with `old_label`.
        redefined: Terms with a new definition, with the nullable `old_definition` and `new_definition`.
        moved: Terms with other asserted parents, with lists of ids in `old_parents` and `new_parents`. The merge of
            a parent does not count as a move.
        edits: Every statement that differs, including those behind the tables above: `kind` (see `EDIT_KINDS`),
            `change` (added, removed or changed), `what` (the type of statement), `old` and `new` (rendered for
            display), `property` (an id), and `old_value` and `new_value` (a literal, an IRI, or an axiom in
            functional syntax). `id` is null for the header and for general axioms.
        inferred_parents: `change` (gained or lost), `predicate` (rdfs:subClassOf or owl:equivalentClass),
            `parent_id` and `parent_label`.
        unsatisfiable: Classes whose satisfiability changed, with `change` (new or resolved).
    """

    added: pl.DataFrame
    deprecated: pl.DataFrame
    merged: pl.DataFrame
    removed: pl.DataFrame
    renamed: pl.DataFrame
    redefined: pl.DataFrame
    moved: pl.DataFrame
    edits: pl.DataFrame
    inferred_parents: pl.DataFrame
    unsatisfiable: pl.DataFrame

    def __bool__(self) -> bool:
        return any(table.height for table in vars(self).values())

    @property
    def term_tables(self) -> dict[str, pl.DataFrame]:
        """The tables from `added` to `moved`, by name."""
        return {kind: getattr(self, kind) for kind in (*STATUS_CHANGES, "renamed", "redefined", "moved")}

    def to_dict(self) -> dict[str, list[JsonObject]]:
        """Return the tables as JSON-serializable values, with `edits` split into one list per kind."""
        edit_tables = {kind: self.edits.filter(kind=kind).drop("kind") for kind in EDIT_KINDS}
        entailment_tables = {"inferred_parents": self.inferred_parents, "unsatisfiable": self.unsatisfiable}
        return {kind: table.to_dicts() for kind, table in (self.term_tables | edit_tables | entailment_tables).items()}


def compute_change_sets(
    old: Ontology, new: Ontology, scopes: Sequence[LocalScope], included_iris: pl.Series | None = None
) -> tuple[ChangeSet, ChangeSet]:
    """Return the changes to entities that are local in any of `scopes`, and the changes to imported entities.

    If `included_iris` is given, both are restricted to those IRIs.
    """
    resolver = NameResolver(old, new)
    tables = diff_terms(old, new)
    tables["edits"] = _drop_redundant_declarations(compute_edits(resolver), tables)
    tables |= {"inferred_parents": diff_inferred_parents(old, new), "unsatisfiable": diff_unsatisfiable(old, new)}
    is_in_scope = pl.any_horizontal(scope.is_local(_IRI) for scope in scopes)
    local_tables, imported_tables = {}, {}
    for kind, table in tables.items():
        is_local = _is_local_edit(table["iri"], is_in_scope, old, new) if kind == "edits" else is_in_scope
        rows = table if included_iris is None else table.filter(_IRI.is_in(included_iris.implode()))
        formatted_rows = _format_change_table(rows.with_columns(is_local=is_local), resolver)
        local_tables[kind], imported_tables[kind] = (
            formatted_rows.filter(is_local=value).drop("is_local") for value in (True, False)
        )
    return ChangeSet(**local_tables), ChangeSet(**imported_tables)


def _drop_redundant_declarations(edits: pl.DataFrame, term_tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Drop the class declaration edits of terms that `term_tables` lists under one of `STATUS_CHANGES`."""
    has_status_change = _IRI.is_in(pl.concat(term_tables[status]["iri"] for status in STATUS_CHANGES).implode())
    return edits.remove(
        has_status_change, pl.col("aspect") == "declaration", pl.concat_str("old", "new", ignore_nulls=True) == "Class"
    )


def _is_local_edit(subjects: pl.Series, is_in_scope: pl.Expr, *ontologies: Ontology) -> pl.Expr:
    """Return an expression that is true for edits of a local entity, and for edits made in the main file.

    Edits of external classes that were merged into the main file are not local.
    """

    def is_in_tables(tables: Iterable[pl.DataFrame], *conditions: pl.Expr) -> pl.Expr:
        iris = pl.concat(table.filter(_IRI.is_in(subjects.implode()), *conditions)["iri"] for table in tables)
        return _IRI.is_in(iris.implode()).fill_null(False)

    concepts = [ontology.concepts for ontology in ontologies]
    deprecated = [ontology.deprecated for ontology in ontologies]
    is_entity = is_in_tables(concepts + deprecated + [ontology.properties for ontology in ontologies])
    is_in_main_file = ~pl.col("imported")
    is_declared = is_in_tables(concepts, is_in_main_file, pl.col("declared")) | is_in_tables(
        deprecated, is_in_main_file
    )
    # Editors declare every referenced class in the main file, so only an import's annotations show that it is imported.
    is_annotated_in_import = is_in_tables(
        ontology.annotations.filter("imported").select(iri="subject") for ontology in ontologies
    )
    return is_entity & is_in_scope | is_in_main_file & (is_annotated_in_import | ~is_declared)


def _format_change_table(table: pl.DataFrame, resolver: NameResolver) -> pl.DataFrame:
    """Sort `table`, compress its IRIs to ids, add labels, and drop the internal columns."""
    table = table.sort("iri", pl.col("^rank$"), pl.exclude("iri", "rank").exclude(pl.List(pl.String)), nulls_last=True)
    if "label" not in table.columns:
        table = table.with_columns(label=resolver.get_labels(table["iri"]))
    if "parent_id" in table.columns:
        table = table.with_columns(parent_label=resolver.get_labels(table["parent_id"]))
    for column in table.select(pl.col(pl.List(pl.String))):
        iris = column.explode().drop_nulls().unique()
        table = table.with_columns(column.list.eval(pl.element().replace(iris, resolver.to_curies(iris))))
    table = table.with_columns(resolver.to_curies(column) for column in table.select(pl.col("^.*_id$")))
    ids = resolver.to_curies(table["iri"].replace(HEADER_SUBJECT, None)).alias("id")
    return table.select(ids, "label", pl.exclude("iri", "label", "aspect", "rank", "imported"))
