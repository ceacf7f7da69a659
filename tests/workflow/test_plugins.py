"""Planning a study that names a user's loss. test_own_study.py trains one."""

import sys
from pathlib import Path

import pytest

from survdescent.config.bundle import BUNDLE
from survdescent.config.settings import load_settings
from survdescent.core import plugins
from survdescent.core.errors import InputError
from survdescent.planning import code_hash
from survdescent.planning.plan import Plan
from survdescent.planning.source_snapshot import write_source_snapshot

LOSS = (BUNDLE / "tests/my_losses.py").read_text()
MODEL = "mine.py:Exponential"
LAZY_IMPORT = "def get_floor():\n    import helpers\n    return helpers.FLOOR"


@pytest.fixture(autouse=True)
def isolate_plugins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(plugins, "_DIRECTORIES", {})
    yield
    plugins._activate_scope(plugins._ImportScope([]))


def plan_study(models, directory, files, dataset="gbsg2"):
    for name, text in files.items():
        Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
        Path(directory, name).write_text(text)
    study = {"datasets": [dataset], "models": models, "widths": [2], "seeds": 1, "intervals": 7}
    datasets = {"late": {"like": "scenario_a", "delayed_entry": 0.5}}
    return Plan(load_settings({"studies": {"mine": study}, "datasets": datasets}), [Path(), Path(directory)])


def get_fit(plan):
    return plan.studies["mine"].fit_blocks[0][0]


@pytest.mark.parametrize(
    ("statement", "helper"),
    [
        ("import helpers", "helpers.py"),
        ("from helpers import *", "helpers.py"),
        ("from lab import helpers", "lab/helpers.py"),
        ("import lab.inner.helpers as floors", "lab/inner/helpers.py"),
        ("from lab import other", "lab/helpers.py"),
        ("import registered", "helpers.py"),
        (LAZY_IMPORT, "helpers.py"),
        ("import importlib\ndef load():\n    return importlib.import_module('helpers')", "helpers.py"),
        ("__import__('help' + 'ers')", "helpers.py"),
        (
            "import sys\nsys.path.append(__file__.removesuffix('mine.py') + 'lib')\nimport floors",
            "lib/floors.py",
        ),
        ("from lab import other", "lab/table.csv"),
        ("Exponential.data_files = ['tables/floor.csv']", "tables/floor.csv"),
    ],
)
def test_helper_edit_changes_key_and_snapshot_holds_helper(statement, helper):
    files = {"mine.py": f"{LOSS}\n{statement}", "lab/other.py": "", "registered.py": "import helpers"}
    first, copy, edited = (
        plan_study([MODEL], directory, files | {helper: text, "unrelated.py": f"# {directory}"})
        for directory, text in (("a", "FLOOR = 1"), ("b", "FLOOR = 1"), ("c", "FLOOR = 2"))
    )
    assert get_fit(first).name.startswith("gbsg2-Exponential-d2-w2-")
    assert get_fit(first).key == get_fit(copy).key != get_fit(edited).key
    _, directories = write_source_snapshot(Path("snapshot"), edited.user_code.values())
    assert Path(directories["mine.py"], helper).read_text() == "FLOOR = 2"


def test_each_plugin_imports_its_own_helpers():
    loss = f"{LOSS}\nimport helpers\n{LAZY_IMPORT}\nExponential.floors = lambda: (helpers.FLOOR, get_floor())"
    files = {"a/mine.py": loss, "a/helpers.py": "FLOOR = 1", "b/mine.py": loss, "b/helpers.py": "FLOOR = 2"}
    models = [f"a/{MODEL}", f"b/{MODEL}"]
    plan_study(models, ".", files)
    assert [plugins.model_class(model).floors() for model in models * 2] == [(1, 1), (2, 2)] * 2


def test_module_plugin_is_copied_with_its_package_and_takes_named_settings(tmp_path):
    sys.path.append(str(tmp_path / "site"))
    loss = f"from . import floors\n{LOSS}\n    def __init__(self, train, intervals):\n        pass\n"
    files = {"lab/__init__.py": "", "lab/losses.py": loss, "lab/floors.py": "FLOOR = 1", "other.py": ""}
    plan = plan_study(["lab.losses:Exponential"], "site", files)
    assert get_fit(plan).recipe.options == {"intervals": 7}
    assert set(plan.user_code["lab.losses:Exponential"].files) == set(files) - {"other.py"}


@pytest.mark.parametrize(
    ("model", "text", "message"),
    [
        ("other.py:Exponential", LOSS, "no such file. Looked for"),
        ("mine.py", LOSS, "must also name the class"),
        ("mine.py:Exponentiel", LOSS, "does not import: AttributeError"),
        (MODEL, "def (", "does not import: SyntaxError"),
        (MODEL, "import not_installed", "does not import: .*not_installed"),
        ("not_installed:Exponential", "", "does not import: .*not_installed"),
        (MODEL, "class Exponential: pass", "not a subclass of .*SurvivalModel"),
        ("mine.py:np", LOSS, "not a subclass of .*SurvivalModel"),
        (MODEL, LOSS.replace("def infimum", "def least"), "lacks methods .*: infimum"),
        (MODEL, f"{LOSS}\nExponential.data_files = ['absent.csv']", "data_files: absent.csv: no such file"),
        (MODEL, f"{LOSS}\nExponential.data_files = 'a.csv'", "must be a list"),
    ],
    ids=lambda value: value[-40:],
)
def test_invalid_loss_is_rejected_while_planning(model, text, message):
    with pytest.raises(InputError, match=message):
        plan_study([model], "beside", {"mine.py": text})


def test_loss_that_ignores_delayed_entry_is_rejected_while_planning():
    with pytest.raises(InputError, match=r"datasets\.late: .*delayed entry"):
        plan_study([MODEL], "beside", {"mine.py": LOSS}, "late")


@pytest.mark.parametrize(
    ("module", "is_imported"), [("pc_hazard", True), ("intervals", True), ("deephit", False)]
)
def test_edit_to_shipped_module_changes_key_if_plugin_imports_it(module, is_imported, monkeypatch):
    files = {"mine.py": "from survdescent.models.pc_hazard import PCHazard\nclass Mine(PCHazard): ..."}
    before = get_fit(plan_study(["mine.py:Mine"], ".", files)).key
    package_files = code_hash.read_package_files()
    path = f"models/{module}.py"
    monkeypatch.setitem(package_files, path, package_files[path] + b"\nEDITED = 1")
    assert (get_fit(plan_study(["mine.py:Mine"], ".", files)).key != before) == is_imported
