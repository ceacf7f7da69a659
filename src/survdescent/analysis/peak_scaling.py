"""Where each curve peaks, in parameters, and how that grows with the counts of training rows and events."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from survdescent.analysis.results import Results, networks
from survdescent.analysis.shapes import HIGHER_IS_BETTER
from survdescent.analysis.summary import groups, matching, width_curves
from survdescent.core.errors import Undefined
from survdescent.core.outcomes import Array
from survdescent.core.registry import CORE_METRICS

RESAMPLES = 2000
# Root mean square of the log sizes, in their least varied direction, under which a slope means nothing.
_LEAST_SPREAD = 0.1


def peak_position(errors: Array, positions: Array) -> tuple[Array, Array]:
    """Where each of `errors` (`[curves, widths]`) stands highest above its best narrower width.

    A parabola through that point and its neighbours places the peak between `positions` (`[widths]`).
    Also returns whether the peak lies inside the grid; if not, the position is that of the nearer end.
    """
    top = (errors - np.minimum.accumulate(errors, axis=1)).argmax(1)
    inside = (top > 0) & (top < len(positions) - 1)
    around = np.clip(top, 1, len(positions) - 2)[:, None] + np.arange(-1, 2)
    x, y = positions[around], np.take_along_axis(errors, around, axis=1)
    rise, fall = (np.diff(y) / np.diff(x)).T
    share = np.divide(rise, rise - fall, out=np.zeros_like(rise), where=inside)
    vertex = (x[:, 0] + x[:, 1] + share * (x[:, 2] - x[:, 0])) / 2
    return np.where(inside, vertex, positions[top]), inside


@dataclass(frozen=True)
class PeakScaling:
    """`peaks` has a row for each curve and metric. `logs[row]` is its log parameter count: first as
    measured, then for each resample of the seeds.
    """

    peaks: pd.DataFrame
    logs: Array
    family: list[str]  # the settings shared by curves that differ only in their dataset
    cells: pd.DataFrame
    sizes: tuple[str, str]  # the two counts that might set the peak

    @classmethod
    def of(cls, results: Results) -> "PeakScaling":
        """Events are set against rows or, if some are competing ones, against events of any cause."""
        cells = networks(results.cells)
        competing = (cells["train_all_events"] > cells["train_events"]).any()
        sizes = ("train_all_events" if competing else "train_rows", "train_events")
        rows, logs = [], []
        for curve, values in width_curves(results, results.metric(list(CORE_METRICS))):
            values = values.dropna(axis=1, how="all").dropna()
            if len(values) and values.shape[1] >= 3:
                settings = {key: curve[key] for key in results.curve_keys}
                row, estimates = _peak(matching(cells, settings), values, curve["metric"], sizes)
                rows.append(settings | row)
                logs.append(estimates)
        if not rows:
            raise Undefined("Locating a peak needs a curve with test values at three widths or more.")
        family = [key for key in results.curve_keys if key != "dataset"]
        return cls(pd.DataFrame(rows), np.array(logs), family, cells, sizes)

    def slopes(self) -> pd.DataFrame:
        """Least squares of log parameters on each log size, alone and with the other held fixed."""
        rows = []
        for (curves, cells), metric in product(groups(self.cells, self.family), CORE_METRICS):
            settings = curves | {"metric": metric}
            inside = matching(self.peaks, settings | {"inside_grid": True})
            shared = {"datasets": len(inside), "failed": cells["failed"].sum()}
            for sizes in (self.sizes[:1], self.sizes[1:], self.sizes):
                fits = log_log_fit(inside[list(sizes)].to_numpy(float), self.logs[inside.index])
                for size, fit in zip(sizes, fits, strict=True):
                    rows.append(settings | {"against": size, "other_fixed": len(sizes) > 1} | fit | shared)
        return pd.DataFrame(rows)


def log_log_fit(sizes: Array, logs: Array) -> list[dict[str, Any]]:
    """For each column of `sizes` (`[datasets, sizes]`), its slope with a 95% interval over resamples."""
    x = np.log(sizes)
    if len(x) <= x.shape[1] or np.linalg.svd(x - x.mean(0))[1].min() < _LEAST_SPREAD * np.sqrt(len(x)):
        reason = "too few peaks lie inside the grid, or their sizes vary too little"
        unknown = dict.fromkeys(("slope", "low", "high", "intercept"), np.nan) | {"reason": reason}
        return [unknown] * x.shape[1]
    resampled = np.isfinite(logs).all(0)
    intercept, *slopes = np.linalg.lstsq(np.column_stack([np.ones(len(x)), x]), logs[:, resampled])[0]
    return [{"slope": s[0], **_interval(s[1:]), "intercept": intercept[0], "reason": ""} for s in slopes]


def _peak(
    cells: pd.DataFrame, values: pd.DataFrame, metric: str, sizes: tuple[str, str]
) -> tuple[dict[str, Any], Array]:
    errors = values.to_numpy() * (-1 if HIGHER_IS_BETTER[metric] else 1)
    seeds = len(errors)
    # Datasets with the same seeds get the same resamples, since a seed's draws are shared between them.
    counts = np.random.default_rng(0).multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES)
    parameters = cells.groupby("width")["parameters"].median()[values.columns].to_numpy(float)
    logs, inside = peak_position(np.vstack([np.ones(seeds), counts]) @ errors / seeds, np.log(parameters))
    if seeds == 1:
        logs[1:] = np.nan
    return {
        "metric": metric,
        **{size: int(cells[size].iloc[0]) for size in sizes},
        "peak_parameters": np.exp(logs[0]),
        **_interval(np.exp(logs[1:])),
        "inside_grid": bool(inside[0]),
        "seeds": seeds,
        "failed": cells["failed"].sum(),
    }, logs


def _interval(resampled: Array) -> dict[str, float]:
    low, high = np.quantile(resampled, [0.025, 0.975]) if resampled.size else (np.nan, np.nan)
    return {"low": float(low), "high": float(high)}
