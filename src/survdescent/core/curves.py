"""Predicted survival curves: the one type that networks, baselines and repairs all yield.

Trained scores span many hundreds, so curves are held as log cumulative hazards in float64.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from survdescent.core.outcomes import Array, Rows

# exp() of this is finite, and far past the hazard at which survival rounds to 0.
_LOG_HAZARD_CAP = 600.0
# A step is drawn as a hazard that is confined to this last share of its interval.
_STEP_SHARE = 1e-9


def safe_log(values: Array) -> Array:
    """The logarithm, with log 0 = -inf taken as a value and not as a warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def capped_exp(log_hazard: Array) -> Array:
    return np.exp(np.minimum(log_hazard, _LOG_HAZARD_CAP))


class Curves(ABC):
    """One survival curve a row.

    `times` is `[times]`, shared by all rows, or `[rows, 1]`, one for each. Results are
    `[rows, times]` or `[rows, 1]`.
    """

    @abstractmethod
    def log_cumulative_hazard(self, times: Array) -> Array:
        """log(-log(1 - incidence)). With competing events that is the subdistribution's hazard."""

    @abstractmethod
    def risk(self) -> Array:
        """`[rows]`; higher means an earlier event."""

    @abstractmethod
    def take(self, rows: Rows) -> Self: ...

    def survival(self, times: Array) -> Array:
        """The probability of no event of any kind."""
        return np.exp(-capped_exp(self.log_cumulative_hazard(times)))

    def incidence(self, times: Array) -> Array:
        """The probability that the event of interest has happened."""
        return -np.expm1(-capped_exp(self.log_cumulative_hazard(times)))


@dataclass(frozen=True)
class ProportionalCurves(Curves):
    """H(t | row) = exp(score[row]) H0(t)."""

    score: Array

    @abstractmethod
    def log_baseline(self, times: Array) -> Array: ...

    def log_cumulative_hazard(self, times: Array) -> Array:
        return self.score[:, None] + self.log_baseline(times)

    def risk(self) -> Array:
        return self.score

    def take(self, rows: Rows) -> Self:
        return replace(self, score=self.score[rows])


@dataclass(frozen=True)
class StepCurves(ProportionalCurves):
    """A baseline whose log cumulative hazard rises to `log_levels[k]` at `steps[k]`."""

    steps: Array
    log_levels: Array

    def log_baseline(self, times: Array) -> Array:
        return np.append(-np.inf, self.log_levels)[np.searchsorted(self.steps, times, "right")]


@dataclass(frozen=True)
class GridCurves(ProportionalCurves):
    """A baseline cumulative hazard that runs straight between its finite or zero values on `grid`."""

    grid: Array
    log_levels: Array

    def log_baseline(self, times: Array) -> Array:
        before, share = locate(self.grid, times)
        return np.logaddexp(
            self.log_levels[before] + safe_log(1 - share), self.log_levels[before + 1] + safe_log(share)
        )


@dataclass(frozen=True)
class WeibullCurves(ProportionalCurves):
    """H0(t) = (rate t)^shape."""

    rate: float
    shape: float

    def log_baseline(self, times: Array) -> Array:
        return self.shape * safe_log(self.rate * np.asarray(times))


