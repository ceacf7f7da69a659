"""Seeded cohorts for comparisons with R, and the way to call it."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
# `make test` compares with R's recorded values for the first seeds; `make test-r` runs R on all of them.
LIVE = bool(os.environ.get("SURVDESCENT_TEST_R"))
SEEDS = range(200 if os.environ.get("SURVDESCENT_TEST_R") == "1" else 16)
FEATURES = ["age", "marker", "treated", "stage"]


def seeded_cohort(seed):
    """Bit 0 of the seed ties the times, bit 1 delays entry, bit 2 adds a competing event, and bit 3 makes
    one level rare. Columns: the features, `centre`, `time`, `event`, and `entry` and `competing` if used.
    """
    random = np.random.default_rng(seed)
    rows = int(np.exp(random.uniform(np.log(120), np.log(1500))))
    rare = 8 / rows if seed & 8 else 0.2
    frame = pd.DataFrame(
        {
            "age": random.normal(60, 10, rows).round(1),
            "marker": random.lognormal(0, 0.6, rows).round(3),
            "treated": random.integers(0, 2, rows),
            "stage": random.choice(["a", "b", "c"], rows, p=[0.5, 0.5 - rare, rare]),
            "centre": random.integers(0, 25, rows),
        }
    )
    score = 0.04 * (frame.age - 60) + 0.3 * frame.marker - 0.5 * frame.treated + 0.4 * (frame.stage != "a")
    latent = [8 * (random.exponential(size=rows) / np.exp(score)) ** 0.8, random.uniform(2, 25, rows)]
    if seed & 4:
        latent.append(15 * random.exponential(size=rows) / np.exp(0.03 * (frame.age - 60)))
    time, cause = np.min(latent, axis=0), np.argmin(latent, axis=0)
    frame["time"] = np.ceil(time / (step := random.choice([0.25, 1.0]))) * step if seed & 1 else time.round(6)
    frame["event"] = (cause == 0).astype(int)
    if seed & 4:
        frame["competing"] = (cause == 2).astype(int)
    if seed & 2:
        frame["entry"] = (random.uniform(0, 4, rows) * (random.random(rows) < 0.5)).round(1)
        frame = frame[frame.entry < frame.time].reset_index(drop=True)
    return frame


def outcome_columns(frame):
    return frame[[name for name in ("time", "event", "entry", "competing") if name in frame]]


def run_r(script, frames):
    """Runs `Rscript script FOLDER OUT`, with each frame as FOLDER/<name>.csv, and reads the JSON in OUT."""
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in frames.items():
            frame.to_csv(Path(folder, f"{name}.csv"), index=False)
        subprocess.run(["Rscript", HERE / script, folder, f"{folder}/out.json"], check=True)
        return json.loads(Path(folder, "out.json").read_bytes())


def r_values(script, frames):
    """R's values by name: live, or as recorded. With SURVDESCENT_TEST_R=record, the record is renewed."""
    recorded = (HERE / script).with_suffix(".json")
    if not LIVE:
        return json.loads(recorded.read_bytes())
    values = run_r(script, frames)
    if os.environ["SURVDESCENT_TEST_R"] == "record":
        lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in values.items())
        recorded.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return values
