"""Counts for pages that are shared: none from 1 to 4 is shown, or can be worked out from the others."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.data.cohort import Column, Features

LEAST_SHOWN = 5
_RARE = "(rare level "


def is_small(number: float) -> bool:
    return 0 < number < LEAST_SHOWN


def count(number: int) -> str:
    """For a count that is no part of a total which is shown."""
    return f"<{LEAST_SHOWN}" if is_small(number) else f"{number:,}"


def hidden(counts: Sequence[int] | Array) -> list[str]:
    """For counts whose total is shown. The largest becomes a range, so that subtraction finds no small one.

    >>> hidden([200, 97, 3])
    ['199 to 202', '97', '<5']
    """
    shown, small = [count(number) for number in counts], [number for number in counts if is_small(number)]
    largest = int(np.argmax(counts))
    if small and counts[largest] >= LEAST_SHOWN:
        together = counts[largest] + sum(small)
        shown[largest] = f"{max(together - len(small) * (LEAST_SHOWN - 1), 1):,} to {together - len(small):,}"
    return shown


def hidden_steps(counts: Iterable[int], total: int) -> list[str]:
    """For numbers at risk, out of `total`. One that is within 4 of one already shown is left blank."""
    known, shown = [total], []
    for number in counts:
        gives_away = any(is_small(abs(number - other)) for other in known) and not is_small(number)
        shown.append("" if gives_away else count(number))
        known += [] if gives_away or is_small(number) else [number]
    return shown


def with_shareable_levels(features: Features) -> Features:
    """A level that few rows have comes last, and loses its name to a number."""
    columns, values = list(features.columns), features.values.copy()
    for place, column in enumerate(columns):
        if column.levels is None:
            continue
        known = ~np.isnan(values[:, place])
        codes = values[known, place].astype(int)
        sizes = np.bincount(codes, minlength=len(column.levels))
        named = [code for code, size in enumerate(sizes) if size >= LEAST_SHOWN]
        rare = [code for code, size in enumerate(sizes.tolist()) if is_small(size)]
        labels = [column.levels[code] for code in named] + [f"{_RARE}{n + 1})" for n in range(len(rare))]
        new_codes = np.zeros(len(sizes))
        new_codes[named + rare] = np.arange(len(labels))
        columns[place], values[known, place] = Column(column.name, tuple(labels)), new_codes[codes]
    return replace(features, columns=tuple(columns), values=values)


def is_rare_level(label: str) -> bool:
    """Whether `with_shareable_levels` gave this label, or the level within it."""
    return _RARE in label
