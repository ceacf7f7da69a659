"""Who is at risk at each event time, and which events are tied there.

Every product-limit curve, partial likelihood, baseline hazard and residual is a sum over these sets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from survdescent.core.outcomes import Array, Outcomes

# Risk sets whose highest scores lie within one band are summed on one scale. With delayed entry a sum is
# a difference of two running totals, which stays exact only over a narrow band.
_BAND, _BAND_WITH_ENTRY = 300.0, 10.0


class RiskSets:
    """A *step* is a distinct time of the event of interest. Row i is at risk at steps `first[i]:stop[i]`.

    `events` lists the rows with an event, earliest first, and `event_steps` the step of each.

    >>> sets = RiskSets(Outcomes([1, 1, 2, 3], [1, 1, 0, 1]))
    >>> sets.times, sets.deaths, sets.at_risk
    (array([1., 3.]), array([2, 1]), array([4, 1]))
    """

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self._by_exit = outcomes.risk_order()
        self.events = self._by_exit[outcomes.event[self._by_exit]][::-1]
        self.times, self._tie_starts, self.event_steps, self.deaths = np.unique(
            outcomes.time[self.events], return_index=True, return_inverse=True, return_counts=True
        )
        self.stop = np.searchsorted(self.times, outcomes.time, "right")
        self.first = np.zeros_like(self.stop)
        self._not_yet_out = self._count_beyond(self.stop)
        self.at_risk = self._not_yet_out
        if outcomes.entry is not None:
            self.first = np.searchsorted(self.times, outcomes.entry, "right")
            self._by_entry, self._not_yet_in = np.argsort(-self.first), self._count_beyond(self.first)
            self.at_risk = self._not_yet_out - self._not_yet_in

    def __len__(self) -> int:
        return len(self.times)

    def _count_beyond(self, steps: Array) -> Array:
        return len(steps) - np.bincount(steps, minlength=len(self) + 1).cumsum()[:-1]

    @cached_property
    def efron_shares(self) -> Array:
        """`[events]`: the share of its tied events that is gone when each one happens: 0, 1/d, 2/d, ..."""
        place = np.arange(len(self.events)) - self._tie_starts[self.event_steps]
        return place / self.deaths[self.event_steps]

    def sum_at_risk(self, values: Array) -> Array:
        """`[rows, ...]` to `[steps, ...]`: the sum over each risk set."""
        total = _leading_sums(values[self._by_exit], self._not_yet_out)
        if self.outcomes.entry is not None:
            total -= _leading_sums(values[self._by_entry], self._not_yet_in)
        return total

    def sum_tied(self, values: Array) -> Array:
        """`[events, ...]` to `[steps, ...]`: the sum over each step's events."""
        return values if len(self) == len(values) else np.add.reduceat(values, self._tie_starts)

    def sum_while_at_risk(self, values: Array) -> Array:
        """`[steps, ...]` to `[rows, ...]`: the sum over the steps at which each row is at risk."""
        running = np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(0)])
        return running[self.stop] if self.outcomes.entry is None else running[self.stop] - running[self.first]

    def highest(self, scores: Array) -> Array:
        """`[steps]`: the highest of `scores` (`[rows]`) in each risk set."""
        if self.outcomes.entry is None:
            return np.maximum.accumulate(scores[self._by_exit])[self._not_yet_out - 1]
        # Two runs of 2^k steps cover each row's span. Every pass hands a run's value to its two halves.
        spans, highest = self.stop - self.first, np.full(len(self), -np.inf)
        for power in reversed(range(len(self).bit_length())):
            length = 1 << power
            highest[length:] = np.maximum(highest[length:], highest[:-length])
            rows = np.flatnonzero(spans >> power == 1)
            np.maximum.at(highest, self.first[rows], scores[rows])
            np.maximum.at(highest, self.stop[rows] - length, scores[rows])
        return highest

    def weighted(self, scores: Array, ties: str = "efron") -> "WeightedRiskSets":
        return WeightedRiskSets(self, np.asarray(scores, dtype=np.float64), efron=ties == "efron")


