"""The search index of one ontology, stored as named arrays so that it can be cached."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from ontogauge.linkage.names.variants import ROLE_WEIGHTS
from ontogauge.linkage.search.candidates import group_pairs
from ontogauge.linkage.search.training import train_projection
from ontogauge.ontology.arrays import BoolArray, FloatArray, IntArray, RaggedArray
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.ivf import IVFIndex
from ontogauge.retrieval.linear_algebra import normalize_rows_l2, sum_row_values
from ontogauge.retrieval.tfidf import apply_idf, compute_idf, count_features, lookup_indices
from ontogauge.runtime.cache import NamedArrays, load_or_compute_arrays
from ontogauge.text.analysis import (
    SEARCH_STOP_WORDS,
    analyze_texts,
    build_exact_key,
    extract_initials,
    find_frequent_final_tokens,
    stem_tokens,
)
from ontogauge.text.canonicalization import canonicalize_names, find_numbered_nouns

NO_KNOWN_TEXTS = pl.DataFrame(schema={"text": pl.String, "concept": pl.UInt32})
NGRAM_SIZES = (3, 4)
_CACHE_FORMAT_VERSION = 3  # Increment it when the arrays change in name, shape or meaning.
_TOKEN_FEATURE_NORM = 0.5  # L2 norm of the token features of a text; the n-gram features bring the total to 1.
_MAX_DEFINITION_LENGTH = 200  # Characters.
_MAX_PARENTS = 4
_STOP_WORD_IDF = 1.0  # Stop words are rare in names, but still uninformative.


@dataclass(frozen=True, eq=False)
class TfidfVectorizer:
    """A sorted `vocabulary` of tokens or character n-grams, with the `idf` of each."""

    vocabulary: pl.Series
    idf: FloatArray

    def vectorize_texts(self, texts: pl.Series, ngram_sizes: tuple[int, ...] = ()) -> tuple[csr_array, FloatArray]:
        """Return the L2-normalized TF-IDF rows of `texts`, and their norms before normalization.

        An out-of-vocabulary feature has no column, but adds to the norm with the maximum IDF.
        """
        text_vocabulary, counts = count_features(texts, ngram_sizes)
        columns = lookup_indices(self.vocabulary, text_vocabulary)[counts.indices]
        weights = np.append(self.idf, self.idf.max(initial=1))[columns]
        norms = np.sqrt(sum_row_values(counts, np.square(weights)))
        values = weights * (columns >= 0) / np.repeat(norms, np.diff(counts.indptr))
        vectors = csr_array((values, columns.clip(0), counts.indptr), shape=(len(texts), len(self.vocabulary)))
        vectors.eliminate_zeros()
        return vectors, norms


@dataclass(frozen=True, eq=False)
class SearchIndex:
    """The names and definitions of an ontology's concepts, with the embedding that was trained on them.

    A name index is a row number of `names`, which is sorted by concept, with the label first.
    """

    arrays: NamedArrays

    @classmethod
    def from_ontology(
        cls, ontology: Ontology, known: pl.DataFrame = NO_KNOWN_TEXTS, seed: int = 0, *, should_train: bool = True
    ) -> "SearchIndex":
        """Build the index, or read it from the cache. `known` (`text`, `concept`) adds curated texts as names."""
        cache_key = [build_cache_key(ontology), known.rows(), seed, should_train]
        return cls(
            load_or_compute_arrays("searches", cache_key, lambda: _build_arrays(ontology, known, seed, should_train))
        )

    @cached_property
    def names(self) -> pl.DataFrame:
        """One row per concept and canonical form.

        The columns are those of `analyze_texts`, with `head` as a token id; and `concept`, `role` ("known" for a
        curated text), `weight`, `spelling`, `initials`, `exact_keys` and `homonym_count`.
        """
        return self.read_table("names")

    @cached_property
    def name_concepts(self) -> IntArray:
        """The concept of each name."""
        return self.vector_index.concepts[: self.names.height]

    @cached_property
    def names_by_concept(self) -> RaggedArray:
        indptr = np.searchsorted(self.name_concepts, np.arange(len(self.vector_index.concept_centroids) + 1))
        return RaggedArray(indptr, np.arange(len(self.name_concepts), dtype=np.int32))

    @cached_property
    def token_vectorizer(self) -> TfidfVectorizer:
        return TfidfVectorizer(self.read_table("tokens")["feature"], self.arrays["token_idf"])

    @cached_property
    def ngram_vectorizer(self) -> TfidfVectorizer:
        return TfidfVectorizer(self.read_table("ngrams")["feature"], self.arrays["ngram_idf"])

    @cached_property
    def vector_index(self) -> IVFIndex:
        return IVFIndex.from_arrays(self.arrays)

    @cached_property
    def is_known(self) -> BoolArray:
        """Whether each name is a curated text."""
        return (self.names["role"] == "known").to_numpy()

    @cached_property
    def numbered_nouns(self) -> list[str]:
        """The nouns that precede roman numerals in the ontology's names."""
        return self.read_table("numbered_nouns")["noun"].to_list()

    @cached_property
    def definition_rows(self) -> IntArray:
        """The row of each concept's definition in `vector_index.vectors`, or -1."""
        rows, name_count = np.full(len(self.vector_index.concept_centroids), -1), len(self.name_concepts)
        rows[self.vector_index.concepts[name_count:]] = np.arange(name_count, len(self.vector_index.concepts))
        return rows

    def get_ragged_array(self, key: str) -> RaggedArray:
        """Return the ragged array stored under `key`.

        `name_tokens` and `name_ngrams` have one row per name. `ancestors`, `synonym_stems`, `definition_stems` and
        `ancestor_stems` have one row per concept.
        """
        return RaggedArray(self.arrays[f"{key}.indptr"], self.arrays[f"{key}.indices"])

    @cached_property
    def name_ngrams(self) -> csr_array:
        """The binary matrix of names × character n-grams."""
        return self.get_ragged_array("name_ngrams").to_csr_matrix(len(self.ngram_vectorizer.vocabulary))

    def embed_texts(self, forms: pl.Series) -> FloatArray:
        """Return the embeddings of canonical `forms`. Their norms are at most 1; see `project_features`."""
        return self.project_features(
            self.ngram_vectorizer.vectorize_texts(forms, NGRAM_SIZES)[0],
            self.token_vectorizer.vectorize_texts(forms)[0],
        )

    def project_features(self, ngram_vectors: csr_array, token_vectors: csr_array) -> FloatArray:
        """Embed TF-IDF rows. Out-of-vocabulary features count as orthogonal directions, and so reduce the norm."""
        features, projection = _stack_features(ngram_vectors, token_vectors), self.arrays["projection"]
        vectors = np.asarray(features @ projection)
        oov_fractions = (1 - sum_row_values(features, np.square(features.data))).clip(0)
        oov_squared_norms = oov_fractions * self.arrays["median_squared_row_norm"]
        vectors /= np.sqrt(np.vecdot(vectors, vectors) + oov_squared_norms)[:, np.newaxis]
        return vectors

    def lookup_stem_ids(self, tokens: pl.Series) -> IntArray:
        """Return the index of the stem of each of `tokens` among the ontology's stems, or -1."""
        return lookup_indices(self.read_table("stems")["stem"], stem_tokens(tokens, self.read_table("language").item()))

    def read_table(self, key: str) -> pl.DataFrame:
        """Deserialize the table stored under `key`."""
        return pl.read_ipc(self.arrays[key].tobytes())


