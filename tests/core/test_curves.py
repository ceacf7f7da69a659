import mpmath
import numpy as np
import pytest
from made_up_curves import draw, in_intervals
from numpy.testing import assert_allclose, assert_array_equal
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.nonparametric import kaplan_meier_estimator

from survdescent.core.curves import IntervalCurves, locate
from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import cox_curves, kaplan_meier

TIES = pytest.mark.parametrize("tied", [False, True])
THREE_EVENTS = Outcomes([1, 2, 3], [1, 1, 1])


@TIES
def test_breslow_matches_scikit_survival_for_small_scores(tied):
    truth, outcomes = draw(100, 0, tied=tied, signal=0.5)
    reference = BreslowEstimator().fit(truth.score, outcomes.event, outcomes.time)
    expected = [curve(reference.unique_times_) for curve in reference.get_survival_function(truth.score)]
    assert_allclose(
        cox_curves(truth.score, outcomes, "breslow").survival(reference.unique_times_), expected, atol=1e-12
    )


@pytest.mark.parametrize("shift", [0, 500])
@pytest.mark.parametrize("scores", [(1000, 0, -1000), (-1000, 0, 1000), (40, 0, 0)])
def test_breslow_is_exact_for_extreme_scores(scores, shift):
    with mpmath.workdps(50):
        jumps = [1 / sum(mpmath.exp(score) for score in scores[k:]) for k in range(3)]
        expected = [[float(score + mpmath.log(sum(jumps[: k + 1]))) for k in range(3)] for score in scores]
    curves = cox_curves(np.add(scores, shift), THREE_EVENTS)
    assert_allclose(curves.log_cumulative_hazard(THREE_EVENTS.time), expected, rtol=1e-12, atol=1e-12)
    assert_allclose(curves.survival(THREE_EVENTS.time), np.exp(-np.exp(np.minimum(expected, 50))), atol=1e-12)


@TIES
def test_kaplan_meier_matches_scikit_survival(tied):
    outcomes = draw(100, 1, tied=tied)[1]
    times, expected = kaplan_meier_estimator(outcomes.event, outcomes.time)
    assert_allclose(kaplan_meier(outcomes, rows=2).survival(times), [expected] * 2, atol=1e-12)


def test_kaplan_meier_starts_at_one_and_can_reach_zero():
    assert_allclose(kaplan_meier(THREE_EVENTS).survival(np.array([0, 1, 3, 9])), [[1, 2 / 3, 0, 0]])


def test_without_events_everyone_survives():
    outcomes = Outcomes([1, 2], [0, 0])
    for curves in (kaplan_meier(outcomes, 2), cox_curves(np.zeros(2), outcomes)):
        assert_array_equal(curves.survival(np.array([0, 5])), np.ones((2, 2)))


def test_locate_puts_a_cut_in_the_interval_that_it_ends():
    interval, share = locate(np.array([0.0, 1, 3]), np.array([0, 1, 2, 3, 9]))
    assert_array_equal(interval, [0, 0, 1, 1, 1])
    assert_array_equal(share, [0, 1, 0.5, 1, 1])


def test_interval_curves_have_a_constant_hazard_and_none_after_the_last_cut():
    curves = IntervalCurves(np.array([0.0, 1, 3]), np.log([[0.2, 1.0]]))
    times, hazard = np.array([0, 0.5, 1, 2, 3, 9]), np.array([[0, 0.1, 0.2, 0.7, 1.2, 1.2]])
    assert_allclose(np.exp(curves.log_cumulative_hazard(times)), hazard)
    assert_allclose(curves.survival(times), np.exp(-hazard))


def test_interval_risk_is_minus_the_area_under_the_curve():
    curves = in_intervals(draw(5, 2)[0], noise=0.5)
    times = np.linspace(0, curves.cuts[-1], 20_001)
    assert_allclose(curves.risk(), -np.trapezoid(curves.survival(times), times), rtol=1e-5)


def test_saturated_interval_curves_keep_their_order():
    curves = IntervalCurves(np.array([0.0, 1, 2]), np.repeat([[-1000.0], [-900], [900], [1000]], 2, axis=1))
    assert (np.diff(curves.log_cumulative_hazard(np.array([1.5]))[:, 0]) > 0).all()
    assert_array_equal(curves.survival(np.array([0, 1.5])), [[1, 1], [1, 1], [1, 0], [1, 0]])
    assert_allclose(curves.risk(), [-2, -2, 0, 0], atol=1e-12)


def test_through_passes_through_flat_and_infinite_hazards():
    cuts = np.arange(5.0)
    curves = IntervalCurves.through(cuts, np.array([[-np.inf, 0, 0, np.inf]]))
    assert_allclose(curves.survival(cuts), [[1, 1, np.exp(-1), np.exp(-1), 0]])


def test_times_by_row_and_take_agree_with_shared_times():
    truth, outcomes = draw(20, 3)
    for curves in (truth, cox_curves(truth.score, outcomes), in_intervals(truth, noise=0.5)):
        shared = curves.survival(outcomes.time)
        assert_allclose(curves.survival(outcomes.time[:, None])[:, 0], shared.diagonal())
        assert_allclose(curves.take(np.array([7, 2])).survival(outcomes.time), shared[[7, 2]])
