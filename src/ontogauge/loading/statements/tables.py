"""Partition of all triples into axioms, declarations and annotations."""

from functools import cached_property

import polars as pl

from ontogauge.formats.triples import TRIPLE_SCHEMA, build_triples
from ontogauge.loading.normalization import deduplicate_rows
from ontogauge.loading.statements.axiom_parser import (
    AXIOM_ARGUMENT_PREDICATES,
    AXIOM_PREDICATES,
    AXIOM_TYPES,
    AxiomParser,
)
from ontogauge.loading.statements.blank_nodes import (
    CONNECTIVE_PREDICATES,
    RESTRICTION_PREDICATES,
    BlankNodeRenderer,
    format_nodes,
)
from ontogauge.loading.statements.property_kinds import PropertyKinds
from ontogauge.loading.statements.reification import attach_annotations, collect_orphan_annotations
from ontogauge.ontology import vocabulary
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY
from ontogauge.ontology.ids import is_builtin_iri
from ontogauge.ontology.schemas import TABLE_SCHEMAS

_SUBJECT = pl.col("subject")
_PREDICATE = pl.col("predicate")
_OBJECT = pl.col("object")
_SUFFIX = pl.col("suffix")
_ANNOTATION_TEXT = pl.col("annotation_text")
_IS_TYPE = _PREDICATE == vocabulary.TYPE
_IS_LITERAL = _SUFFIX.is_not_null()
_HAS_BLANK_SUBJECT = _SUBJECT.str.starts_with("_:") & (_SUBJECT != ANONYMOUS_ONTOLOGY)
_HAS_BLANK_OBJECT = _OBJECT.str.starts_with("_:") & ~_IS_LITERAL
_DECLARATION_KINDS = {iri: kind for kind, iri in vocabulary.ENTITY_TYPES.items()} | {
    vocabulary.RDFS + "Class": "Class",
    vocabulary.RDF + "Property": "Property",
}
_IS_DECLARATION = _IS_TYPE & _OBJECT.is_in(list(_DECLARATION_KINDS))
# These types carry only what the non-RDF syntaxes express through their structure.
_STRUCTURAL_TYPES = [vocabulary.OWL + "Ontology", vocabulary.OWL + "Restriction", vocabulary.SWRL + "Variable"]
_OBO_CONVERSION_PREDICATES = [
    vocabulary.OBO_IN_OWL + name for name in ("shorthand", "is_metadata_tag", "hasOBOFormatVersion")
]
_ANNOTATION_COLUMNS = ("subject", "property", "value", "language", "datatype")
_AXIOM_SCHEMA = {"subject": pl.String, "kind": pl.String, "text": pl.String}


