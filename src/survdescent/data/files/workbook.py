"""A table from an Excel or OpenDocument workbook."""

import datetime
import io
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from survdescent.core.errors import InputError, counted
from survdescent.data.files import workbook_decoder
from survdescent.data.files.expansion import DecoderError, ExpansionLimit
from survdescent.data.files.layout import OPENING_ROWS, Row, find_header, table_under
from survdescent.data.files.table import Table, check_size, number_cells
from survdescent.data.files.workbook_decoder import CellRange, Position

_DURATION_TYPES = {datetime.time, datetime.timedelta}


def read_workbook(source: str, raw: bytes, limit: ExpansionLimit) -> Table:
    """The first visible sheet that holds a table."""
    try:
        if raw.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(raw)).infolist()
            limit.check_decoded_size(sum(member.file_size for member in members))
        sheet = limit.run_decoder(workbook_decoder, raw, OPENING_ROWS)
    except (DecoderError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source} is not a readable workbook ({error}). Save it again, without a password."
        ) from error
    if "error" in sheet:
        raise InputError(f"{source}: {sheet['error']}")
    source = f"{source} (sheet {sheet['name']!r})"
    rows = sheet["rows"]
    written = ((number, cells) for number, cells in enumerate(rows, 1) if cells.count("") < len(cells))
    header = find_header(source, (Row(number, [*map(_text, cells)]) for number, cells in written))
    body = rows[header.last_number :]
    check_size(source, rows=len(body))
    _fill_merged_ranges(
        rows, [cells for cells in sheet["merged"] if cells[0][0] >= header.last_number], limit
    )
    columns = [_column(cells) for cells in zip(*body, strict=True)]
    note = f"the first table in {sheet['sheet_count']} sheets" if sheet["sheet_count"] > 1 else "a workbook"
    numbers = header.last_number + 1 + np.arange(len(body))
    table = table_under(source, header, header.row.fields, columns, numbers, [note])
    uncalculated = [position for position in sheet["uncalculated"] if position[0] >= header.last_number]
    return table.disable_columns(_describe_uncalculated(header.row.fields, uncalculated))


def _fill_merged_ranges(rows: list[list[Any]], ranges: Sequence[CellRange], limit: ExpansionLimit) -> None:
    """Copy each range's value, which only its first cell stores, to its other cells."""
    byte_count = 0
    cell_count = 0
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]) or (value := rows[top][left]) == "":
            continue
        if left == 0 < right and rows[top].count("") == len(rows[top]) - 1:
            continue  # a note or a section title across the table
        range_rows = rows[top : bottom + 1]
        width = len(rows[top][left : right + 1])
        cell_count += len(range_rows) * width
        byte_count += len(range_rows) * width * len(str(value).encode())
        limit.check_decoded_size(byte_count, cell_count)
        for cells in range_rows:
            cells[left : left + width] = [value] * width


def _describe_uncalculated(names: Sequence[str], positions: Sequence[Position]) -> dict[str, str]:
    """By column name, why a column with formulas at these `positions` cannot be used."""
    rows_by_name: dict[str, list[int]] = {}
    for row, column in positions:
        if column < len(names) and names[column]:
            rows_by_name.setdefault(names[column], []).append(row + 1)
    return {
        name: f"has {counted(len(rows), 'formula')} without a stored value, first in row {rows[0]}. Open the "
        "workbook in a spreadsheet program and save it, which stores the values."
        for name, rows in rows_by_name.items()
    }


def _column(cells: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers, so that only text can leave a decimal mark in doubt."""
    types = set(map(type, cells))
    if types == {str}:
        return pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
    if types & _DURATION_TYPES:
        cells = [*map(_convert_duration_to_days, cells)]
    numbers = [np.nan if cell == "" else cell for cell in cells]
    if set(map(type, numbers)) <= {float, int}:
        return number_cells(np.array(numbers, dtype=np.float64))
    return pa.array(map(_text, cells), pa.string())


def _convert_duration_to_days(cell: Any) -> Any:
    """Days are what a spreadsheet stores under a time format. Other cells are returned unchanged."""
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return cell / datetime.timedelta(days=1) if isinstance(cell, datetime.timedelta) else cell


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
