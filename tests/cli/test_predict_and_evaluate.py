import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import survdescent as sd
from survdescent.audit import outside_cohort
from survdescent.audit.case_mix import case_mix
from survdescent.cli import app
from survdescent.core.errors import InputError
from survdescent.data.cohort_file import read_cohort

FORMAT_1 = Path(__file__).parents[1] / "estimators/format_1/blend/model"
FEATURES, TIMES = ["age", "sex", "size_mm"], [12.0, 36.0]
MEASURES = ("observed_expected", "ici", "uno_c", "auc", "brier", "scaled_brier")


def patients(rows, seed, hazard=1.0, longest=80, other=None):
    """`other` is the status of a competing event."""
    random = np.random.default_rng(seed)
    age, size, sex = (
        random.normal(64, 10, rows).round(),
        random.integers(8, 50, rows),
        random.integers(2, size=rows),
    )
    score = 0.05 * (age - 64) + 0.03 * (size - 28) + 0.3 * sex
    ends = [random.uniform(3, longest, rows), 45 * random.exponential(size=rows) / np.exp(score) / hazard]
    ends += [random.exponential(60, rows)] if other else []
    features = {"patient_id": [f"P{row:04d}" for row in range(rows)], "age": age, "size_mm": size}
    return pd.DataFrame(features).assign(
        sex=np.array(["F", "M"])[sex],
        months=np.min(ends, axis=0).round(2) + 0.01,
        status=np.array(["Alive", "Dead", other])[np.argmin(ends, axis=0)],
    )


def saved(frame, folder, **reading):
    """A Cox model, with what an audit keeps beside it."""
    frame.to_csv(folder / "train.csv", index=False)
    keys = {"time": "months", "event": "status", "event_values": ["Dead"], "features": FEATURES} | reading
    cohort = read_cohort(folder / "train.csv", **keys)
    model = sd.CoxPH().fit_cohort(cohort, TIMES)
    model.about.update(times=TIMES, outcome=cohort.record.reading, case_mix=case_mix(cohort))
    model.save(folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(patients(500, 0), tmp_path_factory.mktemp("developed"))


@pytest.fixture
def run(model, tmp_path):
    def invoke(command, rows, *arguments, model=model):
        file = tmp_path / "new.csv"
        file.write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
        return CliRunner().invoke(
            app, list(map(str, [command, model, file, *arguments])), catch_exceptions=False
        )

    return invoke


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"note": str}).fillna({"note": ""})


def scores(run, rows, *arguments, **options):
    return json.loads(run("evaluate", rows, "--json", *arguments, **options).stdout)


def test_impossible_and_empty_rows_are_left_blank_with_their_reason(run):
    rows = "patient_id,age,sex,size_mm\nA,64,F,25\nB,64,F,999\nC,23376,F,25\nD,,,\nE,64,,25\n"
    result = run("predict", rows, "--id", "patient_id")
    printed = table(result).set_index("patient_id")
    assert list(printed) == ["survival_12", "survival_36", "risk", "note"]
    assert list(printed.dropna().index) == ["A", "E"]
    assert printed.loc[["B", "C", "D"], "survival_12":"risk"].isna().all(axis=None)
    notes = {
        "B": "size_mm = 999",
        "C": "age = 23376",
        "D": "no value",
        "E": "sex is missing and was filled in",
    }
    assert all(note in printed.note[row] for row, note in notes.items())
    assert printed.note["A"] == ""
    assert "3 of 5 rows have no prediction" in result.stderr


def test_a_blank_row_keeps_its_place(run, model):
    printed = table(run("predict", "age,sex,size_mm\n50,M,20\n,,\n70,F,30\n"))
    rows = pd.DataFrame({"age": [50, 70], "sex": ["M", "F"], "size_mm": [20, 30]})
    assert list(printed.risk.isna()) == [False, True, False]
    np.testing.assert_allclose(printed.iloc[[0, 2], :2], sd.load(model).predict_survival(rows, TIMES))


def test_an_identifier_stays_text_and_an_unseen_level_or_a_code_is_noted(run):
    rows = "id,age,sex,size_mm\n007,50,X,20\n=cmd(),60,F,999\n"
    result = run(
        "predict", rows, "--id", "ID", "--times", "12,0.5", "--missing", "999", "--accept", "unseen_level"
    )
    header, first, second = result.stdout.splitlines()
    assert header == "id,survival_12,survival_0.5,risk,note"
    assert first.startswith("007,0.")
    assert "unseen level" in first
    assert second.startswith("'=cmd(),0.")
    assert "2 of 2 rows have a prediction with a caveat" in result.stderr


