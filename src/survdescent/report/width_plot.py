"""Curves against width: a panel for each dataset, model and depth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.interpolation_widths import width_at
from survdescent.analysis.published import published_values
from survdescent.analysis.results import Results, baselines, networks
from survdescent.analysis.summary import groups, matching, summarise
from survdescent.analysis.sweeps import Sweep, require_values
from survdescent.report import theme
from survdescent.report.labels import curve_label, label, settings_label, varying

_PANEL_KEYS = ["dataset", "model", "depth"]
_PLACES = {"narrowest": "Narrowest network", "peak": "At the dip in C", "widest": "Widest network"}
_MOST_BANDS = 4
_NO_VALUES = "No network has a value here"
AT_CHANCE = ("kaplan_meier", "everyone_survives")


@dataclass(frozen=True)
class WidthPanel:
    """The summarised network rows that share one axes."""

    results: Results
    dataset: str
    title: str
    rows: pd.DataFrame

    @classmethod
    def of(cls, results: Results, sweep: Sweep) -> "WidthPanel":
        """The frame for one curve."""
        return cls(results, sweep.dataset, curve_label(results, sweep.settings), sweep.cells)

    def lines(self, ax: Axes, rows: pd.DataFrame, styles: dict[str, int], by: Sequence[str] = ()) -> None:
        """A line with a band of ± 1 SD for each value of `by` and of any setting that varies here.

        `styles` is shared between panels, so that a label keeps its colour. Many lines get no bands.
        """
        swept = varying(self.rows, self.results.curve_keys)
        curves = list(groups(rows.sort_values("width", kind="stable"), [*by, *swept] or ["variant"]))
        for settings, curve in curves:
            name = settings_label(self.results, settings)
            # Where both vary, colours follow `by` and dashes the settings, so that neither runs out.
            coloured = settings_label(self.results, {key: settings[key] for key in by}) if by else name
            style = theme.line_style(styles.setdefault(coloured, len(styles)))
            if by and swept:
                order = self.rows.groupby(swept, dropna=False, sort=False).ngroup()
                style["linestyle"] = theme.DASHES[order[curve.index[0]] % len(theme.DASHES)]
                style["markersize"] = 3
            spread = curve if len(curves) <= _MOST_BANDS else curve.assign(sd=float("nan"))
            band(ax, curve["width"], spread, label=name, **style)

    def finish(self, ax: Axes, y_label: str, titled: bool = True, if_empty: str = _NO_VALUES) -> None:
        """The width axis, parameter counts along the top, and the line where they equal the training rows."""
        drawn = (line.get_xydata() for line in ax.lines if line.get_transform() is ax.transData)
        if not ax.patches and all(pd.isna(points).any(axis=1).all() for points in drawn):
            theme.say_empty(ax, if_empty)
        sweep = self.rows.groupby("width")["parameters"].median()
        ticks = sweep.iloc[:: 1 + len(sweep) // 9]
        ax.set_xlim(sweep.index[0] / 1.25, sweep.index[-1] * 1.25)
        theme.log_axis(ax.xaxis, base=2)
        ax.set_xticks(ticks.index.to_numpy(float), [str(width) for width in ticks.index])
        ax.set(xlabel="Width", ylabel=y_label)
        theme.title(ax, self.title if titled else "")
        if (self.rows.groupby("width")["parameters"].nunique() > 1).any():
            return
        top = ax.secondary_xaxis("top")
        top.set_xticks(ticks.index.to_numpy(float), [_short(count) for count in ticks], fontsize=7)
        top.set_xlabel("Parameters", fontsize=7.5)
        top.minorticks_off()
        cells = self.results.cells
        threshold = width_at(self.rows, cells.loc[cells["dataset"] == self.dataset, "train_rows"].iloc[0])
        if threshold is not None:
            ax.axvline(threshold, color=theme.PALE, linewidth=4, zorder=0, label="Parameters = training rows")


def ordered_colours(values: Sequence[Any]) -> dict[Any, Any]:
    """From dark to light, for lines that differ by a number such as their width."""
    shades = colormaps["viridis"](np.linspace(0, 1, len(values) + 2)[1:-1])
    return dict(zip(sorted(values), map(tuple, shades), strict=True))


def band(ax: Axes, x: pd.Series, summary: pd.DataFrame, **style: Any) -> None:
    at, mean, sd = (column.to_numpy(float) for column in (x, summary["mean"], summary["sd"]))
    ax.plot(at, mean, **style)
    if len(at) == 1:
        ax.vlines(at, mean - sd, mean + sd, color=style["color"], alpha=0.4)
    else:
        ax.fill_between(at, mean - sd, mean + sd, color=style["color"], alpha=0.13, linewidth=0)


def width_panels(results: Results, summary: pd.DataFrame) -> Iterator[WidthPanel]:
    """A depth that was run at one width has no curve, and is left to the tables."""
    rows = networks(summary)
    swept = rows[rows.groupby(_PANEL_KEYS)["width"].transform("nunique") > 1]
    rows = swept if len(swept) else rows
    named = ["dataset", "model", *varying(rows, ["depth"])]
    for settings, panel in groups(rows, _PANEL_KEYS):
        yield WidthPanel(
            results, settings["dataset"], settings_label(results, {k: settings[k] for k in named}), panel
        )


def baseline_lines(ax: Axes, results: Results, summary: pd.DataFrame, dataset: str) -> None:
    """A baseline that does not suit the dataset has no line, and the legend says so."""
    left_out = set(matching(results.left_out, {"dataset": dataset})["model"])
    for row in baselines(summary[summary["dataset"] == dataset]).itertuples():
        if row.model in left_out:
            ax.plot([], [], " ", color=theme.GREY, label=f"{label(row.model)}: left out where unsuited")
        elif pd.notna(row.mean):
            ax.axhline(row.mean, label=label(row.model), zorder=1, **theme.baseline_style(row.model))


def reference_lines(ax: Axes, results: Results, summary: pd.DataFrame, dataset: str, metric: str) -> None:
    """The baselines that say something on this metric: S = 1 would only stretch the axis."""
    without = AT_CHANCE if metric.endswith(("_c", "_auc")) else ("everyone_survives",)
    rows = matching(summary, {"metric": metric})
    baseline_lines(ax, results, rows[~rows["model"].isin(without)], dataset)


def published_points(ax: Axes, results: Results, curve: Mapping[str, Any], metric: str) -> pd.DataFrame:
    """The paper's means ± 1 SD for this curve, within the widths that were run. Returns all that it has."""
    values = published_values(results, {**curve, "metric": metric})
    widths = matching(results.cells, curve)["width"]
    shown = values[values["width"].between(widths.min(), widths.max())]
    if len(shown):
        published_marks(ax, shown["width"], shown)
    return values


