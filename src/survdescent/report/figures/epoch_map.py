"""Test C and IBS over widths and epochs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import summarise_epochs
from survdescent.analysis.sweeps import sweeps_with_values
from survdescent.core.registry import CORE_METRICS
from survdescent.report import theme
from survdescent.report.labels import curve_label, label

TITLE = "Double descent over widths and epochs"
CAPTION = """Mean test values at every kept epoch; darker is worse. A row of the map is a curve over widths,
and a column is one width's training. Circles mark each width's epoch of least mean validation IBS, and the
colours span the values from there on, so that untrained networks do not hide the peak. Kept epochs are spaced
about evenly on a log scale, and blank cells have no value."""

_COLOUR_MAPS = {"harrell_c": "viridis", "ibs": "viridis_r"}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    summary = summarise_epochs(results, "test", list(CORE_METRICS))
    validation = summarise_epochs(results, "validation", ["ibs"]).dropna(subset="mean")
    found = sweeps_with_values(results, summary, "a test value at a kept epoch")
    figure, rows = theme.a_row_each(found, columns=2, height=3.1)
    for sweep, pair in rows:
        theme.title(pair[0], curve_label(results, sweep.settings))
        best = sweep.own(validation).sort_values("mean").drop_duplicates("width")
        for ax, metric in zip(pair, CORE_METRICS, strict=True):
            means = sweep.own(summary, metric=metric).pivot(index="epoch", columns="width", values="mean")
            if means.isna().all(axis=None):
                theme.say_empty(ax, f"No value of {label(metric)}")
                continue
            values = means.to_numpy(float)
            trained = values[means.index.to_numpy(float)[:, None] >= _epochs_of(best, means.columns)]
            low, high = (None, None) if np.isnan(trained).all() else (np.nanmin(trained), np.nanmax(trained))
            mesh = ax.pcolormesh(values, cmap=_COLOUR_MAPS[metric], vmin=low, vmax=high, rasterized=True)
            figure.colorbar(mesh, ax=ax, label=f"{label(metric)} (test)", extend="both")
            _axes(ax, means, best)
    theme.shared_legend(figure, figure.axes)
    return figure, summary


def _epochs_of(best: pd.DataFrame, widths: pd.Index) -> np.ndarray:
    return best.set_index("width")["epoch"].reindex(widths).to_numpy(float, na_value=0)


def _axes(ax: Axes, means: pd.DataFrame, best: pd.DataFrame) -> None:
    for axis, values, name in ((ax.xaxis, means.columns, "Width"), (ax.yaxis, means.index, "Epoch")):
        places = np.arange(len(values))[::-1][:: 1 + (len(values) - 1) // 8]
        axis.set_ticks(places + 0.5, [str(value) for value in values[places]])
        axis.set_label_text(name)
    best = best[best["epoch"].isin(means.index)]
    x, y = means.columns.get_indexer(best["width"]), means.index.get_indexer(best["epoch"])
    ax.plot(x + 0.5, y + 0.5, "o", color=theme.INK, markerfacecolor="white", label="Least validation IBS")
    ax.grid(False)
