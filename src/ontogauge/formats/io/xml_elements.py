"""Columnar representation of an XML document, built block by block.

libxml2 checks well-formedness, but a Python object per element would cost several times as much as the parsing. So
the polars CSV reader splits the text at `<` and `>`. Where it cannot, `NormalizationRequiredError` is raised.
"""

from collections.abc import Generator, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from ontogauge.formats.io import limits
from ontogauge.formats.io.source import Source, prefetch_items
from ontogauge.formats.io.xml import NormalizationRequiredError
from ontogauge.formats.io.xml_tags import TagTable, unescape_entities
from ontogauge.ontology.arrays import BoolArray, IntArray

_WHITESPACE_PATTERN = r"^(?:\s|&#0*(?:9|10|13|32);|&#x0*(?:[9aAdD]|20);)*$"
_LEGACY_WHITESPACE_PATTERN = r"^(?:[ \n\t]|&#(?:9|10|32|x9|x[aA]|x20);)*$"
_TAG = pl.col("tag")
_TEXT = pl.col("text")


def parse_blocks(blocks: Iterator[bytes], source: Source) -> Generator["ElementTable", None, None]:
    """Yield element tables from the `blocks` of one document. Each ends with the `<` of the next one's first tag."""
    with prefetch_items(_iterate_complete_subtrees(blocks)) as token_tables:
        yield from (ElementTable(tokens, source) for tokens in token_tables)


def parse_document(document: bytes, source: Source) -> "ElementTable":
    """Return the element table of a complete, normalized `document`."""
    return ElementTable(_tokenize_block(document).with_columns(depth=pl.col("depth_change").cum_sum()), source)


def _iterate_complete_subtrees(blocks: Iterator[bytes]) -> Iterator[pl.DataFrame]:
    """Yield token tables that each hold the root's start tag and a run of its complete children."""
    depth, root_token = 0, None
    pending_tokens: list[pl.DataFrame] = []
    for block in blocks:
        tokens = _tokenize_block(block).with_columns(depth=pl.col("depth_change").cum_sum() + depth)
        if not tokens.height:
            continue
        depths = tokens["depth"].to_numpy()
        depth = depths[-1]
        if depths.max() > limits.MAX_XML_DEPTH:
            raise NormalizationRequiredError
        if root_token is None:
            root_token = tokens.head(1)
        if len(boundary_indices := np.flatnonzero(depths <= 1)):
            yield pl.concat([*pending_tokens, tokens.head(boundary_indices[-1] + 1)], rechunk=True)
            pending_tokens, tokens = [root_token], tokens.slice(boundary_indices[-1] + 1)
        pending_tokens.append(tokens)


def _tokenize_block(block: bytes) -> pl.DataFrame:
    """Return one row per `tag`, with the `text` that follows it and its `depth_change` (-1, 0 or 1)."""
    # The dummy first row keeps polars from inferring a compression format or the column count.
    data = b"".join([b"!----><", memoryview(block)[block.startswith(b"<") :]])
    try:
        rows = pl.read_csv(
            data,
            has_header=False,
            separator=">",
            eol_char="<",
            quote_char=None,
            schema={"tag": pl.String, "text": pl.String},
            empty_string_is_null=False,
        )
    except pl.exceptions.PolarsError as error:
        raise NormalizationRequiredError from error
    byte_count = rows.select((_TAG.str.len_bytes() + _TEXT.str.len_bytes() + 2).cast(pl.Int64).sum()).item()
    is_non_element = _TAG.str.starts_with("!")
    is_comment = _TAG.str.starts_with("!--") & _TAG.str.slice(3).str.ends_with("--")
    # Dropping a comment also drops the whitespace after it, which matters only inside text content.
    is_droppable = is_comment & (_TEXT.str.strip_chars() == "")
    if byte_count != len(data) + (not data.endswith(b"<")) or rows.filter(is_non_element).filter(~is_droppable).height:
        raise NormalizationRequiredError
    depth_change = pl.when(_TAG.str.starts_with("/")).then(-1).when(_TAG.str.ends_with("/")).then(0).otherwise(1)
    return rows.filter(~is_non_element).with_columns(depth_change=depth_change)