def published_marks(ax: Axes, x: pd.Series, values: pd.DataFrame) -> None:
    ax.vlines(x, values["mean"] - values["sd"], values["mean"] + values["sd"], theme.INK, linewidth=0.7)
    ax.plot(x, values["mean"], linestyle="none", color=theme.INK, label="Published", **theme.PUBLISHED)


def mark_peak(ax: Axes, curve: pd.DataFrame, width: int | None) -> None:
    if width is not None:
        point = curve[curve["width"] == width]
        ax.plot(point["width"], point["mean"], label="Dip in C", **theme.STAR)


def landmark_title(ax: Axes, results: Results, sweep: Sweep) -> None:
    noun = "Widths" if len(sweep.landmarks) > 1 else "Width"
    theme.title(ax, curve_label(results, sweep.settings), f"{noun} {', '.join(map(str, sweep.landmarks))}")


def landmark_lines(
    sweep: Sweep, rows: pd.DataFrame, beside: Sequence[str]
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """The rows and line style of a curve's narrowest, peak and widest networks, then of these baselines."""
    for width, place in sweep.landmarks.items():
        if len(own := sweep.own(rows, width=width)):
            first = place.split()[0]
            colour = theme.COLOURS[list(_PLACES).index(first)]
            yield own, {"color": colour, "linewidth": 1.6, "label": _PLACES[first]}
    for model in beside:
        if len(own := sweep.baselines(rows, model=model)):
            yield own, theme.baseline_style(model) | {"label": label(model)}


def metric_by_width(
    results: Results, metric: str, variants: list[str], without: Sequence[str] = ()
) -> tuple[Figure, pd.DataFrame]:
    """One test metric for these variants, beside all baselines but those in `without`."""
    summary = summarise(results, results.metric(metric, variants))
    summary = summary[~summary["model"].isin(without)]
    require_values(results, summary, f"a test value of {label(metric)}")
    panels = list(width_panels(results, summary))
    figure, axes = theme.panels(len(panels))
    styles: dict[str, int] = {}
    for ax, panel in zip(axes, panels, strict=True):
        panel.lines(ax, panel.rows, styles, by=varying(panel.rows, ["variant"]))
        baseline_lines(ax, results, summary, panel.dataset)
        panel.finish(ax, f"{label(metric)} (test)")
    theme.shared_legend(figure, axes)
    return figure, summary


def _short(count: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{count / size:.{1 if count < 10 * size else 0}f}{suffix}"
    return f"{count:.0f}"
