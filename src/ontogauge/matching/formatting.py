"""Format predicted mappings as output rows: ids, labels, justification and reason."""

import numpy as np
import polars as pl

from ontogauge.linkage.feature_set import is_greater
from ontogauge.linkage.name_features import describe_name_conflicts
from ontogauge.linkage.names.variants import ROLE_WEIGHTS
from ontogauge.linkage.reasons import describe_name_similarity, join_reasons
from ontogauge.mappings.vocabulary import BROAD_MATCH, EXACT_MATCH, NARROW_MATCH
from ontogauge.matching.features import HAS_SHARED_NAME
from ontogauge.matching.prediction import ScoredCandidates
from ontogauge.matching.selection import DEFAULT_THRESHOLD

PREDICATES = {"exact": EXACT_MATCH, "broad": BROAD_MATCH, "narrow": NARROW_MATCH}
INVERSE_RELATIONS = {"exact": "exact", "broad": "narrow", "narrow": "broad"}
_HIGH_SIMILARITY = 0.6
_MEDIUM_SIMILARITY = 0.3
_LOW_SIMILARITY = 0.1
_MAX_MISMATCH_LOG_RATE = np.log(0.25)  # A mismatch is reported if its rate among the anchors is lower.


# The reasons for and against a mapping. Matching by a single measure extracts only the name features.
_NAME_REASONS = {"shared abbreviation": is_greater("shared_acronym")}
_POSITIVE_REASONS = {
    "shared cross-reference": is_greater("xref_overlap", _LOW_SIMILARITY),
    **_NAME_REASONS,
    "similar definitions": is_greater("definition_cosine", _MEDIUM_SIMILARITY),
    # Two sources rarely list the same individuals.
    "similar individuals": is_greater("instance_cosine", _LOW_SIMILARITY / 10),
    "same values": is_greater("value_cosine", _MEDIUM_SIMILARITY),
    "matching parents": is_greater("ancestor_cosine", _MEDIUM_SIMILARITY) & ~pl.col("is_individual"),
    "matching types": is_greater("ancestor_cosine", _MEDIUM_SIMILARITY) & pl.col("is_individual"),
    "matching children": is_greater("descendant_cosine", _MEDIUM_SIMILARITY),
    "matching relations": is_greater("relation_cosine", _MEDIUM_SIMILARITY),
    "matching domain": is_greater("domain_cosine", _HIGH_SIMILARITY),
    "matching range": is_greater("range_cosine", _HIGH_SIMILARITY),
    "close in the text encoder": is_greater("encoder_cosine", _HIGH_SIMILARITY),
}
_LANGUAGE_REASONS = {"other languages disagree": is_greater("language_disagreement", _MEDIUM_SIMILARITY)}
_SYNONYM_REASONS = {
    "only a related synonym is shared": HAS_SHARED_NAME
    & (pl.col("label_token_coverage") < _MEDIUM_SIMILARITY)
    & (pl.col("name_weight") < ROLE_WEIGHTS["exact"] ** 2)
}
_NEGATIVE_REASONS = {
    **_LANGUAGE_REASONS,
    "the definitions are unlike": pl.col("definition_cosine") < _LOW_SIMILARITY,
    "the values differ": pl.col("value_cosine") == 0,
    "placed elsewhere": (pl.col("ancestor_cosine") == 0) | (pl.col("branch_mismatch") < _MAX_MISMATCH_LOG_RATE),
    "no child matches": pl.col("descendant_cosine") == 0,
    "the domains differ": pl.col("domain_cosine") < _HIGH_SIMILARITY,
    "the ranges differ": pl.col("range_cosine") < _HIGH_SIMILARITY,
    "far apart in the text encoder": pl.col("encoder_cosine") < _MEDIUM_SIMILARITY,
    "the background tells them apart": is_greater("background_mismatch", 0),
    **_SYNONYM_REASONS,
}
_MEASURE_POSITIVE_REASONS = _NAME_REASONS | {"close in the learned distance": pl.col("distance").is_not_null()}
_MEASURE_NEGATIVE_REASONS = _LANGUAGE_REASONS | _SYNONYM_REASONS


