"""Rules on equivalence axioms. The OBO conventions allow one per class: a genus-differentia definition."""

from collections.abc import Iterator

import polars as pl

from ontogauge.checks.registry import BLANK_NODE, build_findings
from ontogauge.checks.rules.context import RuleContext
from ontogauge.ontology.vocabulary import EQUIVALENT_CLASS

_EQUIVALENT_CLASS_CURIE = "owl:equivalentClass"
_NO_GENUS_PATTERN = (
    r"^(?:Object|Data)SomeValuesFrom\((?:ObjectInverseOf\()?<(?<relation>[^>]*)>\)? <(?<filler>[^>]*)>\)$"
)
_IRI = pl.col("iri")
_EXPRESSION = pl.col("expression")
_NAMED_CLASS = pl.col("named_class")


def check_equivalence(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of the rules on `EquivalentClasses` axioms."""
    if not context.ontology.asserted_axioms.has_any_predicate(EQUIVALENT_CLASS):
        return
    axioms = context.ontology.axioms.filter(kind="EquivalentClasses").drop_nulls("subject")
    rows = axioms.select(iri="subject", expression=pl.col("text").str.extract(r"^\w+\(<[^>]*> (?s)(.*)\)$"))
    rows = rows.unique().with_columns(named_class=_EXPRESSION.str.extract("^<(.*)>$"))
    # The axiom is symmetric, so prefer a local class as the subject.
    should_swap = (context.scope.is_local(_NAMED_CLASS) & ~context.scope.is_local(_IRI)) & _NAMED_CLASS.is_not_null()
    rows = rows.with_columns(
        iri=pl.when(should_swap).then(_NAMED_CLASS).otherwise(_IRI),
        named_class=pl.when(should_swap).then(_IRI).otherwise(_NAMED_CLASS),
    )
    value = context.to_curie("named_class").fill_null(BLANK_NODE)
    yield build_findings("equivalent_pair", rows.drop_nulls("named_class"), _EQUIVALENT_CLASS_CURIE, value)
    for rule, is_counted in {
        "multiple_equivalent_classes": ~_EXPRESSION.str.starts_with("ObjectUnionOf"),
        "multiple_equivalent_class_definitions": _EXPRESSION.str.starts_with("ObjectIntersectionOf"),
    }.items():
        yield build_findings(rule, rows.filter(is_counted).filter(_IRI.is_duplicated()), _EQUIVALENT_CLASS_CURIE, value)
    restrictions = rows.select(_IRI, _EXPRESSION.str.extract_groups(_NO_GENUS_PATTERN).struct.unnest()).drop_nulls()
    yield build_findings(
        "equivalent_class_axiom_no_genus", restrictions, context.to_curie("relation"), context.to_curie("filler")
    )
