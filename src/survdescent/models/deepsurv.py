"""DeepSurv: Cox's partial likelihood on one output for each cause, with Breslow's or Efron's ties."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from survdescent.core.competing import incidence_knots, of_causes
from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import cause_curves
from survdescent.core.risk_sets import RiskSets
from survdescent.core.truth import cause_specific
from survdescent.models.base import Bounds, Labels, SurvivalModel
from survdescent.models.cox_risk_sets import StackedRiskSets, risk_labels
from survdescent.models.cox_sums import LinearSums, LogSums, RiskSetSums


def _is_coarse(outcomes: Outcomes) -> bool:
    """Whether one time has a tenth of the events, and ten or more. Breslow's rule then shrinks the scores."""
    most = RiskSets(outcomes.any_cause()).deaths.max(initial=0)
    return bool(most >= max(10, outcomes.ended.sum() / 10))


def _apply_to_sums(compute: Callable[[RiskSetSums], Tensor], score: Tensor, labels: Labels) -> Tensor:
    """`compute` on linear sums for the members where they are exact, and in log space for the rest."""
    if not score.is_cpu:  # a branch on a value would stall the device
        return compute(LogSums(StackedRiskSets(labels), score))
    with np.errstate(all="ignore"):
        sums = LinearSums(StackedRiskSets(labels), score)
        result = compute(sums)
    if sums.is_inexact.any():
        inexact = torch.from_numpy(sums.is_inexact).any(1)
        sets = StackedRiskSets({name: label[inexact] for name, label in labels.items()})
        result[inexact] = compute(LogSums(sets, score[inexact]))
    return result


class DeepSurv(SurvivalModel):
    """`ties="auto"` is Breslow's rule, as in both papers, but Efron's on coarse times."""

    takes_entry = takes_competing = True

    def __init__(self, train: Outcomes, ties: str = "auto") -> None:
        super().__init__(train)
        self.outputs = self.causes
        self.efron = _is_coarse(train) if ties == "auto" else {"breslow": False, "efron": True}[ties]

    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        return risk_labels(outcomes) | {"efron": np.full((len(outcomes), 1), self.efron)}

    def idle_labels(self, labels: dict[str, Array]) -> set[str]:
        if labels["tied"].any():
            return set() if labels["efron"].any() else {"efron"}
        return {"tied", "efron"} if "entry" in labels else {"tied", "efron", "run"}

    def terms(self, labels: Labels) -> Tensor:
        return labels["event"].sum((1, 2)).clamp_(min=1)

    def loss(self, z: Tensor, labels: Labels) -> Tensor:
        score = z.mT.double()
        if "entry" in labels and not z.requires_grad:  # where log space costs as much as several epochs
            log_totals = _apply_to_sums(RiskSetSums.compute_log_totals, score, labels)
        else:
            log_totals = LogSums(StackedRiskSets(labels), score).compute_log_totals()
        return ((log_totals - score) * labels["event"].mT).sum((1, 2))

    def gradient(self, z: Tensor, labels: Labels) -> Tensor:
        expected = _apply_to_sums(RiskSetSums.compute_expected_events, z.mT, labels)
        return expected.to(z.dtype).mT.sub_(labels["event"]).div_(self.terms(labels).view(-1, 1, 1))

    def infimum(self, outcomes: Outcomes) -> float:
        deaths = np.concatenate([RiskSets(cause).deaths for cause in outcomes.by_cause()])
        return math.fsum(math.lgamma(d + 1) if self.efron else d * math.log(d) for d in deaths[deaths > 1])

    def curves(self, z: Array, train_z: Array) -> Curves:
        causes: list[Curves] = [
            replace(fitted, score=score.astype(np.float64))
            for fitted, score in zip(cause_curves(train_z, self.train), z.T, strict=True)
        ]
        return causes[0] if self.causes == 1 else of_causes(causes, incidence_knots(self.train))

    def outputs_for(self, curves: Curves) -> Array:
        return np.stack([cause.risk() for cause in cause_specific(curves, self.causes)], axis=1)

    def covariate_free(self) -> Array:
        return np.zeros(self.outputs)

    def least_margin(self, z: Array, outcomes: Outcomes) -> float | None:
        """The least lead of an event over the rest of its risk set. Tied events cannot both lead."""
        order = outcomes.risk_order()
        score, ordered = z[order, 0].astype(np.float64), outcomes.take(order)
        lead = (score[1:] - np.maximum.accumulate(score)[:-1])[ordered.event[1:]]
        defined = self.is_plain and lead.size and not self.labels(ordered)["tied"].any()
        return float(lead.min()) if defined else None

    def bounds(self, alpha: float, outcomes: Outcomes) -> Bounds:
        # α ≤ W(fᵢ - fⱼ) ≤ 2‖W‖ max‖f‖
        return Bounds(margin=alpha, norm_product=alpha / 2)
