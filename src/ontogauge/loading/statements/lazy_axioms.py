"""The implementation of `AssertedAxioms` over parsed files."""

import hashlib
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from ontogauge.formats.triples import (
    TRIPLE_SCHEMA,
    TripleTable,
    build_triples_from_rows,
    parse_language_tag,
    rename_blank_nodes,
)
from ontogauge.loading.normalization import normalize_line_endings
from ontogauge.ontology import vocabulary

if TYPE_CHECKING:
    from ontogauge.loading.statements.tables import StatementTables

# Without these predicates, an axiom can only make a named class a subclass of another one or of a restriction.
_NON_TAXONOMIC_PREDICATES = [
    vocabulary.EQUIVALENT_CLASS,
    vocabulary.DISJOINT_WITH,
    vocabulary.DISJOINT_UNION_OF,
    vocabulary.MEMBERS,
    vocabulary.INTERSECTION_OF,
    vocabulary.UNION_OF,
    vocabulary.RDFS + "domain",
    vocabulary.RDFS + "range",
    *vocabulary.CARDINALITY_PREDICATES["Max"],
    *vocabulary.CARDINALITY_PREDICATES["Exact"],
    *(
        vocabulary.OWL + name
        for name in ("complementOf", "oneOf", "differentFrom", "distinctMembers", "propertyDisjointWith")
    ),
    vocabulary.OWL + "assertionProperty",
]
_SUBJECT = pl.col("subject")
_PREDICATE = pl.col("predicate")
_OBJECT = pl.col("object")
_SUFFIX = pl.col("suffix")


class LazyAssertedAxioms:
    """`AssertedAxioms` computed on demand from triple tables.

    Args:
        files: the main file followed by its imports.
        text_predicates: the predicates whose values are already in `individual_texts`.
    """

    def __init__(
        self,
        files: Sequence[TripleTable],
        source: str,
        individuals: pl.DataFrame,
        individual_texts: pl.DataFrame,
        text_predicates: Collection[str],
    ) -> None:
        self._files, self._source, self._text_predicates = files, source, text_predicates
        self.individuals, self.individual_texts = individuals, individual_texts

    @property
    def axioms(self) -> pl.DataFrame:
        return self._tables.axioms

    @cached_property
    def axiom_texts(self) -> pl.Series:
        return self._build_tables([_drop_text_statements(file) for file in self._files]).unannotated_axioms["text"]

    @property
    def annotations(self) -> pl.DataFrame:
        return self._tables.annotations

    @property
    def declarations(self) -> pl.DataFrame:
        return self._tables.declarations

    @cached_property
    def individual_values(self) -> pl.DataFrame:
        individuals = self.individuals.select(subject="iri").with_row_index("individual")
        triples = _merge_files(
            [file.collect_triples() for file in self._files] if individuals.height else [build_triples_from_rows([])]
        )
        assertions = triples.join(individuals, on="subject").filter(
            ~_PREDICATE.is_in([vocabulary.TYPE, vocabulary.IMPLIED_PROPERTY_TYPE, *self._text_predicates]),
            _SUFFIX.is_not_null() | ~_OBJECT.str.starts_with("_:"),
        )
        language = pl.when(_SUFFIX.is_not_null()).then(_SUFFIX.str.extract("^@(.*)").fill_null(""))
        values = assertions.select("individual", property=_PREDICATE, value=_OBJECT, language=language)
        return values.unique().sort(pl.all())

    @cached_property
    def is_taxonomy(self) -> bool:
        is_general = _SUBJECT.str.starts_with("_:") | (_SUBJECT == vocabulary.OWL + "Thing")
        is_non_taxonomic = (_PREDICATE == vocabulary.SUBCLASS_OF) & is_general
        is_non_taxonomic |= (_PREDICATE == vocabulary.ON_PROPERTY) & ~is_general
        is_non_taxonomic |= _OBJECT.is_in([vocabulary.OWL + "Nothing", vocabulary.OWL + "bottomObjectProperty"])
        return not self.has_any_predicate(*_NON_TAXONOMIC_PREDICATES) and not any(
            file.core_triples.select(is_non_taxonomic.any()).item() for file in self._files
        )

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b" ".join(file.get_sorted_hashes().tobytes() for file in self._files)).hexdigest()

    def has_any_predicate(self, *predicates: str) -> bool:
        return not self._predicates.isdisjoint(predicates)

    def find_line_numbers(self, iris: pl.Series) -> pl.Series:
        from ontogauge.loading.statements.line_numbers import lookup_line_numbers

        return lookup_line_numbers(iris, self._line_table)

    @cached_property
    def _predicates(self) -> set[str]:
        tables = (table for file in self._files for table in (file.core_triples, file.other_triples))
        return {predicate for table in tables for predicate in table["predicate"].unique()}

    @cached_property
    def _line_table(self) -> pl.DataFrame:
        from ontogauge.loading.statements.line_numbers import scan_line_numbers

        main_file = self._files[0]
        if main_file.get_entity_lines:
            return main_file.get_entity_lines()
        return scan_line_numbers(main_file.path, main_file.syntax, main_file.prefixes)

    @cached_property
    def _tables(self) -> "StatementTables":
        return self._build_tables([file.collect_triples() for file in self._files])

    def _build_tables(self, file_triples: Sequence[pl.DataFrame]) -> "StatementTables":
        from ontogauge.loading.statements.tables import StatementTables

        return StatementTables(_merge_files(file_triples), self._source)


def _merge_files(file_triples: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate `file_triples`, add the column `imported`, and normalize language tags and line endings."""
    main_triples, *imported_triples = file_triples
    tables = [
        main_triples,
        *(rename_blank_nodes(table, f"import{index}") for index, table in enumerate(imported_triples)),
    ]
    triples = pl.concat(table.with_columns(imported=table is not main_triples) for table in tables)
    tags = [tag for tag in triples["suffix"].unique().drop_nulls() if tag.startswith("@")]
    if replacements := {tag: normalized for tag in tags if (normalized := f"@{parse_language_tag(tag)}") != tag}:
        triples = triples.with_columns(_SUFFIX.replace(replacements))
    return normalize_line_endings(triples, "object")


def _drop_text_statements(file: TripleTable) -> pl.DataFrame:
    """Return the triples of `file` without texts and reifications, which are the majority and affect no axiom."""
    is_text = _PREDICATE.is_in(list(vocabulary.TEXT_PREDICATES)) | (_OBJECT == vocabulary.OWL + "Axiom")
    other_triples = file.other_triples.remove(_PREDICATE.is_in(vocabulary.REIFICATION_PREDICATES))
    return pl.concat([file.core_triples.remove(is_text).cast(TRIPLE_SCHEMA), other_triples])
