"""Rules on labels, definitions and synonyms."""

from collections.abc import Iterator

import polars as pl

from ontogauge.checks.registry import WARN, build_findings
from ontogauge.checks.rules.context import RuleContext, is_in
from ontogauge.checks.scope import extract_namespace
from ontogauge.ontology import vocabulary
from ontogauge.ontology.ids import OBO

_SYNONYM_SCOPES = ("exact", "related", "narrow", "broad")
# The synonym types "abbreviation" and "acronym", as they appear in axiom annotations.
_ABBREVIATION_ANNOTATIONS = [
    f"<{vocabulary.OBO_IN_OWL}hasSynonymType> <{OBO}OMO_{local_id}>" for local_id in ("0003000", "0003012")
]
_LITERAL_ANNOTATION_PATTERN = r'(?s)<(?<property>[^>]*)> "(?<text>(?:[^"\\]|\\.)*)"'
_IRI = pl.col("iri")
_TEXT = pl.col("text")
_PROPERTY = pl.col("property")
# Untagged text counts as English: files mix the two, and they look identical to users.
_EFFECTIVE_LANGUAGE = pl.col("language").replace("", "en")
_HAS_SURROUNDING_WHITESPACE = _TEXT.str.strip_chars() != _TEXT


def check_texts(context: RuleContext) -> Iterator[pl.DataFrame]:
    """Yield the raw findings of the rules on labels, definitions, synonyms and whitespace."""
    yield from _check_labels(context)
    yield from _check_definitions(context)
    yield from _check_synonyms(context)
    untrimmed_texts = _collect_annotation_texts(context).filter(_HAS_SURROUNDING_WHITESPACE)
    yield _build_text_findings("annotation_whitespace", context, untrimmed_texts)


def _check_labels(context: RuleContext) -> Iterator[pl.DataFrame]:
    labels = context.texts_by_role["label"]
    yield build_findings("missing_label", _find_entities_without_text(context, "label"), "rdfs:label")
    yield _build_text_findings("multiple_labels", context, _find_multivalued_texts(context, labels))
    for findings in _find_duplicate_texts("duplicate_label", context, labels, _TEXT, pl.col("is_active").any()):
        yield findings if context.is_obo else _downgrade_duplicate_labels(context, findings)
    yield _build_text_findings("label_whitespace", context, labels.filter(_HAS_SURROUNDING_WHITESPACE))
    yield _build_text_findings("label_formatting", context, labels.filter(_TEXT.str.contains(r"[\t\n\r]")))


def _downgrade_duplicate_labels(context: RuleContext, findings: pl.DataFrame) -> pl.DataFrame:
    """Lower `findings` to WARN, except where two local concepts of one namespace have the same label.

    Outside OBO, a property or a class of another namespace often reuses a concept's label intentionally.
    """
    subject = pl.col("subject")
    is_local_concept = is_in(context.ontology.iris, "subject") & context.scope.is_local(subject)
    homonym_count = subject.filter(is_local_concept).n_unique().over("value", extract_namespace(subject))
    should_keep_level = is_local_concept & (homonym_count > 1)
    return findings.with_columns(level=pl.when(~should_keep_level).then(pl.lit(WARN)))


def _check_definitions(context: RuleContext) -> Iterator[pl.DataFrame]:
    definitions = context.texts_by_role["definition"].filter("is_active")
    individual_iris = context.ontology.declarations.filter(kind="NamedIndividual")["iri"]
    undefined_entities = _find_entities_without_text(context, "definition").filter(~is_in(individual_iris))
    yield build_findings("missing_definition", undefined_entities, "IAO:0000115")
    yield _build_text_findings("multiple_definitions", context, _find_multivalued_texts(context, definitions))
    yield from _find_duplicate_texts("duplicate_definition", context, definitions, _TEXT)
    yield _build_text_findings("lowercase_definition", context, definitions.filter(~_TEXT.str.contains("^[A-Z0-9]")))