@dataclass(frozen=True)
class IntervalCurves(Curves):
    """A constant hazard between `cuts` (`[intervals + 1]`, from 0), and none after the last.

    `log_increments` (`[rows, intervals]`) is the log of each interval's cumulative hazard.
    """

    cuts: Array
    log_increments: Array

    @classmethod
    def through(cls, cuts: Array, log_cumulative: Array) -> "IntervalCurves":
        """The curves with these log cumulative hazards (`[rows, intervals]`) at `cuts[1:]`."""
        after = np.minimum(log_cumulative, _LOG_HAZARD_CAP)
        before = np.pad(after[:, :-1], ((0, 0), (1, 0)), constant_values=-np.inf)
        gap = np.subtract(before, after, out=np.zeros_like(after), where=after > before)
        return cls(cuts, after + safe_log(-np.expm1(gap)))

    def stepped_at(self, intervals: Sequence[int] | Array) -> "IntervalCurves":
        """With the whole hazard of these intervals moved to their last moment."""
        if not len(intervals):
            return self
        steps = np.asarray(intervals)
        just_before = self.cuts[steps + 1] - _STEP_SHARE * np.diff(self.cuts)[steps]
        log_increments = np.insert(self.log_increments, steps, -np.inf, axis=1)
        return IntervalCurves(np.insert(self.cuts, steps + 1, just_before), log_increments)

    @cached_property
    def _increments(self) -> Array:
        return capped_exp(self.log_increments)

    @cached_property
    def _accrued(self) -> Array:
        return np.pad(self._increments[:, :-1], ((0, 0), (1, 0))).cumsum(1)

    @cached_property
    def _log_accrued(self) -> Array:
        earlier = np.pad(self.log_increments[:, :-1], ((0, 0), (1, 0)), constant_values=-np.inf)
        return np.logaddexp.accumulate(earlier, axis=1)

    def log_cumulative_hazard(self, times: Array) -> Array:
        interval, share = locate(self.cuts, times)
        within = _pick(self.log_increments, interval) + safe_log(share)
        return np.logaddexp(_pick(self._log_accrued, interval), within)

    def survival(self, times: Array) -> Array:
        return np.exp(-self._cumulative_hazard(times))

    def incidence(self, times: Array) -> Array:
        return -np.expm1(-self._cumulative_hazard(times))

    def _cumulative_hazard(self, times: Array) -> Array:
        # A hazard too small or large for float64 leaves survival at 1 or 0 anyway: no logs needed.
        interval, share = locate(self.cuts, times)
        return _pick(self._accrued, interval) + share * _pick(self._increments, interval)

    def risk(self) -> Array:
        """Minus the mean survival time up to the last cut."""
        increments = np.maximum(self._increments, np.finfo(float).tiny)
        mean_survival = np.exp(-self._accrued) * -np.expm1(-increments) / increments
        return -(mean_survival * np.diff(self.cuts)).sum(1)

    def take(self, rows: Rows) -> Self:
        return replace(self, log_increments=self.log_increments[rows])


@dataclass(frozen=True)
class JointCurves(Curves):
    """Under competing risks: the incidence of `of_interest`, with the survival of `any_event`."""

    of_interest: Curves
    any_event: Curves

    def log_cumulative_hazard(self, times: Array) -> Array:
        return self.of_interest.log_cumulative_hazard(times)

    def survival(self, times: Array) -> Array:
        return self.any_event.survival(times)

    def risk(self) -> Array:
        return self.of_interest.risk()

    def take(self, rows: Rows) -> Self:
        return replace(self, of_interest=self.of_interest.take(rows), any_event=self.any_event.take(rows))


def compute_probabilities(curves: Curves, quantity: str, times: Array, landmarks: Array | None) -> Array:
    """`[rows, times]`: `survival` or `incidence`, given no event by `landmarks` (`[rows]`, or `[1]` for all).

    The result is NaN at a time before the row's landmark, and where that is NaN.
    """
    values = getattr(curves, quantity)(times)
    if landmarks is None:
        return values
    start = np.broadcast_to(np.nan_to_num(landmarks)[:, None], (len(values), 1))
    if quantity == "incidence":
        values = values - np.where(start > 0, curves.incidence(start), 0)
    # A landmark of 0 stands for no delayed entry, so events at time 0 still count.
    reached = np.where(start > 0, np.maximum(curves.survival(start), np.finfo(float).tiny), 1)
    return np.where(times >= landmarks[:, None], np.clip(values / reached, 0, 1), np.nan)


def log_hazard_of(incidence: Array) -> Array:
    """The log cumulative hazard that gives `incidence`, kept finite where that rounds to 1."""
    return safe_log(-np.log1p(-np.minimum(incidence, np.nextafter(1.0, 0.0))))


def _pick(table: Array, interval: Array) -> Array:
    return table[:, interval] if interval.ndim == 1 else np.take_along_axis(table, interval, axis=1)


def locate(cuts: Array, times: Array) -> tuple[Array, Array]:
    """Each time's interval (cuts[j], cuts[j + 1]] and the share of it that has passed.

    Time 0 is the start of the first interval; a time past the last cut is the end of the last.
    """
    interval = np.clip(np.searchsorted(cuts, times, "left") - 1, 0, len(cuts) - 2)
    return interval, np.clip((times - cuts[interval]) / np.diff(cuts)[interval], 0.0, 1.0)
