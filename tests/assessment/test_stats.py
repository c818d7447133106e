import json

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import ontogauge as og
from ontogauge.ontology.arrays import RaggedArray
from ontogauge.ontology.components import label_components

TURTLE_PREFIXES = """
@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def test_stats_shape_and_coverage_match_manual_calculation(load_obo):
    stats = og.stats(
        load_obo(
            '1|root||def: "The top." []',
            '2|left|1|synonym: "port" RELATED []|synonym: "sinister" EXACT []',
            "3|right|1",
            "4|both|1 2 3",
            "5|alone",
            "6|gone||is_obsolete: true",
        )
    ).to_dict()
    expected = {"classes": 6, "deprecated": 1, "concepts": 5, "is_a_edges": 5, "roots": 2, "leaves": 2}
    expected |= {"components": 2, "isolated": 1, "max_depth": 2, "mean_depth": 0.8, "max_branching": 3}
    expected |= {"mean_branching": 5 / 3, "multiple_inheritance": 0.2}
    expected |= {"definition_coverage": 0.2, "synonym_coverage": 0.2}
    assert {key: stats[key] for key in expected} == pytest.approx(expected)


def test_stats_count_properties_and_granularity(write_file):
    text = """:A a owl:Class . :B a owl:Class . :i a :A .
    :bears a owl:ObjectProperty . :age a owl:DatatypeProperty . :note a owl:AnnotationProperty .
    :role a owl:ObjectProperty ; rdfs:subPropertyOf :bears ; rdfs:domain :A ; rdfs:range :B .
    :quality a owl:ObjectProperty ; rdfs:subPropertyOf :bears ."""
    stats = og.stats(og.load(write_file("p.ttl", TURTLE_PREFIXES + text)))
    assert (stats.triples, stats.individuals, stats.relations) == (12, 1, 5)
    assert stats.properties == {"object": 3, "data": 1, "annotation": 1, "plain": 0}
    assert stats.granularity == pytest.approx(2 / 3)
    table = stats.relation_table
    assert table.select("label", "sub_properties", "edges").rows() == [
        ("bears", 2, 0),
        ("role", 0, 1),
        ("quality", 0, 0),
    ]
    assert table["parents"][1].to_list() == [table["id"][0]]


def test_stats_without_classes_warns_and_returns_zeros(write_file):
    with pytest.warns(og.OntogaugeWarning, match="1 triples? (were|was) read"):
        stats = og.stats(og.load(write_file("none.ttl", TURTLE_PREFIXES + ":a :b :c .")))
    assert (stats.triples, stats.classes, stats.components, stats.mean_depth) == (1, 0, 0, 0)
    json.dumps(stats.to_dict(), allow_nan=False)


def test_stats_use_inferred_hierarchy_and_condense_equivalent_classes(write_file):
    text = """:A a owl:Class . :B a owl:Class ; rdfs:subClassOf :A ; owl:equivalentClass :C . :C a owl:Class ."""
    path = write_file("e.ttl", TURTLE_PREFIXES + text)
    inferred, asserted = og.stats(og.load(path)), og.stats(og.load(path, asserted=True))
    assert (inferred.roots, inferred.leaves, inferred.multiple_inheritance, inferred.inferred_parents) == (1, 2, 0, 1)
    assert (asserted.roots, asserted.inferred_parents) == (2, None)
    assert inferred.is_a_edges == asserted.is_a_edges == 1


@pytest.mark.parametrize("edge_count", [0, 100, 300, 900])
def test_component_labels_match_scipy(edge_count):
    endpoints = np.random.default_rng(edge_count).integers(500, size=(2, edge_count))
    graph = RaggedArray.from_pairs(endpoints.ravel(), endpoints[::-1].ravel(), 500)
    assert label_components(graph).tolist() == connected_components(graph.to_csr_matrix(), directed=False)[1].tolist()
