"""Information content (IC), the specificity of a concept. It is non-negative, and no lower in a child than a parent."""

import numpy as np

from ontogauge.ontology.arrays import FloatArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy

INTRINSIC_IC_FORMULAS = {
    "descendants": "-ln(descendants / concepts)",
    "leaves": "-ln((leaves below / ancestors + 1) / (all leaves + 1))",
}


def compute_intrinsic_information_content(hierarchy: Hierarchy, method: str) -> FloatArray:
    """Return each concept's IC by `method`: "descendants" (Seco et al., 2004, unscaled) or "leaves" (Sánchez, 2011).

    A concept counts among its own descendants and ancestors.
    """
    ancestors = hierarchy.ancestors
    if method == "descendants":
        return np.asarray(np.log(hierarchy.node_count / hierarchy.descendant_counts))
    leaves = np.flatnonzero(hierarchy.condensation.children.row_lengths[hierarchy.scc_representatives] == 0)
    leaf_counts = ancestors.to_csr_matrix().T @ np.bincount(leaves, minlength=hierarchy.node_count).astype(np.float32)
    leaf_counts = leaf_counts[hierarchy.scc_representatives]
    return np.asarray(np.log((len(leaves) + 1) / (leaf_counts / ancestors.row_lengths + 1)))


def compute_corpus_information_content(hierarchy: Hierarchy, sets: RaggedArray) -> FloatArray:
    """Return −ln(the fraction of `sets` that contain the concept or a descendant). A count of 0 is treated as 1."""
    propagated_sets = sets.to_csr_matrix(hierarchy.node_count) @ hierarchy.ancestors.to_csr_matrix()
    set_counts = np.bincount(propagated_sets.indices, minlength=hierarchy.node_count)[hierarchy.scc_representatives]
    return np.asarray(np.log(len(sets) / np.maximum(set_counts, 1)))
