"""Errors of the predicted probabilities over the time grid: Brier scores and the distance to the truth."""

import numpy as np

from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array
from survdescent.evaluation.guards import checked
from survdescent.evaluation.yardstick import GRID_TIMES, Yardstick

# The trapezoid rule on an equally spaced grid, divided by the grid's span.
_TIME_WEIGHTS = np.r_[0.5, np.ones(GRID_TIMES - 2), 0.5] / (GRID_TIMES - 1)


def brier_by_time(curves: Curves, yardstick: Yardstick) -> Array:
    """`[times]`: the censoring-weighted Brier score at each time of the grid."""
    return checked(_weighted_errors(yardstick.incidence(curves), yardstick).mean(0))


def brier_by_row(incidence: Array, yardstick: Yardstick) -> Array:
    """`[rows]`, whose mean is the IBS of `incidence` (`[rows or 1, times]`, on the grid)."""
    return checked(_weighted_errors(incidence, yardstick) @ _TIME_WEIGHTS)


def ibs(curves: Curves, yardstick: Yardstick) -> float:
    """The integrated Brier score."""
    return float(brier_by_row(yardstick.incidence(curves), yardstick).mean())


def true_distance(curves: Curves, yardstick: Yardstick) -> float:
    """The mean absolute difference from the true incidence, over rows and the grid."""
    return float(checked(np.abs(yardstick.true_incidence - yardstick.incidence(curves))).mean())


def _weighted_errors(incidence: Array, yardstick: Yardstick) -> Array:
    happened, weights = yardstick.status_on_grid
    errors = np.subtract(incidence, happened, dtype=np.float64)
    errors *= errors
    errors *= weights
    return errors
