"""Selection and integer encoding of the predicates that the builder interprets, including custom properties."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from ontogauge.errors import OntogaugeError, emit_warning
from ontogauge.formats.triples import TripleTable, rename_blank_nodes
from ontogauge.ontology import vocabulary
from ontogauge.ontology.ids import PrefixMap

PropertiesByRole = dict[str, tuple[str, ...]]
_EDGE_PREDICATES = (
    vocabulary.SUBCLASS_OF,
    vocabulary.SKOS + "broader",
    vocabulary.SKOS + "narrower",
    vocabulary.SKOS + "related",
)
_PREDICATE = pl.col("predicate")


class PredicateEncoder:
    """Integer codes for `CORE_PREDICATES`, their sub-properties and the user's `custom_properties`.

    Attributes:
        properties_by_role: the property IRIs of each text role, in priority order.
        predicate_codes: the code of each IRI. A sub-property of an edge predicate, such as `skos:broader`, has the code
            of that predicate.
    """

    def __init__(self, files: Sequence[TripleTable], custom_properties: PropertiesByRole, is_legacy_mode: bool) -> None:
        self.predicate_codes = {predicate: code for code, predicate in enumerate(vocabulary.CORE_PREDICATES)}
        self.properties_by_role: PropertiesByRole = dict(vocabulary.TEXT_PROPERTIES)
        if is_legacy_mode:
            self.properties_by_role["related"] = tuple(
                iri for iri in self.properties_by_role["related"] if not iri.startswith(vocabulary.SKOS_XL)
            )
            return
        custom_iris = {iri for group in custom_properties.values() for iri in group}
        for role, group in self.properties_by_role.items():
            default_iris = (iri for iri in group if iri not in custom_iris)
            self.properties_by_role[role] = (*custom_properties.get(role, ()), *default_iris)
        subproperty_rows = pl.concat(
            file.core_triples.filter(_PREDICATE == vocabulary.SUBPROPERTY_OF) for file in files
        )
        superproperties = _find_nearest_superproperties(
            subproperty_rows["subject", "object"].rows(),
            [*_EDGE_PREDICATES, *self._get_text_predicates()],
            self.predicate_codes,
        )
        usage_counts = {}
        if superproperties:
            usage_counts = dict(pl.concat(file.other_triples["predicate"] for file in files).value_counts().rows())
        # The most frequent sub-property gets the highest priority, so it supplies the displayed definition.
        used_subproperties = superproperties.keys() & usage_counts.keys()
        for subproperty in sorted(used_subproperties, key=lambda iri: (-usage_counts[iri], iri)):
            superproperty = superproperties[subproperty]
            if superproperty in _EDGE_PREDICATES:
                self.predicate_codes[subproperty] = self.predicate_codes[superproperty]
            else:
                role = next(role for role, group in self.properties_by_role.items() if superproperty in group)
                self.properties_by_role[role] += (subproperty,)
        for predicate in self._get_text_predicates():
            self.predicate_codes.setdefault(predicate, len(self.predicate_codes))

    def encode_statements(self, files: Sequence[TripleTable]) -> pl.DataFrame:
        """Return the statements of `files` whose predicate has a code, with that code in the column `predicate`."""
        extra_codes = {
            predicate: code
            for predicate, code in self.predicate_codes.items()
            if predicate not in vocabulary.CORE_PREDICATES
        }
        tables = []
        for file_index, file in enumerate(files):
            rows = file.core_triples.with_columns(_PREDICATE.to_physical().cast(pl.UInt16))
            if extra_codes:
                code = _PREDICATE.replace_strict(extra_codes, default=None, return_dtype=pl.UInt16)
                rows = pl.concat([rows, file.other_triples.with_columns(code).drop_nulls("predicate")])
            tables.append(rename_blank_nodes(rows, f"import{file_index}") if file_index else rows)
        return pl.concat(tables)

    def _get_text_predicates(self) -> list[str]:
        return [predicate for group in self.properties_by_role.values() for predicate in group]


def resolve_text_properties(
    text_properties: Mapping[str, Iterable[str] | str], files: Sequence[TripleTable], prefixes: PrefixMap, source: str
) -> PropertiesByRole:
    """Resolve the IRIs, CURIEs and local names in `text_properties` to the predicate IRIs that occur in `files`.

    Raise `OntogaugeError` for an unknown role, and warn about a property that no statement uses.
    """
    properties_by_role: PropertiesByRole = {}
    for role_name, property_ids in text_properties.items():
        if (role := "exact" if role_name == "synonym" else role_name) not in vocabulary.TEXT_PROPERTIES:
            raise OntogaugeError(
                f"text property role must be one of synonym, {', '.join(vocabulary.TEXT_PROPERTIES)}; got {role_name!r}"
            )
        used_predicates = {
            iri
            for file in files
            for table in (file.core_triples, file.other_triples)
            for iri in table["predicate"].unique()
        }
        for property_id in [property_ids] if isinstance(property_ids, str) else property_ids:
            iri = prefixes.expand_curies(pl.Series([property_id.strip().strip("<>")]))[0]
            short_name = property_id.strip().removeprefix(":")
            suffixes = (f"#{short_name}", f"/{short_name}")
            matches = (
                [iri]
                if iri in used_predicates
                else sorted(predicate for predicate in used_predicates if predicate.endswith(suffixes))
            )
            if not matches:
                emit_warning(f"{source}: no statement uses the text property {property_id} (role {role_name})")
            properties_by_role[role] = (*properties_by_role.get(role, ()), *matches)
    return properties_by_role


def _find_nearest_superproperties(
    subproperty_edges: Iterable[tuple[str, str]], roots: Sequence[str], known_predicates: Mapping[str, int]
) -> dict[str, str]:
    """Map each descendant of `roots` that is not in `known_predicates` to its nearest ancestor in `roots`."""
    children = defaultdict(list)
    for child, parent in sorted(subproperty_edges):
        children[parent].append(child)
    nearest_roots = {root: root for root in roots}
    queue = list(roots)
    for parent in queue:
        for child in children[parent]:
            if child not in nearest_roots and child not in known_predicates:
                nearest_roots[child] = nearest_roots[parent]
                queue.append(child)
    return {subproperty: root for subproperty, root in nearest_roots.items() if subproperty != root}
