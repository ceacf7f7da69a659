"""Newton's method for concave log-likelihoods."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array

# Coefficients -> the log-likelihood, its gradient and the information matrix.
Likelihood = Callable[[Array], tuple[float, Array, Array]]

_MOST_EVALUATIONS = 200
_FIRST_SPREAD = 5.0


class Maximum(NamedTuple):
    """`value` and `information` include the ridge, and are from just before the `last_step`."""

    coefficients: Array
    value: float
    information: Array
    last_step: Array


def maximise(
    likelihood: Likelihood,
    start: Array,
    ridge: Array | float,
    tolerance: float = 1e-8,
    x: Array | None = None,
) -> Maximum:
    """The maximum of the log-likelihood less the sum of `ridge` / 2 times each squared coefficient.

    Given the columns `x` (`[rows, coefficients]`), no step spreads their scores much further than they are
    spread already. A full step on a rare level can otherwise land where its information rounds to 0.
    """
    coefficients, step, best = start, np.zeros(len(start)), -np.inf
    for _ in range(_MOST_EVALUATIONS):
        trial = coefficients + step
        value, gradient, information = likelihood(trial)
        value -= float(ridge * trial @ trial) / 2
        if not value >= best - 1e-11 * abs(best):
            step = step / 2
            continue
        coefficients, best, gradient = trial, value, gradient - ridge * trial
        information = information + np.diag(np.broadcast_to(ridge, len(start)))
        step = np.linalg.solve(information, gradient)
        if abs(gradient @ step) < tolerance:
            return Maximum(coefficients + step, value, information, step)
        if x is not None:
            longest = max(_FIRST_SPREAD, np.ptp(x @ coefficients))
            step *= longest / max(longest, np.ptp(x @ step))
    raise Undefined("the fit did not converge")
