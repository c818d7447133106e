"""Conversion to triples of the remaining OBO content: tags outside `TAG_GROUPS`, and axiom annotations."""

from collections.abc import Iterator

import polars as pl

from ontogauge.formats.readers.obo.clauses import SYNONYM_PREDICATES, TAG_GROUPS, ClauseParser
from ontogauge.formats.readers.obo.expressions import GCI_QUALIFIERS, RESTRICTION_QUALIFIERS
from ontogauge.formats.readers.obo.lines import OTHER_GROUP, LineTable
from ontogauge.formats.readers.obo.stanzas import ANNOTATION_PROPERTY_TYPE, StanzaTable
from ontogauge.formats.readers.obo.values import (
    QUOTED_STRING_PATTERN,
    drop_first_token,
    parse_first_token,
    parse_qualifiers,
    parse_quoted_string,
    parse_unquoted_string,
    parse_xref_id,
    unescape_values,
)
from ontogauge.formats.triples import BOOLEAN_SUFFIX, build_reifications, build_triples
from ontogauge.ontology import vocabulary
from ontogauge.ontology.ids import OBO

_XREF_PREDICATE = vocabulary.TEXT_PROPERTIES["xref"][0]
_NAMESPACE_PREDICATE = vocabulary.OBO_IN_OWL + "hasOBONamespace"
# Any other tag or qualifier key maps to the oboInOwl property of the same name.
_PREDICATES_BY_TAG = {
    "namespace": _NAMESPACE_PREDICATE,
    "subset": vocabulary.OBO_IN_OWL + "inSubset",
    "remark": vocabulary.RDFS + "comment",
    "comment": vocabulary.RDFS + "comment",
    "name": vocabulary.LABEL,
    "def": vocabulary.DEFINITION,
    "xref": _XREF_PREDICATE,
    "format-version": vocabulary.OBO_IN_OWL + "hasOBOFormatVersion",
    "is_anti_symmetric": OBO + "IAO_0000427",
    "expand_expression_to": OBO + "IAO_0000424",
    "expand_assertion_to": OBO + "IAO_0000425",
}
# The header tags that declare an annotation property, each with its superproperty and its description's predicate.
_DECLARATION_TAGS = {
    "subsetdef": (vocabulary.OBO_IN_OWL + "SubsetProperty", vocabulary.RDFS + "comment"),
    "synonymtypedef": (vocabulary.OBO_IN_OWL + "SynonymTypeProperty", vocabulary.LABEL),
}
_SCOPE_PATTERN = f"(?i:{'|'.join(SYNONYM_PREDICATES)})"
_XREF_LIST_PATTERN = rf'^[^\[{{!]*\[((?:[^\]"\\]|\\.|{QUOTED_STRING_PATTERN})+)\]'
_VALUE = pl.col("value")
_TAG = pl.col("tag")


