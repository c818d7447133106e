"""Seeded property tests on pairs of random ontologies, in three syntaxes, that differ in at most one statement."""

import itertools
import json
import random
import re
from dataclasses import dataclass

import pytest

import ontogauge as og
from ontogauge.changes.text_report import render_markdown

SYNTAXES = ("obo", "ttl", "ofn")
PREFIXES = {
    "T": "http://purl.obolibrary.org/obo/T_",
    "IAO": "http://purl.obolibrary.org/obo/IAO_",
    "oio": "http://www.geneontology.org/formats/oboInOwl#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
}
ONTOLOGY_IRI = "<http://purl.obolibrary.org/obo/t.owl>"
CLASSES = [f"T:{number}" for number in range(10, 40)]
RELATIONS = [f"T:{number}" for number in range(50, 56)]
RESTRICTION_TURTLE = "_:a a owl:Restriction ; owl:onProperty {r} ; owl:someValuesFrom {c} ."


def build_annotation_templates(obo_template, predicate, value='"{w}"'):
    return obo_template, f"{{s}} {predicate} {value} .", f"AnnotationAssertion({predicate} {{s}} {value})"


def build_xref_templates(obo_template, predicate):
    """Return templates for a fixed annotation whose xref axiom annotation varies."""
    turtle_template = (
        f'{{s}} {predicate} "x" . _:a a owl:Axiom ; owl:annotatedSource {{s}} ; owl:annotatedProperty {predicate} ; '
        'owl:annotatedTarget "x" ; oio:hasDbXref "X:{w}" .'
    )
    return (
        obo_template,
        turtle_template,
        f'AnnotationAssertion(Annotation(oio:hasDbXref "X:{{w}}") {predicate} {{s}} "x")',
    )


# One template per entry of `SYNTAXES`. Placeholders: s is the subject, c and d classes, r and q relations, w a word.
CLASS_TEMPLATES = {
    "label": build_annotation_templates("name: {w}", "rdfs:label"),
    "definition": build_annotation_templates('def: "{w}" []', "IAO:0000115"),
    "synonym": build_annotation_templates('synonym: "{w}" EXACT []', "oio:hasExactSynonym"),
    "synonym's scope": build_annotation_templates('synonym: "y" {SCOPE} []', "oio:has{Scope}Synonym", '"y"'),
    "synonym's source": build_xref_templates('synonym: "x" NARROW [X:{w}]', "oio:hasNarrowSynonym"),
    "xref": build_annotation_templates("xref: X:{w}", "oio:hasDbXref", '"X:{w}"'),
    "comment": build_annotation_templates("comment: {w}", "rdfs:comment"),
    "other text": build_annotation_templates('property_value: T:60 "{w}" xsd:string', "T:60"),
    "other link": build_annotation_templates("property_value: T:60 {c}", "T:60", "{c}"),
    "parent": ("is_a: {c}", "{s} rdfs:subClassOf {c} .", "SubClassOf({s} {c})"),
    "relation": (
        "relationship: {r} {c}",
        "{s} rdfs:subClassOf _:a . " + RESTRICTION_TURTLE,
        "SubClassOf({s} ObjectSomeValuesFrom({r} {c}))",
    ),
    "logical definition": (
        "intersection_of: {d}\nintersection_of: {r} {c}",
        "{s} owl:equivalentClass _:b . _:b a owl:Class ; owl:intersectionOf ({d} _:a) . " + RESTRICTION_TURTLE,
        "EquivalentClasses({s} ObjectIntersectionOf(ObjectSomeValuesFrom({r} {c}) {d}))",
    ),
    "union": (
        "union_of: {c}\nunion_of: {d}",
        "{s} owl:equivalentClass _:a . _:a a owl:Class ; owl:unionOf ({d} {c}) .",
        "EquivalentClasses({s} ObjectUnionOf({c} {d}))",
    ),
    "equivalence": ("equivalent_to: {c}", "{c} owl:equivalentClass {s} .", "EquivalentClasses({s} {c})"),
    "disjointness": ("disjoint_from: {c}", "{s} owl:disjointWith {c} .", "DisjointClasses({c} {s})"),
}
RELATION_TEMPLATES = {
    "relation's label": CLASS_TEMPLATES["label"],
    "super-property": ("is_a: {r}", "{s} rdfs:subPropertyOf {r} .", "SubObjectPropertyOf({s} {r})"),
    "range": ("range: {c}", "{s} rdfs:range {c} .", "ObjectPropertyRange({s} {c})"),
    "chain": (
        "holds_over_chain: {r} {q}",
        "{s} owl:propertyChainAxiom ({r} {q}) .",
        "SubObjectPropertyOf(ObjectPropertyChain({r} {q}) {s})",
    ),
    "characteristic": ("is_{trait}: true", "{s} a owl:{Trait}Property .", "{Trait}ObjectProperty({s})"),
}
SUBJECTLESS_TEMPLATES = {
    "header": ("remark: {w}", ONTOLOGY_IRI + ' rdfs:comment "{w}" .', 'Annotation(rdfs:comment "{w}")'),
    "general axiom": (
        "owl-axioms: Ontology(SubClassOf(ObjectSomeValuesFrom({r} {c}) {d}))",
        "_:a rdfs:subClassOf {d} . " + RESTRICTION_TURTLE,
        "SubClassOf(ObjectSomeValuesFrom({r} {c}) {d})",
    ),
}
TEMPLATES = CLASS_TEMPLATES | RELATION_TEMPLATES | SUBJECTLESS_TEMPLATES


