"""A log hazard that is a level and a trend in time, over the covariate-free hazard.

Outputs of 0 give that hazard back, so a network that stops early is never far from Kaplan-Meier's curve.
"""

from dataclasses import replace

import numpy as np
from torch import Tensor

from survdescent.core.competing import incidence_knots
from survdescent.core.curves import Curves, StepCurves
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import cause_curves
from survdescent.models.base import Labels, SurvivalModel
from survdescent.models.products import FixedMatrix
from survdescent.models.trend_readout import SPANS, TREND, TrendReadout

_LEAST_EXPOSURE = 1e-9
_HIGHEST_LOG_RATIO = 30.0


class SmoothHazard(SurvivalModel):
    takes_entry = takes_competing = True

    def __init__(self, train: Outcomes) -> None:
        super().__init__(train)
        causes = train.by_cause()
        covariate_free = cause_curves(np.zeros((len(train), len(causes))), train)
        clocks = tuple(replace(curves, score=np.empty(0)) for curves in covariate_free)
        ends = np.array([_span_ends(clock, cause) for clock, cause in zip(clocks, causes, strict=True)])
        self.readout = TrendReadout(clocks, ends, incidence_knots(train))
        self.outputs = len(TREND) * len(causes)
        self._to_log_ratios = FixedMatrix(np.kron(np.eye(len(causes)), TREND))

    def labels(self, outcomes: Outcomes) -> dict[str, Array]:
        """`exposure` and `ended` are `[rows, causes * SPANS]`."""
        clocks, exposure, ended = self.readout.clocks, [], []
        through = np.exp([clock.log_baseline(outcomes.time) for clock in clocks])
        jumps = through - np.exp([clock.log_baseline(np.nextafter(outcomes.time, -1)) for clock in clocks])
        exits = through - outcomes.ended * jumps * (1 - _share_waited(jumps.sum(0)))
        for clock, ends, exit, cause in zip(
            clocks, self.readout.ends, exits, outcomes.by_cause(), strict=True
        ):
            entry = np.zeros(len(cause)) if cause.entry is None else np.exp(clock.log_baseline(cause.entry))
            exposure.append(np.diff(np.clip(ends, entry[:, None], np.maximum(exit, entry)[:, None])))
            span = np.searchsorted(ends[1:-1], np.maximum(exit, _LEAST_EXPOSURE), "left")
            counts = cause.event & (cause.time >= self.train.origin)
            ended.append((span[:, None] == np.arange(SPANS)) & counts[:, None])
        return {"exposure": np.hstack(exposure), "ended": np.hstack(ended)}

    def loss(self, z: Tensor, labels: Labels) -> Tensor:
        log_ratios = self._to_log_ratios.applied_to(z)
        return (labels["exposure"] * log_ratios.exp() - labels["ended"] * log_ratios).sum((1, 2))

    def gradient(self, z: Tensor, labels: Labels) -> Tensor:
        ratios = self._to_log_ratios.applied_to(z).clamp_(max=_HIGHEST_LOG_RATIO).exp_()
        slope = ratios.mul_(labels["exposure"]).sub_(labels["ended"])
        return self._to_log_ratios.T.applied_to(slope).div_(z.shape[1])

    def infimum(self, outcomes: Outcomes) -> float:
        labels = self.labels(outcomes)
        return float((1 + np.log(np.maximum(labels["exposure"][labels["ended"]], _LEAST_EXPOSURE))).sum())

    def curves(self, z: Array, train_z: Array) -> Curves:
        return self.readout.curves(z)

    def outputs_for(self, curves: Curves) -> Array:
        """The event of interest's level alone, from the hazard at its last event."""
        clock = self.readout.clocks[0]
        level = curves.log_cumulative_hazard(clock.steps[-1:]) - clock.log_levels[-1]
        return np.pad(level, ((0, 0), (0, self.outputs - 1)))

    def covariate_free(self) -> Array:
        return np.zeros(self.outputs)


def _span_ends(clock: StepCurves, cause: Outcomes) -> Array:
    """`[SPANS + 1]` on the clock. Spans share out the events, and never part those that are tied."""
    if not clock.steps.size:
        return np.append(np.zeros(SPANS), _LEAST_EXPOSURE)
    reached = np.searchsorted(
        np.sort(cause.time[cause.event & (cause.time >= clock.steps[0])]), clock.steps, "right"
    )
    middles = (reached - np.diff(reached, prepend=0) / 2) / reached[-1]
    return np.append(0, np.exp(clock.log_levels))[np.searchsorted(middles, np.linspace(0, 1, SPANS + 1))]


def _share_waited(hazard: Array) -> Array:
    """The share of one step's hazard that a row has met, on average, if it ends within that step."""
    hazard = np.maximum(hazard, 1e-4)
    return 1 / hazard - 1 / np.expm1(hazard)
