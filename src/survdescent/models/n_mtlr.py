"""N-MTLR: an interval's logit is the sum of the outputs from that interval on."""

import numpy as np

from survdescent.core.outcomes import Array, Outcomes
from survdescent.models.base import Bounds
from survdescent.models.event_classes import EventClassModel


class NMTLR(EventClassModel):
    link = "n_mtlr"
    takes_entry = takes_competing = True

    def mixing(self) -> Array:
        return np.tri(self.intervals)

    def least_margin(self, z: Array, outcomes: Outcomes) -> float | None:
        """The least lead of an event's logit over that of every other class."""
        rows = self.place(outcomes)[2]
        logits, own = z[rows] @ self.to_logits.values, self.classes(outcomes)[0][rows]
        lead = logits[own] - np.where(own, -np.inf, logits).max(1)
        return float(lead.min()) if self.is_plain and rows.any() else None

    def bounds(self, alpha: float, outcomes: Outcomes) -> Bounds:
        # An event needs one output of size α. A censored row with k classes left needs a sum of at
        # most k outputs to reach α - log k, which never asks for more.
        return Bounds(margin=alpha, norm_product=alpha)
