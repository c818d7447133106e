"""Parser for the canonical OWL functional syntax in `Ontology.axioms`."""

import re
from typing import NamedTuple

_TOKEN_PATTERN = re.compile(r'<[^>]*>|[A-Za-z]*\(|\)|"(?:[^"\\]|\\.)*+"(?:\^\^<[^>]*>|@[^ )]+)?|[^ ()]+', re.DOTALL)


class SyntaxNode(NamedTuple):
    """A node of a functional-syntax tree. A leaf is its source string: `<iri>`, `"text"@en` or a number."""

    name: str
    arguments: tuple["SyntaxNode | str", ...]

    def __str__(self) -> str:
        return f"{self.name}({' '.join(map(str, self.arguments))})"


def parse(text: str) -> SyntaxNode:
    """Return the syntax tree of the single axiom in `text`. `str` is the inverse."""
    (tree,) = parse_sequence(text)
    return tree


def parse_sequence(text: str) -> list[SyntaxNode]:
    """Return the syntax trees of the consecutive constructs in `text`, such as the annotations of an axiom."""
    arguments: list[SyntaxNode | str] = []
    stack: list[tuple[str, list[SyntaxNode | str]]] = []
    for token in _TOKEN_PATTERN.findall(text):
        if token == ")":
            name, siblings = stack.pop()
            siblings.append(SyntaxNode(name, tuple(arguments)))
            arguments = siblings
        elif token[-1] == "(":
            stack.append((token[:-1], arguments))
            arguments = []
        else:
            arguments.append(token)
    return [node for node in arguments if isinstance(node, SyntaxNode)]


def get_node_iri(node: SyntaxNode | str) -> str | None:
    """Return the IRI of `node` without angle brackets, or None if `node` is not an IRI."""
    return node[1:-1] if isinstance(node, str) and node[0] == "<" else None


def get_lexical_form(node: SyntaxNode | str) -> str | None:
    """Return the unescaped text of `node` without language tag or datatype, or None if `node` is not a literal."""
    if isinstance(node, str) and node[0] == '"':
        return re.sub(r'\\(["\\])', r"\1", node[1 : node.rindex('"')])
    return None


def quote_literal(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
