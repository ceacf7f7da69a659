"""A cohort before it is split and encoded, whatever its source."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array, Outcomes, Rows

NO_OUTCOME = "no time or no status"
NOT_SELECTED = "a value that --where does not select"
NO_FOLLOW_UP = "an entry equal to their time"


@dataclass(frozen=True)
class Column:
    """A feature. A categorical one has `levels`, and its values are indices into them."""

    name: str
    levels: tuple[str, ...] | None = None

    def recoded(self, values: Array, levels: tuple[str, ...]) -> Array:
        """Its `values` as indices into other `levels`. One that is not among those becomes missing."""
        if self.levels == levels:
            return values
        codes = {level: code for code, level in enumerate(levels)}
        lookup = np.array([*(codes.get(level, np.nan) for level in self.levels or ()), np.nan])
        return lookup[np.nan_to_num(values, nan=-1).astype(int)]


@dataclass(frozen=True)
class Features:
    """`values` is `[rows, columns]` in float64, NaN where missing."""

    columns: tuple[Column, ...]
    values: Array

    def __len__(self) -> int:
        return len(self.values)

    @property
    def inputs(self) -> int:
        """Counting each level of a categorical feature."""
        return sum(len(column.levels) if column.levels else 1 for column in self.columns)

    def take(self, rows: Rows) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class ReadingRecord:
    """How a cohort was read, for its report. No text here holds a path, a count or one subject's value."""

    excluded: dict[str, int] = field(default_factory=dict)  # rows, by a reason that reads after "rows had"
    notes: dict[str, int] = field(default_factory=dict)  # rows, by a sentence on how their values were read
    accepted: dict[str, str] = field(default_factory=dict)  # by a check's name, the fault that was passed
    reading: dict[str, Any] = field(default_factory=dict)  # a `Reading`, with a role for every status

    @property
    def time_label(self) -> str:
        reading = self.reading
        return f"days from {reading['start']}" if "start" in reading else str(reading.get("time", "time"))


@dataclass(frozen=True)
class Cohort:
    features: Features
    outcomes: Outcomes
    groups: Array | None = None  # [rows] of integers; a group stays within one split
    truth: Curves | None = None  # known for simulated rows only
    record: ReadingRecord = field(default_factory=ReadingRecord)
    by: Features | None = None  # one column, within whose levels results are also shown
    source_rows: Array | None = None  # [rows]: places among a file's rows of data, from 0

    @property
    def dropped(self) -> int:
        """The rows of the source that are not used."""
        return sum(self.record.excluded.values())

    def take(self, rows: Rows) -> Self:
        return replace(
            self,
            features=self.features.take(rows),
            outcomes=self.outcomes.take(rows),
            groups=None if self.groups is None else self.groups[rows],
            by=None if self.by is None else self.by.take(rows),
            source_rows=None if self.source_rows is None else self.source_rows[rows],
            truth=self.truth and self.truth.take(rows),
        )
