"""Curves whose hazard is a baseline's, times a ratio that changes smoothly with time. Needs no torch."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from survdescent.core.competing import of_causes
from survdescent.core.curves import Curves, IntervalCurves, capped_exp
from survdescent.core.outcomes import Array, Rows

SPANS = 8
_PROGRESS = np.linspace(-1, 1, SPANS)
# From a cause's two outputs to its log hazard ratio in each span: a level, and a trend.
TREND = np.array([np.ones(SPANS), 0.7 * _PROGRESS])


@dataclass(frozen=True)
class ClockedCurves(Curves):
    """`on_clock` runs on the cumulative hazard of `clock` in place of time."""

    clock: Any  # `StepCurves` or `GridCurves`
    on_clock: IntervalCurves

    def log_cumulative_hazard(self, times: Array) -> Array:
        return self.on_clock.log_cumulative_hazard(self._reading(times))

    def survival(self, times: Array) -> Array:
        return self.on_clock.survival(self._reading(times))

    def incidence(self, times: Array) -> Array:
        return self.on_clock.incidence(self._reading(times))

    def risk(self) -> Array:
        return self.on_clock.risk()

    def take(self, rows: Rows) -> Self:
        return replace(self, on_clock=self.on_clock.take(rows))

    def _reading(self, times: Array) -> Array:
        return capped_exp(self.clock.log_baseline(times))


@dataclass(frozen=True)
class TrendReadout:
    """`ends` (`[causes, SPANS + 1]`) bounds the spans on each cause's clock. A span may be empty."""

    clocks: tuple[Any, ...]
    ends: Array
    knots: Array

    def curves(self, z: Array) -> Curves:
        """For outputs `[rows, 2 * causes]`."""
        log_ratios = np.asarray(z, dtype=np.float64).reshape(len(z), len(self.clocks), len(TREND)) @ TREND
        causes: list[Curves] = []
        for clock, ends, ratios in zip(self.clocks, self.ends, log_ratios.swapaxes(0, 1), strict=True):
            used = np.diff(ends) > 0
            increments = ratios[:, used] + np.log(np.diff(ends)[used])
            causes.append(ClockedCurves(clock, IntervalCurves(np.unique(ends), increments)))
        return of_causes(causes, self.knots)
