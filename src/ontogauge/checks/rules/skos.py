"""The integrity conditions of the SKOS Reference, cited by their numbers."""

from collections.abc import Iterator

import polars as pl

from ontogauge.checks.registry import build_findings
from ontogauge.checks.rules.context import RuleContext, is_in
from ontogauge.ontology.vocabulary import SKOS

_LABEL_PROPERTIES = [SKOS + name for name in ("prefLabel", "altLabel", "hiddenLabel")]  # In order of precedence.
_INEXACT_MATCH_PROPERTIES = [SKOS + name for name in ("broadMatch", "narrowMatch", "relatedMatch")]
_DISJOINT_CLASS_BY_TYPE = {
    "Concept": "Concept",
    "ConceptScheme": "ConceptScheme",
    "Collection": "Collection",
    "OrderedCollection": "Collection",
}
_IRI = pl.col("iri")
_TEXT = pl.col("text")
_PROPERTY = pl.col("property")


def check_skos(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of the SKOS integrity conditions, or nothing if there are no SKOS concepts."""
    concept_iris = context.ontology.concepts.filter("declared", kind="skos")["iri"]
    if len(concept_iris):
        yield from _check_labels(context, concept_iris)
        yield _find_related_ancestors(context)
        yield _find_mapping_conflicts(context)
        yield _find_type_conflicts(context, concept_iris)


def get_top_concepts(context: RuleContext) -> pl.Series:
    """Return the IRIs of the top concepts of all concept schemes."""
    return pl.concat(
        [context.get_annotations(SKOS + "topConceptOf")["iri"], context.get_annotations(SKOS + "hasTopConcept")["text"]]
    )


def _check_labels(context: RuleContext, concept_iris: pl.Series) -> Iterator[pl.DataFrame]:
    """Check S13 (the label properties are pairwise disjoint) and S14 (one `prefLabel` per language)."""
    labels = context.get_annotations(*_LABEL_PROPERTIES).filter(is_in(concept_iris)).drop_nulls("language")
    rank = _PROPERTY.replace_strict(_LABEL_PROPERTIES, range(len(_LABEL_PROPERTIES)))
    repeated_labels = labels.filter(rank > rank.min().over("iri", "text", "language"))
    property_curie = context.to_curie("property")
    yield build_findings("skos_label_clash", repeated_labels, property_curie, _TEXT, "again as " + property_curie)
    preferred_labels = labels.filter(property=_LABEL_PROPERTIES[0])
    multiple_labels = preferred_labels.filter(_TEXT.n_unique().over("iri", "language") > 1)
    yield build_findings("multiple_labels", multiple_labels, "skos:prefLabel", _TEXT)


def _find_related_ancestors(context: RuleContext) -> pl.DataFrame:
    """Check S27: `related` is disjoint with `broaderTransitive`."""
    ontology = context.ontology
    related = ontology.edges.filter(pl.col("source") != pl.col("target"), kind="related").select("source", "target")
    edges = pl.concat([related, related.select(source="target", target="source")])
    if edges.height:
        edges = edges.filter(ontology.hierarchy.is_descendant_of(*(endpoints.to_numpy() for endpoints in edges)))
    rows = pl.DataFrame({"iri": ontology.iris[edges["source"]], "text": ontology.ids[edges["target"]]})
    return build_findings("skos_related_and_broader", rows, "skos:related", _TEXT)


def _find_mapping_conflicts(context: RuleContext) -> pl.DataFrame:
    """Check S46: `exactMatch` is disjoint with `broadMatch`, `narrowMatch` and `relatedMatch`, in both directions."""
    unordered_pair = [pl.min_horizontal(_IRI, _TEXT).alias("first"), pl.max_horizontal(_IRI, _TEXT).alias("second")]
    exact_matches, inexact_matches = (
        context.get_annotations(*properties).with_columns(unordered_pair)
        for properties in ([SKOS + "exactMatch"], _INEXACT_MATCH_PROPERTIES)
    )
    conflicts = inexact_matches.join(exact_matches, on=["first", "second"], how="semi")
    return build_findings("skos_mapping_clash", conflicts, context.to_curie("property"), context.to_curie("text"))


def _find_type_conflicts(context: RuleContext, concept_iris: pl.Series) -> pl.DataFrame:
    """Check S9 and S37: `Concept`, `ConceptScheme` and `Collection` are pairwise disjoint."""
    assertions = context.ontology.axioms.filter(kind="ClassAssertion")
    skos_type = _TEXT.str.extract(rf"^ClassAssertion\(<{pl.escape_regex(SKOS)}(\w+)>")
    types = assertions.select(
        iri="subject", kind=skos_type.replace_strict(_DISJOINT_CLASS_BY_TYPE, default=None)
    ).drop_nulls()
    types = pl.concat([types, concept_iris.to_frame().with_columns(kind=pl.lit("Concept"))]).unique()
    conflicts = types.filter(_IRI.is_duplicated()).group_by("iri").agg(("skos:" + pl.col("kind")).sort().alias("kinds"))
    return build_findings("skos_type_clash", conflicts, "rdf:type", pl.col("kinds").list.join(" and "))