def _check_synonyms(context: RuleContext) -> Iterator[pl.DataFrame]:
    labels, key_columns = context.texts_by_role["label"].filter("is_active"), ["iri", "text", "language"]
    synonyms = pl.concat(context.texts_by_role[scope] for scope in _SYNONYM_SCOPES)
    multi_scope_synonyms = synonyms.filter(_TEXT.is_duplicated()).filter(_PROPERTY.n_unique().over(key_columns) > 1)
    yield _build_text_findings("duplicate_scoped_synonym", context, multi_scope_synonyms)
    candidate_labels = labels.filter(is_in(synonyms["text"], "text"))
    label_synonyms = synonyms.join(candidate_labels, on=key_columns, how="semi")
    yield _build_text_findings("duplicate_label_synonym", context, label_synonyms)

    exact_annotations = context.get_annotations(*context.ontology.text_properties["exact"])
    abbreviations = exact_annotations.filter(pl.col("annotations").str.contains_any(_ABBREVIATION_ANNOTATIONS))
    abbreviations = abbreviations.select("iri", "text", is_full_form=False).unique()
    exact_synonyms = context.texts_by_role["exact"].filter("is_active")
    exact_synonyms = exact_synonyms.join(abbreviations, on=["iri", "text"], how="left")
    exact_synonyms = exact_synonyms.with_columns(pl.col("is_full_form").fill_null(True))
    lowercase_text = _TEXT.str.to_lowercase()
    has_multiple_full_forms = pl.col("canonical_iri").filter("is_full_form").n_unique() > 1
    yield from _find_duplicate_texts(
        "duplicate_exact_synonym", context, exact_synonyms, lowercase_text, has_multiple_full_forms
    )

    label_keys = _add_canonical_iris(context, labels).select(
        key=lowercase_text, language=_EFFECTIVE_LANGUAGE, other_iri="iri", other_canonical_iri="canonical_iri"
    )
    synonym_keys = _add_canonical_iris(context, exact_synonyms.filter("is_full_form")).with_columns(
        key=lowercase_text, language=_EFFECTIVE_LANGUAGE
    )
    # Two entities per label bound the join, and are enough to find one that is not the synonym's entity.
    label_keys = (
        label_keys.filter(is_in(synonym_keys["key"], "key")).sort("other_iri").group_by("key", "language").head(2)
    )
    collisions = synonym_keys.join(label_keys, on=["key", "language"])
    collisions = collisions.filter(pl.col("canonical_iri") != pl.col("other_canonical_iri"))
    note = "the label of " + context.to_curie("other_iri")
    yield _build_text_findings("label_as_exact_synonym", context, collisions, note)


def _collect_annotation_texts(context: RuleContext) -> pl.DataFrame:
    """Return the texts that `annotation_whitespace` checks: outside OBO, those of every role except labels.

    Under OBO, as in ROBOT: all string literals, including axiom annotations; labels only if `rdfs:label` is declared.
    """
    if not context.is_obo:
        return pl.concat(table for role, table in context.texts_by_role.items() if role != "label")
    is_label_declared = vocabulary.LABEL in context.ontology.declarations["iri"]
    entity_texts = context.annotations.filter(
        pl.col("language").is_not_null(), (_PROPERTY != vocabulary.LABEL) | is_label_declared
    )
    literal_annotations = pl.col("annotations").str.extract_all(_LITERAL_ANNOTATION_PATTERN)
    has_whitespace_near_quote = pl.col("annotations").str.contains(r'"\s|\s"\)|\s"[@^]')
    axiom_texts = pl.concat(
        table.filter(has_whitespace_near_quote).select(iri=subject_column, annotation=literal_annotations)
        for table, subject_column in ((context.annotations, "iri"), (context.ontology.axioms, "subject"))
    ).explode("annotation")
    axiom_texts = axiom_texts.select(
        "iri", pl.col("annotation").str.extract_groups(_LITERAL_ANNOTATION_PATTERN).struct.unnest()
    )
    unescaped_texts = axiom_texts.drop_nulls().with_columns(_TEXT.str.replace_all(r'\\(["\\])', "$1"))
    return pl.concat([entity_texts.select(unescaped_texts.columns), unescaped_texts])


def _build_text_findings(
    rule: str, context: RuleContext, texts: pl.DataFrame, note: pl.Expr | None = None
) -> pl.DataFrame:
    return build_findings(rule, texts, context.to_curie("property"), _TEXT, note)


