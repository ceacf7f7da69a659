"""Alignment and validation of the arguments of a Python call."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from seeded_cohorts import FEATURES, outcome_columns, seeded_cohort
from sklearn.model_selection import cross_val_score
from sklearn.utils import check_random_state

import survdescent as sd
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Outcomes, merge_near_ties
from survdescent.estimators.base import ExtrapolationWarning, MissingValueWarning, UnseenLevelWarning

FRAME = seeded_cohort(0).head(300)
X = FRAME[FEATURES]
Y = outcome_columns(FRAME)
GROUPS = pd.Series(np.arange(300) // 3, X.index)
COX = sd.CoxPH().fit(X, Y)


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, pa.Table.from_pandas, lambda frame: pl.from_pandas(frame).lazy()],
    ids=["polars", "pyarrow", "lazy polars"],
)
def test_columns_of_any_data_frame_are_matched_by_name(convert):
    model = sd.CoxPH().fit(convert(X), convert(Y.iloc[:, ::-1]), pl.from_pandas(GROUPS))
    assert model.features == FEATURES
    pd.testing.assert_frame_equal(model.summary(), sd.CoxPH().fit(X, Y, GROUPS).summary())
    reordered = convert(X.iloc[:, ::-1])
    assert_allclose(model.predict_survival(reordered, [3]), COX.predict_survival(X, [3]))
    assert model.score(reordered, convert(Y)) == COX.score(X, Y)


@pytest.mark.parametrize(
    ("call", "names"),
    [
        (lambda: COX.score(X, Y.sort_values("time")), "X and y"),
        (lambda: COX.score(X.iloc[1:], Y.iloc[:-1].sort_values("time")), "X and y"),
        (lambda: sd.CoxPH().fit(X, Y, GROUPS.sample(frac=1, random_state=0)), "X and groups"),
        (lambda: sd.CoxPH().fit(pl.from_pandas(X), Y, GROUPS[::-1]), "y and groups"),
        (lambda: COX.predict_survival(X, [3], landmark=Y["time"].sort_values()), "X and landmark"),
    ],
)
def test_misordered_rows_are_rejected(call, names):
    with pytest.raises(InputError, match=f"{names} have the same rows in different orders"):
        call()


def test_resampled_and_reset_indices_are_matched_by_position():
    rows = np.random.default_rng(0).integers(300, size=300)
    expected = COX.score(X.iloc[rows], Y.iloc[rows])
    assert COX.score(X.iloc[rows], Y.iloc[rows].reset_index(drop=True)) == expected
    assert COX.score(X.iloc[rows].reset_index(drop=True), Y.iloc[rows]) == expected


@pytest.mark.parametrize(
    "values",
    [
        Y["time"] * 12,
        -np.log(Y["time"]),
        (Y["time"] * 12).round(),
        (Y["time"] * 12).mask(Y.index % 3 == 0),
        1 - Y["event"],
        np.where(Y["event"], "dead", "alive"),
        Y["time"].where(Y["event"] == 1),
        np.where(Y["event"], np.where(Y.index % 2, "cancer", "stroke"), "none"),
    ],
    ids=[
        "scaled time",
        "log time",
        "rounded time",
        "incomplete time",
        "inverted event",
        "event as strings",
        "time of events only",
        "cause of death",
    ],
)
def test_target_leakage_is_rejected_among_many_features(values):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 40)), X.index).add_prefix("noise")
    leaking = X.join(noise).assign(copy=values)
    with pytest.raises(InputError, match="target leakage: 'copy'"):
        sd.KaplanMeier().fit(leaking, Y)
    assert "copy" in sd.KaplanMeier(accept=["leak"]).fit(leaking, Y).features


def test_copy_of_heavily_tied_times_is_rejected():
    y = Y.assign(time=np.ceil(Y["time"] / 3))
    with pytest.raises(InputError, match="'months' is a function of y's time"):
        sd.CoxPH().fit(X.assign(months=y["time"] * 12), y)


def test_correlated_baseline_features_are_no_target_leakage():
    entry = np.random.default_rng(0).uniform(20, 90, 300)
    by_age = Y.assign(entry=entry, time=entry + Y["time"])
    assert "age" in sd.KaplanMeier(accept=["risk_gap"]).fit(X.assign(age=entry.round()), by_age).features
    assert "stay" in sd.KaplanMeier().fit(X.assign(stay=np.minimum(Y["time"], entry / 30)), Y).features
    # Each level has one row, and so one status.
    assert "code" in sd.KaplanMeier().fit(X.assign(code=Y.index.map("c{}".format))[:100], Y[:100]).features


def test_missing_values_warn_in_fit_and_in_prediction():
    incomplete = X.assign(age=X["age"].mask(np.arange(300) < 2))
    for call in (lambda: sd.CoxPH().fit(incomplete, Y), lambda: COX.predict(incomplete)):
        with pytest.warns(MissingValueWarning, match="'age' in 2 rows") as caught:
            call()
        assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        sd.CoxPH().fit(X, Y).predict(X)


def test_unseen_level_gets_no_prediction():
    rows = X.head(3).assign(stage=["y", "a", "z"])
    for method in (COX.predict, COX.predict_survival_function, lambda X: COX.predict_incidence(X, [3])):
        with pytest.raises(InputError, match=r"2 of 3 rows have a level of 'stage' .*'y', 'z'"):
            method(rows)
    with pytest.raises(InputError, match="2 of 3 rows, with 1 event, have"):
        COX.score(rows, Y.head(3).assign(event=[1, 1, 0]))
    with pytest.raises(InputError, match="10 of 300 rows"):
        COX.score(X.assign(stage=X["stage"].mask(np.arange(300) < 10, "z")), Y)


def test_rare_level_in_cross_validation_or_accepted_level_is_scored_as_missing():
    rare = X.assign(stage=X["stage"].mask(np.arange(300) == 0, "rare"))
    with pytest.warns(UnseenLevelWarning, match="1 of 150 rows"):
        assert (cross_val_score(sd.CoxPH(), rare, Y, cv=2) > 0.55).all()
    with pytest.warns(UnseenLevelWarning):
        predicted = sd.CoxPH(accept=["unseen_level"]).fit(X, Y).predict(rare.head(1))
    assert predicted == COX.predict(rare.head(1).assign(stage=None))


def test_rare_level_within_one_small_fold_is_scored():
    rare = X.assign(stage=X["stage"].mask(np.arange(300) < 3, "rare"))
    with pytest.warns(UnseenLevelWarning, match="3 of 30 rows"):
        assert np.isfinite(cross_val_score(sd.CoxPH(), rare, Y, cv=10, error_score="raise")).all()


def test_structured_array_may_have_entry_times():
    y = Y.assign(entry=Y["time"] * (Y.index % 3) / 4)
    assert_allclose(sd.CoxPH().fit(X, y.to_records(index=False)).predict(X), sd.CoxPH().fit(X, y).predict(X))


def test_values_outside_the_training_range_warn():
    for ages in (X["age"] / 10, X["age"].mask(np.arange(300) == 7, 130)):
        with pytest.warns(ExtrapolationWarning, match="'age' outside the model's range"):
            COX.predict(X.assign(age=ages))
    constant = sd.CoxPH().fit(X.assign(treated=0), Y)
    with pytest.warns(ExtrapolationWarning, match="'treated' outside the model's range of 0 to 0"):
        constant.predict(X)


def test_near_ties_are_merged():
    birth = np.random.default_rng(0).uniform(40, 70, 300).round(1)
    exact = Y.assign(time=np.ceil(Y["time"]))
    subtracted = exact.assign(time=(birth + exact["time"]).round(1) - birth)
    assert subtracted["time"].nunique() > exact["time"].nunique()
    expected, actual = (sd.CoxPH().fit(X, y) for y in (exact, subtracted))
    assert_allclose(actual.summary()["coef"], expected.summary()["coef"], rtol=1e-12)
    times = [5, exact["time"].max()]
    assert_allclose(actual.predict_survival(X, times), expected.predict_survival(X, times), rtol=1e-12)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_merging_joins_entries_and_keeps_distinct_times(unit):
    time = np.array([0.1 + 0.2, 0.3000001, 2, np.nan]) * unit
    merged = merge_near_ties(Outcomes(time, np.ones(4), entry=np.array([0, 0, 0.3 - 1e-15, 0]) * unit))
    assert merged.time[0] == merged.entry[2]
    np.testing.assert_array_equal(merged.time[1:], time[1:])


def test_auto_survival_takes_a_subclass_of_the_networks():
    class SmallNetworks(sd.NeuralSurvival):
        def __init__(self, width=4):
            super().__init__(width=width, epochs=5)

    model = sd.AutoSurvival(always_blend=True, networks=SmallNetworks(), random_state=3).fit(X, Y)
    assert (type(model.members_[2]), model.members_[2].random_state) == (SmallNetworks, 3)


@pytest.mark.parametrize("always_blend", [False, True])
def test_loaded_auto_survival_has_its_weights(always_blend, tmp_path):
    model = sd.AutoSurvival(always_blend, sd.NeuralSurvival(width=4, epochs=5)).fit(X, Y)
    model.save(tmp_path)
    assert sd.load(tmp_path).weights_.tolist() == model.weights_.tolist()


@pytest.mark.parametrize(
    "model",
    [
        sd.BoostedSurvival(most_trees=10, random_state=None),
        sd.NeuralSurvival(width=4, epochs=2, random_state=None),
        sd.AutoSurvival(True, sd.NeuralSurvival(width=4, epochs=2), random_state=None),
    ],
    ids=["boosted", "neural", "auto"],
)
def test_random_state_none_draws_from_the_global_generator(model, tmp_path):
    predictions = []
    for seed in (0, 0, 1):
        check_random_state(None).seed(seed)
        predictions.append(model.fit(X, Y).predict(X).tolist())
    assert predictions[0] == predictions[1] != predictions[2]
    model.save(tmp_path)
    assert sd.load(tmp_path).random_state is None
