from dataclasses import asdict, replace

import numpy as np
import pytest
from made_up_curves import draw, in_intervals, overconfident, scored_split
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from survdescent.core.curves import IntervalCurves, WeibullCurves
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import cox_curves, kaplan_meier
from survdescent.evaluation.brier import ibs
from survdescent.evaluation.calibration import calibration_slope
from survdescent.evaluation.concordance import harrell_c
from survdescent.evaluation.mismatched import mismatched_baseline
from survdescent.evaluation.repairs import fit_isotonic, fit_platt, fit_slope
from survdescent.evaluation.yardstick import Yardstick

FITS = (fit_slope, fit_platt, fit_isotonic)
EACH_FIT = pytest.mark.parametrize("fit", FITS)
TIES = pytest.mark.parametrize("tied", [False, True])
TIMES = np.linspace(0, 20, 201)


def assert_survival_curves(curves):
    survival = curves.survival(TIMES)
    assert ((survival >= 0) & (survival <= 1)).all()
    assert (np.diff(survival) <= 1e-15).all()
    assert np.isfinite(curves.risk()).all()


@EACH_FIT
@TIES
@pytest.mark.parametrize("factor", [5, 100])
@pytest.mark.parametrize("form", [lambda curves: curves, in_intervals], ids=["proportional", "intervals"])
def test_a_repair_undoes_overconfidence_on_new_rows(fit, form, factor, tied):
    (seen, validation), (unseen, test) = scored_split(300, 0, tied=tied), scored_split(1000, 1, tied=tied)
    broken = form(overconfident(unseen, factor, 1))
    repaired = fit(form(overconfident(seen, factor)), validation).apply(broken)
    assert ibs(repaired, test) < ibs(kaplan_meier(validation.outcomes, 1000), test) < ibs(broken, test)
    assert (
        ibs(repaired, test)
        < ibs(cox_curves(overconfident(unseen, 0.55, 1).score, test.outcomes), test) + 0.008
    )
    assert_survival_curves(repaired)


@EACH_FIT
def test_a_repair_is_a_few_numbers_and_treats_each_row_alone(fit):
    truth, yardstick = scored_split(3000, 2)
    curves = in_intervals(truth, noise=1)
    repair = fit(curves, yardstick)
    for value in asdict(repair).values():
        assert np.asarray(value).dtype == np.float64
        assert max(np.shape(value), default=1) <= 200
    restored = type(repair)(**asdict(repair))
    assert_allclose(
        restored.apply(curves.take(slice(1))).survival(TIMES), repair.apply(curves).survival(TIMES)[:1]
    )


@EACH_FIT
def test_a_repair_ignores_row_order_and_a_shift_of_scores(fit):
    truth, yardstick = scored_split(200, 3)
    rows = np.random.default_rng(0).permutation(200)
    shifted = replace(truth, score=truth.score + 500).take(rows)
    expected = fit(truth, yardstick).apply(truth).survival(TIMES)[rows]
    assert_allclose(fit(shifted, yardstick.take(rows)).apply(shifted).survival(TIMES), expected, atol=1e-7)


def test_the_isotonic_map_does_not_hang_on_rounding_in_the_weights():
    truth, yardstick = scored_split(200, 3)
    nudged = replace(yardstick)
    vars(nudged)["exit_weights"] = yardstick.exit_weights * (1 + 1e-15)
    assert_allclose(*(fit_isotonic(truth, one).apply(truth).survival(TIMES) for one in (yardstick, nudged)))


@EACH_FIT
@pytest.mark.parametrize("factor", [0, -1])
def test_constant_or_reversed_scores_give_the_covariate_free_curve(fit, factor):
    truth, outcomes = draw(400, 4, signal=3)
    yardstick = Yardstick.build(outcomes, outcomes, grid_from=outcomes)
    curves = replace(truth, score=factor * truth.score)
    survival = fit(curves, yardstick).apply(curves).survival(yardstick.grid)
    expected = kaplan_meier(outcomes, 400).survival(yardstick.grid)
    assert_allclose(survival, expected, atol=0.02)


