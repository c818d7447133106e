"""The `Ontology` class: tables of concepts, texts and typed edges."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from ontogauge.errors import OntogaugeError
from ontogauge.ontology import vocabulary
from ontogauge.ontology.arrays import BoolArray, RaggedArray
from ontogauge.ontology.asserted_axioms import AssertedAxioms, ParseDiagnostic
from ontogauge.ontology.header import OntologyCounts, OntologyHeader
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.ids import PrefixMap
from ontogauge.ontology.inference import InferenceResult
from ontogauge.ontology.languages import select_preferred_texts
from ontogauge.ontology.term import Term, TermTable
from ontogauge.ontology.term_resolver import TermResolver
from ontogauge.runtime.output import register_input

NAME_ROLES = ("label", "exact", "related", "narrow", "broad")
TEXT_ROLE = pl.Enum([*NAME_ROLES, "definition", "comment", "xref"])
EDGE_KIND = pl.Enum(["is_a", "restriction", "definition", "related", "domain_range"])
CONCEPT_KIND = pl.Enum(["class", "skos"])
PROPERTY_KIND = pl.Enum(["object", "data", "annotation", "plain"])
# For each table, the columns that hold concept indices.
CONCEPT_INDEX_COLUMNS = {
    "texts": ["concept"],
    "edges": ["source", "target"],
    "equivalences": ["first", "second"],
    "disjoint_sets": ["concept"],
    "instances": ["concept"],
    "alternative_ids": ["concept"],
}


@dataclass(frozen=True, eq=False, repr=False)
class Ontology:
    """An immutable ontology in columnar form.

    A concept is identified by its row index in `concepts`, which is sorted by IRI. All tables are sorted, and
    `schemas.TABLE_SCHEMAS` declares their columns. An ontology holds no closure or open file, so it can be pickled.

    Attributes:
        concepts: `iri`, `kind` (class or skos), `declared`, `imported`, and the display texts in the preferred
            language: `label` (never null; defaults to a synonym, then to the local name) and `definition` (nullable).
        texts: `concept`, `role` (see `TEXT_ROLE`), `text` (verbatim) and `language` (empty if untagged).
        edges: `source`, `target`, `kind` (see `EDGE_KIND`) and `relation` (an IRI). Is-a runs from child to parent.
        equivalences: `first` and `second`: pairs of concepts that are asserted equivalent, with `first < second`.
        disjoint_sets: `set` and `concept`. The concepts in a set are pairwise disjoint.
        instances: `concept`, and the `name` of one of its individuals.
        alternative_ids: `iri`, and the `concept` into which it was merged.
        deprecated: `iri`, `label`, `replaced_by` and `consider` (lists of IRIs), `merged` and `imported`.
        deprecated_edges: `source` and `target` (IRIs), `kind` and `relation` of the edges with a deprecated endpoint,
            which `edges` excludes.
        properties: `iri`, `kind` (see `PROPERTY_KIND`), `deprecated`, `imported`, `label`, `definition`, and the IRI
            lists `parents`, `domains`, `ranges` and `inverses`.
        property_texts: like `texts`, but keyed by `property`, a row index into `properties`.
        header: the ontology's IRI, annotations and imports.
        counts: the numbers of statements and entities.
        asserted_axioms: all statements of the files, even after `select_concepts`. See `axioms` and `annotations`.
        text_properties: the property IRIs that were read for each role in `texts`.
        problems: the diagnostics from parsing the files and resolving imports.
        files: the paths that were read, main file first. Standard input and URLs are omitted.
        checksums: the SHA-256 of each of `files` at load time.
        root_iris: the roots of the branches to which the ontology was restricted, if any.
        excluded_iris: the classes that `select_concepts` removed.
        prefixes: converts between IRIs and CURIEs.
        source: the path or URL as the user specified it.
        syntax: the detected syntax, such as `obo`.
        language: the requested language, if any.
        inference: the reasoner's result, or None if the ontology was loaded with `asserted=True`.
    """

    concepts: pl.DataFrame
    texts: pl.DataFrame
    edges: pl.DataFrame
    equivalences: pl.DataFrame
    disjoint_sets: pl.DataFrame
    instances: pl.DataFrame
    alternative_ids: pl.DataFrame
    deprecated: pl.DataFrame
    deprecated_edges: pl.DataFrame
    properties: pl.DataFrame
    property_texts: pl.DataFrame
    header: OntologyHeader
    counts: OntologyCounts
    asserted_axioms: AssertedAxioms
    text_properties: Mapping[str, tuple[str, ...]]
    problems: tuple[ParseDiagnostic, ...] = ()
    files: tuple[Path, ...] = ()
    checksums: tuple[str, ...] = ()
    root_iris: tuple[str, ...] = ()
    excluded_iris: pl.Series | None = None
    prefixes: PrefixMap = field(default_factory=PrefixMap)
    source: str = "ontology"
    syntax: str = ""
    language: str | None = None
    inference: InferenceResult | None = None

    def __len__(self) -> int:
        return self.concepts.height

    def __repr__(self) -> str:
        return f"<Ontology {self.source}: {len(self):,} concepts, {self.edges.height:,} edges>"

    def __setstate__(self, state: dict[str, object]) -> None:
        """Unpickle, and protect `files` from being overwritten in this process too, as `load` does."""
        vars(self).update(state)
        for path in self.files:
            register_input(path, is_permanent=True)

    def __contains__(self, id: object) -> bool:
        """Return whether `get_term(id)` would succeed, which includes names and obsolete ids with a replacement."""
        return isinstance(id, str) and self.term_resolver.is_resolvable(id)

    def get_term(self, id: str) -> Term:
        """Return the term that `id` denotes.

        Args:
            id: a CURIE, an IRI, or an unambiguous label or synonym. An obsolete id resolves to its replacement, with
                an `OntogaugeWarning`.

        Raises:
            UnknownTermError: if `id` is unknown, ambiguous, or obsolete without a single replacement.
        """
        concept_index = self.term_resolver.resolve_term(id)
        return self._term_table.get_term(concept_index)

    def get_ancestors(self, id: str) -> list[str]:
        """Return the ids of all is-a ancestors in `hierarchy` of a term.

        They are sorted by shortest distance, nearest first, and then by IRI. The term itself is excluded, even on a
        cycle. The other members of its cycle, such as inferred equivalent classes, are both ancestors and descendants.

        Args:
            id: the term, as for `get_term`.
        """
        return self.ids.gather(self.hierarchy.find_ancestors(self.term_resolver.resolve_term(id))).to_list()

    def get_descendants(self, id: str) -> list[str]:
        """Return the ids of all is-a descendants of a term, under the conventions of `get_ancestors`.

        Args:
            id: the term, as for `get_term`.
        """
        return self.ids.gather(self.hierarchy.find_descendants(self.term_resolver.resolve_term(id))).to_list()

    @cached_property
    def term_resolver(self) -> TermResolver:
        """The indexes from ids and names to concept indices."""
        select_names = partial(select_preferred_texts, self.texts, NAME_ROLES, self.language)
        return TermResolver(
            self.source, self.prefixes, self.concepts, self.alternative_ids, self.deprecated, select_names
        )

    @cached_property
    def _term_table(self) -> TermTable:
        texts = pl.concat([self.names, self.get_preferred_texts(["comment"]), self.texts.filter(role="xref")])
        return TermTable(
            self.concepts, self.ids, texts, self.edges, self.alternative_ids, self.hierarchy, self.prefixes
        )

    @property
    def iris(self) -> pl.Series:
        """The IRI of each concept."""
        return self.concepts["iri"]

    @cached_property
    def ids(self) -> pl.Series:
        """The CURIE of each concept, or its IRI if no prefix applies."""
        return self.prefixes.compress_iris(self.iris).alias("id")

    @property
    def labels(self) -> pl.Series:
        """The display label of each concept."""
        return self.concepts["label"]

    @property
    def definitions(self) -> pl.Series:
        """The definition of each concept, or null."""
        return self.concepts["definition"]

    @cached_property
    def axioms(self) -> pl.DataFrame:
        """The logical axioms in canonical form; see `AssertedAxioms.axioms`."""
        return self._drop_excluded_rows(self.asserted_axioms.axioms, "subject")

    @cached_property
    def annotations(self) -> pl.DataFrame:
        """The statements that are neither logical axioms nor declarations; see `AssertedAxioms.annotations`."""
        return self._drop_excluded_rows(self.asserted_axioms.annotations, "subject")

    @cached_property
    def declarations(self) -> pl.DataFrame:
        """The declared entities; see `AssertedAxioms.declarations`."""
        return self._drop_excluded_rows(self.asserted_axioms.declarations, "iri")

    def _drop_excluded_rows(self, table: pl.DataFrame, iri_column: str) -> pl.DataFrame:
        return (
            table
            if self.excluded_iris is None
            else table.remove(pl.col(iri_column).is_in(self.excluded_iris.implode()))
        )

    @cached_property
    def names(self) -> pl.DataFrame:
        """The rows of `texts` for labels and synonyms in the preferred language."""
        return self.get_preferred_texts(NAME_ROLES)

    def get_preferred_texts(self, roles: Collection[str]) -> pl.DataFrame:
        """Return the rows of `texts` that are untagged or in their concept's best-ranked language.

        Args:
            roles: the values of `role` to keep.
        """
        return select_preferred_texts(self.texts, roles, self.language)

    @cached_property
    def inferred_edges(self) -> pl.DataFrame:
        """`edges`, with the asserted is-a edges replaced by the inferred ones."""
        if self.inference is None or self.inference.is_a_edges is None:
            return self.edges
        source, target = self.inference.is_a_edges
        is_a_rows = pl.DataFrame({"source": source, "target": target}).with_columns(
            kind=pl.lit("is_a"), relation=pl.lit(vocabulary.SUBCLASS_OF)
        )
        other_rows = self.edges.filter(pl.col("kind") != "is_a")
        return pl.concat([is_a_rows.cast(other_rows.schema), other_rows]).sort(other_rows.columns)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """The is-a hierarchy for all analyses: inferred, unless the ontology was loaded with `asserted=True`."""
        return self.asserted_hierarchy if self.inferred_edges is self.edges else self.build_hierarchy(())

    @cached_property
    def asserted_hierarchy(self) -> Hierarchy:
        """The is-a hierarchy without reasoning."""
        return self._build_hierarchy_from_edges(self.edges, ())

    def build_hierarchy(self, relations: Collection[str]) -> Hierarchy:
        """Return `hierarchy` extended by existential restrictions.

        Args:
            relations: the IRIs of the properties whose restrictions count as edges.
        """
        return self._build_hierarchy_from_edges(self.inferred_edges, relations)

    def _build_hierarchy_from_edges(self, edges: pl.DataFrame, relations: Collection[str]) -> Hierarchy:
        kind = pl.col("kind")
        edges = edges.filter((kind == "is_a") | (kind == "restriction") & pl.col("relation").is_in(list(relations)))
        return Hierarchy(len(self), edges["source"].to_numpy(), edges["target"].to_numpy())

    @cached_property
    def adjacency(self) -> RaggedArray:
        """The adjacency lists of the undirected concept graph, without self-loops or duplicate edges."""
        edges = self.edges.filter(pl.col("source") != pl.col("target"))
        source, target = edges["source"].to_numpy(), edges["target"].to_numpy()
        return RaggedArray.from_pairs(np.concatenate([source, target]), np.concatenate([target, source]), len(self))

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The data frame fields, by name."""
        values = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}

    @property
    def individuals(self) -> pl.DataFrame:
        """The named individuals; see `AssertedAxioms.individuals`."""
        return self.asserted_axioms.individuals

    @property
    def individual_texts(self) -> pl.DataFrame:
        """The labels and other texts of `individuals`."""
        return self.asserted_axioms.individual_texts

    @property
    def individual_values(self) -> pl.DataFrame:
        """The property values of `individuals`."""
        return self.asserted_axioms.individual_values

    def lines(self, iris: pl.Series) -> pl.Series:
        """Return the line number at which the main file describes each entity, or null if unknown.

        Args:
            iris: the IRIs of the entities.
        """
        return self.asserted_axioms.find_line_numbers(iris)

    @cached_property
    def digest(self) -> str:
        """A cache key that covers the content of all tables. It may differ between polars versions."""
        digest = hashlib.sha256(repr(self.language).encode())
        for table in self.tables.values():
            digest.update(table.height.to_bytes(8) + table.hash_rows().to_numpy().tobytes())
        if self.inferred_edges is not self.edges:
            digest.update(self.inferred_edges.hash_rows().to_numpy().tobytes())
        return digest.hexdigest()

    def require_concepts(self) -> None:
        """Raise `OntogaugeError` if the ontology has no concepts."""
        if not len(self):
            class_summary = "only deprecated classes" if self.counts.classes else "no classes"
            raise OntogaugeError(
                f"{self.source}: {self.counts.triples:,} triples were read, but {class_summary} "
                "(owl:Class, rdfs:Class, skos:Concept or [Term]) were found"
            )

    def select_concepts(self, is_selected: BoolArray) -> "Ontology":
        """Return the induced sub-ontology, with the properties and obsolete ids that refer to its concepts.

        Args:
            is_selected: a mask with one value per concept.
        """
        selection = pl.lit(pl.Series(is_selected))
        new_indices = pl.lit(pl.Series(np.cumsum(is_selected) - is_selected, dtype=pl.UInt32))
        tables = {
            name: getattr(self, name)
            .filter(selection.gather(pl.col(column)) for column in columns)
            .with_columns(new_indices.gather(pl.col(column)).alias(column) for column in columns)
            for name, columns in CONCEPT_INDEX_COLUMNS.items()
        }
        concepts = self.concepts.filter(is_selected)
        selected_iris = concepts["iri"].implode()

        def contains_selected_iri(column: str) -> pl.Expr:
            return pl.col(column).list.eval(pl.element().is_in(selected_iris)).list.any()

        is_used = pl.col("iri").is_in(tables["edges"]["relation"].unique().implode())
        properties = self.properties.with_row_index("old_index").filter(
            is_used | contains_selected_iri("domains") | contains_selected_iri("ranges")
        )
        old_property_indices = properties.drop_in_place("old_index")
        property_texts = self.property_texts.filter(pl.col("property").is_in(old_property_indices.implode()))
        deprecated = self.deprecated.filter(contains_selected_iri("replaced_by"))
        is_local = concepts["declared"] & ~concepts["imported"]
        counts = replace(
            self.counts,
            classes=int(is_local.sum()) + deprecated.height,
            deprecated=deprecated.height,
            is_a_edges=tables["edges"].filter(pl.col("kind") == "is_a").height,
            individuals=tables["instances"]["name"].n_unique(),
            imported_classes=int(concepts["imported"].sum()),
        )
        removed_iris = [self.iris.filter(~is_selected), self.deprecated.join(deprecated, on="iri", how="anti")["iri"]]
        return replace(
            self,
            **tables,
            concepts=concepts,
            deprecated=deprecated,
            deprecated_edges=self.deprecated_edges.filter(pl.col("source").is_in(selected_iris)),
            properties=properties,
            property_texts=property_texts.with_columns(
                property=old_property_indices.search_sorted(property_texts["property"])
            ),
            counts=counts,
            excluded_iris=pl.concat(
                removed_iris if self.excluded_iris is None else [self.excluded_iris, *removed_iris]
            ),
            inference=self.inference and self.inference.select_concepts(is_selected),
        )
