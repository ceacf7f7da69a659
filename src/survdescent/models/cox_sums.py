"""The partial likelihood and its gradient, from sums of exp(score) over `StackedRiskSets`.

`RiskSetSums` holds the formulas. Its subclasses differ in how they represent a sum.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from survdescent.core.outcomes import Array
from survdescent.models.cox_risk_sets import StackedRiskSets

# Starting near the bottom of float64's range allows for scores 1,300 above the first.
_FIRST_LOG_WEIGHT = -640.0
_MAX_TOTAL = math.exp(660)
# Weights are clamped at _MIN_LOG_WEIGHT, which is negligible in a total of at least _MIN_TOTAL.
_MIN_LOG_WEIGHT = _FIRST_LOG_WEIGHT - 50
_MIN_TOTAL = math.exp(_FIRST_LOG_WEIGHT - 20)
# Subtracting the rows that have not yet entered cancels digits. Where less than this fraction of a total
# remains, its risk set is summed directly, up to _MAX_DIRECT_TERMS terms.
_MIN_REMAINING_FRACTION = {torch.float64: 1e-5, torch.float32: 1e-9}
_MAX_DIRECT_TERMS = 2**18


class RiskSetSums(ABC):
    """All values are `[members, causes, rows]`, and results are in float64."""

    def __init__(self, sets: StackedRiskSets) -> None:
        self.sets = sets

    def compute_log_totals(self) -> Tensor:
        """The log of the weight at risk at each event."""
        log_totals = self._compute_breslow_log_totals()
        if not self.sets.uses_efron:
            return log_totals
        tied_fraction = self.sets.sum_ties(self._compute_event_fractions())
        return log_totals + torch.log1p(-self.sets.removed_fraction * tied_fraction)

    def compute_expected_events(self) -> Tensor:
        """Each row's expected number of events. Less its observed number, that is the loss's gradient."""
        sets = self.sets
        if not sets.uses_efron:
            return self._distribute_events(sets.event)
        fractions = self._compute_event_fractions()
        counts = sets.event / (1 - sets.removed_fraction * sets.sum_ties(fractions))
        return self._distribute_events(counts) - fractions * sets.sum_ties(sets.removed_fraction * counts)

    @abstractmethod
    def _compute_breslow_log_totals(self) -> Tensor: ...

    @abstractmethod
    def _compute_event_fractions(self) -> Tensor:
        """An event's weight over that of its risk set, and 0 at other rows."""

    @abstractmethod
    def _distribute_events(self, counts: Tensor) -> Tensor:
        """Divide each row's count among its risk set in proportion to weight, and sum by recipient."""


class LogSums(RiskSetSums):
    """In log space: exact at any range of scores, differentiable, and with no branch on a value."""

    def __init__(self, sets: StackedRiskSets, score: Tensor) -> None:
        super().__init__(sets)
        self._score = score.double()
        if sets.has_entry:
            self._log_totals = sets.expand_to_rows(_sum_spans_by_position(self._score, sets))
        else:
            self._log_totals = sets.select_last_tie(self._score.logcumsumexp(2))

    def _compute_breslow_log_totals(self) -> Tensor:
        return self._log_totals

    def _compute_event_fractions(self) -> Tensor:
        return (self._score - self._log_totals).exp() * self.sets.event

    def _distribute_events(self, counts: Tensor) -> Tensor:
        log_hazard = counts.log() - self._log_totals
        if self.sets.has_entry:
            log_cumulative_hazard = _sum_positions_by_span(log_hazard, self.sets)
        else:
            log_cumulative_hazard = self.sets.select_first_tie(log_hazard.flip(2).logcumsumexp(2).flip(2))
        return (self._score + log_cumulative_hazard).exp()


