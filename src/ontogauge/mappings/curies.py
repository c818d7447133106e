"""Conversion of ids to CURIEs, the only ids that SSSOM allows."""

import itertools
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import polars as pl

from ontogauge.mappings.mapping_set import MappingSet, join_multivalued
from ontogauge.mappings.vocabulary import BUILT_IN_PREFIXES, DEFAULT_PREFIXES, REFERENCE_SLOTS
from ontogauge.ontology.ids import OBO, WELL_KNOWN_PREFIXES, PrefixMap

_PREFIX_PATTERN = r"^([^:]*):"
_IRI_STOP_WORD_PATTERN = "https?|www|com|org|net|owl|rdf|ttl|obo|xml|ontology|urn|file|tag|mailto|doi"


def generate_curies(
    iris: pl.Series, known_prefixes: Mapping[str, str], declared_prefixes: Mapping[str, str] | None = None
) -> tuple[pl.Series, dict[str, str]]:
    """Return a CURIE for each of `iris`, and the prefixes that they use, except the built-in ones.

    A prefix is taken from `declared_prefixes`, else from `known_prefixes`, else generated.
    """
    declared_prefixes = declared_prefixes or {}
    known_prefixes = {
        **{prefix: iri for prefix, iri in known_prefixes.items() if iri not in declared_prefixes.values()},
        **declared_prefixes,
    }
    valid_prefixes = {prefix: iri for prefix, iri in known_prefixes.items() if re.fullmatch(r"[A-Za-z][\w.-]*", prefix)}
    converter = PrefixMap(valid_prefixes | BUILT_IN_PREFIXES)
    compressed = converter.compress_iris(iris)
    is_curie = (
        (compressed != iris) & (converter.expand_curies(compressed) == iris) & ~compressed.str.contains(r"[|#/\s]")
    )
    table = pl.DataFrame({"iri": iris, "compressed": compressed}).with_columns(
        prefix=pl.when(is_curie).then(pl.col("compressed").str.extract(_PREFIX_PATTERN)),
        namespace=pl.when(~is_curie).then(
            pl.col("iri").str.extract(r"^(.*[#/:|\s])[^#/:|\s]+[#/]?$").fill_null(pl.col("iri"))
        ),
    )
    used_prefixes = {
        prefix: converter.namespaces.get(prefix, f"{OBO}{prefix}_") for prefix in table["prefix"].drop_nulls().unique()
    }
    for namespace in sorted(set(table["namespace"].drop_nulls()) - set(used_prefixes.values())):
        candidates = (prefix for prefix, iri in (DEFAULT_PREFIXES | valid_prefixes).items() if iri == namespace)
        prefix = next((prefix for prefix in candidates if valid_prefixes.get(prefix, namespace) == namespace), None)
        used_prefixes[prefix or generate_prefix(namespace, {*used_prefixes, *valid_prefixes})] = namespace
    assigned_prefix = pl.col("namespace").replace_strict(
        {namespace: prefix for prefix, namespace in sorted(used_prefixes.items())}, default=None, return_dtype=pl.String
    )
    generated_curie = assigned_prefix + ":" + pl.col("iri").str.strip_prefix(pl.col("namespace"))
    curie_map = {prefix: namespace for prefix, namespace in used_prefixes.items() if prefix not in BUILT_IN_PREFIXES}
    return table.select(pl.coalesce(generated_curie, "compressed")).to_series(), curie_map


def generate_prefix(namespace: str, used_prefixes: Collection[str]) -> str:
    """Return the last token of `namespace` that is not a stop word, with a numeric suffix if that prefix is in use."""
    tokens = re.findall(r"[A-Za-z](?:[A-Za-z0-9]+|(?=_$))", namespace)
    stem = next((token for token in reversed(tokens) if not re.fullmatch(_IRI_STOP_WORD_PATTERN, token.lower())), "ns")
    reserved_prefixes = {
        prefix.lower() for prefix in (*used_prefixes, *WELL_KNOWN_PREFIXES, *BUILT_IN_PREFIXES, *DEFAULT_PREFIXES)
    }
    numbered_stems = (f"{stem}{number}" for number in itertools.count(2))
    return next(prefix for prefix in itertools.chain([stem], numbered_stems) if prefix.lower() not in reserved_prefixes)


