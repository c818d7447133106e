"""Resource limits, and malicious or corrupt input."""

import gzip
import random
import subprocess
import sys
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.errors import FormatError
from ontogauge.formats.io import limits
from ontogauge.formats.io.xml import parse_xml
from ontogauge.ontology.vocabulary import OWL, RDF, RDFS

VESSELS_PATHS = sorted((Path(__file__).parents[1] / "vessels").iterdir())
RESOURCE_LIMITED_SCRIPT = """
import resource, sys
import ontogauge as og
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
for path in sys.argv[1:]:
    try:
        print(og.load(path))
    except og.OntogaugeError as error:
        print(error)
"""


def build_rdfxml(body, doctype=""):
    return f'{doctype}<r:RDF xmlns:r="{RDF}" xmlns="{RDFS}"><Class r:about="http://e/a">{body}</Class></r:RDF>'


def test_load_enforces_limits_in_bounded_memory_and_time(write_file):
    long_text, count = "x" * (limits.MAX_TEXT_BYTES + 1), 100_000
    nested_entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    large_entity_doctype = f'<!DOCTYPE r [<!ENTITY e "{"x" * count}">]>'
    cases = [
        (gzip.compress(b"[Term]\nid: A:1\nname: " + b"x" * (4 << 20) + b"\n") * 3000, "expands to more than"),
        (
            build_rdfxml("<label>&e10;</label>", f'<!DOCTYPE r [<!ENTITY e0 "ha">{nested_entities}]>'),
            "entity amplification",
        ),
        (build_rdfxml(f"<label>{'&e;' * count}</label>", large_entity_doctype), "entity amplification"),
        (build_rdfxml(f'<p r:value="{"&e;" * count}"/>', large_entity_doctype), "entity amplification"),
        (build_rdfxml("<p><Class>" * count + "</Class></p>" * count), "Excessive depth"),
        ('{"@graph": ' * count + "[]" + "}" * count, "nesting depth exceeds the limit of 200"),
        ('{"@graph": ' * 199 + "[]" + "}" * 199, "0 concepts"),
        (f"Class: <a:a> SubClassOf: {'(' * count}<a:b>{')' * count}", "nesting depth exceeds the limit of 200"),
        (f"Class: <a:a> SubClassOf: {'<a:p> some ' * count}<a:b>", "nesting depth exceeds the limit of 10"),
        (f"Ontology(SubClassOf(<a:a> {'ObjectUnionOf(' * count}<a:b>{')' * count}))", "0 concepts"),
        (f"<a:a> <a:p> {'<<( <a:a> <a:p> ' * count}<a:b>{' )>>' * count} .", "nesting depth exceeds the limit of 200"),
        (build_rdfxml(f"<label>{long_text}</label>"), "literal or line exceeds the limit"),
        (f"[Term]\nid: A:1\nname: {long_text}\n", "literal or line exceeds the limit"),
        (f'<a:a> a <{OWL}Class> ; <{RDFS}label> "{long_text * 2}" .', "literal or line exceeds the limit"),
    ]
    paths = [write_file(str(index), content) for index, (content, _) in enumerate(cases)]
    command = [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT, *paths]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (process.returncode, process.stderr) == (0, "")
    for line, (_, expected_output) in zip(process.stdout.splitlines(), cases, strict=True):
        assert expected_output in line


def test_load_rejects_oversized_input(write_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INPUT_BYTES", 10)
    with pytest.raises(FormatError, match="is larger than"):
        og.load(write_file("a.obo", "[Term]\nid: A:1\n"))


@pytest.mark.parametrize("read_file", [og.load, lambda path: parse_xml(path.read_bytes(), path)])
@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE r [<!ENTITY x SYSTEM "{text}">]>',
        '<!DOCTYPE r SYSTEM "{dtd}">',
        '<!DOCTYPE r [<!ENTITY % p SYSTEM "{dtd}">%p;]>',
    ],
)
def test_xml_parser_does_not_resolve_external_entities(write_file, read_file, doctype):
    doctype = doctype.format(text=write_file("text", "private"), dtd=write_file("dtd", '<!ENTITY x "private">'))
    with pytest.raises(FormatError, match="not defined"):
        read_file(write_file("a.owl", build_rdfxml("<label>&x;</label>", doctype)))


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
@pytest.mark.parametrize("path", VESSELS_PATHS, ids=lambda path: path.suffix)
def test_load_corrupt_file_succeeds_or_raises_format_error(write_file, path):
    rng, data = random.Random(0), path.read_bytes()
    for _ in range(15):
        splice_offset, copy_offset = rng.randrange(len(data)), rng.randrange(len(data))
        inserted_bytes = data[copy_offset : copy_offset + rng.choice([0, 1, 30])]
        corrupt_data = data[:splice_offset] + inserted_bytes + data[splice_offset + rng.choice([1, 5, 200]) :]
        try:
            assert not og.load(write_file("corrupt", corrupt_data)).labels.has_nulls()
        except FormatError as error:
            assert "\n" not in str(error)
