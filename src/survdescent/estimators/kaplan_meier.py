"""The covariate-free model: Kaplan-Meier's curve, or Aalen and Johansen's under competing risks."""

from dataclasses import replace

import numpy as np

from survdescent.core.curves import Curves, GridCurves, JointCurves, StepCurves
from survdescent.core.product_limit import aalen_johansen
from survdescent.core.time_grid import on_grid
from survdescent.data.cohort import Cohort, Features
from survdescent.estimators.base import Estimator


class KaplanMeier(Estimator):
    label = "Kaplan-Meier"
    stored_types = (StepCurves, GridCurves, JointCurves)
    keeps_event_times = True

    def __init__(self, accept: tuple[str, ...] = ()) -> None:
        self.accept = accept

    def learn(self, cohort: Cohort) -> None:
        self.curve_ = self._kept(aalen_johansen(cohort.outcomes))

    def predict_curves(self, features: Features) -> Curves:
        return self.curve_.take(np.zeros(len(features), dtype=int))

    def _kept(self, curve: Curves) -> Curves:
        if isinstance(curve, JointCurves):
            return replace(
                curve, of_interest=self._kept(curve.of_interest), any_event=self._kept(curve.any_event)
            )
        assert isinstance(curve, StepCurves)
        return curve if self.exact_ else on_grid(curve, self.grid_)


class EveryoneSurvives(Estimator):
    """S = 1 for all: what a broken evaluation can be mistaken for."""

    label = "S = 1 for all"

    def learn(self, cohort: Cohort) -> None:
        pass

    def predict_curves(self, features: Features) -> Curves:
        return StepCurves(np.zeros(len(features)), np.empty(0), np.empty(0))
