"""A study's results from made-up values, gathered by the real job."""

import numpy as np
import pandas as pd

from survdescent.analysis.collection import ALWAYS_KEYS
from survdescent.analysis.results import Results
from survdescent.config.settings import load_settings
from survdescent.config.studies import Study
from survdescent.jobs import aggregate
from survdescent.planning.protocol import published

SHIPPED = load_settings({}).datasets
_NETWORK = {"model": "deepsurv", "depth": 2, "batch_size": 256, "learning_rate": 0.001, "weight_decay": 0.0}
_SAMPLE = {"dataset": "scenario_a", "inputs": 20, "train_rows": 600, "train_events": 420, "test_rows": 200}


def cell(values, width=None, metric="harrell_c", variant="final", split="test", **facts):
    """A value a seed, for a network or, with no width, a baseline. None is a network that diverged.

    `constant` may have a flag for each seed.
    """
    network = {} if width is None else _NETWORK | {"width": width, "parameters": width**2 + 23 * width + 1}
    facts = {"member": 0, "versions": "", "device": "cpu", "constant": 0} | _SAMPLE | network | facts
    key = "-".join(str(facts.get(key)) for key in ALWAYS_KEYS)
    rows, constant = [], np.broadcast_to(facts["constant"], len(values))
    for seed, value in enumerate(values):
        identity = {"cell": key, "seed": seed, "member": facts["member"]}
        measure = {"variant": variant, "split": split, "metric": metric, "value": value}
        own = {"constant": float(constant[seed]), "failed_epoch": 1 if value is None else None}
        rows.append(facts | identity | own | {"table": "members"})
        rows.append(
            identity | measure | {"table": "metrics", "reason": "diverged" if value is None else None}
        )
    return rows


def with_rows(of_cell, table, rows):
    """A cell with more rows in one of the long tables. They belong to seed 0 unless they name another."""
    identity = {"table": table, "cell": of_cell[0]["cell"], "seed": 0, "member": 0}
    return [*of_cell, *(identity | row for row in rows)]


def gathered(folder, cells, **settings):
    rows = pd.DataFrame([row for rows in cells for row in rows])
    rows = rows[~(rows.duplicated(["table", "cell", "seed", "member"]) & (rows["table"] == "members"))]
    rows.to_parquet(folder / "scores.parquet")
    study = Study(datasets=list(rows["dataset"].dropna().unique()), **settings)
    provenance = {
        "settings": study.model_dump(mode="json"),
        "published": published(study, SHIPPED),
        "datasets": {
            name: SHIPPED[name].model_dump(mode="json") | {"simulated": hasattr(SHIPPED[name], "simulator")}
            for name in study.datasets
        },
        "cells": list(rows["cell"].unique()),
    }
    aggregate.run(folder / "metrics.csv", [str(folder / "scores.parquet")], provenance)
    return Results(folder)