@dataclass(frozen=True)
class Statement:
    """An instance of the template `kind`. `arguments` has a value for every placeholder except the subject."""

    kind: str
    subject: str | None
    arguments: dict

    @property
    def used_arguments(self):
        """The values of the placeholders that the template contains, all of which a diff must show."""
        return {value for name, value in self.arguments.items() if f"{{{name}}}" in TEMPLATES[self.kind][2]}

    def to_text(self, syntax, blank_node_prefix):
        case_variants = {"SCOPE": self.arguments["Scope"].upper(), "trait": self.arguments["Trait"].lower()}
        text = TEMPLATES[self.kind][SYNTAXES.index(syntax)].format(s=self.subject, **self.arguments, **case_variants)
        if text.startswith("owl-axioms"):
            text = re.sub(r"T:(\d+)", rf"<{PREFIXES['T']}\1>", text)
        return text.replace("_:", f"_:{blank_node_prefix}")


def generate_statement(kind, subject, rng):
    classes, relations = (rng.sample([curie for curie in ids if curie != subject], 2) for ids in (CLASSES, RELATIONS))
    return Statement(
        kind,
        subject,
        dict(zip("cdrq", classes + relations, strict=True))
        | {
            "w": "".join(rng.choices("abcdefgh", k=8)),
            "Scope": rng.choice(["Exact", "Related", "Broad"]),
            "Trait": rng.choice(["Transitive", "Symmetric", "Reflexive"]),
        },
    )


def generate_statements(rng):
    """Return one statement of each kind, and a second one of eight kinds.

    Each class is the subject of at most one, because the OBO syntax would combine some pairs into one axiom.
    """
    subjects = iter(rng.sample(CLASSES, len(CLASSES)))
    pairs = [(kind, next(subjects)) for kind in [*CLASS_TEMPLATES, *rng.sample(list(CLASS_TEMPLATES), 8)]]
    pairs += [(kind, rng.choice(RELATIONS)) for kind in RELATION_TEMPLATES]
    pairs += [(kind, None) for kind in SUBJECTLESS_TEMPLATES]
    return [generate_statement(kind, subject, rng) for kind, subject in pairs]


