"""scikit-survival's random survival forest, on a time grid that bounds its memory."""

from typing import ClassVar

import numpy as np

from survdescent.core.curves import Curves, IntervalCurves, locate, safe_log
from survdescent.data.cohort import Cohort, Features
from survdescent.data.encoding import Encoder
from survdescent.estimators.base import Estimator, right_censored_only
from survdescent.estimators.settings import COUNT, SEED, Allowed

# Every node holds a curve over all distinct times, so both must be bounded.
_INTERVALS = 64
_MOST_ROWS_A_TREE = 6000
_LEAST_TIED_EVENTS = 5
_USUAL_LEAF, _LEAF_ON_COARSE_TIMES = 3, 20


class Forest(Estimator):
    label = "Random survival forest"
    unsavable = "its leaves hold patients' outcomes"
    unsuited = staticmethod(right_censored_only)
    allowed: ClassVar[dict[str, Allowed]] = {"trees": COUNT, "random_state": SEED}

    def __init__(self, trees: int = 100, random_state: int = 0) -> None:
        self.trees, self.random_state = trees, random_state

    def learn(self, cohort: Cohort) -> None:
        from sksurv.ensemble import RandomSurvivalForest
        from sksurv.util import Surv

        train = cohort.outcomes
        inner = np.quantile(train.time[train.event], np.linspace(0, 1, _INTERVALS + 1)[1:])
        self.cuts_ = np.unique([0.0, *inner, train.time.max()])
        interval, share = locate(self.cuts_, train.time)
        # An event moves to the end of its interval, a censored time to the nearer end.
        cut_reached = interval + (train.event | (share >= 0.5))
        # Where all of an interval's events tie at its end, survival steps there and does not slope.
        ended, untied = interval[train.event], share[train.event] < 1
        counts = np.bincount(ended)
        self.stepped_ = np.setdiff1d(np.flatnonzero(counts >= _LEAST_TIED_EVENTS), ended[untied])
        # On coarse times a tiny leaf often ends with a censored row, and its curve then stays too high.
        leaf = _LEAF_ON_COARSE_TIMES if np.isin(ended, self.stepped_).mean() > 0.9 else _USUAL_LEAF
        rows_a_tree = _MOST_ROWS_A_TREE if len(train) > _MOST_ROWS_A_TREE else None
        if rows_a_tree:
            self.notes_.append(f"Each tree is grown on {rows_a_tree:,} rows.")
        self.encoder_ = Encoder.fit(cohort.features, standardise=False)
        self.forest_ = RandomSurvivalForest(
            self.trees, min_samples_leaf=leaf, max_samples=rows_a_tree, random_state=self.random_state
        )
        self.forest_.fit(
            self.encoder_.encode(cohort.features), Surv.from_arrays(train.event, cut_reached + 1)
        )

    def predict_curves(self, features: Features) -> Curves:
        survival = self.forest_.predict_survival_function(self.encoder_.encode(features), return_array=True)
        reached = np.searchsorted(self.forest_.unique_times_ - 1, np.arange(1, len(self.cuts_)), "right")
        on_cuts = np.pad(survival, ((0, 0), (1, 0)), constant_values=1)[:, reached]
        sloped = IntervalCurves.through(self.cuts_, safe_log(-safe_log(np.minimum(on_cuts, 1.0))))
        return sloped.stepped_at(self.stepped_)
