"""Features that each give the outcome away."""

import numpy as np

from survdescent.core.errors import listing
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.checks import names
from survdescent.data.checks.association import later_by_chance, rank_correlation, ranks, spread_rows
from survdescent.data.checks.case import Case
from survdescent.data.checks.immortal_time import describe_waiting_time, find_waiting_time_flags
from survdescent.data.cohort import Cohort, Column

ENOUGH_ROWS = 20  # in fewer, a pattern may be chance
_ENOUGH_OF_EACH_STATUS = 5
_FEW_VALUES = 12  # a numeric column with no more may hold codes

# Set well above what a strong real predictor reaches, such as bilirubin in the Mayo PBC trial.
_STATUS_ERRORS_REMOVED = 0.75
_STATUS_AUC = 0.98
_TIME_CORRELATION = 0.95
_SHARE_COPYING_TIME = 0.2
_MOST_OF_EACH_STATUS = 2500  # more rows would add time, and no certainty


def leaking_feature(case: Case) -> str | None:
    reasons = outcome_leaks(case.cohort)
    if case.rows is not None:
        opening = case.cohort.take(slice(len(case.file.table.opening)))
        reasons = find_waiting_time_flags(opening.features, case.other_numbers, opening.outcomes) | reasons
    leaks = [f"{name!r} {reason}" for name, reason in reasons.items()]
    return f"{listing(leaks, 5)}. Keep only features that were known at baseline." if leaks else None


def later_endpoint(case: Case) -> str | None:
    """A feature that is named like an endpoint, and that goes with the status as one would."""
    features, event = case.cohort.features, case.cohort.outcomes.event
    found = [
        repr(column.name)
        for column, values in zip(features.columns, features.values.T, strict=True)
        if names.is_endpoint(column.name) and _goes_with_status(column, values, event)
    ]
    if not found:
        return None
    return (
        f"{listing(found)} may give the outcome away: it is named like an endpoint, and goes with the "
        "status. Keep only features that were known at baseline."
    )


def _goes_with_status(column: Column, values: Array, event: Array) -> bool:
    """Whether some level, or the rank of the values, is over three standard errors from no correlation."""
    filled = np.nan_to_num(values, nan=np.nanmin(values) - 1)
    parts = [filled] if column.levels is None else [filled == level for level in np.unique(filled)]
    return any(abs(rank_correlation(1.0 * part, 1.0 * event)) * np.sqrt(len(event)) > 3 for part in parts)


def outcome_leaks(cohort: Cohort) -> dict[str, str]:
    """The features that give the outcome away, each with a reason that reads after its name."""
    pairs = zip(cohort.features.columns, cohort.features.values.T, strict=True)
    reasons = {column.name: revealed_outcome(column, values, cohort.outcomes) for column, values in pairs}
    return {name: reason for name, reason in reasons.items() if reason}