def serialize_ontology(statements, syntax, rng):
    """Return a document in `syntax` with `statements` in random order and with random blank node ids."""
    entities = rng.sample(CLASSES + RELATIONS, len(CLASSES + RELATIONS))
    lines = [
        (statement.subject, statement.to_text(syntax, f"n{rng.getrandbits(40)}"))
        for statement in rng.sample(statements, len(statements))
    ]
    entity_types = {entity: "Class" if entity in CLASSES else "ObjectProperty" for entity in entities}
    if syntax == "obo":
        stanza_headers = {None: "ontology: t"} | {
            entity: f"\n[{'Term' if entity in CLASSES else 'Typedef'}]\nid: {entity}" for entity in entities
        }
        stanzas = [
            [header, *(line for subject, line in lines if subject == entity)]
            for entity, header in stanza_headers.items()
        ]
        return "\n".join(itertools.chain(*stanzas, ["\n[Typedef]\nid: T:60\nis_metadata_tag: true\n"]))
    entity_types["T:60"], body = "AnnotationProperty", [line for _, line in lines]
    if syntax == "ttl":
        header = [f"@prefix {prefix}: <{iri}> ." for prefix, iri in PREFIXES.items()]
        declarations = [f"{entity} a owl:{entity_type} ." for entity, entity_type in entity_types.items()]
        return "\n".join([*header, f"{ONTOLOGY_IRI} a owl:Ontology .", *body, *declarations])
    header = [f"Prefix({prefix}:=<{iri}>)" for prefix, iri in PREFIXES.items()]
    body.sort(key=lambda line: not line.startswith("Annotation("))
    declarations = [f"Declaration({entity_type}({entity}))" for entity, entity_type in entity_types.items()]
    return "\n".join([*header, f"Ontology({ONTOLOGY_IRI}", *body, *declarations, ")"])


@pytest.fixture
def load_statements(write_file):
    """A function that serializes statements to a new file and loads it."""
    file_numbers = itertools.count()

    def load_statements(statements, syntax, rng, **options):
        path = write_file(f"{next(file_numbers)}.{syntax}", serialize_ontology(statements, syntax, rng))
        return og.load(path, **options)

    return load_statements


@pytest.mark.parametrize("seed", range(len(TEMPLATES) * len(SYNTAXES)))
def test_diff_of_one_statement_reports_only_that_statement(load_statements, seed):
    """The seeds cover every combination of template and syntax; each template is added, removed and changed."""
    rng, (template_index, syntax_index) = random.Random(seed), divmod(seed, len(SYNTAXES))
    kind, syntax = list(TEMPLATES)[template_index % len(TEMPLATES)], SYNTAXES[syntax_index]
    statements = generate_statements(rng)
    target = replacement = next(statement for statement in statements if statement.kind == kind)
    while replacement.used_arguments == target.used_arguments:
        replacement = generate_statement(kind, target.subject, rng)
    removed, added = [([], [target]), ([target], []), ([target], [replacement])][(template_index + syntax_index) % 3]
    unchanged = [statement for statement in statements if statement is not target]

    old, new = (load_statements(unchanged + changed, syntax, rng, asserted=True) for changed in (removed, added))
    result = og.diff(old, new, quick=True)

    edits, markdown_text, json_text = result.changes.edits, render_markdown(result), json.dumps(result.to_dict())
    subject_edits = edits.filter(edits["id"].eq_missing(target.subject))
    for column, expected_statements in (("old", removed), ("new", added)):
        display_texts = subject_edits[column].drop_nulls().to_list()
        assert len(display_texts) == len(expected_statements)
        for argument in itertools.chain(*(statement.used_arguments for statement in expected_statements)):
            assert argument.lower() in display_texts[0].lower()
            assert argument.lower() in markdown_text.lower()
    is_symmetric = kind in ("equivalence", "disjointness")
    other_subjects = [statement.arguments["c"] for statement in removed + added if is_symmetric]
    assert set(edits["id"]) == {target.subject, *other_subjects}
    assert all(json.dumps(row) in json_text for row in edits.drop("kind").to_dicts())
    assert not result.imported
    assert not result.headline.startswith("No term changed. 0")


@pytest.mark.parametrize(("old_syntax", "new_syntax"), list(itertools.combinations_with_replacement(SYNTAXES, 2)))
def test_diff_ignores_order_syntax_and_blank_node_ids(load_statements, old_syntax, new_syntax):
    rng = random.Random(old_syntax + new_syntax)
    statements = generate_statements(rng)
    old, new = (load_statements(statements, syntax, rng) for syntax in (old_syntax, new_syntax))
    result = og.diff(old, new, quick=True)
    assert result.changes.edits.rows() == []
    assert result.headline == "No term changed. 0 new findings, 0 resolved."
