"""The chance of being under observation, whose inverse weights every score of a censored outcome."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from survdescent.core.cox import fit_cox
from survdescent.core.curves import StepCurves
from survdescent.core.outcomes import LEAST_AT_RISK, Array, Outcomes, is_after
from survdescent.core.product_limit import kaplan_meier
from survdescent.core.risk_sets import RiskSets
from survdescent.data.cohort import Column, Features

MOST_STRATA, LEAST_STRATUM_ROWS = 20, 50
# A stratum is scored while its chance of being observed is this share of the best-followed stratum's.
LEAST_SHARE_FOLLOWED = 0.05
# A feature clearly predicts censoring if it passes a test at this level, shared among all the features,
# and the log hazard of censoring varies with it by this standard deviation.
_LEVEL, _LEAST_SPREAD = 0.001, 0.3
_MOST_PREDICTORS, _STRATA_PER_SPREAD = 5, 16


class Censoring:
    """The chance K(t) that a subject who is free of events before t is under observation then.

    It is the number at risk over the number that survival alone would leave. Without delayed entry that is
    the reverse Kaplan-Meier curve just before t. With it, it is Geskus's product of that curve and the
    distribution of entry. `strata` (`[rows]`, from 0) gives each stratum a curve of its own.
    """

    def __init__(self, outcomes: Outcomes, strata: Array | None = None, origin: float | None = None) -> None:
        self.origin = outcomes.origin if origin is None else origin
        strata = np.zeros(len(outcomes), dtype=int) if strata is None else strata
        self.sizes = np.bincount(strata, minlength=1)
        order = np.argsort(outcomes.time)
        members = (order[strata[order] == label] for label in range(len(self.sizes)))
        self._strata = [outcomes.take(rows).any_cause() for rows in members]
        self._survival = [kaplan_meier(rows, origin=self.origin) for rows in self._strata]

    def chance(self, times: Array, stratum: int) -> Array:
        """`[times]`. Once everyone has had an event, it stays as it was."""
        rows, survival = self._strata[stratum], self._survival[stratum]
        times = np.minimum(times, _time_of_extinction(survival))
        left_by_survival = len(rows) * survival.survival(np.nextafter(times, -np.inf))[0]
        return rows.at_risk(times) / np.maximum(left_by_survival, np.finfo(float).tiny)

    def weights(self, times: Array, stratum: int) -> Array:
        """`[times]`: 1 / K, and 0 where nobody is observed or the time is not past the origin."""
        chance = self.chance(times, stratum)
        counted = (chance > 0) & is_after(times, self.origin)
        return np.divide(1.0, chance, out=np.zeros_like(chance), where=counted)

    def followed(self, times: Array) -> Array:
        """`[strata, times]`: whether enough of a stratum's follow-up reaches each time for it to be scored.

        No weight can stand for subjects who are never seen that late. Their early events alone would reward
        a model for predicting events wherever follow-up is short.
        """
        chances = np.array([self.chance(times, stratum) for stratum in range(len(self.sizes))])
        return chances >= LEAST_SHARE_FOLLOWED * chances.max(0)

    @property
    def last_time(self) -> float:
        """The latest time at which anyone is observed; infinite if follow-up ended only in events."""
        ends = zip(self._strata, map(_time_of_extinction, self._survival), strict=True)
        return max(np.inf if end < np.inf else float(rows.time.max(initial=0)) for rows, end in ends)


def _time_of_extinction(survival: StepCurves) -> float:
    return float(survival.steps[np.isposinf(survival.log_levels)].min(initial=np.inf))


def censoring_strata(outcomes: Outcomes, features: Features | None, origin: float) -> tuple[Array, list[str]]:
    """`[rows]`: groups of rows that are alike in how soon they are censored, and the features that tell.

    Rows are ranked by a Cox model of censoring on the features that clearly predict it. With no such feature
    there is one stratum. Curves within strata need no proportional hazards, which a fixed end of study
    would break.
    """
    single = np.zeros(len(outcomes), dtype=int)
    most = min(MOST_STRATA, len(outcomes) // LEAST_STRATUM_ROWS)
    if features is None or most < 2:
        return single, []
    censorings = _censorings(outcomes)
    effects = _clear_effects(features, censorings, most)
    if not effects:
        return single, []
    x = np.column_stack([effect.by_row for effect in effects])
    score = x[:, 0] if len(effects) == 1 else x @ fit_cox(x, censorings, ridge=1.0).coefficients
    # A mild effect needs few strata, and large ones do not run out of rows by chance.
    needed = int(np.ceil(_STRATA_PER_SPREAD * np.linalg.norm([effect.spread for effect in effects])))
    for count in range(min(needed, most), 1, -1):
        strata = equal_groups(score, count)
        if strata.any() and _all_start_at(origin, strata, outcomes):
            return strata, [effect.feature for effect in effects]
    return single, []


def equal_groups(values: Array, count: int) -> Array:
    """`[rows]`, from 0: up to `count` groups of about equal size, lowest first. Equal values share one."""
    _, tie, sizes = np.unique(values, return_inverse=True, return_counts=True)
    middles = sizes.cumsum() - sizes / 2
    return np.unique((middles * count // len(values)), return_inverse=True)[1][tie]


def _censorings(outcomes: Outcomes) -> Outcomes:
    """With censoring as the event. An event comes just before the censorings that tie with it."""
    time = np.where(outcomes.ended, np.nextafter(outcomes.time, -np.inf), outcomes.time)
    # All who are left are censored at the last time, which tells nothing of who they are.
    return replace(outcomes, time=time, event=~outcomes.ended & (time < time.max()), competing=None)


class _Effect(NamedTuple):
    """The log ratio of censorings seen to expected, in each row's group, and about its standard deviation."""

    feature: str
    by_row: Array
    spread: float


