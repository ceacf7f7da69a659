"""What each of a study's figures really draws, from made-up values whose summaries are known."""

from itertools import product

import numpy as np
import pytest
from made_up_results import cell, gathered, with_rows

from survdescent.core.registry import FIGURES

C = {2: 0.8, 16: 0.7, 64: 0.78}
IBS = {2: 0.12, 16: 0.3, 64: 0.21}
SD = 0.01 * np.sqrt(2)


def two_seeds(mean):
    return [mean - 0.01, mean + 0.01]


def curve(means, metric="harrell_c", variant="final", **facts):
    return [cell(two_seeds(mean), width, metric, variant, **facts) for width, mean in means.items()]


def usual():
    baselines = {("cox_ph", "harrell_c"): 0.82, ("cox_ph", "ibs"): 0.1, ("kaplan_meier", "ibs"): 0.2}
    baselines |= {("kaplan_meier", "harrell_c"): 0.5}
    simple = [cell(two_seeds(mean), None, metric, model=name) for (name, metric), mean in baselines.items()]
    return [*curve(C), *curve(IBS, "ibs"), *simple]


def axes_of(name, folder, cells, **settings):
    return FIGURES[name].load()(gathered(folder, cells, **settings))[0].axes


def points(line):
    return np.asarray(line.get_xydata(), float)


def assert_drawn(ax, name, expected):
    """`expected` maps x to y, or is the height of a horizontal line."""
    (line,) = (line for line in ax.lines if line.get_label() == name)
    if isinstance(expected, dict):
        np.testing.assert_allclose(points(line), list(expected.items()), atol=1e-9)
    else:
        np.testing.assert_allclose(points(line)[:, 1], expected, atol=1e-9)


def band_at(band, x):
    corners = band.get_paths()[0].vertices
    heights = corners[corners[:, 0] == x, 1]
    return heights.min(), heights.max()


def test_every_figure_has_a_test_here():
    assert {f"test_{name}" for name in FIGURES} <= set(globals())


def test_discrimination(tmp_path):
    early = {2: 0.81, 16: 0.79, 64: 0.8}
    (ax,) = axes_of("discrimination", tmp_path, [*usual(), *curve(early, variant="early_stopped")])
    assert_drawn(ax, "Last epoch", C)
    assert_drawn(ax, "Early stopped", early)
    assert_drawn(ax, "Cox PH", 0.82)
    assert band_at(ax.collections[0], 16) == pytest.approx((0.7 - SD, 0.7 + SD))
    (threshold,) = (line for line in ax.lines if line.get_label() == "Parameters = training rows")
    assert 15 < threshold.get_xdata()[0] < 16  # 625 parameters at width 16, and 600 rows


def test_prediction_error(tmp_path):
    repaired = {2: 0.12, 16: 0.16, 64: 0.14}
    (ax,) = axes_of("prediction_error", tmp_path, [*usual(), *curve(repaired, "ibs", "recalibrated")])
    assert_drawn(ax, "Last epoch", IBS)
    assert_drawn(ax, "Slope recalibrated", repaired)
    assert_drawn(ax, "Kaplan-Meier", 0.2)


def test_decoupling(tmp_path):
    left, middle, right = axes_of("decoupling", tmp_path, usual())
    assert_drawn(left, "Harrell's C", C)
    assert_drawn(left, "Dip in C", {16: 0.7})
    assert_drawn(left, "Published", {2: 0.805, 16: 0.71})
    assert_drawn(middle, "Integrated Brier score", IBS)
    np.testing.assert_allclose([points(line)[:, 1] for line in right.lines[:2]], [[1, 0, 0.8], [1, 0, 0.5]])


def test_published_ibs(tmp_path):
    mismatched = {2: 0.44, 16: 0.52, 64: 0.53}
    (ax,) = axes_of("published_ibs", tmp_path, [*usual(), *curve(mismatched, "ibs", "mismatched_baseline")])
    assert_drawn(ax, "Correct IBS", IBS)
    assert_drawn(ax, "With the mismatched baseline", mismatched)
    assert_drawn(ax, "Published", {2: 0.448, 16: 0.523})


