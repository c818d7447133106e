"""Evaluate mappings against a reference alignment."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.mappings.formats.reader import MappingSource, as_mapping_set, resolve_result
from ontogauge.mappings.mapping_set import MappingSet
from ontogauge.mappings.vocabulary import BROAD_MATCH, BUILT_IN_PREFIXES, EXACT_MATCH, NARROW_MATCH, NO_TERM_FOUND
from ontogauge.ontology.ids import PrefixMap
from ontogauge.runtime.json_types import JsonObject

_PAIR_COLUMNS = ["subject", "object"]
_RANK_CUTOFFS = (1, 3, 5)
_PREDICATES = {"exact": EXACT_MATCH, "broad": BROAD_MATCH, "narrow": NARROW_MATCH}
_INVERSE_RELATIONS = {"broad": "narrow", "narrow": "broad"}


@dataclass(frozen=True)
class Scores:
    """Precision, recall and F1, with the counts of distinct pairs. A ratio whose denominator is 0 is 0.

    Attributes:
        precision: `correct` divided by `found`.
        recall: `correct` divided by `expected`.
        f1: the harmonic mean of `precision` and `recall`.
        found: the number of predicted pairs.
        expected: the number of reference pairs.
        correct: the number of pairs that are both predicted and in the reference.
    """

    precision: float
    recall: float
    f1: float
    found: int
    expected: int
    correct: int

    @classmethod
    def _from_pairs(cls, predicted: pl.DataFrame, expected: pl.DataFrame) -> "Scores":
        """Score two tables of distinct `subject`, `object` pairs."""
        correct_count = predicted.join(expected, on=_PAIR_COLUMNS).height
        f1 = 2 * correct_count / max(predicted.height + expected.height, 1)
        return cls(
            correct_count / max(predicted.height, 1),
            correct_count / max(expected.height, 1),
            f1,
            predicted.height,
            expected.height,
            correct_count,
        )


@dataclass(frozen=True)
class Evaluation(Scores):
    """The scores of the exact matches, with ranking metrics and scores per predicate.

    The ranking metrics are means over the reference's subjects. Each subject's candidates are ordered by confidence,
    with ties in file order.

    Attributes:
        is_ranked: whether most rows are one of several candidates for their subject.
        mrr: the mean reciprocal rank of the first expected object.
        hits_at: for each cutoff k, the fraction of subjects with an expected object in the first k ranks.
        precision_at: for each cutoff k, the fraction of the first k ranks that hold an expected object.
        by_predicate: the scores of exact, broad and narrow matches, keyed by predicate CURIE.
    """

    is_ranked: bool
    mrr: float
    hits_at: dict[int, float]
    precision_at: dict[int, float]
    by_predicate: dict[str, Scores]

    def to_dict(self) -> JsonObject:
        """Return all fields, as `evaluate --json` prints them."""
        return asdict(self)

    @property
    def table(self) -> pl.DataFrame:
        """One row of scores, with the ranking metrics if `is_ranked`, and broad and narrow scores where present."""
        metrics = {name: getattr(self, name) for name in (field.name for field in fields(Scores))}
        if self.is_ranked:
            metrics["mrr"] = self.mrr
            for name in ("hits_at", "precision_at"):
                metrics |= {f"{name}_{cutoff}": value for cutoff, value in getattr(self, name).items()}
        for relation in _INVERSE_RELATIONS:
            scores = self.by_predicate[_PREDICATES[relation]]
            if scores.found or scores.expected:
                metrics |= {f"{relation}_{name}": value for name, value in asdict(scores).items()}
        return pl.DataFrame([metrics])


def evaluate(
    mappings: MappingSource,
    reference: MappingSource,
    *,
    partial: bool = False,
    ignore: MappingSource | None = None,
) -> Evaluation:
    """Score `mappings` against `reference` per predicate, ignoring pairs whose reference relation is unknown (`?`).

    Args:
        mappings: a result of `match`, `annotate` or `read_mappings`, a data frame with SSSOM columns, or a path.
        reference: the correct mappings, in any of these forms.
        partial: skip predicted pairs with neither endpoint in `reference`.
        ignore: pairs to remove from both sets, such as those used for training.
    """
    predicted_set, reference_set = as_mapping_set(resolve_result(mappings)), as_mapping_set(reference)
    if predicted_set.candidates is not None:
        predicted_set = replace(predicted_set, table=predicted_set.candidates)
    prefixes = {**predicted_set.prefixes, **reference_set.prefixes}
    reference_rows, predicted = reference_set.get_assertions(prefixes), predicted_set.get_assertions(prefixes)
    _warn_undeclared_prefixes(reference_set, predicted, prefixes)
    _warn_undeclared_prefixes(predicted_set, reference_rows, prefixes)
    if predicted_set.candidates is not None:
        predicted = predicted.with_columns(
            reference_id=PrefixMap(prefixes).expand_curies(predicted_set.table["reference_id"])
        )
    expected = _filter_positive_mappings(reference_rows).select(*_PAIR_COLUMNS, "relation").unique()
    if not expected.height:
        raise OntogaugeError(f"{reference_set.source}: reference contains no exact, broad or narrow matches")
    predicted = _align_direction(_filter_positive_mappings(predicted), expected, predicted_set.source)
    unknown_pairs = reference_rows.filter(pl.col("relation").is_null()).join(expected, on=_PAIR_COLUMNS, how="anti")
    predicted = predicted.join(unknown_pairs, on=_PAIR_COLUMNS, how="anti", maintain_order="left")
    if partial:
        predicted = predicted.filter(
            pl.any_horizontal(pl.col(column).is_in(reference_rows[column].implode()) for column in _PAIR_COLUMNS)
        )
    if ignore is not None:
        ignored_pairs = as_mapping_set(ignore).get_assertions(prefixes).select(_PAIR_COLUMNS)
        ignored_pairs = pl.concat([ignored_pairs, ignored_pairs.select(subject="object", object="subject")])
        predicted, expected = (
            pairs.join(ignored_pairs, on=_PAIR_COLUMNS, how="anti", maintain_order="left")
            for pairs in (predicted, expected)
        )

    by_predicate = {
        predicate: Scores._from_pairs(
            predicted.filter(relation=relation).unique(_PAIR_COLUMNS), expected.filter(relation=relation)
        )
        for relation, predicate in _PREDICATES.items()
    }
    ranking_metrics = _compute_ranking_metrics(predicted.filter(relation="exact"), expected.filter(relation="exact"))
    return Evaluation(**asdict(by_predicate[EXACT_MATCH]), **ranking_metrics, by_predicate=by_predicate)


def _filter_positive_mappings(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the non-negated exact, broad and narrow matches that have both endpoints."""
    return rows.drop_nulls(_PAIR_COLUMNS).filter(~pl.col("is_negated"), pl.col("relation").is_in(list(_PREDICATES)))


