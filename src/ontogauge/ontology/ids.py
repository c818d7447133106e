"""Vectorized conversion between IRIs and CURIEs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

OBO = "http://purl.obolibrary.org/obo/"
WELL_KNOWN_PREFIXES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "oboInOwl": "http://www.geneontology.org/formats/oboInOwl#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
BUILTIN_NAMESPACES = tuple(WELL_KNOWN_PREFIXES[prefix] for prefix in ("owl", "rdf", "rdfs", "skos", "xsd", "oboInOwl"))
_FULL_IRI_PATTERN = r"^(?:[A-Za-z][\w+.-]*://|urn:|mailto:|file:|tag:|doi:10\.)"
# The prefix ends at the last underscore if the local id is numeric, otherwise at the first underscore.
_OBO_ID_PATTERN = r"^([A-Za-z][\w.-]*)_([0-9]+)$|^([A-Za-z][A-Za-z0-9.-]*)_#?([^#/]+)$"


@dataclass(frozen=True)
class PrefixMap:
    """The `declared` prefixes of a file, which override the well-known ones. Any other prefix is an OBO id space."""

    declared: Mapping[str, str] = field(default_factory=dict)

    @property
    def namespaces(self) -> dict[str, str]:
        return WELL_KNOWN_PREFIXES | {
            prefix: namespace for prefix, namespace in self.declared.items() if prefix and namespace
        }

    def expand_curies(self, ids: pl.Series) -> pl.Series:
        """Return the IRI of each CURIE in `ids`, such as `GO:0050918`. IRIs and unprefixed ids are unchanged."""
        parts = ids.str.splitn(":", 2).struct.rename_fields(["prefix", "local"]).struct.unnest()
        prefix, local_id = pl.col("prefix"), pl.col("local")
        namespace = prefix.replace_strict(self.namespaces, default=None)
        return parts.select(
            pl.when(local_id.is_null() | pl.lit(ids).str.contains(_FULL_IRI_PATTERN))
            .then(ids)
            .otherwise(pl.coalesce(namespace + local_id, pl.concat_str(pl.lit(OBO), prefix, pl.lit("_"), local_id)))
            .alias(ids.name)
        ).to_series()

    def compress_iris(self, iris: pl.Series) -> pl.Series:
        """Return the CURIE of each of `iris`, or the IRI itself if no prefix applies.

        The longest matching namespace is used. Among prefixes with the same namespace, the well-known one is used.
        """
        # `obo:GO_0050918` is a valid CURIE, but `GO:0050918` is the conventional one.
        prefix_by_namespace = {
            namespace: prefix for prefix, namespace in reversed(self.namespaces.items()) if namespace != OBO
        }
        namespace_pattern = (
            "^(?:" + "|".join(map(pl.escape_regex, sorted(prefix_by_namespace, key=len, reverse=True))) + ")"
        )
        iri, namespace = pl.col("iri"), pl.col("namespace")
        local_id = iri.str.strip_prefix(namespace)
        obo_id = iri.str.strip_prefix(OBO).str.replace(_OBO_ID_PATTERN, "${1}${3}:${2}${4}")
        # If the file binds the id space to another namespace, the OBO id would not expand back to this IRI.
        is_obo_id = obo_id.str.contains(":", literal=True) & ~obo_id.str.contains_any(
            [f"{prefix}:" for prefix in self.namespaces]
        )
        return (
            iris.cast(pl.String)
            .to_frame("iri")
            .lazy()
            .with_columns(namespace=iri.str.extract(namespace_pattern, 0))
            .select(
                pl.when(local_id != "")
                .then(namespace.replace_strict(prefix_by_namespace, default=None) + ":" + local_id)
                .when(iri.str.starts_with(OBO) & is_obo_id)
                .then(obo_id)
                .otherwise(iri)
                .alias(iris.name)
            )
            .collect()
            .to_series()
        )


def extract_local_name(iri: pl.Expr) -> pl.Expr:
    """Return the part of `iri` after the last `#`, `/` or `:`."""
    return iri.str.extract(r"([^#/:]+)[#/:]*$").fill_null(iri)


def is_builtin_iri(iri: pl.Expr) -> pl.Expr:
    """Return whether `iri` is in one of `BUILTIN_NAMESPACES`, as `xsd:string` and `owl:Thing` are."""
    return iri.str.contains("^(?:" + "|".join(map(pl.escape_regex, BUILTIN_NAMESPACES)) + ")")
