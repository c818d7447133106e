import polars as pl
import pytest

from ontogauge.text.canonicalization import canonicalize_names, find_numbered_nouns
from ontogauge.text.compounds import split_compounds

EQUIVALENT_PAIRS = [
    ("Bones of the Hindlimb", "hindlimb bone"),
    ("γ-tubulin", "Gamma tubulin"),
    ("ω-3 fatty acids", "omega 3 fatty acid"),
    ("factor VIII deficiency", "deficiency of factor 8"),
    ("factor X", "Factor_10"),
    ("storage disorder type IIb", "storage disorder type 2B"),
    ("acidosis type IVA", "acidosis, type 4a"),
    ("dysplasia type Ib", "dysplasia type 1b"),
    ("Type_IIb_Fibre", "type 2b fiber"),
    ("stage iiia", "Stage 3A"),
    ("glycoprotein IIb", "glycoprotein 2b"),
    ("World War I", "world war one"),
    ("Super Bowl XXIV", "Super Bowl 24"),
    ("CD8+ T cell", "CD8-positive T cells"),
    ("CD8− T cell", "CD8-negative T cell"),
    ("CD4-CD8- cell", "CD4-negative, CD8-negative cell"),
    ("Gram-ve rod", "gram negative rod"),
    ("Gram+ve rod", "gram positive rod"),
    ("Ca²⁺", "Ca(2+)"),
    ("B- and T-cell count", "B and T cell count"),
    ("Pre- and postnatal care", "pre and postnatal care"),
    ("3' UTR", "three prime UTR"),
    ("nonsyndromic deafness", "Non-syndromic deafness"),
    ("age <5", "age under 5"),
    ("haemolytic anaemias", "hemolytic anemia"),
    ("1,000,000 Hz", "1000000 Hz"),
    ("grade 03", "grade 3"),
    ("R&D", "R and D"),
    ("milk teeth", "milk tooth"),
    ("group ID", "groupId"),
    ("Sjögren's syndrome", "Sjogren syndrome"),
]
DISTINCT_PAIRS = [
    ("trisomy X", "trisomy 10"),
    ("46,XX male", "46,20 male"),
    ("X-linked", "10 linked"),
    ("I-cell disease", "1 cell disease"),
    ("IVC filter", "4C filter"),
    ("growth factor in blood", "growth factor 1n blood"),
    ("(+)-carvone", "(-)-carvone"),
    ("(-)-carvone", "carvone"),
    ("Rh- erythrocyte", "Rh erythrocyte"),
    ("3'-end", "3-end"),
    ("1.05 mm", "1.5 mm"),
    ("C#", "C"),
    ("fraction C' cell", "fraction C cell"),
    ("age ≥5", "age >5"),
    ("price in €", "price in $"),
    ("NAD(P)H", "NADPH"),
    ("-1 frameshift", "1 frameshift"),
]


def canonicalize_pairs(pairs):
    return zip(*(canonicalize_names(pl.Series(texts)) for texts in zip(*pairs, strict=True)), strict=True)


def test_canonicalization_maps_variants_to_same_form():
    assert [pair for pair in canonicalize_pairs(EQUIVALENT_PAIRS) if pair[0] != pair[1]] == []


def test_canonicalization_preserves_notation_differences():
    assert [pair for pair in canonicalize_pairs(DISTINCT_PAIRS) if pair[0] == pair[1]] == []


def test_canonicalization_is_independent_of_other_texts():
    texts = pl.Series([text for pair in EQUIVALENT_PAIRS[:4] for text in pair])
    assert canonicalize_names(texts).to_list() == [canonicalize_names(pl.Series([text])).item() for text in texts]


def test_canonicalization_converts_x_to_ten_only_after_numbered_noun():
    texts = pl.Series(["lobule IX", "lobule X", "trisomy X"])
    assert canonicalize_names(texts, numbered_nouns=find_numbered_nouns(texts)).to_list() == [
        "lobule 9",
        "lobule 10",
        "trisomy x",
    ]


@pytest.mark.parametrize(("texts", "expected"), [([], []), ([None, "", "?", "The"], ["", "", "", "the"])])
def test_canonicalization_handles_empty_and_stop_word_only_texts(texts, expected):
    assert canonicalize_names(pl.Series(texts, dtype=pl.String)).to_list() == expected


def test_split_compounds_uses_only_attested_parts():
    split_forms = split_compounds(pl.Series(["hindlimb", "hind foot", "limb", "carpet", "car", "pet"]))
    assert split_forms.to_list() == ["hind limb", "hind foot", "limb", "carpet", "car", "pet"]
