"""Read a table's outcome: each row's time, status and entry, and which rows have none."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array, Outcomes, merge_near_ties
from survdescent.data.checks.follow_up import usable_rows
from survdescent.data.cohort import NO_FOLLOW_UP, NO_OUTCOME, NOT_SELECTED
from survdescent.data.files.dates import holds_dates, read_dates
from survdescent.data.files.missing import blank_codes, codes_by_column
from survdescent.data.files.numbers import read_measurements
from survdescent.data.files.table import Table
from survdescent.data.reading import Reading
from survdescent.data.row_filter import filter_rows
from survdescent.data.statuses import Statuses, read_statuses
from survdescent.data.subject_rows import reduce_to_subjects

_IF_A_CODE = " If it means no value, name it with --missing."


@dataclass(frozen=True)
class OutcomeRows:
    """The outcomes of the `kept` rows of `whole`. `statuses`, `has_time` and `times` are of all its rows."""

    whole: Table
    reading: Reading  # with columns as the table spells them
    statuses: Statuses
    has_time: Array
    kept: Array
    outcomes: Outcomes
    excluded: dict[str, int]
    notes: dict[str, int]
    coded: dict[str, int]  # by column, the cells that held a declared code for no value
    times: dict[str, Array]  # by role, each time column as durations
    unreduced: Table  # `whole`, before each subject's rows were reduced to one

    @cached_property
    def table(self) -> Table:
        return self.whole.take(self.kept)


def read_outcome_rows(table: Table, reading: Reading) -> OutcomeRows:
    """Apply `where`, the missing-value codes and `subject`, in that order, and read the outcomes."""
    reading = _with_columns_found(table, reading)
    selected = filter_rows(table, reading.where)
    excluded = {NOT_SELECTED: len(table) - len(selected)}
    identifiers = {table.find(name) for name in (reading.group, reading.subject) if name}
    codes = codes_by_column(
        table, reading.missing, (name for name in table.columns if name not in identifiers)
    )
    unreduced, coded = blank_codes(selected, codes)
    table = _reduce_subjects(unreduced, reading) if reading.subject else unreduced
    times, units, notes = read_times(table, reading)
    statuses = read_statuses(table, reading)
    time = _select_exit_times(times, statuses)
    has_time = ~np.isnan(time)
    complete = np.flatnonzero(has_time & (statuses.levels.codes >= 0))
    if not len(complete):
        raise InputError(
            f"{table.source}: no row has both a time ({reading.time!r}) and a status ({reading.event!r})."
        )
    competing = statuses.rows_with("competing") if reading.competing_values else None
    outcomes = Outcomes(time, statuses.rows_with("event"), times.get("entry"), competing)
    outcomes = merge_near_ties(outcomes)
    kept = complete[usable_rows(outcomes.take(complete), table.source, table.row_labels[complete])]
    excluded |= {NO_OUTCOME: len(table) - len(complete), NO_FOLLOW_UP: len(complete) - len(kept)}
    note_counts = dict.fromkeys(notes, len(kept))
    if reading.subject:
        note = f"Rows were reduced to one per {reading.subject!r}, with its first features and last outcome"
        note_counts[note] = len(unreduced)
    return OutcomeRows(
        table,
        replace(reading, units={**reading.units, **units}),
        statuses,
        has_time,
        kept,
        outcomes.take(kept),
        {reason: rows for reason, rows in excluded.items() if rows},
        note_counts,
        coded,
        times,
        unreduced,
    )


def _select_exit_times(times: dict[str, Array], statuses: Statuses) -> Array:
    """`[rows]`. An event is never dated by the last contact, which may have been long before it."""
    time = times["time"]
    if "censor_time" not in times:
        return time
    censor_time = times["censor_time"]
    uses_time = statuses.rows_with("event") | (statuses.rows_with("competing") & ~np.isnan(time))
    return np.where(uses_time | np.isnan(censor_time), time, censor_time)


def _reduce_subjects(table: Table, reading: Reading) -> Table:
    # Rows are ordered without subtracting `start`, which a subject's later rows may omit or advance.
    times, _, _ = _read_time_columns(table, reading)
    statuses = read_statuses(table, reading)
    return reduce_to_subjects(table, reading, _select_exit_times(times, statuses), statuses)


def _with_columns_found(table: Table, reading: Reading) -> Reading:
    role_of: dict[str, str] = {}
    for role, name in reading.outcome_columns.items():
        if (other := role_of.setdefault(table.find(name), role)) != role:
            raise InputError(
                f"{table.source}: {table.find(name)!r} cannot be both the {other} and the {role} column."
            )
    return replace(reading, **{role: name for name, role in role_of.items()})  # type: ignore[arg-type]


def _read_time_columns(table: Table, reading: Reading) -> tuple[dict[str, Array], dict[str, str], bool]:
    """By role, the `[rows]` of each column of times. Then the columns' units, and whether they are dates."""
    names = {role: name for role, name in reading.outcome_columns.items() if role != "event"}
    dated = [name for name in names.values() if holds_dates(table, name)]
    if not dated:
        return *_read_durations(table, names), False
    if not reading.start:
        raise InputError(
            f"{table.source}, column {dated[0]!r} holds dates. Name the date on which follow-up began with "
            "--start, and durations are then in days."
        )
    return dict(zip(names, read_dates(table, [*names.values()], reading.date_order), strict=True)), {}, True


def read_times(table: Table, reading: Reading) -> tuple[dict[str, Array], dict[str, str], list[str]]:
    """By role, the `[rows]` of durations since `start`. Then the columns' units, and notes."""
    names = reading.outcome_columns
    times, units, dated = _read_time_columns(table, reading)
    origin = times.pop("start", 0.0)
    for role, values in times.items():
        if (early := values < origin).any():
            fault = f"is before its start ({reading.start!r})" if reading.start else f"is a negative {role}"
            raise InputError(
                f"{table.describe_cell(names[role], int(early.argmax()))} {fault.replace('censor_', '')}"
                f" ({early.sum():,} such in all). Correct it.{_IF_A_CODE}"
            )
    notes = [f"Time is {'the days' if dated else 'counted'} from {reading.start!r}"] if reading.start else []
    if reading.censor_time:
        notes.append(f"Rows without an event have their time in {reading.censor_time!r}")
    return {role: values - origin for role, values in times.items()}, units, notes


def _read_durations(table: Table, names: dict[str, str]) -> tuple[dict[str, Array], dict[str, str]]:
    read = {name: read_measurements(table, name, _IF_A_CODE) for name in names.values()}
    for name, column in read.items():
        if column.bounded.any():
            raise InputError(
                f"{table.describe_cell(name, int(column.bounded.argmax()))} is a bound, not a time. "
                "Give the last time at which the subject was seen, with the status at that time."
            )
    units = {name: column.unit for name, column in read.items() if column.unit}
    if len(set(units.values())) > 1:
        raise InputError(f"{table.source}: the outcome's columns differ in their units ({units}). Use one.")
    return {role: read[name].values for role, name in names.items()}, units
