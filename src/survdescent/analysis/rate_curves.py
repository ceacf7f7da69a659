"""A pooled study's test loss at each learning rate, beside the curve that pools all its settings."""

import pandas as pd

from survdescent.analysis.paired import mean_interval
from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import at_epoch_cap, groups, median_pseudo_values


def rate_curves(results: Results) -> pd.DataFrame:
    """A row for each curve, stopping rule, width and learning rate. The pooled curve's rows have no rate.

    `mean` is the test loss, between `low` and `high`. `excess_share` is that of the training loss, and
    `capped` counts networks that ran out of epochs before the rule stopped them.
    """
    rules, point_keys = results.stopping_variants, [*results.curve_keys, "variant", "width"]
    identity = ["cell", "seed", "member", "variant"]
    shares = results.metric("excess_share", rules, "train").set_index(identity)["value"]
    capped = pd.concat([at_epoch_cap(results, rule) for rule in rules]).set_index(identity).index
    members = networks(results.metric("loss", rules)).set_index(identity)
    members = members.assign(excess_share=shares, capped=members.index.isin(capped)).reset_index()
    rows = []
    for point, of_point in groups(members, point_keys):
        for rate, own in [(None, of_point), *of_point.groupby("learning_rate")]:
            rows.append(point | {"learning_rate": rate} | _pooled(results, own))
    measures = ["mean", "low", "high", "excess_share", "networks", "capped"]
    table = pd.DataFrame(rows, columns=[*point_keys, "learning_rate", *measures])
    table = table.astype(dict.fromkeys(["learning_rate", "mean", "low", "high", "excess_share"], float))
    return table.assign(at_infimum=table["excess_share"] < results.settings["threshold_share"])


def _pooled(results: Results, members: pd.DataFrame) -> dict[str, float]:
    seeds = members.groupby(["seed", "cell"])[["value", "excess_share"]].mean().unstack()
    losses = median_pseudo_values(seeds["value"])
    row = {"mean": losses.mean(), "excess_share": seeds["excess_share"].mean().dropna().median()}
    if len(losses) > 1:
        estimate = mean_interval(losses, results.test_train_ratio(members["dataset"].iloc[0]))
        row |= {"low": estimate.low, "high": estimate.high}
    return row | {"networks": len(members), "capped": members["capped"].sum()}
