"""Who is known to have had the event by one time, and how each row sways the censoring weights."""

from dataclasses import replace

import numpy as np

from survdescent.core.outcomes import Array
from survdescent.core.risk_sets import RiskSets
from survdescent.evaluation.yardstick import Yardstick


class KnownStatus:
    """For a yardstick whose weights come from its own rows, with each of its strata whole.

    `happened` and `weights` are `[rows]`, as from `Yardstick.status_at`.
    """

    def __init__(self, yardstick: Yardstick, time: float) -> None:
        self.yardstick, self.time = yardstick, time
        self.happened, self.weights = (values[:, 0] for values in yardstick.status_at(np.array([time])))
        # A row is weighted at its event or at the horizon. Those times are the steps of these risk sets.
        outcomes = yardstick.outcomes
        weighted = replace(outcomes.any_cause(), time=np.minimum(outcomes.time, time), event=self.weights > 0)
        members = (np.flatnonzero(yardstick.strata == label) for label in np.unique(yardstick.strata))
        self._strata = [(rows, RiskSets(weighted.take(rows))) for rows in members]

    def mean(self, values: Array) -> tuple[float, Array]:
        """The weighted mean of `values` (`[rows]`), and each row's influence on it."""
        shares = self.weights / self.weights.sum()
        mean = float(shares @ values)
        return mean, self.with_weights_estimated(shares * (values - mean))

    def with_weights_estimated(self, influence: Array) -> Array:
        """From each row's `influence` (`[rows]`) under fixed weights, its whole influence.

        A weight is n S(t-) / Y(t), so a row also acts through its stratum's size n, the numbers at risk Y,
        and the Kaplan-Meier curve S. This is the derivative by the row's case weight.
        """
        whole = influence.copy()
        for rows, sets in self._strata:
            whole[rows] += influence[rows].mean()
            if not len(sets):
                continue
            at_step = sets.sum_tied(influence[rows][sets.events])
            per_survivor = (at_step.sum() - at_step.cumsum()) / np.maximum(sets.at_risk - sets.deaths, 1)
            whole[rows] += sets.sum_while_at_risk((per_survivor * sets.deaths - at_step) / sets.at_risk)
            whole[rows[sets.events]] -= per_survivor[sets.event_steps]
        return whole
