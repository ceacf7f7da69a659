"""Which keys change with an edit to the package or to the settings. No job runs."""

import ast
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from made_up_cohorts import as_file, patients

from survdescent.config.settings import BUNDLE, load_settings
from survdescent.core.registry import BASELINES, METRICS, MODELS
from survdescent.planning import code_hash
from survdescent.planning.plan import Plan

SCORING = {"scores", "stamp"}
FITTING = {"trained", "baselines", *SCORING}


class Editor:
    """Edits the tiny study, and the package's source as the code hash sees it."""

    def __init__(self):
        self.files = dict(code_hash.read_package_files())
        self.settings = yaml.safe_load((BUNDLE / "tests/tiny.yaml").read_text())
        self.study = self.settings["studies"]["tiny"]
        self.original_paths = self.list_paths()

    def list_paths(self):
        code_hash.hash_job_code.cache_clear()
        study = Plan(load_settings(self.settings)).studies["tiny"]
        return {*study.estimate_jobs(), f"results/_store/stamp/{study.key}"}

    def list_new_paths(self, directory=""):
        paths = self.list_paths() - self.original_paths
        return sorted(path for path in paths if path.startswith(f"results/_store/{directory}"))

    def get_changed_directories(self):
        return {Path(path).parts[2] for path in self.list_new_paths()}

    def append(self, module, text="EDITED = True"):
        self.files[module] += f"\n{text}\n".encode()


@pytest.fixture
def editor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    editor = Editor()
    monkeypatch.setattr(code_hash, "read_package_files", lambda: editor.files)
    yield editor
    code_hash.hash_job_code.cache_clear()


def test_comments_docstrings_and_layout_change_nothing(editor):
    for module in ("training/stack.py", "models/deepsurv.py", "core/outcomes.py", "jobs/train.py"):
        tree = ast.parse(editor.files[module])
        tree.body[0].value.value = "Another docstring."
        editor.files[module] = f"# A comment.\n{ast.unparse(tree)}".encode()
    assert editor.list_new_paths() == []


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("jobs/train.py", {"trained", *SCORING}),
        ("jobs/fit_baseline.py", {"baselines", *SCORING}),
        ("jobs/simulate.py", {"simulated", "splits", *FITTING}),
        ("jobs/split.py", {"splits", *FITTING}),
        ("evaluation/scoring.py", SCORING),
        ("analysis/collection.py", {"stamp"}),
        ("report/figures/discrimination.py", set()),
        ("training/progress.py", set()),
    ],
)
def test_edit_invalidates_jobs_that_import_module(editor, module, expected):
    editor.append(module)
    assert editor.get_changed_directories() == expected


@pytest.mark.parametrize("module", ["evaluation/brier.py", "evaluation/variants.py", "data/checks/leaks.py"])
def test_edit_outside_training_trains_nothing(editor, module):
    editor.append(module)
    assert editor.list_new_paths("trained") == []


def test_loss_edit_retrains_that_model_alone(editor):
    editor.append("models/nnet_survival.py")
    assert ["-nnet_survival-" in path for path in editor.list_new_paths("trained")] == [True]


def test_baseline_follows_estimators_that_it_loads_by_name(editor):
    editor.study.update(baselines=["auto"])
    editor.original_paths = editor.list_paths()
    editor.append("models/deepsurv.py")
    assert any("-auto-" in path for path in editor.list_new_paths("baselines"))


@pytest.mark.parametrize(
    ("table", "name", "other", "expected"),
    [
        (MODELS, "nnet_survival", "n_mtlr", "trained"),
        (BASELINES, "kaplan_meier", "everyone_survives", "baselines"),
        (METRICS, "uno_c", "harrell_c", "scores"),
    ],
)
def test_repointed_registry_entry_invalidates_its_jobs(editor, monkeypatch, table, name, other, expected):
    monkeypatch.setitem(table, name, replace(table[name], path=table[other].path))
    assert expected in editor.get_changed_directories()


def test_new_registry_entry_invalidates_only_reporting(editor, monkeypatch):
    monkeypatch.setitem(MODELS, "another", MODELS["deephit"])
    editor.append("core/registry.py", "MODELS = MODELS | {'another': None}")
    assert editor.get_changed_directories() == {"stamp"}


def test_other_variants_and_metrics_train_nothing(editor):
    editor.study.update(variants=["final", "platt"], metrics=["uno_c"])
    assert editor.get_changed_directories() == SCORING


def test_more_seeds_retrain_only_last_partial_block(editor):
    editor.study.update(seeds=25)
    editor.original_paths = editor.list_paths()
    editor.study.update(seeds=45)
    expected = {"seeds-20-39.npz", "seeds-40-44.npz"}
    assert {Path(path).name for path in editor.list_new_paths("trained")} == expected


@pytest.mark.parametrize("is_audit", [False, True])
@pytest.mark.parametrize("change", [{"by": "stage"}, {"accept": ["leak"]}])
def test_by_and_accept_invalidate_only_reporting(editor, tmp_path, is_audit, change):
    editor.settings["datasets"]["trial"] = as_file(patients(), tmp_path)
    editor.study.update(grids=[], datasets=["trial"], audit={} if is_audit else None)
    editor.original_paths = editor.list_paths()
    editor.settings["datasets"]["trial"] |= change
    assert editor.get_changed_directories() == ({"cohorts", "stamp"} if is_audit else {"stamp"})


def test_cohort_file_counts_by_content(editor, tmp_path):
    editor.settings["datasets"]["trial"] = as_file(patients(), tmp_path)
    editor.study["grids"].append({"datasets": ["trial"]})
    editor.original_paths = editor.list_paths()
    as_file(patients(), tmp_path)
    assert editor.list_new_paths() == []
    as_file(patients()[1:], tmp_path)
    assert editor.get_changed_directories() == {"cohorts", "splits", *FITTING}
    assert all("/trial-" in path for path in editor.list_new_paths("trained"))


def test_training_hash_covers_every_module_that_training_loads(editor):
    program = (
        "import sys, survdescent.jobs.train, survdescent.models.deepsurv, survdescent.training.adam_kernel\n"
        "print(*(module.__file__ for name, module in sys.modules.items() if name.startswith('survdescent.')))"
    )
    paths = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    unhashed = set()
    for module in (Path(path).relative_to(code_hash.PACKAGE).as_posix() for path in paths.split()):
        before = code_hash.hash_job_code.__wrapped__("train", MODELS["deepsurv"])
        editor.append(module)
        if code_hash.hash_job_code.__wrapped__("train", MODELS["deepsurv"]) == before:
            unhashed.add(module.removesuffix(".py").replace("/", "."))
    assert unhashed <= code_hash._UNHASHED_MODULES
