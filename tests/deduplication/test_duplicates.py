import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.deduplication import scoring, task
from ontogauge.linkage.weights import Weights, load_weights

ORGANS = [
    "liver",
    "kidney",
    "spleen",
    "heart",
    "lung",
    "pancreas",
    "stomach",
    "bladder",
    "thyroid",
    "retina",
    "cornea",
    "trachea",
    "larynx",
    "ovary",
    "tibia",
    "femur",
]
PARTS = ["wall", "duct", "artery", "vein", "nerve", "capsule", "lobe", "surface"]
QUALIFIER_SYNONYMS = {"enlarged": "large", "absent": "missing", "inflamed": "swollen"}


def get_listed_pairs(result, count=None):
    return [frozenset(row) for row in result.top(count).select("subject_id", "object_id").iter_rows()]


def make_id_pair(first, second):
    return frozenset([f"T:{first}", f"T:{second}"])


def generate_anatomy_rows(duplicate_count=0):
    """Return OBO rows for 384 terms and the expected pairs; `duplicate_count` synonyms become siblings instead."""
    rows, expected_pairs = ["0|finding", *(f"{organ}|{organ} finding|0" for organ in ORGANS)], set()
    duplicate_indices = set(np.random.default_rng(1).permutation(384)[:duplicate_count])
    for index, (organ, part, qualifier) in enumerate(itertools.product(ORGANS, PARTS, QUALIFIER_SYNONYMS)):
        synonym = f"{QUALIFIER_SYNONYMS[qualifier]} {organ} {part}"
        rows.append(
            f"n{index}|{qualifier} {organ} {part}|{organ}"
            + ("" if index in duplicate_indices else f'|synonym: "{synonym}" EXACT []')
        )
        if index in duplicate_indices:
            rows.append(f"c{index}|{synonym}|{organ}")
            expected_pairs.add(make_id_pair(f"n{index}", f"c{index}"))
    return rows, expected_pairs


def test_duplicates_example_has_one_pair(kitchen):
    (row,) = og.duplicates(kitchen).table.iter_rows(named=True)
    assert (row["subject_label"], row["object_label"], row["kind"]) == ("frying pan", "skillet", "other")
    assert "similar definitions" in row["reason"]


def test_duplicates_learns_synonymous_tokens_from_ontology(load_obo):
    rows, expected_pairs = generate_anatomy_rows(duplicate_count=40)
    result = og.duplicates(load_obo(*rows))
    assert len(expected_pairs & set(get_listed_pairs(result, 40))) >= 36
    assert 0.05 < result.redundancy < 0.15
    assert og.duplicates(load_obo(*generate_anatomy_rows()[0])).redundancy < 0.01
    # Untrained, the deep cosine would equal the n-gram cosine.
    deep_cosine, ngram_cosine = result.evidence.head(40).select("deep_cosine", "ngram_cosine").median().row(0)
    assert deep_cosine > 0.95 > 0.8 > ngram_cosine


def test_name_model_is_refined_on_synthetic_duplicates():
    is_synthetic = np.arange(2000) < 200
    columns = {name for expression in scoring.NAME_FEATURES.values() for name in expression.meta.root_names()}
    rows = pl.DataFrame(dict.fromkeys(columns, np.zeros(2000))).with_columns(
        is_synthetic_pair=is_synthetic, edit_similarity=is_synthetic * 1.0
    )
    default_model = load_weights(
        "duplicates", Weights, scorer=scoring.NAME_FEATURES, calibrator=scoring.CONTEXT_FEATURES
    ).scorer
    assert scoring.compute_name_log_odds(rows.head(210), default_model)[0] < -5
    refined_log_odds = scoring.compute_name_log_odds(rows, default_model)
    assert refined_log_odds[0] > -0.5 > -2 > refined_log_odds[-1]


def test_redundancy_counts_each_exact_duplicate_once(load_obo):
    rows = [f"{index}|{organ}" for index, organ in enumerate(ORGANS)] + [
        "90|Liver",
        "91|livers",
        "92|heart",
        "93|lungs",
    ]
    assert og.duplicates(load_obo(*(f"{row}|99" for row in rows), "99|organ")).redundancy == pytest.approx(4 / 21)


