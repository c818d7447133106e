"""Detection of names that contradict each other by negation, antonyms, signs, numbers, case or word order.

Some tokens belong to groups of mutually exclusive values: `left` to the group of sides, `hypo` to that of the prefixes
of -kalemia. Negation makes a group of each token: `Hodgkin` is either affirmed or negated. Two names contradict each
other if, in one group, each has a value that the other lacks.
"""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.ontology.arrays import BoolArray, IntArray, RaggedArray
from ontogauge.text import antonyms
from ontogauge.text.canonicalization import move_head_last, normalize_names
from ontogauge.text.exclusive_values import AFFIRMED, CONTRADICTION_KIND, NEGATED, extract_exclusive_values
from ontogauge.text.normalization import tokenize_texts

_PREPOSITIONS = "to|from|than|into|in|with|without|non|not|by|via|over|versus|between|per"
_TOKEN_COLUMNS = ("left_token", "right_token")
_KIND_DESCRIPTIONS = {
    "opposite": "opposites",
    "sign": "the signs differ",
    "number": "the numbers or letters differ",
    "case": "the symbols differ in case",
}


class ContradictionDetector:
    """Detects contradictions between pairs of `texts`; `left` and `right` are parallel arrays of indices into them.

    Pass the result of `normalize_names(texts)` as `normalized` to avoid computing it again.
    """

    def __init__(self, texts: pl.Series, normalized: pl.Series | None = None) -> None:
        self._texts = texts.cast(pl.String).fill_null("")
        normalized = normalize_names(texts) if normalized is None else normalized
        # Pseudo-negations: these phrases contain a negator but negate nothing.
        normalized = normalized.str.replace_all(
            r"\b(?:not (?:otherwise|elsewhere|further)|with (?:or|and) without)\b", ""
        )
        self._canonical_forms, tokens = move_head_last(normalized), tokenize_texts(normalized)
        self._deficiency_counts, self._absence_counts = (
            np.bincount(tokens.filter(pl.col("token").is_in(cue_words))["row"].to_numpy(), minlength=len(texts))
            for cue_words in (antonyms.DEFICIENCY_WORDS, antonyms.ABSENCE_WORDS)
        )
        values = extract_exclusive_values(self._texts, tokens)
        self._values = (
            values.with_columns(id=pl.struct("group", "value").rank("dense").cast(pl.Int32) - 1)
            .unique(["row", "id"], keep="first", maintain_order=True)
            .sort("row", "id")
        )
        self._value_ids = RaggedArray.from_pairs(
            self._values["row"].to_numpy(), self._values["id"].to_numpy(), len(texts)
        )

    def find_contradictions(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        """Return, per pair, the `kind` of contradiction (null if none) and its `left_token` and `right_token`.

        A negation has only the negating token, and a difference in word order has neither.
        """
        conflicts = self._find_unshared_values(left, right).join(
            self._find_unshared_values(right, left), on=["pair", "group"]
        )
        is_negation = pl.col("kind") == "negation"
        contradictions = pl.concat(
            [
                self._find_negations(conflicts.filter(is_negation), left, right),
                conflicts.filter(~is_negation).select("pair", "kind", left_token="token", right_token="token_right"),
                self._find_absences(left, right),
                pl.DataFrame({"pair": np.flatnonzero(self._are_reordered(left, right))}).with_columns(
                    kind=pl.lit("order", CONTRADICTION_KIND)
                ),
            ],
            how="diagonal",
        )
        contradictions = contradictions.sort("pair", "kind", *_TOKEN_COLUMNS).unique("pair", keep="first")
        pairs = pl.DataFrame({"pair": np.arange(len(left))})
        return pairs.join(contradictions, on="pair", how="left", maintain_order="left").drop("pair")

    def describe_contradictions(self, left: IntArray, right: IntArray) -> pl.Series:
        """Return, per pair, a description of its contradiction that quotes the texts, or null if there is none."""
        contradictions = self.find_contradictions(left, right)
        left_quote, right_quote = (
            pl.lit(find_surface_forms(self._texts.gather(text_indices), contradictions[column]))
            for text_indices, column in zip((left, right), _TOKEN_COLUMNS, strict=True)
        )
        kind = pl.col("kind").cast(pl.String)
        return contradictions.select(
            pl.when(kind == "negation")
            .then(pl.format("only one is negated, by '{}'", pl.coalesce(left_quote, right_quote)))
            .when(kind == "order")
            .then(pl.lit("the same words are turned round"))
            .otherwise(pl.format("{}: '{}' / '{}'", kind.replace(_KIND_DESCRIPTIONS), left_quote, right_quote))
            .alias("contradiction")
        ).to_series()

    def _find_unshared_values(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        """Return the values that the `left` text has and the `right` text lacks, with the index of their `pair`."""
        value_rows_by_text = RaggedArray(self._value_ids.indptr, np.arange(self._values.height, dtype=np.int32))
        pair_indices, value_rows = value_rows_by_text.gather_rows(left)
        is_unshared = ~self._value_ids.contains_values(right[pair_indices], self._value_ids.indices[value_rows])
        return self._values[value_rows[is_unshared]].with_columns(pair=pair_indices[is_unshared])

    def _find_negations(self, conflicts: pl.DataFrame, left: IntArray, right: IntArray) -> pl.DataFrame:
        """Keep the `conflicts` in which only one text negates, and the other has no extra deficiency word."""
        conflicts = conflicts.filter(pl.col("value").n_unique().over("pair") == 1)
        pair_indices, is_left_negated = conflicts["pair"].to_numpy(), (conflicts["value"] == NEGATED).to_numpy()
        negated_texts, affirmed_texts = (
            np.where(is_left_negated, if_true[pair_indices], if_false[pair_indices])
            for if_true, if_false in ((left, right), (right, left))
        )
        deficiency_counts = self._deficiency_counts
        return conflicts.filter(deficiency_counts[affirmed_texts] <= deficiency_counts[negated_texts]).select(
            "pair",
            "kind",
            left_token=pl.when(pl.col("value") == NEGATED).then("token"),
            right_token=pl.when(pl.col("value") == AFFIRMED).then("token_right"),
        )

    def _find_absences(self, left: IntArray, right: IntArray) -> pl.DataFrame:
        """Return the pairs in which one text has all tokens of the other, plus a word such as `absent`."""
        has_absence = self._absence_counts > 0
        pair_indices = np.flatnonzero(has_absence[left] != has_absence[right])
        left_tokens, right_tokens = (
            self._canonical_forms.gather(text_indices[pair_indices]).str.split(" ") for text_indices in (left, right)
        )
        pairs = pl.DataFrame({"pair": pair_indices, "left": left_tokens, "right": right_tokens})
        affirmed_only_tokens = (
            pl.when(pl.lit(pl.Series(has_absence[left[pair_indices]])))
            .then(pl.col("right").list.set_difference("left"))
            .otherwise(pl.col("left").list.set_difference("right"))
        )
        return pairs.filter(affirmed_only_tokens.list.len() == 0).select(
            "pair",
            kind=pl.lit("negation", CONTRADICTION_KIND),
            **{
                column: pl.col(side).list.filter(pl.element().is_in(antonyms.ABSENCE_WORDS)).list.first()
                for column, side in zip(_TOKEN_COLUMNS, ("left", "right"), strict=True)
            },
        )

    def _are_reordered(self, left: IntArray, right: IntArray) -> BoolArray:
        """Return whether each pair has equal tokens, but other prepositional complements or another number order."""
        token_hashes, *order_hashes = self._order_hashes
        is_reordered = np.zeros(len(left), bool)
        for hashes in order_hashes:
            is_reordered |= (hashes[left] != hashes[right]) & (hashes[left] != 0) & (hashes[right] != 0)
        is_reordered &= token_hashes[left] == token_hashes[right]
        return is_reordered

    @cached_property
    def _order_hashes(self) -> NDArray[np.uint64]:
        """Shape (3, texts): hashes of the sorted tokens, of the complements and of the numbers in order; 0 for none."""
        form = pl.col("canonical")
        complements = form.str.extract_all(rf"\b(?:{_PREPOSITIONS}) \S+").list.sort()
        numbers = form.str.extract_all(r"\d+(?: (?:[a-z]|positive|negative|prime)\b)?")
        return (
            self._canonical_forms.to_frame("canonical")
            .select(
                tokens=form.str.split(" ").list.sort().list.join(" ").hash(),
                complements=pl.when(complements.list.len() > 0).then(complements.list.join(" ").hash()).otherwise(0),
                numbers=pl.when(numbers.list.len() > 1).then(numbers.list.join(" ").hash()).otherwise(0),
            )
            .to_numpy()
            .T
        )


def find_surface_forms(texts: pl.Series, tokens: pl.Series) -> pl.Series:
    """Return the first surface form in each of `texts` that contains its normalized token, or else the token."""
    queries = pl.DataFrame({"text": texts, "token": tokens.cast(pl.String)}).with_row_index("row")
    candidates = queries.drop_nulls().select("row", "token", surface_form=pl.col("text").str.extract_all(r"[^\s_]+"))
    candidates = candidates.explode("surface_form").drop_nulls()
    candidates = candidates.with_columns(
        normalized=" " + normalize_names("a " + candidates["surface_form"]).str.slice(2) + " "
    )
    candidates = candidates.filter(pl.col("normalized").str.contains(" " + pl.col("token") + " ", literal=True))
    surface_forms = candidates.unique("row", keep="first").select("row", pl.col("surface_form").str.strip_chars(",;:"))
    return (
        queries.join(surface_forms, on="row", how="left", maintain_order="left")
        .select(pl.coalesce("surface_form", "token"))
        .to_series()
    )
