"""What the trainer, the metrics and the figures need from a survival model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array, Outcomes

Labels = dict[str, Tensor]


@dataclass(frozen=True)
class Bounds:
    """What a small excess loss forces: the least margin, and the least ‖[W b]‖ · max‖[f; 1]‖."""

    margin: float
    norm_product: float


class SurvivalModel(ABC):
    """A likelihood over network outputs, set up on one member's training outcomes.

    Stacked methods take outputs `z` as `[members, rows, outputs]` and labels as `[members, rows, ...]`,
    with rows in `Outcomes.risk_order`. One member's instance serves the whole stack, so whatever
    differs between members belongs in the labels.
    """

    outputs: int
    # Whether the loss and curves allow for `Outcomes.entry` and `Outcomes.competing`.
    takes_entry: ClassVar[bool] = False
    takes_competing: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        # A class that rewrites the likelihood must not inherit its parent's word for it.
        if {"labels", "loss", "objective", "gradient", "curves", "log_increments"} & set(vars(cls)):
            cls.takes_entry = vars(cls).get("takes_entry", False)
            cls.takes_competing = vars(cls).get("takes_competing", False)

    def __init__(self, train: Outcomes) -> None:
        self.train = train

    @classmethod
    def unsuited(cls, outcomes: Outcomes) -> str | None:
        """Why this loss would give wrong answers on these outcomes, if it would."""
        if outcomes.entry is not None and outcomes.entry.any() and not cls.takes_entry:
            feature, field = "delayed entry", "entry"
        elif outcomes.competing is not None and not cls.takes_competing:
            feature, field = "a competing event", "competing"
        else:
            return None
        return (
            f"The cohort has {feature}, which the model {cls.__name__} does not allow for. Choose another "
            f"model, or use `outcomes.{field}` in its labels and set `takes_{field} = True` in its class."
        )

    @property
    def causes(self) -> int:
        return 1 if self.train.competing is None else 2

    @property
    def is_plain(self) -> bool:
        """Without entry or a competing event, which the theory of margins does not cover."""
        return self.train.entry is None and self.train.competing is None

    @abstractmethod
    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        """Arrays `[rows, ...]` for outcomes in risk order."""

    @abstractmethod
    def loss(self, z: Tensor, labels: Labels) -> Tensor:
        """The negative log-likelihood summed over rows, `[members]`."""

    @abstractmethod
    def infimum(self, outcomes: Outcomes) -> float:
        """The summed loss that free outputs approach."""

    @abstractmethod
    def curves(self, z: Array, train_z: Array) -> Curves:
        """Curves for outputs `[rows, outputs]`, given the same network's outputs on the training rows."""

    @abstractmethod
    def outputs_for(self, curves: Curves) -> Array:
        """The outputs `[rows, outputs]` that stand for these curves, so that any prediction has a loss."""

    @abstractmethod
    def covariate_free(self) -> Array:
        """The outputs `[outputs]` of a fit to the training outcomes alone."""

    def idle_labels(self, labels: dict[str, Array]) -> set[str]:
        """The names of labels that a stack with these `labels` can do without, and so need not carry."""
        return set()

    def terms(self, labels: Labels) -> Tensor:
        """What the summed loss is divided by, `[members]`: the rows, unless a model says otherwise."""
        first = next(iter(labels.values()))
        return torch.full(first.shape[:1], first.shape[1], device=first.device)

    def mean_loss(self, z: Tensor, labels: Labels) -> Tensor:
        return self.loss(z, labels) / self.terms(labels)

    def objective(self, z: Tensor, labels: Labels) -> Tensor:
        """What training minimises on a batch, `[members]`."""
        return self.mean_loss(z, labels)

    def gradient(self, z: Tensor, labels: Labels) -> Tensor:
        """The objective's gradient in `z`. Writing it out is optional, and several times faster."""
        with torch.inference_mode(False), torch.enable_grad():
            free, labels = z.clone().requires_grad_(), {name: label.clone() for name, label in labels.items()}
            return torch.autograd.grad(self.objective(free, labels).sum(), free)[0]

    def least_margin(self, z: Array, outcomes: Outcomes) -> float | None:
        """The worst separation of outputs `[rows, outputs]`, where theory defines one."""
        return None

    def bounds(self, alpha: float, outcomes: Outcomes) -> Bounds | None:
        """Lower bounds at a summed excess loss ε, with α = -log(expm1 ε) > 0."""
        return None

    def threshold_bound(self) -> int | None:
        """An upper bound on the parameters needed to interpolate the training rows, if one is known."""
        return None

    def ordered_labels(self, outcomes: Outcomes) -> tuple[Array, Labels]:
        """The risk order of `outcomes`, and their labels in it as a float64 stack of one."""
        order = outcomes.risk_order()
        return order, self.stacked([self.labels(outcomes.take(order))], torch.float64, torch.device("cpu"))

    def stacked(self, members: list[dict[str, Array]], dtype: torch.dtype, device: torch.device) -> Labels:
        """Stack each label over members. Integers stay integers; the rest take `dtype`."""
        stacked = {name: np.stack([labels[name] for labels in members]) for name in members[0]}
        idle = self.idle_labels(stacked)
        return {
            name: torch.from_numpy(values).to(device, None if values.dtype.kind == "i" else dtype)
            for name, values in stacked.items()
            if name not in idle
        }


def as_stack(z: Array) -> Tensor:
    """Outputs `[rows, outputs]` as a float64 stack of one."""
    return torch.tensor(z, dtype=torch.float64)[None]