def test_remedies(tmp_path):
    c, ibs = {2: 0.79, 16: 0.75, 64: 0.74}, {2: 0.12, 16: 0.25, 64: 0.22}
    cells = [*usual(), *curve(c, weight_decay=0.01), *curve(ibs, "ibs", weight_decay=0.01)]
    left, right = axes_of("remedies", tmp_path, cells)
    assert_drawn(left, "Weight decay 0", C)
    assert_drawn(left, "Weight decay 0.01", c)
    assert_drawn(right, "Weight decay 0.01", ibs)
    stars = [points(line)[0] for line in left.lines if line.get_label() == "Lowest C"]
    np.testing.assert_allclose(stars, [[16, 0.7], [64, 0.74]])


def test_repairs(tmp_path):
    early = {2: 0.12, 16: 0.15, 64: 0.155}
    left, right = axes_of("repairs", tmp_path, [*usual(), *curve(early, "ibs", "early_stopped")])
    assert_drawn(left, "Plain network", IBS)
    assert_drawn(left, "Early stopped", early)
    assert_drawn(right, "Early stopped", {2: 0, 16: 0.75, 64: 0.5})


def test_depth(tmp_path):
    c, ibs = {1: 0.74, 5: 0.77}, {1: 0.22, 5: 0.19}
    cells = [cell(two_seeds(mean), 64, depth=depth) for depth, mean in c.items()]
    cells += [cell(two_seeds(mean), 64, "ibs", depth=depth) for depth, mean in ibs.items()]
    left, right = axes_of("depth", tmp_path, cells, variants=["final"])
    assert_drawn(left, "Last epoch", c)
    assert_drawn(left, "Published", {1: 0.75, 5: 0.772})
    assert_drawn(right, "Last epoch", ibs)


def test_other_metrics(tmp_path):
    uno, slope = {2: 0.77, 16: 0.68}, {2: 0.9, 16: 0.1}
    cells = [*curve(uno, "uno_c"), *curve(slope, "calibration_slope")]
    left, right = axes_of("other_metrics", tmp_path, cells)
    assert (left.get_ylabel(), right.get_ylabel()) == ("Uno's C", "Calibration slope")
    assert_drawn(left, "Last epoch", uno)
    assert_drawn(right, "Last epoch", slope)


def test_losses(tmp_path):
    train, test, distance = {2: 5, 16: 1}, {2: 6, 16: 30}, {2: 0.2, 16: 9}
    cells = [*curve(train, "loss", split="train"), *curve(test, "loss")]
    cells += [*curve({2: 0.5, 16: 0.5}, "infimum", split="train"), *curve({2: 5.5, 16: 5.5}, "true_loss")]
    left, right, side = axes_of("losses", tmp_path, [*cells, *curve(distance, "score_norm_distance")])
    assert_drawn(left, "Last epoch", train)
    assert_drawn(left, "Infimum", 0.5)
    assert_drawn(right, "Last epoch", test)
    assert_drawn(right, "True model", 5.5)
    assert_drawn(side, "Distance between norms (right axis)", distance)


def test_norms(tmp_path):
    norms = {"head_norm": {2: 1, 16: 2}, "feature_norm": {2: 3, 16: 40}, "norm_product": {2: 4, 16: 90}}
    cells = [one for metric, means in norms.items() for one in curve(means, metric, split="train")]
    for ax, means in zip(axes_of("norms", tmp_path, cells), norms.values(), strict=True):
        assert_drawn(ax, "Last epoch", means)


