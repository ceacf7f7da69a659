"""The interpolation paper's simulator: AR(1) covariates, indicator effects and Weibull times."""

from functools import cache

import numpy as np

from survdescent.core.curves import WeibullCurves
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.cohort import Cohort, Column, Features

_CORRELATION = 0.6
_EFFECT_SCALE = 0.31
_SHAPE = 0.7
_LAST_DROPOUT = 0.8
_STUDY_END = 0.6
_PILOT_ROWS = 40_000
_MOST_DRAWS = 1000


def simulate(seed: int, *, rows: int, continuous: int, predictive: int, censoring: float) -> Cohort:
    random = np.random.default_rng([seed, *b"rows"])
    x = _autoregressive(random, rows, continuous)
    score = (x[:, :predictive] > 0).astype(float) @ fixed_effects(predictive, censoring)
    time, censored_at = _unit_times(random, rows)
    time *= np.exp(-score / _SHAPE)
    return Cohort(
        Features(tuple(Column(f"x{i + 1}") for i in range(continuous)), x),
        Outcomes(np.minimum(time, censored_at), time <= censored_at),
        truth=WeibullCurves(score, 1.0, _SHAPE),
    )


@cache
def fixed_effects(predictive: int, censoring: float) -> Array:
    """The first draw of effects that censors the target share ± 1 point. All replicates share it."""
    random = np.random.default_rng([*b"pilot"])
    positive = (_autoregressive(random, _PILOT_ROWS, predictive) > 0).astype(float)
    time, censored_at = _unit_times(random, _PILOT_ROWS)
    for draw in range(_MOST_DRAWS):
        effects = _EFFECT_SCALE * np.random.default_rng(draw).uniform(-0.5, 0.5, predictive)
        # Half the tolerance is left for the pilot's own sampling error.
        if abs(np.mean(time * np.exp(-(positive @ effects) / _SHAPE) > censored_at) - censoring) <= 0.005:
            return effects
    raise InputError(f"censoring = {censoring}: no draw of effects gives it. Use about 0.5 to 0.7.")


def _autoregressive(random: np.random.Generator, rows: int, columns: int) -> Array:
    lags = np.abs(np.subtract.outer(np.arange(columns), np.arange(columns)))
    return random.standard_normal((rows, columns)) @ np.linalg.cholesky(_CORRELATION**lags).T


def _unit_times(random: np.random.Generator, rows: int) -> tuple[Array, Array]:
    """Event times at a log-hazard of 0, and censoring times."""
    dropout = random.uniform(0, _LAST_DROPOUT, rows)
    return random.weibull(_SHAPE, rows), np.minimum(dropout, _STUDY_END)
