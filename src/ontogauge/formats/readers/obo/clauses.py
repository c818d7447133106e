"""Conversion to triples of the OBO clauses that define concepts and logical axioms."""

from collections.abc import Callable

import polars as pl

from ontogauge.formats.readers.obo.expressions import (
    GCI_QUALIFIERS,
    RESTRICTION_QUALIFIERS,
    build_gci_subject,
    build_restriction,
)
from ontogauge.formats.readers.obo.lines import LineTable
from ontogauge.formats.readers.obo.stanzas import ANNOTATION_PROPERTY_TYPE, CLASS_TYPE, StanzaTable
from ontogauge.formats.readers.obo.values import (
    drop_first_token,
    parse_first_token,
    parse_qualifiers,
    parse_quoted_string,
    parse_unquoted_string,
    parse_xref_id,
)
from ontogauge.formats.triples import (
    BOOLEAN_SUFFIX,
    build_list_rows,
    build_literal_suffixes,
    build_triples,
    build_triples_from_rows,
    make_constant_series,
)
from ontogauge.ontology import vocabulary

SYNONYM_PREDICATES = {scope: vocabulary.TEXT_PROPERTIES[scope][0] for scope in ("related", "exact", "narrow", "broad")}
# Tags grouped by the syntax of their values, each with its predicate. A row's `tag` column is an index into its group.
TAG_GROUPS = {
    "ids": {
        "is_a": vocabulary.SUBCLASS_OF,
        "equivalent_to": vocabulary.EQUIVALENT_CLASS,
        "disjoint_from": vocabulary.DISJOINT_WITH,
        "union_of": vocabulary.UNION_OF,
        "replaced_by": vocabulary.REPLACED_BY,
        "consider": vocabulary.OBO_IN_OWL + "consider",
        "use_term": vocabulary.OBO_IN_OWL + "consider",
        "instance_of": vocabulary.TYPE,
        "domain": vocabulary.RDFS + "domain",
        "range": vocabulary.RDFS + "range",
        "inverse_of": vocabulary.OWL + "inverseOf",
    },
    "alternative_ids": {"alt_id": vocabulary.OBO_IN_OWL + "hasAlternativeId"},
    "unquoted_strings": {"name": vocabulary.LABEL, "comment": vocabulary.RDFS + "comment"},
    "flags": {"is_obsolete": vocabulary.OWL + "deprecated"}
    | {
        f"is_{name.lower().replace('inverse', 'inverse_')}": iri
        for name, iri in vocabulary.PROPERTY_CHARACTERISTICS.items()
    },
    "xrefs": dict.fromkeys(["xref", "xref_analog", "xref_unk"], vocabulary.TEXT_PROPERTIES["xref"][0]),
    "quoted_strings": {"synonym": SYNONYM_PREDICATES["related"], "def": vocabulary.DEFINITION}
    | {f"{scope}_synonym": iri for scope, iri in SYNONYM_PREDICATES.items()},
    "relations": {"relationship": vocabulary.SUBCLASS_OF, "intersection_of": vocabulary.INTERSECTION_OF},
    "chains": dict.fromkeys(
        ["transitive_over", "holds_over_chain", "equivalent_to_chain"], vocabulary.PROPERTY_CHAIN_AXIOM
    ),
    "property_values": {"property_value": ""},
}
# The predicates that replace those above in a [Typedef] stanza.
_TYPEDEF_PREDICATES = {
    "is_a": vocabulary.SUBPROPERTY_OF,
    "equivalent_to": vocabulary.OWL + "equivalentProperty",
    "disjoint_from": vocabulary.OWL + "propertyDisjointWith",
    "union_of": vocabulary.OBO_IN_OWL + "union_of",
    "intersection_of": vocabulary.OBO_IN_OWL + "intersection_of",
}
_LOGICAL_QUALIFIER_PATTERN = rf"\{{.*(?:{'|'.join(RESTRICTION_QUALIFIERS + GCI_QUALIFIERS)})"
# The first release skipped the clauses that match this pattern, and ignored the qualifiers of all other clauses.
_LEGACY_SKIPPED_PATTERN = (
    r'\{.*(?:gci_relation|all_only="?true|[{ ,](?:minC|c)ardinality="?0[",} ])|\{maxCardinality=[^,]*\}'
)
_VALUE = pl.col("value")
_PREDICATE = pl.col("predicate")
TripleSink = Callable[[pl.DataFrame], None]


