"""Seeded outcomes with known curves, for the tests of metrics and repairs."""

from dataclasses import replace

import numpy as np

from survdescent.core import registry
from survdescent.core.curves import IntervalCurves, WeibullCurves
from survdescent.core.outcomes import Outcomes
from survdescent.evaluation.yardstick import Yardstick

METRICS = {name: entry.load() for name, entry in registry.METRICS.items()}


def draw(rows, seed, *, tied=False, signal=1.5):
    """True curves and outcomes, about 30% censored. `tied` rounds times up to whole numbers."""
    rng = np.random.default_rng(seed)
    score = signal * rng.normal(size=rows)
    time = 2 * np.sqrt(rng.exponential(size=rows) * np.exp(-score))
    censoring = rng.exponential(6, rows)
    if tied:
        time, censoring = np.ceil(time), np.ceil(censoring)
    return WeibullCurves(score, 0.5, 2.0), Outcomes(np.minimum(time, censoring), time <= censoring)


def scored_split(rows, seed, *, train=None, **settings):
    """True curves and a yardstick whose censoring curve comes from three times as many other rows."""
    truth, outcomes = draw(rows, seed, **settings)
    train = train or draw(3 * rows, seed + 1000, **settings)[1]
    return truth, Yardstick.build(outcomes, train, grid_from=outcomes, truth=truth)


def overconfident(truth, factor, seed=0):
    """Noisy scores, stretched by `factor`."""
    noise = np.random.default_rng(seed + 2000).normal(size=len(truth.score))
    return replace(truth, score=factor * (truth.score + noise))


def in_intervals(curves, noise=0.0, seed=0):
    """`curves` on 20 intervals. With `noise` on each interval's log hazard, they cross."""
    cuts = np.append(0, np.geomspace(0.2, 12, 20))
    exact = IntervalCurves.through(cuts, curves.log_cumulative_hazard(cuts[1:])).log_increments
    return IntervalCurves(cuts, exact + noise * np.random.default_rng(seed + 3000).normal(size=exact.shape))
