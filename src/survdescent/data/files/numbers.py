"""A column as numbers, whatever its decimal mark, and with any bounds and unit taken off."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.files.missing import MISSING, MISSING_AMONG_NUMBERS
from survdescent.data.files.table import SAMPLED_ROWS, Table, fold, shows_decimal_mark

TRUTH_VALUES = {"false": "0", "true": "1"}
_EXPONENT = r"(?:[eE][-+]?[0-9]{1,3})?"
CODE = re.compile(rf"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+){_EXPONENT}")

_PLAIN_NUMBER = rf"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}$"
_NUMBER_LIKE = re.compile(rf"[-+$€£]?[0-9.,' ]*[0-9]\.?{_EXPONENT} ?[$€£]?")
_WITH_DECIMAL_MARK = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}' ][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+){_EXPONENT}"
    )
    for mark, thousands in (".,", ",.")
}
_POINT_OR_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
# For Arrow and for Python alike: `<0.5`, `43 years`, `90+ years`, `90 or older`, `12 kg/m2`.
_ANNOTATED = (
    rf"^(?P<sign>[<>≤≥]=?)? ?(?P<number>[-+]?[0-9.,' ]*[0-9]{_EXPONENT})(?P<plus>\+)?"
    r"[  ]?(?P<unit>/?[a-zA-Zµμ%°][a-zA-Zµμ/.]*[23²³]?)??(?P<beyond> ?(?:or|and) (?:older|over|more|above))?$"
)
_DURATION = r"^-?[0-9]{1,5} days?,? \+?[0-9]{1,2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$"
_BAND = re.compile(r"[0-9.,]+ ?(?:-|–|to) ?<?[0-9.,]+ ?[a-z%]*")
# With fewer different numbers than this, a column of `0`, `1-3` and `>3`, or of doses, holds categories.
_MANY_NUMBERS = 8
_FEW_WORDS = 3


def clean(text: str) -> str:
    return fold(text).replace("−", "-")


@dataclass(frozen=True)
class Measurements:
    """`values` is `[rows]` in float64, NaN where missing. `bounded` marks those such as `<0.5`."""

    values: Array
    bounded: Array
    unit: str = ""


def holds_numbers(table: Table, name: str) -> bool:
    """Whether a column is one of numbers, so that any word in it is a stray."""
    if not table.is_text(name):
        return True
    cells = table.cells(name)
    cells = cells.filter(pc.not_equal(cells, ""))
    if pc.match_substring_regex(cells[:SAMPLED_ROWS], _DURATION).true_count > len(cells[:SAMPLED_ROWS]) / 2:
        return True
    cells = cells.take(np.arange(0, len(cells), max(len(cells) // SAMPLED_ROWS, 1)))
    if len(cells) and not pc.match_substring_regex(cells, f"^{CODE.pattern}$").false_count:
        return True
    written: Counter[str] = Counter()
    for cell, count in Counter(cells.to_pylist()).items():
        if (text := clean(cell)) not in MISSING_AMONG_NUMBERS:
            written[text] += count
    if written.keys() & TRUTH_VALUES and written.keys() <= {*TRUTH_VALUES, *MISSING}:
        return True
    numbers = {text for text in written if _NUMBER_LIKE.fullmatch(text)}
    bands = {text for text in written if _BAND.fullmatch(text)}
    annotated = {text: match for text in written.keys() - numbers if (match := re.match(_ANNOTATED, text))}
    if len({_unit(match["unit"] or "") for match in annotated.values()}) > _FEW_WORDS:
        annotated = {}  # codes such as 1a, 2b and 3c
    numeric = numbers | annotated.keys()
    rows = sum(written[text] for text in numeric)
    if len(numeric) < _MANY_NUMBERS:
        is_banded = bool(bands or annotated) and written.total() > 2 * len(written)
        return not is_banded and 2 * rows >= max(written.total(), 1)
    return 2 * rows >= written.total() or len(written) - len(numeric) <= _FEW_WORDS


def read_numbers(table: Table, name: str, advice: str = "") -> Array:
    """`[rows]` of bare numbers, NaN where missing. `advice` ends the message about a stray word."""
    return _finite(table, name, _parse(table, name, table.columns[table.find(name)], advice))


def read_measurements(table: Table, name: str, advice: str = "") -> Measurements:
    """As `read_numbers`, but a bound is read as its number, and all may be followed by one unit."""
    cells, unbounded = table.columns[table.find(name)], np.zeros(len(table), dtype=bool)
    if (values := _cast(table, cells)) is not None:
        return Measurements(_finite(table, name, values), unbounded)
    cells = _convert_durations_to_days(table.cells(name))
    parts = pc.extract_regex(cells, _ANNOTATED)
    sign, number, plus, unit, beyond = (pc.fill_null(part, "") for part in parts.flatten())
    values = _finite(table, name, _parse(table, name, pc.if_else(parts.is_valid(), number, cells), advice))
    bounded = pc.not_equal(pc.binary_join_element_wise(sign, plus, beyond, ""), "")
    bounded = bounded.to_numpy(zero_copy_only=False)
    # Nobody writes a unit after every 0, or after every bound.
    needs_unit = ~np.isnan(values) & (values != 0) & ~bounded
    return Measurements(values, bounded, _one_unit(table, name, unit, needs_unit, advice))


def _convert_durations_to_days(cells: pa.Array) -> pa.Array:
    """Rewrite `1 days 12:00:00`, as pandas saves a duration, to a number with a unit."""
    is_duration = pc.match_substring_regex(cells, _DURATION)
    if not is_duration.true_count:
        return cells
    days = pd.to_timedelta(cells.filter(is_duration).to_pylist()) / pd.Timedelta(days=1)
    return pc.replace_with_mask(cells, is_duration, pa.array([f"{value:.12f} days" for value in days]))


def _one_unit(table: Table, name: str, units: pa.Array, needs_unit: Array, advice: str) -> str:
    encoded = units.dictionary_encode()
    written = encoded.dictionary.to_pylist()
    kinds, kind = np.unique([_unit(text) for text in written], return_inverse=True)
    kind = kind[encoded.indices.to_numpy()]
    counted = needs_unit | (kinds != "")[kind]
    if not counted.any():
        return ""
    usual = np.bincount(kind[counted]).argmax()
    if (other := counted & (kind != usual)).any():
        rest = f"are in {str(kinds[usual])!r}" if kinds[usual] else "have no unit"
        raise InputError(
            f"{table.describe_cell(name, int(other.argmax()))} is not a number like the others, which "
            f"{rest}. Write the column in one unit.{advice}"
        )
    return str(kinds[usual])


def _unit(text: str) -> str:
    """`Years` and `year` are one unit, but `ms` and `m` are two."""
    unit = fold(text).rstrip(".")
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _finite(table: Table, name: str, values: Array) -> Array:
    if np.isinf(values).any():
        raise InputError(f"{table.describe_cell(name, int(np.isinf(values).argmax()))} is not finite.")
    return values


def _cast(table: Table, cells: pa.Array) -> Array | None:
    """The quick way, for a column of nothing but plain numbers and gaps."""
    if not pa.types.is_string(cells.type):
        return cells.to_numpy(zero_copy_only=False).astype(np.float64)
    try:
        values = pc.if_else(pc.is_in(cells, pa.array(["", "NA"])), None, cells).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return None if _points_may_be_thousands(table, cells) else values.to_numpy(zero_copy_only=False)


def _parse(table: Table, name: str, cells: pa.Array, advice: str) -> Array:
    if (values := _cast(table, cells)) is not None:
        return values
    cells = pc.fill_null(cells, "")
    has_decimal_commas = shows_decimal_mark(cells[:SAMPLED_ROWS], ",") and not len(_with_points(cells))
    pointed = pc.replace_substring(cells, ",", ".") if has_decimal_commas else cells
    plain = pc.match_substring_regex(pointed, _PLAIN_NUMBER)
    others = (clean(text) for text in cells.filter(pc.invert(plain)).unique().to_pylist())
    if all(text in MISSING_AMONG_NUMBERS for text in others) and not _points_may_be_thousands(table, cells):
        return pc.if_else(plain, pointed, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return _parse_each_spelling(table, name, cells, advice)


def _parse_each_spelling(table: Table, name: str, cells: pa.Array, advice: str) -> Array:
    """The slow way, for thousands separators, true/false, unusual characters and faults."""
    # Spellings are in order of first appearance, so the first fault found is the first in the file.
    encoded = cells.dictionary_encode()
    spellings = [clean(text) for text in encoded.dictionary.to_pylist()]
    indices = encoded.indices.to_numpy()
    written = {index: text for index, text in enumerate(spellings) if text not in MISSING_AMONG_NUMBERS}
    if set(written.values()) <= {*TRUTH_VALUES, "0", "1"}:
        written = {index: TRUTH_VALUES.get(text, text) for index, text in written.items()}

    def describe(index: int) -> str:
        return table.describe_cell(name, int((indices == index).argmax()))

    possible = {".", ","}
    for index, text in written.items():
        marks = _decimal_marks(text)
        if not marks:
            fault = "finite" if text.lstrip("+-") in ("inf", "infinity") else "a number"
            raise InputError(f"{describe(index)} is not {fault}. Correct it or leave it empty.{advice}")
        if not marks & possible:
            raise InputError(f"{describe(index)} has another decimal mark than the rows above it. Use one.")
        possible &= marks
    unclear = next((index for index, text in written.items() if "," in text or "." in text), None)
    if len(possible) > 1 and unclear is not None:
        possible = table.decimal_marks
        if "," not in written[unclear] and not _points_may_be_thousands(table, cells):
            possible = {"."}
        elif "," not in written[unclear] or possible != {","}:
            raise InputError(
                f"{describe(unclear)} is ambiguous: its mark could separate thousands or decimals. "
                "Save the column without thousands separators, or with another number of decimals."
            )
    mark = min(possible)
    to_plain = str.maketrans({",": None, ".": None, "'": None, " ": None} | {mark: "."})
    values = np.full(len(spellings), np.nan)
    values[list(written)] = [float(text.translate(to_plain)) for text in written.values()]
    return values[indices]


def _decimal_marks(text: str) -> set[str]:
    """The decimal marks under which `text` is a number."""
    return {mark for mark, number in _WITH_DECIMAL_MARK.items() if number.fullmatch(text)}


def _with_points(cells: pa.Array) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, r"[0-9]\.|\.[0-9]"))


def _points_may_be_thousands(table: Table, cells: pa.Array) -> bool:
    """Whether every point is as in 1.234, in a file of a kind that writes thousands so."""
    if "." in table.decimal_marks or not ("," in table.decimal_marks or table.separator == ";"):
        return False
    pointed = _with_points(cells)
    return len(pointed) > 0 and not pc.match_substring_regex(pointed, _POINT_OR_THOUSANDS).false_count
