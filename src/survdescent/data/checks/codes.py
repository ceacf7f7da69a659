"""Numbers that stand for no value, such as 999 and -1. A long tail is no code."""

import re
import shlex

import numpy as np

from survdescent.core.errors import counted, listing
from survdescent.core.outcomes import Array
from survdescent.data.checks.case import Case

_LARGE_CODE = re.compile(r"9[5-9]|99+[0-9]|8{2,}|7{2,}|6{3,}|9+\.9+")
_PLAIN_CODES = {-99, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(3, 9))}
_LONG_CODES, _SHORT_CODES = (888.0, 998.0, 999.0, 9998.0, 9999.0, 99999.0), (98.0, 99.0)
_TWENTY_YEARS = 7305
_TAIL = 20  # the values from which a tail's length is judged
# By a code's digits, how unlikely its distance from the tail must be, as -log p. Many a maximum is 98 or 99.
_SURPRISE = {2: 9.0, 3: 5.0, 4: 2.0}


def time_code(case: Case) -> str | None:
    time = case.cohort.outcomes.time
    codes = _large_codes(time) if case.rows else _plain_codes(time)
    if not codes:
        return _date_code(case) if case.rows and case.rows.reading.start else None
    column = case.rows.reading.time if case.rows else "time"
    options = " ".join(f"--missing {_written(code)}" for code in codes)
    remedy = case.advice(f"give {options}, which drops those rows", "drop those rows")
    return f"{_describe(case, column, time, codes)}. If that is a code for no value, {remedy}."


