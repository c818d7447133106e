"""The indexes of the ontology that texts are searched in."""

import numpy as np
import polars as pl

from ontogauge.linkage.search.index import NO_KNOWN_TEXTS, SearchIndex, truncate_definitions
from ontogauge.ontology.arrays import FloatArray
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.encoder import Encoder
from ontogauge.retrieval.ivf import IVFIndex
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.retrieval.tfidf import lookup_indices
from ontogauge.runtime.cache import load_or_compute_arrays


class SearchTarget:
    """An `ontology` with its search index, which is trained on first use and then cached, and its `encoder_index`.

    `known` (columns `text` and `concept`) adds curated texts as names. If `should_train` is false, the projection keeps
    its random initialization.
    """

    def __init__(
        self,
        ontology: Ontology,
        known: pl.DataFrame = NO_KNOWN_TEXTS,
        encoder: Encoder | None = None,
        seed: int = 0,
        *,
        should_train: bool = True,
    ) -> None:
        ontology.require_concepts()
        self.ontology = ontology
        self.index = SearchIndex.from_ontology(ontology, known, seed, should_train=should_train)
        self.encoder_index = None if encoder is None else EncoderIndex(encoder, ontology, self.index)


class EncoderIndex:
    """Pretrained embeddings of an ontology's texts, mean-centered so that all encoders have comparable cosines."""

    def __init__(self, encoder: Encoder, ontology: Ontology, index: SearchIndex) -> None:
        self._encoder = encoder
        texts = pl.concat([index.names["text"], truncate_definitions(ontology)["text"]]).str.to_lowercase()
        is_asserted = np.append(~index.is_known, np.ones(len(texts) - len(index.is_known), bool))
        # Encoding is slow, so the ontology's texts are cached without the known texts, which change more often.
        asserted_texts = texts.filter(is_asserted).unique().sort()
        arrays = load_or_compute_arrays(
            "encodings",
            [encoder.digest, asserted_texts.to_list()],
            lambda: {"vectors": encoder.encode(asserted_texts.to_list())},
        )
        self._mean_vector = arrays["vectors"].mean(axis=0)
        cached_rows = lookup_indices(asserted_texts, texts)
        vectors = normalize_rows_l2(arrays["vectors"] - self._mean_vector)[cached_rows]
        vectors[cached_rows < 0] = self.embed_texts(texts.filter(cached_rows < 0))
        self.vector_index = IVFIndex.from_vectors(vectors, index.vector_index.concepts, len(ontology))

    def embed_texts(self, texts: pl.Series) -> FloatArray:
        return np.asarray(
            normalize_rows_l2(self._encoder.encode(texts.str.to_lowercase().to_list()) - self._mean_vector)
        )
