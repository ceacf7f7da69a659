"""Find the table among the rows of a text file or a sheet: its header, its body, and what is neither."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from statistics import median_low
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.files.missing import MISSING_AMONG_NUMBERS
from survdescent.data.files.table import Table, check_size, fold, name_columns

OPENING_ROWS = 200  # the header is looked for among these
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_SUMMARY_LABELS = {"total", "totals", "grand total", "sum", "mean", "average"}


class Row(NamedTuple):
    number: int
    fields: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(field.strip()) for field in self.fields)

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.fields))

    @property
    def is_comment(self) -> bool:
        return self.fields[0].startswith("#")

    @property
    def has_number(self) -> bool:
        return any(_NUMBER.fullmatch(field.strip()) for field in self.fields)


class Header(NamedTuple):
    row: Row
    last_number: int  # of any further rows of names, units or codes under it
    below: list[Row]  # the opening rows of the body


def find_header(source: str, rows: Iterable[Row]) -> Header:
    opening = list(islice((row for row in rows if not row.is_blank), OPENING_ROWS))
    if not opening:
        raise InputError(f"{source} is empty.")
    check_size(source, columns=max(row.filled for row in opening))
    names = _row_of_names(opening)
    below = [row for row in opening if row.number > names.number]
    further = list(takewhile(lambda row: _describes_columns(row, below), below))
    return Header(names, (further or [names])[-1].number, below[len(further) :])


def _row_of_names(opening: list[Row]) -> Row:
    """The fullest row of words above the first row of data. Titles are narrower than the table."""
    usual = median_low([row.filled for row in opening[len(opening) // 2 :]])
    wide = [row for row in opening if 2 * row.filled > usual]
    uncommented = [row for row in wide if not row.is_comment] or wide
    first_data = next((row for row in uncommented if row.has_number), None)
    if first_data is None:
        return uncommented[0]
    above = [row for row in wide if row.number < first_data.number and not row.has_number]
    return max(above, key=lambda row: (not row.is_comment, row.filled), default=uncommented[0])


def _describes_columns(row: Row, body: list[Row]) -> bool:
    """Whether `row` has no number, and words above several columns of numbers. A row of `NA` is a subject."""
    if row.has_number:
        return False
    data = [other.fields for other in body if len(other.fields) == len(row.fields) and other.has_number]
    words_above_numbers = [
        position
        for position, field in enumerate(row.fields)
        if fold(field) not in MISSING_AMONG_NUMBERS
        and re.match(r"[^\d<>≤≥]", field.strip())
        and 2 * sum(bool(_NUMBER.fullmatch(fields[position].strip())) for fields in data) > len(data)
    ]
    # One unit is enough where the other columns have only dashes, which a subject's row would not.
    word_count = sum(bool(field.strip("-–— ")) for field in row.fields)
    return len(words_above_numbers) > 1 or len(words_above_numbers) == word_count == 1 < row.filled


def table_under(
    source: str,
    header: Header,
    names: Sequence[str],
    columns: Sequence[pa.Array],
    row_numbers: Array,
    notes: Sequence[str],
    separator: str | None = None,
) -> Table:
    """The table of the body's `columns`. `notes` say how they were read."""
    first, last = header.row.number, header.last_number
    if not header.below:
        raise InputError(f"{source} has a header (row {first}) but no rows below it.")
    further = f", and the rows to {last} only describe the columns" if last > first else ""
    notes = (*notes, f"the header is row {first}{further}")
    named, duplicates = name_columns(names, columns)
    table = Table(source, named, row_numbers, separator, notes).disable_columns(duplicates)
    _refuse_summary_row(table.without_blank_rows())
    return table


def _refuse_summary_row(table: Table) -> None:
    name = next(iter(table.columns))
    cells = table.cells(name)
    label = cells[-1].as_py()
    if fold(label).rstrip(":") in _SUMMARY_LABELS and pc.sum(pc.equal(cells, label)).as_py() == 1:
        raise InputError(f"{table.describe_cell(name, len(table) - 1)} starts a summary row. Remove it.")
