"""Lexical features of entity pairs, computed from their names."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from ontogauge.linkage.names.comparison import (
    compare_tokens,
    compute_edit_similarity,
    has_moved_modifier,
    has_swapped_contrast,
)
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.names.substitutions import SubstitutionModel
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray, merge_unique_pairs
from ontogauge.retrieval.sparse_search import compute_rowwise_dot
from ontogauge.text.contradictions import find_surface_forms

_ALWAYS_COMPARED_NAME_COUNT = 3  # The highest-weighted names of each entity.
_TOKEN_COMPARISON_TOP_K = 2  # Name pairs per entity pair that are compared token by token.
_PAIR_BATCH_SIZE = 400_000
_MIN_LABEL_WEIGHT = 0.95
_CROSS_LINGUAL_WEIGHT = 0.8
_COSINE_BATCH_SIZE = 5000  # Rows of dense vectors that fit in the CPU cache.
_MIN_AGREEING_NGRAM_COSINE = 0.5
_PAIR_INDEX = pl.col("pair_index")
_LABEL_COLUMNS = ("token_coverage", "substitution_mismatch", "insertion_mismatch", "is_contradiction")
_INDEX_COLUMNS = ("first_name", "second_name", "first_unmatched_token", "second_unmatched_token")


class NameFeatures:
    """Extracts the features of entity pairs from their most similar names.

    Args:
        cluster_ids: one value per entity, equal for entities known to be equivalent.
        name_pairs: sorted pairs of name indices from blocking, compared in addition to each entity's first names.
        embeddings: unit vectors of the names, keyed by the name of the feature that holds their cosine.
    """

    def __init__(
        self, lexicon: Lexicon, cluster_ids: IntArray, name_pairs: IndexPairs, embeddings: Mapping[str, FloatArray]
    ) -> None:
        self._lexicon = lexicon
        self._cluster_ids = cluster_ids
        self._name_pairs = name_pairs
        self._embeddings = embeddings
        self._substitutions = SubstitutionModel(lexicon, cluster_ids)

    def compare_pairs(self, pairs: IndexPairs, *, include_labels: bool = True) -> pl.DataFrame:
        """Return one row of features for each of the sorted `pairs`; an entity without a name gives zeros.

        Columns for the best name pair, in addition to those of `compare_words`:
            first_name, second_name: the name indices.
            name_weight: the weight of the name pair.
            is_cross_lingual: whether their languages differ.
            edit_similarity: the similarity of their spellings.
            non_synonym_log_count: the log of how often their token difference occurs between distinct entities.

        Columns over all name pairs:
            exact_match_weight: the maximum weight of a shared name.
            ngram_cosine, and each key of `embeddings`: the maximum weighted cosine.
            label_ngram_cosine: the cosine of the labels, averaged over languages.
            language_disagreement: the fraction of languages in which that cosine is low.
            shared_name_count, min_name_count, max_name_count: numbers of names per language.
            paraphrase: the estimated rate at which names with this token difference denote the same entity.
            shared_acronym: whether an acronym is a synonym of both; such name pairs affect no other column.

        With `include_labels`, also `is_same_label`, and `_LABEL_COLUMNS` for the labels with the prefix `label_`.
        """
        return pl.concat(self._compare_batch(batch, include_labels) for batch in split_into_batches(pairs))

    def compare_labels(self, pairs: IndexPairs) -> pl.DataFrame:
        """Compare the highest-weighted names of `pairs`. Every entity must have a name.

        Columns, in addition to those of `compare_words`:
            is_equal: whether the names are equal.
            has_numbers: whether both contain a number.
            homonym_count: how many entities have the first name.
            difference: a hash of their token difference.
            synonyms: how many entities have synonyms with that difference.
        """
        lexicon = self._lexicon
        first, second = (lexicon.names_by_entity.indptr[entity_indices] for entity_indices in pairs)
        is_equal = lexicon.are_equal(first, second)
        is_reordered = pl.Series(
            has_swapped_contrast(lexicon, self._substitutions, first, second)
            | has_moved_modifier(lexicon, first, second)
        )
        features = compare_tokens(lexicon, self._substitutions, first, np.where(is_equal, first, second)).with_columns(
            pl.col("is_contradiction", "is_contradiction_or_number_mismatch") | is_reordered,
            is_equal=pl.Series(is_equal) & ~is_reordered,
            has_numbers=lexicon.has_number[first] & lexicon.has_number[second],
            homonym_count=lexicon.homonym_counts[first],
            difference_hash=lexicon.hash_differences(first, second),
        )
        features = features.join(
            self._substitutions.paraphrase_counts, on="difference_hash", how="left", maintain_order="left"
        )
        return features.with_columns(pl.col("synonym_count").fill_null(0))

    def _compare_batch(self, pairs: IndexPairs, include_labels: bool) -> pl.DataFrame:
        name_pairs = self._compare_names(*self._generate_name_pairs(pairs))
        acronym_features = (
            name_pairs.filter("is_acronym_pair")
            .group_by("pair_index")
            .agg(shared_acronym=pl.col("exact_match_weight").max() > 0)
        )
        name_pairs = self._add_paraphrase_features(name_pairs.filter(~pl.col("is_acronym_pair")))
        discount = 0.5 + pl.col("name_weight") / 2
        pooled_features = name_pairs.group_by("pair_index").agg(
            pl.col("exact_match_weight", "paraphrase").max(),
            *((pl.col(column) * discount).max() for column in ("ngram_cosine", *self._embeddings)),
            shared_name_count=((pl.col("exact_match_weight") > 0).sum() / pl.col("language").n_unique()),
        )
        ngram_cosine = pl.col("ngram_cosine")
        label_cosines = (
            name_pairs.filter("is_label_pair").group_by("pair_index", "language").agg(ngram_cosine.max()).sort(pl.all())
        )
        label_features = label_cosines.group_by("pair_index").agg(
            label_ngram_cosine=ngram_cosine.mean(),
            language_disagreement=(ngram_cosine < _MIN_AGREEING_NGRAM_COSINE).mean() * (pl.len() > 1),
        )

        name_counts = np.sort([self._lexicon.names_per_language[entity_indices] for entity_indices in pairs], axis=0)
        features = pl.DataFrame(
            {
                "pair_index": np.arange(len(pairs[0])),
                "min_name_count": name_counts[0],
                "max_name_count": name_counts[1],
            }
        )
        token_tables = self._compare_best_name_pairs(name_pairs, discount, include_labels)
        for table in (pooled_features, label_features, acronym_features, *token_tables):
            features = features.join(table, on="pair_index", how="left", maintain_order="left")
        features = features.drop("pair_index").with_columns(pl.col("label_ngram_cosine").fill_null(ngram_cosine))
        if "deep_cosine" not in self._embeddings:  # Untrained, the deep metric equals the cosine of its inputs.
            features = features.with_columns(deep_cosine="ngram_cosine")
        return features.with_columns(
            pl.exclude(_INDEX_COLUMNS).cast(pl.Float32).fill_null(0),
            pl.col("first_unmatched_token", "second_unmatched_token").fill_null(-1),
        )

    def _compare_best_name_pairs(
        self, name_pairs: pl.DataFrame, discount: pl.Expr, include_labels: bool
    ) -> list[pl.DataFrame]:
        """Return token features per `pair_index`: a table for the best name pair and optionally one for the labels."""
        name_pairs = name_pairs.with_row_index("row")
        similarity = pl.sum_horizontal("ngram_cosine", *self._embeddings) * discount
        top_rows = _select_top_rows(name_pairs, similarity, _TOKEN_COMPARISON_TOP_K)["row"]
        label_priority = pl.when("is_label_pair").then(1 + pl.col("ngram_cosine")).otherwise("name_weight")
        label_rows = _select_top_rows(name_pairs, label_priority, 1)["row"]
        is_top_row, is_label_row = pl.col("row").is_in(top_rows.implode()), pl.col("row").is_in(label_rows.implode())
        name_pairs = name_pairs.filter(is_top_row | is_label_row & include_labels)
        # Equal spellings may be tokenized differently, so an exact match is compared with itself.
        first = name_pairs["first_name"].to_numpy()
        second = np.where(name_pairs["exact_match_weight"].to_numpy() > 0, first, name_pairs["second_name"].to_numpy())
        token_features = compare_tokens(self._lexicon, self._substitutions, first, second)
        name_pairs = name_pairs.hstack(token_features)
        best_pairs = _select_top_rows(name_pairs.filter(is_top_row), pl.col("token_coverage") * discount, 1).select(
            "pair_index",
            "first_name",
            "second_name",
            "name_weight",
            "is_cross_lingual",
            "non_synonym_log_count",
            *token_features.columns,
        )
        edit_similarity = compute_edit_similarity(
            self._lexicon, best_pairs["first_name"].to_numpy(), best_pairs["second_name"].to_numpy()
        )
        label_features = name_pairs.filter(is_label_row).select(
            "pair_index", pl.col(_LABEL_COLUMNS).name.prefix("label_"), is_same_label=pl.col("exact_match_weight") > 0
        )
        return [best_pairs.with_columns(edit_similarity=edit_similarity), *([label_features] if include_labels else [])]

    def _generate_name_pairs(self, pairs: IndexPairs) -> tuple[IntArray, IntArray, IntArray]:
        """Return, for each name pair to compare, the index of its entity pair in `pairs` and its two name indices."""
        lexicon = self._lexicon
        name_entities = lexicon.entity_indices
        pair_indices, first_names = lexicon.names_by_entity.gather_rows(pairs[0], _ALWAYS_COMPARED_NAME_COUNT)
        positions, second_names = lexicon.names_by_entity.gather_rows(
            pairs[1][pair_indices], _ALWAYS_COMPARED_NAME_COUNT
        )
        entity_range = [pairs[0].min(initial=len(lexicon.entities)), pairs[0].max(initial=0) + 1]
        start, stop = np.searchsorted(name_entities[self._name_pairs[0]], entity_range)
        blocking_pairs = self._name_pairs[0][start:stop], self._name_pairs[1][start:stop]
        first, second = merge_unique_pairs(
            (first_names[positions], second_names), blocking_pairs, self._generate_same_language_label_pairs(pairs)
        )
        keys = name_entities[first].astype(np.int64) << 32 | name_entities[second]
        batch_keys = pairs[0].astype(np.int64) << 32 | pairs[1]
        pair_indices = np.searchsorted(batch_keys, keys)
        is_in_batch = np.append(batch_keys, -1)[pair_indices] == keys
        return pair_indices[is_in_batch], first[is_in_batch], second[is_in_batch]

    def _generate_same_language_label_pairs(self, pairs: IndexPairs) -> IndexPairs:
        """Pair up to two labels per entity in each language; empty if the lexicon's labels have one language."""
        labels = self._lexicon.table.with_row_index("name").filter(pl.col("weight") > _MIN_LABEL_WEIGHT)
        if labels["language"].n_unique() <= 1:
            return pairs[0][:0], pairs[1][:0]
        labels = labels.filter(pl.int_range(pl.len()).over("entity", "language") < 2)
        labels = labels.select("name", "language", pl.col("entity").cast(pl.Int32))
        label_pairs = pl.DataFrame({"entity": pairs[0], "second": pairs[1]}).join(labels, on="entity")
        label_pairs = label_pairs.join(labels, left_on=["second", "language"], right_on=["entity", "language"])
        return label_pairs["name"].to_numpy(), label_pairs["name_right"].to_numpy()

    def _compare_names(self, pair_indices: IntArray, first: IntArray, second: IntArray) -> pl.DataFrame:
        """Return the weight, exact match and cosines of each usable pair of name indices `first`, `second`."""
        lexicon = self._lexicon
        languages = lexicon.table["language"].rank("dense").to_numpy()
        is_cross_lingual = languages[first] != languages[second]
        # Equal spellings in different languages are often false friends, so they count only without a common language.
        has_common_language = np.bincount(pair_indices, ~is_cross_lingual) > 0
        is_stem = lexicon.table["is_stem"].to_numpy()
        is_usable = ~is_cross_lingual | ~(has_common_language[pair_indices] | is_stem[first] | is_stem[second])
        pair_indices, is_cross_lingual = pair_indices[is_usable], is_cross_lingual[is_usable]
        first, second = first[is_usable], second[is_usable]

        weights = lexicon.weights[first] * lexicon.weights[second]
        is_label_pair = (weights > _MIN_LABEL_WEIGHT) & ~is_cross_lingual
        is_acronym = lexicon.table["is_acronym"].to_numpy()
        is_acronym_synonym = is_acronym & (lexicon.weights < _MIN_LABEL_WEIGHT)
        # Acronyms are ambiguous, so their weight is halved unless both names are labels.
        weights[(is_acronym[first] | is_acronym[second]) & (weights < _MIN_LABEL_WEIGHT)] /= 2
        weights[is_cross_lingual] *= _CROSS_LINGUAL_WEIGHT
        is_equal = lexicon.are_equal(first, second)
        return pl.DataFrame(
            {
                "pair_index": pair_indices,
                "first_name": first,
                "second_name": second,
                "language": languages[first],
                "is_cross_lingual": is_cross_lingual,
                "is_label_pair": is_label_pair,
                "is_acronym_pair": is_acronym_synonym[first] & is_acronym_synonym[second],
                "name_weight": weights,
                "exact_match_weight": is_equal * weights,
                "ngram_cosine": np.where(
                    is_equal,
                    1,
                    compute_rowwise_dot(lexicon.char_ngram_vectors, first, lexicon.char_ngram_vectors, second),
                ),
                **{column: _compute_cosines(vectors, first, second) for column, vectors in self._embeddings.items()},
            }
        )

    def _add_paraphrase_features(self, name_pairs: pl.DataFrame) -> pl.DataFrame:
        """Add `paraphrase` and `non_synonym_log_count`, estimated per token difference.

        One ontology may use `X muscle` wherever the other uses `X`. Such a difference is frequent among synonyms and
        unresolved pairs, and rare among pairs assumed to be distinct entities.
        """
        lexicon = self._lexicon
        first, second = name_pairs["first_name"].to_numpy(), name_pairs["second_name"].to_numpy()
        first_clusters = self._cluster_ids[lexicon.entity_indices[first]]
        second_clusters = self._cluster_ids[lexicon.entity_indices[second]]
        sides = lexicon.entities.sides[lexicon.entity_indices]
        is_matched = np.bincount(self._cluster_ids) > 1
        name_pairs = name_pairs.with_columns(
            difference_hash=lexicon.hash_differences(first, second),
            is_unresolved=~is_matched[first_clusters] & ~is_matched[second_clusters] & (sides[first] != sides[second]),
        )
        by_difference = (
            name_pairs.filter(first_clusters != second_clusters, pl.col("difference_hash") != 0)
            .unique(["pair_index", "difference_hash"])
            .group_by("difference_hash")
        )
        counts = by_difference.agg(
            unresolved_count=pl.col("is_unresolved").sum().cast(pl.Float32),
            negative_count=(~pl.col("is_unresolved")).sum(),
        )
        unresolved_count, negative_count = pl.col("unresolved_count"), pl.col("negative_count")
        synonym_count = pl.col("synonym_count").fill_null(0)
        # An unresolved pair is weighted by the fraction of entities that are matched.
        weighted_count = unresolved_count * is_matched[self._cluster_ids].mean()
        positive_count = synonym_count + weighted_count * (1 - 1 / unresolved_count.clip(1))
        statistics = counts.join(self._substitutions.paraphrase_counts, on="difference_hash", how="left").select(
            "difference_hash",
            paraphrase=positive_count / (synonym_count + weighted_count + negative_count + 2),
            non_synonym_log_count=negative_count.clip(1).log(),
        )
        name_pairs = name_pairs.join(statistics, on="difference_hash", how="left", maintain_order="left")
        is_exact = pl.col("exact_match_weight") > 0
        return name_pairs.with_columns(
            paraphrase=pl.when(is_exact).then(1).otherwise(pl.col("paraphrase").fill_null(0)),
            non_synonym_log_count=pl.when(is_exact).then(0).otherwise(pl.col("non_synonym_log_count").fill_null(0)),
        )


