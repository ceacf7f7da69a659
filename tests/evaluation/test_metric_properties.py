import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from made_up_curves import METRICS, draw, in_intervals, overconfident, scored_split

from survdescent.core.curves import IntervalCurves, WeibullCurves
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import cox_curves, kaplan_meier
from survdescent.evaluation.calibration import calibration_groups
from survdescent.evaluation.yardstick import Yardstick


def all_metrics(curves, yardstick):
    return {name: metric(curves, yardstick) for name, metric in METRICS.items()}


def test_the_grid_spans_the_middle_of_the_event_times():
    outcomes = Outcomes(np.arange(102.0), np.arange(102) < 101)
    yardstick = Yardstick.build(outcomes.take(slice(5)), outcomes, grid_from=outcomes)
    assert yardstick.grid == pytest.approx(np.linspace(10, 90, 100))
    assert yardstick.horizon == 50
    assert np.array_equal(yardstick.take(slice(2)).grid, yardstick.grid)


def test_the_grid_stops_at_the_end_of_follow_up():
    train = draw(300, 1)[1]
    train = Outcomes(np.minimum(train.time, 1), train.event & (train.time < 1))
    truth, yardstick = scored_split(200, 0, train=train)
    assert yardstick.horizon == yardstick.grid[-1] == 1
    assert np.isfinite(list(all_metrics(truth, yardstick).values())).all()


def test_times_past_the_training_range_are_scored():
    truth, yardstick = scored_split(200, 0, train=Outcomes([0.5, 0.7, 1], [1, 0, 1]))
    assert yardstick.grid[-1] > 1
    assert np.isfinite(list(all_metrics(truth, yardstick).values())).all()


@pytest.mark.parametrize(
    ("grid_from", "train", "reason"),
    [
        (Outcomes([1, 2], [0, 0]), Outcomes([5], [1]), "too few events"),
        (Outcomes([1, 1], [1, 1]), Outcomes([5], [1]), "too few events"),
        (Outcomes([3, 4], [1, 1]), Outcomes([1], [0]), "follow-up ends"),
    ],
)
def test_a_missing_grid_is_reported_only_when_it_is_needed(grid_from, train, reason):
    truth, outcomes = draw(30, 0)
    yardstick = Yardstick.build(outcomes, train, grid_from=grid_from)
    assert METRICS["harrell_c"](truth, yardstick) > 0.5
    with pytest.raises(Undefined, match=reason):
        METRICS["ibs"](truth, yardstick)


@pytest.mark.parametrize("tied", [False, True])
def test_row_order_does_not_matter(tied):
    truth, yardstick = scored_split(200, 1, tied=tied)
    rows = np.random.default_rng(0).permutation(200)
    for curves in (overconfident(truth, 2), in_intervals(truth, noise=1)):
        assert all_metrics(curves.take(rows), yardstick.take(rows)) == pytest.approx(
            all_metrics(curves, yardstick)
        )


def test_a_shift_of_all_scores_does_not_matter():
    truth, yardstick = scored_split(200, 2)
    plain, shifted = (cox_curves(truth.score + shift, yardstick.outcomes) for shift in (0, 500))
    assert all_metrics(shifted, yardstick) == pytest.approx(all_metrics(plain, yardstick))


def test_saturated_curves_keep_their_ranking():
    truth, yardstick = scored_split(200, 3)
    mild, saturated = (all_metrics(overconfident(truth, factor), yardstick) for factor in (1, 1000))
    for name in ("harrell_c", "uno_c", "antolini_c", "mean_auc"):
        assert saturated[name] == pytest.approx(mild[name])
    assert 1000 * saturated["calibration_slope"] == pytest.approx(mild["calibration_slope"])
    assert saturated["ici"] > mild["ici"]


