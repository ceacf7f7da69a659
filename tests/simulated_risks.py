"""Simulated cohorts whose true incidence is known, and the error of `NeuralSurvival` against it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import survdescent as sd

LOSSES = ("deepsurv", "smooth_hazard", "n_mtlr", "nnet_survival", "pc_hazard", "deephit")
SCENARIOS = ("linear", "nonlinear", "crossing", "coarse", "competing", "entry", "rare", "noise")
HORIZONS = np.array([2.0, 5.0])
_TEST_ROW_COUNT = 1000


class Calibration(NamedTuple):
    error: float
    spread: float


def simulate_cohort(scenario, row_count, seed):
    """Features, outcomes, and the true incidence `[rows, horizons]` of a Weibull event time."""
    rng = np.random.default_rng([seed, *scenario.encode()])
    x = rng.normal(size=(row_count, 6))
    x[:, 1] = x[:, 1] > 0
    log_hazard = x[:, :4] @ [0.7, 0.5, -0.35, 0.2] - 0.25
    if scenario == "nonlinear":
        log_hazard = 0.5 * x[:, 0] + 0.9 * (np.abs(x[:, 2]) - 0.8) + 0.5 * x[:, 0] * x[:, 3]
    if scenario == "noise":
        log_hazard = np.zeros(row_count)
    shape = np.where(x[:, 1], 2.0, 0.6) if scenario == "crossing" else np.ones(row_count)
    rate = np.exp(log_hazard) * (0.025 if scenario == "rare" else 0.12)
    competing_rate = 0.08 * np.exp(0.5 * x[:, 4] - 0.3 * x[:, 0]) * (scenario == "competing")
    total_rate = rate + competing_rate
    entry = rng.uniform(0, 3, row_count) * (rng.random(row_count) < 0.6) * (scenario == "entry")
    event_time = entry + 5 * (rng.exponential(size=row_count) / (5 * total_rate)) ** (1 / shape)
    censoring_time = entry + rng.uniform(1, 12, row_count)
    if scenario == "coarse":
        event_time = np.ceil(event_time)
        censoring_time = np.floor(censoring_time)
    has_ended = event_time <= censoring_time
    is_competing = rng.random(row_count) < competing_rate / total_rate
    y = pd.DataFrame({"time": np.minimum(event_time, censoring_time), "event": has_ended & ~is_competing})
    if scenario == "competing":
        y["competing"] = has_ended & is_competing
    if scenario == "entry":
        y["entry"] = entry
    cumulative_hazard = 5 * total_rate[:, None] * (HORIZONS / 5) ** shape[:, None]
    incidence = (rate / total_rate)[:, None] * -np.expm1(-cumulative_hazard)
    return pd.DataFrame(x).add_prefix("x"), y, incidence


def measure_calibration(loss, scenario, row_count, seed):
    X, y, incidence = simulate_cohort(scenario, row_count + _TEST_ROW_COUNT, seed)
    model = sd.NeuralSurvival(loss, progress=False).fit(X[:row_count], y[:row_count])
    predicted = model.predict_incidence(X[row_count:], HORIZONS).to_numpy()
    expected = incidence[row_count:]
    spread = np.nan if scenario == "noise" else predicted[:, -1].std() / expected[:, -1].std()
    return Calibration(np.abs(predicted - expected).mean(), spread)
