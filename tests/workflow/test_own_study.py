"""One study with a user's loss, a cohort file, entry and a competing event, run once and exported."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sksurv.metrics import concordance_index_censored
from typer.testing import CliRunner

import survdescent as sd
from survdescent.cli import app
from survdescent.config.bundle import BUNDLE
from survdescent.core.errors import InputError

PLUGIN = "my_losses.py:Exponential"
SETTINGS = {
    "datasets": {
        "trial": {"path": "trial.csv", "time": "months", "event": "died", "features": ["age", "arm"]},
        "late": {"like": "scenario_a", "rows": 200, "competing": 0.2, "delayed_entry": 0.5},
    },
    "studies": {
        "mine": {
            "grids": [
                {"datasets": ["trial"], "models": ["nnet_survival", PLUGIN], "keep_weights": True},
                {"datasets": ["late"]},
                {"datasets": ["late"], "precision": "bfloat16"},
            ],
            "widths": [3],
            "seeds": 2,
            "epochs": 10,
            "kept_epochs": 3,
            "intervals": 4,
            "baselines": ["cox_ph", "random_survival_forest"],
            "metrics": [],
            "figures": ["discrimination"],
            "tables": [],
        }
    },
}


def survdescent(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The settings, the loss and the cohort lie together, and the run is in another folder."""
    folder, random = tmp_path_factory.mktemp("own"), np.random.default_rng(0)
    trial = pd.DataFrame({"age": random.normal(60, 9, 120).round(), "arm": random.choice(list("abc"), 120)})
    trial["months"] = (random.exponential(20, 120) * np.exp((60 - trial.age) / 20) + 0.1).round(2)
    trial["died"] = (random.random(120) < 0.7).astype(int)
    trial.loc[[3, 50], "months"] = np.nan
    trial.to_csv(folder / "trial.csv", index=False)
    shutil.copy(BUNDLE / "tests/my_losses.py", folder)
    (folder / "settings.yaml").write_text(yaml.safe_dump(SETTINGS))
    command = [Path(sys.executable).with_name("survdescent"), "run", "--configfile=settings.yaml"]
    run = subprocess.run(
        [*command, "--directory=run", "--cores=1", "--quiet=all"], cwd=folder, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout + run.stderr) == (0, "")
    survdescent("export", folder / "run", "--study", "mine", "--out", folder / "out", "--times", "1,40")
    return folder


@pytest.fixture(scope="module")
def metrics(folder):
    return pd.read_csv(folder / "run/results/mine/metrics.csv")


@pytest.fixture(scope="module")
def predictions(folder):
    return pd.read_parquet(folder / "out/predictions.parquet")


def test_the_users_loss_is_scored_and_shown(folder, metrics):
    scores = metrics[(metrics.model == PLUGIN) & (metrics.variant == "final") & (metrics.metric == "ibs")]
    assert scores.value.between(0, 1).tolist() == [True] * 6
    assert "Exponential" in (folder / "run/results/mine/report.html").read_text()


def test_a_baseline_that_cannot_take_the_cohort_is_left_out_with_its_reason(folder, metrics):
    late = metrics[metrics.dataset == "late"]
    forest = late.model == "random_survival_forest"
    assert set(late.reason[forest]) == {"Random survival forest cannot take competing events"}
    assert late.value[forest].isna().all()
    assert late.value[~forest & (late.metric == "ibs") & (late.variant == "final")].between(0, 1).all()
    assert "cannot take competing events" in (folder / "run/results/mine/report.html").read_text()


def test_two_names_of_the_same_arithmetic_share_one_training(folder, metrics):
    assert len(list(folder.glob("run/results/_store/trained/late-*"))) == 1
    networks = metrics[(metrics.dataset == "late") & (metrics.model == "deepsurv")]
    by_name = {name: rows.value.to_numpy() for name, rows in networks.groupby("precision")}
    np.testing.assert_array_equal(by_name["float32"], by_name["bfloat16"])


def test_exported_rows_join_the_users_file_past_its_dropped_rows(folder, predictions):
    trial, rows = pd.read_csv(folder / "trial.csv"), predictions[predictions.dataset == "trial"]
    assert set(rows.row) == set(range(120)) - {3, 50}
    np.testing.assert_array_equal(trial.iloc[rows.row][["months", "died"]], rows[["time", "event"]])
    assert not predictions.duplicated(["cell", "seed", "member", "variant", "row"]).any()


def test_exported_predictions_give_the_studys_own_concordance(metrics, predictions):
    keys = ["model", "seed", "variant"]
    scored = metrics[
        (metrics.dataset == "trial") & (metrics.split == "test") & (metrics.metric == "harrell_c")
    ]
    tested = predictions[(predictions.dataset == "trial") & (predictions.split == "test")]
    again = {
        key: concordance_index_censored(rows.event == 1, rows.time, rows.risk, tied_tol=0)[0]
        for key, rows in tested.groupby(keys)
    }
    assert again == pytest.approx(scored.set_index(keys).value.dropna().to_dict())


def test_exported_curves_hold_the_incidence_and_stop_at_each_cohorts_follow_up(predictions):
    late = predictions[predictions.dataset == "late"]
    assert (late.competing.any(), late.entry.any(), late.time.max() < 40) == (True, True, True)
    repaired = late.variant == "recalibrated"
    competing_incidence = (1 - late.survival_1 - late.incidence_1)[~repaired]
    assert competing_incidence.between(-1e-12, 1).all()
    assert competing_incidence.groupby([late.model, late.variant]).mean().min() > 0.01
    assert late.survival_1[repaired].isna().all()
    assert late.incidence_1[repaired].notna().all()
    assert late.survival_40.isna().all()


def test_kept_networks_are_saved_models_that_predict_the_exported_rows(folder, predictions):
    trial, listed = pd.read_csv(folder / "trial.csv"), pd.read_csv(folder / "out/models.csv")
    assert listed.model.tolist() == ["nnet_survival"] * 4
    for saved in listed.itertuples():
        rows = predictions.query("cell == @saved.cell and seed == @saved.seed and variant == @saved.variant")
        survival = sd.load(folder / "out" / saved.folder).predict_survival(trial.iloc[rows.row], [40])
        np.testing.assert_allclose(survival.survival_40, rows.survival_40, atol=0.002)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--study", "mine"], "exists. Choose another"),
        (["--study", "mien", "--overwrite"], "Did you mean 'mine'"),
        (["--study", "mine", "--overwrite", "--times", "1e6"], "past the cohort's follow-up"),
    ],
)
def test_a_refused_export_leaves_the_last_one(folder, options, message):
    before = (folder / "out/predictions.parquet").read_bytes()
    with pytest.raises(InputError, match=message):
        survdescent("export", folder / "run", "--out", folder / "out", *options)
    assert (folder / "out/predictions.parquet").read_bytes() == before
