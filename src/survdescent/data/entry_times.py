"""The entry times of rows that have no outcome, for predictions that are conditional on them."""

from dataclasses import replace

import pandas as pd

from survdescent.core.outcomes import Array
from survdescent.data.files.table import Table, fold, table_from_frame
from survdescent.data.outcome_columns import read_times
from survdescent.data.reading import Reading


def read_entries(table: Table, reading: Reading) -> Array | None:
    """`[rows]` of entry times, NaN where missing. None unless the table has the column `reading.entry`."""
    if not reading.entry or not table.has(reading.entry):
        return None
    times, _, _ = read_times(table, replace(reading, time="", event="", censor_time=None))
    return times["entry"]


def read_frame_entries(frame: pd.DataFrame, reading: Reading) -> Array | None:
    """`read_entries` for a data frame. Only the columns or index levels that it reads are converted."""
    names = {fold(name) for name in (reading.entry, reading.start) if name}
    frame = frame.reset_index(
        [name for name in frame.index.names if name and fold(str(name)) in names and name not in frame]
    )
    is_needed = [fold(str(name)) in names for name in frame.columns]
    return read_entries(table_from_frame(frame.loc[:, is_needed]), reading) if any(is_needed) else None
