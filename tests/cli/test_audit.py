import fcntl
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from made_up_cohorts import FEATURES, patients
from typer.testing import CliRunner

import survdescent
from survdescent.cli import app
from survdescent.cli.options import join_names
from survdescent.core.errors import InputError
from survdescent.core.files import file_checksum

HOSTILE = {
    "age": "<script>alert(1)</script>",
    "dose": "=1+1, mg & 5% {x} $(touch ran)",
    "marker": r"\input{secret}_\x1b",
    "stage": "病期",
    "months": r"$\frac{time$",
}
OUTCOME = ["--time", "months", "--event", "died"]


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def path(tmp_path):
    patients(300, seed=1).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_from_a_hostile_file_to_predictions_and_a_rerun_that_mends_and_loses_nothing(tmp_path):
    frame = patients(100).assign(outcome_copy=lambda frame: frame["died"]).rename(columns=HOSTILE)
    file, out = tmp_path / "my {trial} $x.csv", tmp_path / "an {audit} it's $HOME"
    frame.to_csv(file, index=False)
    command = [Path(sys.executable).with_name("survdescent"), "audit", file.name, "--out", out.name]
    command += ["--time", HOSTILE["months"], "--event", "died", "--times", "6,24", "--accept", "leak"]
    command += ["--accept", "later_endpoint"]
    command += ["--features", join_names(HOSTILE.get(name, name) for name in [*FEATURES, "outcome_copy"])]
    command += ["--reference", "病期=II", "--splits", "2", "--cores", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr

    results = out / "results/audit"
    assert done.stdout.endswith(f"Report: {results / 'report.html'}\nModel:  {results / 'model'}\n")
    page = (results / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert page.index("was passed with --accept") < page.index('class="answer"')
    assert "'=1+1" in (results / "tables/hazard_ratios.csv").read_text()
    assert "III against II" in page
    assert r"\input" not in (results / "tables/hazard_ratios.tex").read_text()
    assert len(list(results.glob("figures/*.pdf"))) == page.count("<img") - 1 == 8
    assert not list(tmp_path.rglob("ran"))

    mine = [results / folder / "mine.txt" for folder in ("model", "tables", "figures")]
    for own in mine:
        own.write_text("mine")
    (results / "model/arrays.safetensors").unlink()
    (results / "report.html").write_text("edited")
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert [own.read_text() for own in mine] == ["mine"] * 3
    assert [kept.read_text() for kept in results.rglob("*.kept-*")] == ["edited"]

    printed = pd.read_csv(io.StringIO(invoke("predict", results / "model", file).stdout))
    expected = survdescent.load(results / "model").predict_survival(frame, [6, 24])
    np.testing.assert_allclose(printed[["survival_6", "survival_24"]], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--features", "agee"], "no column 'agee'. Did you mean 'age'"),
        ([], "Name the predictors with --features"),
        (["--features", "age", "--times", "12,500"], "time 500 is past"),
        (["--features", "age", "--times", "1y"], "numbers separated by commas"),
        (["--features", "age", "--times", "0"], "times"),
        (["--features", "age", "--event", "stage"], "--event-value"),
        (["--features", "age", "--reference", "stage=I"], "one of the --features"),
    ],
)
def test_a_refused_audit_writes_nothing(path, arguments, message):
    with pytest.raises(InputError, match=message):
        invoke("audit", path, *OUTCOME, *arguments, "--out", path.with_name("out"))
    assert list(path.parent.iterdir()) == [path]


def test_a_file_in_the_place_of_the_folder_is_refused(path):
    with pytest.raises(InputError, match="Could not make the folder"):
        invoke("audit", path, *OUTCOME, "--features", "age", "--out", path)


@pytest.fixture
def audit(path, monkeypatch):
    """The command, with a workflow that only writes what the command reads of it."""
    results = path.with_name("out") / "results/audit"

    def workflow(_):
        results.mkdir(parents=True, exist_ok=True)
        (results / "report.html").touch()
        (results / "answer.json").write_text('{"warnings": [], "headline": "", "points": {}}')
        (results / "provenance.json").write_text(
            json.dumps({"datasets": {"": {"checksum": file_checksum(path)}}})
        )

    monkeypatch.setattr(sys.modules["survdescent.cli.audit"], "run_snakemake", workflow)
    return lambda *more: invoke(
        "audit", path, *OUTCOME, "--features", "age", "--out", path.with_name("out"), *more
    )


def test_another_audit_is_replaced_only_when_asked_and_its_config_is_kept(path, audit):
    audit()
    config = path.with_name("out") / "audit.yaml"
    config.write_text(commented := f"# Mine.\n{config.read_text()}")
    audit()
    with pytest.raises(InputError, match=r"other settings \(model\).*--overwrite"):
        audit("--model", "cox")
    patients(300, seed=2).to_csv(path, index=False)
    with pytest.raises(InputError, match="a file with other contents"):
        audit()
    assert config.read_text() == commented
    audit("--model", "cox", "--overwrite")
    assert config.with_name("audit.kept-1.yaml").read_text() == commented
    config.unlink()
    with pytest.raises(InputError, match="holds an audit's results"):
        audit()


def test_the_config_that_format_1_wrote_is_the_same_audit(path, audit):
    dataset = {"path": str(path), "label": path.name, "time": "months", "event": "died", "event_values": []}
    dataset |= {"features": ["age"], "categorical": [], "group": None}
    study = {"datasets": ["cohort"], "audit": {"times": []}}
    text = yaml.safe_dump({"run": ["audit"], "datasets": {"cohort": dataset}, "studies": {"audit": study}})
    config = path.with_name("out") / "audit.yaml"
    config.parent.mkdir()
    config.write_text(text)
    audit()
    assert config.read_text() == text


def test_a_folder_in_use_is_left_as_it_is(path, audit):
    lock = path.with_name("out") / ".snakemake/locks/0.output.lock"
    lock.parent.mkdir(parents=True)
    lock.touch()
    with pytest.raises(InputError, match=r"in use by another run.* --unlock"):
        audit("--overwrite")
    lock.unlink()
    handle = os.open(path.with_name("out"), os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    with pytest.raises(InputError, match="in use by another run"):
        audit("--overwrite")
    os.close(handle)
    assert not (path.with_name("out") / "audit.yaml").exists()
