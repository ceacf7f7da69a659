"""Follow-up that cannot be, or that no model can learn from."""

import numpy as np

from survdescent.core.errors import InputError, counted
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.checks.case import Case

LEAST_COMPETING_EVENTS = 5


def usable_rows(outcomes: Outcomes, source: str, row_labels: Array) -> Array:
    """`[rows]`: all but those that leave as they enter. An impossible row is refused, and never accepted."""
    time, entry = outcomes.time, outcomes.entry
    faults = {"the time is missing or not finite": ~np.isfinite(time), "the time is negative": time < 0}
    if entry is not None:
        faults |= {
            "the entry is missing (give 0 for a subject who was observed from the start)": np.isnan(entry),
            "the entry is negative": entry < 0,
            "the entry is after the time": entry > time,
        }
    if outcomes.competing is not None:
        faults["both the event and a competing event are marked"] = outcomes.event & outcomes.competing
    for fault, rows in faults.items():
        if rows.any():
            others = f", as in {rows.sum() - 1:,} more" if rows.sum() > 1 else ""
            raise InputError(f"{source}, row {row_labels[rows.argmax()]}: {fault}{others}. Correct it.")
    usable = np.ones(len(time), dtype=bool) if entry is None else entry < time
    if not usable.any():
        raise InputError(f"{source}: no row has any time at risk.")
    return usable


def risk_gap(case: Case) -> str | None:
    """Nothing is known of the hazard while nobody is at risk, so no curve can cross that time."""
    outcomes = case.cohort.outcomes
    if outcomes.entry is None:
        return None
    order = outcomes.entry.argsort()
    entries, followed_to = outcomes.entry[order], np.maximum.accumulate(outcomes.time[order])
    gaps = np.flatnonzero((entries[1:] > followed_to[:-1]) & (followed_to[:-1] > outcomes.origin))
    if not len(gaps):
        return None
    first = gaps[0]
    return (
        f"nobody is at risk from time {followed_to[first]:g} to {entries[first + 1]:g}, so survival across "
        f"that gap is unknown. {len(entries) - first - 1:,} of {len(entries):,} rows enter after it, first "
        f"row {case.row_labels[order[first + 1]]}. Keep the rows on one side of it."
    )


def few_events(case: Case) -> str | None:
    count = case.cohort.outcomes.competing_events
    if not 0 < count < LEAST_COMPETING_EVENTS:
        return None
    remedy = case.advice("Name its status with --censored-value instead.", "Count them as censored.")
    return (
        f"the competing event happens in {counted(count, 'row')}, too few to model: "
        f"at least {LEAST_COMPETING_EVENTS} are needed. {remedy}"
    )
