"""Checks that time runs from 0, and that every subject was observed from then."""

import shlex

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.checks import names
from survdescent.data.checks.association import later_by_chance
from survdescent.data.checks.case import Case
from survdescent.data.files.dates import holds_dates, read_dates


def time_is_date(case: Case) -> str | None:
    """Excel counts days from 1900, SAS and Stata from 1960, and R from 1970."""
    reading, time = case.file.reading, case.cohort.outcomes.time
    if reading.start:
        return None
    low, high = np.quantile(time, [0.01, 0.99])
    if names.is_date(reading.time) and low >= 1900:
        kind = "dates"
    elif reading.entry:  # an age in days is as far from 0 as a date is
        return None
    elif low >= 1900 and high <= 2100:
        kind = "calendar years"
    elif (low >= 7000 and high <= min(75_000, 3 * low)) or (low >= 3e8 and high <= 3 * low):
        kind = "dates"
    else:
        return None
    return (
        f"column {reading.time!r} runs from {time.min():,.0f} to {time.max():,.0f}, like {kind} and not like "
        "durations. Name the column in which follow-up began with --start, or with --entry if time is age."
    )


def unused_entry(case: Case) -> str | None:
    """A column that is before the time in every row, though often after other rows' times."""
    rows = case.file
    if rows.reading.entry:
        return None
    table = rows.table.opening
    time = case.cohort.outcomes.time[: len(table)]
    # On a scale such as age, nobody leaves near 0.
    starts_late = time.min() > 0.2 * np.median(time)
    for name, entry in _entry_dates(case) if rows.reading.start else case.other_numbers.items():
        known = ~np.isnan(entry)
        entry, end = entry[known], time[known]
        if known.mean() < 0.9 or entry.min() < 0 or np.mean(entry > end) > 0.01:
            continue
        by_chance = later_by_chance(entry, end)
        is_named = names.is_entry(name) or (names.is_age(name) and names.is_age(rows.reading.time))
        if is_named:
            found = by_chance >= max(2, 5 * int(np.sum(entry > end))) and np.mean(entry < end) > 0.5
        else:
            found = starts_late and by_chance >= max(8, 0.2 * len(end)) and np.mean(entry < end) > 0.9
        if found:
            return (
                f"{name!r} is never after {rows.reading.time!r}, as if it were when each subject came under "
                f"observation. Ignoring that would overstate survival: give --entry {shlex.quote(name)}."
            )
    return None


def _entry_dates(case: Case) -> list[tuple[str, Array]]:
    """The days from the start to each date that is called an entry."""
    table, reading = case.file.table.opening, case.file.reading
    found = []
    for name in filter(names.is_entry, case.other_names):
        try:
            if reading.start and holds_dates(table, name):
                start, entry, _ = read_dates(table, [reading.start, name, reading.time], reading.date_order)
                found.append((name, entry - start))
        except InputError:
            continue  # a fault in a column matters only once the column is used
    return found
