import numpy as np
import pandas as pd
import pyreadstat
import pytest
from made_up_files import counts, expand_to_visits, people

from survdescent.config.datasets import CohortFile
from survdescent.core.errors import InputError
from survdescent.data.cohort import NOT_SELECTED
from survdescent.data.cohort_file import read_cohort
from survdescent.data.reading import Reading

PEOPLE = people()
VISITS = expand_to_visits(PEOPLE)
NUMBER = VISITS.groupby("patient_id").cumcount()
IS_LAST = ~VISITS.patient_id.duplicated(keep="last")
FINAL = VISITS.groupby("patient_id")[["months", "died"]].transform("last")
REPEATED_OUTCOME = VISITS.assign(months=FINAL.months, died=FINAL.died)
ENDPOINTS = pd.concat([PEOPLE.assign(PARAMCD="PFS", months=PEOPLE.months / 2), PEOPLE.assign(PARAMCD="OS")])
ORIGIN = pd.Timestamp("2020-01-01")

LAYOUTS = {
    "cumulative time": VISITS,
    "shuffled": VISITS.sample(frac=1, random_state=0),
    "repeated outcome": REPEATED_OUTCOME,
    "repeated outcome, latest visit first": REPEATED_OUTCOME.assign(visit=NUMBER)[::-1],
    "repeated status": VISITS.assign(died=FINAL.died),
    "repeated time": VISITS.assign(months=FINAL.months),
    "outcome on the last row": VISITS.assign(months=FINAL.months[IS_LAST], died=FINAL.died[IS_LAST]),
    "outcome on the first row": VISITS.assign(months=FINAL.months[NUMBER == 0], died=FINAL.died[NUMBER == 0]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_subject_takes_first_features_and_last_outcome(saved, layout):
    cohort = saved(LAYOUTS[layout], subject="PATIENT_ID", features=["size_mm"])
    rows = np.column_stack([cohort.outcomes.time, cohort.outcomes.event, cohort.features.values])
    assert sorted(rows.tolist()) == sorted(PEOPLE[["months", "died", "size_mm"]].to_numpy().tolist())
    assert list(cohort.record.notes.values()) == [len(VISITS)]


@pytest.mark.parametrize("group", [None, "patient_id", "site"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_repeated_measurements_are_rejected_without_subject(saved, layout, group):
    frame = LAYOUTS[layout].assign(site=lambda frame: frame.patient_id.str[-1])
    with pytest.raises(InputError, match=r"60 subjects.*--subject patient_id"):
        saved(frame, group=group)


@pytest.mark.parametrize("group", [None, "kennung"])
@pytest.mark.parametrize("frame", [VISITS, VISITS.sort_values("months")], ids=["by subject", "by time"])
def test_visits_are_rejected_under_any_identifier_name(saved, frame, group):
    with pytest.raises(InputError, match="--subject kennung"):
        saved(frame.rename(columns={"patient_id": "kennung"}), group=group)


def simulate_eyes(seed):
    """Two rows per patient, with a shared frailty and censoring time."""
    random = np.random.default_rng(seed)
    frame = PEOPLE.loc[PEOPLE.index.repeat(2)].reset_index(drop=True)
    onset = random.exponential(30, 120) * random.lognormal(0, 1, 60).repeat(2)
    return frame.assign(months=np.minimum(onset, frame.months).round(1), died=1 * (onset < frame.months))


@pytest.mark.parametrize("seed", range(5))
def test_two_eyes_need_group_and_pass_with_it(saved, seed):
    eyes = simulate_eyes(seed)
    assert counts(saved(eyes, group="patient_id")) == (120, eyes.died.sum())
    with pytest.raises(InputError, match="--group patient_id"):
        saved(eyes)


def test_shared_measurement_is_no_identifier_under_group(saved):
    platelets = np.random.default_rng(0).choice(np.arange(150, 400), 60, replace=False)
    platelets[1] = platelets[0]
    eyes = PEOPLE.assign(platelets=platelets).loc[PEOPLE.index.repeat(2)].assign(eye=["left", "right"] * 60)
    assert counts(saved(eyes, group="patient_id", features=["platelets"])) == (120, 82)


def test_subject_does_not_merge_endpoints(saved):
    with pytest.raises(InputError, match=r"--where PARAMCD=PFS.*--accept stacked_endpoints"):
        saved(ENDPOINTS, subject="patient_id")


def test_subject_takes_entry_and_start_from_first_row(saved):
    cohort = saved(VISITS.assign(t0=12 * NUMBER + 0.05), subject="patient_id", entry="t0")
    assert cohort.outcomes.entry.tolist() == [0.05] * 60
    dated = VISITS.assign(
        first=pd.Series(ORIGIN, VISITS.index)[NUMBER == 0],
        last=ORIGIN + pd.to_timedelta((10 * VISITS.months).round(), "D"),
    )
    cohort = saved(dated, subject="patient_id", time="last", start="first")
    assert cohort.outcomes.time.tolist() == (10 * PEOPLE.months).round().tolist()


def test_subject_does_not_censor_undated_event(saved):
    with pytest.raises(InputError, match="--accept dropped_by_status"):
        saved(VISITS.assign(months=VISITS.months.mask(VISITS.died == 1)), subject="patient_id")


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (VISITS.assign(patient_id=VISITS.patient_id.mask(VISITS.index == 3)), {}, "row 5.*no subject"),
        (VISITS.assign(died=1 * (NUMBER == 0)), {}, "another status after an event.*--where.*--group"),
        (VISITS, {"features": ["patient_id"]}, "is the subject column"),
    ],
)
def test_subject_rejects_invalid_rows(saved, frame, options, message):
    with pytest.raises(InputError, match=message):
        saved(frame, subject="patient_id", **options)


def test_where_selects_rows_before_statuses_are_read(saved):
    frame = ENDPOINTS.assign(
        died=ENDPOINTS.died.astype(object).where(ENDPOINTS.PARAMCD == "OS", "progressed")
    )
    cohort = saved(frame, where=["paramcd=os"])
    assert cohort.outcomes.time.tolist() == PEOPLE.months.tolist()
    assert cohort.source_rows.tolist() == list(range(60, 120))
    assert cohort.record.excluded == {NOT_SELECTED: 60}


def test_where_joins_values_by_or_and_columns_by_and(saved):
    frame = PEOPLE.assign(**{"dose=mg": PEOPLE.index % 3, "gene": ["AA", "Aa"] * 30})
    cohort = saved(frame, where=["dose=mg=1.0", "dose=mg=2", "gene=Aa"])
    assert cohort.source_rows.tolist() == [row for row in range(60) if row % 3 and row % 2]


def test_where_matches_value_labels(tmp_path):
    labels = {"arm": {0: "Placebo", 1: "Active"}}
    pyreadstat.write_sav(
        PEOPLE.assign(arm=PEOPLE.index % 2), tmp_path / "a.sav", variable_value_labels=labels
    )
    for value in ("1", "active", "Active"):
        cohort = read_cohort(
            tmp_path / "a.sav", time="months", event="died", features=["age"], where=[f"arm={value}"]
        )
        assert counts(cohort) == (30, PEOPLE.died[1::2].sum())


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (["PARAMCD"], "expected COLUMN=VALUE"),
        (["PARAM=OS"], "Did you mean 'PARAMCD'"),
        (["PARAMCD=DFS"], "'DFS' never occurs.*'PFS', 'OS'"),
        (["died=1", "patient_id=" + PEOPLE.patient_id[PEOPLE.died.idxmin()]], "no row matches all"),
    ],
)
def test_where_rejects_invalid_conditions(saved, where, message):
    with pytest.raises(InputError, match=message):
        saved(ENDPOINTS, where=where)


@pytest.mark.parametrize("where", ["arm=1", ["arm=1"], {"arm": 1}, {"arm": [1]}])
def test_config_normalizes_where(where):
    dataset = CohortFile(path="a.csv", time="t", event="e", features=["x"], where=where)
    assert dataset.arguments()["where"] == ["arm=1"]


def test_saved_model_does_not_filter_another_file():
    reading = Reading("t", "e", subject="id", where=["site=A"]).for_another_file({})
    assert (reading.subject, reading.where) == (None, ())
