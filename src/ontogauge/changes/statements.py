"""The statements that only one of two releases contains, each classified by subject and aspect."""

import polars as pl

from ontogauge.changes.conversion_artifacts import drop_conversion_artifacts
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY
from ontogauge.ontology.model import NAME_ROLES, Ontology
from ontogauge.ontology.vocabulary import OWL, RESOURCE_TEXT_PREDICATES, SKOS

HEADER_SUBJECT = ANONYMOUS_ONTOLOGY
"""The subject of all header statements, independent of the ontology IRI."""

STATEMENT_SCHEMA = {
    "subject": pl.String,  # Null for a general axiom.
    "aspect": pl.String,  # Such as label, synonym, parent or relation; see `_classify_axiom_aspect`.
    "property": pl.String,  # The annotation property, or the property of a restriction.
    "value": pl.String,  # An annotation value, or an axiom in functional syntax.
    "language": pl.String,
    "datatype": pl.String,
    "annotations": pl.String,
    "qualifier": pl.String,  # Such as the scope of a synonym.
    "is_axiom": pl.Boolean,
    "imported": pl.Boolean,
}
SYMMETRIC_AXIOM_KINDS = (
    "EquivalentClasses",
    "DisjointClasses",
    "EquivalentObjectProperties",
    "DisjointObjectProperties",
    "InverseObjectProperties",
    "SameIndividual",
    "DifferentIndividuals",
)
_MAX_SUBJECTS_PER_AXIOM = 20  # A symmetric axiom with more operands is listed only under the first.
_KIND = pl.col("kind")
_TEXT = pl.col("text")
_PROPERTY = pl.col("property")
HAS_IRI_VALUE = pl.col("language").is_null() & ~pl.col("value").str.contains(r"^[\[(]")


def diff_statements(old: Ontology, new: Ontology) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the statements that are only in `old` and those that are only in `new`, in `STATEMENT_SCHEMA`."""
    old_tables, new_tables = (
        (_normalize_header_annotations(ontology), ontology.axioms, ontology.declarations) for ontology in (old, new)
    )
    removed_tables, added_tables = zip(*map(_diff_rows, old_tables, new_tables), strict=True)
    return (
        drop_conversion_artifacts(_build_statement_table(old, *removed_tables), old, new),
        drop_conversion_artifacts(_build_statement_table(new, *added_tables), new, old),
    )


def _diff_rows(left: pl.DataFrame, right: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows that are only in `left` and those that are only in `right`, ignoring the `imported` column."""
    # Rows are compared by 64-bit hash: among 1e9 rows, a changed row collides with probability about 1e-10.
    left_hashes, right_hashes = (table.drop("imported").hash_rows() for table in (left, right))
    return (
        left.filter(~left_hashes.is_in(right_hashes.implode())),
        right.filter(~right_hashes.is_in(left_hashes.implode())),
    )


def _build_statement_table(
    ontology: Ontology, annotations: pl.DataFrame, axioms: pl.DataFrame, declarations: pl.DataFrame
) -> pl.DataFrame:
    tables = [
        pl.DataFrame(schema=STATEMENT_SCHEMA),
        _convert_annotations(annotations, ontology),
        _convert_axioms(axioms),
        _convert_declarations(declarations),
    ]
    return pl.concat(tables, how="diagonal_relaxed").select(list(STATEMENT_SCHEMA))


def _normalize_header_annotations(ontology: Ontology) -> pl.DataFrame:
    """Return the annotations with `HEADER_SUBJECT` for the ontology IRI, plus one row that holds that IRI.

    A new ontology IRI is then one change, not a change of every header annotation.
    """
    if (iri := ontology.header.iri) is None:
        return ontology.annotations
    iri_statement = pl.DataFrame(
        {"subject": HEADER_SUBJECT, "property": OWL + "ontologyIRI", "value": iri, "imported": False}
    )
    annotations = ontology.annotations.with_columns(pl.col("subject").replace(iri, HEADER_SUBJECT))
    return pl.concat([annotations, iri_statement], how="diagonal_relaxed")


