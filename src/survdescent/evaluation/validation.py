"""One validation of predicted risks, for an audit's held-out rows and for another cohort alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array, Outcomes, is_after
from survdescent.core.product_limit import aalen_johansen
from survdescent.data.cohort import Features
from survdescent.evaluation.censoring import equal_groups
from survdescent.evaluation.guards import checked, or_reason
from survdescent.evaluation.incidence import IncidenceCurves, incidence_curves
from survdescent.evaluation.measures import Measures
from survdescent.evaluation.subgroups import subgroups
from survdescent.evaluation.uncertainty import Measured
from survdescent.evaluation.yardstick import Yardstick

MEASURES = {
    "predicted": "Mean predicted risk",
    "observed": "Observed risk",
    "observed_expected": "Observed / expected",
    "calibration_slope": "Calibration slope",
    "ici": "Integrated calibration index",
    "uno_c": "Uno's C",
    "auc": "AUC",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
}
_CURVE_POINTS = 50
_MOST_RISK_GROUPS, _LEAST_GROUP_ROWS = 4, 20


@dataclass(frozen=True)
class Performance:
    """Each of `MEASURES` on `rows` rows, which had `events` events by the time.

    `left_out` and `left_out_events` count the other rows: those of a censoring stratum whose follow-up hardly
    ever reaches that time. `cohort_observed` is the Kaplan-Meier or Aalen-Johansen risk of both together.
    """

    rows: int
    events: int
    left_out: int
    left_out_events: int
    cohort_observed: float
    measured: dict[str, Measured]

    def __getitem__(self, name: str) -> Measured:
        return self.measured[name]


@dataclass(frozen=True)
class SmoothCalibration:
    """From the 1st to the 99th percentile of predicted risk; each field is `[points]`.

    `share` is the share of all rows whose prediction is nearest each point.
    """

    predicted: Array
    observed: Array
    low: Array
    high: Array
    share: Array


@dataclass(frozen=True)
class DecisionCurve:
    """The net benefit of treating those whose risk reaches each threshold, and of treating everyone."""

    thresholds: Array
    model: Array
    everyone: Array


@dataclass(frozen=True)
class RiskGroups:
    """Groups of about equal size, lowest first: their mean `predicted` risk, and what happened in each."""

    predicted: Array
    curves: IncidenceCurves


@dataclass(frozen=True)
class AtHorizon:
    """A curve that cannot be drawn has the reason in its place.

    Where rows are left out, `predictor_medians` has each feature that predicts censoring, with its median in
    the scored rows and in the others. The value is None for a feature without both medians.
    """

    time: float
    scores: Performance
    calibration: SmoothCalibration | str
    decision: DecisionCurve | str
    levels: dict[str, Performance]
    predictor_medians: dict[str, tuple[float, float] | None]
    _measures: Measures

    @cached_property
    def risk_groups(self) -> RiskGroups | str:
        """On demand, since their intervals cost as much as all the rest."""
        return or_reason(_risk_groups, replace(self._measures))


@dataclass(frozen=True)
class Validation:
    """`by` names the column whose levels each horizon has."""

    horizons: list[AtHorizon]
    yardstick: Yardstick
    grouped: bool
    by: str | None

    @property
    def origin(self) -> float:
        return self.yardstick.origin

    @property
    def weights(self) -> str:
        """What is assumed of censoring, in a sentence."""
        yardstick = self.yardstick
        lost = "Censoring is" if yardstick.outcomes.entry is None else "Entry and censoring are"
        if not yardstick.predictors:
            return f"{lost} taken to be unrelated to risk, so weights come from one curve for all rows."
        return (
            f"Censoring depends on {', '.join(yardstick.predictors)}, so weights come from "
            f"{len(yardstick.censoring.sizes)} groups of rows that are alike in that. "
            f"{lost} taken to be unrelated to risk within each group."
        )


def validate(
    outcomes: Outcomes,
    incidence: Array,
    horizons: Sequence[float] | Array,
    *,
    features: Features | None = None,
    groups: Array | None = None,
    by: Features | None = None,
    origin: float | None = None,
) -> Validation:
    """Score `incidence` (`[rows, horizons]`), each row's from a model that was not fitted on it.

    Censoring may depend on `features`. The rows of one of `groups` (`[rows]`) need not be independent.
    `by` holds one column, within whose levels all is measured again. With delayed entry, the predictions
    are for subjects who are free of events at `origin`.

    >>> time = np.arange(1.0, 41)
    >>> validation = validate(Outcomes(time, time % 4 > 0), 1 - time[:, None] / 41, [20])
    >>> validation.horizons[0].scores["auc"].value
    1.0
    """
    yardstick = Yardstick.of_cohort(outcomes, features, origin)
    return validate_against(yardstick, incidence, horizons, features=features, groups=groups, by=by)


def validate_against(
    yardstick: Yardstick,
    incidence: Array,
    horizons: Sequence[float] | Array,
    *,
    features: Features | None,
    groups: Array | None,
    by: Features | None,
) -> Validation:
    """`validate`, for a caller that already has the cohort's `Yardstick.of_cohort`."""
    outcomes, incidence = yardstick.outcomes, checked(incidence)
    levels = {
        level: (
            rows,
            Yardstick.of_cohort(outcomes.take(rows), features and features.take(rows), yardstick.origin),
        )
        for level, rows in (subgroups(by) if by else {}).items()
    }
    results = []
    for time, risk in zip(map(float, horizons), incidence.T, strict=True):
        measures = _of_followed(risk, yardstick, time, groups)
        within = {
            level: _performance(_of_followed(risk[rows], own, time, _some(groups, rows)), own)
            for level, (rows, own) in levels.items()
        }
        results.append(
            AtHorizon(
                time,
                _performance(measures, yardstick),
                or_reason(_calibration, measures),
                or_reason(_decision, measures),
                within,
                _compute_predictor_medians(yardstick, features, time),
                replace(measures),  # without the fits that it has cached
            )
        )
    return Validation(results, yardstick, groups is not None, by.columns[0].name if by else None)


