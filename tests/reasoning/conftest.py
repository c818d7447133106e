import re

import pytest

import ontogauge as og

CONSTRUCT_ABBREVIATIONS = {
    "sub": "SubClassOf",
    "eq": "EquivalentClasses",
    "disjoint": "DisjointClasses",
    "chain": "ObjectPropertyChain",
    "some": "ObjectSomeValuesFrom",
    "and": "ObjectIntersectionOf",
    "or": "ObjectUnionOf",
    "not": "ObjectComplementOf",
    "only": "ObjectAllValuesFrom",
    "subrole": "SubObjectPropertyOf",
}


@pytest.fixture
def load_axioms(write_file):
    """A function that loads an ontology from abbreviated axioms.

    Capitals are classes, `p` to `t` are object properties, `d` is a data property and `i` to `k` are individuals.
    """

    def load_axioms(axioms, name="o", **load_options):
        kinds_by_pattern = {
            "[A-Z]\\d*": "Class",
            "[p-t]": "ObjectProperty",
            "d": "DataProperty",
            "[i-k]": "NamedIndividual",
        }
        declarations = [
            f"Declaration({kind}({entity}))"
            for pattern, kind in kinds_by_pattern.items()
            for entity in sorted(set(re.findall(rf"\b{pattern}\b", axioms)))
        ]
        text = re.sub(r"\b([A-Za-z]\d*)\b", r":\1", "\n".join([*declarations, axioms]))
        text = re.sub(
            rf"\b({'|'.join(CONSTRUCT_ABBREVIATIONS)})\(", lambda match: CONSTRUCT_ABBREVIATIONS[match[1]] + "(", text
        )
        header = f"Prefix(:=<http://example.org/{name}#>)\nOntology(<http://example.org/{name}>\n"
        return og.load(write_file(f"{name}.ofn", f"{header}{text})"), **load_options)

    return load_axioms