def test_duplicates_excludes_series_shared_acronyms_and_disjoint_terms(load_obo):
    lateral_rows = [
        f"{side[0]}{organ}|{side} {organ}|0" for side in ("left", "right") for organ in ("lung", "kidney", "ovary")
    ]
    result = og.duplicates(
        load_obo(
            "0|thing",
            "1|diabetes type 1|0",
            "2|diabetes type II|0",
            "3|left to right shunt|0",
            "4|right to left shunt|0",
            '5|atrial septal defect|0|synonym: "ASD" EXACT []',
            '6|autism spectrum disorder|0|synonym: "ASD" EXACT []',
            "7|growth|0|disjoint_from: T:8",
            "8|growth|0",
            *lateral_rows,
        )
    )
    assert not {make_id_pair(1, 2), make_id_pair(3, 4), make_id_pair(7, 8), make_id_pair("llung", "rlung")} & set(
        get_listed_pairs(result, 1000)
    )
    assert result.table.is_empty()
    assert result.redundancy == 0


def test_redundancy_counts_root_terms_with_equal_labels(load_obo):
    assert og.duplicates(load_obo(*(f"{index}|thing" for index in range(50)))).redundancy == pytest.approx(49 / 50)


def test_duplicates_learns_contrasting_prefixes_from_other_tokens(load_obo):
    rows = [
        f"{prefix}{index}|{site} {prefix}{stem}|0"
        for index, (site, stem) in enumerate([("renal", "plasia"), ("ocular", "tension"), ("", "thyroidism")])
        for prefix in ("hypo", "hyper")
    ]
    assert og.duplicates(load_obo("0|finding", *rows)).table.is_empty()


def test_duplicates_distinguishes_repeated_reordered_and_primed_tokens(load_obo):
    names = ["protein kinase", "protein kinase kinase", "left lung", "right lung", "left right axis", "right left axis"]
    names += ["NAD(P) oxidase", "NADP oxidase", "3'-nuclease", "3-nuclease"]
    names += ["positive regulation of taxis", "regulation of positive taxis"]
    result = og.duplicates(load_obo("0|thing", *(f"n{index}|{name}|0" for index, name in enumerate(names))))
    assert result.redundancy == 0
    assert make_id_pair("n4", "n5") not in get_listed_pairs(result, 100)


def test_redundancy_excludes_homonyms_with_different_definitions(load_obo):
    rows = [
        "1|finance",
        "2|river",
        '3|bank|1|def: "An institution that keeps money." []',
        '4|bank|2|def: "Sloping land beside water." []',
    ]
    assert og.duplicates(load_obo(*rows)).redundancy == 0


@pytest.mark.parametrize(
    ("rows", "redundancy"),
    [
        (["1|only"], 0),
        (["1|?", "2|!"], 0),
        (["1|a|2", "2|b|1"], 0),
        (["0|root", *(f"{n}|同じ|0" for n in range(1, 100))], 0.98),
    ],
)
def test_duplicates_degenerate_ontologies_returns_valid_scores(load_obo, rows, redundancy):
    result = og.duplicates(load_obo(*rows))
    assert result.redundancy == pytest.approx(redundancy)
    assert result.top(5)["score"].is_between(0, 1).all()


def test_duplicates_command_applies_only_before_top(run_cli, examples_directory):
    result = run_cli("duplicates", examples_directory / "kitchen.obo", "--only", "parent-child", "--top", 3)
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    assert header == ["subject_id", "subject_label", "object_id", "object_label", "kind", "score", "reason"]
    assert [row[4] for row in rows] == ["parent-child"] * 3
    assert "candidates for review" in result.stderr


def test_duplicates_normalizes_roman_numerals_with_letter_suffix(load_obo):
    names = ["storage disorder type IIm", "storage disorder type 2m", "acidosis type IVA", "acidosis type 4A"]
    names += ["trisomy X", "trisomy 10", "CD8+ cell", "CD8- cell", "monopolar growth", "bipolar growth"]
    result = og.duplicates(load_obo("d|disease", *(f"{index}|{name}|d" for index, name in enumerate(names))))
    assert get_listed_pairs(result) == [make_id_pair(0, 1), make_id_pair(2, 3)]


def test_duplicates_finds_cross_branch_pair_by_definition_and_synonym():
    result = og.duplicates(og.load(Path(__file__).with_name("cross_branch_paraphrase.obo")))
    assert frozenset(["TT:007", "TT:008"]) in get_listed_pairs(result)


def format_defined_row(index, name, organ):
    return f"{index}|{name}||intersection_of: T:cell|intersection_of: part_of T:{organ}"


CELL_ROWS = [
    "cell|cell",
    "liver|liver",
    "kidney|kidney",
    format_defined_row(1, "hepatocyte", "liver"),
    format_defined_row(2, "podocyte", "kidney"),
]


