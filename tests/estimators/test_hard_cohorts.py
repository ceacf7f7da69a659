"""Cohorts that bend a careless model, each with a known truth."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import survdescent as sd
from survdescent.core.errors import InputError, Undefined
from survdescent.data.frames import features_from_frame
from survdescent.estimators.boosted import LEAST_ROWS_A_LEAF


def subjects(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame({"sex": random.choice(["F", "M"], rows), "marker": random.normal(size=rows)}), random


def outcomes(random, score, last_seen=None):
    """A constant hazard of exp(score) / 10."""
    time = 10 * random.exponential(size=len(score)) / np.exp(np.asarray(score))
    last_seen = random.uniform(5, 25, len(score)) if last_seen is None else last_seen
    return pd.DataFrame({"time": np.minimum(time, last_seen), "event": time <= last_seen})


def true_score(X):
    return 0.6 * (X["sex"] == "M") + 0.5 * X["marker"]


def true_survival(score, time):
    return np.exp(-time / 10 * np.exp(np.asarray(score, dtype=float)))


def survival(model, rows, time):
    return model.predict_survival(rows, [time]).iloc[:, 0].to_numpy()


def test_a_level_without_events_is_marked_alone_and_moves_no_other_coefficient():
    X, random = subjects(300)
    y = outcomes(random, true_score(X))
    # The site without events comes first, where it would be the reference.
    X["site"] = np.where(X.index < 5, "a", random.choice(["b", "c"], 300))
    y.loc[:4, "event"] = False
    summary = sd.CoxPH().fit(X, y).summary()
    without = sd.CoxPH().fit(X[5:], y[5:]).summary()
    assert summary.index[summary["coef"].isna()].tolist() == ["site: a"]
    assert summary.loc["site: a", ["hazard_ratio", "hazard_ratio_low", "p"]].isna().all()
    assert_allclose(summary.loc[without.index, ["coef", "se"]], without[["coef", "se"]], atol=1e-7)


def test_constant_and_duplicated_columns_are_left_out_and_named():
    X, random = subjects(200)
    y = outcomes(random, true_score(X))
    model = sd.CoxPH().fit(X.assign(constant=3.0, twin=2 * X["marker"], empty=np.nan), y)
    assert model.notes_ == ["Constant or redundant: constant, twin, empty."]
    assert_allclose(model.summary()["coef"].dropna(), sd.CoxPH().fit(X, y).summary()["coef"])
    assert model.proportional_hazards()["df"].tolist() == [1, 1, 0, 0, 0, 2]


def test_intervals_are_withheld_where_they_would_mislead():
    X, random = subjects(200)
    y = outcomes(random, true_score(X))
    for model in (sd.CoxPH(shrink=True).fit(X, y), sd.CoxPH().fit(X, y, groups=X.index % 3)):
        assert model.summary()[["se", "hazard_ratio_low", "p"]].isna().all(axis=None)
        assert model.summary()["note"].str.startswith("no interval").all()
    rare = (
        sd.CoxPH()
        .fit(X.assign(rare=X.index.isin(y[y["event"]].nsmallest(9, "time").index[-2:])), y)
        .summary()
    )
    assert rare["p"].isna().tolist() == [False, False, True]
    assert rare["se"].notna().all()
    with pytest.raises(InputError, match="no valid tests"):
        sd.CoxPH(shrink=True).fit(X, y).proportional_hazards()


@pytest.mark.parametrize("shrink", [False, True])
def test_neither_the_reference_level_nor_a_features_unit_changes_a_prediction(shrink):
    X, random = subjects(300)
    X["stage"] = random.choice(["I", "II", "III"], 300)
    y = outcomes(random, true_score(X) + 0.4 * (X["stage"] == "III"))
    first = sd.CoxPH(shrink, splines=True).fit(X, y)
    rescaled = X.assign(marker=X["marker"] * 1e-6)
    second = sd.CoxPH(shrink, splines=True, reference={"stage": "III"}).fit(rescaled, y)
    assert_allclose(survival(first, X, 8), survival(second, rescaled, 8), atol=1e-6)
    assert second.summary().loc["stage: I", "coef"] == pytest.approx(
        -first.summary().loc["stage: III", "coef"]
    )


def test_many_centres_are_shrunk_and_the_other_effects_are_not():
    X, random = subjects(500)
    y = outcomes(random, true_score(X))
    with_centres = X.assign(centre=[f"c{i % 60}" for i in range(500)])
    shrunk, free = (sd.CoxPH(shrink).fit(with_centres, y).summary() for shrink in (True, False))
    plain = sd.CoxPH().fit(X, y).summary()["coef"]
    assert_allclose(shrunk.loc[plain.index, "coef"], plain, rtol=0.15)
    assert (
        shrunk.query("feature == 'centre'")["coef"].std()
        < free.query("feature == 'centre'")["coef"].std() / 3
    )


@pytest.mark.parametrize("model", [sd.AutoSurvival(always_blend=True), sd.CoxPH(splines=True)], ids=repr)
def test_informative_gaps_leave_no_notch_at_the_median(model):
    X, random = subjects(2000)
    missing = random.random(2000) < 0.3
    model.fit(X.assign(marker=X["marker"].mask(missing)), outcomes(random, true_score(X) + 1.5 * missing))
    rows = pd.DataFrame({"sex": "F", "marker": [-0.5, 0, 0.5]})
    assert_allclose(survival(model, rows, 4), true_survival(true_score(rows), 4), atol=0.07)


def test_one_outlier_bends_nothing():
    X, random = subjects(400)
    y = outcomes(random, true_score(X))
    wild = X.assign(marker=X["marker"].mask(X.index == y["time"].idxmax(), 4321.7))
    clean, bent = (survival(sd.AutoSurvival().fit(rows, y), X, 8) for rows in (X, wild))
    assert np.abs(clean - bent).mean() < 0.025


def test_censoring_that_follows_the_calendar_invents_no_trend():
    X, random = subjects(2000)
    X["year"] = random.integers(2005, 2020, 2000)
    model = sd.AutoSurvival(always_blend=True).fit(X, outcomes(random, true_score(X), 2021.0 - X["year"]))
    rows = pd.DataFrame({"sex": "F", "marker": 0.0, "year": [2005, 2012, 2019]})
    assert_allclose(survival(model, rows, 5), true_survival(0, 5), atol=0.045)


def test_linear_hazards_get_cox_alone_and_an_interaction_gets_the_blend():
    chosen = []
    for seed in range(3):
        X, random = subjects(600, seed)
        chosen.append(type(sd.AutoSurvival().fit(X, outcomes(random, true_score(X))).chosen_))
    assert chosen.count(sd.CoxPH) >= 2
    score = np.where(X["sex"] == "M", X["marker"], -X["marker"])
    model = sd.AutoSurvival().fit(X, outcomes(random, score))
    assert isinstance(model.chosen_, sd.Blend)
    assert np.abs(survival(model, X, 8) - true_survival(score, 8)).mean() < 0.06


def test_a_thin_early_risk_set_moves_the_origin_and_not_the_curve():
    X, random = subjects(600)
    y = outcomes(random, np.zeros(600))
    y = y.assign(entry=(entry := random.uniform(50, 55, 600)), time=y["time"] + entry)
    y.loc[0] = [41.0, True, 40.0]
    for model in (sd.KaplanMeier(), sd.CoxPH(), sd.AutoSurvival(always_blend=True)):
        assert 50 < model.fit(X, y).origin < 50.5
        assert survival(model, X, 60).mean() == pytest.approx(np.exp(-1), abs=0.06)


@pytest.mark.parametrize(
    "model", [sd.AutoSurvival(), sd.BoostedSurvival(), sd.NeuralSurvival(width=4)], ids=repr
)
@pytest.mark.parametrize(
    "kind", ["ten events", "one feature", "constant", "wide", "lone level", "few groups"]
)
def test_meagre_cohorts_give_a_sane_model(model, kind):
    X, random = subjects(80)
    y, groups = outcomes(random, true_score(X)), X.index % 2 if kind == "few groups" else None
    X = {
        "one feature": X[["sex"]],
        "constant": X.assign(sex="F", marker=1.0),
        "wide": X.join(pd.DataFrame(random.normal(size=(80, 400))).add_prefix("gene")),
        "lone level": X.assign(sex=X["sex"].mask(X.index == 3, "X")),
    }.get(kind, X)
    if kind == "ten events":
        y["event"] &= y["event"].cumsum() <= 10
    observed = survival(sd.KaplanMeier().fit(X, y), X, 6)[0]
    assert survival(model.fit(X, y, groups), X, 6).mean() == pytest.approx(observed, abs=0.08)


def test_a_member_that_fails_is_left_out_and_the_model_says_so(monkeypatch):
    def diverge(*_):
        raise Undefined("every network diverged")

    monkeypatch.setattr(sd.NeuralSurvival, "learn_with_folds", diverge)
    X, random = subjects(200)
    model = sd.AutoSurvival(always_blend=True).fit(X, outcomes(random, true_score(X)))
    assert [type(member) for member in model.chosen_.members_] == [sd.CoxPH, sd.BoostedSurvival]
    assert "the blend is without it: every network diverged" in model.notes_[0]


def test_no_leaf_stands_for_a_few_patients():
    X, random = subjects(150)
    X["rare"] = X.index < 3
    model = sd.BoostedSurvival(depth=4).fit(X, outcomes(random, 2 * true_score(X) + 4 * X["rare"]))
    x = model._binned(features_from_frame(X))
    leaves = lightgbm.Booster(model_str=model.trees_[0]).predict(x, pred_leaf=True)
    assert leaves.shape[1] >= 10
    assert min(np.unique(tree, return_counts=True)[1].min() for tree in leaves.T) >= LEAST_ROWS_A_LEAF
