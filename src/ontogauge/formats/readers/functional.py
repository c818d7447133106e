"""Reader for OWL functional syntax."""

import numpy as np
import polars as pl

from ontogauge.errors import FormatError
from ontogauge.formats.io.iris import expand_prefixed_names, resolve_iris
from ontogauge.formats.io.source import Source
from ontogauge.formats.readers.axiom_tree import CONSTRUCT_CODES, UNKNOWN_CODE, AxiomTree, build_header_rows
from ontogauge.formats.triples import TripleRow, TripleTable, build_literal_suffixes, make_constant_series
from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.asserted_axioms import ANONYMOUS_ONTOLOGY, ParseDiagnostic

_NAME_PATTERN = r'[^ \t\r\n()<>"=]+'
_IRI_PATTERN = r"<[^<>\n]*>"
_TOKEN_PATTERNS = {
    "comment": r"#[^\r\n]*",
    "construct": r"[A-Za-z]+[ \t\r\n]*\(",
    "literal": rf'"(?:[^"\\]|\\(?s:.))*"(?: *@[^ \t\r\n()]+| *\^\^ *(?:{_IRI_PATTERN}|{_NAME_PATTERN}))?',
    "name": f"{_IRI_PATTERN}|{_NAME_PATTERN}",
    "punctuation": r"[^ \t\r\n]",
}


def read_functional(
    text: str, source: Source, syntax: str = "functional", ontology_iri: str | None = None
) -> TripleTable:
    """Parse `text` into a table labelled with `syntax`. `ontology_iri` overrides the IRI that `text` declares."""
    parser, table = _FunctionalParser(text, source), TripleTable(syntax)
    table.prefixes, start_index = parser.parse_prefixes()
    tree, header_rows, token_indices = parser.parse_ontology(start_index, table.prefixes, ontology_iri)
    table.add_rows(header_rows)
    tree.emit_triples(table, source)
    table.diagnostics = parser.make_diagnostics(token_indices[tree.find_invalid_nodes()])
    return table