def build_cache_key(ontology: Ontology) -> list[object]:
    """Return a cache key that covers everything that retrieval reads from `ontology`."""
    parents = ontology.hierarchy.parents
    return [_CACHE_FORMAT_VERSION, ontology.digest, parents.indptr, parents.indices]


def truncate_definitions(ontology: Ontology) -> pl.DataFrame:
    """Return `concept` and `text`: the start of each definition, which is its most informative part."""
    prefixes = ontology.definitions.str.slice(0, _MAX_DEFINITION_LENGTH)
    return prefixes.to_frame("text").with_row_index("concept").drop_nulls()


def _build_arrays(ontology: Ontology, known: pl.DataFrame, seed: int, should_train: bool) -> NamedArrays:
    """Compute the arrays of a `SearchIndex`. Its texts are the names, followed by the definitions."""
    ontology.hierarchy.validate_ancestor_count()
    numbered_nouns = find_numbered_nouns(ontology.names["text"])
    names, definitions = _build_name_table(ontology, known, numbered_nouns), truncate_definitions(ontology)
    forms = pl.concat([names["canonical"], canonicalize_names(definitions["text"])])
    text_concepts = pl.concat([names["concept"], definitions["concept"]]).to_numpy().astype(np.int32)
    name_count, concept_count = names.height, len(ontology)

    (ngrams, ngram_counts), (tokens, token_counts) = count_features(forms, NGRAM_SIZES), count_features(forms)
    ngram_idf = compute_idf(ngram_counts[:name_count])
    token_idf = compute_idf(token_counts[:name_count])
    token_idf[tokens.is_in(SEARCH_STOP_WORDS).to_numpy()] = _STOP_WORD_IDF
    features = _stack_features(apply_idf(ngram_counts, ngram_idf), apply_idf(token_counts, token_idf))
    is_known = (names["role"] == "known").to_numpy()
    projection = train_projection(features, text_concepts, is_known, ontology.hierarchy.parents, seed, should_train)
    vectors = normalize_rows_l2(np.asarray(features @ projection), overwrite=True)

    token_features = _stack_features(
        TfidfVectorizer(ngrams, ngram_idf).vectorize_texts(tokens, NGRAM_SIZES)[0],
        TfidfVectorizer(tokens, token_idf).vectorize_texts(tokens)[0],
    )
    text_tokens = RaggedArray(token_counts.indptr.astype(np.int64), token_counts.indices.astype(np.int32))
    language = _detect_language(ontology)
    stems = stem_tokens(tokens, language)
    token_stems = lookup_indices(stem_vocabulary := stems.unique().sort(), stems)
    is_name = text_tokens.row_indices < name_count
    is_label = is_name & (np.diff(text_concepts, prepend=-1) != 0)[text_tokens.row_indices]
    synonym_stems, definition_stems, label_stems = (
        RaggedArray.from_pairs(
            text_concepts[text_tokens.row_indices[mask]], token_stems[text_tokens.indices[mask]], concept_count
        )
        for mask in (is_name, ~is_name, is_label)
    )
    ragged_arrays = {
        "name_tokens": _slice_first_rows(token_counts, name_count),
        "name_ngrams": _slice_first_rows(ngram_counts, name_count),
        "synonym_stems": synonym_stems,
        "definition_stems": definition_stems,
        "ancestor_stems": _collect_ancestor_stems(ontology.hierarchy.parents, synonym_stems, label_stems),
        "ancestors": ontology.hierarchy.ancestors,
    }
    tables = {
        "names": names.with_columns(
            head=lookup_indices(tokens, names["head"]),
            homonym_count=pl.len().over("canonical"),
            initials=extract_initials(pl.col("text")),
            spelling=pl.col("canonical").str.replace_all(" ", "", literal=True),
        ),
        "numbered_nouns": pl.DataFrame({"noun": numbered_nouns}, {"noun": pl.String}),
        "frequent_final_tokens": find_frequent_final_tokens(names["canonical"]),
        "tokens": tokens.to_frame(),
        "ngrams": ngrams.to_frame(),
        "stems": stem_vocabulary.to_frame("stem"),
        "language": pl.DataFrame({"language": [language]}),
    }
    return {
        **{key: _serialize_table(table) for key, table in tables.items()},
        **{
            f"{key}.{field}": getattr(ragged_array, field)
            for key, ragged_array in ragged_arrays.items()
            for field in ("indptr", "indices")
        },
        "ngram_idf": ngram_idf,
        "token_idf": token_idf,
        "token_frequencies": np.bincount(token_counts.indices, minlength=len(tokens)),
        "ngram_norms": np.sqrt(sum_row_values(ngram_counts, np.square(ngram_idf[ngram_counts.indices])))[:name_count],
        "projection": projection,
        "median_squared_row_norm": np.median(np.vecdot(projection, projection), keepdims=True),
        "token_stems": token_stems,
        "token_vectors": normalize_rows_l2(np.asarray(token_features @ projection)),
        **vars(IVFIndex.from_vectors(vectors, text_concepts, concept_count)),
        "descendant_counts": ontology.hierarchy.descendant_counts - 1,
    }