def test_chunks_change_nothing(run, monkeypatch):
    rows = patients(250, 1)
    rows.loc[100:199, "age"] = np.nan
    rows.loc[:4, "age"] = 999
    accept = ("--accept", "feature_range")
    whole = table(run("predict", rows, "--id", "patient_id")), scores(run, rows, *accept)
    monkeypatch.setattr(outside_cohort, "_CHUNK_ROWS", 5)
    pd.testing.assert_frame_equal(table(run("predict", rows, "--id", "patient_id")), whole[0])
    assert scores(run, rows, *accept)["metrics"] == pytest.approx(whole[1]["metrics"])


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_horizon_needs_enough_of_the_models_subjects(run, model, command):
    with pytest.raises(InputError, match="Fewer than 5 of the model's subjects"):
        run(command, patients(50, 1), "--times", sd.load(model).follow_up)
    with pytest.raises(InputError, match="past the cohort's follow-up"):
        run(command, patients(50, 1), "--times", 500)


def test_evaluate_gives_each_measure_at_each_time(run):
    rows = patients(1500, 2)
    found = scores(run, rows)
    assert (found["rows"], found["events"], found["dropped"]) == (1500, (rows.status == "Dead").sum(), 0)
    assert found["metrics"]["harrell_c"] > 0.62
    assert found["metrics"]["ibs"] < found["metrics"]["kaplan_meier_ibs"]
    assert [risk["time"] for risk in found["risks"]] == TIMES
    for risk in found["risks"]:
        assert risk["events"] == ((rows.status == "Dead") & (rows.months <= risk["time"])).sum()
        assert risk["low"] < risk["observed"] < risk["high"]
        assert risk["observed_expected"] == pytest.approx(risk["observed"] / risk["predicted"])
        assert risk["observed_expected"] == pytest.approx(1, abs=0.12)
        assert all(risk[f"{name}_low"] <= risk[name] < risk[f"{name}_high"] for name in MEASURES)
    assert (found["grid"]["horizon"], found["metrics"]["ici"]) == (36, found["risks"][1]["ici"])
    assert f"{found['risks'][1]['auc']:.4f} (" in run("evaluate", rows).stdout


@pytest.mark.parametrize("factor", [30.4, 7, 4.35, 1 / 12, 1 / 30.4])
def test_another_unit_of_time_is_refused(run, factor):
    rows = patients(150, 3).eval(f"months = months * {factor}")
    with pytest.raises(InputError, match=r"the unit of time differs.*--accept time_unit"):
        run("evaluate", rows)
    assert scores(run, rows, "--accept", "time_unit")["rows"] == 150


@pytest.mark.parametrize("differences", [{"hazard": 0.2}, {"hazard": 4}, {"longest": 8}, {"longest": 600}])
def test_another_risk_or_length_of_follow_up_is_no_other_unit(run, model, differences):
    rows = patients(600, 4, **differences)
    found, dead = scores(run, rows), rows[rows.status == "Dead"]
    assert found["events"] == (dead.months <= sd.load(model).follow_up).sum()
    assert found["events"] + found["events_after_follow_up"] == len(dead)


def test_a_status_that_the_model_never_saw_is_refused_until_it_has_a_role(run):
    rows = patients(200, 5)
    events = (rows.status == "Dead").sum()
    rows.loc[(rows.status == "Dead") & (rows.index % 2 == 0), "status"] = "Dead of disease"
    with pytest.raises(InputError, match="Dead of disease"):
        run("evaluate", rows)
    assert scores(run, rows, "--event-value", "Dead of disease")["events"] == events


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"age": np.nan}, "'age' has no value"),
        ({"sex": "unheard of"}, "'sex' has no value that the model knows, such as 'F'"),
        ({"age": lambda rows: rows.age * 365}, "'age' lie outside.*unit"),
    ],
)
def test_an_empty_feature_or_one_in_another_unit_is_refused(run, change, message):
    with pytest.raises(InputError, match=message):
        run("evaluate", patients(100, 6).assign(**change))


