import bz2
import datetime
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from made_up_files import append_ods_rows, counts, people
from openpyxl import Workbook
from openpyxl.styles import Font

from survdescent.core.errors import InputError
from survdescent.data.cohort_file import read_cohort
from survdescent.data.feature_columns import read_features
from survdescent.data.files import table
from survdescent.data.files.formats import read_table
from survdescent.data.files.numbers import read_numbers

PEOPLE = people()
CSV = PEOPLE.to_csv(index=False)
READING = {"time": "months", "event": "died", "features": ["age", "sex", "size_mm"]}
HEADER, _, BODY = CSV.replace(",", "\t").partition("\n")


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)


WRITERS = {
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "a.csv.bz2": lambda path: path.write_bytes(bz2.compress(CSV.encode())),
    "a.csv.xz": lambda path: path.write_bytes(lzma.compress(CSV.encode())),
    "a.zip": lambda path: zipped(path, **{"export/a.csv": CSV, "__MACOSX/export/._a.csv": "x"}),
    "aligned.dat": lambda path: path.write_text(PEOPLE.to_string(index=False)),
    "from_r.txt": lambda path: PEOPLE.to_csv(path, sep=" ", index_label=False, quoting=2),
    "three_headers.tsv": lambda path: path.write_text(
        "\n".join([HEADER, HEADER.upper(), "\t".join(f"CDE_ID:{n}" for n in range(6)), BODY])
    ),
    "units.tsv": lambda path: path.write_text("\n".join([HEADER, "\tyears\t\tmm\tmonths\t", BODY])),
    "one_unit.tsv": lambda path: path.write_text("\n".join([HEADER, "\t-\t\tmm\t-\t-", BODY])),
    "a.xlsx": lambda path: PEOPLE.to_excel(path, index=False),
    "a.dta": lambda path: PEOPLE.to_stata(path, write_index=False),
    "a.dta.gz": lambda path: PEOPLE.to_stata(path, write_index=False),
    "a.sav": lambda path: pyreadstat.write_sav(PEOPLE, path),
    "a.xpt": lambda path: pyreadstat.write_xport(PEOPLE, path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_cohort(saved, tmp_path, name):
    WRITERS[name](tmp_path / name)
    cohort, expected = read_cohort(tmp_path / name, **READING), saved(PEOPLE, **READING)
    assert (counts(cohort), cohort.features.columns) == ((60, 41), expected.features.columns)
    assert cohort.dropped == 0
    np.testing.assert_allclose(cohort.features.values, expected.features.values)
    np.testing.assert_allclose(cohort.outcomes.time, expected.outcomes.time)


def test_a_first_row_with_no_values_is_a_subject(tmp_path):
    (tmp_path / "a.tsv").write_text("\n".join([HEADER, "P\tNA\tF\tUnknown\t--\tNA", BODY]))
    assert len(read_table(tmp_path / "a.tsv")) == 61


@pytest.mark.parametrize("name", ["small.xls", "small.ods"])
def test_older_and_open_workbooks(name):
    read = read_table(Path(__file__).with_name("workbooks") / name)
    assert [read.text(column) for column in read.columns] == [
        ["007", "008"],
        ["2020-01-31", "2021-02-01"],
        ["1.234", "20"],
        ["II", ""],
    ]


def workbook_of(*rows):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def test_only_text_in_a_workbook_can_be_ambiguous(tmp_path):
    rows = (["text", "number", "other"], ["985", 985, "0,5"], ["2.366", 2.366, "1,25"])
    workbook_of(*rows).save(tmp_path / "a.xlsx")
    read = read_table(tmp_path / "a.xlsx")
    assert read_numbers(read, "number").tolist() == [985, 2.366]
    with pytest.raises(InputError, match=r"'2\.366' is ambiguous"):
        read_numbers(read, "text")


def test_a_format_in_the_far_corner_is_ignored_and_a_value_refused(tmp_path):
    workbook = workbook_of(["id", "x"], [12345678901234, 1], [2, "#DIV/0!"])
    workbook.active["XFD1048576"].font = Font(bold=True)
    workbook.save(tmp_path / "a.xlsx")
    read = read_table(tmp_path / "a.xlsx")
    assert [read.text("id"), read.text("x")] == [["12345678901234", "2"], ["1", "#DIV/0!"]]
    workbook.active["XFD1048576"] = "x"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="reach to cell XFD1048576"):
        read_table(tmp_path / "a.xlsx")


@pytest.fixture(params=["a.dta", "a.sav"])
def labelled(request, tmp_path):
    def write(status_labels):
        first = datetime.date(2015, 1, 1)
        frame = PEOPLE.assign(
            sex=np.where(PEOPLE.sex == "M", 1, 2),
            age=PEOPLE.age.mask(PEOPLE.index < 3, 999),
            first=first,
            last=[first + datetime.timedelta(round(30 * months)) for months in PEOPLE.months],
        )
        labels = {"sex": {1: "Male", 2: "Female"}, "age": {999: "Not recorded"}, "died": status_labels}
        writer = pyreadstat.write_dta if request.param == "a.dta" else pyreadstat.write_sav
        writer(frame, tmp_path / request.param, variable_value_labels=labels)
        return tmp_path / request.param

    return write


@pytest.mark.parametrize("event_values", [[], ["1"], ["dead"]])
def test_value_labels_and_dates(labelled, event_values):
    path = labelled({0: "Alive", 1: "Dead"})
    cohort = read_cohort(path, **READING | {"time": "last"}, start="first", event_values=event_values)
    assert (counts(cohort), cohort.outcomes.time.tolist()) == (
        (60, 41),
        (30 * PEOPLE.months).round().tolist(),
    )
    assert [column.levels for column in cohort.features.columns] == [None, ("Male", "Female"), None]
    assert np.isnan(cohort.features.values[:, 0]).sum() == 3
    np.testing.assert_equal(
        read_features(read_table(path), cohort.features.columns[1:]).values, cohort.features.values[:, 1:]
    )


def test_labels_can_show_that_a_flag_is_reversed(labelled):
    with pytest.raises(InputError, match=r"by its labels.*'Censored' \(41 rows\)"):
        read_cohort(labelled({0: "Event", 1: "Censored"}), **READING)


def test_durations_are_numbers(tmp_path):
    hours = np.array([1.5, 30, 2400])
    durations = pd.to_timedelta(hours, "h")
    pd.DataFrame({"x": durations}).to_parquet(tmp_path / "a.parquet")
    workbook_of(["x", "y"], *([value, 1] for value in durations.to_pytimedelta())).save(tmp_path / "a.xlsx")
    seconds = pd.DataFrame({"x": 3600 * hours})
    pyreadstat.write_sav(seconds, tmp_path / "a.sav", variable_format={"x": "DTIME14"})
    pyreadstat.write_xport(seconds, tmp_path / "a.xpt", variable_format={"x": "TIME8."})
    for name, scale in {"a.parquet": 1 / 24, "a.xlsx": 1 / 24, "a.sav": 3600, "a.xpt": 3600}.items():
        np.testing.assert_allclose(read_numbers(read_table(tmp_path / name), "x"), scale * hours)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_dates_and_durations_ignore_datetime_resolution(tmp_path, unit):
    days = (30 * PEOPLE.months).round()
    duration = pd.to_timedelta(days, "D").dt.as_unit(unit)
    first = pd.Series(pd.date_range("2015-01-01", periods=60, unit=unit))
    PEOPLE.assign(first=first, last=first + duration, duration=duration).to_parquet(tmp_path / "a.parquet")
    for options in ({"time": "last", "start": "first"}, {"time": "duration"}):
        assert (
            read_cohort(tmp_path / "a.parquet", **READING | options).outcomes.time.tolist() == days.tolist()
        )


def test_merged_ranges_are_filled_below_the_header(tmp_path):
    workbook = workbook_of(["Trial"], ["site", "x", "y"], ["A", 1, 2], [None, 3], ["B", 4, 5], ["A footnote"])
    for cells in ("A1:C1", "A3:A4", "B4:C4", "A6:C6"):
        workbook.active.merge_cells(cells)
    workbook.save(tmp_path / "a.xlsx")
    read = read_table(tmp_path / "a.xlsx")
    assert [read.text("site"), read.text("y")] == [["A", "A", "B", "A footnote"], ["2", "3", "5", ""]]


def test_formula_without_stored_value_is_rejected_only_if_used(tmp_path):
    workbook_of(["x", "y", "z"], [1, 2, 5], [3, "=A3*2", 6]).save(tmp_path / "a.xlsx")
    read = read_table(tmp_path / "a.xlsx")
    assert read.text("x") == ["1", "3"]
    with pytest.raises(InputError, match="'y' has 1 formula without a stored value, first in row 3"):
        read.text("y")


def test_ods_merged_ranges_and_formulas(tmp_path):
    text = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'.format
    rows = [
        text('table:number-rows-spanned="2"', "009")
        + text("", "2022-01-01")
        + '<table:table-cell table:formula="of:=1"/>',
        "<table:covered-table-cell/>" + text("", "2022-01-02"),
    ]
    append_ods_rows(tmp_path / "a.ods", "".join(f"<table:table-row>{row}</table:table-row>" for row in rows))
    read = read_table(tmp_path / "a.ods")
    assert read.text("id") == ["007", "008", "009", "009"]
    with pytest.raises(InputError, match="'months' has 1 formula without a stored value"):
        read.text("months")


def test_transport_file_in_latin_1(tmp_path):
    labels = ["Größe über dem Durchschnitt", "Männer und Frauen", "später"]
    placeholders = [label.encode("ascii", "replace") for label in labels]
    pyreadstat.write_xport(pd.DataFrame({"x": [*map(bytes.decode, placeholders)]}), tmp_path / "a.xpt")
    raw = (tmp_path / "a.xpt").read_bytes()
    for placeholder, label in zip(placeholders, labels, strict=True):
        raw = raw.replace(placeholder, label.encode("latin-1"))
    (tmp_path / "a.xpt").write_bytes(raw)
    assert read_table(tmp_path / "a.xpt").text("x") == labels


def test_nested_parquet_column_is_rejected_only_if_used(tmp_path):
    pd.DataFrame({"x": [1, 2], "doses": [[1, 2], []]}).to_parquet(tmp_path / "a.parquet")
    read = read_table(tmp_path / "a.parquet")
    assert read.text("x") == ["1", "2"]
    with pytest.raises(InputError, match="'doses' holds lists"):
        read.text("doses")


def test_declared_missing_values(tmp_path):
    frame = pd.DataFrame({"x": [1, 97, 99]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", missing_ranges={"x": [{"lo": 97, "hi": 99}]})
    np.testing.assert_equal(
        read_numbers(read_table(tmp_path / "a.sav", blank_rows=True), "x"), [1, np.nan, np.nan]
    )


def test_an_archive_must_hold_one_file_of_an_allowed_size(tmp_path, monkeypatch):
    zipped(tmp_path / "two.zip", **{"a.csv": CSV, "b.csv": CSV})
    with pytest.raises(InputError, match=r"holds 2 files \(a.csv, b.csv\)"):
        read_table(tmp_path / "two.zip")
    monkeypatch.setattr(table, "MAX_BYTES", len(CSV) - 1)
    for name in ("a.zip", "a.csv.gz"):
        WRITERS[name](tmp_path / name)
        with pytest.raises(InputError, match="which is the limit"):
            read_table(tmp_path / name)