def test_the_true_model_is_calibrated():
    values = all_metrics(*scored_split(5000, 4))
    assert values["calibration_slope"] == pytest.approx(1, abs=0.05)
    assert values["observed_expected"] == pytest.approx(1, abs=0.05)
    assert values["ici"] < 0.02
    assert values["d_calibration_p"] > 0.01


def test_constant_scores_rank_by_chance_and_have_no_slope():
    yardstick = scored_split(100, 5)[1]
    constant = kaplan_meier(yardstick.outcomes, 100)
    for curves in (constant, in_intervals(constant)):
        for name in ("harrell_c", "uno_c", "antolini_c", "mean_auc"):
            assert METRICS[name](curves, yardstick) == pytest.approx(0.5)
        with pytest.raises(Undefined, match="constant"):
            METRICS["calibration_slope"](curves, yardstick)
        assert [rows for rows, _, _ in calibration_groups(curves, yardstick)] == [100]
    assert METRICS["observed_expected"](constant, yardstick) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "score", "reason"),
    [
        ("calibration_slope", lambda time: -time, "infinite"),
        ("calibration_slope", lambda time: time, "infinite"),
        ("observed_expected", lambda time: time - 5000, "expects no events"),
    ],
)
def test_infinite_values_are_undefined(name, score, reason):
    truth, yardstick = scored_split(50, 6)
    with pytest.raises(Undefined, match=reason):
        METRICS[name](replace(truth, score=score(yardstick.outcomes.time)), yardstick)


def test_true_distance_needs_the_truth():
    truth, yardstick = scored_split(50, 6)
    with pytest.raises(Undefined, match="simulated"):
        METRICS["true_distance"](truth, replace(yardstick, truth=None))


@pytest.mark.parametrize("name", METRICS)
def test_no_events_no_rows_and_nan_predictions_are_undefined(name):
    truth, yardstick = scored_split(50, 7)
    censored = Outcomes(yardstick.outcomes.time, np.zeros(50))
    with pytest.raises(Undefined, match="too few events"):
        METRICS[name](truth, Yardstick.build(censored, censored, grid_from=censored, truth=truth))
    with pytest.raises(Undefined, match=r"too few events|no rows"):
        METRICS[name](truth.take(slice(0)), yardstick.take(slice(0)))
    with pytest.raises(Undefined, match="not numbers"):
        METRICS[name](replace(truth, score=np.append(np.nan, truth.score[1:])), yardstick)


def test_awkward_small_splits_give_a_number_or_a_reason():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        rows, scale = rng.integers(1, 30), rng.choice([0, 1, 30, 1000])
        outcomes, train = (Outcomes(rng.integers(0, 8, rows), rng.random(rows) < 0.7) for _ in range(2))
        proportional = WeibullCurves(scale * rng.standard_cauchy(rows).round(), 0.5, 2.0)
        yardstick = Yardstick.build(outcomes, train, grid_from=outcomes, truth=proportional)
        crossing = IntervalCurves(np.arange(4.0), np.where(rng.random((rows, 3)) < 0.3, -np.inf, scale))
        for curves in (proportional, cox_curves(proportional.score, train), crossing):
            for name, metric in METRICS.items():
                try:
                    value = metric(curves, yardstick)
                except Undefined as reason:
                    value = np.nan if "converge" in str(reason) else 0.0
                assert np.isfinite(value), (seed, name)


@pytest.mark.parametrize("name", METRICS)
def test_memory_grows_no_faster_than_the_rows(name):
    def peak(rows):
        truth, yardstick = scored_split(rows, 8)
        curves = in_intervals(truth, noise=0.5)
        tracemalloc.start()
        try:
            METRICS[name](curves, yardstick)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(50)  # lazy imports
    assert peak(3000) <= 10.5 * peak(300)


def test_metrics_and_repairs_import_no_heavy_package():
    code = "import sys, survdescent.evaluation.details, survdescent.evaluation.repairs; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"scipy", "torch", "pandas", "lifelines", "sksurv"} & set(loaded.split())
