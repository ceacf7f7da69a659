"""What a check looks at."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.cohort import Cohort
from survdescent.data.files.numbers import holds_numbers, read_measurements
from survdescent.data.files.table import Table

if TYPE_CHECKING:
    from survdescent.data.outcome_columns import OutcomeRows


@dataclass(frozen=True)
class Case:
    """A cohort before its checks. One from a file has its `rows`, with the columns that are not used too."""

    cohort: Cohort
    source: str  # how messages name it
    row_labels: Array  # [rows]
    rows: "OutcomeRows | None" = None

    @property
    def file(self) -> "OutcomeRows":
        """For the checks that run only on a file."""
        assert self.rows is not None
        return self.rows

    @property
    def other_names(self) -> list[str]:
        """The file's columns that have no role in the outcome."""
        outcome = self.file.reading.outcome_columns.values()
        return [name for name in self.file.table.columns if name not in outcome]

    @cached_property
    def other_numbers(self) -> dict[str, Array]:
        """Those of them that hold numbers, in the opening rows."""
        return self.numbers_in(self.file.table.opening)

    def numbers_in(self, table: Table) -> dict[str, Array]:
        numbers = {}
        for name in self.other_names:
            # A fault in a column matters only once the column is used.
            with suppress(InputError):
                if holds_numbers(table, name):
                    numbers[name] = read_measurements(table, name).values
        return numbers

    def advice(self, for_file: str, for_python: str) -> str:
        return for_python if self.rows is None else for_file
