"""Wang's measure, compared with GOATOOLS, and simGIC, compared with go3 and its definition."""

import numpy as np
import pytest

import ontogauge as og
from ontogauge.ontology import arrays


@pytest.fixture
def graph():
    """A random DAG: per term, its is-a parents and its part_of target or None."""
    rng = np.random.default_rng(0)
    return {
        index: (
            sorted(set(rng.integers(index // 3, index, rng.choice([1, 1, 2])) + 1)),
            rng.integers(index) + 1 if index % 4 == 0 else None,
        )
        for index in range(1, 120)
    }


@pytest.fixture
def ontology(graph, write_file):
    obo_text = "format-version: 1.2\n\n[Term]\nid: GO:0000001\nname: All\nnamespace: biological_process\n"
    for index, (parents, part_of_target) in graph.items():
        obo_text += f"\n[Term]\nid: GO:{index + 1:07}\nname: term {index}\nnamespace: biological_process\n"
        obo_text += "".join(f"is_a: GO:{parent:07} ! x\n" for parent in parents)
        obo_text += f"relationship: part_of GO:{part_of_target:07}\n" if part_of_target else ""
    return og.load(write_file("go.obo", obo_text + "\n"), asserted=True)


@pytest.mark.parametrize("relations", [[], ["part_of"]])
def test_wang_matches_goatools(ontology, relations, monkeypatch):
    from goatools.obo_parser import GODag
    from goatools.semsim.termwise.wang import SsWang

    monkeypatch.setattr(arrays, "_ENTRY_BATCH_SIZE", 5000)
    ids = ontology.ids.to_list()[1:]
    reference = SsWang(ids, GODag(ontology.source, optional_attrs={"relationship"}, prt=None), set(relations) or None)
    expected = np.array([[reference.get_sim(a, b) for b in ids] for a in ids])
    wang = og.measure(ontology, "wang", relations=relations)
    np.testing.assert_allclose(wang.matrix(ids), expected, atol=1e-6)
    np.testing.assert_allclose(wang.score(np.repeat(ids, len(ids)), ids * len(ids)), expected.ravel(), atol=1e-6)


def test_simgic_matches_go3(ontology, write_file):
    import go3

    ids, rng = ontology.ids.to_list(), np.random.default_rng(0)
    genes = {f"g{index}": [term] for index, term in enumerate(ids)}
    gaf_line_template = "DB\t{0}\t{0}\tinvolved_in\t{1}\tPMID:1\tIDA\t\tP\tname\t\tprotein\ttaxon:1\t20200101\tDB\t\t\n"
    gaf_path = write_file(
        "genes.gaf",
        "!gaf-version: 2.2\n" + "".join(gaf_line_template.format(gene, *terms) for gene, terms in genes.items()),
    )
    go3.load_go_terms(ontology.source)
    counter = go3.build_term_counter(go3.load_gaf(str(gaf_path)))
    sets = {f"s{index}": rng.choice(ids[1:], 1 + index % 4, replace=False).tolist() for index in range(20)}
    expected = [[go3.termset_similarity(a, b, "lin", "simgic", counter) for b in sets.values()] for a in sets.values()]
    actual = og.measure(ontology, "simgic", annotations=gaf_path).set_matrix(sets, sets)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_simgic_scores_sets_groupwise(load_obo):
    ontology = load_obo("1 | root", "2 | mid | 1", "3 | left | 2", "4 | right | 2", "5 | other | 1")
    simgic = og.measure(ontology, "simgic", information="descendants")
    mid_ic, leaf_ic = np.log(5 / 3), np.log(5)
    actual = simgic.rank({"q": ["left", "other"]}, {"t": ["left", "right"]})
    assert actual["score"][0] == pytest.approx((mid_ic + leaf_ic) / (mid_ic + 3 * leaf_ic))
    assert actual["measure"][0].startswith("simgic")
