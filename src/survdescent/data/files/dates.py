"""Columns of dates, as people, spreadsheets, SAS and Stata write them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.data.files.levels import read_spellings
from survdescent.data.files.missing import MISSING_AMONG_NUMBERS
from survdescent.data.files.table import Table, fold

DATE_ORDERS = {"dmy": ("%d-%m-%Y", "%d-%m-%y"), "mdy": ("%m-%d-%Y", "%m-%d-%y")}

# Written after separators became dashes and months were cut to three letters.
_PLAIN_FORMATS = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%d-%y", "%Y-%b-%d")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DAY = (
    r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4}"
    rf"|\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?(?:{_MONTH})[a-z]*[-/., ]*\d{{1,4}}"
    rf"|(?:{_MONTH})[a-z]*[-/. ]+\d\d?(?:st|nd|rd|th)?[-/, ]+\d{{2,4}}"
)
_DATE = (
    rf"^(?:[a-z]{{3}}(?:[a-z]*day)?, )?(?P<day>{_DAY})(?:(?:[ t:]|, )(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)? ?"
    r"(?P<zone>z|utc|[-+]\d\d:?\d\d)?)?$"
)
_SAMPLED_CELLS = 500


def holds_dates(table: Table, name: str) -> bool:
    """Whether most of the cells that have digits are dates, such as `2020-01-31` or `20200131`."""
    cells = table.columns[table.find(name)].drop_null()
    if table.is_text(name):
        cells = cells.filter(pc.not_equal(cells, ""))
    sample = cells[:: max(len(cells) // _SAMPLED_CELLS, 1)].cast("string")
    # Most columns hold short numbers, and the full pattern takes longer to compile than this to run.
    if not pc.match_substring_regex(sample, r"^\d{8}|[-/.] ?\d+[-/.]|[a-zA-Z]{3}").true_count:
        return False
    dates = pc.match_substring_regex(sample, _DATE, ignore_case=True).true_count
    return bool(2 * dates > pc.match_substring_regex(sample, r"\d").true_count)


def read_dates(table: Table, names: Sequence[str], order: str | None = None) -> list[Array]:
    """Each column's `[rows]` of days since 1970, NaN where missing.

    The columns settle together whether the day or the month comes first, unless `order` says so.
    Hours count only if every column has them, and so do time zones.
    """
    if order is not None and order not in DATE_ORDERS:
        raise InputError(f"--date-order {order!r}: give dmy (day first) or mdy (month first).")
    columns = [_Dates(table, name) for name in names]
    readings = {key: [c.days(key) for c in columns] for key in ([order] if order else DATE_ORDERS)}
    faults = {
        key: [c.unread(d) for c, d in zip(columns, days, strict=True)] for key, days in readings.items()
    }
    best = min(readings, key=lambda key: sum(unread.sum() for unread in faults[key]))
    for column, unread in zip(columns, faults[best], strict=True):
        if unread.any():
            raise InputError(
                f"{table.describe_cell(column.name, int(unread.argmax()))} is not a whole date, or not one "
                "in the order of the others. Correct it, or name it with --missing if it means no date."
            )
    for other in (key for key in readings if key != best and not np.any(faults[key])):
        for name, one, another in zip(names, readings[best], readings[other], strict=True):
            if (differ := np.abs(one - another) > 0).any():
                raise InputError(
                    f"{table.describe_cell(name, int(differ.argmax()))} is ambiguous: no date shows whether "
                    "the day or the month comes first. Say which with --date-order dmy or --date-order mdy."
                )
    has_hours = all(column.hours.any() for column in columns)
    has_zones = all(column.has_zones for column in columns)
    hours = [has_hours * (column.hours - has_zones * column.utc_offsets) for column in columns]
    return [days + column_hours / 24 for days, column_hours in zip(readings[best], hours, strict=True)]


class _Dates:
    """A column, taken apart once for each different cell."""

    def __init__(self, table: Table, name: str) -> None:
        spellings = read_spellings(table, name)
        texts = pd.Series([fold(text) for text in spellings.labels], dtype=object)
        parts = texts.str.extract(_DATE)
        self.name, self._codes = name, spellings.codes
        self._written = ~texts.isin(MISSING_AMONG_NUMBERS).to_numpy()[self._codes]
        self._days = parts["day"].fillna("").map(_dashed)
        hour, minute, second = (parts[part].astype(float).fillna(0) for part in ("hour", "minute", "second"))
        hour = hour.where(parts["half"].isna(), hour % 12 + 12 * (parts["half"] == "pm"))
        self.hours = (hour + minute / 60 + second / 3600).to_numpy()[self._codes]
        self.has_zones = bool(parts["zone"].notna().to_numpy()[self._codes][self._written].all())
        self.utc_offsets = parts["zone"].fillna("z").map(_parse_utc_offset).to_numpy(float)[self._codes]

    def days(self, order: str) -> Array:
        days = np.full(len(self._days), np.nan)
        for form in (*_PLAIN_FORMATS, *DATE_ORDERS[order]):
            left = np.isnan(days)
            dates = pd.to_datetime(self._days[left], format=form, errors="coerce")
            days[left] = (dates.to_numpy("datetime64[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        return days[self._codes]

    def unread(self, days: Array) -> Array:
        return self._written & np.isnan(days)


def _parse_utc_offset(zone: str) -> float:
    """In hours, from `z`, `utc`, `+0530` or `-05:00`."""
    if zone.isalpha():
        return 0.0
    return float(f"{zone[0]}1") * (int(zone[1:3]) + int(zone[-2:]) / 60)


def _dashed(day: str) -> str:
    """`20200131`, `31JAN2020` and `January 31st, 2020` as three parts with dashes between them."""
    if day.isdigit():
        return f"{day[:4]}-{day[4:6]}-{day[6:]}"
    return "-".join(re.findall(rf"\d+|{_MONTH}", day))
