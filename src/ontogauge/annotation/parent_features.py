"""Candidate generation and features for parent prediction: nearest neighbor votes and naming patterns.

A view is one vector representation of a term. The dense views are `deep_label` and `deep_combined` (label and
definition); for the sparse views, see `build_view_texts`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ontogauge.linkage.search.index import TfidfVectorizer
from ontogauge.linkage.search.target import SearchTarget
from ontogauge.linkage.subsumption import DirectionModel
from ontogauge.ontology.arrays import FloatArray, IndexPairs, IntArray
from ontogauge.retrieval.ivf import compute_dense_rowwise_dot
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.retrieval.tfidf import apply_idf, compute_idf, count_features
from ontogauge.text.analysis import analyze_texts, subtract_tokens
from ontogauge.text.canonicalization import canonicalize_names, normalize_names

NEIGHBOR_COUNT = 20
_TOP_NEIGHBOR_COUNT = 5  # These neighbors also vote for themselves and for their grandparents.
_MAX_PARENTS = 4
_INVERSE_TEMPERATURE = 10  # A neighbor's vote falls by a factor of e per 0.1 of similarity.
_MAX_SPAN_LENGTH = 8  # Tokens.
_MIN_SIBLING_COSINE = 0.35
CANDIDATE_KEYS = ["variant_index", "concept"]
_CONCEPT = pl.col("concept")
_VARIANT_INDEX = pl.col("variant_index")


@dataclass(frozen=True, eq=False)
class ParentFeatureExtractor:
    """Generates candidate parents in the ontology of `retriever`, and computes their features."""

    target: SearchTarget
    subsumption: DirectionModel

    def add_nearest_siblings(self, ranked: pl.DataFrame, queries: pl.DataFrame) -> pl.DataFrame:
        """Add `sibling`: each candidate's child that is most similar to the new term, or null if none is similar."""
        index = self.target.index
        pair_indices, children = self.target.ontology.hierarchy.children.gather_rows(ranked["concept"].to_numpy())
        vectors = index.embed_texts(canonicalize_names(queries["text"]))
        cosines = compute_dense_rowwise_dot(
            vectors, ranked["variant_index"].to_numpy()[pair_indices], index.vector_index.concept_centroids, children
        )
        similar_children = pl.DataFrame({"pair": pair_indices, "sibling": children, "cosine": cosines}).filter(
            pl.col("cosine") > _MIN_SIBLING_COSINE
        )
        nearest_children = similar_children.sort("cosine", "sibling").unique("pair", keep="last")
        siblings = pl.repeat(None, ranked.height, dtype=pl.Int32, eager=True)
        return ranked.with_columns(sibling=siblings.scatter(nearest_children["pair"], nearest_children["sibling"]))

    @cached_property
    def analyzed_labels(self) -> pl.DataFrame:
        return analyze_texts(self.target.ontology.labels, self.target.index.numbered_nouns)

    @cached_property
    def sparse_views(self) -> dict[str, tuple[TfidfVectorizer, csr_array]]:
        """Per sparse view, its vectorizer and the TF-IDF vectors of all concepts."""
        definitions = normalize_names(self.target.ontology.definitions)
        views = {}
        for view, (texts, ngram_sizes) in build_view_texts(self.analyzed_labels["normalized"], definitions).items():
            vocabulary, counts = count_features(texts, ngram_sizes)
            views[view] = TfidfVectorizer(vocabulary, compute_idf(counts)), apply_idf(counts)
        return views

    @cached_property
    def children_centroids(self) -> FloatArray:
        """Per concept, the normalized mean of its children's centroids."""
        child_matrix = self.target.ontology.hierarchy.children.to_csr_matrix()
        return normalize_rows_l2(np.asarray(child_matrix @ self.target.index.vector_index.concept_centroids))

    def find_dense_neighbors(self, vectors: FloatArray) -> pl.DataFrame:
        """Return the concepts of the texts nearest to `vectors`, scored by the cosine with their centroids."""
        vector_index = self.target.index.vector_index
        text_indices, cosines = vector_index.search_top_k(vectors, 3 * NEIGHBOR_COUNT)
        query_indices = np.nonzero(cosines > 0)[0]
        concepts = vector_index.concepts[text_indices[cosines > 0]]
        scores = compute_dense_rowwise_dot(vectors, query_indices, vector_index.concept_centroids, concepts)
        return build_score_table(query_indices, concepts, scores)

    def compute_vote_features(self, view: str, neighbors: pl.DataFrame) -> pl.DataFrame:
        """Return features, prefixed by `view`, for the `neighbors` of each query and their parents and grandparents.

        Each neighbor has a softmax weight. `self_votes`, `parent_votes` and `grandparent_votes` are the square roots of
        the weights summed at distances 0, 1 and 2. `voter_fraction` is the square root of the fraction of neighbors
        that are children of the candidate, and `max_child_similarity` is their maximum score.
        """
        parents, score = self.target.ontology.hierarchy.parents, pl.col("score")
        voters = (
            neighbors.unique(CANDIDATE_KEYS)
            .sort(_VARIANT_INDEX, -score, _CONCEPT)
            .with_columns(rank=pl.int_range(pl.len()).over("variant_index"), vote=(_INVERSE_TEMPERATURE * score).exp())
            .filter(pl.col("rank") < NEIGHBOR_COUNT)
            .with_columns(pl.col("vote") / pl.col("vote").sum().over("variant_index"))
        )
        levels = [voters.with_columns(distance=0)]
        for level in (1, 2):
            children = levels[-1] if level == 1 else levels[-1].filter(pl.col("rank") < _TOP_NEIGHBOR_COUNT)
            positions, ancestors = parents.gather_rows(children["concept"].to_numpy(), _MAX_PARENTS)
            levels.append(
                children[positions].with_columns(concept=pl.Series(ancestors, dtype=pl.Int32), distance=level)
            )
        distance, vote = pl.col("distance"), pl.col("vote")
        summed_features = {
            f"{view}_self_votes": vote * (distance == 0),
            f"{view}_parent_votes": vote * (distance == 1),
            f"{view}_grandparent_votes": vote * (distance == 2),
            f"{view}_voter_fraction": (distance == 1) / NEIGHBOR_COUNT,
        }
        similarity_column = f"{view}_max_child_similarity"
        return (
            pl.concat([levels[0].filter(pl.col("rank") < _TOP_NEIGHBOR_COUNT), *levels[1:]])
            .with_columns(**summed_features, **{similarity_column: score * (distance == 1)})
            .group_by(CANDIDATE_KEYS)
            .agg(pl.col(*summed_features).sum().sqrt().cast(pl.Float32), pl.col(similarity_column).max())
        )

    def find_analogies(self, normalized: pl.Series) -> pl.DataFrame:
        """Return the concepts named by a `normalized` label with one span replaced by the label of its ancestor.

        An example is "carbohydrate uptake" for "sugar uptake". `analogy_score` is 1 / the distance to the ancestor.
        """
        names = self.target.index.names.select("concept", "normalized")
        parents = self.target.ontology.hierarchy.parents
        tokens, start, length = pl.col("tokens"), pl.col("start"), pl.col("length")
        named_spans = (
            normalized.str.split(" ")
            .to_frame("tokens")
            .with_row_index("variant_index")
            .with_columns(start=pl.int_ranges(tokens.list.len()))
            .explode("start")
            .with_columns(length=pl.int_ranges(1, (tokens.list.len() - start).clip(0, _MAX_SPAN_LENGTH) + 1))
            .explode("length")
            .with_columns(normalized=tokens.list.slice(start, length).list.join(" "))
            .join(names, on="normalized")
            .select(
                "variant_index",
                "concept",
                prefix=tokens.list.head(start).list.join(" "),
                suffix=tokens.list.slice(start + length).list.join(" "),
            )
        )
        analogies = []
        for distance in (1, 2, 3):
            positions, ancestors = parents.gather_rows(named_spans["concept"].to_numpy(), _MAX_PARENTS)
            named_spans = named_spans[positions].with_columns(concept=ancestors).unique()
            ancestor_labels = self.analyzed_labels["normalized"].gather(named_spans["concept"])
            generalized_label = pl.concat_str("prefix", ancestor_labels, "suffix", separator=" ")
            analogies.append(
                named_spans.select(
                    "variant_index", normalized=generalized_label.str.strip_chars(), analogy_score=1 / distance
                ).join(names, on="normalized")
            )
        return pl.concat(analogies).group_by(CANDIDATE_KEYS).agg(pl.col("analogy_score").max().cast(pl.Float32))

    def count_similar_edges(self, child_forms: pl.Series, parent_forms: pl.Series) -> dict[str, FloatArray]:
        """Return, per pair, the log counts of the is-a edges that remove the same tokens, add the same, or do both."""
        differences = _hash_token_differences(child_forms, parent_forms)
        return {
            f"log_edge_count_same_{suffix}": np.log1p(
                differences.join(
                    self._edge_differences.group_by(keys).len(), on=keys, how="left", maintain_order="left"
                )["len"]
                .fill_null(0)
                .to_numpy()
            )
            for suffix, keys in (("removed", ["removed"]), ("added", ["added"]), ("difference", ["removed", "added"]))
        }

    @cached_property
    def _edge_differences(self) -> pl.DataFrame:
        """The result of `_hash_token_differences` for all is-a edges."""
        parents, forms = self.target.ontology.hierarchy.parents, self.analyzed_labels["canonical"]
        return _hash_token_differences(forms.gather(parents.row_indices), forms.gather(parents.indices))