def _build_name_table(ontology: Ontology, known: pl.DataFrame, numbered_nouns: list[str]) -> pl.DataFrame:
    """Analyze the labels, synonyms and `known` texts, and merge those of one concept and canonical form."""
    labels = ontology.labels.to_frame("text").with_row_index("concept").with_columns(role=pl.lit("label"))
    asserted = ontology.names.select("concept", "text", pl.col("role").cast(pl.String))
    curated = known.select(pl.col("concept").cast(pl.UInt32), "text", role=pl.lit("known"))
    names = pl.concat([labels, asserted, curated]).unique(["concept", "text"], keep="first", maintain_order=True)
    weights = ROLE_WEIGHTS | {"known": ROLE_WEIGHTS["exact"]}
    return (
        names.with_columns(
            *analyze_texts(names["text"], numbered_nouns),
            weight=pl.col("role").replace_strict(weights, return_dtype=pl.Float32),
        )
        .filter(pl.col("canonical") != "")
        .sort("concept", -pl.col("weight"), maintain_order=True)
        .group_by("concept", "canonical", maintain_order=True)
        .agg(pl.all().first(), exact_keys=build_exact_key(pl.col("text")))
    )


def _detect_language(ontology: Ontology) -> str:
    """Return the most frequent language of the names. Untagged names count as `ontology.language`, or as English."""
    language_tags = ontology.names["language"].cast(pl.String).replace("", ontology.language or "en")
    return str(language_tags.mode().min() or "en").partition("-")[0]


