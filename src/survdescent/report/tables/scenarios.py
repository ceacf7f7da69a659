"""The datasets and networks of a study: table 1 of the double-descent paper."""

from typing import Any

import pandas as pd

from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import groups
from survdescent.report.labels import dataset_label
from survdescent.report.writing import without_blank_columns

TITLE = "Scenarios"
CAPTION = """What each dataset holds and which networks ran on it, as in the double-descent paper's table 1,
whose scenario H is scenario A at other depths. Inputs are counted after one-hot encoding. Training events and
the share censored are medians over seeds, in the training rows."""


def build(results: Results) -> pd.DataFrame:
    rows = []
    for settings, cells in groups(networks(results.cells), ["dataset", "depth"]):
        first, widths = cells.iloc[0], sorted({cells["width"].min(), cells["width"].max()})
        rows.append(
            {
                "dataset": dataset_label(results, settings["dataset"]),
                **_generated(results.provenance["datasets"][settings["dataset"]]),
                "inputs": first["inputs"],
                "training_rows": first["train_rows"],
                "training_events": first["train_events"],
                "competing_events": (first["train_all_events"] - first["train_events"]) or None,
                "censored": f"{1 - first['train_all_events'] / first['train_rows']:.0%}",
                "hidden_layers": settings["depth"],
                "widths": " to ".join(map(str, widths)),
                "networks": cells["members"].sum(),
                "failed": cells["failed"].sum(),
            }
        )
    return without_blank_columns(pd.DataFrame(rows), keep=["predictive_inputs"])


def _generated(dataset: dict[str, Any]) -> dict[str, Any]:
    if not dataset["simulated"]:
        return {"covariates": "real cohort", "predictive_inputs": None, "log_hazard": "unknown"}
    marginal = "log-normal" if dataset.get("marginal") == "lognormal" else "Gaussian"
    kinds = {
        marginal: dataset["continuous"],
        f"categorical of {dataset.get('levels')} levels": dataset.get("categorical"),
    }
    if dataset["simulator"] == "weibull_cox":
        log_hazard = "with interactions and squares" if dataset["nonlinear"] else "linear"
    else:
        log_hazard = "indicators"
    return {
        "covariates": " and ".join(f"{count} {kind}" for kind, count in kinds.items() if count),
        "predictive_inputs": dataset["predictive"] + dataset.get("predictive_levels", 0),
        "log_hazard": log_hazard,
    }
