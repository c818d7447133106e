"""Project vectors to two dimensions by t-SNE, with settings that are fast enough for every report."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_matrix

from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.retrieval.dense_search import find_exact_neighbors
from ontogauge.retrieval.linear_algebra import normalize_rows_l2

_MAX_NEIGHBOURS = 15
_PCA_DIMENSIONS = 64
_MAX_BARNES_HUT_POINTS = 1000


def compute_tsne_layout(vectors: FloatArray, seed: int) -> FloatArray:
    """Return coordinates of shape (n, 2) that span the unit square, in O(n²) time.

    Rows of `vectors` with a high cosine similarity get nearby coordinates.
    """
    rng = np.random.default_rng(seed)
    unit_vectors = normalize_rows_l2(vectors)
    centered = unit_vectors - unit_vectors.mean(0)
    projected = centered @ np.linalg.eigh(centered.T @ centered)[1][:, ::-1][:, :_PCA_DIMENSIONS]
    # Without noise, identical rows, such as the zero vectors of isolated concepts, would never separate.
    projected += 1e-3 * rng.standard_normal(projected.shape, np.float32)
    coordinates = np.pad(projected, ((0, 0), (0, 1)))[:, :2]
    if len(vectors) > 3:
        coordinates = _run_tsne(coordinates / coordinates.std() * 1e-4, normalize_rows_l2(projected))
    coordinates = coordinates - (coordinates.min(0) + coordinates.max(0)) / 2
    unit_coordinates: FloatArray = coordinates / np.maximum(np.ptp(coordinates, axis=0), 1e-12) + 0.5
    return unit_coordinates


def _build_knn_indices(unit_vectors: FloatArray) -> IntArray:
    """Return, with shape (n, k), the indices of each row's k nearest other rows."""
    row_count = len(unit_vectors)
    k = int(np.clip(row_count // 8, 2, _MAX_NEIGHBOURS))
    neighbour_indices = find_exact_neighbors(unit_vectors, unit_vectors, k + 1)
    # Remove each row from its own neighbours. If identical rows displaced it, its first neighbour is removed instead.
    self_columns = (neighbour_indices == np.arange(row_count)[:, np.newaxis]).argmax(axis=1)
    return np.asarray(neighbour_indices[np.arange(k + 1) != self_columns[:, np.newaxis]]).reshape(row_count, k)


def _run_tsne(initial_coordinates: FloatArray, unit_vectors: FloatArray) -> FloatArray:
    """Optimize `initial_coordinates`, with the symmetrized k-nearest-neighbour graph of `unit_vectors` as affinity."""
    with ThreadPoolExecutor(1) as executor:  # The import takes longer than the search, and uses only one core.
        knn_future = executor.submit(_build_knn_indices, unit_vectors)
        from openTSNE import TSNE
        from openTSNE.affinity import PrecomputedAffinities

    neighbour_indices = knn_future.result()
    row_count, k = neighbour_indices.shape
    adjacency = csr_matrix(
        (np.ones(neighbour_indices.size), neighbour_indices.ravel(), np.arange(row_count + 1) * k),
        (row_count, row_count),
    )
    if row_count <= _MAX_BARNES_HUT_POINTS:
        tsne = TSNE(early_exaggeration=4, early_exaggeration_iter=100, n_iter=300, negative_gradient_method="bh")
    else:
        # With PCA initialization, a fifth of the default iterations on a coarse grid keeps nearly as many neighbours.
        tsne = TSNE(
            early_exaggeration_iter=50,
            n_iter=100,
            negative_gradient_method="fft",
            n_interpolation_points=2,
            min_num_intervals=20,
        )
    affinities = PrecomputedAffinities(adjacency + adjacency.T)
    return np.asarray(tsne.fit(affinities=affinities, initialization=initial_coordinates.astype(float)))
