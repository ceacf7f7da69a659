"""Calibration: whether predicted probabilities match the frequencies observed."""

import numpy as np

from survdescent.core.cox import separates
from survdescent.core.curves import Curves, ProportionalCurves
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import aalen_johansen
from survdescent.evaluation.calibration_model import cloglog, fit_calibration, spline_basis
from survdescent.evaluation.guards import (
    LEAST_EVENTS_TO_FIT,
    checked,
    finite_range,
    is_constant,
    require_events,
)
from survdescent.evaluation.yardstick import Yardstick

D_CALIBRATION_BINS = 10


def d_calibration(curves: Curves, yardstick: Yardstick) -> float:
    """Pearson's statistic for the uniformity of S(T). A censored row is spread evenly over [0, S(C)]."""
    outcomes = yardstick.outcomes
    require_events(outcomes, 1)
    if outcomes.competing_events:
        raise Undefined("D-calibration has no form for one of several competing events")
    survival = checked(curves.survival(outcomes.time[:, None]))[:, 0]
    if outcomes.entry is not None:
        # It is survival from entry on that is uniform. Curves say nothing of the time before the origin.
        at_entry = curves.survival(np.maximum(outcomes.entry, yardstick.origin)[:, None])[:, 0]
        scored = outcomes.time > yardstick.origin
        survival = np.minimum(survival / np.maximum(at_entry, np.finfo(float).tiny), 1)[scored]
        outcomes = outcomes.take(scored)
        require_events(outcomes, 1)
    edges = np.linspace(0, 1, D_CALIBRATION_BINS + 1)
    censored = np.maximum(survival[~outcomes.event, None], np.finfo(float).tiny)
    spread = np.diff((np.minimum(edges, censored) / censored).sum(0))
    counts = np.histogram(survival[outcomes.event], edges)[0] + spread
    expected = len(outcomes) / D_CALIBRATION_BINS
    return float(((counts - expected) ** 2).sum() / expected)


def d_calibration_p(curves: Curves, yardstick: Yardstick) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(D_CALIBRATION_BINS - 1, d_calibration(curves, yardstick)))


def ici(curves: Curves, yardstick: Yardstick) -> float:
    """The integrated calibration index: the mean distance from a smooth calibration curve at the horizon."""
    require_events(yardstick.outcomes, LEAST_EVENTS_TO_FIT)
    predicted = _predicted(curves, yardstick)
    index = cloglog(predicted)
    if is_constant(index):
        return float(np.abs(_observed(yardstick) - predicted).mean())
    basis = spline_basis(index, index)
    return float(np.abs(fit_calibration(basis, yardstick, yardstick.horizon).risk(basis) - predicted).mean())


def prognostic_index(curves: Curves, horizon: float) -> Array:
    """`[rows]`: the log cumulative hazard at `horizon`, up to a constant. It can be infinite."""
    return checked(curves.score) if isinstance(curves, ProportionalCurves) else _log_hazard(curves, horizon)


def calibration_slope(curves: Curves, yardstick: Yardstick) -> float:
    """The coefficient of the prognostic index. Under 1 means overconfident."""
    outcomes = yardstick.outcomes
    require_events(outcomes, LEAST_EVENTS_TO_FIT)
    scores = prognostic_index(curves, yardstick.horizon)
    scores = np.clip(scores, *finite_range(scores))
    require_slope(scores, outcomes)
    return float(fit_calibration(scores[:, None], yardstick, yardstick.horizon).slopes[0])


def require_slope(scores: Array, outcomes: Outcomes) -> None:
    if is_constant(scores):
        raise Undefined("the predictions are constant, so they have no slope")
    if separates(scores, outcomes):
        raise Undefined("the predictions order the events perfectly, so the slope is infinite")


def observed_expected(curves: Curves, yardstick: Yardstick) -> float:
    """The cumulative incidence at the horizon, over the mean predicted one."""
    require_events(yardstick.outcomes, 1)
    predicted, weights = _predicted(curves, yardstick), None
    if yardstick.outcomes.entry is not None:
        # Those who lived to enter are at lower risk than the population that the incidence is of.
        weights = yardstick.status_at(np.array([yardstick.horizon]))[1][:, 0]
        if not weights.any():
            raise Undefined("no row's status is known at the horizon")
    expected = np.average(predicted, weights=weights)
    if expected < np.finfo(float).tiny:
        raise Undefined("the model expects no events by the horizon")
    return _observed(yardstick) / float(expected)


def _predicted(curves: Curves, yardstick: Yardstick) -> Array:
    return checked(yardstick.incidence(curves, np.array([yardstick.horizon])))[:, 0]


def _observed(yardstick: Yardstick) -> float:
    curve = aalen_johansen(yardstick.outcomes, origin=yardstick.origin)
    return float(curve.incidence(np.array([yardstick.horizon]))[0, 0])


def _log_hazard(curves: Curves, time: float) -> Array:
    return checked(curves.log_cumulative_hazard(np.array([time])))[:, 0]


def calibration_groups(
    curves: Curves, yardstick: Yardstick, count: int = 10
) -> list[tuple[int, float, float]]:
    """Rows, predicted and observed risk at the horizon, in up to `count` groups from the lowest risk up.

    Equal predictions share a group.
    """
    require_events(yardstick.outcomes, 1)
    log_hazard, predicted = _log_hazard(curves, yardstick.horizon), _predicted(curves, yardstick)
    group = np.searchsorted(np.sort(log_hazard), log_hazard, "left") * count // len(log_hazard)
    members = (group == label for label in np.unique(group))
    return [(int(rows.sum()), predicted[rows].mean(), _observed(yardstick.take(rows))) for rows in members]
