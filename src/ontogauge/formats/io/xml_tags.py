"""Dictionary-encoded XML start tags: their names, attributes and namespace scopes."""

import re
from collections import ChainMap
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ontogauge.formats.io.iris import resolve_iri, resolve_iris
from ontogauge.formats.io.xml import NormalizationRequiredError
from ontogauge.formats.triples import make_constant_series
from ontogauge.ontology.arrays import BoolArray, IntArray, concatenate_ranges

XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
_NORMALIZED_TAG_PATTERN = r"""^[^ \n\t"'=!?/]+(?:[ \n\t]+[^ \n\t"'=/]+[ \n\t]*=[ \n\t]*"[^"\n\t]*")*[ \n\t]*/?$"""
_NAME_PATTERN = re.compile(r"[^ \n\t=/]+")
_PREDEFINED_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


class TagTable:
    """The distinct start tags of a sequence of elements. Tags are equal if they have the same text and the same scope.

    A scope is the set of `xmlns`, `xml:lang` and `xml:base` declarations in effect. All names are expanded names: the
    namespace concatenated with the local part.

    Args:
        raw_tags: the text between `<` and `>` of each element's start tag.
        levels: the element indices at each depth.
        parent_indices: the parent of each element.

    Attributes:
        element_tag_indices: the tag index of each element.
        prefixes: the namespace prefixes that the root declares.
    """

    def __init__(
        self, raw_tags: pl.Series, levels: Sequence[IntArray], parent_indices: IntArray, base_iri: str
    ) -> None:
        unique_tags, self.element_tag_indices = _encode_strings(raw_tags)
        if not unique_tags.str.contains(_NORMALIZED_TAG_PATTERN).all():
            raise NormalizationRequiredError
        # Split at `"`, a tag with k attributes has 2k + 1 fields: those that end in `key=` alternate with the values.
        tag_fields = unique_tags.str.split('"')
        attribute_counts = tag_fields.list.len().to_numpy().astype(np.int64) // 2
        attribute_offsets = np.cumsum(attribute_counts) - attribute_counts
        attribute_tags: IntArray = np.repeat(np.arange(len(unique_tags)), attribute_counts)
        fields, key_field_indices = tag_fields.explode(), 2 * np.arange(len(attribute_tags)) + attribute_tags
        name_fields, name_codes = _encode_strings(fields[2 * attribute_offsets + np.arange(len(unique_tags))])
        key_fields, key_codes = _encode_strings(fields[key_field_indices])
        raw_keys = [_NAME_PATTERN.findall(field)[-1] for field in key_fields]
        self._values = unescape_entities(fields[key_field_indices + 1])

        is_declaration = np.array(
            [key in ("xml:lang", "xml:base") or key.split(":")[0] == "xmlns" for key in raw_keys], bool
        )
        declaration_rows = np.flatnonzero(is_declaration[key_codes])
        declaration_keys = pl.Series(raw_keys, dtype=pl.String)[key_codes[declaration_rows]]
        declarations = declaration_keys + "=" + self._values[declaration_rows]
        self._scopes, element_scopes = _compute_scopes(
            attribute_tags[declaration_rows], declarations, self.element_tag_indices, levels, parent_indices, base_iri
        )
        self._scope_indices: IntArray = np.zeros(len(unique_tags), np.int64)
        # One entry per attribute that is not a declaration: its index in `_values`, and its tag.
        self._value_indices: IntArray = np.flatnonzero(~is_declaration[key_codes])
        self._attribute_tags: IntArray = attribute_tags[self._value_indices]
        if len(self._scopes) > 1:
            # The same text is a different tag in each scope.
            pair_codes, self.element_tag_indices = np.unique(
                self.element_tag_indices * len(self._scopes) + element_scopes, return_inverse=True
            )
            text_indices, self._scope_indices = np.divmod(pair_codes, len(self._scopes))
            name_codes = name_codes[text_indices]
            value_indices = concatenate_ranges(attribute_offsets[text_indices], attribute_counts[text_indices])
            is_regular = ~is_declaration[key_codes[value_indices]]
            self._value_indices = value_indices[is_regular]
            self._attribute_tags = np.repeat(np.arange(len(text_indices)), attribute_counts[text_indices])[is_regular]
        raw_names = [_NAME_PATTERN.findall(field)[0] for field in name_fields]
        self._unique_names, self._name_indices = self._expand_names(
            raw_names, name_codes, self._scope_indices, default_key="xmlns"
        )
        self._unique_keys, self._key_indices = self._expand_names(
            raw_keys, key_codes[self._value_indices], self._scope_indices[self._attribute_tags], default_key=""
        )
        self.prefixes = {
            key[6:]: value
            for key, value in self._scopes[0].items()
            if key.startswith("xmlns:") and value != XML_NAMESPACE
        }

    def __len__(self) -> int:
        return len(self._name_indices)

    @cached_property
    def names(self) -> pl.Series:
        """The expanded element name of each tag."""
        return pl.Series(self._unique_names)[self._name_indices]

    @cached_property
    def languages(self) -> pl.Series:
        """The `xml:lang` in effect at each tag; empty if there is none."""
        return pl.Series([scope["xml:lang"] for scope in self._scopes])[self._scope_indices]

    @cached_property
    def base_iris(self) -> pl.Series:
        """The `xml:base` in effect at each tag."""
        return pl.Series([scope["xml:base"] for scope in self._scopes])[self._scope_indices]

    def has_name(self, *names: str) -> BoolArray:
        """Return, per tag, whether its name is one of `names`."""
        return self.map_names(names.__contains__)

    def map_names(self, function: Callable[[str], int]) -> NDArray[Any]:
        """Return `function(name)` per tag, calling it once per distinct name and scope."""
        return np.array(list(map(function, self._unique_names)))[self._name_indices]

    def get_attribute(self, *names: str) -> pl.Series:
        """Return, per tag, the value of the attribute that has one of `names`, or null."""
        values = make_constant_series(None, len(self))
        rows = self._find_attribute_rows(names.__contains__)
        if not len(rows):
            return values
        return values.scatter(self._attribute_tags[rows], self._values[self._value_indices[rows]])

    def filter_attributes(self, name_filter: Callable[[str], bool]) -> pl.DataFrame:
        """Return the columns `tag`, `name` and `value` of the attributes whose name satisfies `name_filter`."""
        rows = self._find_attribute_rows(name_filter)
        names = pl.Series(self._unique_keys, dtype=pl.String)[self._key_indices[rows]]
        values = self._values[self._value_indices[rows]]
        return pl.DataFrame({"tag": self._attribute_tags[rows], "name": names, "value": values})

    def resolve_references(self, references: pl.Series) -> pl.Series:
        """Resolve `references`, one per tag, against `base_iris`."""
        return resolve_iris(references, self.base_iris)

    def _find_attribute_rows(self, name_filter: Callable[[str], bool]) -> IntArray:
        return np.flatnonzero(np.array(list(map(name_filter, self._unique_keys)), bool)[self._key_indices])

    def _expand_names(
        self, raw_names: list[str], codes: IntArray, scope_indices: IntArray, default_key: str
    ) -> tuple[list[str], IntArray]:
        """Expand `raw_names[codes]` in the scopes `scope_indices`. Return the expanded names and each row's index.

        `default_key` is the scope entry that holds the namespace of unprefixed names.
        """

        def expand_name(scope: ChainMap[str, str], name: str) -> str:
            prefix, colon, local_part = name.rpartition(":")
            if colon and f"xmlns:{prefix}" not in scope:
                raise NormalizationRequiredError  # libxml2 then reports the undeclared prefix with its line number.
            return scope.get(f"xmlns:{prefix}" if colon else default_key, "") + local_part

        pair_codes, name_indices = np.unique(scope_indices * len(raw_names) + codes, return_inverse=True)
        pairs = (divmod(pair_code, len(raw_names)) for pair_code in pair_codes.tolist())
        return [expand_name(self._scopes[scope_index], raw_names[code]) for scope_index, code in pairs], name_indices


