"""The figures of a validation: calibration, net benefit, and what happened in each risk group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from survdescent.audit.small_counts import LEAST_SHOWN, hidden_steps
from survdescent.core.outcomes import Array
from survdescent.evaluation.incidence import IncidenceCurves
from survdescent.evaluation.validation import AtHorizon
from survdescent.report import theme

# The spread of predictions takes up this share of a calibration panel's height.
_SPREAD_HEIGHT = 0.14


def calibration_figure(horizons: Sequence[AtHorizon]) -> Figure:
    figure, axes = _a_panel_each(horizons)
    for ax, horizon in zip(axes, horizons, strict=True):
        if isinstance(curve := horizon.calibration, str):
            _say_why(ax, curve)
            continue
        top = min(1.05 * max(curve.predicted.max(), curve.observed.max()), 1.0)
        # A bar for a handful of rows would show where single patients are.
        share = np.where(curve.share * horizon.scores.rows < LEAST_SHOWN - 0.5, 0, curve.share)
        spread = _SPREAD_HEIGHT * top * share / curve.share.max()
        ax.fill_between(curve.predicted, spread, step="mid", color="#BBBBBB", linewidth=0, label="Patients")
        ax.plot([0, top], [0, top], color=theme.GREY, linestyle=theme.DASHES[1], label="Perfect")
        colour = theme.COLOURS[0]
        ax.fill_between(curve.predicted, curve.low, curve.high, color=colour, alpha=0.18, linewidth=0)
        ax.plot(curve.predicted, curve.observed, color=colour, label="Model, with 95% interval")
        ax.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed risk")
        theme.in_percent(ax.xaxis, ax.yaxis)
    theme.shared_legend(figure, axes)
    return figure


def decision_figure(horizons: Sequence[AtHorizon]) -> Figure:
    figure, axes = _a_panel_each(horizons)
    for ax, horizon in zip(axes, horizons, strict=True):
        if isinstance(curve := horizon.decision, str):
            _say_why(ax, curve)
            continue
        ax.plot(curve.thresholds, curve.model, color=theme.COLOURS[0], label="Treat by the model", zorder=3)
        ax.plot(curve.thresholds, curve.everyone, color=theme.GREY, ls=theme.DASHES[1], label="Treat all")
        ax.axhline(0, color=theme.INK, linewidth=0.8, label="Treat none")
        top = 1.1 * max(curve.model.max(), curve.everyone.max(), 1e-3)
        ax.set(xlim=(0, curve.thresholds[-1]), ylim=(-top / 5, top))
        ax.set(xlabel="Risk at which one would treat", ylabel="Net benefit")
        theme.in_percent(ax.xaxis)
    theme.shared_legend(figure, axes)
    return figure


def incidence_figure(curves: IncidenceCurves, names: Sequence[str], time_label: str) -> Figure:
    """One curve for each of `names`, over a table of the numbers at risk."""
    figure = Figure(figsize=(5.8, 3.6 + 0.2 * len(names)), layout="constrained")
    ax = figure.add_subplot()
    for index, name in enumerate(names):
        colour, dashes = theme.COLOURS[index], theme.DASHES[index]
        ax.step(curves.times, curves.incidence[index], where="post", color=colour, ls=dashes, label=name)
        ax.fill_between(
            curves.band_times, curves.low[index], curves.high[index], color=colour, alpha=0.14, linewidth=0
        )
    ax.set(xlim=(curves.times[0], curves.times[-1]), ylim=(0, None), xlabel=time_label)
    ax.set_ylabel("Share who have had the event")
    theme.in_percent(ax.yaxis)
    if len(names) > 1:
        ax.legend(loc="upper left", reverse=True)
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(curves.times[0], curves.times[-1])
    ticks = ticks[(ticks >= curves.times[0]) & (ticks <= curves.times[-1] * (1 + 1e-9))]
    ax.set_xticks(ticks)
    _write_at_risk(ax, ticks, curves, names)
    return figure


def _write_at_risk(ax: Axes, ticks: Array, curves: IncidenceCurves, names: Sequence[str]) -> None:
    def write(text: str, x: float, line: int, shift: float = 0, **style: Any) -> None:
        style |= {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "fontsize": 8}
        ax.annotate(text, (x, 0), (shift, -44 - 12 * line), annotation_clip=False, **style)

    write("At risk", curves.times[0], 0, -20, ha="right", fontweight="bold")
    lines = zip(names, curves.outcomes, strict=True)
    for line, (name, outcomes) in enumerate(reversed(list(lines)), start=0 if len(names) == 1 else 1):
        if len(names) > 1:
            write(name, curves.times[0], line, -20, ha="right")
        at_risk = outcomes.at_risk(np.maximum(ticks, np.nextafter(curves.times[0], np.inf)))
        for tick, text in zip(ticks, hidden_steps(at_risk, len(outcomes)), strict=True):
            write(text, tick, line, ha="center")


def _a_panel_each(horizons: Sequence[AtHorizon]) -> tuple[Figure, list[Axes]]:
    figure, axes = theme.panels(len(horizons), columns=min(len(horizons), 2), height=3.2)
    if len(horizons) == 1:
        figure.set_figwidth(4.4)
    for ax, horizon in zip(axes, horizons, strict=True):
        theme.title(ax, f"By time {horizon.time:g}")
    return figure, axes


def _say_why(ax: Axes, reason: str) -> None:
    ax.text(
        0.5, 0.5, f"Not drawn:\n{reason}", transform=ax.transAxes, ha="center", color=theme.GREY, wrap=True
    )
    ax.set_axis_off()
