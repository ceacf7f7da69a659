"""DeepHit: the likelihood of class probabilities, plus a ranking loss."""

import numpy as np
from torch import Tensor

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array, Outcomes
from survdescent.models.base import Labels
from survdescent.models.event_classes import EventClassModel


class DeepHit(EventClassModel):
    """The ranking loss is the mean over pairs (i, j) of exp((Fⱼ(k) - Fᵢ(k)) / σ), where i ended in
    interval k, j survived it, and F is the incidence of i's cause. That factorises by interval, so no
    rows × rows array is needed. The objective is α times the likelihood's loss plus 1 - α times that.

    On coarse times, ranking would move the mean curve far from Kaplan-Meier's. So where any interval is
    stepped, the logits' level across rows is trained by the likelihood alone.
    """

    link = "deephit"
    takes_entry = takes_competing = True

    def __init__(
        self,
        train: Outcomes,
        intervals: int = 20,
        cuts: str = "quantile",
        censoring_interval: str = "half",
        alpha: float = 0.2,
        sigma: float = 0.1,
    ) -> None:
        super().__init__(train, intervals, cuts, censoring_interval)
        # The ranking loss reaches exp(1 / σ), and Adam squares its gradient in float32.
        if not (0 <= alpha <= 1 and sigma >= 0.025):
            raise InputError(
                f"DeepHit needs alpha from 0 to 1 and sigma of 0.025 or more, not {alpha}, {sigma}."
            )
        self.alpha, self.sigma = alpha, sigma
        # Maps class probabilities to F(k) / σ. A product is quicker than a running sum at this size.
        self._to_incidence = self.for_each_cause(np.tri(self.intervals) / sigma).T

    def mixing(self) -> Array:
        return np.eye(self.intervals)

    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        survived, ended = self.fates(outcomes)
        stepped = np.full((len(outcomes), 1), self.stepped.any())
        ranked = {"survived": np.tile(survived, self.causes), "ended": ended, "stepped": stepped}
        return super().labels(outcomes) | ranked

    def idle_labels(self, labels: dict[str, Array]) -> set[str]:
        return super().idle_labels(labels) | (set() if labels["stepped"].any() else {"stepped"})

    def objective(self, z: Tensor, labels: Labels) -> Tensor:
        logits = self.to_logits.applied_to(z)
        if "stepped" in labels:  # this changes no value, but hides the level from the ranking's gradient
            level = logits.mean(1, keepdim=True)
            logits = logits - labels["stepped"] * (level - level.detach())
        ended, survived = self._pair_factors(logits.softmax(2), labels)
        ranking = (ended.mean(1) * survived.mean(1)).sum(1)
        return self.alpha * self.mean_loss(z, labels) + (1 - self.alpha) * ranking

    def logit_gradient(self, slope: Tensor, logits: Tensor, mass: Tensor, labels: Labels) -> Tensor:
        # Rows are ranked by their incidence from the origin, and not from their entry.
        if "log_reached" in labels:
            mass = logits.softmax(2)
        ended, survived = self._pair_factors(mass, labels)
        by_incidence = survived * ended.sum(1, keepdim=True)
        by_incidence.addcmul_(ended, survived.sum(1, keepdim=True), value=-1)
        by_mass = self._to_incidence.T.applied_to(by_incidence).mul_(mass)
        by_logit = by_mass.addcmul_(mass, by_mass.sum(2, keepdim=True), value=-1)
        if "stepped" in labels:
            by_logit.addcmul_(labels["stepped"], by_logit.mean(1, keepdim=True), value=-1)
        weight = (1 - self.alpha) / mass.shape[1] ** 2
        return slope.mul_(self.alpha).add_(by_logit, alpha=weight)

    def _pair_factors(self, mass: Tensor, labels: Labels) -> tuple[Tensor, Tensor]:
        growth = self._to_incidence.applied_to(mass).exp()
        return labels["ended"] / growth, labels["survived"] * growth
