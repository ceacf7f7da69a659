"""The measures of a validation: of some rows' predicted risks at one time, each with its 95% interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from survdescent.core.errors import Undefined
from survdescent.core.outcomes import LEAST_AT_RISK, Array
from survdescent.evaluation.calibration import require_slope
from survdescent.evaluation.calibration_model import (
    CalibrationModel,
    cloglog,
    fit_calibration,
    inverse_cloglog,
    spline_basis,
)
from survdescent.evaluation.concordance import share_below, weighted_pairs
from survdescent.evaluation.guards import LEAST_EVENTS_TO_FIT, is_constant
from survdescent.evaluation.known_status import KnownStatus
from survdescent.evaluation.uncertainty import (
    NORMAL_QUANTILE,
    Measured,
    interval_of,
    margin_of,
    margins,
    within,
)
from survdescent.evaluation.yardstick import Yardstick


@dataclass(frozen=True)
class Measures:
    """`risk` is `[rows]`: each row's predicted incidence at `time`. A measure may raise `Undefined`."""

    risk: Array
    yardstick: Yardstick
    time: float
    groups: Array | None

    @cached_property
    def events(self) -> int:
        """Those of interest, after the origin and up to the time."""
        return int(np.count_nonzero(self._status.happened & (self._status.weights > 0)))

    @cached_property
    def _status(self) -> KnownStatus:
        return KnownStatus(self.yardstick, self.time)

    @cached_property
    def status(self) -> KnownStatus:
        """If enough is known. No reason gives a count, since a page may not show a small one."""
        status, least = self._status, LEAST_EVENTS_TO_FIT
        if self.time <= self.yardstick.origin > 0:
            raise Undefined(f"too few had entered before time {self.time:g}")
        if self.events < least:
            raise Undefined(f"fewer than {least} events by time {self.time:g}")
        if self.yardstick.outcomes.at_risk(np.array([self.time]))[0] < LEAST_AT_RISK:
            raise Undefined(f"fewer than {LEAST_AT_RISK} are still at risk at time {self.time:g}")
        if np.count_nonzero(status.weights) - self.events < least:
            raise Undefined(f"fewer than {least} are free of the event at time {self.time:g}")
        return status

    @cached_property
    def _observed(self) -> tuple[float, Array]:
        return self.status.mean(self.status.happened)

    @cached_property
    def _predicted(self) -> tuple[float, Array]:
        if self.yardstick.outcomes.entry is not None:
            # Those who lived to enter are at lower risk than the population that the incidence is of.
            return self.status.mean(self.risk)
        return float(self.risk.mean()), (self.risk - self.risk.mean()) / len(self.risk)

    @cached_property
    def _brier(self) -> tuple[float, Array]:
        return self.status.mean((self.risk - self.status.happened) ** 2)

    def predicted(self) -> Measured:
        return Measured(self._predicted[0])

    def observed(self) -> Measured:
        return interval_of(*self._observed, self.groups, "cloglog")

    def observed_expected(self) -> Measured:
        """The interval is never narrower than the usual one, which takes the events as a Poisson count."""
        (observed, on_observed), (expected, on_expected) = self._observed, self._predicted
        if expected < 1e-12:
            raise Undefined(f"the model expects no events by time {self.time:g}")
        on_log = on_observed / observed - on_expected / expected
        factor = np.exp(max(margin_of(on_log, self.groups), NORMAL_QUANTILE / np.sqrt(self.events)))
        ratio = observed / expected
        return Measured(ratio, float(ratio / factor), float(min(ratio * factor, 1 / expected)))

    def brier(self) -> Measured:
        return interval_of(*self._brier, self.groups, "logit")

    def scaled_brier(self) -> Measured:
        """1 less the Brier score over that of giving everyone the observed risk."""
        (brier, on_brier), (observed, on_observed) = self._brier, self._observed
        null = observed * (1 - observed)
        influence = (on_brier - brier / null * (1 - 2 * observed) * on_observed) / null
        ratio = interval_of(brier / null, influence, self.groups, "log")
        low, high = (None if limit is None else 1 - limit for limit in (ratio.high, ratio.low))
        return Measured(1 - brier / null, low, high)

    def auc(self) -> Measured:
        status = self.status
        self._require_spread("rank nobody")
        cases, controls = status.weights * status.happened, status.weights * ~status.happened
        below, above = share_below(self.risk, controls), share_below(-self.risk, cases)
        auc = float(cases @ below / cases.sum())
        influence = cases / cases.sum() * (below - auc) + controls / controls.sum() * (above - auc)
        return interval_of(auc, status.with_weights_estimated(influence), self.groups, "logit")

    def uno_c(self) -> Measured:
        """As in R's survival package, the interval takes the censoring weights as known."""
        yardstick = self.status.yardstick
        self._require_spread("rank nobody")
        # Each pair adds its weight to both of its rows: in the first line if ordered rightly.
        sums = np.zeros((2, len(self.risk)))
        for pairs, event_weights, span_weights in weighted_pairs(yardstick, self.time):
            sums[:, pairs.rows] += span_weights * pairs.by_span(self.risk, event_weights)
            sums[:, pairs.events] += event_weights * pairs.by_event(self.risk, span_weights)
        right, compared = sums
        share = float(right.sum() / compared.sum())
        return interval_of(share, 2 * (right - share * compared) / compared.sum(), self.groups, "logit")

    def calibration_slope(self) -> Measured:
        outcomes, index = self.status.yardstick.outcomes, cloglog(self.risk)
        require_slope(index, outcomes.censored_after(self.time))
        model = fit_calibration(index[:, None], self.yardstick, self.time, truncate=True)
        slope = float(model.slopes[0])
        if model.covariance is not None and self.groups is None and outcomes.entry is None:
            return within(slope, NORMAL_QUANTILE * np.sqrt(model.covariance[0, 0]))
        return interval_of(slope, self._influence_on(model)[:, 1], self.groups)

    def ici(self) -> Measured:
        """The mean distance of the smooth calibration curve from the diagonal."""
        if is_constant(cloglog(self.risk)):
            observed, on_observed = self._observed
            gaps, on_curve = observed - self.risk, on_observed
        else:
            basis, model, influence = self._smooth
            smooth = model.risk(basis)
            gaps, rise = smooth - self.risk, (1 - smooth) * np.exp(cloglog(smooth))
            pull = np.sign(gaps) * rise / len(gaps)
            on_curve = influence @ np.append(pull.sum(), pull @ basis)
        ici = float(np.abs(gaps).mean())
        margin = margin_of(on_curve + (np.abs(gaps) - ici) / len(gaps), self.groups)
        return Measured(ici, max(ici - margin, 0.0), min(ici + margin, 1.0))

    def smooth_calibration(self, predicted: Array) -> tuple[Array, Array, Array]:
        """The observed risk at each `predicted` one, and the low and high end of its interval."""
        _, model, influence = self._smooth
        basis = spline_basis(cloglog(predicted), cloglog(self.risk))
        centre = model.intercept + basis @ model.slopes
        margin = margins(influence, self.groups, np.column_stack([np.ones(len(basis)), basis]))
        return inverse_cloglog(centre), inverse_cloglog(centre - margin), inverse_cloglog(centre + margin)

    @cached_property
    def _smooth(self) -> tuple[Array, CalibrationModel, Array]:
        yardstick, index = self.status.yardstick, cloglog(self.risk)
        self._require_spread("trace no curve")
        basis = spline_basis(index, index)
        model = fit_calibration(basis, yardstick, self.time, truncate=True)
        return basis, model, self._influence_on(model)

    def _influence_on(self, model: CalibrationModel) -> Array:
        influence = model.influence()
        if not model.weighted:
            return influence
        return np.column_stack([self.status.with_weights_estimated(column) for column in influence.T])

    def _require_spread(self, consequence: str) -> None:
        if is_constant(cloglog(self.risk)):
            raise Undefined(f"the predictions are constant, so they {consequence}")
