"""Rank probable duplicate concepts and estimate an ontology's redundancy."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Literal, get_args

import polars as pl
from scipy.sparse.csgraph import connected_components

from ontogauge.deduplication.scoring import (
    HAS_EXCLUSIVE_XREF,
    IS_EXACT_DUPLICATE,
    IS_NAMING_PATTERN,
    IS_SIBLING_PAIR,
    REVIEW_THRESHOLD,
    has_enough_training_examples,
)
from ontogauge.deduplication.task import DeduplicationTask
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.name_features import describe_name_conflicts
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.pipeline import STAGE_COUNT
from ontogauge.linkage.reasons import describe_name_similarity, join_reasons
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.tfidf import build_incidence_matrix
from ontogauge.runtime.progress import track_stages
from ontogauge.runtime.validation import validate_choice, validate_range

PairKind = Literal["parent-child", "other"]
REVIEW_NOTICE = "These pairs are candidates for review: a curator must decide whether they mean the same."
_MAX_LISTED_PAIRS = 1000
_MIN_SYNONYM_LOG_ODDS = -1.0  # Below 0 because the model is fitted on all candidates, most of which are not siblings.
_MIN_RECALL = 0.25  # Correcting for a lower recall would mostly amplify false positives.
_SIBLING_GROUP_SIZE = pl.col("sibling_group_size")
_DEFINITION_COSINE = pl.col("definition_cosine")
_IS_PARENT_CHILD = pl.col("is_parent_child")
_REASON_CONDITIONS = {
    "equivalent by their logical definitions": pl.col("is_logically_equivalent"),
    "same definition": _DEFINITION_COSINE.fill_nan(0) > 0.98,
    "similar definitions": (_DEFINITION_COSINE <= 0.98)
    & ((_DEFINITION_COSINE > 0.5) | pl.col("is_unique_definition_match")),
    "a cross-reference that no other term has": HAS_EXCLUSIVE_XREF,
    "shared cross-reference": (pl.col("xref_overlap").fill_nan(0) > 0.2) & ~HAS_EXCLUSIVE_XREF,
    "parent and its only child": _IS_PARENT_CHILD & (_SIBLING_GROUP_SIZE == 1),
    "parent and one of few children": _IS_PARENT_CHILD & _SIBLING_GROUP_SIZE.is_between(2, 3),
    "parent and child": _IS_PARENT_CHILD & (_SIBLING_GROUP_SIZE > 3),
    "siblings": IS_SIBLING_PAIR,
    "but definitions differ": _DEFINITION_COSINE < 0.1,
    "but logical definitions differ": pl.col("is_logically_distinct"),
    "but many labels differ in just this way": IS_NAMING_PATTERN,
}


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates:
    """Ranked duplicate candidates, which need review by a curator.

    Attributes:
        ontology: the ontology that was searched.
        redundancy: the estimated fraction of concepts that are removable as duplicates of another, in [0, 1].
        evidence: one row per scored pair, best first: concept indices `subject` and `object`, `score`, and features.
    """

    ontology: Ontology
    redundancy: float
    evidence: pl.DataFrame
    _lexicon: Lexicon

    def __repr__(self) -> str:
        return f"<Duplicates of {self.ontology.source}: redundancy {self.redundancy:.3f}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(REVIEW_NOTICE)}</p>{self.table._repr_html_()}"

    @cached_property
    def table(self) -> pl.DataFrame:
        """Up to 1,000 pairs with a score of at least 0.3; see `top`."""
        return self.top()

    def top(self, count: int | None = None, only: PairKind | None = None) -> pl.DataFrame:
        """Return the `count` best pairs, of kind `only` if set; by default up to 1,000 with a score of at least 0.3.

        The columns are `subject_id`, `subject_label`, `object_id`, `object_label`, `kind`, `score` and `reason`. The
        score is in [0, 1] and gives the review order.

        Args:
            count: the number of pairs, as `--top`.
            only: `parent-child` or `other`; applied before `count`.
        """
        if only is not None:
            validate_choice("only", only, get_args(PairKind))
        validate_range("top", count, 1)
        rows = self.evidence if only is None else self.evidence.filter((only == "parent-child") == _IS_PARENT_CHILD)
        if count is None:
            rows = rows.head(_MAX_LISTED_PAIRS).filter(pl.col("score") >= REVIEW_THRESHOLD)
        else:
            rows = rows.head(count)
        endpoint_columns = {}
        for endpoint in ("subject", "object"):
            iris = self.ontology.iris.gather(rows[endpoint])
            endpoint_columns[f"{endpoint}_id"] = self.ontology.prefixes.compress_iris(iris)
            endpoint_columns[f"{endpoint}_label"] = self.ontology.labels.gather(rows[endpoint])
        return rows.select(
            **endpoint_columns,
            kind=pl.when(_IS_PARENT_CHILD).then(pl.lit("parent-child")).otherwise(pl.lit("other")),
            score="score",
            reason=join_reasons(rows, describe_name_similarity(self._lexicon, rows), _REASON_CONDITIONS)
            + ("; but " + describe_name_conflicts(self._lexicon, rows)).fill_null(""),
        )


def detect_duplicates(entities: Entities, seed: int) -> Duplicates:
    """Rank the candidate pairs among `entities`, which are the concepts of one ontology."""
    (ontology,) = entities.ontologies
    with track_stages("Finding duplicates", 1 + STAGE_COUNT) as advance:
        task = DeduplicationTask(entities, seed)
        advance()
        candidates = task.run(advance)
    redundancy = _estimate_redundancy(len(ontology), candidates, task.synthetic_count)
    is_best_row = pl.struct("subject", "object").is_first_distinct()
    return Duplicates(ontology, redundancy, candidates.filter(~pl.col("is_synthetic_pair") & is_best_row), task.lexicon)


def _estimate_redundancy(concept_count: int, candidates: pl.DataFrame, synthetic_count: int) -> float:
    """Estimate the fraction of removable concepts.

    Exact duplicates and logical equivalents count once. The count of siblings with probably synonymous names is
    divided by the recall on synthetic duplicates.
    """
    original_pairs = candidates.filter(~pl.col("is_synthetic_pair"), ~pl.col("has_synthetic_endpoint"))
    threshold, recall = 0.0, 1.0
    if has_enough_training_examples(candidates):
        synthetic_pairs = candidates.filter("is_synthetic_pair")
        inexact_log_odds = synthetic_pairs.filter(~IS_EXACT_DUPLICATE)["name_log_odds"]
        expected_count = synthetic_count - (synthetic_pairs.height - len(inexact_log_odds))
        threshold = _MIN_SYNONYM_LOG_ODDS
        recall = max(int((inexact_log_odds > threshold).sum()) / max(expected_count, 1), _MIN_RECALL)
    is_probable = IS_SIBLING_PAIR & (pl.col("name_log_odds") > threshold) & ~pl.col("label_is_equal")
    is_certain = IS_EXACT_DUPLICATE | pl.col("is_logically_equivalent")
    certain_count, total_count = (
        _count_removable_concepts(concept_count, original_pairs.filter(condition))
        for condition in (is_certain, is_certain | is_probable)
    )
    return min(certain_count + (total_count - certain_count) / recall, concept_count - 1) / concept_count


def _count_removable_concepts(concept_count: int, pairs: pl.DataFrame) -> int:
    """Return how many concepts are removed by keeping one per connected component of `pairs`."""
    graph = build_incidence_matrix(
        pairs["subject"].to_numpy(), pairs["object"].to_numpy(), (concept_count, concept_count)
    )
    return concept_count - int(connected_components(graph, directed=False, return_labels=False))
