"""`ConceptRetriever`: ranked candidate concepts for free texts, with calibrated confidences."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import polars as pl

from ontogauge.learn.estimator import limit_blas_threads
from ontogauge.linkage.search.feature_sets import (
    CALIBRATION_FEATURES,
    ENCODER_CALIBRATION_FEATURES,
    ENCODER_SCORE_FEATURES,
    SCORE_FEATURES,
)
from ontogauge.linkage.search.index import NO_KNOWN_TEXTS, build_cache_key
from ontogauge.linkage.search.query_expansion import expand_queries
from ontogauge.linkage.search.scoring import SearchModel, label_candidates
from ontogauge.linkage.search.target import SearchTarget
from ontogauge.linkage.search.task import TermSearchTask
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.encoder import Encoder
from ontogauge.runtime.cpu import get_cpu_count
from ontogauge.runtime.progress import track_progress

_CANDIDATE_BATCH_SIZE = 160_000
_TYPICAL_CANDIDATES_PER_QUERY = 20
_MAX_THREADS = 3  # Each uses about 300 MB.
_FINE_TUNING_PENALTY = 10.0
_MIN_FINE_TUNING_TEXTS = 100
_MAX_HELD_OUT_TEXTS = 2000  # Per fold.
_FOLD_COUNT = 3
_MAX_INDEX_SIZE_FOR_ALL_FOLDS = 20_000  # Names and definitions; each fold retrains the projection.


class ConceptRetriever:
    """Retrieves the concepts of `ontology` that texts name. For the parameters, see `SearchTarget`."""

    def __init__(
        self,
        ontology: Ontology,
        *,
        known: pl.DataFrame = NO_KNOWN_TEXTS,
        encoder: Encoder | None = None,
        seed: int = 0,
        should_train: bool = True,
    ) -> None:
        self.target = SearchTarget(ontology, known, encoder, seed, should_train=should_train)
        self.ontology, self.index = ontology, self.target.index
        self._known_texts, self._encoder, self._seed = known, encoder, seed
        if encoder is None:
            self.model = SearchModel.from_weight_set("annotate", SCORE_FEATURES, CALIBRATION_FEATURES)
        else:
            self.model = SearchModel.from_weight_set(
                "annotate_encoder",
                SCORE_FEATURES | ENCODER_SCORE_FEATURES,
                CALIBRATION_FEATURES | ENCODER_CALIBRATION_FEATURES,
            )

    def search_concepts(self, texts: pl.Series, top_k: int = 1) -> pl.DataFrame:
        """Return the `top_k` plausible candidates of each of `texts`, or a few more, best first.

        The result for a text does not depend on the other texts, and may be empty.

        Columns:
            row: the index of the text.
            concept, confidence: the candidate, and the probability that it is correct; 0 if it is rejected.
            rejection_reason: the kind of contradiction between the text and the candidate, or null.
            name_index: the best-matching row of `index.names`.
            normalized, note: those of the best-matching query variant.
            The other columns are raw features.
        """
        model = self._fine_tune_model()

        def search_batch(variants: pl.DataFrame) -> pl.DataFrame:
            return TermSearchTask(self.target, model, variants, top_k).run()

        batch_size = _CANDIDATE_BATCH_SIZE // max(top_k, _TYPICAL_CANDIDATES_PER_QUERY) + 1
        batches = list(_iterate_batches(expand_queries(self.index, texts), batch_size))
        if not batches:
            return pl.DataFrame(schema=TermSearchTask.result_schema)
        if len(batches) == 1:
            return search_batch(batches[0])
        pool = ThreadPoolExecutor(min(get_cpu_count(), _MAX_THREADS))
        try:
            with limit_blas_threads():
                return pl.concat(track_progress(pool.map(search_batch, batches), "Searching", len(batches)))
        finally:
            pool.shutdown(cancel_futures=True)

    def extract_features(self, texts: pl.Series) -> pl.DataFrame:
        """Return the unscored candidates of `texts`, to train on. Without any candidate, the result has no columns."""
        if (variants := expand_queries(self.index, texts)).is_empty():
            return pl.DataFrame()
        task = TermSearchTask(self.target, self.model, variants, top_k=1)
        return task.extract_features(task.generate_candidates())

    def _fine_tune_model(self) -> SearchModel:
        """Fine-tune `model` to the curator's conventions, on known texts that are held out of the index by folds."""
        texts = self._known_texts["text"].unique().sort().shuffle(self._seed)
        if len(texts) < _MIN_FINE_TUNING_TEXTS:
            return self.model

        def build_fold_examples(fold: int) -> pl.DataFrame:
            held_out_texts = texts.gather_every(_FOLD_COUNT, fold).head(_MAX_HELD_OUT_TEXTS)
            indexed_texts = self._known_texts.filter(~pl.col("text").is_in(held_out_texts.implode()))
            retriever = ConceptRetriever(self.ontology, known=indexed_texts, encoder=self._encoder, seed=self._seed)
            features = retriever.extract_features(held_out_texts)
            expected = held_out_texts.to_frame().with_row_index("row").join(self._known_texts, on="text")
            return (
                label_candidates(features, expected).with_columns(pl.col("row") + fold * len(texts))
                if features.height
                else features
            )

        folds = range(_FOLD_COUNT if len(self.index.vector_index.vectors) <= _MAX_INDEX_SIZE_FOR_ALL_FOLDS else 1)
        cache_key = [
            build_cache_key(self.ontology),
            self._known_texts.rows(),
            self._seed,
            self._encoder and self._encoder.digest,
        ]
        return self.model.fine_tune_scorer(
            cache_key, lambda: pl.concat(map(build_fold_examples, folds), how="diagonal"), penalty=_FINE_TUNING_PENALTY
        )


def _iterate_batches(variants: pl.DataFrame, batch_size: int) -> Iterator[pl.DataFrame]:
    """Yield batches of about `batch_size` rows, keeping the `variants` of each text together."""
    text_indices = variants["row"].to_numpy()
    starts = np.unique(np.searchsorted(text_indices, text_indices[::batch_size])).tolist()
    for start, end in pairwise([*starts, len(text_indices)]):
        yield variants[start:end]
