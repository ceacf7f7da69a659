"""One calibration curve from the risk groups of many members."""

import numpy as np
import pandas as pd

from survdescent.analysis.results import IDENTITY, Results
from survdescent.analysis.summary import groups


def pool_groups(rows: pd.DataFrame) -> pd.DataFrame:
    """Members' groups, sorted by predicted risk and cut again into as many groups as any member has.

    Averaging by rank would put a constant network's one group, of middling risk, among the lowest.
    """
    count = rows.groupby(IDENTITY).size().max()
    rows = rows.sort_values("predicted", kind="stable")
    size = rows["rows"]
    group = ((size.cumsum() - size / 2) * count // size.sum()).astype(int).rename("group")
    total = size.groupby(group).sum()
    means = rows[["predicted", "observed"]].mul(size, axis=0).groupby(group).sum().div(total, axis=0)
    return means.assign(rows=total.astype(np.int64)).reset_index()


def calibration_curves(results: Results) -> pd.DataFrame:
    rows = results.table("calibration").dropna(subset="predicted")
    keys = [*results.curve_keys, "width", "variant"]
    points = [
        settings | point
        for settings, own in groups(rows, keys)
        for point in pool_groups(own).to_dict("records")
    ]
    return pd.DataFrame(points, columns=[*keys, "group", "predicted", "observed", "rows"])
