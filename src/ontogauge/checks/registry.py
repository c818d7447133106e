"""The rule registry: names, default levels and remedies. Rules that ROBOT also has use its name and level."""

from dataclasses import dataclass

import polars as pl

from ontogauge.ontology.model import Ontology

ERROR = "ERROR"
WARN = "WARN"
INFO = "INFO"
OFF = "OFF"
LEVELS = (ERROR, WARN, INFO)  # In descending severity.
BLANK_NODE = "blank node"
PATH_SEPARATOR = " -> "


@dataclass(frozen=True)
class Rule:
    """A quality-control rule.

    Attributes:
        level: The default level under the OBO conventions.
        non_obo_level: The default level under the OWL and SKOS conventions; None to use `level`.
        skos_level: The default level under the SKOS conventions; None to use the OWL level.
    """

    level: str
    problem: str
    remedy: str
    non_obo_level: str | None = None
    skos_level: str | None = None


# A finding of these rules means that the ontology was only partially loaded, so other findings may be missing.
PARSE_RULES = {
    "conflict_mark": Rule(ERROR, "Marks of an unresolved merge", "Keep one side, and delete the marks."),
    "truncated_file": Rule(ERROR, "The file seems cut off", "Restore its end."),
    "broken_import": Rule(ERROR, "Imports that could not be read", "Restore the file, or correct the catalog."),
    "missing_import": Rule(
        ERROR, "Imports that were not found", "Put each beside the file, or name its copy in catalog-v001.xml."
    ),
    "skipped_stanza": Rule(ERROR, "Stanzas that were not read", "Start each with [Term], [Typedef] or [Instance]."),
    "skipped_line": Rule(ERROR, "Lines that were not read", "Correct or delete each."),
}
# In priority order within each level.
RULES = PARSE_RULES | {
    "inconsistent_ontology": Rule(ERROR, "The ontology is inconsistent", "Remove or correct one of the axioms shown."),
    "unsatisfiable_class": Rule(
        ERROR,
        "Classes that can have no instance",
        "Remove or correct one of the axioms shown; the classes that follow from it go with it.",
    ),
    "subclass_cycle": Rule(ERROR, "Is-a cycles", "Remove an edge of each, or declare its terms equivalent."),
    "disjoint_ancestors": Rule(
        ERROR, "Classes under two disjoint ancestors", "They can have no instance: remove a parent or the disjointness."
    ),
    "skos_related_and_broader": Rule(ERROR, "Concepts related to their own ancestor", "Remove one of the two links."),
    "skos_label_clash": Rule(ERROR, "One text as two kinds of label of a concept", "Keep it as one kind."),
    "skos_mapping_clash": Rule(ERROR, "Exact matches that are also broad, narrow or related", "Keep one of the two."),
    "skos_type_clash": Rule(ERROR, "Things typed as two of concept, scheme and collection", "Give each its own IRI."),
    "deprecated_class_reference": Rule(
        ERROR, "Axioms that name a deprecated class", "Point each at the replacement, or remove it."
    ),
    "deprecated_property_reference": Rule(ERROR, "Uses of a deprecated property", "Use its replacement."),
    "duplicate_label": Rule(
        ERROR,
        "Terms that share a label",
        "Merge them, or give each its own label; a deprecated term's starts with 'obsolete'.",
        skos_level=WARN,
    ),
    "duplicate_definition": Rule(
        ERROR, "Terms that share a definition", "Merge them, or say how they differ.", non_obo_level=WARN
    ),
    "missing_label": Rule(ERROR, "Terms without a label", "Give each a label.", WARN, ERROR),
    "multiple_labels": Rule(ERROR, "Competing labels of one term", "Keep one, and make the rest synonyms."),
    "multiple_definitions": Rule(ERROR, "Competing definitions of one term", "Keep one.", non_obo_level=WARN),
    "multiple_equivalent_class_definitions": Rule(
        ERROR, "Classes with several logical definitions", "Keep one, and state the rest as subclass axioms.", OFF
    ),
    "deprecated_boolean_datatype": Rule(ERROR, "Deprecation flags that are text", "Type the value as xsd:boolean."),
    "misused_obsolete_label": Rule(
        ERROR, "Live terms labelled 'obsolete'", "Deprecate the term, or change its label.", non_obo_level=OFF
    ),
    "misused_replaced_by": Rule(ERROR, "Live terms with a replacement", "Deprecate the term, or drop the replacement."),
    "illegal_use_of_built_in_vocabulary": Rule(ERROR, "Statements about rdf:type", "Remove them.", non_obo_level=WARN),
    "label_whitespace": Rule(ERROR, "Labels that start or end with whitespace", "Trim them."),
    "label_formatting": Rule(ERROR, "Labels with a tab or line break", "Use a space."),
    "missing_ontology_license": Rule(ERROR, "No licence", "Add dcterms:license to the header.", non_obo_level=WARN),
    "missing_ontology_title": Rule(ERROR, "No title", "Add dcterms:title to the header.", non_obo_level=WARN),
    "missing_ontology_description": Rule(
        ERROR, "No description", "Add dcterms:description to the header.", non_obo_level=WARN
    ),
    "inferred_equivalence": Rule(
        WARN, "Classes that are equivalent without being declared so", "Merge them, or tell their definitions apart."
    ),
    "undeclared_reference": Rule(WARN, "Edges to own terms that do not exist", "Correct the id, or add the term."),
    "invalid_entity_uri": Rule(WARN, "Misspelt OBO IRIs", "Start each with http://purl.obolibrary.org/obo/."),
    "equivalent_pair": Rule(WARN, "Named classes declared equivalent", "Merge them, unless it is meant.", OFF),
    "multiple_equivalent_classes": Rule(
        WARN, "Classes with several equivalents", "Keep one, and state the rest as subclass axioms.", OFF
    ),
    "equivalent_class_axiom_no_genus": Rule(
        WARN, "Logical definitions without a genus", "Say what kind of thing it is: 'B and (R some A)'.", OFF
    ),
    "redundant_subclass": Rule(WARN, "Is-a edges that a longer path implies", "Remove the direct edge."),
    "duplicate_untagged_text": Rule(
        WARN, "Texts that two terms share, one untagged and one as English", "Merge the terms, or tell them apart."
    ),
    "label_as_exact_synonym": Rule(
        WARN, "Exact synonyms that are another term's label", "Merge them, or make the synonym broad or related."
    ),
    "duplicate_exact_synonym": Rule(
        WARN, "Terms that share an exact synonym", "Merge them, or make the synonym broad or related."
    ),
    "duplicate_scoped_synonym": Rule(WARN, "Synonyms of one term under two scopes", "Keep the right scope.", OFF),
    "duplicate_label_synonym": Rule(WARN, "Synonyms that repeat the term's label", "Remove the synonym.", OFF),
    "missing_subset_declaration": Rule(WARN, "Subsets that are not declared", "Correct the name, or add a subsetdef."),
    "missing_synonymtype_declaration": Rule(
        WARN, "Synonym types that are not declared", "Correct the name, or add a synonymtypedef."
    ),
    "missing_definition": Rule(
        WARN, "Terms without a definition", "Define them, the most general first.", skos_level=INFO
    ),
    "missing_obsolete_label": Rule(
        WARN, "Deprecated terms not labelled as such", "Start each label with 'obsolete'.", non_obo_level=OFF
    ),
    "invalid_xref": Rule(WARN, "Cross-references that are no CURIE", "Write PREFIX:id, without spaces.", OFF),
    "annotation_whitespace": Rule(WARN, "Texts that start or end with whitespace", "Trim them."),
    "detached_component": Rule(INFO, "Parts cut off from the main graph", "Link each one, unless it stands alone."),
    "missing_superclass": Rule(INFO, "Terms without a parent", "Give a parent to each that is not a root."),
    "lowercase_definition": Rule(INFO, "Definitions that start with no capital", "Capitalise them.", non_obo_level=OFF),
    "unrelated_edge": Rule(INFO, "Edges whose ends read as unrelated", "Check each; many will be right."),
    "multiple_asserted_superclasses": Rule(OFF, "Terms with several stated parents", "State one, and infer the rest."),
}
# Findings of these rules are reported even if their subject is not local, because the file causes them.
UNSCOPED_RULES = (
    "unsatisfiable_class",
    "inferred_equivalence",
    "illegal_use_of_built_in_vocabulary",
    "invalid_entity_uri",
    "missing_subset_declaration",
    "missing_synonymtype_declaration",
)

