"""A table from delimited text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.files.charset import decode_text
from survdescent.data.files.expansion import ExpansionLimit
from survdescent.data.files.layout import OPENING_ROWS, Header, Row, find_header, table_under
from survdescent.data.files.table import Table, check_size, is_blank

# In order of preference: a comma on every line may be a decimal mark.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}
_WIDE_BOMS = (codecs.BOM_LE, codecs.BOM_BE)
_QUOTED = re.compile(r'"[^"]*"')
_CELLS_A_BLOCK = 50_000  # held as Python strings at once
MAX_CELL_LENGTH = 1_000_000
_MAX_CHARACTER_BYTES = 4
_LONG_CELL_MESSAGE = (
    f"a cell has more than {MAX_CELL_LENGTH:,} characters, which is the limit. Shorten it, or close its "
    "quotation if it runs into the rows below."
)


def read_text(source: str, raw: bytes, limit: ExpansionLimit) -> Table:
    max_cell_count = 1 + sum(raw.count(end.encode()) for end in (*_SEPARATORS, *" \r\n"))
    limit.check_decoded_size(len(raw), max_cell_count)
    if len(raw) > _MAX_CHARACTER_BYTES * MAX_CELL_LENGTH * max_cell_count:  # before the costly decoding
        raise InputError(f"{source}: {_LONG_CELL_MESSAGE}")
    previous_limit = csv.field_size_limit(MAX_CELL_LENGTH)
    try:
        return _parse_table(source, *_as_utf8(source, raw))
    finally:
        csv.field_size_limit(previous_limit)


def _parse_table(source: str, encoding: str, text: bytes) -> Table:
    line_count = text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
    check_size(source, rows=line_count - OPENING_ROWS)
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8")  # a quarter of the size of a StringIO
    separator = _sniff_separator(source, "".join(islice(lines, OPENING_ROWS)))

    def rows() -> Iterator[Row]:
        lines.seek(0)
        return _text_rows(source, map(str.strip, lines) if separator == " " else lines, separator)

    header = find_header(source, rows())
    notes = [f"{encoding} text separated by {_SEPARATORS.get(separator, 'spaces')}"]
    names = header.row.fields
    widths = {len(row.fields) for row in header.below if not row.is_comment}
    header_is_short = len(names) > 1 and widths == {len(names) + 1}
    width = len(names) + header_is_short
    body = (row for row in rows() if row.number > header.last_number)
    numbers, columns = _regular_body(text, header, separator, width) or _any_body(source, body, width)
    check_size(source, rows=len(numbers))
    if header_is_short:
        has_row_names = _has_row_names(source, header, columns)
        names = ["", *names] if has_row_names else [*names, ""]
        if has_row_names:
            notes.append("each row starts with its name, as R writes them")
    return table_under(source, header, names, columns, numbers, notes, separator)


def _as_utf8(source: str, raw: bytes) -> tuple[str, bytes]:
    """The encoding that the file had, and its text."""
    # Fixed-width exports pad with NULs. After a byte-order mark, NULs are parts of characters.
    encoding, text = decode_text(source, raw if raw.startswith(_WIDE_BOMS) else raw.replace(b"\0", b""))
    # Windows doubles the CR of a line end that already has one.
    text = text.replace("\0", "").replace("\r\r\n", "\n").removeprefix("\ufeff")
    return encoding.replace("_", "-"), text.encode().rstrip(b"\r\n")


def _sniff_separator(source: str, opening: str) -> str:
    """The sniffer sees only which separators each line has, so titles and ragged rows don't mislead it."""
    lines = [line for line in _QUOTED.sub("x", opening).split("\n") if line.strip() and line[0] != "#"]
    counts = [sum(map(line.count, _SEPARATORS)) for line in lines]
    usual = median_low(counts[len(counts) // 2 :] or [0])
    if not usual:
        words = [len(line.split()) for line in lines]
        return " " if median_low(words or [0]) > 1 and words[0] > 1 else ","  # else one column, or nothing
    sample = "\n".join(
        "".join(separator for separator in _SEPARATORS if separator in line)
        for line, count in zip(lines, counts, strict=True)
        if 2 * count > usual
    )
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, "".join(_SEPARATORS)).delimiter
    except csv.Error as error:
        raise InputError(
            f"{source}: its lines do not share one separator (comma, semicolon, tab or pipe). "
            "Remove any lines that are not part of the table, or save it again as CSV."
        ) from error


def _text_rows(source: str, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for fields in reader:
            check_size(source, columns=len(fields))
            yield Row(start, fields)
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(f"{source}, row {start}: {_LONG_CELL_MESSAGE}") from error
        raise InputError(
            f"{source}, row {start}: a quotation mark is unclosed or misplaced ({str(error)!r}). "
            "Quote whole values, and double any quotation mark inside one."
        ) from error


def _regular_body(
    text: bytes, header: Header, separator: str, width: int
) -> tuple[Array, list[pa.Array]] | None:
    """By Arrow, which is far faster, if each line is one row and no quotation mark is needed."""
    if separator == " " or not header.below or header.below[0].number != header.last_number + 1:
        return None
    names = [*map(str, range(width))]
    try:
        read = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(column_names=names, skip_rows=header.last_number, block_size=1 << 24),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns, has_quotes, filled = read.columns, b'"' in text, np.zeros(len(read), dtype=bool)
    del read  # so that each column's first copy is freed as its second is made
    for position, cells in enumerate(columns):
        if has_quotes and pc.any(pc.match_substring(cells, '"')).as_py():
            if not pc.all(pc.match_substring_regex(cells, '^(?:"[^"]*"|[^"]*)$')).as_py():
                return None
            cells = pc.utf8_trim(cells, '"')
        columns[position] = cells = pc.utf8_trim_whitespace(cells).combine_chunks()
        filled |= pc.not_equal(cells, "").to_numpy(zero_copy_only=False)
    return (header.last_number + 1 + np.arange(len(filled)), columns) if filled.all() else None


def _any_body(source: str, rows: Iterator[Row], width: int) -> tuple[Array, list[pa.Array]]:
    numbers: list[int] = []
    blocks: list[pa.Array] = []
    pending: list[str] = []
    for row in rows:
        if row.is_blank:
            # An empty line is only spacing, unless the table has one column.
            if width > 1 and len(row.fields) < 2:
                continue
            row.fields[:] = [""] * width
        elif len(row.fields) != width:
            if row.is_comment:
                continue
            if len(row.fields) < width or any(map(str.strip, row.fields[width:])):
                raise InputError(
                    f"{source}, row {row.number} (starting {row.fields[0][:30]!r}) has {len(row.fields)} "
                    f"field(s) where {width} are expected. Give each row one field a column, quote "
                    "values that hold the separator, and remove notes from the table."
                )
            del row.fields[width:]
        numbers.append(row.number)
        pending += row.fields
        if len(pending) >= _CELLS_A_BLOCK:
            check_size(source, rows=len(numbers))
            blocks.append(pc.utf8_trim_whitespace(pa.array(pending, pa.string())))
            pending = []
    cells = pa.concat_arrays([*blocks, pc.utf8_trim_whitespace(pa.array(pending, pa.string()))])
    blocks.clear()
    row_starts = np.arange(len(numbers)) * width
    return np.array(numbers), [cells.take(row_starts + column) for column in range(width)]


def _has_row_names(source: str, header: Header, columns: list[pa.Array]) -> bool:
    """Whether the field that the header lacks is R's row name, and not a separator that ends each row."""
    first_is_unique = len(columns[0].unique()) == len(columns[0])
    if first_is_unique == is_blank(columns[-1]):
        raise InputError(
            f"{source}: the header (row {header.row.number}) has {len(header.row.fields)} fields and the "
            f"rows have {len(columns)}, so it is unclear which column has no name. Name every column."
        )
    return first_is_unique