class ElementTable:
    """The root (element 0) and a run of its children with their descendants, in document order.

    Attributes:
        parent_indices: the parent of each element. The root is its own parent.
        levels: the element indices at each depth.
        tags: the distinct start tags.
        tag_indices: the index in `tags` of each element's start tag.
    """

    def __init__(self, tokens: pl.DataFrame, source: Source) -> None:
        self._tokens, self.is_legacy_mode = tokens, source.is_legacy_mode
        depth_changes = tokens["depth_change"].to_numpy()
        self._token_indices = np.flatnonzero(depth_changes >= 0)
        self._is_self_closing = depth_changes[self._token_indices] == 0
        depths = (tokens["depth"].to_numpy() - depth_changes)[self._token_indices]
        if not len(depths) or depths[0] or depths[1:].min(initial=1) < 1:
            raise NormalizationRequiredError
        depth_order = np.argsort(depths.astype(np.int16), kind="stable")
        self.levels: list[IntArray] = np.split(depth_order, np.cumsum(np.bincount(depths))[:-1])
        self.parent_indices = np.zeros(len(depths), np.int64)
        for parent_level, level in pairwise(self.levels):
            self.parent_indices[level] = parent_level[np.searchsorted(parent_level, level) - 1]
        self.tags = TagTable(tokens["tag"][self._token_indices], self.levels, self.parent_indices, source.base_iri)
        self.tag_indices = self.tags.element_tag_indices

    def __len__(self) -> int:
        return len(self.parent_indices)

    def has_name(self, *names: str) -> BoolArray:
        """Return, per element, whether its expanded name is one of `names`."""
        return self.tags.has_name(*names)[self.tag_indices]

    def get_texts(self, element_indices: IntArray) -> pl.Series:
        """Return the text before the first child of each element in `element_indices`."""
        texts = self._tokens["text"][self._token_indices[element_indices]]
        return unescape_entities(texts.scatter(np.flatnonzero(self._is_self_closing[element_indices]), ""))

    @cached_property
    def _text_nodes(self) -> tuple[IntArray, IntArray]:
        """The indices of the tokens that non-whitespace text follows, and the parent element of each such text."""
        depths = self._tokens["depth"].to_numpy()
        whitespace_pattern = _LEGACY_WHITESPACE_PATTERN if self.is_legacy_mode else _WHITESPACE_PATTERN
        token_indices = np.flatnonzero(~self._tokens["text"].str.contains(whitespace_pattern).to_numpy() & (depths > 0))
        parent_indices = np.searchsorted(self._token_indices, token_indices, side="right") - 1
        # Text after a child's end tag belongs to the enclosing element, not to the element that started last.
        tail_rows = np.flatnonzero(self._tokens["depth_change"].to_numpy()[token_indices] <= 0)
        for depth in np.unique(depths[token_indices[tail_rows]]).tolist():
            level, rows = self.levels[depth - 1], tail_rows[depths[token_indices[tail_rows]] == depth]
            parent_indices[rows] = level[np.searchsorted(level, parent_indices[rows], side="right") - 1]
        return token_indices, parent_indices

    @property
    def text_parent_indices(self) -> IntArray:
        """The elements that have non-whitespace text before, between or after their children."""
        return self._text_nodes[1]

    def get_text_nodes(self, element_mask: BoolArray) -> pl.Series:
        """Return the stripped, non-empty text nodes whose parent element is in `element_mask`."""
        token_indices, parent_indices = self._text_nodes
        return unescape_entities(self._tokens["text"][token_indices[element_mask[parent_indices]]]).str.strip_chars()

    def get_inner_texts(self, element_indices: IntArray) -> pl.Series:
        """Return the concatenated descendant text of each element. The elements must have children and not nest."""
        token_elements = pl.Series(dtype=pl.Int64).extend_constant(None, self._tokens.height)
        token_elements = token_elements.scatter(self._token_indices[element_indices], element_indices).forward_fill()
        inner_tokens = (
            self._tokens.with_columns(element=token_elements)
            .drop_nulls("element")
            .filter((pl.col("depth").cum_min() == pl.col("depth").first()).over("element"))
        )
        return unescape_entities(inner_tokens.group_by("element", maintain_order=True).agg(_TEXT.str.join())["text"])