class ClauseParser:
    """Converts each clause to one main triple, to which its annotations attach, and the triples of any expression."""

    def __init__(self, lines: LineTable, stanzas: StanzaTable, is_legacy_mode: bool) -> None:
        self._lines, self._stanzas, self._is_legacy_mode = lines, stanzas, is_legacy_mode
        self._expand_ids = stanzas.expand_ids

    def get_rows(self, group: str) -> pl.DataFrame:
        """Return the clauses of the tag group `group`, with the columns of their stanzas and their `predicate`."""
        rows, predicates_by_tag = self._stanzas.get_clauses(group), TAG_GROUPS[group]
        if self._is_legacy_mode and group in ("ids", "relations"):
            rows = rows.filter(~_VALUE.str.contains(_LEGACY_SKIPPED_PATTERN)).with_columns(
                _VALUE.str.replace(r"\{.*", "")
            )
        typedef_predicates = (_TYPEDEF_PREDICATES.get(tag, iri) for tag, iri in predicates_by_tag.items())
        predicate_pool = pl.Series([*predicates_by_tag.values(), *typedef_predicates])
        pool_indices = rows["tag"] + rows["is_property"].cast(pl.Int64) * len(predicates_by_tag)
        return rows.with_columns(predicate=predicate_pool[pool_indices])

    def parse_rows(self, group: str, rows: pl.DataFrame, add_triples: TripleSink) -> pl.DataFrame:
        """Return the main triple of each of `rows`, with a null if it is invalid.

        The triples of class expressions and lists are passed to `add_triples`.
        """
        subjects, predicates, values = rows["subject", "predicate", "value"]
        match group:
            case "ids":
                triples = build_triples(
                    self._build_subjects(rows, add_triples), predicates, self._expand_ids(parse_first_token(values))
                )
                return _combine_operands(triples, vocabulary.UNION_OF, add_triples)
            case "alternative_ids":
                return build_triples(subjects, predicates, parse_first_token(values), "")
            case "unquoted_strings":
                return build_triples(subjects, predicates, parse_unquoted_string(values), "")
            case "flags":
                return _parse_flags(rows)
            case "xrefs":
                return build_triples(subjects, predicates, parse_xref_id(values), "")
            case "quoted_strings":
                return self._parse_quoted_clauses(rows)
            case "relations":
                return _combine_operands(
                    self._parse_relations(rows, add_triples), vocabulary.INTERSECTION_OF, add_triples
                )
            case "chains":
                return self._parse_chains(rows, add_triples)
        return self._parse_property_values(rows)

    def _extract_logical_qualifiers(self, rows: pl.DataFrame, keys: list[str]) -> dict[int, dict[str, str]]:
        """Return the qualifiers whose key is in `keys`, by row index. Rows without one are omitted."""
        qualifiers_by_row: dict[int, dict[str, str]] = {}
        if len(row_indices := rows["value"].str.contains(_LOGICAL_QUALIFIER_PATTERN).arg_true()):
            qualifiers = parse_qualifiers(rows["value"][row_indices]).filter(pl.col("key").is_in(keys))
            for index, key, value in qualifiers.iter_rows():
                qualifiers_by_row.setdefault(row_indices[index], {})[key] = value
        return qualifiers_by_row

    def _build_subjects(self, rows: pl.DataFrame, add_triples: TripleSink) -> pl.Series:
        """Return the subject of each row: its stanza's IRI, or a class expression if it has GCI qualifiers.

        The subject is null if only one of the two GCI qualifiers is present.
        """
        subjects, qualifiers_by_row = rows["subject"], self._extract_logical_qualifiers(rows, GCI_QUALIFIERS)
        if not qualifiers_by_row:
            return subjects
        row_indices = list(qualifiers_by_row)
        relations, fillers = (
            self._expand_ids(
                pl.Series([qualifiers.get(key) for qualifiers in qualifiers_by_row.values()], dtype=pl.String)
            )
            for key in GCI_QUALIFIERS
        )
        nodes = ("_:if" + rows["line"][row_indices].cast(pl.String)).set(relations.is_null() | fillers.is_null(), None)
        expressions = zip(nodes, subjects[row_indices], relations, fillers, strict=True)
        add_triples(
            build_triples_from_rows(
                [row for fields in expressions if all(fields) for row in build_gci_subject(*fields)]
            )
        )
        return subjects.clone().scatter(row_indices, nodes)

    def _parse_quoted_clauses(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Parse definitions and synonyms. An unterminated string extends to the end of its line."""
        values = rows["value"]
        texts, remainders = parse_quoted_string(values)
        if texts.has_nulls():
            unterminated_rows = rows.filter(texts.is_null() & values.str.starts_with('"'))
            if self._lines.last_line_number in unterminated_rows["line"]:
                cause = "unterminated quoted string; the file may be truncated"
                raise self._lines.make_error(cause, self._lines.last_line_number)
            message = "missing closing quotation mark; the string was parsed to the end of the line"
            self._lines.report_rows("unclosed_quotation", unterminated_rows, message)
            texts = texts.fill_null(parse_unquoted_string(values.str.strip_prefix('"')))
        scopes = remainders.set(rows["tag"] != 0, None)  # Only tag 0, `synonym`, is followed by a scope.
        predicates = rows["predicate"]
        for scope, predicate in list(SYNONYM_PREDICATES.items())[1:]:
            predicates.scatter(scopes.str.contains(rf"^[ \t]*(?i-u:{scope}\b)").arg_true(), predicate)
        return build_triples(rows["subject"], predicates, texts, "")

    def _parse_relations(self, rows: pl.DataFrame, add_triples: TripleSink) -> pl.DataFrame:
        """Parse `relationship` and `intersection_of` clauses as a genus, a property assertion or a restriction."""
        first_iris, filler_iris = (
            self._expand_ids(parse_first_token(values)) for values in (rows["value"], drop_first_token(rows["value"]))
        )
        rows = rows.with_columns(self._build_subjects(rows, add_triples), first=first_iris, filler=filler_iris)
        annotation_properties = self._stanzas.entities.filter(pl.col("type") == ANNOTATION_PROPERTY_TYPE)["subject"]
        is_genus = pl.col("filler").is_null() & (_PREDICATE != vocabulary.SUBCLASS_OF)
        is_assertion = ~is_genus & (
            pl.col("first").is_in(annotation_properties.implode()) | (pl.col("type") != CLASS_TYPE)
        )
        restriction_node = pl.when(~is_genus & ~is_assertion, pl.col("filler").is_not_null()).then(
            pl.format("_:{}", "line")
        )
        rows = rows.with_columns(node=restriction_node)
        is_existential = rows["node"].is_not_null()
        if qualifiers_by_row := self._extract_logical_qualifiers(rows, RESTRICTION_QUALIFIERS):
            qualified_rows = rows[list(qualifiers_by_row)]
            restrictions = zip(*qualified_rows["node", "first", "filler"], qualifiers_by_row.values(), strict=True)
            add_triples(
                build_triples_from_rows(
                    [row for fields in restrictions if all(fields) for row in build_restriction(*fields)]
                )
            )
            is_existential.scatter(list(qualifiers_by_row), False)
        nodes, relations, fillers = rows.filter(is_existential)["node", "first", "filler"]
        add_triples(
            pl.concat(
                [
                    build_triples(nodes, vocabulary.ON_PROPERTY, relations),
                    build_triples(nodes, vocabulary.SOME_VALUES_FROM, fillers),
                ]
            )
        )
        main_columns = rows.select(
            "subject",
            pl.when(is_assertion).then("first").otherwise(_PREDICATE),
            object=pl.when(is_genus).then("first").when(is_assertion).then("filler").otherwise("node"),
        )
        return build_triples(*main_columns)

    def _parse_chains(self, rows: pl.DataFrame, add_triples: TripleSink) -> pl.DataFrame:
        """Parse property chains. OWL cannot express `equivalent_to_chain`, so it is treated as `holds_over_chain`."""
        id_lists = parse_unquoted_string(rows["value"]).str.extract_all(r"\S+")
        iris = iter(self._expand_ids(id_lists.explode().drop_nulls()))
        list_heads: list[str | None] = []
        for (line_number, tag_index, subject), length in zip(
            rows["line", "tag", "subject"].rows(), id_lists.list.len(), strict=True
        ):
            # The chain of tag 0, `transitive_over`, starts with the subject.
            chain = [subject] * (tag_index == 0) + [next(iris) for _ in range(length)]
            list_heads.append(f"_:{line_number}" if len(chain) > 1 else None)
            add_triples(build_triples_from_rows(build_list_rows(f"_:{line_number}", chain) if len(chain) > 1 else []))
        return build_triples(rows["subject"], vocabulary.PROPERTY_CHAIN_AXIOM, pl.Series(list_heads, dtype=pl.String))

    def _parse_property_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Parse `property value [datatype]`. An unquoted value without a datatype is a resource."""
        raw_objects = drop_first_token(rows["value"])
        texts, remainders = parse_quoted_string(raw_objects)
        tokens = parse_first_token(raw_objects)
        datatypes = parse_first_token(
            remainders.str.strip_chars_start().zip_with(texts.is_not_null(), drop_first_token(raw_objects))
        )
        datatypes = datatypes.set(~datatypes.str.contains(":", literal=True).fill_null(False), None)
        is_resource = texts.is_null() & datatypes.is_null()
        objects = texts.fill_null(self._expand_ids(tokens.set(~is_resource, None))).fill_null(tokens)
        unique_datatypes = datatypes.unique().drop_nulls()
        unique_suffixes = build_literal_suffixes(
            make_constant_series("", len(unique_datatypes)), self._expand_ids(unique_datatypes)
        )
        suffixes = datatypes.replace(unique_datatypes, unique_suffixes).fill_null("").set(is_resource, None)
        return build_triples(rows["subject"], self._expand_ids(parse_first_token(rows["value"])), objects, suffixes)


def _parse_flags(rows: pl.DataFrame) -> pl.DataFrame:
    """Parse boolean clauses. A true property characteristic becomes an `rdf:type`; any other flag is an annotation."""
    annotation_predicates = pl.Series(
        [vocabulary.OWL + "deprecated", *(vocabulary.OBO_IN_OWL + tag for tag in list(TAG_GROUPS["flags"])[1:])]
    )
    rows = rows.with_columns(
        value=parse_unquoted_string(rows["value"]), annotation_predicate=annotation_predicates[rows["tag"]]
    )
    is_characteristic = (pl.col("tag") > 0) & (_VALUE == "true") & pl.col("is_property")
    return rows.select(
        "subject",
        predicate=pl.when(is_characteristic).then(pl.lit(vocabulary.TYPE)).otherwise("annotation_predicate"),
        object=pl.when(is_characteristic).then(_PREDICATE).otherwise(_VALUE),
        suffix=pl.when(~is_characteristic).then(pl.lit(BOOLEAN_SUFFIX)),
    )


def _combine_operands(triples: pl.DataFrame, operator: str, add_triples: TripleSink) -> pl.DataFrame:
    """Combine each subject's `triples` whose predicate is `operator` into one class expression.

    Pass the operands to `add_triples`, and return `triples` with those rows replaced by an equivalence to it.
    """
    is_operand = (triples["predicate"] == operator) & triples["subject"].is_not_null() & triples["object"].is_not_null()
    if not is_operand.any():
        return triples
    expression_node = f"_:{operator.removeprefix(vocabulary.OWL)}." + pl.col("subject")
    add_triples(triples.filter(is_operand).with_columns(subject=expression_node))
    return triples.with_columns(
        predicate=pl.when(is_operand).then(pl.lit(vocabulary.EQUIVALENT_CLASS)).otherwise(_PREDICATE),
        object=pl.when(is_operand).then(expression_node).otherwise("object"),
    )
