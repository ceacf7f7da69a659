import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survdescent.core.errors import InputError
from survdescent.data.cohort import Column
from survdescent.data.cohort_file import read_cohort
from survdescent.data.feature_columns import read_features
from survdescent.data.files.table import table_from_frame
from survdescent.data.outcome_columns import read_outcome_rows
from survdescent.data.reading import Reading

NAN = np.nan
STORED = (Column("Age"), Column("Stage", ("II", "I")), Column("site", ("1", "2")))


@pytest.fixture
def read(tmp_path):
    def write_and_read(rows, header="time,status,x", **settings):
        path = tmp_path / "my {trial}.csv"
        path.write_text("\n".join([header, *rows.split()]), encoding="utf-8")
        return read_cohort(path, **{"time": "time", "event": "status", "features": ["x"], **settings})

    return write_and_read


def test_rows_without_an_outcome_are_dropped_and_counted(read):
    cohort = read("0,1,5 ,1,6 3,NA,stray 4,0,", header=" Time ,STATUS, X ")
    assert cohort.dropped == 2
    assert cohort.outcomes.time.tolist() == [0, 4]
    assert cohort.features.columns == (Column("X"),)
    np.testing.assert_array_equal(cohort.features.values, [[5], [NAN]])


@pytest.mark.parametrize(
    ("event", "censored", "values"),
    [
        ("1", "0", []),
        ("1.0", "0.0", []),
        ("TRUE", "false", []),
        ("True", "False", ["1"]),
        ("2", "1", ["2.0"]),
        ("2.0", "1.0", [2]),
        ("Dead.", "None", [" DEAD "]),
    ],
)
def test_spellings_of_the_event(read, event, censored, values):
    cohort = read(f"1,{event},5 2,{censored},6 3,unknown,7", event_values=values)
    assert (cohort.outcomes.event.tolist(), cohort.dropped) == ([True, False], 1)


@pytest.mark.parametrize("name", ["censored", "cens", "is_alive"])
def test_a_name_that_may_reverse_the_meaning_needs_the_event_value(read, name):
    settings = {"header": f"time,{name},x", "event": name}
    assert read("1,0,5 2,1,6", **settings, event_values=["0"]).outcomes.event.tolist() == [True, False]
    with pytest.raises(InputError, match=r"may mean that there was no event.*'0' \(1 row\).*--event-value"):
        read("1,0,5 2,1,6", **settings)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ("1,1,5 2,2,6 3,2,7", {}, r"holds '1' \(1 row\), '2' \(2 rows\).*--event-value"),
        ("1,yes,5 2,no,6", {}, "not plain 0/1"),
        ("1,1,5 2,0,6", {"event_values": ["1", "3"]}, "the event value '3' never occurs"),
        ("1,1,5 2,0,6 3,dead,7", {"event_values": ["1"]}, "row 4, column 'status': 'dead'"),
        ("1,0,5 2,0,6 ,1,7", {}, "no events: all 2 rows"),
        (",1,5 2,,6", {}, "no row has both"),
        ("1,1,5 -2,0,6", {}, r"my \{trial\}.csv, row 3, column 'time': '-2' is a negative time"),
        ("1,1,5 inf,0,6", {}, "row 3, column 'time': 'inf' is not finite"),
        ("2020-01-01,1,5", {}, "column 'time' holds dates.*--start"),
        ("1,1,5 2,0,high 3,0,7", {}, "row 3, column 'x': 'high' is not a number.*--categorical"),
        ("1,1,$5 2,0,$6", {}, r"'\$5' is not a number"),
        ("1,1,NA ,0,6", {}, "'x' has no values"),
        ("1,1,5", {"event": "statsu"}, "no column 'statsu'. Did you mean 'status'"),
        ("1,1,5", {"features": ["weight"]}, "Its columns are 'time', 'status', 'x'"),
        ("1,1,5", {"event": "TIME"}, "both the time and the event"),
        ("1,1,5", {"features": ["Time"]}, "'time' is the time column"),
        ("1,1,5", {"features": ["status"]}, "'status' is the event column"),
        ("1,1,5", {"features": ["x", "X"]}, "more than once"),
        ("1,1,5", {"features": []}, "at least one feature"),
        ("1,1,5", {"categorical": ["status"]}, "not among the features"),
        ("1,1,5 2,0,", {"group": "x"}, "row 3, column 'x': '' names no group"),
        pytest.param(" ".join(f"1,1,v{i}" for i in range(201)), {}, "201 levels; the limit", id="levels"),
    ],
)
def test_refusals(read, rows, settings, message):
    with pytest.raises(InputError, match=message):
        read(rows, **settings)


