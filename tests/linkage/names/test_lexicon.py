import numpy as np
import pytest

import ontogauge as og
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.name_features import NameFeatures, describe_name_conflicts
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.names.variants import drop_abbreviations

NO_PAIRS = np.empty(0, np.int32), np.empty(0, np.int32)


@pytest.fixture
def compare_terms(load_obo):
    """A function that returns the features of consecutive pairs of terms, as lists by column.

    A term is written `label=synonym=synonym`. The `context` terms are in the ontology, but are not compared.
    """

    def compute_features(*terms, context=()):
        rows = [
            f"{term_index:03}|{name}|" + "".join(f'|synonym: "{synonym}" EXACT []' for synonym in synonyms)
            for term_index, (name, *synonyms) in enumerate(term.split("=") for term in (*terms, *context))
        ]
        lexicon, left = (
            Lexicon.from_entities(Entities.from_ontologies([load_obo(*rows)], include_properties=False)),
            np.arange(0, len(terms), 2),
        )
        features = NameFeatures(lexicon, np.arange(len(rows)), NO_PAIRS, {}).compare_pairs((left, left + 1))
        return features.with_columns(describe_name_conflicts(lexicon, features)).to_dict(as_series=False)

    return compute_features


def test_exact_match_requires_same_spelling_or_token_set(compare_terms):
    equal_names = ["sportsteam", "SportsTeam", "bone of foot", "foot bones", "Ear", "ear"]
    distinct_names = ["mW", "MW", "Rh- cell", "Rh cell", "iron(2+)", "iron", "fish to meal", "meal to fish"]
    assert min(compare_terms(*equal_names)["exact_match_weight"]) == 1
    assert max(compare_terms(*distinct_names)["exact_match_weight"]) == 0


def test_rejection_reason_quotes_unmatched_token(compare_terms):
    features = compare_terms("heparin Resistance", "heparin sensitivity", "acute gout", "gout", "iron(2+)", "iron(3+)")
    assert features["name_conflict"] == [
        "nothing shows that 'Resistance' means 'sensitivity'",
        "only one says 'acute'",
        "the numbers or letters differ: 'iron(2+)' / 'iron(3+)'",
    ]
    assert (features["substitution_mismatch"], features["insertion_mismatch"], features["is_contradiction"]) == (
        [1, 0, 1],
        [0, 1, 0],
        [0, 0, 1],
    )


def test_substitution_attested_in_other_synonyms_matches_token(compare_terms):
    context = [f"kidney {part}=renal {part}" for part in ("artery", "vein", "pelvis")]
    assert compare_terms("kidney cyst", "renal cyst")["substitution_mismatch"] == [1]
    features = compare_terms("kidney cyst", "renal cyst", context=context)
    assert features["substitution_mismatch"][0] < 0.5
    assert features["name_conflict"] == [None]


def test_stripped_qualifier_variant_is_not_evidence_of_optional_token(compare_terms):
    context = [f"{cell} cell (mouse)" for cell in ("basket", "brush", "granule")]
    assert compare_terms("Purkinje cell", "Purkinje cell (mouse)", context=context)["name_conflict"] == [
        "only one says '(mouse)'"
    ]


def test_spelling_similarity_matches_typo_but_not_antonym(compare_terms):
    features = compare_terms("hypokalemia", "hypokalamia", "hyponatremia", "hypernatremia")
    assert features["spelling_only_match"] == pytest.approx([0.9, 0])
    assert features["substitution_mismatch"] == pytest.approx([0.1, 1])


def test_shared_acronym_synonym_is_not_exact_match(compare_terms):
    features = compare_terms("mitral stenosis=MS", "multiple sclerosis=MS", "DNA", "deoxyribonucleic acid=DNA")
    assert features["shared_acronym"] == [1, 0]
    assert features["exact_match_weight"] == pytest.approx([0, 0.45])


def test_acronym_expands_to_unique_label_with_same_initials(compare_terms):
    features = compare_terms("PC member", "program committee member", context=["program committee", "PC chair"])
    assert features["exact_match_weight"] == pytest.approx([0.9])


def test_label_features_are_independent_of_synonyms(compare_terms):
    features = compare_terms("acute gout", "gout=acute gout", "left lung=lung", "right lung=lung")
    assert min(features["exact_match_weight"]) > 0.8
    assert (features["label_insertion_mismatch"][0] > 0.5, features["label_is_contradiction"]) == (True, [0, 1])


def test_lexicon_excludes_opaque_identifiers(tmp_path):
    labels = {"BFO_0000001": None, "C12345": None, "c_9f86d081": None, "x1": "GO:0008150", "H5N1": None, "x2": "1984"}
    (tmp_path / "o.ttl").write_text(
        "\n".join(
            f"<http://example.org/{name}> a <http://www.w3.org/2002/07/owl#Class>"
            + (f'; <http://www.w3.org/2000/01/rdf-schema#label> "{label}" .' if label else " .")
            for name, label in labels.items()
        )
    )
    lexicon = Lexicon.from_entities(Entities.from_ontologies([og.load(tmp_path / "o.ttl")], include_properties=False))
    assert sorted(lexicon.table["text"]) == ["1984", "H5N1"]


def test_drop_abbreviations_removes_synonyms_and_keeps_labels(load_obo):
    entities = Entities.from_ontologies(
        [load_obo('1|DNA||synonym: "DNS" EXACT []|synonym: "genetic matter" EXACT []')], include_properties=False
    )
    assert sorted(drop_abbreviations(entities).texts["text"]) == ["DNA", "genetic matter"]
