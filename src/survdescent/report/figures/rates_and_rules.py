"""Test loss against width for each learning rate and stopping rule, with the curve that pools them."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.rate_curves import rate_curves
from survdescent.analysis.results import Results
from survdescent.analysis.summary import matching
from survdescent.analysis.sweeps import sweeps_with_values
from survdescent.core.errors import Undefined
from survdescent.report import theme
from survdescent.report.labels import label
from survdescent.report.width_plot import WidthPanel, ordered_colours

TITLE = "Test loss by learning rate and stopping rule"
CAPTION = """A row a model and a column a stopping rule, on a log axis. A coloured line is one learning rate:
the mean over replicates, then the median over any other pooled settings. The black line is the median over
all settings, with its 95% interval. A ring marks the least width at which that line's training loss has
reached its infimum, to within the study's threshold_share; a line without one never reaches it."""

_RING: dict[str, Any] = {"marker": "o", "markersize": 8, "markerfacecolor": "none", "linestyle": "none"}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    if "learning_rate" not in results.pooled:
        raise Undefined("This needs a study with learning_rate under median_over.")
    curves, rules = rate_curves(results), results.stopping_variants
    colours = ordered_colours(curves["learning_rate"].dropna().unique())
    figure, rows = theme.a_row_each(sweeps_with_values(results, curves, "a test loss"), len(rules))
    for sweep, axes in rows:
        for ax, rule in zip(axes, rules, strict=True):
            own = sweep.own(curves, variant=rule)
            for rate, line in own.groupby("learning_rate"):
                _line(ax, line, f"Rate {rate:.10f}".rstrip("0"), colours[rate], linewidth=1.1)
            pooled = matching(own, {"learning_rate": None})
            _line(ax, pooled, "Median over all settings", theme.INK, linewidth=2.2)
            band = pooled[["width", "low", "high"]].to_numpy(float).T
            ax.fill_between(*band, color=theme.INK, alpha=0.2, linewidth=0)
            ax.plot([], [], color=theme.INK, label="Training loss reaches its infimum", **_RING)
            panel = WidthPanel.of(results, sweep)
            panel.finish(ax, "Test loss", titled=False)
            theme.title(ax, panel.title, label(rule))
        # A full likelihood can be negative, which a log axis cannot show.
        losses = sweep.own(curves)["mean"]
        for ax in axes if losses.min() > 0 else ():
            ax.set_ylim(losses.min() / 1.15, losses.max() * 1.15)
            theme.log_axis(ax.yaxis)
    theme.shared_legend(figure, figure.axes)
    return figure, curves


def _line(ax: Axes, curve: pd.DataFrame, name: str, colour: Any, linewidth: float) -> None:
    ax.plot(curve["width"], curve["mean"], color=colour, linewidth=linewidth, label=name)
    first = curve[curve["at_infimum"]].head(1)
    ax.plot(first["width"], first["mean"], color=colour, markeredgewidth=linewidth, **_RING)