def _date_code(case: Case) -> str | None:
    """A date such as 1900-01-01 or 2099-12-31 makes its rows decades longer than any other."""
    time = case.cohort.outcomes.time
    ordered = np.sort(time)[len(time) // 10 :]
    leaps = np.flatnonzero(np.diff(ordered) > np.maximum(ordered[:-1], _TWENTY_YEARS))
    if not len(leaps):
        return None
    long = time > ordered[leaps[0]]
    return (
        f"{long.sum():,} of the durations (first row {case.row_labels[long.argmax()]}) are "
        f"{time[long].min():,.0f} or more, and the rest at most {ordered[leaps[0]]:,.0f}. If a date there is "
        "a code, name it with --missing."
    )


def missing_code(case: Case) -> str | None:
    features, suspect = case.cohort.features, suspected_codes if case.rows else _plain_codes
    found = [
        (column.name, values, codes)
        for column, values in zip(features.columns, features.values.T, strict=True)
        if column.levels is None and (codes := suspect(values))
    ]
    if not found:
        return None
    options = [
        f"--missing {shlex.quote(f'{name}={_written(code)}')}"
        for name, _, codes in found[:12]
        for code in codes
    ]
    remedy = case.advice(f"give {' '.join(options)}", "replace them with NaN")
    return f"{listing([_describe(case, *own) for own in found])}. If those are codes for no value, {remedy}."


def suspected_codes(values: Array) -> list[float]:
    """The values among `[rows]` of measurements that seem to be codes."""
    values = values[~np.isnan(values)]
    if len(values) < 10:
        return []
    large = _large_codes(values) or _heaps(values, _SHORT_CODES) or _nines(values) or _code_below(values)
    negative = [-code for code in _large_codes(-values)]
    return [
        *negative,
        *_small_negative_codes(values[~np.isin(values, negative)] if negative else values),
        *large,
    ]


def _plain_codes(values: Array) -> list[float]:
    """Only those beyond doubt. Python fits many resamples of one cohort, and none may fail by chance."""
    ends = (np.fmin.reduce(values), np.fmax.reduce(values))
    codes = [float(end) for end in ends if end in _PLAIN_CODES]
    if not codes:
        return []
    rest = np.abs(values[~np.isnan(values) & ~np.isin(values, codes)])
    is_far = len(rest) >= 10 and np.ptp(rest) > 0 and min(map(abs, codes)) > 4 * rest.max()
    return codes if is_far else []


def _written(value: float) -> str:
    return np.format_float_positional(value, trim="-")


def _describe(case: Case, name: str, values: Array, codes: list[float]) -> str:
    is_code = np.isin(values, codes)
    rest, count = values[~is_code], int(is_code.sum())
    return (
        f"{name!r} has {' or '.join(map(_written, codes))} in {counted(count, 'row')} (first row "
        f"{case.row_labels[is_code.argmax()]}) and is otherwise {np.nanmin(rest):g} to {np.nanmax(rest):g}"
    )


def _large_codes(values: Array) -> list[float]:
    """Values such as 999 that lie far above the rest, or that heap among them."""
    heaps = _heaps(values, _LONG_CODES)
    if not _LARGE_CODE.fullmatch(_written(values.max())):
        return heaps
    distinct, counts = np.unique(values, return_counts=True)
    codes: list[float] = []
    for place in range(len(distinct) - 1, 0, -1):
        written = _written(distinct[place])
        if not _LARGE_CODE.fullmatch(written):
            break
        needed = _SURPRISE[min(len(written.replace(".", "")), 4)]
        surprise = _surprise(distinct[:place], counts[:place], distinct[place], int(counts[place:].sum()))
        if place > 1 and surprise > needed:
            codes = distinct[place:].tolist()
    return sorted({*heaps, *codes})


def _surprise(rest: Array, counts: Array, value: float, rows: int) -> float:
    """-log of the chance that `rows` values lie as far above the `rest`, if its tail follows a power law."""
    if value < 1.1 * rest[-1]:
        return 0.0
    if value >= 20 * max(rest[-1], 1):
        return np.inf
    tail = np.log(np.repeat(rest, np.minimum(counts, _TAIL + 1) * (rest > 0))[-_TAIL - 1 :])
    if len(tail) < 2:
        return 0.0
    length = max(np.mean(tail[1:] - tail[0]), 0.05)
    size = len(tail) - 1
    return float(size * np.log1p(rows * (np.log(value) - tail[-1]) / (size * length)))


def _heaps(values: Array, codes: tuple[float, ...]) -> list[float]:
    """Those of `codes` that are far commoner than any of the values around them."""
    common = {code: count for code in codes if (count := np.count_nonzero(values == code)) >= 5}
    if not common:
        return []
    distinct, counts = np.unique(values[~np.isin(values, codes)], return_counts=True)
    heaps = []
    for code, count in common.items():
        place = np.searchsorted(distinct, code)
        around = counts[max(place - 10, 0) : place + 10]
        # A percentage or an age may well pile up at 99, so that takes a higher heap.
        if place >= 10 and count >= (5 if code > 100 else 10) * around.max():
            heaps.append(code)
    return heaps


def _code_below(values: Array) -> list[float]:
    """A 9 or a 99 far below values that lie close together, as years do."""
    if values.min() not in (9, 99, 999):
        return []
    rest = np.unique(values)[1:]
    return [float(values.min())] if len(rest) >= 5 and rest[0] - values.min() > 5 * np.ptp(rest) else []


def _nines(values: Array) -> list[float]:
    """A 9, or an 8 and a 9, beside a short scale such as 0 to 3."""
    if values.max() != 9:
        return []
    distinct, counts = np.unique(values, return_counts=True)
    is_code = distinct >= 7
    scale = distinct[~is_code]
    if (
        len(scale) < 2
        or not np.array_equal(scale, np.arange(scale[0], scale[-1] + 1))
        or scale[0] not in (0, 1)
    ):
        return []
    # A count whose tail thins out may reach 9 by chance. A scale stops while its last value is still common.
    is_far = (
        scale[-1] <= 4 and counts[-1] * counts[~is_code][-1] >= 10 and 2 * counts[-1] >= counts[is_code].sum()
    )
    return distinct[is_code].tolist() if is_far else []


def _small_negative_codes(values: Array) -> list[float]:
    """A few whole negative numbers that do not continue the values from 0 up."""
    if not -20 < values.min() <= -1 or values.min() % 1:
        return []
    negative, counts = np.unique(values[values < 0], return_counts=True)
    rest = np.unique(values[values >= 0])
    if len(negative) > 4 or (negative % 1).any() or len(rest) < 2:
        return []
    step, is_measured = np.median(np.diff(rest)), len(rest) >= 5
    # Values with decimals, or that begin well above 0, could not be exactly -1.
    is_out_of_reach = is_measured and (
        rest[0] >= 5 * max(step, 2) or ((rest % 1).mean() > 0.2 and counts.sum() > 1)
    )
    # A real tail of whole numbers thins out without skipping any, and it does not stop at a common -1.
    skipped = np.diff([*negative, 0]) - 1
    beyond = counts[: skipped.argmax() + 1].sum()
    skips_far = skipped.max() >= 4 and beyond >= 2
    skips_one = is_measured and len(negative) <= 2 and skipped.max() > 0 and beyond >= 3
    stops_short = len(rest) >= 15 and negative[0] == -1 and counts[0] >= 10
    is_out_of_step = rest[1] - rest[0] <= 2 and (skips_far or skips_one or stops_short)
    return negative.tolist() if is_out_of_reach or is_out_of_step else []
