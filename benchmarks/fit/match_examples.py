"""The labeled candidates of each matching task, cached on disk so that a refit is quick."""

import functools
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.tracks import Task, generated_tasks, language_tasks, tasks, translated_tasks, view_tasks
from ontogauge.linkage.entities import Entities
from ontogauge.matching.alignment import create_task
from ontogauge.matching.background import BackgroundMappings
from ontogauge.matching.constraints import MappingConstraints
from ontogauge.matching.formatting import INVERSE_RELATIONS
from ontogauge.matching.matcher import get_side_sort_key
from ontogauge.matching.task import MatchSettings, MatchTask
from ontogauge.retrieval.encoder import load_encoder

ENCODER_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass
class MatchExample:
    """A benchmark `task`, its `linkage_task`, and that task's extracted `candidates`."""

    task: Task
    linkage_task: MatchTask
    candidates: pl.DataFrame
    is_inverted: bool

    @classmethod
    def from_task(cls, task, cache_directory, encoder=None):
        path = Path(cache_directory, f"{task.track} {task.task}.pickle")
        if path.exists():
            return pickle.loads(path.read_bytes())
        source, target = task.ontologies
        is_inverted = get_side_sort_key(target) < get_side_sort_key(source)
        ontologies = [target, source] if is_inverted else [source, target]
        entities = Entities.from_ontologies(ontologies, include_properties=True, include_individuals=True)
        # The axioms are not needed again, and are most of an ontology's size.
        entities = replace(entities, ontologies=[replace(ontology, asserted_axioms=None) for ontology in ontologies])
        settings = MatchSettings(should_predict_subsumptions=task.track == "mp-hp")
        constraints = MappingConstraints.from_entities(entities)
        linkage_task = create_task(entities, constraints, BackgroundMappings.create_empty(), encoder, settings)
        example = cls(
            task, linkage_task, linkage_task.extract_features(linkage_task.generate_candidates()), is_inverted
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(example))
        return example

    @functools.cached_property
    def features(self):
        return self.linkage_task.score_features.compute(self.candidates)

    @functools.cached_property
    def labels(self):
        return self._label_pairs(self.candidates)

    def score_with_context(self, scorer):
        """Return the calibrator's input table for `scorer`."""
        self.linkage_task.weights = replace(self.linkage_task.weights, scorer=scorer)
        return self.linkage_task.add_context(self.linkage_task.score_candidates(self.candidates))

    def evaluate_weights(self, weights):
        """Return what `Task.results` would give for the output of `match` with `weights`."""
        self.linkage_task.weights = weights
        _, predictions = self.linkage_task.predict(self.candidates)
        return self._label_pairs(predictions).with_columns(predictions["confidence"], predicate=predictions["relation"])

    def _label_pairs(self, pairs):
        """Return `Task.judged` for `pairs`, with the relation from the first side to the second."""
        columns = ("second", "first") if self.is_inverted else ("first", "second")
        subjects, objects = (self.linkage_task.entities.table[pairs[column]] for column in columns)
        labels = self.task.judged(subjects.select("kind", subject="iri", object=objects["iri"]))
        return labels.with_columns(pl.col("relation").replace(INVERSE_RELATIONS)) if self.is_inverted else labels


class CachingEncoder:
    """Encodes each distinct text once."""

    def __init__(self, name):
        self._name, self._vectors = name, {}

    @functools.cached_property
    def _model(self):
        return load_encoder(self._name)

    def encode(self, texts):
        if new_texts := sorted(set(texts) - self._vectors.keys()):
            self._vectors |= zip(new_texts, self._model.encode(new_texts), strict=True)
        return np.array([self._vectors[text] for text in texts])


def load_examples(cache_directory, is_cross_lingual=False):
    """Return the examples for the default weights, or for those of ontologies without a common language."""
    task_directory = cache_directory / "tasks"
    if not is_cross_lingual:
        all_tasks = (
            tasks() + view_tasks(task_directory) + generated_tasks(task_directory) + translated_tasks(task_directory)
        )
        return [MatchExample.from_task(task, cache_directory / "default") for task in all_tasks]
    archaeology_tasks = [task for task in tasks() if task.track == "archaeology"]
    encoder = CachingEncoder(ENCODER_NAME)
    examples = (
        MatchExample.from_task(task, cache_directory / "cross-lingual", encoder)
        for task in language_tasks() + archaeology_tasks + translated_tasks(task_directory)
    )
    return [example for example in examples if example.linkage_task.alignment.encoder_vectors is not None]
