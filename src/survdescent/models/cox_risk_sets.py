"""Cox's risk sets within the rows of a stack. They are tested against `core.risk_sets`.

Rows are in risk order, latest first, so without entry an event's risk set is the rows up to the end of its
run of ties. Values are `[members, causes, rows]`, and positions are the same for every cause.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from survdescent.core.outcomes import Array, Outcomes
from survdescent.models.base import Labels


def risk_labels(outcomes: Outcomes) -> dict[str, Array]:
    """For outcomes in risk order. `event` is `[rows, causes]`.

    `run` rises down the rows, except at an event that is `tied` with the one before. A row is at risk from
    its own run up to, but not in, the run numbered `entry`.
    """
    starts = np.ones(len(outcomes), dtype=bool)
    starts[1:] = ~(outcomes.ended[1:] & outcomes.ended[:-1] & (np.diff(outcomes.time) == 0))
    run = starts.cumsum(dtype=np.int32)
    event = np.stack([cause.event for cause in outcomes.by_cause()], axis=1)
    labels = {"event": event, "run": run, "tied": ~starts}
    if outcomes.entry is not None:
        leave_after_entry = np.searchsorted(-outcomes.time, -outcomes.entry, "left")
        last_run_at_risk = np.append(np.int32(0), run)[leave_after_entry]
        labels["entry"] = np.maximum(last_run_at_risk, run) + 1
    return labels


class StackedRiskSets:
    """From `risk_labels`, and a label `efron` `[members, rows, 1]` if any member follows Efron's rule.

    A row's position is the index of its run of ties among these rows.
    """

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.event = labels["event"].mT
        self.has_ties = "tied" in labels
        self.has_entry = "entry" in labels
        self.uses_efron = "efron" in labels

    @cached_property
    def position(self) -> Tensor:
        if not self.has_ties:
            return torch.arange(self.event.shape[2], device=self.event.device).expand(self.event.shape)
        run = self.labels["run"]
        return self._expand_to_causes(pad(run[:, 1:] != run[:, :-1], (1, 0)).cumsum(1))

    @cached_property
    def entry_position(self) -> Tensor:
        """The first position at which each row has not yet entered."""
        position = torch.searchsorted(self.labels["run"], self.labels["entry"])
        if self.has_ties:
            position = self.position[:, 0].gather(1, position - 1) + 1
        return self._expand_to_causes(position)

    @cached_property
    def removed_fraction(self) -> Tensor:
        """Efron's fraction of the tied events' weight that is removed at each of them: 0, 1/d, 2/d, ..."""
        event = (self.event * self.labels["efron"].mT).double()
        event_counts = self.sum_by_position(event)
        later_count = self.expand_to_rows(event_counts.cumsum(2)) - event.cumsum(2)
        return later_count * event / self.expand_to_rows(event_counts).clamp(min=1)

    def sum_by_position(self, values: Tensor) -> Tensor:
        """Any positions after the last run hold 0."""
        return torch.zeros_like(values).scatter_add_(2, self.position, values) if self.has_ties else values

    def expand_to_rows(self, by_position: Tensor) -> Tensor:
        return by_position.gather(2, self.position) if self.has_ties else by_position

    def sum_ties(self, values: Tensor) -> Tensor:
        """At each row, the sum over its run."""
        return self.expand_to_rows(self.sum_by_position(values))

    def select_first_tie(self, values: Tensor) -> Tensor:
        """At each row, the value at the first row of its run."""
        if not self.has_ties:
            return values
        run = self.labels["run"]
        return values.gather(2, self._expand_to_causes(torch.searchsorted(run, run)))

    def select_last_tie(self, values: Tensor) -> Tensor:
        """At each row, the value at the last row of its run."""
        if not self.has_ties:
            return values
        run = self.labels["run"]
        return values.gather(2, self._expand_to_causes(torch.searchsorted(run, run, right=True) - 1))

    def _expand_to_causes(self, indices: Tensor) -> Tensor:
        return indices[:, None].expand(self.event.shape)
