"""GA4GH phenopackets as term sets."""

import json

import pytest

from ontogauge.errors import FormatError
from ontogauge.formats.annotations import read_sets


def build_packet(packet_id, *terms, features_key="phenotypicFeatures", negation_key="excluded"):
    """Return a phenopacket with `terms` as its features. A term with a leading `-` is negated."""
    features = [{"type": {"id": term.lstrip("-")}} | ({negation_key: True} if term[0] == "-" else {}) for term in terms]
    return {"id": packet_id, "subject": {"id": "someone"}, features_key: features}


def read_rows(path):
    return read_sets(path, exclusions=True)["set_id", "term_id", "excluded"].rows()


PACKET_A = build_packet("a", "T:1", "-T:2")
PACKET_B = build_packet("b", "T:3")
EXPECTED_ROWS = [("a", "T:1", False), ("a", "T:2", True), ("b", "T:3", False)]


@pytest.mark.parametrize(
    "document",
    [
        {"id": "cohort", "members": [PACKET_A, PACKET_B]},
        {"id": "family", "proband": PACKET_A, "relatives": [PACKET_B], "pedigree": {}},
        [PACKET_A, PACKET_B],
        [build_packet("a", "T:1", "-T:2", features_key="phenotypic_features", negation_key="negated"), PACKET_B],
    ],
)
def test_read_phenopackets_yields_one_set_per_member(write_file, document):
    path = write_file("people", "\ufeff" + json.dumps(document, indent=1))
    assert read_rows(path) == EXPECTED_ROWS
    assert read_sets(path)["term_id"].to_list() == ["T:1", "T:3"]


def test_read_phenopackets_ignores_biosample_features(write_file):
    assert (
        read_rows(write_file("b.json", json.dumps(PACKET_B | {"biosamples": [build_packet("tumour", "T:9")]})))
        == EXPECTED_ROWS[2:]
    )


def test_read_phenopacket_directory_skips_invalid_files_and_disambiguates_duplicate_ids(write_file, tmp_path):
    (tmp_path / "more").mkdir()
    files = {
        "1.json": PACKET_A,
        "2.JSON": PACKET_B,
        "more/3.json": PACKET_B,
        "4.json": build_packet("bare"),
        "5.json": {"other": 1},
        "._1.json": PACKET_A,
    }
    for name, document in files.items():
        write_file(name, json.dumps(document))
    write_file("6.json", '{"id": "cut",\n')
    with pytest.warns(UserWarning) as caught_warnings:
        assert [set_id for set_id, *_ in read_rows(tmp_path)] == ["a", "a", "b in 2.JSON", "b in more/3.json"]
    text = "\n".join(str(warning.message) for warning in caught_warnings)
    assert all(part in text for part in ("5.json: contains no phenopacket", "6.json: line 2: not valid JSON", "'bare'"))


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ('{"id": "a", "phenotypicFeatures": ["T:1"]}', "is not a phenopacket"),
        ('{"id": "a", "phenotypicFeatures": [{"type": {"id": "T:1"}, "excluded": "?"}]}', "'a': excluded is '\\?'"),
        (json.dumps(build_packet("a", "-T:1")), "only negated"),
    ],
)
def test_read_phenopackets_invalid_input_reports_cause(write_file, text, expected_message):
    with pytest.raises(FormatError, match=expected_message):
        read_sets(write_file("a.json", text))


def test_rank_reports_unusable_packets_and_continues(run_cli, examples_directory, write_file):
    members = [
        build_packet("ok", "KIT:15", "NEW:1", "-KIT:44"),
        build_packet("negated", "-KIT:15"),
        build_packet("newer", "NEW:2"),
    ]
    cohort = write_file("cohort.json", json.dumps({"members": members}))
    result = run_cli("rank", examples_directory / "kitchen.obo", "--queries", cohort, "--targets", cohort)
    assert result.returncode == 0
    assert [line.split("\t")[:2] for line in result.stdout.splitlines()[1:]] == [["ok", "ok"]]
    assert "non-excluded term: 'negated', 'newer'" in result.stderr
    assert "NEW:1" in result.stderr
