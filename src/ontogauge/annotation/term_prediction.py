"""Prediction of the relation (exact or broad) between a text and a retrieved term, and the explanation of the match."""

import polars as pl

from ontogauge.linkage.search.index import build_cache_key
from ontogauge.linkage.search.retriever import ConceptRetriever
from ontogauge.linkage.subsumption import DirectionModel
from ontogauge.ontology.lookup import resolve_terms
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.cache import load_or_compute_arrays
from ontogauge.text.analysis import SEARCH_STOP_WORDS, subtract_tokens
from ontogauge.text.canonicalization import join_tokens, normalize_names
from ontogauge.text.normalization import tokenize_texts

_MAX_QUOTE_LENGTH = 80
_MIN_LOG_UNMATCHED_COUNT = 0.4  # About log(1 + 0.5): half of an unmatched token.
_MIN_PARAPHRASE_COVERAGE = 0.75
_RESIDUAL_CATEGORY_PATTERN = r"(?i)\b(?:other|nec|elsewhere)\b"  # "Other anemias" is narrower than "anemia".
_ROLE_DESCRIPTIONS = {
    "label": "the label",
    "exact": "the synonym",
    "related": "the related synonym",
    "narrow": "the narrow synonym",
    "broad": "the broad synonym",
    "known": "the known text",
}
_REJECTION_DESCRIPTIONS = {
    "negation": "one of the two is negated",
    "opposite": "they say opposites",
    "sign": "their signs differ",
    "number": "their numbers or letters differ",
    "case": "their symbols differ in case",
    "order": "their words are turned round",
}


