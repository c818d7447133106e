"""The records to link: the concepts, properties and individuals of one or two ontologies."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ontogauge.linkage.individuals import (
    extract_individual_links,
    extract_individual_texts,
    extract_individual_values,
    select_individuals,
)
from ontogauge.ontology.arrays import IntArray, RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.ontology.ids import PrefixMap, extract_local_name
from ontogauge.ontology.model import NAME_ROLES, TEXT_ROLE, Ontology
from ontogauge.ontology.relations import find_part_of_relations

# "object" and "data" are OWL properties; "plain" is a property declared as neither.
ENTITY_KIND = pl.Enum(["class", "skos", "object", "data", "plain", "individual"])


@dataclass(frozen=True, eq=False)
class Entities:
    """The entities of one or two ontologies under one index.

    Each ontology is a side. A side lists its concepts in order, then its non-deprecated properties, then its
    individuals.

    Attributes:
        table: `iri`, `label`, `definition`, `kind` (see `ENTITY_KIND`) and `side`.
        texts: `entity`, `role`, `text`, `language`; an entity without a label gets the local name of its IRI.
        links: `entity`, `target`, and `link_type`: is_a, part_of, related, domain, range or type.
        instances: `entity`, `name`: the individuals of a class.
        values: `entity`, `value`: the property values of an individual.
        offsets: the first entity index of each side, then the entity count.
    """

    ontologies: Sequence[Ontology]
    table: pl.DataFrame
    texts: pl.DataFrame
    links: pl.DataFrame
    instances: pl.DataFrame
    values: pl.DataFrame
    offsets: Sequence[int]

    @classmethod
    def from_ontologies(
        cls, ontologies: Sequence[Ontology], *, include_properties: bool, include_individuals: bool = False
    ) -> "Entities":
        """Index the entities of `ontologies`. Individuals are included only if every ontology has some."""
        include_individuals = include_individuals and all(
            select_individuals(ontology).height for ontology in ontologies
        )
        side_tables, offsets = [], [0]
        for side, ontology in enumerate(ontologies):
            side_tables.append(_build_side_tables(ontology, side, offsets[-1], include_properties, include_individuals))
            offsets.append(offsets[-1] + side_tables[-1][0].height)
        table, texts, links, instances, values = (pl.concat(tables) for tables in zip(*side_tables, strict=True))
        return cls(ontologies, table, texts, links, instances, values, offsets)

    def __len__(self) -> int:
        return self.table.height

    @cached_property
    def sides(self) -> IntArray:
        return self.table["side"].to_numpy()

    @cached_property
    def is_property(self) -> np.typing.NDArray[np.bool_]:
        return self.table["kind"].is_in(["object", "data", "plain"]).to_numpy()

    @cached_property
    def is_individual(self) -> np.typing.NDArray[np.bool_]:
        return (self.table["kind"] == "individual").to_numpy()

    @cached_property
    def prefixes(self) -> PrefixMap:
        """The prefixes of all sides; the later side takes precedence."""
        return PrefixMap(dict(item for ontology in self.ontologies for item in ontology.prefixes.declared.items()))

    def drop_xrefs(self, prefixes: Collection[str]) -> "Entities":
        """Return a copy without the cross-references, as CURIEs or IRIs, that have one of `prefixes`, ignoring case."""
        if not prefixes:
            return self
        texts = self.texts["text"].str.strip_chars()
        ignored_prefixes = [prefix.strip().removesuffix(":").lower() for prefix in prefixes]
        is_ignored = pl.any_horizontal(
            pl.lit(identifiers).str.to_lowercase().str.starts_with(prefix if "/" in prefix else f"{prefix}:")
            for identifiers in (texts, self.prefixes.compress_iris(texts))
            for prefix in ignored_prefixes
        )
        return replace(self, texts=self.texts.filter(~((pl.col("role") == "xref") & is_ignored)))

    def get_link_targets(self, *link_types: str) -> RaggedArray:
        """Return, per entity, the targets of its links of `link_types`."""
        links = self.links.filter(pl.col("link_type").is_in(link_types))
        return RaggedArray.from_pairs(links["entity"].to_numpy(), links["target"].to_numpy(), len(self))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """The is-a hierarchy of the concepts and of the properties."""
        parents = self.get_link_targets("is_a")
        return Hierarchy(len(self), parents.row_indices, parents.indices)


def _build_side_tables(
    ontology: Ontology, side: int, offset: int, include_properties: bool, include_individuals: bool
) -> tuple[pl.DataFrame, ...]:
    """Return `table`, `texts`, `links`, `instances` and `values` of one side, with indices starting at `offset`."""
    columns = [pl.col("iri", "label", "definition"), pl.col("kind").cast(pl.String).cast(ENTITY_KIND)]
    properties = ontology.properties.with_row_index("property").filter(
        pl.lit(include_properties), pl.col("kind") != "annotation", ~pl.col("deprecated")
    )
    properties = properties.with_row_index("entity", len(ontology))
    table = pl.concat([ontology.concepts.select(columns), properties.select(columns)])

    property_texts = ontology.property_texts.join(
        properties.select("property", "entity"), on="property", maintain_order="left"
    )
    texts = pl.concat(
        [ontology.texts.rename({"concept": "entity"}), property_texts.select("entity", "role", "text", "language")]
    )
    links = _extract_links(ontology, properties)
    values = pl.DataFrame(schema={"entity": pl.UInt32, "value": pl.String})
    if include_individuals:
        individuals = select_individuals(ontology).with_row_index("entity", table.height)
        individual_rows = individuals.with_columns(definition=pl.lit(None, pl.String), kind=pl.lit("individual"))
        table = pl.concat([table, individual_rows.select(columns)])
        texts = pl.concat([texts, extract_individual_texts(ontology, individuals)])
        links = pl.concat([links, extract_individual_links(ontology, individuals)])
        values = extract_individual_values(ontology, individuals)
    named_entities = texts.filter(pl.col("role").is_in(NAME_ROLES[:2]))["entity"]
    unnamed_rows = table.with_row_index("entity").filter(~pl.col("entity").is_in(named_entities.implode()))
    fallback_labels = unnamed_rows.select(
        "entity", role=pl.lit("label", TEXT_ROLE), text=extract_local_name(pl.col("iri")), language=pl.lit("")
    )

    tables = (
        pl.concat([texts, fallback_labels]),
        links,
        ontology.instances.rename({"concept": "entity"}),
        values,
    )
    shifted_tables = (rows.with_columns(pl.col("^(entity|target)$") + offset) for rows in tables)
    return table.with_columns(side=pl.lit(side, pl.UInt8)), *shifted_tables


def _extract_links(ontology: Ontology, properties: pl.DataFrame) -> pl.DataFrame:
    """Return the `Entities.links` rows of the concepts and of `properties`, without self-loops."""
    relation, kind = pl.col("relation"), pl.col("kind")
    is_genus = (kind == "definition") & relation.str.ends_with("#intersectionOf")
    edge_type = (
        pl.when((kind == "is_a") | is_genus)
        .then(pl.lit("is_a"))
        .when(relation.is_in(find_part_of_relations(ontology)) & (kind != "domain_range"))
        .then(pl.lit("part_of"))
        .otherwise(pl.lit("related"))
    )
    links = [ontology.inferred_edges.select(entity="source", target="target", link_type=edge_type)]
    if properties.height:
        concepts = ontology.concepts.select("iri").with_row_index("target")
        for column, link_type, targets in (
            ("parents", "is_a", properties.select("iri", target="entity")),
            ("inverses", "related", properties.select("iri", target="entity")),
            ("domains", "domain", concepts),
            ("ranges", "range", concepts),
        ):
            asserted_links = properties.select("entity", iri=column).explode("iri").join(targets, on="iri")
            links.append(asserted_links.select("entity", "target", link_type=pl.lit(link_type)))
    return pl.concat(links).filter(pl.col("entity") != pl.col("target"))
