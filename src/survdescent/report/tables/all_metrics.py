"""Every test metric, a row for each width and variant."""

import pandas as pd

from survdescent.analysis.results import Results
from survdescent.analysis.summary import summarise
from survdescent.core.registry import METRICS
from survdescent.report.labels import with_left_out

TITLE = "All test metrics"
CAPTION = """Means over seeds. failed counts networks that diverged, which have no values; constant counts
those that predict the same for everyone, which are kept. Losses of different models cannot be compared."""


def build(results: Results) -> pd.DataFrame:
    metrics = [*METRICS, "loss", "loss_over_null"]
    summary = summarise(results, results.table("metrics", split="test", metric=metrics))
    keys = [key for key in summary if key not in ("split", "metric", "mean", "sd", "seeds", "missing")]
    row = summary.groupby(keys, dropna=False, sort=False).ngroup()
    means = summary.assign(row=row).pivot(index="row", columns="metric", values="mean")
    table = summary.groupby(row)[keys].first().join(means[[metric for metric in metrics if metric in means]])
    return with_left_out(results, table)
