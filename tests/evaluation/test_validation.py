"""The one validation against simulated truth. tests/r compares it with R."""

from dataclasses import replace

import numpy as np
import pytest
from made_up_validations import HORIZON, POPULATIONS
from numpy.testing import assert_allclose

from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import aalen_johansen
from survdescent.data.cohort import Column, Features
from survdescent.evaluation.brier import brier_by_row
from survdescent.evaluation.known_status import KnownStatus
from survdescent.evaluation.subgroups import subgroups
from survdescent.evaluation.validation import MEASURES, validate
from survdescent.evaluation.yardstick import Yardstick

PLAIN = POPULATIONS["plain"]


def scores_of(**arguments):
    return validate(**arguments).horizons[0].scores


def column(values, levels=None):
    return Features((Column("x", levels),), np.array(values, dtype=float)[:, None])


@pytest.mark.parametrize("name", ["plain", "entry and competing", "calendar"])
def test_each_measure_finds_its_true_value(name):
    scores = scores_of(**POPULATIONS[name].cohort(20_000, 1))
    for measure, true in POPULATIONS[name].truth.items():
        found = scores[measure]
        assert abs(found.value - true) < 0.8 * (found.high - found.low) < 0.09, measure


def test_weights_from_the_features_undo_censoring_that_follows_risk():
    population = POPULATIONS["dropout"]
    cohort = population.cohort(20_000, 2)
    validation = validate(**cohort)
    assert validation.yardstick.predictors == ("score",)
    one_curve = scores_of(**cohort | {"features": None})["observed"]
    assert one_curve.high < PLAIN.truth["observed"] - 0.01
    assert validation.horizons[0].scores["observed"].value == pytest.approx(
        PLAIN.truth["observed"], abs=0.012
    )


def test_a_feature_is_hardly_ever_taken_to_predict_censoring_that_it_does_not():
    alarms = 0
    for seed in range(40):
        cohort = PLAIN.cohort(600, seed)
        outcomes = cohort["outcomes"]
        # In whole years and cut off at five, where only those at low risk are left to be censored.
        coarse = replace(outcomes.censored_after(5), time=np.minimum(np.ceil(outcomes.time), 5))
        alarms += sum(
            bool(Yardstick.of_cohort(one, cohort["features"]).predictors) for one in (outcomes, coarse)
        )
    assert alarms <= 1
    assert scores_of(**cohort) == scores_of(**cohort | {"features": None})


def test_predicting_events_after_follow_up_must_have_ended_gains_nothing():
    cohort = POPULATIONS["calendar"].cohort(4000, 3)
    outcomes, features = cohort["outcomes"], cohort["features"]
    score, year = features.values.T[:, :, None]

    def gain(yardstick):
        true = -np.expm1(-np.exp(score + PLAIN.level) * yardstick.grid / HORIZON)
        cheating = np.where(yardstick.grid > 12 - year, 1.0, true)
        return (brier_by_row(true, yardstick) - brier_by_row(cheating, yardstick)).mean()

    assert gain(Yardstick.of_cohort(outcomes)) > 0.005
    assert gain(Yardstick.of_cohort(outcomes, features)) <= 0
    scores = scores_of(**cohort)
    assert (scores.left_out, scores.rows) == ((year >= 7).sum(), (year < 7).sum())


@pytest.mark.parametrize("name", ["plain", "entry and competing", "calendar"])
def test_influence_is_the_change_from_counting_a_row_twice(name):
    cohort = POPULATIONS[name].cohort(150, 4)
    outcomes, values = cohort["outcomes"], cohort["incidence"][:, 0]
    outcomes = replace(outcomes, time=np.ceil(outcomes.time * 2) / 2)
    strata = (cohort["features"].values[:, 1] > 5).astype(int)

    def status(rows):
        some = outcomes.take(rows)
        whole = Yardstick.of_cohort(some, origin=0.0)
        censoring = type(whole.censoring)(some, strata[rows], 0.0)
        return KnownStatus(replace(whole, censoring=censoring, strata=strata[rows]), 3.0)

    everyone, copies = np.arange(len(outcomes)), 200
    mean, influence = status(everyone).mean(values)
    for row in range(0, len(outcomes), 10):
        rows = np.append(np.tile(everyone, copies), row)
        assert (status(rows).mean(values[rows])[0] - mean) * copies == pytest.approx(influence[row], rel=0.01)


@pytest.mark.parametrize("name", ["plain", "competing"])
def test_repeating_each_row_within_a_group_narrows_no_interval(name):
    cohort = POPULATIONS[name].cohort(500, 5) | {"features": None, "groups": np.arange(500)}
    rows = np.repeat(np.arange(500), 4)
    repeated = cohort | {"outcomes": cohort["outcomes"].take(rows), "incidence": cohort["incidence"][rows]}
    once, grouped, naive = (
        scores_of(**arguments)
        for arguments in (cohort, repeated | {"groups": rows}, repeated | {"groups": None})
    )
    for measure in MEASURES.keys() - {"predicted"}:
        width, in_groups, alone = (s[measure].high - s[measure].low for s in (once, grouped, naive))
        # Observed over expected has the Poisson interval, where that is the wider.
        assert in_groups == pytest.approx(width, rel=0.2 if measure == "observed_expected" else 0.12), measure
        assert alone < 0.6 * width, measure


