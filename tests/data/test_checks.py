import re

import numpy as np
import pandas as pd
import pytest
from clean_cohorts import clean_cohort, refusal
from made_up_files import counts, expand_to_visits, people

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Outcomes
from survdescent.data.bundled import read_bundled
from survdescent.data.checks.case import Case
from survdescent.data.checks.catalogue import CHECKS, checked_cohort, passed
from survdescent.data.checks.codes import suspected_codes
from survdescent.data.cohort import Cohort, Column, Features

PEOPLE, MANY = people(), people(400, 270)
DIED, ROW, MONTHS = PEOPLE.died == 1, PEOPLE.index, PEOPLE.months
FLIPPED = 1 - PEOPLE.died
VISITS = PEOPLE.loc[ROW.repeat(3)].reset_index(drop=True)
VARYING = VISITS.assign(size_mm=np.random.default_rng(0).normal(20, 3, 180))
INTERVALS = pd.concat([PEOPLE.assign(t0=0, months=MONTHS / 2, died=0), PEOPLE.assign(t0=MONTHS / 2)])
ENDPOINTS = pd.concat([PEOPLE.assign(PARAMCD="OS"), PEOPLE.assign(PARAMCD="PFS", months=MONTHS * 0.7)])
AGES = MANY.assign(exit_age=MANY.age + MANY.months / 12)
FREQUENCIES = (
    MANY.assign(months=np.ceil(MANY.months / 12)).value_counts(["sex", "months", "died"]).reset_index()
)
WAIT = pd.Series(np.random.default_rng(2).exponential(3, 400).round(1) + 0.1)
TRANSPLANTS = MANY.assign(wait=WAIT[MANY.months > WAIT], graft=np.where(MANY.months > WAIT, "yes", "no"))

