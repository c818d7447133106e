"""Structural features: the similarity of two entities' graph neighborhoods."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from ontogauge.linkage.entities import Entities
from ontogauge.linkage.metadata_features import compute_cosines_or_nan
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, RaggedArray
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.retrieval.tfidf import build_incidence_matrix, compute_idf

_DECAY = 0.5  # Weight factor per additional edge.
_SIGNATURE_NEIGHBORHOODS = ("domain", "range")
_ALL_NEIGHBORHOODS = ("ancestor", "descendant", "relation", "usage", *_SIGNATURE_NEIGHBORHOODS)
_MAX_DEGREE = 30  # A hub is truncated to its first links, so that row lengths do not grow with the ontology.


class StructuralFeatures:
    """Entity-by-entity matrices of each entity's neighbors, with weights that decay with distance.

    The `neighborhoods` are `ancestor`, `descendant`, `relation` (other links, in both directions), `usage` (the
    properties whose domain is the class), and a property's `domain` and `range`.
    """

    def __init__(self, entities: Entities, neighborhoods: Sequence[str] = _ALL_NEIGHBORHOODS) -> None:
        parent_links, related_links = (
            entities.get_link_targets("is_a", "part_of", "type"),
            entities.get_link_targets("related"),
        )
        parents, children = _build_adjacency(parent_links), _build_adjacency(parent_links.compute_transpose())

        def build_signature_matrix(link_type: str) -> csr_array:
            asserted_classes = entities.get_link_targets(link_type).to_csr_matrix()
            return asserted_classes + _DECAY * (asserted_classes @ (parents + children))

        builders: dict[str, Callable[[], csr_array]] = {
            "ancestor": lambda: parents + _DECAY * (parents @ (parents + _DECAY * (parents @ parents))),
            "descendant": lambda: children + _DECAY * (children @ children),
            "relation": lambda: _build_adjacency(related_links) + _build_adjacency(related_links.compute_transpose()),
            "usage": lambda: _build_adjacency(entities.get_link_targets("domain").compute_transpose()),
            "domain": lambda: build_signature_matrix("domain"),
            "range": lambda: build_signature_matrix("range"),
        }
        self._matrices = {name: builders[name]() for name in neighborhoods}

    def build_comparator(self, cluster_ids: IntArray) -> Callable[[IndexPairs], dict[str, FloatArray]]:
        """Return a function from pairs to `<neighborhood>_cosine`, over the neighbors whose `cluster_ids` is not -1.

        A cosine is NaN where an endpoint has no such neighbor or, for `domain` and `range`, no asserted class.
        """
        clustered_entities = np.flatnonzero(cluster_ids >= 0)
        memberships = build_incidence_matrix(
            clustered_entities, cluster_ids[clustered_entities], (len(cluster_ids), len(cluster_ids))
        )
        vector_spaces = {}
        for name, matrix in self._matrices.items():
            vectors = matrix @ memberships
            vectors.data *= compute_idf(vectors)[vectors.indices]
            vectors.sort_indices()
            vector_spaces[f"{name}_cosine"] = (
                normalize_rows_l2(vectors),
                matrix if name in _SIGNATURE_NEIGHBORHOODS else None,
            )
        return lambda pairs: {
            column: compute_cosines_or_nan(unit_vectors, pairs, presence)
            for column, (unit_vectors, presence) in vector_spaces.items()
        }

    def compare_neighbor_tokens(self, lexicon: Lexicon, pairs: IndexPairs) -> dict[str, FloatArray]:
        """Return `<neighborhood>_token_cosine`, the cosine of the neighbors' tokens, which needs no known matches."""
        entity_tokens = lexicon.entity_token_ids.to_csr_matrix(len(lexicon.vocabulary))
        features = {}
        for name in ("ancestor", "relation", "usage", *_SIGNATURE_NEIGHBORHOODS):
            vectors = self._matrices[name] @ entity_tokens
            vectors.data = np.sqrt(vectors.data) * lexicon.idf[vectors.indices]
            vectors.sort_indices()
            features[f"{name}_token_cosine"] = compute_cosines_or_nan(normalize_rows_l2(vectors), pairs)
        return features

    def compare_neighbor_embeddings(self, embeddings: FloatArray, pairs: IndexPairs) -> dict[str, FloatArray]:
        """Return `<neighborhood>_encoder_cosine`, the cosine of the neighbors' summed `embeddings`; 0 if none."""
        features = {}
        for name in ("ancestor", "descendant", "usage", *_SIGNATURE_NEIGHBORHOODS):
            vectors = normalize_rows_l2(self._matrices[name] @ embeddings)
            features[f"{name}_encoder_cosine"] = np.einsum("ij,ij->i", vectors[pairs[0]], vectors[pairs[1]])
        return features


def _build_adjacency(links: RaggedArray) -> csr_array:
    """Return the adjacency matrix of `links`, with at most `_MAX_DEGREE` entries per row."""
    return build_incidence_matrix(*links.gather_rows(np.arange(len(links)), _MAX_DEGREE), (len(links), len(links)))
