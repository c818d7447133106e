"""The interface to the asserted statements of an ontology's files, and the diagnostics from parsing them."""

from dataclasses import dataclass
from typing import Literal, Protocol

import polars as pl

ANONYMOUS_ONTOLOGY = "_:ontology"
DiagnosticKind = Literal[
    "missing_import",
    "broken_import",
    "broken_catalog",
    "skipped_line",
    "skipped_stanza",
    "conflict_mark",
    "unclosed_quotation",
    "stray_text",
    "truncated",
]


@dataclass(frozen=True)
class ParseDiagnostic:
    """A non-fatal parse or import error, after which the loaded ontology may be incomplete.

    Attributes:
        kind: the category of the error, which is also the name of its rule in `check`.
        file: the path or URL of the file.
        line: the 1-based line number, or None if unknown.
        text: the offending line, the IRI of the import, or a catalog's error. Baselines store it, so it must be stable.
        message: the cause, without the file name or line number. It is not part of a finding's identity.
    """

    kind: DiagnosticKind
    file: str
    line: int | None
    text: str
    message: str


class AssertedAxioms(Protocol):
    """The statements of a file and its imports. Each table is built lazily, sorted and deduplicated.

    The column `imported` is true for a row that only an import asserts. The column `annotations` holds the annotations
    on the statement itself, as sorted `Annotation(<property> value) ...`, or null.
    """

    @property
    def axioms(self) -> pl.DataFrame:
        """The logical axioms, with the columns `subject`, `kind`, `text`, `annotations` and `imported`.

        `text` is OWL functional syntax with full IRIs and sorted operands, and `kind` is its axiom type. `subject` is
        the entity that the axiom describes, or null for a general axiom. RDF that is invalid OWL has kind `Unparsed`.
        """

    @property
    def axiom_texts(self) -> pl.Series:
        """The `text` of `axioms`, much cheaper to compute, without the axioms that concern only annotations."""

    @property
    def annotations(self) -> pl.DataFrame:
        """The statements that are neither logical axioms nor declarations.

        The columns are `subject`, `property`, `value`, `language`, `datatype`, `annotations` and `imported`.
        `language` is empty for an untagged literal, and null for an IRI or a blank node. The `value` of a blank node is
        its content in Turtle-like syntax. An unreferenced blank node has a null `subject`.
        """

    @property
    def declarations(self) -> pl.DataFrame:
        """The columns `iri`, `kind` (the functional-syntax type, or `Property` for `rdf:Property`) and `imported`."""

    @property
    def individuals(self) -> pl.DataFrame:
        """The columns `iri`, `label`, `types` (a list of IRIs) and `imported`."""

    @property
    def individual_texts(self) -> pl.DataFrame:
        """Like `Ontology.texts`, but keyed by `individual`, a row index into `individuals`."""

    @property
    def individual_values(self) -> pl.DataFrame:
        """The other assertions on individuals: `individual`, `property`, `value` and `language` (null for an IRI)."""

    @property
    def is_taxonomy(self) -> bool:
        """Whether a syntactic check, which builds no table, shows that only the is-a closure is entailed."""

    @property
    def digest(self) -> str:
        """A cache key that changes whenever an axiom changes."""

    def has_any_predicate(self, *predicates: str) -> bool:
        """Return whether any statement has one of `predicates`, logical predicates of the OWL-to-RDF mapping."""

    def find_line_numbers(self, iris: pl.Series) -> pl.Series:
        """Return the line number at which the main file describes each of `iris`, or null if unknown."""
