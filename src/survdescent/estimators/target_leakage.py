"""The check that no column of `X` is a copy of the outcome, in any unit or coding.

A cohort file gets further checks, which can mistake a valid feature and take longer than a Cox fit.
"""

import numpy as np
import pandas as pd

from survdescent.core.errors import InputError, listing
from survdescent.core.outcomes import Array
from survdescent.data.checks.association import spread_rows
from survdescent.data.cohort import Cohort, Column

# In fewer rows, a feature could follow the outcome by chance.
_MIN_ROWS = 30
_MAX_SAMPLE_ROWS = 2000
# Rounding a copy of the time lowers its rank correlation to about this.
_ROUNDED_COPY_CORRELATION = 0.98
_EXACT_COPY_CORRELATION = 1 - 1e-9
# Of each status: the rows that repeat the level of an earlier row.
_MIN_REPEATED_ROWS = 5


def reject_target_leakage(cohort: Cohort) -> None:
    sample = cohort.take(spread_rows(len(cohort.outcomes), _MAX_SAMPLE_ROWS))
    outcomes = sample.outcomes
    entry = np.zeros(len(outcomes)) if outcomes.entry is None else outcomes.entry
    targets = np.column_stack([outcomes.time - entry, outcomes.time, outcomes.event, entry])
    with_duration, with_time, with_event, with_entry = _correlate_ranks(sample.features.values, targets).T
    # Age at entry follows age at exit closely, and is known at baseline.
    copies_time = (with_duration > _ROUNDED_COPY_CORRELATION) | (with_time > _EXACT_COPY_CORRELATION)
    copies = {
        "time": copies_time & (with_entry <= _EXACT_COPY_CORRELATION),
        "event": with_event > _EXACT_COPY_CORRELATION,
    }
    leaks = [
        f"{cohort.features.columns[index].name!r} is a function of y's {target}"
        for target, is_copy in copies.items()
        for index in np.flatnonzero(is_copy)
    ]
    statuses = [outcomes.event, outcomes.ended] if outcomes.competing_events else [outcomes.event]
    leaks = leaks or [
        f"{column.name!r} determines y's event, by its level or by whether it is missing"
        for column, values in zip(sample.features.columns, sample.features.values.T, strict=True)
        if any(_determines_status(column, values, status) for status in statuses)
    ]
    if leaks:
        raise InputError(
            f"X has target leakage: {listing(leaks)}. Keep only features that were known at baseline. "
            "If the data are right as they are, give accept=['leak']."
        )


def _determines_status(column: Column, values: Array, status: Array) -> bool:
    """Whether no level occurs under both statuses, as with a cause of death or a time to death.

    A missing value is a level, and all values of a numeric column are another.
    """
    levels = np.isnan(values) if column.levels is None else np.nan_to_num(values, nan=-1)
    if len(status) < _MIN_ROWS or (levels == levels[0]).all():
        return False
    with_status = np.unique(levels[status])
    without_status = np.unique(levels[~status])
    repeat_count = min(status.sum() - len(with_status), (~status).sum() - len(without_status))
    return bool(repeat_count >= _MIN_REPEATED_ROWS and not np.isin(with_status, without_status).any())


def _correlate_ranks(features: Array, targets: Array) -> Array:
    """`[features, targets]`: the absolute correlation of ranks, in the rows where the feature is present.

    It is 0 for a constant, and for a feature with under `_MIN_ROWS` values.
    """
    is_present = 1.0 * ~np.isnan(features)
    counts = is_present.sum(0)[:, None]
    feature_ranks = np.nan_to_num(pd.DataFrame(features).rank().to_numpy() - (counts.T + 1) / 2)
    target_ranks = pd.DataFrame(targets).rank().to_numpy()
    target_squares = is_present.T @ target_ranks**2 - (is_present.T @ target_ranks) ** 2 / counts.clip(1)
    norms = np.sqrt((feature_ranks**2).sum(0)[:, None] * target_squares.clip(0))
    is_defined = (norms > 0) & (counts >= _MIN_ROWS)
    return np.divide(abs(feature_ranks.T @ target_ranks), norms, out=np.zeros_like(norms), where=is_defined)
