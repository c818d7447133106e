"""Assessment of one ontology: statistics, entropies, findings and redundancy."""

from dataclasses import asdict, dataclass
from functools import cached_property
from html import escape
from typing import Unpack

import numpy as np
import polars as pl

from ontogauge.assessment.entropy.baselines import (
    compute_connectivity_entropy,
    compute_degree_entropy,
    compute_typed_degree_entropy,
)
from ontogauge.assessment.entropy.eapb import compute_eapb_entropies, get_default_sample_size
from ontogauge.assessment.metrics import ASSESSMENT_METRICS, build_comparison_table, build_metrics_frame
from ontogauge.assessment.stats import OntologyStats, stats
from ontogauge.assessment.summary import AssessmentSummary, summarize_assessment
from ontogauge.checks.baseline import BaselineSource, as_baseline
from ontogauge.checks.checker import CheckResult, check
from ontogauge.checks.profile import ProfileSource, as_profile
from ontogauge.checks.rules.graph import check_edge_agreement
from ontogauge.deduplication.deduplicator import duplicates
from ontogauge.deduplication.detection import Duplicates
from ontogauge.errors import OntogaugeError
from ontogauge.learn.context import Settings
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.ontology.arrays import FloatArray
from ontogauge.ontology.model import Ontology
from ontogauge.ontology.shortest_paths import ShortestPaths
from ontogauge.runtime.json_types import JsonObject
from ontogauge.runtime.validation import StringList
from ontogauge.similarity.context import Attention, ConceptReference, Embedding, embed
from ontogauge.similarity.context_texts import TEXT_SOURCE, Encyclopedia


@dataclass(frozen=True)
class EntropyMetrics:
    """The entropies of an ontology, in bits. An entropy is None if the graph has no gain or no edge.

    Attributes:
        eapb: EAPB entropy of the embedding trained with text; equal to `eapb_no_text` if `text=False`.
        eapb_no_text: EAPB entropy of the embedding trained on the graph structure only.
        degree: Baseline: entropy of the distribution of edges over concepts.
        typed_degree: Baseline: sum of the degree entropies of two kinds of edge.
        connectivity: Baseline: entropy of the number of concepts that each concept can reach.
        maximum: log₂ of the concept count. Only `typed_degree`, a sum of two entropies, can exceed it.
        sampled: Number of concepts sampled to estimate the two EAPB entropies; None if they are exact.
        eapb_interval: 95% confidence interval for the sampling error of `eapb`; None if it is exact.
        eapb_no_text_interval: The same for `eapb_no_text`.
    """

    eapb: float | None
    eapb_no_text: float | None
    degree: float | None
    typed_degree: float | None
    connectivity: float | None
    maximum: float
    sampled: int | None = None
    eapb_interval: tuple[float, float] | None = None
    eapb_no_text_interval: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """The result of `assess`.

    Attributes:
        ontology: The ontology that was assessed.
        stats: Its statistics.
        entropy: Its entropies.
        embedding: The trained embedding.
        seed: The seed of all random choices.
        shares: One row per concept, in concept order: `id`, `label`, and the concept's fraction of the total gain
            with text (`share`) and without (`share_no_text`). Each of the two columns sums to 1 or is all zeros.
        check: The result of `check`, plus the findings of `unrelated_edge`, which needs a trained embedding.
        duplicates: Candidate duplicate pairs; `duplicates.table` is sorted by descending score.
    """

    ontology: Ontology
    stats: OntologyStats
    entropy: EntropyMetrics
    shares: pl.DataFrame
    embedding: Embedding
    check: CheckResult
    duplicates: Duplicates
    seed: int

    def __repr__(self) -> str:
        return f"<Assessment of {self.ontology.source}: {self.verdict.headline}>"

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{escape(text)}</p>" for text in (self.verdict.headline, *self.verdict.remarks))
        return paragraphs + build_comparison_table([self.to_dict()], ASSESSMENT_METRICS).to_html()

    @property
    def table(self) -> pl.DataFrame:
        """One row with `file` and a column per metric, as `assess --output` writes it."""
        return build_metrics_frame([self.to_dict()], ASSESSMENT_METRICS)

    @property
    def robot_report(self) -> pl.DataFrame:
        """All findings, accepted ones included, as the ROBOT report that `assess --findings` writes."""
        return self.check.robot_report

    @property
    def findings(self) -> pl.DataFrame:
        """The findings that are not in the baseline; see `CheckResult.findings`."""
        return self.check.findings

    @property
    def all_findings(self) -> pl.DataFrame:
        """All findings, accepted ones included; see `CheckResult.all_findings`."""
        return self.check.all_findings

    @property
    def base_prefixes(self) -> tuple[str, ...]:
        """The IRI prefixes of the checked entities; empty if prefixes do not define them."""
        return self.check.base_prefixes

    @property
    def local_concept_count(self) -> int:
        """The number of declared concepts that were checked."""
        return self.check.local_concept_count

    @property
    def redundancy(self) -> float:
        """The estimated fraction of concepts that duplicate another and could be removed, in [0, 1]."""
        return self.duplicates.redundancy

    @property
    def vectors(self) -> FloatArray:
        """The float32 embedding of shape (concepts, dimensions), in concept order. Compare rows by cosine."""
        return self.embedding.vectors

    @cached_property
    def verdict(self) -> AssessmentSummary:
        """A human-readable summary, with the findings grouped by rule in priority order."""
        return summarize_assessment(self.to_dict(), self.check.rule_summaries, self.duplicates.table)

    @cached_property
    def _shortest_paths(self) -> ShortestPaths:
        return ShortestPaths(self.ontology.adjacency)

    def gain(self, first: ConceptReference, second: ConceptReference) -> float:
        """Return the cosine of two concepts, clipped at 0, divided by their shortest-path distance.

        The gain is 0 for identical or disconnected concepts.

        Args:
            first: An id, a name or a row index of `Ontology.concepts`.
            second: Another concept, in any of these forms.
        """
        first_index, second_index = self.embedding.get_concept_index(first), self.embedding.get_concept_index(second)
        distance = float(self._shortest_paths.compute_distances(np.array([first_index]))[second_index, 0])
        return (
            max(0.0, self.embedding.compute_cosine_similarity(first_index, second_index)) / distance
            if distance
            else 0.0
        )

    def attention(self, first: ConceptReference, second: ConceptReference) -> Attention:
        """Return the mutual attention between the tokens of two concepts.

        Args:
            first: An id, a name or a row index of `Ontology.concepts`.
            second: Another concept, in any of these forms.
        """
        return self.embedding.compute_attention(first, second)

    def fails(self, level: str) -> bool:
        """Return whether any finding is at or above a level, as `--fail-on` does.

        Args:
            level: `error`, `warn`, `info` or `none`, in any case.
        """
        return self.check.fails(level)

    def to_dict(self) -> JsonObject:
        """Return the metrics as JSON-serializable values."""
        texts = self.embedding.texts
        source_counts = (
            None
            if texts is None
            else {source: int((texts.sources == source).sum()) for source in TEXT_SOURCE.categories}
        )
        stats_record = self.stats.to_dict()
        return stats_record | {
            "entropy": asdict(self.entropy),
            "redundancy": self.redundancy,
            **{key: value for key, value in self.check.to_dict().items() if key not in stats_record},
            "text_sources": source_counts,
            "trained_share": self.embedding.trained_edge_fraction,
            "seed": self.seed,
        }


