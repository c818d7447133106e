"""Term sets from tables, HPOA and GAF."""

import gzip

import pytest

from ontogauge.errors import FormatError
from ontogauge.formats.annotations import read_sets

HPOA_HEADERS = [
    "database_id\tdisease_name\tqualifier\thpo_id\tevidence\tfrequency\taspect",
    "#DatabaseID\tDiseaseName\tQualifier\tHPO_ID\tEvidence\tFrequency\tAspect",
]


def build_gaf(*rows):
    """Return GAF text for `rows` of (gene, qualifier, term, evidence, aspect)."""
    template = 'DB\t{0}\t"{0}-a\t{1}\t{2}\tPMID:1\t{3}\t\t{4}\tname\t\tprotein\ttaxon:1\t20200101\tDB\t\t\r\n'
    return "".join(template.format(*row) for row in rows)


GAF = build_gaf(
    ("P1", "enables", "GO:1", "IDA", "F"),
    ("P1", "NOT|enables", "GO:2", "IDA", "F"),
    ("P2", "", "GO:3", "IEA", "P"),
    ("P2", "NOT", "GO:4", "IMP", "P"),
    ("P3", "involved_in", "GO:5", "IMP", "P"),
)


@pytest.mark.parametrize("header", HPOA_HEADERS)
def test_read_hpoa_excludes_negated_and_zero_frequency_terms(write_file, header):
    frequencies = ["", "1/10", "10%", "0.5%", "HP:0040284", "0/12", "0%", "0.0%", "HP:0040285"]
    rows = [f"OMIM:1\tSome, disease\t\tHP:{index}\tPCS\t{frequency}\tP" for index, frequency in enumerate(frequencies)]
    text = "\n".join(['#description: "a; b"', header, *rows, "OMIM:1\tSome, disease\tNOT\tHP:99\tPCS\t\tP"])
    sets = read_sets(path := write_file("a.hpoa", text))
    assert sets.drop("frequency").rows() == [("OMIM:1", f"HP:{index}", "Some, disease") for index in range(5)]
    assert sets["frequency"].to_list() == pytest.approx([None, 1.5 / 11, 0.1, 0.005, 0.025])
    assert read_sets(path, exclusions=True)["excluded"].to_list() == [False] * 5 + [True] * 5


@pytest.mark.parametrize("preamble", ["!gaf-version: 2.2\n!\n", ""])
def test_read_gaf_detects_format_from_content(write_file, preamble):
    sets = read_sets(write_file("genes", gzip.compress((preamble + GAF).encode())))
    assert sets.rows() == [("DB:P1", "GO:1", '"P1-a'), ("DB:P2", "GO:3", '"P2-a'), ("DB:P3", "GO:5", '"P3-a')]


@pytest.mark.parametrize(
    ("filters", "expected_local_ids"),
    [({"aspects": ["p"]}, "35"), ({"evidence": ["IDA", "IMP"]}, "15"), ({"aspects": ["P"], "without": ["IEA"]}, "5")],
)
def test_read_sets_filters_by_aspect_and_evidence(write_file, filters, expected_local_ids):
    assert read_sets(write_file("a.gaf", GAF), **filters)["term_id"].to_list() == [
        f"GO:{local_id}" for local_id in expected_local_ids
    ]


def test_read_sets_ignores_filter_without_column(write_file):
    with pytest.warns(UserWarning, match="has no aspect column"):
        assert read_sets(write_file("a.csv", "Set ID;Term ID\nq;T:1\n"), aspects=["P"]).rows() == [("q", "T:1")]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (GAF, "aspect filter removes all rows; their values are F, P"),
        ("!gaf-version: 2.2\nDB P1 a GO:1\n", "line 2: too few"),
        ("!gaf-version: 2.2\n", "no associations"),
        ("set_id\tterm_id\nq\t\n", "line 2: term_id is empty"),
        ("set\tterm_id\nq\tT:1\n", "set_id"),
    ],
)
def test_read_sets_invalid_input_reports_cause(write_file, text, expected_message):
    with pytest.raises(FormatError, match=expected_message):
        read_sets(write_file("sets", text), aspects=["C"])


def test_read_gaf_drops_no_data_evidence(write_file):
    assert (
        read_sets(write_file("a.gaf", GAF + build_gaf(("P4", "involved_in", "GO:6", "ND", "P"))))["set_id"].n_unique()
        == 3
    )


@pytest.mark.parametrize(
    ("column", "present_value", "absent_value"),
    [
        ("excluded", "false", "true"),
        ("Excluded", "", "TRUE"),
        ("excluded", "0", "1"),
        ("negated", "no", "x"),
        ("observed", "yes", "No"),
        ("status", "confirmed", "excluded"),
        ("qualifier", "", "not"),
    ],
)
def test_read_sets_detects_exclusion_columns(write_file, column, present_value, absent_value):
    path = write_file("a.tsv", f"set_id\tterm_id\t{column}\np\tT:1\t{present_value}\np\tT:2\t{absent_value}\n")
    assert read_sets(path).rows() == [("p", "T:1")]
    assert read_sets(path, exclusions=True).rows() == [("p", "T:1", False), ("p", "T:2", True)]


def test_read_sets_rejects_invalid_excluded_value(write_file):
    with pytest.raises(FormatError, match="line 3: excluded is 'maybe'; expected true or false"):
        read_sets(write_file("a.csv", "set_id,term_id,excluded\np,T:1,no\np,T:2,maybe\n"))


@pytest.mark.parametrize(
    ("values", "expected_fractions"),
    [(["2-Jan", "0,5", "Very frequent"], [None, 0.5, 0.895]), (["1", "12", "3/2"], [None, None, None])],
)
def test_read_sets_warns_about_invalid_frequency(write_file, values, expected_fractions):
    text = "set_id;term_id;frequency\n" + "".join(f"d;T:{index};{value}\n" for index, value in enumerate(values))
    with pytest.warns(UserWarning, match=f"line 2: frequency is '{values[0]}'"):
        assert read_sets(write_file("a.csv", text))["frequency"].to_list() == expected_fractions


def test_read_sets_parses_hpo_gene_file(write_file):
    text = "ncbi_gene_id\tgene_symbol\thpo_id\thpo_name\tfrequency\tdisease_id\n"
    text += "7\tABC1\tHP:1\ta\t-\tOMIM:1\n7\tABC1\tHP:2\tb\t0/4\tOMIM:1\n7\tABC1\tHP:3\tc\t1/1\tORPHA:2\n"
    assert read_sets(write_file("genes.txt", text)).rows() == [
        ("NCBIGene:7", "HP:1", "ABC1", None, "OMIM:1"),
        ("NCBIGene:7", "HP:3", "ABC1", 0.75, "ORPHA:2"),
    ]


def test_read_hpoa_real_file_matches_published_disease_sets(data_directory):
    associations = read_sets(data_directory / "similarity/phenotype.hpoa.gz", aspects=["P"])
    omim_pairs = {
        (disease, term) for disease, term in associations["set_id", "term_id"].rows() if disease.startswith("OMIM")
    }
    assert omim_pairs == set(read_sets(data_directory / "similarity/diseases.tsv.gz").rows())