def _stack_features(ngram_vectors: csr_array, token_vectors: csr_array) -> csr_array:
    ngram_norm = np.float32((1 - _TOKEN_FEATURE_NORM**2) ** 0.5)
    return hstack([ngram_vectors * ngram_norm, token_vectors * np.float32(_TOKEN_FEATURE_NORM)], format="csr")


def _slice_first_rows(matrix: csr_array, row_count: int) -> RaggedArray:
    return RaggedArray(
        matrix.indptr[: row_count + 1].astype(np.int64), matrix.indices[: matrix.indptr[row_count]].astype(np.int32)
    )


def _collect_ancestor_stems(parents: RaggedArray, synonym_stems: RaggedArray, label_stems: RaggedArray) -> RaggedArray:
    """Return, per concept, the `synonym_stems` of its ancestors at distance 1 or 2, and the `label_stems` at 3 or 4."""
    concepts: IntArray = np.arange(len(parents))
    ancestors = concepts
    concept_stem_pairs = []
    for level_stems in (synonym_stems, synonym_stems, label_stems, label_stems):
        positions, ancestors = parents.gather_rows(ancestors, _MAX_PARENTS)
        frontier = RaggedArray.from_pairs(concepts[positions], ancestors, len(parents))
        concepts, ancestors = frontier.row_indices, frontier.indices
        ancestor_positions, stem_ids = level_stems.gather_rows(ancestors)
        concept_stem_pairs.append((concepts[ancestor_positions], stem_ids))
    return group_pairs(concept_stem_pairs, len(parents))


def _serialize_table(table: pl.DataFrame) -> IntArray:
    table.write_ipc(buffer := io.BytesIO())
    return np.frombuffer(buffer.getbuffer(), np.uint8)
