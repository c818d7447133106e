"""Human-readable summary of an assessment."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ontogauge.assessment.metrics import MetricRecord
from ontogauge.checks.summary import RuleSummary, describe_check_scope, format_count, format_headline, truncate_middle

_MAX_DUPLICATE_EXAMPLES = 5


@dataclass(frozen=True)
class AssessmentSummary:
    """A human-readable summary of an `Assessment`.

    Attributes:
        level: The highest level among the findings; None if there are none.
        headline: One sentence with the concept, error and warning counts.
        remarks: Sentences that explain the metrics and the scope of the checks.
        rule_summaries: The findings grouped by rule, in priority order.
        duplicate_examples: One line per top-scoring duplicate pair. Contains unescaped ontology text.
    """

    level: str | None
    headline: str
    remarks: tuple[str, ...]
    rule_summaries: tuple[RuleSummary, ...]
    duplicate_examples: tuple[str, ...]


def summarize_assessment(
    record: MetricRecord, rule_summaries: tuple[RuleSummary, ...], duplicate_table: pl.DataFrame
) -> AssessmentSummary:
    """Summarize an assessment, given `record`, the result of its `to_dict`."""
    duplicate_examples = tuple(
        f"{pair['subject_id']} {truncate_middle(pair['subject_label'])}"
        f" and {pair['object_id']} {truncate_middle(pair['object_label'])} ({pair['reason']})"
        for pair in duplicate_table.head(_MAX_DUPLICATE_EXAMPLES).iter_rows(named=True)
    )
    sentences = (_describe_redundancy(record), *_describe_entropy(record), *describe_check_scope(record))
    highest_level = rule_summaries[0].level if rule_summaries else None
    return AssessmentSummary(highest_level, format_headline(record), sentences, rule_summaries, duplicate_examples)


def _describe_redundancy(record: MetricRecord) -> str:
    if not (redundant_count := round(record["redundancy"] * record["concepts"])):
        return "The estimated redundancy is zero."
    count_text = format_count(redundant_count, "concept")
    return f"About {count_text} ({record['redundancy']:.1%}) could go, as repeats of another."


def _describe_entropy(record: MetricRecord) -> Iterator[str]:
    entropy = record["entropy"]
    if entropy["eapb"] is None:
        yield "There is no EAPB entropy: no two concepts are both connected and alike."
        return
    evenness = 2 ** (entropy["eapb"] - entropy["maximum"])
    qualifier = "" if record["text_sources"] else ", learned without text,"
    yield (
        f"The EAPB entropy{qualifier} is {entropy['eapb']:.2f} bits of a possible {entropy['maximum']:.2f}: "
        f"the same as if {evenness:.0%} of the concepts had equally many related concepts nearby, and the rest none. "
        "It grows with size, and is no grade."
    )
    if entropy["sampled"]:
        lower_bound, upper_bound = entropy["eapb_interval"]
        yield (
            f"It was estimated from a sample of {entropy['sampled']:,} concepts "
            f"(95% interval {lower_bound:.3f} to {upper_bound:.3f}), and so were the concepts' shares."
        )
    if record["trained_share"] < 1:
        yield f"To bound its time, training saw a random {record['trained_share']:.0%} of the edges."
