import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from seeded_cohorts import SEEDS, outcome_columns, r_values, seeded_cohort

import survdescent as sd

COHORTS = os.environ.get("SURVDESCENT_TEST_COHORTS")
PUBLIC = ["rotterdam", "mgus2", "myeloma", "lung"]


def public_cohorts():
    def read(name):
        return pd.read_csv(Path(COHORTS, f"r_{name}.csv"))

    rotterdam, mgus2, myeloma, lung = map(read, ["rotterdam_5y", "mgus2", "myeloma", "lung_status12"])
    measured = mgus2[["age", "sex", "hgb", "creat", "mspike"]]
    # R's order of levels depends on its locale, so they are renamed to letters.
    graded = rotterdam[["csize", "cnode", "grade3"]].apply(
        lambda c: np.array(list("abc"))[pd.factorize(c)[0]]
    )
    lung = lung.dropna(subset="inst")
    return {
        "rotterdam": graded.assign(time=rotterdam.ryear, event=rotterdam.rfs),
        "mgus2": measured.fillna(measured.median(numeric_only=True)).assign(
            time=mgus2.etime, event=(mgus2.event == 1) * 1, competing=(mgus2.event == 2) * 1
        ),
        "myeloma": myeloma[["year", "entry"]].assign(time=myeloma.futime, event=myeloma.death),
        "lung": lung[["age", "sex", "time"]].assign(event=lung.status - 1, centre=lung.inst),
    }


@pytest.fixture(scope="module")
def cohorts():
    frames = {str(seed): seeded_cohort(seed) for seed in SEEDS} | (public_cohorts() if COHORTS else {})
    return frames, r_values("cox.R", frames)


@pytest.fixture(params=[*map(str, SEEDS), *PUBLIC])
def case(request, cohorts):
    if request.param not in cohorts[0]:
        pytest.skip("SURVDESCENT_TEST_COHORTS does not name a folder with the public cohort files")
    frame = cohorts[0][request.param]
    y = outcome_columns(frame)
    X = frame.drop(columns=[*y, "centre"], errors="ignore")
    # R orders levels by the alphabet.
    X = X.astype(dict.fromkeys(X.select_dtypes(str), "category"))
    return X, y, frame.get("centre"), cohorts[1][request.param]


def test_coefficients_errors_and_the_test_of_proportional_hazards(case):
    X, y, centre, r = case
    model = sd.CoxPH().fit(X, y)
    summary, finite = model.summary(), np.abs(r["coef"]) < 10
    assert summary["coef"].notna().tolist() == finite.tolist()
    assert_allclose(summary["coef"][finite], np.array(r["coef"])[finite], rtol=0, atol=1e-6)
    assert_allclose(summary["se"][finite], np.array(r["se"])[finite], rtol=0, atol=1e-6)
    if finite.all():
        assert_allclose(model.proportional_hazards(), r["zph"], rtol=0, atol=1e-6)
    if centre is not None:
        robust = sd.CoxPH().fit(X, y, groups=centre).summary()["se"]
        assert_allclose(robust[finite], np.array(r["robust_se"])[finite], rtol=0, atol=1e-6)
    if "competing" in y:
        finite = np.abs(r["competing_coef"]) < 10
        ours = model.summary("competing")["coef"]
        assert_allclose(ours[finite], np.array(r["competing_coef"])[finite], rtol=0, atol=1e-6)


def test_curves(case):
    X, y, _, r = case
    model, plain, first = sd.CoxPH().fit(X, y), sd.KaplanMeier().fit(X, y), X.head(3)
    if "competing" not in y:
        assert_allclose(model.predict_survival(first, r["times"]), r["survival"], rtol=0, atol=1e-6)
        assert_allclose(
            plain.predict_survival(first, r["times"]).iloc[0], r["kaplan_meier"], rtol=0, atol=1e-9
        )
        return
    assert_allclose(
        plain.predict_incidence(first, r["times"]).iloc[0], r["aalen_johansen"], rtol=0, atol=1e-9
    )
    if "incidence" in r:
        assert_allclose(model.predict_incidence(first, r["times"]), r["incidence"], rtol=0, atol=0.005)
    if y["time"].nunique() <= 100:
        # Where many events of both causes tie, R's curves stray from Aalen and Johansen's, and ours do not.
        assert_allclose(
            model.predict_incidence(X, r["times"]).mean(),
            r["aalen_johansen"],
            atol=0.02 + 0.02 * ("entry" in y),
        )
        return
    assert_allclose(model.predict_survival(first, r["times"]), r["survival"], rtol=0, atol=0.005)
    if "csc" in r:
        assert_allclose(model.predict_incidence(first, r["times"]), r["csc"], rtol=0, atol=0.005)
