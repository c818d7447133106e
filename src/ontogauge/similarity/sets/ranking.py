"""Rank target sets for each query set."""

import numpy as np
import polars as pl

from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.dense_search import select_top_k
from ontogauge.similarity.sets.collection import ConceptSets
from ontogauge.similarity.sets.explanations import explain_hits
from ontogauge.similarity.sets.scoring import SetScorer

_MAX_EXPLAINED_HITS = 10  # Per query.


def rank_targets(ontology: Ontology, set_scorer: SetScorer, queries: ConceptSets, top_k: int) -> pl.DataFrame:
    """Return the `top_k` targets of each of `queries` by descending score. Ties keep the input order of the targets."""
    tables = []
    for batch in set_scorer.iterate_batches(queries):
        hits = np.array([select_top_k(scores, top_k) for scores in batch.scores])
        query_indices, ranks = np.indices(hits.shape, np.int32).reshape(2, -1)
        target_indices = hits.ravel()
        table = pl.DataFrame(
            {
                "query_id": queries.ids.gather(batch.query_offset + query_indices),
                "target_id": set_scorer.targets.ids.gather(target_indices),
                "rank": ranks + 1,
                "score": batch.scores[query_indices, target_indices],
            }
        )
        if set_scorer.targets.labels is not None:
            table = table.with_columns(target_label=set_scorer.targets.labels.gather(target_indices))
        is_explained = ranks < _MAX_EXPLAINED_HITS
        explanations = explain_hits(
            ontology, set_scorer, batch, query_indices[is_explained], target_indices[is_explained]
        )
        explanation_indices = pl.Series(np.cumsum(is_explained) - 1).set(pl.Series(~is_explained), None)
        tables.append(table.with_columns(explanation=explanations.gather(explanation_indices)))
    return pl.concat(tables)
