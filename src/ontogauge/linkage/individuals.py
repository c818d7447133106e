"""Extract the names, types, links and values of an ontology's individuals for `Entities`."""

import polars as pl

from ontogauge.ontology.ids import extract_local_name, is_builtin_iri
from ontogauge.ontology.model import TEXT_ROLE, Ontology

# Code lists often have the code as label and its meaning as comment: at most six tokens, without a period.
_SHORT_PHRASE_PATTERN = r"^[^\s.]+(?: [^\s.]+){0,5}$"
_NAME_PROPERTY_PATTERN = r"(?i)(?:name|title|label)$"
_PARTIAL_NAME_PATTERN = r"(?i)first|last|given|family|sur|middle|nick|user|file"
_TEXT = pl.col("text")
_ROLE = pl.col("role")


def select_individuals(ontology: Ontology) -> pl.DataFrame:
    """Return the rows of `Ontology.individuals` in the loaded branch, with their row index as `individual`.

    IRIs that also denote a class, a property, a deprecated term or built-in vocabulary are excluded.
    """
    individuals = ontology.individuals.with_row_index("individual")
    is_typed = pl.col("types").list.eval(pl.element().is_in(ontology.iris.implode())).list.any()
    is_untyped = (pl.col("types").list.len() == 0) & (ontology.excluded_iris is None)
    excluded_iris = pl.concat([ontology.iris, ontology.properties["iri"], ontology.deprecated["iri"]])
    return individuals.filter(
        is_typed | is_untyped, ~pl.col("iri").is_in(excluded_iris.implode()), ~is_builtin_iri(pl.col("iri"))
    )


def extract_individual_texts(ontology: Ontology, individuals: pl.DataFrame) -> pl.DataFrame:
    """Return the `Entities.texts` rows of `individuals`, the result of `select_individuals` with an `entity` column.

    Values of name properties, and unique short comments and definitions, become exact synonyms.
    """
    texts = _join_entity_indices(ontology.individual_texts, individuals).select("entity", "role", "text", "language")
    phrases = texts.with_columns(_TEXT.str.strip_chars()).filter(
        _ROLE.is_in(["comment", "definition"]), _TEXT.str.contains(_SHORT_PHRASE_PATTERN)
    )
    phrases = phrases.filter(_TEXT.is_unique())
    property_name = extract_local_name(pl.col("property"))
    name_values = _join_entity_indices(ontology.individual_values, individuals).filter(
        pl.col("language").is_not_null(),
        property_name.str.contains(_NAME_PROPERTY_PATTERN),
        ~property_name.str.contains(_PARTIAL_NAME_PATTERN),
    )
    names = [phrases.drop("role"), name_values.select("entity", text="value", language="language")]
    synonyms = pl.concat(names).with_columns(role=pl.lit("exact", TEXT_ROLE))
    return pl.concat([texts, synonyms.select(texts.columns)])


def extract_individual_links(ontology: Ontology, individuals: pl.DataFrame) -> pl.DataFrame:
    """Return the `Entities.links` rows from `individuals` to their classes and to each other."""
    classes = ontology.concepts.select("iri").with_row_index("target")
    type_links = individuals.select("entity", iri="types").explode("iri").join(classes, on="iri")
    assertions = _join_entity_indices(ontology.individual_values, individuals).filter(pl.col("language").is_null())
    related_links = assertions.join(individuals.select(value="iri", target="entity"), on="value")
    return pl.concat(
        links.select("entity", "target", link_type=pl.lit(link_type))
        for link_type, links in (("type", type_links), ("related", related_links))
    )


def extract_individual_values(ontology: Ontology, individuals: pl.DataFrame) -> pl.DataFrame:
    """Return `entity` and `value` for literal values and for IRI values that are not among `individuals`."""
    assertions = _join_entity_indices(ontology.individual_values, individuals)
    return assertions.filter(~pl.col("value").is_in(individuals["iri"].implode())).select("entity", "value")


def _join_entity_indices(rows: pl.DataFrame, individuals: pl.DataFrame) -> pl.DataFrame:
    return rows.join(individuals.select("individual", "entity"), on="individual", maintain_order="left")
