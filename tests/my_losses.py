"""A user's own loss: a constant hazard, exp(z)."""

import numpy as np

from survdescent.core.curves import WeibullCurves
from survdescent.models.base import SurvivalModel


class Exponential(SurvivalModel):
    outputs = 1

    def labels(self, outcomes):
        return {"time": outcomes.time.clip(min=1e-6), "event": outcomes.event}

    def loss(self, z, labels):
        return (labels["time"] * z[..., 0].exp() - labels["event"] * z[..., 0]).sum(1)

    def infimum(self, outcomes):
        return float((1 + np.log(self.labels(outcomes)["time"][outcomes.event])).sum())

    def curves(self, z, train_z):
        return WeibullCurves(z[:, 0].astype(float), rate=1.0, shape=1.0)

    def outputs_for(self, curves):
        end = self.train.time.max()
        return curves.log_cumulative_hazard(np.array([end])) - np.log(end)

    def covariate_free(self):
        return np.log([self.train.events / self.train.time.sum()])
