import numpy as np
import pandas as pd
import pytest
from made_up_files import counts, people

from survdescent.core.errors import InputError
from survdescent.core.files import Archive
from survdescent.data.splits import split_rows
from survdescent.data.storage import read_stored_cohort, write_cohorts

PEOPLE = people()
DIED = PEOPLE.died == 1
DAYS = (30 * PEOPLE.months).round()
ENROLLED = pd.Series(pd.date_range("2015-01-03", periods=60, freq="17D"))
LAST_SEEN = ENROLLED + pd.to_timedelta(DAYS, "D")
THREE = PEOPLE.assign(died=np.where(DIED, np.where(PEOPLE.index % 2, "death", "transplant"), "well"))
TRANSPLANTS = int((THREE.died == "transplant").sum())


def test_two_statuses_left_over_are_listed_with_their_counts(saved):
    expected = (
        rf"'transplant' \({TRANSPLANTS} rows\), 'well' \(19 rows\).*--competing-value.*--censored-value"
    )
    with pytest.raises(InputError, match=expected):
        saved(THREE, event_values=["death"])


def test_each_role(saved):
    competing = saved(THREE, event_values=["death"], competing_values=["Transplant"])
    assert competing.outcomes.competing.tolist() == (THREE.died == "transplant").tolist()
    assert competing.record.reading["censored_values"] == ["well"]
    censored = saved(THREE, event_values=["death"], censored_values=["transplant", "well"])
    assert (censored.outcomes.events, censored.outcomes.competing) == (41 - TRANSPLANTS, None)


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"event_values": ["death"], "competing_values": ["DEATH"]}, "two roles, event and competing"),
        ({"event_values": ["death"], "competing_values": ["graft"]}, "competing value 'graft' never occurs"),
        ({"competing_values": ["transplant"]}, "no status named as the event"),
    ],
)
def test_roles_that_cannot_be(saved, roles, message):
    with pytest.raises(InputError, match=message):
        saved(THREE, **roles)


def test_a_flag_of_0_and_1_may_have_its_0_named_as_censoring(saved):
    assert counts(saved(PEOPLE, censored_values=["0"])) == (60, 41)
    with pytest.raises(InputError, match="--event-value"):
        saved(PEOPLE, censored_values=["1"])


@pytest.mark.parametrize("word", ["Not Reported", "[Not Available]", "Unknown", "'--"])
def test_a_status_that_says_nothing_is_dropped_unless_it_has_a_role(saved, word):
    frame = PEOPLE.assign(died=np.where(PEOPLE.index < 6, word, np.where(DIED, "Dead", "Alive")))
    cohort = saved(frame, event_values=["Dead"])
    assert (counts(cohort), cohort.dropped) == ((54, DIED[6:].sum()), 6)
    assert cohort.source_rows.tolist() == list(range(6, 60))
    assert counts(saved(frame, event_values=["Dead"], censored_values=[word, "Alive"])) == (
        60,
        DIED[6:].sum(),
    )


@pytest.mark.parametrize(
    ("statuses", "censored_values"), [(["Dead", "Died", "Alive"], ["Alive"]), (["Dead", "Died"], [])]
)
def test_leftover_status_is_not_assumed_censored(saved, statuses, censored_values):
    frame = PEOPLE.assign(died=np.resize(statuses, 60))
    with pytest.raises(InputError, match=rf"'Died' \({60 // len(statuses)} rows\) without a role"):
        saved(frame, event_values=["Dead"], censored_values=censored_values)


def test_times_that_differ_by_rounding_error_are_tied(saved):
    birth = 58 + PEOPLE.index / 10
    years = np.ceil(PEOPLE.months / 12)
    time = (birth + years).round(1) - birth
    assert time.nunique() > years.nunique()
    merged = saved(PEOPLE.assign(months=time)).outcomes.time
    assert len(np.unique(merged)) == years.nunique()
    np.testing.assert_allclose(merged, years)


def test_time_zones_are_applied(saved):
    frame = PEOPLE.assign(
        first="2020-01-01T22:00:00-05:00",
        last=[f"2020-01-02T{hour:02}:30+05:30" for hour in range(9, 24)] * 4,
    )
    hours = 24 * saved(frame, time="last", start="first").outcomes.time
    np.testing.assert_allclose(hours, list(range(1, 16)) * 4)


def test_durations_written_as_text_are_days(saved):
    duration = pd.to_timedelta((100 * PEOPLE.months).round(), "h")
    cohort = saved(PEOPLE.assign(months=duration, stay=duration[::-1].to_numpy()), features=["stay"])
    days = duration / pd.Timedelta(days=1)
    np.testing.assert_allclose([cohort.outcomes.time, cohort.features.values[::-1, 0]], [days, days])


