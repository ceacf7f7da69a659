"""What the report says of the saved model is true of that model."""

import math
import re
from dataclasses import replace
from functools import cache
from html import unescape

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from made_up_cohorts import FEATURES, as_file, audited, cohort_of, patients

import survdescent
from survdescent.audit.comparison import comparison_exhibit
from survdescent.audit.contents import Contents
from survdescent.audit.cross_validation import cross_validate
from survdescent.audit.design import Design
from survdescent.audit.equation import equation_text
from survdescent.audit.exhibits import readable
from survdescent.audit.final_model import fit_final_model
from survdescent.audit.findings import Findings
from survdescent.audit.hazard_ratios import likelihood_ratio, ratio_table
from survdescent.audit.model_section import effects_exhibit, importance_exhibit
from survdescent.audit.ratio_section import ratio_section
from survdescent.audit.sample_size import highest_r_squared, rows_for_overall_risk, rows_for_shrinkage
from survdescent.audit.trial import Trial
from survdescent.audit.width_curves import width_exhibit
from survdescent.audit.width_sweep import sweep_widths
from survdescent.core.recipe import Recipe
from survdescent.estimators.cox import CoxPH


def worked_out(equation, patient, fills):
    """Every quantity that the equation names, with pencil and paper."""
    known = {name: float(fills[name]) if pd.isna(v) else v for name, v in patient.items() if name != "stage"}

    def bracket(found):
        value = patient[found[1]]
        return str(int(pd.isna(value) if found[2] == "missing" else value == found[2]))

    for line in re.sub(r"\n +", " ", equation).replace("^", "**").split("\n"):
        if line:
            name, formula = line.split(" = ", 1)
            known[name] = eval(re.sub(r"\[(\w+) is (\w+)\]", bracket, formula), vars(math) | known)
    return known


def tables_on(page):
    rows = [re.findall(r"<t[dh].*?>(.*?)</t", row) for row in re.findall(r"<tr>(.*?)</tr>", page)]
    return [[unescape(cell) for cell in row] for row in rows]


@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("competing", [False, True])
def test_a_risk_worked_out_from_the_printed_page_is_the_saved_models(tmp_path, competing):
    frame = patients(300, curvature=1.0)
    other = ~frame["died"] & (frame.index % 2 == 0) & competing
    frame["died"] = frame["died"] + 2 * other
    roles = {"event_values": [1], "competing_values": [2]} if competing else {}
    results = audited(
        as_file(frame, tmp_path, **roles), tmp_path, audit={"model": "splines", "times": [12, 30]}
    )
    page = (results / "report.html").read_text()
    equation, cells = unescape(re.search(r"<pre>(u1 =.*?)</pre>", page, re.S)[1]), tables_on(page)
    fills = dict(cells[cells.index(["feature", "a missing value is taken as"]) + 1 :][:4])
    expected = survdescent.load(results / "model").predict_incidence(frame.head(25), [12, 30])
    for row, patient in frame[FEATURES].head(25).iterrows():
        known = worked_out(equation, patient, fills)
        risks = summed_over_time(known, cells) if competing else [known["risk(12)"], known["risk(30)"]]
        assert risks == pytest.approx(expected.loc[row].tolist(), abs=1e-3)


def summed_over_time(known, cells):
    start = cells.index(["time", "H", "H competing"]) + 1
    baseline = np.array(cells[start : [row[0] for row in cells].index("30", start) + 1], dtype=float)
    risk, free, risks = 0.0, 1.0, {}
    for time, (own, other) in zip(baseline[1:, 0], np.diff(baseline[:, 1:], axis=0), strict=True):
        a, b = own * math.exp(known["score"]), other * math.exp(known["score_competing"])
        risk += free * a / (a + b) * (1 - math.exp(-a - b)) if a + b else 0
        free, risks[time] = free * math.exp(-a - b), risk
    return [risks[12], risks[30]]


@pytest.mark.parametrize("settings", [{}, {"shrink": True, "splines": True}])
def test_plain_and_shrunken_equations_are_exact_too(settings):
    frame = patients(300, curvature=1.0)
    model = CoxPH(**settings).fit_cohort(cohort_of(frame), [12])
    fills = {coding.name: coding.fill for coding in model.codings_}
    rows = frame[FEATURES].head(25)
    risks = [worked_out(equation_text(model, [12]), row, fills)["risk(12)"] for _, row in rows.iterrows()]
    np.testing.assert_allclose(risks, model.predict_incidence(rows, [12]).iloc[:, 0], atol=1e-5)


def test_hazard_ratios_are_lifelines_in_each_features_own_unit_against_the_chosen_level():
    frame = patients(400)
    cohort = cohort_of(frame, ["age", "stage"])
    model = CoxPH(reference={"stage": "II"}).fit_cohort(cohort)
    coded = pd.get_dummies(frame[["age", "stage", "months", "died"]]).drop(columns="stage_II")
    fitter = CoxPHFitter().fit(coded, "months", "died")
    table = ratio_table(model, cohort)
    assert table["comparison"].tolist() == ["per 1", "I against II", "III against II"]
    expected = fitter.summary[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]
    np.testing.assert_allclose(table.filter(like="hazard_ratio"), expected, rtol=1e-4)
    assert likelihood_ratio(model, cohort) == pytest.approx(fitter.log_likelihood_ratio_test().test_statistic)


