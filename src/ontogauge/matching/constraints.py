"""Constraints on the alignment, from shared IRIs and curated mappings."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ontogauge.linkage.entities import Entities
from ontogauge.ontology.arrays import BoolArray, IndexPairs, IntArray, merge_unique_pairs
from ontogauge.ontology.ids import is_builtin_iri

_PAIR_COLUMNS = ["first", "second"]


@dataclass(frozen=True, eq=False)
class MappingConstraints:
    """Entity pairs that must or must not be exact matches.

    Attributes:
        fixed_pairs: the required exact matches: `curated_pairs`, and the shared IRIs that contradict no curated row.
        curated_pairs: the exact matches that a curator accepted.
        rejected_pairs: the pairs that a curator rejected or mapped with another predicate.
        unmatched_entities: the entities that a curator marked as having no match.
    """

    fixed_pairs: IndexPairs
    curated_pairs: IndexPairs
    rejected_pairs: IndexPairs
    unmatched_entities: IntArray

    @classmethod
    def from_entities(
        cls, entities: Entities, verdicts: pl.DataFrame | None = None, *, is_inverted: bool = False
    ) -> "MappingConstraints":
        """Build the constraints from the curated rows `verdicts`, whose subjects are on side 1 if `is_inverted`."""
        rows = entities.table.with_row_index("entity").select(pl.col("entity").cast(pl.Int32), "iri", "side")
        source, target = (rows.filter(pl.col("side") == side).unique("iri", keep="first") for side in (0, 1))
        shared_iris = source.join(target, on="iri").select("iri", first="entity", second="entity_right")
        # Built-in vocabulary such as `skos:Concept` is mapped only if both sides have exactly the same IRIs.
        if shared_iris.height < max(source.height, target.height):
            shared_iris = shared_iris.filter(~is_builtin_iri(pl.col("iri")))
        if verdicts is None or not verdicts.height:
            no_rows = shared_iris.clear()
            return cls(_to_pairs(shared_iris), _to_pairs(no_rows), _to_pairs(no_rows), np.empty(0, np.int32))
        iri_columns = ("object", "subject") if is_inverted else ("subject", "object")
        resolved_rows = verdicts.with_columns(
            pl.col(iri_column).replace_strict(side["iri"], side["entity"], default=None).alias(index_column)
            for index_column, iri_column, side in zip(_PAIR_COLUMNS, iri_columns, (source, target), strict=True)
        )
        is_exact, is_negated = pl.col("relation") == "exact", pl.col("is_negated")
        pair_rows = resolved_rows.drop_nulls(_PAIR_COLUMNS)
        accepted_pairs = _to_pairs(pair_rows.filter(is_exact, ~is_negated))
        rejected_pairs = _to_pairs(pair_rows.filter(is_exact == is_negated))
        unmatched_rows = resolved_rows.filter(is_exact, ~is_negated, pl.any_horizontal(pl.col(iri_columns).is_null()))
        unmatched_entities = unmatched_rows.select(pl.coalesce(_PAIR_COLUMNS)).to_series().drop_nulls().to_numpy()
        constraints = cls(accepted_pairs, accepted_pairs, rejected_pairs, unmatched_entities)
        shared_pairs = constraints.filter_allowed_pairs(_to_pairs(shared_iris))
        return replace(constraints, fixed_pairs=merge_unique_pairs(constraints.fixed_pairs, shared_pairs))

    def filter_allowed_pairs(self, pairs: IndexPairs, *, keep_competitors: bool = False) -> IndexPairs:
        """Return the `pairs` that are not rejected and have no endpoint that is unmatched or in a fixed pair.

        With `keep_competitors`, an endpoint may be in a fixed pair.
        """
        excluded_entities = np.concatenate(
            [self.unmatched_entities] if keep_competitors else [self.unmatched_entities, *self.fixed_pairs]
        )
        is_allowed = (
            ~np.isin(pairs[0], excluded_entities)
            & ~np.isin(pairs[1], excluded_entities)
            & ~is_pair_in(pairs, self.rejected_pairs)
        )
        return pairs[0][is_allowed], pairs[1][is_allowed]


def is_pair_in(pairs: IndexPairs, test_pairs: IndexPairs) -> BoolArray:
    """Return, for each of `pairs`, whether it is in `test_pairs`."""
    return np.isin(pairs[0].astype(np.int64) << 32 | pairs[1], test_pairs[0].astype(np.int64) << 32 | test_pairs[1])


def _to_pairs(table: pl.DataFrame) -> IndexPairs:
    return merge_unique_pairs((table["first"].to_numpy(), table["second"].to_numpy()))
