"""`match`: validate the arguments, align the entities, repair the alignment and format the result."""

import os
from collections.abc import Sequence
from typing import Unpack, get_args

import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.linkage.encoder_features import TextEncoder
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.variants import drop_abbreviations
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.mappings.curation.history import CurationHistory
from ontogauge.mappings.formats.reader import MappingSource, as_mapping_set
from ontogauge.matching.alignment import align_entities
from ontogauge.matching.background import BackgroundMappings
from ontogauge.matching.constraints import MappingConstraints
from ontogauge.matching.formatting import INVERSE_RELATIONS, PREDICATES, format_mappings
from ontogauge.matching.result import Mappings
from ontogauge.matching.selection import DEFAULT_THRESHOLD, Cardinality
from ontogauge.matching.single_measure import MEASURES
from ontogauge.matching.task import MatchSettings
from ontogauge.ontology.lookup import extract_branches, split_terms
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import StringList, split_list, split_sources, validate_choice, validate_range


def match(
    source: OntologySource,
    target: OntologySource,
    *,
    root: StringList | None = None,
    predicates: StringList = "exact",
    top: int | None = None,
    train: MappingSource | Sequence[MappingSource] | None = None,
    update: MappingSource | None = None,
    background: OntologySource | Sequence[OntologySource] = (),
    measure: str | None = None,
    branches: StringList = (),
    encoder: TextEncoder | PathLike | None = None,
    cardinality: Cardinality = "auto",
    threshold: float = DEFAULT_THRESHOLD,
    repair: bool = False,
    individuals: bool = True,
    abbreviations: bool = True,
    ignore_xrefs: StringList = (),
    seed: int = 0,
    **load_options: Unpack[LoadOptions],
) -> Mappings:
    """Map the classes, SKOS concepts, properties and individuals of `source` to those of `target`.

    Args:
        source: an `Ontology`, or the path or URL of one.
        target: the ontology to map it to, in any of these forms.
        root: the ids or names of terms. An ontology that has any of them is restricted to them and their descendants.
        predicates: the relations to predict: exact, broad or narrow. In a broad match the target entity is broader.
        top: return this many ranked candidates per source entity instead of selecting mappings.
        train: curated mappings, including rejections, used as training data and as hard constraints: paths, data
            frames with SSSOM columns, or mapping sets.
        update: the previous version of the mapping set. Its curated rows are kept and its predicted rows recomputed.
        background: ontologies through which to compose mappings.
        measure: match by this learned distance only: deep, mahalanobis, kernel or dividing.
        branches: for dividing, the branch roots from highest to lowest rank; by default the top branches, by size.
        encoder: a pretrained text encoder, or its name or directory.
        cardinality: "one" for one-to-one, "many" for every candidate above `threshold`; "auto" is one-to-one,
            unless several terms share a name.
        threshold: the minimum confidence of a mapping.
        repair: drop mappings until the merged ontology has no new unsatisfiable class and no new cycle.
        individuals: whether to match individuals.
        abbreviations: whether synonyms that are acronyms count as names.
        ignore_xrefs: the prefixes of cross-references to ignore.
        seed: the seed of all random choices.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    relations = list(dict.fromkeys(split_list(predicates)))
    background_sources: list[OntologySource] = split_sources(background)
    _validate_selection_options(relations, top, cardinality, threshold)
    _validate_measure_options(measure, split_list(branches), bool(background_sources) or encoder is not None)
    source, target = extract_branches([as_ontology(side, load_options) for side in (source, target)], root)
    backgrounds = [as_ontology(ontology, load_options) for ontology in background_sources]
    branches = list(dict.fromkeys(split_terms([source, target], branches)))
    for ontology in (source, target, *backgrounds):
        ontology.require_concepts()
        ontology.hierarchy.validate_ancestor_count()
    is_inverted = get_side_sort_key(target) < get_side_sort_key(source)
    ontologies = [target, source] if is_inverted else [source, target]
    entities = Entities.from_ontologies(ontologies, include_properties=True, include_individuals=individuals)
    entities = (entities if abbreviations else drop_abbreviations(entities)).drop_xrefs(split_list(ignore_xrefs))
    predicate_ids = [PREDICATES[relation] for relation in relations]
    train_sources: list[MappingSource] = split_sources(train)
    history = CurationHistory.from_mappings(
        source,
        target,
        train=list(map(as_mapping_set, train_sources)),
        update=None if update is None else as_mapping_set(update),
        predicates=predicate_ids,
    )
    constraints = MappingConstraints.from_entities(entities, history.verdicts, is_inverted=is_inverted)
    internal_relations = [INVERSE_RELATIONS[relation] for relation in relations] if is_inverted else relations
    subject_column = "second" if is_inverted else "first"

    settings = MatchSettings(
        top_k=top,
        subject_side=int(is_inverted),
        cardinality=cardinality,
        threshold=threshold,
        should_predict_subsumptions=internal_relations != ["exact"],
        measure=measure,
        branches=branches,
        seed=seed,
    )
    background_mappings = _match_backgrounds(entities, backgrounds, seed)
    scored, predictions = align_entities(
        entities, constraints, background_mappings, _resolve_encoder(encoder), settings
    )
    predictions = predictions.filter(pl.col("relation").is_in(internal_relations))
    predictions = predictions.sort(subject_column, -pl.col("confidence"), maintain_order=True)
    retained_rows, dropped_rows = (
        _repair_predictions(entities, predictions) if repair and top is None else (predictions, predictions.clear())
    )
    table, evidence = format_mappings(scored, retained_rows, is_inverted=is_inverted)
    dropped_table, _ = format_mappings(scored, dropped_rows, is_inverted=is_inverted)
    dropped_table = dropped_table.with_columns(reason=dropped_rows["note"])
    return Mappings(source, target, table, evidence, dropped_table, top).with_history(history)


def _repair_predictions(entities: Entities, predictions: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the retained `predictions`, without conflict notes, and the dropped ones, with the reason as `note`."""
    from ontogauge.matching.repair import find_mappings_to_drop

    reasons = find_mappings_to_drop(entities, predictions)
    reason = pl.int_range(pl.len()).replace_strict(reasons, default=None, return_dtype=pl.String)
    retained_rows = predictions.filter(reason.is_null()).with_columns(
        note=pl.when(pl.col("relation") != "exact").then("note")
    )
    return retained_rows, predictions.with_columns(note=reason).drop_nulls("note")