def test_the_last_time_of_follow_up_can_be_scored():
    cohort = PLAIN.cohort(800, 6)
    outcomes = cohort["outcomes"]
    cut = replace(outcomes.censored_after(HORIZON), time=np.minimum(outcomes.time, HORIZON))
    for name, measured in scores_of(**cohort | {"outcomes": cut}).measured.items():
        assert vars(measured) == pytest.approx(vars(scores_of(**cohort)[name]), abs=1e-6)


@pytest.mark.parametrize(
    ("time", "reason"), [(0.001, "fewer than 5 events"), (15.99, "still at risk"), (99, "at risk")]
)
def test_a_horizon_without_enough_to_go_on_gives_its_reason_and_spares_the_others(time, reason):
    cohort = PLAIN.cohort(400, 7)
    bad, good = validate(
        **cohort | {"incidence": cohort["incidence"][:, [0, 0]], "horizons": [time, 5]}
    ).horizons
    assert all(reason in bad.scores[name].reason for name in MEASURES.keys() - {"predicted"})
    assert reason in bad.calibration
    assert good.scores == scores_of(**cohort)


def test_a_constant_prediction_lacks_only_what_needs_a_spread():
    horizon = validate(**PLAIN.cohort(400, 8) | {"incidence": np.full((400, 1), 0.3)}).horizons[0]
    lacking = {name for name, measured in horizon.scores.measured.items() if measured.reason}
    assert lacking == {"calibration_slope", "uno_c", "auc"}
    assert horizon.scores["ici"].value == pytest.approx(abs(horizon.scores["observed"].value - 0.3))
    assert "constant" in horizon.calibration


def test_awkward_small_cohorts_give_a_value_in_range_or_a_reason():
    ranges = {
        "calibration_slope": (-np.inf, np.inf),
        "observed_expected": (0, np.inf),
        "scaled_brier": (-np.inf, 1),
    }
    for seed in range(120):
        random = np.random.default_rng(seed)
        rows = random.integers(1, 90)
        time, status = random.integers(1, 9, rows), random.integers(3 if seed % 2 else 2, size=rows)
        entry = np.floor(time * random.random(rows)) if seed % 3 == 0 else None
        outcomes = Outcomes(time, status == 1, entry, status == 2).simplified()
        risk = [random.random(rows), random.random(rows).round(), 1 / time, (status == 1) * (time <= 4.0)][
            seed // 30
        ]
        groups = random.integers(3, size=rows) if seed % 5 == 0 else None
        horizon = validate(outcomes, risk[:, None] * 1.0, [4], groups=groups, by=column(time % 2)).horizons[0]
        for scores in (horizon.scores, *horizon.levels.values()):
            for name, measured in scores.measured.items():
                assert (measured.value is None) != (measured.reason is None)
                least, most = ranges.get(name, (0, 1))
                values = [v for v in (measured.low, measured.value, measured.high) if v is not None]
                assert np.isfinite(values).all(), (seed, name)
                assert (np.diff([least, *values, most]) >= -1e-12).all(), (seed, name)


def test_the_curves_are_what_they_say():
    cohort = POPULATIONS["competing"].cohort(6000, 9)
    outcomes, risk = cohort["outcomes"], cohort["incidence"][:, 0]
    horizon, at = validate(**cohort).horizons[0], np.array([HORIZON])
    true = -np.expm1(-np.exp((np.log(-np.log1p(-horizon.calibration.predicted)) + 1.3) / 1.5 - 1.6))
    assert ((horizon.calibration.low < true) & (true < horizon.calibration.high)).mean() > 0.8
    assert_allclose(horizon.calibration.observed, true, atol=0.04)
    for threshold, benefit in list(zip(horizon.decision.thresholds, horizon.decision.model, strict=True))[
        ::7
    ]:
        treated = risk >= threshold
        among = aalen_johansen(outcomes.take(treated)).incidence(at).item()
        expected = treated.mean() * (among - (1 - among) * threshold / (1 - threshold))
        assert benefit == pytest.approx(expected, abs=0.005 / (1 - threshold))
    highest = risk > np.quantile(risk, 0.75)
    assert horizon.risk_groups.predicted[-1] == pytest.approx(risk[highest].mean())
    assert horizon.risk_groups.curves.incidence[-1, -1] == aalen_johansen(outcomes.take(highest)).incidence(
        at
    )


def test_each_level_is_validated_by_itself_and_a_small_one_gives_its_reason():
    cohort, codes = PLAIN.cohort(400, 10), np.repeat([0, 1, 2, np.nan], [300, 12, 3, 85])
    levels = validate(**cohort, by=column(codes, ("a", "b", "c"))).horizons[0].levels
    assert list(levels) == ["a", "b", "(missing)"]
    alone = {"outcomes": cohort["outcomes"].take(slice(300)), "incidence": cohort["incidence"][:300]}
    assert levels["a"] == scores_of(**alone, horizons=[HORIZON])
    assert "fewer than" in levels["b"]["auc"].reason


def test_a_measurement_is_cut_near_its_quartiles():
    bands = subgroups(column(np.arange(100) + 20.123))
    assert {name: len(rows) for name, rows in bands.items()} == {
        "up to 45": 25,
        "over 45 to 70": 25,
        "over 70 to 94": 24,
        "over 94": 26,
    }
