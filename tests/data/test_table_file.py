import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from survdescent.core.errors import InputError
from survdescent.data.files import table as table_module
from survdescent.data.files.formats import read_table
from survdescent.data.files.numbers import read_numbers

PLAIN = "id,time,city\n007,1.5,São Paulo\n008,20,Köln\n009,3,Köln\n"
CELLS = {"id": ["007", "008", "009"], "time": ["1.5", "20", "3"], "city": ["São Paulo", "Köln", "Köln"]}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="cohort.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name)

    return write_and_read


def cells(table):
    return {name: table.text(name) for name in table.columns}


SPELLINGS = {
    **{f"separator {separator!r}": PLAIN.replace(",", separator) for separator in ",;\t|"},
    **{f"line end {end!r}": PLAIN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n")},
    **{encoding: PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "padding": PLAIN.replace(",", " ,  "),
    "quotes": '"' + PLAIN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "quotes and tabs": '"' + PLAIN.strip().replace(",", '"\t"').replace("\n", '"\n"') + '"',
    "title": "Trial 7, final export\n\n" + PLAIN.replace(",", ";"),
    "title in a sheet": "Trial 7,,\n,,\n" + PLAIN + ",,\n",
    "separator hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "comments": "#Patient,Months,Place\n#1,1,1\n" + PLAIN + "# the end\n",
    "empty last column": PLAIN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_file_agree(read, spelling):
    assert cells(read(SPELLINGS[spelling])) == CELLS


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("utf-8", ["décédé", "vivant"]),
        ("utf-8", ["да", "нет"]),
        ("utf-16", ["Łódź", "Kraków"]),
        ("cp1252", ["Männlich", "Weiblich"]),
        ("cp1251", ["Москва", "Казань", "Омск"]),
        ("shift_jis", ["手術のみ", "手術と化学療法"]),
    ],
)
@pytest.mark.parametrize("row_count", [60, 60_000])
def test_encoding_is_detected(read, encoding, labels, row_count):
    expected = labels * (row_count // len(labels))
    text = pd.DataFrame({"time": np.arange(row_count) / 4, "city": expected}).to_csv(index=False)
    assert read(text.encode(encoding)).text("city") == expected


def test_first_non_ascii_character_may_come_late(read):
    assert read("x,city\n" + "1,Bonn\n" * 100_000 + "2,Köln\n").text("city")[-1] == "Köln"


def test_long_cell_is_read(read):
    assert cells(read(f'a,b\n1,"{"x" * 200_000}"\n')) == {"a": ["1"], "b": ["x" * 200_000]}


def test_duplicate_name_is_rejected_only_if_used_and_ambiguous(read):
    table = read("id,done,age,done,id\n7,1,60,2,7\n")
    assert cells(table) == {"id": ["7"], "age": ["60"]}
    with pytest.raises(InputError, match=r"two columns named 'done' \(the second is column 4\)"):
        table.text("Done")


def test_rows_keep_their_line_numbers(read):
    table = read('Title\n\na,b,c\n1,2,"two\nlines"\n\n3,4,x\n')
    assert table.row_labels.tolist() == [4, 7]
    assert table.describe_cell("C", 1).endswith("cohort.csv, row 7, column 'c': 'x'")


def test_header_one_field_short_has_row_names(read):
    table = read('"time"\t"status"\n"1"\t5\t0\n"2"\t7\t1\n', "r.txt")
    assert cells(table) == {"column 1": ["1", "2"], "time": ["5", "7"], "status": ["0", "1"]}


def test_a_separator_ending_each_row_is_not_a_row_name(read):
    assert cells(read("a,b\n1,2,\n1,3,\n")) == {"a": ["1", "1"], "b": ["2", "3"]}


def test_a_hash_can_start_a_header_or_a_value(read):
    assert cells(read("#,time\n#1,5\n2,6\n")) == {"#": ["#1", "2"], "time": ["5", "6"]}


def test_one_column(read):
    assert cells(read("age\n61\n55\n")) == {"age": ["61", "55"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        ("a,b\n", r"a header \(row 1\) but no rows"),
        ("a,a\n1,2\n", "two columns named 'a'"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", r"row 3 .* has 2 field\(s\) where 3"),
        ("a,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", r"row 3 .* has 4 field\(s\) where 3"),
        ("a,b\n1,2,\n2,3,\n", "unclear which column has no name"),
        ('a,b\n1,2\n3,"open\n4,5\n', "row 3: a quotation mark is unclosed"),
        ("a,b\n1,2\n3;4\n5;6\n", "do not share one separator"),
        ("a,b\nx,2\ny,3\nTotal,5\n", "row 4, column 'a': 'Total' starts a summary row"),
        pytest.param("a,b\n1," + "x" * 1_000_001, "row 2: a cell has more than 1,000,000", id="long cell"),
        pytest.param(bytes(range(256)), "is not text in a known encoding", id="binary"),
    ],
)
def test_unclear_text_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.xlsx", "not a readable workbook"),
        ("a.parquet", "not a readable Parquet"),
        ("a.sav", "not a readable SPSS"),
        ("a.rds", "are not read"),
        ("a.gz", "Could not read"),
        ("a.zip", "Could not read"),
    ],
)
def test_other_formats_are_refused(read, name, message):
    with pytest.raises(InputError, match=message):
        read(PLAIN, name)


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_unreadable_path(tmp_path, name):
    with pytest.raises(InputError, match="Could not read"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (table_module, "MAX_ROWS", "more than 2 rows"),
        (table_module, "MAX_COLUMNS", "3 columns; the limit is 2"),
        (table_module, "MAX_BYTES", "GB, which is the limit"),
    ],
)
def test_limits(read, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match=message):
        read(PLAIN)


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("Data")
    for row in (["Trial"], [], ["id", "time", "note"], ["007", 1.234], [], ["008", 20, "x"]):
        sheet.append(row)
    workbook.save(tmp_path / "cohort.XLSX")
    table = read_table(tmp_path / "cohort.XLSX")
    assert cells(table) == {"id": ["007", "008"], "time": ["1.234", "20"], "note": ["", "x"]}
    assert table.row_labels.tolist() == [4, 6]


