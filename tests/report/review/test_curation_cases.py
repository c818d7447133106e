"""Run the shared curation cases against both implementations: `mappings.curation` and the review page's verdicts.js.

Both get the same SSSOM file and are observed from outside, so the cases do not depend on their internal names.
"""

import json
from pathlib import Path
from urllib.parse import urlencode

import pytest

from ontogauge.mappings.curation.history import CurationHistory

CASE_FILE = json.loads((Path(__file__).parents[2] / "mappings" / "curation_cases.json").read_text(encoding="utf-8"))

pytestmark = pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")


@pytest.fixture
def tab(shared_tab):
    """The review page without any verdicts."""
    shared_tab.click_element("#discard-draft")
    return shared_tab


def build_parameters(rule, implementation):
    """Return the cases of `rule`, with a strict xfail mark on those that `implementation` is known to fail."""
    parameters = []
    for case in CASE_FILE[rule]:
        reason = case.get("known_failures", {}).get(implementation)
        marks = [pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError)] if reason else []
        parameters.append(pytest.param(case, id=case["name"], marks=marks))
    return parameters


def serialize_sssom(rows, withdrawn_rows=()):
    """Return SSSOM/TSV text. Each row gives the cells that differ from the case file's `default_cells`."""
    rows, withdrawn_rows = ([CASE_FILE["default_cells"] | row for row in group] for group in (rows, withdrawn_rows))
    lines = ["#curie_map:", *(f"#  {prefix}: {namespace}" for prefix, namespace in CASE_FILE["prefixes"].items())]
    if withdrawn_rows:
        lines.append("#withdrawn_mappings: |")
        lines += ["#  " + urlencode({name: value for name, value in row.items() if value}) for row in withdrawn_rows]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines += ["\t".join(columns), *("\t".join(row.get(name, "") for name in columns) for row in rows)]
    return "\n".join(lines) + "\n"


def serialize_identity_case(case):
    """Return a file that asserts `left` and withdraws `right`, which withdraws `left` if they have one identity."""
    return serialize_sssom([case["left"]], [case["right"]])


def serialize_contradiction_case(case):
    """Return a file that asserts `left`, and `right` as another curator's later verdict."""
    return serialize_sssom([case["left"], {"author_label": "Bob", "mapping_date": "2024-06-01", **case["right"]}])


def count_active_rows(ontology_pair, path):
    """Return the number of rows of the file at `path` that the Python implementation does not withdraw."""
    history = CurationHistory.from_mappings(*ontology_pair, train=path)
    assert history.existing_mappings is not None
    return history.existing_mappings.table["withdrawal"].null_count()


@pytest.mark.parametrize("case", build_parameters("identity", "python"))
def test_python_identity_matches_case(case, ontology_pair, write_file):
    path = write_file("case.sssom.tsv", serialize_identity_case(case))
    assert count_active_rows(ontology_pair, path) == (0 if case["expected"] else 1)


@pytest.mark.parametrize("case", build_parameters("identity", "javascript"))
def test_javascript_identity_matches_case(case, tab, write_file):
    status_message = tab.import_file(write_file("case.sssom.tsv", serialize_identity_case(case)))
    assert "1 new of 1 rows, and 1 withdrawn" in status_message
    assert len(tab.export_verdicts()) == (0 if case["expected"] else 1)


@pytest.mark.parametrize("case", build_parameters("contradiction", "python"))
def test_python_contradiction_matches_case(case, ontology_pair, write_file):
    # Of two contradicting verdicts, the later overrules the earlier.
    path = write_file("case.sssom.tsv", serialize_contradiction_case(case))
    assert count_active_rows(ontology_pair, path) == (1 if case["expected"] else 2)


@pytest.mark.parametrize("case", build_parameters("contradiction", "javascript"))
def test_javascript_contradiction_matches_case(case, tab, write_file):
    status_message = tab.import_file(write_file("case.sssom.tsv", serialize_contradiction_case(case)))
    assert "2 new of 2 rows" in status_message
    assert tab.is_visible("#filter-conflict") == case["expected"]
