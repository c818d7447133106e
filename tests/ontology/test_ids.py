import polars as pl
import pytest

from ontogauge.ontology.ids import OBO, PrefixMap

PREFIXES = PrefixMap({"ex": "http://example.org/", "kit": "http://example.org/kit#", "obo": OBO})


@pytest.mark.parametrize(
    ("identifier", "iri"),
    [
        ("GO:0050918", OBO + "GO_0050918"),
        ("EDAM_data:0006", OBO + "EDAM_data_0006"),
        ("NCBITaxon:species_group", OBO + "NCBITaxon_species_group"),
        ("kit:Kettle", "http://example.org/kit#Kettle"),
        ("rdfs:label", "http://www.w3.org/2000/01/rdf-schema#label"),
        ("http://other.example/a", "http://other.example/a"),
        (OBO + "go#part_of", OBO + "go#part_of"),
        (OBO + "kit_1", OBO + "kit_1"),
    ],
)
def test_prefix_map_round_trips_curies_and_iris(identifier, iri):
    assert PREFIXES.expand_curies(pl.Series([identifier]))[0] == iri
    assert PREFIXES.compress_iris(pl.Series([iri]))[0] == identifier
