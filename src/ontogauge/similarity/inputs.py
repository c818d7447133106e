"""Resolve the inputs of a measure against an ontology: terms, sets of terms, labelled pairs, vectors and relations."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError, UnknownTermError, emit_warning
from ontogauge.formats.frames import PandasData, TableSource, standardize_columns, to_polars, to_series
from ontogauge.formats.tables import read_table, validate_required_cells
from ontogauge.formats.user_tables import UserTable, read_user_table
from ontogauge.formats.vector_files import VectorTable, extract_vectors, read_vectors
from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.ontology.ids import extract_local_name
from ontogauge.ontology.lookup import resolve_and_validate_terms
from ontogauge.ontology.model import Ontology
from ontogauge.ontology.relations import find_part_of_relations, get_relation_labels
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import StringList, split_list
from ontogauge.similarity.sets.collection import ConceptSets, build_concept_sets
from ontogauge.text.normalization import normalize_texts

# A term is an id, a name, or a row index of `Ontology.concepts`.
TermIterable = Iterable[str] | Iterable[int]
Terms = str | int | TermIterable
VectorSource = PathLike | FloatArray | VectorTable

PAIR_COLUMNS = ["subject_id", "object_id"]
_RATING_COLUMNS = ("label", "rating", "score")


@dataclass(frozen=True, eq=False)
class RatedPairs:
    """Pairs of concept indices (m×2), with `ratings` that increase with similarity. Labels are binary ratings."""

    endpoints: IntArray
    ratings: FloatArray


@dataclass(frozen=True, eq=False)
class InputResolver:
    """Resolves terms to concept indices of `ontology`. With `skip_unknown`, unknown terms are reported and skipped."""

    ontology: Ontology

    def resolve_concepts(self, terms: Terms | PandasData, *, skip_unknown: bool = False) -> IntArray:
        """Return the concept index of each of `terms`; -1 for a skipped term."""
        values: Any = [terms] if isinstance(terms, str | int | np.integer) else terms
        if isinstance(values, PandasData):
            values = to_series(values)
        try:
            column = pl.Series("term", values if isinstance(values, list | np.ndarray | pl.Series) else list(values))
        except TypeError as error:
            raise OntogaugeError("terms must be all strings (ids and names) or all integers (row indices)") from error
        if column.dtype.is_numeric():
            rows = column.to_numpy()
            if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(self.ontology)):
                raise OntogaugeError(f"concept indices must be integers in [0, {len(self.ontology) - 1}]")
            return rows.astype(np.int64, copy=False)
        column = column.cast(pl.String)
        # Fast path: nearly all terms are canonical ids, which need only one hash lookup.
        index_by_id = pl.col("term").cast(self._id_enum, strict=False).to_physical().cast(pl.Int32).fill_null(-1)
        concepts = column.to_frame().lazy().select(index_by_id).collect()["term"].to_numpy(writable=True)
        if len(unresolved := np.flatnonzero(concepts < 0)):
            concepts[unresolved] = resolve_and_validate_terms(
                self.ontology, column.gather(unresolved), skip_unknown=skip_unknown
            )
        return concepts

    def resolve_pairs(self, table: pl.DataFrame, *, skip_unknown: bool = False) -> tuple[IntArray, IntArray]:
        """Return the indices of the rows of `table` whose `PAIR_COLUMNS` resolve, and their concept indices (m×2)."""
        endpoints = np.column_stack(self._resolve_columns([table[name] for name in PAIR_COLUMNS], skip_unknown))
        row_indices = np.flatnonzero(endpoints.min(axis=1) >= 0)
        return row_indices, endpoints[row_indices]

    def resolve_rated_pairs(self, source: TableSource, *, skip_unknown: bool = False) -> RatedPairs:
        """Resolve pairs rated in a `label`, `rating` or `score` column. Without one, every pair has rating 1."""
        if isinstance(source, str | os.PathLike):
            table = _read_rated_pairs(source, rating_columns=_RATING_COLUMNS)
        else:
            table = standardize_columns(to_polars(source, [*PAIR_COLUMNS, "rating"]), PAIR_COLUMNS)
        row_indices, endpoints = self.resolve_pairs(table, skip_unknown=skip_unknown)
        rows = table[row_indices]
        rating_column = next((name for name in _RATING_COLUMNS if name in rows.columns), None)
        if rating_column is None and len(rows.columns) > len(PAIR_COLUMNS):
            emit_warning("pairs has no label, rating or score column; treating all pairs as similar")
        ratings = rows[rating_column].cast(pl.Float64, strict=False).to_numpy() if rating_column else np.ones(len(rows))
        if not len(endpoints) or not np.isfinite(ratings).all():
            raise OntogaugeError("pairs must contain at least one pair, and every label or rating must be a number")
        return RatedPairs(endpoints, ratings)

    def resolve_sets(self, *tables: pl.DataFrame, skip_unknown: bool = False) -> list[ConceptSets]:
        """Resolve `tables` from `to_set_table` together, so that one message lists all their unknown terms.

        An unknown term that is excluded, or that comes from a phenopacket, is always reported and skipped.
        """
        optional_masks = [table["excluded"] | table.get_column("from_packet", default=False) for table in tables]
        required_masks = [~mask for mask in optional_masks]
        concepts_by_table = [np.empty(len(table), np.int32) for table in tables]
        for masks, should_skip in ((required_masks, skip_unknown), (optional_masks, True)):
            terms = [table["term_id"].filter(mask) for table, mask in zip(tables, masks, strict=True)]
            resolved_columns = self._resolve_columns(terms, should_skip)
            for concepts, mask, resolved_column in zip(concepts_by_table, masks, resolved_columns, strict=True):
                concepts[mask.to_numpy()] = resolved_column
        return [build_concept_sets(table, concepts) for table, concepts in zip(tables, concepts_by_table, strict=True)]

    def resolve_vectors(self, source: VectorSource, *, skip_unknown: bool = False) -> FloatArray:
        """Return one float32 row per concept. `source` is an array in concept order, or a table of ids and vectors."""
        concept_count = len(self.ontology)
        ids, source_name = None, "vectors"
        if isinstance(source, str | os.PathLike):
            (ids, values), source_name = read_vectors(source), str(source)
        elif isinstance(source, pl.DataFrame | PandasData | Mapping):
            ids, values = extract_vectors(source)
        else:
            values = source
        if ids is not None:
            concepts = self._resolve_columns([ids], skip_unknown)[0]
            vector_counts = np.bincount(concepts[concepts >= 0], minlength=concept_count)
            if len(invalid_concepts := np.flatnonzero(vector_counts != 1)):
                example = f"{self.ontology.ids[int(invalid_concepts[0])]} has {vector_counts[invalid_concepts[0]]}"
                raise OntogaugeError(
                    f"{source_name}: {len(invalid_concepts):,} concept(s) do not have exactly one vector: {example}"
                )
            values = values[np.argsort(concepts)[-concept_count:]]
        with np.errstate(over="ignore"):
            vectors = np.asarray(values, np.float32)
        if vectors.ndim != 2 or len(vectors) != concept_count or not vectors.size or not np.isfinite(vectors).all():
            raise OntogaugeError(
                f"vectors must have a row of finite numbers for each of the {concept_count:,} concepts, "
                f"got shape {vectors.shape}"
            )
        return vectors

    def resolve_relations(self, relations: StringList) -> list[str]:
        """Return the sorted IRIs of `relations`, given by id or name. Is-a is always included, so it is ignored."""
        names = pl.Series(split_list(relations), dtype=pl.String)
        if names.is_empty():
            return []
        restrictions = self.ontology.edges.filter(pl.col("kind") == "restriction")
        restriction_iris = restrictions["relation"].cast(pl.String).unique()
        iris, labels = get_relation_labels(self.ontology).filter(pl.col("iri").is_in(restriction_iris.implode()))
        local_names, normalized_labels = (
            pl.select(extract_local_name(pl.lit(iris))).to_series(),
            normalize_texts(labels),
        )
        resolved_iris: set[str] = set()
        for name, normalized_name, iri in zip(
            names, normalize_texts(names), self.ontology.prefixes.expand_curies(names), strict=True
        ):
            matches = iris.filter(
                (iris == iri)
                | (normalized_labels == normalized_name)
                | (normalize_texts(local_names) == normalized_name)
            )
            if matches.is_empty() and normalized_name == "part of":
                matches = iris.filter(iris.is_in(find_part_of_relations(self.ontology)))
            if matches.is_empty() and normalized_name != "is a":
                valid_names = ", ".join(["is_a", *normalized_labels.str.replace_all(" ", "_").unique().sort()])
                raise OntogaugeError(
                    f"{self.ontology.source}: unknown relation {name!r}; expected one of {valid_names}"
                )
            resolved_iris.update(matches)
        return sorted(resolved_iris)

    @cached_property
    def _id_enum(self) -> pl.Enum:
        return pl.Enum(self.ontology.ids)

    def _resolve_columns(self, columns: list[pl.Series], skip_unknown: bool) -> list[IntArray]:
        """Resolve the terms of all `columns` in one call, and return the concept indices of each column."""
        try:
            terms = pl.concat([column.cast(pl.String) for column in columns])
            concepts = self.resolve_concepts(terms, skip_unknown=skip_unknown)
        except UnknownTermError as error:
            raise UnknownTermError(f"{error}. To skip them, use --skip-unknown") from None
        return list(np.split(concepts, np.cumsum([len(column) for column in columns])[:-1]))


def load_pair_table(source: TableSource) -> pl.DataFrame:
    """Return the table `source`, with `PAIR_COLUMNS` under their canonical names. A data frame keeps its order."""
    if isinstance(source, str | os.PathLike):
        return _read_pair_table(source)
    table = to_polars(source, PAIR_COLUMNS)
    standardize_columns(table, PAIR_COLUMNS)  # Validates the names.
    user_table = UserTable(table, pl.Series())
    return table.rename({user_table.find_column(name) or name: name for name in PAIR_COLUMNS})


def _read_pair_table(path: PathLike) -> pl.DataFrame:
    """Read `PAIR_COLUMNS` normalized and under their canonical names, and all other columns verbatim."""
    table = read_user_table(path, PAIR_COLUMNS)
    validate_required_cells(pairs := table.select_normalized(PAIR_COLUMNS), PAIR_COLUMNS, path)
    pair_headers = [table.find_column(name) for name in PAIR_COLUMNS]
    return pairs.drop("line").hstack([column for column in table.cells if column.name not in pair_headers])


def _read_rated_pairs(path: PathLike, rating_columns: Collection[str]) -> pl.DataFrame:
    """Read a pair table with numeric `rating_columns`. The first one that exists must have no empty cell."""
    table = read_table(path, PAIR_COLUMNS, numeric_columns=rating_columns)
    validate_required_cells(table, PAIR_COLUMNS + [name for name in rating_columns if name in table.columns][:1], path)
    return table.drop("line")