# By name: the check, the file, how it is read, and what the refusal must say.
FAULTS = {
    "CNSR": (
        "reversed_flag",
        PEOPLE.assign(CNSR=FLIPPED),
        {"event": "CNSR"},
        r"'0' \(41 rows\).*--event-value",
    ),
    "flag against a description": (
        "reversed_flag",
        PEOPLE.assign(died=FLIPPED, why=np.where(DIED, "Death", "Alive at last visit")),
        {},
        "by the column 'why'",
    ),
    "flag of the study's end": (
        "reversed_flag",
        PEOPLE.assign(months=MONTHS.clip(upper=35), died=1 * (~DIED | (MONTHS >= 35))),
        {},
        "end of the study",
    ),
    "survivors' time apart": (
        "dropped_by_status",
        PEOPLE.assign(months=MONTHS.where(DIED), contact=MONTHS.mask(DIED)),
        {},
        "19 of the 19 rows with status '0'.*--censor-time contact",
    ),
    "some deaths without a time": (
        "dropped_by_status",
        MANY.assign(months=MANY.months.mask((MANY.died == 1) & (MANY.index % 5 == 0))),
        {},
        "with status '1' have no time",
    ),
    "empty for no event": (
        "dropped_by_status",
        PEOPLE.assign(died=PEOPLE.died.where(DIED)),
        {},
        "--censored-value",
    ),
    "last contact before death": (
        "event_time_apart",
        PEOPLE.assign(months_to_death=MONTHS.where(DIED) + 6 * (ROW % 2)),
        {},
        "--time months_to_death --censor-time months",
    ),
    "intervals": ("start_stop", INTERVALS, {"group": "patient_id", "entry": "t0"}, "not supported"),
    "intervals without an identifier": (
        "start_stop",
        INTERVALS.sort_values(["patient_id", "t0"]).drop(columns="patient_id"),
        {},
        "'t0' takes up",
    ),
    "endpoints": ("stacked_endpoints", ENDPOINTS, {"group": "patient_id"}, "2 endpoints in 'PARAMCD'"),
    "visits": ("repeated_subjects", VISITS, {}, "180 rows belong to 60 subjects.*--subject patient_id"),
    "visits under any name": (
        "repeated_subjects",
        VARYING.rename(columns={"patient_id": "kennung"}).drop(columns="age"),
        {"features": ["size_mm"]},
        "--subject kennung",
    ),
    "visits across groups": (
        "repeated_subjects",
        VISITS.assign(ward=VISITS.index % 9),
        {"group": "ward"},
        "--subject patient_id",
    ),
    "visits under --group": (
        "repeated_subjects",
        expand_to_visits(PEOPLE),
        {"group": "patient_id"},
        "belong to 60 subjects.*--subject patient_id",
    ),
    "frequency table": (
        "frequency_table",
        FREQUENCIES,
        {"features": ["sex"]},
        "'count' counts 400 subjects",
    ),
    "frequency table under any name": (
        "frequency_table",
        FREQUENCIES.rename(columns={"count": "w"}).assign(row=FREQUENCIES.index),
        {"features": ["sex"]},
        "'w' counts 400 subjects",
    ),
    "frequency table with exact times": (
        "frequency_table",
        MANY.value_counts(["sex", "months", "died"]).rename("Freq").reset_index(),
        {"features": ["sex"]},
        "'Freq' counts 400 subjects",
    ),
    "censoring at 0": ("status_decides_time", PEOPLE.assign(months=MONTHS * DIED), {}, "19 of 19.*time 0"),
    "half of the censoring at 0": (
        "status_decides_time",
        MANY.assign(months=MANY.months * (MANY.died | MANY.index % 2)),
        {},
        "of 130 censored rows have time 0",
    ),
    "constant censoring before events": (
        "status_decides_time",
        PEOPLE.assign(months=MONTHS.where(DIED, 12)),
        {},
        "19 of 19 censored rows have time 12",
    ),
    "competing events at 0": (
        "status_decides_time",
        PEOPLE.assign(died=PEOPLE.died * (1 + ROW % 2), months=MONTHS.mask(DIED & (ROW % 2 == 1), 0)),
        {"event_values": ["1"], "competing_values": ["2"]},
        "competing events have time 0",
    ),
    "constant event time": (
        "status_decides_time",
        PEOPLE.assign(months=MONTHS.mask(DIED, 1)),
        {},
        "41 of 41 events have time 1",
    ),
    "censoring in a larger unit": (
        "status_decides_time",
        PEOPLE.assign(months=MONTHS.where(DIED, MONTHS / 365)),
        {},
        "later than every censored row",
    ),
    "events after closing": (
        "events_after_closing",
        PEOPLE.assign(months=MONTHS.where(DIED), closing=30 + ROW / 10),
        {"censor_time": "closing"},
        f"{(DIED & (MONTHS > 30 + ROW / 10)).sum()} of 41 events come after their row's 'closing'",
    ),
    "waiting time": ("leak", TRANSPLANTS, {"features": ["wait"]}, "'wait' .*target leakage"),
    "waiting time of 0 for none": ("leak", TRANSPLANTS.fillna(0), {"features": ["wait"]}, "target leakage"),
    "waiting time in days": (
        "leak",
        TRANSPLANTS.assign(wait=TRANSPLANTS.wait * 30.4),
        {"features": ["wait"]},
        "target leakage",
    ),
    "flag of a waiting time": ("leak", TRANSPLANTS, {"features": ["graft"]}, "survived until 'wait'"),
    "identical rows": (
        "repeated_rows",
        VISITS[["sex", "months", "died"]].assign(age=VISITS.age + 0.5),
        {},
        "120 of 180 rows repeat",
    ),
    "time of 9999": (
        "time_code",
        PEOPLE.assign(months=MONTHS.mask(ROW < 4, 9999)),
        {},
        "4 rows.*--missing 9999",
    ),
    "a date for no date": (
        "time_code",
        PEOPLE.assign(
            first=np.where(ROW < 3, "1900-01-01", "2020-01-31"),
            last=pd.Timestamp("2020-02-01") + pd.to_timedelta(ROW * 9, "D"),
        ),
        {"time": "last", "start": "first"},
        "3 of the durations.*--missing",
    ),
    "Excel's days": ("time_is_date", PEOPLE.assign(months=43000 + 30 * MONTHS), {}, "like dates.*--start"),
    "SAS's days": ("time_is_date", PEOPLE.assign(months=19000 + 30 * MONTHS), {}, "like dates.*--start"),
    "years": ("time_is_date", PEOPLE.assign(months=2005 + MONTHS // 12), {}, "calendar years"),
    "age as time": ("unused_entry", AGES, {"time": "exit_age", "features": ["sex"]}, "--entry age"),
    "age as time, by any name": (
        "unused_entry",
        AGES.drop(columns="months").rename(columns={"age": "a", "exit_age": "b"}),
        {"time": "b", "features": ["sex"]},
        "--entry a",
    ),
    "late entry": ("unused_entry", PEOPLE.assign(entry=MONTHS * (ROW % 3) / 3), {}, "--entry entry"),
    "gap": (
        "risk_gap",
        PEOPLE.assign(entry=500 * (ROW >= 40), months=MONTHS + 500 * (ROW >= 40)),
        {"entry": "entry"},
        "to 500.*20 of 60 rows",
    ),
    "rare cause": (
        "few_events",
        PEOPLE.assign(died=PEOPLE.died.mask(ROW < 3, 2)),
        {"event_values": ["1"], "competing_values": ["2"]},
        "in 3 rows.*--censored-value",
    ),
    "one age of 9999": (
        "missing_code",
        MANY.assign(age=MANY.age.mask(MANY.index == 9, 9999)),
        {},
        "row 11.*age=9999",
    ),
    "age at exit": (
        "leak",
        AGES,
        {"features": ["exit_age", "size_mm", "age"]},
        "'exit_age' gives.* with 'age'",
    ),
    "age at exit in whole years": (
        "leak",
        AGES.assign(exit_age=AGES.exit_age // 1),
        {"features": ["age", "exit_age"]},
        "C-index of 0.[89]",
    ),
    "a copy of age at exit": (
        "leak",
        AGES.assign(days_old=365 * AGES.exit_age),
        {"time": "exit_age", "entry": "age", "features": ["age", "days_old"]},
        "'days_old' gives",
    ),
    "a sum of three": (
        "leak",
        MANY.assign(total=MANY.months + 3 * MANY.age + 4 * MANY.size_mm),
        {"features": ["age", "size_mm", "total"]},
        "'total' gives",
    ),
    "recurrence": (
        "later_endpoint",
        PEOPLE.assign(recur=1 * (DIED ^ (ROW % 6 == 0))),
        {"features": ["recur"]},
        "'recur' may give",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_refused_until_its_check_is_accepted(saved, fault):
    check, frame, reading, message = FAULTS[fault]
    with pytest.raises(InputError, match=f"{message}.*--accept {check} "):
        saved(frame, **reading)
    assert check in saved(frame, **reading, accept=list(CHECKS)).record.accepted


def test_every_check_is_tried_and_its_record_holds_no_count():
    assert {check for check, *_ in FAULTS.values()} == set(CHECKS)
    assert not any(re.search(r"\d\d|[2-9]", check.fault) for check in CHECKS.values())


def test_accepting_one_check_passes_no_other(saved):
    assert saved(PEOPLE, accept=["leak"]).record.accepted == {}
    with pytest.raises(InputError, match="--accept repeated_subjects"):
        saved(VISITS, accept=["leak"])
    with pytest.raises(InputError, match="Did you mean 'time_code'"):
        saved(PEOPLE, accept=["time-code"])


@pytest.mark.parametrize(
    ("fault", "remedy", "expected"),
    [
        ("CNSR", {"event_values": ["0"]}, (60, 41)),
        ("survivors' time apart", {"censor_time": "contact"}, (60, 41)),
        ("empty for no event", {"censored_values": [""]}, (60, 41)),
        ("visits", {"subject": "patient_id"}, (60, 41)),
        ("visits under --group", {"subject": "patient_id"}, (60, 41)),
        ("endpoints", {"where": ["PARAMCD=OS"]}, (60, 41)),
        ("intervals", {"subject": "patient_id"}, (60, 41)),
        ("time of 9999", {"missing": ["9999"]}, (56, DIED[4:].sum())),
        ("a date for no date", {"missing": ["1900-01-01"]}, (57, DIED[3:].sum())),
        ("age as time", {"entry": "age", "features": ["age", "sex"]}, (400, 270)),
        ("one age of 9999", {"missing": ["AGE=9999"]}, (400, 270)),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(saved, fault, remedy, expected):
    _, frame, reading, _ = FAULTS[fault]
    assert counts(saved(frame, **reading | remedy)) == expected


def test_day_numbers_are_subtracted(saved):
    frame = PEOPLE.assign(first=43000 + ROW, last=43000 + ROW + (30 * MONTHS).round())
    assert saved(frame, time="last", start="first").outcomes.time.tolist() == (30 * MONTHS).round().tolist()


@pytest.mark.parametrize("unit", [1e-7, 1, 1e4])
def test_no_check_depends_on_the_unit_of_time(saved, unit):
    frame = AGES.assign(months=AGES.months * unit)
    assert counts(saved(frame)) == (400, 270)
    with pytest.raises(InputError, match="--accept leak"):
        saved(frame, features=["age", "exit_age"])


def test_sites_and_a_year_that_ends_follow_up_are_no_faults(saved):
    year = MANY.index % 12
    frame = MANY.assign(
        site_id=MANY.index % 40,
        case_id=MANY.index // 4,
        year=year,
        months=np.where(MANY.died, MANY.months, 200 - 12 * year),
    )
    assert counts(saved(frame, features=["year"])) == (400, 270)


def test_administrative_censoring_passes(saved):
    frame = MANY.assign(months=MANY.months.clip(upper=24), died=1 * (MANY.months < 24))
    assert counts(saved(frame)) == (400, (MANY.months < 24).sum())


def test_count_feature_of_individual_rows_passes(saved):
    frame = MANY[["sex", "died"]].assign(months=np.ceil(MANY.months / 12), count=MANY.size_mm // 10)
    assert counts(saved(frame, features=["sex", "count"])) == (400, 270)


LAB = np.random.default_rng(1).lognormal(3, 1.6, 300).round()
DAYS_A_WEEK = np.arange(56) % 8


@pytest.mark.parametrize(
    ("values", "added", "codes"),
    [
        (PEOPLE.size_mm, [999], [999]),
        (PEOPLE.size_mm, [998, 999, 999], [998, 999]),
        (PEOPLE.size_mm / 10, [99.9], [99.9]),
        (PEOPLE.age, [-1], [-1]),
        (PEOPLE.age - 60, [-999], [-999]),
        (DAYS_A_WEEK, [-1, -3, -3, -3], [-3, -1]),
        (ROW % 3, [9, 9], [9]),
        (ROW % 2, [-9, -8], [-9, -8]),
        (2000 + ROW % 20, [99], [99]),
        (LAB, [999] * 12, [999]),
        (LAB[LAB < 90], [90, 95, 97, *[98] * 40, *[99] * 30], [98, 99]),
        (PEOPLE.size_mm, [990, 991, 999], [990, 991, 999]),
        (LAB[LAB < 999], [999], []),
        (PEOPLE.age, [99], []),
        (ROW % 3, [-1] * 20, []),
        (DAYS_A_WEEK, [-1, -1, -2], []),
        (ROW % 2 * 2 - 1, [], []),
    ],
)
def test_codes_are_told_from_tails(values, added, codes):
    assert suspected_codes(np.array([*values, *added, np.nan])) == codes


def test_clean_cohorts_pass():
    assert [refusal(clean_cohort(seed)) for seed in range(60)] == [None] * 60


@pytest.mark.parametrize("name", ["gbsg2", "whas500"])
def test_bundled_cohorts_pass_the_checks_of_their_values(name):
    cohort = read_bundled(bundled=name)
    names = ["repeated_rows", "time_code", "missing_code", "later_endpoint"]
    assert passed(Case(cohort, name, np.arange(len(cohort.outcomes))), names=names).record.accepted == {}


def from_python(age=PEOPLE.age, time=MONTHS, **more):
    features = Features((Column("age"),), np.array(age, dtype=float)[:, None])
    return Cohort(features, Outcomes(time, DIED, **more))


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        (from_python(time=MONTHS.mask(ROW == 3)), "row P003: the time is missing"),
        (from_python(entry=MONTHS + (ROW > 57)), "row P058: the entry is after the time, as in 1 more"),
        (from_python(competing=DIED), "both the event and a competing event"),
        (from_python(competing=~DIED & (ROW < 6)), r"too few.*accept=\['few_events'\]"),
        (from_python(age=PEOPLE.age.mask(ROW == 5, 999)), r"P005.*NaN.*accept=\['missing_code'\]"),
        (from_python(time=MONTHS * DIED), r"have time 0.*accept=\['status_decides_time'\]"),
        (from_python(time=MONTHS.mask(ROW == 5, 9999)), r"P005.*accept=\['time_code'\]"),
    ],
)
def test_python_is_refused_in_its_own_words(cohort, message):
    with pytest.raises(InputError, match=message):
        checked_cohort(cohort, row_labels=PEOPLE.patient_id)


def test_python_passes_a_bootstrap_and_drops_rows_never_at_risk():
    cohort = from_python(entry=MONTHS * (ROW < 2)).take(np.tile(ROW, 3))
    assert checked_cohort(cohort).dropped == 6
    coded = from_python(age=PEOPLE.age.mask(ROW == 5, 999))
    assert list(checked_cohort(coded, accept=["missing_code"]).record.accepted) == ["missing_code"]
    assert len(checked_cohort(coded, accept="all").outcomes) == 60
