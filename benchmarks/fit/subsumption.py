"""Fit the default weights for ranking broader entities, used when two ontologies have too few matches to train on.

No reference alignment is read: entities that share a name unambiguously count as matched.
"""

import polars as pl

from benchmarks.tracks import tasks
from ontogauge.linkage.blocking import find_similar_names
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.subsumption import parent_ranking
from ontogauge.matching.anchors import Anchors
from ontogauge.ontology.arrays import merge_unique_pairs

TRACKS = ("anatomy", "biodiv", "conference", "dh", "mse")
NAME_TOP_K = 8


def build_training_set(task):
    lexicon = Lexicon.from_entities(Entities.from_ontologies(task.ontologies, include_properties=False))
    name_pairs = find_similar_names(lexicon, NAME_TOP_K)
    entity_pairs = lexicon.entity_indices[name_pairs[0]], lexicon.entity_indices[name_pairs[1]]
    is_equal = lexicon.are_equal(*name_pairs)
    same_name_pairs = merge_unique_pairs((entity_pairs[0][is_equal], entity_pairs[1][is_equal]))
    anchors = Anchors.from_unambiguous_pairs(len(lexicon.entities), same_name_pairs)
    return parent_ranking.build_dataset(
        lexicon, merge_unique_pairs(entity_pairs), (anchors.first, anchors.second), 0
    ).filter("is_training")


def fit_weights():
    return parent_ranking.fit_weights(pl.concat(build_training_set(task) for task in tasks() if task.track in TRACKS))
