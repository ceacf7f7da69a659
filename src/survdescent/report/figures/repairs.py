"""How much of the gap to Cox PH each remedy closes."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.gap_closed import LEAST_GAP, gap_closed, plain_curve
from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import groups, matching, summarise
from survdescent.analysis.sweeps import require_values
from survdescent.core.errors import Undefined
from survdescent.report import theme
from survdescent.report.labels import curve_label, label, settings_label
from survdescent.report.width_plot import WidthPanel, reference_lines

TITLE = "How much of the gap to Cox PH each remedy closes"
CAPTION = f"""The plain network is the first that the study lists, at its last epoch. Solid lines repair it
without retraining; dashed lines are other networks at their own last epoch. Left: mean test IBS. Right: the
share of the plain network's excess IBS over Cox PH that is removed, with 95% intervals over seeds. 0 is no
gain, 1 is level with Cox PH, and the axis stops at −1 and 2. No share is drawn where that excess is under
{LEAST_GAP:.0%} of Cox PH's IBS or cannot be told from 0."""


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    if "cox_ph" not in results.settings["baselines"]:
        raise Undefined("The gap is measured to the baseline cox_ph, which this study leaves out.")
    summary, closed = summarise(results, results.metric("ibs")), gap_closed(results)
    require_values(results, closed, "a test IBS both plain and with a remedy", "ibs")
    figure, rows = theme.a_row_each(list(groups(closed, ["dataset"])), columns=2, height=3.4)
    styles: dict[str, int] = {}
    for (dataset, remedies), (left, right) in rows:
        plain = plain_curve(results, dataset["dataset"])
        unrepaired = matching(networks(summary), plain).sort_values("width")
        left.plot(unrepaired["width"], unrepaired["mean"], label="Plain network", **theme.line_style(0))
        for settings, curve in groups(remedies, [*results.curve_keys, "variant"]):
            name = _name(results, settings, plain)
            style = theme.line_style(1 + styles.setdefault(name, len(styles)))
            retrained = settings["variant"] == "final"
            style["linestyle"] = theme.DASHES[1] if retrained else "-"
            _remedy(left, right, curve.sort_values("width"), label=name, **style)
        reference_lines(left, results, summary, plain["dataset"], "ibs")
        _frame_shares(right, remedies)
        cells = matching(networks(results.cells), plain)
        panel = WidthPanel(results, plain["dataset"], curve_label(results, plain), cells)
        panel.finish(left, f"{label('ibs')} (test)")
        panel.finish(right, "Share of the gap closed", titled=False, if_empty="No clear gap to close")
    theme.shared_legend(figure, figure.axes)
    return figure, closed


def _name(results: Results, settings: dict[str, Any], plain: dict[str, Any]) -> str:
    """By what differs from the plain network."""
    known = {key: value for key, value in (plain | {"variant": "final"}).items() if pd.notna(value)}
    changed = {k: v for k, v in settings.items() if pd.notna(v) and v != known.get(k)}
    return settings_label(results, changed)


def _remedy(left: Axes, right: Axes, curve: pd.DataFrame, **style: Any) -> None:
    width, ibs, share, low, high = curve[["width", "ibs", "share", "low", "high"]].to_numpy(float).T
    left.plot(width, ibs, **style)
    right.plot(width, share, **style)
    right.vlines(width, low, high, color=style["color"], linewidth=0.8, alpha=0.6)


def _frame_shares(ax: Axes, remedies: pd.DataFrame) -> None:
    if remedies["share"].isna().all():
        return
    ax.axhline(0, color=theme.COLOURS[0], linewidth=1, zorder=1)
    ax.axhline(1, zorder=1, **theme.baseline_style("cox_ph"))
    low, high = ax.get_ylim()
    ax.set_ylim(max(low, -1), min(high, 2))
