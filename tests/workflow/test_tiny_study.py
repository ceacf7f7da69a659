"""The real DAG, run once, then asked what each kind of edit would redo. One file, so one worker runs it."""

import json
import re
import shutil

import pandas as pd
import pytest

from survdescent.config.settings import BUNDLE

METRICS = "results/tiny/metrics.csv"
REPORTING = {"stamp", "aggregate", "figure", "table", "page"}


def tiny(**changes):
    return lambda settings: settings["studies"]["tiny"].update(changes)


def stored(project, pattern="trained/*/*.npz"):
    """When each of these files of the store was written."""
    return {
        path: path.stat().st_mtime_ns for path in sorted(project.folder.glob(f"results/_store/{pattern}"))
    }


def test_every_output_is_written_and_no_scratch_file_is_left(finished):
    study = finished.folder / "results/tiny"
    provenance = json.loads((study / "provenance.json").read_text())
    figures, tables = (provenance["settings"][key] for key in ("figures", "tables"))
    expected = [f"figures/{name}.{kind}" for name in figures for kind in ("png", "pdf")]
    expected += [f"tables/{name}.csv" for name in figures + tables] + ["report.html"]
    assert figures
    assert tables
    assert [name for name in expected if not (study / name).stat().st_size] == []
    assert [*study.parent.rglob(".partial-*"), *study.parent.rglob("*.checkpoint")] == []


def test_logs_describe_each_job(finished):
    [log] = finished.folder.glob("logs/train/small-deepsurv-d2-w8-*/seeds-0-1.log")
    text = log.read_text()
    device = json.loads((finished.folder / "results/tiny/provenance.json").read_text())["devices"][0]
    assert f"{log.parent.name}/seeds-0-1: at most 20 epochs on {device} in float32" in text
    assert re.findall(r"seed (\d), member 0: 20 epochs, final loss \d\.\d+", text) == ["0", "1"]
    logs = [path for path in finished.folder.glob("logs/**/*.log") if path.parent.name != "stamp"]
    assert [path for path in logs if not re.search(r"Finished in [\d.]+ s", path.read_text())] == []


def test_summary_lists_every_stored_file(project):
    listed = {line.partition("\t")[0] for line in project.snakemake("--summary").stdout.splitlines()}
    paths = [path for path in project.folder.glob("results/_store/**/*") if path.is_file()]
    assert len(stored(project)) == 3
    assert {str(path.relative_to(project.folder)) for path in paths} <= listed


def test_provenance_says_what_made_the_study(finished):
    provenance = json.loads((finished.folder / "results/tiny/provenance.json").read_text())
    assert provenance["settings"]["epochs"] == 20
    assert {name for name, facts in provenance["datasets"].items() if facts["checksum"]} == {
        "small",
        "whas500",
    }
    assert provenance["arithmetic"] == ["float32"]
    assert len(provenance["devices"]) == 1
    assert all(name in " ".join(provenance["versions"]) for name in ("survdescent", "torch", "sksurv"))


def test_metrics_have_the_promised_columns_and_unique_keys(finished):
    metrics = pd.read_csv(finished.folder / METRICS)
    promised = "dataset model depth width parameters batch_size learning_rate weight_decay seed variant split"
    assert {*promised.split(), "metric", "value"} <= set(metrics)
    assert not metrics.duplicated([name for name in metrics if name not in ("value", "reason")]).any()
    assert {"deepsurv", "nnet_survival", "cox_ph", "random_survival_forest", "true_model"} <= set(
        metrics.model
    )
    assert metrics.loc[metrics.value.isna(), "reason"].notna().all()


def test_a_second_run_does_nothing_even_in_another_folder(project):
    said = project.snakemake().stdout
    assert "Nothing to be done" in said
    assert said.endswith(f"Report: {project.folder}/results/tiny/report.html\n")


def test_a_second_run_does_nothing_under_snakemakes_own_triggers(project):
    assert project.dry_run("--rerun-triggers", "mtime", "params", "input", "code") == {}


def test_snakemake_writes_its_own_report(project):
    project.snakemake("--report", "workflow.html")
    assert "discrimination.png" in (project.folder / "workflow.html").read_text()


def test_rewording_a_comment_in_a_fresh_checkout_redoes_nothing(project):
    for module in ("training/stack.py", "models/deepsurv.py", "report/figures/discrimination.py"):
        project.append(module, '\n# Reworded.\n"""So is this."""\n')
    for name in ("src", "workflow", "config", "envs", "settings.yaml", "results/_store/splits"):
        for path in (project.folder / name, *(project.folder / name).rglob("*")):
            path.touch()
    assert project.dry_run() == {}


