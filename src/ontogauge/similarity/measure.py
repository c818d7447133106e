"""`Measure`, the public interface of every similarity measure."""

from typing import TYPE_CHECKING, Unpack, overload

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.formats.annotations import AssociationFilters
from ontogauge.formats.frames import (
    PandasData,
    to_pandas,
    to_pandas_matrix,
)
from ontogauge.ontology.arrays import FloatArray
from ontogauge.runtime.validation import StringList, split_list, validate_range
from ontogauge.similarity.classic.models import build_classic_model
from ontogauge.similarity.sets.cohort import Cohort
from ontogauge.similarity.sets.collection import ConceptSets, NativeTermSets, TermSets, filter_by_prefix, to_set_table
from ontogauge.similarity.sets.ranking import rank_targets
from ontogauge.similarity.sets.scoring import SetScorer
from ontogauge.similarity.term_measure import TermMeasure, validate_matrix_size

if TYPE_CHECKING:
    import pandas as pd

_SYMMETRIC_REVERSE_WEIGHT = 0.5  # Weights both directions of a best-match average equally.


class Measure(TermMeasure):
    """A similarity measure on one ontology, created by `measure` or `load_measure`. Higher is more similar.

    A term is an id, an IRI, an obsolete id, a name, or a row index of `ontology.concepts`. An unknown term is an error.
    If an argument is pandas data, so is the result.

    Attributes:
        ontology: the ontology of the terms.
        name: the measure's name, such as `deep`.
    """

    @property
    def set_definition(self) -> str:
        """A description of the score that `rank` and `set_matrix` compute."""
        if self.name == "simgic":
            return f"{self.definition}; a set has the ancestors of all its terms"
        if not self._ranks_by_likelihood:
            return f"best-match average under {self.definition}"
        from ontogauge.similarity.sets.likelihood import LIKELIHOOD_DEFINITION

        return f"likelihood = {LIKELIHOOD_DEFINITION}"

    @overload
    def rank(
        self,
        queries: PandasData,
        targets: TermSets,
        top: int = ...,
        *,
        reverse_weight: float | None = ...,
        target_prefix: StringList | None = ...,
        skip_unknown: bool = ...,
        **filters: Unpack[AssociationFilters],
    ) -> "pd.DataFrame": ...
    @overload
    def rank(
        self,
        queries: TermSets,
        targets: PandasData,
        top: int = ...,
        *,
        reverse_weight: float | None = ...,
        target_prefix: StringList | None = ...,
        skip_unknown: bool = ...,
        **filters: Unpack[AssociationFilters],
    ) -> "pd.DataFrame": ...
    @overload
    def rank(
        self,
        queries: NativeTermSets,
        targets: NativeTermSets,
        top: int = ...,
        *,
        reverse_weight: float | None = ...,
        target_prefix: StringList | None = ...,
        skip_unknown: bool = ...,
        **filters: Unpack[AssociationFilters],
    ) -> pl.DataFrame: ...
    def rank(
        self,
        queries: TermSets,
        targets: TermSets,
        top: int = 10,
        *,
        reverse_weight: float | None = None,
        target_prefix: StringList | None = None,
        skip_unknown: bool = False,
        **filters: Unpack[AssociationFilters],
    ) -> "pl.DataFrame | pd.DataFrame":
        """Return each query's best targets: `query_id`, `target_id`, `rank`, `score`, `explanation` and `measure`.

        Args:
            queries: a mapping from ids to terms; a data frame, file or list of `set_id` and `term_id`; an HPOA, GAF or
                genes_to_phenotype file; or phenopackets.
            targets: the sets to rank, in any of these forms.
            top: the number of targets per query. The first ten have an explanation.
            reverse_weight: in a best-match average, the weight of the direction from target to query. The default,
                0.5, makes the score symmetric.
            target_prefix: keep only the targets with one of these id prefixes, such as OMIM.
            skip_unknown: warn about unknown terms and omit them, instead of raising.
            **filters: which rows of the sets to use; see `AssociationFilters`.
        """
        validate_range("top", top, 1)
        set_scorer, query_sets = self._prepare_set_scoring(
            queries, targets, reverse_weight, target_prefix, skip_unknown, filters
        )
        if self._ranks_by_likelihood:
            method = "likelihood"
        else:
            method = "best-match " * (self.name != "simgic") + self._qualified_name
        if reverse_weight is not None:
            method += f", reverse weight {reverse_weight:g}"
        table = rank_targets(self.ontology, set_scorer, query_sets, top).with_columns(measure=pl.lit(method))
        return to_pandas(table) if isinstance(queries, PandasData) or isinstance(targets, PandasData) else table

    @overload
    def set_matrix(
        self,
        queries: PandasData,
        targets: TermSets,
        *,
        reverse_weight: float | None = ...,
        target_prefix: StringList | None = ...,
        skip_unknown: bool = ...,
        **filters: Unpack[AssociationFilters],
    ) -> "pd.DataFrame": ...
    @overload
    def set_matrix(
        self,
        queries: TermSets,
        targets: PandasData,
        *,
        reverse_weight: float | None = ...,
        target_prefix: StringList | None = ...,
        skip_unknown: bool = ...,
        **filters: Unpack[AssociationFilters],
    ) -> "pd.DataFrame": ...
    @overload
    def set_matrix(
        self,
        queries: NativeTermSets,
        targets: NativeTermSets,
        *,
        reverse_weight: float | None = ...,
        target_prefix: StringList | None = ...,
        skip_unknown: bool = ...,
        **filters: Unpack[AssociationFilters],
    ) -> FloatArray: ...
    def set_matrix(
        self,
        queries: TermSets,
        targets: TermSets,
        *,
        reverse_weight: float | None = None,
        target_prefix: StringList | None = None,
        skip_unknown: bool = False,
        **filters: Unpack[AssociationFilters],
    ) -> "FloatArray | pd.DataFrame":
        """Return all scores that `rank` computes, as an array or, for pandas data, a data frame labelled by set ids.

        Args:
            queries: the sets of the rows, in order of first appearance; see `rank`.
            targets: the sets of the columns.
            reverse_weight: in a best-match average, the weight of the direction from target to query. The default,
                0.5, makes the score symmetric.
            target_prefix: keep only the targets with one of these id prefixes, such as OMIM.
            skip_unknown: warn about unknown terms and omit them, instead of raising.
            **filters: which rows of the sets to use; see `AssociationFilters`.
        """
        set_scorer, query_sets = self._prepare_set_scoring(
            queries, targets, reverse_weight, target_prefix, skip_unknown, filters
        )
        validate_matrix_size(len(query_sets), len(set_scorer.targets))
        scores = set_scorer.score_matrix(query_sets)
        if isinstance(queries, PandasData) or isinstance(targets, PandasData):
            return to_pandas_matrix(scores, query_sets.ids, set_scorer.targets.ids)
        return scores

    @overload
    def cohort(
        self, sets: PandasData, *, skip_unknown: bool = ..., **filters: Unpack[AssociationFilters]
    ) -> "Cohort[pd.DataFrame]": ...
    @overload
    def cohort(
        self, sets: NativeTermSets, *, skip_unknown: bool = ..., **filters: Unpack[AssociationFilters]
    ) -> Cohort[pl.DataFrame]: ...
    def cohort(
        self, sets: TermSets, *, skip_unknown: bool = False, **filters: Unpack[AssociationFilters]
    ) -> "Cohort[pl.DataFrame] | Cohort[pd.DataFrame]":
        """Score all pairs of sets by their present terms. SimGIC replaces likelihood, which is not symmetric.

        Args:
            sets: the sets of terms, in any form that `rank` accepts.
            skip_unknown: warn about unknown terms and omit them, instead of raising.
            **filters: which rows of the sets to use; see `AssociationFilters`.
        """
        if self._ranks_by_likelihood:
            return self._build_simgic_measure().cohort(sets, skip_unknown=skip_unknown, **filters)
        (concept_sets,) = self._resolver.resolve_sets(to_set_table(sets, filters), skip_unknown=skip_unknown)
        validate_matrix_size(len(concept_sets), len(concept_sets))
        set_scorer = SetScorer(self.ontology, self._hierarchy, concept_sets, self._scorer, _SYMMETRIC_REVERSE_WEIGHT)
        scores = set_scorer.score_matrix(concept_sets)
        # Rounding differs between the two triangles, and clustering requires exact symmetry.
        fields = concept_sets.ids.cast(pl.String).to_list(), np.maximum(scores, scores.T), self.set_definition
        if isinstance(sets, PandasData):
            return Cohort(*fields, to_pandas)
        return Cohort(*fields, pl.DataFrame.clone)

    def _prepare_set_scoring(
        self,
        queries: TermSets,
        targets: TermSets,
        reverse_weight: float | None,
        target_prefix: StringList | None,
        skip_unknown: bool,
        filters: AssociationFilters,
    ) -> tuple[SetScorer, ConceptSets]:
        """Return a scorer for `targets`, and the resolved `queries`."""
        if reverse_weight is None:
            reverse_weight = _SYMMETRIC_REVERSE_WEIGHT
        elif self._ranks_by_likelihood or self.name == "simgic" or not 0 <= reverse_weight <= 1:
            method = "likelihood" if self._ranks_by_likelihood else self.name
            raise OntogaugeError(
                "reverse_weight must be in [0, 1] and requires a measure that uses a best-match average, "
                f"got {reverse_weight} with {method}"
            )
        target_table = to_set_table(targets, filters)
        if prefixes := split_list(target_prefix):
            target_table = filter_by_prefix(target_table, prefixes)
        query_sets, target_sets = self._resolver.resolve_sets(
            to_set_table(queries, filters), target_table, skip_unknown=skip_unknown
        )
        if not self._ranks_by_likelihood and (exclusion_count := len(query_sets.exclusions.indices)):
            emit_warning(
                f"ignoring {exclusion_count:,} excluded term(s): only the default score, likelihood, uses them"
            )
        term_scorer = None if self._ranks_by_likelihood else self._scorer
        return SetScorer(self.ontology, self._hierarchy, target_sets, term_scorer, reverse_weight), query_sets

    def _build_simgic_measure(self) -> "Measure":
        model = build_classic_model("simgic", self._hierarchy)
        return Measure(self.ontology, "simgic", self._hierarchy, lambda: model)
