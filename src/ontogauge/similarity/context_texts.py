"""The input text of each concept for the EAPB embedding: its label, then the best available description."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.learn.context import TokenizedTexts
from ontogauge.ontology.arrays import BoolArray, IntArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.tfidf import compute_tfidf
from ontogauge.text.normalization import normalize_texts, tokenize_texts

Encyclopedia = Callable[[Sequence[str]], Mapping[str, str]]
"""A function from labels to their descriptions. Labels without a description are omitted."""

TEXT_SOURCE = pl.Enum(["definition", "comment", "wikipedia", "ancestor", "label"])
# Token weights, relative to a label token's weight of 1.
_DESCRIPTION_WEIGHT = 0.3
_INHERITED_DESCRIPTION_WEIGHT = 0.1
_MAX_CHARACTERS_PER_TOKEN = 30  # Above any text's mean, so truncating before tokenization loses no input token.
_CHAR_NGRAM_LENGTH = 4


@dataclass(frozen=True, eq=False)
class ConceptTexts:
    """Each concept's text as indices into `vocabulary`, and in `sources` the `TEXT_SOURCE` of its description."""

    tokenized: TokenizedTexts
    vocabulary: pl.Series
    sources: pl.Series

    def get_tokens(self, concept: int) -> list[str]:
        """Return the tokens of `concept`, without padding."""
        token_ids = self.tokenized.token_ids[concept][self.tokenized.token_weights[concept] > 0]
        return self.vocabulary.gather(token_ids).to_list()


def tokenize_concept_texts(
    ontology: Ontology, max_tokens: int, encyclopedia: Encyclopedia | None = None
) -> ConceptTexts:
    """Return the first `max_tokens` tokens of each concept's label and description.

    A concept without a description inherits that of its nearest ancestor that has one.
    """
    descriptions, sources = _select_descriptions(ontology, encyclopedia)
    has_description = descriptions.is_not_null().to_numpy()
    source_concepts = find_nearest_marked_ancestors(ontology.hierarchy, has_description)
    sources = sources.fill_null(pl.Series(np.where(source_concepts >= 0, "ancestor", "label"), dtype=TEXT_SOURCE))

    labels, descriptions = (
        normalize_texts(texts.str.head(max_tokens * _MAX_CHARACTERS_PER_TOKEN))
        for texts in (ontology.labels, descriptions)
    )
    # A label that is only punctuation still needs one token.
    label_tokens = tokenize_texts(labels.replace("", "?")).with_columns(weight=pl.lit(1.0, pl.Float32))
    source_tokens = _truncate_tokens(tokenize_texts(descriptions), max_tokens)
    described_concepts = np.flatnonzero(source_concepts >= 0)
    tokens_by_concept = RaggedArray.from_pairs(
        source_tokens["row"].to_numpy(), np.arange(source_tokens.height), len(ontology)
    )
    row_indices, token_indices = tokens_by_concept.gather_rows(source_concepts[described_concepts])
    description_weights = np.where(
        has_description[described_concepts], _DESCRIPTION_WEIGHT, _INHERITED_DESCRIPTION_WEIGHT
    )
    description_tokens = pl.DataFrame(
        {
            "row": described_concepts[row_indices],
            "token": source_tokens["token"].gather(token_indices),
            "weight": description_weights[row_indices],
        },
        schema=label_tokens.schema,
    )
    tokens = pl.concat([label_tokens, description_tokens]).sort("row", maintain_order=True)
    tokens = _truncate_tokens(tokens, max_tokens)
    vocabulary = tokens["token"].unique().sort()
    coordinates = tokens["row"].to_numpy(), tokens["position"].to_numpy()
    token_ids = np.zeros((len(ontology), max_tokens), np.int32)
    token_weights = np.zeros((len(ontology), max_tokens), np.float32)
    token_ids[coordinates] = tokens["token"].cast(pl.Enum(vocabulary)).to_physical().to_numpy()
    token_weights[coordinates] = tokens["weight"].to_numpy()
    token_weights *= ((token_weights > 0).sum(1) / token_weights.sum(1))[:, None]
    _, char_ngrams = compute_tfidf(vocabulary, (_CHAR_NGRAM_LENGTH,))
    return ConceptTexts(TokenizedTexts(token_ids, token_weights, char_ngrams), vocabulary, sources)


def find_nearest_marked_ancestors(hierarchy: Hierarchy, is_marked: BoolArray) -> NDArray[np.int64]:
    """Return, per concept, itself if `is_marked`, else its nearest marked ancestor (lowest index in a tie), else -1."""
    nearest_ancestors = np.where(is_marked, np.arange(hierarchy.node_count), -1)
    frontier: IntArray = np.flatnonzero(is_marked)
    while len(frontier):
        parent_positions, children = hierarchy.children.gather_rows(frontier)
        is_unvisited = nearest_ancestors[children] < 0
        candidates, children = nearest_ancestors[frontier[parent_positions[is_unvisited]]], children[is_unvisited]
        order = np.argsort(candidates, kind="stable")
        frontier, first_occurrences = np.unique(children[order], return_index=True)
        nearest_ancestors[frontier] = candidates[order[first_occurrences]]
    return nearest_ancestors


def _select_descriptions(ontology: Ontology, encyclopedia: Encyclopedia | None) -> tuple[pl.Series, pl.Series]:
    """Return each concept's definition, else comment, else `encyclopedia` entry, and its source; null if none."""
    comments = ontology.get_preferred_texts(["comment"]).unique("concept", keep="first", maintain_order=True)
    table = ontology.concepts.select("label", "definition", wikipedia=pl.lit(None, pl.String)).with_row_index("concept")
    table = table.join(comments.select("concept", comment="text"), on="concept", how="left", maintain_order="left")
    if encyclopedia is not None:
        labels = table.filter(pl.col("definition").is_null(), pl.col("comment").is_null())["label"].unique().sort()
        descriptions_by_label = dict(encyclopedia(labels.to_list()))
        table = table.with_columns(
            wikipedia=pl.col("label").replace_strict(descriptions_by_label, default=None, return_dtype=pl.String)
        )
    precedence = ("definition", "comment", "wikipedia")
    source = pl.coalesce(pl.when(pl.col(name).is_not_null()).then(pl.lit(name, TEXT_SOURCE)) for name in precedence)
    descriptions = table.select(description=pl.coalesce(precedence), source=source)
    return descriptions["description"], descriptions["source"]


def _truncate_tokens(tokens: pl.DataFrame, max_tokens: int) -> pl.DataFrame:
    """Add each token's `position` in its text, and keep the first `max_tokens`. `tokens` must be sorted by `row`."""
    row_indices = tokens["row"].to_numpy()
    positions = np.arange(len(row_indices)) - np.searchsorted(row_indices, row_indices)
    return tokens.with_columns(position=positions).filter(pl.col("position") < max_tokens)