def test_a_curves_ratio_compares_the_quartiles():
    frame = patients(400)
    cohort = cohort_of(frame, ["age"])
    model = CoxPH(splines=True).fit_cohort(cohort)
    (line,) = ratio_table(model, cohort).itertuples()
    high, low = map(float, re.findall(r"[\d.]+", line.comparison))
    assert [low, high] == pytest.approx(frame["age"].quantile([0.25, 0.75]).tolist(), abs=0.01)
    assert line.hazard_ratio == pytest.approx(
        np.exp(np.diff(model.predict(pd.DataFrame({"age": [low, high]}))))
    )
    assert line.hazard_ratio_low < np.exp(0.08 * (high - low)) < line.hazard_ratio_high


def test_sample_sizes_are_those_of_riley_and_others_worked_example():
    highest = highest_r_squared(0.065 * 2.07)
    assert rows_for_shrinkage(30, 0.051, 0.9) == 5143
    assert rows_for_shrinkage(30, 0.051, 0.051 / (0.051 + 0.05 * highest)) == pytest.approx(1039, abs=1)
    error = math.sqrt(0.065 / (2.07 * rows_for_overall_risk(0.065, 2.07, 2)))
    margin = math.exp(-2 * (0.065 - 1.96 * error)) - math.exp(-2 * 0.065)
    assert margin == pytest.approx(0.05, abs=3e-4)


@cache
def contents():
    trial = Trial(cohort_of(patients(400)), Design("splines", 3, [24]))
    records = [record for split in range(3) for record in cross_validate(trial, split)]
    records += sweep_widths(
        trial, range(3), [Recipe("deepsurv", width, 10, kept_epochs=3) for width in (2, 4)]
    )
    settings = {"settings": {"depths": [2], "epochs": 10}}
    return Contents(Findings(trial, records), fit_final_model(trial), settings)


def intervals_drawn(exhibit):
    """By label: the point, and the ends of its line."""
    (ax,) = exhibit.figure.axes
    lines, points = ax.collections
    drawn = zip(ax.get_yticklabels(), points.get_offsets(), lines.get_segments(), strict=True)
    return {label.get_text(): [point[0], *line[:, 0]] for label, point, line in drawn}


def test_importance_finds_the_features_that_matter_and_is_drawn_as_tabulated():
    exhibit = importance_exhibit(contents())
    drawn = intervals_drawn(exhibit)
    assert drawn == {name: list(values) for name, *values in exhibit.table.itertuples(index=False)}
    assert list(drawn)[:2] == ["age", "stage"]
    assert drawn["age"][1] > 0.01 > max(drawn["dose"][2], drawn["marker"][2])


def test_effects_are_the_saved_models_mean_risks(tmp_path):
    for name, content in contents().saved.files.items():
        (tmp_path / name).write_bytes(content)
    model, frame = survdescent.load(tmp_path), patients(400)
    axes = effects_exhibit(contents(), importance_exhibit(contents()).table).figure.axes
    age, stage = axes[:2]
    assert [ax.get_title("left") for ax in (age, stage)] == ["age", "stage"]
    points = [({"age": x}, y) for x, y in age.lines[0].get_xydata()]
    points += zip(
        ({"stage": t.get_text()} for t in stage.get_xticklabels()), stage.lines[0].get_ydata(), strict=True
    )
    for change, drawn in points:
        assert drawn == pytest.approx(
            model.predict_incidence(frame.assign(**change), [24]).mean().item(), abs=0.015
        )


def test_the_comparison_draws_paired_differences_from_cox():
    errors = {}
    for record in contents().findings.records:
        errors.setdefault(record.name.label, []).extend(record.arrays["errors"])
    drawn = intervals_drawn(comparison_exhibit(contents()))
    assert list(drawn) == ["The saved model", "Shrunken Cox PH"]
    for label, values in drawn.items():
        gains = np.subtract(errors["Cox PH"], errors[label])
        margin = 1.966 * gains.std(ddof=1) / 20
        assert values == pytest.approx(gains.mean() + np.array([0, -margin, margin]), abs=1e-6)


def test_the_width_curves_draw_each_networks_mean_over_splits():
    scores = pd.DataFrame([r.name._asdict() | r.scores for r in contents().findings.records])
    means = scores.groupby(["model", "variant", "width"]).mean()
    for ax, metric in zip(width_exhibit(contents()).figure.axes, ["ibs", "harrell_c"], strict=True):
        lines = {line.get_label(): line for line in ax.lines}
        for label, variant in [("Last epoch", "final"), ("Early stopped", "early_stopped")]:
            np.testing.assert_allclose(
                lines[label].get_xydata(), means.loc["deepsurv", variant][metric].reset_index()
            )
        assert lines["Cox PH"].get_ydata()[0] == pytest.approx(means.loc["cox_ph", metric].item())


def test_a_saved_model_does_not_give_away_a_few_censored_rows():
    cohort = cohort_of(patients(60).assign(died=np.arange(60) > 1))
    described = fit_final_model(Trial(cohort, Design("blend"))).files["model.json"].decode()
    assert set(re.findall(r'"events": (.*?),?\n', described)) == {'"56 to 59"'}


def test_a_ratio_near_1_keeps_digits_that_say_something():
    table = pd.DataFrame(
        [
            ("pgr", "per 1", 0.99964, 0.99941, 0.99988, 0.003, ""),
            ("arm", "per 1", 1.7031, 1.237, 2.344, 1e-5, ""),
        ],
        columns=contents().saved.tables["hazard_ratios"].columns,
    )
    saved = replace(contents().saved, tables=contents().saved.tables | {"hazard_ratios": table})
    ratios = ratio_section(replace(contents(), saved=saved))[1][0]
    assert readable(ratios.table, ratios.form).iloc[:, 2:].to_numpy().tolist() == [
        ["0.99964 (0.99941 to 0.99988)", "0.003"],
        ["1.70 (1.24 to 2.34)", "<0.001"],
    ]
