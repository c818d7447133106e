"""Rules on the ontology header, on identifiers, and on the declarations that the OBO conventions require."""

from collections.abc import Iterator

import polars as pl

from ontogauge.checks.registry import build_findings, get_ontology_subject
from ontogauge.checks.rules.context import RuleContext, is_in
from ontogauge.ontology import vocabulary
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY

_SCHEMA_ORG_PREFIXES = ("http://schema.org/", "https://schema.org/")
# OBO requires the Dublin Core title and description, and dcterms:license. Other conventions also accept these.
_ALTERNATIVE_HEADER_PROPERTIES = {
    "title": (vocabulary.LABEL, vocabulary.SKOS + "prefLabel", *(prefix + "name" for prefix in _SCHEMA_ORG_PREFIXES)),
    "description": (
        vocabulary.DCTERMS + "abstract",
        vocabulary.RDFS + "comment",
        vocabulary.SKOS + "definition",
        vocabulary.SKOS + "scopeNote",
        *(prefix + "description" for prefix in _SCHEMA_ORG_PREFIXES),
    ),
    "license": (
        vocabulary.DC + "rights",
        vocabulary.DCTERMS + "rights",
        *(prefix + "license" for prefix in _SCHEMA_ORG_PREFIXES),
    ),
}
_CURIE_PATTERN = r"^[A-Za-z_][A-Za-z0-9_.-]*[A-Za-z0-9_]:\S+$"
_INVALID_OBO_PREFIXES = ("https://purl.obolibrary.org/obo/", "http://purl.org/obo/", "http://www.obofoundry.org/")
_HAS_SYNONYM_TYPE = vocabulary.OBO_IN_OWL + "hasSynonymType"
_IRI = pl.col("iri")
_TEXT = pl.col("text")


def check_metadata(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of the rules on the header, xrefs, entity IRIs, subsets and synonym types."""
    yield from _check_header(context)
    invalid_xrefs = context.texts_by_role["xref"].filter(~_TEXT.str.contains(_CURIE_PATTERN))
    yield build_findings("invalid_xref", invalid_xrefs, context.to_curie("property"), _TEXT)
    yield from _check_entity_iris(context)
    is_local = context.scope.is_local(_IRI)
    subsets = context.get_annotations(vocabulary.OBO_IN_OWL + "inSubset").filter(is_local)
    yield _find_missing_declarations("missing_subset_declaration", context, subsets, "SubsetProperty")
    annotated_assertions = context.annotations.drop_nulls("annotations").filter(is_local)
    synonym_types = annotated_assertions.select(
        "iri", text=pl.col("annotations").str.extract_all(f"<{_HAS_SYNONYM_TYPE}> <[^>]*>")
    )
    synonym_types = synonym_types.explode("text").drop_nulls().with_columns(_TEXT.str.extract("<([^>]*)>$"))
    yield _find_missing_declarations("missing_synonymtype_declaration", context, synonym_types, "SynonymTypeProperty")


def _check_header(context: RuleContext) -> Iterator[pl.DataFrame]:
    header, subject = context.ontology.header, pl.DataFrame({"iri": [get_ontology_subject(context.ontology)]})
    header_properties = context.annotations.filter(iri=header.iri or ANONYMOUS_ONTOLOGY)["property"]
    for field_name, alternatives in _ALTERNATIVE_HEADER_PROPERTIES.items():
        is_present = bool((getattr(header, field_name) or "").strip())
        if not context.is_obo:
            is_present |= header_properties.is_in(alternatives).any()
        elif field_name == "license":
            is_present &= vocabulary.DCTERMS + field_name in header_properties
        if not is_present:
            yield build_findings(f"missing_ontology_{field_name}", subject, f"dc:{field_name}")


def _check_entity_iris(context: RuleContext) -> Iterator[pl.DataFrame]:
    ontology = context.ontology
    entities = ontology.declarations.filter(imported=False).select("iri", text=pl.col("kind").cast(pl.String))
    entities = pl.concat([entities, pl.DataFrame({"iri": [get_ontology_subject(ontology)], "text": ["Ontology"]})])
    entity_type = "owl:" + _TEXT.replace("DataProperty", "DatatypeProperty")
    has_invalid_prefix = pl.any_horizontal(_IRI.str.starts_with(prefix) for prefix in _INVALID_OBO_PREFIXES)
    yield build_findings("invalid_entity_uri", entities.filter(has_invalid_prefix), "", entity_type)

    rule = "illegal_use_of_built_in_vocabulary"
    yield build_findings(rule, entities.filter(iri=vocabulary.TYPE), "rdf:type", entity_type)
    type_annotations = context.annotations.filter(iri=vocabulary.TYPE, imported=False)
    yield build_findings(rule, type_annotations, context.to_curie("property"), _TEXT)
    yield build_findings(rule, context.get_axioms_about(pl.Series([vocabulary.TYPE])), "", pl.col("kind"))


def _find_missing_declarations(
    rule: str, context: RuleContext, usages: pl.DataFrame, parent_property: str
) -> pl.DataFrame:
    """Report the IRIs in `usages` that are not declared as sub-properties of `parent_property`.

    `usages` has the referencing entity in `iri` and the referenced IRI, which becomes the subject, in `text`.
    """
    undeclared_usages = usages.filter(~is_in(context.get_subproperties(parent_property), "text"))
    rows = undeclared_usages.group_by(iri=_TEXT).agg(referrer=_IRI.min())
    return build_findings(rule, rows, "rdfs:subPropertyOf", note="used by " + context.to_curie("referrer"))
