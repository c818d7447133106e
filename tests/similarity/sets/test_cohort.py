"""Pairwise scores between all sets of a cohort."""

import io

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

import ontogauge as og

SETS = {"a": ["wok", "skillet"], "b": ["apple", "lemon"], "c": ["frying pan"], "d": ["lemon", "carrot"]}


@pytest.mark.parametrize("name", [None, "wang", "resnik", "blend"])
def test_cohort_distances_support_scipy_clustering(kitchen, name):
    cohort = og.measure(kitchen, name).cohort(SETS)
    assert cohort.ids == list(SETS)
    assert (cohort.scores == cohort.scores.T).all()
    a, b, c, d = fcluster(linkage(squareform(cohort.distances), "average"), 2, "maxclust")
    assert a == c != b == d


@pytest.mark.parametrize("distances", [False, True])
def test_score_command_with_sets_matches_cohort_matrix(run_cli, examples_directory, kitchen, write_file, distances):
    rows = "".join(f"{name}\t{term}\t\n" for name, terms in SETS.items() for term in terms)
    path = write_file("sets.tsv", f"set_id\tterm_id\texcluded\n{rows}a\tlemon\ttrue\n")
    result = run_cli("score", examples_directory / "kitchen.obo", "--sets", path, *["--distances"] * distances)
    table, scores = pl.read_csv(io.StringIO(result.stdout), separator="\t"), og.measure(kitchen).cohort(SETS).scores
    assert table.columns == ["set_id", *table["set_id"]] == ["set_id", *SETS]
    np.testing.assert_allclose(table.drop("set_id").to_numpy(), 1 - scores if distances else scores, atol=1e-6)


def test_score_command_requires_pairs_or_sets(run_cli, examples_directory):
    assert "either --pairs" in run_cli("score", examples_directory / "kitchen.obo").stderr
