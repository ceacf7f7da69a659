import numpy as np
import pytest
from made_up_results import cell, gathered

from survdescent.analysis.peak_scaling import PeakScaling, log_log_fit, peak_position
from survdescent.core.errors import Undefined

POSITIONS = np.array([0.0, 1, 1.5, 3, 5])


def test_a_parabolas_peak_is_found_between_uneven_positions():
    peaks, inside = peak_position(-((POSITIONS - [[1.2], [2.1], [3.3]]) ** 2), POSITIONS)
    assert peaks == pytest.approx([1.2, 2.1, 3.3])
    assert inside.all()


def test_only_a_rise_and_a_fall_make_a_peak():
    errors = np.array([[1.0, 2, 3, 4, 5], [5, 4, 3, 2, 1], [1, 1, 1, 1, 1], [9, 1, 2, 1, 1]])
    peaks, inside = peak_position(errors, POSITIONS)
    assert inside.tolist() == [False, False, False, True]
    assert peaks == pytest.approx([5, 0, 0, 2])


@pytest.mark.parametrize(("cause", "other"), [("train_rows", "train_events"), ("train_events", "train_rows")])
def test_the_count_that_sets_the_peak_keeps_its_slope(tmp_path, cause, other):
    random, cells = np.random.default_rng(0), []
    for letter, rows, events in zip("abde", (600, 600, 2400, 2400), (420, 120, 1680, 480), strict=True):
        sample = {"dataset": f"scenario_{letter}", "train_rows": rows, "train_events": events}
        for width in (2, 4, 8, 16, 32, 64, 128):
            error = 1 - 0.02 * np.log(10 * width**1.5 / sample[cause]) ** 2 + random.normal(0, 1e-4, 5)
            cells.append(cell(error, width, "ibs", parameters=round(10 * width**1.5), **sample))
    scaling = PeakScaling.of(gathered(tmp_path, cells))
    peaks, slopes = (
        scaling.peaks,
        scaling.slopes().query("metric == 'ibs'").set_index(["against", "other_fixed"]),
    )
    assert peaks["peak_parameters"].tolist() == pytest.approx(peaks[cause].tolist(), rel=0.01)
    assert (peaks["low"] < peaks["high"]).all()
    assert slopes["slope"][[(cause, False), (cause, True), (other, True)]].tolist() == pytest.approx(
        [1, 1, 0], abs=0.01
    )
    assert slopes["slope"][other, False] > 0.4


@pytest.mark.parametrize(
    "sizes", [[[420], [421], [419]], [[600]], [[300, 210], [600, 421], [1200, 838], [2400, 1680]]]
)
def test_sizes_that_hardly_vary_or_vary_together_give_no_slope(sizes):
    fits = log_log_fit(np.array(sizes, float), np.ones((len(sizes), 3)))
    assert all(np.isnan(fit["slope"]) and "vary too little" in fit["reason"] for fit in fits)


def test_two_widths_cannot_locate_a_peak(tmp_path):
    with pytest.raises(Undefined, match="three widths"):
        PeakScaling.of(gathered(tmp_path, [cell([0.7], 2), cell([0.6], 4)]))
