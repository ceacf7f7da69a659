"""How far discrimination and prediction error part ways as networks widen."""

import pandas as pd

from survdescent.analysis.sweeps import Sweep


def rescaled_metrics(sweep: Sweep, summary: pd.DataFrame) -> pd.DataFrame:
    """By width, from a `summary` of test C and IBS at the last epoch.

    `scaled_*` runs from 0 at the curve's worst width to 1 at its best, and `gap` is the difference.
    That hides how large the changes are, so `kept_*` gives the share of Cox PH's lead over a model without
    covariates that the network keeps.
    """
    means = sweep.own(summary).pivot(index="width", columns="metric", values="mean").astype(float)
    table = means.reindex(columns=["harrell_c", "ibs"]).rename_axis(columns=None)
    for metric, sign in (("harrell_c", 1), ("ibs", -1)):
        merit = sign * table[metric]
        table[f"scaled_{metric}"] = (merit - merit.min()) / (merit.max() - merit.min())
        cox, free = (
            sweep.baselines(summary, model=model, metric=metric)["mean"].mean()
            for model in ("cox_ph", "kaplan_meier")
        )
        free = 0.5 if metric == "harrell_c" else free
        lead = cox - free if sign * (cox - free) > 0 else float("nan")
        table[f"kept_{metric}"] = (table[metric] - free) / lead
    table["gap"] = table["scaled_harrell_c"] - table["scaled_ibs"]
    return table[["harrell_c", "ibs", "scaled_harrell_c", "scaled_ibs", "gap", "kept_harrell_c", "kept_ibs"]]
