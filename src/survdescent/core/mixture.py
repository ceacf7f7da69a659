"""The weighted mean of several models' survival curves: an ensemble or a blend."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survdescent.core.curves import Curves, log_hazard_of
from survdescent.core.outcomes import Array, Rows

_RISK_TIMES = 20


@dataclass(frozen=True)
class MixtureCurves(Curves):
    weights: Sequence[float]  # sum to 1
    parts: Sequence[Curves]
    follow_up: float

    def survival(self, times: Array) -> Array:
        pairs = zip(self.weights, self.parts, strict=True)
        return np.minimum(sum(weight * part.survival(times) for weight, part in pairs), 1.0)

    def incidence(self, times: Array) -> Array:
        pairs = zip(self.weights, self.parts, strict=True)
        return np.minimum(sum(weight * part.incidence(times) for weight, part in pairs), 1.0)

    def log_cumulative_hazard(self, times: Array) -> Array:
        return log_hazard_of(self.incidence(times))

    def risk(self) -> Array:
        """Minus the mean time free of the event of interest, up to `follow_up`."""
        times = (np.arange(_RISK_TIMES) + 0.5) * self.follow_up / _RISK_TIMES
        return self.follow_up * (self.incidence(times).mean(1) - 1)

    def take(self, rows: Rows) -> Self:
        return replace(self, parts=[part.take(rows) for part in self.parts])


def mixture(weights: Sequence[float], parts: Sequence[Curves], follow_up: float) -> Curves:
    return parts[0] if len(parts) == 1 else MixtureCurves(weights, parts, follow_up)
