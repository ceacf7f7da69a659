"""Each metric against an outside package, or a direct sum where the packages differ from it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from made_up_curves import METRICS, draw, in_intervals, overconfident, scored_split
from numpy.testing import assert_allclose
from sksurv import metrics as sksurv
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import CensoringDistributionEstimator
from sksurv.util import Surv
from SurvivalEVAL import d_calibration, integrated_calibration_index

from survdescent.core.cox import fit_cox
from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import cox_curves, kaplan_meier
from survdescent.evaluation import concordance
from survdescent.evaluation.brier import brier_by_row, brier_by_time
from survdescent.evaluation.calibration import calibration_groups
from survdescent.evaluation.censoring import Censoring
from survdescent.evaluation.concordance import auc_by_time
from survdescent.evaluation.yardstick import Yardstick

TIES = pytest.mark.parametrize("tied", [False, True])
# One event later than all others: scikit-survival refuses test times past the training range.
TRAIN = Outcomes(np.append(draw(600, 9)[1].time, 1e3), np.append(draw(600, 9)[1].event, True))
TRUTH, YARDSTICK = scored_split(250, 0, train=TRAIN)
TEST = YARDSTICK.outcomes
CURVES = {"proportional": overconfident(TRUTH, 1), "crossing": in_intervals(TRUTH, noise=1)}
EACH_KIND = pytest.mark.parametrize("curves", CURVES.values(), ids=CURVES)


def labels(outcomes):
    return Surv.from_arrays(outcomes.event, outcomes.time)


def direct_antolini(curves, outcomes):
    time, event = outcomes.time, outcomes.event
    hazard = curves.log_cumulative_hazard(time)  # [other, event]
    comparable = event & ((time[:, None] > time) | ((time[:, None] == time) & ~event[:, None]))
    return ((hazard < hazard.diagonal()) + (hazard == hazard.diagonal()) / 2)[comparable].mean()


@TIES
def test_censoring_curve_matches_scikit_survival(tied):
    outcomes = draw(200, 1, tied=tied)[1]
    expected = CensoringDistributionEstimator().fit(labels(outcomes)).predict_proba(outcomes.time)
    assert_allclose(Censoring(outcomes).chance(np.nextafter(outcomes.time, np.inf), 0), expected, atol=1e-12)


@TIES
@pytest.mark.parametrize("decimals", [-3, 0, 12])
@pytest.mark.parametrize("rows", [5, 64, 301])
def test_harrell_matches_lifelines(rows, decimals, tied):
    truth, yardstick = scored_split(rows, 2, tied=tied)
    curves = replace(truth, score=truth.score.round(decimals))
    expected = concordance_index(yardstick.outcomes.time, -curves.score, yardstick.outcomes.event)
    assert METRICS["harrell_c"](curves, yardstick) == pytest.approx(expected, abs=1e-12)


@EACH_KIND
def test_uno_matches_scikit_survival(curves):
    expected = sksurv.concordance_index_ipcw(
        labels(TRAIN), labels(TEST), curves.risk(), tau=YARDSTICK.grid[-1], tied_tol=0
    )
    assert METRICS["uno_c"](curves, YARDSTICK) == pytest.approx(expected[0], abs=1e-12)


@pytest.mark.parametrize("curves", [*CURVES.values(), replace(TRUTH, score=TRUTH.score.round())])
def test_auc_matches_scikit_survival(curves):
    times, values = auc_by_time(curves, YARDSTICK)
    expected, mean = sksurv.cumulative_dynamic_auc(
        labels(TRAIN), labels(TEST), curves.log_cumulative_hazard(times), times, tied_tol=0
    )
    assert len(times) == 20
    assert_allclose(values, expected)
    assert METRICS["mean_auc"](curves, YARDSTICK) == pytest.approx(mean)


def test_antolini_matches_pycox():
    from pycox.evaluation.concordance import concordance_td

    curves = CURVES["crossing"]
    minus_hazard = -curves.log_cumulative_hazard(TEST.time).T  # ordered as survival is, without saturating
    expected = concordance_td(
        TEST.time, TEST.event.astype(int), minus_hazard, np.arange(len(TEST)), "antolini"
    )
    assert METRICS["antolini_c"](curves, YARDSTICK) == pytest.approx(expected, abs=1e-12)


@TIES
def test_antolini_matches_a_direct_count_with_tied_predictions(tied):
    truth, yardstick = scored_split(500, 3, tied=tied)
    rounded = replace(truth, score=truth.score.round())
    late_baseline = cox_curves(rounded.score, Outcomes(yardstick.outcomes.time + 1, yardstick.outcomes.event))
    for curves in (rounded, late_baseline, in_intervals(rounded), in_intervals(truth, noise=2)):
        expected = direct_antolini(curves, yardstick.outcomes)
        assert METRICS["antolini_c"](curves, yardstick) == pytest.approx(expected, abs=1e-12)


def test_antolini_changes_little_when_events_are_thinned(monkeypatch):
    truth, yardstick = scored_split(1500, 4)
    curves = in_intervals(truth, noise=0.5)
    exact = METRICS["antolini_c"](curves, yardstick)
    monkeypatch.setattr(concordance, "ANTOLINI_EVENTS", 500)
    assert 0 < abs(METRICS["antolini_c"](curves, yardstick) - exact) < 0.015


@EACH_KIND
def test_brier_matches_scikit_survival(curves):
    survival = curves.survival(YARDSTICK.grid)
    arguments = labels(TRAIN), labels(TEST), survival, YARDSTICK.grid
    assert_allclose(brier_by_time(curves, YARDSTICK), sksurv.brier_score(*arguments)[1])
    assert METRICS["ibs"](curves, YARDSTICK) == pytest.approx(sksurv.integrated_brier_score(*arguments))
    assert brier_by_row(1 - survival, YARDSTICK).mean() == pytest.approx(METRICS["ibs"](curves, YARDSTICK))


def test_brier_of_kaplan_meier_is_its_variance_under_heavy_ties():
    # An identity that holds only if events are weighted by G(T-).
    outcomes = draw(300, 5, tied=True)[1]
    yardstick = Yardstick.build(outcomes, outcomes, grid_from=outcomes)
    curves = kaplan_meier(outcomes, len(outcomes))
    survival = curves.survival(yardstick.grid)[0]
    assert_allclose(brier_by_time(curves, yardstick), survival * (1 - survival))


def test_true_distance():
    nobody_dies = replace(TRUTH, score=TRUTH.score - 1000)
    assert METRICS["true_distance"](TRUTH, YARDSTICK) == 0
    expected = 1 - TRUTH.survival(YARDSTICK.grid).mean()
    assert METRICS["true_distance"](nobody_dies, YARDSTICK) == pytest.approx(expected)


@pytest.mark.parametrize("curves", [TRUTH, *CURVES.values(), overconfident(TRUTH, 500)])
def test_d_calibration_matches_survivaleval(curves):
    statistic, p_value, _ = d_calibration(curves.survival(TEST.time[:, None])[:, 0], TEST.event)
    assert METRICS["d_calibration"](curves, YARDSTICK) == pytest.approx(statistic)
    assert METRICS["d_calibration_p"](curves, YARDSTICK) == pytest.approx(p_value)


@pytest.mark.parametrize(
    "curves", [TRUTH, *CURVES.values(), overconfident(TRUTH, 5), kaplan_meier(TRAIN, len(TEST))]
)
def test_ici_matches_survivaleval(curves):
    predicted = 1 - curves.survival(np.array([YARDSTICK.horizon]))[:, 0]
    expected = integrated_calibration_index(predicted, TEST.time, TEST.event, YARDSTICK.horizon)["ICI"]
    assert METRICS["ici"](curves, YARDSTICK) == pytest.approx(expected, abs=1e-5)


@EACH_KIND
def test_slope_and_observed_expected_match_lifelines(curves):
    horizon = np.array([YARDSTICK.horizon])
    table = pd.DataFrame({"x": curves.log_cumulative_hazard(horizon)[:, 0], "t": TEST.time, "e": TEST.event})
    slope = CoxPHFitter().fit(table, "t", "e").params_["x"]
    assert METRICS["calibration_slope"](curves, YARDSTICK) == pytest.approx(slope, rel=1e-4)
    observed = 1 - KaplanMeierFitter().fit(TEST.time, TEST.event).predict(YARDSTICK.horizon)
    expected = 1 - curves.survival(horizon).mean()
    assert METRICS["observed_expected"](curves, YARDSTICK) == pytest.approx(observed / expected)


def test_cox_fit_matches_scikit_survival_with_ties_at_any_scale():
    truth, outcomes = draw(200, 6, tied=True)
    covariates = np.column_stack([truth.score, truth.score**2])
    expected = CoxPHSurvivalAnalysis(ties="breslow").fit(covariates, labels(outcomes)).coef_
    assert_allclose(fit_cox(covariates, outcomes, ties="breslow").coefficients, expected, atol=1e-5)
    assert_allclose(
        1000 * fit_cox(1000 * covariates + 5000, outcomes, ties="breslow").coefficients, expected, atol=1e-5
    )


def test_calibration_groups_match_lifelines():
    curves, horizon = overconfident(TRUTH, 1), YARDSTICK.horizon
    groups = calibration_groups(curves, YARDSTICK, count=5)
    for group, rows in zip(groups, np.argsort(curves.score).reshape(5, -1), strict=True):
        observed = 1 - KaplanMeierFitter().fit(TEST.time[rows], TEST.event[rows]).predict(horizon)
        assert_allclose(group, [50, curves.take(rows).incidence(np.array([horizon])).mean(), observed])
