from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ontogauge as og
from ontogauge.errors import FormatError, OntogaugeWarning
from ontogauge.mappings.conformance import normalize_slot_values
from ontogauge.mappings.curies import generate_curies
from ontogauge.mappings.formats.alignment import parse_alignment
from ontogauge.mappings.formats.bioml import parse_bioml
from ontogauge.mappings.formats.sssom import parse_sssom
from ontogauge.mappings.formats.writer import serialize_mappings
from ontogauge.mappings.mapping_set import MappingSet, apply_mapping_schema

CASES_DIRECTORY = Path(__file__).parents[2] / "formats" / "cases"
SSSOM_METADATA = "#curie_map:\n#  A: http://example.org/a/\n#  NO: http://example.org/b/\n#mapping_set_id: x\n"
ALIGNMENT_TEMPLATE = """<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
 xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment>\n{}</Alignment></rdf:RDF>"""
CELL_TEMPLATE = (
    '<map><Cell><relation>{}</relation><entity1 rdf:resource="http://a/1"/>{}<measure>{}</measure></Cell></map>\n'
)


def test_read_sssom_reports_line_of_cell_with_two_ids():
    with pytest.warns(OntogaugeWarning, match="line 8: malformed"):
        assert og.read_mappings(CASES_DIRECTORY / "two_objects_in_cell.sssom.tsv").table["object_id"].to_list() == [
            "B:1"
        ]


def test_read_sssom_keeps_row_comments_out_of_metadata():
    mappings = og.read_mappings(CASES_DIRECTORY / "row_comment.sssom.tsv")
    assert mappings.table["comment"].to_list() == ["checked twice", "unsure"]
    assert "comment" not in mappings.metadata


def test_sssom_verdicts_reflect_predicate_and_modifier(write_file):
    rows = [
        "A:1|skos:exactMatch|NO:1|",
        "A:2|skos:exactMatch|NO:2|Not",
        "A:3|skos:narrowMatch|NO:3|",
        "A:4|skos:exactMatch|sssom:NoTermFound|",
        "A:5|skos:closeMatch|NO:5|",
        "A:6|skos:exactMatch|C:6|",
    ]
    text = SSSOM_METADATA + "\n".join(["subject_id|predicate_id|object_id|predicate_modifier", *rows]).replace(
        "|", "\t"
    )
    with pytest.warns(OntogaugeWarning, match="line 11: .* prefix of object_id"):
        verdicts = og.read_mappings(write_file("m.tsv", text)).verdicts()
    assert verdicts["same"].to_list() == [True, False, False, False, None]
    assert verdicts["object"][[0, 3]].to_list() == ["http://example.org/b/1", None]


def test_read_sssom_accepts_spreadsheet_export(write_file):
    text = (
        "\ufeff" + SSSOM_METADATA.replace("\n", ";;\r\n") + "Subject ID;Object ID;Confidence\r\nA:1;NO:1;0,75\r\n;;\r\n"
    )
    assert og.read_mappings(write_file("m.csv", text)).verdicts().rows() == [
        ("http://example.org/a/1", "http://example.org/b/1", 0.75, True)
    ]


def test_read_alignment_parses_relations_and_reports_malformed_cells(write_file):
    entity2 = '<entity2 rdf:resource="http://b/1"/>'
    cells = [CELL_TEMPLATE.format(relation, entity2, "1.0") for relation in ("=", "&lt;", "%", "?")] + [
        CELL_TEMPLATE.format("=", "", "1"),
        CELL_TEMPLATE.format("=", entity2, "high"),
    ]
    with pytest.warns(OntogaugeWarning) as caught_warnings:
        mappings = og.read_mappings(write_file("m.rdf", ALIGNMENT_TEMPLATE.format("".join(cells))))
    assert mappings.verdicts()["same"].to_list() == [True, False, False, None]
    assert [str(warning.message).split(": ")[1] for warning in caught_warnings] == ["line 7", "line 8"]


def test_read_bioml_ranks_candidates_without_executing_them(write_file):
    header = "SrcEntity\tTgtEntity\tTgtCandidates\n"
    path = write_file("c.tsv", header + "http://a/1\thttp://b/1\t[('http://b/1', 0.2), ('http://b/2', 0.9)]\n")
    assert og.evaluate(path, path).mrr == 0.5
    with pytest.raises(FormatError, match="line 2"):
        og.read_mappings(write_file("c.tsv", header + "http://a/1\thttp://b/1\t[print('x')]\n"))


def test_read_mappings_rejects_ontology_file(examples_directory):
    with pytest.raises(FormatError, match="subject_id"):
        og.read_mappings(examples_directory / "kitchen.obo")


IRI_STRATEGY = st.builds(
    str.__add__,
    st.sampled_from(["http://example.org/a#", "http://example.org/a/", "http://purl.obolibrary.org/obo/", "urn:x:"]),
    st.text("AZ_19:/#|é%-.", min_size=1, max_size=6),
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(IRI_STRATEGY, IRI_STRATEGY, st.text(max_size=8)),
        min_size=1,
        max_size=8,
        unique_by=lambda row: row[:2],
    )
)
def test_mappings_round_trip_in_all_formats(rows):
    subjects, objects, labels = map(pl.Series, zip(*rows, strict=True))
    curies, prefixes = generate_curies(pl.concat([subjects, objects]), {"a": "http://example.org/a#"})
    table = pl.DataFrame(
        {
            "subject_id": curies[: len(rows)],
            "object_id": curies[len(rows) :],
            "subject_label": labels,
            "confidence": 0.5,
        }
    )
    mappings = MappingSet(apply_mapping_schema(table), prefixes, {"mapping_set_id": "urn:x"})
    for parsed_mappings in (
        parse_sssom(serialize_mappings(mappings), "m"),
        parse_bioml(serialize_mappings(mappings, "bioml"), "m"),
        parse_alignment(serialize_mappings(mappings, "alignment").encode(), "m"),
    ):
        assert parsed_mappings.verdicts().rows() == [
            (subject_iri, object_iri, 0.5, True) for subject_iri, object_iri, _ in rows
        ]


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
@pytest.mark.parametrize(
    ("values", "expected_dates"),
    [
        (["2024/03/15", "15.03.2024", "15 Mar 2024", "March 15, 2024", "2024-03-15T10:00:00Z"], ["2024-03-15"] * 5),
        (["15/3/2024", "2/3/2024"], ["2024-03-15", "2024-03-02"]),
        (["3/15/2024", "2/3/2024"], ["2024-03-15", "2024-02-03"]),
        (["2/3/2024", "3/3/2024", "15/3/24", "45366"], [None, "2024-03-03", None, None]),
    ],
)
def test_normalize_slot_values_parses_only_unambiguous_dates(values, expected_dates):
    assert (
        normalize_slot_values(pl.DataFrame({"mapping_date": values}), "m")["mapping_date"].to_list() == expected_dates
    )
