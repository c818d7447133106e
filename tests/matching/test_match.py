import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeError, OntogaugeWarning

TURTLE_PREFIXES = """@prefix : <http://example.org/{0}#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
PADDING_ROWS = ["90|oven", "91|kettle", "92|ladle", "93|whisk", "94|blender"]


def get_id_pairs(mappings):
    return set(mappings.table.select("subject_id", "object_id").iter_rows())


def get_label_pairs(mappings):
    return set(mappings.table.select("subject_label", "object_label").iter_rows())


@pytest.fixture(scope="module")
def cookery(examples_directory):
    return og.load(examples_directory / "cookery.ttl")


@pytest.fixture(scope="module")
def example_mappings(kitchen, cookery):
    return og.match(kitchen, cookery)


def test_match_example_reaches_reference_precision_and_recall(example_mappings, examples_directory):
    scores = example_mappings.evaluate(examples_directory / "kitchen-cookery.sssom.tsv")
    assert scores.precision >= 0.9
    assert scores.recall >= 0.8
    assert example_mappings.table["confidence"].is_between(0.35, 1).all()
    assert example_mappings.table["reason"].str.len_chars().min() > 5
    assert 0 < len(example_mappings.above(example_mappings.table["confidence"].median())) < len(example_mappings)


def test_match_swapped_ontologies_inverts_result(example_mappings, kitchen, cookery):
    inverted_rows = og.match(cookery, kitchen).table.select("object_id", "subject_id", "confidence")
    assert set(inverted_rows.iter_rows()) == set(
        example_mappings.table.select("subject_id", "object_id", "confidence").iter_rows()
    )


def test_match_ontology_with_itself_returns_identity(load_obo, kitchen):
    for ontology in (kitchen, load_obo("1|same", "2|same", "3|same|1", "4|")):
        evidence = og.match(ontology, ontology).evidence
        assert evidence["subject_iri"].equals(evidence["object_iri"])
        assert set(ontology.iris) <= set(evidence["subject_iri"])


def test_match_unrelated_ontologies_returns_no_mappings(kitchen, examples_directory):
    assert len(og.match(kitchen, og.load(examples_directory / "mathematics-a.ttl"))) == 0


@pytest.mark.parametrize(
    ("name", "variant"),
    [
        ("Program committee", "programCommittee"),
        ("cortex of the kidney", "Kidney_Cortex"),
        ("Ménière's disease", "meniere disease"),
        ("arteries", "artery"),
        ("type II collagen", "collagen type 2"),
        ("hindlimb", "hind limb"),
        ("oesophageal tumour", "esophageal tumor"),
        ("α-actin", "alpha actin"),
        ("会议论文", "会议论文"),
    ],
)
def test_match_normalizes_surface_variants(load_obo, name, variant):
    assert ("A:1", "B:1") in get_id_pairs(
        og.match(load_obo(f"1|{name}", *PADDING_ROWS, prefix="A"), load_obo(f"1|{variant}", *PADDING_ROWS, prefix="B"))
    )


def test_match_expands_acronyms(load_obo):
    source = load_obo("1|PC member", "2|PC meeting room", *PADDING_ROWS, prefix="A")
    target = load_obo("1|program committee member", "2|program committee", *PADDING_ROWS, prefix="B")
    assert ("A:1", "B:1") in get_id_pairs(og.match(source, target))


def test_match_distinguishes_direction_and_number_order(load_obo):
    rows = [
        "1|left to right shunt",
        "2|right to left shunt",
        "3|score 1 at minute 5",
        "4|score 5 at minute 1",
        *PADDING_ROWS,
    ]
    id_pairs = get_id_pairs(og.match(load_obo(*rows, prefix="A"), load_obo(*rows, prefix="B")))
    assert {(subject[2:], target[2:]) for subject, target in id_pairs} == {(row.split("|")[0],) * 2 for row in rows}


def test_match_shared_xref_maps_dissimilar_names(load_obo):
    source = load_obo("1|aubergine||xref: X:7", "2|courgette||xref: B:2", *PADDING_ROWS, prefix="A")
    target = load_obo("1|eggplant||xref: X:7", "2|zucchini", *PADDING_ROWS, prefix="B")
    mappings = og.match(source, target)
    assert {("A:1", "B:1"), ("A:2", "B:2")} <= get_id_pairs(mappings)
    assert "shared cross-reference" in mappings.table["reason"][0]


def test_match_disambiguates_homonyms_by_parent(load_obo):
    source = load_obo("1|finance", "2|river", "3|bank|1", "4|bank|2", *PADDING_ROWS, prefix="A")
    target = load_obo("1|finance", "2|river", "3|bank|2", "4|bank|1", *PADDING_ROWS, prefix="B")
    assert {pair for pair in get_id_pairs(og.match(source, target)) if pair[0] in ("A:3", "A:4")} == {
        ("A:3", "B:4"),
        ("A:4", "B:3"),
    }


def test_match_background_maps_dissimilar_names(load_obo):
    source, target = (
        load_obo("1|aubergine", *PADDING_ROWS, prefix="A"),
        load_obo("1|eggplant", *PADDING_ROWS, prefix="B"),
    )
    background = load_obo('1|aubergine||synonym: "eggplant" EXACT []', *PADDING_ROWS, prefix="C")
    assert ("A:1", "B:1") not in get_id_pairs(og.match(source, target))
    assert "bridged through C:1" in og.match(source, target, background=background).table["reason"][0]


def test_match_excludes_deprecated_terms(load_obo):
    source, target = (
        load_obo("1|icebox", *PADDING_ROWS, prefix="A"),
        load_obo("1|icebox||is_obsolete: true", *PADDING_ROWS, prefix="B"),
    )
    assert "B:1" not in og.match(source, target, top=5).table["object_id"]


def test_match_separates_kinds_except_skos_concepts_and_classes(write_file):
    def load_turtle(name, body):
        return og.load(write_file(f"{name}.ttl", TURTLE_PREFIXES.format(name) + body))

    body = ":Review a owl:Class . :Paper a owl:Class . :{} a owl:ObjectProperty ; rdfs:domain :Paper ."
    classes, other_classes = load_turtle("a", body.format("review")), load_turtle("b", body.format("hasReview"))
    thesaurus = load_turtle(
        "c", ':1 a skos:Concept ; skos:prefLabel "papers"@en . :2 a skos:Concept ; skos:prefLabel "review"@en .'
    )
    assert get_label_pairs(og.match(classes, other_classes)) == {
        ("Review", "Review"),
        ("Paper", "Paper"),
        ("review", "hasReview"),
    }
    assert get_label_pairs(og.match(classes, thesaurus)) == {("Paper", "papers"), ("Review", "review")}


def test_match_uses_every_shared_language(write_file):
    concepts = ":1 a skos:Concept ; skos:prefLabel {} . :2 a skos:Concept ; skos:prefLabel 'oven'@en, 'Ofen'@de ."
    source = og.load(
        write_file("a.ttl", TURTLE_PREFIXES.format("a") + concepts.format("'hearth'@en, 'Feuerstellen'@de"))
    )
    target = og.load(write_file("b.ttl", TURTLE_PREFIXES.format("b") + concepts.format("'foyer'@fr, 'Feuerstelle'@de")))
    assert len(og.match(source, target)) == 2


def test_match_never_contradicts_training_mappings(kitchen, cookery, example_mappings, write_file):
    assert {("KIT:42", "cook:Carrot"), ("KIT:46", "cook:Apple"), ("KIT:47", "cook:Lemon")} <= get_id_pairs(
        example_mappings
    )
    rows = [
        "KIT:42,skos:exactMatch,cook:Carrot,Not",
        "cook:Pear,skos:exactMatch,KIT:46,",
        "KIT:47,skos:exactMatch,sssom:NoTermFound,",
        "KIT:999,skos:exactMatch,cook:Pear,",
    ]
    path = write_file("curated.csv", "subject_id,predicate_id,object_id,predicate_modifier\n" + "\n".join(rows))
    for options in ({}, {"cardinality": "many", "threshold": 0.0}, {"top": 5}, {"measure": "deep"}):
        with pytest.warns(OntogaugeWarning, match="1 mapping.s. were not used"):
            table = og.match(kitchen, cookery, train=path, **options).table
        assert table.filter(subject_id="KIT:46").select("object_id", "confidence").rows() == [("cook:Pear", 1.0)]
        assert not table.filter(subject_id="KIT:42", object_id="cook:Carrot").height
        assert "KIT:47" not in table["subject_id"]


def test_match_contradictory_training_mappings_raises(kitchen, cookery, write_file):
    path = write_file(
        "t.tsv", "subject_id\tobject_id\tpredicate_modifier\nKIT:42\tcook:Carrot\tNot\nKIT:42\tcook:Carrot\t\n"
    )
    with pytest.raises(OntogaugeError, match="both accepts and rejects"):
        og.match(kitchen, cookery, train=path)


def test_match_top_ranks_candidates_per_subject(kitchen, cookery):
    confidence_lists = og.match(kitchen, cookery, top=3).table.group_by("subject_id").agg("confidence")["confidence"]
    assert confidence_lists.list.len().max() == 3
    assert confidence_lists.list.sort(descending=True).equals(confidence_lists)


@pytest.mark.parametrize("measure", ["deep", "mahalanobis", "kernel", "dividing"])
def test_match_single_measure_reaches_minimum_f1(kitchen, cookery, examples_directory, measure):
    assert (
        og.match(kitchen, cookery, measure=measure).evaluate(examples_directory / "kitchen-cookery.sssom.tsv").f1 > 0.6
    )


def test_match_uses_encoder_only_without_shared_language(load_obo):
    english_by_german = {"Ofen": "stove", "Kessel": "boiler", "Messer": "knife", "Gabel": "fork", "Teller": "plate"}

    class DictionaryEncoder:
        def encode(self, texts):
            english_texts = [english_by_german.get(text, text) for text in texts]
            return np.eye(16, dtype=np.float32)[np.unique(english_texts, return_inverse=True)[1]]

    german = load_obo(*(f"{number}|{label}" for number, label in enumerate(english_by_german)), prefix="A")
    english = load_obo(*(f"{number}|{label}" for number, label in enumerate(english_by_german.values())), prefix="B")
    mappings = og.match(german, english, encoder=DictionaryEncoder(), top=1)
    assert dict(mappings.table["subject_label", "object_label"].rows()) == english_by_german
    assert (mappings.evidence["high_encoder_cosine"] > 0.5).all()
    with pytest.warns(og.OntogaugeWarning, match="encoder is not used"):
        assert og.match(english, english, encoder=DictionaryEncoder()).table.equals(og.match(english, english).table)


@pytest.mark.parametrize(
    "rows", [["1|only"], ["1|"], ["1|?!"], ["1|a|2", "2|b|1"], [f"{n}|one label" for n in range(300)]]
)
def test_match_degenerate_ontologies_returns_valid_confidences(load_obo, rows):
    for options in ({}, {"top": 2}):
        mappings = og.match(load_obo(*rows, prefix="A"), load_obo(*rows, prefix="B"), **options)
        assert mappings.table["confidence"].is_between(0, 1).all()
        assert mappings.to_text().startswith("#curie_map")


def test_match_command_writes_each_format(run_cli, examples_directory, tmp_path):
    paths = examples_directory / "kitchen.obo", examples_directory / "cookery.ttl"
    outputs = {"a.sssom.tsv": [], "a.rdf": [], "bioml.tsv": ["--format", "bioml"]}
    for name, options in outputs.items():
        assert run_cli("match", *paths, "-o", tmp_path / name, *options).returncode == 0
        assert '"f1": 1.0' in run_cli("evaluate", tmp_path / name, tmp_path / "a.sssom.tsv", "--json").stdout
    assert run_cli("match", *paths).stdout == (tmp_path / "a.sssom.tsv").read_text()
    assert run_cli("match", *paths, "-o", paths[0]).returncode == 2
    fruit_table = pl.read_csv(
        run_cli("match", *paths, "--root", "KIT:45").stdout.encode(), separator="\t", comment_prefix="#"
    )
    assert set(fruit_table["subject_label"]) == {"fruit", "apple", "lemon"}


def test_match_anatomy_track_reaches_minimum_f1(data_directory):
    directory = data_directory / "matching" / "anatomy"
    mappings = og.match(og.load(directory / "mouse.owl.gz"), og.load(directory / "human.owl.gz"))
    assert mappings.evaluate(directory / "reference.rdf").f1 >= 0.915
