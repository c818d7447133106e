"""The local scope of an ontology: the entities that its curators maintain, and for which findings are reported."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.ontology.ids import OBO, is_builtin_iri
from ontogauge.ontology.model import Ontology

ALL_PREFIXES = "all"
# The ontology IRI defines the scope only if enough entities have its prefix: one per ten other concepts, clamped to
# [2, 10]. A single mistyped id is then not enough, but a small ontology that has merged a large one is.
_OTHER_CONCEPTS_PER_REQUIRED_MATCH = 10
_MIN_REQUIRED_MATCHES = 2
_MAX_REQUIRED_MATCHES = 10
_VERSION_SEGMENT_PATTERN = r"/v?\d[\d.-]*(?=/)"
_IRI = pl.col("iri")


@dataclass(frozen=True, eq=False)
class LocalScope:
    """The set of local entities: the ontology's own terms, as opposed to imported ones.

    Attributes:
        prefixes: An IRI is local if it starts with one of these.
        exceptions: Further local IRIs. If `prefixes` is empty, these are instead the only IRIs that are not local.
    """

    prefixes: tuple[str, ...]
    exceptions: pl.Series

    def is_local(self, iri: pl.Expr) -> pl.Expr:
        """Return an expression for whether an entity is local.

        Args:
            iri: An expression for the entity's IRI.
        """
        is_exception = iri.is_in(self.exceptions.implode()) if len(self.exceptions) else iri.is_null()
        if not self.prefixes:
            return ~is_exception
        return pl.any_horizontal(is_exception, *(iri.str.starts_with(prefix) for prefix in self.prefixes))


def resolve_local_scope(ontology: Ontology, base_prefixes: str | Sequence[str] = ()) -> LocalScope:
    """Return the scope for `base_prefixes`, each an IRI prefix, an id space such as `GO`, or `all`.

    By default the prefixes are inferred from the ontology IRI. If too few concepts match them, every entity that is
    not imported is local.
    """
    requested_prefixes = [base_prefixes] if isinstance(base_prefixes, str) else base_prefixes
    no_exceptions = ontology.iris.clear()
    if ALL_PREFIXES in requested_prefixes:
        return LocalScope((), no_exceptions)
    if requested_prefixes:
        return LocalScope(tuple(_expand_base_prefix(ontology, prefix) for prefix in requested_prefixes), no_exceptions)
    if prefixes := _infer_base_prefixes(ontology):
        return LocalScope(prefixes, _find_mistyped_iris(ontology, LocalScope(prefixes, no_exceptions)))
    tables = (ontology.concepts, ontology.properties, ontology.deprecated)
    external_iris = pl.concat([table.filter(pl.col("imported") | is_builtin_iri(_IRI))["iri"] for table in tables])
    return LocalScope((), external_iris)


def extract_namespace(iri: pl.Expr) -> pl.Expr:
    """Return the OBO id space of `iri`, as in `obo/GO_`, or else its prefix through the last `#` or `/`."""
    return iri.str.extract(rf"^({pl.escape_regex(OBO)}[^#/]*_|.*[#/])[^#/]*$").fill_null("")


def match_ontology_prefix(ontology: Ontology, iris: pl.Series) -> pl.Series:
    """Return, for each of `iris`, its prefix that derives from the ontology IRI, or null if it has none."""
    ontology_iri = ontology.header.iri
    if ontology_iri is None:
        return iris.clear(len(iris))
    if ontology_iri.startswith(OBO):
        # obo/go.owl, obo/go/subsets/goslim.owl and obo/go-basic.obo all match GO_0008150 and go#part_of.
        ontology_id = re.split(r"[/.#-]", ontology_iri.removeprefix(OBO))[0]
        return iris.str.extract(f"^{pl.escape_regex(OBO)}(?i:{pl.escape_regex(ontology_id)})[_#/]", 0)
    stem = re.sub(r"(\.(owl|rdf|ttl|obo))?[#/]?$", "", ontology_iri)
    stem_pattern = "|".join(map(pl.escape_regex, (stem, re.sub(_VERSION_SEGMENT_PATTERN, "", stem))))
    return iris.str.extract(rf"^(?:{stem_pattern})(?:\.\w+)?[_#/]", 0)


def _expand_base_prefix(ontology: Ontology, prefix: str) -> str:
    iri_prefix = ontology.prefixes.expand_curies(
        pl.Series([prefix if ":" in prefix else prefix.removesuffix("_") + ":"])
    )[0]
    # A mistyped prefix would select no entities, and `--fail-on` would pass silently.
    if not ontology.concepts.filter("declared")["iri"].str.starts_with(iri_prefix).any():
        raise OntogaugeError(
            f"{ontology.source}: no concept has the base prefix {prefix!r}; an example id is {ontology.ids[0]}"
        )
    return str(iri_prefix)


def _infer_base_prefixes(ontology: Ontology) -> tuple[str, ...]:
    """Return the IRI prefixes that derive from the ontology IRI, or () if too few entities have one."""
    concepts = ontology.concepts.select("iri", "declared", "imported").with_columns(is_concept=True)
    properties = ontology.properties.select("iri", "imported").with_columns(declared=True, is_concept=False)
    entities = pl.concat([concepts, properties], how="diagonal")
    prefixes = match_ontology_prefix(ontology, entities["iri"])
    # An unprefixed OBO id expands to `obo/<ontology>#<id>` whatever the id space of the rest, so it is no evidence.
    is_match = prefixes.is_not_null() & ~(prefixes.str.starts_with(OBO) & prefixes.str.ends_with("#"))
    is_declared_in_file = entities["declared"] & ~entities["imported"]
    is_declared_concept = entities["declared"] & entities["is_concept"]
    match_count = int((is_declared_in_file & is_match).sum())
    other_count = int((is_declared_in_file & is_declared_concept & ~is_match).sum())
    required_count = min(
        max(other_count // _OTHER_CONCEPTS_PER_REQUIRED_MATCH, _MIN_REQUIRED_MATCHES), _MAX_REQUIRED_MATCHES
    )
    if not (is_declared_concept & is_match).any() or match_count < min(required_count, other_count):
        return ()
    return tuple(prefixes.drop_nulls().unique().sort())


def _find_mistyped_iris(ontology: Ontology, scope: LocalScope) -> pl.Series:
    """Return the IRIs outside `scope` that are probably mistyped local ones.

    Such a concept is declared in the file itself, has a local parent, and is the only one in its namespace.
    """
    concepts = ontology.concepts.with_row_index("source").with_columns(is_local=scope.is_local(_IRI))
    singletons = concepts.filter("declared", imported=False, is_local=False).filter(extract_namespace(_IRI).is_unique())
    edges = ontology.edges.filter(kind="is_a").join(singletons, on="source")
    return edges.filter(concepts["is_local"].gather(edges["target"]))["iri"]
