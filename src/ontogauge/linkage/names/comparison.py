"""Token-level and character-level comparison of pairs of names.

`left` and `right` are parallel arrays of name indices into a `Lexicon`.
"""

import numpy as np
import polars as pl
from rapidfuzz import distance, process

from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.names.substitutions import SubstitutionModel
from ontogauge.ontology.arrays import BoolArray, FloatArray, IntArray, RaggedArray
from ontogauge.text.normalization import STOP_WORDS

_MAX_UNSHARED_TOKENS = 3  # Per name; substitutions are not scored for pairs with more.
_MISMATCH_THRESHOLD = 0.5
# The excluded stop words can change the meaning of a name: vitamin A, reviewed by.
_FUNCTION_WORDS = sorted(STOP_WORDS - {"a", "by", "of", "or"})
# Spellings that related languages use for the same sound.
_PHONETIC_REPLACEMENTS = {"sch": "c", "ph": "f", "th": "t", "k": "c", "z": "c", "y": "i"}


def compare_tokens(lexicon: Lexicon, substitutions: SubstitutionModel, left: IntArray, right: IntArray) -> pl.DataFrame:
    """Return token features for each pair of names.

    A token of only one name has a match score in [0, 1]: the probability that it is optional, or that a token of the
    other name substitutes for it. Its mismatch is 1 minus that score.

    Columns:
        words: the IDF-weighted fraction of the tokens of both names that are shared or matched.
        words_in_context: the same, also counting tokens of the other entity's names and parents as matched.
        weakest: the minimum match score.
        rarest: the maximum of IDF times mismatch, relative to the maximum IDF.
        replaced: the smaller of the two names' maximum mismatches; high if both have an unmatched token.
        added: the difference between those maxima; high if only one name has an unmatched token.
        unexplained: the sum of the mismatches.
        first_word, second_word: the id of each name's unmatched token with the highest IDF, or -1.
        spelling_only: the maximum match score that rests on spelling alone.
        contrast: the log of the number of concept pairs that the differing tokens distinguish.
        contradiction: whether the names contradict each other.
        opposed: whether they do, or one has a number that the other lacks.
        subset: 1 if the tokens of one name are a proper subset of the other's.
        narrows: 1 if, in addition, the head nouns are equal.
        scarcity: 1 if they share a token that no other entity has, decreasing with the token's frequency.
    """
    pair_count = len(left)
    left_only, right_only = (
        find_unshared_tokens(lexicon.token_ids, left, right),
        find_unshared_tokens(lexicon.token_ids, right, left),
    )
    has_few_differences = np.maximum(left_only.row_lengths, right_only.row_lengths) <= _MAX_UNSHARED_TOKENS
    eligible_entries = np.flatnonzero(has_few_differences[left_only.row_indices])
    right_entries_by_pair = RaggedArray(right_only.indptr, np.arange(len(right_only.indices), dtype=np.int32))
    positions, right_entries = right_entries_by_pair.gather_rows(left_only.row_indices[eligible_entries])
    left_entries = eligible_entries[positions]
    scores = substitutions.score_pairs(left_only.indices[left_entries], right_only.indices[right_entries])
    is_content_word = ~lexicon.vocabulary.is_in(_FUNCTION_WORDS).to_numpy()

    min_match_score = np.ones(pair_count, np.float32)
    contrast, max_unmatched_idf, spelling_only_score = np.zeros((3, pair_count), np.float32)
    unmatched_idf_sum, out_of_context_idf_sum, mismatch_sum = np.zeros((3, pair_count))
    max_mismatch = np.zeros((2, pair_count), np.float32)
    unmatched_token_ids = np.full((2, pair_count), -1, np.int32)
    sides: list[tuple[IntArray, RaggedArray, IntArray]] = [
        (right, left_only, left_entries),
        (left, right_only, right_entries),
    ]
    for side, (opposite_names, unshared, entries) in enumerate(sides):
        pair_indices, token_ids = unshared.row_indices, unshared.indices
        match_scores = substitutions.omission_probabilities[token_ids]
        np.maximum.at(match_scores, entries, scores.synonymy)
        np.minimum.at(min_match_score, pair_indices, match_scores)
        np.maximum.at(contrast, pair_indices[entries], np.log1p(scores.contrast_counts) * (1 - match_scores[entries]))
        np.maximum.at(
            spelling_only_score,
            pair_indices[entries],
            scores.spelling_only_synonymy * (scores.synonymy >= match_scores[entries]),
        )
        unmatched_idf = lexicon.idf[token_ids] * (1 - match_scores)
        np.maximum.at(max_unmatched_idf, pair_indices, unmatched_idf / lexicon.idf.max(initial=1))
        unmatched_idf_sum += np.bincount(pair_indices, unmatched_idf, pair_count)
        is_in_context = lexicon.context_token_ids.contains_values(
            lexicon.entity_indices[opposite_names[pair_indices]], token_ids
        )
        out_of_context_idf_sum += np.bincount(pair_indices, unmatched_idf * ~is_in_context, pair_count)
        mismatch = (1 - match_scores) * is_content_word[token_ids]
        np.maximum.at(max_mismatch[side], pair_indices, mismatch)
        mismatch_sum += np.bincount(pair_indices, mismatch, pair_count)
        unmatched_token_ids[side] = _select_max_weight_tokens(
            pair_indices, token_ids, unmatched_idf * (mismatch > _MISMATCH_THRESHOLD), pair_count
        )

    total_idf = lexicon.idf_sums[left] + lexicon.idf_sums[right]
    is_subset = (left_only.row_lengths == 0) != (right_only.row_lengths == 0)
    is_contradiction = lexicon.contradiction_detector.find_contradictions(left, right)["kind"].is_not_null().to_numpy()
    # Antonyms often have similar spellings, which must not count as a match.
    max_mismatch[:, is_contradiction & ~is_subset] = 1
    min_match_score[is_contradiction] = 0
    spelling_only_score[is_contradiction] = 0
    return pl.DataFrame(
        {
            "token_coverage": 1 - unmatched_idf_sum / total_idf,
            "context_token_coverage": 1 - out_of_context_idf_sum / total_idf,
            "min_token_match": min_match_score,
            "max_unmatched_idf": max_unmatched_idf,
            "substitution_mismatch": max_mismatch.min(axis=0),
            "insertion_mismatch": np.abs(max_mismatch[0] - max_mismatch[1]),
            "unmatched_token_count": mismatch_sum,
            "first_unmatched_token": unmatched_token_ids[0],
            "second_unmatched_token": unmatched_token_ids[1],
            "spelling_only_match": spelling_only_score,
            "log_contrast_count": contrast,
            "is_contradiction": is_contradiction,
            "is_contradiction_or_number_mismatch": is_contradiction | lexicon.have_different_numbers(left, right),
            "is_token_subset": is_subset.astype(np.float32),
            "is_subset_with_same_head": (
                is_subset & (lexicon.head_token_ids[left] == lexicon.head_token_ids[right])
            ).astype(np.float32),
            "max_shared_idf": _compute_max_shared_idf(lexicon, left, right),
        }
    )


