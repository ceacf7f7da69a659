"""The levels of a column, within which a validation measures performance."""

from itertools import pairwise

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.data.cohort import Features

MOST_LEVELS = 20
POOLED = "(all others)"
# A level with fewer rows could single out a patient, and none of its measures would have a value.
_LEAST_ROWS = 10
_MOST_DISTINCT_NUMBERS = 6


def subgroups(column: Features) -> dict[str, Array]:
    """Each level's row numbers. A measurement is cut near its quartiles, and small levels are pooled."""
    values, names = column.values[:, 0], column.columns[0].levels
    present = ~np.isnan(values)
    codes = np.empty(len(values), dtype=int)
    names, codes[present] = (names, values[present]) if names else _bands(values[present])
    names, codes[~present] = (*names, "(missing)"), len(names)
    sizes = np.bincount(codes, minlength=len(names))
    largest = np.argsort(-sizes, kind="stable")[:MOST_LEVELS]
    shown = np.sort(largest[sizes[largest] >= _LEAST_ROWS])
    levels = {names[code]: np.flatnonzero(codes == code) for code in shown}
    others = np.flatnonzero(~np.isin(codes, shown))
    return levels | ({POOLED: others} if len(others) >= _LEAST_ROWS else {})


def _bands(values: Array) -> tuple[tuple[str, ...], Array]:
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= _MOST_DISTINCT_NUMBERS:
        return tuple(f"{value:.10g}" for value in distinct), codes
    # Cuts are rounded to about a tenth of the spread, so that they read well and are no patient's own value.
    digits = 1 - int(np.floor(np.log10(np.ptp(np.percentile(distinct, [25, 75])))))
    cuts = np.unique(np.percentile(values, [25, 50, 75]).round(digits))
    middle = (f"over {low:.10g} to {high:.10g}" for low, high in pairwise(cuts))
    return (f"up to {cuts[0]:.10g}", *middle, f"over {cuts[-1]:.10g}"), np.searchsorted(cuts, values)