class LinearSums(RiskSetSums):
    """Four times as fast as `LogSums` on a CPU, but wrong where `is_inexact` `[members, causes]` is set.

    Arrays share their memory with tensors, and each step takes whichever is faster. Callers suppress
    NumPy's floating-point warnings, since an overflow counts as inexact.
    """

    def __init__(self, sets: StackedRiskSets, score: Tensor) -> None:
        super().__init__(sets)
        # The first row is in every running sum, so scores far below it may be clamped.
        weights = score.numpy().astype(np.float64, order="C")
        self._log_scale = weights[..., :1] - _FIRST_LOG_WEIGHT
        weights -= self._log_scale
        self._weights = torch.from_numpy(weights).clamp_min_(_MIN_LOG_WEIGHT)
        np.exp(weights, out=weights)
        totals = sets.sum_by_position(self._weights).cumsum(2)
        self.is_inexact: Array = totals.numpy()[..., -1] > _MAX_TOTAL
        self._totals = sets.expand_to_rows(totals)
        # The member, cause and row of the events that are summed directly, and their weights [events, rows].
        self._direct: tuple[tuple[Array, ...], Array] | None = None
        if sets.has_entry:
            self._subtract_late_entrants(_MIN_REMAINING_FRACTION[score.dtype])

    def _subtract_late_entrants(self, min_remaining_fraction: float) -> None:
        sets = self.sets
        entries = self._weights.new_zeros(*self._weights.shape[:2], self._weights.shape[2] + 1)
        entries.scatter_add_(2, sets.entry_position, self._weights)
        remaining = self._totals - sets.expand_to_rows(entries.cumsum_(2)[..., :-1]).mul_(sets.event)
        is_cancelled = remaining.numpy() < min_remaining_fraction * self._totals.numpy()
        self._totals = remaining
        if not is_cancelled.any():
            return
        self.is_inexact |= is_cancelled.sum(2) * is_cancelled.shape[2] > _MAX_DIRECT_TERMS
        events = np.nonzero(is_cancelled & ~self.is_inexact[..., None])
        positions = sets.position.numpy()
        event_positions = positions[events][:, None]
        has_entered = event_positions < sets.entry_position.numpy()[events[:2]]
        weights = self._weights.numpy()[events[:2]] * (
            (positions[events[:2]] <= event_positions) & has_entered
        )
        self._direct = events, weights
        remaining.numpy()[events] = weights.sum(1)
        self.is_inexact |= (remaining.numpy() < _MIN_TOTAL).any(2)

    def _compute_breslow_log_totals(self) -> Tensor:
        return self._totals.log().add_(torch.from_numpy(self._log_scale))

    def _compute_event_fractions(self) -> Tensor:
        return self._weights * self.sets.event / self._totals

    def _distribute_events(self, counts: Tensor) -> Tensor:
        sets = self.sets
        hazard = counts.numpy() / self._totals.numpy()
        if self._direct is not None:
            events, weights = self._direct
            direct_counts = torch.from_numpy(weights * hazard[events][:, None])
            hazard[events] = 0
        by_position = sets.sum_by_position(torch.from_numpy(hazard)).flip(2).cumsum_(2).flip(2)
        cumulative_hazard = sets.expand_to_rows(by_position)
        if sets.has_entry:
            cumulative_hazard = cumulative_hazard - pad(by_position, (0, 1)).gather(2, sets.entry_position)
        expected = cumulative_hazard.mul_(self._weights)
        if self._direct is not None:
            flat_index = torch.from_numpy(events[0] * expected.shape[1] + events[1])
            expected.view(-1, expected.shape[2]).index_add_(0, flat_index, direct_counts)
        return expected


def _tile_spans(sets: StackedRiskSets) -> Iterator[tuple[int, Tensor, int]]:
    """Tile the positions at which each row is at risk with aligned blocks of 2**power positions.

    Yields `power`, each row's two blocks of that size `[members, causes, 2 * rows]`, and the block count.
    The last block holds no position, and stands for none. Sums over such tiles need no subtraction.
    """
    start = sets.position
    stop = sets.entry_position
    row_count = start.shape[2]
    for power in range(row_count.bit_length()):
        empty_block = (row_count >> power) + 1
        # An odd end of the remaining span cannot merge into a larger block.
        is_open = start < stop
        left = torch.where(is_open & (start & 1 == 1), start, empty_block)
        right = torch.where(is_open & (stop & 1 == 1), stop - 1, empty_block)
        yield power, torch.cat([left, right], 2), empty_block + 1
        start = (start + 1) >> 1
        stop = stop >> 1


def _sum_spans_by_position(log_values: Tensor, sets: StackedRiskSets) -> Tensor:
    """At each position, the log-sum-exp of `log_values` over the rows that are at risk there."""
    repeated = torch.cat([log_values, log_values], 2)
    positions = torch.arange(log_values.shape[2], device=log_values.device)
    by_size = [
        _sum_groups(repeated, blocks, block_count)[..., positions >> power]
        for power, blocks, block_count in _tile_spans(sets)
    ]
    return torch.stack(by_size).logsumexp(0)


def _sum_positions_by_span(log_values: Tensor, sets: StackedRiskSets) -> Tensor:
    """At each row, the log-sum-exp of `log_values` over the rows at whose position it is at risk."""
    by_size = [
        _sum_groups(log_values, sets.position >> power, block_count).gather(2, blocks)
        for power, blocks, block_count in _tile_spans(sets)
    ]
    return torch.stack(by_size).unflatten(3, (2, -1)).logsumexp((0, 3))


def _sum_groups(log_values: Tensor, groups: Tensor, group_count: int) -> Tensor:
    """The log-sum-exp of `log_values` in each group. An empty group gives the lowest float."""
    maxima = log_values.new_full((*log_values.shape[:2], group_count), torch.finfo(log_values.dtype).min)
    maxima.scatter_reduce_(2, groups, log_values.detach(), "amax")
    sums = torch.zeros_like(maxima).scatter_add(2, groups, (log_values - maxima.gather(2, groups)).exp())
    return maxima + torch.where(sums > 0, sums, 1).log()
