"""Tests of page generation that need no browser."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import ontogauge as og
from ontogauge.report.coloring import build_branch_coloring, build_component_coloring
from ontogauge.report.html import render_page
from ontogauge.report.tsne import compute_tsne_layout


def test_assess_html_with_same_seed_is_byte_identical(run_cli, examples_directory, assessment, tmp_path):
    assert run_cli("assess", examples_directory / "kitchen.obo", "--html", tmp_path / "page.html").returncode == 0
    assert (tmp_path / "page.html").read_bytes() == render_page(assessment).encode()


@pytest.mark.parametrize("result", ["kitchen.obo", [], [1], None])
def test_write_html_rejects_unsupported_result(result, tmp_path):
    with pytest.raises(og.OntogaugeError):
        og.write_html(result, tmp_path / "page.html")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", [80, 1200])
def test_tsne_layout_preserves_clusters_and_is_deterministic(size):
    rng = np.random.default_rng(0)
    clusters = np.arange(size) % 8
    vectors = rng.normal(size=(8, 100))[clusters] + rng.normal(size=(size, 100))
    coordinates = compute_tsne_layout(vectors, seed=0)
    neighbour_indices = KDTree(coordinates).query(coordinates, 6)[1]
    assert (clusters[neighbour_indices] == clusters[:, None]).mean() > 0.98
    assert np.array_equal(coordinates, compute_tsne_layout(vectors, seed=0))


@pytest.mark.parametrize("size", [1, 2, 3, 4, 40])
def test_tsne_layout_separates_identical_vectors(size):
    coordinates = compute_tsne_layout(np.zeros((size, 100)), seed=0)
    assert ((coordinates > -1e-6) & (coordinates < 1 + 1e-6)).all()
    assert len(np.unique(coordinates, axis=0)) == size


def test_branch_coloring_splits_dominant_branch_but_not_hub(kitchen, load_obo):
    assert {"food", "cooking vessel", "utensil"} <= set(build_branch_coloring(kitchen).group_names)
    hub_ontology = load_obo(
        "0 | hub", *(f"{number} | leaf {number} | 0" for number in range(1, 50)), "98 | egg | 99", "99 | hen | 98"
    )
    for coloring in (build_branch_coloring(hub_ontology), build_component_coloring(hub_ontology)):
        assert coloring.group_names == ["hub", "egg"]
        assert np.bincount(coloring.group_indices).tolist() == [50, 2]
