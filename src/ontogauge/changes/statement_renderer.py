"""Rendering of statements for display under their subject."""

import polars as pl

from ontogauge.changes.name_resolver import NameResolver, render_entities, render_expressions
from ontogauge.changes.statements import HAS_IRI_VALUE
from ontogauge.ontology import vocabulary
from ontogauge.ontology.model import Ontology

_ASPECT = pl.col("aspect")
_VALUE = pl.col("value")
_PROPERTY_DISPLAY_NAMES = {
    vocabulary.OBO_IN_OWL + "hasDbXref": "xref",
    vocabulary.OBO_IN_OWL + "hasSynonymType": "type",
    vocabulary.OBO_IN_OWL + "hasAlternativeId": "alternative id",
    vocabulary.OBO_IN_OWL + "hasOBONamespace": "namespace",
    vocabulary.OBO_IN_OWL + "inSubset": "subset",
    vocabulary.OBO_IN_OWL + "consider": "consider",
    vocabulary.OBO_IN_OWL + "source": "source",
    vocabulary.REPLACED_BY: "replaced by",
    vocabulary.OBSOLESCENCE_REASON: "obsolescence reason",
}
_ANNOTATION_PATTERN = (
    r'(?s)<(?<property>[^<>]*)> (?:<(?<iri>[^<>]*)>|"(?<literal>(?:[^"\\]|\\.)*)"[^ )]*|(?<other>[^ )]+))'
)
# The subject and the aspect are displayed separately, so for these aspects only the other operand is rendered.
_OPERAND_ONLY_ASPECTS = ["parent", "relation", "equivalent class", "logical definition"]


def render_statements(statements: pl.DataFrame, ontology: Ontology, resolver: NameResolver) -> pl.DataFrame:
    """Add `what` (the aspect or property name) and `display_text` to `statements` of `ontology`.

    `statements` has the columns of `STATEMENT_SCHEMA`.
    """
    axioms, annotations = statements.filter("is_axiom"), statements.filter(~pl.col("is_axiom"))
    rows = pl.concat([_render_axioms(axioms, ontology), _render_annotations(annotations, ontology, resolver)])
    axiom_annotations = _render_axiom_annotations(rows["annotations"], ontology, resolver)
    qualifiers = pl.concat_list(pl.col("qualifier"), axiom_annotations).list.drop_nulls().list.join("; ")
    property_names = _get_property_names(rows["property"], resolver)
    qualified_text = pl.format("{} [{}]", "display_text", qualifiers)
    return rows.with_columns(
        what=pl.when(_ASPECT == "annotation").then(property_names).otherwise(_ASPECT),
        display_text=pl.when(qualifiers == "").then("display_text").otherwise(qualified_text),
    )


def _render_axioms(rows: pl.DataFrame, ontology: Ontology) -> pl.DataFrame:
    operands, subject = _VALUE.str.extract(r"(?s)^\w+\((.*)\)$"), pl.format("<{}>", "subject")
    other_operand = (
        pl.when(operands.str.starts_with(subject))
        .then(operands.str.strip_prefix(subject + " "))
        .otherwise(operands.str.strip_suffix(" " + subject))
    )
    texts = rows.select(pl.when(_ASPECT.is_in(_OPERAND_ONLY_ASPECTS)).then(other_operand).otherwise(_VALUE)).to_series()
    return rows.with_columns(display_text=render_expressions(ontology, texts))


def _render_annotations(rows: pl.DataFrame, ontology: Ontology, resolver: NameResolver) -> pl.DataFrame:
    language_suffix = pl.when(pl.col("language") != "").then("@" + pl.col("language"))
    datatype_suffix = "^^" + resolver.to_curies(rows["datatype"])
    literal = pl.concat_str(pl.format('"{}"', _VALUE), language_suffix, datatype_suffix, ignore_nulls=True)
    is_iri = HAS_IRI_VALUE & (_ASPECT != "declaration")
    entity_names = render_entities(ontology, rows.select(pl.when(is_iri).then(_VALUE)).to_series())
    return rows.with_columns(
        display_text=pl.coalesce(pl.when(pl.col("language").is_not_null()).then(literal), entity_names, _VALUE)
    )


def _get_property_names(iris: pl.Series, resolver: NameResolver) -> pl.Series:
    """Return the name of each property: its entry in `_PROPERTY_DISPLAY_NAMES`, else its label, else its id."""
    labels = resolver.get_labels(iris)
    return iris.replace_strict(_PROPERTY_DISPLAY_NAMES, default=labels.zip_with(labels != "", resolver.to_curies(iris)))


def _render_axiom_annotations(annotations: pl.Series, ontology: Ontology, resolver: NameResolver) -> pl.Series:
    """Render the axiom annotations of each statement as one string, such as `xref PMID:1; type abbreviation`."""
    texts = annotations.drop_nulls().unique().to_frame("text")
    matches = texts.with_columns(match=pl.col("text").str.extract_all(_ANNOTATION_PATTERN)).explode("match")
    matches = matches.with_columns(pl.col("match").str.extract_groups(_ANNOTATION_PATTERN)).unnest("match")
    value = pl.coalesce(
        pl.col("literal").str.replace_all(r'\\(["\\])', "$1"), render_entities(ontology, matches["iri"]), "other"
    )
    rendered = pl.concat_str(_get_property_names(matches["property"], resolver), value, separator=" ")
    joined = matches.select("text", rendered=rendered).group_by("text").agg(pl.col("rendered").str.join("; "))
    return annotations.replace(joined["text"], joined["rendered"])
