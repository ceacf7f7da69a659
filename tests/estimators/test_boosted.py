from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from simulated_risks import simulate_cohort

import survdescent as sd
from survdescent.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*missing")

X, Y, _ = simulate_cohort("linear", 1200, 0)
X = X.assign(
    x1=(np.arange(len(X)) % 10 > 0) * (1 - X["x1"] / 2 > 0.6),  # binary
    x2=(-X["x2"] - 0.4).clip(lower=0),  # two thirds are 0, so the median is not the middle bin
    x3=(2 * X["x3"]).round().clip(-1, 6),  # few distinct values, skewed
).astype(float)
MEDIANS = X.median().to_frame().T


def predict_risk(model, rows):
    return model.predict_incidence(rows, [5]).to_numpy()[:, 0]


@pytest.mark.parametrize("missing_count", [0, 1, 9])
def test_missing_number_is_imputed_with_median(missing_count):
    train = X.assign(x0=X["x0"].mask(X.index < missing_count))
    model = sd.BoostedSurvival().fit(train, Y)
    rows = pd.concat([MEDIANS] * 3).assign(x0=[np.nan, train["x0"].median(), -2])
    missing, median, lowest = predict_risk(model, rows)
    assert missing == median
    assert median > lowest + 0.15


def test_missing_category_is_imputed_with_mode():
    stage = pd.cut(X["x0"], [-np.inf, -1, -0.3, np.inf], labels=["I", "II", "III"]).astype(str)
    model = sd.BoostedSurvival().fit(X.assign(x0=stage), Y)
    missing, mode, other = predict_risk(model, pd.concat([MEDIANS] * 3).assign(x0=[None, "III", "II"]))
    assert missing == mode > other


def test_informative_missingness_is_learned():
    model = sd.BoostedSurvival().fit(X.assign(x0=X["x0"].mask(X["x0"] > 1)), Y)
    missing, median = predict_risk(model, pd.concat([MEDIANS] * 2).assign(x0=[np.nan, 0]))
    assert missing > median + 0.15


def test_median_is_recovered_from_trees_without_fill_values():
    model = sd.BoostedSurvival().fit(X.assign(x4=np.where(X["x4"] > 0, "a", "b"))[X.columns[::-1]], Y)
    del model.fill_values_  # as in a saved model of format 2
    row = MEDIANS.assign(x4="a")
    for name in ("x0", "x1", "x2", "x3"):
        assert_allclose(
            predict_risk(model, row.assign(**{name: np.nan})), predict_risk(model, row), atol=0.02
        )


def test_format_2_model_does_not_read_missing_number_as_lowest():
    blend = sd.load(Path(__file__).parent / "format_2/blend/model").members_[0].chosen_
    trees = next(member for member in blend.members_ if isinstance(member, sd.BoostedSurvival))
    median_age = trees.edges_[0][15:17].mean()  # the edges are 32 quantiles
    rows = pd.DataFrame(
        {"age": [np.nan, median_age, trees.edges_[0][0]], "marker": 1, "treated": 1, "stage": "a"}
    )
    missing, median, lowest = predict_risk(trees, rows)
    assert missing == pytest.approx(median, abs=0.01)
    assert abs(median - lowest) > 0.05


@pytest.mark.parametrize("most_trees", [1, 9, 15])
def test_most_trees_need_not_be_multiple_of_ten(most_trees):
    model = sd.BoostedSurvival(most_trees=most_trees).fit(X, Y)
    assert model.trees_[0].count("\nTree=") == most_trees


@pytest.mark.parametrize("depth", [18, np.int8(100), 10**12])
def test_deep_trees_fit(depth):
    assert sd.BoostedSurvival(depth=depth, most_trees=20).fit(X, Y).score(X, Y) > 0.65


def test_large_learning_rate_is_not_capped():
    half, whole = (sd.BoostedSurvival(learning_rate=rate, most_trees=1).fit(X, Y) for rate in (0.3, 0.6))
    assert_allclose(whole.predict(X), 2 * half.predict(X))


@pytest.mark.parametrize("parameters", [{"random_state": -1}, {"learning_rate": 2}, {"most_trees": 0}])
def test_invalid_parameter_is_named(parameters):
    with pytest.raises(InputError, match=f"BoostedSurvival: {next(iter(parameters))} = "):
        sd.BoostedSurvival(**parameters).fit(X, Y)