class AnnotationParser:
    """Produces the deferred triples of an OBO file, which affect neither its concepts nor its logic."""

    def __init__(self, lines: LineTable, stanzas: StanzaTable, clause_parser: ClauseParser) -> None:
        self._lines, self._stanzas, self._clause_parser = lines, stanzas, clause_parser

    def generate_triples(self) -> Iterator[pl.DataFrame]:
        """Return an iterator over batches of triples. Incomplete triples are dropped."""
        batches = (
            *self._parse_other_tags(),
            *(batch for group in TAG_GROUPS if group in self._lines for batch in self._parse_axiom_annotations(group)),
        )
        return (batch.drop_nulls(["subject", "predicate", "object"]) for batch in batches)

    def _parse_other_tags(self) -> Iterator[pl.DataFrame]:
        """Yield the triples of the clauses in `OTHER_GROUP`, and apply the header's `default-namespace`."""
        tag_and_value = _VALUE.str.splitn(":", 2).struct.rename_fields(["tag", "value"]).struct.unnest()
        rows = self._stanzas.get_clauses(OTHER_GROUP).with_columns(tag_and_value)
        rows = rows.with_columns(pl.col("tag", "value").str.strip_chars())
        for tag, (superproperty, description_predicate) in _DECLARATION_TAGS.items():
            yield from self._parse_declarations(rows.filter(tag == _TAG)["value"], superproperty, description_predicate)
        rows = rows.filter(~_TAG.is_in(list(_DECLARATION_TAGS)))
        values, is_resource = rows["value"], rows["tag"] == "subset"
        macro_texts, _ = parse_quoted_string(values.set(~rows["tag"].str.starts_with("expand_"), None))
        objects = macro_texts.fill_null(parse_unquoted_string(values))
        objects = self._stanzas.expand_ids(parse_first_token(values.set(~is_resource, None))).fill_null(objects)
        is_flag = rows["tag"].str.contains("^(?:is_|builtin)") & objects.is_in(["true", "false"])
        suffixes = pl.Series(["", BOOLEAN_SUFFIX])[is_flag.cast(pl.UInt8)].set(is_resource, None)
        main_triples = build_triples(rows["subject"], self._map_tags_to_predicates(rows["tag"]), objects, suffixes)
        yield main_triples
        yield from _attach_annotations(rows, main_triples, [self._build_qualifier_triples(rows)])
        for default_namespace in rows.filter(_TAG == "default-namespace", stanza=0)["value"].head(1):
            subjects = self._stanzas.entities["subject"][1:]
            has_namespace = subjects.is_in(rows.filter(_TAG == "namespace")["subject"].implode())
            yield build_triples(subjects.filter(~has_namespace), _NAMESPACE_PREDICATE, default_namespace, "")

    def _parse_declarations(
        self, values: pl.Series, superproperty: str, description_predicate: str
    ) -> Iterator[pl.DataFrame]:
        """Yield the triples of `values` of the form `id "description" [scope]`."""
        if len(values):
            subjects = self._stanzas.expand_ids(parse_first_token(values))
            descriptions, remainders = parse_quoted_string(drop_first_token(values))
            scopes = remainders.str.extract(_SCOPE_PATTERN, 0).str.to_lowercase().replace(SYNONYM_PREDICATES)
            yield build_triples(subjects, vocabulary.TYPE, ANNOTATION_PROPERTY_TYPE)
            yield build_triples(subjects, vocabulary.SUBPROPERTY_OF, superproperty)
            yield build_triples(subjects, description_predicate, descriptions, "")
            yield build_triples(subjects, vocabulary.OBO_IN_OWL + "hasScope", scopes)

    def _parse_axiom_annotations(self, group: str) -> Iterator[pl.DataFrame]:
        """Yield the qualifiers, xref descriptions, synonym types and xref lists of the clauses in `group`."""
        rows = self._clause_parser.get_rows(group)
        if group == "quoted_strings":
            rows = rows.filter(~_VALUE.str.contains(rf"^{QUOTED_STRING_PATTERN} (?:{_SCOPE_PATTERN} )?\[\]$"))
        else:
            rows = rows.filter(_VALUE.str.contains('["{]' if group == "xrefs" else r"\{"))
        if not rows.height:
            return
        reification_nodes, annotation_batches = _make_reification_nodes(rows), [self._build_qualifier_triples(rows)]
        if group == "xrefs":
            annotation_batches.append(
                build_triples(reification_nodes, vocabulary.LABEL, _parse_xref_description(rows["value"]), "")
            )
        if group == "quoted_strings":
            _, remainders = parse_quoted_string(rows["value"])
            # The scope is optional, so a misspelled scope is parsed as a synonym type.
            after_scopes = remainders.str.replace(rf"^[ \t]*(?:{_SCOPE_PATTERN}\b)?[ \t]*", "")
            type_ids = after_scopes.str.extract(r'^([^\[{!" \t]+)[^\[{!"]*(?:[\[{!]|$)')
            type_ids = type_ids.set(rows["predicate"] == vocabulary.DEFINITION, None)
            type_iris = self._stanzas.expand_ids(unescape_values(type_ids))
            annotation_batches.append(
                build_triples(reification_nodes, vocabulary.OBO_IN_OWL + "hasSynonymType", type_iris)
            )
            xref_lists = remainders.str.extract(_XREF_LIST_PATTERN).str.extract_all(
                rf'(?:[^,"\\]|\\.|{QUOTED_STRING_PATTERN})+'
            )
            xrefs = pl.DataFrame({"node": reification_nodes, "xref": xref_lists}).explode("xref").drop_nulls()
            xrefs = xrefs.with_columns(pl.col("xref").str.strip_chars()).filter(pl.col("xref") != "")
            xref_triples = build_triples(xrefs["node"], _XREF_PREDICATE, parse_xref_id(xrefs["xref"]), "")
            annotation_batches.append(xref_triples)
            # The description of a listed xref is an annotation on an annotation.
            xref_nodes = "_:source" + pl.int_range(xref_triples.height, eager=True).cast(pl.String)
            description_triples = build_triples(
                xref_nodes, vocabulary.LABEL, _parse_xref_description(xrefs["xref"]), ""
            )
            has_description = description_triples["object"].is_not_null()
            yield from (
                description_triples,
                *build_reifications(xref_nodes.filter(has_description), xref_triples.filter(has_description)),
            )
        yield from _attach_annotations(
            rows, self._clause_parser.parse_rows(group, rows, lambda _: None), annotation_batches
        )

    def _build_qualifier_triples(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return an annotation triple for each qualifier in `rows` that has no logical meaning."""
        qualifiers = parse_qualifiers(rows["value"]).filter(
            ~pl.col("key").is_in(RESTRICTION_QUALIFIERS + GCI_QUALIFIERS)
        )
        reification_nodes = _make_reification_nodes(rows[qualifiers["row"]])
        return build_triples(
            reification_nodes, self._map_tags_to_predicates(qualifiers["key"]), qualifiers["value"], ""
        )

    def _map_tags_to_predicates(self, tags: pl.Series) -> pl.Series:
        unique_tags = tags.unique()
        iris = self._stanzas.prefixes.expand_curies(unique_tags).zip_with(
            unique_tags.str.contains(":"), vocabulary.OBO_IN_OWL + unique_tags
        )
        return tags.replace(dict(zip(unique_tags, iris, strict=True)) | _PREDICATES_BY_TAG)


def _make_reification_nodes(rows: pl.DataFrame) -> pl.Series:
    return "_:about" + rows["line"].cast(pl.String)


def _parse_xref_description(xrefs: pl.Series) -> pl.Series:
    """Return the quoted description after the id of each xref, or null."""
    return parse_quoted_string(xrefs.str.extract(r'^[^"{!]*[ \t](".*)'))[0]


def _attach_annotations(
    rows: pl.DataFrame, main_triples: pl.DataFrame, annotation_batches: list[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """Yield the annotation triples, then the reifications of the valid `main_triples` that have an annotation."""
    is_valid = main_triples.select(pl.all_horizontal(pl.exclude("suffix").is_not_null())).to_series()
    reification_nodes, annotations = _make_reification_nodes(rows), pl.concat(annotation_batches).drop_nulls("object")
    is_annotated = reification_nodes.is_in(annotations["subject"].implode()) & is_valid
    yield annotations
    yield from build_reifications(reification_nodes.filter(is_annotated), main_triples.filter(is_annotated))
