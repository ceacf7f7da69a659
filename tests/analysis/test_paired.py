import numpy as np
import pytest
from scipy import stats

from survdescent.analysis.paired import holm, max_t, mean_interval, welch
from survdescent.core.errors import Undefined


def test_paired_t_matches_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 15))
    ours, reference = mean_interval(first - second), stats.ttest_rel(first, second)
    assert (ours.t, ours.p_value) == pytest.approx((reference.statistic, reference.pvalue))
    assert (ours.low, ours.high) == pytest.approx(tuple(reference.confidence_interval()))


@pytest.mark.parametrize(
    ("first", "second", "t"),
    [
        ((0.805, 0.035), (0.784, 0.037), 1.84),
        ((0.805, 0.035), (0.710, 0.051), 6.87),
        ((0.790, 0.041), (0.711, 0.056), 5.09),
        ((0.768, 0.100), (0.751, 0.096), 0.55),
        ((0.736, 0.032), (0.710, 0.051), 1.93),
    ],
)
def test_welch_gives_the_published_statistics(first, second, t):
    ours = welch(*first, 20, *second, 20)
    assert ours.t == pytest.approx(t, abs=0.005)
    reference = stats.ttest_ind_from_stats(*first, 20, *second, 20, equal_var=False)
    assert ours.p_value == pytest.approx(reference.pvalue)


def test_corrected_t_adds_the_ratio_to_the_variance_factor():
    ours = mean_interval([1, 2, 3, 4, 5], test_train_ratio=0.2)  # variance 2.5 (1/5 + 0.2) = 1
    assert ours.t == pytest.approx(3)
    assert ours.high == pytest.approx(3 + stats.t.ppf(0.975, 4))
    assert ours.p_value == pytest.approx(2 * stats.t.sf(3, 4))


def test_no_spread_gives_no_nan():
    assert mean_interval(np.zeros(5)).p_value == 1
    assert mean_interval(np.ones(5)).p_value == 0
    assert welch(1, 0, 5, 1, 0, 5).p_value == 1
    assert max_t(np.column_stack([np.zeros(10), np.ones(10)])) == pytest.approx([1, 2 / 2**10])


@pytest.mark.parametrize(("values", "reason"), [([1.0], "too few seeds"), ([1.0, np.nan], "no value")])
def test_too_little_data_is_undefined(values, reason):
    with pytest.raises(Undefined, match=reason):
        mean_interval(values)


def test_max_t_matches_an_exhaustive_permutation_test():
    differences = np.random.default_rng(1).normal(size=(9, 4)) + np.array([1.2, 0.6, 0, -1])

    def largest_t(signs):
        flipped = signs[:, None] * differences
        return np.abs(3 * flipped.mean(0) / flipped.std(0, ddof=1)).max()

    null = stats.permutation_test((np.ones(9),), largest_t, permutation_type="samples").null_distribution
    observed = np.abs(stats.ttest_1samp(differences, 0).statistic)
    assert max_t(differences) == pytest.approx((null[:, None] >= observed - 1e-9).mean(0))


def test_random_flips_are_seeded_and_never_give_zero():
    differences = np.random.default_rng(2).normal(size=(40, 2)) + np.array([0.2, 9])
    assert np.array_equal(max_t(differences), max_t(differences))
    assert max_t(differences, seed=1)[0] != max_t(differences)[0]
    assert max_t(differences)[1] == pytest.approx(1e-4)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]) == pytest.approx([1, 1])
    assert holm([]).size == 0
