"""`survdescent init`, `plan` and `run`, and how jobs are launched."""

import errno
import json
import os
import re
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest
from in_process_jobs import make_metrics
from made_up_cohorts import patients
from typer.testing import CliRunner

from survdescent.analysis.stored_fits import StoredStudy
from survdescent.cli import app
from survdescent.config.settings import BUNDLE, load_settings
from survdescent.core.errors import InputError
from survdescent.core.files import write_text
from survdescent.jobs import __main__ as runner
from survdescent.planning.cells import NetworkFit
from survdescent.planning.costs import estimate_cost, measure_time_factor
from survdescent.planning.plan import Plan
from survdescent.planning.resources import MAX_GPU_MINUTES
from survdescent.planning.runtime_checks import gpu_request, training_environment


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def survdescent(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def planned(**studies):
    return Plan(load_settings({"studies": studies}))


def test_init_writes_settings_that_plan_reads_and_never_overwrites_them():
    survdescent("init")
    row = survdescent("plan").output.splitlines()[1].split()
    assert row[:3] == ["mine", "30", "0"]
    with pytest.raises(InputError, match="exists already"):
        survdescent("init")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run: [", "not valid YAML"),
        ("- a", "must map keys"),
        ("run: []", "at least one"),
        (None, "Could not read"),
    ],
)
def test_plan_explains_a_bad_file(text, message):
    if text:
        Path("bad.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        survdescent("plan", "--configfile", "bad.yaml")


NESTED_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize("command", [["plan"], ["run"], ["run", "-n", "--configfile", "config.yaml"]])
@pytest.mark.parametrize(
    ("text", "message"),
    [(NESTED_ALIASES, "once its aliases are expanded"), (f"run: {'[' * 2000}{']' * 2000}", "levels deep")],
    ids=["aliases", "nesting"],
)
def test_oversized_yaml_is_rejected(command, text, message):
    Path("config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        survdescent(*command)


@pytest.mark.parametrize("value", ["1e400", ".inf", str(list(range(10_000)))], ids=lambda value: value[:5])
def test_invalid_value_gets_short_message(value):
    Path("config.yaml").write_text(f"studies: {{a: {{datasets: [gbsg2], epochs: {value}}}}}")
    with pytest.raises(InputError, match=r"^studies\.a\.epochs = .{,200}$"):
        survdescent("plan")


def list_training_blocks(study):
    return [(fit, seeds) for fit, seeds in study.fit_blocks if isinstance(fit, NetworkFit)]


def write_request(job, output, inputs=None, **arguments):
    request = {"job": job, "outputs": [output], "inputs": inputs or {}, "arguments": arguments, "plugins": {}}
    Path("request.json").write_text(json.dumps(request))
    return Path("request.json")


def test_cost_counts_shared_cells_once_and_finished_ones_as_done():
    shared = {"datasets": ["gbsg2"], "seeds": 3, "baselines": []}
    studies = list(planned(a=shared | {"widths": [2, 4]}, b=shared | {"widths": [4, 8]}).studies.values())
    before = estimate_cost(studies, time_factor=1.0)
    assert (before.network_count, before.trained_count) == (9, 0)
    fit, seeds = studies[1].fit_blocks[-1]
    finished = Path(fit.get_path(seeds))
    finished.parent.mkdir(parents=True)
    finished.touch()
    after = estimate_cost(studies, time_factor=1.0)
    assert (after.trained_count, after.done_count) == (3, 1)
    assert after.remaining_hours < after.likely_hours == before.likely_hours == before.max_hours
    assert estimate_cost(studies[:1], time_factor=1.0).trained_count == 0


def test_stopping_rule_makes_likely_cost_lower_than_upper_bound():
    cost = estimate_cost([planned().get_study("interpolation_grid_cpu")], time_factor=1.0)
    assert 10 * cost.likely_hours < cost.max_hours


def test_run_finds_the_config_file_and_a_packaged_profile():
    survdescent("init")
    command = [
        Path(sys.executable).with_name("survdescent"),
        "run",
        "-n",
        "--profile=slurm",
        "--config",
        "run=mine",
    ]
    run = subprocess.run(
        [*command, "--", "results/mine/metrics.csv"], capture_output=True, text=True, check=True
    )
    assert str(BUNDLE / "profiles/slurm") in run.stderr
    asking = set(re.findall(r"rule (\w+):\n(?:    .*\n)*?    resources: .*gpu=1", run.stdout + run.stderr))
    assert asking == {"train"}


def test_memory_and_runtime_follow_cell_and_grow_on_retry():
    blocks = list_training_blocks(planned(a={"datasets": ["scenario_a"], "widths": [2, 2048]}).studies["a"])
    narrow, wide = (fit.estimate(seeds) for fit, seeds in (blocks[0], blocks[-1]))
    assert narrow.request_memory_mb(1) < wide.request_memory_mb(1) < wide.request_memory_mb(2)
    assert narrow.request_minutes(1) < wide.request_minutes(1) < wide.request_minutes(2)


def test_gpu_runtime_request_is_capped():
    fit, seeds = list_training_blocks(planned().get_study("dd_widest"))[-1]
    estimate = fit.estimate(seeds, "cuda")
    assert estimate.request_minutes(1) > 24 * 60
    assert estimate.request_minutes(1, "cuda") == estimate.request_minutes(4, "cuda") == MAX_GPU_MINUTES


@pytest.mark.parametrize(
    ("rows", "trained", "fitted"), [(1000, 20, 20), (100_000, 20, 1), (300_000, 5, 1), (2_000_000, 1, 1)]
)
def test_large_cohorts_still_stack_their_seeds_but_fit_baselines_one_by_one(rows, trained, fitted):
    study = {"datasets": ["scenario_a"], "widths": [4]}
    plan = Plan(load_settings({"datasets": {"scenario_a": {"rows": rows}}, "studies": {"mine": study}}))
    sizes = {(isinstance(fit, NetworkFit), len(seeds)) for fit, seeds in plan.studies["mine"].fit_blocks}
    assert sizes == {(True, trained), (False, fitted)}


def test_pooled_learning_rates_share_training_job():
    study = planned().get_study("interpolation")
    blocks = list_training_blocks(study)
    assert {len(fit.recipes) for fit, _ in blocks} == {6}
    assert len(blocks) <= 1000
    assert sum(fit.count_members(seeds) for fit, seeds in blocks) == 4 * 10 * 4 * 6 * 30
    assert len(set(study.provenance["cells"])) == len(study.provenance["cells"])


def test_overlapping_grids_train_each_pooled_rate_once():
    grids = [{"learning_rates": [0.1, 0.2]}, {"learning_rates": [0.3, 0.2]}]
    study = {"datasets": ["gbsg2"], "widths": [2], "median_over": ["learning_rate"], "grids": grids}
    [(fit, _)] = list_training_blocks(planned(a=study).studies["a"])
    assert [recipe.learning_rate for recipe in fit.recipes] == [0.1, 0.2, 0.3]


def test_key_of_study_outside_run_is_found():
    fit, _ = planned().get_study("dd_depth_cpu").fit_blocks[0]
    assert planned().look_up("scenario_a", fit.key) == fit


def test_gpu_job_memory_holds_cuda_and_all_outputs():
    study = {"datasets": ["support"], "models": ["n_mtlr"], "widths": [8], "ensemble": 5}
    fit, seeds = list_training_blocks(planned(a=study).studies["a"])[0]
    output_bytes = 5 * len(seeds) * 30 * 8873 * 20 * 4  # members, epochs, rows, intervals and float32
    assert fit.estimate(seeds, "cuda").memory_mb > 2000 + output_bytes / 10**6


def test_a_gpu_is_asked_for_in_one_way_and_conda_takes_the_chosen_build():
    assert gpu_request("cuda", "gpu:a100:1") == {"gres": "gpu:a100:1"}
    assert (gpu_request("cuda", ""), gpu_request("cpu", "gpu:1")) == ({"gpu": 1}, {"gpu": 0})
    default, current, discontinued = (
        Path(training_environment("cuda", build)).read_text() for build in ("", "cu130", "cu126")
    )
    assert re.search(r"torch==[\d.]+\+cu130\n", current)
    assert current.replace("+cu130", "") == default
    assert re.search(r"torch==2\.14\.\d+\+cu126\n", discontinued)


def test_the_largest_allowed_network_is_priced_by_timing_a_small_one(monkeypatch):
    timed = []
    monkeypatch.setattr("survdescent.training.pace.seconds_an_epoch", lambda *size: timed.append(size) or 1.0)
    largest = {"widths": [16384], "depths": [32], "batch_sizes": [10**6], "ensemble": 100, "seeds": 1}
    datasets = {"huge": {"like": "scenario_a", "rows": 2_000_000, "continuous": 50_000}}
    plan = Plan(load_settings({"datasets": datasets, "studies": {"a": {"datasets": ["huge"], **largest}}}))
    studies = [plan.studies["a"]]
    assert estimate_cost(studies, measure_time_factor(studies)).max_hours > 1000
    [(recipe, rows, inputs, _)] = timed
    assert recipe.depth * recipe.width**2 + rows * inputs < 10**7


def test_audit_runs_with_future_file_and_read_only_home(tmp_path):
    patients(80).to_csv("trial.csv", index=False)
    os.utime("trial.csv", (time.time() + 7200,) * 2)
    Path("file").touch()  # Not even root can create a directory below a file.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    command = [Path(sys.executable).with_name("survdescent"), "audit", "trial.csv", "--out=out", "--splits=2"]
    command += ["--time=months", "--event=died", "--features=age", "--model=splines", "--cores=1"]
    environment["HOME"] = str(tmp_path / "file/home")
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert Path("out/results/audit/report.html").exists()


def test_pooled_rates_score_as_separately_trained_rates():
    study = {"datasets": ["gbsg2"], "widths": [2], "learning_rates": [0.1, 0.01], "seeds": 2, "epochs": 5}
    study |= {"baselines": [], "metrics": [], "variants": []}
    plan = planned(pooled=study | {"median_over": ["learning_rate"]}, separate=study)
    assert [len(study.fit_blocks) for study in plan.studies.values()] == [1, 2]
    pooled, separate = (pd.read_csv(make_metrics(study)) for study in plan.studies.values())
    pd.testing.assert_frame_equal(pooled, separate, rtol=1e-3)
    exported = [fit.recipe.learning_rate for fit in StoredStudy(Path(), "pooled").fits()]
    assert exported == [0.01, 0.01, 0.1, 0.1]


def test_plan_prices_an_audit():
    Path("config.yaml").write_text("studies: {mine: {datasets: [whas500], audit: {}}}")
    assert survdescent("plan").output.splitlines()[1].split()[0] == "mine"


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (InputError("Too few rows."), "Error: Too few rows."),
        (MemoryError(), "Error: Memory ran out while making out.npz"),
        (OSError(errno.ENOSPC, "No space left"), "Error: Could not write out.npz: No space left."),
        (KeyError("kind"), "Error: Could not make out.npz: KeyError: 'kind'"),
    ],
)
def test_a_failed_job_ends_with_its_cause(monkeypatch, error, cause):
    monkeypatch.setattr(runner, "import_job", Mock(side_effect=error))
    with pytest.raises(SystemExit) as stopped:
        runner.run_request(write_request("split", "out.npz"))
    assert stopped.value.code.startswith(cause)


