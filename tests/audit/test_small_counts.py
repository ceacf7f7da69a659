import re
from itertools import product

import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from survdescent.audit.case_mix import case_mix, case_mix_table, median_follow_up
from survdescent.audit.small_counts import hidden, hidden_steps, with_shareable_levels
from survdescent.core.outcomes import Outcomes
from survdescent.data.cohort import Cohort, Column, Features
from survdescent.data.level_order import natural_order


@pytest.mark.parametrize(
    "levels",
    [
        ["<=20", "20-50", ">50"],
        ["0", "1-3", ">3"],
        ["-2", "-1", "2", "10", "other"],
        ["Stage I", "Stage IIA", "Stage IIB", "Stage IV", "Stage IX"],
        ["Low", "Medium", "High"],
        ["site 2", "site 10"],
        ["under 40", "40-59", "60+"],
        ["ct", "mri", "x-ray"],
    ],
)
def test_levels_come_in_the_order_that_people_list_them(levels):
    for mixed in (sorted(levels), levels[::-1]):
        assert [mixed[index] for index in natural_order(mixed)] == levels


def test_every_small_count_gives_the_same_text_for_the_same_total():
    for cells in (1, 2):
        texts = {
            tuple(hidden([200 - sum(small), 30, *small])) for small in product(range(1, 5), repeat=cells)
        }
        assert len(texts) == 1
    assert hidden([1200, 5, 0]) == ["1,200", "5", "0"]


def test_numbers_at_risk_differ_by_no_small_count():
    assert hidden_steps([100, 98, 90, 90, 87, 40, 3, 0], 100) == ["100", "", "90", "90", "", "40", "<5", "0"]


def rare_cohort():
    site = np.repeat([0, 1, 2, 3, np.nan], [1, 60, 35, 2, 2])
    columns = (Column("site", ("Erdheim-Chester", "lung", "colon", "thymus")), Column("age"))
    age = np.where(np.arange(100) < 3, np.nan, np.arange(100.0))
    return Cohort(
        Features(columns, np.column_stack([site, age])), Outcomes(np.arange(1, 101), np.arange(100) > 1)
    )


def test_a_rare_level_keeps_its_rows_and_loses_its_name():
    features = with_shareable_levels(rare_cohort().features)
    assert features.columns[0].levels == ("lung", "colon", "(rare level 1)", "(rare level 2)")
    np.testing.assert_array_equal(features.values[:, 0], np.repeat([2, 0, 1, 3, np.nan], [1, 60, 35, 2, 2]))


def test_the_case_mix_gives_no_small_count_away():
    table = case_mix_table({"all": case_mix(rare_cohort())})
    assert dict(zip(table["value"][:-2], table["all"][:-2], strict=True)) == {
        "all": "100",
        "event": "96 to 99",
        "censored": "<5",
        "median (reverse Kaplan-Meier)": "not reached",
        "colon": "35 (35%)",
        "lung": "57 to 63",
        "rarer values": "<5",
        "missing": "<5",
    }
    assert table["all"].tolist()[-2:] == ["51 (27 to 75)", "<5"]
    assert not re.search("Erdheim|thymus", table.to_csv())


def test_median_follow_up_is_that_of_the_reverse_kaplan_meier_curve():
    random = np.random.default_rng(0)
    time, event = random.exponential(size=300), random.random(300) < 0.4
    expected = KaplanMeierFitter().fit(time, ~event).median_survival_time_
    assert median_follow_up(Outcomes(time, event)) == expected
