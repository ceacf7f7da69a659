"""What the figures of a validation plot."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from made_up_validations import POPULATIONS
from numpy.testing import assert_allclose

from survdescent.audit.validation_sections import validation_sections
from survdescent.data.cohort import Column, Features
from survdescent.evaluation.validation import validate
from survdescent.report.document import Page

COHORT = POPULATIONS["plain"].cohort(800, 0)
RISK = COHORT["incidence"][:, 0]
# The second site has twelve rows, and two events.
EARLY = COHORT["outcomes"].event & (COHORT["outcomes"].time < 5)
SMALL = np.isin(np.arange(800), [*np.flatnonzero(EARLY)[:2], *np.flatnonzero(~EARLY)[:10]])
SITES = Features((Column("site", ("a", "b")),), SMALL[:, None] * 1.0)
VALIDATION = validate(
    **COHORT | {"incidence": np.column_stack([RISK, RISK]), "horizons": [0.01, 5]}, by=SITES
)
HORIZON = VALIDATION.horizons[1]


@pytest.fixture(scope="module")
def built():
    sections, exhibits = validation_sections(VALIDATION, "years")
    return Page("", [], sections).html(), {exhibit.name: exhibit for exhibit in exhibits}


def lines(ax):
    return {line.get_label(): line.get_xydata().T for line in ax.lines}


def edges(band, x):
    corners = np.concatenate([path.vertices for path in band.get_paths()])
    at_each = [corners[corners[:, 0] == one, 1] for one in x]
    return np.array([(heights.min(), heights.max()) for heights in at_each]).T


def test_calibration_shows_the_smooth_curve_and_its_band(built):
    exhibit, curve = built[1]["calibration"], HORIZON.calibration
    early, late = exhibit.figure.axes
    assert "fewer than 5 events" in early.texts[0].get_text()
    assert_allclose(lines(late)["Model, with 95% interval"], [curve.predicted, curve.observed])
    assert_allclose(edges(late.collections[1], curve.predicted), [curve.low, curve.high])
    assert_allclose(curve.predicted[[0, -1]], np.percentile(RISK, [1, 99]))
    assert_allclose(exhibit.table[["predicted", "observed"]].T, [curve.predicted, curve.observed])


def test_the_decision_curve_shows_the_model_beside_treating_all(built):
    plotted, observed = lines(built[1]["decision_curve"].figure.axes[1]), HORIZON.scores["observed"].value
    assert_allclose(plotted["Treat by the model"], [HORIZON.decision.thresholds, HORIZON.decision.model])
    thresholds, benefit = plotted["Treat all"]
    assert_allclose(benefit, (observed - thresholds) / (1 - thresholds))


def test_risk_groups_show_kaplan_meiers_curves_and_the_numbers_at_risk(built):
    ax = built[1]["risk_groups"].figure.axes[0]
    highest = COHORT["outcomes"].take(np.argsort(RISK)[-200:])
    fit = KaplanMeierFitter().fit(highest.time, highest.event)
    times, incidence = lines(ax)[f"Highest ({np.sort(RISK)[-200:].mean():.0%})"]
    assert_allclose(incidence, 1 - fit.predict(times), atol=1e-12)
    survival_limits = fit.confidence_interval_.loc[:5].iloc[-1].to_numpy()
    assert_allclose(edges(ax.collections[-1], [5])[:, 0], 1 - survival_limits[::-1], atol=0.002)
    assert list(ax.get_xticks()) == [0, 1, 2, 3, 4, 5]
    assert [text.get_text() for text in ax.texts[2:8]] == [str((highest.time >= t).sum()) for t in range(6)]
    assert ax.get_xlabel() == "years"


def test_the_tables_name_each_time_and_give_reasons(built):
    page, exhibits = built
    auc = exhibits["performance"].table.set_index("measure").loc["AUC"]
    assert auc["by time 5_low"] == HORIZON.scores["auc"].low
    assert np.isnan(auc["by time 0.01"])
    assert "No value at time 0.01 for the empty cells: fewer than 5 events by time 0.01." in page
    assert "b: No value at time 5" in page
    events = exhibits["subgroups"].table.query("time == '5'")["events"].tolist()
    assert events[1] == "<5"
    assert " to " in events[0]


def test_constant_predictions_leave_the_rest_of_the_page():
    sections, exhibits = validation_sections(validate(**COHORT | {"incidence": np.full((800, 1), 0.2)}))
    assert [exhibit.name for exhibit in exhibits] == ["performance", "decision_curve"]
    assert "the predictions are constant" in Page("", [], sections).html()
