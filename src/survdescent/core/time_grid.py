"""Times in a saved model. They are round numbers, so that none is a patient's own."""

from collections.abc import Sequence

import numpy as np

from survdescent.core.curves import GridCurves, StepCurves
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array, Outcomes

LEAST_AT_HORIZON = 5

_DECADES, _LEAST_STEPS = 5, 30
# Stands in for the infinite hazard after Kaplan-Meier's curve has reached 0.
_HIGHEST_LOG_LEVEL = 1e6
_LEAST_TIED_EVENTS, _LEAST_TIED_SHARE = 5, 0.01


def rounded(values: Array, digits: int) -> Array:
    """To significant digits."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def rounded_apart(times: Array) -> Array:
    """Rising `times`, to the fewest digits from three up that keep them apart."""
    return next(short for digits in range(3, 18) if np.diff(short := rounded(times, digits)).all())


def time_grid(outcomes: Outcomes, horizons: Sequence[float]) -> Array:
    """From 0 to the end of follow-up: round numbers, `horizons`, and times that many events share."""
    end = outcomes.time.max()
    two_digits = rounded(np.geomspace(end / 10**_DECADES, end, 120 * _DECADES), 2)
    step = 10 ** np.floor(np.log10((end - outcomes.origin) / _LEAST_STEPS))
    even = rounded(np.arange(outcomes.origin // step, end / step) * step, 12)
    times, events = np.unique(outcomes.time[outcomes.ended], return_counts=True)
    shared = times[events >= max(_LEAST_TIED_EVENTS, _LEAST_TIED_SHARE * events.sum())]
    # Survival jumps at such a time. One just before it keeps the jump from being smoothed.
    grid = np.unique([0.0, *two_digits, *even, *horizons, *shared, *(shared * (1 - 1e-9)), end])
    return grid[grid <= end]


def on_grid(curves: StepCurves, grid: Array) -> GridCurves:
    """The same curves at the times of `grid`, without the event times that they held."""
    return GridCurves(curves.score, grid, np.minimum(curves.log_baseline(grid), _HIGHEST_LOG_LEVEL))


def last_horizon(outcomes: Outcomes) -> float:
    """The latest time to which enough subjects were followed for a risk to mean something."""
    return float(np.sort(outcomes.time)[-min(LEAST_AT_HORIZON, len(outcomes))])


def checked_times(times: Sequence[float] | Array, follow_up: float) -> Array:
    """`[times]`, if survival at each of them can be known."""
    try:
        values = np.array(times, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        raise InputError(f"Times must be numbers, not {times!r}.") from None
    if values.ndim != 1 or not values.size:
        raise InputError("Give a list of one or more times.")
    for time in values:
        if not time >= 0:
            raise InputError(f"The time {time:g} is not a duration of 0 or more.")
        if time > follow_up:
            raise InputError(
                f"The time {time:.10g} is past the cohort's follow-up, which ends at {follow_up:.10g}. "
                "Survival is not extrapolated. Give times in the unit of the time column."
            )
    return values
