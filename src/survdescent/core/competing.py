"""Cumulative incidence from the cause-specific hazards of two competing events."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from survdescent.core.curves import Curves, capped_exp, log_hazard_of
from survdescent.core.outcomes import Array, Outcomes, Rows

_KNOTS = 64


@dataclass(frozen=True)
class CompetingCurves(Curves):
    """`event` and `competing` hold each cause's own hazard. `knots` runs from 0 to the end of follow-up.

    Between two knots, the events are shared between the causes in proportion to their hazards there. That
    is exact for hazards that are constant between knots, or that jump only at them.
    """

    event: Curves
    competing: Curves
    knots: Array

    def log_cumulative_hazard(self, times: Array) -> Array:
        return log_hazard_of(self.incidence(times))

    def survival(self, times: Array) -> Array:
        return self.event.survival(times) * self.competing.survival(times)

    def incidence(self, times: Array) -> Array:
        own, both, reached, incidence = self._by_span
        span = np.minimum(np.searchsorted(self.knots, times, "left"), len(self.knots) - 1)
        span = np.broadcast_to(span, (len(own), span.shape[-1]))

        def at(table: Array, shift: int = 0) -> Array:
            return np.take_along_axis(table, span + shift, axis=1)

        in_span = at(own, 1) - at(own)
        so_far = np.clip(capped_exp(self.event.log_cumulative_hazard(times)) - at(own), 0, in_span)
        hazard = _ratio(so_far, in_span) * at(both)
        return np.minimum(at(incidence) + at(reached) * _ratio(in_span, at(both)) * -np.expm1(-hazard), 1.0)

    def risk(self) -> Array:
        """Minus the mean time free of the event of interest, up to the last knot."""
        incidence = self._by_span[3]
        return -np.trapezoid(1 - incidence[:, 1:], self.knots, axis=1)

    def take(self, rows: Rows) -> Self:
        return replace(self, event=self.event.take(rows), competing=self.competing.take(rows))

    @cached_property
    def _by_span(self) -> tuple[Array, Array, Array, Array]:
        """Span k ends at knot k. The event's cumulative hazard before each, both causes' hazard within it,
        and survival and incidence before it. All but the second have a last column for the end.
        """
        own, other = (
            np.pad(capped_exp(cause.log_cumulative_hazard(self.knots)), ((0, 0), (1, 0)))
            for cause in (self.event, self.competing)
        )
        in_span = np.maximum(np.diff(own), 0)
        both, reached = in_span + np.maximum(np.diff(other), 0), np.exp(-own - other)
        gained = reached[:, :-1] * _ratio(in_span, both) * -np.expm1(-both)
        return own, both, reached, np.pad(gained.cumsum(1), ((0, 0), (1, 0)))


def _ratio(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)


def incidence_knots(outcomes: Outcomes) -> Array:
    """Quantiles of the times of either event, and even steps, from 0 to the end of follow-up."""
    quantiles = np.quantile(outcomes.time[outcomes.ended], np.linspace(0, 1, _KNOTS), method="inverted_cdf")
    return np.unique([*quantiles, *np.linspace(0, outcomes.time.max(), _KNOTS // 4)])


def of_causes(causes: list[Curves], knots: Array) -> Curves:
    """From the curves of `Outcomes.by_cause`."""
    return causes[0] if len(causes) == 1 else CompetingCurves(causes[0], causes[1], knots)
