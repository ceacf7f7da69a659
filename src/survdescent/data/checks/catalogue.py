"""Every check, in the order in which they run, and how a cohort passes them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from survdescent.core.errors import InputError, nearest_hint
from survdescent.core.outcomes import Array
from survdescent.data.checks import (
    censoring,
    codes,
    follow_up,
    joint_leak,
    leaks,
    status,
    subjects,
    time_scale,
)
from survdescent.data.checks.case import Case
from survdescent.data.checks.frequency_table import find_frequency_table
from survdescent.data.cohort import NO_FOLLOW_UP, Cohort


@dataclass(frozen=True)
class Check:
    """`find` gives a fault's cause and its remedy, or None. A report says `fault` if it is accepted."""

    find: Callable[[Case], str | None]
    fault: str


def _leak(case: Case) -> str | None:
    return leaks.leaking_feature(case) or joint_leak.leaking_combination(case)


# These apply to a file on which a saved model is scored too. Nothing is fitted to that, and its features
# are the model's.
OUTCOME_CHECKS = {
    "reversed_flag": Check(status.reversed_flag, "A status of 1 may mean that there was no event."),
    "dropped_by_status": Check(status.dropped_by_status, "Whether a row was dropped depends on its status."),
    "event_time_apart": Check(status.event_time_apart, "Another column seems to hold the events' times."),
    "start_stop": Check(subjects.start_stop, "Rows seem to be intervals of one subject's follow-up."),
    "stacked_endpoints": Check(subjects.stacked_endpoints, "Rows seem to belong to different endpoints."),
    "repeated_subjects": Check(subjects.repeated_subjects, "Some subjects seem to have several rows."),
    "repeated_rows": Check(subjects.repeated_rows, "More rows are identical than chance would give."),
    "frequency_table": Check(find_frequency_table, "A column seems to count the subjects of each row."),
    "time_code": Check(codes.time_code, "A time looks like a code for no value."),
    "status_decides_time": Check(censoring.find_time_set_by_status, "The status seems to decide the time."),
    "events_after_closing": Check(
        censoring.find_events_after_closing, "Some events come after their row's censoring time."
    ),
    "time_is_date": Check(time_scale.time_is_date, "The times look like dates."),
    "unused_entry": Check(
        time_scale.unused_entry, "A column looks like delayed entry, and is not used as it."
    ),
    "risk_gap": Check(follow_up.risk_gap, "For a while nobody is at risk."),
}
CHECKS = OUTCOME_CHECKS | {
    "few_events": Check(follow_up.few_events, "The competing event is too rare to model."),
    "missing_code": Check(codes.missing_code, "A feature's value looks like a code for no value."),
    "leak": Check(_leak, "Features seem to give the outcome away."),
    "later_endpoint": Check(leaks.later_endpoint, "A feature seems to be known only after follow-up."),
}
# These need no file, and cost little beside a fit. Repeated rows pass, since a bootstrap has them.
PYTHON_CHECKS = ("time_code", "status_decides_time", "risk_gap", "few_events", "missing_code")


def passed(case: Case, accept: Collection[str] = (), names: Collection[str] = tuple(CHECKS)) -> Cohort:
    """The cohort, with the faults that were accepted in its record. Any other fault is refused."""
    for name in accept:
        if name not in CHECKS:
            raise InputError(
                f"There is no check {name!r} to accept.{nearest_hint(name, CHECKS)} "
                f"The checks are {', '.join(CHECKS)}."
            )
    cohort, accepted = case.cohort, {}
    for name in names:
        if (found := CHECKS[name].find(case)) is None:
            continue
        if name not in accept:
            how = case.advice(f"--accept {name} (accept: [{name}] in a config file)", f"accept=[{name!r}]")
            raise InputError(f"{case.source}: {found} If the data are right as they are, give {how}.")
        accepted[name] = CHECKS[name].fault
    if not cohort.outcomes.events:
        holds = f" The status holds {case.rows.statuses.tally()}." if case.rows else ""
        raise InputError(
            f"{case.source} has no events: all {len(cohort.outcomes):,} rows with an outcome are without "
            f"one.{holds}"
        )
    return replace(cohort, record=replace(cohort.record, accepted=cohort.record.accepted | accepted))


def checked_cohort(cohort: Cohort, accept: Collection[str] = (), row_labels: Array | None = None) -> Cohort:
    """A cohort from Python, without the rows that were never at risk. `accept` may also be `"all"`."""
    accept = [accept] if isinstance(accept, str) else accept
    labels = np.arange(len(cohort.outcomes)) if row_labels is None else np.asarray(row_labels)
    usable = follow_up.usable_rows(cohort.outcomes, "The data", labels)
    if not usable.all():
        excluded = cohort.record.excluded | {NO_FOLLOW_UP: int((~usable).sum())}
        cohort, labels = cohort.take(usable), labels[usable]
        cohort = replace(cohort, record=replace(cohort.record, excluded=excluded))
    case = Case(cohort, "The data", labels)
    return passed(case, (), ()) if "all" in accept else passed(case, accept, PYTHON_CHECKS)
