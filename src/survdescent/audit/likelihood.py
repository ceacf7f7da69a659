"""Per-row test statistics that keep their power when events are rare, where the Brier score's is low."""

import numpy as np
from scipy.stats import rankdata

from survdescent.core.curves import Curves, IntervalCurves, safe_log
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.risk_sets import RiskSets
from survdescent.estimators.held_out import held_out_chances

_HAZARD_GRID_SIZE = 50
_SMALLEST_FLOAT = np.finfo(float).tiny


def score_likelihood(curves: Curves, outcomes: Outcomes, test_rows: Array) -> dict[str, Array]:
    """Two arrays `[test rows]` on the event of interest, for `curves` that predict `test_rows` of `outcomes`.

    `log_likelihoods` is a proper score. `log_rank_terms` sums to the log-rank statistic for a trend in the
    rank of the predicted risk, whose expectation is 0 if the predictions carry no information.
    """
    cause = outcomes.by_cause()[0]
    cause_curves = curves if outcomes.competing is None else _compute_cause_curves(curves, outcomes)
    folds = [(np.arange(0), test_rows)]
    outcome_probability, entry_probability = held_out_chances([cause_curves], cause, folds)[:, test_rows]
    return {
        "log_likelihoods": np.log(outcome_probability / entry_probability),
        "log_rank_terms": _compute_log_rank_terms(curves.risk(), cause.take(test_rows)),
    }


def _compute_log_rank_terms(risk: Array, outcomes: Outcomes) -> Array:
    """`[rows]`: each row's centered rank times its martingale residual under the null model."""
    row_count = len(outcomes)
    if not outcomes.events:
        return np.zeros(row_count)
    residuals = outcomes.event - RiskSets(outcomes).weighted(np.zeros(row_count)).expected_events
    return (rankdata(risk) - (row_count + 1) / 2) / row_count * residuals


def _compute_cause_curves(curves: Curves, outcomes: Outcomes) -> Curves:
    """The event of interest's cause-specific hazard, so that predicting the competing event earns nothing."""
    quantiles = np.linspace(0, 1, _HAZARD_GRID_SIZE)
    times = np.unique(np.quantile(outcomes.time[outcomes.ended], quantiles, method="inverted_cdf"))
    survival = np.pad(curves.survival(times), ((0, 0), (1, 0)), constant_values=1).clip(_SMALLEST_FLOAT)
    any_cause_hazard = -np.diff(np.log(survival))
    cause_fraction = np.diff(curves.incidence(times), prepend=0) / (-np.diff(survival)).clip(_SMALLEST_FLOAT)
    hazard = any_cause_hazard.clip(0) * cause_fraction.clip(0, 1)
    # The first cut precedes time 0, so that events at time 0 fall in an interval of positive length.
    return IntervalCurves(np.append(-1e-9 * times[-1], times), safe_log(hazard))
