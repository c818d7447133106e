"""The source or target ontology of a mapping set: its entities, obsolete ids and definition fingerprints."""

import hashlib
import re
import string
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ontogauge.ontology.ids import extract_local_name
from ontogauge.ontology.lookup import resolve_terms
from ontogauge.ontology.model import Ontology

# The status of an id in an ontology; the order matters. The first three resolve to an active entity. An unknown id is
# `missing` if it is in one of the ontology's namespaces, and otherwise `foreign`.
ID_STATUS = pl.Enum(["live", "merged", "replaced", "obsolete", "missing", "foreign"])
NO_DEFINITION_FINGERPRINT = "none"
_USE_IN_ALIGNMENT = "http://oaei.ontologymatching.org/bio-ml/ann/use_in_alignment"
_MAX_REPLACEMENT_CHAIN_LENGTH = 10
# Letters only, because a spreadsheet parses `12e345` as a number. Six letters collide once in 300 million.
_FINGERPRINT_LENGTH = 6
_BYTE_TO_LETTER = (string.ascii_lowercase * 10)[:256].encode()


@dataclass(frozen=True, eq=False)
class MappedOntology:
    """A view of an ontology as the source or target of a mapping set."""

    ontology: Ontology

    @cached_property
    def entities(self) -> pl.DataFrame:
        """`iri`, `label`, `definition` and `kind` of the active concepts, non-annotation properties and individuals."""
        ontology, columns = self.ontology, [pl.col("iri", "label", "definition"), pl.col("kind").cast(pl.String)]
        properties = ontology.properties.filter(pl.col("kind") != "annotation", ~pl.col("deprecated"))
        tables = [ontology.concepts.select(columns), properties.select(columns)]
        if ontology.counts.individuals:
            tables.append(ontology.individuals.select("iri", "label", kind=pl.lit("individual")))
        return pl.concat(tables, how="diagonal").unique("iri", keep="first", maintain_order=True)

    @cached_property
    def obsolete_ids(self) -> pl.DataFrame:
        """One row per obsolete or alternative id.

        `obsolete_iri` is its IRI, `deprecation_status` its `ID_STATUS`, `iri` the active entity that replaces it or
        null, and `consider` the suggested replacements.
        """
        ontology, replaced_by = self.ontology, pl.col("replaced_by")
        merged_ids = ontology.alternative_ids.filter(pl.col("iri").is_unique()).select(
            obsolete_iri="iri", iri=pl.lit(ontology.iris).gather(pl.col("concept")), merged=True
        )
        deprecated_ids = ontology.deprecated.select(
            "merged",
            obsolete_iri="iri",
            iri=pl.when(replaced_by.list.len() == 1).then(replaced_by.list.first()),
            consider=pl.concat_list(replaced_by, "consider"),
        )
        property_ids = ontology.properties.filter("deprecated").select(obsolete_iri="iri")
        edges = pl.concat([merged_ids, deprecated_ids, property_ids], how="diagonal").unique(
            "obsolete_iri", keep="first"
        )
        active_iris = self.entities["iri"].implode()
        chains = edges = edges.filter(~pl.col("obsolete_iri").is_in(active_iris))
        for _ in range(_MAX_REPLACEMENT_CHAIN_LENGTH):
            chains = chains.join(
                edges.select(iri="obsolete_iri", next_iri="iri", next_merged="merged"), on="iri", how="left"
            )
            if not chains["next_iri"].count():
                break
            is_merged = pl.col("merged") & pl.col("next_merged").fill_null(True)
            chains = chains.with_columns(iri=pl.coalesce("next_iri", "iri"), merged=is_merged)
            chains = chains.drop("next_iri", "next_merged")
        is_active = pl.col("iri").is_in(active_iris).fill_null(False)
        status = pl.when(~is_active).then(pl.lit("obsolete")).when("merged").then(pl.lit("merged"))
        return chains.sort("obsolete_iri").select(
            "obsolete_iri",
            "consider",
            deprecation_status=status.otherwise(pl.lit("replaced")).cast(ID_STATUS),
            iri=pl.when(is_active).then("iri"),
        )

    @cached_property
    def namespaces(self) -> pl.Series:
        """The namespaces of the entities, by descending frequency."""
        counts = self.entities.group_by(namespace=_extract_namespace(pl.col("iri"))).len()
        return counts.sort("len", "namespace", descending=[True, False])["namespace"]

    @property
    def source_iri(self) -> str:
        """The ontology IRI or, if there is none, the most frequent namespace without its trailing delimiter."""
        return self.ontology.header.iri or str(self.namespaces[0]).rstrip("#/_")

    @cached_property
    def unmappable_iris(self) -> pl.Series:
        """The entities that Bio-ML marks as context only, with `use_in_alignment` false."""
        if not self.ontology.asserted_axioms.has_any_predicate(_USE_IN_ALIGNMENT):
            return pl.Series(dtype=pl.String)
        annotations = self.ontology.annotations.filter(property=_USE_IN_ALIGNMENT)
        return annotations.filter(pl.col("value").str.to_lowercase().is_in(["false", "0"]))["subject"]

    def get_id_statuses(self, iris: pl.Series) -> pl.DataFrame:
        """Return, for each of `iris`, its `status`, its current `iri`, and the replacements to `consider`."""
        rows = iris.to_frame("obsolete_iri").join(
            self.obsolete_ids, on="obsolete_iri", how="left", maintain_order="left"
        )
        original_iri = pl.col("obsolete_iri")
        status = (
            pl.when(original_iri.is_in(self.entities["iri"].implode()))
            .then(pl.lit("live"))
            .when(pl.col("deprecation_status").is_not_null())
            .then(pl.col("deprecation_status").cast(pl.String))
            .when(_extract_namespace(original_iri).is_in(self.namespaces.implode()))
            .then(pl.lit("missing"))
            .otherwise(pl.lit("foreign"))
        )
        return rows.select("consider", status=status.cast(ID_STATUS), iri=pl.coalesce("iri", original_iri))

    def find_removed_iris(self, missing_iris: pl.Series) -> pl.Series:
        """Return the `missing_iris` that are absent from the entire file, not only from the selected branch."""
        if missing_iris.len():
            axioms, is_thesaurus = self.ontology.asserted_axioms, (self.entities["kind"] == "skos").any()
            file_iris = axioms.annotations["subject"] if is_thesaurus else axioms.declarations["iri"]
            missing_iris = missing_iris.filter(~missing_iris.is_in(file_iris.implode()))
        return missing_iris

    def expand_known_ids(self, ids: pl.Series) -> pl.Series:
        """Expand `ids` with the ontology's prefixes; null for an id that is neither active nor obsolete in it."""
        iris = self.ontology.prefixes.expand_curies(ids)
        return pl.select(pl.when(self.get_id_statuses(iris)["status"] <= "obsolete").then(iris)).to_series()

    def resolve_names(self, names: pl.Series) -> pl.Series:
        """Return the IRI for each name or case-insensitive id in `names`; null if there is none."""
        return self.ontology.iris.gather(pl.Series(resolve_terms(self.ontology, names)).replace(-1, None))

    def matches_source(self, source_iri: str) -> bool:
        """Return whether `source_iri`, an expanded `subject_source` or `object_source`, identifies this ontology."""
        ontology_iris = [self.source_iri, self.namespaces[0]]
        last_segments = [_get_last_segment(iri) for iri in ontology_iris]
        # Only registries assign several IRIs to one ontology. Elsewhere, a segment such as `ontology` is not unique.
        is_registry_iri = re.search("obolibrary|infores|bioregistry|identifiers|bioportal|/ols", source_iri)
        return _normalize_iri(source_iri) in map(_normalize_iri, ontology_iris) or bool(
            is_registry_iri and _get_last_segment(source_iri) in last_segments
        )

    def describe_entities(self, iris: pl.Series) -> pl.DataFrame:
        """Return `label`, `kind` and the definition's `fingerprint` for `iris`; null unless the entity is active."""
        rows = iris.to_frame("iri").join(self.entities, on="iri", how="left", maintain_order="left")
        fingerprint = pl.when(pl.col("kind").is_not_null()).then(compute_fingerprints(rows["definition"]))
        return rows.select(pl.col("label").str.replace_all(r"\s+", " "), "kind", fingerprint=fingerprint)

    def has_label(self, iris: pl.Series, labels: pl.Series) -> pl.Series:
        """Return whether each of `iris` has the corresponding label, in any language."""
        texts = self._get_texts(iris, "label")
        queries = pl.DataFrame({"iri": iris, "text": labels}).with_columns(text=_normalize_text(pl.col("text")))
        return _is_row_in(queries, texts.with_columns(text=_normalize_text(pl.col("text"))))

    def has_fingerprint(self, iris: pl.Series, fingerprints: pl.Series) -> pl.Series:
        """Return whether each of `iris` has a definition with the corresponding fingerprint, in any language."""
        texts = self._get_texts(iris, "definition")
        queries = pl.DataFrame({"iri": iris, "text": fingerprints})
        return _is_row_in(queries, texts.with_columns(compute_fingerprints(texts["text"])))

    def _get_texts(self, iris: pl.Series, role: str) -> pl.DataFrame:
        """Return `iri` and `text` of all labels or definitions (`role`) of `iris`."""
        ontology = self.ontology
        tables = [
            texts.filter(role=role).select(iri=pl.lit(entity_table["iri"]).gather(pl.col(index_column)), text="text")
            for texts, entity_table, index_column in (
                (ontology.texts, ontology.concepts, "concept"),
                (ontology.property_texts, ontology.properties, "property"),
            )
        ]
        return pl.concat([*tables, self.entities.select("iri", text=role)]).filter(pl.col("iri").is_in(iris.implode()))


