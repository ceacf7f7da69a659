"""Observed against predicted risk."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.calibration_curves import calibration_curves
from survdescent.analysis.results import Results
from survdescent.analysis.sweeps import sweeps_with_values
from survdescent.core.registry import VARIANTS
from survdescent.report import theme
from survdescent.report.labels import curve_label, label

TITLE = "Calibration plots"
CAPTION = """The probability of an event by the median test event time, for the narrowest and widest networks
and the one at the dip in C. Each seed's test rows form up to ten groups by predicted risk, whose observed
risk is a Kaplan-Meier estimate; the groups of all seeds are then pooled. A calibrated model lies on the
diagonal, and an overconfident one is flatter. The Kaplan-Meier baseline predicts one risk for all, so it is
one point."""

_VARIANTS = [name for name in VARIANTS if name != "mismatched_baseline"]
_ONE_POINT: dict[str, Any] = {"marker": "X", "markersize": 8, "color": theme.GREY, "linestyle": "none"}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    curves = calibration_curves(results)
    found = sweeps_with_values(results, curves, "enough test events for risk groups", "predicted")
    columns = max(len(sweep.landmarks) for sweep in found)
    figure, rows = theme.a_row_each(found, columns, height=3.3)
    for sweep, axes in rows:
        for ax, (width, place) in zip(axes, sweep.landmarks.items(), strict=False):
            heading = curve_label(results, sweep.settings) if ax is axes[0] else ""
            theme.title(ax, heading, f"Width {width} ({place})")
            ax.axline((0, 0), (1, 1), color=theme.PALE, linewidth=3, zorder=0, label="Perfect calibration")
            for index, variant in enumerate(_VARIANTS):
                if len(own := sweep.own(curves, width=width, variant=variant)):
                    ax.plot(
                        own["predicted"], own["observed"], label=label(variant), **theme.line_style(index)
                    )
            for model in ("cox_ph", "true_model", "kaplan_meier"):
                if len(own := sweep.baselines(curves, model=model)):
                    style = _ONE_POINT if model == "kaplan_meier" else theme.baseline_style(model)
                    ax.plot(own["predicted"], own["observed"], label=label(model), **style)
            ax.set(xlabel="Predicted risk", ylabel="Observed risk", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        for ax in axes[len(sweep.landmarks) :]:
            ax.remove()
    theme.shared_legend(figure, figure.axes)
    return figure, curves
