"""Decode one sheet of a workbook. Runs in its own process: see `ExpansionLimit.run_decoder`."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from typing import IO, Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

Position = tuple[int, int]  # row and column indices, from 0
CellRange = tuple[Position, Position]  # inclusive

_CELL_WITH_VALUE = re.compile(rb'c r="([A-Z]+[0-9]+)"[^>/]*>(?!</)')
# A formula's end tag or empty tag, then no value or an empty one. A string result may be empty.
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'c r="([A-Z]+)([0-9]+)"(?:(?!t="str")[^>])*>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*'
    rb"(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></|</(?:\w+:)?c>)"
)
_FORMULA_TAG = re.compile(rb"[<:]f[ >/]")
_ODS_ANNOTATION = re.compile(rb"-spanned=|:formula=")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_MAX_EMPTY_CELLS = 2_000_000
_MAX_CELLS_PER_VALUE = 50
_BLOCK_BYTES = 1 << 22


def decode_file(raw: bytes, opening_row_count: int) -> dict[str, Any]:
    """The first visible sheet that holds a table, or the cause of its rejection under `error`."""
    archive = zipfile.ZipFile(io.BytesIO(raw)) if raw.startswith(b"PK") else None
    is_ods = archive is not None and "content.xml" in archive.namelist()
    decoded: dict[str, Any] = {"name": "", "rows": [], "merged": [], "uncalculated": []}
    with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as workbook:
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or sheets
        for name in (sheet.name for sheet in visible):
            decoded = {"name": name} | ({} if archive is None or is_ods else _scan_xlsx_sheet(archive, name))
            if "error" in decoded:
                return decoded
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if archive and is_ods:
                decoded |= _scan_ods_sheet(archive.read("content.xml"), name)
            else:
                decoded["merged"] = sheet.merged_cell_ranges
            decoded["rows"] = [*map(_replace_errors, rows)]
            # A cover note has one cell per row.
            if sum(len(cells) - cells.count("") > 1 for cells in rows[:opening_row_count]) > 1:
                break
    return {"uncalculated": [], "sheet_count": len(visible)} | decoded


def _replace_errors(cells: list[Any]) -> list[Any]:
    if CellError not in set(map(type, cells)):
        return cells
    return [cell.value if isinstance(cell, CellError) else cell for cell in cells]


def _scan_xlsx_sheet(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    """Find formulas without a stored value, and stray values up to which the library would allocate cells."""
    value_count = 0
    last_row = 0
    last_column = b""
    uncalculated: list[Position] = []
    with archive.open(_find_sheet_path(archive, name)) as xml:
        for block in _read_row_blocks(xml):
            if _FORMULA_TAG.search(block):
                formulas = _FORMULA_WITHOUT_VALUE.findall(block)
                uncalculated += [(int(row) - 1, _parse_column(column) - 1) for column, row in formulas]
            if cells := _CELL_WITH_VALUE.findall(block):
                value_count += len(cells)
                last_row = max(last_row, int(re.sub(rb"\D", b"", cells[-1])))
                columns = set(b" ".join(cells).translate(None, b"0123456789").split())
                last_column = max({last_column, *columns}, key=_parse_column)
    if last_row * _parse_column(last_column) > max(_MAX_EMPTY_CELLS, _MAX_CELLS_PER_VALUE * value_count):
        return {
            "error": f"a sheet has {value_count:,} values, but they reach to cell {last_column.decode()}"
            f"{last_row}. Delete the stray cells that lie far outside the table."
        }
    return {"uncalculated": uncalculated}


def _find_sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == name)
    relationship_id = next(value for key, value in attributes.items() if key.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(item.attrib["Target"] for item in relationships if item.get("Id") == relationship_id)
    path = "xl/" + target.removeprefix("/").removeprefix("xl/")
    return next(member for member in archive.namelist() if member.casefold() == path.casefold())


def _read_row_blocks(xml: IO[bytes]) -> Iterator[bytes]:
    """Blocks that each end with a whole row."""
    remainder = b""
    while block := xml.read(_BLOCK_BYTES):
        rows, _, remainder = (remainder + block).rpartition(b"row>")
        yield rows
    yield remainder


def _parse_column(letters: bytes) -> int:
    """The column's number, from 1."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _scan_ods_sheet(content: bytes, name: str) -> dict[str, Any]:
    """Find merged ranges and formulas without a stored value, which the library does not report."""
    merged: list[CellRange] = []
    uncalculated: list[Position] = []
    events = ElementTree.iterparse(io.BytesIO(content), ("start", "end"))
    sheet_name = None
    row = 0
    for event, element in events if _ODS_ANNOTATION.search(content) else ():
        if event == "start" and element.tag == f"{_ODS_TABLE}table":
            sheet_name = element.get(f"{_ODS_TABLE}name")
        if event != "end" or element.tag != f"{_ODS_TABLE}table-row":
            continue
        if sheet_name == name:
            column = 0
            for cell in element:
                height = _get_count(cell, "rows-spanned")
                width = _get_count(cell, "columns-spanned")
                if height * width > 1:
                    merged.append(((row, column), (row + height - 1, column + width - 1)))
                if (
                    f"{_ODS_TABLE}formula" in cell.attrib
                    and _ODS_VALUE_TYPE not in cell.attrib
                    and not len(cell)
                ):
                    uncalculated.append((row, column))
                column += _get_count(cell, "columns-repeated")
            row += _get_count(element, "rows-repeated")
        element.clear()
    return {"merged": merged, "uncalculated": uncalculated}


def _get_count(element: ElementTree.Element, attribute: str) -> int:
    return int(element.get(f"{_ODS_TABLE}number-{attribute}", 1))
