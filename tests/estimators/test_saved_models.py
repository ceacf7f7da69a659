"""Models that a release saved keep opening. Never rewrite a format's folder: add one for a new format."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from seeded_cohorts import FEATURES, outcome_columns, seeded_cohort

import survdescent as sd
from survdescent.core.errors import InputError
from survdescent.estimators.arguments import cohort_from
from survdescent.estimators.base import ExtrapolationWarning
from survdescent.estimators.training_overlap import CohortFingerprint

HERE = Path(__file__).parent
STORED = sorted(path.parent for path in HERE.glob("format_*/*/predictions.csv"))


def copy_model(name, directory):
    """The path of the copy's description."""
    return shutil.copytree(HERE / name / "model", directory, dirs_exist_ok=True) / "model.json"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(HERE / "format_1/blend/model", tmp_path / "model")


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_model_predicts_as_it_did_and_survives_being_saved_again(stored, tmp_path):
    expected = pd.read_csv(stored / "predictions.csv")
    times = [float(name.split("_")[1]) for name in expected if name.startswith("survival_")]
    sd.load(stored / "model").save(tmp_path)
    for model in map(sd.load, (stored / "model", tmp_path)):
        predicted = model.predict_survival(expected, times).assign(risk=model.predict_risk(expected))
        if model.has_competing:
            predicted = predicted.join(model.predict_incidence(expected, times))
        np.testing.assert_allclose(predicted, expected[predicted.columns], rtol=1e-6)


def test_every_format_has_stored_models():
    assert {json.loads((path / "model/model.json").read_bytes())["format"] for path in STORED} == {1, 2, 3}


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("model.json", None, "is not a saved model"),
        ("model.json", "{", "model.json is damaged"),
        ("model.json", json.dumps({"format": 4}), "has format 4: upgrade"),
        ("arrays.safetensors", None, "Could not read"),
        ("arrays.safetensors", "short", "arrays.safetensors is damaged"),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(folder, name, contents, message):
    (folder / name).unlink()
    if contents:
        (folder / name).write_text(contents)
    with pytest.raises(InputError, match=message):
        sd.load(folder)


def test_loading_builds_only_the_estimators_own_types(tmp_path):
    description = copy_model("format_2/cox", tmp_path)
    description.write_text(description.read_text().replace('"type": "Coding"', '"type": "Popen"'))
    with pytest.raises(InputError, match=r"damaged \('Popen'"):
        sd.load(tmp_path)


def test_any_changed_byte_of_format_3_is_reported_as_damage(tmp_path):
    description = copy_model("format_3/blend", tmp_path)
    original = description.read_bytes()
    for index in [*range(130), *range(130, len(original), 211)]:
        description.write_bytes(original[:index] + bytes([original[index] ^ 1]) + original[index + 1 :])
        with pytest.raises(InputError, match="is damaged"):
            sd.load(tmp_path)


def test_stored_fingerprint_recognises_its_training_rows():
    frame = seeded_cohort(6).head(150)
    cohort = cohort_from(
        frame[FEATURES].assign(marker=frame["marker"].mask(frame.index % 9 == 0)), outcome_columns(frame)
    )
    stored = sd.load(HERE / "format_3/blend/model").fingerprint_
    assert stored == CohortFingerprint.from_cohort(cohort)


def test_converted_line_endings_are_not_damage(tmp_path):
    description = copy_model("format_3/blend", tmp_path)
    description.write_bytes(description.read_bytes().replace(b"\n", b"\r\n"))
    assert sd.load(tmp_path).about == sd.load(HERE / "format_3/blend/model").about


def test_damaged_trees_of_format_2_are_rejected_before_lightgbm_parses_them(tmp_path):
    original = (HERE / "format_2/blend/model/model.json").read_text()
    edits = [
        (r"leaf_value=", "leaf_valve="),
        (r"(?<=threshold=)\d", "x"),
        (r"(?<=left_child=)1", "7"),
        (r"(?<=left_child=)1", "0"),
        (r"(?<=split_feature=)\d", "9"),
        (r"(?<=decision_type=)2", "3"),
        (r"(?<=num_leaves=)\d", "9"),
        (r"(?<=tree_sizes=)\d", "9"),
        (r"(?<=max_feature_idx=)\d", "9"),
        (r'"grid_"', '"grit_"'),
    ]
    for index, (pattern, replacement) in enumerate(edits):
        description = copy_model("format_2/blend", tmp_path / str(index))
        description.write_text(re.sub(pattern, replacement, original, count=1))
    # In a subprocess, since a regression aborts the interpreter.
    code = f"""import survdescent
for index in range({len(edits)}):
    try:
        survdescent.load(str(index))
    except ValueError as error:
        print(error)"""
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    assert result.stdout.count("model.json is damaged") == len(edits)


def test_format_2_gets_an_estimated_range_and_auto_survival_weights():
    model = sd.load(HERE / "format_2/blend/model")
    rows = pd.read_csv(HERE / "format_2/blend/predictions.csv").tail(1)
    with pytest.warns(ExtrapolationWarning, match="'age' outside"):
        model.predict(rows.assign(age=2))
    assert model.members_[0].weights_.sum() == pytest.approx(1)


def test_a_failed_save_leaves_the_earlier_model(folder, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    model, before = sd.load(folder), {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        model.save(folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_saving_leaves_other_files_alone(folder):
    model = sd.load(folder)
    (folder / "notes.txt").write_text("mine")
    model.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    (folder / "model.json").write_text('{"another": "tool"}')
    with pytest.raises(InputError, match="left alone"):
        model.save(folder)
