"""Matching of findings against a baseline written by this release, an earlier release, or ROBOT."""

import os

import polars as pl

from ontogauge.checks.findings import ROBOT_COLUMNS
from ontogauge.checks.registry import BLANK_NODE, PATH_SEPARATOR
from ontogauge.formats.frames import Frame, standardize_columns, to_polars
from ontogauge.formats.tables import read_table, validate_required_cells
from ontogauge.ontology.ids import OBO, PrefixMap, is_builtin_iri
from ontogauge.ontology.vocabulary import SUBCLASS_OF
from ontogauge.runtime.output import PathLike

BaselineSource = Frame | PathLike
_COLUMN_BY_NORMALIZED_NAME = {column.lower().replace(" ", "_"): column for column in ROBOT_COLUMNS}
_RULE, _SUBJECT, _PROPERTY, _VALUE = (pl.col(column) for column in ROBOT_COLUMNS[1:])
_CLASS_REFERENCE_RULE = "deprecated_class_reference"
_PROPERTY_REFERENCE_RULE = "deprecated_property_reference"
# The value is not part of the key: a finding keeps its identity when its cycle, component or justification changes.
_RULES_KEYED_BY_SUBJECT = (
    "inconsistent_ontology",
    "unsatisfiable_class",
    "subclass_cycle",
    "detached_component",
    "multiple_equivalent_classes",
    "multiple_equivalent_class_definitions",
    "illegal_use_of_built_in_vocabulary",
    "invalid_entity_uri",
    "missing_subset_declaration",
    "missing_synonymtype_declaration",
)
# Per rule, the part of the value that is not part of the key: a path, a justification or a line number.
_IGNORED_VALUE_PATTERNS = {
    "redundant_subclass": f"^.*{PATH_SEPARATOR}",
    "inferred_equivalence": ": .*$",
    **dict.fromkeys(["conflict_mark", "skipped_line", "skipped_stanza", "truncated_file"], r"^line \d+: "),
}
# ROBOT may report the subject and the value of these rules in the opposite order.
_SYMMETRIC_RULES = (_CLASS_REFERENCE_RULE, _PROPERTY_REFERENCE_RULE, "equivalent_pair")
_LITERAL_SUFFIX_PATTERN = r"(@[A-Za-z]+(-[A-Za-z0-9]+)*|\^\^\S+)$"  # A language tag or a datatype.


def as_baseline(baseline: BaselineSource | None) -> pl.DataFrame | None:
    """Return the `ROBOT_COLUMNS` of `baseline`, a path or a data frame. A data frame needs no `Level`."""
    if baseline is None:
        return None
    if isinstance(baseline, str | os.PathLike):
        return read_findings(baseline)
    table = standardize_columns(to_polars(baseline, ROBOT_COLUMNS), list(_COLUMN_BY_NORMALIZED_NAME)[1:])
    return table.select(
        (pl.col(name) if name in table.columns else pl.lit(None)).cast(pl.String).alias(column)
        for name, column in _COLUMN_BY_NORMALIZED_NAME.items()
    )


def read_findings(path: PathLike) -> pl.DataFrame:
    """Read a findings table written by ontogauge or ROBOT, and return its `ROBOT_COLUMNS`."""
    table = read_table(path, list(_COLUMN_BY_NORMALIZED_NAME))
    validate_required_cells(table, ["rule_name", "subject"], path)
    return table.rename(_COLUMN_BY_NORMALIZED_NAME).select(ROBOT_COLUMNS)


