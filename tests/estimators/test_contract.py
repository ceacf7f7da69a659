"""What every estimator must do."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose
from seeded_cohorts import FEATURES, outcome_columns, seeded_cohort
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import survdescent as sd
from survdescent.core.errors import InputError
from survdescent.core.product_limit import aalen_johansen
from survdescent.core.registry import BASELINES, MODELS
from survdescent.estimators import make_estimator
from survdescent.estimators.arguments import cohort_from, outcomes_from

ESTIMATORS = {name: make_estimator(name) for name in BASELINES if name != "true_model"}
ESTIMATORS |= {name: sd.NeuralSurvival(name, width=8, intervals=8) for name in MODELS}
ESTIMATORS["mean"] = sd.Blend([sd.CoxPH(), sd.KaplanMeier()], [3, 1])
ESTIMATORS["random_survival_forest"].set_params(trees=10)
BLIND = ("kaplan_meier", "everyone_survives")
TIMES = [1.0, 3.0, 6.0]


def rows_of(seed):
    frame = seeded_cohort(seed).head(400)
    X = frame[FEATURES].assign(marker=frame["marker"].mask(frame.index % 9 == 0))
    return X, outcome_columns(frame)


# Plain rows; then rows with both delayed entry and a competing event.
DATA = {"plain": rows_of(0), "both": rows_of(6)}


@pytest.fixture(scope="module", params=[(name, data) for name in ESTIMATORS for data in DATA], ids="-".join)
def fitted(request):
    name, data = request.param
    X, y = DATA[data]
    estimator = clone(ESTIMATORS[name])
    if estimator.unsuited(outcomes_from(y)):
        with pytest.raises(InputError, match="cannot take competing events"):
            estimator.fit(X, y)
        pytest.skip("it refuses these outcomes, with its reason")
    return name, estimator.fit(X, y), X, y


def test_curves_are_probabilities_that_add_up(fitted):
    _, model, X, y = fitted
    times = np.linspace(0, model.follow_up, 60)
    survival, incidence = (
        model.predict_survival(X, times).to_numpy(),
        model.predict_incidence(X, times).to_numpy(),
    )
    assert (np.diff(survival) <= 1e-12).all()
    assert (np.diff(incidence) >= -1e-12).all()
    assert min(survival.min(), incidence.min()) >= 0
    if "competing" in y and fitted[0] != "everyone_survives":
        assert 0.02 < (1 - survival - incidence)[:, -1].mean() < 0.6
        assert (survival + incidence).max() <= 1 + 1e-9
    else:
        assert_allclose(survival + incidence, 1)


def test_it_learns_and_is_calibrated_in_the_mean(fitted):
    name, model, X, y = fitted
    assert model.score(X, y) == 0.5 if name in BLIND else model.score(X, y) > 0.58
    if name != "everyone_survives":
        observed = aalen_johansen(outcomes_from(y)).incidence(np.array(TIMES))[0]
        assert_allclose(model.predict_incidence(X, TIMES).mean(), observed, atol=0.06)


def test_a_row_is_predicted_alike_alone_and_in_any_order_of_columns(fitted):
    _, model, X, _ = fitted
    one = model.predict_survival(X.iloc[[5], ::-1], TIMES[1:])
    pd.testing.assert_frame_equal(one, model.predict_survival(X, TIMES).iloc[[5], 1:], atol=1e-6)


def test_it_is_saved_whole_or_says_why_not(fitted, tmp_path):
    name, model, X, _ = fitted
    if name in ("random_survival_forest", "pycox_recipe"):
        with pytest.raises(InputError, match="cannot be saved"):
            model.save(tmp_path / "model")
        assert not list(tmp_path.iterdir())
        return
    model.about["mine"] = {"times": [1, 2]}
    model.save(tmp_path)
    loaded = sd.load(tmp_path)
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert copy.predict_incidence(X, TIMES).equals(model.predict_incidence(X, TIMES))
        assert copy.predict_risk(X).equals(model.predict_risk(X))
    assert (type(loaded), repr(loaded), loaded.about) == (type(model), repr(model), model.about)


@pytest.mark.parametrize(
    "name", [n for n in ESTIMATORS if n not in ("random_survival_forest", "pycox_recipe")]
)
def test_fitted_for_horizons_it_holds_no_patients_time_or_value(name, tmp_path):
    X, y = DATA["both"]
    X = X.assign(marker=X["marker"] + np.random.default_rng(0).random(len(X)) / 1000)
    clone(ESTIMATORS[name]).fit_cohort(cohort_from(X, y), horizons=TIMES).save(tmp_path)
    numbers = set()
    json.loads((tmp_path / "model.json").read_bytes(), parse_float=lambda text: numbers.add(float(text)))
    for values in safetensors.numpy.load_file(tmp_path / "arrays.safetensors").values():
        numbers.update(values.ravel().tolist())
    assert numbers & set(y["time"]) <= {y["time"].max()}
    assert not numbers & set(X["marker"])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_parameter_has_a_constraint(name):
    estimator = ESTIMATORS[name]
    assert set(estimator.get_params(deep=False)) - {"accept"} == set(estimator.allowed)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_prediction_before_fit_is_refused(name):
    with pytest.raises(NotFittedError, match="not fitted yet"):
        clone(ESTIMATORS[name]).predict_survival(DATA["plain"][0], TIMES)


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "everyone_survives"])
def test_with_five_distinct_times_mean_survival_is_kaplan_meiers(name):
    random = np.random.default_rng(1)
    X = pd.DataFrame(random.normal(size=(1500, 3)), columns=list("abc"))
    event_time = np.ceil(random.exponential(size=1500) / np.exp(X @ [0.5, 0.3, 0.2]))
    last_seen = random.integers(1, 6, 1500)
    y = pd.DataFrame({"time": np.minimum(event_time, last_seen), "event": event_time <= last_seen})
    times = [1, 1.5, 2, 3, 4]
    predicted = clone(ESTIMATORS[name]).fit(X, y).predict_survival(X, times).mean()
    assert_allclose(
        predicted, sd.KaplanMeier().fit(X, y).predict_survival(X.head(1), times).iloc[0], atol=0.025
    )


def test_a_new_process_predicts_the_same_without_torch(tmp_path):
    X, y = DATA["both"]
    model = sd.AutoSurvival(always_blend=True).fit(X, y)
    model.save(tmp_path / "model")
    X.to_parquet(tmp_path / "rows.parquet")
    code = f"""import sys, survdescent
assert not {{"numpy", "pandas"}} & set(sys.modules)
import pandas
rows = pandas.read_parquet("rows.parquet")
survdescent.load("model").predict_survival(rows, {TIMES}).to_parquet("out.parquet")
survdescent.CoxPH().fit(rows, pandas.DataFrame({{"time": rows.index + 1, "event": 1}})).predict(rows)
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert pd.read_parquet(tmp_path / "out.parquet").equals(model.predict_survival(X, TIMES))
