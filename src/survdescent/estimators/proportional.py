"""From scores to curves: a baseline hazard for each cause. Cox's model, trees and DeepSurv all end here."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from survdescent.core.competing import incidence_knots, of_causes
from survdescent.core.curves import Curves, GridCurves, StepCurves
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import cause_curves
from survdescent.core.time_grid import on_grid


@dataclass(frozen=True)
class Baselines:
    causes: tuple[Any, ...]  # `StepCurves` or `GridCurves`, for no rows
    knots: Array  # where the incidence under competing risks is summed

    @classmethod
    def fit(cls, scores: Array, outcomes: Outcomes, grid: Array | None) -> Self:
        """To `scores` (`[rows, causes]`). With a `grid`, they are kept at its round times alone."""
        causes = [replace(cause, score=np.empty(0)) for cause in cause_curves(scores, outcomes)]
        if grid is None:
            return cls(tuple(causes), incidence_knots(outcomes))
        return cls(tuple(on_grid(cause, grid) for cause in causes), round_knots(outcomes, grid))

    def curves(self, scores: Array) -> Curves:
        pairs = zip(self.causes, scores.T, strict=True)
        return of_causes([replace(cause, score=score) for cause, score in pairs], self.knots)


def round_knots(outcomes: Outcomes, grid: Array) -> Array:
    return np.unique(grid[np.searchsorted(grid, incidence_knots(outcomes))])


BASELINE_TYPES = (Baselines, StepCurves, GridCurves)
