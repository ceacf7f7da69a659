"""Repairs of miscalibrated curves. Each is fitted on validation rows and holds only floats and arrays.

With competing events it is the incidence of the event of interest that is repaired, and all that is kept.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from survdescent.core.cox import fit_cox
from survdescent.core.curves import Curves, IntervalCurves, StepCurves
from survdescent.core.errors import Undefined
from survdescent.core.newton import maximise
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import aalen_johansen, cox_curves
from survdescent.evaluation.calibration import prognostic_index
from survdescent.evaluation.calibration_model import fit_calibration, inverse_cloglog
from survdescent.evaluation.guards import (
    LEAST_EVENTS_TO_FIT,
    checked,
    finite_range,
    is_constant,
    require_events,
)
from survdescent.evaluation.yardstick import Yardstick

BASELINE_STEPS = 200
MAP_TIMES = 20
# A prior SD of 10 on the standardised slope: felt only when the scores separate the events.
_SLOPE_RIDGE = 0.01


class Repair(ABC):
    @abstractmethod
    def apply(self, curves: Curves) -> Curves:
        """The repaired curves, for any rows predicted by the model that this was fitted to."""


@dataclass(frozen=True)
class SlopeRepair(Repair):
    """H(t | row) = exp(slope index[row]) H0(t), with H0 given as in `StepCurves`.

    The index is the prognostic one at `horizon`; `low` and `high` stand in where it is infinite.
    """

    slope: float
    horizon: float
    low: float
    high: float
    steps: Array
    log_levels: Array

    def apply(self, curves: Curves) -> StepCurves:
        index = prognostic_index(curves, self.horizon)
        index = np.nan_to_num(index, neginf=self.low, posinf=self.high)
        return StepCurves(self.slope * index, self.steps, self.log_levels)


def fit_slope(curves: Curves, yardstick: Yardstick) -> SlopeRepair:
    """One coefficient >= 0 on the prognostic index, and a new baseline. At 0 no row differs from another."""
    outcomes, origin = yardstick.outcomes, yardstick.origin
    require_events(outcomes, LEAST_EVENTS_TO_FIT)
    index = prognostic_index(curves, yardstick.horizon)
    low, high = finite_range(index)
    index = np.clip(index, low, high)
    slope = 0.0 if is_constant(index) else max(_slope(index[:, None], yardstick), 0.0)
    steps = np.unique(_event_quantiles(outcomes, BASELINE_STEPS))
    # Each level is read midway to the next step, so that the thinned baseline neither lags nor leads.
    midway = np.append((steps[:-1] + steps[1:]) / 2, np.inf)
    if not slope:
        levels = aalen_johansen(outcomes, origin=origin).log_cumulative_hazard(midway)[0]
    elif outcomes.competing_events:
        levels = _matching_levels(slope * index, yardstick, np.minimum(midway, outcomes.time.max()))
    else:
        levels = cox_curves(slope * index, outcomes, origin=origin).log_baseline(midway)
    return SlopeRepair(slope, yardstick.horizon, low, high, steps, levels)


def _slope(index: Array, yardstick: Yardstick) -> float:
    if yardstick.outcomes.competing_events:
        return float(fit_calibration(index, yardstick, yardstick.horizon).slopes[0])
    return float(fit_cox(index, yardstick.outcomes, _SLOPE_RIDGE).coefficients[0])


def _matching_levels(scores: Array, yardstick: Yardstick, times: Array) -> Array:
    """`[times]`: the log baseline at which the weighted mean risk is the observed one, by bisection."""
    happened, weights = yardstick.status_at(np.minimum(times, yardstick.censoring.last_time))
    observed = (weights * happened).sum(0)
    low, high = np.full(len(times), -scores.max() - 40), np.full(len(times), -scores.min() + 4)
    while (high - low).max() > 1e-3:
        middle = (low + high) / 2
        too_high = (weights * inverse_cloglog(scores[:, None] + middle)).sum(0) >= observed
        low, high = np.where(too_high, low, middle), np.where(too_high, middle, high)
    return np.maximum.accumulate(low)


@dataclass(frozen=True)
class TimewiseRepair(Repair):
    """At each of `times`, a rising map from the log cumulative hazard to the event probability."""

    times: Array

    @abstractmethod
    def _cumulative_hazard(self, log_hazard: Array) -> Array:
        """The repaired cumulative hazards, from and to `[rows, times]`."""

    def apply(self, curves: Curves) -> IntervalCurves:
        hazard = self._cumulative_hazard(checked(curves.log_cumulative_hazard(self.times)))
        # Separate maps can disagree in order. Sorting mends that without a running maximum's upward bias.
        log_hazard = np.log(np.maximum(np.sort(hazard, axis=1), np.finfo(float).tiny))
        return IntervalCurves.through(np.append(0.0, self.times), log_hazard)


@dataclass(frozen=True)
class PlattRepair(TimewiseRepair):
    """logit P(event by t) = intercept + slope log H(t), with log H held to `low`..`high`; all `[times]`."""

    low: Array
    high: Array
    intercept: Array
    slope: Array

    def _cumulative_hazard(self, log_hazard: Array) -> Array:
        return np.logaddexp(0, self.intercept + self.slope * np.clip(log_hazard, self.low, self.high))


def fit_platt(curves: Curves, yardstick: Yardstick) -> PlattRepair:
    """A censoring-weighted logistic regression at each time, with a slope >= 0."""
    times = _map_times(yardstick)
    fits = [
        (log_hazard.min(), log_hazard.max(), *_rising_logistic(log_hazard, target, weight))
        for log_hazard, target, weight in _labelled(curves, yardstick, times)
    ]
    return PlattRepair(times, *np.array(fits).T.copy())


@dataclass(frozen=True)
class IsotonicRepair(TimewiseRepair):
    """P(event by t) runs straight between `probabilities` at log hazards `knots`; both `[times, knots]`."""

    knots: Array
    probabilities: Array

    def _cumulative_hazard(self, log_hazard: Array) -> Array:
        by_time = map(np.interp, log_hazard.T, self.knots, self.probabilities)
        return -np.log1p(-np.column_stack(list(by_time)))


def fit_isotonic(curves: Curves, yardstick: Yardstick) -> IsotonicRepair:
    """A censoring-weighted isotonic regression at each time, with one knot at the centre of each block."""
    times = _map_times(yardstick)
    maps = [_centred_isotonic(*labelled) for labelled in _labelled(curves, yardstick, times)]
    size = max(one.shape[1] for one in maps)
    padded = [one[:, np.minimum(np.arange(size), one.shape[1] - 1)] for one in maps]
    return IsotonicRepair(times, *np.stack(padded, axis=1))


def _event_quantiles(outcomes: Outcomes, count: int) -> Array:
    return np.quantile(outcomes.time[outcomes.event], (np.arange(count) + 0.5) / count)


def _map_times(yardstick: Yardstick) -> Array:
    require_events(yardstick.outcomes, LEAST_EVENTS_TO_FIT)
    outcomes = yardstick.outcomes
    quantiles = _event_quantiles(outcomes, MAP_TIMES)
    # Where many events tie, survival jumps. A time just before the tie keeps the jump from being smoothed.
    tied, distinct = quantiles[1:][np.diff(quantiles) == 0], np.unique(outcomes.time[outcomes.event])
    if tied.size and len(distinct) <= MAP_TIMES:
        quantiles = tied = distinct
    times = np.unique(np.minimum(np.append(quantiles, tied * (1 - 1e-9)), yardstick.censoring.last_time))
    times = times[(times > 0) & yardstick.status_at(times)[1].any(0)]
    if not times.size:
        raise Undefined("too few events after time 0 and within the training rows' follow-up")
    return times


def _labelled(curves: Curves, yardstick: Yardstick, times: Array) -> Iterator[tuple[Array, Array, Array]]:
    """For each time, the finite log hazard, target and weight of the rows whose status is then known.

    Targets are Platt's: 0 and 1, each moved inward by one imagined row. No fit can then separate.
    """
    log_hazards = checked(curves.log_cumulative_hazard(times))
    statuses, weights = yardstick.status_at(times)
    for log_hazard, happened, weight in zip(log_hazards.T, statuses.T, weights.T, strict=True):
        known = weight > 0
        log_hazard, happened = log_hazard[known], happened[known]
        target = np.where(happened, 1 - 1 / (happened.sum() + 2), 1 / ((~happened).sum() + 2))
        yield np.clip(log_hazard, *finite_range(log_hazard)), target, weight[known]


def _rising_logistic(values: Array, target: Array, weight: Array) -> tuple[float, float]:
    """The intercept and slope of a weighted logistic regression, with the slope held at or above 0."""
    mean = weight @ target / weight.sum()
    flat = float(np.log(mean / (1 - mean)))
    centre, scale = values.mean(), values.std()
    # The likelihood is concave, so its gradient at the flat fit tells the best slope's sign.
    if is_constant(values) or (weight * (target - mean)) @ (values - centre) <= 0:
        return flat, 0.0
    design = np.stack([np.ones_like(values), (values - centre) / scale])

    def likelihood(coefficients: Array) -> tuple[float, Array, Array]:
        logit = flat + coefficients @ design
        hazard = np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
        survival = np.exp(-hazard)
        information = (design * (weight * survival * (1 - survival))) @ design.T
        return weight @ (target * logit - hazard), design @ (weight * (target - 1 + survival)), information

    shift, slope = maximise(likelihood, np.zeros(2), ridge=1e-6).coefficients
    return flat + shift - slope * centre / scale, slope / scale


def _centred_isotonic(values: Array, target: Array, weight: Array) -> Array:
    """`[2, blocks]`: the mean value and the fitted level of each block of a weighted isotonic regression."""
    from scipy.optimize import isotonic_regression

    distinct, tie = np.unique(values, return_inverse=True)
    pooled = np.bincount(tie, weight)
    fit = isotonic_regression(np.bincount(tie, weight * target) / pooled, weights=pooled)
    # SciPy's own blocks would split a run of equal targets wherever rounding makes them differ.
    starts = np.flatnonzero(np.diff(fit.x, prepend=-1) > 1e-12)
    centres = np.add.reduceat(distinct * pooled, starts) / np.add.reduceat(pooled, starts)
    return np.stack([centres, fit.x[starts]])
