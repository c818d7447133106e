from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.errors import OntogaugeError

REGRESSION_DIRECTORY = Path(__file__).with_name("faults")
PADDING_ROWS = ["90|oven", "91|kettle", "92|ladle", "93|whisk", "94|blender"]
TURTLE_PREFIXES = """@prefix : <http://example.org/{0}#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def get_label_triples(mappings):
    return set(mappings.table.select("subject_label", "predicate_id", "object_label").iter_rows())


def get_label_pairs(mappings):
    return {(subject, object_label) for subject, _, object_label in get_label_triples(mappings)}


@pytest.fixture
def load_turtle(write_file):
    return lambda name, body: og.load(write_file(f"{name}.ttl", TURTLE_PREFIXES.format(name) + body))


def test_match_qualified_term_is_broad_and_inverts_to_narrow():
    fine_ontology, coarse_ontology = (
        og.load(REGRESSION_DIRECTORY / "lumped-a.obo"),
        og.load(REGRESSION_DIRECTORY / "lumped-b.obo"),
    )
    predicted_triples = get_label_triples(og.match(fine_ontology, coarse_ontology, predicates="exact,broad,narrow"))
    assert {row for row in predicted_triples if "sialadenitis" in row[0]} == {
        ("sialadenitis", "skos:exactMatch", "sialadenitis"),
        ("acute sialadenitis", "skos:broadMatch", "sialadenitis"),
        ("chronic sialadenitis", "skos:broadMatch", "sialadenitis"),
    }
    assert get_label_triples(og.match(coarse_ontology, fine_ontology, predicates=["narrow"])) == {
        (object_label, "skos:narrowMatch", subject)
        for subject, predicate, object_label in predicted_triples
        if predicate == "skos:broadMatch"
    }


def test_match_rejected_pair_is_not_broad_match(write_file):
    fine_ontology, coarse_ontology = (
        og.load(REGRESSION_DIRECTORY / "lumped-a.obo"),
        og.load(REGRESSION_DIRECTORY / "lumped-b.obo"),
    )
    training_path = write_file("t.csv", "subject_id,predicate_id,object_id\nAAA:022,owl:differentFrom,BBB:022\n")
    table = og.match(fine_ontology, coarse_ontology, predicates="broad", train=training_path).table
    assert table.filter(object_id="BBB:022", predicate_id="skos:broadMatch")["subject_id"].to_list() == ["AAA:023"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predicates": "exact,close"}, "predicates must be .* got 'close'"),
        ({"predicates": []}, "predicates must be .* got ''"),
        ({"predicates": "broad", "top": 2}, "top=2 requires predicates"),
        ({"branches": "KIT:1"}, "branches requires measure='dividing'"),
        ({"branches": "KIT:999", "measure": "dividing"}, "KIT:999"),
    ],
)
def test_match_invalid_options_raises(kitchen, options, message):
    with pytest.raises(OntogaugeError, match=message):
        og.match(kitchen, kitchen, **options)


def test_match_individuals_uses_names_types_and_values(load_turtle):
    classes = ":Country a owl:Class . :State a owl:Class . :Book a owl:Class . "
    source = load_turtle(
        "a",
        classes
        + """:FRA a :Country ; rdfs:comment "France" . :g1 a :Country ; rdfs:label "Georgia" .
        :g2 a :State ; rdfs:label "Georgia" . :b a :Book ; rdfs:label "Der Prozess" ; :isbn "978-3-15-009676-5" .
        :c a :Book ; rdfs:label "Emma" ; :isbn "978-0-14-143958-7" . :Peru a :Country .""",
    )
    target = load_turtle(
        "b",
        classes
        + """:fr a :Country ; :countryName "France" . :x a :State ; rdfs:label "Georgia" . :Peru a owl:Class .
        :y a :Country ; rdfs:label "Georgia" . :t a :Book ; rdfs:label "The Trial" ; :code "978-3-15-009676-5" .""",
    )
    evidence = og.match(source, target).evidence.filter(kind="individual")
    local_names = evidence.select(pl.col("subject_iri", "object_iri").str.extract("#(.*)"))
    assert set(local_names.iter_rows()) == {("FRA", "fr"), ("g1", "y"), ("g2", "x"), ("b", "t")}
    assert "individual" not in og.match(source, target, individuals=False).evidence["kind"]


def test_match_without_abbreviations_ignores_acronym_synonyms(load_obo):
    source = load_obo('1|deoxyribonucleic acid||synonym: "DNA" EXACT []', *PADDING_ROWS, prefix="A")
    target = load_obo("1|DNA", *PADDING_ROWS, prefix="B")
    table_with_abbreviations, table_without_abbreviations = (
        og.match(source, target, top=1, abbreviations=use_abbreviations).table for use_abbreviations in (True, False)
    )
    assert "same name 'DNA'" in table_with_abbreviations["reason"][0]
    assert not table_without_abbreviations["reason"].str.contains("same name 'DNA'").any()


def test_match_ignore_xrefs_filters_by_prefix(load_obo, run_cli):
    source = load_obo("1|aubergine||xref: ICD10:7", "2|courgette||xref: ICD10CM:8", *PADDING_ROWS, prefix="A")
    target = load_obo("1|eggplant||xref: ICD10:7", "2|zucchini||xref: ICD10CM:8", *PADDING_ROWS, prefix="B")
    assert ("aubergine", "eggplant") in get_label_pairs(og.match(source, target))
    output = run_cli("match", source.source, target.source, "--ignore-xrefs", "icd10", "--predicates", "exact").stdout
    assert "zucchini" in output
    assert "eggplant" not in output


def test_match_dividing_ranks_branches_in_specified_order(load_obo, monkeypatch):
    from ontogauge.learn.dividing import MultiDividing

    rows = ["1|fruit", "2|tool", "3|stone", "4|red apple|1", "5|green apple|1", "6|ripe pear|1", "7|bread knife|2"]
    ontologies, rank_counts, original_fit = (
        (load_obo(*rows, prefix="A"), load_obo(*rows, prefix="B")),
        [],
        MultiDividing.fit,
    )
    monkeypatch.setattr(
        MultiDividing, "fit", lambda self, X, y: rank_counts.append(np.bincount(y)) or original_fit(self, X, y)
    )
    for branches in ("", "A:2,A:1"):
        og.match(*ontologies, measure="dividing", branches=branches)
    assert (len(rank_counts[0]), len(rank_counts[1])) == (3, 2)
    assert rank_counts[0][0] > rank_counts[0][1]
    assert rank_counts[1][0] < rank_counts[1][1]


GERMAN_TO_ENGLISH = {
    "Hund": "dog",
    "Katze": "cat",
    "Pferd": "horse",
    "Vogel": "bird",
    "Gift": "poison",
    "Geschenk": "gift",
}


class TranslationEncoder:
    def encode(self, texts):
        english_texts = [GERMAN_TO_ENGLISH.get(text, text) for text in texts]
        return np.eye(16, dtype=np.float32)[np.unique(english_texts, return_inverse=True)[1]]


@pytest.mark.parametrize("tags", [("@de", "@en"), ("", "")])
def test_match_without_shared_language_relies_on_encoder(load_turtle, tags):
    translations = {german: english for german, english in GERMAN_TO_ENGLISH.items() if tags[0] or german[0] != "G"}
    source, target = (
        load_turtle(
            name, " ".join(f':c{n} a owl:Class ; rdfs:label "{label}"{tag} .' for n, label in enumerate(side_labels))
        )
        for name, side_labels, tag in zip("ab", (translations, translations.values()), tags, strict=True)
    )
    assert get_label_pairs(og.match(source, target, encoder=TranslationEncoder())) == set(translations.items())