def predict_terms(retriever: ConceptRetriever, texts: pl.Series, candidates: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return `row`, `concept`, `confidence`, `relation` and `reason` for the `candidates` retrieved for `texts`."""
    names = retriever.index.names.select("role", name_text="text", name_normalized="normalized")
    matches = candidates.hstack(names[candidates["name_index"]]).with_columns(
        query_text=texts.gather(candidates["row"]),
        is_equivalent=pl.max_horizontal("is_same_spelling", "is_same_token_set") > 0,
    )
    matches = matches.with_columns(is_broader=_is_term_broader(retriever.ontology, matches, seed))
    query_forms, name_forms = matches.select(
        pl.when(~pl.col("is_equivalent")).then(pl.col("normalized", "name_normalized")).fill_null("")
    )
    matches = matches.with_columns(
        query_only_tokens=_format_unshared_tokens(query_forms, name_forms, matches["query_text"]),
        name_only_tokens=_format_unshared_tokens(name_forms, query_forms, matches["name_text"]),
    )
    relation = pl.when("is_broader").then(pl.lit("broad")).otherwise(pl.lit("exact"))
    return matches.select("row", "concept", "confidence", relation=relation, reason=_build_reason())


def resolve_identifiers(ontology: Ontology, texts: pl.Series) -> pl.DataFrame:
    """Return the columns of `predict_terms` for those `texts` that are ids or IRIs of terms in `ontology`."""
    queries = texts.to_frame("text").with_row_index("row").filter(pl.col("text").str.contains(r"^\S+[:_]\S+$"))
    matches = queries.select(
        "row", concept=pl.Series(resolve_terms(ontology, queries["text"], should_match_names=False), dtype=pl.Int32)
    )
    matches = matches.filter(pl.col("concept") >= 0)
    return matches.with_columns(confidence=1.0, relation=pl.lit("exact"), reason=pl.lit("is its id"))


def fit_subsumption_model(ontology: Ontology, seed: int) -> DirectionModel:
    """Fit the subsumption model on `ontology`, or read it from the cache."""
    cache_key = ["subsumption", build_cache_key(ontology), seed]
    return DirectionModel(
        **load_or_compute_arrays("searches", cache_key, lambda: vars(DirectionModel.fit([ontology], seed)))
    )


def describe_rejection(kinds: pl.Expr) -> pl.Expr:
    """Return the clause of a `reason` for each of the contradiction `kinds`."""
    return kinds.replace(_REJECTION_DESCRIPTIONS)


def _is_term_broader(ontology: Ontology, matches: pl.DataFrame, seed: int) -> pl.Series:
    """Return whether the term of each of `matches` is broader than its text.

    It is if the text has an unmatched token and the subsumption model finds it narrower; if the text names a residual
    category or was shortened; or if the name is a narrow synonym.
    """
    has_unmatched_token = matches.select(
        ~pl.col("is_equivalent") & (pl.col("query_log_unmatched_count") > _MIN_LOG_UNMATCHED_COUNT)
    ).to_series()
    is_narrower = has_unmatched_token.clone()
    if has_unmatched_token.any():
        pairs = matches.filter(has_unmatched_token)
        scores = fit_subsumption_model(ontology, seed).score_text_pairs(pairs["normalized"], pairs["name_normalized"])
        is_narrower.scatter(has_unmatched_token.arg_true(), scores > 0)
    is_residual_query = matches["query_text"].str.contains(_RESIDUAL_CATEGORY_PATTERN)
    is_residual_category = is_residual_query & ~matches["name_text"].str.contains(_RESIDUAL_CATEGORY_PATTERN)
    return is_narrower | is_residual_category | (matches["role"] == "narrow") | (matches["is_shortened"] > 0)


def _build_reason() -> pl.Expr:
    """Return the expression for the `reason` column: the kind of match, the query rewriting and unshared tokens."""
    role = pl.col("role").replace(_ROLE_DESCRIPTIONS)
    name = pl.format("{} '{}'", role, pl.col("name_text").str.slice(0, _MAX_QUOTE_LENGTH))
    match_clause = (
        pl.when(pl.col("is_exact_match") > 0)
        .then("is " + name)
        .when("is_equivalent")
        .then("same words as " + name)
        .when(pl.min_horizontal("query_soft_coverage", "name_soft_coverage") > _MIN_PARAPHRASE_COVERAGE)
        .then("reworded from " + name)
        .when(pl.col("name_only_tokens") == "")
        .then("contains " + name)
        .when(pl.col("deep_definition_cosine") > pl.col("deep_name_cosine"))
        .then("resembles the definition of " + name)
        .otherwise("resembles " + name)
    )
    difference_clauses = [
        pl.when(~pl.col("is_equivalent"), tokens != "", log_unmatched_count > _MIN_LOG_UNMATCHED_COUNT).then(
            pl.format(f"only the {side} says '{{}}'", tokens.str.slice(0, _MAX_QUOTE_LENGTH))
        )
        for side, tokens, log_unmatched_count in (
            ("text", pl.col("query_only_tokens"), pl.col("query_log_unmatched_count")),
            ("name", pl.col("name_only_tokens"), pl.col("name_log_unmatched_count")),
        )
    ]
    return pl.concat_str(match_clause, "note", *difference_clauses, separator="; ", ignore_nulls=True)


def _format_unshared_tokens(left: pl.Series, right: pl.Series, original_texts: pl.Series) -> pl.Series:
    """Join the content tokens of `left` that `right` lacks, using their surface forms in `original_texts` if any."""
    left_only = subtract_tokens(left, right).filter(~pl.col("token").is_in(SEARCH_STOP_WORDS))
    rows = left_only["row"].unique()
    surface_forms = tokenize_texts(original_texts.gather(rows).str.replace_all(r"\W+", " "))
    surface_forms = surface_forms.select(row=rows.gather(surface_forms["row"]), surface_form="token")
    unique_forms = surface_forms["surface_form"].unique()
    normalized_forms = unique_forms.to_frame().with_columns(token=normalize_names(unique_forms))
    surface_forms = surface_forms.join(normalized_forms, on="surface_form").sort("surface_form")
    tokens = left_only.join(
        surface_forms.unique(["row", "token"], keep="first"), on=["row", "token"], how="left", maintain_order="left"
    )
    return join_tokens(tokens.select("row", token=pl.coalesce("surface_form", "token")), len(left))