def _validate_selection_options(
    relations: Sequence[str], top_k: int | None, cardinality: str, threshold: float
) -> None:
    for relation in relations or [""]:
        validate_choice("predicates", relation, PREDICATES)
    validate_range("top", top_k, 1)
    if top_k is not None and relations != ["exact"]:
        raise OntogaugeError(f"top={top_k} requires predicates=['exact'], got {relations!r}")
    validate_choice("cardinality", cardinality, get_args(Cardinality))
    validate_range("threshold", threshold, 0, 1)


def _validate_measure_options(measure: str | None, branches: Sequence[str], has_background_or_encoder: bool) -> None:
    if measure is not None:
        validate_choice("measure", measure, MEASURES)
    if measure is not None and has_background_or_encoder:
        raise OntogaugeError(f"measure={measure!r} cannot be combined with background or encoder")
    if branches and measure != "dividing":
        raise OntogaugeError(f"branches requires measure='dividing', got measure={measure!r}")


def get_side_sort_key(ontology: Ontology) -> tuple[int, str, str]:
    """Return the sort key that assigns sides by content, so that swapping source and target only inverts the result."""
    return len(ontology), ontology.iris[0], ontology.digest


def _resolve_encoder(encoder: TextEncoder | PathLike | None) -> TextEncoder | None:
    """Load `encoder` if it is a name or a path; otherwise return it unchanged."""
    if isinstance(encoder, str | os.PathLike):
        from ontogauge.retrieval.encoder import load_encoder

        return load_encoder(encoder)
    return encoder


def _match_backgrounds(entities: Entities, backgrounds: Sequence[Ontology], seed: int) -> BackgroundMappings:
    """Match each side of `entities` against each of `backgrounds`."""
    tables = [BackgroundMappings.create_empty().table]
    for background_index, background in enumerate(backgrounds):
        for side, ontology in enumerate(entities.ontologies):
            mappings = match(ontology, background, individuals=False, seed=seed)
            side_entities = (
                entities.table.with_row_index("entity")
                .filter(pl.col("side") == side)
                .select("entity", "side", subject_iri="iri")
            )
            rows = mappings.table.hstack(mappings.evidence.select("subject_iri")).join(side_entities, on="subject_iri")
            rows = rows.select(
                "entity", "side", background=background_index, background_id="object_id", confidence="confidence"
            )
            tables.append(rows.cast(tables[0].schema))
    return BackgroundMappings(pl.concat(tables))
