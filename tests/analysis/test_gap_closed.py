import numpy as np
import pandas as pd
import pytest
from made_up_results import cell, gathered

from survdescent.analysis.gap_closed import gap_closed, share_closed


def test_each_remedy_is_measured_from_the_plain_network_at_its_width(tmp_path):
    def ibs(value, width=None, **settings):
        return cell([value - 0.01, value + 0.01], width, "ibs", **settings)

    cells = [
        ibs(0.3, 16),
        ibs(0.15, 16, variant="early_stopped"),
        ibs(0.5, 16, variant="mismatched_baseline"),
        ibs(0.25, 16, weight_decay=0.01),
        ibs(0.1, 16, weight_decay=0.01, variant="early_stopped"),
        ibs(0.4, 16, model="deephit"),
        ibs(0.2, 64),
        ibs(0.15, 64, variant="early_stopped"),
        ibs(0.1, model="cox_ph"),
    ]
    table = gap_closed(gathered(tmp_path, cells))
    assert table.set_index(["model", "weight_decay", "variant", "width"])["share"].to_dict() == pytest.approx(
        {
            ("deepsurv", 0, "early_stopped", 16): 0.75,
            ("deepsurv", 0.01, "final", 16): 0.25,
            ("deephit", 0, "final", 16): -0.5,
            ("deepsurv", 0, "early_stopped", 64): 0.5,
        }
    )


@pytest.mark.parametrize(
    ("plain", "reason"),
    [
        ([0.101, 0.102, 0.103], "not 10% above"),
        ([0.05, 0.06, 0.07], "not 10% above"),
        ([0.05, 0.1, 0.4], "includes 0"),
        ([np.nan] * 3, "no seed"),
    ],
)
def test_a_gap_near_zero_has_a_reason_in_place_of_a_share(plain, reason):
    row = share_closed(pd.Series(plain), pd.Series([0.09] * 3), pd.Series([0.1] * 3))
    assert "share" not in row
    assert reason in row["reason"]


def test_seeds_stay_paired_when_one_is_missing():
    row = share_closed(pd.Series([0.9, 0.3]), pd.Series([np.nan, 0.2]), pd.Series([0.5, 0.1]))
    assert (row["seeds"], row["share"]) == pytest.approx((1, 0.5))


def test_the_interval_covers_the_true_share_and_widens_for_repeated_splits():
    draws = np.random.default_rng(0).normal([[0.25], [0.16], [0.1]], 0.02, (300, 3, 20))
    rows = pd.DataFrame(share_closed(*map(pd.Series, draw)) for draw in draws)
    assert 0.91 < ((rows["low"] < 0.6) & (rows["high"] > 0.6)).mean() < 0.99
    assert share_closed(*map(pd.Series, draws[0]), test_train_ratio=1 / 3)["low"] < rows["low"][0]
