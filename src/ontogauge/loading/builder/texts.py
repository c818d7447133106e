"""Assignment of roles (label, synonym, definition) to texts, and selection of the display label and definition."""

import numpy as np
import polars as pl

from ontogauge.formats.triples import make_constant_series, parse_language_tag
from ontogauge.loading.builder.declarations import DeclarationGraph
from ontogauge.loading.normalization import deduplicate_rows, normalize_line_endings
from ontogauge.ontology.arrays import BoolArray, IntArray
from ontogauge.ontology.ids import OBO, extract_local_name
from ontogauge.ontology.languages import rank_languages
from ontogauge.ontology.model import TEXT_ROLE
from ontogauge.ontology.vocabulary import RDFS, RESOURCE_TEXT_PREDICATES, SKOS

_ROLE_CODES = {role: code for code, role in enumerate(TEXT_ROLE.categories)}
_DEMOTED_ROLES = {"label": "exact", "definition": "comment"}
_RDFS_COMMENT = RDFS + "comment"
_ROLE = pl.col("role")
_TEXT = pl.col("text")
_LANGUAGE = pl.col("language")


class TextIndex:
    """The texts of all nodes of `graph`.

    Args:
        is_local_class: a mask of the classes that the main file declares.

    Attributes:
        properties_by_role: the property IRIs that were read for each role.
    """

    def __init__(self, graph: DeclarationGraph, is_local_class: BoolArray, language: str | None) -> None:
        self._graph, self.properties_by_role = graph, dict(graph.properties_by_role)
        table = _demote_secondary_texts(_extract_texts(graph))
        if not graph.is_legacy_mode and _should_promote_comments(table, graph, is_local_class):
            table = _promote_comments(table, graph.properties_by_role["comment"].index(_RDFS_COMMENT))
            self.properties_by_role["definition"] += (_RDFS_COMMENT,)
        self._table = deduplicate_rows(table.select("node", "role", "text", "language"))
        self._nodes, roles = self._table["node"].to_numpy(), self._table["role"].to_numpy()
        self.languages: list[str] = self._table["language"].unique().sort().to_list()
        language_ranks = None
        if len(self.languages) > 1:
            rank = rank_languages(self._table["language"], language)
            language_ranks = self._table.select(rank).to_series().to_numpy()
        self._label_rows = self._select_best_rows(np.flatnonzero(roles <= _ROLE_CODES["exact"]), roles, language_ranks)
        self._definition_rows = self._select_best_rows(
            np.flatnonzero(roles == _ROLE_CODES["definition"]), roles, language_ranks
        )

    def select_texts(self, is_selected: BoolArray, key_column: str) -> pl.DataFrame:
        """Return `key_column` (the index among the selected nodes), `role`, `text` and `language` for `is_selected`."""
        rows = self._table.filter(pl.Series(is_selected[self._nodes]))
        keys = pl.Series(key_column, (np.cumsum(is_selected) - 1)[rows["node"].to_numpy()], pl.UInt32)
        return pl.DataFrame([keys, rows["role"].cat.to(TEXT_ROLE), rows["text"], rows["language"]])

    def get_labels(self, nodes: IntArray) -> pl.Series:
        """Return each node's label in the best-ranked language, or else an exact synonym, or else its local name."""
        labels = self._gather_texts(self._label_rows[nodes], "label")
        if len(unlabelled_indices := np.flatnonzero(self._label_rows[nodes] < 0)):
            iris = self._graph.nodes[nodes[unlabelled_indices]].to_frame()
            labels.scatter(unlabelled_indices, iris.select(extract_local_name(pl.col("iri"))).to_series())
        return labels

    def get_definitions(self, nodes: IntArray) -> pl.Series:
        return self._gather_texts(self._definition_rows[nodes], "definition")

    def _select_best_rows(self, rows: IntArray, roles: IntArray, language_ranks: IntArray | None) -> IntArray:
        """Return, per node, the first of its `rows` by role and then by language rank, or -1 if it has none."""
        if language_ranks is not None:
            rows = rows[np.lexsort([language_ranks[rows], roles[rows], self._nodes[rows]])]
        rows = rows[np.diff(self._nodes[rows], prepend=-1) != 0]
        best_rows = np.full(len(self._graph), -1)
        best_rows[self._nodes[rows]] = rows
        return best_rows

    def _gather_texts(self, rows: IntArray, series_name: str) -> pl.Series:
        """Return the stripped text at each of `rows`, or null where the row is -1."""
        if (rows < 0).all():
            return make_constant_series(None, len(rows)).alias(series_name)
        texts = self._table["text"].gather(pl.Series(rows).cast(pl.UInt32, strict=False))
        return texts.str.strip_chars().alias(series_name)