def test_parquet_keeps_its_index_and_exact_numbers(tmp_path):
    frame = pd.DataFrame({"id": ["007", "008"], "x": [0.1 + 0.2, None], "big": pd.array([2**60 + 1, None])})
    frame.set_index("id").to_parquet(tmp_path / "cohort.parquet")
    table = read_table(tmp_path / "cohort.parquet")
    assert table.text("id") == ["007", "008"]
    assert table.text("big") == [str(2**60 + 1), ""]
    np.testing.assert_array_equal(read_numbers(table, "x"), [0.1 + 0.2, np.nan])


def test_names_match_whatever_their_case_unless_that_is_unclear(read):
    table = read("Age,Ki,KI\n1,2,3\n")
    assert [table.find(" AGE "), table.find("KI")] == ["Age", "KI"]
    with pytest.raises(InputError, match="could be any of the columns 'Ki', 'KI'"):
        table.find("ki")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x;weight, kg\n1,5;70,5\n2,25;80,5\n", [1.5, 2.25]),
        ('x,y\n"1,5",1\n2,1\n', [1.5, 2]),
        ("x;y\n1,234;0,5\n2;1\n", [1.234, 2]),
        ("x;y\n1.234;0.5\n2;1\n", [1.234, 2]),
        ("x,y\n1.234,1\n2,1\n", [1.234, 2]),
        ("x;y\n1.234,5;1\n2.000;1\n", [1234.5, 2000]),
        ("x;y\n1\u00a0234,5;1\n2;1\n", [1234.5, 2]),
        ('x,y\n"1,234.5",1\n"2,000",1\n', [1234.5, 2000]),
        ("x,y\n−2,1\n+1E3,1\n１２,1\n", [-2, 1000, 12]),
        ("x,y\nTRUE,1\nfalse,1\n", [1, 0]),
        ("x,y\n1,1\n,1\nNA,1\nNone,1\n.,1\n#N/A,1\n", [1, *[np.nan] * 5]),
    ],
)
def test_numbers(read, content, expected):
    np.testing.assert_array_equal(read_numbers(read(content), "x"), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('x,y\n2,1\n"1,234",1\n', "row 3, column 'x': '1,234' is ambiguous"),
        ("x;y\n852;1\n1.234;0,5\n", "row 3, column 'x': '1.234' is ambiguous"),
        ("x;y\n1.5;1\n2,5;1\n", "row 3, column 'x': '2,5' has another decimal mark"),
        ("x,y\n1,1\n<5,1\n", "row 3, column 'x': '<5' is not a number"),
        ("x,y\n61,1\nTRUE,1\n", "'TRUE' is not a number"),
        ("x,y\n1,1\n1e999,1\n", "'1e999' is not finite"),
    ],
)
def test_unclear_numbers_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read_numbers(read(content), "x")
