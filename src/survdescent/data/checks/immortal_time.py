"""Features that a subject must survive to acquire, such as a transplant and the wait for it."""

import numpy as np

from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.checks.association import later_by_chance, rank_correlation
from survdescent.data.cohort import Column, Features

_MIN_RECORDED_ROWS = 20
# Under independence, no value is after its time with a probability of about exp(-expected).
_MIN_EXPECTED_LATE_VALUES = 5
_MIN_Z_SCORE = 3
# A wait may be in another unit than the time. Trying several ratios needs stronger evidence.
_DAYS_PER_UNIT = np.array([1, 7, 365.25 / 12, 365.25])
_UNIT_RATIOS = np.unique(_DAYS_PER_UNIT[:, None] / _DAYS_PER_UNIT)
_UNIT_TOLERANCE = 1.02  # a month may have 30 days
_MIN_EXPECTED_CONVERTED_LATE_VALUES = 10
_MIN_EXPECTED_CONVERTED_LATE_FRACTION = 0.03
_MIN_FLAG_CORRELATION = 0.9


def describe_waiting_time(column: Column, values: Array, time: Array) -> str | None:
    """Why a feature is a waiting time, as a reason that reads after its name, or None."""
    if column.levels is not None or not _is_waiting_time(values, time):
        return None
    return (
        "gives the outcome away (target leakage): it is never after the time, and is absent where "
        "follow-up is short"
    )


def find_waiting_time_flags(
    features: Features, numbers: dict[str, Array], outcomes: Outcomes
) -> dict[str, str]:
    """The binary features that mark the rows with a waiting time in `numbers`, each with its reason."""
    time = outcomes.time if outcomes.entry is None else outcomes.time - outcomes.entry
    recorded = {
        name: 1.0 * (values > 0) for name, values in numbers.items() if _is_waiting_time(values, time)
    }
    reasons = {}
    for name, is_recorded in recorded.items():
        for column, values in zip(features.columns, features.values.T, strict=True):
            present = ~np.isnan(values)
            is_binary = len(np.unique(values[present])) == 2
            if (
                is_binary
                and abs(rank_correlation(values[present], is_recorded[present])) >= _MIN_FLAG_CORRELATION
            ):
                reasons[column.name] = (
                    f"gives the outcome away (target leakage): it marks the rows that survived until {name!r}"
                )
    return reasons


def _is_waiting_time(values: Array, time: Array) -> bool:
    """Whether `values`, in some unit, is never after `time`, and is missing or 0 where that is short."""
    is_recorded = values > 0
    if is_recorded.sum() < _MIN_RECORDED_ROWS:
        return False
    if rank_correlation(1.0 * is_recorded, time) * np.sqrt(len(time)) < _MIN_Z_SCORE:
        return False
    waits = values[is_recorded]
    times = time[is_recorded]
    min_count = max(_MIN_EXPECTED_CONVERTED_LATE_VALUES, _MIN_EXPECTED_CONVERTED_LATE_FRACTION * len(waits))
    return _is_never_late(waits, times, _MIN_EXPECTED_LATE_VALUES) or any(
        _is_never_late(waits * ratio / _UNIT_TOLERANCE, times, min_count) for ratio in _UNIT_RATIOS
    )


def _is_never_late(waits: Array, time: Array, min_expected_count: float) -> bool:
    return bool((waits <= time).all() and later_by_chance(waits, time) >= min_expected_count)
