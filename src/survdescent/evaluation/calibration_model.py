"""The regression of what happened on what was predicted, behind calibration slopes and smooth curves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from survdescent.core.cox import fit_cox
from survdescent.core.curves import capped_exp
from survdescent.core.newton import maximise
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import cox_curves
from survdescent.core.splines import spline_terms
from survdescent.evaluation.guards import is_constant
from survdescent.evaluation.yardstick import Yardstick

# A finite cloglog needs probabilities that stay this far from 0 and 1.
_PROBABILITY_MARGIN = 1e-10
# Keeps a fit finite under separation, and is too weak to move any other.
_RIDGE = 1e-6


def cloglog(risk: Array) -> Array:
    return np.log(-np.log1p(-np.clip(risk, _PROBABILITY_MARGIN, 1 - _PROBABILITY_MARGIN)))


def inverse_cloglog(values: Array) -> Array:
    return -np.expm1(-capped_exp(values))


def spline_basis(values: Array, fitted_on: Array) -> Array:
    """`[values, 2]` for knots at the 10th, 50th and 90th percentiles; a straight line if knots coincide."""
    knots = np.percentile(fitted_on, [10, 50, 90])
    if is_constant(knots[:2]) or is_constant(knots[1:]):
        return values[:, None]
    return np.column_stack([values, spline_terms(values, knots)])


@dataclass(frozen=True)
class CalibrationModel:
    """cloglog(risk by the horizon) = `intercept` + x @ `slopes`.

    `influence` gives `[rows, 1 + columns]`, the intercept first. If `weighted`, that takes the censoring
    weights as known. Otherwise `covariance` is that of the slopes, by the partial likelihood.
    """

    intercept: float
    slopes: Array
    influence: Callable[[], Array]
    covariance: Array | None = None

    @property
    def weighted(self) -> bool:
        return self.covariance is None

    def risk(self, x: Array) -> Array:
        return inverse_cloglog(self.intercept + x @ self.slopes)


def fit_calibration(
    x: Array, yardstick: Yardstick, horizon: float, truncate: bool = False
) -> CalibrationModel:
    """Cox's regression on `x` (`[rows, columns]`), over all follow-up unless told to `truncate` it.

    With competing events a hazard does not fix the risk, so the status at the horizon is regressed instead.
    """
    outcomes = yardstick.outcomes
    if outcomes.competing_events:
        happened, weights = yardstick.status_at(np.array([horizon]))
        return _binomial(x, happened[:, 0], weights[:, 0])
    return _cox(x, outcomes.censored_after(horizon) if truncate else outcomes, horizon, yardstick.origin)


def _cox(x: Array, outcomes: Outcomes, horizon: float, origin: float) -> CalibrationModel:
    fit = fit_cox(x, outcomes, _RIDGE)
    baseline = cox_curves(x @ fit.coefficients, outcomes, origin=origin)

    def influence() -> Array:
        weighted, sets, slopes = fit.weighted, fit.weighted.sets, fit.influence()
        counted = np.isin(sets.times, baseline.steps[baseline.steps <= horizon])[sets.event_steps]
        # Each event's share of the baseline hazard at the horizon.
        shares = np.exp(np.where(counted, weighted.log_totals[counted].min() - weighted.log_totals, -np.inf))
        shares /= shares.sum()
        intercept = -weighted.shared_out(shares) - slopes @ (shares @ weighted.means(x))
        intercept[sets.events] += shares
        return np.column_stack([intercept, slopes])

    intercept = float(baseline.log_baseline(np.array([horizon]))[0])
    return CalibrationModel(intercept, fit.coefficients, influence, fit.covariance())


def _binomial(x: Array, happened: Array, weights: Array) -> CalibrationModel:
    centre, scale = x.mean(0), np.where(np.ptp(x, axis=0) > 0, x.std(0), np.inf)
    design = np.column_stack([np.ones(len(x)), (x - centre) / scale])

    def by_row(coefficients: Array) -> tuple[Array, Array, Array]:
        """Each row's log-likelihood, and its first and minus its second derivative by the cloglog."""
        hazard = np.maximum(capped_exp(design @ coefficients), np.finfo(float).tiny)
        risk = -np.expm1(-hazard)
        rise = hazard * np.exp(-hazard) / risk
        if_happened = np.log(risk), rise, rise * (hazard + rise - 1)
        value, first, second = weights * np.where(happened, if_happened, (-hazard, -hazard, hazard))
        return value, first, second

    def likelihood(coefficients: Array) -> tuple[float, Array, Array]:
        value, first, second = by_row(coefficients)
        return value.sum(), first @ design, (design.T * second) @ design

    best = maximise(likelihood, np.zeros(design.shape[1]), _RIDGE)
    to_own_units = np.diag(np.append(1, 1 / scale))
    to_own_units[1:, 0] = -centre / scale

    def influence() -> Array:
        scores = design * by_row(best.coefficients)[1][:, None]
        return scores @ np.linalg.solve(best.information, to_own_units)

    coefficients = best.coefficients @ to_own_units
    return CalibrationModel(float(coefficients[0]), coefficients[1:], influence)
