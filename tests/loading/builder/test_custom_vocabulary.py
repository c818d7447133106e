"""Files with custom types and properties, or with missing declarations."""

import shutil
import tarfile
from pathlib import Path

import pytest

import ontogauge as og
from ontogauge.loading.loader import load_in_legacy_mode
from ontogauge.ontology.ids import WELL_KNOWN_PREFIXES

FAULTS_DIRECTORY = Path(__file__).parents[2] / "formats" / "faults"
TURTLE_HEADER = "".join(
    f"@prefix {name}: <{iri}> .\n" for name, iri in (WELL_KNOWN_PREFIXES | {"": "http://e/"}).items()
)


def get_edge_labels(ontology):
    return [f"{ontology.labels[source]} {ontology.labels[target]}" for source, target, *_ in ontology.edges.rows()]


def get_roles_and_texts(ontology):
    return ontology.texts["role", "text"].rows()


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("metaclass.ttl", ["Class Class", "Fan Equipment", "Pump Equipment"]),
        ("skos_subclass.ttl", ["Topic Concept", "birds animals", "crows birds"]),
        ("og.json", ["b a", "c b", "d c", "e d"]),
        ("og_untyped.json", ["arm limb"]),
        ("undeclared_chain.ttl", ["B A", "C B", "D C"]),
        ("maxcard.obo", ["other nucleus"]),
        ("cr.rdf", ["A B"]),
        ("skosxl.ttl", ["b a", "c a", "c b"]),
    ],
)
def test_load_nonstandard_declarations_reads_all_edges(file_name, expected):
    ontology = og.load(FAULTS_DIRECTORY / file_name, asserted=True)
    assert (get_edge_labels(ontology), ontology.counts.individuals) == (expected, 0)


def test_load_indirect_imported_metaclasses_types_their_instances(load_turtle, write_file):
    metaclasses = ":m a owl:Ontology . :Kind rdfs:subClassOf :Sort . :Sort rdfs:subClassOf owl:Class, :Kind ."
    other_types = ":Link rdfs:subClassOf owl:ObjectProperty . :Topic rdfs:subClassOf skos:Concept ."
    write_file("m.ttl", f"{TURTLE_HEADER}{metaclasses} {other_types}")
    ontology = load_turtle(":o a owl:Ontology ; owl:imports :m . :a a :Kind . :b a :Topic . :p a :Link . :i a :a .")
    assert ontology.concepts.filter(declared=True)["label", "kind", "imported"].rows() == [
        ("a", "class", False),
        ("b", "skos", False),
    ]
    assert (ontology.counts.classes, ontology.instances["name"].to_list()) == (2, ["i"])
    assert ontology.properties["label", "kind"].rows() == [("p", "object")]


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("disjoint.ofn", [["Adult", "Child"], ["Female", "Male"]]),
        ("disjoint.ttl", [["Adult", "Child"], ["Female", "Male"]]),
        ("disjoint_intersection.ofn", []),
    ],
)
def test_disjoint_sets_contain_only_direct_operands(file_name, expected):
    ontology = og.load(FAULTS_DIRECTORY / file_name, asserted=True)
    disjoint_sets = ontology.disjoint_sets.group_by("set", maintain_order=True).all()["concept"]
    assert [ontology.labels[members].to_list() for members in disjoint_sets] == expected


@pytest.mark.parametrize(
    "axiom", ["[] a owl:AllDifferent ; owl:members (:a :b)", "[] owl:members ([ owl:unionOf (:a :b) ] :c)"]
)
def test_disjoint_sets_exclude_different_individuals_and_union_operands(load_turtle, axiom):
    assert not load_turtle(f":a a skos:Concept . :b a skos:Concept . :c a owl:Class . {axiom} .").disjoint_sets.height


def test_load_skos_xl_hidden_label_becomes_related_synonym():
    assert ("related", "hid") in get_roles_and_texts(og.load(FAULTS_DIRECTORY / "skosxl.ttl"))


def test_load_subproperty_inherits_role_of_superproperty(load_turtle, write_file):
    vocabulary = """:v a owl:Ontology . :formal rdfs:subPropertyOf :meaning .
        :meaning rdfs:subPropertyOf skos:definition .
        :name rdfs:subPropertyOf rdfs:label . :kindOf rdfs:subPropertyOf skos:broader .
        skos:altLabel rdfs:subPropertyOf rdfs:label . :short rdfs:subPropertyOf skos:altLabel ."""
    write_file("v.ttl", TURTLE_HEADER + vocabulary)
    ontology = load_turtle(""":o a owl:Ontology ; owl:imports :v .
        :a a skos:Concept ; rdfs:label "pot" ; :name "a pot" ; :meaning "Holds soup." ; :formal "H(x)" ; :kindOf :b .
        :b a skos:Concept ; :name "vessel" ; :short "v" ; :meaning "Holds." .""")
    assert get_roles_and_texts(ontology) == [
        *[("label", "pot"), ("exact", "a pot"), ("definition", "Holds soup."), ("comment", "H(x)")],
        *[("label", "vessel"), ("exact", "v"), ("definition", "Holds.")],
    ]
    assert get_edge_labels(ontology) == ["pot vessel"]


