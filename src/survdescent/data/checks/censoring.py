"""Checks that follow-up is measured in the same way whatever the status."""

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.data.checks.association import overlap_chance
from survdescent.data.checks.case import Case

_MIN_ROWS = 5
_MAX_P_VALUE = 1e-4
_MIN_ZERO_EXCESS = 0.25
_MIN_CONSTANT_FRACTION = 0.9
_MIN_DISTINCT_TIMES = 10
_MIN_LATE_FRACTION = 0.1
_MIN_SEPARATED_FRACTION = 0.9
_MIN_EARLY_EVENTS = 3
_MIN_EARLY_FRACTION = 0.05


def find_time_set_by_status(case: Case) -> str | None:
    """Times that are a placeholder, or on another scale, under one status."""
    outcomes = case.cohort.outcomes
    cause = _describe_time_set_by_status(outcomes.time, outcomes.ended)
    if cause is None and outcomes.competing is not None:
        cause = _describe_zero_times(outcomes.time, outcomes.competing, "competing events")
        cause = cause or _describe_zero_times(outcomes.time, outcomes.event, "events")
    if cause is None:
        return None
    option = case.advice(" If censored rows have it in another column, name that with --censor-time.", "")
    return f"the status decides the time: {cause}. Give every row its real follow-up time.{option}"


def _describe_time_set_by_status(time: Array, ended: Array) -> str | None:
    if min(ended.sum(), (~ended).sum()) < _MIN_ROWS:
        return None
    censoring_times = time[~ended]
    event_times = time[ended]
    censored_count = len(censoring_times)
    zero_excess = np.mean(censoring_times == 0) - np.mean(event_times == 0)
    if zero_excess >= _MIN_ZERO_EXCESS and overlap_chance(time == 0, ~ended) < _MAX_P_VALUE:
        return f"{np.sum(censoring_times == 0):,} of {censored_count:,} censored rows have time 0"
    # One censoring time is normal where it closes the study, and so no event is later.
    constant, count = _find_mode(censoring_times)
    late_count = np.sum(event_times > constant)
    is_constant = count >= _MIN_CONSTANT_FRACTION * censored_count
    has_late_events = late_count >= max(_MIN_ROWS, _MIN_LATE_FRACTION * len(event_times))
    if is_constant and has_late_events and len(np.unique(event_times)) >= _MIN_DISTINCT_TIMES:
        return (
            f"{count:,} of {censored_count:,} censored rows have time {constant:g}, but {late_count:,} "
            "events are later"
        )
    constant, count = _find_mode(event_times)
    is_constant = count >= _MIN_CONSTANT_FRACTION * len(event_times)
    censoring_varies = len(np.unique(censoring_times)) >= _MIN_DISTINCT_TIMES
    if is_constant and censoring_varies and overlap_chance(time == constant, ended) < _MAX_P_VALUE:
        return f"{count:,} of {len(event_times):,} events have time {constant:g}"
    is_late = time > censoring_times.max()
    if is_late[ended].mean() >= _MIN_SEPARATED_FRACTION and overlap_chance(is_late, ended) < _MAX_P_VALUE:
        return f"{is_late.sum():,} of {len(event_times):,} events are later than every censored row"
    return None


def _describe_zero_times(time: Array, has_status: Array, status_name: str) -> str | None:
    """One cause among several whose time was not recorded."""
    is_zero = time == 0
    if has_status.sum() < _MIN_ROWS or is_zero[has_status].mean() < _MIN_CONSTANT_FRACTION:
        return None
    return f"{is_zero[has_status].sum():,} of {has_status.sum():,} {status_name} have time 0"


def _find_mode(values: Array) -> tuple[float, int]:
    """The most frequent value, and its count."""
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()]), int(counts.max())


def find_events_after_closing(case: Case) -> str | None:
    """Events after their row's `censor_time`, where that closes observation and is not a last contact.

    A last contact precedes the event. A column that is later than many events is a closing time, after which
    only rows with an event would be followed.
    """
    rows = case.file
    if not rows.reading.censor_time:
        return None
    ended = rows.outcomes.ended
    delay = np.where(ended, rows.times["time"][rows.kept] - rows.times["censor_time"][rows.kept], np.nan)
    early_count = np.sum(delay < 0)
    late_count = np.sum(delay > 0)
    if not late_count or early_count < max(_MIN_EARLY_EVENTS, _MIN_EARLY_FRACTION * ended.sum()):
        return None
    name = rows.reading.censor_time
    return (
        f"{late_count:,} of {ended.sum():,} events come after their row's {name!r}, first in row "
        f"{case.row_labels[np.argmax(delay > 0)]}, though it closes observation: it is later than "
        f"{early_count:,} other events. Follow-up would be longer only for rows with an event. Censor those "
        f"rows at {name!r}, or give --censor-time the column up to which events were recorded."
    )
