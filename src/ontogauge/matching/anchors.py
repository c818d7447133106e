"""The initial alignment: similar names, and the high-confidence anchors among them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ontogauge.linkage.blocking import block_by_dense_neighbors, filter_compatible_pairs, find_similar_names
from ontogauge.linkage.encoder_features import TextEncoder, encode_names, find_translations
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.matching.background import BackgroundMappings
from ontogauge.matching.constraints import MappingConstraints
from ontogauge.ontology.arrays import BoolArray, FloatArray, IndexPairs, IntArray, merge_unique_pairs
from ontogauge.ontology.hierarchy import Hierarchy

_NAME_TOP_K = 8  # Candidates per name.
# For a shared name or composed mapping. A label with a related synonym exceeds it; two related synonyms do not.
_MIN_ANCHOR_WEIGHT = 0.6


@dataclass(frozen=True, eq=False)
class Anchors:
    """High-confidence one-to-one entity pairs `first`, `second`, which supervise all task-specific training."""

    entity_count: int
    first: IntArray
    second: IntArray

    @classmethod
    def from_unambiguous_pairs(cls, entity_count: int, pairs: IndexPairs) -> "Anchors":
        """Keep the `pairs` that share no endpoint with another pair."""
        first, second = pairs
        is_unambiguous = (np.bincount(first)[first] == 1) & (np.bincount(second)[second] == 1)
        return cls(entity_count, first[is_unambiguous], second[is_unambiguous])

    @property
    def cluster_ids(self) -> IntArray:
        """One id per entity, equal only for the two endpoints of an anchor."""
        cluster_ids = np.arange(self.entity_count)
        cluster_ids[self.second] = self.first
        return cluster_ids

    @property
    def anchor_ids(self) -> IntArray:
        """Like `cluster_ids`, but -1 for entities that are in no anchor."""
        anchor_ids = np.full(self.entity_count, -1)
        anchor_ids[self.first] = anchor_ids[self.second] = self.first
        return anchor_ids

    def is_adjacent_to_counterpart(self, hierarchy: Hierarchy, pairs: IndexPairs) -> BoolArray:
        """Return, per pair, whether either endpoint is a parent or child of the other endpoint's anchor counterpart."""
        counterparts = np.full(self.entity_count, -1)
        counterparts[self.first], counterparts[self.second] = self.second, self.first
        parents = hierarchy.parents
        is_adjacent = np.zeros(len(pairs[0]), bool)
        for counterpart, endpoint in ((counterparts[pairs[0]], pairs[1]), (counterparts[pairs[1]], pairs[0])):
            has_edge = parents.contains_values(counterpart, endpoint) | parents.contains_values(endpoint, counterpart)
            is_adjacent |= (counterpart >= 0) & has_edge
        return is_adjacent


@dataclass(frozen=True, eq=False)
class InitialAlignment:
    """The inputs of a match task, which need no weights.

    Attributes:
        name_pairs: the pairs of similar names, as indices into `lexicon`.
        encoder_vectors: for ontologies without a common language, one unit vector per name; otherwise None.
    """

    lexicon: Lexicon
    constraints: MappingConstraints
    background_mappings: BackgroundMappings
    name_pairs: IndexPairs
    anchors: Anchors
    encoder_vectors: FloatArray | None = None

    def with_translations(self, encoder: TextEncoder) -> "InitialAlignment":
        """Return a copy extended by the nearest names of a multilingual `encoder`, and the anchors among them."""
        lexicon = self.lexicon
        vectors = encode_names(lexicon, encoder, center_by_side=True)
        encoder_pairs = block_by_dense_neighbors(vectors, lexicon.entities.sides[lexicon.entity_indices], _NAME_TOP_K)
        translations = self.constraints.filter_allowed_pairs(find_translations(lexicon, vectors, encoder_pairs))
        anchor_candidates = merge_unique_pairs(translations, (self.anchors.first, self.anchors.second))
        return replace(
            self,
            name_pairs=merge_unique_pairs(self.name_pairs, encoder_pairs),
            anchors=Anchors.from_unambiguous_pairs(len(lexicon.entities), anchor_candidates),
            encoder_vectors=vectors,
        )


def find_initial_alignment(
    entities: Entities,
    constraints: MappingConstraints,
    background_mappings: BackgroundMappings,
    top_k: int = 1,
) -> InitialAlignment:
    """Find at least `top_k` similar names per name, and derive the anchors."""
    # A narrow or broad synonym denotes a different concept by definition.
    lexicon = Lexicon.from_entities(
        replace(entities, texts=entities.texts.filter(~pl.col("role").is_in(["narrow", "broad"])))
    )
    first, second = name_pairs = find_similar_names(lexicon, max(_NAME_TOP_K, top_k))
    is_exact_match = (
        lexicon.are_equal(first, second)
        & (lexicon.weights[first] * lexicon.weights[second] > _MIN_ANCHOR_WEIGHT)
        & ~lexicon.table["is_acronym"].to_numpy()[first]
    )
    same_name_pairs = lexicon.entity_indices[first[is_exact_match]], lexicon.entity_indices[second[is_exact_match]]
    anchor_candidates = merge_unique_pairs(same_name_pairs, background_mappings.get_composed_pairs(_MIN_ANCHOR_WEIGHT))
    anchor_candidates = constraints.filter_allowed_pairs(filter_compatible_pairs(entities, anchor_candidates))
    anchors = Anchors.from_unambiguous_pairs(
        len(entities), merge_unique_pairs(anchor_candidates, constraints.fixed_pairs)
    )
    return InitialAlignment(lexicon, constraints, background_mappings, name_pairs, anchors)
