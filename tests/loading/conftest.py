import pytest

import ontogauge as og
from ontogauge.ontology.ids import OBO, WELL_KNOWN_PREFIXES
from ontogauge.ontology.vocabulary import OBO_IN_OWL, SKOS_XL

PREFIXES = WELL_KNOWN_PREFIXES | {"": "http://e/", "obo": OBO, "oio": OBO_IN_OWL, "xl": SKOS_XL}
TURTLE_HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())


@pytest.fixture
def load_text(write_file):
    """A function that loads an ontology in any syntax from a string, without reasoning or parse warnings."""
    return lambda text, **options: og.load(write_file("file", text), **{"asserted": True, "notices": False} | options)


@pytest.fixture
def load_turtle(load_text):
    """Like `load_text`, for Turtle statements that use `PREFIXES`."""
    return lambda body, **options: load_text(TURTLE_HEADER + body, **options)