def _some(groups: Array | None, rows: Array) -> Array | None:
    return None if groups is None else groups[rows]


def _of_followed(risk: Array, yardstick: Yardstick, time: float, groups: Array | None) -> Measures:
    # Rows that are already in order of time make every later sort and search several times faster.
    rows = yardstick.outcomes.risk_order()
    rows = rows[yardstick.find_scored_rows(time)[rows]]
    return Measures(risk[rows], yardstick.take(rows), time, _some(groups, rows))


def _compute_predictor_medians(
    yardstick: Yardstick, features: Features | None, time: float
) -> dict[str, tuple[float, float] | None]:
    is_scored = yardstick.find_scored_rows(time)
    if features is None or is_scored.all():
        return {}
    medians: dict[str, tuple[float, float] | None] = dict.fromkeys(yardstick.predictors)
    for column, values in zip(features.columns, features.values.T, strict=True):
        if column.name in medians and column.levels is None:
            scored, others = (values[mask & ~np.isnan(values)] for mask in (is_scored, ~is_scored))
            if min(len(scored), len(others)) >= _LEAST_GROUP_ROWS:
                medians[column.name] = (float(np.median(scored)), float(np.median(others)))
    return medians


def _performance(measures: Measures, yardstick: Yardstick) -> Performance:
    """`measures` is of the scored rows of `yardstick`."""
    results = {name: or_reason(getattr(Measures, name), measures) for name in MEASURES}
    measured = {name: Measured(reason=r) if isinstance(r, str) else r for name, r in results.items()}
    left_out = yardstick.outcomes.take(~yardstick.find_scored_rows(measures.time))
    left_out_events = left_out.censored_after(measures.time).event & is_after(left_out.time, yardstick.origin)
    cohort_curve = aalen_johansen(yardstick.outcomes, origin=yardstick.origin)
    cohort_observed = float(cohort_curve.incidence(np.array([measures.time]))[0, 0])
    return Performance(
        len(measures.risk),
        measures.events,
        len(left_out),
        int(left_out_events.sum()),
        cohort_observed,
        measured,
    )


def _calibration(measures: Measures) -> SmoothCalibration:
    lowest, highest = np.percentile(measures.risk, [1, 99])
    predicted = np.linspace(lowest, highest, _CURVE_POINTS)
    nearest = np.searchsorted((predicted[:-1] + predicted[1:]) / 2, measures.risk)
    share = np.bincount(nearest, minlength=_CURVE_POINTS) / len(nearest)
    return SmoothCalibration(predicted, *measures.smooth_calibration(predicted), share)


def _decision(measures: Measures) -> DecisionCurve:
    status, risk = measures.status, measures.risk
    shares = status.weights / status.weights.sum()
    observed = shares @ status.happened
    highest = min(max(np.percentile(risk, 99), 1.5 * observed), 0.95)
    thresholds = highest * np.arange(1, _CURVE_POINTS + 1) / _CURVE_POINTS
    # A row is treated at the first `reached` thresholds.
    reached, odds = np.searchsorted(thresholds, risk, "right"), thresholds / (1 - thresholds)
    rightly, wrongly = (
        np.bincount(reached, shares * rows, _CURVE_POINTS + 1)[:0:-1].cumsum()[::-1]
        for rows in (status.happened, ~status.happened)
    )
    return DecisionCurve(thresholds, rightly - wrongly * odds, observed - (1 - observed) * odds)


def _risk_groups(measures: Measures) -> RiskGroups:
    yardstick, risk = measures.status.yardstick, measures.risk
    group = equal_groups(risk, min(_MOST_RISK_GROUPS, len(risk) // _LEAST_GROUP_ROWS))
    if not group.any() or np.bincount(group).min() < _LEAST_GROUP_ROWS / 2:
        raise Undefined("too few rows differ in their predictions to form risk groups")
    curves = incidence_curves(yardstick.outcomes, measures.time, group, measures.groups, yardstick.origin)
    return RiskGroups(np.bincount(group, risk) / np.bincount(group), curves)
