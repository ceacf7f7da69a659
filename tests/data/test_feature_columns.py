import numpy as np
import pandas as pd
import pytest
from made_up_files import people

from survdescent.core.errors import InputError
from survdescent.data.cohort import Column
from survdescent.data.feature_columns import read_feature, read_features
from survdescent.data.files.table import table_from_frame
from survdescent.data.frames import features_from_frame, stored_features
from survdescent.data.new_rows import read_new_outcomes, read_new_rows
from survdescent.data.reading import Reading

NAN = np.nan
PEOPLE = people()
TEN = [*map(str, range(10, 20))]


def read(cells, **options):
    return read_feature(table_from_frame(pd.DataFrame({"x": cells})), "x", **options)


@pytest.mark.parametrize(
    ("cells", "values", "unit", "bounds"),
    [
        (["<0.5", ">85", "≤ 3", ">=7", "90+", "90 or older", *TEN], [0.5, 85, 3, 7, 90, 90], "", 6),
        (["<0,5", "1,5", *TEN], [0.5, 1.5], "", 1),
        (["1 year", "85+ years", "Unknown", *(f"{n} Years" for n in TEN)], [1, 85, NAN], "year", 1),
        (["0", *(f"{n}%" for n in TEN)], [0, 10], "%", 0),
        ([f"{n}.5 kg/m2" for n in TEN], [10.5], "kg/m2", 0),
        (["Blank(s)"] * 40 + ["3"], [NAN] * 40 + [3], "", 0),
        (["'--", "--", "[Discrepancy]", "Not done", ".a", "1e3"], [NAN] * 5 + [1000], "", 0),
    ],
)
def test_bounds_units_and_words_for_no_value(cells, values, unit, bounds):
    feature = read(cells)
    np.testing.assert_array_equal(feature.values[: len(values)], values)
    assert (feature.column.levels, feature.unit) == (None, unit)
    assert sum(rows for note, rows in feature.notes.items() if "bound" in note) == bounds


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["6 months", *(f"{n} years" for n in TEN)], "'6 months' is not a number like the others"),
        (["5 cm", *TEN], "'5 cm' is not a number like the others, which have no unit"),
        (["Not examined"] * 40 + TEN, "'Not examined' is not a number.*--missing.*--categorical"),
        (["2020-01-31", "2020-02-01"], "holds dates"),
    ],
)
def test_unclear_measurements_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


@pytest.mark.parametrize(
    "levels",
    [
        ("AA", "Aa", "aa"),
        ("250.1", "250.10", "401.9"),
        ("0", "1", "2", ">2"),
        ("0", "1+", "2+", "3+"),
        ("1-2", "3"),
        ("<=20", "20-50", ">50"),
        ("00 years", "01-04 years", "85+ years"),
        ("1a", "1b", "2", "2c", "3d"),
        ("I", "II", "IV", "IX"),
        ("site 2", "site 10"),
        ("B", "b"),
    ],
)
def test_levels_stay_apart_and_in_order(levels):
    feature = read([*levels[::-1]] * 12)
    assert feature.column.levels == levels
    assert feature.values[: len(levels)].tolist() == [*range(len(levels))][::-1]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["F", "M"] * 9 + ["f", "m "] * 8, ("F", "M")),
        (["Male", "male", "Female"] * 12, ("Female", "Male")),
        (["AA", "AG", "GG"] * 12 + ["aa", "gg"], ("AA", "AG", "GG")),
    ],
)
def test_slips_of_case_join_their_level(cells, levels):
    assert read(cells).column.levels == levels


def test_final_zeros_count_in_declared_codes_but_not_in_measurements():
    assert read(["250.1", "250.10", "4"], categorical=True).column.levels == ("4", "250.1", "250.10")
    assert read([f"1.{digit}{zero}" for digit in range(1, 9) for zero in ("", "0")] * 6).column.levels is None


@pytest.mark.parametrize(
    ("stored", "cells", "values"),
    [
        (("AA", "Aa", "aa"), ["aa", "Aa", "aA"], [2, 1, 3]),
        (("250.1", "401.9"), ["250.10", "401,90"], [0, 1]),
        (("--", "43 years", "Blank(s)"), ["Blank(s)", "43 YEARS", "--", "NA"], [2, 1, 0, NAN]),
    ],
)
def test_new_rows_match_the_levels_that_a_model_stored(stored, cells, values):
    features = read_features(table_from_frame(pd.DataFrame({"x": cells})), [Column("x", stored)])
    np.testing.assert_array_equal(features.values[:, 0], values)