def test_rates_and_rules(tmp_path):
    """A loss is its rate's curve, plus 0 or 1 by batch size, and doubled under the strict rule."""
    by_rate = {0.0001: {2: 2, 16: 2.5, 64: 3}, 0.001: {2: 2, 16: 9, 64: 5}, 0.002: {2: 3, 16: 12, 64: 6}}
    first_at_infimum = {0.0001: np.inf, 0.001: 64, 0.002: 16}
    cells = []
    for (rule, factor), rate, (batch_size, extra) in product(
        {"plateau_loose": 1, "plateau_strict": 2}.items(), by_rate, {32: 0, 64: 1}.items()
    ):
        facts = {"variant": rule, "learning_rate": rate, "batch_size": batch_size, "epochs": 100}
        cells += curve({w: factor * (loss + extra) for w, loss in by_rate[rate].items()}, "loss", **facts)
        shares = {width: 0.02 if width >= first_at_infimum[rate] else 0.5 for width in C}
        cells += curve(shares, "excess_share", split="train", **facts)
        cells += [cell([100, 40], width, "epoch", split="train", **facts) for width in C]
    rules = {"loose": {"patience": 9, "min_delta": 0.1}, "strict": {"patience": 9, "min_delta": 0.01}}
    settings = {"median_over": ["batch_size", "learning_rate"], "plateaus": rules, "stop": rules["strict"]}
    figure, table = FIGURES["rates_and_rules"].load()(gathered(tmp_path, cells, **settings))
    loose, strict = figure.axes
    assert_drawn(loose, "Rate 0.0001", {2: 2.5, 16: 3, 64: 3.5})
    assert_drawn(strict, "Rate 0.002", {2: 7, 16: 25, 64: 13})
    assert_drawn(loose, "Median over all settings", {2: 3, 16: 9.5, 64: 5.5})
    # Student's t for one degree of freedom is 12.706, and the standard error is 0.01.
    assert band_at(loose.collections[0], 16) == pytest.approx((9.5 - 0.12706, 9.5 + 0.12706), abs=1e-5)
    rings = np.concatenate([points(line) for line in loose.lines if line.get_marker() == "o"])
    np.testing.assert_allclose(rings, [[64, 5.5], [16, 12.5], [64, 5.5]])
    assert (table["capped"] == table["networks"] / 2).all()


def by_epoch(width, split, metric, values):
    rows = [{"epoch": epoch, "split": split, "metric": metric, "value": v} for epoch, v in values.items()]
    return with_rows(cell([C[width]], width), "epochs", rows)


def test_training_curves(tmp_path):
    shown = {"loss": {1: 5, 10: 2}, "gradient_norm": {1: 3, 10: 0.1}, "weight_norm": {1: 4, 10: 8}}
    cells = [by_epoch(16, "train", metric, values) for metric, values in shown.items()]
    cells.append(by_epoch(2, "train", "loss", {1: 6, 10: 4}))
    axes = axes_of("training_curves", tmp_path, cells)
    for ax, values in zip(axes, shown.values(), strict=True):
        assert_drawn(ax, "Width 16", values)
    assert_drawn(axes[0], "Width 2", {1: 6, 10: 4})


def test_epoch_map(tmp_path):
    c, ibs = {2: {1: 0.6, 9: 0.8}, 16: {1: 0.75, 9: 0.7}}, {2: {1: 0.2, 9: 0.1}, 16: {1: 0.15, 9: 0.3}}
    cells = [by_epoch(width, "test", "harrell_c", c[width]) for width in c]
    cells += [by_epoch(width, split, "ibs", ibs[width]) for width in c for split in ("test", "validation")]
    left, right, *_ = axes_of("epoch_map", tmp_path, cells)
    np.testing.assert_allclose(left.collections[0].get_array(), [[0.6, 0.75], [0.8, 0.7]])
    np.testing.assert_allclose(right.collections[0].get_array(), [[0.2, 0.15], [0.1, 0.3]])
    assert sorted(points(left.lines[0]).tolist()) == [[0.5, 1.5], [1.5, 0.5]]


def test_margins(tmp_path):
    checks = {
        1: {"summed_excess": np.exp(-1), "margin": 3, "margin_bound": 1, "norm_product": 30, "norm_bound": 2},
        2: {"summed_excess": np.exp(-4), "margin": 7, "margin_bound": 4, "norm_product": 90, "norm_bound": 8},
    }
    rows = [
        {"epoch": epoch, "split": "train", "metric": metric, "value": value}
        for epoch, values in checks.items()
        for metric, value in (values | {"bounds_hold": 1}).items()
    ]
    left, right = axes_of("margins", tmp_path, [with_rows(cell([0.7], 64), "epochs", rows)])
    np.testing.assert_allclose(left.collections[0].get_offsets(), [[1, 3], [4, 7]])
    np.testing.assert_allclose(right.collections[0].get_offsets(), [[1, 30], [4, 90]])
    assert_drawn(left, "Lower bound", {1: 1, 4: 4})
    assert_drawn(right, "Lower bound", {1: 2, 4: 8})


def test_over_time(tmp_path):
    """Each seed has its own times, so a point lies at the mean time of its place in the grid."""
    rows = [
        {"variant": "final", "metric": metric, "position": place, "seed": seed}
        | {"time": 1 + 4 * place + seed, "value": level + 0.1 * place + 0.02 * seed}
        for (metric, level), place, seed in product({"brier": 0.2, "auc": 0.7}.items(), (0, 1), (0, 1))
    ]
    cells = [*usual(), with_rows(cell(two_seeds(0.7), 16), "times", rows)[-len(rows) :]]
    left, right = axes_of("over_time", tmp_path, cells)
    assert_drawn(left, "At the dip in C", {1.5: 0.21, 5.5: 0.31})
    assert_drawn(right, "At the dip in C", {1.5: 0.71, 5.5: 0.81})


