"""The EAPB embedding of an ontology: one vector per concept, and the mutual attention between two concepts' texts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.learn.context import JointEmbedding, Settings, train_joint_embedding, train_structure_embedding
from ontogauge.ontology.arrays import FloatArray, IntArray
from ontogauge.ontology.lookup import resolve_term
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.similarity.context_texts import ConceptTexts, Encyclopedia, tokenize_concept_texts

ConceptReference = str | int
"""An id, a name, or a row index of `Ontology.concepts`."""


@dataclass(frozen=True, eq=False)
class Attention:
    """The mutual attention between the texts of two concepts.

    Attributes:
        first_tokens: the m normalized input tokens of the first concept.
        second_tokens: the n tokens of the second concept.
        first_weights: the attention weight of each of `first_tokens`; they sum to 1.
        second_weights: the same for `second_tokens`.
        matrix: m × n correlations of the token pairs, in [-1, 1].
    """

    first_tokens: list[str]
    second_tokens: list[str]
    first_weights: FloatArray
    second_weights: FloatArray
    matrix: FloatArray

    @property
    def table(self) -> pl.DataFrame:
        """One row per token, with the columns `side` ("first" or "second"), `word` and `attention`."""
        return pl.DataFrame(
            {
                "side": ["first"] * len(self.first_tokens) + ["second"] * len(self.second_tokens),
                "word": self.first_tokens + self.second_tokens,
                "attention": np.concatenate([self.first_weights, self.second_weights]),
            }
        )

    def _repr_html_(self) -> str:
        return self.table._repr_html_()


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """A trained EAPB embedding.

    Attributes:
        ontology: the embedded ontology.
        vectors: n × d float32, in concept order; compare them by cosine similarity. Without text, a concept that has
            no edge gets a zero vector.
        edges: 2 × m concept indices: each edge of the concept graph once, from child to parent if it is an is-a edge.
        trained_edge_fraction: the fraction of `edges` that training sampled.
        texts: the input texts; None if trained without text.
        joint_embedding: the trained text model; None if trained without text.
    """

    ontology: Ontology
    vectors: FloatArray
    edges: IntArray
    trained_edge_fraction: float
    texts: ConceptTexts | None = None
    joint_embedding: JointEmbedding | None = None

    def __repr__(self) -> str:
        kind = "structure" if self.texts is None else "structure and text"
        return f"<Embedding of {self.ontology.source}: {len(self.vectors):,} × {self.vectors.shape[1]}, {kind}>"

    def get_concept_index(self, concept: ConceptReference) -> int:
        """Return a concept's row index in `vectors`.

        Args:
            concept: an id, a name or a row index of `Ontology.concepts`.
        """
        if isinstance(concept, str):
            return resolve_term(self.ontology, concept)
        if not 0 <= concept < len(self.vectors):
            raise OntogaugeError(
                f"{self.ontology.source}: concept index must be in [0, {len(self.vectors) - 1}], got {concept}"
            )
        return int(concept)

    def compute_cosine_similarity(self, first: ConceptReference, second: ConceptReference) -> float:
        """Return the cosine similarity of two concepts, in [-1, 1]; 0 if either vector is zero.

        Args:
            first: an id, a name or a row index of `Ontology.concepts`.
            second: another concept, in any of these forms.
        """
        first_vector, second_vector = normalize_rows_l2(
            self.vectors[[self.get_concept_index(first), self.get_concept_index(second)]]
        )
        return float(np.clip(first_vector @ second_vector, -1, 1))

    def compute_attention(self, first: ConceptReference, second: ConceptReference) -> Attention:
        """Return the mutual attention of any two concepts, adjacent or not.

        Args:
            first: an id, a name or a row index of `Ontology.concepts`.
            second: another concept, in any of these forms.
        """
        if self.texts is None or self.joint_embedding is None:
            raise OntogaugeError("attention is unavailable for an embedding trained without text (text=False)")
        first_index, second_index = self.get_concept_index(first), self.get_concept_index(second)
        _, weights, correlations = self.joint_embedding.attention_encoder.encode_pairs(
            np.array([[first_index], [second_index]])
        )
        first_tokens, second_tokens = self.texts.get_tokens(first_index), self.texts.get_tokens(second_index)
        first_length, second_length = len(first_tokens), len(second_tokens)
        return Attention(
            first_tokens,
            second_tokens,
            weights[0, 0, :first_length].copy(),
            weights[1, 0, :second_length].copy(),
            correlations[0, :first_length, :second_length].copy(),
        )


def embed(
    ontology: Ontology,
    *,
    seed: int = 0,
    text: bool = True,
    encyclopedia: Encyclopedia | None = None,
    settings: Settings | None = None,
) -> Embedding:
    """Train the EAPB embedding: by default 200 dimensions per concept, or 100 if `text` is false.

    Args:
        encyclopedia: supplies descriptions for concepts that have none, such as a `formats.wikipedia.Wikipedia`.
    """
    ontology.require_concepts()
    if seed < 0:
        raise OntogaugeError(f"seed must be non-negative, got {seed}")
    settings = settings or Settings()
    edges = _deduplicate_edges(ontology)
    trained_edge_fraction = settings.compute_trained_edge_fraction(edges.shape[1])
    if not text:
        structure_vectors = train_structure_embedding(ontology.adjacency, edges, settings, seed)
        return Embedding(ontology, structure_vectors, edges, trained_edge_fraction)
    texts = tokenize_concept_texts(ontology, settings.words, encyclopedia)
    joint_embedding = train_joint_embedding(ontology.adjacency, edges, texts.tokenized, settings, seed)
    return Embedding(ontology, joint_embedding.vectors, edges, trained_edge_fraction, texts, joint_embedding)


def _deduplicate_edges(ontology: Ontology) -> IntArray:
    """Return one edge per pair of distinct adjacent concepts (2 × m).

    Edges keep their direction, so that the in-batch negatives of a child's parent are other parents.
    """
    edges = ontology.edges.sort("kind", maintain_order=True).select("source", "target").to_numpy().T.astype(np.int64)
    edges = edges[:, edges[0] != edges[1]]
    first_occurrences = np.unique(edges.min(0) << 32 | edges.max(0), return_index=True)[1]
    return edges[:, first_occurrences]