def _extract_texts(graph: DeclarationGraph) -> pl.DataFrame:
    """Return `node`, `role`, `priority` (of the predicate within its role; 0 is highest), `text` and `language`."""
    role_by_predicate = np.zeros(len(graph.predicate_codes), np.uint8)
    priority_by_predicate = np.zeros(len(graph.predicate_codes), np.uint16)
    for role, group in graph.properties_by_role.items():
        codes = [graph.predicate_codes[predicate] for predicate in group]
        role_by_predicate[codes], priority_by_predicate[codes] = _ROLE_CODES[role], range(len(group))
    rows = graph.get_rows(*(predicate for group in graph.properties_by_role.values() for predicate in group))
    is_resource = graph.objects[rows] >= 0
    statement_rows = text_rows = rows[~is_resource]
    if is_resource.any():
        link_rows, linked_text_rows = _resolve_text_resources(graph, rows[is_resource], role_by_predicate)
        statement_rows = np.concatenate([statement_rows, link_rows])
        text_rows = np.concatenate([text_rows, linked_text_rows])
    predicates = graph.predicates[statement_rows]
    table = pl.DataFrame(
        {
            "node": graph.subjects[statement_rows],
            "role": role_by_predicate[predicates],
            "priority": priority_by_predicate[predicates],
            "text": graph.object_texts[text_rows],
            "language": graph.literal_suffixes[text_rows],
        }
    )
    language = _LANGUAGE.fill_null("")
    if suffixes := list(filter(None, table["language"].unique())):
        language = language.replace({suffix: parse_language_tag(suffix) for suffix in suffixes})
    return normalize_line_endings(table, "text").filter(_TEXT.str.strip_chars() != "").with_columns(language)


def _resolve_text_resources(
    graph: DeclarationGraph, link_rows: IntArray, role_by_predicate: IntArray
) -> tuple[IntArray, IntArray]:
    """Return parallel arrays: the `link_rows`, whose objects are resources, and the rows that hold their texts."""
    text_rows = graph.get_rows(*RESOURCE_TEXT_PREDICATES)
    text_rows = text_rows[graph.objects[text_rows] < 0]
    targets = graph.objects[link_rows]
    # The text of a cross-reference to a class, or to a resource without text, is the target's IRI.
    is_iri_text = ~graph.mask_nodes(graph.subjects[text_rows])[targets] | graph.is_class[targets]
    is_iri_text |= graph.predicates[link_rows] == graph.predicate_codes[SKOS + "exactMatch"]
    is_iri_text &= (role_by_predicate[graph.predicates[link_rows]] == _ROLE_CODES["xref"]) & graph.is_named[targets]
    links = pl.DataFrame({"link_row": link_rows[~is_iri_text], "resource": targets[~is_iri_text]})
    matches = links.join(pl.DataFrame({"text_row": text_rows, "resource": graph.subjects[text_rows]}), on="resource")
    return (
        np.concatenate([link_rows[is_iri_text], matches["link_row"].to_numpy()]),
        np.concatenate([link_rows[is_iri_text], matches["text_row"].to_numpy()]),
    )


def _demote_secondary_texts(texts: pl.DataFrame) -> pl.DataFrame:
    """Per node and language, turn lower-priority labels into synonyms and lower-priority definitions into comments."""
    for role, demoted_role in _DEMOTED_ROLES.items():
        has_role = texts["role"].to_numpy() == _ROLE_CODES[role]
        if np.count_nonzero(np.bincount(texts["priority"].to_numpy()[has_role])) > 1:
            rows = texts.filter(has_role).with_columns(
                is_primary=pl.col("priority") == pl.col("priority").min().over("node", "language")
            )
            rows = rows.filter(pl.col("is_primary") | ~pl.col("is_primary").any().over("node", "text"))
            rows = rows.with_columns(
                pl.when("is_primary").then(_ROLE).otherwise(_ROLE_CODES[demoted_role]).cast(pl.UInt8)
            )
            texts = pl.concat([texts.filter(~has_role), rows.drop("is_primary")])
    return texts


def _should_promote_comments(texts: pl.DataFrame, graph: DeclarationGraph, is_local_class: BoolArray) -> bool:
    """Return whether the main file's classes have comments but no definitions.

    Always false for OBO Foundry classes, where comments and definitions are distinct by policy.
    """
    if (
        _RDFS_COMMENT not in graph.properties_by_role["comment"]
        or not is_local_class[graph.subjects[graph.get_rows(_RDFS_COMMENT)]].any()
    ):
        return False
    defined_nodes = texts["node"].to_numpy()[texts["role"].to_numpy() == _ROLE_CODES["definition"]]
    return not is_local_class[defined_nodes].any() and not graph.nodes.filter(is_local_class).str.starts_with(OBO).all()


def _promote_comments(texts: pl.DataFrame, priority: int) -> pl.DataFrame:
    """For each node without a definition, make its longest comment of `priority` in each language the definition."""
    is_defined = _ROLE.eq(_ROLE_CODES["definition"]).any().over("node")
    is_candidate = _ROLE.eq(_ROLE_CODES["comment"]) & (pl.col("priority") == priority) & ~is_defined
    texts = texts.with_columns(is_candidate=is_candidate).sort("is_candidate", _TEXT.str.len_chars(), "text")
    is_promoted = pl.col("is_candidate") & (_TEXT.last().over("node", "language") == _TEXT)
    return texts.with_columns(
        pl.when(is_promoted).then(_ROLE_CODES["definition"]).otherwise(_ROLE).cast(pl.UInt8).alias("role")
    )