class _FunctionalParser:
    """A vectorized parser of one document. Token indices refer to the tokens that are not comments."""

    def __init__(self, text: str, source: Source) -> None:
        self._text, self._source = text, source
        self._raw_tokens = pl.Series([text]).str.extract_all("|".join(_TOKEN_PATTERNS.values())).explode().drop_nulls()
        self._raw_indices = (~self._raw_tokens.str.starts_with("#")).arg_true().to_numpy()
        self._tokens = self._raw_tokens[self._raw_indices]

    def parse_prefixes(self) -> tuple[dict[str, str], int]:
        """Return the declared prefixes and the index of the `Ontology(` token."""
        prefixes, token_index = {}, 0
        while (tokens := self._tokens.slice(token_index, 5).to_list()) and tokens[0].startswith("Prefix"):
            if len(tokens) < 5 or (tokens[1][-1], tokens[2], tokens[3][0], tokens[4]) != (":", "=", "<", ")"):
                raise self._make_error("malformed prefix declaration; expected Prefix(name:=<IRI>)", token_index)
            prefixes[tokens[1][:-1]] = tokens[3][1:-1]
            token_index += 5
        if not tokens or tokens[0].rstrip("( \t\r\n") != "Ontology" or not tokens[0].endswith("("):
            raise self._make_error("expected Ontology( after the prefixes; the file may be truncated", token_index)
        return prefixes, token_index

    def parse_ontology(
        self, start_index: int, prefixes: dict[str, str], ontology_iri: str | None
    ) -> tuple[AxiomTree, list[TripleRow], IntArray]:
        """Parse from `start_index`. Return the axiom tree, the header triples and each node's token index."""
        tokens = self._tokens.slice(start_index)
        if len(invalid_indices := tokens.is_in(['"', "<", ">", "="]).arg_true()):
            cause = f"unexpected or unmatched {tokens[invalid_indices[0]]!r}"
            raise self._make_error(cause, start_index + invalid_indices[0])
        is_opening = tokens.str.ends_with("(").to_numpy()
        is_closing = (tokens == ")").to_numpy()
        depths_after = np.cumsum(is_opening.astype(np.int64) - is_closing)
        if len(early_end_indices := np.flatnonzero(depths_after[:-1] <= 0)):
            raise self._make_error(
                "unexpected content after the closing parenthesis of Ontology(", start_index + early_end_indices[0]
            )
        if depths_after[-1]:
            unclosed_index = np.flatnonzero(depths_after == 1)[-1] + 1
            raise self._make_error("unclosed parenthesis; the file may be truncated", start_index + unclosed_index)
        # Every token except a closing parenthesis is a node of the tree.
        depths = (depths_after - is_opening)[~is_closing]
        tokens, is_opening = tokens.filter(~is_closing), is_opening[~is_closing]
        construct_nodes = np.flatnonzero(is_opening)
        construct_codes = np.zeros(len(tokens), np.uint8)
        construct_names = tokens[construct_nodes].str.strip_chars_end("( \t\r\n")
        construct_codes[construct_nodes] = construct_names.replace_strict(
            CONSTRUCT_CODES, default=UNKNOWN_CODE
        ).to_numpy()
        values, suffixes = self._parse_leaves(tokens.scatter(construct_nodes, None), prefixes)
        header_iris = [*values.slice(1, min(2, construct_nodes[1] - 1 if len(construct_nodes) > 1 else 2)), None, None]
        ontology_iri = ontology_iri or header_iris[0] or ANONYMOUS_ONTOLOGY
        parent_indices = _compute_parent_indices(depths, construct_nodes)
        tree = AxiomTree(construct_codes, parent_indices, values, suffixes, ontology_iri)
        return tree, build_header_rows(ontology_iri, header_iris[1]), start_index + np.flatnonzero(~is_closing)

    def make_diagnostics(self, token_indices: IntArray) -> list[ParseDiagnostic]:
        """Return a `skipped_line` diagnostic for each invalid token in `token_indices`."""
        message = "unknown OWL construct or wrong number of arguments"
        locations = zip(self._compute_line_numbers(token_indices), self._tokens[token_indices], strict=True)
        return [
            ParseDiagnostic("skipped_line", self._source.name, line_number, token, message)
            for line_number, token in locations
        ]

    def _parse_leaves(self, tokens: pl.Series, prefixes: dict[str, str]) -> tuple[pl.Series, pl.Series]:
        """Return the value (IRI or lexical form) and the literal suffix of each token. Modifies `tokens` in place."""
        is_literal, is_number = (tokens.str.contains(pattern) for pattern in ('^"', "^[0-9]+$"))
        literal_indices, name_indices = is_literal.arg_true(), (~(is_literal | is_number)).arg_true()
        literals = tokens[literal_indices]
        raw_suffixes = literals.str.extract('[^"]*$', 0)
        lexical_forms = literals.str.strip_suffix(raw_suffixes).str.strip_prefix('"').str.strip_suffix('"')
        datatypes = self._resolve_names(raw_suffixes.str.extract(r"^ *\^\^ *(.*)"), prefixes)
        languages = raw_suffixes.str.extract("^ *@(.*)").fill_null("")
        suffixes = make_constant_series(None, len(tokens)).set(is_number.fill_null(False), "")
        suffixes.scatter(literal_indices, build_literal_suffixes(languages, datatypes))
        tokens.scatter(literal_indices, lexical_forms.str.replace_many({'\\"': '"', "\\\\": "\\"}))
        return tokens.scatter(name_indices, self._resolve_names(tokens[name_indices], prefixes)), suffixes

    def _resolve_names(self, names: pl.Series, prefixes: dict[str, str]) -> pl.Series:
        """Convert each `<IRI>` or prefixed name in `names` to an absolute IRI, in place."""
        is_full_iri = names.str.starts_with("<")
        full_indices, prefixed_indices = is_full_iri.arg_true(), (~is_full_iri).arg_true()
        names.scatter(full_indices, resolve_iris(names[full_indices].str.strip_chars("<>"), self._source.base_iri))
        return names.scatter(prefixed_indices, expand_prefixed_names(names[prefixed_indices], prefixes, self._source))

    def _compute_line_numbers(self, token_indices: IntArray) -> list[int]:
        """Return the line number of each of the ascending `token_indices`. One past the end means the last token."""
        padded_indices = np.append(self._raw_indices, len(self._raw_tokens) - 1)
        raw_indices = padded_indices[token_indices.clip(0, len(self._raw_indices))].tolist()
        line_numbers, end_offset, line_number = [], 0, 1
        for token in self._raw_tokens.head(max(raw_indices, default=-1) + 1):
            start_offset = self._text.index(token, end_offset)
            line_numbers.append(line_number := line_number + self._text.count("\n", end_offset, start_offset))
            line_number, end_offset = line_number + token.count("\n"), start_offset + len(token)
        return [line_numbers[index] for index in raw_indices]

    def _make_error(self, cause: str, token_index: int) -> FormatError:
        (line_number,) = self._compute_line_numbers(np.array([token_index]))
        return self._source.make_error(f"not valid OWL functional syntax: {cause}", line_number)


def _compute_parent_indices(depths: IntArray, construct_nodes: IntArray) -> IntArray:
    """Return the parent of each node: the last preceding construct whose depth is one less."""
    node_count = len(depths)
    sort_keys = np.sort(depths[construct_nodes] * node_count + construct_nodes)
    query_keys = (depths - 1) * node_count + np.arange(node_count)
    parent_indices: IntArray = sort_keys[np.searchsorted(sort_keys, query_keys) - 1] % node_count
    parent_indices[0] = 0
    return parent_indices
