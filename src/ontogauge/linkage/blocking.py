"""Blocking: generate candidate pairs through indexes, without enumerating all pairs.

With two sides, a pair has one endpoint on each; with one side, it is any two distinct entities. The lower index is
first.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, merge_unique_pairs
from ontogauge.retrieval.dense_search import find_dense_neighbors
from ontogauge.retrieval.sparse_search import find_sparse_neighbors
from ontogauge.retrieval.tfidf import apply_idf, build_incidence_matrix

_PAIR_BUDGET = 400_000  # Target number of pairs for one nearest-neighbor search.
_MAX_NAMES_FOR_NGRAM_SEARCH = 500_000  # Larger lexicons are searched by token, with a tenth of the nonzeros.
_MAX_BLOCK_SIZE = 8  # Items per side that are paired exhaustively under one blocking key.
_MAX_NEIGHBORS = 8  # Per entity and direction.


def find_similar_names(lexicon: Lexicon, top_k: int) -> IndexPairs:
    """Return candidate pairs of name indices that belong to different entities.

    Names are paired by equal token set, equal spelling, acronym and expansion, or as the `top_k` nearest by n-grams.
    """
    sides = lexicon.entities.sides[lexicon.entity_indices]
    is_acronym = lexicon.table["is_acronym"]
    initials = lexicon.initials
    is_known_acronym = initials.is_in(initials.filter(is_acronym).implode())
    acronym_pairs = _block_by_key(initials.zip_with(is_known_acronym, pl.Series([None], dtype=pl.String)), sides)
    is_expansion = is_acronym.to_numpy()[acronym_pairs[0]] != is_acronym.to_numpy()[acronym_pairs[1]]
    first, second = merge_unique_pairs(
        _block_by_key(pl.Series(lexicon.token_set_hashes), sides),
        _block_by_key(lexicon.spellings, sides),
        (acronym_pairs[0][is_expansion], acronym_pairs[1][is_expansion]),
        block_by_sparse_neighbors(
            lexicon.char_ngram_vectors if len(lexicon) <= _MAX_NAMES_FOR_NGRAM_SEARCH else lexicon.token_vectors,
            sides,
            top_k,
            min_similarity=0.2,
        ),
    )
    is_distinct = lexicon.entity_indices[first] != lexicon.entity_indices[second]
    return first[is_distinct], second[is_distinct]


def find_structural_candidates(
    lexicon: Lexicon, cluster_ids: IntArray, entity_indices: IntArray, top_k: int
) -> IndexPairs:
    """Return pairs of `entity_indices` that are adjacent to the same cluster, the `top_k` by shared tokens for each.

    `cluster_ids` has one value per entity, equal for entities known to be equivalent; -1 excludes it as a neighbor.
    """
    entities = lexicon.entities
    parents = entities.get_link_targets("is_a", "part_of", "domain", "type")
    entries = []
    for direction, adjacency in enumerate((parents, parents.compute_transpose())):
        rows, neighbors = adjacency.gather_rows(entity_indices, _MAX_NEIGHBORS)
        has_cluster = cluster_ids[neighbors] >= 0
        rows = rows[has_cluster]
        block_keys = cluster_ids[neighbors][has_cluster].astype(np.int64) * 2 + direction
        positions, tokens = lexicon.entity_token_ids.gather_rows(entity_indices[rows])
        entries += [(rows, block_keys << 32), (rows[positions], block_keys[positions] << 32 | tokens + 1)]
    rows, keys = map(np.concatenate, zip(*entries, strict=True))
    unique_keys, columns = np.unique(keys, return_inverse=True)
    vectors = apply_idf(build_incidence_matrix(rows, columns, (len(entity_indices), len(unique_keys))))
    first, second = block_by_sparse_neighbors(vectors, entities.sides[entity_indices], top_k)
    return entity_indices[first], entity_indices[second]


def block_by_sparse_neighbors(
    vectors: csr_array, sides: IntArray, top_k: int, min_similarity: float = 0.0
) -> IndexPairs:
    """Pair each row of `vectors` with its `top_k` nearest rows; `top_k` is reduced to fit `_PAIR_BUDGET`."""
    min_top_k = 1 if len(sides) > 2 * _PAIR_BUDGET else min(top_k, 2)
    top_k = int(np.clip(_PAIR_BUDGET // max(len(sides), 1), min_top_k, top_k))
    target_offset = int(np.searchsorted(sides, 1))
    if not sides.any():
        return merge_unique_pairs(find_sparse_neighbors(vectors, vectors, top_k + 1, min_similarity)[:2])
    source, target = vectors[:target_offset], vectors[target_offset:]
    forward, backward = (
        find_sparse_neighbors(source, target, top_k, min_similarity),
        find_sparse_neighbors(target, source, top_k, min_similarity),
    )
    return merge_unique_pairs((forward[0], forward[1] + target_offset), (backward[1], backward[0] + target_offset))


def block_by_dense_neighbors(vectors: FloatArray, sides: IntArray, top_k: int) -> IndexPairs:
    """Pair each row of `vectors` with the `top_k` rows of the other side that are nearest by Euclidean distance."""
    target_offset = int(np.searchsorted(sides, 1))
    source, target = vectors[:target_offset], vectors[target_offset:]
    forward, backward = find_dense_neighbors(source, target, top_k), find_dense_neighbors(target, source, top_k)
    return merge_unique_pairs((forward[0], forward[1] + target_offset), (backward[1], backward[0] + target_offset))


def filter_compatible_pairs(entities: Entities, pairs: IndexPairs) -> IndexPairs:
    """Return the `pairs` whose kinds are compatible and, with two ontologies, whose sides differ.

    SKOS concepts are compatible with classes only if exactly one ontology consists mostly of SKOS concepts.
    """
    first, second = pairs
    kinds = entities.table["kind"]
    is_compatible = kinds.to_physical().to_numpy()[first] == kinds.to_physical().to_numpy()[second]
    is_property, is_untyped_property = entities.is_property, (kinds == "plain").to_numpy()
    is_compatible |= (
        is_property[first] & is_property[second] & (is_untyped_property[first] | is_untyped_property[second])
    )
    if len({(ontology.concepts["kind"] == "skos").sum() * 2 > len(ontology) for ontology in entities.ontologies}) > 1:
        is_concept = ~is_property & ~entities.is_individual
        is_compatible |= is_concept[first] & is_concept[second]
    if len(entities.ontologies) > 1:
        is_compatible &= entities.sides[first] != entities.sides[second]
    return first[is_compatible], second[is_compatible]


def _block_by_key(keys: pl.Series, sides: IntArray) -> IndexPairs:
    """Return index pairs with equal non-null `keys`, splitting a large block into blocks of `_MAX_BLOCK_SIZE`."""
    items = (
        pl.DataFrame({"key": keys, "side": sides})
        .with_row_index("item")
        .drop_nulls()
        .filter(pl.col("key").is_duplicated())
    )
    items = items.with_columns(block=pl.int_range(pl.len()).over("key", "side") // _MAX_BLOCK_SIZE)
    pairs = items.join(items, on=["key", "block"]).filter(pl.col("item") < pl.col("item_right"))
    if sides.any():
        pairs = pairs.filter(pl.col("side") != pl.col("side_right"))
    else:  # Pairing consecutive items keeps the blocks of one key connected.
        consecutive_pairs = items.select("item", item_right=pl.col("item").shift(-1).over("key")).drop_nulls()
        pairs = pl.concat([pairs.select("item", "item_right"), consecutive_pairs])
    return pairs["item"].to_numpy(), pairs["item_right"].to_numpy()
