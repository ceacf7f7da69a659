"""How close a network is to interpolating its training rows, and at what cost in margin and norm."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from survdescent.core.curves import ProportionalCurves
from survdescent.evaluation.guards import or_reason
from survdescent.evaluation.member import TrainedMember

if TYPE_CHECKING:
    from survdescent.models.base import Bounds

# Outputs are stored in float32, and a bound can be met almost with equality.
_ROUNDING = 1e-5


def loss_references(member: TrainedMember, epoch: int, split: str) -> Iterator[tuple[str, float | str]]:
    """The loss beside what it could be: without covariates, for the truth and at the infimum."""
    model, truth = member.model, member.yardsticks[split].truth
    summed, terms = member.loss(member.outputs(epoch, split), split)
    covariate_free = member.loss(model.covariate_free()[None], split)[0]
    if truth is not None:
        yield "true_loss", or_reason(member.mean_loss, model.outputs_for(truth), split)
    if split != "train":
        yield "loss_over_null", (summed - covariate_free) / terms
        return
    infimum = model.infimum(model.train)
    yield "infimum", infimum / terms
    yield "excess_loss", (summed - infimum) / terms
    if covariate_free > infimum:
        yield "excess_share", (summed - infimum) / (covariate_free - infimum)


def score_spread(member: TrainedMember, epoch: int, split: str) -> Iterator[tuple[str, float]]:
    """For risk scores. They have no level, so norms are root mean squares about the mean."""
    curves, truth = member.at(epoch).curves[split], member.yardsticks[split].truth
    if isinstance(curves, ProportionalCurves):
        yield "score_range", float(np.ptp(curves.score))
        if truth is not None:
            yield "score_norm_distance", abs(float(curves.score.std() - truth.risk().std()))


def margins_and_norms(member: TrainedMember, epoch: int) -> Iterator[tuple[str, float]]:
    """On the training rows. The bounds apply once the summed excess loss ε is under log 2."""
    model, z = member.model, member.outputs(epoch, "train").astype(np.float64)
    point = next(point for point in member.history.curve if point["epoch"] == epoch)
    product = point["head_norm_with_bias"] * math.hypot(point["feature_norm"], 1)
    excess = member.loss(z, "train")[0] - model.infimum(model.train)
    margin = model.least_margin(z, model.train)
    yield from {"summed_excess": excess, "norm_product": product}.items()
    if margin is None:
        return
    yield "margin", margin
    if 0 < excess < math.log(2) and (bounds := model.bounds(-math.log(math.expm1(excess)), model.train)):
        yield from {"margin_bound": bounds.margin, "norm_bound": bounds.norm_product}.items()
        yield "bounds_hold", float(bounds_hold(margin, product, bounds))


def bounds_hold(margin: float, norm_product: float, bounds: "Bounds") -> bool:
    return margin >= bounds.margin * (1 - _ROUNDING) and norm_product >= bounds.norm_product * (1 - _ROUNDING)
