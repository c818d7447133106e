"""Create a `Measure` by name, or load one from a model file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.formats.frames import TableSource
from ontogauge.formats.model_files import StoredModel
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.ontology.lookup import split_terms
from ontogauge.ontology.model import Ontology
from ontogauge.retrieval.encoder import Encoder, build_concept_texts, load_encoder
from ontogauge.runtime.json_types import JsonValue
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import StringList, split_list
from ontogauge.similarity.classic.models import CLASSIC_FORMULAS, INFORMATION_CONTENT_MEASURES, build_classic_model
from ontogauge.similarity.inputs import InputResolver, VectorSource
from ontogauge.similarity.measure import Measure
from ontogauge.similarity.model_store import load_model, load_or_train_model
from ontogauge.similarity.sets.collection import TermSets, to_set_table

if TYPE_CHECKING:
    from ontogauge.similarity.learned.distances import VectorTrainer

_TRAINABLE_MEASURES = ("blend", "deep", "mahalanobis", "kernel", "dividing")
MEASURES = (*_TRAINABLE_MEASURES, "context", "untrained", *CLASSIC_FORMULAS)
_MEASURES_BY_ARGUMENT = {
    "relations": tuple(name for name in MEASURES if name != "context"),
    "information": INFORMATION_CONTENT_MEASURES,
    "annotations": INFORMATION_CONTENT_MEASURES,
    "pairs": _TRAINABLE_MEASURES,
    "options": _TRAINABLE_MEASURES,
    "vectors": (*_TRAINABLE_MEASURES, "untrained"),
    "encoder": (*_TRAINABLE_MEASURES, "untrained"),
    "branches": ("dividing",),
}
_MUTUALLY_EXCLUSIVE_ARGUMENTS = (("information", "annotations"), ("vectors", "encoder"), ("pairs", "branches"))


def measure(
    ontology: OntologySource,
    name: str | None = None,
    *,
    root: StringList | None = None,
    relations: StringList = (),
    information: str | None = None,
    annotations: TermSets | None = None,
    aspect: StringList | None = None,
    evidence: StringList | None = None,
    without_evidence: StringList | None = None,
    pairs: TableSource | None = None,
    vectors: VectorSource | None = None,
    encoder: PathLike | None = None,
    branches: StringList = (),
    layers: str | Sequence[int] | None = None,
    kernel: str | None = None,
    basis: str | None = None,
    sparsity: float | None = None,
    options: Mapping[str, JsonValue] | None = None,
    skip_unknown: bool = False,
    seed: int = 0,
    **load_options: Unpack[LoadOptions],
) -> Measure:
    """Create a similarity measure. A learned measure is trained, or loaded from the cache, on first use.

    Args:
        ontology: an `Ontology`, or the path or URL of one.
        name: `blend`, `resnik`, `lin`, `jiang`, `wu-palmer`, `jaccard`, `phenodigm`, `wang` or `simgic`; or a research
            measure: `deep`, `mahalanobis`, `kernel`, `dividing`, `context` or `untrained`. By default, terms are
            compared by `blend` and sets by likelihood.
        root: the ids or names of terms. Use only these terms and their descendants.
        relations: ids or names of relations that count as ancestry in addition to is-a, such as `part_of`.
        information: the intrinsic information content of a classic measure: `leaves` (default) or `descendants`.
        annotations: sets of terms from which to compute corpus-based information content instead; see `Measure.rank`.
        aspect: the aspects of `annotations` to keep, such as `"P,F"`.
        evidence: the evidence codes of `annotations` to keep.
        without_evidence: the evidence codes of `annotations` to drop, such as `"IEA"`.
        pairs: training pairs: a file, data frame or list of `subject_id`, `object_id` and `label` or `rating`.
        vectors: one input vector per concept: an array in concept order, a mapping from ids to vectors, or a file or
            data frame with ids in the column `id` or in a pandas index.
        encoder: the model name or directory of a pretrained text encoder that computes the input vectors.
        branches: for `dividing`, the branch roots from highest to lowest; by default the top-level ones, by size.
        layers: for `deep`, the width of each layer.
        kernel: for `kernel`: `rbf` (default), `linear` or `polynomial`.
        basis: for `dividing`: `spline`, `linear` or `polynomial`.
        sparsity: for `dividing`, the weight of the L1 penalty.
        options: any hyperparameters of the learner in `ontogauge.learn`, by name.
        skip_unknown: skip rows of `annotations`, `pairs` and `vectors` that contain an unknown term.
        seed: the seed of all random choices.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    if annotations is None and (aspect or evidence or without_evidence):
        raise OntogaugeError(
            "aspect, evidence and without_evidence require annotations; rank and cohort take their own filters"
        )
    hyperparameters = _merge_hyperparameters(
        options, layers=_parse_layers(layers), kernel=kernel, basis=basis, sparsity=sparsity
    )
    ontology = as_ontology(ontology, load_options, root)
    relations, branches = split_list(relations), split_terms([ontology], branches)
    ontology.require_concepts()
    arguments = {
        "relations": relations or None,
        "information": information,
        "annotations": annotations,
        "pairs": pairs,
        "vectors": vectors,
        "encoder": encoder,
        "branches": branches or None,
        "options": hyperparameters or None,
    }
    supplied_arguments = {argument for argument, value in arguments.items() if value is not None}
    measure_name = (name or "blend").lower().replace("_", "-")
    _validate_arguments(measure_name, supplied_arguments)
    resolver = InputResolver(ontology)
    relation_iris = resolver.resolve_relations(relations)
    hierarchy = ontology.build_hierarchy(relation_iris) if relation_iris else ontology.hierarchy
    if measure_name in CLASSIC_FORMULAS:
        corpus = None
        if annotations is not None:
            table = to_set_table(
                annotations, {"aspect": aspect, "evidence": evidence, "without_evidence": without_evidence}
            )
            corpus = resolver.resolve_sets(table, skip_unknown=skip_unknown)[0].members
        model = build_classic_model(measure_name, hierarchy, information, corpus)
        model = _record_relations(model, ontology, relation_iris)
        return Measure(ontology, measure_name, hierarchy, lambda: model)

    rated_pairs = None if pairs is None else resolver.resolve_rated_pairs(pairs, skip_unknown=skip_unknown)
    external_vectors = None if vectors is None else resolver.resolve_vectors(vectors, skip_unknown=skip_unknown)
    branch_roots = resolver.resolve_concepts(branches) if branches else None
    text_encoder = None if encoder is None else load_encoder(encoder)

    def train_model() -> StoredModel:
        from ontogauge.similarity.learned.distances import VectorTrainer
        from ontogauge.similarity.learned.features import ConceptFeatures

        features = ConceptFeatures(ontology, hierarchy)
        trainer = VectorTrainer(features, external_vectors, rated_pairs, branch_roots, hyperparameters, seed)
        return _record_relations(_train_learned_model(measure_name, trainer, text_encoder), ontology, relation_iris)

    cache_key: list[object] = [
        measure_name,
        relation_iris,
        rated_pairs and [rated_pairs.endpoints, rated_pairs.ratings],
        external_vectors,
        branch_roots,
        hyperparameters,
        seed,
    ]
    cache_key += [[text_encoder.name, text_encoder.digest]] if text_encoder else []
    return Measure(
        ontology,
        measure_name,
        hierarchy,
        lambda: load_or_train_model(ontology, cache_key, train_model),
        is_default=name is None and supplied_arguments <= {"relations"},
        encoder=text_encoder,
    )