def _compute_ranking_metrics(predicted: pl.DataFrame, expected: pl.DataFrame) -> dict[str, Any]:
    """Return the ranking fields of `Evaluation`.

    Each subject is one query. In Bio-ML candidate files each row is one query, with one relevant `reference_id`.
    """
    query_columns = ["subject"]
    if (
        "reference_id" in predicted.columns
        and predicted.join(expected, left_on=["subject", "reference_id"], right_on=_PAIR_COLUMNS).height
    ):
        query_columns, expected = ["subject", "reference_id"], expected.with_columns(reference_id="object")
    ranking = (
        predicted.sort("confidence", descending=True, nulls_last=True, maintain_order=True)
        .unique([*query_columns, "object"], keep="first", maintain_order=True)
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over(query_columns))
    )
    hits = ranking.join(expected, on=[*query_columns, "object"])
    first_ranks = hits.group_by(query_columns).agg(pl.col("rank").min())["rank"].sort()
    query_count = max(expected.select(query_columns).n_unique(), 1)
    return {
        "is_ranked": ranking.select(query_columns).is_duplicated().sum() * 2 > ranking.height,
        "mrr": float((1 / first_ranks).sum()) / query_count,
        "hits_at": {cutoff: int((first_ranks <= cutoff).sum()) / query_count for cutoff in _RANK_CUTOFFS},
        "precision_at": {
            cutoff: int((hits["rank"] <= cutoff).sum()) / (cutoff * query_count) for cutoff in _RANK_CUTOFFS
        },
    }


def _warn_undeclared_prefixes(mappings: MappingSet, other_rows: pl.DataFrame, prefixes: dict[str, str]) -> None:
    """Warn about each undeclared prefix in `mappings` whose default OBO expansion matches no IRI in `other_rows`."""
    ids = pl.concat([mappings.table[f"{column}_id"].alias("id") for column in _PAIR_COLUMNS])
    used_prefixes = ids.filter(ids != NO_TERM_FOUND).str.extract("^([^:]+):(?:[^/]|$)").drop_nulls().unique().sort()
    iris = pl.concat([other_rows[column].alias("iri") for column in _PAIR_COLUMNS]).drop_nulls()
    for prefix in used_prefixes.filter(~used_prefixes.is_in([*prefixes, *BUILT_IN_PREFIXES])):
        namespace = PrefixMap().expand_curies(pl.Series([f"{prefix}:"]))[0]
        if iris.len() and not iris.str.starts_with(namespace).any():
            hint = next((f"; did you mean {name}?" for name in prefixes if name.lower() == prefix.lower()), "")
            emit_warning(f"{mappings.source}: prefix {prefix} is undeclared and matches no IRI in the other file{hint}")


def _align_direction(predicted: pl.DataFrame, expected: pl.DataFrame, source: str) -> pl.DataFrame:
    """Return `predicted`, inverted if more of its endpoints then occur in `expected`. Warnings name `source`."""
    inverted = predicted.with_columns(
        subject="object", object="subject", relation=pl.col("relation").replace(_INVERSE_RELATIONS)
    )
    forward_count, backward_count = (
        sum(pairs[column].is_in(expected[column].implode()).sum() for column in _PAIR_COLUMNS)
        for pairs in (predicted, inverted)
    )
    if backward_count > forward_count:
        emit_warning(f"{source}: mappings are in the opposite direction to the reference; swapped subjects and objects")
        return inverted
    if predicted.height and not forward_count:
        emit_warning(f"{source}: no subject or object occurs in the reference; check that both files use the same IRIs")
    return predicted