def test_a_job_removes_a_damaged_input_of_the_store_and_no_other(monkeypatch):
    monkeypatch.setattr(runner, "import_job", lambda name: import_module(f"survdescent.jobs.{name}"))
    stored, own = Path("results/_store/scores/a.parquet"), Path("own.parquet")
    stored.parent.mkdir(parents=True)
    pd.DataFrame({"value": range(1000)}).to_parquet(own, write_page_checksum=True)
    garbled = bytearray(own.read_bytes())
    garbled[2000] ^= 1
    for path in (stored, own):
        path.write_bytes(garbled)
    inputs = {"scores": [str(stored), str(own)]}
    with pytest.raises(SystemExit, match=r"a\.parquet: damaged, and now removed"):
        runner.run_request(write_request("aggregate", "metrics.csv", inputs, provenance={"cells": []}))
    assert (stored.exists(), own.exists()) == (False, True)


def test_job_waits_for_job_of_killed_run_and_keeps_its_output():
    output = Path("results/_store/out.npz")
    command = [sys.executable, "-u", "-m", "survdescent.jobs", write_request("simulate", str(output)), "log"]
    with runner.lock_output(str(output), Path()):
        job = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert "waiting for it" in job.stdout.readline()
        write_text(output, "finished")
    job.communicate()
    assert (job.returncode, output.read_text()) == (0, "finished")