def format_mappings(
    scored: ScoredCandidates, predictions: pl.DataFrame, *, is_inverted: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return `Mappings.table` and `Mappings.evidence` for `predictions`. If `is_inverted`, side 1 is the subject."""
    entities = scored.entities
    columns = {}
    for endpoint, side in (("subject", int(is_inverted)), ("object", int(not is_inverted))):
        entity_rows = entities.table[predictions[("first", "second")[side]]]
        columns[f"{endpoint}_iri"], columns[f"{endpoint}_label"] = entity_rows["iri"], entity_rows["label"]
        columns[f"{endpoint}_id"] = entities.ontologies[side].prefixes.compress_iris(entity_rows["iri"])
    is_single_measure = scored.measure is not None
    relations = predictions["relation"].replace(INVERSE_RELATIONS) if is_inverted else predictions["relation"]
    table = pl.DataFrame(columns).select(
        "subject_id",
        "subject_label",
        relations.replace(PREDICATES).alias("predicate_id"),
        "object_id",
        "object_label",
        mapping_justification=pl.lit(
            "semapv:SemanticSimilarityThresholdMatching" if is_single_measure else "semapv:CompositeMatching"
        ),
        confidence=predictions["confidence"].round(6),
        reason=_build_reasons(scored, predictions, is_inverted),
    )
    kinds = entities.table["kind"].gather(predictions["second" if is_inverted else "first"])
    contributions = scored.contributions.select(pl.all().gather(predictions["candidate_index"]).fill_null(0))
    evidence = pl.DataFrame({"subject_iri": columns["subject_iri"], "object_iri": columns["object_iri"], "kind": kinds})
    return table, evidence.hstack(contributions)


def _build_reasons(scored: ScoredCandidates, predictions: pl.DataFrame, is_inverted: bool) -> pl.Series:
    """Return the `reason` of each prediction: the positive reasons, then "but" and the negative ones."""
    exact_rows = predictions.with_row_index("row_index").drop_nulls("candidate_index")
    if not exact_rows.height:
        return predictions["note"]
    candidate_indices, lexicon = exact_rows["candidate_index"].to_numpy(), scored.lexicon
    raw_features = scored.table[candidate_indices].with_columns(
        is_individual=scored.entities.is_individual[exact_rows["first"].to_numpy()]
    )
    if is_inverted:
        for suffix in ("name", "unmatched_token"):
            raw_features = raw_features.rename(
                {f"first_{suffix}": f"second_{suffix}", f"second_{suffix}": f"first_{suffix}"}
            )

    positive_conditions = _POSITIVE_REASONS if scored.measure is None else _MEASURE_POSITIVE_REASONS
    negative_conditions = _NEGATIVE_REASONS if scored.measure is None else _MEASURE_NEGATIVE_REASONS

    def join_phrases(*phrases: pl.Expr | pl.Series, separator: str = "; ") -> pl.Series:
        text = pl.concat_str(phrases, separator=separator, ignore_nulls=True).replace("", None)
        return raw_features.select(text)[:, 0]

    first_reasons = join_phrases(
        describe_name_similarity(lexicon, raw_features), "bridged through " + pl.col("background_id")
    )
    is_subsumption = scored.subsumption_probability[candidate_indices] > np.maximum(
        scored.confidence[candidate_indices], DEFAULT_THRESHOLD
    )
    negative_reasons = join_phrases(
        pl.when(pl.col("is_cross_lingual") == 0).then(describe_name_conflicts(lexicon, raw_features)),
        pl.col("cap_reason"),
        *(pl.when(condition).then(pl.lit(phrase)) for phrase, condition in negative_conditions.items()),
        pl.when(pl.Series(is_subsumption)).then(pl.lit("likelier broad or narrow")),
        _describe_competitors(scored, exact_rows),
        exact_rows["note"],
    )
    positive_reasons = join_reasons(raw_features, first_reasons, positive_conditions)
    reasons = join_phrases(positive_reasons, negative_reasons, separator="; but ")
    return predictions["note"].scatter(exact_rows["row_index"], reasons.set(exact_rows["is_fixed"], "same IRI"))


def _describe_competitors(scored: ScoredCandidates, exact_rows: pl.DataFrame) -> pl.Series:
    """Name, per row, the best competing entity that has at least half the row's confidence; null if there is none."""
    candidates = scored.table.select("first", "second", competing_confidence="confidence")
    candidates = candidates.filter(pl.col("competing_confidence") * 2 >= exact_rows["confidence"].min())
    competitors = pl.concat(
        exact_rows.join(candidates.rename({other_column: "competitor"}), on=shared_column)
        .filter(pl.col("competitor") != pl.col(other_column))
        .select("row_index", "competitor", "competing_confidence", "confidence")
        for shared_column, other_column in (("first", "second"), ("second", "first"))
    )
    competitors = competitors.filter(pl.col("competing_confidence") * 2 >= pl.col("confidence"))
    best_competitors = competitors.sort("competing_confidence", "competitor").unique("row_index", keep="last")
    rows = exact_rows.join(best_competitors, on="row_index", how="left", maintain_order="left")
    return "'" + scored.entities.table["label"].gather(rows["competitor"]) + "' competes"
