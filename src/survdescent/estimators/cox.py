"""Cox proportional hazards: plain as in R, or shrunk, with or without curved effects."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from survdescent.core.curves import Curves
from survdescent.core.errors import InputError, listing, nearest_hint
from survdescent.core.outcomes import Array, Outcomes
from survdescent.data.cohort import Cohort, Features
from survdescent.estimators import cox_tables
from survdescent.estimators.base import Estimator
from survdescent.estimators.coding import Coding
from survdescent.estimators.cox_tables import CauseFit
from survdescent.estimators.folds import Folds
from survdescent.estimators.proportional import BASELINE_TYPES, Baselines
from survdescent.estimators.settings import BOOLEAN, MAPPING_OR_NONE, Allowed, any_of
from survdescent.estimators.shrinkage import (
    MOST_COLUMNS_APART,
)
from survdescent.estimators.shrunk_cox import ShrunkCox

Cause = Literal["event", "competing"]

_LEAST_EVENTS_A_COLUMN = 2
# A robust interval from fewer groups is far too narrow.
_LEAST_GROUPS = 10


class CoxPH(Estimator):
    """With the defaults this is R's `coxph`: Efron's ties, and no penalty.

    `shrink` draws each effect toward 0 by as much as the cohort suggests, and tames outliers; `"when_wide"`
    does so only with over 300 columns, or under two events a column. `splines` lets each number's effect
    curve. `reference` maps a categorical feature to the level that the others are compared with.

    >>> from sksurv.datasets import load_gbsg2
    >>> X, y = load_gbsg2()
    >>> round(float(CoxPH().fit(X, y).summary().loc["horTh: yes", "hazard_ratio"]), 3)
    0.707
    """

    stored_types = (Coding, CauseFit, *BASELINE_TYPES)
    allowed: ClassVar[dict[str, Allowed]] = {
        "shrink": any_of(False, True, "when_wide"),
        "splines": BOOLEAN,
        "reference": MAPPING_OR_NONE,
    }

    def __init__(
        self,
        shrink: bool | Literal["when_wide"] = False,
        splines: bool = False,
        reference: Mapping[str, str] | None = None,
        accept: tuple[str, ...] = (),
    ) -> None:
        self.shrink, self.splines, self.reference, self.accept = shrink, splines, reference, accept

    @property
    def label(self) -> str:
        return f"{'Shrunken ' if self.shrink is True else ''}Cox PH{' with splines' if self.splines else ''}"

    @property
    def keeps_event_times(self) -> bool:
        return self.shrink is not True

    def learn(self, cohort: Cohort) -> None:
        self.learn_with_folds(cohort, [])

    def learn_with_folds(self, cohort: Cohort, folds: Folds) -> Iterator[Curves]:
        """A shrunken fit also gives each fold's curves from a fit to the other rows, with the same ridge."""
        features, outcomes = cohort.features, cohort.outcomes
        columns = sum(max(len(column.levels or ()) - 1, 1) for column in features.columns)
        is_wide = columns > min(MOST_COLUMNS_APART, outcomes.events / _LEAST_EVENTS_A_COLUMN)
        self.shrunk_ = is_wide if self.shrink == "when_wide" else bool(self.shrink)
        if self.shrunk_ and self.shrink == "when_wide":
            self.notes_.append("There are too many features for a plain fit, so their effects are shrunk.")
        curve = self.splines and 3 * columns <= MOST_COLUMNS_APART
        if self.splines and not curve:
            self.notes_.append("There are too many features for splines, so every effect is a line.")
        self.codings_ = tuple(self._codings(cohort, curve))
        x = self._design(features)
        if self.shrunk_:
            shrunk = ShrunkCox(self.codings_, x, outcomes)
            self.fits_ = tuple(map(CauseFit.shrunk, shrunk.coefficients()))
        else:
            self._fit_plain(x, cohort)
        self.baselines_ = Baselines.fit(self._scores(x), outcomes, None if self.exact_ else self.grid_)
        return (shrunk.held_out_curves(train, held) for train, held in folds)

    def predict_curves(self, features: Features) -> Curves:
        return self.baselines_.curves(self._scores(self._design(features)))

    def summary(self, cause: Cause = "event") -> pd.DataFrame:
        """A row a term: `coef`, `se`, `hazard_ratio` with its 95% interval, `p`, and a `note` on any gap."""
        return cox_tables.summary(self._fitted().codings_, self._of(cause))

    def feature_tests(self, cause: Cause = "event") -> pd.DataFrame:
        """Wald's test that a feature has no effect: `chisq`, `df` and `p`, by feature and for `GLOBAL`."""
        return cox_tables.feature_tests(self._fitted().codings_, self._tested(cause))

    def proportional_hazards(self, cause: Cause = "event") -> pd.DataFrame:
        """R's `cox.zph`: `chisq`, `df` and `p`, by feature and for `GLOBAL`."""
        return cox_tables.test_table(self._fitted().codings_, self._tested(cause).hazard_tests)

    def equation(self, cause: Cause = "event") -> pd.DataFrame:
        """A row a term, with its `formula` and `coef`. Their products sum to a patient's score."""
        return cox_tables.equation(self._fitted().codings_, self._of(cause))

    def baseline_hazard(self, times: Array, cause: Cause = "event") -> Array:
        """`[times]`. A patient's cumulative hazard of that cause is this times exp(score)."""
        baseline = self._fitted().baselines_.causes[self._place(cause)]
        return np.exp(baseline.log_baseline(np.asarray(times, dtype=float)))

    @property
    def unique_times_(self) -> Array:
        times = super().unique_times_
        if not self.exact_:
            return times
        return np.unique(np.concatenate([times[[0, -1]], *(cause.steps for cause in self.baselines_.causes)]))

    def _codings(self, cohort: Cohort, curve: bool) -> Iterator[Coding]:
        asked = {name: str(level) for name, level in (self.reference or {}).items()}
        for column, values in zip(cohort.features.columns, cohort.features.values.T, strict=True):
            coding = Coding.fit(column, values, soften=self.shrunk_, curve=curve)
            if column.levels:
                reference = _reference_level(coding, values, cohort.outcomes, asked.pop(column.name, None))
                coding = replace(coding, reference=reference)
            yield coding
        if asked:
            raise InputError(
                f"A reference level is given for {min(asked)!r}, which is no categorical feature."
            )

    def _design(self, features: Features) -> Array:
        by_feature = np.ascontiguousarray(features.values.T)
        return np.hstack(
            [coding.columns(values) for coding, values in zip(self.codings_, by_feature, strict=True)]
        )

    def _scores(self, x: Array) -> Array:
        return x @ np.column_stack([fit.coefficients for fit in self.fits_])

    def _fit_plain(self, x: Array, cohort: Cohort) -> None:
        outcomes, groups = cohort.outcomes, cohort.groups
        if x.shape[1] >= max(outcomes.events, 2):
            raise InputError(
                f"A plain Cox model cannot estimate {x.shape[1]:,} coefficients from {outcomes.events:,} "
                "events. Use fewer features, or a shrunken model."
            )
        caveat = ""
        if groups is not None and len(np.unique(groups)) < _LEAST_GROUPS:
            caveat = f"no interval: under {_LEAST_GROUPS} groups"
        terms = cox_tables.columns_by_feature(self.codings_)
        self.fits_ = tuple(
            CauseFit.of(x, cause, terms, groups, caveat) if cause.events else CauseFit.none(x.shape[1])
            for cause in outcomes.by_cause()
        )
        names = np.array(cox_tables.term_names(self.codings_))
        fit = self.fits_[0]
        for flags, why in (
            (fit.redundant, "Constant or redundant"),
            (fit.infinite, "With no finite estimate"),
        ):
            if flags.any():
                self.notes_.append(f"{why}: {listing(names[flags].tolist())}.")

    def _place(self, cause: Cause) -> int:
        causes = ["event", "competing"][: len(self._fitted().fits_)]
        if cause not in causes:
            raise InputError(f"cause = {cause!r}: this model has {' and '.join(map(repr, causes))}.")
        return causes.index(cause)

    def _of(self, cause: Cause) -> CauseFit:
        return self.fits_[self._place(cause)]

    def _tested(self, cause: Cause) -> CauseFit:
        if self._fitted().shrunk_:
            raise InputError("A shrunken fit has no valid tests. Fit CoxPH(shrink=False) for them.")
        return self._of(cause)


def _reference_level(coding: Coding, values: Array, outcomes: Outcomes, asked: str | None) -> int:
    """By default the first level with events: against one without, no ratio would be finite."""
    levels = coding.levels or ()
    if asked is None:
        has_events = [np.isin(np.arange(len(levels)), values[cause.event]) for cause in outcomes.by_cause()]
        return int(np.argmax(np.sum(has_events, axis=0) + has_events[0]))
    if asked not in levels:
        hint = nearest_hint(asked, levels) or f" It has {listing([*map(repr, levels)])}."
        raise InputError(f"{coding.name!r} has no level {asked!r} to be the reference.{hint}")
    return levels.index(asked)


cox_baseline: Any = partial(CoxPH, shrink="when_wide")
shrunk_cox: Any = partial(CoxPH, shrink=True)
spline_cox: Any = partial(CoxPH, shrink=True, splines=True)
