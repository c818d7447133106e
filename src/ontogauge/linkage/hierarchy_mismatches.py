"""Features for hierarchy mismatches within a pair, weighted by how often the anchors show the same mismatch."""

import numpy as np
from scipy.sparse import csr_array

from ontogauge.linkage.entities import Entities
from ontogauge.ontology.arrays import BoolArray, FloatArray, IndexPairs
from ontogauge.retrieval.sparse_search import compute_rowwise_dot
from ontogauge.retrieval.tfidf import build_incidence_matrix


def compute_hierarchy_mismatches(entities: Entities, anchors: IndexPairs, pairs: IndexPairs) -> dict[str, FloatArray]:
    """Return, per kind of mismatch, 0 for `pairs` without it, else the log of its rate among the other `anchors`.

    Where two hierarchies disagree throughout, one more mismatch thus has little weight.

    Keys:
        descendant_mismatch: the endpoints have different sets of anchors among their descendants.
        branch_mismatch: both have parents and one has an anchor as ancestor, but no anchor is an ancestor of both.
    """
    entity_count, anchor_count = len(entities), len(anchors[0])
    ancestors = entities.hierarchy.ancestors
    is_proper = ancestors.row_indices != ancestors.indices
    ancestor_matrix = build_incidence_matrix(
        ancestors.row_indices[is_proper], ancestors.indices[is_proper], (entity_count, entity_count)
    )
    memberships = build_incidence_matrix(
        np.concatenate(anchors), np.tile(np.arange(anchor_count), 2), (entity_count, anchor_count)
    )
    ancestor_anchors = csr_array(ancestor_matrix @ memberships)
    descendant_anchors = csr_array(ancestor_matrix.T @ memberships)
    ancestor_anchors.sort_indices()
    # The hash of a set of anchors is the sum of one random integer per anchor.
    anchor_hashes = np.random.default_rng(0).integers(2**30, size=anchor_count).astype(np.float64)
    ancestor_hashes, descendant_hashes = ancestor_anchors @ anchor_hashes, descendant_anchors @ anchor_hashes
    has_parent = entities.hierarchy.parents.row_lengths > 0

    def detect_mismatches(first: np.ndarray, second: np.ndarray) -> dict[str, BoolArray]:
        has_different_ancestors = ancestor_hashes[first] != ancestor_hashes[second]
        is_disjoint = has_different_ancestors & has_parent[first] & has_parent[second]
        is_disjoint[is_disjoint] = (
            compute_rowwise_dot(ancestor_anchors, first[is_disjoint], ancestor_anchors, second[is_disjoint]) == 0
        )
        return {
            "descendant_mismatch": descendant_hashes[first] != descendant_hashes[second],
            "branch_mismatch": is_disjoint,
        }

    counterparts = np.full(entity_count, -1)
    counterparts[anchors[0]] = anchors[1]
    is_anchor = counterparts[pairs[0]] == pairs[1]
    anchor_mismatches = detect_mismatches(*anchors)
    features: dict[str, FloatArray] = {}
    for name, is_mismatch in detect_mismatches(*pairs).items():
        # Laplace smoothing, leaving a pair out of the counts if it is an anchor itself.
        rates = (anchor_mismatches[name].sum() - is_anchor * is_mismatch + 1) / (anchor_count - is_anchor + 2)
        features[name] = (is_mismatch * np.log(rates)).astype(np.float32)
    return features
