import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from seeded_cohorts import FEATURES, outcome_columns, seeded_cohort
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import as_integrated_brier_score_scorer, concordance_index_censored
from sksurv.util import Surv

import survdescent as sd
from survdescent.core.curves import WeibullCurves
from survdescent.core.errors import InputError
from survdescent.data.files.table import table_from_frame
from survdescent.estimators.base import ExtrapolationWarning
from survdescent.models.base import SurvivalModel

FRAME = seeded_cohort(0).head(300)
X, Y = FRAME[FEATURES], outcome_columns(FRAME)
NUMBERS, STRUCTURED = X.drop(columns="stage"), Surv.from_arrays(Y["event"], Y["time"], "died", "months")
COX = sd.CoxPH().fit(X, Y)


class Exponential(SurvivalModel):
    outputs = 1

    def __init__(self, train, least=1e-6):
        super().__init__(train)
        self.least = least

    def labels(self, outcomes):
        return {"time": outcomes.time.clip(min=self.least), "event": outcomes.event}

    def loss(self, z, labels):
        return (labels["time"] * z[..., 0].exp() - labels["event"] * z[..., 0]).sum(1)

    def infimum(self, outcomes):
        return float((1 + np.log(outcomes.time[outcomes.event])).sum())

    def curves(self, z, train_z):
        return WeibullCurves(z[:, 0].astype(float), rate=1.0, shape=1.0)

    def outputs_for(self, curves):
        return curves.log_cumulative_hazard(np.ones(1))

    def covariate_free(self):
        return np.log([self.train.events / self.train.time.sum()])


def test_it_stands_in_for_scikit_survivals_cox_model():
    ours = make_pipeline(StandardScaler(), sd.CoxPH()).fit(NUMBERS, STRUCTURED)
    theirs = make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(ties="efron")).fit(NUMBERS, STRUCTURED)
    assert ours.score(NUMBERS, STRUCTURED) == pytest.approx(theirs.score(NUMBERS, STRUCTURED))
    assert ours.score(NUMBERS, Y) == pytest.approx(
        concordance_index_censored(STRUCTURED["died"], Y["time"], ours.predict(NUMBERS))[0]
    )
    for own, other in zip(
        *(p.predict_survival_function(NUMBERS.head(3)) for p in (ours, theirs)), strict=True
    ):
        assert_allclose(own([1, 5, 9]), other([1, 5, 9]), atol=1e-6)


def test_searches_and_scorers_work():
    search = GridSearchCV(sd.NeuralSurvival(ensemble=1, width=4), {"learning_rate": [1e-9, 0.01]}, cv=2)
    assert search.fit(X, Y).best_score_ > 0.58
    scorer = as_integrated_brier_score_scorer(sd.BoostedSurvival(), times=np.linspace(1, 6, 10))
    followed = Surv.from_arrays(Y["event"] & (Y["time"] < 8), Y["time"].clip(upper=8))
    assert (cross_val_score(scorer, X, followed, cv=2) > -0.25).all()


def test_a_users_loss_trains_but_is_not_saved(tmp_path):
    model = sd.NeuralSurvival(Exponential, width=8, model_options={"least": 0.01}).fit(X, Y)
    assert model.score(X, Y) > 0.6
    with pytest.raises(InputError, match="your own code"):
        model.save(tmp_path)
    with pytest.raises(InputError, match="Exponential"):
        model.fit(X, Y.assign(entry=Y["time"] / 2))


def test_deephits_own_settings_reach_its_loss():
    def risks(**settings):
        return (
            sd.NeuralSurvival("deephit", 4, 1, epochs=3, early_stopping=False, **settings)
            .fit(X, Y)
            .predict(X)
        )

    assert np.array_equal(risks(), risks(alpha=0.5))
    assert not np.allclose(risks(), risks(alpha=0.9))
    assert not np.allclose(risks(), risks(sigma=0.1))