def _compute_scopes(
    declaration_tags: IntArray,
    declarations: pl.Series,
    element_tag_indices: IntArray,
    levels: Sequence[IntArray],
    parent_indices: IntArray,
    base_iri: str,
) -> tuple[list[ChainMap[str, str]], IntArray]:
    """Return the distinct scopes, the root's first, and the scope index of each element.

    `declarations` are `key=value` strings, and `declaration_tags` is the tag index of each.
    """
    groups = pl.DataFrame({"tag": declaration_tags, "declaration": declarations}).group_by("tag", maintain_order=True)
    declaring_tags, joined_declarations = groups.agg(pl.col("declaration").str.join("\0"))
    # An override is all the declarations of one tag. Override 0 is empty.
    unique_overrides, override_codes = _encode_strings(joined_declarations)
    overrides, tag_overrides = ["", *unique_overrides], np.zeros(element_tag_indices.max() + 1, np.int64)
    tag_overrides[declaring_tags.to_numpy()] = override_codes + 1
    element_overrides = tag_overrides[element_tag_indices]

    def apply_override(outer_scope: ChainMap[str, str], override_index: int) -> ChainMap[str, str]:
        entries = dict(
            declaration.split("=", 1) for declaration in overrides[override_index].split("\0") if declaration
        )
        if "xml:base" in entries:
            entries["xml:base"] = resolve_iri(entries["xml:base"], outer_scope["xml:base"])
        return outer_scope.new_child(entries)

    document_scope = ChainMap({"xml:lang": "", "xml:base": base_iri, "xmlns:xml": XML_NAMESPACE})
    scopes = [apply_override(document_scope, element_overrides[0])]
    element_scopes = np.zeros(len(element_tag_indices), np.int64)
    for level in levels[1:] if element_overrides[1:].any() else ():
        element_scopes[level] = element_scopes[parent_indices[level]]
        declaring_elements = level[element_overrides[level] > 0]
        pair_codes, pair_indices = np.unique(
            element_scopes[declaring_elements] * len(overrides) + element_overrides[declaring_elements],
            return_inverse=True,
        )
        element_scopes[declaring_elements] = len(scopes) + pair_indices
        scopes += [
            apply_override(scopes[code // len(overrides)], code % len(overrides)) for code in pair_codes.tolist()
        ]
    return scopes, element_scopes


def _encode_strings(strings: pl.Series) -> tuple[pl.Series, IntArray]:
    """Dictionary-encode `strings`: return the distinct values, and the index of each string among them."""
    codes = strings.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    row_by_code = np.full(int(codes.max(initial=0)) + 1, -1)
    row_by_code[codes] = np.arange(len(codes))
    return strings[row_by_code[row_by_code >= 0]], (np.cumsum(row_by_code >= 0) - 1)[codes]


def unescape_entities(texts: pl.Series) -> pl.Series:
    """Replace predefined entities and character references in `texts`. libxml2 has checked that no others occur."""
    escaped_indices = texts.str.contains("&", literal=True).arg_true()
    if not len(escaped_indices):
        return texts
    escaped_texts = texts[escaped_indices]
    references = escaped_texts.str.extract_all("&#(?:[0-9]+|x[0-9a-fA-F]+);").explode().drop_nulls().unique()
    characters = {
        reference: chr(int(reference[2:-1].lstrip("x0"), 16 if "x" in reference else 10)) for reference in references
    }
    return texts.scatter(escaped_indices, escaped_texts.str.replace_many(_PREDEFINED_ENTITIES | characters))
