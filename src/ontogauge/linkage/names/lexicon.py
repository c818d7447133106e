"""An index of entity names as token sets, with the statistics and hashes needed to compare them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.variants import ACRONYM_PATTERN, MIN_RELIABLE_NAME_WEIGHT, build_name_variants
from ontogauge.ontology.arrays import BoolArray, FloatArray, IntArray, RaggedArray
from ontogauge.retrieval.tfidf import apply_idf, compute_tfidf
from ontogauge.text.canonicalization import find_numbered_nouns, move_head_last, normalize_names
from ontogauge.text.compounds import split_compounds
from ontogauge.text.contradictions import ContradictionDetector
from ontogauge.text.normalization import normalize_texts, tokenize_texts

_MAX_PARENTS = 4


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The distinct names of all entities, sorted by entity and then by descending weight.

    In the methods, `left` and `right` are parallel arrays of name indices, which are row numbers of `table`.

    Attributes:
        table: the columns of `build_name_variants`, `normalized` (see `normalize_names`), `canonical` (the canonical
            form) and `is_acronym`.
        vocabulary: the distinct tokens of the canonical forms, sorted.
        token_ids: the token set of each name, as indices into `vocabulary`.
    """

    entities: Entities
    table: pl.DataFrame
    vocabulary: pl.Series
    token_ids: RaggedArray

    @classmethod
    def from_entities(cls, entities: Entities) -> "Lexicon":
        """Index the names of `entities` and their variants."""
        names = build_name_variants(entities)
        normalized = normalize_names(names["variant"], find_numbered_nouns(names["text"]))
        forms = split_compounds(move_head_last(normalized, pl.Series(entities.is_property[names["entity"].to_numpy()])))
        names = (
            names.with_columns(
                normalized=normalized, canonical=forms, is_acronym=pl.col("text").str.contains(ACRONYM_PATTERN)
            )
            .filter(pl.col("canonical") != "")
            .sort("entity", -pl.col("weight"), maintain_order=True)
            .unique(["entity", "canonical", "language"], keep="first", maintain_order=True)
        )
        # Each repetition becomes a token of its own, so that `kinase kinase` differs from `kinase`.
        tokens = tokenize_texts(names["canonical"])
        repeated_tokens = tokens.filter(pl.struct("row", "token").is_duplicated()).with_columns(
            occurrence=pl.int_range(pl.len()).over("row", "token")
        )
        repetitions = repeated_tokens.filter(pl.col("occurrence") > 0).select(
            "row", token=pl.format("{} {}", "token", "occurrence")
        )
        tokens = pl.concat([tokens, repetitions])
        vocabulary = tokens["token"].unique().sort()
        indexed_tokens = tokens.join(vocabulary.to_frame().with_row_index("id"), on="token")
        return cls(
            entities,
            names,
            vocabulary,
            RaggedArray.from_pairs(indexed_tokens["row"].to_numpy(), indexed_tokens["id"].to_numpy(), len(names)),
        )

    def __len__(self) -> int:
        return self.table.height

    @cached_property
    def entity_indices(self) -> NDArray[np.int32]:
        """The entity of each name."""
        return self.table["entity"].to_numpy().astype(np.int32)

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        return self.table["weight"].to_numpy()

    @cached_property
    def is_training_name(self) -> BoolArray:
        """Whether each name is reliable, and asserted or stemmed. Other variants are no evidence of synonymy."""
        is_asserted = (pl.col("variant") == pl.col("text")) | pl.col("is_stem")
        return self.table.select(is_asserted & (pl.col("weight") >= MIN_RELIABLE_NAME_WEIGHT)).to_series().to_numpy()

    @cached_property
    def names_by_entity(self) -> RaggedArray:
        """The name indices of each entity."""
        return RaggedArray.from_pairs(self.entity_indices, np.arange(len(self)), len(self.entities))

    @cached_property
    def idf(self) -> NDArray[np.float32]:
        return np.log1p(len(self.entities) / self.document_frequencies).astype(np.float32)

    @cached_property
    def document_frequencies(self) -> IntArray:
        """The number of entities that have each token."""
        return np.bincount(self.entity_token_ids.indices)

    @cached_property
    def idf_sums(self) -> FloatArray:
        """The summed IDF of each name's tokens."""
        return np.bincount(self.token_ids.row_indices, self.idf[self.token_ids.indices], len(self)).astype(np.float64)

    @cached_property
    def entity_token_ids(self) -> RaggedArray:
        """The token ids of all names of each entity."""
        return RaggedArray.from_pairs(
            self.entity_indices[self.token_ids.row_indices], self.token_ids.indices, len(self.entities)
        )

    @cached_property
    def head_token_ids(self) -> IntArray:
        """The id of each name's last token, which in English is its head noun."""
        return self.vocabulary.search_sorted(self.table["canonical"].str.extract(r"\S+$", 0)).to_numpy()

    @cached_property
    def context_token_ids(self) -> RaggedArray:
        """Per entity, the token ids of its names and of the labels of its parents and grandparents."""
        parent_links = self.entities.get_link_targets("is_a", "part_of", "domain", "range")
        children, parents = parent_links.gather_rows(np.arange(len(parent_links)), _MAX_PARENTS)
        positions, grandparents = parent_links.gather_rows(parents, _MAX_PARENTS)
        descendants = np.concatenate([children, children[positions]])
        ancestors = np.concatenate([parents, grandparents])
        ancestor_positions, label_indices = self.names_by_entity.gather_rows(ancestors, 2)
        label_positions, ancestor_tokens = self.token_ids.gather_rows(label_indices)
        entity_tokens = self.entity_token_ids
        return RaggedArray.from_pairs(
            np.concatenate([descendants[ancestor_positions[label_positions]], entity_tokens.row_indices]),
            np.concatenate([ancestor_tokens, entity_tokens.indices]),
            len(entity_tokens),
        )

    @cached_property
    def token_hashes(self) -> NDArray[np.uint64]:
        """A random 64-bit number per token. The hash of a token set is their sum."""
        return np.random.default_rng(0).integers(2**64, size=len(self.vocabulary), dtype=np.uint64)

    @cached_property
    def token_set_hashes(self) -> NDArray[np.uint64]:
        """The hash of each name's token set."""
        if not len(self):
            return np.empty(0, np.uint64)
        return np.add.reduceat(self.token_hashes[self.token_ids.indices], self.token_ids.indptr[:-1])

    @cached_property
    def names_per_language(self) -> FloatArray:
        """Each entity's mean number of asserted names per language, at least 1. Variants are not counted."""
        counts = self.table.group_by("entity").agg(
            count=pl.struct("text", "language").n_unique() / pl.col("language").n_unique()
        )
        return pl.ones(len(self.entities), eager=True).scatter(counts["entity"], counts["count"]).to_numpy()

    @cached_property
    def homonym_counts(self) -> IntArray:
        """Per name, the number of entities that have a name with the same token set."""
        names = pl.DataFrame({"key": self.token_set_hashes, "entity": self.entity_indices})
        return names.select(pl.col("entity").n_unique().over("key")).to_series().to_numpy()

    @cached_property
    def has_number(self) -> BoolArray:
        return self.table["canonical"].str.contains(r"\d").to_numpy()

    @cached_property
    def contradiction_detector(self) -> ContradictionDetector:
        return ContradictionDetector(self.table["text"], self.table["normalized"])

    def are_equal(self, left: IntArray, right: IntArray) -> BoolArray:
        """Return whether each pair has the same spelling, or the same token set and no contradiction."""
        is_same_spelling = np.logical_or(*(hashes[left] == hashes[right] for hashes in self._spelling_hashes))
        is_equal: BoolArray = is_same_spelling | (self.token_set_hashes[left] == self.token_set_hashes[right])
        kinds = self.contradiction_detector.find_contradictions(left[is_equal], right[is_equal])["kind"]
        # Names that differ only in spacing are tokenized differently, which can cause a spurious contradiction.
        is_spurious = is_same_spelling[is_equal] & kinds.ne_missing("case").to_numpy()
        is_equal[is_equal] = kinds.is_null().to_numpy() | is_spurious
        return is_equal

    def have_different_numbers(self, left: IntArray, right: IntArray) -> BoolArray:
        """Return whether either name of each pair has a number that the other lacks."""
        is_different: BoolArray = self._number_hashes[left] != self._number_hashes[right]
        return is_different

    @cached_property
    def _spelling_hashes(self) -> list[NDArray[np.uint64]]:
        """Hashes of the canonical and the surface spellings; only the latter equate `sportsteam` and `sports team`."""
        surface_spellings = self.table["variant"].str.to_lowercase().str.replace_all(r"(\p{L})(?:[ _]|-\b)", "$1")
        return [spellings.hash().to_numpy() for spellings in (self.spellings, surface_spellings)]

    @cached_property
    def _number_hashes(self) -> NDArray[np.uint64]:
        return self.table["canonical"].str.extract_all(r"\d+").list.sort().list.join(" ").hash().to_numpy()

    def hash_differences(self, left: IntArray, right: IntArray) -> NDArray[np.uint64]:
        """Return, per pair, a hash of the tokens by which the names differ, symmetric in `left` and `right`."""
        difference_hashes: NDArray[np.uint64] = np.minimum(
            self.token_set_hashes[left] - self.token_set_hashes[right],
            self.token_set_hashes[right] - self.token_set_hashes[left],
        )
        return difference_hashes

    @cached_property
    def spellings(self) -> pl.Series:
        """The canonical forms without spaces, except between digits: equal for `hind limb` and `hindlimb`."""
        return self.table["canonical"].str.replace_all(r"(\D) | (\D)", "$1$2").str.replace_all(r"(\D) ", "$1")

    @cached_property
    def initials(self) -> pl.Series:
        """Each acronym in lower case, and the initials of every other name; null for a single token."""
        form = pl.col("canonical")
        lowercase_text = pl.col("text").str.to_lowercase()
        return self.table.select(
            pl.when("is_acronym")
            .then(lowercase_text)
            .when(form.str.contains(" "))
            .then(form.str.replace_all(r"(\w)\w* ?", "$1"))
        ).to_series()

    @property
    def readable_texts(self) -> pl.Series:
        """The text of each name, with identifiers such as `hasPart` split into words."""
        texts = self.table["text"]
        return texts.zip_with(texts.str.contains(" ", literal=True), normalize_texts(texts))

    @cached_property
    def token_vectors(self) -> csr_array:
        """TF-IDF vectors over tokens."""
        return apply_idf(self.token_ids.to_csr_matrix(len(self.vocabulary)), self.idf)

    @cached_property
    def char_ngram_vectors(self) -> csr_array:
        """TF-IDF vectors over character 3- and 4-grams."""
        return compute_tfidf(self.table["canonical"], (3, 4))[1]
