"""Normalized axioms over integer symbols, with module extraction."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.ontology.arrays import BoolArray, IndexPairs, IntArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.reasoning.normalization import (
    EXPRESSION_PREFIX,
    FRESH_INDIVIDUAL,
    INDIVIDUAL_PREFIX,
    NAME_PATTERN,
    NOTHING,
    THING,
)
from ontogauge.reasoning.reasoner import SYMBOL_TEMPLATE, Classification

_ATOMIC_SUBSUMPTION_TEMPLATE = f"SubClassOf({SYMBOL_TEMPLATE} {SYMBOL_TEMPLATE})"
_MAX_SATURATION_STEPS = 5e9  # About one minute. The Gene Ontology needs 1/400 of this.


class NormalizedOntology:
    """The rows of `normalized_axioms`, a table in `NORMALIZED_AXIOM_SCHEMA`, with each entity encoded as a symbol.

    A symbol is an integer. The first symbols denote `iris`, in order. A row is the index of a normalized axiom.

    Attributes:
        source_axiom_indices: per row, the index of its source axiom; -1 for the axiom on `FRESH_INDIVIDUAL`.
        row_symbols: per row, its symbols in order of occurrence.
        symbol_names: per symbol, its IRI in angle brackets or the fresh name from normalization.
    """

    def __init__(self, normalized_axioms: pl.DataFrame, iris: pl.Series) -> None:
        fresh_individual_axiom = f"SubClassOf({FRESH_INDIVIDUAL} {THING})"
        normalized_axioms = normalized_axioms.filter(pl.col("text").is_not_null())
        self.source_axiom_indices = np.append(normalized_axioms["axiom"].to_numpy().astype(np.int64), -1)
        texts = normalized_axioms["text"].clone().append(pl.Series([fresh_individual_axiom]))
        self._templates = texts.str.replace_all(NAME_PATTERN, SYMBOL_TEMPLATE)
        names_by_row = texts.str.extract_all(NAME_PATTERN)
        builtin_names = pl.Series([THING, NOTHING, FRESH_INDIVIDUAL])
        name_occurrences = names_by_row.explode()
        reserved_names = ("<" + iris + ">").append(builtin_names)
        self.symbol_names = pl.concat([reserved_names, name_occurrences]).unique(maintain_order=True)
        self.thing_symbol, self.nothing_symbol, self.fresh_individual_symbol = range(len(iris), len(reserved_names))
        symbols = name_occurrences.cast(pl.Enum(self.symbol_names)).to_physical().to_numpy().astype(np.int32)
        indptr = np.concatenate([[0], np.cumsum(names_by_row.list.len().to_numpy(), dtype=np.int64)])
        self.row_symbols = RaggedArray(indptr, symbols)

    def __len__(self) -> int:
        return len(self.source_axiom_indices)

    def classify_rows(self, rows: IntArray) -> Classification:
        """Run the reasoner on the normalized axioms at `rows`."""
        template = self._templates.gather(rows).str.join("\n").item()
        axiom_text = template % tuple(self.row_symbols.gather_rows(rows)[1].tolist())
        return Classification(axiom_text, self.thing_symbol, self.nothing_symbol)

    @cached_property
    def unsatisfiable(self) -> IntArray:
        """The sorted unsatisfiable symbols."""
        if not self.is_negative_axiom.any() or not len(self.classification.unsatisfiable):
            return np.empty(0, np.int64)
        is_atomic = self.is_atomic_subsumption
        hierarchy = Hierarchy(len(self.symbol_names), self.first_symbols[is_atomic], self._last_symbols[is_atomic])
        return np.flatnonzero(hierarchy.get_descendant_mask(self.classification.unsatisfiable))

    @cached_property
    def classification(self) -> Classification:
        """The classification of the module for `seed_symbols`."""
        rows = np.sort(self.extract_module(self.seed_symbols))
        self._validate_tractability(rows[self.is_atomic_subsumption[rows]])
        return self.classify_rows(rows)

    def _validate_tractability(self, subsumption_rows: IntArray) -> None:
        """Raise `OntogaugeError` if saturating `subsumption_rows` would exceed `_MAX_SATURATION_STEPS`.

        The reasoner cannot be interrupted, and takes one step per ancestor of each ancestor of each class.
        """
        if len(subsumption_rows) ** 3 <= _MAX_SATURATION_STEPS:
            return
        hierarchy = Hierarchy(
            len(self.symbol_names), self.first_symbols[subsumption_rows], self._last_symbols[subsumption_rows]
        )
        ancestor_counts = np.maximum(
            hierarchy.ancestors.row_lengths, np.bincount(hierarchy.scc_representatives)[hierarchy.scc_representatives]
        )
        if np.square(ancestor_counts, dtype=float).sum() > _MAX_SATURATION_STEPS:
            raise OntogaugeError(
                "the hierarchy is too deep or too dense for the reasoner: "
                f"a class has {ancestor_counts.max():,} ancestors; use --asserted"
            )

    @cached_property
    def seed_symbols(self) -> IntArray:
        """The symbols that may have subsumers other than those inherited from a single named parent.

        Most ontologies have few of them, and the reasoner needs only their module.
        """
        is_seed = np.bincount(self.first_symbols[self.is_atomic_subsumption], minlength=len(self.symbol_names)) > 1
        is_seed[self.first_symbols[~self.is_atomic_subsumption]] = True
        is_seed[self.row_symbols.gather_rows(np.flatnonzero(self.is_negative_axiom))[1]] = True
        # A parent that is not a concept, such as a union or a deprecated class, may have concepts as ancestors.
        has_non_concept_parent = (self.first_symbols < self.thing_symbol) & (
            self._last_symbols > self.fresh_individual_symbol
        )
        is_seed[self.first_symbols[has_non_concept_parent]] = True
        if not self.is_negative_axiom.any():
            is_seed &= ~self.is_individual
        is_seed[self.fresh_individual_symbol] = True
        return np.flatnonzero(is_seed)

    @cached_property
    def _last_symbols(self) -> IntArray:
        return self.row_symbols.indices[self.row_symbols.indptr[1:] - 1]

    @cached_property
    def is_individual(self) -> BoolArray:
        return self.symbol_names.str.starts_with(INDIVIDUAL_PREFIX).to_numpy()

    @cached_property
    def is_expression(self) -> BoolArray:
        return self.symbol_names.str.starts_with(EXPRESSION_PREFIX).to_numpy()

    @cached_property
    def is_atomic_subsumption(self) -> BoolArray:
        """Per row, whether it is `SubClassOf` between two named classes other than `owl:Nothing`."""
        is_atomic: BoolArray = (self._templates == _ATOMIC_SUBSUMPTION_TEMPLATE).to_numpy() & ~self.is_negative_axiom
        return is_atomic

    @cached_property
    def is_negative_axiom(self) -> BoolArray:
        """Per row, whether it is a disjointness or mentions `owl:Nothing`. Only these cause unsatisfiability."""
        is_negative = self.has_prefix("DisjointClasses").copy()
        is_negative[self.row_symbols.row_indices[self.row_symbols.indices == self.nothing_symbol]] = True
        return is_negative

    @cached_property
    def first_symbols(self) -> IntArray:
        return self.row_symbols.indices[self.row_symbols.indptr[:-1]]

    def infer_positive_edges(self, unsatisfiable: IntArray) -> IndexPairs:
        """Return the is-a edges of the module for the symbols in `unsatisfiable`, ignoring the negative axioms."""
        return self.classify_rows(self.extract_module(unsatisfiable, ~self.is_negative_axiom)).get_edges()

    def build_dependency_graph(self, unsatisfiable: IntArray) -> Hierarchy:
        """Return a graph from each symbol in `unsatisfiable` to its unsatisfiable subsumers and asserted fillers."""
        is_unsatisfiable = np.isin(np.arange(len(self.symbol_names)), unsatisfiable)
        rows = np.flatnonzero(self.has_prefix("SubClassOf", "EquivalentClasses") & is_unsatisfiable[self.first_symbols])
        rows = rows[~self._templates.gather(rows).str.contains("ObjectUnionOf").to_numpy()]
        positions, symbols = self.row_symbols.gather_rows(rows)
        edges = np.hstack([[self.first_symbols[rows][positions], symbols], self.infer_positive_edges(unsatisfiable)])
        return Hierarchy(len(self.symbol_names), *edges[:, is_unsatisfiable[edges].all(axis=0)])

    def get_iris(self, symbols: IntArray) -> pl.Series:
        return self.symbol_names.gather(symbols).str.strip_prefix(INDIVIDUAL_PREFIX).str.strip_chars("<>").alias("iri")

    def has_prefix(self, *prefixes: str) -> BoolArray:
        """Return, per row, whether the axiom text starts with one of `prefixes`."""
        return self._templates.str.contains(f"^(?:{'|'.join(map(re.escape, prefixes))})").to_numpy()

    def extract_module(self, symbols: IntArray, is_allowed: BoolArray | None = None) -> IntArray:
        """Return the rows of the reachability-based module for `symbols`, nearest first (Suntisrivaraporn, 2008).

        The module preserves all subsumers of `symbols`. A row is added once the symbols of one of its triggers are
        reachable, and makes its other symbols reachable. `is_allowed` is a mask of the rows to consider.
        """
        triggers_by_symbol, trigger_rows, required_counts = self._triggers
        missing_counts = required_counts.copy()
        is_reached = np.zeros(len(self.symbol_names), bool)
        is_available = np.ones(len(self), bool) if is_allowed is None else is_allowed.copy()
        frontier, row_batches = np.union1d(symbols, [self.thing_symbol]), []
        while len(frontier):
            is_reached[frontier] = True
            triggers, counts = np.unique(triggers_by_symbol.gather_rows(frontier)[1], return_counts=True)
            missing_counts[triggers] -= counts
            rows = np.unique(trigger_rows[triggers[missing_counts[triggers] <= 0]])
            row_batches.append(rows := rows[is_available[rows]])
            is_available[rows] = False
            signature = self.row_symbols.gather_rows(rows[~self._is_disjointness[rows]])[1]
            frontier = np.unique(signature[~is_reached[signature]])
        return np.concatenate(row_batches)

    @cached_property
    def _is_disjointness(self) -> BoolArray:
        return self.has_prefix("DisjointClasses")

    @cached_property
    def _triggers(self) -> tuple[RaggedArray, IntArray, IntArray]:
        """The triggers that contain each symbol; and for each trigger, its row and the number of symbols it requires.

        Each row has a trigger for its left-hand side. An equivalence has a second one for its right-hand side.
        """
        rows, row_count = self.row_symbols.row_indices, len(self)
        is_first, is_last = np.zeros((2, len(rows)), bool)
        is_first[self.row_symbols.indptr[:-1]] = is_last[self.row_symbols.indptr[1:] - 1] = True
        is_chain = self.has_prefix("SubObjectPropertyOf(ObjectPropertyChain")
        is_left = is_first | is_chain[rows] & ~is_last | self._is_disjointness[rows]
        is_in_trigger = is_left | self.has_prefix("EquivalentClasses")[rows]
        triggers_by_symbol = RaggedArray.from_pairs(
            self.row_symbols.indices[is_in_trigger],
            (rows + row_count * ~is_left)[is_in_trigger],
            len(self.symbol_names),
        )
        required_counts = np.bincount(triggers_by_symbol.indices, minlength=2 * row_count)
        left_counts = required_counts[:row_count]
        left_counts[self._is_disjointness] = left_counts[self._is_disjointness].clip(max=2)
        return triggers_by_symbol, np.tile(np.arange(row_count), 2), required_counts
