"""The networks and epochs at which the theory's bounds apply."""

import pandas as pd

from survdescent.analysis.results import IDENTITY, Results

_MEASURES = ["summed_excess", "margin", "margin_bound", "norm_product", "norm_bound", "bounds_hold"]


def checked_points(results: Results) -> pd.DataFrame:
    """A row for each network and kept epoch with ε < log 2."""
    rows = results.table("epochs", metric=_MEASURES)
    wide = rows.pivot(index=[*IDENTITY, "epoch"], columns="metric", values="value").reindex(columns=_MEASURES)
    points = wide.dropna(subset="bounds_hold").reset_index()
    return results.cells[["cell", *results.keys]].merge(points, on="cell")
