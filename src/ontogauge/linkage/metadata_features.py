"""Features from entity metadata: definitions, cross-references, instances and property values."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ontogauge.linkage.blocking import block_by_sparse_neighbors
from ontogauge.linkage.entities import Entities
from ontogauge.ontology.arrays import FloatArray, IndexPairs, merge_unique_pairs
from ontogauge.retrieval.sparse_search import compute_rowwise_dot
from ontogauge.retrieval.tfidf import apply_idf, build_incidence_matrix, compute_tfidf
from ontogauge.text.normalization import STOP_WORDS, normalize_plurals, normalize_texts

_MAX_DEFINITION_LENGTH = 600  # Characters.
_MIN_CANDIDATE_SIMILARITY = {
    "definition_cosine": 0.4,
    "xref_overlap": 0.0,
    "instance_cosine": 0.05,
    "value_cosine": 0.3,
}


class MetadataFeatures:
    """Sparse vectors of each entity's metadata, for candidate generation and pair features."""

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        comments = entities.texts.filter(pl.col("role") == "comment").unique("entity", keep="first")
        comment_by_entity = pl.repeat(None, len(entities), dtype=pl.String, eager=True).scatter(
            comments["entity"], comments["text"]
        )
        definitions = entities.table["definition"].fill_null(comment_by_entity)
        definitions = normalize_texts(definitions.str.slice(0, _MAX_DEFINITION_LENGTH))
        # In a small ontology, IDF alone does not suppress stop words.
        definitions = definitions.str.replace_all(rf"\b(?:{'|'.join(sorted(STOP_WORDS))})\b ?", "")
        # Two sources rarely list the same individuals, but the names of rivers or of stadiums share tokens.
        instance_names = entities.instances.select("entity", item=normalize_texts(entities.instances["name"]))
        instance_tokens = instance_names.with_columns(pl.col("item").str.split(" ")).explode("item")
        values = entities.values.select("entity", item=normalize_texts(entities.values["value"]))
        self._vectors = {
            "definition_cosine": compute_tfidf(pl.select(normalize_plurals(pl.lit(definitions))).to_series())[1],
            "xref_overlap": _weight_by_exclusivity(self._vectorize_items(self._collect_xrefs())),
            "instance_cosine": self._vectorize_items(pl.concat([instance_names, instance_tokens])),
            "value_cosine": self._vectorize_items(values),
        }

    def generate_candidates(self, top_k: int) -> IndexPairs:
        """Pair each entity with its `top_k` nearest entities by each kind of metadata."""
        sides = self._entities.sides
        return merge_unique_pairs(
            *(
                block_by_sparse_neighbors(self._vectors[name], sides, top_k, min_similarity)
                for name, min_similarity in _MIN_CANDIDATE_SIMILARITY.items()
            )
        )

    def compare_pairs(self, pairs: IndexPairs) -> dict[str, FloatArray]:
        """Return `definition_cosine`, `xref_overlap`, `instance_cosine` and `value_cosine` for `pairs`.

        Values are in [0, 1], or NaN where an endpoint lacks that metadata. A cross-reference that only the two
        endpoints share gives an `xref_overlap` of 1.
        """
        return {name: compute_cosines_or_nan(vectors, pairs).clip(0, 1) for name, vectors in self._vectors.items()}

    def _collect_xrefs(self) -> pl.DataFrame:
        """Return `entity` and `item`: each entity's cross-references, and its IRI if a cross-reference names it."""
        entities = self._entities
        xrefs = entities.texts.filter(pl.col("role") == "xref")
        if not xrefs.height:
            return xrefs.select("entity", item="text")
        xrefs = xrefs.select(
            "entity", item=entities.prefixes.expand_curies(xrefs["text"].str.strip_chars()).str.to_lowercase()
        )
        iris = entities.table.select(item=pl.col("iri").str.to_lowercase()).with_row_index("entity")
        return pl.concat([xrefs, iris.filter(pl.col("item").is_in(xrefs["item"].implode()))])

    def _vectorize_items(self, items: pl.DataFrame) -> csr_array:
        """Return the IDF-weighted entity-by-item matrix of a table with columns `entity` and `item`."""
        columns = (items["item"].rank("dense") - 1).to_numpy()
        shape = (len(self._entities), items["item"].n_unique())
        return apply_idf(build_incidence_matrix(items["entity"].to_numpy(), columns, shape))


def _weight_by_exclusivity(matrix: csr_array) -> csr_array:
    """Set each entry to 1 / (n - 1), where n entities have its item, so an item of only two contributes 1."""
    entity_counts = np.bincount(matrix.indices, minlength=matrix.shape[1])[matrix.indices]
    weights = (1 / np.maximum(entity_counts - 1, 1)).astype(np.float32)
    return csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def compute_cosines_or_nan(vectors: csr_array, pairs: IndexPairs, presence: csr_array | None = None) -> FloatArray:
    """Return the dot product of each pair's rows of `vectors`, or NaN where either row of `presence` is empty.

    `presence` defaults to `vectors`.
    """
    is_present = np.diff((vectors if presence is None else presence).indptr) > 0
    valid_indices = np.flatnonzero(is_present[pairs[0]] & is_present[pairs[1]])
    cosines = np.full(len(pairs[0]), np.nan, np.float32)
    cosines[valid_indices] = compute_rowwise_dot(vectors, pairs[0][valid_indices], vectors, pairs[1][valid_indices])
    return cosines
