"""What the models with one output for each cause and interval share: cuts, labels and the way to curves.

Entry and competing events are handled here, as what each row shows of each cause and interval.
"""

from abc import abstractmethod

import numpy as np

from survdescent.core.curves import Curves, IntervalCurves, locate
from survdescent.core.outcomes import Array, Outcomes, is_after
from survdescent.core.truth import cause_specific
from survdescent.models.base import SurvivalModel
from survdescent.models.readout import IntervalReadout


def fit_cuts(train: Outcomes, intervals: int, cuts: str) -> Array:
    """From the origin to the last training time. Quantile cuts share out the events, and merge at ties.

    Where the events share no more times than there are intervals, those times are the cuts.
    """
    origin, end = train.origin, train.time.max()
    times = train.time[train.ended & is_after(train.time, origin)]
    distinct = np.unique(times)
    if 0 < len(distinct) <= min(intervals, len(times) / 2):
        # Events at time 0 get an interval of their own, which has to begin just before it.
        return np.append(origin if distinct[0] > origin else -1e-9 * (end or 1), distinct)
    if cuts == "equal":
        return np.linspace(origin, end, intervals + 1)
    return np.unique([origin, *np.quantile(times, np.arange(1, intervals) / intervals), end])


class IntervalModel(SurvivalModel):
    """By default, softplus of an output is its interval's cumulative hazard.

    With a competing event, its intervals' outputs follow those of the event of interest.
    """

    link = "pc_hazard"  # how outputs are read: see `readout.LINKS`

    def __init__(self, train: Outcomes, intervals: int = 20, cuts: str = "quantile") -> None:
        super().__init__(train)
        self.cuts = fit_cuts(train, intervals, cuts)
        self.intervals = len(self.cuts) - 1
        self.outputs = self.causes * self.intervals
        interval, share, ended = self.place(train)
        events, at_end = (
            np.bincount(interval[e], minlength=self.intervals) for e in (ended, ended & (share == 1))
        )
        # [intervals]: whether several events, and all that the interval has, are tied at its end.
        self.stepped = (events > 1) & (at_end == events)
        stepped = tuple(np.flatnonzero(self.stepped).tolist())
        self.readout = IntervalReadout(self.link, self.cuts, self.causes, stepped)

    @property
    def overrides_readout(self) -> bool:
        """Whether a subclass decodes its outputs by code of its own, which `readout` does not reproduce."""
        methods = ("curves", "log_increments")
        return any(getattr(type(self), name) is not getattr(IntervalModel, name) for name in methods)

    def place(self, outcomes: Outcomes) -> tuple[Array, Array, Array]:
        """Each row's interval, the share of it that passed, and whether it had an event within the cuts."""
        within = is_after(outcomes.time, self.cuts[0]) & (outcomes.time <= self.cuts[-1])
        return *locate(self.cuts, outcomes.time), outcomes.ended & within

    def exposure(self, outcomes: Outcomes) -> Array:
        """`[rows, intervals]`: the share of each interval for which a row was under observation."""
        passed = self._passed(outcomes.time)
        return passed if outcomes.entry is None else passed - self._passed(outcomes.entry)

    def _passed(self, times: Array) -> Array:
        shares = np.clip((times[:, None] - self.cuts[:-1]) / np.diff(self.cuts), 0, 1)
        # All the risk of a stepped interval lies at its end.
        return np.floor(shares, out=shares, where=self.stepped)

    def endings(self, outcomes: Outcomes) -> Array:
        """`[rows, causes, intervals]`: true at the cause and interval of each row's event."""
        interval, _, ended = self.place(outcomes)
        cause = np.where(outcomes.event, 0, self.causes - 1)
        endings = np.zeros((len(outcomes), self.causes, self.intervals), dtype=bool)
        endings[np.arange(len(outcomes)), cause, interval] = ended
        return endings

    def log_increments(self, z: Array) -> Array:
        """The log cumulative hazard of each cause and interval, `[rows, outputs]`."""
        return self.readout.log_increments(z)

    def outputs_from(self, log_increments: Array) -> Array:
        return self.readout.outputs_from(log_increments)

    @abstractmethod
    def life_table(self) -> Array:
        """`[outputs]`: the cumulative hazards without covariates, kept above 0 by half an event."""

    def curves(self, z: Array, train_z: Array) -> Curves:
        return self.readout.curves_through(self.log_increments(z.astype(np.float64)))

    def outputs_for(self, curves: Curves) -> Array:
        # The first increment, which is dropped, is the hazard before the origin.
        cuts = np.append(0.0, self.cuts)
        increments = [
            IntervalCurves.through(cuts, cause.log_cumulative_hazard(self.cuts.clip(min=0))).log_increments[
                :, 1:
            ]
            for cause in cause_specific(curves, self.causes)
        ]
        return self.outputs_from(np.hstack(increments))

    def covariate_free(self) -> Array:
        return self.outputs_from(np.log(self.life_table())[None])[0]


def grouped_hazards(ended: Array, survived: Array) -> Array:
    """Cumulative hazards from counts of events `[causes, intervals]` and of survivors `[intervals]`."""
    odds = (ended + 0.5) / (survived + 0.5)
    return np.log1p(odds.sum(0)) * (odds / odds.sum(0))


class DiscreteModel(IntervalModel):
    """Sees only whether each interval was survived, not when in it the event came."""

    def __init__(
        self, train: Outcomes, intervals: int = 20, cuts: str = "quantile", censoring_interval: str = "half"
    ) -> None:
        super().__init__(train, intervals, cuts)
        self.share_that_counts = {"half": 0.5, "survived": np.finfo(float).tiny}[censoring_interval]

    def fates(self, outcomes: Outcomes) -> tuple[Array, Array]:
        """Whether each row survived each interval, `[rows, intervals]`, and how it ended, `[rows, outputs]`.

        An event always counts. A survivor who entered or left within an interval counts if enough was seen.
        """
        endings = self.endings(outcomes)
        survived = (self.exposure(outcomes) >= self.share_that_counts) & ~endings.any(1)
        return survived, endings.reshape(len(outcomes), self.outputs)

    def infimum(self, outcomes: Outcomes) -> float:
        return 0.0

    def life_table(self) -> Array:
        survived, ended = (fate.sum(0) for fate in self.fates(self.train))
        return grouped_hazards(ended.reshape(self.causes, -1), survived).ravel()

    def threshold_bound(self) -> int | None:
        return self.outputs * len(self.train)
