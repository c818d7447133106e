"""The lines of an OBO file, partitioned by tag group."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.io.lines import decode_lines
from ontogauge.formats.io.source import CONFLICT_MARKER_PATTERN, Source, make_format_error, prefetch_items
from ontogauge.ontology.asserted_axioms import DiagnosticKind, ParseDiagnostic

HEADING_GROUP = "["  # Stanza headings, such as `[Term]`.
OTHER_GROUP = "others"  # Lines whose tag is in no group.
_EMPTY_GROUP = pl.DataFrame(schema={"line": pl.UInt32, "stanza": pl.UInt32, "tag": pl.Int64, "value": pl.String})
_TRUNCATED_LINE_PATTERN = r'^[a-z_]+:?$|^\[[A-Za-z]*$|^[a-z_]+: *"(?:[^"\\]|\\.)*+"[^]!]*\[[^]]*$'
_TEXT = pl.col("text")
_VALUE = pl.col("value")


class LineTable:
    """Maps each key of `tag_groups`, `HEADING_GROUP` and `OTHER_GROUP` to a table of `line`, `stanza`, `tag`, `value`.

    The header is stanza 0, and `tag` is an index into the group. In `OTHER_GROUP`, `value` is the entire line.

    Attributes:
        last_line_number: the number of the last line that is neither empty nor a comment.
        unterminated_line: the text of the last line if the file does not end with a line break, else None.
    """

    def __init__(self, source: Source, tag_groups: Mapping[str, Collection[str]]) -> None:
        self._source_name, self._diagnostics = source.name, set[ParseDiagnostic]()
        self.unterminated_line: str | None = None
        self._groups = _partition_lines(self._iterate_line_blocks(source), tag_groups)
        self.last_line_number: int = max((rows["line"][-1] for rows in self._groups.values()), default=0)
        if OTHER_GROUP in self:
            has_tag, is_marker = _VALUE.str.contains(r"^[\w.-]+[ \t]*:"), _VALUE.str.contains(CONFLICT_MARKER_PATTERN)
            marker_rows = self[OTHER_GROUP].filter(is_marker)
            self.report_rows("conflict_mark", marker_rows, "both sides of the merge conflict were parsed")
            self.report_rows(
                "skipped_line", self[OTHER_GROUP].filter(~has_tag, ~is_marker), "missing tag; expected 'tag: value'"
            )
            self._groups[OTHER_GROUP] = self[OTHER_GROUP].filter(has_tag)

    def __contains__(self, group: str) -> bool:
        return group in self._groups

    def __getitem__(self, group: str) -> pl.DataFrame:
        return self._groups.get(group, _EMPTY_GROUP)

    def get_header_values(self, tag: str) -> list[str]:
        """Return the non-empty header values of `tag`, which must be a group of its own."""
        return [value for _, stanza_index, _, value in self[tag].iter_rows() if not stanza_index and value]

    def report_rows(self, kind: DiagnosticKind, rows: pl.DataFrame, message: str) -> None:
        """Record a diagnostic for each of `rows`, from its columns `line` and `value`."""
        locations = rows["line", "value"].rows()
        self._diagnostics.update(
            ParseDiagnostic(kind, self._source_name, line_number, text, message) for line_number, text in locations
        )

    def make_error(self, cause: str, line_number: int) -> FormatError:
        return make_format_error(self._source_name, cause, line_number)

    @property
    def diagnostics(self) -> list[ParseDiagnostic]:
        """The distinct diagnostics, sorted by line."""
        return sorted(self._diagnostics, key=lambda diagnostic: (diagnostic.line, diagnostic.message, diagnostic.text))

    def _iterate_line_blocks(self, source: Source) -> Iterator[pl.DataFrame]:
        """Yield tables of `line` and stripped `text`, without empty lines and comments."""
        first_line_number, head = 1, source.read_head()
        separator = b"\r" if b"\r" in head and b"\n" not in head else b"\n"
        for block in source.iterate_blocks(separator):
            block = block.removeprefix(b"\xef\xbb\xbf").replace(separator, b"\n")
            lines = _strip_whitespace(decode_lines(block, source, first_line_number))
            if not block.endswith(b"\n") and len(lines):
                self.unterminated_line = lines[-1]
                if re.search(_TRUNCATED_LINE_PATTERN, lines[-1]):
                    cause = "incomplete last line; the file may be truncated"
                    raise source.make_error(cause, first_line_number + len(lines) - 1)
            numbered_lines = lines.to_frame("text").with_row_index("line", first_line_number)
            first_line_number += len(lines)
            if (content_lines := numbered_lines.filter(_TEXT != "", ~_TEXT.str.starts_with("!"))).height:
                yield content_lines


def _partition_lines(
    line_blocks: Iterator[pl.DataFrame], tag_groups: Mapping[str, Collection[str]]
) -> dict[str, pl.DataFrame]:
    """Split each line into tag and value, and return the tables of the groups that occur."""
    tag_entries = [
        (HEADING_GROUP, 0, 0),
        *(
            (tag, group_index, tag_index)
            for group_index, tags in enumerate(tag_groups.values(), 1)
            for tag_index, tag in enumerate(tags)
        ),
    ]
    tag_names, group_indices, tag_indices = (pl.Series(column) for column in zip(*tag_entries, strict=True))
    tag_dtype, group_names = pl.Enum(tag_names), [HEADING_GROUP, *tag_groups]
    batches_by_group, stanza_count = defaultdict(list), 0
    with prefetch_items(line_blocks) as blocks:
        for line_numbers, texts in blocks:
            is_heading, colon_offsets = texts.str.starts_with("["), texts.str.find(":", literal=True)
            stanza_indices = is_heading.cum_sum() + stanza_count
            stanza_count = stanza_indices[-1]
            raw_tags = texts.str.head(colon_offsets).str.strip_suffix(" ")
            tag_codes = raw_tags.cast(tag_dtype, strict=False).to_physical().set(is_heading, 0)
            values = _strip_whitespace(texts.str.slice(colon_offsets.fill_null(0) + 1).str.strip_prefix(" "))
            columns = {
                "line": line_numbers,
                "stanza": stanza_indices,
                "tag": tag_indices.gather(tag_codes),
                "value": values.zip_with(tag_codes.is_not_null(), texts) if tag_codes.has_nulls() else values,
                "group": group_indices.gather(tag_codes),
            }
            partitions = pl.DataFrame(columns).partition_by("group", as_dict=True, include_key=False)
            for (group_index,), rows in partitions.items():
                batches_by_group[OTHER_GROUP if group_index is None else group_names[group_index]].append(rows)
    return {group: pl.concat(batches) for group, batches in batches_by_group.items()}


def _strip_whitespace(texts: pl.Series) -> pl.Series:
    """Strip `texts` in place. Stripping copies a string, so only the padded ones are processed."""
    is_padded = (_TEXT < "!") | _TEXT.str.ends_with(" ") | _TEXT.str.ends_with("\t") | _TEXT.str.ends_with("\r")
    padded_indices = texts.to_frame("text").select((is_padded & (_TEXT != "")).arg_true()).to_series()
    return texts.scatter(padded_indices, texts[padded_indices].str.strip_chars()) if len(padded_indices) else texts
