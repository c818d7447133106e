"""Fit the weights of `duplicates` on the Disease Ontology.

The scorer is fitted on synthetic duplicates, and the calibrator on the terms of 2017 that were merged by 2024.
"""

from dataclasses import replace

import polars as pl

import ontogauge as og
from benchmarks.harness import DATA
from ontogauge.deduplication.scoring import CONTEXT_FEATURES, NAME_FEATURES, compute_name_log_odds
from ontogauge.deduplication.task import DeduplicationTask
from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.weights import Weights
from ontogauge.ontology.lookup import resolve_terms

# Few duplicates are merged in seven years. This shift raises the scores of the top pairs above 0.5.
INTERCEPT_SHIFT = 3.0
# Merges are rare, so each is used with several samples of synthetic duplicates, and the model is regularized.
SEED_COUNT = 3
L2_PENALTY = 3.0 * SEED_COUNT


def fit_weights():
    old_release, new_release = (
        og.load(DATA / "ontologies" / name) for name in ("doid-2017.owl.gz", "doid-2024.obo.gz")
    )
    concepts = Entities.from_ontologies([old_release], include_properties=False)
    tasks = (DeduplicationTask(concepts, seed) for seed in range(SEED_COUNT))
    tables = [task.extract_features(task.generate_candidates()) for task in tasks]
    scorer = LogisticModel.fit(NAME_FEATURES.compute(tables[0]), tables[0]["is_synthetic_pair"])
    candidates = pl.concat(_select_best_row_per_pair(table, scorer) for table in tables)
    successors = pl.Series(resolve_terms(new_release, old_release.iris)).replace(-1, None)
    is_merged = (successors.gather(candidates["subject"]) == successors.gather(candidates["object"])).fill_null(False)
    calibrator = LogisticModel.fit(
        CONTEXT_FEATURES.compute(candidates), is_merged, unconstrained_features=["is_parent_child"], penalty=L2_PENALTY
    )
    return Weights(scorer, replace(calibrator, intercept=round(calibrator.intercept + INTERCEPT_SHIFT, 3)))


def _select_best_row_per_pair(candidates, scorer):
    scored = candidates.with_columns(score=compute_name_log_odds(candidates, scorer)).filter(
        ~pl.col("is_synthetic_pair")
    )
    return scored.sort("score", maintain_order=True).unique(["subject", "object"], keep="last", maintain_order=True)
