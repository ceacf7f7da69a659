"""Curves read off the risk sets: Kaplan-Meier's, Aalen and Johansen's, and a Cox model's baseline.

With delayed entry each starts at `origin`, by default that of the outcomes.
"""

import numpy as np

from survdescent.core.curves import Curves, JointCurves, StepCurves, safe_log
from survdescent.core.outcomes import Array, Outcomes, is_after
from survdescent.core.risk_sets import RiskSets


def kaplan_meier(outcomes: Outcomes, rows: int = 1, origin: float | None = None) -> StepCurves:
    """The same curve for each of `rows` rows. A competing event counts as censoring."""
    sets = RiskSets(outcomes)
    counted = _after_origin(sets, origin)
    hazard = -safe_log(1 - sets.deaths[counted] / sets.at_risk[counted]).cumsum()
    return StepCurves(np.zeros(rows), sets.times[counted], np.log(hazard))


def aalen_johansen(outcomes: Outcomes, rows: int = 1, origin: float | None = None) -> Curves:
    """The covariate-free model. Without competing events it is Kaplan-Meier's curve."""
    any_event = kaplan_meier(outcomes.any_cause(), rows, origin)
    if outcomes.competing is None:
        return any_event
    sets = RiskSets(outcomes)
    counted = _after_origin(sets, origin)
    steps = sets.times[counted]
    survived = any_event.take(slice(1)).survival(np.nextafter(steps, -np.inf)).ravel()
    incidence = np.minimum((survived * (sets.deaths / sets.at_risk)[counted]).cumsum(), 1.0)
    return JointCurves(StepCurves(np.zeros(rows), steps, safe_log(-safe_log(1 - incidence))), any_event)


def cox_curves(
    scores: Array, outcomes: Outcomes, ties: str = "efron", origin: float | None = None
) -> StepCurves:
    """Curves for `scores`, with a baseline hazard fitted to them. Exact at any range of scores.

    Without ties this is Breslow's estimator. With them Efron's form stays calibrated, whichever rule the
    scores were fitted by, where Breslow's overstates survival.
    """
    return _with_baseline(scores, RiskSets(outcomes), outcomes.event, ties, origin)


def cause_curves(scores: Array, outcomes: Outcomes, origin: float | None = None) -> list[StepCurves]:
    """Each cause's own hazard, for its column of `scores` (`[rows, causes]`).

    Under Efron's rule a time's events leave the risk set gradually. Here those of both causes do, and each
    cause gets its share of them, so that equal scores give nearly Aalen and Johansen's curves.
    """
    sets, pairs = RiskSets(outcomes.any_cause()), zip(scores.T, outcomes.by_cause(), strict=True)
    return [_with_baseline(score, sets, cause.event, "efron", origin) for score, cause in pairs]


def _with_baseline(scores: Array, sets: RiskSets, own: Array, ties: str, origin: float | None) -> StepCurves:
    """`own` marks the rows, among the events of `sets`, whose hazard this is."""
    shares = sets.sum_tied(own[sets.events].astype(float)) / sets.deaths
    weighted, counted = sets.weighted(scores, ties), _after_origin(sets, origin) & (shares > 0)
    events = counted[sets.event_steps]
    running = np.logaddexp.accumulate(np.log(shares[sets.event_steps[events]]) - weighted.log_totals[events])
    return StepCurves(weighted.scores, sets.times[counted], running[sets.deaths[counted].cumsum() - 1])


def _after_origin(sets: RiskSets, origin: float | None) -> Array:
    return is_after(sets.times, sets.outcomes.origin if origin is None else origin)
