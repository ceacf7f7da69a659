"""Folds within an estimator's training rows, on which it stops and weighs its parts."""

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.cohort import Cohort

# For each fold, the rows that train and the rows that are held out.
Folds = list[tuple[Array, Array]]

FOLDS = 5


def inner_folds(cohort: Cohort, seed: int, count: int = FOLDS) -> Folds:
    """Stratified by status. Groups stay whole, unless there are too few to give every fold events."""
    outcomes, random = cohort.outcomes, np.random.default_rng([seed, *b"folds"])
    if outcomes.events < count:
        raise InputError(f"There are {outcomes.events} events. Stopping on held-out rows needs {count}.")
    group = np.arange(len(outcomes))
    if cohort.groups is not None and len(np.unique(cohort.groups[outcomes.event])) >= count:
        group = np.unique(cohort.groups, return_inverse=True)[1]
    events, ended = np.bincount(group, outcomes.event), np.bincount(group, outcomes.ended)
    dealt = np.lexsort((random.random(len(events)), -ended, -events))
    fold = (dealt.argsort() % count)[group]
    return [(np.flatnonzero(fold != held), np.flatnonzero(fold == held)) for held in range(count)]
