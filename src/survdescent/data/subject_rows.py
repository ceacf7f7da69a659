"""Reduce a table of repeated measurements to one row per subject."""

from dataclasses import replace

import numpy as np
import pandas as pd

from survdescent.core.errors import InputError, counted
from survdescent.core.outcomes import Array
from survdescent.data.checks import names
from survdescent.data.files.dates import holds_dates, read_dates
from survdescent.data.files.levels import read_spellings
from survdescent.data.files.missing import NOT_KNOWN
from survdescent.data.files.numbers import holds_numbers, read_measurements
from survdescent.data.files.table import Table
from survdescent.data.reading import Reading
from survdescent.data.statuses import Statuses


def read_subject_codes(table: Table, name: str) -> Array:
    """`[rows]` of integers, equal where the identifier is. A missing one gets a unique negative code."""
    spellings = read_spellings(table, name)
    is_missing = np.array([label.casefold() in NOT_KNOWN for label in spellings.labels])[spellings.codes]
    return np.where(is_missing, -1 - np.arange(len(table)), spellings.codes)


def reduce_to_subjects(table: Table, reading: Reading, time: Array, statuses: Statuses) -> Table:
    """Each subject's first row, with the time and status of its last. `time` is `[rows]`, NaN if missing."""
    assert reading.subject
    subject = read_subject_codes(table, reading.subject)
    if (is_missing := subject < 0).any():
        raise InputError(
            f"{table.describe_cell(reading.subject, int(is_missing.argmax()))} identifies no subject "
            f"({counted(int(is_missing.sum()), 'row')} in all). --subject needs an identifier in every row."
        )
    status = statuses.levels.codes
    ended = statuses.rows_with("event") | statuses.rows_with("competing")
    order = _sort_visits(table, reading, subject, time)
    first_rows = order[np.unique(subject[order], return_index=True)[1]]
    # An event outranks a tied or undated visit, and a complete outcome outranks an incomplete one.
    is_complete = (status >= 0) & ~np.isnan(time)
    ranked = order[np.lexsort((is_complete[order], ended[order]))][::-1]
    last_rows = ranked[np.unique(subject[ranked], return_index=True)[1]]

    first_event_time = pd.Series(np.where(ended, time, np.nan)).groupby(subject).transform("min").to_numpy()
    is_conflict = (ended | (time > first_event_time)) & (status != status[last_rows[subject]])
    if is_conflict.any():
        raise InputError(
            f"{table.describe_cell(reading.subject, int(is_conflict.argmax()))} has rows with another status "
            f"after an event ({counted(len(np.unique(subject[is_conflict])), 'subject')} in all), so its "
            "last row does not give its outcome. Select one endpoint or episode with --where. If the rows "
            "are separate units, such as two eyes, use --group instead of --subject."
        )
    reduced = table.take(first_rows)
    outcome_names = filter(None, (reading.time, reading.event, reading.censor_time))
    outcome_columns = {name: table.columns[name].take(last_rows) for name in outcome_names}
    return replace(reduced, columns=reduced.columns | outcome_columns)


def _sort_visits(table: Table, reading: Reading, subject: Array, time: Array) -> Array:
    """Row indices by time, then visit, then file order. A row without a time follows the one above it."""
    keys = [time]
    for name in filter(names.is_visit, table.columns):
        if holds_dates(table, name):
            keys += read_dates(table, [name], reading.date_order)
        elif holds_numbers(table, name):
            keys.append(read_measurements(table, name).values)
    filled = pd.DataFrame(np.column_stack(keys)).groupby(subject).ffill().fillna(-np.inf)
    return np.lexsort(filled.to_numpy().T[::-1])
