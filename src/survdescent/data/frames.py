"""Features from a data frame. Columns of numbers are taken whole, and only the others are read as text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.cohort import Column, Features
from survdescent.data.feature_columns import check_levels, read_feature, read_stored_feature
from survdescent.data.files.table import Table, table_from_frame

_SOURCE = "The data frame"


def features_from_frame(frame: pd.DataFrame) -> Features:
    """Every column. Words and pandas categories have levels."""
    columns = [Column(name) for name in _names(frame).columns]
    as_text = ~_holds_numbers(frame)
    values = _numbers(frame, as_text)
    for position in np.flatnonzero(as_text).tolist():
        name = columns[position].name
        read = read_feature(_one_column(frame, position, name), name)
        check_levels(_SOURCE, read.column)
        columns[position], values[:, position] = read.column, read.values
    return Features(tuple(columns), values)


def stored_features(frame: pd.DataFrame, stored: Sequence[Column]) -> Features:
    """A model's columns, found by name. Levels that it has not seen follow the stored ones."""
    names = _names(frame)
    place = {name: position for position, name in enumerate(names.columns)}
    positions = [place[names.find(column.name)] for column in stored]
    if positions != list(range(frame.shape[1])):
        frame = frame.iloc[:, positions]
    as_text = ~_holds_numbers(frame) | np.array([column.levels is not None for column in stored], dtype=bool)
    columns, values = list(stored), _numbers(frame, as_text)
    for position in np.flatnonzero(as_text).tolist():
        read = read_stored_feature(_one_column(frame, position, stored[position].name), stored[position])
        columns[position], values[:, position] = read.column, read.values
    return Features(tuple(columns), values)


def _names(frame: pd.DataFrame) -> Table:
    """A table with the frame's names and no cells, in which to find them."""
    names = pd.Index([str(name).strip() for name in frame.columns])
    if names.has_duplicates:
        raise InputError(f"{_SOURCE} has two columns named {names[names.duplicated()][0]!r}. Rename one.")
    return Table(_SOURCE, dict.fromkeys(names), np.empty(0))


def _holds_numbers(frame: pd.DataFrame) -> Array:
    return np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)


def _numbers(frame: pd.DataFrame, as_text: Array) -> Array:
    """`[rows, columns]`, with 0 in the columns that are still to be read."""
    if as_text.any():
        values = np.zeros(frame.shape)
        values[:, ~as_text] = frame.iloc[:, ~as_text].to_numpy(np.float64, na_value=np.nan)
    else:
        values = frame.to_numpy(np.float64, na_value=np.nan, copy=True)
    if np.isinf(values).any():
        row, position = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{_SOURCE}, row {frame.index[row]}, column {frame.columns[position]!r}: "
            f"{values[row, position]} is not finite."
        )
    return values


def _one_column(frame: pd.DataFrame, position: int, name: str) -> Table:
    return table_from_frame(frame.iloc[:, position].to_frame(name).rename_axis([None] * frame.index.nlevels))
