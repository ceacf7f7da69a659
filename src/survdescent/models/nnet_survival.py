"""Nnet-Survival: each output is the log-odds of ending in its interval, having reached it."""

import math

import numpy as np
from torch import Tensor
from torch.nn.functional import logsigmoid

from survdescent.core.outcomes import Array, Outcomes
from survdescent.models.base import Bounds, Labels
from survdescent.models.intervals import DiscreteModel


class NnetSurvival(DiscreteModel):
    """A competing event's log-odds are among the rows that the event of interest spared in that interval."""

    link = "nnet_survival"
    takes_entry = takes_competing = True

    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        """`sign` is 1 where a row was spared, -1 at its event, and 0 where it was not at risk."""
        survived, ended = self.fates(outcomes)
        spared = (
            survived if self.causes == 1 else np.hstack([survived | ended[:, self.intervals :], survived])
        )
        return {"sign": spared.astype(np.float32) - ended}

    def loss(self, z: Tensor, labels: Labels) -> Tensor:
        sign = labels["sign"]
        return -(logsigmoid(-sign * z) * sign.abs()).sum((1, 2))

    def gradient(self, z: Tensor, labels: Labels) -> Tensor:
        return (labels["sign"] * z).sigmoid_().mul_(labels["sign"]).div_(z.shape[1])

    def least_margin(self, z: Array, outcomes: Outcomes) -> float | None:
        """The least lead of an event's output over those of the intervals that it survived."""
        if not self.is_plain:
            return None
        survived, ended = self.fates(outcomes)
        rows = ended.any(1) & survived.any(1)
        lead = z[rows][ended[rows]] - np.where(survived, z, -np.inf)[rows].max(1)
        return float(lead.min()) if rows.any() else None

    def bounds(self, alpha: float, outcomes: Outcomes) -> Bounds:
        reached = np.logical_or(*self.fates(outcomes)).sum(1).max()
        return Bounds(margin=2 * alpha, norm_product=alpha * math.sqrt(reached))
