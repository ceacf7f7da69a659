"""Where a curve's networks can interpolate their training rows: by counting, and as measured."""

import numpy as np
import pandas as pd

from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import groups, summarise


def width_at(cells: pd.DataFrame, parameters: float) -> float | None:
    """The width with this many parameters, read off the sweep; None outside it."""
    sweep = np.log(cells.groupby("width")["parameters"].median().reset_index().to_numpy(float))
    if not sweep[0, 1] <= np.log(parameters) <= sweep[-1, 1]:
        return None
    return float(np.exp(np.interp(np.log(parameters), sweep[:, 1], sweep[:, 0])))


def thresholds(results: Results) -> pd.DataFrame:
    """The measured threshold is the least width whose excess loss is under `threshold_share` of the
    covariate-free model's.
    """
    shares = summarise(results, results.metric("excess_share", split="train"))
    cells = networks(results.cells).merge(
        shares[[*results.curve_keys, "width", "mean"]], how="left", on=[*results.curve_keys, "width"]
    )
    rows = []
    for curve, sweep in groups(cells, results.curve_keys):
        under = sweep[sweep["mean"] < results.settings["threshold_share"]].sort_values("width")
        first = sweep.iloc[0]
        rows.append(
            curve
            | {
                "measured_width": str(under["width"].iloc[0]) if len(under) else "not reached",
                "measured_parameters": under["parameters"].iloc[0] if len(under) else pd.NA,
                "least_excess_share": sweep["mean"].min(),
                "training_rows": first["train_rows"],
                "width_at_rows": width_at(sweep, first["train_rows"]),
                "training_events": first["train_events"],
                "width_at_events": width_at(sweep, first["train_events"]),
                "bound_on_parameters": first["threshold_bound"],
                "failed": sweep["failed"].sum(),
            }
        )
    return pd.DataFrame(rows)
