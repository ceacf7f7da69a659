"""How much of a plain network's excess IBS over Cox PH each remedy removes."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from survdescent.analysis.paired import mean_interval
from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import by_seed, groups, matching

# A share of a gap under this fraction of Cox PH's IBS would be mostly noise.
LEAST_GAP = 0.1
_MEASURES = ["seeds", "plain_ibs", "ibs", "cox_ibs", "gap", "share", "low", "high", "reason"]


def share_closed(
    plain: pd.Series, remedied: pd.Series, cox: pd.Series, test_train_ratio: float | None = None
) -> dict[str, Any]:
    """From IBS by seed, over the seeds that have all three. 0 is no better than `plain`, and 1 is `cox`.

    The share is a ratio of means, and its 95% interval comes from the delta method.
    """
    values = pd.DataFrame({"plain_ibs": plain, "ibs": remedied, "cox_ibs": cox}, dtype=float).dropna()
    if values.empty:
        return {"seeds": 0, "reason": "no seed has all three values"}
    gap, gain = (values["plain_ibs"] - values[other] for other in ("cox_ibs", "ibs"))
    row = {"seeds": len(values), **values.mean(), "gap": gap.mean()}
    if gap.mean() <= LEAST_GAP * row["cox_ibs"]:
        return row | {"reason": f"the plain network's IBS is not {LEAST_GAP:.0%} above Cox PH's"}
    share = gain.mean() / gap.mean()
    if len(values) == 1:
        return row | {"share": share}
    if mean_interval(gap, test_train_ratio).low <= 0:
        return row | {"reason": "the gap's 95% interval includes 0"}
    error = mean_interval((gain - share * gap) / gap.mean(), test_train_ratio)
    return row | {"share": share, "low": share + error.low, "high": share + error.high}


def plain_curve(results: Results, dataset: str) -> dict[str, Any]:
    """The first that the study lists for this dataset."""
    return next(groups(matching(networks(results.cells), {"dataset": dataset}), results.curve_keys))[0]


def gap_closed(results: Results) -> pd.DataFrame:
    """A row for each width and remedy: a variant of the plain curve, or any other curve's last epoch."""
    ibs = by_seed(results, results.table("metrics", metric="ibs", split="test"))
    ibs = ibs[ibs["variant"] != "mismatched_baseline"]
    rows = [row for _, of_dataset in groups(ibs, ["dataset"]) for row in _remedies(results, of_dataset)]
    return pd.DataFrame(rows, columns=[*results.curve_keys, "variant", "width", *_MEASURES])


def _remedies(results: Results, ibs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    dataset, ibs = ibs["dataset"].iloc[0], ibs.set_index("seed", drop=False)
    plain = matching(ibs, plain_curve(results, dataset))
    cox, ratio = matching(ibs, {"model": "cox_ph"})["value"], results.test_train_ratio(dataset)
    for settings, rows in groups(networks(ibs), [*results.curve_keys, "variant", "width"]):
        of_plain_curve = len(matching(plain, settings)) > 0
        is_remedy = settings["variant"] != "final" if of_plain_curve else settings["variant"] == "final"
        if is_remedy:
            unrepaired = matching(plain, {"variant": "final", "width": settings["width"]})["value"]
            yield settings | share_closed(unrepaired, rows["value"], cox, ratio)
