"""`annotate`: mapping of free texts to an ontology's terms."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Unpack, overload

import polars as pl

from ontogauge.annotation.candidates import CandidateRanker
from ontogauge.annotation.input_table import InputTable, TextSource
from ontogauge.annotation.known_annotations import KnownAnnotations
from ontogauge.annotation.result import PREDICATES, Annotations
from ontogauge.formats.frames import PandasData, attach_result, to_polars
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.mappings.formats.reader import MappingSource, as_mapping_set
from ontogauge.ontology.lookup import extract_branch
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.encoder import Encoder, load_encoder
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import StringList, split_sources, validate_range

if TYPE_CHECKING:
    import pandas as pd


_MAX_TOP_K = 1000
KnownSource = MappingSource | Sequence[MappingSource] | Mapping[str, str]


@overload
def annotate(
    ontology: OntologySource,
    texts: PandasData,
    *,
    column: Hashable | None = ...,
    top: int | None = ...,
    threshold: float | None = ...,
    known: KnownSource | None = ...,
    parents: bool = ...,
    encoder: Encoder | PathLike | None = ...,
    root: StringList | None = ...,
    seed: int = ...,
    **load_options: Unpack[LoadOptions],
) -> "pd.DataFrame": ...
@overload
def annotate(
    ontology: OntologySource,
    texts: TextSource,
    *,
    column: Hashable | None = ...,
    top: int | None = ...,
    threshold: float | None = ...,
    known: KnownSource | None = ...,
    parents: bool = ...,
    encoder: Encoder | PathLike | None = ...,
    root: StringList | None = ...,
    seed: int = ...,
    **load_options: Unpack[LoadOptions],
) -> pl.DataFrame: ...
def annotate(
    ontology: OntologySource,
    texts: TextSource | PandasData,
    *,
    column: Hashable | None = None,
    top: int | None = None,
    threshold: float | None = None,
    known: KnownSource | None = None,
    parents: bool = False,
    encoder: Encoder | PathLike | None = None,
    root: StringList | None = None,
    seed: int = 0,
    **load_options: Unpack[LoadOptions],
) -> "pl.DataFrame | pd.DataFrame":
    """Map texts to the terms of an ontology, each with a confidence and a reason.

    Args:
        ontology: an `Ontology`, or the path or URL of one.
        texts: one text, a list, a series, a data frame, a mapping of columns, a list of records, or a path. A string
            is a path if it names an existing file or ends in a table's extension, such as `.csv`.
        column: the name of the text column, if it cannot be inferred.
        top: return up to this many rows per text, with a `rank` column.
        threshold: the minimum confidence for assigning a term. Default: 0.4, or 0 with `top` or `parents`.
        known: texts that a curator has mapped: a mapping from texts to ids, or one or more files or data frames of
            `text` and `object_id` or of SSSOM.
        parents: treat the texts as labels of new terms, with an optional `definition` column, and predict parents.
        encoder: a pretrained text encoder, or its model name or directory.
        root: the ids or names of terms. Predict only these terms and their descendants.
        seed: the seed of all random choices.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.

    Returns:
        The input table with the columns `object_id`, `object_label`, `predicate_id`, `confidence` and `reason` added:
        a pandas data frame with the input's index if `texts` is pandas data, and otherwise a polars data frame. While
        it is unmodified, `write_html`, `write_mappings` and `Annotations.from_frame` accept it.
    """
    table = InputTable.from_source(texts, column, with_definitions=parents)
    result = create_annotations(
        as_ontology(ontology, load_options),
        table,
        top=top,
        threshold=threshold,
        known=known,
        parents=parents,
        encoder=encoder,
        root=root,
        seed=seed,
    )
    if isinstance(texts, PandasData):
        return attach_result(table.join_pandas_results(texts, result.results), result)
    return attach_result(result.table, result)


def create_annotations(
    ontology: Ontology,
    table: InputTable,
    *,
    top: int | None,
    threshold: float | None,
    known: KnownSource | None,
    parents: bool,
    encoder: Encoder | PathLike | None,
    root: StringList | None,
    seed: int,
) -> Annotations:
    """Validate the arguments of `annotate`, and return a result that ranks its candidates on first use."""
    validate_range("top", top, 1, _MAX_TOP_K)
    validate_range("threshold", threshold, 0, 1)
    ontology.require_concepts()
    if isinstance(known, Mapping):
        known = to_polars(list(known.items()), ["text", "object_id"])
    known_sources: list[MappingSource] = split_sources(known)
    history = CurationHistory.from_mappings(
        None,
        ontology,
        train=list(map(as_mapping_set, known_sources)),
        predicates=[PREDICATES["exact"], PREDICATES["broad"]],
    )
    ranker = CandidateRanker(
        extract_branch(ontology, root),
        KnownAnnotations.from_history(history),
        should_predict_parents=parents,
        encoder=encoder if encoder is None or isinstance(encoder, Encoder) else load_encoder(encoder),
        seed=seed,
    )
    return Annotations(ontology, history, top, threshold, table, ranker, top or 1)
