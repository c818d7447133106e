"""An `Ontology` can be copied, pickled and sent to another process, and its tables have declared schemas."""

import copy
import io
import multiprocessing
import pickle
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import get_type_hints

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ontogauge as og
from ontogauge.ontology.model import Ontology
from ontogauge.ontology.schemas import TABLE_SCHEMAS
from ontogauge.ontology.vocabulary import OWL, RDF
from ontogauge.runtime.output import OverwriteError, write_atomically

TESTS_DIRECTORY = Path(__file__).parents[1]
VESSEL_PATHS = sorted((TESTS_DIRECTORY / "formats/vessels").iterdir())
IMPORTING_PATH = TESTS_DIRECTORY / "checks/cases/imp/main.obo"
ALL_PATHS = [*VESSEL_PATHS, IMPORTING_PATH, TESTS_DIRECTORY / "loading/statements/constructs.ofn"]
EMPTY_DOCUMENTS = {
    "obo": "format-version: 1.4\n",
    "obographs": '{"graphs": []}',
    "jsonld": '{"@graph": []}',
    "turtle": "@prefix e: <http://e/> .\n",
    "ntriples": f"<http://e/> <{RDF}type> <{OWL}Ontology> .\n",
    "rdfxml": f'<r:RDF xmlns:r="{RDF}"/>',
    "owlxml": f'<Ontology xmlns="{OWL}"/>',
    "functional": "Ontology()",
    "manchester": "Ontology: <http://e/>\n",
}
parametrize_paths = pytest.mark.parametrize("path", ALL_PATHS, ids=lambda path: path.name)


def copy_by_pickle(ontology):
    return pickle.loads(pickle.dumps(ontology))


def get_contents(ontology):
    """Build every lazy table of `ontology`, and return all its data as comparable values."""
    tables = {name: getattr(ontology, name).rows() for name in TABLE_SCHEMAS}
    return tables | {
        "lines": ontology.lines(ontology.iris).to_list(),
        "ancestors": ontology.hierarchy.ancestors.indices.tolist(),
        "axiom_texts": ontology.asserted_axioms.axiom_texts.to_list(),
        "terms": [ontology.get_term(iri) for iri in ontology.iris],
        "digests": (ontology.digest, ontology.asserted_axioms.digest),
        "problems": ontology.problems,
    }


def assert_tables_match_schemas(ontology):
    for name, schema in TABLE_SCHEMAS.items():
        table = getattr(ontology, name)
        assert table.schema == schema, name
        assert_frame_equal(pl.read_ipc(table.write_ipc(None).getvalue()), table)


@parametrize_paths
def test_copy_before_and_after_lazy_tables_has_same_contents(path):
    ontology = og.load(path)
    copies = [copy_by_pickle(ontology), copy.deepcopy(ontology)]
    expected = get_contents(ontology)
    copies += [copy_by_pickle(ontology), copy.deepcopy(ontology)]
    for ontology_copy in copies:
        assert get_contents(ontology_copy) == expected


def test_pickle_does_not_build_lazy_tables(examples_directory):
    ontology = og.load(examples_directory / "kitchen.obo")
    for instance in (copy_by_pickle(ontology), ontology):
        assert "_tables" not in vars(instance.asserted_axioms)
        assert instance.axioms.height and "_tables" in vars(instance.asserted_axioms)


@pytest.mark.parametrize("path", VESSEL_PATHS, ids=lambda path: path.name)
def test_pickle_of_branch_from_standard_input_has_same_contents(path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    full_ontology = og.load(path)
    branch = og.load("-", root=full_ontology.iris[int(full_ontology.hierarchy.parents.indices[0])])
    assert 1 < len(branch) < len(full_ontology)
    assert get_contents(copy_by_pickle(branch)) == get_contents(branch)


def test_pickle_retains_annotations_of_embedded_owl_axioms(write_file):
    text = 'ontology: x\nowl-axioms: Ontology(SubClassOf(Annotation(<a:p> "reason") <a:a> <a:b>))\n[Term]\nid: X:1\n'
    ontology = copy_by_pickle(og.load(write_file("a.obo", text)))
    assert ontology.axioms["annotations"].to_list() == ['Annotation(<a:p> "reason")']


def test_spawned_process_computes_same_contents():
    ontologies = [og.load(path) for path in ALL_PATHS]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        # A test module cannot be imported by name in the worker, so the tasks are library functions.
        for ontology in ontologies:
            assert executor.submit(getattr, ontology, "digest").result() == ontology.digest
            for name in ("axioms", "annotations"):
                assert_frame_equal(executor.submit(getattr, ontology, name).result(), getattr(ontology, name))


@pytest.mark.parametrize("suffix", ["obo", "json", "owl", "ofn"])
@pytest.mark.parametrize("should_cache_lines", [False, True])
def test_unpickled_ontology_without_source_file_has_same_findings(tmp_path, suffix, should_cache_lines):
    path = Path(shutil.copy(TESTS_DIRECTORY / f"formats/vessels/vessels.{suffix}", tmp_path))
    ontology = og.load(path)
    if should_cache_lines:
        ontology.lines(ontology.iris)
    data = pickle.dumps(ontology)
    path.unlink()
    results = og.check(pickle.loads(data)), og.check(ontology)
    findings, expected = (result.located(result.findings) for result in results)
    assert_frame_equal(findings, expected)
    assert (findings["Line"].count() > 0) == (should_cache_lines or suffix == "obo")


def test_unpickled_ontology_protects_its_file_from_overwriting(tmp_path):
    path = Path(shutil.copy(TESTS_DIRECTORY / "formats/vessels/vessels.obo", tmp_path))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        executor.submit(og.load, path).result()
    with pytest.raises(OverwriteError):
        write_atomically(path, "")


def test_unpickled_ontologies_have_same_diff_and_match_results(examples_directory):
    ontologies = [og.load(examples_directory / name) for name in ("kitchen.obo", "cookery.ttl")]
    copies = list(map(copy_by_pickle, ontologies))
    for compute_table in (lambda pair: og.diff(*pair).change_lines, lambda pair: og.match(*pair).table):
        expected = compute_table(ontologies)
        assert expected.height
        assert_frame_equal(compute_table(copies), expected)


def test_table_schemas_cover_all_tables():
    getters = {
        name: getattr(value, "fget", None) or value.func
        for name, value in vars(Ontology).items()
        if isinstance(value, property | cached_property)
    }
    types = get_type_hints(Ontology) | {name: get_type_hints(getter)["return"] for name, getter in getters.items()}
    table_names = {name for name, value_type in types.items() if value_type is pl.DataFrame and name[0] != "_"}
    assert table_names == TABLE_SCHEMAS.keys()


@parametrize_paths
def test_tables_match_schemas_and_round_trip_through_ipc(path):
    ontology = og.load(path)
    assert_tables_match_schemas(ontology)
    assert_tables_match_schemas(og.load(path, root=ontology.iris[0]))


@pytest.mark.parametrize("syntax", EMPTY_DOCUMENTS)
def test_empty_ontology_matches_schemas_and_pickles(write_file, syntax):
    ontology = copy_by_pickle(og.load(write_file("empty", EMPTY_DOCUMENTS[syntax])))
    assert (ontology.syntax, len(ontology), "X:1" in ontology) == (syntax, 0, False)
    assert_tables_match_schemas(ontology)
