"""The splits of a cross-validation, in which every row is tested and a group stays whole."""

import math

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.data.cohort import Cohort

DEFAULT_SPLITS = 5
_MOST_FOLDS = 10


def units_of(cohort: Cohort) -> Array:
    """`[rows]`, from 0: what is independent, which is each group or else each row."""
    if cohort.groups is None:
        return np.arange(len(cohort.outcomes))
    return np.unique(cohort.groups, return_inverse=True)[1]


def folds_by_round(splits: int, units: int) -> list[int]:
    """Each round tests every row once. More splits than one round has folds make further rounds.

    >>> folds_by_round(5, 200), folds_by_round(20, 200), folds_by_round(5, 3)
    ([5], [10, 10], [3, 3])
    """
    rounds = math.ceil(splits / min(_MOST_FOLDS, units))
    if units < min(splits, _MOST_FOLDS):
        return [units] * rounds
    return [len(part) for part in np.array_split(range(splits), rounds)]


def rows_by_split(cohort: Cohort, splits: int) -> list[Array]:
    """For each split, the numbers of the rows that it tests. It trains on all the others."""
    sizes = folds_by_round(splits, units_of(cohort).max() + 1)
    rounds = (deal(cohort, folds, seed) for seed, folds in enumerate(sizes))
    return [np.flatnonzero(fold == label) for fold in rounds for label in range(fold.max() + 1)]


def deal(cohort: Cohort, folds: int, seed: int) -> Array:
    """`[rows]`: each row's fold. Folds are alike in size, events and times.

    Folds that differed would have baselines that err against their own test rows, and so pooled
    predictions would rank patients worse than any one fold's model does.
    """
    random, outcomes, units = np.random.default_rng([seed, *b"folds"]), cohort.outcomes, units_of(cohort)
    size = np.bincount(units)
    keys = [np.bincount(units, values) for values in (outcomes.time, outcomes.ended, outcomes.event)]
    order = np.lexsort([random.random(len(size)), *keys, -size])
    fold, held = np.empty(len(size), dtype=int), np.zeros(folds)
    for first in range(0, len(order), folds):
        alike = order[first : first + folds]
        # The largest goes to the emptiest fold. Ties are broken at random.
        fold[alike] = (held + random.random(folds)).argsort()[: len(alike)]
        held[fold[alike]] += size[alike]
    return fold[units]
