"""What predictions for one set of rows are scored against."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from survdescent.core.curves import Curves, compute_probabilities
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array, Outcomes, Rows, is_after
from survdescent.data.cohort import Features
from survdescent.evaluation.censoring import Censoring, censoring_strata
from survdescent.evaluation.pairs import Pairs

GRID_TIMES = 100


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Some rows' outcomes, with the times and censoring weights that all predictions for them share.

    `strata` (`[rows]`) says which curve of `censoring` each row has, and `predictors` names the features
    that set it. `percentiles` holds the 10th, 50th and 90th percentile of the event times that set the
    grid, and is None if there were none. `truth` holds these rows' true curves, where they are known.
    """

    outcomes: Outcomes
    censoring: Censoring
    strata: Array
    percentiles: Array | None
    truth: Curves | None = None
    predictors: tuple[str, ...] = ()

    @classmethod
    def build(
        cls, outcomes: Outcomes, train: Outcomes, *, grid_from: Outcomes, truth: Curves | None = None
    ) -> Self:
        """For a split of a study. As in the papers, all rows share the training rows' censoring curve."""
        strata = np.zeros(len(outcomes), dtype=int)
        return cls(outcomes, Censoring(train), strata, _percentiles(grid_from, train.origin), truth)

    @classmethod
    def of_cohort(
        cls, outcomes: Outcomes, features: Features | None = None, origin: float | None = None
    ) -> Self:
        """For held-out predictions of a whole cohort, whose censoring may depend on its `features`."""
        origin = outcomes.origin if origin is None else origin
        strata, predictors = censoring_strata(outcomes, features, origin)
        censoring = Censoring(outcomes, strata, origin)
        return cls(outcomes, censoring, strata, _percentiles(outcomes, origin), None, tuple(predictors))

    def take(self, rows: Rows) -> Self:
        """Fewer rows, with the same grid and censoring curves."""
        truth = None if self.truth is None else self.truth.take(rows)
        return replace(self, outcomes=self.outcomes.take(rows), strata=self.strata[rows], truth=truth)

    def until(self, end: float) -> Self:
        """With no event after `end`, and a grid from the others."""
        outcomes = self.outcomes.censored_after(end)
        return replace(self, outcomes=outcomes, percentiles=_percentiles(outcomes, self.origin))

    @property
    def origin(self) -> float:
        """Scores are for subjects who are free of events at this time."""
        return self.censoring.origin

    @cached_property
    def grid(self) -> Array:
        """`[GRID_TIMES]`, equally spaced."""
        if self.percentiles is None or self.percentiles[0] == self.percentiles[2]:
            raise Undefined("too few events at distinct times to span a time grid")
        first, last = self.percentiles[0], min(self.percentiles[2], self.censoring.last_time)
        if last <= first:
            raise Undefined("the training rows' follow-up ends before the time grid starts")
        return np.linspace(first, last, GRID_TIMES)

    @cached_property
    def horizon(self) -> float:
        """The median event time, or the grid's end if that comes first."""
        last = self.grid[-1]
        assert self.percentiles is not None
        return float(min(self.percentiles[1], last))

    def incidence(self, curves: Curves, times: Array | None = None) -> Array:
        """`[rows, times]`, by default on the grid: the predicted risk for those event-free at the origin."""
        times = self.grid if times is None else times
        if not self.origin:
            return curves.incidence(times)
        return compute_probabilities(
            curves, "incidence", np.maximum(times, self.origin), np.array([self.origin])
        )

    @cached_property
    def exit_weights(self) -> Array:
        """`[rows]`: 1 / K(T) after an event of either kind, and 0 for a censored row."""
        weights = np.zeros(len(self.outcomes))
        for stratum in np.unique(self.strata):
            rows = self.outcomes.ended & (self.strata == stratum)
            weights[rows] = self.censoring.weights(self.outcomes.time[rows], stratum)
        return weights

    def find_scored_rows(self, time: float) -> Array:
        """`[rows]`: whether enough of the follow-up in each row's stratum reaches `time`."""
        return self.censoring.followed(np.array([time]))[self.strata, 0]

    def status_at(self, times: Array) -> tuple[Array, Array]:
        """Whether each row had the event of interest by each time, and its weight; both `[rows, times]`.

        A row that is censored at that very time is known to be free of events then. The weight is 0 where
        the status is not known, and the other weights make up for it.
        """
        self._require_rows()
        outcomes, censoring = self.outcomes, self.censoring
        reached = outcomes.time[:, None] <= times
        observed = outcomes.time[:, None] >= times
        if outcomes.entry is not None:
            observed &= outcomes.entry[:, None] < times
        at_risk = np.array([censoring.weights(times, stratum) for stratum in range(len(censoring.sizes))])
        ended = reached & outcomes.ended[:, None]
        weights = np.where(ended, self.exit_weights[:, None], observed * at_risk[self.strata])
        if len(censoring.sizes) > 1:
            followed = censoring.followed(times)
            weights *= (followed * censoring.sizes.sum() / (censoring.sizes @ followed))[self.strata]
        return reached & outcomes.event[:, None], weights

    @cached_property
    def status_on_grid(self) -> tuple[Array, Array]:
        return self.status_at(self.grid)

    @cached_property
    def true_incidence(self) -> Array:
        """`[rows, times]`, on the grid."""
        if self.truth is None:
            raise Undefined("the true curves are known only for simulated data")
        self._require_rows()
        return self.incidence(self.truth)

    @cached_property
    def pairs(self) -> Pairs:
        pairs = Pairs.among(self.outcomes)
        if not len(pairs.rows):
            raise Undefined("too few events: no row outlives an event")
        return pairs

    def _require_rows(self) -> None:
        if not len(self.outcomes):
            raise Undefined("there are no rows to score")


def _percentiles(outcomes: Outcomes, origin: float) -> Array | None:
    times = outcomes.time[outcomes.event & is_after(outcomes.time, origin)]
    return np.percentile(times, [10, 50, 90]) if times.size else None
