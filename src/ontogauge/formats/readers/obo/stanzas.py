"""The header and stanzas of an OBO file, and the expansion of its ids to IRIs."""

import polars as pl

from ontogauge.formats.readers.obo.lines import HEADING_GROUP, LineTable
from ontogauge.formats.readers.obo.values import parse_first_token
from ontogauge.formats.triples import make_constant_series
from ontogauge.ontology import vocabulary
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY
from ontogauge.ontology.ids import OBO, PrefixMap

CLASS_TYPE = vocabulary.OWL + "Class"
OBJECT_PROPERTY_TYPE = vocabulary.OWL + "ObjectProperty"
ANNOTATION_PROPERTY_TYPE = vocabulary.OWL + "AnnotationProperty"
_STANZA_TYPES = {"term": CLASS_TYPE, "typedef": OBJECT_PROPERTY_TYPE, "instance": vocabulary.OWL + "NamedIndividual"}


class StanzaTable:
    """The entity that each stanza describes. Stanza 0 is the header, which describes the ontology.

    Attributes:
        entities: the columns `subject`, `type` and `is_property`, one row per stanza. `subject` is null if the stanza
            type is unknown.
        ontology_iri: the IRI derived from the `ontology` tag, or `ANONYMOUS_ONTOLOGY`.
        prefixes: the id spaces that the header declares.
    """

    def __init__(self, lines: LineTable) -> None:
        self._lines = lines
        id_spaces = (value.split() for value in lines.get_header_values("idspace"))
        self.prefixes = PrefixMap({tokens[0]: tokens[1] for tokens in id_spaces if len(tokens) > 1})
        ontology_name = next((value.split()[0] for value in lines.get_header_values("ontology")), "")
        if "://" in ontology_name:
            self.ontology_iri, self._default_namespace = ontology_name, f"{ontology_name}#"
        else:
            ontology_name = ontology_name.removesuffix(".obo").removesuffix(".owl")
            self.ontology_iri = f"{OBO}{ontology_name}.owl" if ontology_name else ANONYMOUS_ONTOLOGY
            self._default_namespace = f"{OBO}{ontology_name or 'TEMP'}#"
        self._shorthands: dict[str, str] = {}
        self.entities = self._parse_entities()

    def get_clauses(self, group: str) -> pl.DataFrame:
        """Return the lines of the tag group `group`, joined with `entities`. Unknown stanza types are excluded."""
        rows = self._lines[group]
        return rows.hstack(self.entities[rows["stanza"]]).drop_nulls("subject")

    def get_heading_lines(self) -> pl.DataFrame:
        """Return the `iri` and the first `line` of each stanza."""
        return pl.DataFrame(
            {
                "iri": self.entities["subject"],
                "line": pl.concat([pl.Series([1], dtype=pl.UInt32), self._lines[HEADING_GROUP]["line"]]),
            }
        )

    def expand_ids(self, ids: pl.Series) -> pl.Series:
        """Expand OBO `ids` to IRIs. An unprefixed id is a relation shorthand or is in the ontology's namespace."""
        prefix, colon, local_id = str(ids.first(ignore_nulls=True)).partition(":")
        if colon and local_id.isdigit() and ids.str.starts_with(f"{prefix}:").all():  # Fast path: a single id space.
            namespace: str = self.prefixes.expand_curies(pl.Series([f"{prefix}:"]))[0]
            return namespace + ids.str.strip_prefix(f"{prefix}:")
        if not ids.str.contains(":", literal=True).all():
            ids = ids.replace(self._shorthands)
            ids = ids.zip_with(ids.str.contains(":", literal=True), self._default_namespace + ids)
        return self.prefixes.expand_curies(ids)

    def _parse_entities(self) -> pl.DataFrame:
        heading_rows, id_rows = self._lines[HEADING_GROUP], self._lines["id"]
        types_by_heading = {
            heading: _STANZA_TYPES.get(heading.partition("]")[0].strip().lower())
            for heading in heading_rows["value"].unique()
        }
        types = heading_rows["value"].replace_strict(types_by_heading, return_dtype=pl.String)
        unknown_rows = heading_rows.filter(types.is_null()).with_columns(value="[" + pl.col("value"))
        self._lines.report_rows(
            "skipped_stanza", unknown_rows, "unknown stanza type; expected [Term], [Typedef] or [Instance]"
        )
        types = pl.concat([pl.Series([vocabulary.OWL + "Ontology"]), types], rechunk=True)
        if (misplaced_rows := id_rows.filter(pl.col("stanza") == pl.col("stanza").shift(fill_value=0))).height:
            cause = "id tag in the header or repeated in a stanza; a [Term] heading may be missing above it"
            raise self._lines.make_error(cause, misplaced_rows["line"][0])
        stanza_ids = make_constant_series(None, len(types)).scatter(
            id_rows["stanza"], parse_first_token(id_rows["value"])
        )
        if (headings_without_id := heading_rows.filter((stanza_ids.is_null() & types.is_not_null())[1:])).height:
            cause = "the stanza has no id; the file may be truncated"
            raise self._lines.make_error(cause, headings_without_id["line"][0])
        is_property = (types == OBJECT_PROPERTY_TYPE).fill_null(False)
        if is_property.any():
            self._shorthands = self._parse_shorthands(stanza_ids, is_property)
            metadata_rows = self._lines["is_metadata_tag"].filter(pl.col("value").str.starts_with("true"))
            types.scatter(
                metadata_rows["stanza"].filter(is_property[metadata_rows["stanza"]]), ANNOTATION_PROPERTY_TYPE
            )
        subjects = self.expand_ids(stanza_ids.set(types.is_null(), None)).scatter(0, self.ontology_iri)
        return pl.DataFrame({"subject": subjects, "type": types, "is_property": is_property})

    def _parse_shorthands(self, stanza_ids: pl.Series, is_property: pl.Series) -> dict[str, str]:
        """Map each unprefixed relation id, such as `part_of`, to one of its xrefs, preferring BFO and RO."""
        xref_rows = self._lines["xrefs"]
        xref_rows = xref_rows.filter(is_property[xref_rows["stanza"]])
        pairs = zip(stanza_ids[xref_rows["stanza"]], parse_first_token(xref_rows["value"]).fill_null(""), strict=True)
        # The preferred xref sorts last, so that it overwrites the others in the dict.
        sorted_pairs = sorted(pairs, key=lambda pair: (not pair[1].startswith(("BFO:", "RO:")), pair[1]), reverse=True)
        return {relation_id: xref for relation_id, xref in sorted_pairs if ":" not in relation_id and ":" in xref}