def compute_fingerprints(definitions: pl.Series) -> pl.Series:
    """Return a short hash of each of `definitions` that ignores case and whitespace.

    Mapping files store these hashes, so the algorithm must not change.
    """
    texts = definitions.to_frame("text").select(_normalize_text(pl.col("text"))).to_series()
    fingerprints = [
        hashlib.sha256(text.encode()).digest()[:_FINGERPRINT_LENGTH].translate(_BYTE_TO_LETTER).decode()
        if text
        else NO_DEFINITION_FINGERPRINT
        for text in texts
    ]
    return pl.Series(definitions.name, fingerprints, pl.String)


def _normalize_text(text: pl.Expr) -> pl.Expr:
    """Normalize Unicode, case and whitespace. Stored fingerprints depend on this, so it must not change."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_]+", " ").str.strip_chars(" .")


def _is_row_in(rows: pl.DataFrame, table: pl.DataFrame) -> pl.Series:
    """Return whether each of `rows` occurs in `table`, which has the same columns."""
    flagged_table = table.unique().with_columns(is_present=True)
    return rows.join(flagged_table, on=rows.columns, how="left", maintain_order="left")["is_present"].is_not_null()


def _extract_namespace(iri: pl.Expr) -> pl.Expr:
    """Return `iri` without the number of an OBO-style id such as `HP_0000118`, or else without its local name."""
    return pl.coalesce(iri.str.extract(r"^(.*/[A-Za-z]\w*_)[A-Z]?\d+$"), iri.str.strip_suffix(extract_local_name(iri)))


def _normalize_iri(iri: str) -> str:
    """Return `iri` in lower case, without HTTP scheme, file extension and trailing delimiters."""
    return re.sub(r"^https?://|(\.(owl|obo|ttl|rdf|json))?[#/_:]*$", "", iri.lower())


def _get_last_segment(iri: str) -> str:
    return re.split("[#/:_]", _normalize_iri(iri))[-1]
