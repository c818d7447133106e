import datetime
import gzip

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from ontogauge.errors import FormatError
from ontogauge.formats.tables import format_table, parse_table, read_table, validate_required_cells, write_table
from ontogauge.formats.user_tables import read_user_table, rename_conflicting_columns

REQUIRED_COLUMNS = ["subject_id", "score"]


def parse_scores(text):
    return parse_table(text, "pairs", REQUIRED_COLUMNS, numeric_columns=["score"])


@pytest.mark.parametrize(
    "text",
    [
        "subject_id\tscore\nA:1\t0.5\nA:2\t-2\n",
        "subject_id,score\r\nA:1,0.5\r\nA:2,-2",
        "subject_id,score\rA:1,0.5\rA:2,\u22122\r",
        "\ufeffsep=;\nsubject_id;score\nA:1;0,5\nA:2;-2,000\n",
        'My pairs, rated\n\n"Subject ID", SCORE ,\n,,\n"A:1","0,5",\n\n A:2 , -2e0\n,,\n',
        '"note, free",score,subject-id\n"one\ntwo",.5,A:1\n,-2,A:2\n',
        "#subject_id\tscore\nA:1\t0.5\n#subject_id\tscore\nA:2\t-2\n",
    ],
)
def test_read_table_accepts_common_dialects(write_file, text):
    table = read_table(write_file("pairs", text), REQUIRED_COLUMNS, numeric_columns=["score"])
    assert table.select(REQUIRED_COLUMNS).rows() == [("A:1", 0.5), ("A:2", -2.0)]


@pytest.mark.parametrize("cell", ['"Cellvibrio" Winogradsky', '"unclosed', '5" disc'])
def test_parse_table_accepts_quotation_marks_in_unquoted_cell(cell):
    assert parse_scores(f"subject_id\tscore\n{cell}\t1\nb\t2\n").rows() == [(2, cell, 1.0), (3, "b", 2.0)]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("subject_id,value\na,1\n", r"no header row has the column\(s\) score"),
        ("subject_id,score,Score\n", "line 1: the column score appears twice"),
        ("subject_id,score\na,0,5\n", "line 2: 3 cells, but the header has 2; .*decimal comma"),
        ('subject_id,score\n"a\nb",1\n"c,2\n', "line 4: a quotation mark is misplaced"),
        ('subject_id\tscore\n"a\t1\n5"\t2\n', "line 2: a quoted cell extends to line 3"),
        ("subject_id;score\na;1\nb;1,234\n", "line 3: score is '1,234', which is ambiguous between a decimal and"),
        ("subject_id;score\na;0,5\nb;1.234\n", "line 3: score is '1.234', which is ambiguous"),
        ("subject_id;score\na;1.234,5\n", "line 2: score is '1.234,5', which is not a number"),
        ("subject_id;score\na;NaN\n", "not a number"),
    ],
)
def test_parse_table_reports_invalid_or_ambiguous_input(text, expected_message):
    with pytest.raises(FormatError, match=f"^pairs: .*{expected_message}"):
        parse_scores(text)


def test_required_cell_validation_reports_line_of_empty_cell():
    with pytest.raises(FormatError, match="line 3: score is empty"):
        validate_required_cells(parse_scores("subject_id,score\na,1\nb\n"), REQUIRED_COLUMNS, "pairs")


def test_format_table_escapes_formulas():
    table = pl.DataFrame({"=a": ["=1+1", "@b", ""], "n": [float("nan"), -0.0, 1 / 3], "l": [["-x", "y"], [], None]})
    assert format_table(table) == "'=a\tn\tl\n'=1+1\t\t'-x|y\n'@b\t0.0\t\n\t0.3333333\t\n"


def test_write_table_infers_format_from_extension(tmp_path):
    write_table(pl.DataFrame({"a": [1], "b": [2]}), tmp_path / "out.CSV.gz")
    assert gzip.decompress((tmp_path / "out.CSV.gz").read_bytes()) == b"a,b\n1,2\n"


CELL_STRATEGY = st.text("ab é\t\n,;\"'=+-@#", min_size=1, max_size=6).filter(lambda text: text == text.strip())


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(CELL_STRATEGY, st.floats(-1e9, 1e9), CELL_STRATEGY | st.none()), max_size=4),
    st.sampled_from("\t,;"),
)
def test_table_round_trips_with_each_separator(rows, separator):
    table = pl.DataFrame(rows, {"subject_id": pl.String, "score": pl.Float64, "note": pl.String}, orient="row")
    parsed_table = parse_scores(format_table(table, separator))
    assert parsed_table.select("subject_id", "note").equals(table.select("subject_id", "note"))
    assert parsed_table["score"].to_list() == pytest.approx(table["score"].to_list(), rel=1e-6)