def compute_edit_similarity(lexicon: Lexicon, left: IntArray, right: IntArray) -> FloatArray:
    """Return the normalized Indel similarity of each pair of names, after phonetic replacements."""
    if not len(left):
        return np.empty(0, np.float32)
    name_indices, inverse = np.unique([left, right], return_inverse=True)
    phonetic_forms = (
        lexicon.spellings.gather(name_indices).str.replace_many(_PHONETIC_REPLACEMENTS, leftmost=True).to_numpy()
    )
    return process.cpdist(*phonetic_forms[inverse], scorer=distance.Indel.normalized_similarity)


def has_swapped_contrast(
    lexicon: Lexicon, substitutions: SubstitutionModel, left: IntArray, right: IntArray
) -> BoolArray:
    """Return whether each pair differs only by a swap of two contrasting tokens: alpha/beta ratio, beta/alpha ratio."""
    same_token_pairs = np.flatnonzero(lexicon.token_set_hashes[left] == lexicon.token_set_hashes[right])
    token_lists = (
        lexicon.table["canonical"].gather(names[same_token_pairs]).str.split(" ").to_list() for names in (left, right)
    )
    swaps = {}
    for pair_index, left_tokens, right_tokens in zip(same_token_pairs.tolist(), *token_lists, strict=True):
        mismatches = [tokens for tokens in zip(left_tokens, right_tokens, strict=True) if tokens[0] != tokens[1]]
        if len(mismatches) == 2:
            swaps[pair_index] = mismatches[0]
    has_swap = np.zeros(len(left), bool)
    if swaps:
        token_ids = (
            lexicon.vocabulary.search_sorted(pl.Series(tokens)).to_numpy()
            for tokens in zip(*swaps.values(), strict=True)
        )
        has_swap[list(swaps)] = substitutions.score_pairs(*token_ids).contrast_counts > 0
    return has_swap


def has_moved_modifier(lexicon: Lexicon, left: IntArray, right: IntArray) -> BoolArray:
    """Return whether each pair has the same tokens overall, but different ones before `of`.

    An example is `positive regulation of taxis` and `regulation of positive taxis`.
    """
    is_moved: BoolArray = lexicon.token_set_hashes[left] == lexicon.token_set_hashes[right]
    left_prefixes, right_prefixes = (
        lexicon.table["normalized"].gather(names[is_moved]).str.extract("^(.+?) of ").str.split(" ")
        for names in (left, right)
    )
    is_moved[is_moved] = (
        (left_prefixes.list.set_symmetric_difference(right_prefixes).list.len() > 0).fill_null(False).to_numpy()
    )
    return is_moved


def find_unshared_tokens(name_tokens: RaggedArray, left: IntArray, right: IntArray) -> RaggedArray:
    """Return, per pair, the `name_tokens` of the `left` name that the `right` name lacks."""
    pair_indices, token_ids = name_tokens.gather_rows(left)
    is_unshared = ~name_tokens.contains_values(right[pair_indices], token_ids)
    return RaggedArray(np.searchsorted(pair_indices[is_unshared], np.arange(len(left) + 1)), token_ids[is_unshared])


def _select_max_weight_tokens(
    pair_indices: IntArray, token_ids: IntArray, weights: FloatArray, pair_count: int
) -> IntArray:
    """Return, per pair, the token id with the maximum of `weights`, or -1 if no weight is positive."""
    max_weights, selected_ids = np.zeros(pair_count, weights.dtype), np.full(pair_count, -1, np.int32)
    np.maximum.at(max_weights, pair_indices, weights)
    is_max = (weights > 0) & (weights == max_weights[pair_indices])
    np.maximum.at(selected_ids, pair_indices[is_max], token_ids[is_max])
    return selected_ids


def _compute_max_shared_idf(lexicon: Lexicon, left: IntArray, right: IntArray) -> FloatArray:
    """Return, per pair, 2 / the document frequency of its rarest shared token (at most 1), or 0 if it shares none."""
    pair_indices, token_ids = lexicon.token_ids.gather_rows(left)
    is_shared = lexicon.token_ids.contains_values(right[pair_indices], token_ids)
    max_shared_idf = np.zeros(len(left))
    np.maximum.at(
        max_shared_idf, pair_indices[is_shared], 2 / np.maximum(lexicon.document_frequencies[token_ids[is_shared]], 2)
    )
    return max_shared_idf