def revealed_outcome(column: Column, values: Array, outcomes: Outcomes) -> str | None:
    if outcomes.entry is not None and np.array_equal(values, outcomes.entry):
        return None  # entry bounds the time, but it is known at baseline
    rarer = min(outcomes.events, len(outcomes) - outcomes.events)
    if (most := _MOST_OF_EACH_STATUS * len(outcomes) // max(rarer, 1)) < len(outcomes):
        rows = spread_rows(len(outcomes), most)
        values, outcomes = values[rows], outcomes.take(rows)
    rows = spread_rows(len(outcomes), _MOST_OF_EACH_STATUS)
    # With entry, age at baseline follows age at exit closely, and fairly.
    observed = outcomes.time if outcomes.entry is None else outcomes.time - outcomes.entry
    return (
        _reveals_status(column, values, outcomes.event)
        or (_reveals_status(column, values, outcomes.ended) if outcomes.competing_events else None)
        or _reveals_time(column, values[rows], observed[rows])
        or describe_waiting_time(column, values[rows], observed[rows])
        or _copies_exit(values[rows], outcomes.take(rows))
    )


def _copies_exit(values: Array, outcomes: Outcomes) -> str | None:
    present = ~np.isnan(values)
    if outcomes.entry is None or present.sum() < ENOUGH_ROWS:
        return None
    with_exit, with_entry = (
        abs(rank_correlation(values[present], t[present])) for t in (outcomes.time, outcomes.entry)
    )
    return (
        "gives the outcome away: it follows the time exactly" if with_exit > max(0.999, with_entry) else None
    )


def _reveals_status(column: Column, values: Array, event: Array) -> str | None:
    if not _has_both_statuses(event):
        return None
    missing = np.isnan(values)
    if agreement := _telling_agreement(missing.astype(int), event):
        return f"gives the outcome away: whether it is filled in tells the status of {agreement:.0%} of rows"
    distinct, codes = np.unique(values, return_inverse=True)
    is_coded = column.levels is not None or len(distinct) <= _FEW_VALUES
    if is_coded and (agreement := _telling_agreement(codes, event)):
        return f"gives the outcome away: its value tells the status of {agreement:.0%} of rows"
    known = event[~missing]
    if column.levels is None and _has_both_statuses(known):
        ranked = ranks(values[~missing])
        auc = 0.5 + abs(ranked[known].mean() - ranked[~known].mean()) / len(known)
        if auc >= _STATUS_AUC:
            return "gives the outcome away: it separates events from censored rows almost perfectly"
    return None


def _has_both_statuses(event: Array) -> bool:
    return len(event) >= ENOUGH_ROWS and min(event.sum(), (~event).sum()) >= _ENOUGH_OF_EACH_STATUS


def _telling_agreement(codes: Array, event: Array) -> float | None:
    """The share of rows with their level's usual status, if that removes most errors of a blind guess.

    A row does not vote for itself, or a column with many rare levels would seem to know everything.
    """
    margin = np.bincount(codes, weights=np.where(event, 1, -1))[codes]
    agreement = float(np.mean(np.where(event, margin, -margin) > 1))
    blind_error = min(event.mean(), 1 - event.mean())
    return agreement if 1 - agreement <= (1 - _STATUS_ERRORS_REMOVED) * blind_error else None


def _reveals_time(column: Column, values: Array, time: Array) -> str | None:
    present = ~np.isnan(values)
    values, time = values[present], time[present]
    if column.levels is not None or min(len(np.unique(values)), len(np.unique(time))) < ENOUGH_ROWS:
        return None
    correlation = rank_correlation(values, time)
    if abs(correlation) >= _TIME_CORRELATION:
        return f"gives the outcome away: it follows the time almost exactly (correlation {correlation:.2f})"
    # Another endpoint's time equals this one, in some unit, wherever neither event happened.
    positive = (values > 0) & (time > 0)
    if positive.sum() < 2 * ENOUGH_ROWS:
        return None
    log_values, log_time = np.log(values[positive]), np.log(time[positive])
    copies = _commonest_count(log_values - log_time)
    by_chance = _commonest_count(np.random.default_rng(0).permutation(log_values) - log_time)
    if copies - by_chance >= max(_SHARE_COPYING_TIME * len(log_time), ENOUGH_ROWS / 2):
        return f"gives the outcome away: it repeats the time in {copies / len(time):.0%} of its rows"
    # A short stay in hospital is never after the time either, but it says little unless its absence does.
    telling = max(15, (0.03 if present.mean() < 0.8 else 0.1) * len(time))
    if values.min() >= 0 and (values <= time).all() and later_by_chance(values, time) >= telling:
        return "gives the outcome away: it is never after the time, like something seen during follow-up"
    return None


def _commonest_count(log_ratios: Array) -> int:
    """The most ratios that lie within 0.2% of each other."""
    ordered = np.sort(log_ratios)
    return int((np.searchsorted(ordered, ordered + 0.002) - np.arange(len(ordered))).max())