def test_editing_a_figure_redoes_it_and_the_page(project):
    project.append("report/figures/discrimination.py", "\nTITLE = 'Another title'\n")
    assert project.dry_run() == {
        "figure": ["results/tiny/figures/discrimination.png"],
        "page": ["results/tiny/report.html"],
    }


def test_new_width_trains_that_width_alone(project):
    project.configure(tiny(widths=[2, 5, 8]))
    jobs = project.dry_run()
    assert set(jobs) == {"train", "evaluate", *REPORTING}
    assert ["-w5-" in path for path in jobs["train"] + jobs["evaluate"]] == [True, True]


def test_forcing_split_retrains(project):
    assert len(project.dry_run("--forcerun", "split")["train"]) == 3


@pytest.mark.parametrize("name", ["metrics.csv", "data"])
def test_deleted_study_output_is_rebuilt(project, name):
    (project.folder / "results/tiny" / name).rename(project.folder / "deleted")
    assert set(project.dry_run()) == REPORTING - {"stamp"}


def test_dry_run_changes_nothing_and_plans_to_replace_truncated_archive(project):
    archive = next(iter(stored(project)))
    archive.write_bytes(archive.read_bytes()[:500])
    project.append("training/progress.py", "\n# The source snapshot would change.\n")
    directories = [project.folder / name for name in ("results", "logs", ".snakemake/survdescent")]

    def list_files():
        return {path: path.stat().st_mtime_ns for directory in directories for path in directory.rglob("*")}

    before = list_files()
    assert project.dry_run()["train"] == [str(archive.relative_to(project.folder))]
    assert list_files() == before


def test_study_outside_run_is_target(project):
    project.configure(lambda settings: settings["studies"].update({"b-2": settings["studies"]["tiny"]}))
    jobs = project.dry_run("b-2")
    assert (set(jobs), jobs["page"]) == (REPORTING, ["results/b-2/report.html"])


@pytest.mark.parametrize(
    "target", ["tinny", "results/tiny/figures/absent.png", "results/_store/cohorts/whas500-000000000000.npz"]
)
def test_wrong_target_gets_one_line(fresh, target):
    run = fresh.snakemake(target, check=False)
    message = run.stdout.partition("Building DAG of jobs...\n")[2].removeprefix("MissingRuleException:\n")
    assert (run.returncode, len(message.splitlines())) == (1, 1), run.stdout


def test_a_users_file_with_the_name_of_a_new_output_stops_the_run(project):
    own = project.folder / "results/tiny/figures/norms.png"
    own.write_text("mine")
    project.configure(tiny(figures=["norms"]))
    assert "would replace results/tiny/figures/norms.png," in project.snakemake(check=False).stdout
    assert own.read_text() == "mine"


def test_switching_to_conda_and_a_gpu_redoes_nothing(project, tmp_path, monkeypatch):
    conda = tmp_path / "conda"  # a dry run only asks conda about itself
    answer = {"conda_prefix": str(tmp_path), "platform": "linux-64", "get": {}, "conda_version": "26.1.0"}
    conda.write_text(f"#!/bin/sh\necho '{json.dumps(answer)}'\n")
    conda.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert project.dry_run("--use-conda", "--config", "device=cuda") == {}


def test_losing_the_snakemake_folder_redoes_only_the_reporting(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert set(project.dry_run()) == REPORTING


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--config", "run=tinny"], "Error: run = 'tinny'"),
        (["--profile=profiles/gpu", "--config", "checkpoint_seconds=5"], "has no NVIDIA GPU"),
        (["--sdm", "apptainer"], "There is no image"),
    ],
)
def test_what_cannot_work_fails_before_any_job_with_one_message(fresh, options, message):
    run = fresh.snakemake(*options, check=False)
    assert run.returncode == 1
    assert run.stdout.count(message) == 1
    assert 'File "' not in run.stdout
    assert not (fresh.folder / "results").exists()


def test_the_findings_page_ends_with_the_claims_that_the_recorded_values_give(fresh):
    fresh.snakemake("claims", "--config", "run=[]")
    claims = (fresh.folder / "results/_claims/claims.md").read_text(encoding="utf-8")
    assert "**holds**" in claims
    assert (BUNDLE / "docs/findings.md").read_text(encoding="utf-8").endswith(claims)
