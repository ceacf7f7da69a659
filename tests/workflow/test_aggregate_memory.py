"""`aggregate` stays within the memory that its rule requests."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
from in_process_jobs import make_metrics

from survdescent.config.settings import load_settings
from survdescent.planning.plan import Plan

STUDY = {"datasets": ["gbsg2"], "widths": [2], "seeds": 1, "epochs": 200, "baselines": []}


def plan_study(**changes):
    return Plan(load_settings({"studies": {"a": STUDY | changes}})).studies["a"]


def measure_peak_mb(scores, provenance, cell_count):
    cells = [f"{provenance['cells'][0]}-{index}" for index in range(cell_count)]
    for index, cell in enumerate(cells):
        scores.assign(cell=cell, width=scores["width"] + index).to_parquet(cell)
    request = {"job": "aggregate", "outputs": ["out/metrics.csv"], "inputs": {"scores": cells}, "plugins": {}}
    Path("request").write_text(
        json.dumps(request | {"arguments": {"provenance": provenance | {"cells": cells}}})
    )
    # In a subshell, since a direct child of this process would inherit its peak memory.
    subprocess.run(
        ["sh", "-c", '("$0" -m survdescent.jobs request log); exit $?', sys.executable], check=True
    )
    return int(re.findall(r"peak memory of (\d+) MB", Path("log").read_text())[-1])


def test_request_grows_faster_than_peak_memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = plan_study()
    make_metrics(study)
    scores = pd.read_parquet(study.score_paths[0])
    scores = pd.concat([scores.assign(seed=seed) for seed in range(20)])
    counts = (10, 60)
    peaks = [measure_peak_mb(scores, study.provenance, count) for count in counts]
    requests = [
        plan_study(seeds=20, widths=[*range(1, n + 1)]).estimate_reporting().memory_mb for n in counts
    ]
    assert peaks[0] < requests[0]
    assert 0 < peaks[1] - peaks[0] < requests[1] - requests[0]