def _leading_sums(values: Array, counts: Array) -> Array:
    sums = values.cumsum(0, dtype=np.float64)[counts - 1]
    sums[counts == 0] = 0
    return sums


@dataclass(frozen=True)
class _Band:
    """Some steps, with weights exp(score - `log_scale`) and each of their events' total weight at risk."""

    log_scale: float
    weights: Array  # [rows]
    inverse_totals: Array  # [events], and 0 for the events of other bands


class WeightedRiskSets:
    """Risk sets in which a row counts exp(score), with Efron's or Breslow's ties. Exact at any range."""

    def __init__(self, sets: RiskSets, scores: Array, efron: bool) -> None:
        self.sets, self.scores = sets, scores
        self._gone = sets.efron_shares if efron and len(sets) < len(sets.events) else None
        self._bands = list(self._find_bands()) if len(sets) else []

    def _find_bands(self) -> Iterator[_Band]:
        sets, scores = self.sets, self.scores
        width = _BAND if sets.outcomes.entry is None else _BAND_WITH_ENTRY
        highest = sets.highest(scores)[sets.event_steps]
        waiting = np.ones(len(highest), dtype=bool)
        while waiting.any():
            top = highest[waiting].max()
            inside = waiting & ~(highest < top - width)
            # A row that scores above the band is at risk at none of its steps.
            weights = np.exp(np.where(scores <= top, scores - top, -np.inf))
            inverse = np.divide(1, self._sums(weights), out=np.zeros(len(highest)), where=inside)
            yield _Band(float(top), weights, inverse)
            waiting &= ~inside

    def _sums(self, values: Array) -> Array:
        """`[rows, ...]` to `[events, ...]`: the sum over what each event leaves at risk."""
        sets = self.sets
        sums = sets.sum_at_risk(values)[sets.event_steps]
        if self._gone is not None:
            sums -= _scaled(sets.sum_tied(values[sets.events])[sets.event_steps], self._gone)
        return sums

    @cached_property
    def log_totals(self) -> Array:
        """`[events]`: the log of the weight at risk at each event."""
        totals = np.empty(len(self.sets.events))
        for band in self._bands:
            inside = band.inverse_totals > 0
            totals[inside] = band.log_scale - np.log(band.inverse_totals[inside])
        return totals

    @property
    def log_likelihood(self) -> float:
        """Cox's partial log-likelihood of the scores."""
        return float((self.scores[self.sets.events] - self.log_totals).sum())

    def means(self, values: Array) -> Array:
        """`[rows, columns]` to `[events, columns]`: the weighted mean of those at risk at each event."""
        parts = (_scaled(self._sums(_scaled(values, b.weights)), b.inverse_totals) for b in self._bands)
        return sum(parts, np.zeros((len(self.sets.events), *values.shape[1:])))

    def shared_out(self, values: Array) -> Array:
        """`[events, ...]` to `[rows, ...]`: each event's value, shared among those at risk by weight."""
        sets, shares = self.sets, np.zeros((len(self.scores), *values.shape[1:]))
        for band in self._bands:
            per_weight = _scaled(values, band.inverse_totals)
            received = sets.sum_while_at_risk(sets.sum_tied(per_weight))
            if self._gone is not None:
                received[sets.events] -= sets.sum_tied(_scaled(per_weight, self._gone))[sets.event_steps]
            shares += _scaled(received, band.weights)
        return shares

    @cached_property
    def expected_events(self) -> Array:
        """`[rows]`. A row's event less this is its martingale residual, and the likelihood's gradient."""
        return np.maximum(self.shared_out(np.ones(len(self.sets.events))), 0)


def _scaled(values: Array, by_row: Array) -> Array:
    return values * by_row.reshape(-1, *[1] * (values.ndim - 1))
