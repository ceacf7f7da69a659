"""Models that spread a row's event over every cause and interval, and one class for "after the last cut"."""

from abc import abstractmethod

import numpy as np
from torch import Tensor

from survdescent.core.outcomes import Array, Outcomes
from survdescent.models.base import Labels
from survdescent.models.intervals import DiscreteModel
from survdescent.models.products import FixedMatrix


class EventClassModel(DiscreteModel):
    """Class logits are a linear map of the outputs. The tail class has logit 0.

    A row's likelihood is the mass of the classes that are `possible`, over that of those it had `reached`.
    """

    def __init__(
        self, train: Outcomes, intervals: int = 20, cuts: str = "quantile", censoring_interval: str = "half"
    ) -> None:
        super().__init__(train, intervals, cuts, censoring_interval)
        self.to_logits = self.for_each_cause(self.mixing())

    @property
    @abstractmethod
    def link(self) -> str:  # type: ignore[override]
        """The entry of `readout.LINKS` that reads outputs as `mixing` does."""

    @abstractmethod
    def mixing(self) -> Array:
        """`[intervals, intervals]`: how much each of a cause's outputs adds to each of its logits."""

    def for_each_cause(self, block: Array) -> FixedMatrix:
        """`[intervals, intervals]` to `[outputs, classes]`, with nothing between causes or in the tail."""
        return FixedMatrix(np.pad(np.kron(np.eye(self.causes), block), ((0, 0), (0, 1))))

    def classes(self, outcomes: Outcomes) -> tuple[Array, Array]:
        """The classes that agree with a row's end, and those that agree with its entry. `[rows, classes]`."""
        survived, ended = self.fates(outcomes)
        interval_of_class = np.append(np.tile(np.arange(self.intervals), self.causes), self.intervals)
        first = (survived | self.endings(outcomes).any(1)).argmax(1, keepdims=True)
        ended = np.pad(ended, ((0, 0), (0, 1)))
        later = interval_of_class >= first + survived.sum(1, keepdims=True)
        return np.where(ended.any(1, keepdims=True), ended, later), interval_of_class >= first

    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        possible, reached = (np.where(c, np.float32(0), np.float32(-np.inf)) for c in self.classes(outcomes))
        return {"log_possible": possible, "log_reached": reached}

    def idle_labels(self, labels: dict[str, Array]) -> set[str]:
        return set() if labels["log_reached"].any() else {"log_reached"}

    def loss(self, z: Tensor, labels: Labels) -> Tensor:
        logits = self.to_logits.applied_to(z)
        reached = logits + labels["log_reached"] if "log_reached" in labels else logits
        return (reached.logsumexp(2) - (logits + labels["log_possible"]).logsumexp(2)).sum(1)

    def gradient(self, z: Tensor, labels: Labels) -> Tensor:
        logits = self.to_logits.applied_to(z)
        mass = (logits + labels["log_reached"] if "log_reached" in labels else logits).softmax(2)
        slope = (mass - (logits + labels["log_possible"]).softmax(2)).div_(z.shape[1])
        return self.to_logits.T.applied_to(self.logit_gradient(slope, logits, mass, labels))

    def logit_gradient(self, slope: Tensor, logits: Tensor, mass: Tensor, labels: Labels) -> Tensor:
        """The objective's gradient in the logits, given the mean loss's `slope` and the mass given entry."""
        return slope
