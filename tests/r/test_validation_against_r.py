"""A validation's values and intervals beside those of R's survival and riskRegression packages."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student
from seeded_cohorts import SEEDS, outcome_columns, r_values, seeded_cohort

from survdescent.core.cox import fit_cox
from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import cox_curves
from survdescent.evaluation.concordance import concordant_share
from survdescent.evaluation.validation import MEASURES, validate

COHORTS = os.environ.get("SURVDESCENT_TEST_COHORTS")


def with_made_up_risks(seed):
    """Too confident, and at a time that ties with none: R takes a row censored at the horizon as unknown."""
    frame = seeded_cohort(seed)
    index = 0.06 * (frame.age - 60) + 0.2 * np.log(frame.marker) - 0.7 * frame.treated - 0.4
    return frame.assign(risk=-np.expm1(-np.exp(index)), horizon=frame.time.quantile(0.6) + 0.0137)


def public_cohorts():
    def read(name):
        return pd.read_csv(Path(COHORTS, f"r_{name}.csv"))

    rotterdam, gbsg, mgus2, myeloma = map(read, ("rotterdam_5y", "gbsg_5y", "mgus2", "myeloma"))
    both = pd.concat([rotterdam, gbsg])[["csize", "cnode", "grade3"]].astype(str)
    developed, new = np.split(pd.get_dummies(both, drop_first=True).to_numpy(float), [len(rotterdam)])
    outcomes = Outcomes(rotterdam.ryear, rotterdam.rfs)
    coefficients = fit_cox(developed, outcomes).coefficients
    curves = replace(cox_curves(developed @ coefficients, outcomes), score=new @ coefficients)
    frames = {
        "gbsg": {"time": gbsg.ryear, "event": gbsg.rfs, "horizon": 4.99}
        | {"risk": curves.incidence(np.array([4.99]))[:, 0]},
        "mgus2": {"time": mgus2.etime, "event": mgus2.event == 1, "competing": mgus2.event == 2}
        | {"horizon": 239.5, "risk": 0.06 * (mgus2.mspike.fillna(1.2) + 0.5) * (70 / mgus2.age) ** 0.5},
        "myeloma": {"time": myeloma.futime, "event": myeloma.death, "entry": myeloma.entry}
        | {"horizon": 1825.5, "risk": 0.78 - 0.003 * (myeloma.year - 80)},
    }
    as_numbers = {name: pd.DataFrame(columns).astype(float) for name, columns in frames.items()}
    return {name: frame.assign(centre=frame.index % 40) for name, frame in as_numbers.items()}


@pytest.fixture(scope="module")
def frames():
    return {str(seed): with_made_up_risks(seed) for seed in SEEDS} | (public_cohorts() if COHORTS else {})


@pytest.fixture(scope="module")
def from_r(frames):
    return r_values("validation.R", frames)


@pytest.mark.parametrize("name", [*map(str, SEEDS), "gbsg", "mgus2", "myeloma"])
def test_values_and_intervals_are_those_of_r(name, frames, from_r):
    if name not in frames:
        pytest.skip("SURVDESCENT_TEST_COHORTS is not set")
    frame, expected = frames[name], from_r[name]
    arguments = Outcomes(**outcome_columns(frame)), frame[["risk"]].to_numpy(), frame.horizon[:1]
    validation = validate(*arguments)
    scores = validation.horizons[0].scores
    assert len(expected.keys() & MEASURES.keys()) >= 7
    for measure in expected.keys() & MEASURES.keys():
        (value, *limits), ours = expected[measure], scores[measure]
        assert ours.value == pytest.approx(value, abs=0.002 if measure == "uno_c" else 1e-4), measure
        if measure == "observed_expected":
            # R's is the Poisson interval, which ours widens where weights are uneven, and keeps in range.
            assert ours.low <= limits[0] + 1e-6
            assert ours.high >= min(limits[1], value / scores["observed"].value) - 1e-6
        if limits and (measure != "observed_expected" or name == "gbsg"):
            assert [ours.low, ours.high] == pytest.approx(limits, abs=0.01), measure
    if "harrell_c" in expected:
        harrell = concordant_share(frame.risk.to_numpy(), validation.yardstick.pairs)
        assert harrell == pytest.approx(expected["harrell_c"], abs=1e-6)
        slope = validate(*arguments, groups=frame.centre.to_numpy()).horizons[0].scores["calibration_slope"]
        centres = frame.centre.nunique()
        margin = expected["clustered_slope_se"] * student.ppf(0.975, centres - 1) * (1 - 1 / centres) ** -0.5
        assert slope.high - slope.value == pytest.approx(margin, rel=1e-4)
