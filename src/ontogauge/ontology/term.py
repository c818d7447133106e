"""The `Term` record, and the table from which terms are read."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.ids import PrefixMap

_ROLE = pl.col("role")


@dataclass(frozen=True)
class Term:
    """One concept of an ontology, as returned by `Ontology.get_term`.

    Ids are CURIEs, or IRIs where no prefix applies. Texts are in the ontology's preferred language. Each tuple is free
    of duplicates and has a deterministic order.

    Attributes:
        id: the current id, even if the term was requested by an obsolete id or by name.
        iri: the full IRI.
        label: the display label. It defaults to an exact synonym, then to the local name of `iri`.
        definition: the textual definition, if any.
        synonyms: all names other than `label`: further labels, then exact, related, narrow and broad synonyms.
        exact_synonyms: the `synonyms` that are further labels or have the scope exact.
        comments: the comments.
        xrefs: the cross-references, as written in the file.
        alternative_ids: the obsolete ids that were merged into this term.
        parent_ids: the targets of this term's is-a edges in `Ontology.hierarchy`, in IRI order.
        child_ids: the sources of the is-a edges to this term, in IRI order.
        relationships: `(relation id, target id)` of each asserted restriction (e.g. part-of) and `skos:related` link.
        is_imported: whether only an imported file declares the term.
    """

    id: str
    iri: str
    label: str
    definition: str | None
    synonyms: tuple[str, ...]
    exact_synonyms: tuple[str, ...]
    comments: tuple[str, ...]
    xrefs: tuple[str, ...]
    alternative_ids: tuple[str, ...]
    parent_ids: tuple[str, ...]
    child_ids: tuple[str, ...]
    relationships: tuple[tuple[str, str], ...]
    is_imported: bool


class TermTable:
    """The fields of `Term` for all concepts, so that reading one term scans no table.

    The arguments are the `Ontology` attributes of the same names, except that `texts` holds only the names, comments
    and cross-references to report.
    """

    def __init__(
        self,
        concepts: pl.DataFrame,
        ids: pl.Series,
        texts: pl.DataFrame,
        edges: pl.DataFrame,
        alternative_ids: pl.DataFrame,
        hierarchy: Hierarchy,
        prefixes: PrefixMap,
    ) -> None:
        texts = texts.select("concept", "role", value=pl.col("text").str.strip_chars())
        synonyms = texts.filter(
            ~_ROLE.is_in(["comment", "xref"]), texts["value"] != concepts["label"][texts["concept"]]
        )
        edges = edges.filter(pl.col("kind").is_in(["restriction", "related"]))
        relationship = pl.struct(relation=prefixes.compress_iris(edges["relation"]), target=ids[edges["target"]])
        children, parents = (
            pl.Series(nodes, dtype=pl.UInt32) for nodes in (hierarchy.parents.row_indices, hierarchy.parents.indices)
        )
        values_by_field = {
            "synonyms": synonyms,
            "exact_synonyms": synonyms.filter(_ROLE.is_in(["label", "exact"])),
            "comments": texts.filter(role="comment"),
            "xrefs": texts.filter(role="xref"),
            "alternative_ids": alternative_ids.with_columns(value=prefixes.compress_iris(alternative_ids["iri"])),
            "parent_ids": pl.DataFrame({"concept": children, "value": ids[parents]}),
            "child_ids": pl.DataFrame({"concept": parents, "value": ids[children]}),
            "relationships": edges.select(concept="source", value=relationship),
        }
        table = concepts.select("iri", "label", "definition", id=ids, is_imported="imported").with_row_index("concept")
        for field_name, values in values_by_field.items():
            value_lists = values.group_by("concept").agg(pl.col("value").alias(field_name))
            table = table.join(value_lists, on="concept", how="left", maintain_order="left")
        self._table, self._tuple_fields = table.drop("concept"), list(values_by_field)

    def get_term(self, concept_index: int) -> Term:
        row: dict[str, Any] = self._table.row(concept_index, named=True)
        row["relationships"] = [(pair["relation"], pair["target"]) for pair in row["relationships"] or ()]
        row.update((name, tuple(dict.fromkeys(row[name] or ()))) for name in self._tuple_fields)
        return Term(**row)
