"""Read a table's features: for a cohort, or as a saved model knows them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.cohort import Column, Features
from survdescent.data.files.dates import holds_dates
from survdescent.data.files.levels import (
    MAX_LEVELS,
    Levels,
    match_levels,
    read_categories,
    zeros_tell_codes_apart,
)
from survdescent.data.files.numbers import holds_numbers, read_measurements
from survdescent.data.files.table import Table

_FEW_VALUES = 12
_ADVICE = " Name a code for no value with --missing, or a column of categories with --categorical."


@dataclass(frozen=True)
class FeatureColumn:
    """A column's `[rows]` of values, with the rows that each note on how it was read concerns."""

    column: Column
    values: Array
    unit: str = ""
    notes: dict[str, int] = field(default_factory=dict)


def read_feature(table: Table, name: str, *, categorical: bool = False) -> FeatureColumn:
    """Numbers if the column mostly holds them, unless the user or the file declares categories."""
    name = table.find(name)
    if not categorical and table.is_text(name) and holds_dates(table, name):
        raise InputError(f"{table.source}, column {name!r} holds dates. Give a year or a duration instead.")
    if categorical or name in table.value_labels or not holds_numbers(table, name):
        return _categories(name, read_categories(table, name))
    if table.is_text(name) and zeros_tell_codes_apart(table, name):
        note = f"{name!r} was read as codes, since a final 0 tells some of them apart"
        return _categories(name, read_categories(table, name), {note: len(table)})
    read = read_measurements(table, name, _ADVICE)
    notes = {
        f"In {name!r}, a bound such as '<5' was read as its number": int(read.bounded.sum()),
        f"{name!r} was read as numbers in {read.unit!r}": int(
            (~np.isnan(read.values)).sum() * bool(read.unit)
        ),
    }
    return FeatureColumn(Column(name), read.values, read.unit, {note: n for note, n in notes.items() if n})


def _categories(name: str, levels: Levels, notes: dict[str, int] | None = None) -> FeatureColumn:
    values = np.where(levels.codes < 0, np.nan, levels.codes)
    return FeatureColumn(Column(name, levels.labels), values, notes=notes or {})


def check_levels(source: str, column: Column) -> None:
    if column.levels and len(column.levels) > MAX_LEVELS:
        raise InputError(
            f"{source}, column {column.name!r} has {len(column.levels):,} levels; the limit for a "
            f"categorical feature is {MAX_LEVELS}. Merge rare levels, or leave it out."
        )


def read_subgroups(table: Table, name: str) -> Features:
    """One column by which to show results. A few different numbers are taken as its levels."""
    read = read_feature(table, name)
    if len(np.unique(read.values[~np.isnan(read.values)])) <= _FEW_VALUES:
        read = read_feature(table, name, categorical=True)
    check_levels(table.source, read.column)
    return stack([read], len(table))


def read_features(table: Table, columns: Sequence[Column]) -> Features:
    """A saved model's `columns`, found by name. Levels that it has not seen follow the stored ones."""
    # One column at a time, so that a large file's values are never held twice.
    values, found = np.empty((len(table), len(columns))), []
    for place, column in enumerate(columns):
        feature = read_stored_feature(table, column)
        values[:, place] = feature.values
        found.append(feature.column)
    return Features(tuple(found), values)


def read_stored_feature(table: Table, stored: Column) -> FeatureColumn:
    if stored.levels is not None:
        return _categories(stored.name, match_levels(table, stored.name, stored.levels))
    return FeatureColumn(stored, read_measurements(table, stored.name).values)


def stack(read: Sequence[FeatureColumn], rows: int) -> Features:
    values = np.column_stack([feature.values for feature in read]) if read else np.empty((rows, 0))
    return Features(tuple(feature.column for feature in read), values)
