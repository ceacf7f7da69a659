"""A saved model's validation on a cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from survdescent.audit.outside_rows import ValidationCohort
from survdescent.core.outcomes import Array, is_after
from survdescent.core.product_limit import aalen_johansen
from survdescent.core.time_grid import rounded
from survdescent.data.cohort import Cohort
from survdescent.estimators.base import Estimator
from survdescent.estimators.training_overlap import Overlap
from survdescent.evaluation.brier import brier_by_row
from survdescent.evaluation.concordance import concordant_share
from survdescent.evaluation.guards import or_reason
from survdescent.evaluation.validation import Performance, Validation, validate_against
from survdescent.evaluation.yardstick import Yardstick

# Curves for this many rows, at a hundred times, take some tens of megabytes.
_CHUNK_ROWS = 25_000
_AT_LAST_HORIZON = ("uno_c", "calibration_slope", "observed_expected", "ici")
TITLES: dict[Overlap, str] = {
    "none": "Validation on another cohort",
    "partial": "Apparent performance, on a cohort that includes training rows",
    "identical": "Apparent performance, on the development cohort",
}


def chunks(rows: int) -> Iterator[slice]:
    return (slice(first, first + _CHUNK_ROWS) for first in range(0, rows, _CHUNK_ROWS))


@dataclass(frozen=True)
class OutsideValidation:
    """`overall` holds the scores over the model's follow-up, or their reasons. `yardstick` is theirs.

    `events_before_origin` counts the file's events that no measure scores because they precede the origin.
    """

    model: Estimator
    cohort: Cohort
    validation: Validation
    yardstick: Yardstick
    overall: dict[str, float | str]
    overlap: Overlap
    events_before_origin: int

    @property
    def title(self) -> str:
        return TITLES[self.overlap]

    @property
    def is_ibs_restricted(self) -> bool:
        """Whether the IBS leaves out a censoring stratum at some time of its grid."""
        grid = or_reason(lambda: self.yardstick.grid)
        return not isinstance(grid, str) and not self.yardstick.censoring.followed(grid).all()

    @property
    def events_after_follow_up(self) -> int:
        return self.cohort.outcomes.events - self.yardstick.outcomes.events

    @property
    def cautions(self) -> list[str]:
        overlap = "The model was fitted on {} rows, so the measures are optimistic and are no validation."
        fitted_rows = {"identical": "these", "partial": "some or all of these"}.get(self.overlap)
        return [*([overlap.format(fitted_rows)] if fitted_rows else []), *self._compare_event_types()]

    def _compare_event_types(self) -> list[str]:
        has_competing = bool(self.cohort.outcomes.competing_events)
        if has_competing and not self.model.has_competing:
            return ["The model knows of no competing event, so it overstates risk where there are some."]
        if self.model.has_competing and not has_competing:
            return [
                "This cohort has no competing event. If any count as censored, observed risks are too high."
            ]
        return []

    def to_json(self) -> dict[str, Any]:
        last = max(self.validation.horizons, key=lambda horizon: horizon.time)
        at_last = {name: last.scores[name].reason or last.scores[name].value for name in _AT_LAST_HORIZON}
        metrics, grid = self.overall | at_last, or_reason(lambda: self.yardstick.grid)
        return {
            "model": self.model.about["label"],
            "title": self.title,
            "training_overlap": self.overlap,
            "rows": len(self.cohort.outcomes),
            "events": self.yardstick.outcomes.events,
            "dropped": self.cohort.dropped,
            "excluded": self.cohort.record.excluded,
            "competing": self.yardstick.outcomes.competing_events,
            "events_after_follow_up": self.events_after_follow_up,
            "events_before_origin": self.events_before_origin,
            "origin": self.validation.origin,
            "censoring_depends_on": list(self.yardstick.predictors),
            "metrics": {name: None if isinstance(value, str) else value for name, value in metrics.items()},
            "reasons": {name: value for name, value in metrics.items() if isinstance(value, str)},
            "grid": None
            if isinstance(grid, str)
            else {"first": grid[0], "last": grid[-1], "horizon": last.time},
            "risks": [
                {"time": horizon.time, **_flat(horizon.scores)}
                | {"levels": {level: _flat(scores) for level, scores in horizon.levels.items()}}
                for horizon in self.validation.horizons
            ],
        }


def _flat(scores: Performance) -> dict[str, Any]:
    flat: dict[str, Any] = {"rows": scores.rows, "events": scores.events, "left_out": scores.left_out}
    flat |= {"left_out_events": scores.left_out_events, "cohort_observed": scores.cohort_observed}
    for name, measured in scores.measured.items():
        flat[name] = measured.value
        if name != "predicted":
            prefix = "" if name == "observed" else f"{name}_"
            flat |= {f"{prefix}low": measured.low, f"{prefix}high": measured.high}
    return flat | {"reasons": {name: one.reason for name, one in scores.measured.items() if one.reason}}


def validate_outside(
    model: Estimator, prepared: ValidationCohort, times: Sequence[float], one_curve: bool
) -> OutsideValidation:
    """Censoring weights come from this cohort: given the features, unless `one_curve` is asked for."""
    cohort = prepared.cohort
    outcomes, predictors = cohort.outcomes, None if one_curve else cohort.features
    whole = Yardstick.of_cohort(outcomes, predictors, max(model.origin, outcomes.origin))
    yardstick = whole.until(model.follow_up)
    horizons = np.array(times or _default_horizons(model, yardstick))
    grid = or_reason(lambda: yardstick.grid)
    covariate_free = aalen_johansen(outcomes, origin=whole.origin)
    incidence, risk = np.empty((len(outcomes), len(horizons))), np.empty(len(outcomes))
    errors = {"ibs": 0.0, "kaplan_meier_ibs": 0.0}
    for rows in chunks(len(outcomes)):
        curves, part = model.curves(cohort.features.take(rows)), yardstick.take(rows)
        incidence[rows], risk[rows] = part.incidence(curves, horizons), curves.risk()
        for name, scored in zip(errors, (curves, covariate_free), strict=True):
            if not isinstance(grid, str):
                errors[name] += float(brier_by_row(part.incidence(scored), part).sum()) / len(outcomes)
    overall: dict[str, float | str] = {"harrell_c": or_reason(_harrell_c, risk, yardstick)}
    overall |= dict.fromkeys(errors, grid) if isinstance(grid, str) else errors
    validation = validate_against(
        whole, incidence, horizons, features=predictors, groups=cohort.groups, by=cohort.by
    )
    early_event_count = (
        prepared.early_event_count + outcomes.take(~is_after(outcomes.time, whole.origin)).events
    )
    return OutsideValidation(
        model, cohort, validation, yardstick, overall, prepared.overlap, early_event_count
    )


def _harrell_c(risk: Array, yardstick: Yardstick) -> float:
    # A copy, so that the pairs of a large cohort are not kept.
    return concordant_share(risk, replace(yardstick).pairs)


def _default_horizons(model: Estimator, yardstick: Yardstick) -> list[float]:
    """Those that the model was saved with and this cohort reaches, or else about its median event time."""
    end = min(yardstick.outcomes.time.max(), model.last_horizon)
    saved = [time for time in model.about.get("times", ()) if yardstick.origin < time <= end]
    middle = (yardstick.origin + end) / 2 if yardstick.percentiles is None else yardstick.percentiles[1]
    return saved or [min(float(rounded(np.array([middle]), 2)[0]), end)]
