"""The small statistics that the checks share."""

from math import exp, lgamma

import numpy as np

from survdescent.core.outcomes import Array


def ranks(values: Array) -> Array:
    """From 1, with ties sharing their mean."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[place]


def rank_correlation(one: Array, other: Array) -> float:
    """0 if either is constant."""
    if len(one) < 2 or np.ptp(one) == 0 or np.ptp(other) == 0:
        return 0.0
    return float(np.corrcoef(ranks(one), ranks(other))[0, 1])


def overlap_chance(one: Array, other: Array) -> float:
    """The chance that two unrelated `[rows]` of booleans share as many rows (Fisher's test)."""
    rows, marked, drawn = len(one), int(one.sum()), int(other.sum())

    def log_ways(total: int, chosen: int) -> float:
        return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)

    return sum(
        exp(log_ways(marked, shared) + log_ways(rows - marked, drawn - shared) - log_ways(rows, drawn))
        for shared in range(int((one & other).sum()), min(marked, drawn) + 1)
    )


def later_by_chance(values: Array, time: Array) -> float:
    """In how many rows `values` would be after `time`, if the two had nothing to do with each other."""
    return float(np.searchsorted(np.sort(time), values).sum() / len(time))


def spread_rows(rows: int, most: int) -> Array:
    """At most `most` of the rows, always the same ones, in an order that owes nothing to the file's."""
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)
