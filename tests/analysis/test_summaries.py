import numpy as np
import pandas as pd
import pytest
from made_up_results import cell, gathered

from survdescent.analysis.calibration_curves import pool_groups
from survdescent.analysis.interpolation_widths import thresholds
from survdescent.analysis.paired import mean_interval
from survdescent.analysis.rescaling import rescaled_metrics
from survdescent.analysis.shapes import peak_sizes
from survdescent.analysis.summary import by_seed, matching, median_pseudo_values, summarise
from survdescent.analysis.sweeps import sweeps


def test_a_summary_is_the_mean_over_seeds_then_the_median_over_settings(tmp_path):
    by_rate = {0.1: [0, 0, 9], 0.2: [1, 1, 1], 0.3: [2, 20, 2]}
    cells = [cell(values, 4, learning_rate=rate) for rate, values in by_rate.items()]
    results = gathered(tmp_path, cells, median_over=["learning_rate"])
    assert summarise(results, results.metric("harrell_c"))["mean"].tolist() == [3]
    # Tests are of that same median. Without each seed in turn it is 4.5, 2 and 1, whose mean is 2.5.
    assert by_seed(results, results.metric("harrell_c"))["value"].tolist() == pytest.approx([-1, 4, 6])


@pytest.mark.parametrize(
    "means", [np.zeros(24), np.linspace(-1, 1, 24), np.repeat([-3, 3], 12)], ids=["tied", "spread", "split"]
)
def test_the_interval_of_a_median_over_settings_covers_its_true_value(means):
    """A replicate's settings share its data."""
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        values = means + 0.3 * rng.normal(size=(10, 1)) + 0.3 * rng.normal(size=(10, 24))
        estimate = mean_interval(median_pseudo_values(pd.DataFrame(values)))
        assert estimate.mean == pytest.approx(np.median(values.mean(0)))
        covered += estimate.low <= 0 <= estimate.high
    assert 0.91 <= covered / 200 < 1


def test_an_ensemble_is_one_seed_and_a_diverged_member_is_counted(tmp_path):
    results = gathered(tmp_path, [cell([1, 5], 4), cell([3, None], 4, member=1)])
    (row,) = summarise(results, results.metric("harrell_c")).to_dict("records")
    assert (row["mean"], row["seeds"], row["missing"], row["failed"]) == (3.5, 2, 1, 1)


def test_a_missing_setting_matches_only_a_missing_one():
    rows = pd.DataFrame({"width": pd.array([2, None], "Int64")})
    assert [matching(rows, {"width": width}).index.tolist() for width in (2, None, 3)] == [[0], [1], []]


@pytest.mark.parametrize(("share", "measured"), [(0.05, "32"), (0.2, "16"), (0.001, "not reached")])
def test_thresholds_by_measurement_and_by_counting(tmp_path, share, measured):
    excess = {8: 0.5, 16: 0.1, 32: 0.04, 64: 0.01}
    cells = [
        cell([v], w, "excess_share", split="train", train_rows=625, train_events=100)
        for w, v in excess.items()
    ]
    (row,) = thresholds(gathered(tmp_path, cells, threshold_share=share)).to_dict("records")
    assert (row["measured_width"], row["width_at_events"]) == (measured, None)
    assert row["width_at_rows"] == pytest.approx(16)


def test_the_peak_is_measured_from_the_classical_minimum(tmp_path):
    # Width 2 is the worst of all, and is no peak: nothing narrower does better.
    means = {2: 0.6, 4: 0.8, 8: 0.75, 16: 0.7, 32: 0.78}
    noise = np.random.default_rng(0).normal(0, 0.005, (5, 12))
    noise -= noise.mean(1, keepdims=True)
    results = gathered(tmp_path, [cell(m + n, w) for (w, m), n in zip(means.items(), noise, strict=True)])
    (row,) = peak_sizes(results).to_dict("records")
    assert (row["minimum_width"], row["peak_width"], row["peak_parameters"]) == (4, 16, 625)
    assert (row["rise"], row["ratio"]) == pytest.approx((0.1, 0.7 / 0.8))
    assert (row["per_training_row"], row["per_training_event"]) == pytest.approx((625 / 600, 625 / 420))
    assert row["low"] < 0.1 < row["high"]
    assert sweeps(results)[0].landmarks == {2: "narrowest", 16: "peak", 32: "widest"}


def test_the_gap_between_discrimination_and_calibration(tmp_path):
    values = {2: (0.8, 0.1), 16: (0.7, 0.3), 64: (0.78, 0.25)}
    cells = [
        cell([v], w, m) for w, pair in values.items() for m, v in zip(("harrell_c", "ibs"), pair, strict=True)
    ]
    cells += [cell([0.9], model="cox_ph"), cell([0.1], metric="ibs", model="cox_ph")]
    results = gathered(tmp_path, [*cells, cell([0.2], metric="ibs", model="kaplan_meier")])
    table = rescaled_metrics(sweeps(results)[0], summarise(results, results.metric(["harrell_c", "ibs"])))
    assert table["gap"].tolist() == pytest.approx([0, 0, 0.8 - 0.25])
    assert table["kept_harrell_c"].tolist() == pytest.approx([0.75, 0.5, 0.7])
    assert table["kept_ibs"].tolist() == pytest.approx([1, -1, -0.5])


def test_a_constant_network_is_pooled_at_its_risk_and_not_at_its_rank():
    rows = pd.DataFrame(
        {
            "seed": [0, 0, 0, 1, 1, 1, 2],
            "rows": [10] * 6 + [30],
            "predicted": [0.1, 0.4, 0.8, 0.1, 0.6, 0.8, 0.5],
        }
    )
    pooled = pool_groups(rows.assign(cell="", member=0, observed=1 - rows["predicted"]))
    assert pooled["predicted"].tolist() == pytest.approx([0.2, 0.5, 2.2 / 3])
    assert (pooled["observed"] + pooled["predicted"]).tolist() == pytest.approx([1, 1, 1])
