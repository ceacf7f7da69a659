"""The peak's parameter count against training rows and against training events."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.peak_scaling import PeakScaling
from survdescent.analysis.results import Results
from survdescent.analysis.summary import groups, matching
from survdescent.report import theme
from survdescent.report.labels import curve_label, dataset_label, label

TITLE = "Which count sets the peak?"
CAPTION = """A point is one dataset: the parameter count at which its mean test value is furthest behind its
best narrower width, placed between widths by a parabola. Bars are 95% intervals from resampling seeds, and
are too short for repeated splits of one cohort. A hollow point has no peak inside the grid, and is left out
of the log-log fit. Points with equal rows are nudged apart. Whichever count sets the peak should gather the
points on one line. Where there are competing events, all events take the place of rows."""

_NUDGE = 1.03
_AXES = {
    "train_rows": "Training rows",
    "train_events": "Training events of interest",
    "train_all_events": "Training events of any cause",
}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    scaling = PeakScaling.of(results)
    slopes = matching(scaling.slopes(), {"other_fixed": False})
    peaks = scaling.peaks.assign(censoring=[_censoring(results, name) for name in scaling.peaks["dataset"]])
    styles = {name: theme.line_style(index) for index, name in enumerate(peaks["censoring"].unique())}
    figure, rows = theme.a_row_each(list(groups(peaks, [*scaling.family, "metric"])), columns=2)
    for (settings, points), pair in rows:
        theme.title(pair[0], f"{curve_label(results, settings)}: {label(settings['metric'])}")
        for ax, size in zip(pair, scaling.sizes, strict=True):
            for (censoring, inside), own in points.groupby(["censoring", "inside_grid"], sort=False):
                style = styles[censoring] | ({"label": censoring} if inside else {"markerfacecolor": "white"})
                place = list(styles).index(censoring) - (len(styles) - 1) / 2
                x = own[size] * (_NUDGE**place if size == "train_rows" else 1)
                ax.vlines(x, own["low"], own["high"], color=style["color"], linewidth=0.9)
                ax.plot(x, own["peak_parameters"], linestyle="none", markersize=5.5, **style)
            span = np.array([points[size].min() / 1.3, points[size].max() * 1.3])
            _lines(ax, span, matching(slopes, settings | {"against": size}).iloc[0])
            extent = points[["peak_parameters", "low", "high"]].stack()
            ax.set(xlabel=_AXES[size], ylabel="Parameters at the peak", xlim=span)
            ax.set_ylim(extent.min() / 1.5, extent.max() * 2)
            theme.log_axis(ax.xaxis)
            theme.log_axis(ax.yaxis)
    theme.shared_legend(figure, figure.axes)
    return figure, scaling.peaks


def _censoring(results: Results, dataset: str) -> str:
    """Datasets that differ only in size share a name, and so a colour."""
    settings = results.provenance["datasets"][dataset]
    if "censoring" not in settings or settings.get("competing"):
        return dataset_label(results, dataset)
    return f"{settings['censoring']:.0%} censored"


def _lines(ax: Axes, span: np.ndarray, fit: pd.Series) -> None:
    ax.plot(span, span, label="Parameters = count", zorder=1, **theme.baseline_style("kaplan_meier"))
    note = "No slope: too few peaks of different sizes"
    if pd.notna(fit["slope"]):
        fitted = np.exp(fit["intercept"]) * span ** fit["slope"]
        ax.plot(span, fitted, color=theme.INK, linewidth=1, label="Log-log fit", zorder=1)
        interval = f" ({fit['low']:.2f} to {fit['high']:.2f})" if pd.notna(fit["low"]) else ""
        note = f"Slope {fit['slope']:.2f}{interval}"
    ax.text(0.03, 0.97, note, transform=ax.transAxes, va="top", fontsize=8)
