"""Discrimination: Harrell's, Uno's and Antolini's C, and the time-dependent AUC. Ties count 1/2."""

from collections.abc import Iterator

import numpy as np

from survdescent.core.curves import Curves, ProportionalCurves
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array
from survdescent.core.product_limit import aalen_johansen
from survdescent.evaluation.guards import checked
from survdescent.evaluation.pairs import Pairs
from survdescent.evaluation.yardstick import GRID_TIMES, Yardstick

ANTOLINI_EVENTS = 2000
AUC_TIMES = 20
# Predictions compared at once: few enough to stay in the processor's cache.
_CHUNK_VALUES = 32_768


def harrell_c(curves: Curves, yardstick: Yardstick) -> float:
    """The share of comparable pairs in which the earlier event has the higher risk."""
    return concordant_share(curves.risk(), yardstick.pairs)


def concordant_share(risk: Array, pairs: Pairs) -> float:
    right, compared = pairs.by_span(checked(risk), np.ones(len(pairs.events)))
    return float(right.sum() / compared.sum())


def uno_c(curves: Curves, yardstick: Yardstick) -> float:
    """Harrell's C over events before the grid's end, with both rows of a pair weighted for censoring."""
    risk, right, compared = checked(curves.risk()), 0.0, 0.0
    for pairs, event_weights, span_weights in weighted_pairs(yardstick, np.nextafter(yardstick.grid[-1], 0)):
        sums = np.array(pairs.by_span(risk, event_weights)) @ span_weights
        right, compared = right + sums[0], compared + sums[1]
    if not compared:
        raise Undefined("too few events: none comes before the end of the time grid")
    return float(right / compared)


def weighted_pairs(yardstick: Yardstick, until: float) -> Iterator[tuple[Pairs, Array, Array]]:
    """The pairs up to a time, in sets where a pair's weight is its event's times its span's.

    A row counts 1 / K at the time of the event, or at that of its own competing event if that came first.
    """
    pairs = yardstick.pairs
    times = yardstick.outcomes.time[pairs.events]
    own = yardstick.exit_weights[pairs.events] * (times <= until)
    for stratum in np.unique(yardstick.strata):
        at_risk = pairs.take(~pairs.ruled_out & (yardstick.strata[pairs.rows] == stratum))
        yield at_risk, own * yardstick.censoring.weights(times, stratum), np.ones(len(at_risk.rows))
    if pairs.ruled_out.any():
        ruled_out = pairs.take(pairs.ruled_out)
        yield ruled_out, own, yardstick.exit_weights[ruled_out.rows]


def antolini_c(curves: Curves, yardstick: Yardstick) -> float:
    """The share of comparable pairs that the predictions order rightly at the time of the event."""
    pairs = yardstick.pairs
    times = yardstick.outcomes.time[pairs.events]
    if isinstance(curves, ProportionalCurves):
        # Such curves never cross, and all coincide where the baseline is still 0 or already infinite.
        apart = np.isfinite(curves.log_baseline(times)).astype(float)
        right, compared = pairs.by_span(checked(curves.score), apart)
        return float(0.5 + (right - compared / 2).sum() / (pairs.stop - pairs.start).sum())
    kept = _evenly_spaced(pairs.stop.max(), ANTOLINI_EVENTS)
    own = checked(curves.take(pairs.events[kept]).log_cumulative_hazard(times[kept, None]))[:, 0]
    distinct, column = np.unique(times[kept], return_inverse=True)
    order, block = np.argsort(pairs.stop), max(_CHUNK_VALUES // len(kept), 64)
    twice_right = comparisons = 0
    for first in range(0, len(order), block):
        spans = pairs.take(order[first : first + block])
        # No span of this block holds any later event.
        count = np.searchsorted(kept, spans.stop[-1])
        others = checked(curves.take(spans.rows).log_cumulative_hazard(distinct[: column[count - 1] + 1]))
        others = others[:, column[:count]]
        comparable = (spans.start[:, None] <= kept[:count]) & (kept[:count] < spans.stop[:, None])
        twice_right += int(np.count_nonzero(comparable & (others < own[:count])))
        twice_right += int(np.count_nonzero(comparable & (others <= own[:count])))
        comparisons += int(np.count_nonzero(comparable))
    return twice_right / (2 * comparisons)


def auc_by_time(curves: Curves, yardstick: Yardstick) -> tuple[Array, Array]:
    """Times and their cumulative/dynamic AUC: those of `AUC_TIMES` grid times with a case and a control.

    A control is free of the event of interest, whether or not it had a competing one.
    """
    times = yardstick.grid[_evenly_spaced(GRID_TIMES, AUC_TIMES)]
    happened, weights = yardstick.status_at(times)
    cases, controls = (weights * happened).T, (weights * ~happened).T
    defined = np.flatnonzero(cases.any(1) & controls.any(1))
    if not defined.size:
        raise Undefined("too few events: no time has both an earlier event and a survivor")
    hazards = checked(curves.log_cumulative_hazard(times)).T
    values = [np.average(share_below(hazards[k], controls[k]), weights=cases[k]) for k in defined]
    return times[defined], np.array(values)


def mean_auc(curves: Curves, yardstick: Yardstick) -> float:
    """The AUC averaged over time, weighted by the rise of these rows' cumulative incidence."""
    times, values = auc_by_time(curves, yardstick)
    incidence = aalen_johansen(yardstick.outcomes, origin=yardstick.origin).incidence(times)[0]
    return float(np.average(values, weights=np.diff(incidence, prepend=0.0)))


def share_below(values: Array, weights: Array) -> Array:
    """`[rows]`: the share of all the weight that lies on lower values than each row's."""
    tie = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(tie, weights)
    return ((tied.cumsum() - tied / 2) / tied.sum())[tie]


def _evenly_spaced(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
