from dataclasses import replace

import numpy as np
import pytest

from survdescent.analysis.verdict import CurveVerdict, WidthChange, adjust_family, judge
from survdescent.core.errors import InputError

WIDTHS = [2, 4, 8, 16, 32, 64, 128, 256, 512]
CLASSICAL = [1.2, 1.0, 1.3, 1.8, 1.5, 1.2, 1.1, 1.0, 0.9]
PATTERN_B = [1.2, 1.0, 1.3, 1.8, 1.7, 1.6, 1.5, 1.4, 1.4]
FLAT = np.ones(9)
DESIGNS = pytest.mark.parametrize("ratio", [None, 1 / 3])


def noisy(means, seeds=20, noise=0.02, seed=0):
    """Each seed has a level of its own, which only a paired test removes."""
    rng = np.random.default_rng(seed)
    return means + 0.2 * rng.normal(size=(seeds, 1)) + noise * rng.normal(size=(seeds, len(means)))


def judged(values, ratio=None):
    return judge(values, WIDTHS[: values.shape[1]], higher_is_better=False, test_train_ratio=ratio)


@DESIGNS
@pytest.mark.parametrize(
    ("means", "shape"),
    [
        (CLASSICAL, "double descent"),
        ([1.0, 1.1, 1.3, 1.8, 1.5, 1.2, 1.1, 1.0, 1.0], "double descent"),
        (PATTERN_B, "pattern B"),
        ([1.2, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7], "pattern A"),
        ([1.2, 1.0, 1.3, 1.8, 1.8, 1.8, 1.8, 1.8, 1.8], "pattern A"),
        ([1.2, 1.0, 1.3, 1.5, 1.4, 1.6, 1.8, 2.0, 2.2], "pattern A"),
        (np.linspace(2, 1, 9), "none"),
        (FLAT, "none"),
    ],
)
def test_each_shape_is_recognised_whichever_way_the_metric_points(means, shape, ratio):
    values = noisy(means)
    verdict = judged(values, ratio)
    assert verdict.shape == shape, verdict.reason
    assert judge(-values, WIDTHS, higher_is_better=True, test_train_ratio=ratio) == verdict


def test_widths_and_sizes():
    verdict = judged(noisy(CLASSICAL))
    assert (verdict.first_optimum, verdict.peak, verdict.best_after_peak) == (4, 16, 512)
    for change, size in [(verdict.rise, 0.8), (verdict.recovery, 0.9), (verdict.gap, -0.1)]:
        assert change.size == pytest.approx(size, abs=0.02)
        assert change.low < change.size < change.high
        assert change.p_value < 0.001
    assert "from width 4 to 16" in verdict.reason


@DESIGNS
def test_flat_noisy_curves_seldom_show_a_pattern(ratio):
    shapes = [judged(noisy(FLAT, noise=0.05, seed=seed), ratio).shape for seed in range(1000)]
    assert shapes.count("none") + shapes.count("inconclusive") >= 930


def test_noise_that_could_hide_a_rise_is_not_called_none():
    verdict = judged(noisy(FLAT, noise=0.5))
    assert verdict.shape == "inconclusive"
    assert "cannot be ruled out" in verdict.reason


def test_noise_that_could_hide_a_recovery_is_not_called_pattern_a():
    values = noisy([1.0, 1.5, 1.4])
    values[:, 2] += np.resize([1, -1], 20)
    verdict = judged(values)
    assert verdict.shape == "inconclusive"
    assert "neither shown nor ruled out" in verdict.reason


def test_one_noisy_width_does_not_hide_a_pattern():
    values = noisy([0.9, 1.0, 1.3, 1.0])
    values[:, 0] += np.resize([2, -2], 20)
    verdict = judged(values)
    assert (verdict.shape, verdict.first_optimum) == ("double descent", 4)


def test_identical_values_show_no_pattern():
    assert judged(np.full((10, 9), 0.5)).shape == "none"


@pytest.mark.parametrize("seeds", [1, 2, 9])
def test_few_seeds_are_only_descriptive(seeds):
    verdict = judged(noisy(CLASSICAL, seeds))
    assert (verdict.shape, verdict.peak, verdict.rise.p_value) == ("inconclusive", 16, None)
    assert verdict.rise.size == pytest.approx(0.8, abs=0.1)
    assert (verdict.rise.low is None) == (seeds == 1)


@pytest.mark.parametrize("shape", [(20, 2), (20, 1), (0, 9)])
def test_few_widths_or_no_seeds_are_inconclusive(shape):
    assert judged(noisy(np.arange(shape[1]), shape[0])).shape == "inconclusive"


def test_incomplete_seeds_are_left_out():
    values = noisy(CLASSICAL, 11)
    values[0, 3] = np.nan
    assert judged(values) == judged(values[1:])
    values[1, 0] = np.inf
    assert judged(values).shape == "inconclusive"


def test_the_order_of_widths_does_not_matter():
    values = noisy(PATTERN_B)
    reversed_ = judge(values[:, ::-1], WIDTHS[::-1], higher_is_better=False)
    assert reversed_ == judged(values)


def test_widths_must_match_the_columns():
    with pytest.raises(InputError, match="one distinct width for each column"):
        judge(np.ones((10, 3)), [2, 2, 4], higher_is_better=False)


def test_holm_across_scenarios_can_withdraw_a_pattern():
    strong, pattern_b = judged(noisy(CLASSICAL)), judged(noisy(PATTERN_B))
    family = {
        "strong": strong,
        "weak": replace(strong, rise=replace(strong.rise, p_value=0.03)),
        "small gap": replace(pattern_b, gap=replace(pattern_b.gap, p_value=0.04)),
        "falling": judged(noisy(np.linspace(2, 1, 9))),
        "untested": judged(noisy(CLASSICAL, 3)),
    }
    assert family["weak"].shape == "double descent"
    adjusted = adjust_family(family)
    assert adjusted["weak"].rise.p_value == pytest.approx(0.06)
    shapes = [verdict.shape for verdict in adjusted.values()]
    assert shapes == ["double descent", "inconclusive", "pattern B", "none", "inconclusive"]


def test_a_large_noisy_rise_does_not_cost_a_clear_one_its_place_in_a_family():
    values = noisy([1.0, 1.0, 1.1, 0.9], noise=0.01)
    wobble = np.random.default_rng(1).normal(size=20)
    values[:, 0] += 0.17 * (wobble - wobble.mean()) / wobble.std() - 0.012
    alone = judged(values)
    assert alone.first_optimum == 2
    assert 0.05 / 8 < alone.rise.p_value < 0.05
    family = {"this": judge(values, WIDTHS[:4], higher_is_better=False, family=8)}
    family |= dict.fromkeys(range(7), judged(noisy(np.linspace(2, 1, 9))))
    adjusted = adjust_family(family)["this"]
    assert (adjusted.shape, adjusted.first_optimum, adjusted.peak) == ("double descent", 4, 8)


def test_a_gap_that_only_the_correction_hides_is_still_pattern_b():
    large, gap = WidthChange(30, 25, 35, 0.001), WidthChange(4.9, 1.7, 8.2, 0.064)
    assert CurveVerdict(10, (2, 16, 128), 2, 16, 128, large, large, gap).shape == "pattern B"