def test_duplicates_finds_equal_logical_definitions_with_dissimilar_names(load_obo):
    result = og.duplicates(load_obo(*CELL_ROWS, format_defined_row(3, "Kupffer unit", "liver")))
    assert get_listed_pairs(result) == [make_id_pair(1, 3)]
    assert result.table.select("kind", "score").row(0) == ("other", pytest.approx(0.9, abs=0.01))
    assert "equivalent by their logical definitions" in result.table["reason"].item()
    assert result.redundancy == pytest.approx(1 / 6)


def test_duplicates_lists_inferred_but_not_asserted_equivalence(load_obo):
    result = og.duplicates(
        load_obo(*CELL_ROWS, "hepar|hepar||equivalent_to: T:liver", format_defined_row(3, "Kupffer unit", "hepar"))
    )
    assert get_listed_pairs(result) == [make_id_pair(1, 3)]


def test_duplicates_kind_uses_inferred_hierarchy(load_obo):
    result = og.duplicates(load_obo(*CELL_ROWS, "3|small hepatocyte|cell|relationship: part_of T:liver"))
    assert make_id_pair(1, 3) in {
        frozenset(row) for row in result.top(9, "parent-child")["subject_id", "object_id"].rows()
    }


def test_duplicates_finds_siblings_with_exclusive_xref(load_obo, run_cli):
    rows = ["0|finding", "1|anonychia|0|xref: OMIM:1", "2|nail disorder 4|0|xref: OMIM:1"]
    rows += [f"n{name}|{name}|0|xref: ICD:1" for name in ("gout", "asthma", "measles")]
    rows += [f"{side}|{side} palsy|0|xref: OMIM:2" for side in ("left", "right")]
    rows += [f"{kind}|{kind} colitis|0|xref: MESH:1" for kind in ("collagenous", "lymphocytic")]
    ontology = load_obo(*rows)
    result = og.duplicates(ontology)
    assert get_listed_pairs(result) == [make_id_pair(1, 2)]
    assert "no other term has; siblings; but nothing shows that 'anonychia' means" in result.table["reason"].item()
    assert og.duplicates(ontology, ignore_xrefs=["omim"]).table.is_empty()
    assert "T:1" not in run_cli("duplicates", ontology.source, "--ignore-xrefs", "OMIM").stdout


@pytest.mark.parametrize("synonym", ['"COPD" EXACT []', '"Copd" EXACT ABBREVIATION []'])
def test_duplicates_command_uses_abbreviations_unless_disabled(load_obo, run_cli, synonym):
    ontology = load_obo("0|disease", f"1|obstructed lungs|0|synonym: {synonym}", "2|COPD|0", "3|gout|0")
    outputs = [
        run_cli("duplicates", ontology.source, "--top", 9, *flag).stdout for flag in ([], ["--no-abbreviations"])
    ]
    assert ["same name" in output for output in outputs] == [True, False]


def test_duplicates_excludes_frequent_naming_pattern(load_obo):
    def format_parent_and_child(organ):
        synonym = f'synonym: "{organ} scan" RELATED []'
        return (
            f"{organ}|{organ} imaging|0|{synonym}",
            f"m{organ}|{organ} imaging used in manual assertion|{organ}|{synonym}",
        )

    single_use_ontology, pattern_ontology = (
        load_obo("0|evidence", *(row for organ in ORGANS[:count] for row in format_parent_and_child(organ)))
        for count in (1, 8)
    )
    assert get_listed_pairs(og.duplicates(single_use_ontology)) == [make_id_pair("liver", "mliver")]
    result = og.duplicates(pattern_ontology)
    assert result.table.is_empty()
    assert "but many labels differ in just this way" in result.top(1, "parent-child")["reason"].item()


def test_duplicates_order_is_stable_under_rounding_noise(load_obo, monkeypatch):
    ontology = load_obo(*generate_anatomy_rows(duplicate_count=40)[0])
    expected_order, original_learner = (
        get_listed_pairs(og.duplicates(ontology), 300),
        task.train_name_embeddings,
    )

    def train_with_noise(*arguments):
        vectors = original_learner(*arguments)
        return vectors * np.random.default_rng(0).normal(1, 1e-7, vectors.shape).astype(np.float32)

    monkeypatch.setattr(task, "train_name_embeddings", train_with_noise)
    assert get_listed_pairs(og.duplicates(ontology), 300) == expected_order
