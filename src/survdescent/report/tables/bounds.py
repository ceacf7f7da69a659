"""Whether the theory's bounds hold on the trained networks."""

import pandas as pd

from survdescent.analysis.bound_checks import checked_points
from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import groups

TITLE = "The bounds, checked"
CAPTION = """A check is one network at one kept epoch with a summed excess loss ε under log 2. The ratios are
the least seen of a measured value to its lower bound: under 1 would refute the bound."""


def build(results: Results) -> pd.DataFrame:
    points = checked_points(results)
    rows = []
    for settings, cells in groups(networks(results.cells), ["dataset", "model"]):
        own = points[points["cell"].isin(cells["cell"])]
        rows.append(
            settings
            | {
                "networks": cells["members"].sum(),
                "failed": cells["failed"].sum(),
                "reached": len(own.drop_duplicates(["cell", "seed", "member"])),
                "checks": len(own),
                "violations": int((own["bounds_hold"] == 0).sum()),
                "least_excess": own["summed_excess"].min(),
                "least_margin_ratio": (own["margin"] / own["margin_bound"]).min(),
                "least_norm_ratio": (own["norm_product"] / own["norm_bound"]).min(),
            }
        )
    return pd.DataFrame(rows)
