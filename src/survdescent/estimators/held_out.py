"""How likely held-out outcomes are under predicted curves.

A likelihood needs no censoring weights, so it stays proper when censoring depends on the features.
"""

from collections.abc import Iterable

import numpy as np

from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array, Outcomes
from survdescent.estimators.folds import Folds

_MOST_INTERVALS, _EVENTS_AN_INTERVAL = 12, 10
# Keeps one outcome that every model rules out from deciding everything.
_LEAST_CHANCE = 1e-6


def held_out_chances(by_fold: Iterable[Curves], outcomes: Outcomes, folds: Folds) -> Array:
    """`[2, rows]`: the chance of each row's outcome, to the nearest interval, and of reaching its entry.

    The last folds may have no curves, as with an ensemble of under five. Their rows get NaN.
    """
    cuts, chances = _cuts(outcomes), np.full((2, len(outcomes)), np.nan)
    for curves, (_, held) in zip(by_fold, folds, strict=False):
        chances[:, held] = _chances(curves, outcomes.take(held), cuts)
    return np.maximum(chances, _LEAST_CHANCE)


def log_likelihoods(chances: Array, weights: Array) -> Array:
    """`[..., rows]`, for mixtures with `weights` (`[..., models]`) of `chances` (`[models, 2, rows]`)."""
    return np.log((weights @ chances[:, 0]) / (weights @ chances[:, 1]))


def _cuts(outcomes: Outcomes) -> Array:
    intervals = np.clip(outcomes.events // _EVENTS_AN_INTERVAL, 2, _MOST_INTERVALS)
    shares = np.arange(1, intervals + 1) / intervals
    return np.unique(np.quantile(outcomes.time[outcomes.event], 0.97 * shares, method="inverted_cdf"))


def _chances(curves: Curves, outcomes: Outcomes, cuts: Array) -> Array:
    outcomes, rows = outcomes.censored_after(cuts[-1]), np.arange(len(outcomes))
    survival = np.pad(curves.survival(cuts), ((0, 0), (1, 0)), constant_values=1)
    incidence = np.pad(curves.incidence(cuts), ((0, 0), (1, 0)))
    interval = np.minimum(np.searchsorted(cuts, outcomes.time, "left"), len(cuts) - 1)
    any_event, of_interest = -np.diff(survival)[rows, interval], np.diff(incidence)[rows, interval]
    censored = curves.survival(np.minimum(outcomes.time, cuts[-1])[:, None])[:, 0]
    chance = np.select([outcomes.event, outcomes.ended], [of_interest, any_event - of_interest], censored)
    if outcomes.entry is None:
        return np.array([chance, np.ones(len(rows))])
    reached = curves.survival(np.minimum(outcomes.entry, cuts[-1])[:, None])[:, 0]
    # Of its first interval, a row that enters late can end only in the part after its entry.
    share = np.clip((reached - survival[rows, interval + 1]) / np.maximum(any_event, _LEAST_CHANCE), 0, 1)
    return np.array([np.where(outcomes.ended, chance * share, chance), reached])
