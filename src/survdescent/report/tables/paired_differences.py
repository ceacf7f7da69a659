"""What a change of setting does, seed by seed."""

import pandas as pd

from survdescent.analysis.paired import mean_interval
from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import by_seed, groups
from survdescent.analysis.sweeps import plain_sweeps, sweeps
from survdescent.core.errors import Undefined
from survdescent.core.registry import CORE_METRICS
from survdescent.report.labels import curve_label

TITLE = "Each setting less the plain one"
CAPTION = """Means at the last epoch, over the seeds that both networks have, with the paired 95% interval of
their difference. The plain curve is the study's first with the same dataset, model and depth. Intervals are
not corrected for the number of rows."""
_PAIRED_BY = ["width", "split", "metric"]


def build(results: Results) -> pd.DataFrame:
    measures = [results.metric([*CORE_METRICS, "loss"]), results.metric("loss", split="train")]
    values = by_seed(results, networks(pd.concat(measures))).dropna(subset="value")
    rows = []
    for sweep, plain in plain_sweeps(sweeps(results)).items():
        both = sweep.own(values).merge(plain.own(values), on=[*_PAIRED_BY, "seed"], suffixes=("", "_plain"))
        names = {"curve": curve_label(results, sweep.settings), "plain": curve_label(results, plain.settings)}
        for measure, pairs in groups(both, _PAIRED_BY):
            if len(pairs) < 2:
                continue
            changed, unchanged = pairs["value"], pairs["value_plain"]
            difference = mean_interval(changed - unchanged, results.test_train_ratio(sweep.dataset))
            failed = sweep.failed_at(measure["width"]) + plain.failed_at(measure["width"])
            means = {"mean": changed.mean(), "plain_mean": unchanged.mean(), "difference": difference.mean}
            interval = {"low": difference.low, "high": difference.high, "seeds": len(pairs), "failed": failed}
            rows.append(names | measure | means | interval)
    if not rows:
        raise Undefined("This needs two settings of one model, with values for two seeds or more.")
    return pd.DataFrame(rows)
