"""`Mappings`, the result of `match`."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape

import numpy as np
import polars as pl

from ontogauge.mappings.curation.assembly import AssembledMappings
from ontogauge.mappings.curation.changes import CHANGE_DESCRIPTIONS, compute_changes
from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.mappings.curation.provenance import build_user_metadata
from ontogauge.mappings.curation.resolution import IS_VERDICT
from ontogauge.mappings.formats.reader import MappingSource
from ontogauge.mappings.formats.writer import MappingFormat, drop_rejections, serialize_mappings, write_mappings
from ontogauge.mappings.mapping_set import MappingSet
from ontogauge.mappings.vocabulary import ENDPOINTS, ORCID_PATTERN
from ontogauge.matching.evaluation import Evaluation, evaluate
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import StringList, split_list


@dataclass(frozen=True, eq=False, repr=False)
class Mappings:
    """Mappings between two ontologies or, if `top` is set, each subject's ranked candidates.

    Attributes:
        source: the ontology of the subjects.
        target: the ontology of the objects.
        table: `subject_id`, `subject_label`, `predicate_id`, `object_id`, `object_label`, `mapping_justification`,
            `confidence` (the probability that the row is correct) and `reason`, sorted by subject and descending
            confidence. It includes the mappings from `train` and `update`; their rejections and additional columns
            are in `mapping_set`.
        evidence: for each row of `table`, `subject_iri`, `object_iri`, `kind`, and each feature's score contribution.
        dropped: the mappings that repair removed, with the columns of `table` and the conflict as `reason`.
        top: the number of ranked candidates per subject, or None for selected mappings.
    """

    source: Ontology
    target: Ontology
    table: pl.DataFrame
    evidence: pl.DataFrame
    dropped: pl.DataFrame
    top: int | None = None
    _input_history: CurationHistory | None = None

    def __len__(self) -> int:
        return self.table.height

    def __repr__(self) -> str:
        return f"<Mappings from {self.source.source} to {self.target.source}: {self.summary}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.summary)}</p>{self.table._repr_html_()}"

    @property
    def summary(self) -> str:
        """One line with the counts of rows, dropped mappings and changes."""
        if self.top is not None:
            parts = [f"{len(self):,} ranked candidates for {self.table['subject_id'].n_unique():,} terms"]
        else:
            parts = [f"{len(self):,} mappings, about {self.table['confidence'].sum():,.0f} expected to be right"]
        if self.dropped.height:
            parts.append(f"{self.dropped.height:,} more would contradict the ontologies")
        if self.changes is not None:
            counts = (
                f"{(self.changes['change'] == change).sum():,} {label}" for change, label in CHANGE_DESCRIPTIONS.items()
            )
            parts.append(f"since the previous version {', '.join(counts)}")
        return "; ".join(parts)

    @cached_property
    def changes(self) -> pl.DataFrame | None:
        """The rows that `update` added, removed, flagged for review or moved to a merged term; None without one."""
        history = self.history
        if history.existing_mappings and history.is_update:
            return compute_changes(self._assembled_set.working_rows, history.existing_mappings.table)
        return None

    def with_history(self, curation_history: CurationHistory) -> "Mappings":
        """Return a copy merged with curated mappings.

        Args:
            curation_history: its verdicts override predictions, and the mappings that it retains are added.
        """
        is_allowed = curation_history.get_allowed_mask(self._triples)
        table, evidence = self.table.filter(is_allowed), self.evidence.filter(is_allowed)
        if (retained_rows := curation_history.retained_mappings) is not None:
            ids = (
                ontology.prefixes.compress_iris(retained_rows[endpoint]).alias(f"{endpoint}_id")
                for endpoint, ontology in self._endpoint_ontologies
            )
            default_reason = pl.when(IS_VERDICT).then(pl.lit("accepted in the training mappings"))
            rows = retained_rows.with_columns(
                *ids, pl.col("confidence").fill_null(1), reason=pl.coalesce("comment", default_reason)
            )
            pairs = retained_rows.select(subject_iri="subject", object_iri="object", kind=retained_rows["object_kind"])
            contributions = self.evidence.drop("kind").unique(["subject_iri", "object_iri"], keep="first")
            pairs = pairs.join(contributions, on=["subject_iri", "object_iri"], how="left", maintain_order="left")
            table = pl.concat([table, rows.select(table.columns)])
            evidence = pl.concat([evidence, pairs.select(evidence.columns).cast(evidence.schema).fill_null(0)])
            order = np.lexsort((-table["confidence"], evidence["subject_iri"].rank("dense")))
            table, evidence = table[order], evidence[order]
        dropped = self.dropped.filter(curation_history.get_allowed_mask(self.with_iris(self.dropped)))
        return replace(self, table=table, evidence=evidence, dropped=dropped, _input_history=curation_history)

    def with_iris(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `rows` with their ids expanded to IRIs in the new columns `subject` and `object`.

        Args:
            rows: a table with `subject_id` and `object_id`, such as `table` or `dropped`.
        """
        return rows.with_columns(
            ontology.prefixes.expand_curies(rows[f"{endpoint}_id"]).alias(endpoint)
            for endpoint, ontology in self._endpoint_ontologies
        )

    def with_header(
        self,
        *,
        mapping_set_id: str | None = None,
        mapping_set_version: str | None = None,
        license: str | None = None,
        author: StringList | None = None,
    ) -> "Mappings":
        """Return a copy with these fields in the SSSOM header.

        Args:
            mapping_set_id: the IRI of the mapping set.
            mapping_set_version: its version.
            license: an IRI, `CC0-1.0`, `CC-BY-4.0` or `CC-BY-SA-4.0`.
            author: ORCIDs, other IRIs or names. Commas separate only ORCIDs and IRIs, so "Doe, Jane" is one name.
        """
        header_values = build_user_metadata(mapping_set_id, mapping_set_version, license, _split_authors(author))
        return replace(
            self, _input_history=replace(self.history, user_metadata={**self.history.user_metadata, **header_values})
        )

    def above(self, confidence: float) -> "Mappings":
        """Return a copy without the rows of lower confidence.

        Args:
            confidence: the minimum confidence of a row.
        """
        is_retained, history = self.table["confidence"] >= confidence, self.history.filter_by_confidence(confidence)
        return replace(
            self,
            table=self.table.filter(is_retained),
            evidence=self.evidence.filter(is_retained),
            _input_history=history,
        )

    def evaluate(
        self, reference: MappingSource, *, partial: bool = False, ignore: MappingSource | None = None
    ) -> Evaluation:
        """Score these mappings, as the function `evaluate` does.

        Args:
            reference: the correct mappings: a path, a data frame or a mapping set.
            partial: skip predicted pairs with neither endpoint in `reference`.
            ignore: pairs to remove from both sets, such as those used for training.
        """
        return evaluate(self.mapping_set, reference, partial=partial, ignore=ignore)

    @cached_property
    def _assembled_set(self) -> AssembledMappings:
        """The predicted mappings merged with the curation history."""
        return self.history.assemble_mappings(self.table_with_iris)

    @property
    def table_with_iris(self) -> pl.DataFrame:
        """`table` with `subject_iri` and `object_iri`."""
        return self.table.hstack(self.evidence["subject_iri", "object_iri"])

    @property
    def mapping_set(self) -> MappingSet:
        """All rows as an SSSOM mapping set, with CURIEs as ids and the reason as `comment`."""
        return self._assembled_set.mapping_set

    def to_text(self, format: MappingFormat = "sssom", *, rejections: bool = True) -> str:
        """Return the content of a mapping file.

        Args:
            format: `sssom`, `alignment` or `bioml`.
            rejections: whether to include rejected mappings, which a later `match(update=...)` needs.
        """
        return serialize_mappings(self.mapping_set if rejections else drop_rejections(self.mapping_set), format)

    def write(self, path: PathLike, format: MappingFormat | None = None, *, rejections: bool = True) -> None:
        """Write a mapping file.

        Args:
            path: the output file.
            format: by default `alignment` if `path` ends in `.rdf` or `.xml`, and otherwise `sssom`.
            rejections: whether to include rejected mappings, which a later `match(update=...)` needs.
        """
        write_mappings(self.mapping_set, path, format, rejections=rejections)

    @cached_property
    def history(self) -> CurationHistory:
        """The rows of `train` and `update`, and the header fields that `with_header` set."""
        return self._input_history or CurationHistory.from_mappings(self.source, self.target)

    @property
    def _endpoint_ontologies(self) -> list[tuple[str, Ontology]]:
        return list(zip(ENDPOINTS, (self.source, self.target), strict=True))

    @property
    def _triples(self) -> pl.DataFrame:
        return self.evidence.select(subject="subject_iri", object="object_iri", predicate_id=self.table["predicate_id"])


def _split_authors(authors: StringList | None) -> list[str]:
    def is_one_author(text: str) -> bool:
        return not all(re.fullmatch(rf"\S+:\S+|{ORCID_PATTERN}", item) for item in split_list(text))

    return split_list(authors, is_one_author)
