import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survdescent.core.errors import InputError
from survdescent.data.cohort_file import cohort_from_table
from survdescent.data.files.formats import read_table
from survdescent.data.files.table import table_from_frame
from survdescent.data.outcome_columns import read_outcome_rows
from survdescent.data.reading import Reading
from survdescent.data.screening import screen_columns

ROWS = 400
random = np.random.default_rng(0)
RISK = random.normal(size=ROWS)
DEATH, CENSORING = random.exponential(np.exp(-1.5 * RISK)), random.exponential(1.5, ROWS)
TIME, EVENT = np.minimum(DEATH, CENSORING), DEATH <= CENSORING
ENTRY = random.uniform(0, 50, ROWS)


def table_with(**columns):
    return table_from_frame(pd.DataFrame({"t": TIME, "e": EVENT, **columns}))


def screen(table, time="t", event="e", event_values=(), **settings):
    return screen_columns(read_outcome_rows(table, Reading(time, event, event_values, **settings)))


def suggested(table, **settings):
    return tuple(feature.column.name for feature in screen(table, **settings).suggested)


def test_real_predictors_are_suggested():
    columns = {
        "strong": RISK,
        "stage": np.digitize(RISK, [-1, 0, 1]),
        "site": [f"site {site}" for site in random.integers(0, 100, ROWS)],
        "prior_relapse": random.integers(0, 2, ROWS),
        "platelets": random.choice(400_000, ROWS, replace=False),
    }
    assert suggested(table_with(**columns)) == tuple(columns)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.arange(ROWS), "numbers the rows"),
        ([f"P{row}" for row in range(ROWS)], "every row has its own value"),
        ([f"seen in room {row} today" for row in range(ROWS)], "free text"),
        ([f"v{row % 300}" for row in range(ROWS)], "too many different values (300)"),
        (pd.date_range("2020-01-01", periods=ROWS), "dates"),
        (["31.01.2020", "1.2.2020"] * (ROWS // 2), "dates"),
        (7, "only one value"),
        (None, "no values"),
        (["high", *RISK[1:]], "'high' is not a number"),
    ],
)
def test_uninformative_columns_are_set_aside(values, reason):
    assert reason in screen(table_with(x=values)).set_aside["x"]


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.where(EVENT ^ (np.arange(ROWS) < 8), "S", "N"), "its value tells the status of 98%"),
        (np.where(EVENT, RISK, np.nan), "whether it is filled in"),
        (EVENT * 10 + RISK, "separates events"),
        (np.round(TIME * 365), "follows the time"),
        (30.4 * np.minimum(TIME, random.exponential(0.5, ROWS)), "repeats the time"),
        (np.where(TIME > ENTRY / 50, ENTRY / 50, np.nan), "never after the time"),
        (ENTRY + TIME, "with 'began' it ranks rows that a Cox model has not seen"),
        (ENTRY**2 * TIME, "with 'began' it ranks"),
    ],
)
def test_leaks_are_found_from_the_data(values, reason):
    table = table_with(x=values, strong=RISK, began=ENTRY)
    reading = {"time": "t", "event": "e", "features": ["x", "strong", "began"]}
    set_aside = screen(table).set_aside
    assert list(set_aside) == ["x"]
    assert reason in set_aside["x"]
    with pytest.raises(InputError, match=rf"'x' gives the outcome away.*{reason}.*--accept leak"):
        cohort_from_table(table, **reading)
    assert list(cohort_from_table(table, **reading, accept=["leak"]).record.accepted) == ["leak"]


def test_names_complement_the_data():
    flag = np.arange(ROWS) % 2
    reasons = screen(table_with(PFS_STATUS=flag, patientId=flag, dose=flag)).set_aside
    assert list(reasons) == ["PFS_STATUS", "patientId"]
    assert all("by its name" in reason for reason in reasons.values())


def test_a_few_rows_show_no_leak():
    table = table_with(x=EVENT).take(np.arange(8))
    assert suggested(table) == ("x",)


def test_declared_categories_must_exist():
    table = table_with(cluster=["4ER+", "1", "2", "3"] * (ROWS // 4))
    assert suggested(table, categorical=["cluster"]) == ("cluster",)
    with pytest.raises(InputError, match="Did you mean 'cluster'"):
        screen(table, categorical=["clusters"])


@pytest.mark.skipif("SURVDESCENT_TEST_COHORTS" not in os.environ, reason="SURVDESCENT_TEST_COHORTS is unset")
@pytest.mark.parametrize(
    ("name", "outcome", "expected"),
    [
        ("r_lung_status12.csv", ("time", "status", ["2"]), set()),
        ("r_pbc_status012.csv", ("time", "status", ["1", "2"]), set()),
        ("ipec_semicolon_padded.csv", ("tempo", "status"), {"fim", "obito"}),
        (
            "kaggle_metabric.csv",
            ("Overall Survival (Months)", "Overall Survival Status", ["Deceased"]),
            {"Patient's Vital Status", "Relapse Free Status", "Relapse Free Status (Months)"},
        ),
        (
            "cbioportal_lihc_data_clinical_patient.txt",
            ("OS_MONTHS", "OS_STATUS", ["1:DECEASED"]),
            {f"{endpoint}_{part}" for endpoint in ("DSS", "DFS", "PFS") for part in ("STATUS", "MONTHS")}
            | {"DAYS_LAST_FOLLOWUP", "NEW_TUMOR_EVENT_AFTER_INITIAL_TREATMENT"}
            | {"PERSON_NEOPLASM_CANCER_STATUS"},
        ),
    ],
)
def test_leaks_in_real_files(name, outcome, expected):
    reasons = screen(read_table(Path(os.environ["SURVDESCENT_TEST_COHORTS"], name)), *outcome).set_aside
    assert {column for column, reason in reasons.items() if "outcome away" in reason} == expected