def load_measure(
    ontology: OntologySource, path: PathLike, *, root: StringList | None = None, **load_options: Unpack[LoadOptions]
) -> Measure:
    """Load a stored measure.

    Args:
        ontology: the ontology that the measure was trained on, or its path or URL.
        path: a file written by `Measure.save` or `ontogauge train`.
        root: the `root` that the measure was trained with.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    model, training_ontology, hierarchy = load_model(as_ontology(ontology, load_options, root), path)
    if model.measure_name not in MEASURES:
        raise OntogaugeError(
            f"{path}: measure {model.measure_name!r} is not supported by this release; upgrade ontogauge"
        )
    return Measure(training_ontology, model.measure_name, hierarchy, lambda: model)


def _parse_layers(layers: str | Sequence[int] | None) -> list[int] | None:
    widths = split_list(layers if layers is None or isinstance(layers, str) else map(str, layers))
    if not all(map(str.isdecimal, widths)):
        raise OntogaugeError(f"layers must be positive integers, got {layers!r}")
    return list(map(int, widths)) or None


def _merge_hyperparameters(options: Mapping[str, JsonValue] | None, **keywords: JsonValue) -> dict[str, JsonValue]:
    """Return `options` and those `keywords` that are not None."""
    hyperparameters = {name: value for name, value in keywords.items() if value is not None}
    if repeated_names := sorted(hyperparameters.keys() & (options or {}).keys()):
        raise OntogaugeError(f"{repeated_names[0]} is given both as a keyword and in options")
    return {**(options or {}), **hyperparameters}


def _validate_arguments(name: str, supplied_arguments: set[str]) -> None:
    if name not in MEASURES:
        raise OntogaugeError(f"unknown measure {name!r}; expected one of {', '.join(MEASURES)}")
    for argument, measure_names in _MEASURES_BY_ARGUMENT.items():
        if argument in supplied_arguments and name not in measure_names:
            raise OntogaugeError(f"measure {name!r} does not accept {argument}; use one of {', '.join(measure_names)}")
    for first, second in _MUTUALLY_EXCLUSIVE_ARGUMENTS:
        if {first, second} <= supplied_arguments:
            raise OntogaugeError(f"{first} and {second} are mutually exclusive")


def _train_learned_model(name: str, trainer: "VectorTrainer", encoder: Encoder | None) -> StoredModel:
    """Train measure `name`, and record its non-default inputs in the `choices` setting."""
    from ontogauge.similarity.learned.blend import train_blend
    from ontogauge.similarity.learned.distances import train_distance

    qualifiers = ["given pairs"] if trainer.rated_pairs else []
    if encoder is not None:
        trainer.external_vectors = encoder.encode(build_concept_texts(trainer.features.ontology))
    if trainer.external_vectors is not None:
        qualifiers.append(f"vectors of {encoder.name}" if encoder else "given vectors")
        trainer.notes.append(f"over {qualifiers[-1]}")
    model = train_blend(trainer) if name == "blend" else train_distance(name, trainer)
    return replace(model, settings=model.settings | {"choices": qualifiers})


def _record_relations(model: StoredModel, ontology: Ontology, relation_iris: list[str]) -> StoredModel:
    """Return `model` with `relation_iris` added to its definition and settings."""
    relation_ids = ontology.prefixes.compress_iris(pl.Series(relation_iris, dtype=pl.String)).to_list()
    suffix = "" if model.measure_name == "context" else f"; ancestors by {' and '.join(['is-a', *relation_ids])}"
    qualifiers = model.settings["choices"] + [f"with {relation_id}" for relation_id in relation_ids]
    settings = model.settings | {"relations": relation_iris, "choices": qualifiers}
    return replace(model, definition=model.definition + suffix, settings=settings)