class StatementTables:
    """The tables that `AssertedAxioms` documents, built from `triples` with the column `imported` added."""

    def __init__(self, triples: pl.DataFrame, source: str) -> None:
        self._source = source
        kind_predicates = [
            vocabulary.TYPE,
            vocabulary.IMPLIED_PROPERTY_TYPE,
            vocabulary.SUBPROPERTY_OF,
            vocabulary.OWL + "equivalentProperty",
            vocabulary.RDFS + "range",
        ]
        self._property_kinds = PropertyKinds(triples.filter(_PREDICATE.is_in(kind_predicates)))
        variable_rows = triples.filter(_IS_TYPE, _OBJECT == vocabulary.SWRL + "Variable")
        self._variables = set(variable_rows.select(format_nodes("subject", None))["subject"])
        triples = _normalize_blank_nodes(triples.filter(_PREDICATE != vocabulary.IMPLIED_PROPERTY_TYPE))
        reification_nodes = triples.filter(_PREDICATE.eq(vocabulary.REIFICATION_PREDICATES[0]))["subject"]
        self._reification_rows, other_rows = _partition_rows(triples, _SUBJECT.is_in(reification_nodes.implode()))
        self._logical_rows, other_rows = _partition_rows(other_rows, self._is_logical)
        self._blank_rows, self._named_rows = _partition_rows(other_rows, _HAS_BLANK_SUBJECT)

    @cached_property
    def declarations(self) -> pl.DataFrame:
        rows = self._named_rows.filter(_IS_DECLARATION)
        rows = rows.select(iri=_SUBJECT, kind=_OBJECT.replace(_DECLARATION_KINDS), imported="imported")
        return _deduplicate_statements(rows, "iri", "kind")

    @cached_property
    def axioms(self) -> pl.DataFrame:
        rows = attach_annotations(self.unannotated_axioms, self._axiom_annotations, *_AXIOM_SCHEMA)
        return rows.select(TABLE_SCHEMAS["axioms"].names())

    @cached_property
    def unannotated_axioms(self) -> pl.DataFrame:
        return _deduplicate_statements(self._convert_to_axioms(self._logical_rows), *_AXIOM_SCHEMA)

    @cached_property
    def annotations(self) -> pl.DataFrame:
        rows = self._named_rows.filter(~_IS_DECLARATION, ~(_IS_TYPE & _OBJECT.is_in(_STRUCTURAL_TYPES)))
        rows = self._convert_to_annotations(
            pl.concat([_drop_obo_conversion_rows(rows), self._collect_standalone_blank_nodes()])
        )
        nested_rows = self._convert_to_annotations(
            self._reified_annotations.filter(~self._is_logical, ~_HAS_BLANK_SUBJECT)
        )
        orphans = [collect_orphan_annotations(nested_rows, rows, *_ANNOTATION_COLUMNS)]
        if self._axiom_annotations.height:
            orphans.append(collect_orphan_annotations(self._axiom_annotations, self.unannotated_axioms, "text"))
        rows = _deduplicate_statements(pl.concat([rows, *orphans], how="diagonal"), *_ANNOTATION_COLUMNS)
        rows = attach_annotations(rows, nested_rows, *_ANNOTATION_COLUMNS)
        return rows.select(TABLE_SCHEMAS["annotations"].names())

    @cached_property
    def _axiom_annotations(self) -> pl.DataFrame:
        """One row per axiom and `annotation_text`, whether reified or attached directly to an axiom node."""
        axiom_nodes = self._logical_rows.filter(_IS_TYPE, _OBJECT.is_in(AXIOM_TYPES))
        direct_rows = self._blank_rows.filter(_SUBJECT.is_in(axiom_nodes["subject"].implode()))
        direct_rows = self._add_annotation_texts(
            direct_rows.filter(~_PREDICATE.is_in([vocabulary.TYPE, *AXIOM_ARGUMENT_PREDICATES]))
        )
        direct_rows = axiom_nodes.join(direct_rows.select("subject", "annotation_text"), on="subject")
        return self._convert_to_axioms(pl.concat([self._reified_annotations.filter(self._is_logical), direct_rows]))

    @cached_property
    def _is_logical(self) -> pl.Expr:
        """Whether a triple is the main triple of a logical axiom."""
        # SKOS properties have their own semantics, regardless of how a file declares them.
        assertion_properties = {
            kind: [
                iri
                for iri, declared_kind in self._property_kinds.declared_kinds.items()
                if declared_kind == kind and not iri.startswith(vocabulary.SKOS)
            ]
            for kind in ("Object", "Data")
        }
        is_property_assertion = (
            pl.when(_IS_LITERAL)
            .then(_PREDICATE.is_in(assertion_properties["Data"]))
            .otherwise(_PREDICATE.is_in(assertion_properties["Object"]) & ~_HAS_BLANK_OBJECT)
        )
        is_class = (
            ~is_builtin_iri(_OBJECT)
            | _OBJECT.str.starts_with(vocabulary.SKOS)
            | _OBJECT.is_in(vocabulary.TOP_AND_BOTTOM)
        )
        is_class_assertion = _IS_TYPE & is_class & ~_IS_LITERAL & ~_OBJECT.str.starts_with(vocabulary.SWRL)
        return (
            _PREDICATE.is_in(AXIOM_PREDICATES) & ~(_HAS_BLANK_SUBJECT & (_PREDICATE == vocabulary.OWL + "inverseOf"))
            | _IS_TYPE & _OBJECT.is_in([*vocabulary.PROPERTY_CHARACTERISTICS.values(), *AXIOM_TYPES])
            | (is_property_assertion | is_class_assertion) & ~_SUBJECT.str.starts_with("_:")
        )

    @cached_property
    def _simple_existentials(self) -> pl.DataFrame:
        """`node` and `text` of each blank node of the form `p some C`. Vectorized, as nearly all have that form."""
        rows = self._blank_rows.filter(
            ~(_IS_TYPE & _OBJECT.is_in([vocabulary.OWL + "Restriction", vocabulary.OWL + "Class"]))
        )
        rows = rows.filter(pl.len().over("subject") == 2, ~_HAS_BLANK_OBJECT, ~_IS_LITERAL)
        relations, fillers = (
            rows.filter(_PREDICATE.eq(predicate)) for predicate in (vocabulary.ON_PROPERTY, vocabulary.SOME_VALUES_FROM)
        )
        relations = relations.filter(
            _OBJECT.is_in([iri for iri in relations["object"].unique() if self._property_kinds.get_kind(iri) != "Data"])
        )
        fillers = fillers.filter(~is_builtin_iri(_OBJECT), ~_OBJECT.is_in(list(self._property_kinds.datatypes)))
        pairs = relations.join(fillers, on="subject")
        text = pl.format(
            "ObjectSomeValuesFrom({} {})", format_nodes("object", None), format_nodes("object_right", None)
        )
        return pairs.select(node=_SUBJECT, text=text)

    @cached_property
    def _renderer(self) -> BlankNodeRenderer:
        nodes, texts = self._simple_existentials
        other_rows = self._blank_rows.filter(~_SUBJECT.is_in(nodes.implode()))
        rendered_expressions = dict(zip(nodes.to_list(), texts.to_list(), strict=True))
        return BlankNodeRenderer(other_rows, rendered_expressions, self._property_kinds, self._source)

    @cached_property
    def _reified_annotations(self) -> pl.DataFrame:
        """The reified triples, with one row per `annotation_text`."""
        sources, predicates, targets = (
            self._reification_rows.filter(_PREDICATE.eq(predicate)) for predicate in vocabulary.REIFICATION_PREDICATES
        )
        reified_triples = (
            targets.select("object", "suffix", "imported", reification_node=_SUBJECT)
            .join(sources.select(reification_node=_SUBJECT, subject=_OBJECT), on="reification_node")
            .join(predicates.select(reification_node=_SUBJECT, predicate=_OBJECT), on="reification_node")
        )
        annotation_rows = self._reification_rows.filter(
            ~_PREDICATE.is_in([vocabulary.TYPE, *vocabulary.REIFICATION_PREDICATES])
        )

        def join_reified_triples(rows: pl.DataFrame) -> pl.DataFrame:
            texts = rows.select("annotation_text", reification_node=_SUBJECT)
            return reified_triples.join(texts, on="reification_node").select(
                *TRIPLE_SCHEMA, "imported", "annotation_text"
            )

        annotation_rows = self._add_annotation_texts(annotation_rows)
        if (is_nested := reified_triples["subject"].is_in(reified_triples["reification_node"].implode())).any():
            outer_nodes = reified_triples["subject"].filter(is_nested)
            nested_rows = join_reified_triples(annotation_rows).filter(_SUBJECT.is_in(outer_nodes.implode()))
            nested_text = pl.format("Annotation({} {}", "annotations", _ANNOTATION_TEXT.str.strip_prefix("Annotation("))
            annotation_rows = attach_annotations(annotation_rows, nested_rows, *TRIPLE_SCHEMA).with_columns(
                annotation_text=nested_text.fill_null(_ANNOTATION_TEXT)
            )
        return join_reified_triples(annotation_rows)

    def _add_annotation_texts(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the column `annotation_text`, which is `Annotation(<predicate> object)`, to the triples in `rows`."""
        rows = rows.with_columns(value=format_nodes())
        if len(blank_indices := rows.select(_HAS_BLANK_OBJECT.arg_true()).to_series()):
            values = list(map(self._renderer.render_value, rows["value"][blank_indices]))
            rows = rows.with_columns(rows["value"].scatter(blank_indices, values))
        text = pl.format("Annotation({} {})", format_nodes("predicate", None), "value")
        return rows.with_columns(annotation_text=text).drop("value")

    def _convert_to_axioms(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Convert the triples in `rows` to `_AXIOM_SCHEMA`, retaining additional columns.

        The axiom kinds that dominate large ontologies are vectorized; `AxiomParser` handles the others row by row.
        """
        extra_columns = pl.exclude(*TRIPLE_SCHEMA, "subject_text", "object_text", "text", "kind")
        rows = rows.join(self._simple_existentials, left_on="object", right_on="node", how="left")
        object_text = pl.when(_HAS_BLANK_OBJECT).then("text").otherwise(format_nodes())
        rows = rows.with_columns(subject_text=format_nodes("subject", None), object_text=object_text)
        is_simple = ~_HAS_BLANK_SUBJECT & pl.col("object_text").is_not_null()
        subclass_rows, rows = _partition_rows(rows, is_simple & (_PREDICATE == vocabulary.SUBCLASS_OF) & ~_IS_LITERAL)
        class_assertions, rows = _partition_rows(
            rows, is_simple & _IS_TYPE & ~_OBJECT.is_in([*vocabulary.PROPERTY_CHARACTERISTICS.values(), *AXIOM_TYPES])
        )
        rows, property_assertions = _partition_rows(rows, _PREDICATE.is_in([vocabulary.TYPE, *AXIOM_PREDICATES]))

        def format_axioms(rows: pl.DataFrame, kind: pl.Expr, *arguments: str | pl.Expr) -> pl.DataFrame:
            text = pl.format("{}({})", kind, pl.concat_str(arguments, separator=" "))
            return rows.select("subject", kind.alias("kind"), text.alias("text"), extra_columns)

        assertion_kind = pl.when(_IS_LITERAL).then(pl.lit("Data")).otherwise(pl.lit("Object")) + "PropertyAssertion"
        predicate_text = format_nodes("predicate", None)
        tables = [
            format_axioms(subclass_rows, pl.lit("SubClassOf"), "subject_text", "object_text"),
            format_axioms(class_assertions, pl.lit("ClassAssertion"), "object_text", "subject_text"),
            format_axioms(property_assertions, assertion_kind, predicate_text, "subject_text", "object_text"),
        ]
        if rows.height:
            parse_triple = AxiomParser(self._renderer, self._variables).parse_triple
            columns = (column.to_list() for column in rows.select("subject_text", "predicate", format_nodes()))
            parsed_rows = list(map(parse_triple, *columns))
            tables.append(pl.DataFrame(parsed_rows, _AXIOM_SCHEMA, orient="row").hstack(rows.select(extra_columns)))
        return pl.concat(tables)

    def _convert_to_annotations(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Convert the triples in `rows` to `_ANNOTATION_COLUMNS`, retaining additional columns."""
        has_blank_value = _HAS_BLANK_OBJECT & (_OBJECT != ANONYMOUS_ONTOLOGY)
        if len(blank_indices := rows.select(has_blank_value.arg_true()).to_series()):
            descriptions = list(map(self._renderer.describe_node, rows["object"][blank_indices]))
            rows = rows.with_columns(rows["object"].scatter(blank_indices, descriptions))
        suffixes = rows["suffix"].unique().drop_nulls()
        languages, datatypes = suffixes.str.extract("^@(.*)").fill_null(""), suffixes.str.extract(r"^\^\^<(.*)>")
        return rows.select(
            "subject",
            _PREDICATE.alias("property"),
            _OBJECT.alias("value"),
            _SUFFIX.replace_strict(suffixes, languages, default=None).alias("language"),
            _SUFFIX.replace_strict(suffixes, datatypes, default=None).alias("datatype"),
            pl.exclude(*TRIPLE_SCHEMA),
        )

    def _collect_standalone_blank_nodes(self) -> pl.DataFrame:
        """Return a triple with a null subject for each blank node that no other axiom or statement renders in full."""
        tables = (
            (self._logical_rows, self._blank_rows, self._named_rows, self._reification_rows)
            if self._blank_rows.height
            else ()
        )
        referenced_nodes = pl.concat(
            [self._logical_rows["subject"], *(table.filter(_HAS_BLANK_OBJECT)["object"] for table in tables)]
        )
        is_expression_triple = _PREDICATE.is_in(CONNECTIVE_PREDICATES + RESTRICTION_PREDICATES)
        is_expression_annotation = ~is_expression_triple & ~_IS_TYPE & ~_PREDICATE.str.starts_with(vocabulary.XSD)
        is_expression_annotation &= _SUBJECT.is_in(self._blank_rows.filter(is_expression_triple)["subject"].implode())
        is_standalone = ~_SUBJECT.is_in(referenced_nodes.implode()) | is_expression_annotation
        roots = self._blank_rows.filter(is_standalone).unique("subject")
        rows = build_triples(roots["subject"], vocabulary.RDF + "value", roots["subject"])
        return rows.with_columns(roots["imported"], subject=pl.lit(None, pl.String))


def _partition_rows(rows: pl.DataFrame, condition: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the `rows` that satisfy `condition`, and those that do not."""
    is_match = rows.with_columns(is_match=condition)["is_match"]
    return rows.filter(is_match), rows.filter(~is_match)


def _normalize_blank_nodes(triples: pl.DataFrame) -> pl.DataFrame:
    """Rewrite `triples` so that blank nodes occur exactly where the non-RDF syntaxes have them.

    OWL 1 defines a class by using it as the subject of an expression's triples, and an axiom node may have an IRI.
    """
    owl1_definitions, triples = _partition_rows(
        triples, _PREDICATE.is_in(CONNECTIVE_PREDICATES + RESTRICTION_PREDICATES) & ~_HAS_BLANK_SUBJECT
    )
    if owl1_definitions.height:
        label_suffix = pl.when(_PREDICATE.is_in(CONNECTIVE_PREDICATES)).then(_PREDICATE + _OBJECT).otherwise(pl.lit(""))
        node = pl.format("_:is {} {}", _SUBJECT, label_suffix)
        equivalences = owl1_definitions.with_columns(
            predicate=pl.lit(vocabulary.EQUIVALENT_CLASS), object=node, suffix=pl.lit(None, pl.String)
        )
        triples = pl.concat([triples, owl1_definitions.with_columns(subject=node), equivalences])
    axiom_iris = triples.filter(_IS_TYPE, _OBJECT.is_in(AXIOM_TYPES), ~_HAS_BLANK_SUBJECT)["subject"].unique()
    header_nodes = triples.filter(_IS_TYPE, _OBJECT == vocabulary.OWL + "Ontology", _HAS_BLANK_SUBJECT)["subject"]
    if new_labels := {iri: f"_:axiom {iri}" for iri in axiom_iris} | dict.fromkeys(header_nodes, ANONYMOUS_ONTOLOGY):
        triples = triples.with_columns(
            _SUBJECT.replace(new_labels), pl.when(_IS_LITERAL).then(_OBJECT).otherwise(_OBJECT.replace(new_labels))
        )
    return triples


def _drop_obo_conversion_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop the triples in which OBO converters record only the source syntax, such as an id that repeats the IRI."""
    rows = rows.remove(_PREDICATE.is_in(_OBO_CONVERSION_PREDICATES))
    id_rows, other_rows = _partition_rows(rows, _PREDICATE == vocabulary.OBO_IN_OWL + "id")
    local_id = _OBJECT.str.extract("[^:]*$", 0)
    is_different_id = _OBJECT.str.contains(":", literal=True) & ~_SUBJECT.str.ends_with(local_id)
    return pl.concat([other_rows, id_rows.filter(is_different_id)])


def _deduplicate_statements(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Sort and deduplicate `rows` by `keys`. A row is `imported` only if all its duplicates are."""
    return deduplicate_rows(rows, keys, tiebreakers=["imported"])