def test_time_in_two_columns(saved):
    frame = PEOPLE.assign(to_death=DAYS.where(DIED), to_contact=DAYS.where(~DIED, DAYS // 2))
    assert saved(frame, time="to_death", censor_time="to_contact").outcomes.time.tolist() == DAYS.tolist()
    frame.loc[DIED.idxmax(), "to_death"] = None
    assert counts(saved(frame, time="to_death", censor_time="to_contact")) == (59, 40)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d%b%Y", "%d-%b-%y"),
        *(
            "%B %d, %Y",
            "%d %B %Y",
            "%Y-%m-%d 00:00:00",
            "%Y-%m-%dT00:00:00Z",
            "%d%b%Y:00:00:00",
            "%a, %d %b %Y",
        ),
    ],
)
def test_dates_give_days(saved, form):
    frame = PEOPLE.assign(first=ENROLLED.dt.strftime(form), last=LAST_SEEN.dt.strftime(form))
    assert saved(frame, time="last", start="first").outcomes.time.tolist() == DAYS.tolist()
    with pytest.raises(InputError, match=r"holds dates.*--start"):
        saved(frame, time="last")


def test_hours_count_only_if_both_dates_have_them(saved):
    evening = (LAST_SEEN + pd.Timedelta(hours=18)).dt.strftime("%m/%d/%Y %I:%M %p")
    frame = PEOPLE.assign(day=ENROLLED, morning=ENROLLED + pd.Timedelta(hours=6), last=evening)
    assert saved(frame, time="last", start="morning").outcomes.time.tolist() == (DAYS + 0.5).tolist()
    assert saved(frame, time="last", start="day").outcomes.time.tolist() == DAYS.tolist()


def test_day_or_month_first_is_never_guessed(saved):
    frame = PEOPLE.assign(first="01/02/2020", last=[f"03/04/{2021 + row % 9}" for row in range(60)])
    with pytest.raises(InputError, match=r"row 2, column 'last': '03/04/2021' is ambiguous.*--date-order"):
        saved(frame, time="last", start="first")
    frame["first"] = "01/01/2020"
    days = [saved(frame, time="last", start="first", date_order=o).outcomes.time[0] for o in ("dmy", "mdy")]
    assert days == [458, 428]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("2019-02-30", "not a whole date"),
        ("2019-03", "not a whole date"),
        ("43831", "not a whole date"),
        ("2001-01-01", "before its start"),
    ],
)
def test_a_bad_date_is_refused_with_its_row(saved, cell, message):
    frame = PEOPLE.assign(first=ENROLLED, last=LAST_SEEN.astype(str).mask(PEOPLE.index == 3, cell))
    with pytest.raises(InputError, match=f"row 5, column 'last'.*{message}"):
        saved(frame, time="last", start="first")


def test_entry_is_on_the_scale_of_the_time(saved):
    frame = PEOPLE.assign(first=ENROLLED, last=LAST_SEEN, joined=ENROLLED + pd.Timedelta(days=1))
    assert set(saved(frame, time="last", start="first", entry="joined").outcomes.entry) == {1}


def test_a_row_that_leaves_as_it_enters_is_dropped_and_counted(saved):
    cohort = saved(PEOPLE.assign(entry=PEOPLE.months.where(PEOPLE.index < 2, 0)), entry="entry")
    assert (len(cohort.outcomes), cohort.record.excluded) == (58, {"an entry equal to their time": 2})


@pytest.mark.parametrize(
    ("entry", "message"),
    [(999, "entry is after the time"), (-1, "negative entry"), (None, "entry is missing")],
)
def test_an_impossible_entry_is_refused_with_its_row(saved, entry, message):
    with pytest.raises(InputError, match=f"row 5.*{message}"):
        saved(PEOPLE.assign(entry=[0, 0, 0, entry, *[0] * 56]), entry="entry")


def test_a_time_may_have_a_unit_but_not_a_bound(saved):
    written = PEOPLE.months.astype(str) + " months"
    assert saved(PEOPLE.assign(months=written)).outcomes.time.tolist() == PEOPLE.months.tolist()
    with pytest.raises(InputError, match="'>60' is a bound"):
        saved(PEOPLE.assign(months=PEOPLE.months.astype(str).mask(PEOPLE.months > 60, ">60")))


def test_the_store_and_the_splits_keep_everything(saved, tmp_path):
    frame = THREE.assign(entry=0.05, size_mm=THREE.size_mm.mask(THREE.index < 3, 999))
    reading = {"event_values": ["death"], "competing_values": ["transplant"], "entry": "entry", "by": "sex"}
    cohort = saved(frame, features=["size_mm"], missing=["999"], **reading)
    write_cohorts(tmp_path / "cohort.npz", {None: cohort})
    with Archive(tmp_path / "cohort.npz") as archive:
        stored = read_stored_cohort(archive)
    assert (stored.record, stored.by.columns) == (cohort.record, cohort.by.columns)
    np.testing.assert_equal(stored.outcomes.arrays(), cohort.outcomes.arrays())
    np.testing.assert_equal([stored.by.values, stored.source_rows], [cohort.by.values, cohort.source_rows])
    for seed in range(10):
        for rows, share in zip(split_rows(stored, (0.6, 0.2, 0.2), seed), (0.6, 0.2, 0.2), strict=True):
            assert abs(stored.outcomes.competing[rows].sum() - share * TRANSPLANTS) <= 1
