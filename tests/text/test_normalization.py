import polars as pl
import pytest

from ontogauge.text.normalization import normalize_plurals, normalize_texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hasPCMember", "has pc member"),
        ("Program_Committee", "program committee"),
        ("mRNA  binding", "mrna binding"),
        ("Behçet's disease (type-1)", "behcet disease type 1"),
        ("CD4+ cell", "cd4 plus cell"),
        ("会议", "会 议"),
        ("हिन्दी", "हिन्दी"),
        (None, ""),
    ],
)
def test_normalize_texts_returns_lowercase_tokens(text, expected):
    assert normalize_texts(pl.Series([text]))[0] == expected


def test_normalize_plurals_maps_plural_and_singular_to_one_form():
    plural_tokens = (
        pl.select(normalize_plurals(pl.lit("arteries boxes glasses bones vertebrae movies viruses"))).item().split()
    )
    assert (
        plural_tokens[:6] == pl.select(normalize_plurals(pl.lit("artery box glass bone vertebra movie"))).item().split()
    )
    assert pl.select(normalize_plurals(pl.lit("pelvis virus gas"))).item() == "pelvis virus gas"