def subtract_baseline(
    findings: pl.DataFrame, baseline: pl.DataFrame, prefixes: PrefixMap, baseline_prefixes: PrefixMap | None = None
) -> pl.DataFrame:
    """Return the rows of `findings` that are not in `baseline`, ignoring levels.

    `prefixes` expands the CURIEs of `findings`, and those of `baseline` unless `baseline_prefixes` is given.
    """
    baseline = baseline.select(pl.col(ROBOT_COLUMNS[1:]).cast(pl.String).fill_null(""))
    # Fast path: nearly all rows match exactly. Keep baseline rows with a blank node, which can match more findings.
    hashes, baseline_hashes = (table.select(baseline.columns).hash_rows() for table in (findings, baseline))
    findings = findings.filter(~hashes.is_in(baseline_hashes.implode()))
    baseline = baseline.filter(~baseline_hashes.is_in(hashes.implode()) | (_VALUE == BLANK_NODE))
    normalized_findings = _normalize_findings(findings, prefixes)
    baseline = baseline.filter(_normalize_rule_name(_RULE).is_in(normalized_findings["Rule Name"].unique().implode()))
    baseline = _normalize_findings(pl.concat([baseline, *_build_row_variants(baseline)]), baseline_prefixes or prefixes)

    def has_match(key: pl.Expr, baseline_rows: pl.DataFrame) -> pl.Expr:
        return key.is_in(baseline_rows.select(key).to_series().implode())

    # For a reference through a restriction or an axiom annotation, ROBOT reports one endpoint as a blank node.
    value_key, subject_key = (pl.concat_str(_RULE, endpoint, separator="\t") for endpoint in (_VALUE, _SUBJECT))
    matches_blank_node = has_match(value_key, baseline.filter(_SUBJECT == BLANK_NODE))
    matches_blank_node |= has_match(subject_key, baseline.filter(_VALUE == BLANK_NODE, _RULE == _CLASS_REFERENCE_RULE))
    matches_blank_node &= _PROPERTY != SUBCLASS_OF
    is_new = ~has_match(_build_finding_key(), baseline) & ~matches_blank_node
    return findings.filter(normalized_findings.select(is_new).to_series())


def _normalize_findings(findings: pl.DataFrame, prefixes: PrefixMap) -> pl.DataFrame:
    """Expand CURIEs to IRIs, and collapse whitespace, which a table file does not preserve.

    A literal that looks like a CURIE is expanded too.
    """
    table = findings.select(
        _normalize_rule_name(_RULE), _SUBJECT, _PROPERTY, _VALUE.str.strip_chars().str.replace_all(r"\s+", " ")
    )
    for rule, pattern in _IGNORED_VALUE_PATTERNS.items():
        table = table.with_columns(pl.when(rule == _RULE).then(_VALUE.str.replace(pattern, "")).otherwise(_VALUE))
    robot_prefixes = PrefixMap({"obo": OBO, **prefixes.declared})
    # With the header `ontology: hp.obo`, ROBOT keeps `.obo` in the IRIs of unprefixed ids.
    return table.with_columns(
        robot_prefixes.expand_curies(table[column]).str.replace(r"\.obo#", "#") for column in ROBOT_COLUMNS[2:]
    )


def _normalize_rule_name(rule: pl.Expr) -> pl.Expr:
    """Map `disjoint_ancestors`, which is reported instead of `unsatisfiable_class` without reasoning, to the latter."""
    return rule.replace("disjoint_ancestors", "unsatisfiable_class")


def _build_row_variants(baseline: pl.DataFrame) -> list[pl.DataFrame]:
    """Return rows of `baseline` rewritten in the form that this release reports.

    ROBOT appends a literal's language tag or datatype. Earlier releases reported a domain and a range as one edge.
    """
    suffixed_literals = baseline.filter(_VALUE.str.contains(_LITERAL_SUFFIX_PATTERN))
    class_references = baseline.filter(_RULE == _CLASS_REFERENCE_RULE)
    return [
        suffixed_literals.with_columns(_VALUE.str.replace(_LITERAL_SUFFIX_PATTERN, "")),
        class_references.with_columns(Subject=_PROPERTY),
        class_references.with_columns(Value=_PROPERTY),
    ]


def _build_finding_key() -> pl.Expr:
    """Return the expression that identifies a finding: its rule, its subject, and the offending literal or entity."""
    object_key = (
        pl.when(_RULE.is_in(_RULES_KEYED_BY_SUBJECT))
        .then(pl.lit(""))
        .when(_RULE == _PROPERTY_REFERENCE_RULE, ~is_builtin_iri(_PROPERTY))
        .then(_PROPERTY)
        .otherwise(_VALUE)
    )
    # Tools differ in how they derive the ontology IRI from the name in an OBO header.
    subject_key = pl.when(_RULE.str.starts_with("missing_ontology_")).then(pl.lit("")).otherwise(_SUBJECT)
    should_swap = _RULE.is_in(_SYMMETRIC_RULES) & (object_key < _SUBJECT)
    return pl.concat_str(
        _RULE,
        pl.when(should_swap).then(object_key).otherwise(subject_key),
        pl.when(should_swap).then(_SUBJECT).otherwise(object_key),
        separator="\t",
    )
