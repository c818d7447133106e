"""Filter for statements that are artifacts of converting an ontology to another syntax."""

import polars as pl

from ontogauge.changes.terms import get_alternative_ids
from ontogauge.ontology import vocabulary
from ontogauge.ontology.ids import is_builtin_iri
from ontogauge.ontology.model import Ontology

_SUBJECT = pl.col("subject")
_ASPECT = pl.col("aspect")
_OBO_TAG_IRIS = [vocabulary.DEFINITION, vocabulary.REPLACED_BY, vocabulary.OBSOLESCENCE_REASON, vocabulary.TERMS_MERGED]
_MERGE_PROPERTIES = [vocabulary.OWL + "deprecated", vocabulary.REPLACED_BY, vocabulary.OBSOLESCENCE_REASON]


def drop_conversion_artifacts(statements: pl.DataFrame, ontology: Ontology, other: Ontology) -> pl.DataFrame:
    """Drop the `statements`, all in `ontology` but not in `other`, that result from their different syntaxes."""
    if ontology.syntax == other.syntax or statements.is_empty():
        return statements
    # Serializers declare every entity that is used.
    is_declaration = _ASPECT == "declaration"
    is_built_in = is_builtin_iri(_SUBJECT) | _SUBJECT.is_in(_OBO_TAG_IRIS)
    is_used = _SUBJECT.is_in(_collect_used_iris(other).implode()) & (pl.col("value") != "Class")
    statements = statements.remove(is_declaration, is_built_in | is_used)
    if other.syntax != "obo":
        return statements
    # The OBO-to-OWL mapping labels the properties for OBO tags, and creates a stub class per alternative id.
    is_alternative_id = _SUBJECT.is_in(get_alternative_ids(other)["iri"].implode())
    is_stub = is_alternative_id & ~_SUBJECT.is_in(other.declarations["iri"].implode())
    return statements.remove(
        is_built_in & (_ASPECT == "label") | is_stub & (is_declaration | pl.col("property").is_in(_MERGE_PROPERTIES))
    )


def _collect_used_iris(ontology: Ontology) -> pl.Series:
    """Return the IRIs in axioms, axiom annotations and declarations, and annotation subjects, properties and types."""
    axiom_annotations = pl.concat([ontology.annotations["annotations"], ontology.axioms["annotations"]]).unique()
    bracketed_iris = pl.concat([ontology.axioms["text"], axiom_annotations]).str.extract_all("<[^<>]*>").explode()
    annotation_iris = [ontology.annotations[column].unique() for column in ("subject", "property", "datatype")]
    return pl.concat(
        [bracketed_iris.str.strip_chars("<>"), ontology.declarations["iri"], *annotation_iris]
    ).drop_nulls()
