"""Save, load and cache similarity models, keyed by the ontology's content and the training settings.

A saved model is compatible with the same content in any syntax, and with the same files even if they are now parsed
differently. For the latter case it embeds the concepts and the hierarchy that it was trained on.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.formats.model_files import ModelOrigin, StoredModel, read_model, write_model
from ontogauge.loading.loader import load_in_legacy_mode
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.model import CONCEPT_INDEX_COLUMNS, NAME_ROLES, Ontology
from ontogauge.runtime.cache import load_or_compute
from ontogauge.runtime.output import PathLike

_DESCRIPTION_ROLES = ("definition", "comment")
# Array names in model files.
_CONCEPTS_KEY = "origin.concepts"
_CHILDREN_KEY = "origin.children"
_PARENTS_KEY = "origin.parents"


def load_or_train_model(ontology: Ontology, cache_key: object, train_model: Callable[[], StoredModel]) -> StoredModel:
    """Return the cached model for `ontology` and `cache_key` (JSON values and arrays), or train it on a cache miss."""
    origin = _build_origin(ontology)
    return load_or_compute(
        "models",
        [origin.fingerprint, cache_key],
        train_model,
        lambda path: read_model(path)[0],
        lambda model, path: write_model(model, origin, path),
    )


def save_model(model: StoredModel, ontology: Ontology, hierarchy: Hierarchy, path: PathLike) -> None:
    """Write `model` to `path`, with the IRIs and labels of `ontology` and the edges of `hierarchy`."""
    concepts_json = json.dumps([ontology.iris.to_list(), ontology.labels.to_list()])
    origin_arrays: dict[str, Any] = {
        _CONCEPTS_KEY: np.frombuffer(zlib.compress(concepts_json.encode(), level=1), np.uint8),
        _CHILDREN_KEY: hierarchy.parents.row_indices,
        _PARENTS_KEY: hierarchy.parents.indices,
    }
    write_model(replace(model, arrays=model.arrays | origin_arrays), _build_origin(ontology), path)


def load_model(ontology: Ontology, path: PathLike) -> tuple[StoredModel, Ontology, Hierarchy]:
    """Return the model at `path`, and the ontology and hierarchy that it was trained on.

    Raise if it is incompatible with `ontology`. Warn if its concepts or hierarchy differ from the current ones.
    """
    model, origin = read_model(path)
    if origin.load_signature is None:
        training_data = _restore_training_ontology_v1(model, origin, ontology)
    else:
        training_data = _restore_training_ontology(model, origin, ontology)
    if training_data is None:
        raise OntogaugeError(
            f"{path}: was trained on another ontology, release, branch or language "
            f"({origin.concept_count:,} concepts) than "
            f"{ontology.source} ({len(ontology):,} concepts); retrain it"
        )
    training_ontology, hierarchy = training_data
    if not training_ontology.iris.equals(ontology.iris):
        emit_warning(
            f"{path}: uses the {len(training_ontology):,} concepts loaded from {ontology.source} at training time, "
            f"so its scores are unchanged; retrain it to use the current {len(ontology):,} concepts"
        )
    elif not _is_same_hierarchy(hierarchy, ontology.build_hierarchy(model.settings["relations"])):
        emit_warning(f"{path}: uses the hierarchy that it was trained on; retrain it to use the current hierarchy")
    return model, training_ontology, hierarchy


def _restore_training_ontology(
    model: StoredModel, origin: ModelOrigin, ontology: Ontology
) -> tuple[Ontology, Hierarchy] | None:
    """Pop the training concepts and hierarchy from `model.arrays`. Return None if `ontology` is incompatible."""
    current_origin = _build_origin(ontology)
    if origin.fingerprint != current_origin.fingerprint and not _is_same_source(
        origin.load_signature or {}, current_origin.load_signature or {}
    ):
        return None
    iris, labels = json.loads(zlib.decompress(model.arrays.pop(_CONCEPTS_KEY).tobytes()))
    hierarchy = Hierarchy(len(iris), model.arrays.pop(_CHILDREN_KEY), model.arrays.pop(_PARENTS_KEY))
    concepts = pl.DataFrame({"iri": iris, "label": labels})
    return ontology if concepts["iri"].equals(ontology.iris) else _reindex_concepts(ontology, concepts), hierarchy


def _reindex_concepts(ontology: Ontology, concepts: pl.DataFrame) -> Ontology:
    """Return `ontology` with exactly `concepts` (`iri`, `label`). A concept that it lacks gets only its label."""
    subset = ontology.select_concepts(ontology.iris.is_in(concepts["iri"].implode()).to_numpy())
    new_indices = concepts["iri"].search_sorted(subset.iris)
    tables = {
        name: table.with_columns(new_indices.gather(table[column]).alias(column) for column in columns)
        for name, columns in CONCEPT_INDEX_COLUMNS.items()
        for table in [getattr(subset, name)]
    }
    missing_concepts = concepts.join(subset.concepts, on="iri", how="anti").with_columns(declared=False, imported=False)
    all_concepts = pl.concat([subset.concepts, missing_concepts], how="diagonal").sort("iri")
    return replace(subset, **tables, concepts=all_concepts, excluded_iris=ontology.excluded_iris, inference=None)


def _is_same_source(stored_source: dict[str, Any], current_source: dict[str, Any]) -> bool:
    """Return whether the main file and the load options are equal, and one source's imports include the other's."""
    import_sets = sorted((set(source["files"][1:]) for source in (stored_source, current_source)), key=len)
    return (
        bool(stored_source["files"])
        and stored_source["files"][:1] == current_source["files"][:1]
        and import_sets[0] <= import_sets[1]
        and all(stored_source[option] == current_source[option] for option in ("root", "language"))
    )


def _restore_training_ontology_v1(
    model: StoredModel, origin: ModelOrigin, ontology: Ontology
) -> tuple[Ontology, Hierarchy] | None:
    """Return the training ontology and hierarchy of a version 1 model, or None if `ontology` is incompatible.

    Version 1 stores only a fingerprint of what the first release parsed, so the file may need loading in legacy mode.
    """
    training_ontology = replace(ontology, inference=None)
    if _compute_fingerprint_v1(training_ontology) != origin.fingerprint and ontology.files:
        training_ontology = load_in_legacy_mode(ontology.files[0], ontology.root_iris, ontology.language)
    if _compute_fingerprint_v1(training_ontology) != origin.fingerprint:
        return None
    return training_ontology, training_ontology.build_hierarchy(model.settings["relations"])


def _build_origin(ontology: Ontology) -> ModelOrigin:
    """Return the fingerprint of all data that measures use, with the source's file checksums and load options."""
    # Measures select the language of names and of descriptions independently, so the fingerprint does too.
    text_tables = [
        ontology.concepts.select("label", "definition"),
        ontology.names,
        ontology.get_preferred_texts(_DESCRIPTION_ROLES),
    ]
    is_reproducible_from_files = ontology.excluded_iris is None or bool(ontology.root_iris)
    source = {
        "files": list(ontology.checksums) if is_reproducible_from_files else [],
        "root": " ".join(ontology.root_iris) or None,
        "language": ontology.language,
    }
    return ModelOrigin(_compute_fingerprint(ontology, text_tables), len(ontology), source)


def _compute_fingerprint_v1(ontology: Ontology) -> str:
    texts = ontology.get_preferred_texts([*NAME_ROLES, *_DESCRIPTION_ROLES]).select("concept", "role", "text")
    return _compute_fingerprint(ontology, [texts])


def _compute_fingerprint(ontology: Ontology, text_tables: Iterable[pl.DataFrame]) -> str:
    """Return a SHA-256 of the tables as CSV, which is stable across machines and library versions."""
    tables = (
        ontology.concepts.select("iri"),
        *text_tables,
        ontology.inferred_edges.select("source", "target", "kind", pl.col("relation").cast(pl.String).fill_null("")),
        ontology.equivalences.select("first", "second"),
        ontology.instances.select("concept", "name"),
    )
    digest = hashlib.sha256()
    for table in tables:
        digest.update(table.write_csv(quote_style="non_numeric").encode())
    return digest.hexdigest()


def _is_same_hierarchy(left: Hierarchy, right: Hierarchy) -> bool:
    return all(
        np.array_equal(getattr(left.parents, attribute), getattr(right.parents, attribute))
        for attribute in ("indptr", "indices")
    )