def test_calibration(tmp_path):
    groups = [(0, 10, 0.1, 0.3), (0, 10, 0.9, 0.7), (1, 10, 0.2, 0.4), (1, 10, 0.8, 0.5)]
    rows = [dict(zip(("seed", "rows", "predicted", "observed"), one, strict=True)) for one in groups]
    cells = [with_rows(cell([0.7, 0.7], 16), "calibration", [row | {"variant": "final"} for row in rows])]
    (ax,) = axes_of("calibration", tmp_path, cells)
    assert_drawn(ax, "Last epoch", {0.15: 0.35, 0.85: 0.6})


def test_mechanism(tmp_path):
    scores = [{"variant": "final", "value": value} for value in (-30, -30, -30, 90)]
    survival = {30: {0: 1, 2: 0.9}, 70: {0: 1, 2: 0.1}}
    examples = [
        {"variant": "final", "percentile": percentile, "time": time, "value": value}
        for percentile, values in survival.items()
        for time, value in values.items()
    ]
    network = with_rows(with_rows(cell([0.7], 16), "scores", scores), "examples", examples)
    left, middle, right, side = axes_of("mechanism", tmp_path, [network, cell([120], 16, "score_range")])
    edges, density = points(left.lines[0]).T
    mass = density[:-1] * np.diff(np.sinh(edges))
    assert mass[np.searchsorted(np.sinh(edges), [-30, 90]) - 1] == pytest.approx([0.75, 0.25])
    assert [bar.get_height() for bar in middle.patches] == [120]
    assert_drawn(side, "Harrell's C (right axis)", {16: 0.7})
    assert [dict(points(line)) for line in right.lines] == list(survival.values())


def test_peak_location(tmp_path):
    """Each curve is symmetric about a width whose parameters are twice its dataset's events."""
    sizes = {"scenario_a": (600, 100), "scenario_b": (600, 400), "scenario_d": (1200, 200)}
    cells = [
        cell(
            two_seeds(c), width, dataset=name, train_rows=rows, train_events=events, parameters=count * events
        )
        for name, (rows, events) in sizes.items()
        for width, count, c in ((2, 1, 0.8), (4, 2, 0.7), (8, 4, 0.8))
    ]
    _, by_events = axes_of("peak_location", tmp_path, cells)
    peaks = np.concatenate([points(line) for line in by_events.lines if "censored" in line.get_label()])
    np.testing.assert_allclose(peaks, [[100, 200], [400, 800], [200, 400]])
    assert_drawn(by_events, "Log-log fit", {100 / 1.3: 200 / 1.3, 400 * 1.3: 800 * 1.3})
    assert by_events.texts[0].get_text() == "Slope 1.00 (1.00 to 1.00)"


def test_with_competing_events_the_peak_is_set_against_all_events(tmp_path):
    sizes = {"scenario_a": (100, 0), "scenario_b": (100, 300), "scenario_d": (300, 100)}
    cells = [
        cell(two_seeds(c), width, dataset=name, parameters=count * (events + competing), **counts)
        for name, (events, competing) in sizes.items()
        for counts in [{"train_events": events, "train_competing": competing}]
        for width, count, c in ((2, 1, 0.8), (4, 2, 0.7), (8, 4, 0.8))
    ]
    by_all_events, _ = axes_of("peak_location", tmp_path, cells)
    assert by_all_events.get_xlabel() == "Training events of any cause"
    assert by_all_events.texts[0].get_text() == "Slope 1.00 (1.00 to 1.00)"


def test_a_rate_that_diverged_leaves_the_pooled_curve_to_the_others(tmp_path):
    losses = {2: 3, 16: 9}
    cells = curve(losses, "loss", learning_rate=0.1, epochs=9)
    cells += [cell([None, None], width, "loss", learning_rate=0.2, epochs=9) for width in losses]
    (ax,) = axes_of("rates_and_rules", tmp_path, cells, median_over=["learning_rate"])
    assert_drawn(ax, "Median over all settings", losses)
