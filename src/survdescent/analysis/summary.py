"""From seeds to one value a width."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from survdescent.analysis.results import Results, joined, networks

BY_MEASURE = ("variant", "split", "metric")


def groups(rows: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Like `groupby`, in order of appearance, keeping settings that some models lack."""
    for values, group in rows.groupby(list(keys), dropna=False, sort=False):
        yield dict(zip(keys, values, strict=True)), group


def matching(rows: pd.DataFrame, settings: Mapping[str, Any]) -> pd.DataFrame:
    """The rows with these settings. A missing setting matches a missing one."""
    keep = pd.Series(True, index=rows.index)
    for key, value in settings.items():
        keep &= rows[key].isna() if pd.isna(value) else rows[key].isin([value])
    return rows[keep]


def _by(rows: pd.DataFrame, keys: Sequence[str]) -> Any:
    return rows.groupby(list(keys), dropna=False, sort=False, as_index=False)


def by_seed(results: Results, rows: pd.DataFrame, by: Sequence[str] = BY_MEASURE) -> pd.DataFrame:
    """The unit of every test: a seed's mean over its ensemble, or its part in a median over settings."""
    keys = [*results.curve_keys, "width", *by]
    seeds = _by(rows, [*keys, *results.pooled, "seed"])["value"].mean()
    if not results.pooled or seeds.empty:
        return seeds.drop(columns=results.pooled)
    points = []
    for _, point in seeds.groupby(keys, dropna=False, sort=False):
        values = point.pivot(index="seed", columns=results.pooled, values="value").astype(float)
        one_each = point.drop_duplicates("seed").drop(columns=results.pooled)
        points.append(one_each.assign(value=one_each["seed"].map(median_pseudo_values(values))))
    return pd.concat(points, ignore_index=True)


def median_pseudo_values(values: pd.DataFrame) -> pd.Series:
    """`[seeds]` from `[seeds, settings]`: jackknife pseudo-values of the median over settings of their means.

    Their mean is that median, and their standard error is its jackknife error, so the paired tests apply
    to them as they are. A seed's own median over settings would estimate another curve, and leave out the
    doubt about which settings lie in the middle.
    """
    values = values.dropna(how="all").dropna(axis=1, how="all")
    if len(values) < 2:
        return values.median(axis=1)
    sums, counts = values.sum() - values.fillna(0), values.count() - values.notna()
    without_seed = np.nanmedian(sums / counts.where(counts > 0), axis=1)
    spread = (len(values) - 1) * (without_seed.mean() - without_seed)
    return pd.Series(values.mean().median() + spread, index=values.index)


def dead_networks(results: Results) -> pd.DataFrame:
    """The settings and seed of each network that predicts the same for every row."""
    members = results.members
    dead = members.loc[members["constant"] == 1, ["cell", "seed"]]
    return results.cells[["cell", *results.keys]].merge(dead, on="cell")


def at_epoch_cap(results: Results, variant: str = "final") -> pd.DataFrame:
    """The networks that were read at their last allowed epoch, because no stopping rule came first."""
    read = results.metric("epoch", variant, "train")
    return read[read["value"] >= read["cell"].map(results.members.groupby("cell")["epochs"].first())]


def summarise(results: Results, rows: pd.DataFrame, by: Sequence[str] = BY_MEASURE) -> pd.DataFrame:
    """Mean and SD over seeds, then the median of each over pooled settings.

    `missing` counts members without this value; `failed` those that diverged; `constant` those that
    predict the same for every row, which are kept in the mean.
    """
    seeds = _by(rows.assign(missing=rows["value"].isna()), ["cell", *by, "seed"]).agg(
        value=("value", "mean"), missing=("missing", "sum")
    )
    cells = _by(seeds, ["cell", *by]).agg(
        mean=("value", "mean"), sd=("value", "std"), seeds=("value", "count"), missing=("missing", "sum")
    )
    cells = results.cells.merge(cells, on="cell")
    keys = [key for key in results.keys if key not in results.pooled]
    counts = ["missing", "failed", "constant"]
    if results.pooled:
        cells = _by(cells, [*keys, *by]).agg(
            {"parameters": "first", "mean": "median", "sd": "median", "seeds": "min", "arithmetic": joined}
            | dict.fromkeys(counts, "sum")
        )
    columns = [*keys, "parameters", *by, "mean", "sd", "seeds", *counts]
    if networks(results.cells)["arithmetic"].nunique() > 1:
        columns.append("arithmetic")
    return cells[columns]


def summarise_epochs(results: Results, split: str, metrics: list[str]) -> pd.DataFrame:
    """By metric and epoch. An epoch at which a few members happened to stop is no point of a shared curve."""
    rows = results.table("epochs", split=split, metric=metrics)
    seen = rows.groupby(["cell", "metric", "epoch"])["value"].transform("size")
    shared = rows[2 * seen > seen.groupby(rows["cell"]).transform("max")]
    return summarise(results, shared, ["metric", "epoch"])


def width_curves(results: Results, rows: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each network curve's settings and measure, with its values as `[seeds, widths]`."""
    for curve, values in groups(by_seed(results, networks(rows)), [*results.curve_keys, *BY_MEASURE]):
        yield curve, values.pivot(index="seed", columns="width", values="value").astype(float)
