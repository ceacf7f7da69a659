"""The pairs of rows that a concordance compares, held and counted without listing them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.risk_sets import RiskSets


@dataclass(frozen=True)
class Pairs:
    """In span k, row `rows[k]` should have a lower risk than each of `events[start[k]:stop[k]]`.

    `events` lists the rows with the event of interest, earliest first. A row has a span for the events that
    it was at risk at and did not tie with. After a competing event it has another, marked `ruled_out`, for
    all later ones.
    """

    events: Array
    rows: Array
    start: Array
    stop: Array
    ruled_out: Array

    @classmethod
    def among(cls, outcomes: Outcomes) -> Self:
        sets = RiskSets(outcomes)
        edges, rivals = np.append(0, sets.deaths.cumsum()), np.flatnonzero(outcomes.ended & ~outcomes.event)
        rows = np.append(np.arange(len(outcomes)), rivals)
        start = edges[np.append(sets.first, sets.stop[rivals])]
        stop = edges[np.append(sets.stop - outcomes.event, np.full(len(rivals), len(sets)))]
        return cls(sets.events, rows, start, stop, np.arange(len(rows)) >= len(outcomes)).take(stop > start)

    def take(self, spans: Array) -> Self:
        return replace(self, **{name: v[spans] for name, v in vars(self).items() if name != "events"})

    def by_span(self, risk: Array, event_weights: Array) -> tuple[Array, Array]:
        """`[spans]` twice: the weight of each span's events that `risk` orders rightly, and of them all."""
        return _weight_below(-risk[self.events], event_weights, -risk[self.rows], self.start, self.stop)

    def by_event(self, risk: Array, span_weights: Array) -> tuple[Array, Array]:
        """`[events]` twice: the weight of each event's spans that `risk` orders rightly, and of them all."""
        # The spans that hold an event are those that stop after it, less those that start after it.
        late = self.start > 0
        edges = np.append(self.stop, self.start[late])
        order = np.argsort(-edges)
        rows = np.append(self.rows, self.rows[late])[order]
        weights = np.append(span_weights, -span_weights[late])[order]
        after = np.searchsorted(-edges[order], -np.arange(len(self.events)), "left")
        return _weight_below(risk[rows], weights, risk[self.events], np.zeros_like(after), after)


def _weight_below(
    values: Array, weights: Array, own: Array, start: Array, stop: Array
) -> tuple[Array, Array]:
    """For each k, the weight of `values[start[k]:stop[k]]` that is under `own[k]`, and its whole weight.

    Ties count 1/2. This is a wavelet matrix. Each pass sorts the values' ranks stably by one bit, highest
    first, and every query follows the run of values that agree with its own rank on the bits so far.
    """
    ranks, own = np.split(np.unique(np.append(values, own), return_inverse=True)[1], [len(values)])
    zeros, running = np.zeros(len(ranks) + 1, dtype=ranks.dtype), np.zeros(len(ranks) + 1)

    def weight_of_runs(weights: Array) -> Array:
        weights.cumsum(out=running[1:])
        return running[stop] - running[start]

    whole, below = weight_of_runs(weights), np.zeros(len(own))
    for bit in reversed(range(int(max(ranks.max(initial=0), own.max(initial=0))).bit_length())):
        is_zero, own_is_one = ranks & (1 << bit) == 0, own & (1 << bit) != 0
        below += own_is_one * weight_of_runs(weights * is_zero)
        is_zero.cumsum(out=zeros[1:])
        start, stop = (
            np.where(own_is_one, zeros[-1] + end - zeros[end], zeros[end]) for end in (start, stop)
        )
        order = np.argsort(~is_zero, kind="stable")
        ranks, weights = ranks[order], weights[order]
    return below + weight_of_runs(weights) / 2, whole
