"""95% intervals from influence functions: how far each row moves an estimate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri, stdtrit

from survdescent.core.outcomes import Array
from survdescent.evaluation.calibration_model import cloglog, inverse_cloglog

NORMAL_QUANTILE = float(ndtri(0.975))

# An interval is symmetric on one of these scales, and so keeps to its range. Each is a transform, its
# derivative and its inverse.
_SCALES: dict[str, tuple[Callable, Callable, Callable]] = {
    "plain": (lambda v: v, lambda v: 1, lambda v: v),
    "log": (np.log, lambda v: 1 / v, np.exp),
    "logit": (logit, lambda v: 1 / (v * (1 - v)), expit),
    "cloglog": (cloglog, lambda v: -1 / ((1 - v) * np.log1p(-v)), inverse_cloglog),
}


@dataclass(frozen=True)
class Measured:
    """A `value` with its 95% interval, or else the `reason` that there is none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


def margins(influence: Array, groups: Array | None, gradients: Array) -> Array:
    """`[quantities]`: half the width of the 95% interval of each of some functions of a few estimates.

    `influence` is `[rows, estimates]` and `gradients` `[quantities, estimates]`. The rows of a group move an
    estimate together, and few groups widen the interval by Student's t.
    """
    if groups is not None and np.ptp(groups):
        group = np.unique(groups, return_inverse=True)[1]
        influence = np.column_stack([np.bincount(group, column) for column in influence.T])
    units = len(influence)
    variance = ((gradients @ (influence.T @ influence)) * gradients).sum(1) * units / (units - 1)
    return stdtrit(units - 1, 0.975) * np.sqrt(np.maximum(variance, 0))


def margin_of(influence: Array, groups: Array | None) -> float:
    """Half the width of the 95% interval of one estimate, from its `influence` (`[rows]`)."""
    return float(margins(influence[:, None], groups, np.ones((1, 1)))[0])


def within(value: float, margin: float, scale: str = "plain") -> Measured:
    """`value` give or take `margin`, bent by `scale`. At the very end of its range it has no interval."""
    if scale != "plain" and (value < 1e-12 or (scale != "log" and value > 1 - 1e-12)):
        return Measured(value if scale == "log" else min(value, 1.0))  # A sum of shares can round past 1.
    transform, derivative, inverse = _SCALES[scale]
    low, high = inverse(transform(value) + derivative(value) * np.array([-margin, margin]))
    return Measured(value, float(low), float(high))


def interval_of(value: float, influence: Array, groups: Array | None, scale: str = "plain") -> Measured:
    """The influence on a mean is each row's distance from it, over the number of rows."""
    return within(value, margin_of(influence, groups), scale)
