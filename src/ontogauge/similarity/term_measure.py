"""The model of a `Measure`, and its methods that compare single terms."""

import html
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError, UnknownTermError, emit_warning
from ontogauge.formats.frames import (
    NativeTableSource,
    PandasData,
    TableSource,
    add_pandas_columns,
    to_pandas_matrix,
    to_pandas_series,
)
from ontogauge.formats.model_files import StoredModel
from ontogauge.formats.user_tables import rename_conflicting_columns
from ontogauge.formats.vector_files import write_vectors
from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.lookup import find_concepts_by_name, resolve_term, resolve_terms, split_terms
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.dense_search import select_top_k
from ontogauge.retrieval.encoder import Encoder
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import validate_range
from ontogauge.similarity.classic.formulas import COMMON_ANCESTOR_FORMULAS, CommonAncestorScorer
from ontogauge.similarity.classic.overlap import OVERLAP_FORMULAS, OverlapScorer
from ontogauge.similarity.inputs import InputResolver, TermIterable, Terms, load_pair_table
from ontogauge.similarity.model_store import save_model
from ontogauge.similarity.scorer import Scorer, score_matrix_in_batches

if TYPE_CHECKING:
    import pandas as pd

_ID_PATTERN = r"\s*(?:\S+:\S+|[A-Za-z]+_\d+)\s*"
_MAX_MATRIX_ENTRIES = 2**31  # 8 GB of float32.


