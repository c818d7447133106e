"""The findings table, in the columns of a ROBOT report, and its counts by level."""

from collections.abc import Mapping

import polars as pl

from ontogauge.checks.registry import LEVELS, PARSE_RULES, RULES, UNSCOPED_RULES, get_ontology_subject
from ontogauge.checks.scope import LocalScope
from ontogauge.errors import OntogaugeError
from ontogauge.ontology.model import Ontology

ROBOT_COLUMNS = ("Level", "Rule Name", "Subject", "Property", "Value")
# The property to report instead when the subject is a SKOS concept.
_SKOS_PROPERTIES = {
    "rdfs:label": "skos:prefLabel",
    "oboInOwl:hasExactSynonym": "skos:altLabel",
    "IAO:0000115": "skos:definition",
    "rdfs:subClassOf": "skos:broader",
}
_RULE = pl.col("rule")
_SUBJECT = pl.col("subject")


def build_findings_table(
    ontology: Ontology, raw_findings: pl.DataFrame, scope: LocalScope, rule_levels: Mapping[str, str]
) -> pl.DataFrame:
    """Return the findings of enabled rules about local entities or the ontology itself, in priority order.

    The columns are `ROBOT_COLUMNS`, `Label` and `Note`.
    """
    is_in_scope = scope.is_local(_SUBJECT) | (get_ontology_subject(ontology) == _SUBJECT) | _RULE.is_in(UNSCOPED_RULES)
    rows = raw_findings.filter(_RULE.is_in(list(rule_levels)), is_in_scope)
    non_concepts = pl.concat(table.select("iri", "label") for table in (ontology.properties, ontology.deprecated))
    concepts = ontology.concepts[ontology.iris.search_sorted(rows["subject"]).clip(0, len(ontology) - 1)]
    is_concept, property_curie = concepts["iri"] == rows["subject"], pl.col("property")
    non_concept_label = _SUBJECT.replace_strict(*non_concepts.unique("iri"), default="")
    table = rows.select(
        pl.coalesce("level", _RULE.replace(rule_levels)).alias("Level"),
        _RULE.alias("Rule Name"),
        Subject=ontology.prefixes.compress_iris(rows["subject"]),
        Property=pl.when(is_concept & (concepts["kind"] == "skos"))
        .then(property_curie.replace(_SKOS_PROPERTIES))
        .otherwise(property_curie),
        Value="value",
        Label=pl.when(is_concept).then(concepts["label"]).otherwise(non_concept_label),
        Note="note",
    )
    partitions = table.partition_by("Level", "Rule Name", as_dict=True)
    sorted_partitions = (
        _sort_and_deduplicate(rule, partitions[level, rule])
        for level in LEVELS
        for rule in RULES
        if (level, rule) in partitions
    )
    return pl.concat([table.clear(), *sorted_partitions])


def _sort_and_deduplicate(rule: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Sort the findings of `rule` by subject, property and value, and drop duplicates.

    Parse findings stay in file order. `duplicate_*` findings sort by value first, so that each group is adjacent.
    """
    key_columns = ROBOT_COLUMNS[2:]
    if rule in PARSE_RULES:
        return rows.unique(key_columns, keep="first", maintain_order=True)
    group_keys = [pl.col("Value").str.to_lowercase()] if rule.startswith("duplicate_") else []
    rows = rows.sort(*group_keys, *key_columns, "Note")
    return rows.filter(pl.any_horizontal(pl.col(key_columns).ne_missing(pl.col(key_columns).shift())))


def count_by_level(findings: pl.DataFrame) -> dict[str, int]:
    return {level: int((findings["Level"] == level).sum()) for level in LEVELS}


def count_failing_findings(findings: pl.DataFrame, level: str) -> int:
    """Return the number of `findings` at or above `level` (case-insensitive), or 0 if `level` is "none"."""
    if level.upper() not in (*LEVELS, "NONE"):
        raise OntogaugeError(f"level must be {', '.join(LEVELS)} or none, got {level!r}")
    failing_levels = LEVELS[: LEVELS.index(level.upper()) + 1] if level.upper() in LEVELS else ()
    return sum(count for level_name, count in count_by_level(findings).items() if level_name in failing_levels)
