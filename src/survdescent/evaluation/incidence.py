"""What happened over time, in a cohort or in parts of it: the curves of a Kaplan-Meier figure."""

from dataclasses import dataclass

import numpy as np

from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import aalen_johansen
from survdescent.evaluation.known_status import KnownStatus
from survdescent.evaluation.uncertainty import interval_of
from survdescent.evaluation.yardstick import Yardstick

# Times are evenly spaced, so that no step is at a patient's own time.
_STEPS, _STEPS_A_BAND = 100, 5


@dataclass(frozen=True)
class IncidenceCurves:
    """`incidence` is `[parts, times]`. `low` and `high` (`[parts, band_times]`) are NaN without events."""

    outcomes: list[Outcomes]
    times: Array
    incidence: Array
    band_times: Array
    low: Array
    high: Array


def incidence_curves(
    outcomes: Outcomes,
    until: float,
    part: Array | None = None,
    groups: Array | None = None,
    origin: float = 0.0,
) -> IncidenceCurves:
    """Aalen and Johansen's curve for each `part` (`[rows]`, from 0), with intervals that respect `groups`.

    With delayed entry all start when each has enough at risk, and no sooner than `origin`.
    """
    part = np.zeros(len(outcomes), dtype=int) if part is None else part
    order = outcomes.risk_order()
    members = [order[part[order] == label] for label in range(part.max() + 1)]
    parts = [outcomes.take(rows) for rows in members]
    origin = max(origin, *(rows.origin for rows in parts))
    if origin >= until:
        raise Undefined(f"too few had entered before time {until:g}")
    times = np.linspace(origin, until, _STEPS + 1)
    incidence = np.array([aalen_johansen(rows, origin=origin).incidence(times)[0] for rows in parts])
    band_times = times[::_STEPS_A_BAND]
    bands = [
        _band(Yardstick.of_cohort(own, origin=origin), band_times, None if groups is None else groups[rows])
        for own, rows in zip(parts, members, strict=True)
    ]
    low, high = np.transpose(bands, (2, 0, 1))
    return IncidenceCurves(parts, times, incidence, band_times, low, high)


def _band(yardstick: Yardstick, times: Array, groups: Array | None) -> Array:
    band = np.full((len(times), 2), np.nan)
    for place, time in enumerate(times):
        status = KnownStatus(yardstick, time)
        if status.weights[status.happened].any() and time <= yardstick.censoring.last_time:
            measured = interval_of(*status.mean(status.happened), groups, "cloglog")
            band[place] = measured.low, measured.high
    return band