class TermMeasure:
    """The base class of `Measure`, which adds the methods that compare sets of terms."""

    def __init__(
        self,
        ontology: Ontology,
        name: str,
        hierarchy: Hierarchy,
        model_factory: Callable[[], StoredModel],
        *,
        is_default: bool = False,
        encoder: Encoder | None = None,
    ) -> None:
        self.ontology, self.name, self._ranks_by_likelihood = ontology, name, is_default
        self._hierarchy, self._model_factory, self._resolver = hierarchy, model_factory, InputResolver(ontology)
        self._encoder = encoder

    def __repr__(self) -> str:
        return f"<Measure {self.name} of {self.ontology.source}: {len(self.ontology):,} concepts>"

    def _repr_html_(self) -> str:
        return f"<p><b>{html.escape(repr(self)[1:-1])}</b><br>{html.escape(self.definition)}</p>"

    @cached_property
    def _model(self) -> StoredModel:
        return self._model_factory()

    @property
    def definition(self) -> str:
        """A description of the formula, the training data and any approximation."""
        return f"{self.name} = {self._model.definition}"

    @property
    def vectors(self) -> FloatArray:
        """One row per concept, whose Euclidean distance is the learned one. For `blend`, those of its deep part."""
        if self._scorer.vectors is None:
            raise OntogaugeError(f"measure {self.name!r} has no vectors; use a learned measure")
        return self._scorer.vectors

    @overload
    def score(self, a: PandasData, b: Terms | PandasData) -> "pd.Series[float]": ...
    @overload
    def score(self, a: Terms, b: PandasData) -> "pd.Series[float]": ...
    @overload
    def score(self, a: str | int, b: str | int) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, a: Terms, b: TermIterable) -> FloatArray: ...
    @overload
    def score(self, a: TermIterable, b: Terms) -> FloatArray: ...
    def score(self, a: Terms | PandasData, b: Terms | PandasData) -> "float | FloatArray | pd.Series[float]":
        """Return the score of two terms, or the elementwise scores of two lists or of a term and a list.

        Args:
            a: a term, or a list or series of terms. The result for a pandas series has its index.
            b: the same. Two lists or series are paired by position.
        """
        left, right = self._resolver.resolve_concepts(a), self._resolver.resolve_concepts(b)
        is_scalar = [isinstance(terms, str | int | np.integer) for terms in (a, b)]
        if len(left) != len(right) and not any(is_scalar):
            raise OntogaugeError(
                f"a and b must have the same length, got {len(left)} and {len(right)}; use matrix for all pairs"
            )
        scores = self._scorer.score_pairs(*np.broadcast_arrays(left, right))
        for terms in (a, b):
            if isinstance(terms, PandasData):
                return to_pandas_series(scores, "score", terms)
        return float(scores[0]) if all(is_scalar) else scores

    @overload
    def score_table(self, pairs: PandasData, *, skip_unknown: bool = ..., explain: bool = ...) -> "pd.DataFrame": ...
    @overload
    def score_table(
        self, pairs: NativeTableSource, *, skip_unknown: bool = ..., explain: bool = ...
    ) -> pl.DataFrame: ...
    def score_table(
        self, pairs: TableSource, *, skip_unknown: bool = False, explain: bool = False
    ) -> "pl.DataFrame | pd.DataFrame":
        """Return the rows of a table of pairs, with labels, `score` and `measure`.

        Row order, other columns and a pandas index are preserved. An input column whose name collides with an output
        column gets the prefix `given_`.

        Args:
            pairs: a file, a data frame or a list of tuples, with `subject_id` and `object_id`.
            skip_unknown: warn about rows with an unknown term and omit them, instead of raising.
            explain: add the quantities behind each score.
        """
        table = load_pair_table(pairs)
        row_indices, endpoints = self._resolver.resolve_pairs(table, skip_unknown=skip_unknown)
        rows = table if len(row_indices) == table.height else table[row_indices]
        left, right = endpoints.T
        labels = self.ontology.labels
        result = pl.DataFrame(
            {
                "subject_id": rows["subject_id"],
                "subject_label": labels.gather(left),
                "object_id": rows["object_id"],
                "object_label": labels.gather(right),
                "score": self._scorer.score_pairs(left, right),
            }
        )
        result = self._add_measure_columns(result, left, right, explain)
        # The ids, and labels that equal the ontology's, are already in the result.
        redundant_columns = [
            name for name in result.columns[:4] if name in rows.columns and rows[name].equals(result[name])
        ]
        if isinstance(pairs, PandasData):
            positions = [rows.get_column_index(name) for name in redundant_columns]
            return add_pandas_columns(pairs, row_indices, result, positions, at_start=True)
        return result.hstack(rename_conflicting_columns(rows.drop(redundant_columns), result.columns))

    @overload
    def matrix(self, a: PandasData, b: Terms | PandasData | None = ...) -> "pd.DataFrame": ...
    @overload
    def matrix(self, a: Terms | None = ..., *, b: PandasData) -> "pd.DataFrame": ...
    @overload
    def matrix(self, a: Terms | None, b: PandasData) -> "pd.DataFrame": ...
    @overload
    def matrix(self, a: Terms | None = ..., b: Terms | None = ...) -> FloatArray: ...
    def matrix(
        self, a: Terms | PandasData | None = None, b: Terms | PandasData | None = None
    ) -> "FloatArray | pd.DataFrame":
        """Return the scores of all pairs of terms, as an array or, for a pandas series, a data frame.

        Args:
            a: the terms of the rows; by default all concepts. A pandas series labels them with its index.
            b: the terms of the columns; by default `a`.
        """
        a, b = (split_terms([self.ontology], terms) if isinstance(terms, str) else terms for terms in (a, b))
        rows = np.arange(len(self.ontology)) if a is None else self._resolver.resolve_concepts(a)
        columns = rows if b is None else self._resolver.resolve_concepts(b)
        validate_matrix_size(len(rows), len(columns))
        scores = score_matrix_in_batches(self._scorer, rows, columns)
        if not isinstance(a, PandasData) and not isinstance(b, PandasData):
            return scores
        row_labels, column_labels = (
            terms if isinstance(terms, PandasData) else self.ontology.ids.gather(concepts)
            for terms, concepts in ((a, rows), (a if b is None else b, columns))
        )
        return to_pandas_matrix(scores, row_labels, column_labels)

    def nearest(self, term: str | int, top: int = 10, *, explain: bool = False) -> pl.DataFrame:
        """Return the other concepts that are most similar to a term, best first: `id`, `label`, `score` and `measure`.

        Args:
            term: an id or a name; a synonym emits a warning that names its concept. Any other text is searched as in
                `annotate`, and `score` is then the confidence.
            top: the number of rows.
            explain: add the quantities behind each score or, for a text search, the `matched_name`.
        """
        validate_range("top", top, 1)
        concept = self._resolve_query_term(term)
        if concept is None:
            return self._search_text(str(term), top, explain)
        candidates = np.delete(np.arange(len(self.ontology)), concept)
        scores = score_matrix_in_batches(self._scorer, np.array([concept]), candidates)[0]
        top_indices = select_top_k(scores, top)
        table = self._build_concept_table(candidates[top_indices], scores[top_indices])
        return self._add_measure_columns(table, np.full(len(top_indices), concept), candidates[top_indices], explain)

    def save(self, path: PathLike) -> None:
        """Write the model, for `load_measure` or `--model`.

        Args:
            path: the output file.
        """
        save_model(self._model, self.ontology, self._hierarchy, path)

    def export_vectors(self, path: PathLike) -> None:
        """Write `vectors` with the concepts' ids.

        Args:
            path: the output file: word2vec text if the name ends in `.vec`, and otherwise a table.
        """
        write_vectors(self.ontology.ids, self.ontology.labels, self.vectors, path)

    @cached_property
    def _scorer(self) -> Scorer:
        if self.name in COMMON_ANCESTOR_FORMULAS:
            return CommonAncestorScorer(self.name, self.ontology, self._hierarchy, self._model.arrays["information"])
        if self.name in OVERLAP_FORMULAS:
            is_a_hierarchy = self.ontology.hierarchy if self._model.settings.get("relations") else self._hierarchy
            return OverlapScorer(self.name, self._hierarchy, is_a_hierarchy, self._model.arrays["information"])
        if self.name == "blend":
            from ontogauge.similarity.learned.blend import BlendScorer

            return BlendScorer(self.ontology, self._hierarchy, self._model)
        from ontogauge.similarity.learned.distances import VectorScorer

        return VectorScorer(self._model.arrays["vectors"], self._model.settings["spread"])

    @property
    def _qualified_name(self) -> str:
        """The value of the `measure` column: the name, with the model's main options in parentheses."""
        qualifiers = self._model.settings["choices"]
        return f"{self.name} ({', '.join(qualifiers)})" if qualifiers else self.name

    def _resolve_query_term(self, term: str | int) -> int | None:
        """Return the concept index of `term`, or None if it is free text. An unknown id is an error."""
        if not isinstance(term, str):
            return int(self._resolver.resolve_concepts(term)[0])
        if (concept := int(resolve_terms(self.ontology, [term])[0])) >= 0:
            if term != self.ontology.labels[concept] and concept in find_concepts_by_name(self.ontology, term):
                emit_warning(f"{term!r} is {self.ontology.ids[concept]} {self.ontology.labels[concept]!r}")
            return concept
        return resolve_term(self.ontology, term) if re.fullmatch(_ID_PATTERN, term) else None

    def _search_text(self, text: str, top: int, explain: bool) -> pl.DataFrame:
        from ontogauge.linkage.search.retriever import ConceptRetriever

        retriever = ConceptRetriever(self.ontology, encoder=self._encoder)
        candidates = retriever.search_concepts(pl.Series([text]), top)
        hits = candidates.filter(pl.col("rejection_reason").is_null()).head(top)
        if hits.is_empty():
            cause = "no name or definition matches" if candidates.is_empty() else "every similar name contradicts"
            raise UnknownTermError(f"{self.ontology.source}: {cause} {text!r}")
        emit_warning(
            f"{text!r} is the name of {len(find_concepts_by_name(self.ontology, text))} concepts; "
            "showing text search results"
        )
        table = self._build_concept_table(hits["concept"].to_numpy(), hits["confidence"].to_numpy().astype(np.float32))
        table = table.with_columns(measure=pl.lit("text search"))
        return (
            table.with_columns(matched_name=retriever.index.names["text"].gather(hits["name_index"]))
            if explain
            else table
        )

    def _build_concept_table(self, concepts: IntArray, scores: FloatArray) -> pl.DataFrame:
        ontology = self.ontology
        return pl.DataFrame(
            {"id": ontology.ids.gather(concepts), "label": ontology.labels.gather(concepts), "score": scores}
        )

    def _add_measure_columns(self, table: pl.DataFrame, left: IntArray, right: IntArray, explain: bool) -> pl.DataFrame:
        """Add the `measure` column and, if `explain` is true, the explanation columns of the pairs."""
        table = table.with_columns(measure=pl.lit(self._qualified_name))
        return table.hstack(self._scorer.explain_pairs(left, right)) if explain else table


def validate_matrix_size(row_count: int, column_count: int) -> None:
    """Raise `OntogaugeError` if a float32 matrix of this shape would exceed `_MAX_MATRIX_ENTRIES`."""
    if row_count * column_count > _MAX_MATRIX_ENTRIES:
        raise OntogaugeError(f"a {row_count:,} × {column_count:,} matrix exceeds 8 GB; request fewer rows per call")
