"""Real runs of a minimal study with a user's loss: no sequence of edits and interruptions leaves it stale."""

import os
import random
import shutil
import signal
import time
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from in_process_jobs import make_metrics

from survdescent.config.settings import BUNDLE, load_settings
from survdescent.planning.plan import Plan

METRICS = "results/a/metrics.csv"
LOSS = "from lab import helpers\n" + (BUNDLE / "tests/my_losses.py").read_text().replace(
    "1e-6", "helpers.FLOOR"
)
STUDY = {"datasets": ["whas500"], "models": ["loss.py:Exponential"], "widths": [2], "seeds": 2, "epochs": 5}
STUDY |= {"baselines": [], "metrics": [], "variants": [], "figures": [], "tables": []}
# More seeds: SURVDESCENT_TEST_SEQUENCES=20 pytest tests/workflow/test_reruns.py -k sequence
SEQUENCE_COUNT = int(os.environ.get("SURVDESCENT_TEST_SEQUENCES", "2"))


@pytest.fixture(scope="module")
def finished(check_out, tmp_path_factory):
    """Overrides the tiny study, also for the fixture `project`. Study `b` shares its network with `a`."""
    project = check_out(tmp_path_factory.mktemp("minimal"))
    settings = {"run": ["a"], "studies": {"a": STUDY, "b": STUDY | {"metrics": ["uno_c"]}}}
    (project.folder / "settings.yaml").write_text(yaml.safe_dump(settings))
    (project.folder / "loss.py").write_text(LOSS)
    (project.folder / "lab").mkdir()
    (project.folder / "lab/helpers.py").write_text("FLOOR = 1e-6")
    project.snakemake("a", "b")
    return project


def configure(project, **changes):
    project.configure(lambda settings: settings["studies"]["a"].update(changes))


def read_metrics(project):
    return (project.folder / METRICS).read_bytes()


def get_archive(project):
    return next(project.folder.glob("results/_store/trained/*/*.npz"))


def interrupt(project, *options, line, signal_number=signal.SIGKILL, delay=0.3):
    """Signal Snakemake and its jobs `delay` seconds after it prints `line`."""
    with project.start(*options) as process:
        if any(line in printed for printed in process.stdout):
            time.sleep(delay)
            os.killpg(process.pid, signal_number)
        process.communicate()
    shutil.rmtree(project.folder / ".snakemake/locks", ignore_errors=True)  # as --unlock does


def compute_metrics_from_scratch(project, directory):
    shutil.copytree(project.folder / "lab", directory / "lab")
    shutil.copy(project.folder / "loss.py", directory)
    with chdir(directory):
        plan = Plan(load_settings(yaml.safe_load((project.folder / "settings.yaml").read_text())))
        return Path(make_metrics(plan.studies["a"])).read_bytes()


def test_interrupted_forcerun_is_retrained(project):
    archive = get_archive(project)
    interrupt(project, "--forcerun", "train", line="rule train:", signal_number=signal.SIGINT)
    assert not archive.exists()
    assert set(project.dry_run()) == {"train", "evaluate", "aggregate", "page"}


@pytest.mark.parametrize("flags", [["--forceall"], ["--forcerun", "train"]])
def test_forced_training_discards_checkpoint_and_rescores_other_study(project, flags):
    archive = get_archive(project)
    checkpoint = archive.with_suffix(".checkpoint") / "0.001-0.0-0.001-1.0.npz"
    checkpoint.parent.mkdir()
    checkpoint.write_text("Training reports this file if it reads it.")
    assert "is damaged" not in project.snakemake(archive.relative_to(project.folder), *flags).stdout
    assert set(project.dry_run("b")) == {"evaluate", "aggregate", "page"}


def test_unforced_training_reads_checkpoint(project):
    archive = get_archive(project)
    archive.with_suffix(".checkpoint").mkdir()
    (archive.with_suffix(".checkpoint") / "0.001-0.0-0.001-1.0.npz").write_text("damaged")
    archive.unlink()
    assert "is damaged" in project.snakemake(archive.relative_to(project.folder)).stdout


def test_results_restored_from_other_settings_are_out_of_date(project, finished):
    own_file = project.folder / "results/a/data/notes.txt"
    own_file.write_text("mine")
    configure(project, epochs=7)
    project.snakemake()
    assert own_file.read_text() == "mine"
    # `shutil.copy` makes the restored files the newest. First they overlay the directory, then replace it.
    restore = {"dirs_exist_ok": True, "copy_function": shutil.copy}
    shutil.copytree(finished.folder / "results", project.folder / "results", **restore)
    assert "aggregate" in project.dry_run(METRICS)
    shutil.rmtree(project.folder / "results")
    shutil.copytree(finished.folder / "results", project.folder / "results", **restore)
    assert {"train", "aggregate"} <= set(project.dry_run(METRICS))


def test_unlisted_figure_and_table_are_targets(project):
    before = read_metrics(project)
    output = project.snakemake("results/a/figures/calibration.png", "results/a/tables/peaks.csv").stdout
    assert "rule train:" not in output
    assert "observed" in (project.folder / "results/a/tables/calibration.csv").read_text()
    assert read_metrics(project) == before


def test_module_gives_same_metrics_and_can_run_start_checks(project, finished):
    (project.folder / "Snakefile").write_text(
        "module survival:\n    snakefile: 'workflow/Snakefile'\n    config: config\n\n"
        "use rule * from survival as survival_*\n\nonstart:\n    survival.onstart()\n"
    )
    shutil.rmtree(project.folder / "results")
    project.snakemake("survival_a")
    assert read_metrics(project) == read_metrics(finished)
    assert (project.folder / "results/a/.written").exists()


@pytest.mark.parametrize("seed", range(SEQUENCE_COUNT))
def test_any_sequence_then_plain_run_matches_run_from_scratch(project, finished, tmp_path, seed):
    generator = random.Random(seed)

    def edit_config():
        name, values = generator.choice([("epochs", [5, 6, 8]), ("widths", [[2], [3]]), ("seeds", [1, 2, 3])])
        configure(project, **{name: generator.choice(values)})

    def edit_plugin():
        (project.folder / "lab/helpers.py").write_text(f"FLOOR = {generator.choice([1e-6, 50, 100])}")

    def kill_run():
        flags = generator.choice([[], ["--forceall"], ["--forcerun", "train"], ["--forcerun", "evaluate"]])
        line = f"rule {generator.choice(['stamp', 'train', 'evaluate', 'aggregate'])}:"
        interrupt(project, *flags, line=line, delay=generator.uniform(0, 0.5))

    def force_other_study():
        project.snakemake("results/b/metrics.csv", "--forcerun", generator.choice(["train", "evaluate"]))

    def delete_file():
        paths = sorted(path for path in project.folder.glob("results/**/*") if path.is_file())
        generator.choice(paths).unlink()

    def restore_results():
        shutil.copytree(finished.folder / "results", project.folder / "results", dirs_exist_ok=True)

    steps = [edit_config, edit_plugin, kill_run, force_other_study, delete_file, restore_results]
    for step in generator.sample(steps * 2, 6):
        step()
    project.snakemake()
    assert read_metrics(project) == compute_metrics_from_scratch(project, tmp_path / "scratch")