def test_evaluate_rejects_far_values_until_they_are_declared_missing(run):
    rows = patients(200, 7)
    is_coded = rows.index < 3
    event_count = (rows.status[is_coded] == "Dead").sum()
    coded = rows.assign(size_mm=rows.size_mm.mask(is_coded, 999))
    with pytest.raises(InputError, match=f"3 of 200 rows, with {event_count} events, .*'size_mm'.*: 999"):
        run("evaluate", coded)
    summary = scores(run, coded, "--missing", "size_mm=999")
    assert (summary["rows"], summary["dropped"]) == (200, 0)
    assert summary["risks"] == scores(run, rows.assign(size_mm=rows.size_mm.mask(is_coded)))["risks"]


def test_too_few_rows_give_reasons(run):
    assert "none: fewer than 5 events by time" in run("evaluate", patients(6, 8)).stdout


def test_competing_events_and_late_entry_pass_through_both_commands(run, tmp_path):
    def late(rows, seed):
        entry = np.random.default_rng(seed).uniform(2, 10, rows).round(1)
        return patients(rows, seed, other="Transplant").assign(entered=entry).query("entered < months")

    both = saved(late(2500, 9), tmp_path, entry="entered", competing_values=["Transplant"])
    result = run("predict", patients(20, 10), model=both)
    printed = table(result)
    assert list(printed)[2:] == ["risk", "incidence_12", "incidence_36", "note"]
    assert (printed.survival_36 + printed.incidence_36).between(0.5, 0.95).all()
    assert "free of events at time 2" in result.stderr
    found = scores(run, late(2500, 11), model=both)
    assert found["competing"] > 400
    assert found["origin"] >= 2
    assert found["risks"][1]["observed_expected"] == pytest.approx(1, abs=0.1)
    assert "no competing event" in run("evaluate", patients(300, 12), "--entry", "", model=both).stderr


def test_a_model_from_python_or_of_format_1_is_evaluated(run, tmp_path):
    rows = patients(300, 13)
    y = pd.DataFrame({"time": rows.months, "event": rows.status == "Dead"})
    sd.CoxPH().fit(rows[FEATURES], y).save(tmp_path / "python")
    with pytest.raises(InputError, match="--time and --event"):
        run("evaluate", rows, model=tmp_path / "python")
    with pytest.raises(InputError, match="--times"):
        run("predict", rows, model=tmp_path / "python")
    outcome = ["--time", "months", "--event", "status", "--event-value", "Dead"]
    assert scores(run, rows, *outcome, model=tmp_path / "python")["metrics"]["harrell_c"] > 0.6
    rows = rows.assign(dose=0.1, marker=0.2, stage="II", died=y.event)
    assert scores(run, rows, "--out", tmp_path / "page", model=FORMAT_1)["metrics"]["harrell_c"] > 0.55
    assert "without a description of its development cohort" in (tmp_path / "page/report.html").read_text()


def test_the_page_sets_the_cohorts_side_by_side_and_can_be_shared(run, tmp_path):
    rows = patients(400, 14, hazard=2).assign(site=["<b>north</b>", "south"] * 199 + ["Smith's ward"] * 2)
    rows.loc[:2, "age"] = np.nan
    found = scores(run, rows, "--by", "site", "--out", tmp_path / "page")
    page = (tmp_path / "page/report.html").read_text()
    mix = pd.read_csv(tmp_path / "page/tables/case_mix.csv")
    assert list(mix.iloc[0])[2:] == ["500", "400"]
    assert "The risks are too low overall." in page
    assert f"{found['risks'][1]['uno_c']:.3f} (" in page
    assert "&lt;b&gt;north" in page
    assert set(pd.read_csv(tmp_path / "page/tables/subgroups.csv")["rows"]) == {"about 200"}
    assert "age was missing, and was filled in (&lt;5 rows)" in page
    assert not any(text in page for text in ("<b>north", "Smith", str(tmp_path)))
    assert len(list(tmp_path.glob("page/figures/*.pdf"))) == 3


def test_the_page_replaces_no_file_of_the_users(run, tmp_path):
    rows, out = patients(12, 15), tmp_path / "page"
    (out / "tables").mkdir(parents=True)
    (out / "report.html").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        run("evaluate", rows, "--out", out)
    (out / "report.html").rename(out / "tables/performance.csv")
    for _ in range(2):
        run("evaluate", rows, "--out", out)
    assert [path.read_text() for path in out.rglob("*.kept-*")] == ["mine"]
    assert "Nothing can be said" in (out / "report.html").read_text()
