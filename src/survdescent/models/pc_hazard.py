"""PC-Hazard: the full likelihood of a hazard that is constant within each interval."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from survdescent.core.outcomes import Array, Outcomes
from survdescent.models.base import Bounds, Labels
from survdescent.models.intervals import IntervalModel, grouped_hazards
from survdescent.models.readout import LOG_TINY

# An event at time 0 has no exposure, which would leave the loss without a lower bound.
_SHARE_AT_TIME_ZERO = 1e-3


class PCHazard(IntervalModel):
    """Events that tie at the end of a stepped interval have a probability and no density.

    That probability is 1 - exp(-softplus z) = sigmoid z, so the loss there is Nnet-Survival's.
    """

    takes_entry = takes_competing = True

    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        """`output` is the one that a row's event belongs to. An event is either `timed` or `grouped`."""
        endings = self.endings(outcomes)
        exposure = self.exposure(outcomes)[:, None].repeat(self.causes, axis=1)
        grouped = endings & self.stepped
        # Within a step, only the rows that the event of interest spared are at risk of the competing one.
        exposure[:, 0][grouped.any(1)] = 1
        exposure[:, 1:][grouped[:, :-1]] = 0
        exposure[grouped] = 1
        exposure[endings & (exposure == 0)] = _SHARE_AT_TIME_ZERO
        flat = (len(outcomes), self.outputs)
        return {
            "exposure": exposure.reshape(flat),
            "output": endings.reshape(flat).argmax(1)[:, None],
            "timed": (endings & ~self.stepped).any((1, 2))[:, None],
            "grouped": grouped.any((1, 2))[:, None],
        }

    def idle_labels(self, labels: dict[str, Array]) -> set[str]:
        return set() if labels["grouped"].any() else {"grouped"}

    def loss(self, z: Tensor, labels: Labels) -> Tensor:
        own = z.gather(2, labels["output"])
        # Clamping first keeps the branch not taken, and so the gradient, finite.
        gain = torch.where(own < LOG_TINY, own, _hazard(own.clamp(min=LOG_TINY)).log()) * labels["timed"]
        if "grouped" in labels:
            gain = gain + own * labels["grouped"]
        return (_hazard(z) * labels["exposure"]).sum((1, 2)) - gain.sum((1, 2))

    def gradient(self, z: Tensor, labels: Labels) -> Tensor:
        own = z.gather(2, labels["output"]).clamp_(min=LOG_TINY)
        pull = own.sigmoid().div_(_hazard(own)).mul_(labels["timed"]).neg_()
        if "grouped" in labels:
            pull.sub_(labels["grouped"])
        return z.sigmoid().mul_(labels["exposure"]).scatter_add_(2, labels["output"], pull).div_(z.shape[1])

    def infimum(self, outcomes: Outcomes) -> float:
        labels = self.labels(outcomes)
        share = np.take_along_axis(labels["exposure"], labels["output"], axis=1)
        return float((1 + np.log(share[labels["timed"]])).sum())

    def life_table(self) -> Array:
        events = self.endings(self.train).sum(0)
        exposure = self.labels(self.train)["exposure"].sum(0).reshape(events.shape)
        hazards, steps = (events + 0.5) / (exposure + 0.5), self.stepped
        hazards[:, steps] = grouped_hazards(events[:, steps], (exposure[0] - events.sum(0))[steps])
        return hazards.ravel()

    def least_margin(self, z: Array, outcomes: Outcomes) -> float | None:
        """How far below 0 the outputs of fully survived intervals all stay."""
        survived = np.arange(self.intervals) < self.place(outcomes)[0][:, None]
        return -float(z[survived].max()) if self.is_plain and survived.any() else None

    def bounds(self, alpha: float, outcomes: Outcomes) -> Bounds:
        return Bounds(margin=alpha, norm_product=alpha * math.sqrt(self.place(outcomes)[0].max()))

    def threshold_bound(self) -> int:
        return self.causes * int((self.place(self.train)[0] + 1).sum())


def _hazard(z: Tensor) -> Tensor:
    return softplus(z, threshold=-LOG_TINY)