def convert_ids_to_curies(mappings: MappingSet, fallback_prefixes: Mapping[str, str]) -> MappingSet:
    """Return `mappings` with every id a CURIE and every prefix declared, from `fallback_prefixes` where necessary."""
    ids = _collect_ids(mappings)
    known_prefixes = {**fallback_prefixes, **mappings.prefixes}
    id_prefixes = ids.str.extract(_PREFIX_PATTERN)
    is_unexpanded = PrefixMap(known_prefixes).expand_curies(ids) == ids
    is_iri = is_unexpanded & id_prefixes.is_not_null() & ~id_prefixes.is_in(list(known_prefixes))
    namespace_by_prefix = WELL_KNOWN_PREFIXES | DEFAULT_PREFIXES | known_prefixes
    declared_prefixes = {
        prefix: namespace_by_prefix.get(prefix) or f"{OBO}{prefix}_"
        for prefix in id_prefixes.filter(~is_iri).drop_nulls().unique().sort()
        if prefix not in BUILT_IN_PREFIXES
    } | dict(mappings.prefixes)
    iris = ids.filter(is_iri)
    curies, new_prefixes = generate_curies(iris, known_prefixes, declared_prefixes)
    mappings = _transform_ids(mappings, lambda values: values.replace(iris, curies))
    return replace(mappings, prefixes=declared_prefixes | new_prefixes)


def rename_conflicting_prefixes(mappings: MappingSet, used_prefixes: Mapping[str, str]) -> MappingSet:
    """Rename each prefix of `mappings` that `used_prefixes` binds to a different namespace."""
    prefixes, renames = dict(mappings.prefixes), {}
    for prefix, namespace in mappings.prefixes.items():
        if used_prefixes.get(prefix, namespace) != namespace:
            aliases = (alias for alias, iri in used_prefixes.items() if iri == namespace and alias not in prefixes)
            renames[prefix] = next(aliases, None) or generate_prefix(namespace, {*used_prefixes, *prefixes})
            prefixes[renames[prefix]] = prefixes.pop(prefix)
    if not renames:
        return mappings

    def rename_prefixes(ids: pl.Expr) -> pl.Expr:
        prefix = ids.str.extract(_PREFIX_PATTERN)
        return (prefix.replace(renames) + ids.str.strip_prefix(prefix)).fill_null(ids)

    return replace(_transform_ids(mappings, rename_prefixes), prefixes=prefixes)


def _collect_ids(mappings: MappingSet) -> pl.Series:
    """Return the sorted distinct ids in the `REFERENCE_SLOTS` of the table and the metadata."""
    table, metadata = mappings.table, mappings.metadata
    metadata_ids = pl.Series(
        [join_multivalued(metadata[slot]) for slot in REFERENCE_SLOTS if metadata.get(slot)], dtype=pl.String
    )
    id_columns = [
        column if _is_endpoint_slot(column.name) else column.unique().str.split("|").explode()
        for column in (metadata_ids, *(table[slot] for slot in REFERENCE_SLOTS if slot in table.columns))
    ]
    return pl.concat([column.alias("id") for column in id_columns]).drop_nulls().unique().sort()


def _transform_ids(mappings: MappingSet, transform: Callable[[pl.Expr], pl.Expr]) -> MappingSet:
    """Apply `transform` to every id in the `REFERENCE_SLOTS` of the table and the metadata."""

    def transform_slot(slot: str) -> pl.Expr:
        if _is_endpoint_slot(slot):
            return transform(pl.col(slot)).alias(slot)
        return pl.col(slot).str.split("|").list.eval(transform(pl.element())).list.join("|")

    metadata = dict(mappings.metadata)
    for slot in filter(metadata.get, REFERENCE_SLOTS):
        new_value = pl.DataFrame({slot: [join_multivalued(metadata[slot])]}).select(transform_slot(slot)).item()
        metadata[slot] = new_value if isinstance(metadata[slot], str) else new_value.split("|")
    table = mappings.table.with_columns(
        transform_slot(slot) for slot in REFERENCE_SLOTS if slot in mappings.table.columns
    )
    return replace(mappings, table=table, metadata=metadata)


def _is_endpoint_slot(slot: str) -> bool:
    """Return whether `slot` is `subject_id` or `object_id`. These are single-valued, so a `|` is part of the IRI."""
    return slot in ("subject_id", "object_id")
