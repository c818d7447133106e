"""Token substitution probabilities, estimated from the names in a lexicon.

Two names that differ in one token are an example of a substitution. Between names of one concept it is evidence of
synonymy (kidney, renal); between different concepts of one ontology, of a contrast (left, right). An insertion is a
substitution for the empty token. A context is a name with one token removed.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz import distance, process

from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.ontology.arrays import FloatArray, IntArray, RaggedArray
from ontogauge.text.antonyms import get_antonym_words

_MAX_NAMES_PER_CONTEXT = 12
_MAX_SAMPLED_CONTEXTS = 60  # Per token pair.
# Pseudo-counts of prior evidence, where one pair of synonyms in the ontologies counts 1.
_NEAR_SYNONYM_PRIOR = 0.8
_TYPO_PRIOR = 0.9
_SHARED_STEM_PRIOR = 0.85
_TRUNCATION_PRIOR = 0.5
# The typo prior rises linearly between these two edit similarities.
_MIN_TYPO_SIMILARITY = 0.55
_FULL_TYPO_SIMILARITY = 0.85
_MIN_STEM_LENGTH = 4


@dataclass(frozen=True)
class SubstitutionScores:
    """Scores with one element per token pair.

    Attributes:
        synonymy: the probability that the tokens are synonyms.
        spelling_only_synonymy: `synonymy` where spelling is its only evidence, else 0.
        contrast_counts: the number of concept pairs that the tokens distinguish.
    """

    synonymy: FloatArray
    spelling_only_synonymy: FloatArray
    contrast_counts: FloatArray


class SubstitutionModel:
    """Scores substitutions between tokens of `lexicon`. Equivalent entities have the same `entity_groups` value."""

    def __init__(self, lexicon: Lexicon, entity_groups: IntArray) -> None:
        self._lexicon, self._entity_groups = lexicon, entity_groups
        self.empty_token_id = len(lexicon.vocabulary)
        name_indices = np.concatenate([lexicon.token_ids.row_indices, np.arange(len(lexicon))])
        token_ids = np.concatenate([lexicon.token_ids.indices, np.full(len(lexicon), self.empty_token_id, np.int32)])
        entity_indices = lexicon.entity_indices[name_indices]
        contexts = pl.DataFrame(
            {
                "context": lexicon.token_set_hashes[name_indices]
                - np.append(lexicon.token_hashes, np.uint64(0))[token_ids],
                "token_id": token_ids,
                "group": entity_groups[entity_indices],
                "ontology": lexicon.entities.sides[entity_indices],
            }
        ).filter(lexicon.is_training_name[name_indices] & ~lexicon.table["is_acronym"].to_numpy()[name_indices])
        contexts = contexts.filter(pl.col("context").is_duplicated())

        synonym_contexts = contexts.unique(["context", "token_id", "group"]).filter(
            pl.len().over("context", "group").is_between(2, _MAX_NAMES_PER_CONTEXT)
        )
        synonym_pairs = synonym_contexts.join(synonym_contexts, on=["context", "group"]).filter(
            pl.col("token_id") < pl.col("token_id_right")
        )
        self._synonym_counts = synonym_pairs.group_by(left="token_id", right="token_id_right").agg(
            synonym_count=pl.col("group").n_unique()
        )

        # In the empty context, any two single-token names would count as a contrast.
        contexts = contexts.filter(pl.col("context") != 0).with_columns(pl.col("context") + pl.col("ontology"))
        contexts = (
            contexts.group_by("token_id", pl.col("context").rank("dense"))
            .agg(pl.col("group").min())
            .sort("token_id", "context")
        )
        context_tokens, self._context_ids, self._context_groups = (column.to_numpy() for column in contexts)
        self._token_context_keys = context_tokens.astype(np.int64) << 32 | self._context_ids
        self._context_rows_by_token = RaggedArray.from_pairs(
            context_tokens, np.arange(len(context_tokens)), self.empty_token_id + 1
        )

    @cached_property
    def omission_probabilities(self) -> FloatArray:
        """Per token, the probability that omitting it preserves the meaning of a name."""
        empty_token_id = self.empty_token_id
        return self.score_pairs(np.arange(empty_token_id), np.full(empty_token_id, empty_token_id)).synonymy

    @cached_property
    def paraphrase_counts(self) -> pl.DataFrame:
        """For each `difference_hash`, the number of clusters in which two names differ that way (`synonym_count`)."""
        lexicon = self._lexicon
        name_indices = np.flatnonzero(lexicon.is_training_name)
        name_groups = self._entity_groups[lexicon.entity_indices[name_indices]]
        group_names = RaggedArray.from_pairs(name_groups, name_indices, len(self._entity_groups))
        positions, synonym_indices = group_names.gather_rows(name_groups, _MAX_NAMES_PER_CONTEXT)
        differences = pl.DataFrame(
            {
                "difference_hash": lexicon.hash_differences(name_indices[positions], synonym_indices),
                "group": name_groups[positions],
            }
        )
        differences = differences.filter(name_indices[positions] > synonym_indices)
        return differences.unique().group_by("difference_hash").len("synonym_count")

    def score_pairs(self, left_ids: IntArray, right_ids: IntArray) -> SubstitutionScores:
        """Score the substitution of each token of `left_ids` by the parallel token of `right_ids`; symmetric."""
        pair_keys, inverse = np.unique(
            np.minimum(left_ids, right_ids).astype(np.int64) << 32 | np.maximum(left_ids, right_ids),
            return_inverse=True,
        )
        left, right = (pair_keys >> 32).astype(np.int32), pair_keys.astype(np.int32)
        pairs = pl.DataFrame({"left": left, "right": right})
        synonym_counts = (
            pairs.join(self._synonym_counts, on=["left", "right"], how="left", maintain_order="left")["synonym_count"]
            .fill_null(0)
            .to_numpy()
        )
        contrast_counts = self._count_contrasts(left, right)
        spelling_features = self._compare_spellings(left, right)
        # Counts are pooled per prefix pair: what hypo- and hyper- do to some stems, they do to all.
        pooled_counts = spelling_features.with_columns(
            synonym_count=synonym_counts, contrast_count=contrast_counts
        ).select(
            pl.when(pl.col("prefix_pair").is_not_null())
            .then(pl.col(column).sum().over("prefix_pair"))
            .otherwise(column)
            .alias(column)
            for column in ("synonym_count", "contrast_count")
        )
        synonym_counts, contrast_counts = pooled_counts.to_numpy().T
        spelling_prior = spelling_features["spelling_prior"].to_numpy()
        lexical_prior = _NEAR_SYNONYM_PRIOR * (self._near_synonym_ids[left] == self._near_synonym_ids[right])
        # One synonym that omits a token is weaker evidence than one that replaces it.
        synonymy = (synonym_counts + np.maximum(spelling_prior, lexical_prior)) / (
            synonym_counts + contrast_counts + 1 + (right == self.empty_token_id)
        )
        spelling_only_synonymy = synonymy * (synonym_counts + lexical_prior == 0)
        return SubstitutionScores(
            *(scores.astype(np.float32)[inverse] for scores in (synonymy, spelling_only_synonymy, contrast_counts))
        )

    @cached_property
    def _near_synonym_ids(self) -> IntArray:
        """Per token, an id that it shares with its domain-independent near-synonyms: elevated, increased."""
        value_ids = get_antonym_words().select("token", value_id=-pl.col("value").rank("dense").cast(pl.Int32))
        tokens = pl.concat([self._lexicon.vocabulary, pl.Series([""])]).to_frame("token")
        tokens = tokens.join(value_ids, on="token", how="left", maintain_order="left")
        return tokens.select(pl.col("value_id").fill_null(pl.int_range(pl.len()))).to_series().to_numpy()

    def _count_contrasts(self, left: IntArray, right: IntArray) -> FloatArray:
        """Count the contexts in which each token pair names different concepts; an estimate for frequent tokens."""
        context_counts = self._context_rows_by_token.row_lengths
        is_left_rarer = context_counts[left] <= context_counts[right]
        rare_ids, frequent_ids = np.where(is_left_rarer, left, right), np.where(is_left_rarer, right, left)
        pair_indices, context_rows = self._context_rows_by_token.gather_rows(rare_ids, _MAX_SAMPLED_CONTEXTS)
        query_keys = frequent_ids[pair_indices].astype(np.int64) << 32 | self._context_ids[context_rows]
        order = np.argsort(query_keys)  # Sorted queries keep the binary searches in the CPU cache.
        keys = self._token_context_keys
        matched_rows = np.searchsorted(keys, query_keys[order]).clip(0, max(len(keys) - 1, 0))
        is_contrast = (keys[matched_rows] == query_keys[order]) & (
            self._context_groups[matched_rows] != self._context_groups[context_rows[order]]
        )
        counts = np.bincount(pair_indices[order[is_contrast]], minlength=len(left)) * np.maximum(
            context_counts[rare_ids] / _MAX_SAMPLED_CONTEXTS, 1
        )
        return counts.astype(np.float64)

    def _compare_spellings(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        """Return two columns with one row per token pair.

        `spelling_prior` is the pseudo-count for a typo, a shared stem or a truncation. `prefix_pair` holds both
        prefixes if the tokens differ only there, and is otherwise null.
        """
        tokens = pl.concat([self._lexicon.vocabulary, pl.Series([""])])
        tokens = tokens.set(tokens.str.contains(r"\d"), "")
        pairs = pl.DataFrame({"left": tokens.gather(left), "right": tokens.gather(right)})
        token_lists = [column.to_list() for column in pairs]
        scorers: dict[str, Any] = {
            "edit_similarity": distance.OSA.normalized_similarity,
            "common_prefix_length": distance.Prefix.similarity,
            "common_suffix_length": distance.Postfix.similarity,
        }
        scores = {
            name: process.cpdist(*token_lists, scorer=scorer, dtype=np.float32) for name, scorer in scorers.items()
        }
        lengths = pl.col("left", "right").str.len_chars().cast(pl.Int32)
        min_length, max_length = pl.min_horizontal(lengths), pl.max_horizontal(lengths)
        stem_length, suffix_length = pl.col("common_prefix_length"), pl.col("common_suffix_length")
        prefixes = (pl.col(side).str.head(-suffix_length.cast(pl.Int32)) for side in pairs.columns)
        typo_score = (pl.col("edit_similarity") - _MIN_TYPO_SIMILARITY) / (_FULL_TYPO_SIMILARITY - _MIN_TYPO_SIMILARITY)
        shares_stem = (
            (stem_length >= _MIN_STEM_LENGTH) & (stem_length >= min_length - 2) & (2 * stem_length >= max_length)
        )
        return pairs.with_columns(**scores).select(
            spelling_prior=pl.max_horizontal(
                # Halved if the first letters differ, which is seldom a typo: ethanol, methanol.
                _TYPO_PRIOR * typo_score.clip(0, 1) * (min_length >= _MIN_STEM_LENGTH) / (1 + (stem_length == 0)),
                _SHARED_STEM_PRIOR * shares_stem,
                _TRUNCATION_PRIOR * ((stem_length == min_length) & (min_length > 0)),
            ),
            prefix_pair=pl.when(
                suffix_length > _MIN_STEM_LENGTH, pl.col("edit_similarity") > _MIN_TYPO_SIMILARITY
            ).then(pl.concat_str(prefixes, separator=" ")),
        )
