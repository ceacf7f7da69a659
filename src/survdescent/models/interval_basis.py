"""Trains a loss with one output per interval in a basis over time, so that the intervals share their events.

With independent outputs, Adam fits the noise in each interval's few events as fast as the effect that all
intervals share, and early stopping ends training while that effect is still far too small. In these bases
one coefficient moves many intervals. They are invertible, so the likelihood and the set of representable
curves are unchanged.
"""

import numpy as np
from torch import Tensor

from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array, Outcomes
from survdescent.models.base import Labels, SurvivalModel
from survdescent.models.event_classes import EventClassModel
from survdescent.models.intervals import IntervalModel
from survdescent.models.products import FixedMatrix


def build_basis(loss: IntervalModel) -> Array:
    """`[coefficients, intervals]`, for the outputs of one cause."""
    if isinstance(loss, EventClassModel):
        # Each logit is the sum of the coefficients from its interval on, as in N-MTLR.
        return np.tri(loss.intervals) @ np.linalg.inv(loss.mixing())
    # Cosines, of which the first is constant: a proportional effect. Amplitudes that fall with the square
    # of the frequency are the spectrum of a smoothing spline's prior.
    frequency = np.arange(loss.intervals)[:, None]
    midpoints = (np.arange(loss.intervals) + 0.5) / loss.intervals
    return np.cos(np.pi * frequency * midpoints) / (1 + frequency) ** 2


class BasisLoss(SurvivalModel):
    """The loss `inner` as a function of coefficients `z`. Its own outputs are `z @ basis.values`."""

    def __init__(self, inner: IntervalModel) -> None:
        super().__init__(inner.train)
        self.inner = inner
        self.outputs = inner.outputs
        self.basis = FixedMatrix(np.kron(np.eye(inner.causes), build_basis(inner)))

    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        return self.inner.labels(outcomes)

    def idle_labels(self, labels: dict[str, Array]) -> set[str]:
        return self.inner.idle_labels(labels)

    def terms(self, labels: Labels) -> Tensor:
        return self.inner.terms(labels)

    def loss(self, z: Tensor, labels: Labels) -> Tensor:
        return self.inner.loss(self.basis.applied_to(z), labels)

    def objective(self, z: Tensor, labels: Labels) -> Tensor:
        return self.inner.objective(self.basis.applied_to(z), labels)

    def gradient(self, z: Tensor, labels: Labels) -> Tensor:
        return self.basis.T.applied_to(self.inner.gradient(self.basis.applied_to(z), labels))

    def infimum(self, outcomes: Outcomes) -> float:
        return self.inner.infimum(outcomes)

    def curves(self, z: Array, train_z: Array) -> Curves:
        return self.inner.curves(z @ self.basis.values, train_z @ self.basis.values)

    def outputs_for(self, curves: Curves) -> Array:
        return self.inner.outputs_for(curves) @ np.linalg.inv(self.basis.values)

    def covariate_free(self) -> Array:
        return self.inner.covariate_free() @ np.linalg.inv(self.basis.values)