def describe_name_conflicts(lexicon: Lexicon, raw_features: pl.DataFrame) -> pl.Series:
    """Describe the contradiction or unmatched token in each row of `NameFeatures.compare_pairs`; null if none."""
    if not len(lexicon):
        return pl.repeat(None, raw_features.height, dtype=pl.String, eager=True)
    name_pairs = [raw_features[column].fill_null(0).to_numpy() for column in ("first_name", "second_name")]
    label_pairs = [lexicon.names_by_entity.indptr[lexicon.entity_indices[name_indices]] for name_indices in name_pairs]
    first_token, second_token = (
        pl.lit(
            find_surface_forms(
                lexicon.table["text"].gather(name_indices),
                lexicon.vocabulary.gather(raw_features[column].replace(-1, None)).str.replace(r" \d+$", ""),
            )
        )
        for name_indices, column in zip(name_pairs, ("first_unmatched_token", "second_unmatched_token"), strict=True)
    )
    return raw_features.select(
        pl.coalesce(
            *(
                pl.when(pl.col(column) > 0).then(lexicon.contradiction_detector.describe_contradictions(*indices))
                for column, indices in (("is_contradiction", name_pairs), ("label_is_contradiction", label_pairs))
                if raw_features[column].sum()
            ),
            pl.format("nothing shows that '{}' means '{}'", first_token, second_token),
            pl.format("only one says '{}'", pl.coalesce(first_token, second_token)),
        ).alias("name_conflict")
    ).to_series()


def split_into_batches(pairs: IndexPairs) -> list[IndexPairs]:
    """Split `pairs` into at least one contiguous batch of at most `_PAIR_BATCH_SIZE` pairs."""
    batch_count = len(pairs[0]) // _PAIR_BATCH_SIZE + 1
    return list(zip(np.array_split(pairs[0], batch_count), np.array_split(pairs[1], batch_count), strict=True))


def _select_top_rows(name_pairs: pl.DataFrame, score: pl.Expr, top_k: int) -> pl.DataFrame:
    """Return the `top_k` rows by `score` for each `pair_index`."""
    sorted_pairs = name_pairs.sort("pair_index", -score, maintain_order=True)
    return sorted_pairs.filter(_PAIR_INDEX.ne_missing(_PAIR_INDEX.shift(top_k)))


def _compute_cosines(unit_vectors: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
    cosines = np.empty(len(first), np.float32)
    for start in range(0, len(first), _COSINE_BATCH_SIZE):
        batch = slice(start, start + _COSINE_BATCH_SIZE)
        cosines[batch] = np.einsum("ij,ij->i", unit_vectors[first[batch]], unit_vectors[second[batch]])
    return cosines