@pytest.mark.parametrize("property_id", ["http://e/says", ":says", "says", "<http://e/says>"])
def test_load_text_properties_assigns_custom_roles(load_turtle, property_id):
    body = ':a a owl:Class ; :says "Holds." ; skos:definition "TODO" ; dc:title "pot" ; rdfs:comment "urn" .'
    ontology = load_turtle(
        body, text_properties={"definition": [property_id], "label": "dc:title", "synonym": ["rdfs:comment"]}
    )
    assert get_roles_and_texts(ontology) == [
        ("label", "pot"),
        ("exact", "urn"),
        ("definition", "Holds."),
        ("comment", "TODO"),
    ]


def test_cli_text_property_option_assigns_role_and_rejects_invalid_values(run_cli, write_file):
    path = write_file("a.ttl", TURTLE_HEADER + ':a a owl:Class ; :says "Holds." .')
    assert "missing_definition" in run_cli("check", path).stdout
    assert "missing_definition" not in run_cli("check", path, "--text-property", "definition=says").stdout
    assert (
        "no statement uses the text property sayz"
        in run_cli("stats", path, "--text-property", "definition=sayz").stderr
    )
    for option_value, expected_message in (("says", "ROLE=PROPERTY"), ("meaning=says", "role must be one of")):
        result = run_cli("stats", path, "--text-property", option_value)
        assert (result.returncode, expected_message in result.stderr) == (2, True)


def test_load_without_definitions_promotes_comments(load_turtle, load_obo):
    body = ':a a owl:Class ; rdfs:comment "Holds soup.", "Check.", "Topf"@de . :b a owl:Class '
    assert get_roles_and_texts(load_turtle(body + ".")) == [
        ("definition", "Holds soup."),
        ("definition", "Topf"),
        ("comment", "Check."),
    ]
    assert load_turtle(body + '; skos:definition "Holds." .').definitions.to_list() == [None, "Holds."]
    assert load_obo("1 | pot | | comment: Check.").definitions.to_list() == [None]


def test_load_relative_iris_are_independent_of_file_path(write_file, run_cli):
    first, second = (og.load(FAULTS_DIRECTORY / "relative" / directory / "o.ttl") for directory in ("base", "pr"))
    assert first.digest == second.digest == og.load(write_file("other name", first.files[0].read_text())).digest
    mappings = run_cli("match", *first.files, *second.files).stdout
    assert "local:Wok" in mappings
    assert str(FAULTS_DIRECTORY) not in mappings


@pytest.mark.parametrize(
    ("file_name", "expected_sizes"),
    [
        ("metaclass.ttl", (2, 0, 1)),
        ("og.json", (3, 3, 2)),
        ("cr.rdf", (1, 0, 0)),
        ("skosxl.ttl", (3, 4, 2)),
        ("maxcard.obo", (3, 3, 1)),
    ],
)
def test_load_in_legacy_mode_preserves_table_sizes(file_name, expected_sizes):
    ontology = load_in_legacy_mode(FAULTS_DIRECTORY / file_name, (), None)
    assert (len(ontology), ontology.texts.height, ontology.edges.height) == expected_sizes
    assert ontology.digest != og.load(FAULTS_DIRECTORY / file_name, asserted=True).digest


def test_load_in_legacy_mode_chains_equivalent_classes(write_file):
    path = write_file("a.ofn", "Ontology(Declaration(Class(<a:b>)) EquivalentClasses(<a:a> <a:b> <a:c>))")
    assert load_in_legacy_mode(path, (), None).equivalences.rows() == [(0, 1), (1, 2)]
    assert og.load(path, asserted=True).equivalences.rows() == [(0, 1), (0, 2), (1, 2)]


@pytest.mark.parametrize("input_name", ["base.obo", "catalog-v001.xml", "link"])
def test_cli_output_path_equal_to_input_is_rejected(run_cli, tmp_path, input_name):
    shutil.copytree(FAULTS_DIRECTORY / "overwrite", tmp_path, dirs_exist_ok=True)
    (tmp_path / "catalog-v001.xml").write_text("<catalog/>")
    (tmp_path / "link").symlink_to("base.obo")
    original_content = (tmp_path / input_name).read_bytes()
    result = run_cli("duplicates", tmp_path / "main.obo", "-o", tmp_path / input_name)
    assert (result.returncode, "is also an input" in result.stderr) == (2, True)
    assert (tmp_path / input_name).read_bytes() == original_content


def test_write_atomically_rejects_imported_file_and_allows_sibling_file(write_file):
    from ontogauge.runtime.output import write_atomically

    imported_path, sibling_path = (
        write_file("m.ttl", TURTLE_HEADER + ":m a owl:Ontology ."),
        write_file("report.json", "{}"),
    )
    og.load(write_file("a.ttl", TURTLE_HEADER + ":o a owl:Ontology ; owl:imports :m ."))
    write_atomically(sibling_path, "[]")
    with pytest.raises(og.OntogaugeError, match="is also an input"):
        write_atomically(imported_path, "")


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
def test_load_real_editor_files_reads_all_classes_and_definitions(data_directory, tmp_path):
    ashrae = og.load(data_directory / "working" / "ashrae-223p.ttl.gz", asserted=True)
    assert (len(ashrae), ashrae.counts.classes, ashrae.definitions.count()) == (567, 564, 564)
    with tarfile.open(data_directory / "working" / "iof-core.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    iof = og.load(tmp_path / "iof" / "core" / "Core.rdf", asserted=True)
    assert (iof.problems, iof.definitions.null_count()) == ((), 0)
    assert iof.concepts.filter(label="piece of equipment")["definition"][0].startswith("material artifact or")
