"""Connected components of an undirected graph."""

import numpy as np

from ontogauge.ontology.arrays import IntArray, RaggedArray


def label_components(graph: RaggedArray) -> IntArray:
    """Return the component label of each node of the undirected `graph`, numbered consecutively from 0.

    Each iteration links every component to its lowest-numbered adjacent component and compresses the paths.
    SciPy is avoided because importing it would take a quarter of the run time of `stats`.
    """
    nodes = np.arange(len(graph), dtype=np.int32)
    roots, sources, targets = nodes.copy(), graph.row_indices, graph.indices
    while (is_unmerged := sources > targets).any():
        np.minimum.at(roots, sources[is_unmerged], targets[is_unmerged])
        while not np.array_equal(compressed_roots := roots[roots], roots):
            roots = compressed_roots
        endpoint_roots = roots[sources[is_unmerged]], roots[targets[is_unmerged]]
        sources, targets = np.maximum(*endpoint_roots), np.minimum(*endpoint_roots)
    labels: IntArray = (np.cumsum(roots == nodes) - 1)[roots]
    return labels