def _find_entities_without_text(context: RuleContext, role: str) -> pl.DataFrame:
    """Return the described entities, except subsets, that have no non-blank text of `role`.

    Sub-properties and user-specified text properties count, even under the OBO conventions.
    """
    ontology = context.ontology
    default_properties = {iri for iris in vocabulary.TEXT_PROPERTIES.values() for iri in iris}
    extra_properties = set(ontology.text_properties[role]) - default_properties
    texts = pl.concat(
        table.select("iri", "text")
        for table in (context.texts_by_role[role], context.get_annotations(*extra_properties))
    )
    entities = context.described_entities.join(texts.filter(_TEXT.str.strip_chars() != ""), on="iri", how="anti")
    return entities.filter(~is_in(context.get_subproperties("SubsetProperty")))


def _find_multivalued_texts(context: RuleContext, texts: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `texts` where an active entity has several values: per property in OBO, else per language."""
    group_columns = ["iri", "property"] if context.is_obo else ["iri", "language"]
    candidates = texts.filter("is_active", _IRI.eq_missing(_IRI.shift()) | _IRI.eq_missing(_IRI.shift(-1)))
    return candidates.filter(pl.struct("text", "language").n_unique().over(group_columns) > 1)


def _add_canonical_iris(context: RuleContext, texts: pl.DataFrame) -> pl.DataFrame:
    """Add `canonical_iri` to `texts`: equal to `iri`, but outside OBO shared by classes asserted equivalent."""
    if context.is_obo or not (equivalences := context.ontology.equivalences).height:
        return texts.with_columns(canonical_iri=_IRI)
    representatives = equivalences.group_by("second").agg(pl.col("first").min())
    return texts.with_columns(
        canonical_iri=_IRI.replace(*(context.ontology.iris[indices] for indices in representatives))
    )


def _find_duplicate_texts(
    rule: str, context: RuleContext, texts: pl.DataFrame, key: pl.Expr, *group_conditions: pl.Expr
) -> Iterator[pl.DataFrame]:
    """Yield one finding per row of `texts` (not per pair) whose `key` another entity also has.

    `group_conditions` are aggregations that each group of duplicates must satisfy. ROBOT does not compare untagged
    with English text, so under the OBO conventions such duplicates are reported as `duplicate_untagged_text`.
    """
    candidates = _add_canonical_iris(context, texts.filter(key.is_duplicated())).sort("iri")

    def select_duplicates(language: pl.Expr) -> pl.DataFrame:
        group_keys = [key.alias("key"), language, _PROPERTY]
        conditions = (pl.col("canonical_iri").n_unique() > 1, *group_conditions)
        duplicates = candidates.filter(condition.over(group_keys) for condition in conditions)
        return _add_duplicate_notes(context, duplicates, group_keys)

    all_duplicates = select_duplicates(_EFFECTIVE_LANGUAGE)
    same_tag_duplicates = select_duplicates(pl.col("language")) if context.is_obo else all_duplicates
    yield _build_text_findings(rule, context, same_tag_duplicates, pl.col("note"))
    mixed_tag_duplicates = all_duplicates.join(same_tag_duplicates, on=texts.columns, how="anti")
    yield _build_text_findings("duplicate_untagged_text", context, mixed_tag_duplicates, pl.col("note"))


def _add_duplicate_notes(context: RuleContext, rows: pl.DataFrame, group_keys: list[pl.Expr]) -> pl.DataFrame:
    """Add a `note` that names another entity in each row's group and counts the remaining ones."""
    first_iri, last_iri = (iri.over(group_keys) for iri in (_IRI.first(), _IRI.last()))
    rows = rows.with_columns(
        other_iri=pl.when(first_iri == _IRI).then(last_iri).otherwise(first_iri),
        remaining_count=_IRI.n_unique().over(group_keys) - 2,
    )
    note = pl.concat_str(
        pl.when(~pl.col("is_active")).then(pl.lit("deprecated; ")),
        "also " + context.to_curie("other_iri"),
        pl.when(is_in(context.deprecated_iris, "other_iri")).then(pl.lit(", which is deprecated")),
        pl.when(pl.col("remaining_count") > 0).then(pl.format(" and {} more", "remaining_count")),
        ignore_nulls=True,
    )
    return rows.with_columns(note=note)