def build_view_texts(labels: pl.Series, definitions: pl.Series) -> dict[str, tuple[pl.Series, tuple[int, ...]]]:
    """Return, per sparse view, the texts to vectorize and the character n-gram sizes (empty for tokens)."""
    return {
        "label_4gram": (labels, (4,)),
        "label_bigram": (labels + " " + _build_bigrams("^ " + labels + " $"), ()),
        "combined_unigram": (labels + " " + definitions, ()),
        "definition_bigram": (_build_bigrams(definitions), ()),
    }


def _build_bigrams(texts: pl.Series) -> pl.Series:
    token = pl.element()
    return texts.str.split(" ").list.eval(token + "_" + token.shift(-1)).list.join(" ")


def _hash_token_differences(child_forms: pl.Series, parent_forms: pl.Series) -> pl.DataFrame:
    """Return, per pair, hashes of the token sets that are `removed` and `added` from the child to the parent."""
    hashes = {}
    for column, operands in (("removed", (child_forms, parent_forms)), ("added", (parent_forms, child_forms))):
        tokens, hashes[column] = subtract_tokens(*operands), np.zeros(len(child_forms), np.uint64)
        np.add.at(hashes[column], tokens["row"].to_numpy(), tokens["token"].hash().to_numpy())
    return pl.DataFrame(hashes)


def build_score_table(query_indices: IntArray, concepts: IntArray, scores: FloatArray) -> pl.DataFrame:
    schema = {"variant_index": pl.Int32, "concept": pl.Int32, "score": pl.Float32}
    return pl.DataFrame([query_indices, concepts, scores], schema, orient="col")


def build_indicator_table(column: str, candidates: IndexPairs) -> pl.DataFrame:
    """Return the distinct `candidates`, with the value 1 in `column`."""
    return build_score_table(*candidates, np.ones(len(candidates[0]), np.float32)).unique().rename({"score": column})
