"""Normalization of axioms to the OWL 2 EL forms for which the reasoner is complete.

Normalization is sound: every model of the source axioms extends to a model of the normalized ones. An individual
becomes a class. An expression outside EL becomes a fresh class with an EL approximation: a union subsumes its
operands, and a complement is disjoint from its operand.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from ontogauge.ontology import vocabulary
from ontogauge.ontology.axioms import SyntaxNode, parse

THING = f"<{vocabulary.OWL}Thing>"
NOTHING = f"<{vocabulary.OWL}Nothing>"
NAME_PATTERN = "<[^<>]*>"
INDIVIDUAL_PREFIX = "<individual|"
EXPRESSION_PREFIX = "<expression|"
FRESH_INDIVIDUAL = f"{INDIVIDUAL_PREFIX}>"
"""An individual without assertions. The domain is nonempty, so its unsatisfiability implies inconsistency."""

_SOME = "ObjectSomeValuesFrom"
_AND = "ObjectIntersectionOf"
_OR = "ObjectUnionOf"
# Case analysis of unions takes the reasoner 1 s at this many operands, and 10 s for the thousands in schema.org.
_MAX_UNION_OPERAND_COUNT = 600
_ANNOTATION_AXIOM_KINDS = ["SubAnnotationPropertyOf", "AnnotationPropertyDomain", "AnnotationPropertyRange"]
_EL_EXPRESSION_PATTERN = rf"(?:{NAME_PATTERN}|{_SOME}\(|{_AND}\(|[ )])+"
_NORMAL_FORM_PATTERN = (
    rf"^(?:(?:SubClassOf|EquivalentClasses)\({NAME_PATTERN} {_EL_EXPRESSION_PATTERN}"
    rf"|(?:DisjointClasses|SubObjectPropertyOf|TransitiveObjectProperty|ObjectPropertyDomain|ObjectPropertyRange)"
    rf"\((?:{NAME_PATTERN}[ )])+)$"
)
_BOTTOM_PROPERTY = f"<{vocabulary.OWL}bottomObjectProperty>"
_TOP_OR_BOTTOM_PATTERN = rf"^SubClassOf\({THING}|^(?:Equivalent|Disjoint).*{THING}|{_BOTTOM_PROPERTY}"
_ASSERTION_REPLACEMENTS = {
    r"^ClassAssertion\((<[^<>]*>) <([^<>]*)>\)$": f"SubClassOf({INDIVIDUAL_PREFIX}$2> $1)",
    r"^ObjectPropertyAssertion\((<[^<>]*>) <([^<>]*)> <([^<>]*)>\)$": (
        f"SubClassOf({INDIVIDUAL_PREFIX}$2> {_SOME}($1 {INDIVIDUAL_PREFIX}$3>))"
    ),
}
_NULL_TEXTS = (None,)
_ANGLE_BRACKET_ESCAPES = str.maketrans("<>", "{}")
NORMALIZED_AXIOM_SCHEMA = pl.Schema({"axiom": pl.UInt32(), "text": pl.String(), "is_lossless": pl.Boolean()})
"""The index of the source axiom, one normalized axiom, and whether the source was normalized without loss."""


def normalize_axioms(axioms: pl.Series) -> pl.DataFrame:
    """Normalize `axioms`, given in canonical syntax, to a table in `NORMALIZED_AXIOM_SCHEMA`.

    An axiom that the reasoner cannot use at all has one row with a null `text`.
    """
    text = pl.col("text")
    table = axioms.to_frame("text").with_row_index("axiom").with_columns(is_lossless=True)
    table = table.filter(~text.str.contains(f"^(?:{'|'.join(_ANNOTATION_AXIOM_KINDS)})"))
    for pattern, replacement in _ASSERTION_REPLACEMENTS.items():
        if table["text"].str.contains(pattern).any():
            table = table.with_columns(text.str.replace(pattern, replacement))
    is_normal = table["text"].str.contains(_NORMAL_FORM_PATTERN) & ~table["text"].str.contains(_TOP_OR_BOTTOM_PATTERN)
    rows: list[tuple[int, str | None, bool]] = []
    for axiom_index, source_text, _ in table.filter(~is_normal).iter_rows():
        normalizer = _AxiomNormalizer(parse(source_text))
        texts: Sequence[str | None] = normalizer.normalized_texts or _NULL_TEXTS
        rows += [(axiom_index, normalized_text, normalizer.is_lossless) for normalized_text in texts]
    normalized = pl.concat([table.filter(is_normal), pl.DataFrame(rows, NORMALIZED_AXIOM_SCHEMA, orient="row")])
    has_union = normalized["text"].str.contains(f" {_OR}(", literal=True).fill_null(False)
    if normalized["text"].filter(has_union).unique().str.count_matches("> <").sum() > _MAX_UNION_OPERAND_COUNT:
        normalized = normalized.filter(~has_union)
    reflexivity_axioms = table.filter(text.str.contains(rf"^ReflexiveObjectProperty\({NAME_PATTERN}\)"))
    reflexivity_rows = list(_expand_reflexivity(reflexivity_axioms, normalized))
    return pl.concat([normalized, pl.DataFrame(reflexivity_rows, NORMALIZED_AXIOM_SCHEMA, orient="row")])


class _AxiomNormalizer:
    """The normalization of one `axiom`, available in `normalized_texts` and `is_lossless`."""

    def __init__(self, axiom: SyntaxNode) -> None:
        self.normalized_texts: list[str] = []
        self.is_lossless = True
        self._normalize_axiom(axiom)

    def _normalize_axiom(self, axiom: SyntaxNode) -> None:
        # Data properties are treated as object properties, and literals and data ranges as classes.
        match axiom.name.replace("Data", "Object"), axiom.arguments:
            case "SubClassOf", (subclass, superclass):
                self._emit_axiom(
                    "SubClassOf",
                    self._to_named_class(subclass),
                    self._normalize_expression(superclass, should_name=subclass == THING),
                )
            case "EquivalentClasses", (left, right) if THING in (left, right):
                self._normalize_axiom(SyntaxNode("SubClassOf", (THING, right if left == THING else left)))
            case "EquivalentClasses", (left, right):
                self._emit_axiom("EquivalentClasses", self._to_named_class(left), self._normalize_expression(right))
            case "DisjointClasses", operands:
                self._emit_disjointness(*map(self._to_named_class, operands))
            case "DisjointUnion", (union_class, *members):
                self._normalize_axiom(SyntaxNode("EquivalentClasses", (union_class, SyntaxNode(_OR, tuple(members)))))
                self._normalize_axiom(SyntaxNode("DisjointClasses", tuple(members)))
            case "SubObjectPropertyOf", (SyntaxNode("ObjectPropertyChain", chain), superrole):
                self._emit_axiom(
                    "SubObjectPropertyOf",
                    _format_construct("ObjectPropertyChain", *map(self._normalize_role, chain)),
                    self._normalize_role(superrole),
                )
            case "SubObjectPropertyOf", (subrole, superrole):
                self._emit_axiom("SubObjectPropertyOf", self._normalize_role(subrole), self._normalize_role(superrole))
            case "EquivalentObjectProperties", (left, right):
                self._normalize_axiom(SyntaxNode("SubObjectPropertyOf", (left, right)))
                self._normalize_axiom(SyntaxNode("SubObjectPropertyOf", (right, left)))
            case "TransitiveObjectProperty", (role,):
                self._emit_axiom(axiom.name, self._normalize_role(role))
            case "ObjectPropertyDomain", (role, domain):
                self._emit_axiom("ObjectPropertyDomain", self._normalize_role(role), self._to_named_class(domain))
            case _, (role, range_) if axiom.name == "ObjectPropertyRange":
                self._emit_axiom(axiom.name, self._normalize_role(role), self._to_named_class(range_))
            case _, (role,) if axiom.name == "FunctionalObjectProperty":
                self._emit_axiom(axiom.name, self._normalize_role(role))
                self.is_lossless = False
            case "ReflexiveObjectProperty", (str(),):
                pass
            case "ClassAssertion", (class_, individual):
                self._normalize_axiom(SyntaxNode("SubClassOf", (_get_individual_class(individual), class_)))
            case "ObjectPropertyAssertion", (role, individual, value):
                has_value = SyntaxNode(axiom.name.replace("PropertyAssertion", "HasValue"), (role, value))
                self._normalize_axiom(SyntaxNode("ClassAssertion", (has_value, individual)))
            case "SameIndividual", individuals:
                self._emit_axiom("EquivalentClasses", *map(_get_individual_class, individuals))
            case "DifferentIndividuals", individuals:
                self._emit_disjointness(*map(_get_individual_class, individuals))
            case _:
                self.is_lossless = False

    def _emit_axiom(self, kind: str, *arguments: str) -> None:
        self.normalized_texts.append(_format_construct(kind, *arguments))

    def _emit_disjointness(self, *classes: str) -> None:
        if THING not in classes:
            self._emit_axiom("DisjointClasses", *classes)
        else:
            self.normalized_texts += [
                _format_construct("SubClassOf", class_, NOTHING) for class_ in classes if class_ != THING
            ]

    def _normalize_role(self, role: SyntaxNode | str) -> str:
        if role == _BOTTOM_PROPERTY:
            self._emit_axiom("ObjectPropertyDomain", _BOTTOM_PROPERTY, NOTHING)
        self.is_lossless &= isinstance(role, str)
        return _get_symbol_name(role)

    def _to_named_class(self, expression: SyntaxNode | str) -> str:
        return self._normalize_expression(expression, should_name=True)

    def _normalize_expression(self, expression: SyntaxNode | str, should_name: bool = False) -> str:
        """Return `expression` in EL, or a fresh class for it if it is outside EL or `should_name` is true."""
        match expression:
            case SyntaxNode("ObjectSomeValuesFrom", (role, filler)) | SyntaxNode(
                "ObjectMinCardinality", ("1", role, filler)
            ):
                text = _format_construct(_SOME, self._normalize_role(role), self._normalize_expression(filler))
            case SyntaxNode("ObjectMinCardinality", ("1", role)):
                text = _format_construct(_SOME, self._normalize_role(role), THING)
            case SyntaxNode("ObjectIntersectionOf", operands):
                text = _format_construct(_AND, *map(self._normalize_expression, operands))
            case SyntaxNode("ObjectHasValue", (role, individual)):
                text = _format_construct(_SOME, self._normalize_role(role), _get_individual_class(individual))
            case SyntaxNode("DataHasValue" | "DataSomeValuesFrom", (role, value)):
                text = _format_construct(
                    _SOME, self._normalize_role(role), _get_symbol_name(SyntaxNode("Data", (value,)))
                )
                self.is_lossless = False
            case SyntaxNode("ObjectOneOf", (individual,)):
                return _get_individual_class(individual)
            case SyntaxNode():
                return self._approximate_expression(expression)
            case _:
                return _get_symbol_name(expression)
        if should_name:
            self._emit_axiom("EquivalentClasses", _get_symbol_name(expression), text)
        return _get_symbol_name(expression) if should_name else text

    def _approximate_expression(self, expression: SyntaxNode) -> str:
        """Return a fresh class for the non-EL `expression`, and emit the EL axioms that hold for it."""
        name, self.is_lossless = _get_symbol_name(expression), False
        match expression:
            case SyntaxNode("ObjectUnionOf" | "ObjectOneOf" as kind, operands):
                members = [
                    self._to_named_class(operand) if kind == _OR else _get_individual_class(operand)
                    for operand in operands
                ]
                for member in members:
                    self._emit_axiom("SubClassOf", member, name)
                # This lets the reasoner infer that each common superclass of the operands subsumes the union.
                self._emit_axiom("SubClassOf", name, _format_construct(_OR, *members))
            case SyntaxNode("ObjectComplementOf", (operand,)):
                self._emit_disjointness(name, self._to_named_class(operand))
            case SyntaxNode("ObjectMaxCardinality" | "ObjectExactCardinality", ("0", role, *filler)):
                self._emit_disjointness(name, self._to_named_class(SyntaxNode(_SOME, (role, *(filler or [THING])))))
            case SyntaxNode("ObjectMinCardinality" | "ObjectExactCardinality", (count, role, *filler)) if count != "0":
                existential = SyntaxNode(_SOME, (role, *(filler or [THING])))
                self._emit_axiom("SubClassOf", name, self._normalize_expression(existential))
            case SyntaxNode("ObjectHasSelf", (role,)):
                self._emit_axiom("SubClassOf", name, _format_construct(_SOME, self._normalize_role(role), name))
        return name


def _expand_reflexivity(reflexivity_axioms: pl.DataFrame, normalized: pl.DataFrame) -> Iterator[tuple[int, str, bool]]:
    """Yield the consequences of `reflexivity_axioms` for each use of a reflexive role in `normalized`.

    The reasoner has no inference rule for reflexivity.
    """
    for axiom_index, source_text, _ in reflexivity_axioms.iter_rows():
        roles = [str(parse(source_text).arguments[0])]
        for role in roles:
            texts = normalized["text"].filter(normalized["text"].str.contains(role, literal=True))
            # An existential restriction that occurs only as a superclass cannot be the premise of a subsumption.
            for axiom in map(parse, texts.filter(~texts.str.starts_with("SubClassOf"))):
                match axiom:
                    case SyntaxNode("SubObjectPropertyOf", (SyntaxNode(_, chain), superrole)) if (
                        len(chain) == 2 and role in chain
                    ):
                        other_role = chain[chain[0] == role]
                        yield axiom_index, _format_construct(axiom.name, str(other_role), str(superrole)), True
                    case SyntaxNode("SubObjectPropertyOf", (subrole, str(superrole))) if subrole == role:
                        roles += [superrole] * (superrole not in roles)
                    case SyntaxNode("ObjectPropertyDomain" | "ObjectPropertyRange", (_, str(class_))):
                        yield axiom_index, _format_construct("SubClassOf", THING, class_), True
                for filler in _iter_fillers(axiom, role):
                    consequence = SyntaxNode("SubClassOf", (filler, SyntaxNode(_SOME, (role, filler))))
                    yield from ((axiom_index, text, True) for text in _AxiomNormalizer(consequence).normalized_texts)


def _iter_fillers(expression: SyntaxNode | str, role: str) -> Iterator[SyntaxNode | str]:
    """Yield the filler of each existential restriction on `role` inside `expression`."""
    if isinstance(expression, SyntaxNode):
        if expression.name == _SOME and expression.arguments[0] == role:
            yield expression.arguments[1]
        for argument in expression.arguments:
            yield from _iter_fillers(argument, role)


def _format_construct(name: str, *arguments: str) -> str:
    return f"{name}({' '.join(arguments)})"


def _get_symbol_name(expression: SyntaxNode | str) -> str:
    """Return the IRI of an entity, or a fresh name that is the same for all occurrences of `expression`."""
    text = str(expression)
    return text if text.startswith("<") else f"{EXPRESSION_PREFIX}{text.translate(_ANGLE_BRACKET_ESCAPES)}>"


def _get_individual_class(individual: SyntaxNode | str) -> str:
    return INDIVIDUAL_PREFIX + _get_symbol_name(individual)[1:]
