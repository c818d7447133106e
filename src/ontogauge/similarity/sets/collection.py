"""Build sets of concepts from a mapping, a table or a file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.formats.annotations import AssociationFilters, load_associations
from ontogauge.formats.frames import PandasData
from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.runtime.formatting import format_list
from ontogauge.runtime.output import PathLike

# All forms but pandas data, which changes the type of a result.
NativeTermSets = PathLike | pl.DataFrame | Mapping[str, Iterable[str]] | Sequence[tuple[str, str]]
TermSets = NativeTermSets | PandasData


@dataclass(frozen=True, eq=False)
class ConceptSets:
    """Non-empty sets of concepts, with their ids and, if available, their labels.

    Attributes:
        frequencies: parallel to `members.indices`, the fraction of the set's cases with the concept; NaN if missing.
        disease_fractions: parallel to `members.indices`, the fraction of a gene's diseases that list the concept; 1
            for a set that is not a gene.
        exclusions: per set, the concepts that were explicitly reported as absent.
    """

    ids: pl.Series
    labels: pl.Series | None
    members: RaggedArray
    frequencies: FloatArray
    disease_fractions: FloatArray
    exclusions: RaggedArray

    def __len__(self) -> int:
        return len(self.ids)


def to_set_table(sets: TermSets, filters: AssociationFilters) -> pl.DataFrame:
    """Return the rows of `sets` that pass `filters`: `set_id`, `term_id`, `excluded` and any optional columns."""
    if isinstance(sets, Mapping):
        terms_by_id = {
            str(set_id): [terms] if isinstance(terms, str) else list(terms) for set_id, terms in sets.items()
        }
        if empty_ids := [set_id for set_id, terms in terms_by_id.items() if not terms]:
            raise OntogaugeError(f"set {empty_ids[0]!r} is empty")
        rows = [(set_id, str(term)) for set_id, terms in terms_by_id.items() for term in terms]
        sets = pl.DataFrame(rows, {"set_id": pl.String, "term_id": pl.String}, orient="row")
    return load_associations(sets, filters)


def filter_by_prefix(table: pl.DataFrame, prefixes: Sequence[str]) -> pl.DataFrame:
    """Return the rows of `table` whose `set_id`, or `disease_id` in a gene file, has one of `prefixes` (OMIM)."""
    id_columns = [pl.col(name).cast(pl.String) for name in ("set_id", "disease_id") if name in table.columns]
    prefix_columns = [column.str.split(":").list.first() for column in id_columns]
    available_prefixes = {
        value for column in prefix_columns for value in table.select(column.unique().drop_nulls())[:, 0]
    }
    normalized_prefixes = [prefix.removesuffix(":").lower() for prefix in prefixes]
    for prefix, normalized_prefix in zip(prefixes, normalized_prefixes, strict=True):
        if normalized_prefix not in map(str.lower, available_prefixes):
            raise OntogaugeError(
                f"target_prefix {prefix!r} matches no target; available: {format_list(sorted(available_prefixes))}"
            )
    return table.filter(
        pl.any_horizontal(column.str.to_lowercase().is_in(normalized_prefixes) for column in prefix_columns)
    )


def build_concept_sets(table: pl.DataFrame, concepts: IntArray) -> ConceptSets:
    """Group a `table` from `to_set_table` by set, given each row's index in `concepts` (-1 if unknown).

    Sets without a known, non-excluded term are reported and skipped.
    """
    rows = table.with_columns(concept=concepts).filter(pl.col("concept") >= 0)
    sets = table.unique("set_id", keep="first", maintain_order=True)
    has_members = sets["set_id"].is_in(rows.filter(~pl.col("excluded"))["set_id"].unique().implode())
    if not has_members.any():
        raise OntogaugeError("no set has a known, non-excluded term")
    if skipped_ids := sets["set_id"].filter(~has_members).to_list():
        emit_warning(
            f"skipping {len(skipped_ids):,} set(s) without a known, non-excluded term: {format_list(skipped_ids)}"
        )
    sets = sets.filter(has_members)
    rows = rows.join(sets.select("set_id").with_row_index("set_index"), on="set_id", maintain_order="left")
    column_defaults = {"frequency": pl.lit(None, pl.Float64), "disease_id": pl.lit(None, pl.String)}
    missing_columns = {name: default for name, default in column_defaults.items() if name not in rows.columns}
    member_rows = rows.filter(~pl.col("excluded")).with_columns(**missing_columns)
    disease_count = pl.col("disease_id").n_unique()
    member_rows = (
        member_rows.with_columns(set_disease_count=disease_count.over("set_index"))
        .group_by("set_index", "concept")
        # Several sources may report one term; their frequencies are averaged.
        .agg(pl.col("frequency").mean(), disease_fraction=disease_count / pl.col("set_disease_count").first())
        .sort("set_index", "concept")
    )
    members, exclusions = (
        RaggedArray.from_pairs(subset["set_index"].to_numpy(), subset["concept"].to_numpy(), len(sets))
        for subset in (member_rows, rows.filter("excluded"))
    )
    frequencies, disease_fractions = (
        member_rows[name].cast(pl.Float32).to_numpy() for name in ("frequency", "disease_fraction")
    )
    labels = sets.get_column("set_label", default=None)
    return ConceptSets(sets["set_id"], labels, members, frequencies, disease_fractions, exclusions)
