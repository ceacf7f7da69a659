"""Cox regression: the one fit behind every linear predictor, calibration model and test of hazards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from survdescent.core.errors import Undefined
from survdescent.core.newton import Likelihood, maximise
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import kaplan_meier
from survdescent.core.risk_sets import RiskSets, WeightedRiskSets

# A column is redundant if the earlier ones leave less than this share of its information.
_REDUNDANT = 1e-9
# Near a maximum, Newton's steps vanish. Toward an infinite coefficient each moves the scores by about 1.
_STILL_MOVING = 1e-3
# Far too weak to move an estimate. It keeps the information invertible as a coefficient runs off.
_ANCHOR = 1e-12


def partial_likelihood(x: Array, sets: RiskSets, ties: str = "efron") -> Likelihood:
    """Of the coefficients of `x` (`[rows, columns]`, best centred)."""

    def likelihood(coefficients: Array) -> tuple[float, Array, Array]:
        weighted = sets.weighted(x @ coefficients, ties)
        gradient = (sets.outcomes.event - weighted.expected_events) @ x
        return weighted.log_likelihood, gradient, _information(x, weighted.expected_events, weighted.means(x))

    return likelihood


def _information(x: Array, expected_events: Array, means: Array) -> Array:
    spread = np.sqrt(expected_events)[:, None] * x
    return spread.T @ spread - means.T @ means


@dataclass(frozen=True)
class CoxFit:
    """`coefficients` is `[columns]`: 0 where `redundant`, and very large where `infinite`."""

    coefficients: Array
    redundant: Array
    infinite: Array
    weighted: WeightedRiskSets  # at the fit
    _x: Array  # the columns that are not redundant, standardised
    _scale: Array
    _ridge: Array

    @property
    def estimable(self) -> Array:
        return ~(self.redundant | self.infinite)

    @cached_property
    def _means(self) -> Array:
        return self.weighted.means(self._x)

    @cached_property
    def _information(self) -> Array:
        return _information(self._x, self.weighted.expected_events, self._means) + np.diag(self._ridge)

    def covariance(self, groups: Array | None = None) -> Array:
        """`[columns, columns]`, NaN where not estimable. With `groups`, the robust (sandwich) form."""
        if groups is None:
            covariance = np.zeros((len(self.coefficients),) * 2)
            inverse = np.linalg.inv(self._information) / np.outer(self._scale, self._scale)
            covariance[np.ix_(~self.redundant, ~self.redundant)] = inverse
        else:
            labels, group = np.unique(groups, return_inverse=True)
            totals = np.zeros((len(labels), len(self.coefficients)))
            np.add.at(totals, group, self.influence())
            covariance = totals.T @ totals
        covariance[~self.estimable] = covariance[:, ~self.estimable] = np.nan
        return covariance

    def influence(self) -> Array:
        """`[rows, columns]`: how far each row moves the coefficients (R's dfbeta); 0 where redundant."""
        moved = np.zeros((len(self._x), len(self.coefficients)))
        moved[:, ~self.redundant] = self._score_residuals() @ np.linalg.inv(self._information) / self._scale
        return moved

    def _score_residuals(self) -> Array:
        weighted, sets = self.weighted, self.weighted.sets
        residuals = weighted.shared_out(self._means) - weighted.expected_events[:, None] * self._x
        tied_means = sets.sum_tied(self._means) / sets.deaths[:, None]
        residuals[sets.events] += self._x[sets.events] - tied_means[sets.event_steps]
        return residuals

    def proportional_hazards(self, terms: list[Array]) -> list[tuple[float, int]]:
        """For each set of columns, χ² and its degrees of freedom, as from R's `cox.zph`.

        This is the score test for adding those columns times the Kaplan-Meier transform of time.
        Columns that are not estimable are left out, and a set with none left has 0 degrees of freedom.
        """
        weighted, sets, tested = self.weighted, self.weighted.sets, ~self.infinite[~self.redundant]
        x, means = self._x[:, tested], self._means[:, tested]
        before = np.nextafter(sets.times, -np.inf)
        clock = kaplan_meier(sets.outcomes, origin=0.0).incidence(before)[0, sets.event_steps]
        clock -= clock.mean()
        score = clock @ (x[sets.events] - means)
        plain, crossed, squared = (
            (x.T * weighted.shared_out(clock**power)) @ x - (means.T * clock**power) @ means
            for power in range(3)
        )
        variance = squared - crossed @ np.linalg.solve(plain, crossed)
        place = np.cumsum(self.estimable) - 1
        tests = []
        for term in terms:
            columns = place[term[self.estimable[term]]]
            inverse = np.linalg.pinv(variance[np.ix_(columns, columns)], hermitian=True)
            tests.append((float(score[columns] @ inverse @ score[columns]), len(columns)))
        return tests


def fit_cox(x: Array, outcomes: Outcomes, ridge: float = 0.0, ties: str = "efron") -> CoxFit:
    """The fit of `x` (`[rows, columns]`) to the event of interest. `ridge` acts on standardised columns.

    >>> fit_cox(np.array([[1.0], [0], [1], [0]]), Outcomes([1, 2, 3, 4], [1, 1, 1, 0])).coefficients.round(3)
    array([0.941])
    """
    if not outcomes.events:
        raise Undefined("there are no events")
    x = np.asarray(x, dtype=np.float64)
    if not np.isfinite(x).all():
        raise Undefined("some scores are not finite")
    sets, scale = RiskSets(outcomes), np.where(np.ptp(x, axis=0) > 0, x.std(0), np.inf)
    standard = (x - x.mean(0)) / scale
    _, _, information = partial_likelihood(standard, sets, ties)(np.zeros(x.shape[1]))
    kept = _independent(information, outcomes.events)
    standard, penalty = standard[:, kept], np.full(kept.sum(), max(ridge, _ANCHOR))
    best = maximise(partial_likelihood(standard, sets, ties), np.zeros(kept.sum()), penalty, x=standard)
    coefficients, infinite = np.zeros(x.shape[1]), np.zeros(x.shape[1], dtype=bool)
    coefficients[kept] = best.coefficients / scale[kept]
    infinite[kept] = (np.abs(best.last_step) * np.ptp(standard, axis=0) > _STILL_MOVING) & (not ridge)
    weighted = sets.weighted(standard @ best.coefficients, ties)
    return CoxFit(coefficients, ~kept, infinite, weighted, standard, scale[kept], penalty)


def _independent(information: Array, events: int) -> Array:
    """`[columns]`: whether each says something that the earlier ones do not. A Cholesky factorisation."""
    factor, kept = np.zeros_like(information), np.zeros(len(information), dtype=bool)
    for column in range(len(information)):
        rest = information[column:, column] - factor[column:, :column] @ factor[column, :column]
        kept[column] = rest[0] > _REDUNDANT * events
        if kept[column]:
            factor[column:, column] = rest / np.sqrt(rest[0])
    return kept


def separates(scores: Array, outcomes: Outcomes) -> bool:
    """Whether every event has the highest score of its risk set, or every event the lowest.

    The partial likelihood of `scores` (`[rows]`) then has no maximum.
    """
    sets = RiskSets(outcomes)
    return any((s[sets.events] == sets.highest(s)[sets.event_steps]).all() for s in (scores, -scores))
