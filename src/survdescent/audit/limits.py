"""The cohorts that an audit refuses. `inspect` asks too, so this imports nothing heavy."""

import numpy as np

from survdescent.audit.folds import DEFAULT_SPLITS, rows_by_split, units_of
from survdescent.core.errors import InputError
from survdescent.data.cohort import Cohort

LEAST_EVENTS = 10
LEAST_GROUPS = 3
MOST_INPUTS = 5000
MOST_VALUES = 100_000_000
_LEAST_TRAINING_EVENTS = 5


def check_audit_size(rows: int, inputs: int, where: str) -> None:
    if inputs > MOST_INPUTS or rows * inputs > MOST_VALUES:
        raise InputError(
            f"{where} has {rows:,} rows and {inputs:,} inputs, counting a category's levels. "
            f"An audit takes at most {MOST_INPUTS:,} inputs and {MOST_VALUES:,} values. Use fewer features."
        )


def check_auditable(cohort: Cohort, where: str, splits: int = DEFAULT_SPLITS) -> None:
    """`where` names the cohort in the refusal."""
    outcomes, features = cohort.outcomes, cohort.features
    check_audit_size(len(outcomes), features.inputs, where)
    if outcomes.events < LEAST_EVENTS:
        raise InputError(
            f"{where} has {outcomes.events} events, too few to split. An audit needs at least {LEAST_EVENTS}."
        )
    if features.columns and not (np.fmax.reduce(features.values) > np.fmin.reduce(features.values)).any():
        raise InputError(f"{where}: no feature takes two values, so there is nothing to predict from.")
    first, last = np.percentile(outcomes.time[outcomes.event], [10, 90])
    if first == last:
        raise InputError(f"{where} has too few events at distinct times: nearly all are at {first:.10g}.")
    if (groups := units_of(cohort).max() + 1) < LEAST_GROUPS:
        raise InputError(
            f"{where} has {groups} groups, too few to split. An audit needs at least {LEAST_GROUPS}."
        )
    left = outcomes.events - max(outcomes.event[rows].sum() for rows in rows_by_split(cohort, splits))
    if left < _LEAST_TRAINING_EVENTS:
        raise InputError(
            f"{where} has its events in too few groups: one split would train on {left} of them, "
            f"and at least {_LEAST_TRAINING_EVENTS} are needed."
        )