@pytest.mark.parametrize("cell", ["a b\u00a0", "a\u00a0b", "\u200ba\u202fb\u2060", "a b\u00a0\u200b"])
def test_parse_table_normalizes_invisible_whitespace(cell):
    assert parse_scores(f"subject_id\tscore\n{cell}\t1\n")["subject_id"].to_list() == ["a b"]


def test_format_table_escapes_expressions_but_not_signed_numbers():
    cells = ["-1.5", "+2", "-1,5", "-.5e-3", "-3%", "-", "-1+1", "+ve", "-1-cmd|x"]
    assert format_table(pl.DataFrame({"a": cells})).split()[1:] == [*cells[:6], "'-1+1", "'+ve", "'-1-cmd|x"]


def test_user_table_round_trips_verbatim(write_file):
    text = "\tSubject ID\tline\tp-Value\t\tNote\tNote\t^a.*$\n0\tA:1 \t007\t-1.50e-12\tx\t'=1\t\t*\n"
    table = read_user_table(write_file("pairs", text), ["subject_id"])
    assert format_table(table.cells) == text
    assert table.select_normalized(["subject_id"]).rows() == [(2, "A:1")]


def test_rename_conflicting_columns_adds_prefix_until_unique():
    table = pl.DataFrame({"score": [1], "given_score": [2], "b": [3]})
    assert rename_conflicting_columns(table, ["score"]).columns == ["given_given_score", "given_score", "b"]


@pytest.mark.parametrize(
    ("text", "expected_columns", "expected_row_count"),
    [
        ("disease\nAsthma, unspecified\n\nGout, acute\n\n", ["disease"], 3),
        ("disease\n1,2-diol excess\ngout\nacne\n", ["disease"], 3),
        (
            "Visits, 2024;;\n;;\nid;disease;age\n1;Asthma, mild;1,5\n;;\n2;Gout, acute;2,5\n",
            ["id", "disease", "age"],
            2,
        ),
        ("Visits\n\nid,disease\n1,asthma\n2,gout\n3,acne\n", ["id", "disease"], 3),
        ('id,disease\n1,"a\tb"\n2,gout\n', ["id", "disease"], 2),
        ("Visits\nid\tdisease, kind\n1\ta, b\n2\tc, d\n", ["id", "disease, kind"], 2),
        ("sep=;\nid;disease\n1;asthma\n", ["id", "disease"], 1),
        (",disease\n0,asthma\n1,gout\n", ["", "disease"], 2),
        ("id, disease,,\n1, asthma,,\n", ["id", " disease"], 1),
    ],
)
def test_read_user_table_infers_header_from_shape(write_file, text, expected_columns, expected_row_count):
    cells = read_user_table(write_file("texts", text)).cells
    assert (cells.columns, cells.height) == (expected_columns, expected_row_count)


def test_read_table_selects_sheet_with_required_columns(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "pairs.xlsx", {"default_date_format": "dd/mm/yy"}) as workbook:
        workbook.add_worksheet().write(0, 0, "Read me")
        sheet = workbook.add_worksheet()
        sheet.write_row(1, 0, ["Subject ID", "score", "code", "seen"])
        sheet.write_row(2, 0, ["a, b", 1.5e-12, "007", datetime.date(2020, 1, 2)])
        sheet.write_row(3, 0, ['5" disc', 3, 12])
    table = read_table(tmp_path / "pairs.xlsx", REQUIRED_COLUMNS, numeric_columns=["score"])
    assert table.rows() == [(3, "a, b", 1.5e-12, "007", "2020-01-02"), (4, '5" disc', 3.0, "12", None)]


def test_write_table_workbook_has_numeric_cells_and_no_formulas(tmp_path):
    write_table(pl.DataFrame({"a": ["=1+1", "x"], "n": ["-1.5", None], "code": ["007", "1"]}), tmp_path / "out.xlsx")
    assert pl.read_excel(tmp_path / "out.xlsx").rows() == [("=1+1", -1.5, "007"), ("x", None, "1")]


def test_read_table_reports_corrupt_workbook(tmp_path):
    write_table(pl.DataFrame({"a": [1]}), path := tmp_path / "out.xlsx")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(FormatError, match=r"out.xlsx: .*damaged"):
        read_table(path, ["a"])
