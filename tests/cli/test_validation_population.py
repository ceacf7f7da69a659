"""`predict` and `evaluate` score every row or reject the file, and say which rows they describe."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from made_up_cohorts import as_file, audited
from made_up_cohorts import patients as simulate_patients
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import survdescent as sd
from survdescent.cli import app
from survdescent.core.errors import InputError
from survdescent.estimators.arguments import cohort_from
from survdescent.estimators.training_overlap import CohortFingerprint

FEATURES = ["age", "stage", "grade", "marker"]
OUTCOME = ["time", "event"]


def simulate_cohort(seed, row_count=600):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.uniform(30, 85, row_count).round(),
            "stage": rng.choice(["I", "II", "III"], row_count),
            "grade": rng.integers(2, size=row_count),
            "marker": rng.uniform(0, 200, row_count).round(1),
            "year": rng.integers(2000, 2016, row_count),
        }
    )
    hazard = 0.05 * np.exp(0.03 * (frame.age - 60) + 1.2 * (frame.stage == "III") + 0.4 * frame.grade)
    event_time = rng.exponential(1 / hazard)
    censoring_time = 2017 - frame.year - rng.random(row_count)
    return frame.assign(time=np.minimum(event_time, censoring_time), event=1 * (event_time <= censoring_time))


DEVELOPMENT = simulate_cohort(0)
VALIDATION = simulate_cohort(1)


@pytest.fixture
def run_command(tmp_path):
    """By default the model is a Cox fit to `DEVELOPMENT`."""

    def invoke(command, frame, *arguments, model=None):
        (model or sd.CoxPH().fit(DEVELOPMENT[FEATURES], DEVELOPMENT[OUTCOME])).save(tmp_path / "model")
        frame.to_csv(tmp_path / "rows.csv", index=False)
        outcome = ["--time", "time", "--event", "event"] if command == "evaluate" else []
        words = [command, tmp_path / "model", tmp_path / "rows.csv", "--times", 5, *outcome, *arguments]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    return invoke


def read_predictions(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str, "note": str}).fillna({"note": ""})


@pytest.mark.parametrize(
    ("feature", "value", "check"), [("grade", 2, "feature_range"), ("stage", "IIIA", "unseen_level")]
)
def test_evaluate_rejects_unseen_values_or_scores_every_row(run_command, feature, value, check):
    is_changed = VALIDATION.stage == "III"
    frame = VALIDATION.assign(**{feature: VALIDATION[feature].mask(is_changed, value)})
    counts = f"{is_changed.sum()} of 600 rows, with {frame.event[is_changed].sum()} events"
    with pytest.raises(InputError, match=f"{counts}, .*'{feature}'.*: '?{value}.*--accept {check}"):
        run_command("evaluate", frame)
    (risks,) = json.loads(run_command("evaluate", frame, "--accept", check, "--json"))["risks"]
    assert (risks["rows"], risks["events"]) == (600, frame.event[frame.time <= 5].sum())


@pytest.mark.parametrize("feature", ["age", "marker"], ids=["outside the range", "inside the range"])
def test_evaluate_rejects_feature_in_another_unit(run_command, feature):
    with pytest.raises(InputError, match=f"'{feature}'.*unit"):
        run_command("evaluate", VALIDATION.assign(**{feature: VALIDATION[feature] / 10}))


def test_evaluate_scores_older_cohort_empty_rows_and_isolated_far_value(run_command):
    frame = VALIDATION.assign(age=VALIDATION.age + 8).astype({"grade": float})
    frame.loc[:2, FEATURES] = np.nan
    frame.loc[3, "marker"] = 700
    text = run_command("evaluate", frame)
    assert "on 600 rows" in text
    assert "marker was far outside the training data, and was scored as it is (1 rows)" in text
    assert (
        f"age was outside the model's range, and was scored as it is ({(frame.age > 85).sum()} rows)" in text
    )


def test_predict_blanks_unseen_level_and_notes_extrapolation(run_command):
    frame = pd.DataFrame(
        {"id": ["-5", "+1.5e3", "-5+A1", "x"], "age": [60, 60, 2, 130], "stage": ["I", "IIIA", "I", "I"]}
    )
    printed = read_predictions(run_command("predict", frame.assign(grade=0, marker=50), "--id", "id"))
    assert printed.id.tolist() == ["-5", "+1.5e3", "'-5+A1", "x"]
    assert printed.survival_5.isna().tolist() == [False, True, False, False]
    assert printed.note.tolist() == [
        "",
        "no prediction: stage = 'IIIA' is an unseen level",
        "age = 2 is outside the model's range of 30 to 85",
        "age = 130 is outside the model's range of 30 to 85",
    ]


def test_headline_names_the_scored_rows_under_staggered_entry(run_command, tmp_path):
    model = sd.CoxPH().fit(DEVELOPMENT[[*FEATURES, "year"]], DEVELOPMENT[OUTCOME])
    arguments = ("evaluate", VALIDATION, "--times", 10)
    (risks,) = json.loads(run_command(*arguments, "--json", model=model))["risks"]
    kaplan_meier = sd.KaplanMeier().fit(VALIDATION[FEATURES], VALIDATION[OUTCOME])
    expected_risk = kaplan_meier.predict_incidence(VALIDATION.head(1), [10]).iloc[0, 0]
    assert risks["cohort_observed"] == pytest.approx(expected_risk)
    assert risks["rows"] + risks["left_out"] == 600
    assert risks["events"] + risks["left_out_events"] == VALIDATION.event[VALIDATION.time <= 10].sum()

    text = " ".join(run_command(*arguments, "--out", tmp_path / "page", model=model).split())
    for output in (text, (tmp_path / "page/report.html").read_text().partition("Who was studied</h2>")[0]):
        assert f"describe only {risks['rows']} of the 600 rows" in output
        assert f"other {risks['left_out']} rows, with {risks['left_out_events']} events" in output
        assert "judged by year: median 200" in output
    assert "Every row of the file was used" not in (tmp_path / "page/report.html").read_text()
    assert f"observed risk is {expected_risk:.3f}" in text

    (risks,) = json.loads(run_command(*arguments, "--kaplan-meier-weights", "--json", model=model))["risks"]
    assert (risks["rows"], risks["observed"]) == (600, pytest.approx(expected_risk))


@pytest.mark.parametrize("kaplan_meier_weights", [False, True])
def test_audit_takes_kaplan_meier_weights(kaplan_meier_weights, tmp_path):
    dataset = as_file(DEVELOPMENT, tmp_path, time="time", event="event", features=["age", "stage", "year"])
    settings = {"model": "splines", "times": [10], "kaplan_meier_weights": kaplan_meier_weights}
    headline = json.loads((audited(dataset, tmp_path, audit=settings) / "answer.json").read_text())[
        "headline"
    ]
    assert ("of the 600 rows" in headline) != kaplan_meier_weights


@pytest.mark.parametrize("has_competing", [False, True])
def test_predictions_are_conditional_on_entry(run_command, has_competing):
    entry = np.random.default_rng(2).uniform(0.5, 4, 600)
    y = DEVELOPMENT[OUTCOME].assign(time=DEVELOPMENT.time + entry, entry=entry)
    if has_competing:
        y["competing"] = (y.event == 0) & (y.index % 3 == 0)
    model = sd.CoxPH().fit(DEVELOPMENT[FEATURES], y)
    rows = VALIDATION.loc[[0] * 4, FEATURES].reset_index(drop=True)
    survival, incidence = (
        method(rows, [3, 5]).iloc[0].to_numpy()
        for method in (model.predict_survival, model.predict_incidence)
    )
    expected_survival = [survival[1], survival[1] / survival[0], np.nan, np.nan]
    expected_incidence = [incidence[1], (incidence[1] - incidence[0]) / survival[0], np.nan, np.nan]

    entries = [0.1, 3, 6, np.nan]
    assert_allclose(model.predict_survival(rows.assign(entry=entries), [5]).survival_5, expected_survival)
    assert_allclose(model.predict_incidence(rows.assign(entry=entries), [5]).incidence_5, expected_incidence)
    assert_allclose(model.predict_survival(rows, [5], landmark=3), expected_survival[1])
    entrants = rows.assign(entry=entries)
    assert_allclose(model.predict_survival(entrants.set_index("entry"), [5]).survival_5, expected_survival)
    assert_allclose([step(5) for step in model.predict_survival_function(entrants)], expected_survival, 0.02)
    for name, options in (("entry", ()), ("enrolled", ("--entry", "enrolled"))):
        printed = read_predictions(
            run_command("predict", rows.assign(**{name: entries}), *options, model=model)
        )
        assert_allclose(printed.survival_5, expected_survival)
        assert (printed.note != "").tolist() == [True, False, True, True]
        if has_competing:
            assert_allclose(printed.incidence_5, expected_incidence)


def test_evaluate_uses_the_entry_column_of_a_python_model(run_command):
    entry = np.random.default_rng(2).uniform(0, 2, 600) * (VALIDATION.index % 2)
    cohort = VALIDATION.assign(time=VALIDATION.time + entry, entry=entry)
    model = sd.CoxPH().fit(cohort[FEATURES], cohort[[*OUTCOME, "entry"]])
    expected = run_command("evaluate", cohort, "--entry", "entry", model=model)
    assert run_command("evaluate", cohort, model=model) == expected
    with pytest.raises(InputError, match="no column 'entry' of entry times"):
        run_command("evaluate", cohort.drop(columns="entry"), model=model)


def test_evaluate_counts_events_before_the_origin(run_command):
    y = DEVELOPMENT[OUTCOME].assign(time=DEVELOPMENT.time + 2, entry=2)
    model = sd.CoxPH().fit(DEVELOPMENT[FEATURES], y)
    summary = json.loads(run_command("evaluate", VALIDATION, "--entry", "", "--json", model=model))
    is_early = VALIDATION.time <= 2
    assert (summary["dropped"], summary["events_before_origin"]) == (
        is_early.sum(),
        VALIDATION.event[is_early].sum(),
    )


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (DEVELOPMENT.sample(frac=1, random_state=0), "identical"),
        (DEVELOPMENT.head(300), "partial"),
        (pd.concat([VALIDATION, DEVELOPMENT]), "partial"),
        (VALIDATION, "none"),
    ],
)
def test_evaluate_reports_training_rows_as_apparent_performance(run_command, frame, expected):
    summary = json.loads(run_command("evaluate", frame, "--json"))
    assert summary["training_overlap"] == expected
    assert summary["title"].startswith("Apparent performance") == (expected != "none")


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_independent_cohorts_with_coarse_values_do_not_overlap(decimals):
    frames = [simulate_cohort(seed).round({"time": decimals}) for seed in range(12)]
    training, *others = (cohort_from(frame[["grade"]], frame[OUTCOME], accept=["all"]) for frame in frames)
    assert set(map(CohortFingerprint.from_cohort(training).find_overlap, others)) == {"none"}


def test_audited_model_scores_rare_levels_of_its_development_file(tmp_path):
    frame = simulate_patients()
    frame.loc[[3, 50, 90], "stage"] = ["V", "IV", "IV"]
    dataset = as_file(frame, tmp_path)
    model_directory = audited(dataset, tmp_path) / "model"
    words = ["evaluate", str(model_directory), dataset["path"], "--out", str(tmp_path / "page")]
    for _ in range(2):
        result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert "on 240 rows" in result.stdout
    assert "not seen" not in result.stdout
    assert "<title>Apparent performance" in (tmp_path / "page/report.html").read_text()


def test_evaluate_takes_subject_and_where(run_command):
    last_visits = VALIDATION.assign(patient=VALIDATION.index, endpoint="OS")
    first_visits = last_visits.assign(time=last_visits.time / 2, event=0)
    frame = pd.concat([first_visits, last_visits, last_visits.assign(endpoint="PFS", event=1)])
    reduced = run_command("evaluate", frame, "--subject", "patient", "--where", "endpoint=OS", "--json")
    assert json.loads(reduced)["risks"] == json.loads(run_command("evaluate", VALIDATION, "--json"))["risks"]