def test_an_entry_of_0_and_no_competing_event_change_nothing():
    plain = sd.CoxPH().fit(X, Y.assign(entry=0, competing=False))
    assert plain.predict_survival(X, [3]).equals(COX.predict_survival(X, [3]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y.assign(event=Y["event"] + 1)), r"must be 0 or 1, but holds 2 \(\d+ rows\), 1 "),
        ((X, Y.assign(event="yes")), "must be 0 or 1"),
        ((X, Y.assign(time=Y["time"].mask(Y.index == 7))), "row 7"),
        ((X, Y.assign(time=-Y["time"])), "row 0"),
        ((X, Y.assign(time="soon")), "as numbers"),
        ((X, Y.assign(entry=Y["time"] + 1)), "entry"),
        ((X, Y.assign(competing=1)), "both"),
        ((X, Y.assign(event=0)), "event"),
        ((X, Y.rename(columns={"event": "dead"})), "y has the columns 'time', 'dead'"),
        ((X, Y["time"]), "Give y as a data frame"),
        ((X.head(9), Y), "X has 9 rows, but y has 300"),
        ((X, Y, [1, 2]), "groups has 2"),
        ((X[::-1], Y), "different orders"),
        ((X["age"], Y), "rows by features"),
        ((X[[]], Y), "no columns"),
        ((X.assign(months=Y["time"]), Y), "months"),
    ],
)
def test_bad_training_input_gets_one_message(arguments, message):
    with pytest.raises(InputError, match=message):
        sd.AutoSurvival().fit(*arguments)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (sd.NeuralSurvival("deepsurf"), "Did you mean 'deepsurv'"),
        (sd.NeuralSurvival(dict), "not a subclass of"),
        (sd.NeuralSurvival(width=0), "width = 0"),
        (sd.NeuralSurvival(ties="exact"), "ties = 'exact'"),
        (sd.NeuralSurvival(dropout=1), "dropout = 1"),
        (sd.BoostedSurvival(learning_rate=0), "learning_rate = 0"),
        (sd.CoxPH(shrink="yes"), "shrink = 'yes'"),
        (sd.CoxPH(reference={"stage": "d"}), "no level 'd'"),
        (sd.CoxPH(reference={"age": "60"}), "no categorical feature"),
        (sd.CoxPH(splines="no"), "splines = 'no': must be True or False"),
        (sd.CoxPH(reference="stage"), "reference = 'stage': must be a dict"),
        (sd.CoxPH(accept=None), "accept = None"),
        (sd.NeuralSurvival(learning_rate=np.inf), "learning_rate = inf"),
        (sd.NeuralSurvival(width=True), "width = True"),
        (sd.AutoSurvival(random_state=-1), "random_state = -1: must be an integer"),
        (sd.AutoSurvival(networks=sd.CoxPH()), "must be a NeuralSurvival instance"),
        (sd.AutoSurvival(networks=sd.NeuralSurvival(width=0)), "NeuralSurvival: width = 0"),
        (sd.Blend(), "needs members"),
        (sd.Blend([CoxPHSurvivalAnalysis()]), "members = .*list of estimators"),
        (sd.Blend([sd.CoxPH()], [1, 2]), "2 values for 1 members"),
        (sd.Blend([sd.CoxPH()], [np.nan]), "weights = "),
    ],
)
def test_bad_settings_get_one_message(estimator, message):
    for model in (estimator, sd.Blend([sd.KaplanMeier(), sd.Blend([estimator])])):
        with pytest.raises(InputError, match=message):
            model.fit(X, Y)


@pytest.mark.parametrize(
    ("frame", "times", "message"),
    [
        (X, [6, 1000], "time 1000 is past the cohort's follow-up"),
        (X, [-1], "not a duration"),
        (X, [np.nan], "not a duration"),
        (X, [], "one or more times"),
        (X, ["soon"], "must be numbers"),
        (X.head(0), [6], "no rows"),
        (X.to_numpy(), [6], "Give a pandas DataFrame"),
        (X.rename(columns={"marker": "markers"}), [6], "no column 'marker'"),
        (X.assign(marker=1e300), [6], "'marker'.* too large"),
    ],
)
def test_what_cannot_be_predicted_is_refused(frame, times, message):
    with pytest.raises(InputError, match=message):
        COX.predict_survival(frame, times)


def test_rows_are_screened_against_the_training_data():
    rows = pd.DataFrame(
        [[60, 1, 0, "a"], [999, 1, 0, "a"], [60, -1, 0, "a"], [60, 1, 2, "a"], [None] * 4, [None, 1, 0, "z"]],
        columns=FEATURES,
    )
    usable, notes = COX.screen(COX.features_of(table_from_frame(rows)))
    assert usable.tolist() == [True, False, False, False, False, False]
    assert notes[:2].tolist() == ["", "no prediction: age = 999 is far outside the training data"]
    assert notes[5] == "no prediction: age is missing and was filled in; stage = 'z' is an unseen level"
    assert COX.screen(COX.features_of(table_from_frame(seeded_cohort(16))))[0].all()
    with pytest.warns(ExtrapolationWarning, match="1 of 2 rows have a value of 'age'"):
        COX.predict(rows.head(2))
    with pytest.warns(ExtrapolationWarning, match="1 of 2 rows have no value at all"):
        COX.predict(X.head(1).reindex([X.index[0], -1]))
