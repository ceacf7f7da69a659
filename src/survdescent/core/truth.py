"""The true curves of simulated rows, which are stored with them as `vars(truth)`."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survdescent.core.competing import CompetingCurves
from survdescent.core.curves import Curves, WeibullCurves, log_hazard_of
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array, Rows


@dataclass(frozen=True)
class CompetingWeibullCurves(Curves):
    """Two Weibull-Cox causes of one `rate` and `shape`, so that each has a fixed share of a row's events."""

    score: Array
    competing_score: Array
    rate: float
    shape: float

    @property
    def _any_cause(self) -> WeibullCurves:
        return WeibullCurves(np.logaddexp(self.score, self.competing_score), self.rate, self.shape)

    def survival(self, times: Array) -> Array:
        return self._any_cause.survival(times)

    def incidence(self, times: Array) -> Array:
        any_cause = self._any_cause
        return np.exp(self.score - any_cause.score)[:, None] * any_cause.incidence(times)

    def log_cumulative_hazard(self, times: Array) -> Array:
        return log_hazard_of(self.incidence(times))

    def risk(self) -> Array:
        """The incidence at the baseline's time scale, 1 / `rate`."""
        return self.incidence(np.array([1 / self.rate]))[:, 0]

    def take(self, rows: Rows) -> Self:
        return replace(self, score=self.score[rows], competing_score=self.competing_score[rows])


def cause_specific(curves: Curves, causes: int) -> list[Curves]:
    """The curves of each cause's own hazard."""
    if causes == 1:
        return [curves]
    if isinstance(curves, CompetingCurves):
        return [curves.event, curves.competing]
    if isinstance(curves, CompetingWeibullCurves):
        return [WeibullCurves(s, curves.rate, curves.shape) for s in (curves.score, curves.competing_score)]
    raise Undefined("these curves do not hold each cause's own hazard")


def stored_truth(arrays: dict[str, Array]) -> Curves | None:
    if "score" not in arrays:
        return None
    rate, shape = float(arrays["rate"]), float(arrays["shape"])
    if "competing_score" in arrays:
        return CompetingWeibullCurves(arrays["score"], arrays["competing_score"], rate, shape)
    return WeibullCurves(arrays["score"], rate, shape)
