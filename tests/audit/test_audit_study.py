import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_cohorts import FEATURES, as_file, audited, patients, plan_of

import survdescent
from survdescent.core.errors import InputError
from survdescent.planning.audit_design import design_of, widths_around_threshold, workload

pytestmark = pytest.mark.usefixtures("blank_figures")


def answer_in(results):
    return json.loads((results / "answer.json").read_bytes())


def page_in(results):
    return " ".join((results / "report.html").read_text().split())


def test_a_blend_is_saved_where_features_interact(tmp_path):
    dataset = as_file(patients(1000, interaction=2.0), tmp_path, group="site", by="stage")
    results = audited(dataset, tmp_path, audit={"ensemble_width": 24, "ensemble_dropout": 0.1}, ensemble=2)
    answer, model = answer_in(results), survdescent.load(results / "model")
    assert (answer["verdict"], answer["recommended"]) == ("better", model.about["label"])
    assert (model.networks.width, model.networks.dropout, model.networks.ensemble) == (24, 0.1, 2)
    assert model.about["training_rows"] == 1000
    for words in ("in 250 groups", "robust to groups", "Performance by stage", "This is not the saved model"):
        assert words in page_in(results)
    assert set(re.findall(r'href="#(.*?)"', page_in(results))) <= set(
        re.findall(r'id="(.*?)"', page_in(results))
    )

    metrics = pd.read_csv(results / "metrics.csv")
    assert not metrics.duplicated(["model", "width", "seed", "variant", "split", "metric"]).any()
    assert (metrics["value"].isna() == metrics["reason"].notna()).all()
    assert set(metrics.loc[metrics["width"].notna(), "arithmetic"]) == {"float32"}
    provenance = json.loads((results / "provenance.json").read_bytes())
    assert (provenance["format"], provenance["arithmetic"]) == (1, ["float32"])


def test_repeated_rows_of_noise_beat_nothing_once_they_are_grouped(tmp_path):
    frame = patients(150).assign(id=range(150))
    frame[FEATURES] = patients(150, seed=1)[FEATURES]
    dataset = as_file(frame.loc[frame.index.repeat(4)], tmp_path, group="id", accept=["repeated_subjects"])
    results = audited(dataset, tmp_path, audit={})
    answer = answer_in(results)
    assert (answer["verdict"], answer["recommended"]) == ("kaplan_meier_unbeaten", "Kaplan-Meier")
    assert answer["headline"].startswith("Do not rely")
    assert pd.read_csv(results / "tables/comparison.csv")["Harrell's_C"].between(0.4, 0.6).all()


def test_a_built_in_linear_scenario_shows_no_gain(tmp_path):
    results = audited({"like": "scenario_a", "continuous": 10}, tmp_path)
    assert answer_in(results)["verdict"] == "cox_as_good"
    assert "Those of the saved model" in page_in(results)


def test_few_events_and_awkward_columns_still_give_a_report(tmp_path):
    frame = patients(40).assign(
        twin=lambda frame: frame["age"], alone=[1] + [0] * 39, empty=[2.5] + [None] * 39
    )
    frame["died"] &= frame["died"].cumsum() <= 10
    frame.loc[0, "months"] = 0.0
    dataset = as_file(frame, tmp_path, features=[*FEATURES, "twin", "alone", "empty"])
    results = audited(dataset, tmp_path, audit={}, seeds=5)
    assert answer_in(results)["verdict"] in ("too_few_events", "kaplan_meier_unbeaten")
    assert "too many features, for this many events" in page_in(results)


def test_with_more_features_than_rows_no_plain_cox_model_is_compared_or_advised(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 120))).add_prefix("gene")
    frame = patients(100).join(noise)
    results = audited(
        as_file(frame, tmp_path, features=["age", *noise]), tmp_path, audit={"model": "splines"}
    )
    assert "--model cox" not in answer_in(results)["headline"]
    assert "gain_over_Shrunken_Cox_PH" in pd.read_csv(results / "tables/comparison.csv")
    assert pd.read_csv(results / "tables/importance.csv")["feature"][0] == "age"
    assert pd.read_csv(results / "tables/hazard_ratios.csv")["hazard_ratio_low"].isna().all()


def test_nothing_that_is_shared_names_a_rare_level_a_small_count_or_a_folder(tmp_path):
    frame = patients()
    frame.loc[[3, 4, 5], "stage"] = ["Erdheim-Chester", "thymus", "thymus"]
    frame.loc[[7, 8], "age"] = frame.loc[9, "months"] = np.nan
    frame.loc[10:17, "stage"] = "IV"
    results = audited(as_file(frame, tmp_path, by="stage"), tmp_path, audit={"model": "splines"})
    assert pd.read_csv(results / "tables/subgroups.csv")["rows"].str.fullmatch(r"about \d+0").all()
    for path in (path for path in results.rglob("*") if path.is_file()):
        assert not re.search(rb"Erdheim|thymus|" + re.escape(bytes(tmp_path)), path.read_bytes()), path
    page = page_in(results)
    assert "&lt;5 rows were excluded" in page
    assert "rare level" not in page
    assert "240" not in re.findall(r"\b(\d+)(?: rows| in the file)", page)
    counts = pd.read_csv(results / "tables/cohort.csv")["cohort"]
    assert not counts.str.fullmatch(r"[1-4]( \(\d+%\))?").any()
    assert counts.str.fullmatch(r"\d+ to \d+").sum() == 1


