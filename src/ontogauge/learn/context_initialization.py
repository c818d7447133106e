"""Data-dependent initialization of the EAPB embedding. It saves most epochs and most of the variance between seeds."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from ontogauge.ontology.arrays import FloatArray
from ontogauge.retrieval.linear_algebra import compute_randomized_svd, normalize_rows_l2

_MAX_LSA_DOCUMENTS = 100_000
_SVD_ITERATIONS = 3
_SVD_OVERSAMPLES = 10
_NOISE_SCALE = 0.3  # Relative to a unit vector.
_TEXT_VECTOR_NORM = 3.0
_STRUCTURE_VECTOR_NORM = 3.0
_SMOOTHING_ITERATIONS = 2


def initialize_token_vectors(
    token_frequencies: csr_array,
    char_ngrams: csr_array,
    adjacency: csr_array,
    dimensions: int,
    rng: np.random.Generator,
) -> FloatArray:
    """Return token vectors from a latent semantic analysis of each concept's text joined with its neighbours'.

    Args:
        token_frequencies: concepts × tokens; each row sums to 1.
        char_ngrams: tokens × character n-grams, with L2-normalized rows. It puts "adenocarcinoma" near "carcinoma".
        adjacency: concepts × concepts, symmetric.
    """
    concept_count, vocabulary_size = token_frequencies.shape
    document_frequencies = np.bincount(token_frequencies.indices, minlength=vocabulary_size)
    idf = np.log((concept_count + 1) / (document_frequencies + 0.5)).astype(np.float32)
    tfidf_vectors = normalize_rows_l2(token_frequencies @ diags_array(idf))
    sample_indices = np.sort(rng.permutation(concept_count)[:_MAX_LSA_DOCUMENTS])
    documents = normalize_rows_l2(
        tfidf_vectors[sample_indices] + _normalize_adjacency(adjacency)[sample_indices] @ tfidf_vectors
    )

    def project_to_tokens(document_components: FloatArray) -> FloatArray:
        token_components: FloatArray = documents.T @ document_components
        token_components += char_ngrams @ (char_ngrams.T @ token_components)
        return token_components

    components = compute_randomized_svd(
        lambda block: documents @ project_to_tokens(block),
        len(sample_indices),
        dimensions + _SVD_OVERSAMPLES,
        _SVD_ITERATIONS,
        rng,
    )[:, :dimensions]
    # A small ontology yields fewer than `dimensions` components.
    vectors = normalize_rows_l2(np.pad(project_to_tokens(components), ((0, 0), (dimensions - components.shape[1], 0))))
    # Noise separates tokens that are too rare to influence any component.
    vectors += _NOISE_SCALE * normalize_rows_l2(rng.standard_normal(vectors.shape, np.float32))
    vectors *= idf[:, None]
    vectors *= _TEXT_VECTOR_NORM / np.linalg.norm(token_frequencies[sample_indices] @ vectors, axis=1).mean()
    return vectors


def initialize_structure_vectors(
    adjacency: csr_array, text_vectors: FloatArray | None, dimensions: int, rng: np.random.Generator
) -> FloatArray:
    """Return `text_vectors` (each concept's mean token vector), or noise if None, smoothed over `adjacency`.

    Overwrites `text_vectors`. A concept without an edge gets a zero vector.
    """
    vectors = normalize_rows_l2(rng.standard_normal((adjacency.shape[0], dimensions), np.float32), overwrite=True)
    if text_vectors is not None:
        text_vectors -= text_vectors.mean(0, dtype=np.float64)
        vectors *= _NOISE_SCALE
        vectors += normalize_rows_l2(text_vectors, overwrite=True)
    smoothing_matrix = 2 * _normalize_adjacency(adjacency)
    for _ in range(_SMOOTHING_ITERATIONS):
        vectors = normalize_rows_l2(vectors, overwrite=True)
        vectors += smoothing_matrix @ vectors
    vectors = normalize_rows_l2(vectors, overwrite=True)
    vectors *= _STRUCTURE_VECTOR_NORM * (np.diff(adjacency.indptr) > 0)[:, None]
    return vectors


def _normalize_adjacency(adjacency: csr_array) -> csr_array:
    """Divide each row by its degree, so that multiplying by the result averages over neighbours."""
    return csr_array(diags_array(1 / np.maximum(adjacency.sum(1), 1)) @ adjacency)