@EACH_FIT
def test_separation_stays_finite(fit):
    truth, yardstick = scored_split(60, 5)
    curves = replace(truth, score=-1000 * yardstick.outcomes.time)
    repair = fit(curves, yardstick)
    assert all(np.isfinite(value).all() for value in asdict(repair).values())
    assert_survival_curves(repair.apply(curves))


@EACH_FIT
def test_too_few_events_are_refused(fit):
    truth, yardstick = scored_split(100, 6)
    with pytest.raises(Undefined, match="too few events"):
        fit(truth.take(slice(4)), yardstick.take(slice(4)))


def test_awkward_small_splits_give_curves_or_a_reason():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        rows, scale = rng.integers(5, 30), rng.choice([0, 1, 1000])
        outcomes, train = (Outcomes(rng.integers(0, 8, rows), rng.random(rows) < 0.7) for _ in range(2))
        yardstick = Yardstick.build(outcomes, train, grid_from=train)
        scores = scale * rng.standard_cauchy(rows).round()
        crossing = IntervalCurves(np.arange(4.0), np.where(rng.random((rows, 3)) < 0.3, -np.inf, scale))
        for curves in (WeibullCurves(scores, 0.5, 2.0), cox_curves(scores, train), crossing):
            for fit in FITS:
                if outcomes.events < 5:
                    with pytest.raises(Undefined, match="too few events"):
                        fit(curves, yardstick)
                else:
                    assert_survival_curves(fit(curves, yardstick).apply(curves))


def test_the_slope_repair_restores_a_slope_of_one_and_keeps_the_ranking():
    truth, yardstick = scored_split(300, 7)
    curves = overconfident(truth, 300)
    repaired = fit_slope(curves, yardstick).apply(curves)
    assert calibration_slope(repaired, yardstick) == pytest.approx(1, abs=1e-3)
    assert harrell_c(repaired, yardstick) == harrell_c(curves, yardstick)


@TIES
@pytest.mark.parametrize("rows", [200, 2000])
def test_thinning_the_baseline_leaves_the_ibs_alone(rows, tied):
    (seen, validation), (unseen, test) = scored_split(rows, 8, tied=tied), scored_split(500, 9, tied=tied)
    repair = fit_slope(seen, validation)
    thinned = repair.apply(unseen)
    exact = replace(cox_curves(repair.apply(seen).score, validation.outcomes), score=thinned.score)
    assert ibs(thinned, test) == pytest.approx(ibs(exact, test), abs=1e-4)


def test_platt_and_isotonic_maps_match_scikit_learn():
    truth, yardstick = scored_split(400, 10)
    platt, isotonic = fit_platt(truth, yardstick), fit_isotonic(truth, yardstick)
    time = platt.times[[10]]
    happened, weight = (column[:, 0] for column in yardstick.status_at(time))
    alive, known = ~happened, weight > 0
    hazard, alive, weight = truth.log_cumulative_hazard(time)[known], alive[known], weight[known]
    target = np.where(alive, 1 / (alive.sum() + 2), ((~alive).sum() + 1) / ((~alive).sum() + 2))

    both_labels = np.vstack([hazard, hazard]), np.repeat([1, 0], len(hazard))
    logistic = LogisticRegression(C=1e12, tol=1e-10).fit(
        *both_labels, np.r_[target * weight, (1 - target) * weight]
    )
    assert_allclose(
        [platt.intercept[10], platt.slope[10]], [logistic.intercept_[0], logistic.coef_[0, 0]], atol=1e-5
    )
    steps = IsotonicRegression().fit(hazard, target, weight)
    assert_allclose(isotonic.probabilities[10], steps.predict(isotonic.knots[10]))


def test_the_mismatched_baseline_scores_like_predicting_that_everyone_survives():
    train = draw(600, 11)[1]
    truth, yardstick = scored_split(200, 12, train=train)
    curves = overconfident(truth, 30)
    flawed = mismatched_baseline(train, curves.score)
    everyone_survives = replace(truth, score=np.full(200, -1000.0))
    assert ibs(flawed, yardstick) == pytest.approx(ibs(everyone_survives, yardstick), abs=0.01)
    assert harrell_c(flawed, yardstick) == harrell_c(curves, yardstick)
    riskiest = flawed.survival(TIMES)[curves.score.argmax()]
    assert_allclose(riskiest, cox_curves(np.zeros(600), train).survival(TIMES)[0])
