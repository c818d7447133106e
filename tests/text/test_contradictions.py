import numpy as np
import polars as pl
import pytest

from ontogauge.text.contradictions import ContradictionDetector

PAIRS_BY_KIND = {
    "negation": [
        ("non-Hodgkin lymphoma", "Hodgkin lymphoma"),
        ("nonferrous metal", "ferrous metal"),
        ("migraine without aura", "migraine with aura"),
        ("atypical pneumonia", "typical pneumonia"),
        ("anaerobic digestion", "aerobic digestion"),
        ("irreversible process", "reversible process"),
        ("wireless network", "wire network"),
        ("no history of asthma", "asthma"),
        ("anti-inflammatory drug", "inflammatory drug"),
        ("gluten-free bread", "gluten bread"),
        ("absence of fever", "fever"),
        ("Kaffee ohne Zucker", "Kaffee mit Zucker"),
    ],
    "sign": [("(+)-carvone", "(-)-carvone"), ("CD8+ T cell", "CD8-negative T cell"), ("hydrogen(1+)", "hydrogen(1-)")],
    "opposite": [
        ("hypokalemia", "hyperkalemia"),
        ("hypothalamus hypoplasia", "hypothalamus hyperplasia"),
        ("elevated potassium", "hypokalemia"),
        ("pre-tax income", "posttax income"),
        ("import duty", "export duty"),
        ("left bank", "right bank"),
        ("sodium sulfate", "sodium sulfite"),
        ("employer", "employee"),
        ("seedless grape", "seeded grape"),
        ("wireless network", "wired network"),
        ("millimetre", "kilometer"),
    ],
    "number": [
        ("iron(2+)", "iron(3+)"),
        ("(R)-lactic acid", "(S)-lactic acid"),
        ("D-xylose", "L-xylose"),
        ("trisomy X", "trisomy 10"),
        ("type IIb fibre", "type 2a fibre"),
        ("α-tubulin", "beta tubulin"),
    ],
    "case": [("mW", "MW"), ("Co", "CO"), ("pressure in mPa", "pressure in MPa")],
    "order": [
        ("left-to-right shunt", "right-to-left shunt"),
        ("(2R,3S)-tartrate", "(2S,3R)-tartrate"),
        ("CD4+ CD8- cell", "CD4- CD8+ cell"),
        ("tea with milk without sugar", "tea with sugar without milk"),
    ],
    None: [
        ("nonsyndromic deafness", "deafness, non-syndromic"),
        ("asymmetric face", "non-symmetric face"),
        ("glucose intolerance", "impaired glucose tolerance"),
        ("no speech", "absent speech"),
        ("absent kidney", "kidney agenesis"),
        ("lung cancer without metastasis", "cancer of lung"),
        ("carcinoma, not otherwise specified", "specified carcinoma"),
        ("cleft lip with or without cleft palate", "cleft lip and palate"),
        ("inflammable gas", "flammable gas"),
        ("macrocephaly", "megacephaly"),
        ("upper lip", "superior lip"),
        ("TNF-a", "TNF alpha"),
        ("diabetes type 2", "diabetes"),
        ("mL", "ml"),
        ("sugar-free gum", "sugar free gum"),
        ("NO binding", "nitric oxide binding"),
        ("anti-insulin antibody", "insulin autoantibody"),
        ("2-oxoadipate", "alpha-ketoadipate"),
        ("EAR", "ear"),
        ("", "left"),
    ],
}


def build_detector(pairs):
    """Return a detector over the texts of `pairs`, and the indices of their left and right texts."""
    left_indices = np.arange(0, 2 * len(pairs), 2)
    return (
        ContradictionDetector(pl.Series([text for pair in pairs for text in pair], dtype=pl.String)),
        left_indices,
        left_indices + 1,
    )


@pytest.mark.parametrize("kind", PAIRS_BY_KIND)
def test_detector_finds_expected_kind_in_both_directions(kind):
    detector, left_indices, right_indices = build_detector(PAIRS_BY_KIND[kind])
    for indices in ((left_indices, right_indices), (right_indices, left_indices)):
        detected_kinds = dict(zip(PAIRS_BY_KIND[kind], detector.find_contradictions(*indices)["kind"], strict=True))
        assert detected_kinds == dict.fromkeys(PAIRS_BY_KIND[kind], kind)


def test_detector_description_quotes_surface_forms():
    pairs = [("Hodgkin lymphoma", "non-Hodgkin lymphoma"), ("CD8+ cell", "CD8- cell")]
    detector, left_indices, right_indices = build_detector([*pairs, ("Upper_Lips", "lower lip"), ("lip", "lips")])
    assert detector.describe_contradictions(left_indices, right_indices).to_list() == [
        "only one is negated, by 'non-Hodgkin'",
        "the signs differ: 'CD8+' / 'CD8-'",
        "opposites: 'Upper' / 'lower'",
        None,
    ]


def test_detector_without_texts_returns_empty_descriptions():
    detector, left_indices, right_indices = build_detector([])
    assert detector.describe_contradictions(left_indices, right_indices).is_empty()
