import numpy as np
import pytest
from made_up_results import cell, gathered
from scipy.stats import ttest_ind, ttest_rel

from survdescent.analysis.contrasts import contrasts
from survdescent.report.tables import paired_differences

WIDTHS = (2, 16, 2048)


def draws(seed, means=(0.8, 0.77, 0.79)):
    """`[widths, seeds]`, with most of the noise shared by a seed's widths."""
    random = np.random.default_rng(seed)
    return np.array(means)[:, None] + random.normal(0, 0.05, 12) + random.normal(0, 0.01, (3, 12))


def curve(values, **settings):
    return [cell(row, width, **settings) for width, row in zip(WIDTHS, values, strict=True)]


def test_tests_match_scipy_and_each_correction_only_raises_p(tmp_path):
    values = draws(0)
    table = contrasts(gathered(tmp_path, curve(values) + curve(draws(1), dataset="scenario_b")))
    dip = table.iloc[0]
    assert (dip["comparison"], dip["first"]["width"], dip["second"]["width"]) == ("dip", 2, 16)
    assert (dip["welch_t"], dip["welch_p"]) == pytest.approx(tuple(ttest_ind(*values[:2], equal_var=False)))
    assert (dip["paired_t"], dip["paired_p"]) == pytest.approx(tuple(ttest_rel(*values[:2])))
    assert dip["paired_p"] < dip["corrected_p"] < 0.05 < dip["welch_p"]
    dips = table[table["comparison"] == "dip"]
    assert dips["holm_p"].min() == 2 * dips["corrected_p"].min()


def test_repeated_splits_of_a_cohort_get_the_corrected_variance(tmp_path):
    values = draws(0)
    dip = contrasts(gathered(tmp_path, curve(values, dataset="gbsg2"))).iloc[0]
    assert dip["paired_t"] == pytest.approx(ttest_rel(*values[:2]).statistic / np.sqrt(1 + 12 * 200 / 600))


def test_the_papers_five_t_values_follow_from_its_means_and_sds(tmp_path):
    # Scenario D has no dip here, and the paper's pair of widths is still tested.
    cells = curve(draws(0)) + curve(draws(1), weight_decay=0.01) + curve(draws(2), dataset="scenario_e")
    table = contrasts(gathered(tmp_path, cells + curve(draws(3, (0.6, 0.7, 0.8)), dataset="scenario_d")))
    printed = table.dropna(subset="published_t")
    assert printed["published_t"].tolist() == [6.9, 1.84, 1.9, 5.1, 0.55]
    assert printed["t_of_published_values"].tolist() == pytest.approx(
        printed["published_t"].tolist(), abs=0.05
    )


def test_a_setting_is_paired_with_the_plain_curve_over_the_seeds_that_both_have(tmp_path):
    plain, decayed = draws(0), draws(1)
    cells = curve(draws(2), dataset="scenario_b") + curve(plain)
    cells += [cell([None, *decayed[1, 1:]], 16, weight_decay=0.01), cell(decayed[2], 64, weight_decay=0.01)]
    (row,) = paired_differences.build(gathered(tmp_path, cells)).to_dict("records")
    assert (row["width"], row["seeds"], row["failed"]) == (16, 11, 1)
    assert row["plain_mean"] == pytest.approx(plain[1, 1:].mean())
    interval = ttest_rel(decayed[1, 1:], plain[1, 1:]).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(tuple(interval))