def _convert_annotations(annotations: pl.DataFrame, ontology: Ontology) -> pl.DataFrame:
    role_by_property = {iri: role for role, properties in ontology.text_properties.items() for iri in properties}
    role = _PROPERTY.replace_strict(
        role_by_property | {SKOS + "broader": "parent"}, default="annotation", return_dtype=pl.String
    )
    is_synonym = role.is_in(NAME_ROLES[1:])
    text_properties = [iri for iri, role in role_by_property.items() if role != "xref"]
    statements = _resolve_reified_texts(annotations, ontology, text_properties).with_columns(
        aspect=pl.when(is_synonym).then(pl.lit("synonym")).otherwise(role),
        qualifier=pl.when(is_synonym).then(role),
        is_axiom=False,
    )
    # skos:narrower is the inverse of skos:broader, so list it under the child.
    is_narrower = (_PROPERTY == SKOS + "narrower") & HAS_IRI_VALUE
    inverted_statements = statements.filter(is_narrower).with_columns(
        subject="value", value="subject", aspect=pl.lit("parent"), qualifier=pl.lit("as skos:narrower")
    )
    return pl.concat([statements.remove(is_narrower), inverted_statements])


def _resolve_reified_texts(annotations: pl.DataFrame, ontology: Ontology, text_properties: list[str]) -> pl.DataFrame:
    """Attribute the literal of a label or definition resource, as in SKOS-XL, to the term that links to it."""
    links = ontology.annotations.filter(HAS_IRI_VALUE, _PROPERTY.is_in(text_properties))
    is_reified_text = _PROPERTY.is_in(RESOURCE_TEXT_PREDICATES) & pl.col("subject").is_in(links["value"].implode())
    reified_texts = annotations.filter(is_reified_text).drop("property").rename({"subject": "resource"})
    reified_texts = reified_texts.join(links.select("subject", "property", resource="value").unique(), on="resource")
    return pl.concat([annotations.remove(is_reified_text), reified_texts.select(annotations.columns)])


def _convert_axioms(axioms: pl.DataFrame) -> pl.DataFrame:
    """Convert `axioms` to statements. A symmetric axiom of named entities gives one statement per operand."""
    has_named_operands = _TEXT.str.contains(rf"^\w+\((<[^<>]*> ?){{2,{_MAX_SUBJECTS_PER_AXIOM}}}\)$")
    operands = _TEXT.str.extract_all("<[^<>]*>").list.eval(pl.element().str.strip_chars("<>"))
    is_symmetric = _KIND.is_in(SYMMETRIC_AXIOM_KINDS) & has_named_operands
    subjects = pl.when(is_symmetric).then(operands).otherwise(pl.concat_list("subject"))
    restriction_property = _TEXT.str.extract(r"^SubClassOf\(<[^<>]*> \w+\((?:\d+ )?<([^<>]*)>")
    return axioms.select(
        "annotations",
        "imported",
        subject=subjects,
        aspect=_classify_axiom_aspect(has_named_operands),
        property=restriction_property,
        value=_TEXT,
        is_axiom=True,
    ).explode("subject")


def _classify_axiom_aspect(has_named_operands: pl.Expr) -> pl.Expr:
    """Return an expression for the aspect of an axiom: the first whose condition holds, or "axiom"."""
    is_subclass, is_equivalence = _KIND == "SubClassOf", _KIND == "EquivalentClasses"
    conditions = {
        "general axiom": pl.col("subject").is_null(),
        "parent": is_subclass & has_named_operands,
        "relation": is_subclass & _TEXT.str.contains(r"^\w+\(<[^<>]*> \w+(From|Value|Self|Cardinality)\("),
        "equivalent class": is_equivalence & has_named_operands,
        "logical definition": is_equivalence,
        "disjointness": _KIND.str.starts_with("Disjoint"),
    }
    return pl.coalesce(
        *(pl.when(condition).then(pl.lit(aspect)) for aspect, condition in conditions.items()), pl.lit("axiom")
    )


def _convert_declarations(declarations: pl.DataFrame) -> pl.DataFrame:
    return declarations.select("imported", subject="iri", aspect=pl.lit("declaration"), value=_KIND, is_axiom=False)