RAW_FINDING_SCHEMA = pl.Schema(dict.fromkeys(["rule", "subject", "property", "value", "note", "level"], pl.String))
"""The output of a rule. `subject` is an IRI; `property` and `value` are formatted for display.

The nullable `note` is a human-readable detail, and the nullable `level` lowers the rule's level for one row.
"""


def build_findings(
    rule: str,
    rows: pl.DataFrame,
    property_curie: str | pl.Expr,
    value: pl.Expr | None = None,
    note: pl.Expr | None = None,
) -> pl.DataFrame:
    """Return one finding of `rule` in `RAW_FINDING_SCHEMA` per row of `rows`, whose `iri` column is the subject."""
    columns: dict[str, pl.Expr | str] = {
        "rule": pl.lit(rule),
        "subject": "iri",
        "property": pl.lit(property_curie) if isinstance(property_curie, str) else property_curie,
        "value": pl.lit("") if value is None else value,
        "level": pl.lit(None),
        "note": pl.lit(None) if note is None else note,
    }
    return rows.with_columns(**columns).select(RAW_FINDING_SCHEMA.names()).cast(RAW_FINDING_SCHEMA)


def get_ontology_subject(ontology: Ontology) -> str:
    """Return the subject for findings about the ontology itself."""
    return ontology.header.iri or "ontology"
