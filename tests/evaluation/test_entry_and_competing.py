"""A study's metrics and repairs under delayed entry, a competing event and coarse times."""

from dataclasses import replace

import numpy as np
import pytest
from made_up_curves import METRICS, in_intervals, overconfident
from numpy.testing import assert_allclose

from survdescent.core.competing import CompetingCurves
from survdescent.core.curves import WeibullCurves
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import aalen_johansen
from survdescent.evaluation.brier import brier_by_time, ibs
from survdescent.evaluation.repairs import fit_isotonic, fit_platt, fit_slope
from survdescent.evaluation.yardstick import Yardstick

KINDS = {"entry": (True, False), "competing": (False, True), "both": (True, True)}
EACH_KIND = pytest.mark.parametrize(("entry", "competing"), KINDS.values(), ids=KINDS)
EACH_FIT = pytest.mark.parametrize("fit", [fit_slope, fit_platt, fit_isotonic])


def population(rows, seed, entry, competing, tied=False):
    """True curves, what would be seen with no censoring or late entry, and what is seen, of which rows."""
    random = np.random.default_rng(seed)
    score = random.normal(size=rows)
    truth, time = WeibullCurves(score, 0.25, 1.0), 4 * random.exponential(size=rows) / np.exp(score)
    other = random.exponential(5, rows) if competing else np.inf
    if competing:
        truth = CompetingCurves(truth, WeibullCurves(np.zeros(rows), 0.2, 1.0), np.array([0.0, 100]))
    start = random.uniform(0, 3, rows) * (random.random(rows) < 0.6) * entry
    first, end = np.minimum(time, other), start + random.exponential(8, rows)
    if tied:
        first, start, end = np.ceil(first), np.floor(start), np.ceil(end)
    whole = Outcomes(first, time < other, competing=time > other).simplified()
    ended, seen = first <= end, first > start
    observed = Outcomes(np.minimum(first, end), ended & (time < other), start, ended & (time > other))
    return truth, whole, observed.simplified().take(seen), seen


def own(outcomes, truth=None):
    return Yardstick.build(outcomes, outcomes, grid_from=outcomes, truth=truth)


@EACH_KIND
def test_weighted_metrics_are_those_of_the_whole_population_followed_to_the_end(entry, competing):
    truth, whole, observed, seen = population(20_000, 0, entry, competing)
    yardstick = own(observed, truth.take(seen))
    complete = replace(own(whole), percentiles=yardstick.percentiles)
    for name, error in {"ibs": 0.003, "uno_c": 0.006, "mean_auc": 0.006}.items():
        expected = METRICS[name](truth, complete)
        assert METRICS[name](truth.take(seen), yardstick) == pytest.approx(expected, abs=error), name
    ideals = {"observed_expected": (1, 0.02), "calibration_slope": (1, 0.05), "ici": (0, 0.012)}
    for name, (ideal, error) in ideals.items():
        assert METRICS[name](truth.take(seen), yardstick) == pytest.approx(ideal, abs=error), name
    ignoring = replace(own(Outcomes(observed.time, observed.event)), percentiles=yardstick.percentiles)
    assert METRICS["observed_expected"](truth.take(seen), ignoring) != pytest.approx(1, abs=0.08)


@EACH_KIND
@pytest.mark.parametrize("tied", [False, True])
def test_the_weights_give_aalen_and_johansens_curve(entry, competing, tied):
    observed = population(400, 1, entry, competing, tied)[2]
    yardstick, curves = own(observed), aalen_johansen(observed, len(observed))
    incidence, (happened, weights) = curves.incidence(yardstick.grid)[0], yardstick.status_on_grid
    assert_allclose(weights.mean(0), 1)
    assert_allclose((weights * happened).mean(0), incidence)
    assert_allclose(brier_by_time(curves, yardstick), incidence * (1 - incidence))


@EACH_KIND
@pytest.mark.parametrize("tied", [False, True])
def test_harrell_and_antolini_match_a_direct_count(entry, competing, tied):
    truth, _, outcomes, seen = population(300, 2, entry, competing, tied)
    curves, time = in_intervals(truth.take(seen), noise=1), outcomes.time
    later = (time[:, None] > time) | ((time[:, None] == time) & ~outcomes.event[:, None])  # [other, event]
    entered = outcomes.entry[:, None] < time if entry else True
    ruled_out = outcomes.competing[:, None] & (time[:, None] < time) if competing else False
    comparable = outcomes.event & (later & entered | ruled_out)
    predictions = {"harrell_c": np.tile(curves.risk()[:, None], len(time))}
    predictions["antolini_c"] = curves.log_cumulative_hazard(time)
    for name, risk in predictions.items():
        expected = ((risk < risk.diagonal()) + (risk == risk.diagonal()) / 2)[comparable].mean()
        assert METRICS[name](curves, own(outcomes)) == pytest.approx(expected, abs=1e-12)


def test_entry_at_0_and_no_competing_event_change_nothing():
    truth, _, plain, _ = population(300, 3, False, False, tied=True)
    padded = replace(plain, entry=np.zeros(300), competing=np.zeros(300))
    for name, metric in METRICS.items():
        value = metric(overconfident(truth, 2), own(padded, truth))
        # With entry, the expected risk is a weighted mean.
        error = 0.02 if name == "observed_expected" else 1e-12
        assert value == pytest.approx(metric(overconfident(truth, 2), own(plain, truth)), abs=error), name


def test_d_calibration_starts_at_entry_and_has_no_form_for_competing_events():
    truth, _, observed, seen = population(3000, 4, True, False)
    assert METRICS["d_calibration_p"](truth.take(seen), own(observed)) > 0.05
    assert METRICS["d_calibration_p"](truth.take(seen), own(replace(observed, entry=None))) < 1e-6
    truth, _, observed, _ = population(100, 4, False, True)
    with pytest.raises(Undefined, match="competing"):
        METRICS["d_calibration"](truth, own(observed))


def test_curves_from_time_0_are_scored_from_the_origin():
    truth, _, observed, _ = population(8000, 5, False, False)
    late = observed.time > 2
    yardstick = own(replace(observed, entry=np.full(8000, 2.0)).take(late), truth.take(late))
    assert yardstick.origin == 2
    assert METRICS["observed_expected"](truth.take(late), yardstick) == pytest.approx(1, abs=0.03)


@EACH_FIT
@EACH_KIND
def test_a_repair_undoes_overconfidence(fit, entry, competing):
    def stretched(seed):
        truth, _, observed, seen = population(2000, seed, entry, competing)
        score = (truth.event if competing else truth).score[seen]
        return WeibullCurves(4 * score, 0.5, 1.0), own(observed, truth.take(seen))

    (curves, validation), (unseen, test) = stretched(6), stretched(7)
    repaired = fit(curves, validation).apply(unseen)
    assert METRICS["true_distance"](repaired, test) < 0.04 < 0.15 < METRICS["true_distance"](unseen, test)
    assert ibs(repaired, test) < ibs(test.truth, test) + 0.004


@EACH_FIT
@pytest.mark.parametrize("step", [1, 3], ids=["spread out", "few at the last"])
def test_a_repair_stays_calibrated_with_five_distinct_times(fit, step):
    truth, _, observed, _ = population(1500, 8, False, False, tied=True)
    years = replace(observed.censored_after(5 * step), time=np.minimum(np.ceil(observed.time / step), 5))
    curves, times = overconfident(truth, 3), np.arange(1.0, 6)
    mean = fit(curves, own(years)).apply(curves).survival(times).mean(0)
    assert_allclose(mean, aalen_johansen(years).survival(times)[0], atol=0.015)
