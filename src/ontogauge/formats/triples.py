"""The common output of all readers: a file's RDF triples, according to the OWL 2 mapping to RDF."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY, ParseDiagnostic
from ontogauge.ontology.vocabulary import CORE_PREDICATES, RDF, REIFICATION_PREDICATES, XSD

TRIPLE_SCHEMA = pl.Schema({"subject": pl.String, "predicate": pl.String, "object": pl.String, "suffix": pl.String})
CORE_PREDICATE_DTYPE = pl.Enum(CORE_PREDICATES)
BOOLEAN_SUFFIX = f"^^<{XSD}boolean>"
STRING_DATATYPES = [XSD + "string", RDF + "PlainLiteral", RDF + "langString"]
TripleRow = tuple[str, str, str, str | None]
# An `Ontology` retains these, so they must be picklable: methods of plain objects or `partial`s, never closures.
DeferredReader = Callable[[], Iterable[pl.DataFrame]]


class TripleTable:
    """The triples of one file, with `TRIPLE_SCHEMA`, in any order.

    `suffix` is null if the object is a resource. Otherwise it is the literal's N-Triples suffix: `@en`, `^^<datatype>`,
    or empty for a simple string. Blank nodes start with `_:`. On a blank node, one triple per member is equivalent to
    an RDF list whose order is irrelevant.

    Attributes:
        path: the file's path; None for a pipe or a URL.
        get_entity_lines: returns the columns `iri` and `line` for the entities that the file describes; None if the
            reader does not track line numbers. It must be picklable, like a `DeferredReader`.
    """

    def __init__(self, syntax: str) -> None:
        self.syntax = syntax
        self.prefixes: dict[str, str] = {}
        self.path: Path | None = None
        self.diagnostics: list[ParseDiagnostic] = []
        self.get_entity_lines: Callable[[], pl.DataFrame] | None = None
        self._core_batches = [pl.DataFrame(schema=TRIPLE_SCHEMA | {"predicate": CORE_PREDICATE_DTYPE})]
        self._other_batches = [pl.DataFrame(schema=TRIPLE_SCHEMA)]
        self._deferred_readers: list[DeferredReader] = []
        self._hash_batches = [np.empty(0, np.uint64)]

    @property
    def core_triples(self) -> pl.DataFrame:
        """The triples whose predicate the builder interprets. The `predicate` column has `CORE_PREDICATE_DTYPE`."""
        return pl.concat(self._core_batches)

    @property
    def other_triples(self) -> pl.DataFrame:
        """The triples with any other predicate, excluding deferred triples."""
        return pl.concat(self._other_batches)

    def add_triples(self, triples: pl.DataFrame, *, is_asserted: bool = True) -> None:
        """Add `triples`. With `is_asserted=False`, for triples that the file only implies, they are not counted."""
        if triples.height:
            if is_asserted:
                self._hash_batches.append(triples.hash_rows().to_numpy())
            encoded_triples = triples.with_columns(pl.col("predicate").cast(CORE_PREDICATE_DTYPE, strict=False))
            self._core_batches.append(encoded_triples.drop_nulls("predicate"))
            if encoded_triples["predicate"].has_nulls():
                self._other_batches.append(triples.filter(encoded_triples["predicate"].is_null()))

    def add_rows(self, rows: Sequence[TripleRow]) -> None:
        self.add_triples(build_triples_from_rows(rows))

    def add_deferred(self, reader: DeferredReader) -> None:
        """Register a `reader` of triples that affect neither concepts nor logic. Only `collect_triples` calls it."""
        self._deferred_readers.append(reader)

    def merge_embedded(self, embedded_table: "TripleTable", blank_node_prefix: str) -> None:
        """Add the triples of a document that is embedded in this one, renaming its blank nodes."""
        triples = pl.concat([embedded_table.core_triples.cast(TRIPLE_SCHEMA), embedded_table.other_triples])
        self.add_triples(rename_blank_nodes(triples, blank_node_prefix))
        for reader in embedded_table._deferred_readers:
            self.add_deferred(partial(_read_embedded_triples, reader, blank_node_prefix))

    def collect_triples(self) -> pl.DataFrame:
        """Return all triples, including the deferred ones."""
        deferred_batches = (batch for reader in self._deferred_readers for batch in reader())
        return pl.concat([self.core_triples.cast(TRIPLE_SCHEMA), self.other_triples, *deferred_batches])

    def get_sorted_hashes(self) -> NDArray[np.uint64]:
        """Return the sorted hashes of the asserted triples, excluding deferred ones."""
        return np.sort(np.concatenate(self._hash_batches))

    def count_triples(self) -> int:
        """Return the number of distinct asserted triples, compared by hash, excluding deferred ones."""
        sorted_hashes = self.get_sorted_hashes()
        return len(sorted_hashes) - int(np.count_nonzero(sorted_hashes[1:] == sorted_hashes[:-1]))


def _read_embedded_triples(reader: DeferredReader, blank_node_prefix: str) -> Iterator[pl.DataFrame]:
    return (rename_blank_nodes(batch, blank_node_prefix) for batch in reader())


def rename_blank_nodes(triples: pl.DataFrame, prefix: str) -> pl.DataFrame:
    """Add `prefix` to each blank node label, so that documents share no blank node except `ANONYMOUS_ONTOLOGY`."""

    def rename_node(node: pl.Expr) -> pl.Expr:
        return pl.when(node == ANONYMOUS_ONTOLOGY).then(node).otherwise(node.str.replace("^_:", f"_:{prefix}."))

    objects = pl.when(pl.col("suffix").is_null()).then(rename_node(pl.col("object"))).otherwise("object")
    return triples.with_columns(rename_node(pl.col("subject")), objects)


def make_constant_series(value: str | None, length: int) -> pl.Series:
    """Return a string series of `length` copies of `value`."""
    return pl.Series([value], dtype=pl.String).new_from_index(0, length)


def build_triples_from_rows(rows: Sequence[TripleRow]) -> pl.DataFrame:
    """Return `rows` as a table with `TRIPLE_SCHEMA`."""
    return pl.DataFrame(rows, TRIPLE_SCHEMA, orient="row")


def build_triples(
    subjects: pl.Series, predicates: pl.Series | str, objects: pl.Series | str, suffixes: pl.Series | str | None = None
) -> pl.DataFrame:
    """Return a table with `TRIPLE_SCHEMA`. A scalar argument is broadcast to the length of `subjects`."""
    columns = (
        column if isinstance(column, pl.Series) else make_constant_series(column, len(subjects))
        for column in (subjects, predicates, objects, suffixes)
    )
    return pl.DataFrame([column.alias(name) for name, column in zip(TRIPLE_SCHEMA, columns, strict=True)])


def build_list_rows(head_node: str, members: Sequence[str]) -> list[TripleRow]:
    """Return the triples of the non-empty RDF list of `members` that starts at `head_node`."""
    list_nodes = [head_node, *(f"{head_node}.{index}" for index in range(1, len(members))), RDF + "nil"]
    return [
        row
        for node, member, next_node in zip(list_nodes, members, list_nodes[1:], strict=False)
        for row in ((node, RDF + "first", member, None), (node, RDF + "rest", next_node, None))
    ]


def build_list_triples(
    list_nodes: pl.Series, last_indices: IntArray, members: pl.Series, suffixes: pl.Series | None = None
) -> list[pl.DataFrame]:
    """Return the triples of consecutive RDF lists that end at `last_indices`. `list_nodes[i]` holds `members[i]`."""
    return [
        build_triples(list_nodes, RDF + "first", members, suffixes),
        build_triples(list_nodes, RDF + "rest", list_nodes.shift(-1).scatter(last_indices, RDF + "nil")),
    ]


def build_reifications(reification_nodes: pl.Series, triples: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield the `owl:annotated*` triples that link each of `reification_nodes` to the same row of `triples`."""
    annotated_source, annotated_property, annotated_target = REIFICATION_PREDICATES
    yield build_triples(reification_nodes, annotated_source, triples["subject"])
    yield build_triples(reification_nodes, annotated_property, triples["predicate"])
    yield build_triples(reification_nodes, annotated_target, triples["object"], triples["suffix"])


def build_literal_suffixes(languages: pl.Series, datatypes: pl.Series) -> pl.Series:
    """Return `suffix` values from `languages` (empty for none) and `datatypes` (null for none). A datatype wins."""
    language, datatype = pl.lit(languages), pl.lit(datatypes)
    return pl.select(
        pl.when(~datatype.is_in(STRING_DATATYPES))
        .then("^^<" + datatype + ">")
        .when((language != "") & datatype.ne_missing(XSD + "string"))
        .then("@" + language)
        .otherwise(pl.lit(""))
    ).to_series()


def parse_language_tag(suffix: str) -> str:
    """Return the language tag in a literal's `suffix`, lowercased and hyphenated; empty if it has none."""
    return suffix[1:].lower().replace("_", "-") if suffix.startswith("@") else ""
