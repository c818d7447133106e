"""Parent prediction for new terms. The ranker is fine-tuned on terms that are held out of the ontology itself."""

import numpy as np
import polars as pl

from ontogauge.annotation.parent_features import ParentFeatureExtractor
from ontogauge.annotation.parent_task import ParentTask, load_parent_model
from ontogauge.annotation.term_prediction import fit_subsumption_model
from ontogauge.linkage.search.features import FULL_COVERAGE
from ontogauge.linkage.search.index import build_cache_key
from ontogauge.linkage.search.query_expansion import expand_queries
from ontogauge.linkage.search.scoring import SearchModel, label_candidates
from ontogauge.linkage.search.target import SearchTarget
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.encoder import Encoder
from ontogauge.runtime.progress import track_progress

# New terms are added in related groups, so entire small branches are held out.
_MAX_BRANCH_DESCENDANTS = 7
_HELD_OUT_FRACTION = 1 / 12  # Of the small branches.
_MAX_HELD_OUT_BRANCHES = 1600
_MIN_HELD_OUT_BRANCHES = 20
_HIDDEN_UNIT_COUNT = 8
_FINE_TUNING_PENALTY = 50.0
_TERM_BATCH_SIZE = 1000


def predict_parents(
    ontology: Ontology, new_terms: pl.DataFrame, top_k: int, encoder: Encoder | None, seed: int
) -> pl.DataFrame:
    """Return `row`, `concept`, `confidence`, `relation` and `reason` for the `top_k` parents of each of `new_terms`.

    `new_terms` has the columns `text` and `definition`.
    """
    ranked = rank_parents(ontology, new_terms, top_k, load_parent_model(has_encoder=encoder is not None), encoder, seed)
    if ranked.is_empty():
        schema = {"row": pl.UInt32, "concept": pl.Int32, "confidence": pl.Float64}
        return pl.DataFrame(schema=schema | dict.fromkeys(("relation", "reason"), pl.String))
    return ranked.select("row", "concept", "confidence", relation=pl.lit("broad"), reason=_build_reason(ontology))


def rank_parents(
    ontology: Ontology,
    new_terms: pl.DataFrame,
    top_k: int,
    model: SearchModel,
    encoder: Encoder | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Fine-tune `model` on `ontology`, and return the result of `ParentTask` for `new_terms`."""
    model = model.fine_tune_scorer(
        ["parents", build_cache_key(ontology), seed, encoder and encoder.digest],
        lambda: build_held_out_examples(ontology, encoder, seed),
        penalty=_FINE_TUNING_PENALTY,
        hidden_units=_HIDDEN_UNIT_COUNT,
        seed=seed,
    )
    extractor = _create_extractor(ontology, encoder, seed)
    queries = _build_queries(extractor, new_terms)
    results = [
        ParentTask(extractor, model, queries.slice(start, _TERM_BATCH_SIZE), top_k).run()
        for start in track_progress(range(0, queries.height, _TERM_BATCH_SIZE), "Predicting parents")
    ]
    return pl.concat([pl.DataFrame(), *results], how="diagonal")


def build_held_out_examples(ontology: Ontology, encoder: Encoder | None = None, seed: int = 0) -> pl.DataFrame:
    """Return features and `label` for the candidate parents of held-out terms, in the rest of `ontology`.

    The result is empty if fewer than `_MIN_HELD_OUT_BRANCHES` branches would be held out.
    """
    hierarchy = ontology.hierarchy
    branch_sizes = hierarchy.descendant_counts
    small_branch_roots = np.flatnonzero((branch_sizes <= _MAX_BRANCH_DESCENDANTS + 1) & (hierarchy.depths > 0))
    branch_count = min(_MAX_HELD_OUT_BRANCHES, int(_HELD_OUT_FRACTION * len(small_branch_roots)))
    if branch_count < _MIN_HELD_OUT_BRANCHES:
        return pl.DataFrame()
    is_held_out = hierarchy.get_descendant_mask(
        np.random.default_rng(seed).permutation(small_branch_roots)[:branch_count]
    )
    held_out_concepts = np.flatnonzero(is_held_out)
    # The expected parents are the retained parents of the term itself and of its held-out ancestors.
    rows, ancestors = hierarchy.ancestors.gather_rows(held_out_concepts)
    positions, parents = hierarchy.parents.gather_rows(ancestors[is_held_out[ancestors]])
    expected = pl.DataFrame(
        {"row": rows[is_held_out[ancestors]][positions], "concept": np.cumsum(~is_held_out)[parents] - 1}
    )
    new_terms = pl.DataFrame({"text": ontology.labels, "definition": ontology.definitions})[held_out_concepts]
    extractor = _create_extractor(ontology.select_concepts(~is_held_out), encoder, seed)
    if (queries := _build_queries(extractor, new_terms)).is_empty():
        return pl.DataFrame()
    task = ParentTask(extractor, load_parent_model(has_encoder=encoder is not None), queries, top_k=1)
    candidates = task.extract_features(task.generate_candidates())
    return label_candidates(candidates, expected.filter(~is_held_out[parents])) if candidates.height else candidates


def _create_extractor(ontology: Ontology, encoder: Encoder | None, seed: int) -> ParentFeatureExtractor:
    return ParentFeatureExtractor(
        SearchTarget(ontology, encoder=encoder, seed=seed), fit_subsumption_model(ontology, seed)
    )


def _build_queries(extractor: ParentFeatureExtractor, new_terms: pl.DataFrame) -> pl.DataFrame:
    """Return the first query variant of each of `new_terms`, which is its text as written, and its `definition`."""
    queries = expand_queries(extractor.target.index, new_terms["text"]).unique("row", keep="first", maintain_order=True)
    return queries.with_columns(new_terms["definition"].gather(queries["row"]).fill_null(""))


def _build_reason(ontology: Ontology) -> pl.Expr:
    """Return the expression for the `reason` column, over the result of `rank_parents`."""

    def lookup_label(column: str) -> pl.Expr:
        return pl.lit(ontology.labels).gather(pl.col(column))

    clauses = [
        pl.format(
            "the ontology has this name already, as {} '{}'",
            pl.lit(ontology.ids).gather(pl.col("duplicate")),
            lookup_label("duplicate"),
        ),
        pl.when(pl.col("name_coverage") > FULL_COVERAGE).then(pl.lit("the label holds its name")),
        pl.when(pl.col("is_in_genus") > 0).then(pl.lit("the definition opens with its name")),
        pl.when(pl.col("analogy_score") > 0, pl.col("name_coverage") <= FULL_COVERAGE).then(
            pl.lit("its name is the label with a part made broader")
        ),
        pl.format("it is the parent of the similar '{}'", lookup_label("sibling")),
    ]
    return pl.concat_str(clauses, separator="; ", ignore_nulls=True).replace("", "it resembles the label")