def test_levels_do_not_depend_on_spelling_or_row_order(read):
    rows = ["1,1,Radio", "2,0,None", "3,0,chemo", "4,1,RADIO", "5,1,Radio", "6,1,NA"]
    forward, backward = (read(" ".join(order)).features for order in (rows, rows[::-1]))
    assert forward.columns == backward.columns == (Column("x", ("chemo", "None", "Radio")),)
    np.testing.assert_array_equal(forward.values[:, 0], [2, 1, 0, 2, 2, NAN])


def test_declared_codes_are_levels_in_numeric_order(read):
    features = read("1,1,10 2,0,2.0 3,0,2 4,1,4ER+", categorical=["X"]).features
    assert features.columns[0].levels == ("2", "4ER+", "10")
    assert features.values[:, 0].tolist() == [2, 0, 0, 1]


def test_groups_follow_the_kept_rows(read):
    cohort = read("1,1,5,b ,1,5,c 2,0,6,A 3,1,7,B", header="time,status,x,site", group="site")
    assert cohort.groups.tolist() == [1, 0, 1]


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_stored_columns_are_found_by_name_and_keep_their_levels(dtype):
    frame = pd.DataFrame({"site": [2.0, 3.0, None], "stage": [" i", "III", None], "AGE": [61, None, 0.5]})
    features = read_features(table_from_frame(frame.astype(dtype)), STORED)
    assert features.columns == (STORED[0], Column("Stage", ("II", "I", "III")), Column("site", tuple("123")))
    np.testing.assert_array_equal(features.values, [[61, 1, 1], [NAN, 2, 2], [0.5, NAN, NAN]])


@pytest.mark.parametrize("dtype", ["int8", "UInt64", "float32", "Float64", bool, "boolean", "int64[pyarrow]"])
def test_numeric_dtypes_of_a_frame(dtype):
    table = table_from_frame(pd.DataFrame({"age": [1, 0]}).astype(dtype))
    assert read_features(table, STORED[:1]).values.tolist() == [[1], [0]]


def test_a_frame_is_refused_by_its_own_labels():
    table = table_from_frame(pd.DataFrame({"age": [61, "old"]}, index=["ann", "bo"]))
    with pytest.raises(InputError, match="The data frame, row bo, column 'age': 'old' is not a number"):
        read_features(table, STORED)
    with pytest.raises(InputError, match="no column 'site'"):
        read_features(table, STORED[2:])


def test_outcomes_alone_come_with_their_rows():
    table = table_from_frame(pd.DataFrame({"id": ["006", "007"], "t": [None, 2], "e": [True, True]}))
    rows = read_outcome_rows(table, Reading("t", "e"))
    assert (rows.outcomes.time.tolist(), rows.table.text("id")) == ([2], ["007"])


@pytest.mark.skipif("SURVDESCENT_TEST_COHORTS" not in os.environ, reason="SURVDESCENT_TEST_COHORTS is unset")
@pytest.mark.parametrize(
    ("name", "time", "event", "value", "feature", "counts"),
    [
        ("r_lung_status12.csv", "time", "status", "2", "meal.cal", (228, 165, 0)),
        ("ipec_semicolon_padded.csv", "tempo", "status", "1", "escola", (193, 90, 0)),
        (
            "cbioportal_lihc_data_clinical_patient.txt",
            *("OS_MONTHS", "OS_STATUS", "1:DECEASED", "AGE", (371, 131, 1)),
        ),
        (
            "kaggle_metabric.csv",
            *("Overall Survival (Months)", "Overall Survival Status", "Deceased", "Sex", (1981, 1144, 528)),
        ),
    ],
)
def test_real_files(name, time, event, value, feature, counts):
    path = Path(os.environ["SURVDESCENT_TEST_COHORTS"], name)
    cohort = read_cohort(path, time=time, event=event, event_values=[value], features=[feature])
    assert (len(cohort.outcomes), cohort.outcomes.events, cohort.dropped) == counts
