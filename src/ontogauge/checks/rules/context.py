"""The input of the rules: an ontology's entities and texts, interpreted according to its conventions."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ontogauge.checks.scope import LocalScope
from ontogauge.ontology import vocabulary
from ontogauge.ontology.ids import OBO
from ontogauge.ontology.model import TEXT_ROLE, Ontology

_SYNONYM_PROPERTIES = {
    scope: f"{vocabulary.OBO_IN_OWL}has{scope.title()}Synonym" for scope in ("exact", "related", "narrow", "broad")
}
# The only text properties that OBO tools recognize. Under other conventions, all texts of a role get its first one.
_OBO_PROPERTIES_BY_ROLE = {
    "label": (vocabulary.LABEL,),
    **{scope: (iri,) for scope, iri in _SYNONYM_PROPERTIES.items()},
    "exact": (_SYNONYM_PROPERTIES["exact"], OBO + "IAO_0000118"),
    "definition": (vocabulary.DEFINITION, OBO + "IAO_0000600"),
    "comment": (vocabulary.RDFS + "comment",),
    "xref": (vocabulary.OBO_IN_OWL + "hasDbXref",),
}
# Axiom kinds that are also asserted about external entities, so they reference their subject without describing it.
_REFERENCE_ONLY_AXIOM_PATTERN = (
    r"^(Equivalent|DisjointClasses|Same|Different|Inverse|ClassAssertion|[A-Za-z]+(Object|Data)Property$)"
)
_BLANK_OR_BUILT_IN_PATTERN = f"^(_:|{vocabulary.RDFS}|{vocabulary.OWL})"
_IRI = pl.col("iri")
_PROPERTY = pl.col("property")


def is_in(values: pl.Series, column: str = "iri") -> pl.Expr:
    """Return an expression that tests whether `column` is in `values`."""
    return pl.col(column).is_in(values.implode())


@dataclass(frozen=True, eq=False)
class RuleContext:
    """An ontology with the check options, and cached views of it that several rules use.

    Attributes:
        is_obo: Whether the OBO conventions apply. They check every entity that the file describes; other
            conventions check only active classes, SKOS concepts and properties.
        enabled_rules: Names of the enabled rules. Findings of other rules are discarded, so need not be computed.
    """

    ontology: Ontology
    scope: LocalScope
    is_obo: bool
    enabled_rules: Collection[str]

    def to_curie(self, column: str) -> pl.Expr:
        """Return an expression that compresses the IRIs in `column` to CURIEs."""
        return pl.col(column).map_batches(self.ontology.prefixes.compress_iris, pl.String)

    @cached_property
    def annotations(self) -> pl.DataFrame:
        """`Ontology.annotations`, with `subject` renamed to `iri` and `value` to `text`."""
        return self.ontology.annotations.rename({"subject": "iri", "value": "text"})

    def get_annotations(self, *properties: str) -> pl.DataFrame:
        """Return the rows of `annotations` that have one of `properties` and whose subject is not a blank node."""
        return self.annotations.filter(_PROPERTY.is_in(properties)).filter(~_IRI.str.starts_with("_:"))

    def get_axioms_about(self, iris: pl.Series) -> pl.DataFrame:
        """Return `kind`, `text` and `iri` of the axioms whose subject is in `iris`."""
        return self.ontology.axioms.select("kind", "text", iri="subject").filter(is_in(iris))

    def get_subproperties(self, parent_property: str) -> pl.Series:
        """Return the IRIs declared under `parent_property`, an oboInOwl local name such as `SubsetProperty`."""
        axioms = self.ontology.axioms.filter(pl.col("kind") != "SubClassOf")
        return axioms.filter(pl.col("text").str.ends_with(f" <{vocabulary.OBO_IN_OWL}{parent_property}>)"))["subject"]

    @cached_property
    def deprecated_iris(self) -> pl.Series:
        """The IRIs of deprecated entities. The OBO conventions require the flag to be an xsd:boolean."""
        flags = self.get_annotations(vocabulary.OWL + "deprecated").filter(pl.col("text").is_in(["true", "1"]))
        if self.is_obo:
            return flags.filter(datatype=vocabulary.XSD + "boolean")["iri"]
        ontology = self.ontology
        return pl.concat([flags["iri"], ontology.deprecated["iri"], ontology.properties.filter("deprecated")["iri"]])

    @cached_property
    def described_entities(self) -> pl.DataFrame:
        """The `iri` of each active local entity that has an annotation or axiom other than its declaration."""
        ontology = self.ontology
        concepts, properties = ontology.concepts.filter("declared"), ontology.properties
        annotated = self.annotations.select(_IRI.filter(_IRI.ne_missing(_IRI.shift())))
        if ontology.syntax == "obo":  # OBO tools load the id of every stanza as an annotation.
            subjects = pl.concat(
                [concepts.select("iri"), properties.filter(pl.col("kind") != "annotation").select("iri")]
            )
        else:
            is_reference_only = pl.col("kind").str.contains(_REFERENCE_ONLY_AXIOM_PATTERN)
            subjects = ontology.axioms.filter(~is_reference_only).select(iri="subject")
        entities = pl.concat([annotated, subjects.join(annotated, on="iri", how="anti").unique()])
        if not self.is_obo:
            entities = entities.filter(is_in(pl.concat([concepts["iri"], properties["iri"]])))
        is_entity = ~_IRI.str.contains(_BLANK_OR_BUILT_IN_PATTERN) & _IRI.ne_missing(ontology.header.iri)
        return entities.filter(self.scope.is_local(_IRI), is_entity, ~is_in(self.deprecated_iris))

    @cached_property
    def texts_by_role(self) -> dict[str, pl.DataFrame]:
        """Per role, `iri`, `property`, `text`, `language` and `is_active` of all entities, grouped by `iri`."""
        if self.is_obo:
            is_string_literal = pl.col("language").is_not_null()
            tables = {
                role: self.get_annotations(*properties).filter(is_string_literal)
                for role, properties in _OBO_PROPERTIES_BY_ROLE.items()
            }
        else:
            texts = self._collect_loaded_texts()
            tables = {
                role: texts.filter(role=role).with_columns(property=pl.lit(_OBO_PROPERTIES_BY_ROLE[role][0]))
                for role in TEXT_ROLE.categories
            }
        columns, is_active = ("iri", "property", "text", "language"), ~is_in(self.deprecated_iris)
        return {role: table.select(*columns, is_active=is_active) for role, table in tables.items()}

    def _collect_loaded_texts(self) -> pl.DataFrame:
        """Return the texts of declared concepts and active properties, with the roles that the loader assigned."""
        ontology = self.ontology
        concept_texts = ontology.texts.with_columns(ontology.concepts["iri", "declared"][ontology.texts["concept"]])
        property_texts = ontology.property_texts.with_columns(
            ontology.properties["iri"][ontology.property_texts["property"]]
        )
        tables = (concept_texts.filter("declared"), property_texts.filter(~is_in(self.deprecated_iris)))
        return pl.concat(table.select("iri", "role", "text", "language") for table in tables)