def test_entry_and_competing_events_reach_every_part(tmp_path):
    frame = patients(400)
    frame["died"] = frame["died"] + 2 * (~frame["died"] & (frame.index % 2 == 0))
    frame["entered"] = 50 + np.random.default_rng(0).uniform(0, 1, 400) * frame["months"].clip(upper=10)
    frame["months"] += 50
    dataset = as_file(frame, tmp_path, entry="entered", event_values=[1], competing_values=[2])
    results = audited(dataset, tmp_path, audit={"model": "blend"}, baselines=["random_survival_forest"])
    model, predicted = survdescent.load(results / "model"), answer_in(results)["points"]["What is predicted"]
    assert model.has_competing
    assert f"competing events, for a patient who is free of events at {model.origin:.10g} months" in predicted
    assert model.about["outcome"]["entry"] == "entered"
    assert (
        "Left out"
        in pd.read_csv(results / "tables/fitting.csv")
        .set_index("model")
        .loc["Random survival forest", "note"]
    )
    assert len(pd.read_csv(results / "tables/widths.csv").query("metric == 'ibs'")) == 6


def test_with_five_distinct_times_cox_is_calibrated_and_nothing_beats_it(tmp_path):
    frame = patients(800)
    frame = frame.assign(
        months=np.ceil(frame["months"] / 12).clip(upper=5), died=frame.eval("died and months <= 60")
    )
    results = audited(as_file(frame, tmp_path), tmp_path, audit={"model": "cox", "times": [1, 4]})
    assert answer_in(results)["verdict"] in ("cox_as_good", "inconclusive")
    ratios = pd.read_csv(results / "tables/performance.csv").set_index("measure").loc["Observed / expected"]
    np.testing.assert_allclose(ratios[["by time 1", "by time 4"]], 1, atol=0.06)


def test_the_work_shrinks_as_the_cohort_grows():
    assert [workload(rows, 20)["epochs"] for rows in (2000, 100_000)] == [250, 15]
    assert [workload(rows, 20)["seeds"] for rows in (2000, 100_000)] == [5, 3]
    assert "random_survival_forest" not in workload(100_000, 50)["baselines"]
    assert widths_around_threshold(20, 600, 2) == [4, 8, 16, 32, 64]


def test_a_small_cohort_needs_five_jobs_and_a_new_reference_repeats_no_split(tmp_path):
    dataset = as_file(patients(150), tmp_path)
    first, second = (plan_of(dataset, seeds=5, audit=audit) for audit in ({}, {"reference": {"stage": "II"}}))
    assert len(first.studies["audit"].estimate_jobs()) == 5
    assert first.studies["audit"].fold_blocks == second.studies["audit"].fold_blocks
    assert first.studies["audit"].width_blocks == second.studies["audit"].width_blocks
    assert first.studies["audit"].model_path != second.studies["audit"].model_path
    assert design_of(first.studies["audit"].study).networks == {}


@pytest.mark.parametrize(
    ("change", "study", "message"),
    [
        ({"died": np.arange(240) < 9}, {}, "has 9 events, too few to split"),
        ({}, {"audit": {"times": [1000]}}, "time 1000 is past the cohort's follow-up"),
        ({}, {"audit": {"time": [12]}}, "Did you mean 'times'"),
        ({}, {"audit": {"model": "forest"}}, "'auto', 'cox', 'splines' or 'blend'"),
        ({}, {"audit": {"reference": {"stage": "IV"}}}, "It has 'I', 'II', 'III'"),
        ({}, {"audit": {"reference": {"age": "60"}}}, "no categorical feature"),
        ({}, {"depths": [1, 2]}, "`depths` takes one value"),
        ({}, {"seeds": 1}, "at least 2"),
        ({}, {"datasets": ["trial", "gbsg2"]}, "one dataset"),
    ],
)
def test_what_cannot_be_audited_is_refused_while_planning(tmp_path, change, study, message):
    with pytest.raises(InputError, match=message):
        plan_of(as_file(patients().assign(**change), tmp_path), **study)


def test_too_many_inputs_are_refused():
    with pytest.raises(InputError, match="at most 5,000 inputs"):
        plan_of({"like": "scenario_a", "continuous": 5001})


@pytest.mark.skipif("SURVDESCENT_TEST_COHORTS" not in os.environ, reason="SURVDESCENT_TEST_COHORTS is unset")
@pytest.mark.parametrize(
    ("name", "outcome", "features", "counts"),
    [
        ("r_lung_status12.csv", ("time", "status", 2), ["age", "sex", "ph.ecog", "meal.cal"], (228, 165)),
        (
            "cbioportal_lihc_data_clinical_patient.txt",
            ("OS_MONTHS", "OS_STATUS", "1:DECEASED"),
            ["AGE", "SEX", "AJCC_PATHOLOGIC_TUMOR_STAGE"],
            (371, 131),
        ),
        ("ipec_semicolon_padded.csv", ("tempo", "status", 1), ["idade", "sexo", "tratam"], (193, 90)),
    ],
)
def test_real_files_give_a_finished_audit(tmp_path, name, outcome, features, counts):
    dataset = {
        "path": str(Path(os.environ["SURVDESCENT_TEST_COHORTS"], name).absolute()),
        "features": features,
    }
    dataset |= {"time": outcome[0], "event": outcome[1], "event_values": [outcome[2]]}
    results = audited(dataset, tmp_path, audit={"model": "splines"})
    assert "{:,} rows, {:,} events".format(*counts) in page_in(results)
