"""Small cohorts as users bring them, and audits of them that start no process."""

import contextlib

import numpy as np
import pandas as pd
from in_process_jobs import make_audit_report

from survdescent.config.settings import load_settings
from survdescent.data.cohort_file import cohort_from_table
from survdescent.data.files.table import table_from_frame
from survdescent.planning.plan import Plan

FEATURES = ["age", "dose", "marker", "stage"]
QUICK = {"seeds": 2, "widths": [4], "epochs": 10, "baselines": []}


def patients(rows=240, seed=0, curvature=0.0, interaction=0.0):
    random = np.random.default_rng(seed)
    age, dose, marker = random.normal(size=(3, rows))
    stage = random.integers(3, size=rows)
    score = 0.8 * age + 0.4 * stage + curvature * (np.abs(dose) - 0.8) + interaction * dose * marker
    event_time, censored_at = 30 * random.exponential(size=rows) / np.exp(score), random.uniform(5, 90, rows)
    return pd.DataFrame(
        {
            "age": 60 + 10 * age,
            "dose": dose,
            "marker": np.where(np.arange(rows) % 20, marker, np.nan),
            "stage": np.array(["I", "II", "III"])[stage],
            "site": np.arange(rows) // 4,
            "months": np.minimum(event_time, censored_at),
            "died": event_time <= censored_at,
        }
    )


def cohort_of(frame, features=FEATURES, **options):
    return cohort_from_table(
        table_from_frame(frame), time="months", event="died", features=features, **options
    )


def plan_of(dataset, **study):
    study = {"datasets": ["trial"], "audit": {"model": "cox"}} | QUICK | study
    return Plan(load_settings({"datasets": {"trial": dataset}, "studies": {"audit": study}}))


def as_file(frame, folder, **dataset):
    frame.to_csv(folder / "trial.csv", index=False)
    return {
        "path": str(folder / "trial.csv"),
        "time": "months",
        "event": "died",
        "features": FEATURES,
    } | dataset


def audited(dataset, folder, **study):
    """The results folder."""
    with contextlib.chdir(folder):
        make_audit_report(plan_of(dataset, **study).studies["audit"])
    return folder / "results/audit"