def assess(
    ontology: OntologySource,
    *,
    root: StringList | None = None,
    seed: int = 0,
    text: bool = True,
    wikipedia: bool = False,
    contact: str | None = None,
    encyclopedia: Encyclopedia | None = None,
    base_prefixes: StringList = (),
    profile: ProfileSource | None = None,
    baseline: BaselineSource | None = None,
    exact: bool = False,
    settings: Settings | None = None,
    **load_options: Unpack[LoadOptions],
) -> Assessment:
    """Train the embeddings of an ontology, compute its entropies, run the checks and search for duplicates.

    Args:
        ontology: an `Ontology`, or the path or URL of one.
        root: the ids or names of terms. Use only these terms and their descendants.
        seed: the seed of all random choices.
        text: if false, train on the graph structure only, which is faster.
        wikipedia: whether to send the labels of undefined terms to Wikipedia, to fetch text for them.
        contact: with `wikipedia`, your email address or web page, which Wikimedia requires.
        encyclopedia: another source of text for undefined terms: a function from labels to descriptions by label.
        base_prefixes: the id spaces or IRI prefixes of the ontology's own terms, or `all`. By default they are
            derived from the ontology's IRI.
        profile: a mapping from rule names to levels (ERROR, WARN, INFO or OFF), or the path of a ROBOT profile.
        baseline: findings to accept: the `findings` of an earlier result, another data frame with ROBOT's columns, or
            the path of a report.
        exact: sum the gains of all pairs, even above 20,000 concepts. The time is quadratic in the concept count.
        settings: the hyperparameters of the embedding.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    if wikipedia and (not text or encyclopedia is not None):
        raise OntogaugeError("wikipedia=True cannot be combined with text=False or encyclopedia")
    profile, baseline = as_profile(profile), as_baseline(baseline)
    ontology = as_ontology(ontology, load_options, root)
    if wikipedia:
        from ontogauge.formats.wikipedia import Wikipedia

        encyclopedia = Wikipedia(language=ontology.language, contact=contact)
    check_result = check(ontology, base_prefixes=base_prefixes, profile=profile, baseline=baseline)
    # Runs before training, so that its peak memory does not add to that of the embeddings.
    duplicate_result = duplicates(ontology, seed=seed)
    text_options = (True, False) if text else (False,)
    embeddings = [
        embed(ontology, seed=seed, text=should_use_text, encyclopedia=encyclopedia, settings=settings)
        for should_use_text in text_options
    ]
    sample_size = None if exact else get_default_sample_size(len(ontology))
    estimates = compute_eapb_entropies(
        ontology.adjacency, [embedding.vectors for embedding in embeddings], sample_size=sample_size, seed=seed
    )
    full_estimate, no_text_estimate = estimates[0], estimates[-1]
    return Assessment(
        ontology=ontology,
        stats=stats(ontology),
        entropy=EntropyMetrics(
            eapb=full_estimate.bits,
            eapb_no_text=no_text_estimate.bits,
            degree=compute_degree_entropy(ontology),
            typed_degree=compute_typed_degree_entropy(ontology),
            connectivity=compute_connectivity_entropy(ontology),
            maximum=float(np.log2(len(ontology))),
            sampled=full_estimate.sample_size,
            eapb_interval=full_estimate.interval,
            eapb_no_text_interval=no_text_estimate.interval,
        ),
        shares=pl.DataFrame(
            {
                "id": ontology.ids,
                "label": ontology.labels,
                "share": full_estimate.shares,
                "share_no_text": no_text_estimate.shares,
            }
        ),
        embedding=embeddings[0],
        check=check_result.with_findings(check_edge_agreement(embeddings[0])),
        duplicates=duplicate_result,
        seed=seed,
    )
