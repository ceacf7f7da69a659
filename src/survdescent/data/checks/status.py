"""Checks of the status, and of the rows that it leaves out."""

import shlex

import numpy as np

from survdescent.data.checks import names
from survdescent.data.checks.association import overlap_chance
from survdescent.data.checks.case import Case
from survdescent.data.files.levels import read_spellings
from survdescent.data.files.table import SAMPLED_ROWS

_FEW_LEVELS = 12


def reversed_flag(case: Case) -> str | None:
    """A plain 0/1 status in which 1 may mean censoring, as in a trial's CNSR."""
    rows = case.file
    if rows.reading.event_values:
        return None
    labels = [
        label
        for label, role in zip(rows.statuses.labels, rows.statuses.roles, strict=True)
        if role == "event"
    ]
    if names.means_no_event(rows.reading.event):
        sign = "by its name"
    elif any(map(names.means_no_event, labels)):
        sign = "by its labels"
    elif other := _column_with_the_opposite(case):
        sign = f"by the column {other!r}"
    elif _all_end_together(case):
        sign = "since every row that reaches the end of the study has it"
    else:
        return None
    return (
        f"in column {rows.reading.event!r}, 1 or true may mean that there was no event, {sign}. "
        f"It holds {rows.statuses.tally()}. Say which means the event with --event-value."
    )


def _column_with_the_opposite(case: Case) -> str | None:
    """One that says `Dead` only where the flag is 0, and `Alive` or `Censored` where it is 1."""
    table = case.file.table.opening
    event = case.cohort.outcomes.event[: len(table)]
    for name in filter(table.is_text, case.other_names):
        levels = read_spellings(table, name)
        if len(levels.labels) > _FEW_LEVELS:
            continue
        dead, alive = (
            np.array([means(label) for label in levels.labels])[levels.codes]
            for means in (names.means_death, names.means_no_event)
        )
        if min(dead.sum(), alive.sum()) >= 5 and event[dead].mean() < 0.05 and event[alive].mean() > 0.95:
            return name
    return None


def _all_end_together(case: Case) -> bool:
    """A study's close censors many rows at once. Events have no reason to heap at the last time."""
    time, event = case.cohort.outcomes.time, case.cohort.outcomes.event
    counts = np.unique(time, return_counts=True)[1]
    is_heap = len(counts) >= 10 and counts[-1] >= max(10, 3 * np.quantile(counts[:-1], 0.9))
    return bool(is_heap and event[time == time.max()].all() and event[time < time.max()].mean() < 0.8)


def dropped_by_status(case: Case) -> str | None:
    rows = case.file
    known, name = rows.statuses.levels.codes >= 0, rows.reading.time
    dropped, codes = ~rows.has_time[known], rows.statuses.levels.codes[known]
    for code, label in enumerate(rows.statuses.labels):
        own = codes == code
        if not dropped[own].any() or own.all():
            continue
        excess = dropped[own].mean() - dropped[~own].mean()
        chance = overlap_chance(own, dropped) if excess >= 0.02 else 1.0
        if chance < (0.003 if excess >= 0.1 else 1e-6) or (dropped[own].all() and chance < 0.02):
            return (
                f"{dropped[own].sum():,} of the {own.sum():,} rows with status {label!r} have no time in "
                f"{name!r}, against {dropped[~own].sum():,} of the other {(~own).sum():,}. Dropping them "
                f"would bias every result. {_where_the_time_is(case, code)}"
            )
    blank = int((rows.has_time & ~known).sum())
    if blank >= max(3, 0.02 * len(known)) and "censored" not in rows.statuses.roles:
        return (
            f"{blank:,} rows have a time but no status in {rows.reading.event!r}, and no row is censored. If "
            "an empty status, or a word such as 'Unknown', means no event, name it with --censored-value."
        )
    return None


def _where_the_time_is(case: Case, code: int) -> str:
    rows = case.file
    lost = rows.whole.take(
        np.flatnonzero((rows.statuses.levels.codes == code) & ~rows.has_time)[:SAMPLED_ROWS]
    )
    # The column is filled in for the lost rows, seldom for the others, and with values like the times.
    usual = np.mean(rows.outcomes.time)
    likely = {
        name: abs(np.log1p(np.nanstd(values)) - np.log1p(usual))
        for name, values in case.numbers_in(lost).items()
        if np.isnan(values).mean() < 0.5
        and (names.is_endpoint(name) or np.isnan(case.other_numbers.get(name, np.nan)).mean() > 0.3)
    }
    other = shlex.quote(min(likely, key=likely.__getitem__)) if likely else "COLUMN"
    if rows.reading.censor_time:
        return "Fill in their times."
    if rows.statuses.roles[code] == "event":
        own = shlex.quote(rows.reading.time)
        return f"If events have their time apart, give --time {other} --censor-time {own}."
    return f"If rows without an event have their time apart, give --censor-time {other}."


def event_time_apart(case: Case) -> str | None:
    """A time of last contact is used for everyone, though the deaths came later, in a column of their own."""
    rows = case.file
    if rows.reading.censor_time or rows.reading.start:
        return None
    table = rows.table.opening
    outcomes = case.cohort.outcomes.take(slice(len(table)))
    if not 5 <= outcomes.events < len(outcomes):
        return None
    for name, values in case.other_numbers.items():
        if not names.means_death(name) or names.is_age(name) or names.is_date(name):
            continue
        present, later = ~np.isnan(values), (values - outcomes.time)[outcomes.event]
        if (present == outcomes.event).mean() < 0.98 or np.mean(later >= 0) < 0.95:
            continue
        # A column in a smaller unit is always later, and says nothing new.
        same_unit = np.nanmedian(values[outcomes.event]) < 5 * np.median(outcomes.time[outcomes.event])
        if same_unit and np.mean(later > 1) > 0.2 and "year" not in names.words(name):
            return (
                f"{name!r} is filled in only for events, and is later than {rows.reading.time!r} in "
                f"{np.mean(later > 0):.0%} of them. If it holds their times, give --time {shlex.quote(name)} "
                f"--censor-time {shlex.quote(rows.reading.time)}."
            )
    return None
