"""Fit the weights of `annotate --parents`."""

from dataclasses import replace

import polars as pl

from benchmarks import annotation_sets
from benchmarks.fit.annotate import concatenate_candidates
from ontogauge.annotation.parent_prediction import build_held_out_examples, rank_parents
from ontogauge.annotation.parent_task import CALIBRATION_FEATURES, load_parent_model
from ontogauge.learn.listwise import ListwiseRanker
from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.weights import Weights

_TRAINING_ONTOLOGIES = ("doid-2024.obo.gz", "po-2026.obo.gz")


def fit_weights():
    scorer = fit_scorer()
    return Weights(scorer, fit_calibrator([predict_top_parents(name, scorer) for name in annotation_sets.NEW_TERMS]))


def fit_scorer():
    """Fit the scorer that is later fine-tuned on the user's ontology."""
    examples = concatenate_candidates(
        build_held_out_examples(annotation_sets.loaded(name)) for name in _TRAINING_ONTOLOGIES
    )
    features = load_parent_model().score_features.compute(examples)
    return ListwiseRanker.fit(features, examples["row"].to_numpy(), examples["label"].to_numpy())


def predict_top_parents(set_name, scorer):
    """Return the best candidate, with its `label`, for each term that curators added to an ontology later."""
    task, new_terms = annotation_sets.new_terms(set_name)
    model = load_parent_model()
    top_parents = rank_parents(
        task.ontology, new_terms, 1, replace(model, weights=replace(model.weights, scorer=scorer))
    )
    return top_parents.with_columns(label=task.is_right(top_parents))


def fit_calibrator(top_parent_tables):
    """Fit on real new terms only, because their parents are harder to predict than those of held-out terms."""
    top_parents = pl.concat(top_parent_tables)
    return LogisticModel.fit(CALIBRATION_FEATURES.compute(top_parents), top_parents["label"])