def _clear_effects(features: Features, censorings: Outcomes, bins: int) -> list[_Effect]:
    """Strongest first, by a log-rank test among each feature's levels or quantile groups."""
    from scipy.special import chdtrc

    expected_by_row = RiskSets(censorings).weighted(np.zeros(len(censorings))).expected_events
    found = []
    for column, values in zip(features.columns, features.values.T, strict=True):
        group = _binned(column, values, bins)
        seen, expected = np.bincount(group, censorings.event), np.bincount(group, expected_by_row)
        # The test's approximation needs a few censorings to be expected of each group.
        tested = expected + seen >= 5
        freedom = tested.sum() - 1
        statistic = ((seen - expected)[tested] ** 2 / np.maximum(expected[tested], 1)).sum()
        if freedom < 1 or chdtrc(freedom, statistic) * len(features.columns) > _LEVEL:
            continue
        spread = np.sqrt((statistic - freedom) / censorings.events)
        if spread >= _LEAST_SPREAD:
            found.append(_Effect(column.name, np.log((seen + 0.5) / (expected + 0.5))[group], spread))
    return sorted(found, key=lambda effect: -effect.spread)[:_MOST_PREDICTORS]


def _binned(column: Column, values: Array, bins: int) -> Array:
    """`[rows]`: 0 where the value is missing, and otherwise its level or quantile group, from 1."""
    group, present = np.zeros(len(values), dtype=int), ~np.isnan(values)
    group[present] = 1 + (values[present] if column.levels else equal_groups(values[present], bins))
    return group


def _all_start_at(origin: float, strata: Array, outcomes: Outcomes) -> bool:
    """Whether each stratum has enough rows under observation from the origin for a curve of its own."""
    entry = np.zeros(len(outcomes)) if outcomes.entry is None else outcomes.entry
    return bool(np.bincount(strata, (entry <= origin) & (outcomes.time >= origin)).min() >= LEAST_AT_RISK)
