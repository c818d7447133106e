"""Fit the weights of `annotate` on texts that curators mapped, and on generated and out-of-domain texts."""

from dataclasses import dataclass

import polars as pl

from benchmarks import annotation_sets
from ontogauge.learn.listwise import ListwiseRanker
from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.search.index import NO_KNOWN_TEXTS
from ontogauge.linkage.search.retriever import ConceptRetriever
from ontogauge.linkage.search.scoring import SearchModel, rank_by_softmax
from ontogauge.linkage.weights import Weights

ENCODER_NAME = "Xenova/all-MiniLM-L6-v2"
# Each text has the weight (_REFERENCE_SET_SIZE / its set's size) ** _BALANCING_EXPONENT, so that no set dominates.
_REFERENCE_SET_SIZE = 500
_BALANCING_EXPONENT = 0.75
_GENERATED_TEXT_WEIGHT = 0.5
_OUT_OF_DOMAIN_TEXT_WEIGHT = 0.5
_OUT_OF_DOMAIN_TEXT_COUNT = 200
_L2_PENALTY = 60


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The `candidates` of one task, with `label` and `sample_weight`, and the names of the sets that it draws on."""

    set_names: tuple[str, ...]
    candidates: pl.DataFrame
    model: SearchModel


def create_retriever(task, encoder=None, should_train=True):
    known = NO_KNOWN_TEXTS if task.known is None else task.known
    return ConceptRetriever(task.ontology, known=known, encoder=encoder, should_train=should_train)


def get_set_names(encoder):
    """Return the names of the sets. The encoder is English, so it is not used on the German set."""
    return [name for name in annotation_sets.SETS if not (encoder and name == "esco-de")]


def build_training_sets(encoder=None, should_train=True):
    def build_training_set(task, sample_weight):
        retriever = create_retriever(task, encoder, should_train)
        candidates = retriever.extract_features(task.texts)
        candidates = candidates.with_columns(label=task.is_right(candidates), sample_weight=sample_weight)
        return TrainingSet(task.sets, candidates, retriever.model)

    training_sets = []
    for name in get_set_names(encoder):
        tasks = [annotation_sets.mapped(name)]
        if name in annotation_sets.WITH_KNOWN:
            tasks.append(annotation_sets.with_known(name))
        for task in tasks:
            sample_weight = (_REFERENCE_SET_SIZE / len(task.texts)) ** _BALANCING_EXPONENT / len(tasks)
            training_sets.append(build_training_set(task, sample_weight))
        for other_name in annotation_sets.FOREIGN[name]:
            task = annotation_sets.foreign(name, other_name, _OUT_OF_DOMAIN_TEXT_COUNT)
            training_sets.append(build_training_set(task, _OUT_OF_DOMAIN_TEXT_WEIGHT))
    generated_tasks = (annotation_sets.generated(*source) for source in annotation_sets.GENERATED_FROM)
    return training_sets + [build_training_set(task, _GENERATED_TEXT_WEIGHT) for task in generated_tasks]


def fit_weights(training_sets, held_out_set=None):
    """Fit without `held_out_set`, and without any other set on the same terms."""
    is_esco = held_out_set is not None and held_out_set.startswith("esco")
    held_out_sets = {"esco-de", "esco-en"} if is_esco else {held_out_set}
    model = training_sets[0].model
    candidates = concatenate_candidates(
        training_set.candidates for training_set in training_sets if held_out_sets.isdisjoint(training_set.set_names)
    )
    features = model.score_features.compute(candidates)
    scorer = ListwiseRanker.fit(
        features, *(candidates[name].to_numpy() for name in ("row", "label", "sample_weight")), penalty=_L2_PENALTY
    )
    top_candidates = rank_by_softmax(candidates.with_columns(score=scorer.predict_logits(features)), 1)
    calibrator = LogisticModel.fit(
        model.calibration_features.compute(top_candidates), top_candidates["label"], top_candidates["sample_weight"]
    )
    return Weights(scorer, calibrator)


def concatenate_candidates(tables):
    """Concatenate the candidate `tables`, renumbering `row` so that it identifies a text across them."""
    candidates = pl.concat(table.with_columns(table_index=index) for index, table in enumerate(tables))
    return candidates.with_columns(row=pl.struct("table_index", "row").rle_id()).drop("table_index")