def test_a_frame_gives_numbers_and_levels():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3]),
            "ok": [True, False, True],
            "risk": pd.Categorical(["z", "a", None], ["z", "unused", "a"]),
            "site": pd.Categorical([10, 2, 2]),
            "word": ["b", "a", "B"],
        }
    )
    features = features_from_frame(frame)
    assert [column.levels for column in features.columns] == [None, None, ("z", "a"), ("2", "10"), ("a", "B")]
    expected = [[1, 1, 0, 1, 1], [NAN, 0, 1, 0, 0], [3, 1, NAN, 0, 1]]
    np.testing.assert_array_equal(features.values, expected)
    again = stored_features(
        frame.iloc[:, ::-1].assign(other="x").rename(columns={"ok": "OK"}), features.columns
    )
    assert again.columns == features.columns
    np.testing.assert_array_equal(again.values, expected)


def test_a_frame_is_refused_by_its_own_labels():
    with pytest.raises(InputError, match="row bo, column 'age': inf is not finite"):
        features_from_frame(pd.DataFrame({"age": [61, np.inf]}, index=["ann", "bo"]))
    with pytest.raises(InputError, match="two columns named 'a'"):
        features_from_frame(pd.DataFrame([[1, 2]], columns=["a", "a"]))


@pytest.fixture
def reading(saved):
    """That of a model whose file had units, a code and words for its statuses."""
    frame = PEOPLE.assign(age=PEOPLE.age.astype(str) + " years", died=np.where(PEOPLE.died, "Dead", "Alive"))
    return Reading(**saved(frame, event_values=["Dead"], missing=["999", "months=0"]).record.reading)


@pytest.fixture
def new_file(tmp_path):
    def write(text):
        (tmp_path / "new.csv").write_text(text.replace(" | ", "\n"))
        return tmp_path / "new.csv"

    return write


def test_new_rows_keep_blank_rows_and_lose_the_models_codes(reading, new_file):
    table = read_new_rows(new_file("id,age,sex | 999,999 years,M | ,, |  | 7,>85,F\n\n"), reading)
    assert table.text("id") == ["999", "", "7"]
    np.testing.assert_array_equal(read_features(table, [Column("age")]).values[:, 0], [NAN, NAN, 85])
    assert read_new_rows(new_file("age | 61 |  | 55"), Reading(features=["age"])).text("age") == [
        "61",
        "",
        "55",
    ]
    with pytest.raises(InputError, match="is in 'month', but the model was fitted on 'year'"):
        read_new_rows(new_file("age,sex | 600 months,F"), reading)


def test_a_unit_that_the_model_never_had_is_refused(saved, new_file):
    reading = Reading(**saved(PEOPLE, features=["size_mm"]).record.reading)
    with pytest.raises(InputError, match="is in 'cm', but the model was fitted on bare numbers"):
        read_new_rows(new_file("size_mm | 2 cm | 3 cm"), reading)


def test_a_status_that_the_model_never_saw_needs_a_role(reading, new_file):
    path = new_file("age,sex,months,died | 50,F,1,Dead | 60,M,2,Dead of disease | 70,F,3,dead")
    with pytest.raises(
        InputError, match=r"'Dead of disease' \(1 row\), which the model's own cohort did not"
    ):
        read_new_outcomes(path, reading.for_another_file({}))
    _, cohort = read_new_outcomes(path, reading.for_another_file({"event_values": ["Dead of disease"]}))
    assert cohort.outcomes.events == 3


@pytest.mark.parametrize(("event", "given"), [("1", {}), ("2", {"event_values": ["2"]})])
def test_another_file_may_have_a_coding_of_its_own(reading, new_file, event, given):
    path = new_file(f"age,sex,months,died | 50,F,1,{event} | 60,M,2,0")
    assert read_new_outcomes(path, reading.for_another_file(given))[1].outcomes.event.tolist() == [
        True,
        False,
    ]


def test_morphology_codes_are_categories(saved):
    codes = [f"{code}/3" for code in range(8000, 8600, 50)]
    cohort = saved(people().assign(morphology=codes * 5), features=["morphology"])
    assert cohort.features.columns[0].levels == tuple(codes)
